"""Columns with prices: the best subset within a budget, or the cheapest within the margin.

A stepwise model proposes subsets, by what a group adds for its price. The proxy of the user's model judges
them, and each subset that it has judged is a candidate for every budget that covers it.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.data.space import SearchSpace, Subset, put_first
from featpick.execution import run
from featpick.models.family import ModelFamily
from featpick.models.linear import LinearModels
from featpick.models.proxy import Proxy, Stepwise, standard_error
from featpick.search.selection import CostPoint, Selection
from featpick.validation.problem import Problem
from featpick.validation.splits import TooFewRows

Key = tuple[int, ...]

_POOL, _MOST_STEPS, _MOST_MOVES, _MOST_ROUNDS = 200, 60, 12, 4
_THRIFTS = (0.0, 0.5, 1.0)  # The powers of its price by which a group's gain is divided.
_CAUTION = 0.5  # standard errors
_SHARES_OF_BUDGET = (0.125, 0.25, 0.5, 0.75, 1.5, 2.0)
_SHARES_OF_BLIND_COST = (0.03, 0.06, 0.125, 0.25, 0.4, 0.6, 0.8, 1.0)


def size_for_budget(space: SearchSpace) -> int:
    """Return how many groups the budget buys at their mean price."""
    assert space.costs is not None
    free = np.setdiff1d(space.within_reach, space.forced)
    price = space.costs[free].mean() if len(free) else 0
    n_bought = (space.max_cost - space.cost_of(space.forced)) / price if price else len(free)
    return len(space.forced) + min(len(free), max(1, round(n_bought)))


def for_the_price(
    blind: Selection, problem: Problem, model: ModelFamily, k: int | None, clock: Clock
) -> Selection:
    """Choose again, given the selection that was ``blind`` to prices. ``k`` is the most groups allowed."""
    space = problem.space
    order = blind.order[np.isin(blind.order, space.groups)]
    clock.report("Weighing the costs", 0.9)
    try:
        frontier = _Frontier(problem, model, order, len(blind.groups), k or len(space), clock)
    except TooFewRows:
        return bought_in_order(blind, space, k)
    if math.isfinite(space.max_cost):
        frontier.explore(space.max_cost)
        frontier.improve(space.max_cost)
        for share in _SHARES_OF_BUDGET:
            frontier.explore(share * space.max_cost, thrifts=_THRIFTS[1:2])
        chosen = frontier.best(space.max_cost)
    else:
        frontier.judge([blind.groups])
        for share in _SHARES_OF_BLIND_COST:
            frontier.explore(share * space.cost_of(blind.groups))
        chosen = frontier.cheapest(tuple(sorted(blind.groups)), blind.loss_margin)
    groups = space.leading(order[np.isin(order, chosen)], len(chosen))
    return replace(
        blind,
        groups=groups,
        order=put_first(blind.order, groups),
        curve=(),
        cost_curve=frontier.curve(chosen),
    )


def bought_in_order(blind: Selection, space: SearchSpace, k: int | None) -> Selection:
    """Buy groups in the order of the ``blind`` selection, where no subset can be evaluated."""
    order = blind.order[np.isin(blind.order, space.groups)]
    return replace(blind, groups=space.bought(order, k or len(blind.groups)))


class _Frontier:
    """The subsets that have been judged, and the ways to find more."""

    def __init__(
        self, problem: Problem, model: ModelFamily, order: Ints, size: int, most: int, clock: Clock
    ) -> None:
        space = problem.space
        assert space.costs is not None
        # A group that is free of charge is still not worth having for nothing.
        self.prices = np.maximum(space.costs, 1e-3 * space.costs[space.groups].mean() or 1)
        worth = 1 / (np.arange(len(order)) + size / 2)
        self.orders = [
            order[np.argsort(-worth / self.prices[order] ** each, kind="stable")] for each in _THRIFTS
        ]
        pool = np.unique(np.concatenate([space.leading(each, max(_POOL, size)) for each in self.orders]))
        problem = problem.narrowed(pool)
        self.orders = [each[np.isin(each, pool)] for each in self.orders]
        self.space, self.most, self.clock = problem.space, most, clock
        self.proxy: Proxy = model.proxy(problem)
        smooth = replace(problem, metric=replace(problem.metric, smooth=True))
        guide = (model if model.is_stepwise else LinearModels()).proxy(smooth)
        assert isinstance(guide, Stepwise)
        self.guide = guide
        self.losses: dict[Key, Floats] = {}
        self._gains: dict[Key, Floats] = {}

    def judge(self, subsets: Iterable[Iterable[int]]) -> None:
        """Evaluate the new ones while there is time. The very first is evaluated in any case."""
        keys = [key for key in dict.fromkeys(tuple(sorted(each)) for each in subsets) if key]
        if keys and not self.losses:
            self.losses[keys[0]] = self.proxy.losses(keys[0])
        new = [key for key in keys if key not in self.losses]
        found = run(lambda key: self.proxy.losses_in_time(key, self.clock.expired), new)
        self.losses |= {key: own for key, own in zip(new, found, strict=True) if own is not None}

    def explore(self, budget: float, thrifts: tuple[float, ...] = _THRIFTS) -> None:
        """Spend the budget by the guide's gains and by the votes, which also see what is not linear."""
        space = replace(self.space, max_cost=budget)
        if space.affords(space.forced):
            self.judge(
                [self._filled(list(space.forced), budget, thrift) for thrift in thrifts]
                + [space.bought(self.orders[_THRIFTS.index(thrift)], self.most) for thrift in thrifts]
            )

    def improve(self, budget: float) -> None:
        """Exchange groups of the best subset for as long as that clearly helps."""
        # A greedy first pick may leave too little for a better pair, so each strong group gets to go first.
        forced, space = list(self.space.forced), replace(self.space, max_cost=budget)
        strongest = space.narrowed(space.affordable_beside(forced)).by_score(self._gains_beside(forced))
        firsts = strongest[: _MOST_MOVES // 2 * (len(forced) < self.most)].tolist()
        self.judge(
            self._filled([*forced, first], budget, thrift) for first in firsts for thrift in _THRIFTS[::2]
        )
        for _ in range(_MOST_ROUNDS):
            best = self.best(budget)
            self.judge(self._exchanges(best, budget))
            if not self._is_clearly_better(self.best(budget), best):
                return

    def best(self, budget: float) -> Key:
        space = replace(self.space, max_cost=budget)
        return min(filter(space.affords, self.losses), key=lambda key: (self._loss(key), space.cost_of(key)))

    def cheapest(self, reference: Key, margin: float) -> Key:
        """Return the cheapest subset that gives up no more than the margin against the ``reference``."""
        limit, whole = margin * self.proxy.problem.null_loss, self.losses[reference]

        def is_enough(key: Key) -> bool:
            behind = self.losses[key] - whole
            return bool(behind.mean() + _CAUTION * standard_error(behind) <= limit)

        tried: set[Key] = set()
        while True:
            best = min(filter(is_enough, self.losses), key=lambda key: (self.space.cost_of(key), len(key)))
            if best in tried or len(tried) == 3 * _MOST_ROUNDS:
                return best
            tried.add(best)
            dearest = sorted(self._free(best), key=lambda group: -self.prices[group])[:_MOST_MOVES]
            budget = self.space.cost_of(best) * (1 - 1e-6)
            smaller = [[each for each in best if each != group] for group in dearest]
            self.judge(smaller + [self._filled(each, budget, 1.0, most_added=2) for each in smaller])

    def curve(self, chosen: Key) -> tuple[CostPoint, ...]:
        """Return the chosen subset, and those that no cheaper one matches."""
        points, least, proxy = [], math.inf, self.proxy
        lowest = min(map(self._loss, self.losses))
        for key in sorted(self.losses, key=lambda key: (self.space.cost_of(key), self._loss(key))):
            if self._loss(key) < least or key == chosen:
                points.append(key)
            least = min(least, self._loss(key))
        shown = {chosen, points[-1], *points[:: math.ceil(len(points) / _MOST_MOVES)]}
        folds = range(min(len(proxy.splits), proxy.n_folds))
        rows = np.concatenate([proxy.splits[fold].test for fold in folds])

        def point(key: Key) -> CostPoint:
            score = math.nan
            if not self.clock.expired():
                score = proxy.score(rows, np.hstack([proxy.predict(key, fold) for fold in folds]))
            behind = (self._loss(key) - lowest) / proxy.problem.null_loss
            return CostPoint(self.space.cost_of(key), len(key), None if math.isnan(score) else score, behind)

        return tuple(run(point, [key for key in points if key in shown]))

    def _loss(self, key: Key) -> float:
        return float(self.losses[key].mean())

    def _is_clearly_better(self, key: Key, other: Key) -> bool:
        gains = self.losses[other] - self.losses[key]
        return bool(gains.mean() > 0.1 * standard_error(gains))

    def _free(self, subset: Iterable[int]) -> Subset:
        return [group for group in subset if group not in self.space.forced]

    def _exchanges(self, subset: Key, budget: float) -> list[Subset]:
        """Give up one group and spend again, or take one in for those that do least for their price."""
        space = replace(self.space, max_cost=budget)
        without = {group: tuple(each for each in subset if each != group) for group in self._free(subset)}
        if len(without) > 2 * _MOST_MOVES:
            by_votes = self.orders[-1][np.isin(self.orders[-1], list(without))]
            without = {group: without[group] for group in by_votes[-2 * _MOST_MOVES :].tolist()}
        self.judge(without.values())

        def worth(group: int) -> float:
            lost = (
                self._loss(without[group]) - self._loss(subset) if without[group] in self.losses else math.inf
            )
            return lost / self.prices[group]

        weakest = sorted(without, key=worth)
        trials = [
            self._filled(list(without[group]), budget, thrift, barred=group)
            for group in weakest[:_MOST_MOVES]
            for thrift in _THRIFTS[::2]
        ]
        gains = self._gains_beside(subset)
        by_gain = space.by_score(gains / np.sqrt(self.prices[: len(gains)]))
        newcomers = [each[~np.isin(each, subset)][: _MOST_MOVES // 2] for each in (by_gain, self.orders[0])]
        for newcomer in dict.fromkeys(np.concatenate(newcomers).tolist()):
            trial, leaving = [*subset, newcomer], list(weakest)
            while leaving and not (space.affords(trial) and len(trial) <= self.most):
                trial.remove(leaving.pop(0))
            if space.affords(trial) and len(trial) <= self.most:
                trials.append(self._filled(trial, budget, 1.0))
        return trials

    def _filled(
        self, subset: Subset, budget: float, thrift: float, barred: int = -1, most_added: int = _MOST_STEPS
    ) -> Subset:
        """Add the affordable group with the best gain for its price, for as long as any has a gain."""
        space, subset = replace(self.space, max_cost=budget), list(subset)
        for _ in range(min(most_added, self.most - len(subset))):
            others = space.affordable_beside(subset)
            if not len(others := others[others != barred]) or self.clock.expired():
                break
            merits = self._gains_beside(subset)[others] / self.prices[others] ** thrift
            if merits.max() <= 0 and self._free(subset):
                break
            subset.append(int(others[merits.argmax()]))
        return subset

    def _gains_beside(self, subset: Iterable[int]) -> Floats:
        if (key := tuple(sorted(subset))) not in self._gains:
            self._gains[key] = self.space.zeros()
            if len(others := self.space.without(key)):
                self._gains[key][others] = self.guide.gains(list(key), others)
        return self._gains[key]
