"""Turning numbers into byte codes.

Every function takes a block of columns, shape (n_columns, n_rows). A column with ``size`` bins gets the
codes ``0 .. size - 1``, and ``size`` where it is missing. Cut points are learned apart from being applied.
"""

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.compile import kernel, step

MOST_BINS = 255
_CHUNK = 2048
_ZERO = 1e-14


@kernel
def apply_cuts(block: Floats, cuts: Floats, sizes: Ints, codes: Codes) -> None:
    """Write each value's bin into ``codes``. A value equal to a cut goes below it."""
    for j in range(len(block)):
        missing = np.uint8(sizes[j])
        for start in range(0, block.shape[1], _CHUNK):
            values, out = block[j, start : start + _CHUNK], codes[j, start : start + _CHUNK]
            for i in range(len(values)):
                out[i] = missing if np.isnan(values[i]) else np.uint8(0)
            # A pass for each cut vectorises, which a binary search does not.
            for cut in cuts[j, : sizes[j] - 1]:
                for i in range(len(values)):
                    out[i] += np.uint8(values[i] > cut)


@kernel
def equal_width_codes(block: Floats, n_bins: int, sizes: Ints, codes: Codes, padded: bool) -> None:
    """Split each column's range into ``n_bins`` equal parts; a constant column gets one bin.

    ``padded`` first moves each end out by a thousandth of the range, unless one is zero, as praznik does.
    """
    for j in range(len(block)):
        values, out = block[j], codes[j]
        low, high = np.inf, -np.inf
        for i in range(len(values)):
            low = values[i] if values[i] < low else low
            high = values[i] if values[i] > high else high
        size = n_bins if high > low else 1
        if padded and min(abs(low), abs(high)) > _ZERO:
            low -= (high - low) / 1000
            high += (high - low) / 1000
        extent = high - low if high > low else 1.0
        last, missing = float(size - 1), float(size)
        for i in range(len(values)):
            position = (values[i] - low) / extent * size
            position = last if position > last else position
            out[i] = np.int32(missing if np.isnan(position) else position)
        sizes[j] = size


@step
def midpoint(below: float, above: float) -> float:
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@kernel
def quantile_cuts(ordered: Floats, n_bins: int, sizes: Ints, n_omitted: int) -> Floats:
    """Cut sorted columns (NaN last) into at most ``n_bins`` bins of about equal counts.

    Equal values stay together and the other bins share what is left, so a column that is mostly zero
    still has its other values told apart. With few distinct values, each is a bin. Every column has
    ``n_omitted`` more zeros than it shows.
    """
    cuts = np.empty((len(ordered), n_bins))
    for j in range(len(ordered)):
        values = ordered[j]
        known = len(values)
        while known > 0 and np.isnan(values[known - 1]):
            known -= 1
        distinct, i = 1, 1
        while i < known and distinct <= n_bins:
            distinct += values[i] > values[i - 1]
            i += 1
        # Places count the omitted zeros, which stand behind the first one shown. Indices do not.
        zero = 0
        while n_omitted and values[zero] < 0:
            zero += 1
        n_cuts, start, place = 0, 0, 0
        while n_cuts < n_bins - 1 and start < known:
            left = known + n_omitted - place
            aim = place + (1 if distinct <= n_bins else max(1, round(left / (n_bins - n_cuts))))
            before = after = aim if aim <= zero else max(zero + 1, aim - n_omitted)
            value = values[after - 1]
            while after < known and values[after] == value:
                after += 1
            while before > start and values[before - 1] == value:
                before -= 1
            low, high = before + n_omitted * (before > zero), after + n_omitted * (after > zero)
            falls_short = before > start and (after == known or aim - low < high - aim)
            start, place = (before, low) if falls_short else (after, high)
            if start < known:
                cuts[j, n_cuts] = midpoint(values[start - 1], values[start])
                n_cuts += 1
        sizes[j] = n_cuts + 1
    return cuts
