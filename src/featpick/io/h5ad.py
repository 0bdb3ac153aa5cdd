"""AnnData files: the matrix X holds the features, and the columns of obs describe the rows."""

import io
from typing import Any

import numpy as np
import polars as pl

from featpick.data.named import NamedMatrix
from featpick.data.parsing.context import Log
from featpick.errors import InputError
from featpick.io import limits
from featpick.io.grid import ROW_NAMES, distinct_names
from featpick.io.options import ReadOptions
from featpick.io.table import Cells


def read_h5ad(raw: bytes, options: ReadOptions, log: Log) -> Cells | NamedMatrix:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise InputError('An AnnData file needs an extra: pip install "featpick[anndata]"') from None
    try:
        with h5py.File(io.BytesIO(raw)) as file:
            if not {"X", "obs", "var"} <= file.keys():
                raise KeyError("it lacks X, obs or var")
            if isinstance(file["X"], h5py.Dataset):
                limits.check_shape(*file["X"].shape)
            # Layers, embeddings and graphs are not read.
            matrix, obs, var = (read_elem(file[key]) for key in ("X", "obs", "var"))
        index, variables = obs.index, var.index
    except (OSError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"This HDF5 file is not AnnData, or it is damaged: {error}") from None
    if 0 in matrix.shape:
        raise InputError("The file has no rows of data.")
    log.how.insert(0, "AnnData")
    described = [(index.name or ROW_NAMES, index), *obs.items()]
    names = distinct_names([*(str(name) for name, _ in described), *map(str, variables)], log)
    annotations = pl.DataFrame(
        [_series(name, cells) for name, (_, cells) in zip(names, described, strict=False)]
    )
    features = names[annotations.width :]
    if not isinstance(matrix, np.ndarray):
        return NamedMatrix.of(matrix, features, annotations)
    frame = annotations.hstack(pl.DataFrame(matrix, schema=features, orient="row"))
    described_names = tuple(annotations.columns)
    return Cells(
        frame, labelled=frozenset(described_names), typed=frozenset(names), annotations=described_names
    )


def _series(name: str, cells: Any) -> pl.Series:
    """Convert a column of pandas without pyarrow, which AnnData does not bring."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiu":
        return pl.Series(name, cells.to_numpy(), nan_to_null=True)  # A float32 must not gain digits.
    values = [None if missing else value for value, missing in zip(cells.tolist(), cells.isna(), strict=True)]
    series = pl.Series(name, values, strict=False)
    return series.cast(pl.String) if cells.dtype.name == "category" else series
