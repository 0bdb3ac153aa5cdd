"""Harrell's concordance, in N log N steps."""

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.kernels.compile import kernel, step


@step
def _weight_below(tree: Floats, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total, rank = total + tree[rank], rank & (rank - 1)
    return total


@kernel
def concordant_pairs(times: Floats, events: Mask, ranks: Ints, weights: Floats) -> tuple[float, float]:
    """Return the weight of the pairs that the risks put in order, ties counting half, and of all pairs.

    The rows come latest first and, at one time, the censored first. ``ranks`` number the risks from 0.
    A Fenwick tree holds the rows that are known to outlive the present one.
    """
    tree, right, pairs, later, entered = np.zeros(len(times) + 2), 0.0, 0.0, 0.0, 0
    for i in range(len(times)):
        if not events[i]:
            continue
        while times[entered] > times[i] or not events[entered]:
            place = ranks[entered] + 1
            while place < len(tree):
                tree[place] += weights[entered]
                place += place & -place
            later, entered = later + weights[entered], entered + 1
        right += weights[i] * (_weight_below(tree, ranks[i]) + _weight_below(tree, ranks[i] + 1)) / 2
        pairs += weights[i] * later
    return right, pairs
