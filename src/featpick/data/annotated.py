"""Tables that keep their features apart from the columns that describe their rows, as AnnData does."""

import sys
from collections import Counter
from typing import Any

import numpy as np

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
    for role in roles:
        if isinstance(role, str) and role not in annotations and role not in X.columns:
            raise unknown_name("column", role, [*annotations, *X.columns])
    return X, *(annotations.get(role, role) if isinstance(role, str) else role for role in roles)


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
