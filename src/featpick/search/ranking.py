"""Running methods on a problem's rows, and merging what they say."""

import math
from collections.abc import Sequence

import numpy as np

from featpick.advice.candidates import MOST_RANKED_COLUMNS
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_unweighted
from featpick.models.proxy import Problem
from featpick.selectors.base import Ranking, Selector, best_first
from featpick.selectors.significance import ChiSquared, FTest
from featpick.stats.evidence import evidence_beside
from featpick.stats.shape import column_shape

_CHANCE_PARTNERS = 5


class Field:
    """Some rows of a problem, on which several methods run and share their statistics.

    Of a very wide table, the methods see only the columns that cheap tests on these rows put first.
    """

    def __init__(self, problem: Problem, rows: Ints | None = None, depth: int = 0) -> None:
        self.problem = problem
        self.data = as_unweighted(problem.data if rows is None else problem.data.take(rows=rows))
        self._order: Ints = np.arange(self.data.n_columns)
        self._width = max(MOST_RANKED_COLUMNS, depth)
        if self.data.n_columns > self._width:
            unsupervised = self.data.task == "unsupervised"
            self._order = (
                varied_first(self.data, problem.splitter.seed) if unsupervised else _shortlist(self.data)
            )
            self._order[: self._width].sort()
            self.data = self.data.take(columns=self._order[: self._width])

    def rank(self, selector: Selector) -> Ranking:
        """Return the method's order of the problem's units, and how many of them it keeps."""
        ranking = selector.rank(self.data)
        order = np.concatenate([self._order[ranking.order], self._order[len(ranking.order) :]])
        size = len(self.problem.units_in(order[: ranking.size]))
        return Ranking(self.problem.units_in(order), ranking.scores, size)


def _shortlist(data: Dataset) -> Ints:
    """Order the columns by the better of their places in a test of means and a test of any dependence.

    Before them come those that surely matter beside one of the leaders, as one half of an interaction does.
    """
    any_dependence = ChiSquared(k=1)
    places = [test.rank(data).order.argsort() for test in (FTest(k=1), any_dependence)]
    order = best_first(-np.minimum(*places), -np.maximum(*places))
    beside = evidence_beside(data, order, any_dependence.count_bins(data))
    partners = np.flatnonzero(beside < math.log(_CHANCE_PARTNERS / data.n_columns))
    partners = partners[np.argsort(beside[partners], kind="stable")[: MOST_RANKED_COLUMNS // 10]]
    return best_first(-1.0 * order.argsort(), picks=partners)


def varied_first(data: Dataset, seed: int) -> Ints:
    """Draw the columns in proportion to their entropy, so that every family of them has its share."""
    waits = np.random.default_rng(seed).exponential(size=data.n_columns)
    return best_first(column_shape(data).entropy / waits)


def vote(orders: Sequence[Ints], weights: Sequence[float], k: int) -> Floats:
    """Return each unit's weighted sum of reciprocal places, which falls to a third by place ``k``."""
    votes = np.zeros(len(orders[0]))
    for order, weight in zip(orders, weights, strict=True):
        votes[order] += weight / (np.arange(len(order)) + k / 2)
    return votes


def leading(order: Ints, n_fixed: int, k: int) -> list[int]:
    """Return the ``n_fixed`` units that must be kept, which have the first numbers, and the best others."""
    return [*range(n_fixed), *order[order >= n_fixed][: k - n_fixed].tolist()]
