"""Gradient boosting on byte codes, with trees that grow leaf by leaf from histograms.

Codes stay below 64, so the set of codes that go right is one machine word.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.kernels.compile import kernel, step
from featpick.kernels.lanes import operation

_ONE = np.uint64(1)
# As in scikit-learn, a level's mean gradient is shrunk before levels are put in order.
_LEVEL_SMOOTHING = 10.0


class Columns(NamedTuple):
    """The columns that are boosted on. A column's last code is that of a missing cell."""

    codes: Codes  # (n_rows, n_columns): the training rows, and then the test rows
    starts: Ints  # where each column's codes start in a histogram
    nominal: Mask


class Settings(NamedTuple):
    n_rounds: int
    learning_rate: float
    n_leaves: int
    fewest_rows: int
    penalty: float


class _Leaves(NamedTuple):
    """The leaves of the growing tree, each with its best split."""

    extent: Ints  # (n_leaves, 4): where its training rows start and stop in ``rows``, and its test rows
    histogram: Floats  # (n_leaves, n_codes, 2): the sums of the gradients and of the curvatures
    gain: Floats
    column: Ints
    right_codes: Ints
    rows: Ints
    spare: Ints
    order: Ints
    keys: Floats


@operation
def _add_pair(_: Any, pairs: Any, place: Any, first: Any, second: Any) -> Any:
    """Add to both cells of a row of a C-ordered array at once, which the compiler does not think of."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 2)
        start = context.make_array(pairs)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(start, vector.as_pointer()), [args[1]])
        added = ir.Constant(vector, ir.Undefined)
        for lane, value in enumerate(args[2:]):
            added = builder.insert_element(added, value, ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(address, align=8, typ=vector), added), address, align=8)

    return types.none(pairs, types.intp, types.float64, types.float64), emit


@step
def _count(columns: Columns, n_columns: int, rows: Ints, slopes: Floats, histogram: Floats) -> None:
    codes, starts, _ = columns
    for place in range(starts[n_columns]):
        histogram[place, 0] = histogram[place, 1] = 0.0
    for i in range(len(rows)):
        row = rows[i]
        gradient, curvature = slopes[row, 0], slopes[row, 1]
        for j in range(n_columns):
            _add_pair(histogram, starts[j] + codes[row, j], gradient, curvature)


@step
def _totals(columns: Columns, histogram: Floats) -> tuple[float, float]:
    gradient, curvature = 0.0, 0.0
    for place in range(columns.starts[1]):
        gradient, curvature = gradient + histogram[place, 0], curvature + histogram[place, 1]
    return gradient, curvature


@step
def _order_codes(own: Floats, nominal: bool, least: float, order: Ints, keys: Floats) -> int:
    """List the codes that occur: numbers as they are, and levels by their mean gradient."""
    n_present = 0
    for code in range(len(own)):
        order[np.uintp(n_present)] = code
        n_present += own[code, 1] > 1e-3 * least
    if not nominal:
        return n_present
    for code in range(64):
        keys[code] = np.inf
    for code in range(len(own)):
        key = own[code, 0] / (own[code, 1] + _LEVEL_SMOOTHING * least)
        keys[code] = key if own[code, 1] > 1e-3 * least else np.inf
    # Counting the keys below each has no branch to mispredict, and vectorises.
    taken, n_keys = np.uint64(0), (len(own) + 15) // 16 * 16
    for code in range(len(own)):
        key, place = keys[code], np.uint64(0)
        if key < np.inf:
            for other in range(n_keys):
                place += np.uint64(keys[np.uintp(other)] < key)
            while (taken >> place) & _ONE:  # Equal keys keep their order.
                place += _ONE
            order[place], taken = code, taken | _ONE << place
    return n_present


@step
def _score_of_all_apart(own: Floats) -> float:
    """Return the score of giving each code a leaf of its own, which no split in two can beat."""
    score = 0.0
    for code in range(len(own)):
        score += own[code, 0] * own[code, 0] / max(own[code, 1], 1e-12)
    return score


@step
def _find_split(columns: Columns, leaves: _Leaves, leaf: int, settings: Settings) -> None:
    histogram, order, penalty = leaves.histogram[leaf], leaves.order, settings.penalty
    n_rows = leaves.extent[leaf, 1] - leaves.extent[leaf, 0]
    gradient, curvature = _totals(columns, histogram)
    best = unsplit = gradient * gradient / (curvature + penalty)
    # Rows are not counted: a side's share of the curvature stands for its share of them.
    a_row = curvature / max(n_rows, 1)
    least = (settings.fewest_rows - 0.5) * a_row
    for j in range(len(columns.nominal) if n_rows >= 2 * settings.fewest_rows else 0):
        own = histogram[columns.starts[j] : columns.starts[j + 1]]
        if columns.nominal[j] and _score_of_all_apart(own) < best:
            continue
        n_present, missing = _order_codes(own, columns.nominal[j], a_row, order, leaves.keys), len(own) - 1
        has_missing = n_present > 1 and order[n_present - 1] == missing and not columns.nominal[j]
        for missing_left in range(1 + has_missing):
            below, weight, cut = missing_left * own[missing, 0], missing_left * own[missing, 1], -1
            for i in range(n_present - 1 - missing_left):
                below, weight = below + own[order[i], 0], weight + own[order[i], 1]
                left, right = weight + penalty, curvature - weight + penalty
                score = below * below * right + (gradient - below) ** 2 * left
                if score > best * left * right and min(weight, curvature - weight) >= least:
                    best, cut = score / (left * right), i
            if cut >= 0:
                right_codes = (
                    np.uint64(0) if columns.nominal[j] else ~np.uint64(0) << np.uint64(order[cut] + 1)
                )
                for i in range(cut + 1, n_present):
                    right_codes |= _ONE << np.uint64(order[i])
                leaves.column[leaf] = j
                leaves.right_codes[leaf] = right_codes & ~(np.uint64(missing_left) << np.uint64(missing))
    leaves.gain[leaf] = best - unsplit


@step
def _partition(codes: Codes, column: int, right_codes: np.uint64, rows: Ints, spare: Ints) -> int:
    """Put the rows that go left first, each side in its old order; count them."""
    n_left, n_right = 0, 0
    for i in range(len(rows)):
        row = rows[i]
        goes_right = int(np.int64((right_codes >> np.uint64(codes[row, column])) & _ONE))
        rows[n_left] = spare[n_right] = row
        n_left, n_right = n_left + 1 - goes_right, n_right + goes_right
    for i in range(n_right):
        rows[n_left + i] = spare[i]
    return n_left


@step
def _split(
    columns: Columns, leaves: _Leaves, leaf: int, new: int, slopes: Floats, settings: Settings
) -> None:
    """Move the smaller side to the leaf ``new``. Only that side is counted; the other is the difference."""
    extent, histogram, column, right_codes = (
        leaves.extent,
        leaves.histogram,
        leaves.column[leaf],
        leaves.right_codes[leaf],
    )
    left_is_smaller = False
    for side in range(0, 4, 2):
        start, stop = extent[leaf, side], extent[leaf, side + 1]
        middle = start + _partition(columns.codes, column, right_codes, leaves.rows[start:stop], leaves.spare)
        left_is_smaller = middle - start < stop - middle if side == 0 else left_is_smaller
        left, right = (new, leaf) if left_is_smaller else (leaf, new)
        extent[left, side], extent[left, side + 1] = start, middle
        extent[right, side], extent[right, side + 1] = middle, stop
    # Of leaves that will not be split, the first column gives all that is needed: the totals.
    is_last = new + 1 == settings.n_leaves or extent[leaf, 1] - extent[leaf, 0] < 2 * settings.fewest_rows
    n_columns = 1 if is_last else len(columns.nominal)
    _count(columns, n_columns, leaves.rows[extent[new, 0] : extent[new, 1]], slopes, histogram[new])
    for place in range(columns.starts[n_columns]):
        histogram[leaf, place, 0] -= histogram[new, place, 0]
        histogram[leaf, place, 1] -= histogram[new, place, 1]


@kernel
def _add_tree(
    columns: Columns, slopes: Floats, settings: Settings, leaves: _Leaves, scores: Floats, gains: Floats
) -> None:
    extent, n_leaves = leaves.extent, 1
    for row in range(len(scores)):
        leaves.rows[row] = row
    extent[0, 0], extent[0, 1], extent[0, 2], extent[0, 3] = 0, len(slopes), len(slopes), len(scores)
    _count(columns, len(columns.nominal), leaves.rows[: len(slopes)], slopes, leaves.histogram[0])
    _find_split(columns, leaves, 0, settings)
    while n_leaves < settings.n_leaves:
        leaf = 0
        for other in range(n_leaves):
            leaf = other if leaves.gain[other] > leaves.gain[leaf] else leaf
        if leaves.gain[leaf] <= 1e-9:
            break
        gains[leaves.column[leaf]] += leaves.gain[leaf]
        _split(columns, leaves, leaf, n_leaves, slopes, settings)
        for child in (leaf, n_leaves):
            if n_leaves + 1 < settings.n_leaves:
                _find_split(columns, leaves, child, settings)
        n_leaves += 1
    for leaf in range(n_leaves):
        gradient, curvature = _totals(columns, leaves.histogram[leaf])
        value = settings.learning_rate * gradient / (curvature + settings.penalty)
        for side in range(0, 4, 2):
            for i in range(extent[leaf, side], extent[leaf, side + 1]):
                scores[leaves.rows[i]] += value


@kernel
def boost(
    columns: Columns, targets: Floats, weights: Floats, logistic: bool, settings: Settings, scores: Floats
) -> Floats:
    """Improve ``scores``, shape (n_outputs, n_rows), on the first rows, which have ``targets``.

    The loss is squared error or, if ``logistic``, log loss: of one output against 0, or of a softmax of
    several. Returns the gain that each column's splits made.
    """
    n_leaves, n_rows, n_train = settings.n_leaves, scores.shape[1], len(weights)
    leaves = _Leaves(
        np.empty((n_leaves, 4), np.int64),
        np.empty((n_leaves, columns.starts[-1], 2)),
        np.empty(n_leaves),
        np.empty(n_leaves, np.int64),
        np.empty(n_leaves, np.uint64),
        np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.uint32),
        np.empty(64, np.uint32),
        np.empty(64),
    )
    slopes, gains = np.empty((len(targets), n_train, 2)), np.zeros(len(columns.nominal))
    for _ in range(settings.n_rounds):
        for i in range(n_train):
            total = 1.0 if len(targets) == 1 else 0.0
            for c in range(len(targets) if logistic else 0):
                slopes[c, i, 0] = math.exp(min(scores[c, i], 50.0))
                total += slopes[c, i, 0]
            for c in range(len(targets)):
                predicted = slopes[c, i, 0] / total if logistic else scores[c, i]
                slopes[c, i, 0] = (targets[c, i] - predicted) * weights[i]
                slopes[c, i, 1] = (predicted * (1 - predicted) if logistic else 1.0) * weights[i]
        for c in range(len(targets)):
            _add_tree(columns, slopes[c], settings, leaves, scores[c], gains)
    return gains
