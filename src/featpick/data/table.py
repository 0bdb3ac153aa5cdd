"""Arrays, frames and sparse matrices become typed columns of numbers."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import time, timedelta
from functools import cached_property
from numbers import Number
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from featpick import memory
from featpick.arrays import Array, Floats, Ints
from featpick.data.sources import DenseSource, Source, SparseSource, read_only
from featpick.errors import InputError
from featpick.execution import run, spans
from featpick.kernels.layout import count_nonfinite

ColumnType = Literal["numeric", "nominal", "boolean", "date", "other"]

_SCAN_CELLS = 1 << 19
_BYTES_AN_ENTRY = 40


class Column(NamedTuple):
    """One column as numbers, NaN where missing.

    Levels are numbered as they first appear, so nothing depends on their spelling or declared order.
    Dates are in seconds. A type that has no use as a feature (lists, bytes) is "other" and all missing.
    """

    values: Floats
    type: ColumnType = "numeric"
    levels: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A whole table of features. ``types`` and ``levels`` have no entry for plain numeric columns."""

    source: Source
    complete: bool
    n_infinite: int
    given_names: tuple[str, ...] | None = None
    types: dict[int, ColumnType] = field(default_factory=dict)
    levels: dict[int, tuple[Any, ...]] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.given_names or tuple(f"x{j}" for j in range(self.source.shape[1]))

    @cached_property
    def n_levels(self) -> Ints:
        counts = np.zeros(self.source.shape[1], np.int64)
        counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        return counts


