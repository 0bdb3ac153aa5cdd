"""Where a table's cells live. A source hands out dense blocks, so no method depends on the storage."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.layout import gather, gather_transposed
from featpick.kernels.sparse import spread


class Source(Protocol):
    """Cells as numbers: NaN where missing, never infinite, and a nominal cell as its level's number."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def row_major(self) -> bool:
        """Whether the cells of a row lie side by side."""

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        """Return a new C-ordered float64 array of shape (n_columns, n_rows)."""

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        """Return a new C-ordered float64 array of shape (n_rows, n_columns)."""


@dataclass(frozen=True, eq=False)
class DenseSource:
    """A contiguous float32 or float64 array in either order, often the user's own; never written to."""

    values: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.values.shape[1]

    @property
    def row_major(self) -> bool:
        return self.values.flags.c_contiguous

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        if self.values.flags.c_contiguous:
            return gather_transposed(read_only(self.values), rows, columns)
        return gather(read_only(self.values.T), columns, rows)

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        if self.values.flags.c_contiguous:
            return gather(read_only(self.values), rows, columns)
        return gather_transposed(read_only(self.values.T), columns, rows)


@dataclass(frozen=True, eq=False)
class SparseSource:
    """A SciPy matrix in compressed-column form, with sorted indices and no stored zeros."""

    matrix: Any
    row_major = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        places, matrix = np.argsort(rows, kind="stable"), self.matrix
        return spread(matrix.indptr, matrix.indices, matrix.data, rows[places], places, columns)

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        return np.ascontiguousarray(self.by_column(rows, columns).T)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some cells of another source, under their old numbers."""

    cells: DenseSource
    rows: Ints
    columns: Ints
    shape: tuple[int, int]
    row_major: bool

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        return self.cells.by_column(self.rows.searchsorted(rows), self.columns.searchsorted(columns))

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        return self.cells.by_row(self.rows.searchsorted(rows), self.columns.searchsorted(columns))


@dataclass(frozen=True, eq=False)
class CodedSource:
    """A source in which some values of some columns read as NaN."""

    source: Source
    codes: dict[int, tuple[float, ...]]

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def row_major(self) -> bool:
        return False

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        return self._blanked(self.source.by_column(rows, columns), columns)

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        return self._blanked(self.source.by_row(rows, columns).T, columns).T

    def _blanked(self, block: Floats, columns: Ints) -> Floats:
        for j, origin in enumerate(columns.tolist()):
            for code in self.codes.get(origin, ()):
                block[j, block[j] == code] = np.nan
        return block


def without_codes(source: Source, codes: dict[int, tuple[float, ...]]) -> Source:
    """Return a source in which these values of these columns read as NaN."""
    if not isinstance(source, SparseSource):
        return CodedSource(source, codes)
    matrix = source.matrix.copy()
    for j, found in codes.items():
        entries = matrix.data[matrix.indptr[j] : matrix.indptr[j + 1]]
        entries[np.isin(entries, found)] = np.nan
    return SparseSource(matrix)


def excerpt(source: Source, rows: Ints, columns: Ints) -> Source:
    """Return a source that holds these cells alone: all that a task needs to take with it."""
    rows, columns = np.unique(rows), np.unique(columns)
    if not isinstance(source, SparseSource):
        return Excerpt(
            DenseSource(source.by_column(rows, columns).T), rows, columns, source.shape, source.row_major
        )
    part = source.matrix[:, columns][rows].tocoo()
    return SparseSource(
        type(source.matrix)((part.data, (rows[part.row], columns[part.col])), shape=source.shape)
    )


def read_only(values: Floats) -> Floats:
    """Return a view that cannot be written to, so that frozen and writable input share compiled code."""
    view = values.view(np.ndarray)
    view.flags.writeable = False
    return view
