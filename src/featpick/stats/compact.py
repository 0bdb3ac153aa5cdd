"""Design columns in single precision, where products with an indicator cost only its rare cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from featpick.arrays import Floats, Ints, Mask

# A cell of a sparse product costs about as much as this many of a dense one.
_DENSE_CELLS_A_SPARSE = 14


@dataclass(frozen=True, eq=False)
class Compact:
    """A matrix of shape (n_terms, n_rows) that can be multiplied from either side.

    A term that is nearly always at its lowest value is held as that ``floor``, and what its cells add to it.

    >>> terms = np.array([[-1.0] * 19 + [4.0], np.arange(20.0)])
    >>> compact = Compact.of(terms)
    >>> compact.sparse.nnz, (compact @ np.ones((20, 1))).tolist()
    (1, [[-15.0], [190.0]])
    """

    is_sparse: Mask
    dense: Floats
    sparse: csr_array
    floor: Floats

    __array_ufunc__ = None  # So that NumPy leaves ``array @ compact`` to this class.

    @classmethod
    def of(cls, terms: Floats) -> "Compact":
        single = terms.astype(np.float32)
        floor = single.min(axis=1, keepdims=True)
        is_sparse = np.count_nonzero(single != floor, axis=1) * _DENSE_CELLS_A_SPARSE < single.shape[1]
        sparse = csr_array(single[is_sparse] - floor[is_sparse])
        return cls(is_sparse, single[~is_sparse], sparse, floor[is_sparse, 0])

    def __len__(self) -> int:
        return len(self.is_sparse)

    def take(self, terms: Ints | list[int]) -> "Compact":
        is_sparse = self.is_sparse[terms]
        sparse = (np.cumsum(self.is_sparse) - 1)[terms][is_sparse]
        dense = (np.cumsum(~self.is_sparse) - 1)[terms][~is_sparse]
        return Compact(is_sparse, self.dense[dense], self.sparse[sparse], self.floor[sparse])

    def on_rows(self, rows: Ints) -> "Compact":
        return Compact(self.is_sparse, self.dense.take(rows, axis=1), self.sparse[:, rows], self.floor)

    def squared(self) -> "Compact":
        sparse = self.sparse.copy()
        sparse.data *= sparse.data + 2 * self.floor.repeat(np.diff(sparse.indptr))
        return Compact(self.is_sparse, np.square(self.dense), sparse, np.square(self.floor))

    @cached_property
    def array(self) -> Floats:
        terms = np.empty((len(self), self.dense.shape[1]), np.float32)
        terms[~self.is_sparse] = self.dense
        terms[self.is_sparse] = self.sparse.toarray() + self.floor[:, None]
        return terms

    def __matmul__(self, vectors: Floats) -> Floats:
        vectors = vectors.astype(np.float32, copy=False)
        products = np.empty((len(self), vectors.shape[1]))
        products[~self.is_sparse] = self.dense @ vectors
        if len(self.floor):
            products[self.is_sparse] = self.sparse @ vectors + self.floor[:, None] * vectors.sum(axis=0)
        return products

    def __rmatmul__(self, slopes: Floats) -> Floats:
        slopes = slopes.astype(np.float32)
        sums = slopes[:, ~self.is_sparse] @ self.dense
        if len(self.floor):
            own = slopes[:, self.is_sparse]
            sums += (self._by_row @ own.T).T
            sums += (own @ self.floor)[:, None]
        return sums

    @cached_property
    def _by_row(self) -> csr_array:
        return self.sparse.T
