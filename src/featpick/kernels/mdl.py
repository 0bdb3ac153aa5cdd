"""Fayyad and Irani's supervised cut points.

A cut's entropy, times the rows, is ``f(rows below) + f(rows above)`` less the same for each class, with
``f = n log n`` in fixed point. As ``f`` is convex, the class counts of a run of rows bound every cut inside
it. That lets the search skip most runs, which makes `InfoGain` 1.25 times as fast on the tall benchmark
table.
"""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.binning import MOST_BINS, midpoint
from featpick.kernels.compile import kernel, step

_RUN = 32
# Rounding in the fixed-point table must not decide between two equally good cuts.
_TIE = 16

Packing = tuple[Ints, Ints]
"""For a block that leaves out zeros: the label of each cell, and each column's omitted rows by label."""


@step
def describe_classes(counts: Ints, n_log_n: Ints) -> tuple[int, int]:
    """Return the classes present, and their entropy times the number of rows."""
    present, total, spread = 0, 0, 0
    for count in counts:
        present += count > 0
        total += count
        spread += n_log_n[count]
    return present, n_log_n[total] - spread


@step
def log_models(k: int) -> float:
    """Return ``log2(3^k - 2)`` without overflow."""
    return k * math.log2(3.0) + math.log2(1 - 2 * math.pow(3.0, -float(k)))


@step
def _gain_and_cost(
    segment: tuple[int, int, int],
    left: tuple[int, int, int],
    right: tuple[int, int],
    candidates: int,
    unit: float,
) -> tuple[float, float]:
    """Return a cut's gain and what MDL asks of it, from the rows, classes and entropy of each part."""
    (n, k, whole), (split, k_left, h_left), (k_right, h_right) = segment, left, right
    entropies = (k * (whole / n) - k_left * (h_left / split) - k_right * (h_right / (n - split))) * unit
    return (whole - h_left - h_right) * unit / n, (math.log2(candidates) + log_models(k) - entropies) / n


