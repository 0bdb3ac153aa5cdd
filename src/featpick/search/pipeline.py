"""The search, from a problem to its subset: reduce, race, size, refine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featpick.advice.candidates import candidates
from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.cutoff import CutOff
from featpick.data.space import Subset, put_first
from featpick.models.family import ModelFamily
from featpick.search.confirm import confirm_finalist, confirm_size
from featpick.search.costs import bought_in_order, for_the_price, size_for_budget
from featpick.search.curve import Curves
from featpick.search.race import race
from featpick.search.ranking import fold_ballots, pool_votes, vote
from featpick.search.reduce import reduce_for_method, reduce_for_race, rows_to_race, without_twins
from featpick.search.refine import refine, with_orders
from featpick.search.selection import Selection
from featpick.search.single import by_method
from featpick.search.size import MOST_ROUNDS, Size, choose_size, given_size, prune, racing_size
from featpick.validation.problem import Problem
from featpick.validation.splits import TooFewRows

# What the sample's own choice must gain, as a share of the null loss, to overrule the tests on all rows.
_CLEAR_GAIN = 0.01
_MANY_ROWS = 2500


@dataclass(frozen=True)
class Search:
    """What is asked: ``k`` feature groups for a model or, with None, the fewest within ``margin``.

    Everything is learned from the rows of the problem that it is given.
    """

    k: int | None
    model: ModelFamily
    margin: float
    method: Any = "auto"
    knowledge: Any = None
    proxied_by: ModelFamily | None = None
    """The family that searches on behalf of the user's estimator, if it is of a known kind."""
    most_rounds: int = MOST_ROUNDS

    def for_folds(self) -> "Search":
        """Return the search for the outer folds. Their scores are pooled, so each size may be less steady."""
        return replace(self, most_rounds=2)

    def reduce(self, problem: Problem) -> Problem:
        """Shortlist the columns of a very large table, and sample the rows of a long one."""
        if self.method != "auto":
            return reduce_for_method(problem, self.method, self.k)
        return reduce_for_race(problem, self.model, self.k)

    def run(self, problem: Problem, clock: Clock) -> Selection:
        if self.method != "auto":
            selection = by_method(problem.encoded(levels=False), self.method, self.k)
        elif problem.space.costs is not None:
            selection = self._with_costs(problem, clock)
        else:
            model = self.proxied_by or self.model
            sample = problem.sampled(rows_to_race(problem, model)) if self.model.is_users else problem
            sample = without_twins(sample.encoded(), self.k)
            searching = clock.share(0.6) if self.model.is_users else clock
            selection = self._race(sample, model, searching)
            selection = searching.attempt(self._or_by_tests, selection, sample, model, searching) or selection
            if self.proxied_by is not None or sample.data.n_rows < problem.data.n_rows:
                whole = problem.narrowed(sample.space.groups)
                selection = clock.attempt(self._confirmed, selection, whole, clock) or selection
        everything = problem.space.shortlist.order if problem.space.shortlist else problem.space.groups
        return replace(selection, order=put_first(everything, selection.order))

    def _with_costs(self, problem: Problem, clock: Clock) -> Selection:
        """Search blind to the prices among what the budget could buy, and then weigh them."""
        model, k = self.proxied_by or self.model, self.k
        if math.isfinite(problem.space.max_cost):
            problem = problem.narrowed(problem.space.within_reach)
            k = min(k or len(problem.space), size_for_budget(problem.space))
        sample = problem.sampled(rows_to_race(problem, model)) if self.model.is_users else problem
        sample = without_twins(sample.encoded(), None)
        unpriced = replace(sample, space=replace(sample.space, costs=None, max_cost=math.inf))
        blind = replace(self, k=k and min(k, len(sample.space)))._race(unpriced, model, clock.share(0.6))
        blind = replace(blind, loss_margin=blind.loss_margin or self.margin)
        priced = clock.attempt(for_the_price, blind, sample, model, self.k, clock)
        return priced or bought_in_order(blind, sample.space, self.k)

    def _race(self, problem: Problem, model: ModelFamily, clock: Clock) -> Selection:
        if not (found := clock.collect(self._better_and_better(problem, model, clock))):
            raise CutOff
        return found[-1]

    def _better_and_better(self, problem: Problem, model: ModelFamily, clock: Clock) -> Iterator[Selection]:
        """Yield the answer as it stands after each step, in case the next is cut off."""
        space, data = problem.space, problem.data
        methods = candidates(data, model, problem.seed, self.knowledge)
        try:
            proxy = model.proxy(
                problem, problem.splitter.split(data, 3 if self.k or data.n_rows > _MANY_ROWS else 5)
            )
        except TooFewRows as error:
            advised = by_method(problem, methods[0].selector, self.k)
            yield replace(advised, reason=f"{error} So the advice is followed without a race.")
            return

        raced_size = self.k or racing_size(space)
        contenders = race(proxy, methods, raced_size, clock.share(0.45, (0, 0.4)))

        def answer(subset: Subset, votes: Floats, leader: Ints, size: Size) -> Selection:
            return Selection(
                subset,
                put_first(space.by_score(votes), subset),
                contenders[0].candidate.key,
                contenders=tuple(contenders),
                finalists=[space.leading(order, len(subset)) for order in (leader, space.by_score(votes))],
                curve=size.curve,
                null_loss=proxy.problem.null_loss,
                n_rows=data.n_rows,
                loss_margin=size.loss_margin,
            )

        def by_votes(votes: Floats, leader: Ints, size: Size) -> Selection:
            return answer(space.leading(space.by_score(votes), size.k), votes, leader, size)

        votes = vote(space, *fold_ballots(contenders), raced_size)
        yield by_votes(votes, contenders[0].orders[0], Size(raced_size, (), 0, []))

        clock.report("Choosing the size", 0.4)
        curves = Curves(proxy, model, contenders, raced_size)
        size = (
            choose_size(curves, self.margin, self.most_rounds, clock.share(0.5))
            if self.k is None
            else given_size(curves, clock.share(0.3))
        )
        yield by_votes(votes, contenders[0].orders[0], size)

        clock.report("Pooling the leaders' picks", 0.7)
        votes, rivals = pool_votes(problem, contenders, size.k, raced_size, clock)
        if has_eliminated := proxy.has_importances and len(size.orders) > 0:
            votes = with_orders(space, votes, size.orders, size.k)
        yield by_votes(votes, rivals[0], size)

        subset = refine(
            problem,
            model,
            votes,
            rivals,
            size.k,
            clock.share(1, (0.75, 1)),
            thorough=self.k is not None,
            has_eliminated=has_eliminated,
        )
        yield answer(subset, votes, rivals[0], size)
        if self.k is None:
            yield answer(prune(problem, model, subset, size.loss_margin, clock), votes, rivals[0], size)

    def _confirmed(self, selection: Selection, problem: Problem, clock: Clock) -> Selection:
        """Spend a few fits of the user's estimator, on all the rows, on the size or the finalists."""
        try:
            real = self.model.proxy(problem, problem.splitter.split(problem.data, 3))
        except TooFewRows:
            return selection
        if self.k is None:
            subset = confirm_size(real, selection.groups, selection.order, self.margin, clock)
        else:
            subset = confirm_finalist(real, [selection.groups, *selection.finalists], clock)
        return replace(
            selection, groups=subset, order=put_first(selection.order, subset), n_rows=problem.data.n_rows
        )

    def _or_by_tests(
        self, selection: Selection, problem: Problem, model: ModelFamily, clock: Clock
    ) -> Selection:
        """Only all rows can tell a weak column from noise, but the sample sees more kinds of signal."""
        space, shortlist = problem.space, problem.space.shortlist
        if shortlist is None or len(space) < len(shortlist.order) or self.k is None or clock.expired():
            return selection
        sure, chosen = set(shortlist.order[: shortlist.n_sure].tolist()), set(selection.groups)
        if sure <= chosen or chosen <= sure | set(space.forced):
            return selection
        tested = space.leading(shortlist.order, max(len(space.forced) + shortlist.n_sure, self.k))
        rival = self._race(problem.narrowed(np.intersect1d(tested, space.groups)), model, clock.quiet())
        try:
            proxy = model.proxy(problem.narrowed(np.union1d(selection.groups, rival.groups)))
        except TooFewRows:
            return selection
        gain = proxy.loss(rival.groups) - proxy.loss(selection.groups)
        return selection if gain > _CLEAR_GAIN * proxy.problem.null_loss else rival
