"""Finding the columns that the user names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw

from featpick.data.annotated import is_anndata, unpacked
from featpick.data.dataset import Dataset
from featpick.data.outcome_columns import Outcomes
from featpick.data.outcomes import as_outcomes, target_names
from featpick.data.table import column_names, is_lazy, is_named_sparse
from featpick.errors import InputError, Message, Option, unknown_name
from featpick.patterns import matching

_ORDER_NOT_SURVIVAL = Message(
    " That option gives the order of the rows. Survival needs only the target and ", Option("event", ...), "."
)


def outcomes_of(X: Any, y: Any, event: Any = None) -> Any:
    """Do as `as_outcomes`, and also take a list of the names of columns."""
    is_listed = isinstance(y, list | tuple) and all(isinstance(each, str) for each in y)
    names = set(_all_names(X)) if is_listed else set()
    # Labels repeat, and names do not.
    if names and len(set(y)) == len(y) and set(y) & names:
        y = y[0] if len(y) == 1 else Outcomes({name: name for name in y})
    elif names and y and set(y) <= names and (is_lazy(X) or len(y) != X.shape[0]):
        raise InputError(f"The list of targets names {Counter(y).most_common(1)[0][0]!r} more than once.")
    return as_outcomes(y, event)


def refuse_target_in(y: Any, **options: Any) -> None:
    """Refuse an option that names a column of the target, which is taken out before columns are looked up."""
    for option, given in options.items():
        for name in given if isinstance(given, list) else [given]:
            if isinstance(name, str) and name in target_names(y):
                hint = _ORDER_NOT_SURVIVAL if option == "time" else ""
                raise InputError(f"{name!r} is the target, so ", Option(option), " cannot name it too.", hint)


def _all_names(X: Any) -> Sequence[str]:
    if is_anndata(X):
        return [*map(str, X.obs), *map(str, X.var_names)]
    if is_named_sparse(X):
        return X.all_names
    return column_names(X) if is_lazy(X) or nw.dependencies.is_into_dataframe(X) else ()


def split_target(X: Any, y: Any) -> tuple[Any, Any]:
    """Take the columns that ``y`` names out of the frame. A lazy frame is left as it is."""
    X, y = unpacked(X, y)
    if isinstance(y, Outcomes):
        columns = {}
        for name, given in y.columns.items():
            X, columns[name] = split_target(X, given)
        return X, replace(y, columns=columns)
    if not isinstance(y, str) or is_lazy(X):
        return X, y
    target = named_column(X, y)
    if is_named_sparse(X):
        return X.drop(y), target
    others = [j for j, name in enumerate(column_names(X)) if name != y]
    return nw.from_native(X, eager_only=True)[:, others].to_native(), target


def named_column(X: Any, name: str) -> Any:
    if not (nw.dependencies.is_into_dataframe(X) or is_named_sparse(X)):
        raise InputError(f"{name!r} can name a column only if X is a data frame.")
    if name not in (names := column_names(X)):
        raise unknown_name("column", name, names)
    if is_named_sparse(X):
        return X.select([name]).to_series()
    return nw.from_native(X, eager_only=True)[:, names.index(name)].to_native()


def as_list(columns: Any) -> list[Any]:
    """A single column may stand alone."""
    return [columns] if isinstance(columns, str | Integral) else [] if columns is None else list(columns)


def positions_of(columns: Any, data: Dataset) -> list[int]:
    """Look up names, patterns with ``*`` or positions. A number or a pattern is a name if it can be."""
    listed = as_list(columns)
    named = {name: j for j, name in enumerate(data.names)} if listed else {}
    positions = []
    for column in listed:
        if str(column) in named:
            positions.append(named[str(column)])
        elif isinstance(column, str) and (found := matching(column, data.names)):
            positions += [named[name] for name in found]
        elif isinstance(column, str | tuple):  # A tuple names a column of a MultiIndex.
            raise unknown_name("column", str(column), data.names)
        elif (
            isinstance(column, Integral)
            and not isinstance(column, bool)
            and abs(2 * int(column) + 1) < 2 * data.n_columns
        ):
            positions.append(int(column) % data.n_columns)
        else:
            raise InputError(
                f"{column!r} is neither the name nor the position of one of {data.n_columns:,} columns."
            )
    return positions
