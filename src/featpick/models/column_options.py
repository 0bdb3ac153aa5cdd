"""Options of the user's estimator that name columns, and so must follow a subset of them."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

_NAMING = ("categorical_features", "categorical_feature", "cat_features")
_ONE_FOR_EACH = ("monotonic_cst", "monotone_constraints", "feature_types")
_SETS = ("interaction_cst", "interaction_constraints")


def for_columns(model: Any, names: Sequence[str], columns: list[int]) -> Any:
    """Return a clone whose options hold for these columns of the table, in this order."""
    place = {j: position for position, j in enumerate(columns)}
    kept = {names[j] for j in columns}

    def chosen(given: Any) -> Any:
        """Follow a list of names, of positions or of flags."""
        if not isinstance(given, list | tuple | set | np.ndarray) and not hasattr(given, "tolist"):
            return given
        listed = list(given)
        if listed and isinstance(listed[0], bool | np.bool_):
            listed = np.flatnonzero(listed).tolist()
        if all(isinstance(each, Integral) for each in listed):
            return [place[j] for each in listed if (j := int(each) % len(names)) in place]
        return [each for each in listed if each in kept]

    def followed(option: str, given: Any) -> Any:
        if option in _NAMING:
            return chosen(given)
        if option in _SETS and not isinstance(given, str | None):
            return [own for each in given if (own := chosen(each))] or None
        if option in _ONE_FOR_EACH and isinstance(given, dict):
            return {name: value for name, value in given.items() if name in kept}
        if (
            option in _ONE_FOR_EACH
            and isinstance(given, list | tuple | np.ndarray)
            and len(given) == len(names)
        ):
            return (tuple if isinstance(given, tuple) else list)(given[j] for j in columns)
        return given

    model = clone(model)
    parts = [model, *model.steps[0][1:]] if hasattr(model, "steps") else [model]
    if isinstance(first := parts[-1], ColumnTransformer):
        steps = [
            (name, step, chosen(own) if not isinstance(own, str) or own in kept else [])
            for name, step, own in first.transformers
        ]
        first.set_params(transformers=steps)
    # In a pipeline, the options of a step after one that mixes columns speak of that step's output.
    if not any(isinstance(step, ColumnTransformer) for step in parts):
        options = model.get_params()
        changed = {name: followed(name.rpartition("__")[2], given) for name, given in options.items()}
        model.set_params(**{name: value for name, value in changed.items() if value is not options[name]})
    return model
