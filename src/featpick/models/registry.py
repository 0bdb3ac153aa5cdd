"""Every family of models, by key."""

import pkgutil
import re
from functools import cache
from importlib import import_module
from typing import Any

from featpick import models
from featpick.data.column import as_array
from featpick.data.dataset import Dataset
from featpick.errors import InputError, InPython, Option, unknown_name
from featpick.models.estimator import OwnEstimator
from featpick.models.family import ModelFamily

_KEEPS_COLUMNS = r"(Scaler|Imputer|OneHotEncoder|OrdinalEncoder|TargetEncoder)$"


@cache
def families() -> dict[str, ModelFamily]:
    """Return one of each class of this package that declares a key."""
    found = {
        member.key: member
        for module in pkgutil.iter_modules(models.__path__, f"{models.__name__}.")
        for member in vars(import_module(module.name)).values()
        if isinstance(member, type) and issubclass(member, ModelFamily) and "key" in vars(member)
    }
    return {key: found[key]() for key in sorted(found) if not found[key].is_users}


def family_of(model: Any, data: Dataset, seed: int = 0, table: Any = None) -> ModelFamily:
    """Turn the ``model`` option into a family that suits the target. ``table`` is the input as it came."""
    if isinstance(model, str) and model not in families():
        raise unknown_name("model", model, families())
    if not data.supervised:
        if model not in ("auto", "linear"):
            raise InputError("Without a target, columns are rebuilt by a linear model; no other applies.")
        return families()["linear"]
    if isinstance(model, str | ModelFamily):
        family = families()[model] if isinstance(model, str) else model
    elif hasattr(model, "fit") and not isinstance(model, type):
        family = OwnEstimator(model, seed, [] if table is None else [as_indexable(table)], data.table.names)
    else:
        known = ", ".join(families())
        raise InputError(
            Option("model"),
            f" must be one of {known}",
            InPython(" or a scikit-learn estimator"),
            f", not {model!r}.",
        )
    family.check(data)
    return family.for_table(data)


def resembling(family: ModelFamily, data: Dataset) -> ModelFamily | None:
    """Return the family of the user's estimator, if it is known and no step before it makes features."""
    if not isinstance(family, OwnEstimator):
        return None
    *before, last = (type(step).__name__ for _, step in getattr(family.model, "steps", [("", family.model)]))
    if not all(re.search(_KEEPS_COLUMNS, step) for step in before):
        return None
    known = (each for each in families().values() if each.stands_for and data.task in each.tasks)
    return next((each for each in known if re.match(each.stands_for, last)), None)


def as_indexable(table: Any) -> Any:
    return table if hasattr(table, "shape") else as_array(table)
