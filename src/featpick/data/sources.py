"""Where a table's cells live. A source hands out dense blocks, so no method depends on the storage."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.layout import gather, gather_transposed


class Source(Protocol):
    """Cells as numbers: NaN where missing, never infinite, and a nominal cell as its level's number."""

    @property
    def shape(self) -> tuple[int, int]: ...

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
    """A SciPy matrix in compressed-column form."""

    matrix: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        return self.matrix[:, columns][rows].T.toarray(order="C")

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        return self.matrix[:, columns][rows].toarray(order="C")


def read_only(values: Floats) -> Floats:
    """Return a view that cannot be written to, so that frozen and writable input share compiled code."""
    view = values.view(np.ndarray)
    view.flags.writeable = False
    return view
