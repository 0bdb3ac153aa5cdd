"""Randomised trees on byte codes, for classes and for regression.

A row is a label and a value: (its class, 1) or (0, its target). Reducing the variance of that vector is
the Gini criterion in one case and least squares in the other. Codes stay below 64, so the set of codes
that go left, or that occur in a node, is one machine word.
"""

from typing import NamedTuple

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.kernels import splitting
from featpick.kernels.compile import kernel, step
from featpick.kernels.splitting import Histogram, Rows

MOST_CODES = 64


class Sample(NamedTuple):
    """What trees learn from."""

    codes: Codes  # (n_columns, n_rows)
    missing_codes: Ints  # each column's code for a missing cell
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


class _Scratch(NamedTuple):
    """What growing a tree needs, made once for all trees."""

    drawn: Ints  # (2, n_rows + 1): the rows, node by node, for the even depths and the odd ones
    extent: Ints  # (n_nodes, 3): where a node's rows start and stop, and its depth
    untried: Ints
    state: Ints  # of the random numbers
    rows: Rows
    histogram: Histogram


@step
def _best_split(
    sample: Sample, columns: Ints, here: Ints, whole: int, limits: Ints, scratch: _Scratch
) -> tuple[float, int, np.uint64]:
    """Try columns at random. Return the best score, its column (-1 for none) and the codes that go right."""
    _, _, untried, state, rows, histogram = scratch
    best, best_column, right, n_usable = -1.0, -1, np.uint64(0), 0
    for attempt in range(len(columns)):
        if attempt >= limits[0] and n_usable > 0:
            break
        pick = attempt + splitting.random_below(state, len(columns) - attempt)
        untried[attempt], untried[pick] = untried[pick], untried[attempt]
        column = columns[untried[attempt]]
        n_present = splitting.count(here, sample.codes[column], rows, histogram)
        n_usable += n_present > 1
        order, nominal, missing = (
            histogram.order[:n_present],
            sample.nominal[column],
            sample.missing_codes[column],
        )
        splitting.reorder(order, nominal, missing, state)
        if splitting.is_chained(len(here), rows.total):
            best, cut = splitting.best_chained_cut(histogram, n_present, rows, whole, limits[1], best)
        else:
            best, cut = splitting.best_cut(histogram, n_present, rows.total, whole, limits[1], best)
        if cut >= 0:
            best_column, right = untried[attempt], splitting.right_codes(order, cut, nominal, missing)
    return best, best_column, right


@step
def _grow(
    sample: Sample, columns: Ints, draws: Codes, limits: Ints, scratch: _Scratch, tree: Tree, gains: Floats
) -> None:
    """Grow one tree on the rows in ``draws``, adding each split's gain to its column."""
    drawn, extent, untried, _, rows, _ = scratch
    for j in range(len(columns)):
        untried[j] = j
    node, n_nodes, n_rows = -1, 1, 0
    for row in range(len(draws)):
        drawn[0, n_rows] = row
        n_rows += draws[row] > 0
    extent[0, 0], extent[0, 1], extent[0, 2] = 0, n_rows, 0
    while node + 1 < n_nodes:
        node += 1
        start, stop, depth = extent[node, 0], extent[node, 1], extent[node, 2]
        here, below = drawn[depth & 1, start:stop], drawn[~depth & 1, start:stop]
        whole, weight, pure = splitting.gather(here, sample.labels, sample.values, draws, rows)
        tree.child[node], unsplit = 0, 0.0
        for c in range(sample.n_outputs):
            tree.mean[node, c] = rows.total[c] / weight
            unsplit += rows.total[c] * rows.total[c] / weight
        if pure or len(here) < 2 * limits[1] or depth == limits[2]:
            continue
        score, column, right = _best_split(sample, columns, here, whole, limits, scratch)
        if column < 0:
            continue
        middle = start + splitting.partition(here, sample.codes[columns[column]], right, below)
        tree.column[node], tree.right_codes[node], tree.child[node] = column, right, n_nodes
        gains[column] += score - unsplit
        extent[n_nodes, 0], extent[n_nodes, 1], extent[n_nodes, 2] = start, middle, depth + 1
        n_nodes += 2
        extent[n_nodes - 1, 0], extent[n_nodes - 1, 1], extent[n_nodes - 1, 2] = middle, stop, depth + 1


