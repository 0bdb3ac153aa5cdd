from functools import cache
from itertools import combinations

import numpy as np
import pytest

from featpick import CFS, FCBF, CFSThenRank, InfoGain
from featpick.data.dataset import Dataset
from featpick.stats.bins import mdl_bins
from tests.plain_information import uncertainty


class Plain:
    """A table with some structure, and the subset methods written the obvious way on its MDL bins."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        causes = rng.normal(size=(400, 3))
        self.X = causes[:, rng.integers(3, size=12)] + rng.normal(size=(400, 12)) * rng.uniform(0.2, 2, 12)
        self.y = np.digitize(causes.sum(axis=1), [-1, 1])
        codes = mdl_bins(Dataset.of(self.X, self.y))[0].codes.tolist()
        self.relevance = [uncertainty(column, self.y) for column in codes]
        self.between = cache(lambda f, g: uncertainty(codes[f], codes[g]))
        self.redundancy = lambda f, g: self.between(f, g) if self.between(f, g) >= 1e-6 else 1
        self.by_relevance = sorted(np.flatnonzero(self.relevance), key=lambda j: -self.relevance[j])

    def merit(self, subset):
        pairs = sum(self.redundancy(f, g) for f, g in combinations(subset, 2))
        return sum(self.relevance[f] for f in subset) / np.sqrt(len(subset) + 2 * pairs) if subset else 0

    def best_first(self):
        best, queue, stale = (), [()], 0
        while queue and stale < 5:
            parent, stale = queue.pop(0), stale + 1
            for child in [(*parent, j) for j in range(12) if j not in parent]:
                if self.merit(child) > self.merit(best) + 1e-5:
                    best, stale = child, 0
                queue = sorted([*queue, child], key=self.merit, reverse=True)[:5]
        return list(best)


@pytest.fixture(scope="module", params=range(5))
def plain(request):
    return Plain(request.param)


def test_cfs_equals_the_plain_search(plain):
    subset = plain.best_first()
    searched = CFS(locally_predictive=False).fit(plain.X, plain.y)
    assert set(searched.get_support(indices=True)) == set(subset)
    assert searched.merit_ == pytest.approx(plain.merit(subset))
    for f in plain.by_relevance:
        if f not in subset and all(plain.redundancy(f, g) <= plain.relevance[f] for g in subset):
            subset.append(f)
    assert set(CFS().fit(plain.X, plain.y).get_support(indices=True)) == set(subset)


def test_cfs_with_k_goes_forward_by_merit(plain):
    picks = []
    for _ in range(4):
        picks.append(max(set(plain.by_relevance) - set(picks), key=lambda j: plain.merit([*picks, j])))
    assert CFS(4).fit(plain.X, plain.y).order_[:4].tolist() == picks


def test_cfs_then_rank_orders_the_subset_by_gain(plain):
    inside, by_gain = CFS().fit(plain.X, plain.y).support_, InfoGain().fit(plain.X, plain.y).order_
    assert CFSThenRank().fit(plain.X, plain.y).order_.tolist() == sorted(by_gain, key=lambda j: not inside[j])


def test_fcbf_equals_the_plain_filter(plain):
    kept = []
    for g in plain.by_relevance:
        if all(plain.between(f, g) < plain.relevance[g] for f in kept):
            kept.append(g)
    fitted = FCBF().fit(plain.X, plain.y)
    assert fitted.order_[: fitted.support_.sum()].tolist() == kept


def test_gaps_in_a_bin_of_their_own_can_be_informative(rng):
    y = rng.integers(2, size=300)
    X = np.c_[rng.normal(size=300) + y, np.where(y, np.nan, rng.normal(size=300))]
    assert [InfoGain(missing=way).fit(X, y).order_[0] for way in ("spread", "separate")] == [0, 1]
