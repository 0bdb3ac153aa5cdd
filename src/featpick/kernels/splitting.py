"""The steps by which a tree's node finds and makes its split. `featpick.kernels.forest` describes the data.

The sums of the first three outputs stay in registers, as most targets have no more. Without that, `Boruta` on
the small benchmark table takes 1.3 times as long. Where a node has few rows for its classes, most
sums would be zero, so the rows of each code are chained and visited instead.
"""

from typing import NamedTuple

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.kernels.bits import trailing_zeros
from featpick.kernels.compile import step

IN_REGISTERS = 3
# A tally holds the number of draws above the number of distinct rows, so one addition counts both.
_DRAWS = 32
_ROWS = (1 << _DRAWS) - 1
_ONE = np.uint64(1)
_CHAINED_ROWS_A_CLASS, _MOST_UNCHAINED_CLASSES = 4, 12


class Rows(NamedTuple):
    """A node's rows, gathered once for all the columns that it tries."""

    label: Ints
    value: Floats
    tally: Ints
    total: Floats  # one for each output, and at least IN_REGISTERS


class Histogram(NamedTuple):
    """One column's sums in a node, by code. Between columns they are all zero."""

    sums: Floats  # (n_codes, len(total))
    tallies: Ints
    order: Ints  # the codes that occur, in the order in which they join the left side
    left: Floats
    latest: Ints  # each code's last row, counted from 1, or 0
    earlier: Ints  # the row before each in its chain, likewise


@step
def random_below(state: Ints, limit: int) -> int:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (int(np.int64(state[0] >> np.uint64(32))) * limit) >> 32


@step
def gather(here: Ints, labels: Ints, values: Floats, draws: Codes, rows: Rows) -> tuple[int, int, bool]:
    """Fill ``rows``. Return their tally, their draws, and whether they all have the same target."""
    label, value, tally, total = rows
    whole, pure, summed, second, third = 0, True, 0.0, 0.0, 0.0
    for i in range(len(here)):
        row = here[i]
        own, drawn = labels[row], values[row] * draws[row]
        label[i], value[i], tally[i] = own, drawn, (np.int64(draws[row]) << _DRAWS) + 1
        summed, second, third = summed + drawn, second + drawn * (own & 1), third + drawn * (own >> 1)
        whole += tally[i]
        pure &= (own == labels[here[0]]) & (values[row] == values[here[0]])
    if len(total) == IN_REGISTERS:
        total[0], total[1], total[2] = summed - second - third, second, third
    else:
        for c in range(len(total)):
            total[c] = 0.0
        for i in range(len(here)):
            total[label[i]] += value[i]
    return whole, max(1, whole >> _DRAWS), pure


@step
def is_chained(n_rows: int, total: Floats) -> bool:
    return n_rows < _CHAINED_ROWS_A_CLASS * (len(total) - _MOST_UNCHAINED_CLASSES)


@step
def count(here: Ints, codes: Codes, rows: Rows, histogram: Histogram) -> int:
    """Fill the histogram, its codes in rising order, and return how many occur."""
    label, value, tally, total = rows
    sums, tallies, order, _, latest, earlier = histogram
    present, n_present, chained = np.uint64(0), 0, is_chained(len(here), total)
    for i in range(len(here)):
        code = codes[here[i]]
        if chained:
            earlier[i], latest[code] = latest[code], i + 1
        else:
            sums[code, label[i]] += value[i]
        tallies[code] += tally[i]
        present |= _ONE << np.uint64(code)
    while present:
        order[np.uintp(n_present)] = trailing_zeros(present)
        present &= present - _ONE
        n_present += 1
    return n_present


@step
def reorder(order: Ints, nominal: bool, missing: int, state: Ints) -> None:
    """Put missing values at a random end. Shuffle levels, so chance favours them no more than numbers."""
    if nominal:
        for i in range(len(order) - 1):
            pick = i + random_below(state, len(order) - i)
            order[i], order[pick] = order[pick], order[i]
    elif order[-1] == missing and random_below(state, 2):
        for i in range(len(order) - 1, 0, -1):
            order[i], order[i - 1] = order[i - 1], order[i]


