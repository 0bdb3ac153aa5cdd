"""MATLAB files: the largest matrix holds the features, and each vector as long as it is a column."""

import io
import zlib
from statistics import mode
from typing import Any

import numpy as np
import polars as pl
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.sparse import issparse

from featpick.data.named import NamedMatrix
from featpick.data.parsing.context import Log, shown
from featpick.errors import InputError, Option, unknown_name
from featpick.io import limits
from featpick.io.grid import distinct_names
from featpick.io.options import ReadOptions
from featpick.io.table import Cells
from featpick.phrases import listed


def read_matlab(raw: bytes, options: ReadOptions, log: Log) -> Cells | NamedMatrix:
    try:
        variables = _flat(loadmat(io.BytesIO(raw), simplify_cells=True))
    except NotImplementedError:
        raise InputError("This is a MATLAB 7.3 file. Save it again with MATLAB's option -v7.") from None
    except (MatReadError, ValueError, TypeError, OSError, IndexError, zlib.error) as error:
        raise InputError(f"The file is not a MATLAB file, or it is damaged: {error}") from None
    matrices = {
        name: each for name, each in variables.items() if each.ndim == 2 and each.dtype.kind in "fiub"
    }
    vectors = {name: column for name, each in variables.items() if (column := _vector(each)) is not None}
    if not matrices and options.sheet is None:
        return _of_vectors(vectors, list(variables), log)
    title = _chosen(matrices, options)
    matrix = matrices[title].T if options.transpose else matrices[title]
    n_rows, width = matrix.shape
    columns = {name: column for name, column in vectors.items() if len(column) == n_rows}
    across = {name: column for name, column in vectors.items() if len(column) == width != n_rows}
    if (
        not columns
        and options.transpose is None
        and (fits := [n for n, c in across.items() if 2 * c.n_unique() <= width])
    ):
        fault = f"{shown(fits[0])} has a value for each column of {shown(title)}, not for each row. Pass "
        raise InputError(
            fault,
            Option("transpose", True),
            " if the columns are samples, or ",
            Option("transpose", False),
            ".",
        )
    namer = next((n for n, c in across.items() if c.dtype == pl.String and c.n_unique() == width), None)
    log.how.insert(0, f"MATLAB, the matrix {shown(title)}{', transposed' if options.transpose else ''}")
    unused = [shown(name) for name in variables if name not in (title, namer, *columns)]
    log.note_each("Left out the variables {}", unused)

    features = across[namer].fill_null("_").to_list() if namer else [f"{title}_{j + 1}" for j in range(width)]
    names = distinct_names([*features, *columns], log)
    others = pl.DataFrame(dict(zip(names[width:], columns.values(), strict=True)))
    if issparse(matrix):
        return NamedMatrix.of(matrix, names[:width], others)
    limits.check_shape(n_rows, width)
    frame = pl.DataFrame(matrix.astype(matrix.dtype.newbyteorder("=")), schema=names[:width], orient="row")
    return Cells(frame.hstack(others), nominal=frozenset(others.columns), typed=frozenset(names))


def _chosen(matrices: dict[str, Any], options: ReadOptions) -> str:
    """Name the largest matrix, unless the vectors could as well belong to another."""
    if options.sheet is not None:
        if options.sheet not in matrices:
            raise unknown_name("matrix", options.sheet, matrices)
        return options.sheet
    title = max(matrices, key=lambda name: np.prod(matrices[name].shape))
    axis = 1 if options.transpose else 0
    n_samples = matrices[title].shape[axis]
    # A sparse vector has two dimensions too.
    fits = [shown(n) for n, each in matrices.items() if each.shape[axis] == n_samples and 1 not in each.shape]
    if len(fits) > 1:
        fault = f"The matrices {listed(fits)} have as many samples each. Name the one with the features in "
        raise InputError(fault, Option("sheet"), ".")
    return title


def _of_vectors(vectors: dict[str, pl.Series], variables: list[str], log: Log) -> Cells:
    """Without a matrix, the vectors of the commonest length are the columns."""
    n_rows = mode([len(column) for column in vectors.values() if len(column)] or [0])
    if not n_rows:
        raise InputError("The MATLAB file holds no matrix of real numbers, and no vector.")
    columns = {name: column for name, column in vectors.items() if len(column) == n_rows}
    log.how.insert(0, "MATLAB")
    log.note_each("Left out the variables {}", [shown(name) for name in variables if name not in columns])
    return Cells(pl.DataFrame(columns), nominal=frozenset(columns), typed=frozenset(columns))


def _flat(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Name the fields of a struct as MATLAB does, such as data.X."""
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            flat[prefix + name] = value if issparse(value) or isinstance(value, np.ndarray) else np.empty(())
    return flat


def _vector(values: Any) -> pl.Series | None:
    if issparse(values) and 1 in values.shape:
        values = values.toarray().ravel()
    if values.ndim != 1 or values.dtype.kind not in "fiubUO":
        return None
    if values.dtype.kind in "fiub":
        return pl.Series(values.astype(values.dtype.newbyteorder("=")))
    # Rows of characters are padded to one length, and an empty cell comes as an empty array.
    cells = [
        cell.rstrip() if isinstance(cell, str) else cell if np.isscalar(cell) else None for cell in values
    ]
    return pl.Series(cells, strict=False)
