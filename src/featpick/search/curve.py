"""Loss against size: each fold orders the groups on its training rows, and scores a range of sizes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.data.space import put_first
from featpick.execution import run
from featpick.models.family import ModelFamily
from featpick.models.proxy import Proxy
from featpick.search.race import Contender
from featpick.search.ranking import Ranker, ranking_depth, vote
from featpick.search.refine import is_stepwise, stepwise_order, with_path
from featpick.validation.problem import Problem
from featpick.validation.splits import TooFewRows

_VOTERS = 3
_VOTES_WEIGHT = 0.7


class Round(NamedTuple):
    """One cross-validation of the sizes, as far as the time reached."""

    losses: Floats
    """Shape (n_sizes, n_losses), as shares of the null loss."""
    scores: list[float]
    orders: list[Ints]
    """Each fold's order of the groups."""


class Curves(NamedTuple):
    """What draws a curve: the race's proxy and contenders, and the size that they raced at."""

    proxy: Proxy
    model: ModelFamily
    contenders: list[Contender]
    k: int

    def first_round(self, sizes: list[int], clock: Clock) -> Round:
        """Use the race's own folds and rankings."""
        ballots = [
            [(each.orders[fold], each.weight) for each in self.contenders if len(each.orders) > fold]
            for fold in range(len(self.contenders[0].orders))
        ]
        return self._round(self.proxy, ballots, sizes, clock)

    def another_round(self, repeat: int, sizes: list[int], clock: Clock) -> Round:
        """Deal the rows anew, and let the leading methods rank them again."""
        problem = self.proxy.problem
        problem = replace(problem, splitter=replace(problem.splitter, seed=problem.seed ^ (repeat << 16)))
        proxy, depth = (
            self.model.proxy(problem, problem.splitter.split(problem.data, len(self.proxy.splits))),
            ranking_depth(problem, self.k),
        )
        voters = [each for each in self.contenders[:_VOTERS] if each.weight > 0 and not each.failure]

        def rank(fold: int) -> list[tuple[Ints, float]]:
            ranker = Ranker(problem, proxy.splits[fold].train, depth)
            return [(ranker.rank(each.candidate.sized(depth)).order, each.weight) for each in voters]

        return self._round(proxy, run(rank, range(len(proxy.splits))), sizes, clock)

    def _round(
        self, proxy: Proxy, ballots: list[list[tuple[Ints, float]]], sizes: list[int], clock: Clock
    ) -> Round:
        def in_fold(fold: int) -> tuple[list[tuple[Floats, Floats]], Ints] | None:
            if fold and clock.expired():
                return None
            order = self._order(proxy, fold, ballots[fold], sizes[-1], clock)
            if proxy.has_importances and not clock.expired():
                return eliminate(proxy, fold, order, sizes)
            points: list[tuple[Floats, Floats]] = []
            for size in sizes:
                # Only our own proxies are sure to be quick.
                if len(points) > (0 if self.model.is_users else len(sizes) // 2) and clock.expired():
                    break
                points.append(proxy.evaluate(proxy.problem.space.leading(order, size), fold))
            return points, order

        found = {fold: own for fold, own in enumerate(run(in_fold, range(len(ballots)))) if own is not None}
        reached = {fold: points for fold, (points, _) in found.items() if len(points) == len(found[0][0])}
        rows = np.concatenate([proxy.splits[fold].test for fold in reached])
        by_size = list(zip(*reached.values(), strict=True))
        return Round(
            np.array([np.concatenate([losses for losses, _ in folds]) for folds in by_size])
            / proxy.problem.null_loss,
            [proxy.score(rows, np.hstack([predictions for _, predictions in folds])) for folds in by_size],
            [order for _, order in found.values()],
        )

    def _order(
        self, proxy: Proxy, fold: int, ballots: list[tuple[Ints, float]], largest: int, clock: Clock
    ) -> Ints:
        problem: Problem = proxy.problem
        space, stepwise = problem.space, is_stepwise(self.model, problem)
        votes = vote(space, [order for order, _ in ballots], [weight for _, weight in ballots], self.k)
        if proxy.has_importances and not self.model.is_blend:
            return space.by_score(votes)
        training, depth = problem.on_rows(proxy.splits[fold].train), largest if stepwise else 2 * self.k
        try:
            path = stepwise_order(training, self.model, votes, self.k, depth, clock)
        except TooFewRows:
            return space.by_score(votes)
        return path if stepwise else space.by_score(with_path(space, votes, path, self.k))


def eliminate(
    proxy: Proxy, fold: int, order: Ints, sizes: list[int]
) -> tuple[list[tuple[Floats, Floats]], Ints]:
    """Evaluate the sizes from the largest down. What each fit relied on helps to order the groups."""
    space, by_votes, points = proxy.problem.space, order, []
    for size in reversed(sizes):
        groups = np.array(space.leading(order, size))
        losses, predictions, importances = proxy.evaluate_with_importances(groups, fold)
        points.append((losses, predictions))
        by_model = groups[np.argsort(-importances, kind="stable")]
        votes = vote(space, [by_model, by_votes[np.isin(by_votes, groups)]], [1, _VOTES_WEIGHT], size)
        order = put_first(order, groups[np.argsort(-votes[groups], kind="stable")])
    return points[::-1], order
