"""Columns as byte codes of their ranks, so that any curve of a column is a look-up in a small table."""

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

_CACHED_ROWS = 2048


@kernel
def rank_codes(block: Floats, order: Ints, bins: Codes, codes: Codes) -> Ints:
    """Code each cell by its mean rank, and count each column's distinct values.

    ``bins`` holds the codes of equal stretches of the ranks. A missing cell gets the code after the last.
    """
    distinct = np.zeros(len(block), np.int64)
    for j in range(len(block)):
        values, rows, known = block[j], order[j], block.shape[1]
        while known and np.isnan(values[rows[known - 1]]):
            known -= 1
            codes[j, rows[known]] = bins[-1] + 1
        start = 0
        for stop in range(1, known + 1):
            if stop == known or values[rows[stop]] != values[rows[start]]:
                code = bins[(start + stop) * len(bins) // (2 * known)]
                for place in range(start, stop):
                    codes[j, rows[place]] = code
                start = stop
                distinct[j] += 1
    return distinct


@vector_kernel
def sums_by_code(codes: Codes, vectors: Floats, n_codes: int) -> Floats:
    """Sum ``vectors`` (n_rows, n_vectors) over the rows of each code: (n_columns, n_codes, n_vectors)."""
    n_rows, n_vectors = vectors.shape
    sums, partial = np.zeros((len(codes), n_codes, n_vectors)), np.empty((n_codes, n_vectors), vectors.dtype)
    # A block of rows stays in the cache for all columns, and is short enough for single precision.
    for first in range(0, n_rows, _CACHED_ROWS):
        for j in range(len(codes)):
            partial[:] = 0
            for i in range(first, min(first + _CACHED_ROWS, n_rows)):
                code = codes[j, i]
                for k in range(n_vectors):
                    partial[code, k] += vectors[i, k]
            for code in range(n_codes):
                for k in range(n_vectors):
                    sums[j, code, k] += partial[code, k]
    return sums