@step
def bound_runs(runs: Ints, totals: Ints, n_log_n: Ints, left: Ints, out: Ints) -> None:
    """Describe consecutive runs of rows, given their class counts, in the rows of ``out``.

    Its columns: the least entropy of a cut inside the run; and at the run's end the rows below, then the
    classes present and the entropy below, then the same above.
    """
    n = below = 0
    for c in range(len(totals)):
        left[c], n = 0, n + totals[c]
    at_start = describe_classes(totals, n_log_n)[1]
    for r in range(len(runs)):
        size = 0
        for c in range(len(totals)):
            size += runs[r, c]
        # The part of the row totals lies above its tangent, and the part of each class below its chord.
        middle = min(below + size // 2, n - 1)
        slope = n_log_n[middle + 1] - n_log_n[middle] + n_log_n[n - middle - 1] - n_log_n[n - middle]
        least = at_start + n_log_n[middle] + n_log_n[n - middle] - slope * (middle - below)
        least -= n_log_n[below] + n_log_n[n - below]
        below += size
        k_left, k_right, h_left, h_right = 0, 0, n_log_n[below], n_log_n[n - below]
        for c in range(len(totals)):
            before = n_log_n[np.uintp(left[c])] + n_log_n[np.uintp(totals[c] - left[c])]
            left[c] += runs[r, c]
            f_left, f_right = n_log_n[np.uintp(left[c])], n_log_n[np.uintp(totals[c] - left[c])]
            least += min(0, slope * runs[r, c] + before - f_left - f_right)
            h_left, h_right = h_left - f_left, h_right - f_right
            k_left, k_right = k_left + (left[c] > 0), k_right + (left[c] < totals[c])
        out[r, 0], out[r, 1], out[r, 2], out[r, 3] = least, below, k_left, h_left
        out[r, 4], out[r, 5], at_start = k_right, h_right, h_left + h_right


@step
def _best_split(
    values: Floats, labels: Ints, n_log_n: Ints, unit: float, sides: Ints, runs: Ints, bounds: Ints
) -> tuple[int, float]:
    """Return the rows below a segment's best cut (0 if MDL rejects it), and that cut's gain in bits."""
    n, candidates, totals, left, right = len(values), 0, sides[0], sides[1], sides[2]
    for i in range(n - 1):
        candidates += values[i + 1] > values[i]
    if candidates == 0:
        return 0, 0.0
    length = max(_RUN, 4 * len(totals), int(math.sqrt(n) / 2))
    n_runs = (n + length - 1) // length
    for c in range(len(totals)):
        totals[c] = 0
    for r in range(n_runs):
        for c in range(len(totals)):
            runs[r, c] = 0
        for i in range(np.uintp(r * length), np.uintp(min(r * length + length, n))):
            runs[r, np.uintp(labels[i])] += 1
        for c in range(len(totals)):
            totals[c] += runs[r, c]
    k, whole = describe_classes(totals, n_log_n)
    bound_runs(runs[:n_runs], totals, n_log_n, left, bounds)
    ceiling = best = whole
    for r in range(n_runs - 1):
        if values[bounds[r, 1]] > values[bounds[r, 1] - 1]:
            ceiling = min(ceiling, bounds[r, 3] + bounds[r, 5])
    split = 0
    for c in range(len(totals)):
        left[c] = 0
    for r in range(n_runs):
        if bounds[r, 0] > ceiling + _TIE * length:
            for c in range(len(totals)):
                left[c] += runs[r, c]
            continue
        within = 0
        for c in range(len(totals)):
            within += n_log_n[left[c]] + n_log_n[totals[c] - left[c]]
        for i in range(r * length + 1, min(r * length + length + 1, n)):
            label, one = np.uintp(labels[np.uintp(i - 1)]), np.uintp(1)
            below, above = np.uintp(left[label]), np.uintp(totals[label] - left[label])
            within += n_log_n[below + one] - n_log_n[below] + n_log_n[above - one] - n_log_n[above]
            left[label] += 1
            entropy = n_log_n[np.uintp(i)] + n_log_n[np.uintp(n - i)] - within
            if entropy < best - _TIE and values[i] > values[i - 1]:
                best, split = entropy, i
    if split == 0:
        return 0, 0.0
    for c in range(len(totals)):
        left[c] = 0
        for r in range(split // length):
            left[c] += runs[r, c]
    for i in range(split - split % length, split):
        left[labels[i]] += 1
    for c in range(len(totals)):
        right[c] = totals[c] - left[c]
    k_left, h_left = describe_classes(left, n_log_n)
    k_right, h_right = describe_classes(right, n_log_n)
    gain, price = _gain_and_cost((n, k, whole), (split, k_left, h_left), (k_right, h_right), candidates, unit)
    return (split if gain > price else 0), gain


@step
def _best_packed_split(
    values: Floats,
    labels: Ints,
    omitted: Ints,
    n_log_n: Ints,
    unit: float,
    sides: Ints,
    runs: Ints,
    bounds: Ints,
) -> tuple[int, float]:
    """Do as `_best_split` where the zeros stand for ``omitted`` more rows. Each value is a run."""
    totals, n_runs = sides[0], 0
    for c in range(len(totals)):
        totals[c] = 0
    for i in range(len(values)):
        if i == 0 or values[i] > values[i - 1]:
            for c in range(len(totals)):
                runs[n_runs, c] = omitted[c] if values[i] == 0 else 0
                totals[c] += omitted[c] if values[i] == 0 else 0
            n_runs += 1
        runs[n_runs - 1, labels[i]] += 1
        totals[labels[i]] += 1
    k, whole = describe_classes(totals, n_log_n)
    bound_runs(runs[:n_runs], totals, n_log_n, sides[1], bounds)
    best, split, chosen, r = whole, 0, 0, 0
    for i in range(1, len(values)):
        if values[i] > values[i - 1]:
            if bounds[r, 3] + bounds[r, 5] < best - _TIE:
                best, split, chosen = bounds[r, 3] + bounds[r, 5], i, r
            r += 1
    if split == 0:
        return 0, 0.0
    cut, n = bounds[chosen], bounds[n_runs - 1, 1]
    gain, price = _gain_and_cost((n, k, whole), (cut[1], cut[2], cut[3]), (cut[4], cut[5]), n_runs - 1, unit)
    return (split if gain > price else 0), gain


@kernel
def mdl_cuts(
    block: Floats,
    order: Ints,
    labels: Ints,
    n_log_n: Ints,
    unit: float,
    sizes: Ints,
    first_gain: Floats,
    packing: Packing | None = None,
) -> Floats:
    """Find Fayyad and Irani's cut points; ``order`` sorts each column, missing values last.

    ``first_gain`` receives the gain of each column's best single cut, whether or not it was accepted.
    """
    n_rows, n_classes = block.shape[1], 0
    if packing is None:
        for label in labels:
            n_classes = max(n_classes, label + 1)
    else:
        n_classes = packing[1].shape[1]
    cuts = np.empty((len(block), MOST_BINS))
    values, sorted_labels = np.empty(n_rows), np.empty(n_rows, np.int32)
    most_runs = n_rows // max(_RUN, 4 * n_classes) + 1 if packing is None else n_rows
    runs, bounds = np.empty((most_runs, n_classes), np.uint32), np.empty((most_runs, 6), np.int64)
    sides = np.empty((3, n_classes), np.int64)
    ends = np.empty(MOST_BINS + 1, np.int64)
    for j in range(len(block)):
        own = labels if packing is None else packing[0][j]
        for i in range(n_rows):
            row = np.uintp(order[j, i])
            values[i], sorted_labels[i] = block[j, row], own[row]
        known = n_rows
        while known > 0 and np.isnan(values[known - 1]):
            known -= 1
        # Segments are settled from the left, so the cuts come out sorted; `ends` holds the open ones.
        start, n_open, n_cuts, ends[0] = 0, 1, 0, known
        while n_open > 0:
            stop = ends[n_open - 1]
            part, classes = values[start:stop], sorted_labels[start:stop]
            if packing is None:
                split, gain = _best_split(part, classes, n_log_n, unit, sides, runs, bounds)
            else:
                split, gain = _best_packed_split(
                    part, classes, packing[1][j], n_log_n, unit, sides, runs, bounds
                )
            if stop - start == known:
                first_gain[j] = gain * (len(labels) - n_rows + known) / len(labels)
            if split > 0 and n_cuts + n_open < MOST_BINS:
                ends[n_open] = start + split
                n_open += 1
                continue
            start, n_open = stop, n_open - 1
            if n_open > 0:
                cuts[j, n_cuts] = midpoint(values[stop - 1], values[stop])
                n_cuts += 1
        sizes[j] = n_cuts + 1
    return cuts
