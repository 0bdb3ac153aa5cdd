"""Covering a set of columns with balls of one radius, given their dissimilarities as 16-bit numbers."""

import numpy as np

from featpick.arrays import Ints, Mask
from featpick.kernels.compile import kernel, step


@step
def _extent(apart: Ints, left: Mask, radius: np.uint16) -> int:
    farthest = np.uint16(0)
    for j in range(len(apart)):
        farthest = max(farthest, np.uint16(apart[j] * (left[j] & (apart[j] <= radius))))
    return int(farthest)


@kernel
def cover(apart: Ints, columns: Ints, radius: np.uint16) -> Ints:
    """Return, for each of ``columns``, the kept one that stands for it; -1 for all other columns.

    Each round keeps the column with the most others left within ``radius``, and removes those. On a tie
    the one whose farthest such neighbour is nearest wins, and then the earlier in ``columns``.
    """
    n = len(apart)
    owners, left = np.full(n, -1), np.zeros(n, np.bool_)
    counts, extents, measured_at = np.zeros(n, np.uint16), np.zeros(n, np.int64), np.zeros(n, np.uint16)
    for i in columns:
        left[i] = True
        for j in range(n):
            counts[j] += apart[i, j] <= radius
    while True:
        most, best = 1, -1
        for j in range(n):
            most = max(most, counts[j] * left[j])
        if most == 1:
            break
        for i in columns:
            if left[i] and counts[i] == most:
                if measured_at[i] != most:  # An extent holds for as long as the count does.
                    extents[i], measured_at[i] = _extent(apart[i], left, radius), most
                if best < 0 or extents[i] < extents[best]:
                    best = i
        for i in columns:
            if left[i] and apart[best, i] <= radius:
                owners[i], left[i] = best, False
                for j in range(n):
                    counts[j] -= apart[i, j] <= radius
    for i in columns:
        if left[i]:
            owners[i] = i
    return owners
