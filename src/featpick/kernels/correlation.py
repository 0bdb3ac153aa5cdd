"""The strength of the link between columns, from 0 to 1; NaN where a pair has none to measure.

A nominal column comes as byte codes, with the code ``size`` for its missing values.
"""

import math

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

N_BINS = 10
FEWEST_ROWS = 3
# A variance this far below the sum of squares that it came from is rounding: the column is constant there.
ROUNDING = 1e-11


@kernel
def _fair_strength(explained: float, n_rows: int, n_levels: int) -> float:
    """Take from a squared association what the levels beyond two would earn by chance."""
    if n_rows < FEWEST_ROWS or n_levels < 2 or n_rows <= n_levels:
        return np.nan
    return math.sqrt(min(1.0, max(0.0, 1 - (1 - explained) * (n_rows - 2) / (n_rows - n_levels))))


@kernel
def correlation_ratios(codes: Codes, sizes: Ints, nominal: Ints, numbers: Floats) -> Floats:
    """Measure the ``nominal`` rows of ``codes`` against ``numbers``; return strengths and overlaps."""
    out = np.empty((2, len(nominal), len(numbers)))
    counts, sums, squares = np.empty(256, np.int64), np.empty(256), np.empty(256)
    for a in range(len(nominal)):
        column, size = codes[nominal[a]], sizes[nominal[a]]
        for b in range(len(numbers)):
            values = numbers[b]
            for level in range(size + 1):
                counts[level], sums[level], squares[level] = 0, 0.0, 0.0
            for i in range(len(values)):
                code, value = column[i], values[i]
                if not np.isnan(value):
                    counts[code] += 1
                    sums[code] += value
                    squares[code] += value * value
            n, present, total, total_squares, between = 0, 0, 0.0, 0.0, 0.0
            for level in range(size):
                if counts[level]:
                    n += counts[level]
                    present += 1
                    total += sums[level]
                    total_squares += squares[level]
                    between += sums[level] * sums[level] / counts[level]
            spread = total_squares - total * total / n
            strength = _fair_strength((between - total * total / n) / spread, n, present)
            out[0, a, b] = strength if spread > ROUNDING * total_squares else np.nan
            out[1, a, b] = n
    return out


@kernel
def cramers_v(codes: Codes, sizes: Ints, left: Ints, right: Ints) -> Floats:
    """Measure the ``left`` rows of ``codes`` against the ``right`` ones; return strengths and overlaps."""
    out = np.empty((2, len(left), len(right)))
    table, across, down = np.zeros(256 * 256, np.int32), np.empty(256), np.empty(256)
    for a in range(len(left)):
        first, height = codes[left[a]], sizes[left[a]]
        for b in range(len(right)):
            if b < a < len(right) and left[a] == right[a] and left[b] == right[b]:
                out[0, a, b], out[1, a, b] = out[0, b, a], out[1, b, a]
                continue
            second, width = codes[right[b]], sizes[right[b]]
            stride = width + 1
            for i in range(len(first)):
                table[np.uintp(first[i] * stride + second[i])] += 1
            for q in range(width):
                down[q] = 0
            n, first_levels, second_levels, phi_squared = 0, 0, 0, -1.0
            for p in range(height):
                across[p] = 0
                for q in range(width):
                    count = table[p * stride + q]
                    second_levels += count > 0 and down[q] == 0
                    across[p] += count
                    down[q] += count
                    n += count
                first_levels += across[p] > 0
            for p in range(height + 1):
                for q in range(stride):
                    count = table[p * stride + q]
                    if count and p < height and q < width:
                        phi_squared += count / across[p] * count / down[q]
                    table[p * stride + q] = 0
            fewer, more = min(first_levels, second_levels), max(first_levels, second_levels)
            out[0, a, b] = _fair_strength(phi_squared / (fewer - 1), n, more) if fewer > 1 else np.nan
            out[1, a, b] = n
    return out


@vector_kernel
def settle(products: Floats, cells: Floats, left: Ints, right: Ints) -> Floats:
    """Turn single-precision inner products of rows of the standardised ``cells`` into |r|.

    A value that rounding could have carried across a multiple of 0.05 is computed again in full.
    """
    n = cells.shape[1]
    doubt = 20 * (n + 2) * 2.0**-24
    out = np.empty(products.shape)
    for a in range(len(left)):
        rough, strength, first = products[a], out[a], cells[left[a]]
        n_doubtful = 0
        for b in range(len(right)):
            value = abs(np.float64(rough[b])) * (1 / n)
            doubtful = (value > 0.025) & (abs(20 * value - np.rint(20 * value)) <= doubt)
            strength[b] = -1.0 if doubtful else value
            n_doubtful += doubtful
        for b in range(len(right) if n_doubtful else 0):
            if strength[b] < 0:
                second, total = cells[right[b]], 0.0
                for i in range(n):
                    total += first[i] * second[i]
                strength[b] = min(1.0, abs(total) / n)
    return out


@kernel
def tally(strength: Floats, at_least: Ints, best: Floats, partner: Ints) -> None:
    """Count, for each row of a tile, the strengths of at least 0, 0.1, ..., 0.9.

    ``best`` and ``partner`` receive the largest strength and its position: for each row, then each column.
    """
    height = len(strength)
    column_best, column_partner = best[height:], partner[height:]
    for a in range(height):
        row = strength[a]
        for step in range(N_BINS):
            # Designed experiments have correlations of exactly 0.5, which rounding must not push down.
            edge, count = step / N_BINS - 1e-10, 0
            for b in range(len(row)):
                count += row[b] >= edge
            at_least[a, step] = count
            if count == 0:
                break
        largest, position = best[a], partner[a]
        for b in range(len(row)):
            if row[b] > largest:
                largest, position = row[b], b
            if row[b] > column_best[b]:
                column_best[b], column_partner[b] = row[b], a
        best[a], partner[a] = largest, position


@vector_kernel
def known_sums(strength: Floats) -> Floats:
    """Return the sum and the number of the known values in each row of a tile, shape (2, n_rows)."""
    out = np.empty((2, len(strength)))
    for a in range(len(strength)):
        row, total, count = strength[a], 0.0, 0
        for b in range(len(row)):
            total += 0.0 if np.isnan(row[b]) else row[b]
            count += not np.isnan(row[b])
        out[0, a], out[1, a] = total, count
    return out


@kernel
def first_of_component(n_nodes: int, starts: Ints, ends: Ints) -> Ints:
    """Return, for each node of a graph with these edges, the lowest node that it is connected to."""
    parent = np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        parent[node] = node
    for edge in range(len(starts)):
        a, b = starts[edge], ends[edge]
        while parent[a] != parent[b]:
            if parent[a] < parent[b]:
                a, b = b, a
            above = parent[a]
            parent[a] = parent[b]
            a = above
    for node in range(n_nodes):
        parent[node] = parent[parent[node]]
    return parent
