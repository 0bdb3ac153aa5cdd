"""Running methods on a problem's rows, and merging what they say."""

from collections.abc import Sequence

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.evaluation.sampling import as_unweighted
from featpick.evaluation.standin import Problem
from featpick.selectors.base import Ranking, Selector, best_first
from featpick.selectors.registry import lookup

MOST_RANKED_COLUMNS = 2000


class Field:
    """Some rows of a problem, on which several methods run and share their statistics.

    Of a very wide table, the methods see only the columns that cheap tests on these rows put first.
    """

    def __init__(self, problem: Problem, rows: Ints | None = None, depth: int = 0) -> None:
        self.problem = problem
        self.data = as_unweighted(problem.data if rows is None else problem.data.take(rows=rows))
        self._order: Ints = np.arange(self.data.n_columns)
        self._width = max(MOST_RANKED_COLUMNS, depth)
        if self.data.n_columns > self._width and self.data.task != "unsupervised":
            self._order = _shortlist(self.data)
            self._order[: self._width].sort()
            self.data = self.data.take(columns=self._order[: self._width])

    def rank(self, selector: Selector) -> Ranking:
        """Return the method's order of the problem's units, and how many of them it keeps."""
        ranking = selector.rank(self.data)
        order = np.concatenate([self._order[ranking.order], self._order[len(ranking.order) :]])
        size = len(self.problem.units_in(order[: ranking.size]))
        return Ranking(self.problem.units_in(order), ranking.scores, size)


def _shortlist(data: Dataset) -> Ints:
    """Order the columns by the better of their places in a test of means and a test of any dependence."""
    places = [lookup(key)(k=1).rank(data).order.argsort() for key in ("f_test", "chi_squared")]
    return best_first(-np.minimum(*places), -np.maximum(*places))


def vote(orders: Sequence[Ints], weights: Sequence[float], k: int) -> Floats:
    """Return each unit's weighted sum of reciprocal places, which falls to a third by place ``k``."""
    votes = np.zeros(len(orders[0]))
    for order, weight in zip(orders, weights, strict=True):
        votes[order] += weight / (np.arange(len(order)) + k / 2)
    return votes


def leading(order: Ints, n_fixed: int, k: int) -> list[int]:
    """Return the ``n_fixed`` units that must be kept, which have the first numbers, and the best others."""
    return [*range(n_fixed), *order[order >= n_fixed][: k - n_fixed].tolist()]
