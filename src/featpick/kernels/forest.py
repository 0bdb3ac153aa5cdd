"""Randomised trees on byte codes, for classes and for regression.

A row is a label and a value: (its class, 1) or (0, its target). Reducing the variance of that vector is
the Gini criterion in one case and least squares in the other. Codes stay below 64, so the set of codes
that go left, or that occur in a node, is one machine word.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.kernels.compile import kernel

MOST_CODES = 64
# A tally holds the number of draws above the number of distinct rows, so one addition counts both.
_DRAWS = 32
_ROWS = (1 << _DRAWS) - 1
_ONE = np.uint64(1)


class Sample(NamedTuple):
    """What trees learn from."""

    codes: Codes  # (n_columns, n_rows)
    gaps: Ints  # each column's code for a missing cell
    nominal: Mask
    labels: Ints
    values: Floats
    weights: Floats
    n_outputs: int


class Tree(NamedTuple):
    """Node ``i`` has the children ``child[i]`` (left) and ``child[i] + 1``; a leaf has ``child[i] == 0``."""

    column: Ints  # a position in the columns that the tree was given
    right_codes: Ints
    child: Ints
    mean: Floats  # (n_nodes, n_outputs)


@kernel
def _random_below(state: Ints, limit: int) -> int:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (int(np.int64(state[0] >> np.uint64(32))) * limit) >> 32


@kernel
def _grow(
    sample: Sample, columns: Ints, draws: Codes, limits: Ints, state: Ints, tree: Tree, gains: Floats
) -> None:
    """Grow one tree on the rows in ``draws``, adding each split's gain to its column."""
    n_tries, least_rows, most_depth = limits[0], limits[1], limits[2]
    n_outputs, labels, values = sample.n_outputs, sample.labels, sample.values
    rows, n_rows = np.empty(len(draws) + 1, np.uint32), 0
    for i in range(len(draws)):
        rows[n_rows] = i
        n_rows += draws[i] > 0
    # The node's rows, gathered once for all the columns that it tries.
    label, value, tally = np.empty(n_rows, np.uint32), np.empty(n_rows), np.empty(n_rows, np.int64)
    sums, tallies = np.zeros((MOST_CODES, n_outputs)), np.zeros(MOST_CODES, np.int64)
    total, left, scan = np.empty(n_outputs), np.empty(n_outputs), np.empty(MOST_CODES, np.int64)
    untried, extent = np.arange(len(columns)), np.empty((2 * n_rows + 1, 3), np.int64)
    extent[0, 0], extent[0, 1], extent[0, 2] = 0, n_rows, 0
    node, n_nodes = -1, 1
    while node + 1 < n_nodes:
        node += 1
        start, stop, depth = extent[node, 0], extent[node, 1], extent[node, 2]
        here, whole, pure = rows[start:stop], 0, True
        for c in range(n_outputs):
            total[c] = 0.0
        for i in range(len(here)):
            row = here[i]
            label[i], value[i] = labels[row], values[row] * draws[row]
            tally[i] = (np.int64(draws[row]) << _DRAWS) + 1
            total[label[i]] += value[i]
            whole += tally[i]
            pure &= (labels[row] == labels[here[0]]) & (values[row] == values[here[0]])
        weight, unsplit = max(1, whole >> _DRAWS), 0.0
        for c in range(n_outputs):
            tree.mean[node, c] = total[c] / weight
            unsplit += total[c] * total[c] / weight
        tree.child[node] = 0
        if pure or len(here) < 2 * least_rows or depth == most_depth:
            continue

        best, best_column, best_right, n_usable = -1.0, -1, np.uint64(0), 0
        for attempt in range(len(columns)):
            if attempt >= n_tries and n_usable > 0:
                break
            pick = attempt + _random_below(state, len(columns) - attempt)
            untried[attempt], untried[pick] = untried[pick], untried[attempt]
            column = columns[untried[attempt]]
            codes, present, n_present = sample.codes[column], np.uint64(0), 0
            for i in range(len(here)):
                code = codes[here[i]]
                sums[code, label[i]] += value[i]
                tallies[code] += tally[i]
                present |= _ONE << np.uint64(code)
            while present:
                scan[n_present] = trailing_zeros(present)
                present &= present - _ONE
                n_present += 1
            n_usable += n_present > 1
            # Levels come in a random order: many of them then earn no more by chance than a number does.
            if sample.nominal[column]:
                for i in range(n_present - 1):
                    pick = i + _random_below(state, n_present - i)
                    scan[i], scan[pick] = scan[pick], scan[i]
            elif scan[n_present - 1] == sample.gaps[column] and _random_below(state, 2):
                for i in range(n_present - 1, 0, -1):
                    scan[i], scan[i - 1] = scan[i - 1], scan[i]
            below, cut = 0, -1
            for c in range(n_outputs):
                left[c] = 0.0
            for i in range(n_present):
                level = np.uintp(scan[i])
                below += tallies[level]
                tallies[level], above, left_square, right_square = 0, whole - below, 0.0, 0.0
                for c in range(n_outputs):
                    left[c] += sums[level, c]
                    sums[level, c] = 0.0
                    left_square += left[c] * left[c]
                    right_square += (total[c] - left[c]) * (total[c] - left[c])
                score = left_square / (below >> _DRAWS) + right_square / (above >> _DRAWS)
                better = (score > best) & (min(below & _ROWS, above & _ROWS) >= least_rows)
                best, cut = (score, i) if better else (best, cut)
            if cut >= 0:
                best_column, best_right = untried[attempt], np.uint64(0)
                if sample.nominal[column] or scan[cut] > scan[cut + 1]:
                    for i in range(cut + 1, n_present):
                        best_right |= _ONE << np.uint64(scan[i])
                else:
                    best_right = ~np.uint64(0) << np.uint64((scan[cut] + scan[cut + 1]) // 2 + 1)
                    if scan[0] == sample.gaps[column]:
                        best_right &= ~(_ONE << np.uint64(scan[0]))
        if best_column < 0:
            continue

        codes, middle = sample.codes[columns[best_column]], 0
        for i in range(len(here)):
            row = here[i]
            here[i], here[middle] = here[middle], row
            middle += 0 if (best_right >> np.uint64(codes[row])) & _ONE else 1
        tree.column[node], tree.right_codes[node], tree.child[node] = best_column, best_right, n_nodes
        gains[best_column] += best - unsplit
        extent[n_nodes, 0], extent[n_nodes, 1], extent[n_nodes, 2] = start, start + middle, depth + 1
        n_nodes += 2
        extent[n_nodes - 1, 0], extent[n_nodes - 1, 1], extent[n_nodes - 1, 2] = (
            start + middle,
            stop,
            depth + 1,
        )


@kernel
def grow_trees(
    sample: Sample, columns: Ints, draws: Codes, held_out: Mask, limits: Ints, seed: int, votes: Floats
) -> Floats:
    """Grow a tree for each row of ``draws``, and let it predict the rows in its row of ``held_out``.

    ``limits`` holds the columns tried at a node, the fewest rows in a leaf and the greatest depth. A row
    of ``votes`` gathers the sum of the predictions, then the sum of their squared lengths. Returns each
    column's gain in impurity on the drawn rows and on the held-out ones, shape (2, len(columns)).
    """
    n_nodes, n_outputs = 2 * draws.shape[1] + 1, sample.n_outputs
    tree = Tree(
        np.empty(n_nodes, np.uint32),
        np.empty(n_nodes, np.uint64),
        np.empty(n_nodes, np.uint32),
        np.empty((n_nodes, n_outputs)),
    )
    gains, state = np.zeros((2, len(columns))), np.empty(1, np.uint64)
    for t in range(len(draws)):
        state[0] = np.uint64(seed + t + 1) * np.uint64(0x9E3779B97F4A7C15)
        _grow(sample, columns, draws[t], limits, state, tree, gains[0])
        for row in range(held_out.shape[1]):
            if not held_out[t, row]:
                continue
            node, label = np.uint64(0), np.uintp(sample.labels[row])
            value = sample.values[row] * sample.weights[row]
            while tree.child[node]:
                column = tree.column[node]
                code = np.uint64(sample.codes[np.uintp(columns[column]), row])
                child = tree.child[node] + ((tree.right_codes[node] >> code) & _ONE)
                gains[1, column] += value * (tree.mean[child, label] - tree.mean[node, label])
                node = child
            for c in range(n_outputs):
                votes[row, c] += tree.mean[node, c]
                votes[row, n_outputs] += tree.mean[node, c] * tree.mean[node, c]
    return gains
