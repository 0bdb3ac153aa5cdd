"""The steps of an L1 path, along which coefficients and gradients move in nearly straight lines."""

import math

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.kernels.compile import kernel, vector_kernel

_TIE = 1e-9


@kernel
def logistic_residuals(y: Floats, logits: Floats, residuals: Floats, weights: Floats) -> None:
    """Fill in ``y - p`` and ``p (1 - p)``."""
    for i in range(len(y)):
        p = 1 / (1 + math.exp(-logits[i]))
        residuals[i], weights[i] = y[i] - p, max(p * (1 - p), 1e-12)


@vector_kernel
def reach(logits: Floats, change: Floats) -> float:
    """Measure a change of the logits. Up to about 1, the curvature of the loss stays much the same."""
    largest = 0.0
    for i in range(len(logits)):
        largest = max(largest, abs(change[i]) / max(1.0, abs(logits[i]) / 4))
    return largest


@kernel
def next_event(
    gradients: Floats, is_free: Mask, active: Ints, signs: Floats, lines: Floats, floor: float
) -> tuple[float, int, float]:
    """Return the highest penalty at which a design column enters or leaves, that column, and its new sign.

    At penalty ``x``, column ``t`` has the gradient ``gradients[0, t] + x * gradients[1, t]``, and column
    ``active[a]`` the coefficient ``lines[0, a] - x * lines[1, a]``. The sign is 0 for a column that leaves.
    If nothing happens above ``floor``, the column is -1.
    """
    penalty, column, new_sign = floor, -1, 0.0
    for t in range(len(is_free)):
        sign = 1.0 if gradients[0, t] > 0 else -1.0
        closing = 1 - sign * gradients[1, t]
        if is_free[t] and closing > _TIE and abs(gradients[0, t]) > penalty * closing * (1 + _TIE):
            penalty, column, new_sign = abs(gradients[0, t]) / closing, t, sign
    for a in range(1, len(active)):  # The intercept comes first, and never leaves.
        if signs[a] * lines[1, a] < 0 and lines[0, a] / lines[1, a] > penalty:
            penalty, column, new_sign = lines[0, a] / lines[1, a], active[a], 0.0
    return penalty, column, new_sign


@vector_kernel
def extend_factor(factor: Floats, size: int, products: Floats) -> float:
    """Add row ``size`` to a lower Cholesky factor; return the share of the new column's variance left."""
    row = factor[size]
    left = 0.0
    for a in range(size + 1):
        left = products[a]
        for b in range(a):
            left -= row[b] * factor[a, b]
        row[a] = left / factor[a, a] if a < size else math.sqrt(max(left, 0.0))
    return left / products[size]


@vector_kernel
def solve_factored(factor: Floats, right: Floats) -> Floats:
    """Solve ``L L' x = b`` for each row ``b`` of ``right``, with ``L`` the leading part of ``factor``."""
    size = right.shape[1]
    out = np.empty(right.shape)
    for r in range(len(right)):
        x = out[r]
        for a in range(size):
            left = right[r, a]
            for b in range(a):
                left -= factor[a, b] * x[b]
            x[a] = left / factor[a, a]
        for a in range(size - 1, -1, -1):
            x[a] /= factor[a, a]
            for b in range(a):
                x[b] -= factor[a, b] * x[a]
    return out