@step
def _score(left_square: float, right_square: float, below: int, whole: int, least_rows: int) -> float:
    above = whole - below
    score = left_square / (below >> _DRAWS) + right_square / (above >> _DRAWS)
    return score if min(below & _ROWS, above & _ROWS) >= least_rows else -1.0


@step
def best_chained_cut(
    histogram: Histogram, n_present: int, rows: Rows, whole: int, least_rows: int, best: float
) -> tuple[float, int]:
    """`best_cut`, moving one row at a time to the left."""
    _, tallies, order, left, latest, earlier = histogram
    label, value, _, total = rows
    below, cut, left_square, right_square = 0, -1, 0.0, 0.0
    for row in range(whole & _ROWS):
        left[label[row]] = 0.0
        right_square += value[row] * total[label[row]]
    for i in range(n_present):
        code = order[i]
        below, link = below + tallies[code], latest[code]
        tallies[code], latest[code] = 0, 0
        while link:
            own, moved, link = label[link - 1], value[link - 1], earlier[link - 1]
            left_square += moved * (2 * left[own] + moved)
            right_square -= moved * (2 * (total[own] - left[own]) - moved)
            left[own] += moved
        score = _score(left_square, right_square, below, whole, least_rows)
        best, cut = max(best, score), i if score > best else cut
    return best, cut


@step
def best_cut(
    histogram: Histogram, n_present: int, total: Floats, whole: int, least_rows: int, best: float
) -> tuple[float, int]:
    """Empty the histogram. Return the score and place of the best cut that beats ``best``, or that and -1."""
    sums, tallies, order, left, _, _ = histogram
    below, cut, a, b, c = 0, -1, 0.0, 0.0, 0.0
    all_a, all_b, all_c = total[0], total[1], total[2]
    for output in range(len(total)):
        left[output] = 0.0
    for i in range(n_present):
        code = order[i]
        below, a, b, c = below + tallies[code], a + sums[code, 0], b + sums[code, 1], c + sums[code, 2]
        tallies[code], sums[code, 0], sums[code, 1], sums[code, 2] = 0, 0.0, 0.0, 0.0
        left_square = a * a + b * b + c * c
        right_square = (all_a - a) * (all_a - a) + (all_b - b) * (all_b - b) + (all_c - c) * (all_c - c)
        for output in range(np.uintp(IN_REGISTERS), np.uintp(len(total))):
            left[output] += sums[code, output]
            sums[code, output] = 0.0
            left_square += left[output] * left[output]
            right_square += (total[output] - left[output]) * (total[output] - left[output])
        score = _score(left_square, right_square, below, whole, least_rows)
        best, cut = max(best, score), i if score > best else cut
    return best, cut


@step
def right_codes(order: Ints, cut: int, nominal: bool, missing: int) -> np.uint64:
    """Return the codes that go right. A number that does not occur goes to the nearer side, a level left."""
    if nominal or order[cut] > order[cut + 1]:
        right = np.uint64(0)
        for i in range(cut + 1, len(order)):
            right |= _ONE << np.uint64(order[i])
        return right
    right = ~np.uint64(0) << (((order[cut] + order[cut + 1]) >> _ONE) + _ONE)
    return right & ~(_ONE << np.uint64(missing)) if order[0] == missing else right


@step
def partition(here: Ints, codes: Codes, right: np.uint64, out: Ints) -> int:
    """Put the rows that go left at the front of ``out`` and the others behind them; count the first."""
    low, high = np.uint64(0), np.uint64(len(here) - 1)
    for i in range(len(here)):
        row = here[i]
        goes_right = (right >> np.uint64(codes[row])) & _ONE
        out[low] = out[high] = row
        low, high = low + _ONE - goes_right, high - goes_right
    return int(np.int64(low))
