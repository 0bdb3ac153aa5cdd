"""Forward selection by least squares, on inner products alone: a Cholesky factor grown a row at a time.

Feature ``j`` owns the design columns ``starts[j] .. starts[j + 1] - 1``. Two arrays describe what is left of
each design column once the chosen ones are projected out: ``within[t, u]`` is its product with the ``u``-th
design column of the same feature, and ``cross[m, t]`` its product with the ``m``-th output of the target.
"""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel

SPENT = 1e-9
"""A design column with less than this share of its variance left repeats the chosen ones."""

_LEAST_SURPRISE = -1000.0


@kernel
def project_out(direction: Floats, along: Floats, starts: Ints, within: Floats, cross: Floats) -> None:
    """Remove a unit vector, given its products with the design (``direction``) and target (``along``)."""
    for m in range(len(cross)):
        products, weight = cross[m], along[m]
        for t in range(len(direction)):
            products[t] -= weight * direction[t]
    for j in range(len(starts) - 1):
        for t in range(starts[j], starts[j + 1]):
            for u in range(starts[j], t + 1):
                within[t, u - starts[j]] -= direction[t] * direction[u]


@kernel
def column_gains(starts: Ints, within: Floats, cross: Floats, gains: Floats, ranks: Floats) -> None:
    """Find the variance of the target that each column would explain, and the dimensions it would use."""
    squares = np.zeros(len(within))
    for m in range(len(cross)):
        products = cross[m]
        for t in range(len(squares)):
            squares[t] += products[t] * products[t]
    factor = np.empty((within.shape[1], within.shape[1]))
    solved = np.empty((within.shape[1], len(cross)))
    for j in range(len(gains)):
        first, width = starts[j], starts[j + 1] - starts[j]
        gains[j] = ranks[j] = 0.0
        if width == 1:
            if within[first, 0] > SPENT:
                gains[j], ranks[j] = squares[first] / within[first, 0], 1.0
            continue
        for t in range(width):
            for u in range(t + 1):
                left = within[first + t, u]
                for v in range(u):
                    left -= factor[t, v] * factor[u, v]
                # The diagonal holds reciprocals, so that a spent design column drops out as a zero.
                if u < t:
                    factor[t, u] = left * factor[u, u]
                else:
                    factor[t, t] = 1 / math.sqrt(left) if left > SPENT else 0.0
            for m in range(len(cross)):
                solved[t, m] = cross[m, first + t]
            for u in range(t):
                for m in range(len(cross)):
                    solved[t, m] -= factor[t, u] * solved[u, m]
            for m in range(len(cross)):
                solved[t, m] *= factor[t, t]
                gains[j] += solved[t, m] * solved[t, m]
            ranks[j] += factor[t, t] > 0


@kernel
def surprise(gains: Floats, ranks: Floats, unexplained: float, free: int) -> Floats:
    """Say how far each gain is beyond chance, on a scale that is the same for every rank.

    By chance, ``rank`` of ``free`` dimensions explain a share of what is left that has a beta
    distribution with mean ``rank / free``. The result is the exponent of its tail, negative below the
    mean; unlike a p-value it cannot underflow. It is -inf for a column that adds nothing.
    """
    out = np.empty(len(gains))
    for j in range(len(gains)):
        # A column that fills every dimension left explains everything, and proves nothing.
        out[j] = _LEAST_SURPRISE if ranks[j] and free else -np.inf
        if 0 < ranks[j] < free:
            mean, share = ranks[j] / free, min(max(gains[j] / unexplained, 1e-300), 1 - SPENT)
            exponent = mean * math.log(mean / share) + (1 - mean) * math.log((1 - mean) / (1 - share))
            out[j] = exponent if share > mean else -exponent
    return out
