"""Column 0 matters. Columns 4 to 7 only tell related rows from the others."""

import numpy as np
import pytest

from featpick import Boruta, ForestImportance, LinearForward, MultiSURF, ReliefF
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_unweighted
from featpick.selectors.kinship import shuffle, without_copies

N_ROWS = 600


def subjects(rng):
    X, groups = rng.normal(size=(N_ROWS, 8)), rng.permutation(N_ROWS) % 60
    X[:, 4:] = rng.normal(size=(60, 4))[groups] + 0.02 * X[:, 4:]
    return Dataset.of(X, X[:, 0] + 1.5 * rng.normal(size=60)[groups] > 0, groups=groups)


def series(rng):
    X, shuffled = rng.normal(size=(N_ROWS, 8)), rng.permutation(N_ROWS)
    X[:, 4:] = X[:, 4:].cumsum(axis=0)
    y = X[:, 0] + 1.5 * rng.normal(size=60).repeat(10) > 0
    return Dataset.of(X[shuffled], y[shuffled], time=shuffled)


def copies(rng):
    X = rng.normal(size=(N_ROWS, 8))
    y = X[:, 0] + 1.5 * rng.normal(size=N_ROWS) > 0
    return as_unweighted(Dataset.of(X, y, weights=rng.lognormal(size=N_ROWS)))


@pytest.mark.parametrize("table", [subjects, series, copies])
@pytest.mark.parametrize("selector", [ForestImportance, Boruta, LinearForward, ReliefF, MultiSURF])
def test_a_column_that_only_tells_related_rows_apart_is_seldom_kept(rng, selector, table):
    rankings = [selector().rank(table(rng)) for _ in range(4)]
    assert [ranking.order[0] for ranking in rankings] == [0] * 4
    assert sum(np.count_nonzero(ranking.kept >= 4) for ranking in rankings) <= 5


@pytest.mark.parametrize("table", [subjects, series, copies])
def test_such_columns_gain_next_to_nothing_on_the_forests_held_out_rows(rng, table):
    scores = np.mean([ForestImportance().rank(table(rng)).scores for _ in range(6)], axis=0)
    assert scores[4:].mean() < 0.1 * scores[0]


@pytest.mark.parametrize("selector", [ForestImportance, Boruta, ReliefF, MultiSURF])
@pytest.mark.parametrize("structure", ["groups", "time"])
def test_a_single_group_or_time_step_still_gives_a_ranking(rng, selector, structure):
    X = rng.normal(size=(200, 4))
    assert selector().rank(Dataset.of(X, X[:, 2] > 0, **{structure: np.zeros(200)})).order[0] == 2


def test_copies_become_weights():
    data = without_copies(Dataset.of(np.eye(4), [0, 1, 0, 1]).take(rows=[3, 0, 3, 3]))
    assert (data.rows.tolist(), data.y.tolist(), data.weights.tolist()) == ([0, 3], [0, 1], [0.5, 1.5])


def test_a_shuffle_moves_whole_groups(rng):
    data = subjects(rng)
    order = shuffle(data, rng)
    assert sorted(order) == list(range(N_ROWS))
    assert len(set(zip(data.groups, data.groups[order], strict=True))) == 60
    assert (data.groups != data.groups[order]).mean() > 0.9