@step
def _predict(
    sample: Sample, columns: Ints, tree: Tree, held_out: Mask, spare: Ints, votes: Floats, gains: Floats
) -> None:
    """Add the tree's votes on the held-out rows, and what each split gains on them."""
    walking, nodes, n_walking = spare[0], spare[1], 0
    for row in range(len(held_out)):
        walking[n_walking], nodes[row] = row, 0
        n_walking += held_out[row] & (tree.child[0] > 0)
    # All rows go down a level at a time, so that none waits for the one before it.
    while n_walking:
        n_left = np.uintp(0)
        for i in range(n_walking):
            walker = walking[i]
            node, label = nodes[walker], np.uintp(sample.labels[walker])
            code = np.uint64(sample.codes[np.uintp(columns[tree.column[node]]), walker])
            child = tree.child[node] + ((tree.right_codes[node] >> code) & np.uint64(1))
            change = tree.mean[child, label] - tree.mean[node, label]
            gains[tree.column[node]] += sample.values[walker] * sample.weights[walker] * change
            nodes[walker], walking[n_left] = child, walker
            n_left += np.uintp(tree.child[child] > 0)
        n_walking = int(np.intp(n_left))
    for row in range(len(votes)):
        for c in range(sample.n_outputs if held_out[row] else 0):
            mean = tree.mean[nodes[row], c]
            votes[row, c] += mean
            votes[row, sample.n_outputs] += mean * mean


@kernel
def grow_trees(
    sample: Sample, columns: Ints, draws: Codes, held_out: Mask, limits: Ints, seed: int, votes: Floats
) -> Floats:
    """Grow a tree for each row of ``draws``, and let it predict the rows in its row of ``held_out``.

    ``limits`` holds the columns tried at a node, the fewest rows in a leaf and the greatest depth. A row
    of ``votes``, if it has rows, gathers the sum of the predictions, then the sum of their squared lengths.
    Returns each column's gain in impurity on the drawn rows and the held-out ones, shape (2, len(columns)).
    """
    n_rows, width = draws.shape[1], max(splitting.IN_REGISTERS, sample.n_outputs)
    n_nodes = 2 * n_rows + 1
    links, mean = np.empty((2, n_nodes), np.uint32), np.empty((n_nodes, sample.n_outputs))
    tree = Tree(links[0], np.empty(n_nodes, np.uint64), links[1], mean)
    rows = Rows(np.empty(n_rows, np.uint32), np.empty(n_rows), np.empty(n_rows, np.int64), np.empty(width))
    sums, tallies = np.zeros((MOST_CODES, width)), np.zeros(MOST_CODES, np.int64)
    latest, earlier = np.zeros(MOST_CODES, np.int64), np.empty(n_rows, np.int64)
    histogram = Histogram(sums, tallies, np.empty(MOST_CODES, np.uint32), np.empty(width), latest, earlier)
    drawn, extent = np.empty((2, n_rows + 1), np.uint32), np.empty((n_nodes, 3), np.int64)
    scratch = _Scratch(
        drawn, extent, np.empty(len(columns), np.int64), np.empty(1, np.uint64), rows, histogram
    )
    gains = np.zeros((2, len(columns)))
    for t in range(len(draws)):
        scratch.state[0] = np.uint64(seed + t + 1) * np.uint64(0x9E3779B97F4A7C15)
        _grow(sample, columns, draws[t], limits, scratch, tree, gains[0])
        _predict(sample, columns, tree, held_out[t], drawn, votes, gains[1])
    return gains
