"""Distances between rows, the nearest of them, and the differences along each column.

Relief's cells are whole numbers from 0 to `UNIT`, and -1 where missing. Sums of whole numbers are exact,
so rows that tie do so in any units and on any machine. The first ``n_plain`` columns are complete
numbers. Each of the others has a ``gap_cost``: a nominal column's difference from a gap, or -1.
"""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

UNIT = 720_720
"""Every range up to 16 divides it, so that counts and grades lose nothing to rounding."""

_SUMMABLE = 2048  # This many cells add up within 32 bits.
_TILE = 512


@kernel
def quantise(block: Floats, low: Floats, high: Floats, places: Ints, by_column: Ints) -> None:
    """Scale row ``j`` of ``block`` from ``low[j] .. high[j]`` to ``0 .. UNIT``, into row ``places[j]``."""
    for j in range(len(block)):
        values, cells, origin = block[j], by_column[places[j]], low[j]
        factor = UNIT / (high[j] - origin) if high[j] > origin else 0.0
        for i in range(len(values)):
            scaled = (values[i] - origin) * factor + 0.5
            cells[i] = np.int32(scaled if scaled >= 0 else -1.0)


@kernel
def _plain_difference(a: np.int32, b: np.int32) -> np.int32:
    return np.int32(max(a, b) - min(a, b))


@kernel
def _difference(a: np.int32, b: np.int32, gap_cost: np.int32) -> np.int32:
    unit, low, high = np.int32(UNIT), min(a, b), max(a, b)
    if gap_cost >= 0:
        return gap_cost if low < 0 else (unit if a != b else np.int32(0))
    return min(unit, max(high, np.int32(unit - high))) if low < 0 else np.int32(high - low)


@kernel
def _add_plain(cells: Ints, anchor: int, start: int, sums: Ints) -> None:
    """Add the differences along four columns."""
    a, b, c, d = cells[0, anchor], cells[1, anchor], cells[2, anchor], cells[3, anchor]
    for i in range(len(sums)):
        other = np.uintp(start + i)
        sums[i] += (
            _plain_difference(a, cells[0, other])
            + _plain_difference(b, cells[1, other])
            + _plain_difference(c, cells[2, other])
            + _plain_difference(d, cells[3, other])
        )


@kernel
def manhattan(by_column: Ints, gap_costs: Ints, n_plain: int, anchors: Ints) -> Floats:
    """Return the sum of differences from each anchor to each row."""
    n_columns, n_rows = by_column.shape
    out = np.zeros((len(anchors), n_rows))
    for start in range(0, n_rows, _TILE):
        width = min(_TILE, n_rows - start)
        for first in range(0, n_columns, _SUMMABLE):
            sums = np.zeros((len(anchors), width), np.int32)
            j, last = first, min(first + _SUMMABLE, n_columns)
            while j + 4 <= min(last, n_plain):
                for a in range(len(anchors)):
                    _add_plain(by_column[j : j + 4], anchors[a], start, sums[a])
                j += 4
            for rest in range(j, last):
                for a in range(len(anchors)):
                    cell, cost = by_column[rest, anchors[a]], gap_costs[rest]
                    for i in range(width):
                        sums[a, i] += _difference(cell, by_column[rest, np.uintp(start + i)], cost)
            for a in range(len(anchors)):
                for i in range(width):
                    out[a, np.uintp(start + i)] += sums[a, i]
    return out


@kernel
def nearest(distances: Floats, anchors: Ints, labels: Ints, n_labels: int, count: int) -> Ints:
    """Return each anchor's nearest other rows of each label: the earlier on a tie, -1 if there are few."""
    found = np.empty((len(anchors), n_labels, count), np.int64)
    best = np.empty((n_labels, count))
    for a in range(len(anchors)):
        for label in range(n_labels):
            for place in range(count):
                best[label, place], found[a, label, place] = np.inf, -1
        for i in range(len(labels)):
            label, distance = np.uintp(labels[i]), distances[a, i]
            if distance < best[label, np.uintp(count - 1)] and i != anchors[a]:
                place = count - 1
                while place and distance < best[label, np.uintp(place - 1)]:
                    to, source = np.uintp(place), np.uintp(place - 1)
                    best[label, to], found[a, label, to] = best[label, source], found[a, label, source]
                    place -= 1
                best[label, place], found[a, label, place] = distance, i
    return found


@vector_kernel
def _near_limit(distances: Floats, anchor: int) -> float:
    own, n_others = distances[anchor], len(distances) - 1
    total = squares = 0.0
    for i in range(len(distances)):
        total += distances[i]
    mean = (total - own) / n_others
    for i in range(len(distances)):
        squares += (distances[i] - mean) ** 2 if i != anchor else 0.0
    return mean - math.sqrt(squares / n_others) / 2


@kernel
def near_pairs(distances: Floats, anchors: Ints, y: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """Return MultiSURF's neighbours of each anchor, ending at a -1, and their weights.

    Hits, whose target is within ``tolerance`` of the anchor's, share a weight of -1; misses share +1.
    """
    neighbours, weights = np.empty(distances.shape, np.int64), np.empty(distances.shape)
    for a in range(len(anchors)):
        anchor, count, n_hits = anchors[a], 0, 0
        limit = _near_limit(distances[a], anchor)
        for i in range(len(y)):
            neighbours[a, np.uintp(count)] = i
            count += (distances[a, i] < limit) & (i != anchor)
        neighbours[a, count] = -1
        for n in range(count):
            weights[a, n] = abs(y[np.uintp(neighbours[a, n])] - y[anchor])
            n_hits += weights[a, n] < tolerance
        hit, miss = -1 / n_hits, 1 / (count - n_hits)
        for n in range(count):
            weights[a, n] = hit if weights[a, n] < tolerance else miss
    return neighbours, weights


@kernel
def weighted_differences(
    by_row: Ints, gap_costs: Ints, n_plain: int, anchors: Ints, neighbours: Ints, weights: Floats
) -> Floats:
    """Sum each anchor's weighted differences from its neighbours, which end at a -1.

    Returns, for each column, the total of these sums and the total of their squares.
    """
    n_columns = by_row.shape[1]
    out = np.zeros((2, n_columns))
    for a in range(len(anchors)):
        sums, anchor = np.zeros(n_columns), anchors[a]
        for n in range(neighbours.shape[1]):
            if neighbours[a, n] < 0:
                break
            other, weight = neighbours[a, n], weights[a, n]
            for j in range(n_plain):
                sums[j] += weight * _plain_difference(by_row[anchor, j], by_row[other, j])
            for j in range(np.uintp(n_plain), np.uintp(n_columns)):
                sums[j] += weight * _difference(by_row[anchor, j], by_row[other, j], gap_costs[j])
        for j in range(n_columns):
            out[0, j] += sums[j] / UNIT
            out[1, j] += (sums[j] / UNIT) ** 2
    return out
