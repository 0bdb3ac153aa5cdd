from math import log2

import numpy as np
import pytest

from featpick.kernels.counting import entropy_table
from featpick.kernels.mdl import mdl_cuts
from featpick.kernels.ordering import argsort_columns
from featpick.kernels.uncut import gain_if_uncut


def entropies(counts):
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def plain_cuts(values, labels):
    """Return the cut points of sorted values, and the gain of the best single cut."""
    n, places = len(values), np.flatnonzero(values[1:] > values[:-1]) + 1
    if len(places) == 0:
        return [], 0
    running = np.eye(labels.max() + 1)[labels].cumsum(axis=0)
    below, above = running[places - 1], running[-1] - running[places - 1]
    split = (places * entropies(below) + (n - places) * entropies(above)) / n
    best = np.flatnonzero(split < split.min() + 1e-13)[0]
    whole, left, right = (np.count_nonzero(c) * entropies(c) for c in (running[-1], below[best], above[best]))
    gain, at = entropies(running[-1]) - split[best], places[best]
    if gain * n <= log2(len(places)) + log2(3 ** len(set(labels)) - 2) - (whole - left - right):
        return [], gain
    lower, upper = plain_cuts(values[:at], labels[:at])[0], plain_cuts(values[at:], labels[at:])[0]
    return [*lower, values[at - 1] / 2 + values[at] / 2, *upper], gain


def columns_of_many_kinds(rng, n_rows, n_classes):
    labels = rng.integers(n_classes, size=n_rows).astype(np.int32)
    strengths = np.r_[0, 0, np.linspace(1, 8, 12) / np.sqrt(n_rows), 0.5, 3][:, None]
    normal = rng.normal(size=(len(strengths), n_rows)) + strengths * (labels % 3)
    gappy = np.where(rng.random(normal.shape) < 0.3, np.nan, normal)
    uniform = normal.argsort().argsort()
    return np.vstack(
        [
            normal,
            normal.round(1),
            np.rint(10 * normal),
            gappy.round(),
            np.exp(3 * normal),
            gappy,
            uniform,
            labels,
            0 * labels,
        ]
    ), labels


def run_mdl(block, labels):
    sizes, gains = np.empty(len(block), np.int64), np.empty(len(block))
    cuts = mdl_cuts(block, argsort_columns(block), labels, *entropy_table(len(labels)), sizes, gains)
    return [row[: size - 1] for row, size in zip(cuts, sizes, strict=True)], gains


@pytest.mark.parametrize(("n_rows", "n_classes"), [(2, 2), (33, 2), (64, 3), (700, 12), (5000, 3)])
def test_cuts_equal_the_plain_search(rng, n_rows, n_classes):
    block, labels = columns_of_many_kinds(rng, n_rows, n_classes)
    for column, cuts, gain in zip(block, *run_mdl(block, labels), strict=True):
        order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
        expected, expected_gain = plain_cuts(column[order], labels[order])
        assert cuts.tolist() == expected
        assert gain == pytest.approx(expected_gain * len(order) / n_rows, abs=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_histogram_never_clears_a_column_that_has_a_cut(rng, n_classes):
    cleared = 0
    for n_rows in [1000, 3000, 10_000] * 3:
        block, labels = columns_of_many_kinds(rng, n_rows, n_classes)
        ranges, scratch = (np.nanmin(block, 1), np.nanmax(block, 1)), np.empty((500, n_classes), np.uint32)
        rough = gain_if_uncut(block, *ranges, labels, scratch, *entropy_table(n_rows))
        cuts, exact = run_mdl(block, labels)
        for j in np.flatnonzero(~np.isnan(rough)):
            assert len(cuts[j]) == 0
            assert 0 <= rough[j] <= exact[j] + 1e-12
            cleared += 1
    assert cleared > 50


def test_argsort_orders_values_that_differ_in_their_last_bits(rng):
    steps = rng.permutation(1000)
    extremes = rng.choice([np.nan, -np.nan, 0.0, -0.0, 1e308, -1e308, 5e-324, -5e-324], 1000)
    close = 1 + steps * 2.0**-52
    block = np.array([close, -close, 1 + steps // 2 + steps % 2 * 2.0**-42, extremes, rng.normal(size=1000)])
    order = argsort_columns(block)
    np.testing.assert_array_equal(np.take_along_axis(block, order, 1), np.sort(block))
    assert (np.sort(order) == np.arange(1000)).all()
