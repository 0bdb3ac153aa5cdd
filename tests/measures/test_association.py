import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from featpick.data.dataset import Dataset
from featpick.data.shape import column_shape
from featpick.kernels.correlation import first_of_component
from featpick.measures.ranks import ranked
from featpick.stats.association import association, walk_pairs
from tests.measures import twins


def matrix(X, **options):
    data = Dataset.of(X)
    return association(data, np.arange(data.n_columns), np.arange(data.n_columns), **options)


def test_shape_follows_the_definitions(rng):
    X = rng.gamma(2, size=(300, 20))
    X[rng.random(X.shape) < 0.1] = np.nan
    shape = column_shape(Dataset.of(X))
    for j, column in enumerate(X.T):
        known = column[~np.isnan(column)]
        z = (known - known.mean()) / known.std(ddof=1)
        entropy = stats.entropy(np.histogram(known, int(np.sqrt(len(known))))[0])
        ours = shape.missing_share[j], shape.skewness[j], shape.kurtosis[j], shape.entropy[j]
        assert ours == pytest.approx((np.isnan(column).mean(), np.mean(z**3), np.mean(z**4) - 3, entropy))


def test_shape_of_levels_constants_and_empty_columns():
    frame = pd.DataFrame({"n": list("abbc"), "flag": [True, False, False, False], "same": 0.1, "no": np.nan})
    shape = column_shape(Dataset.of(frame))
    assert shape.entropy == pytest.approx([stats.entropy([1, 2, 1]), stats.entropy([1, 3]), 0, 0])
    assert shape.skewness == pytest.approx([np.nan, 0.75, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e200), (0, 1e-200), (-7, 0.1)])
def test_units_and_offsets_change_nothing(rng, offset, unit):
    X = rng.poisson(6, size=(150, 4)).astype(float)
    plain, moved = (column_shape(Dataset.of(table)) for table in (X, X * unit + offset))
    for name in ("skewness", "kurtosis", "entropy"):
        assert getattr(moved, name) == pytest.approx(getattr(plain, name))
    assert matrix(X * unit + offset) == pytest.approx(matrix(X), abs=1e-9)


@pytest.mark.parametrize("missing", [0, 0.1, 0.6])
def test_mixed_columns_match_the_twin(rng, missing):
    frame = twins.mixed_table(rng, 60, missing)
    expected = [[twins.association(frame[a], frame[b]) for b in frame] for a in frame]
    np.testing.assert_allclose(matrix(frame), expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(12, 900), (40_000, 9)])
def test_tiles_and_row_chunks_add_up(rng, shape):
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    X[:, ::2][rng.random(X[:, ::2].shape) < 0.2] = np.nan
    np.testing.assert_allclose(matrix(X, signed=True), pd.DataFrame(X).corr(min_periods=3), atol=1e-9)


def test_pairs_without_an_association():
    frame = pd.DataFrame({"x": np.arange(40.0), "constant": 3.3, "id": [f"r{i}" for i in range(40)]})
    frame["early"] = frame.x.where(frame.x < 20)
    frame["flat_early"] = frame.x.clip(lower=25) / 7
    frame["late"] = frame.x.where(frame.x > 17)
    assert np.isnan(matrix(frame)[3]).tolist() == [False, True, True, False, True, True]


def test_unrelated_columns_of_many_levels_stay_in_the_lowest_bin(rng):
    frame = pd.DataFrame(rng.integers(20, size=(200, 30))).astype(str)
    assert stats.contingency.association(pd.crosstab(frame[0], frame[1]).to_numpy()) > 0.25
    assert matrix(frame)[np.triu_indices(30, 1)].mean() < 0.1


def test_the_walk_visits_each_pair_once(rng):
    frame = pd.concat([twins.mixed_table(rng, 40) for _ in range(110)], axis=1, ignore_index=True)
    seen = np.zeros((frame.shape[1],) * 2, int)
    for tile in walk_pairs(Dataset.of(frame), lambda tile: tile):
        seen[np.ix_(tile.left, tile.right)] += np.isfinite(tile.strength)
    assert (seen + seen.T == 1 - np.eye(len(seen))).all()


def test_components_match_scipy(rng):
    for n_edges in range(0, 120, 5):
        starts, ends = rng.integers(60, size=(2, n_edges))
        labels = connected_components(sparse.coo_array((np.ones(n_edges), (starts, ends)), (60, 60)))[1]
        assert first_of_component(60, starts, ends).tolist() == [np.argmax(labels == c) for c in labels]


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_ranks_give_spearman(rng, container):
    X = rng.integers(-2, 4, size=(50, 6)) ** 3.0
    data, every = ranked(Dataset.of(container(X))), np.arange(6)
    assert association(data, every, every, signed=True) == pytest.approx(stats.spearmanr(X).statistic)
