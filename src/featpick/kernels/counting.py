"""Contingency tables of byte codes, and their entropies in bits.

``codes`` has shape (n_columns, n_rows). A column with ``size`` bins uses the code ``size`` for its missing
values.
"""

import math
from functools import lru_cache

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.compile import kernel, step

Entries = tuple[Ints, Ints, Codes, Codes]
"""Sparse codes: where each column's entries start, their rows, their codes, and each column's code for 0."""


@lru_cache(maxsize=4)
def entropy_table(n_rows: int) -> tuple[Ints, float]:
    """Return ``n * log2(n)`` for n up to ``n_rows`` in fixed point, and the value of its last place.

    It replaces the logarithms in the counting loops. Integer sums do not depend on their order, so
    equal tables tie exactly.
    """
    counts = np.arange(n_rows + 2.0)
    table = counts * np.log2(np.maximum(counts, 1))
    unit = 2.0 ** (math.ceil(math.log2(table[-1] + 2)) - 50)
    return np.rint(table / unit).astype(np.int64), unit


@step
def count_entries(
    entries: Entries, j: int, labels: Ints, totals: Ints, steps: tuple[int, int], table: Ints
) -> None:
    """Add a sparse column's table of code against label to a flat one, which has these two strides."""
    starts, rows, codes, zeros = entries
    zero = zeros[j] * steps[0]
    for label in range(len(totals)):
        table[zero + label * steps[1]] += totals[label]
    for entry in range(starts[j], starts[j + 1]):
        offset = labels[rows[entry]] * steps[1]
        table[codes[entry] * steps[0] + offset] += 1
        table[zero + offset] -= 1


@kernel
def count_entries_by_label(entries: Entries, labels: Ints, totals: Ints, starts: Ints, flat: Ints) -> None:
    """Do as `count_by_label` for sparse codes."""
    for j in range(len(starts) - 1):
        count_entries(entries, j, labels, totals, (len(totals), 1), flat[starts[j] * len(totals) :])


@kernel
def count_by_label(codes: Codes, labels: Ints, starts: Ints, counts: Ints) -> None:
    """Add each column's table of code against label to ``counts[starts[j]:]``."""
    totals = np.zeros(counts.shape[1], np.int64)
    for label in labels:
        totals[np.uintp(label)] += 1
    for j in range(len(codes)):
        start, varies = np.uintp(starts[j]), False
        for i in range(len(labels)):
            varies |= codes[j, i] != 0
        if varies:
            for i in range(len(labels)):
                counts[start + codes[j, i], np.uintp(labels[i])] += 1
        else:  # MDL leaves most columns in one bin. This makes `InfoGain` up to 1.17 times as fast.
            for c in range(len(totals)):
                counts[start, c] += totals[c]


@kernel
def count_between(values: Floats, ends: Ints, cuts: Floats, counts: Ints) -> None:
    """Add a column's table to ``counts``. Its values come label by label, each run stopping at its end."""
    start = 0
    for label in range(len(ends)):
        run, start = values[start : ends[label]], ends[label]
        reached = 0
        for i in range(len(run)):
            reached += run[i] == run[i]
        counts[-1, label] += len(run) - reached
        for code in range(len(cuts)):
            above, cut = 0, cuts[code]
            for i in range(len(run)):
                above += run[i] > cut
            counts[code, label] += reached - above
            reached = above
        counts[-2, label] += reached


@kernel
def _spread_missing(table: Floats, second_has_missing: np.bool_) -> None:
    """Share out the last row's counts, and the last column's, by the known frequencies, as Weka does."""
    height, width = table.shape[0] - 1, table.shape[1] - int(second_has_missing)
    first, second = np.zeros(height), np.zeros(table.shape[1])
    first_known = second_known = complete = 0.0
    for a in range(height + 1):
        for b in range(table.shape[1]):
            if a < height:
                first[a] += table[a, b]
                first_known += table[a, b]
            if b < width:
                second[b] += table[a, b]
                second_known += table[a, b]
            if a < height and b < width:
                complete += table[a, b]
    for a in range(height):
        for b in range(width):
            if complete == 0:
                table[a, b] = 0
                continue
            extra = table[height, b] * first[a] / first_known
            if second_has_missing:
                extra += table[a, width] * second[b] / second_known
                extra += table[height, width] * table[a, b] / complete
            table[a, b] += extra
        if second_has_missing:
            table[a, width] = 0
    for b in range(table.shape[1]):
        table[height, b] = 0


