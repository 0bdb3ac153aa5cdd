"""From distances to neighbours. Row ``a`` of ``distances`` runs from row ``anchors[a]`` to every row.

A list of weighted neighbours is ``(ends, neighbours, weights)``: those of anchor ``a`` stop at ``ends[a]``.
"""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel, step, vector_kernel

Pairs = tuple[Ints, Ints, Floats]

_GROUPS = 32


@step
def _upper_bound(distances: Floats, count: int, minima: Floats) -> float:
    """Return a value that ``count`` distances do not exceed, and few more, found without branches.

    The distances are dealt into groups, and the ``count``-th smallest of the groups' minima is one. Looking
    only below it makes `ReliefF` 1.7 times as fast on the small benchmark table.
    """
    n_groups = len(minima)
    if len(distances) < n_groups:
        return np.inf
    for g in range(n_groups):
        minima[g] = distances[g]
    for start in range(n_groups, len(distances) - n_groups + 1, n_groups):
        for g in range(n_groups):
            minima[g] = min(minima[g], distances[np.uintp(start + g)])
    bound = np.inf
    for g in range(n_groups):
        rank = 0
        for h in range(n_groups):
            rank += minima[h] <= minima[g]
        bound = min(bound, minima[g] if rank >= count else np.inf)
    return bound


@kernel
def nearest(distances: Floats, anchors: Ints, bounds: Ints, count: int) -> Ints:
    """Return each anchor's nearest other rows in each run of rows ``bounds[c] .. bounds[c + 1] - 1``.

    The earlier row wins a tie, and -1 fills in where a run is short. An anchor's distance from itself
    is overwritten.
    """
    found = np.empty((len(anchors), len(bounds) - 1, count), np.int32)
    best, minima = np.empty(count), np.empty(_GROUPS * (1 + count // _GROUPS))
    candidates = np.empty(distances.shape[1], np.uintp)
    for a in range(len(anchors)):
        distances[a, anchors[a]] = np.inf
        for c in range(len(bounds) - 1):
            run = distances[a, bounds[c] : bounds[c + 1]]
            bound, n_candidates = _upper_bound(run, count, minima), 0
            for i in range(len(run)):
                candidates[np.uintp(n_candidates)] = i
                n_candidates += run[i] <= bound
            for place in range(count):
                best[place], found[a, c, place] = np.inf, -1
            for n in range(n_candidates):
                distance, place = run[candidates[n]], min(n, count - 1)
                if distance < best[place]:
                    while place and distance < best[np.uintp(place - 1)]:
                        to, source = np.uintp(place), np.uintp(place - 1)
                        best[to], found[a, c, to] = best[source], found[a, c, source]
                        place -= 1
                    best[place], found[a, c, place] = distance, bounds[c] + np.intp(candidates[n])
    return found


@kernel
def class_pairs(found: Ints, anchors: Ints, bounds: Ints) -> Pairs:
    """Weigh ReliefF's neighbours: hits share -1, and misses share +1 by the sizes of their classes."""
    ends, neighbours = np.empty(len(anchors), np.int64), np.empty(found.size, np.int32)
    weights, end = np.empty(found.size, np.float32), 0
    for a in range(len(anchors)):
        own = 0
        while bounds[own + 1] <= anchors[a]:
            own += 1
        n_others = bounds[-1] - (bounds[own + 1] - bounds[own])
        for c in range(len(bounds) - 1):
            size = bounds[c + 1] - bounds[c]
            count = min(found.shape[2], size - (c == own))
            weight = (-1.0 if c == own else size / n_others) / count
            for n in range(count):
                neighbours[end], weights[end] = found[a, c, n], weight
                end += 1
        ends[a] = end
    return ends, neighbours, weights


@vector_kernel
def _near_limit(distances: Floats, anchor: int) -> float:
    # Measured from one of the distances, so that the sums stay small and equal distances exact.
    origin, n_others = distances[0 if anchor else 1], len(distances) - 1
    distances[anchor] = origin
    total = squares = 0.0
    for i in range(len(distances)):
        total += distances[i] - origin
        squares += (distances[i] - origin) ** 2
    distances[anchor] = np.inf
    mean = total / n_others
    return origin + mean - math.sqrt(max(squares / n_others - mean * mean, 0.0)) / 2


@kernel
def near_pairs(distances: Floats, anchors: Ints, y: Floats, tolerance: float) -> Pairs:
    """Find and weigh MultiSURF's neighbours, given a sorted ``y``.

    Hits, whose target is within ``tolerance`` of the anchor's, share -1, and misses share +1. An
    anchor's distance from itself is overwritten.
    """
    ends, neighbours = np.empty(len(anchors), np.int64), np.empty(distances.size, np.int32)
    weights, end = np.empty(distances.size, np.float32), 0
    marks = np.empty(4, np.int64)
    for a in range(len(anchors)):
        anchor, row = anchors[a], distances[a, : len(y)]
        limit = _near_limit(row, anchor)
        # The hits are one run of rows, between two runs of misses.
        low = np.searchsorted(y, y[anchor] - tolerance, side="right")
        high = max(low, np.searchsorted(y, y[anchor] + tolerance))
        marks[0] = end
        for part, (start, stop) in enumerate(((0, low), (low, high), (high, len(y)))):
            for i in range(start, stop):
                neighbours[np.uintp(end)] = i
                end += row[np.uintp(i)] < limit
            marks[part + 1] = end
        n_hits = marks[2] - marks[1]
        for part in range(3):
            weight = -1 / n_hits if part == 1 else 1 / (end - marks[0] - n_hits)
            for n in range(marks[part], marks[part + 1]):
                weights[np.uintp(n)] = weight
        ends[a] = end
    return ends, neighbours, weights


@vector_kernel
def edge_spreads(rows: Floats, low: Ints, high: Ints, weights: Floats, degrees: Floats) -> Floats:
    """Return each column's weighted sums of squares: along a graph's edges, and about its weighted mean."""
    n_columns, mass = rows.shape[1], 0.0
    out, shift = np.zeros((2, n_columns)), np.zeros(n_columns)
    for e in range(len(weights)):
        a, b, weight = rows[low[e]], rows[high[e]], weights[e]
        for j in range(n_columns):
            out[0, j] += weight * (a[j] - b[j]) * (a[j] - b[j])
    # Measured from the first row, so that a constant stays exact.
    for i in range(len(rows)):
        degree = degrees[i]
        mass += degree
        for j in range(n_columns):
            apart = rows[i, j] - rows[0, j]
            shift[j] += degree * apart
            out[1, j] += degree * apart * apart
    for j in range(n_columns):
        out[1, j] -= shift[j] * shift[j] / mass
    return out
