"""Showing from a histogram alone, with no sort, that Fayyad and Irani's rule leaves a column uncut.

This makes `InfoGain` twice as fast on the tall benchmark table, and on the one between tall and wide.
"""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel, step
from featpick.kernels.mdl import Packing, bound_runs, describe_classes, log_models

_CHUNK = 1024
_SAFETY_BITS = 0.01


@step
def _bucket(offset: float, n_buckets: int) -> np.int32:
    """Place an offset from 0 to 1/2 in a bucket, and a missing value after the last."""
    half = np.float32(offset)
    root = np.sqrt(max(min(half, np.float32(0.5) - half), np.float32(0)))
    position = (root if half < np.float32(0.25) else np.float32(1) - root) * np.float32(n_buckets - 1)
    return np.int32(position if half >= 0 else np.float32(n_buckets))


@kernel
def _count(values: Floats, low: float, high: float, labels: Ints, cells: Ints, counts: Ints) -> None:
    """Count the labels in buckets that narrow towards both ends, where few rows can make a good cut."""
    n_buckets, n_classes = len(counts) - 1, counts.shape[1]
    flat, scale = counts.ravel(), 0.5 / (high - low)
    for cell in range(len(flat)):
        flat[cell] = 0
    for start in range(0, len(values), _CHUNK):
        chunk, classes = values[start : start + _CHUNK], labels[start : start + _CHUNK]
        for i in range(len(chunk)):
            cells[i] = _bucket((chunk[i] - low) * scale, n_buckets) * n_classes + classes[i]
        for i in range(len(chunk)):
            flat[cells[i]] += 1


@kernel
def _without_empty(counts: Ints) -> Ints:
    """Move the buckets that hold anything to the front, and return them. It is quick if they are few."""
    flat, width, filled, done = counts.ravel(), counts.shape[1], 0, 0
    for cell in range(len(flat)):
        if flat[cell] != 0 and cell >= done:
            bucket = cell // width
            for c in range(width):
                counts[filled, c] = counts[bucket, c]
            filled, done = filled + 1, (bucket + 1) * width
    return counts[:filled]


@step
def _best_edge(counts: Ints, pure: bool, n_log_n: Ints, unit: float, sides: Ints, bounds: Ints) -> float:
    """Return the best gain at a bucket's edge, times the rows; NaN if some cut might be accepted.

    If the buckets are ``pure``, each holds one value and their edges are the only cuts.
    """
    totals, n, filled = sides[0], 0, 0
    for c in range(len(totals)):
        totals[c] = 0
    for bucket in range(len(counts)):
        before = n
        for c in range(len(totals)):
            counts[filled, c] = counts[bucket, c]
            totals[c], n = totals[c] + counts[bucket, c], n + counts[bucket, c]
        filled += n > before
    k, whole = describe_classes(totals, n_log_n)
    bound_runs(counts[:filled], totals, n_log_n, sides[1], bounds)
    price = (math.log2(filled - 1) + log_models(k) - _SAFETY_BITS) / unit - k * (whole / n)
    best, start, k_left, h_left = whole, 0, 0, 0
    for r in range(filled - pure):
        least = bounds[r, 0]
        if pure:
            least, start, k_left, h_left = (
                bounds[r, 3] + bounds[r, 5],
                bounds[r, 1],
                bounds[r, 2],
                bounds[r, 3],
            )
        # A side's entropy times its rows only grows with more rows, and so do its classes.
        side_price = k_left * (h_left / bounds[r, 1]) + bounds[r, 4] * (bounds[r, 5] / (n - start))
        if whole - least > price + side_price:
            return np.nan
        start, k_left, h_left = bounds[r, 1], bounds[r, 2], bounds[r, 3]
        best = min(best, h_left + bounds[r, 5])
    return (whole - best) * unit


@kernel
def gain_if_uncut(
    block: Floats,
    low: Floats,
    high: Floats,
    labels: Ints,
    counts: Ints,
    n_log_n: Ints,
    unit: float,
    packing: Packing | None = None,
) -> Floats:
    """Return about the gain of each column's best cut if MDL surely rejects it, and NaN otherwise.

    ``low`` and ``high`` are the columns' ranges. ``counts`` is scratch space of shape (n_buckets + 1,
    n_classes), in uint32.
    """
    out, cells = np.empty(len(block)), np.empty(_CHUNK, np.uint32)
    sides, bounds = np.empty((2, counts.shape[1]), np.int64), np.empty((len(counts), 6), np.int64)
    for j in range(len(block)):
        out[j] = np.nan
        if 1e-300 < high[j] - low[j] < np.inf:
            _count(block[j], low[j], high[j], labels if packing is None else packing[0][j], cells, counts)
            if packing is not None:
                offset = min(max(-low[j] * (0.5 / (high[j] - low[j])), 0.0), 0.5)
                zeros = counts[_bucket(offset, len(counts) - 1)]
                for c in range(len(zeros)):
                    zeros[c] += packing[1][j, c]
            # The widest bucket spans 2 / n_buckets of the range, so whole numbers may each have their own.
            pure = 3 * (high[j] - low[j]) < len(counts) - 2
            for i in range(block.shape[1] if pure else 0):
                pure &= not block[j, i] > np.floor(block[j, i])
            buckets = counts[:-1] if packing is None else _without_empty(counts[:-1])
            out[j] = _best_edge(buckets, pure, n_log_n, unit, sides, bounds) / len(labels)
    return out
