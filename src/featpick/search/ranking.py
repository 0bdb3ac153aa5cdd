"""Running methods on a problem's rows, and merging what they say."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.data.sampling import as_unweighted
from featpick.data.space import SearchSpace, put_first
from featpick.data.sparse import MOST_RANKED_COLUMNS
from featpick.execution import run
from featpick.search.reduce import promising_first
from featpick.selectors.base import Ranking, Selector
from featpick.validation.problem import Problem

if TYPE_CHECKING:
    from featpick.search.race import Contender

_LEADERS = 4
_MOST_RANKED_WITH_CARE = 60


class Ranker:
    """Some rows of a problem, on which several methods run and share their statistics.

    Of a very wide table, the methods see only the columns that cheap tests on these rows put first.
    """

    def __init__(self, problem: Problem, rows: Ints | None = None, width: int = 0) -> None:
        self.problem = problem
        data = problem.data if rows is None else problem.data.take(rows=rows)
        if data.weights is not None and problem.metric.balanced:
            # Weights that only thin out a class would waste its rows, and the metric counts classes alike.
            means = np.bincount(data.y, data.weights) / np.maximum(np.bincount(data.y), 1)
            data = replace(data.take(), weights=data.weights / means[data.y])
        self.data = as_unweighted(data)
        forced, width = problem.positions(problem.space.forced), max(MOST_RANKED_COLUMNS, width)
        self._order: Ints = np.arange(self.data.n_columns)
        if self.data.n_columns > width:
            self._order = put_first(promising_first(self.data, problem.seed), forced)
            self._order[:width].sort()
            self.data = self.data.take(columns=self._order[:width])
        self._given = np.flatnonzero(np.isin(self._order[:width], forced)).tolist()

    def rank(self, selector: Selector) -> Ranking:
        """Return the method's order of the groups, given the forced ones, and how many of them it keeps."""
        ranking = selector.rank(self.data, self._given)
        order = np.concatenate([self._order[ranking.order], self._order[len(ranking.order) :]])
        size = len(self.problem.groups_in(order[: ranking.size]))
        return Ranking(self.problem.groups_in(order), ranking.scores, size)


def ranking_depth(problem: Problem, k: int) -> int:
    """How many columns methods rank with care, so that the votes reach past the first ``k``."""
    return min(problem.data.n_columns, k + min(2 * k, 20))


def vote(space: SearchSpace, orders: Sequence[Ints], weights: Sequence[float], k: int) -> Floats:
    """Return each group's weighted sum of reciprocal places, which falls to a third by place ``k``."""
    votes = space.zeros()
    for order, weight in zip(orders, weights, strict=True):
        votes[order] += weight / (np.arange(len(order)) + k / 2)
    return votes


def pool_votes(
    problem: Problem, contenders: "list[Contender]", k: int, raced_size: int, clock: Clock
) -> tuple[Floats, list[Ints]]:
    """Let every fold's ranking vote, and the leaders' rankings of all rows. Return votes and the latter."""
    ranker, depth = (
        Ranker(problem, width=k),
        max(ranking_depth(problem, raced_size), min(k, _MOST_RANKED_WITH_CARE)),
    )
    leaders = [each for each in contenders[: 1 if clock.expired() else _LEADERS] if each.weight > 0]

    def rank_all_rows(leader: "Contender") -> Ints:
        try:
            return ranker.rank(leader.candidate.sized(depth)).order
        except Exception as error:  # Its order on a fold will do.
            leader.fail(error)
            return leader.orders[0]

    rivals = run(rank_all_rows, leaders)
    orders, weights = fold_ballots(contenders)
    weights += [each.weight for each in leaders]
    return vote(problem.space, orders + rivals, weights, min(k, 2 * raced_size)), rivals


def fold_ballots(contenders: "list[Contender]") -> tuple[list[Ints], list[float]]:
    """Return each contender's order in each fold, and the weights of these orders in a vote."""
    n_folds = len(contenders[0].orders)
    orders = [order for each in contenders for order in each.orders]
    return orders, [each.weight / n_folds for each in contenders for _ in each.orders]
