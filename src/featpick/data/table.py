"""Arrays, frames and sparse matrices become typed columns of numbers."""

import sys
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from featpick import memory
from featpick.arrays import EXACT_WHOLE, Array, Floats, Ints
from featpick.data.annotated import unpacked
from featpick.data.column import NO_COMPLEX, Column, ColumnType, as_array, as_columns, as_written, is_frame
from featpick.data.sources import DenseSource, Source, SparseSource, read_only
from featpick.errors import InputError
from featpick.execution import run, spans
from featpick.kernels.layout import count_nonfinite
from featpick.phrases import listed

_SCAN_CELLS = 1 << 19
_BYTES_AN_ENTRY = 40

# Where a frame's plain numbers are, their values, and what fetches the series at other positions.
_Parts = tuple[Ints, Array, Callable[[list[int]], list[Any]]]


@dataclass(frozen=True, eq=False)
class Table:
    """A whole table of features. ``types`` and ``levels`` have no entry for plain numeric columns."""

    source: Source
    complete: bool
    n_infinite: int
    given_names: tuple[str, ...] | None = None
    types: dict[int, ColumnType] = field(default_factory=dict)
    levels: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.given_names or tuple(f"x{j}" for j in range(self.source.shape[1]))

    @cached_property
    def n_levels(self) -> Ints:
        counts = np.zeros(self.source.shape[1], np.int64)
        counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        return counts