@step
def _entropies(table: Floats) -> tuple[float, float, float]:
    """Return the entropy of the rows, that of the columns, and their mutual information."""
    total = rows = columns = cells = 0.0
    for a in range(table.shape[0]):
        count = 0.0
        for b in range(table.shape[1]):
            if table[a, b] > 0:
                count += table[a, b]
                cells += table[a, b] * math.log2(table[a, b])
        rows += count * math.log2(count) if count > 0 else 0.0
        total += count
    for b in range(table.shape[1]):
        count = 0.0
        for a in range(table.shape[0]):
            count += table[a, b]
        columns += count * math.log2(count) if count > 0 else 0.0
    if total == 0:
        return 0.0, 0.0, 0.0
    h_rows, h_columns = math.log2(total) - rows / total, math.log2(total) - columns / total
    shared = h_rows + h_columns - (math.log2(total) - cells / total)
    return h_rows, h_columns, min(shared, h_rows, h_columns) if shared > 1e-12 else 0.0


@kernel
def label_entropies(counts: Ints, starts: Ints, spread: bool) -> Floats:
    """Return H(column), H(label) and their mutual information, shape (3, n_columns)."""
    out = np.empty((3, len(starts) - 1))
    tables = counts.astype(np.float64)
    for j in range(len(starts) - 1):
        table = tables[starts[j] : starts[j + 1]]
        if spread:
            _spread_missing(table, np.bool_(False))
        out[0, j], out[1, j], out[2, j] = _entropies(table)
    return out


@kernel
def pair_uncertainty(
    codes: Codes, sizes: Ints, other: Codes, anchor: int, columns: Ints, spread: bool, entries: Entries | None
) -> Floats:
    """Return the symmetrical uncertainty between the column ``anchor`` and each of ``columns``.

    ``other`` holds the anchor's codes. Those of the rest are in ``entries`` or, without any, in ``codes``.
    """
    out, width = np.empty(len(columns)), np.uintp(sizes[anchor] + 1)
    if entries is not None:
        totals = np.zeros(width, np.int64)
        for code in other:
            totals[code] += 1
    # Two copies of the table take alternate rows: with few cells, each count would wait for the last.
    # That makes `CFS` 1.2 times as fast on spambase, and 1.4 times on isolet.
    even, odd = np.zeros(256 * int(width), np.int32), np.zeros(256 * int(width), np.int32)
    cells = np.empty(len(even))
    for position, j in enumerate(columns):
        n_cells = (sizes[j] + 1) * np.intp(width)
        if entries is None:
            column = codes[j]
            for i in range(len(column) // 2):
                even[column[2 * i] * width + other[2 * i]] += 1
                odd[column[2 * i + 1] * width + other[2 * i + 1]] += 1
            if len(column) % 2:
                even[column[-1] * width + other[-1]] += 1
        else:
            count_entries(entries, j, other, totals, (sizes[anchor] + 1, 1), even)
        for cell in range(n_cells):
            cells[cell] = even[cell] + odd[cell]
            even[cell] = odd[cell] = 0
        table = cells[:n_cells].reshape((sizes[j] + 1, np.intp(width)))
        if spread:
            _spread_missing(table, np.bool_(True))
        h_column, h_anchor, shared = _entropies(table)
        out[position] = 2 * shared / (h_column + h_anchor) if shared > 0 else 0.0
    return out


@kernel
def chance_information(level_counts: Ints, label_counts: Ints) -> Floats:
    """Return what a level of each size adds to the mutual information when the labels are shuffled."""
    n = 0
    for count in label_counts:
        n += count
    out = np.zeros(len(level_counts))
    for position, a in enumerate(level_counts):
        for b in label_counts:
            # The overlap is hypergeometric; nothing of weight lies beyond eight standard deviations.
            mean = a * b / n
            reach = 8 * math.sqrt(mean) + 8
            low, high = max(1, a + b - n, int(mean - reach)), min(a, b, int(mean + reach))
            if low > high:
                continue
            fixed = math.lgamma(a + 1) + math.lgamma(b + 1) + math.lgamma(n - a + 1) + math.lgamma(n - b + 1)
            moving = math.lgamma(low + 1) + math.lgamma(a - low + 1) + math.lgamma(b - low + 1)
            chance = math.exp(fixed - moving - math.lgamma(n + 1) - math.lgamma(n - a - b + low + 1))
            for both in range(low, high + 1):
                out[position] += chance * both / n * math.log2(both / mean)
                chance *= (a - both) * (b - both) / ((both + 1) * (n - a - b + both + 1))
    return out
