"""The distribution of each column in a block of shape (n_columns, n_rows). Missing values are NaN."""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

# A value on the edge between two bins goes above it, whichever way its position was rounded.
_EDGE = 1e-9


@vector_kernel
def _central_sums(values: Floats, centre: float) -> tuple[int, float, float, float, float]:
    """Return the number of known values, and the first four power sums of their distance from ``centre``."""
    known, first, second, third, fourth = 0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(values)):
        known += not np.isnan(values[i])
        step = 0.0 if np.isnan(values[i]) else values[i] - centre
        square = step * step
        first += step
        second += square
        third += square * step
        fourth += square * square
    return known, first, second, third, fourth


@kernel
def _binned_entropy(positions: Floats, n_bins: int, known: int, zero: float, n_omitted: int) -> float:
    counts = np.zeros(n_bins, np.int64)
    for i in range(len(positions)):
        if not np.isnan(positions[i]):
            counts[np.uintp(min(int(positions[i] * n_bins + _EDGE), n_bins - 1))] += 1
    if n_omitted:
        counts[min(int(zero * n_bins + _EDGE), n_bins - 1)] += n_omitted
    entropy = 0.0
    for count in counts:
        if count:
            entropy += count / known * math.log(known / count)
    return entropy


@kernel
def describe(block: Floats, low: Floats, high: Floats, n_levels: Ints, n_omitted: int, out: Floats) -> None:
    """Write each column's count, mean, deviation, skewness, kurtosis and entropy into its row of ``out``.

    ``low`` and ``high`` are the columns' extremes. Each has ``n_omitted`` more zeros than the block shows,
    which is overwritten. A column with levels gets a bin for each.
    """
    for j in range(len(block)):
        values, origin, extent = block[j], low[j], high[j] - low[j]
        varies = 1e-300 < extent < np.inf
        # On a scale of 0 to 1, neither a large offset nor a large unit can spoil the fourth powers.
        factor = 1 / extent if varies else 0.0
        for i in range(len(values)):
            values[i] = (values[i] / 2 - origin / 2) * (2 * factor)
        known, total, _, _, _ = _central_sums(values, 0.0)
        zero = -origin * factor if n_omitted else 0.0
        known += n_omitted
        mean = (total + n_omitted * zero) / known
        _, _, second, third, fourth = _central_sums(values, mean)
        step = zero - mean
        square = n_omitted * step * step
        second, third, fourth = second + square, third + square * step, fourth + square * step * step
        variance = second / (known - 1)
        out[j, 0] = known
        out[j, 1] = origin + mean * extent if varies else origin
        out[j, 2] = math.sqrt(second / known) * extent if varies else 0.0
        out[j, 3] = third / known / (variance * math.sqrt(variance))
        out[j, 4] = fourth / known / (variance * variance) - 3
        n_bins = round(extent) + 1 if varies and n_levels[j] else max(2, int(math.sqrt(known)))
        out[j, 5] = _binned_entropy(values, n_bins, known, zero, n_omitted) if varies else 0.0
