"""Tables that keep their features apart from the columns that describe their rows, as AnnData does."""

import sys
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.data.column import as_column
from featpick.data.outcome_columns import Outcomes
from featpick.errors import InputError, unknown_name


def is_anndata(X: Any) -> bool:
    return "anndata" in sys.modules and isinstance(X, sys.modules["anndata"].AnnData)


def unpacked(X: Any, *roles: Any) -> tuple[Any, ...]:
    """Return the features, and each of the ``roles`` with the name of an annotation replaced by its column.

    Any other table, and anything but such a name, comes back as it is.
    """
    if is_anndata(X):
        annotations, X = {str(name): column for name, column in X.obs.items()}, features_of(X)
    elif getattr(type(X), "annotations", None) is not None:
        annotations = X.annotations.to_dict()
    else:
        return X, *roles

    def looked_up(role: Any) -> Any:
        if isinstance(role, Outcomes):
            return replace(role, columns={name: looked_up(own) for name, own in role.columns.items()})
        if isinstance(role, str) and role not in annotations and role not in X.columns:
            raise unknown_name("column", role, [*annotations, *X.columns])
        return annotations.get(role, role) if isinstance(role, str) else role

    return X, *map(looked_up, roles)


def with_covariates(X: Any, names: list[Any]) -> tuple[Any, list[Any]]:
    """Return the table with the annotations among ``names`` as further features, and all their names.

    A sparse matrix holds only numbers, so there each level of a nominal one gets a column.
    """
    features, *found = unpacked(X, *names)
    added = {str(name): cells for name, cells in zip(names, found, strict=True) if cells is not name}
    if not added:
        return features, names
    if not hasattr(features, "annotations"):
        return features.assign(**{name: cells.array for name, cells in added.items()}), names
    from scipy.sparse import hstack

    numbers: dict[str, Any] = {}
    for name, cells in added.items():
        values, _, levels = as_column(cells)
        by_level = {f"{name}={level}": values == code for code, level in enumerate(levels)}
        numbers |= dict(sorted(by_level.items())) or {name: values}
    matrix = hstack([features, np.column_stack(list(numbers.values())).astype(float)])
    kept = [name for name in names if name not in added]
    return features.of(matrix, [*features.columns, *numbers], features.annotations), [*kept, *numbers]


def features_of(data: Any) -> Any:
    """Return the matrix ``X`` of an AnnData object under its ``var_names``. A sparse one stays sparse."""
    from featpick.data.named import NamedMatrix

    names, matrix = list(map(str, data.var_names)), matrix_of(data)
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(f"More than one variable is called {repeated!r}. Call var_names_make_unique().")
    if isinstance(matrix, np.ndarray):
        return sys.modules["pandas"].DataFrame(matrix, columns=names, copy=False)
    return NamedMatrix.of(matrix, names)


def matrix_of(data: Any) -> Any:
    """Return ``X`` as an array or a sparse matrix, also if it is backed by a file."""
    from scipy.sparse import issparse

    if data.X is None:
        raise InputError("The AnnData object has no matrix X. Put the layer that holds the features there.")
    matrix = data.X.to_memory() if hasattr(data.X, "to_memory") else data.X
    return matrix if issparse(matrix) else np.asarray(matrix)