def as_table(X: Any) -> Table:
    """Convert NumPy, SciPy sparse, pandas, polars, Arrow or AnnData input. Float arrays are not copied."""
    (X,) = unpacked(X)
    if is_frame(X):
        return _from_frame(X)
    if is_lazy(X):
        raise InputError("X is a LazyFrame or a Dask frame: collect it first, or use AutoSelector.")
    if isinstance(X, str | PathLike):
        raise InputError("X must be a table, not a file's name. Read the file with featpick.read_table.")
    if type(X) is dict or getattr(getattr(X, "dtype", None), "names", None):
        raise InputError("X is a dict or a structured array. Make it a frame, as with polars.DataFrame(X).")
    values = X if is_sparse(X) else as_array(X)
    if values.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {values.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    if is_sparse(X):
        return replace(_from_sparse(X), given_names=column_names(X) if is_named_sparse(X) else None)
    if values.dtype.kind in "fiub" and not (values.dtype.kind in "iu" and _has_huge(values)):
        return _from_numbers(values)
    return _from_columns(values.shape, dict(enumerate(as_columns(list(values.T)))))


def column_names(frame: Any) -> tuple[str, ...]:
    """Return the names of a frame's columns as text. A lazy frame is not read for it."""
    if nw.dependencies.is_polars_lazyframe(frame):
        return tuple(frame.collect_schema())
    given = frame.column_names if nw.dependencies.is_pyarrow_table(frame) else frame.columns
    names = tuple(map(str, given if isinstance(given, list) else given.tolist()))
    if len(set(names)) < len(names):
        raise InputError(f"More than one column is called {Counter(names).most_common(1)[0][0]!r}.")
    return names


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


def is_named_sparse(X: Any) -> bool:
    """Whether this is a sparse matrix with names, ``drop`` and ``select``, as a sparse file gives."""
    return is_sparse(X) and bool(getattr(X, "columns", None))


def _from_sparse(X: Any) -> Table:
    if X.dtype.kind == "c":
        raise InputError(NO_COMPLEX)
    memory.require(_BYTES_AN_ENTRY * X.nnz, f"A matrix of {X.nnz:,} entries", "Pass fewer rows")
    matrix = X.tocsc().astype(np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.data, complete, n_infinite = _without_infinities(matrix.data)
    return Table(SparseSource(matrix), complete, n_infinite)


def _from_frame(frame: Any) -> Table:
    """Convert the plain numbers, of which wide frames mostly consist, in one call, and the rest by series."""
    names = column_names(frame)
    if nw.dependencies.is_polars_dataframe(frame):
        split = _split_polars
    elif nw.dependencies.is_pyarrow_table(frame):
        split = _split_arrow
    else:
        frame = frame if nw.dependencies.is_pandas_dataframe(frame) else nw.from_native(frame).to_pandas()
        split = _split_pandas
        if names and all(map(_omits_zeros, frame.dtypes)):
            return replace(_from_sparse(frame.sparse.to_coo()), given_names=names)
    _require_copies(*frame.shape, n_bytes=16)
    plain, numbers, series_at = split(frame)
    others = np.delete(np.arange(len(names)), plain).tolist()
    if _has_huge(numbers):
        others += plain[np.fmin.reduce(numbers, axis=0) >= EXACT_WHOLE].tolist()
    if not others:
        return _from_numbers(numbers, names)
    series = series_at(others)
    declared = {j for j, each in zip(others, series, strict=True) if _declares_levels(each)}
    columns = dict(zip(others, as_columns(series), strict=True))
    return _from_columns(frame.shape, columns, names, (plain, numbers), declared)


def _omits_zeros(kind: Any) -> bool:
    """Whether a pandas type is sparse in the way that SciPy's matrices are."""
    return kind.kind in "fiub" and str(getattr(kind, "fill_value", None)) in ("0", "0.0", "False")


def _has_huge(numbers: Array) -> bool:
    """Whether a column may consist of integers that a float cannot tell apart. One row mostly shows it."""
    if numbers.dtype.itemsize < 8 or (numbers[:1] < EXACT_WHOLE).all():
        return False
    return bool(np.fmax.reduce(numbers, axis=None) >= EXACT_WHOLE)


def _declares_levels(series: Any) -> bool:
    kind = series.type if nw.dependencies.is_pyarrow_chunked_array(series) else series.dtype
    return type(kind).__name__.startswith(("Categorical", "Enum", "Dictionary"))


def _split_pandas(frame: Any) -> _Parts:
    plain = np.flatnonzero([kind.kind in "fiu" for kind in frame.dtypes.tolist()])
    numbers = frame if len(plain) == frame.shape[1] else frame.iloc[:, plain]
    in_numpy = all(isinstance(kind, np.dtype) for kind in numbers.dtypes.unique())
    values = numbers.to_numpy() if in_numpy else numbers.to_numpy(np.float64, na_value=np.nan)
    return plain, values, lambda others: [series for _, series in frame.iloc[:, others].items()]


def _split_polars(frame: Any) -> _Parts:
    import polars as pl

    kinds = [type(kind) for kind in frame.dtypes]
    numeric = {kind for kind in set(kinds) if kind.is_float() or kind.is_integer()}
    in_numpy = {kind for kind in numeric if not kind.__name__.endswith("128")}
    plain = np.flatnonzero([kind in in_numpy for kind in kinds])
    numbers = frame if len(plain) == frame.width else pl.DataFrame(list(map(frame.to_series, plain.tolist())))
    values = numbers.to_numpy() if len(plain) else np.empty((frame.height, 0))
    return plain, values, lambda others: list(map(frame.to_series, others))


def _split_arrow(frame: Any) -> _Parts:
    kinds, series = sys.modules["pyarrow"].types, frame.columns
    plain = np.flatnonzero([kinds.is_floating(kind) or kinds.is_integer(kind) for kind in frame.schema.types])
    numbers = np.array([series[j].to_numpy() for j in plain.tolist()]).reshape(len(plain), len(frame))
    return plain, numbers.T, lambda others: [series[j] for j in others]


def _from_numbers(values: Array, names: tuple[str, ...] | None = None) -> Table:
    if values.dtype not in (np.float32, np.float64) or not values.flags.forc:
        _require_copies(*values.shape, n_bytes=4 if values.dtype.itemsize <= 2 else 8)
        values = values.astype(np.float32 if values.dtype.itemsize <= 2 else np.float64)
    values, complete, n_infinite = _without_infinities(values)
    return Table(DenseSource(values), complete, n_infinite, names)


def _from_columns(
    shape: tuple[int, ...],
    columns: dict[int, Column],
    names: tuple[str, ...] | None = None,
    plain: tuple[Ints, Array] | None = None,
    declared: Collection[int] = (),
) -> Table:
    """Join ``columns`` and the ``plain`` numbers. Those that are ``declared`` as categories stay labels."""
    values, retyped = np.empty(shape, order="F"), []
    words: dict[str, None] = {}
    if plain is not None and len(plain[0]):
        values[:, plain[0]] = plain[1]
    for j, column in columns.items():
        if j not in declared and (written := as_written(column)):
            columns[j] = written[0]
            retyped.append(names[j] if names else f"x{j}")
            words |= dict.fromkeys(map(repr, written[1]))
        values[:, j] = columns[j].values
    types: dict[int, ColumnType] = {j: each.type for j, each in columns.items() if each.type != "numeric"}
    levels = {j: each.levels for j, each in columns.items() if each.levels}
    missing = f", and {listed(list(words))} as missing" if words else ""
    notes = (f"Text is read as numbers or dates in {listed(retyped)}{missing}.",) if retyped else ()
    cells, complete, n_infinite = _without_infinities(values)
    return Table(DenseSource(cells), complete, n_infinite, names, types, levels, notes)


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
