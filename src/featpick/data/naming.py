"""Finding the columns that the user names."""

from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw

from featpick.data.annotated import unpacked
from featpick.data.dataset import Dataset
from featpick.data.table import column_names, is_lazy, is_named_sparse
from featpick.errors import InputError, unknown_name


def split_target(X: Any, y: Any) -> tuple[Any, Any]:
    """If ``y`` is the name of a column, take that column out of the frame. A lazy frame is left as it is."""
    X, y = unpacked(X, y)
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
    """Look up column names or positions. A number is a name if it can be."""
    listed = as_list(columns)
    named = {name: j for j, name in enumerate(data.names)} if listed else {}
    positions = []
    for column in listed:
        if str(column) in named:
            positions.append(named[str(column)])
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
