"""Putting columns on one scale."""

import math

import numpy as np

from featpick.arrays import Floats
from featpick.kernels.compile import kernel, vector_kernel

# Values whose squares sum to more are multiplied by a power of two, which is exact, before they overflow.
MOST_SQUARES, SHRINK = 1e290, 2.0**-600


@vector_kernel
def _power_sums(values: Floats) -> tuple[int, float, float]:
    known, total, squares = 0, 0.0, 0.0
    for i in range(len(values)):
        value = 0.0 if np.isnan(values[i]) else values[i]
        known += not np.isnan(values[i])
        total += value
        squares += value * value
    return known, total, squares


@kernel
def standardise(block: Floats, out: Floats) -> None:
    """Write each row of ``block`` to ``out`` with mean 0 and variance 1. NaN and constant rows become 0."""
    for j in range(len(block)):
        values, scaled = block[j], out[j]
        first = 0
        while first < len(values) - 1 and np.isnan(values[first]):
            first += 1
        unit = 1.0
        for _ in range(2):
            # Measuring from one of the values keeps a large offset from cancelling, and a constant exact.
            origin = values[first] * unit
            for i in range(len(values)):
                scaled[i] = values[i] * unit - origin
            known, total, squares = _power_sums(scaled)
            if squares < MOST_SQUARES:
                break
            unit = SHRINK
        mean = total / known
        variance = (squares - total * mean) / len(values)
        factor = 1 / math.sqrt(variance) if variance > 0 else 0.0
        for i in range(len(values)):
            value = (scaled[i] - mean) * factor
            scaled[i] = 0.0 if np.isnan(value) else value


@kernel
def shift_and_scale(block: Floats, centres: Floats, factors: Floats, missing: float) -> None:
    """Replace each value by ``(value - centre) * factor``, and each missing value by ``missing``."""
    for j in range(len(block)):
        values, centre, factor = block[j], centres[j], factors[j]
        for i in range(len(values)):
            value = (values[i] - centre) * factor
            values[i] = missing if np.isnan(value) else value


@kernel
def scale_rows(rows: Floats, centres: Floats, factors: Floats) -> Floats:
    """Do as `shift_and_scale` for a block of shape (n_rows, n_columns), into float32 with 0 for NaN."""
    out = np.empty(rows.shape, np.float32)
    for i in range(len(rows)):
        for j in range(len(centres)):
            value = (rows[i, j] - centres[j]) * factors[j]
            out[i, j] = 0.0 if np.isnan(value) else value
    return out
