"""Columns as byte codes of their ranks, so that any curve of a column is a look-up in a small table."""

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

_CACHED_ROWS = 1024


@kernel
def rank_codes(block: Floats, order: Ints, n_bins: int, codes: Codes) -> Ints:
    """Code each cell by the bin of its mean rank, a missing one by ``n_bins``; count the distinct values."""
    distinct = np.zeros(len(block), np.int64)
    for j in range(len(block)):
        values, rows, known = block[j], order[j], block.shape[1]
        while known and np.isnan(values[rows[known - 1]]):
            known -= 1
            codes[j, rows[known]] = n_bins
        start = 0
        for stop in range(1, known + 1):
            if stop == known or values[rows[stop]] != values[rows[start]]:
                code = int((start + stop) * n_bins / (2 * known))
                for place in range(start, stop):
                    codes[j, rows[place]] = code
                start = stop
                distinct[j] += 1
    return distinct


@vector_kernel
def sums_by_code(codes: Codes, vectors: Floats, n_codes: int) -> Floats:
    """Sum ``vectors`` (n_rows, n_vectors) over the rows of each code: (n_columns, n_codes, n_vectors)."""
    n_rows, n_vectors = vectors.shape
    sums = np.zeros((len(codes), n_codes, n_vectors), vectors.dtype)
    for first in range(0, n_rows, _CACHED_ROWS):
        for j in range(len(codes)):
            for i in range(first, min(first + _CACHED_ROWS, n_rows)):
                total, row = sums[j, codes[j, i]], vectors[i]
                for k in range(n_vectors):
                    total[k] += row[k]
    return sums
