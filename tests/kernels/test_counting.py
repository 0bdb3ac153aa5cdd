from itertools import permutations

import numpy as np
import pytest
from scipy.stats import entropy as entropy_of_counts

from featpick.kernels.counting import (
    chance_information,
    count_by_label,
    entropy_table,
    label_entropies,
    pair_uncertainty,
)
from tests.plain_information import entropy, information, uncertainty

SIZES = np.array([1, 2, 3, 7, 1])
STARTS = np.r_[0, np.cumsum(SIZES + 1)]


@pytest.fixture
def codes(rng):
    codes = rng.integers(SIZES[:, None] + 1, size=(5, 301)).astype(np.uint8)
    codes[-1] = 0
    return codes


def crosstab(a, b, shape):
    table = np.zeros(shape)
    np.add.at(table, (a, b), 1)
    return table


def entropies_of(table):
    rows, columns, cells = (entropy_of_counts(t, base=2) for t in (table.sum(1), table.sum(0), table.ravel()))
    return rows, columns, rows + columns - cells


def test_the_table_holds_n_log_n():
    table, unit = entropy_table(1000)
    np.testing.assert_allclose(table[1:1001] * unit, np.arange(1, 1001) * np.log2(np.arange(1, 1001)))


def test_counts_and_their_entropies(rng, codes):
    labels, counts = rng.integers(3, size=301, dtype=np.int32), np.zeros((STARTS[-1], 3), np.int64)
    count_by_label(codes, labels, STARTS, counts)
    separate, spread = (label_entropies(counts, STARTS, choice) for choice in (False, True))
    for j, column in enumerate(codes):
        table = crosstab(column, labels, (SIZES[j] + 1, 3))
        np.testing.assert_array_equal(counts[STARTS[j] : STARTS[j + 1]], table)
        assert separate[:, j] == pytest.approx(
            [entropy(column), entropy(labels), information(column, labels)]
        )
        known = table[:-1]
        assert spread[:, j] == pytest.approx(
            entropies_of(known + np.outer(known.sum(1), table[-1]) / known.sum())
        )


def test_uncertainty_between_columns(codes):
    separate, spread = (
        pair_uncertainty(codes, SIZES, codes[2], 2, np.arange(5), choice, None) for choice in (False, True)
    )
    assert separate == pytest.approx([uncertainty(column, codes[2]) for column in codes])
    for j, column in enumerate(codes):
        table = crosstab(column, codes[2], (SIZES[j] + 1, 4))
        complete, first, second = table[:-1, :-1], table[:-1].sum(1), table[:, :-1].sum(0)
        filled = complete * (1 + table[-1, -1] / complete.sum())
        filled += np.outer(first / first.sum(), table[-1, :-1]) + np.outer(
            table[:-1, -1], second / second.sum()
        )
        one, other, both = entropies_of(filled)
        assert spread[j] == pytest.approx(2 * both / (one + other))


def test_chance_information_is_the_mean_over_all_shuffles():
    column, labels = [0, 0, 0, 1, 1, 2], [0, 0, 1, 1, 1, 2]
    mean = np.mean([information(column, shuffled) for shuffled in permutations(labels)])
    assert chance_information(np.bincount(column), np.bincount(labels)).sum() == pytest.approx(mean)
