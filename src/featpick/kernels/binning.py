"""Turning numbers into byte codes.

Every function takes a block of columns, shape (n_columns, n_rows). A column with ``size`` bins gets the
codes ``0 .. size - 1``, and ``size`` where it is missing. Cut points are learned apart from being applied.
"""

import math

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.compile import kernel

MOST_BINS = 255
_CHUNK = 2048
_ZERO = 1e-14
# Rounding in the fixed-point table must not decide between two equally good cuts.
_TIE = 16


@kernel
def apply_cuts(block: Floats, cuts: Floats, sizes: Ints, codes: Codes) -> None:
    """Write each value's bin into ``codes``. A value equal to a cut goes below it."""
    for j in range(len(block)):
        gap = np.uint8(sizes[j])
        for start in range(0, block.shape[1], _CHUNK):
            values, out = block[j, start : start + _CHUNK], codes[j, start : start + _CHUNK]
            for i in range(len(values)):
                out[i] = gap if np.isnan(values[i]) else np.uint8(0)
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
        last, gap = float(size - 1), float(size)
        for i in range(len(values)):
            position = (values[i] - low) / extent * size
            position = last if position > last else position
            out[i] = np.int32(gap if np.isnan(position) else position)
        sizes[j] = size


@kernel
def _midpoint(below: float, above: float) -> float:
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@kernel
def quantile_cuts(ordered: Floats, n_bins: int, sizes: Ints) -> Floats:
    """Cut sorted columns (NaN last) into at most ``n_bins`` bins of about equal counts.

    Equal values stay together and the other bins share what is left, so a column that is mostly zero
    still has its other values told apart. With few distinct values, each is a bin.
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
        n_cuts, start = 0, 0
        while n_cuts < n_bins - 1 and start < known:
            step = 1 if distinct <= n_bins else max(1, round((known - start) / (n_bins - n_cuts)))
            aim = before = after = start + step
            while after < known and values[after] == values[aim - 1]:
                after += 1
            while before > start and values[before - 1] == values[aim - 1]:
                before -= 1
            start = before if before > start and (after == known or aim - before < after - aim) else after
            if start < known:
                cuts[j, n_cuts] = _midpoint(values[start - 1], values[start])
                n_cuts += 1
        sizes[j] = n_cuts + 1
    return cuts


@kernel
def _describe(counts: Ints, n_log_n: Ints) -> tuple[int, int]:
    """Return the classes present, and their entropy times the number of rows."""
    present, total, spread = 0, 0, 0
    for count in counts:
        present += count > 0
        total += count
        spread += n_log_n[count]
    return present, n_log_n[total] - spread


@kernel
def _best_split(
    values: Floats, labels: Ints, n_log_n: Ints, unit: float, left: Ints, right: Ints
) -> tuple[int, float]:
    """Return the rows below a segment's best cut (0 if MDL rejects it), and that cut's gain in bits."""
    n = len(values)
    for c in range(len(left)):
        left[c] = right[c] = 0
    for i in range(n):
        right[labels[i]] += 1
    k, whole = _describe(right, n_log_n)
    within = n_log_n[n] - whole
    best, split, candidates = whole, 0, 0
    for i in range(1, n):
        label = np.uintp(labels[i - 1])
        below, above = np.uintp(left[label]), np.uintp(right[label] - 1)
        within += n_log_n[1:][below] - n_log_n[below] + n_log_n[above] - n_log_n[1:][above]
        left[label] += 1
        right[label] -= 1
        if values[i] > values[i - 1]:
            candidates += 1
            entropy = n_log_n[np.uintp(i)] + n_log_n[np.uintp(n - i)] - within
            if entropy < best - _TIE:
                best, split = entropy, i
    if split == 0:
        return 0, 0.0
    for i in range(split, n - 1):
        left[labels[i]] -= 1
        right[labels[i]] += 1
    k_left, h_left = _describe(left, n_log_n)
    k_right, h_right = _describe(right, n_log_n)
    entropies = (k * (whole / n) - k_left * (h_left / split) - k_right * (h_right / (n - split))) * unit
    model = k * math.log2(3.0) + math.log2(1 - 2 * math.pow(3.0, -float(k)))
    gain = (whole - best) * unit / n
    return (split if gain > (math.log2(candidates) + model - entropies) / n else 0), gain


@kernel
def mdl_cuts(
    block: Floats, order: Ints, labels: Ints, n_log_n: Ints, unit: float, sizes: Ints, first_gain: Floats
) -> Floats:
    """Find Fayyad and Irani's cut points; ``order`` sorts each column, gaps last.

    ``first_gain`` receives the gain of each column's best single cut, whether or not it was accepted.
    """
    n_rows, n_classes = block.shape[1], 0
    for label in labels:
        n_classes = max(n_classes, label + 1)
    cuts = np.empty((len(block), MOST_BINS))
    values, sorted_labels = np.empty(n_rows), np.empty(n_rows, np.int32)
    left, right = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    ends = np.empty(MOST_BINS + 1, np.int64)
    for j in range(len(block)):
        for i in range(n_rows):
            row = np.uintp(order[j, i])
            values[i], sorted_labels[i] = block[j, row], labels[row]
        known = n_rows
        while known > 0 and np.isnan(values[known - 1]):
            known -= 1
        # Segments are settled from the left, so the cuts come out sorted; `ends` holds the open ones.
        start, n_open, n_cuts, ends[0] = 0, 1, 0, known
        while n_open > 0:
            stop = ends[n_open - 1]
            split, gain = _best_split(
                values[start:stop], sorted_labels[start:stop], n_log_n, unit, left, right
            )
            if stop - start == known:
                first_gain[j] = gain * known / n_rows
            if split > 0 and n_cuts + n_open < MOST_BINS:
                ends[n_open] = start + split
                n_open += 1
                continue
            start, n_open = stop, n_open - 1
            if n_open > 0:
                cuts[j, n_cuts] = _midpoint(values[stop - 1], values[stop])
                n_cuts += 1
        sizes[j] = n_cuts + 1
    return cuts