def as_table(X: Any) -> Table:
    """Convert NumPy, SciPy sparse, pandas, polars or Arrow input. Float arrays are not copied."""
    if is_sparse(X):
        memory.require(_BYTES_AN_ENTRY * X.nnz, f"A matrix of {X.nnz:,} entries", "Pass fewer rows")
        matrix = X.tocsc().astype(np.float64)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        matrix.data, complete, n_infinite = _without_infinities(matrix.data)
        return Table(SparseSource(matrix), complete, n_infinite)
    if nw.dependencies.is_into_dataframe(X):
        _require_copies(*X.shape, n_bytes=16)
        return _from_frame(X)
    if is_lazy(X):
        raise InputError("X is a LazyFrame or a Dask frame: collect it first, or use AutoSelector.")
    values = as_array(X)
    if values.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {values.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    if values.dtype.kind in "fiub":
        return _from_numbers(values)
    return _from_columns([as_column(column) for column in values.T], len(values), None)


def _require_copies(n_rows: int, n_columns: int, *, n_bytes: int) -> None:
    job = f"Converting {n_rows:,} x {n_columns:,} cells"
    memory.require(
        n_bytes * n_rows * n_columns, job, "Pass the table as a polars LazyFrame, to have it read in pieces"
    )


def is_lazy(X: Any) -> bool:
    return nw.dependencies.is_polars_lazyframe(X) or (
        "dask.dataframe" in sys.modules and isinstance(X, sys.modules["dask.dataframe"].DataFrame)
    )


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def as_array(cells: Any) -> Array:
    """Return an array in which numbers beside text stay numbers and masked cells are missing."""
    if isinstance(cells, np.ma.MaskedArray):
        return np.ma.filled(cells.astype(float if cells.dtype.kind in "fiub" else object), np.nan)
    try:
        values = np.asarray(cells)
    except ValueError as error:
        raise InputError("The rows do not all have the same number of cells.") from error
    return np.array(cells, object) if values.dtype.kind == "U" and isinstance(cells, list | tuple) else values


def as_column(cells: Any) -> Column:
    """Convert one series, array or list."""
    if nw.dependencies.is_into_series(cells):
        return _from_series(nw.from_native(cells, series_only=True))
    values = as_array(cells)
    kind = values.dtype.kind
    if kind == "c":
        raise InputError("Complex data not supported: give the real and imaginary parts as two columns.")
    if kind in "fiu":
        return Column(values.astype(np.float64))
    if kind == "b":
        return Column(values.astype(np.float64), "boolean", (False, True))
    if kind in "mM":
        elapsed = values - np.datetime64(0, "s") if kind == "M" else values
        return Column(elapsed / np.timedelta64(1, "s"), "date")
    return _from_objects(values.tolist())


def _from_objects(cells: list[Any]) -> Column:
    missing_types = {"NoneType", "NAType", "NaTType"}
    kinds = {kind for kind in set(map(type, cells)) if kind.__name__ not in missing_types}
    if not all(kind.__hash__ is not None for kind in kinds):
        return Column(np.full(len(cells), np.nan), "other")
    known = [cell for cell in dict.fromkeys(cells) if type(cell) in kinds and cell == cell]
    if known and all(isinstance(cell, bool | np.bool_) for cell in known):
        return _coded(cells, {False: 0, True: 1}, "boolean", (False, True))
    if all(isinstance(cell, Number) for cell in known):
        return _coded(cells, {cell: float(cell) for cell in known}, "numeric", ())
    if all(hasattr(cell, "toordinal") for cell in known):
        return as_column(np.array([cell if type(cell) in kinds else None for cell in cells], "M8[us]"))
    if all(isinstance(cell, time | timedelta) for cell in known):
        return _coded(cells, {cell: _seconds(cell) for cell in known}, "date", ())
    return _coded(cells, {cell: code for code, cell in enumerate(known)}, "nominal", tuple(known))


def _seconds(cell: time | timedelta) -> float:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6


def _coded(cells: list[Any], numbers: dict[Any, Any], kind: ColumnType, levels: tuple[Any, ...]) -> Column:
    return Column(np.array([numbers.get(cell, np.nan) for cell in cells], np.float64), kind, levels)


def _from_series(series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype.is_numeric():
        return Column(_as_floats(series))
    if dtype == nw.Boolean:
        return Column(_as_floats(series), "boolean", (False, True))
    if dtype in (nw.Date, nw.Datetime):
        return Column(_as_floats(series.dt.timestamp("us")) / 1e6, "date")
    if dtype == nw.Duration:
        return Column(_as_floats(series.dt.total_microseconds()) / 1e6, "date")
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _from_labels(series)
    if dtype in (nw.Time, nw.Object, nw.Unknown):
        return _from_objects(series.to_list())
    return Column(np.full(len(series), np.nan), "other")


def _as_floats(series: nw.Series[Any]) -> Floats:
    return np.asarray(series.cast(nw.Float64).to_numpy(), np.float64)


def _from_labels(series: nw.Series[Any]) -> Column:
    if series.implementation.is_pandas_like():
        codes, levels = series.to_native().factorize()
        return Column(np.where(codes < 0, np.nan, codes), "nominal", tuple(levels.tolist()))
    import polars as pl

    labels = series.to_polars()
    levels = labels.drop_nulls().unique(maintain_order=True)
    if levels.is_empty():
        return Column(np.full(len(labels), np.nan))
    codes = labels.cast(str).cast(pl.Enum(levels.cast(str))).to_physical().cast(float)
    return Column(codes.to_numpy(), "nominal", tuple(levels.to_list()))


def _from_frame(native: Any) -> Table:
    is_pandas = nw.dependencies.is_pandas_dataframe(native)
    names = tuple(map(str, getattr(native, "column_names", None) or native.columns))
    if len(set(names)) < len(names):
        raise InputError(f"More than one column is called {Counter(names).most_common(1)[0][0]!r}.")
    # Wide frames are nearly always plain numbers, and those convert in one call.
    if is_pandas and all(isinstance(t, np.dtype) and t.kind in "fiu" for t in set(native.dtypes)):
        return _from_numbers(native.to_numpy(), names)
    if nw.dependencies.is_polars_dataframe(native) and all(
        t.is_float() or t.is_integer() for t in set(native.dtypes)
    ):
        return _from_numbers(native.to_numpy(), names)
    frame = nw.from_native(native, eager_only=True)
    return _from_columns([_from_series(series) for series in frame.iter_columns()], len(frame), names)


def _from_numbers(values: Array, names: tuple[str, ...] | None = None) -> Table:
    if values.dtype not in (np.float32, np.float64) or not values.flags.forc:
        _require_copies(*values.shape, n_bytes=4 if values.dtype.itemsize <= 2 else 8)
        values = values.astype(np.float32 if values.dtype.itemsize <= 2 else np.float64)
    values, complete, n_infinite = _without_infinities(values)
    return Table(DenseSource(values), complete, n_infinite, names)


def _from_columns(columns: list[Column], n_rows: int, names: tuple[str, ...] | None) -> Table:
    stacked = np.array([column.values for column in columns]).reshape(len(columns), n_rows)
    values, complete, n_infinite = _without_infinities(stacked.T)
    types: dict[int, ColumnType] = {
        j: column.type for j, column in enumerate(columns) if column.type != "numeric"
    }
    levels = {j: column.levels for j, column in enumerate(columns) if column.levels}
    return Table(DenseSource(values), complete, n_infinite, names, types, levels)


def _without_infinities(values: Floats) -> tuple[Floats, bool, int]:
    """Return the values with infinities as NaN, whether none is missing, and how many were infinite."""
    cells = read_only(values.ravel(order="K"))
    if not any(run(lambda span: count_nonfinite(cells[span]), spans(len(cells), _SCAN_CELLS))):
        return values, True, 0
    infinite = np.isinf(values)
    if n_infinite := int(np.count_nonzero(infinite)):
        values = values.copy(order="K")
        values[infinite] = np.nan
    return values, False, n_infinite
