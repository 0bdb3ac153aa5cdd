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
