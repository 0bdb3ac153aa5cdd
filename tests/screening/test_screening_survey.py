"""The survey's kernels beside their slow twins."""

import numpy as np
import pytest

from featpick.data.dataset import Dataset
from featpick.kernels.survey import explained_share, hash_rows
from featpick.stats.survey import Survey


@pytest.mark.parametrize("seed", range(10))
def test_survey(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(40) % 3
    X = np.column_stack([rng.normal(size=40), rng.integers(4, size=40), np.arange(40), y / 2, y == 1, y])
    X[rng.random(X.shape) < seed / 20] = np.nan
    X[y != 2, -1] = np.nan
    survey = Survey.of(Dataset.of(X, y))
    for j, cells in enumerate(X.T):
        known = ~np.isnan(cells)
        values, n_classes = np.unique(cells[known]), len(set(y[known]))
        assert (survey.known[j], survey.distinct[j]) == (known.sum(), len(values))
        assert (survey.low[j], survey.high[j]) == (values[0], values[-1])
        assert survey.whole[j] == (values % 1 == 0).all()
        assert survey.leaps[j] == (np.diff(values) > np.ptp(values) / 20).any()
        assert (survey.rises[j], survey.falls[j]) == (sum(np.diff(cells) > 0), sum(np.diff(cells) < 0))
        assert survey.follows_class[j] == (len(set(zip(cells[known], y[known], strict=True))) == n_classes)
        assert survey.fills_one_class[j] == (n_classes == 1)


def test_explained_share_is_the_adjusted_r_squared(rng):
    cells = rng.choice([0, 1, 2, 3, 4, np.nan], 90)
    y = np.nan_to_num(cells) + rng.normal(size=90)
    shares = explained_share(np.array([cells, cells]), np.array([2, np.nan]), y - y.mean())
    for share, levels in zip(shares, np.nan_to_num([np.sign(cells - 2), cells], nan=9), strict=True):
        within = sum(y[levels == level].var() * sum(levels == level) for level in set(levels))
        assert share == pytest.approx(1 - within / (90 - len(set(levels))) / y.var(ddof=1))


def test_only_equal_rows_hash_alike(rng):
    block = rng.choice([0.0, -0.0, 1.0, -1.0, 2.0, np.nan, -np.nan], (5, 5000))
    keys = np.zeros(5000, np.uint64)
    hash_rows(block, block.view(np.uint64), keys)
    rows = list(map(tuple, np.nan_to_num(block.T, nan=9).tolist()))
    assert len(set(rows)) == len(set(keys)) == len(set(zip(rows, keys, strict=True)))
