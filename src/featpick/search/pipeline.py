"""The search, from a problem to its subset: reduce, race, size, refine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featpick.advice.candidates import candidates
from featpick.clock import Clock
from featpick.data.space import put_first
from featpick.models.family import ModelFamily
from featpick.search.race import race
from featpick.search.ranking import pool_votes
from featpick.search.reduce import reduce_for_method, reduce_for_race
from featpick.search.refine import refine
from featpick.search.selection import Selection
from featpick.search.single import by_method
from featpick.search.size import prune, racing_size, size_curve, smallest_within
from featpick.validation.problem import Problem
from featpick.validation.splits import TooFewRows

# What the sample's own choice must gain, as a share of the null loss, to overrule the tests on all rows.
_CLEAR_GAIN = 0.01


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

    def reduce(self, problem: Problem) -> Problem:
        """Shortlist the columns of a very large table, and sample the rows of a long one."""
        if self.method == "auto":
            return reduce_for_race(problem, self.model, self.k)
        return reduce_for_method(problem, self.method, self.k)

    def run(self, problem: Problem, clock: Clock) -> Selection:
        if self.method != "auto":
            selection = by_method(problem.encoded(levels=False), self.method, self.k)
        else:
            problem = problem.encoded()
            selection = self._or_by_tests(self._race(problem, clock), problem, clock)
        shortlist = problem.space.shortlist
        return (
            replace(selection, order=put_first(shortlist.order, selection.order)) if shortlist else selection
        )

    def _race(self, problem: Problem, clock: Clock) -> Selection:
        space, model = problem.space, self.model
        methods = candidates(problem.data, model, problem.seed, self.knowledge)
        try:
            proxy = model.proxy(problem, problem.splitter.split(problem.data, 3 if self.k else 5))
        except TooFewRows as error:
            advised = by_method(problem, methods[0].selector, self.k)
            return replace(advised, reason=f"{error} So the advice is followed without a race.")

        raced_size = self.k or racing_size(space)
        contenders = race(proxy, methods, raced_size, clock.share(0.45, (0, 0.4)))

        k, curve = self.k, []
        if k is None:
            clock.report("Choosing the size", 0.4)
            curve = size_curve(proxy, model, contenders, raced_size, clock.share(0.5))
            k = smallest_within(curve, self.margin) if curve[-1].size >= raced_size else raced_size

        clock.report("Pooling the leaders' picks", 0.7)
        votes, rivals = pool_votes(problem, contenders, k, raced_size, clock)
        subset = refine(
            problem, model, votes, rivals, k, clock.share(1, (0.75, 1)), thorough=self.k is not None
        )
        if self.k is None:
            subset = prune(problem, model, subset, self.margin, clock)
        return Selection(
            subset,
            put_first(space.by_score(votes), subset),
            contenders[0].candidate.key,
            contenders=tuple(contenders),
            leaders_own=tuple(space.leading(rivals[0], len(subset))),
            curve=tuple(curve),
            null_loss=proxy.problem.null_loss,
            n_rows=problem.data.n_rows,
        )

    def _or_by_tests(self, selection: Selection, problem: Problem, clock: Clock) -> Selection:
        """Only all rows can tell a weak column from noise, but the sample sees more kinds of signal."""
        space, shortlist = problem.space, problem.space.shortlist
        if shortlist is None or len(space) < len(shortlist.order) or self.k is None or clock.expired():
            return selection
        sure, chosen = set(shortlist.order[: shortlist.n_sure].tolist()), set(selection.groups)
        if sure <= chosen or chosen <= sure | set(space.forced):
            return selection
        tested = space.leading(shortlist.order, max(len(space.forced) + shortlist.n_sure, self.k))
        rival = self._race(problem.narrowed(np.sort(tested)), clock.quiet())
        try:
            proxy = self.model.proxy(problem.narrowed(np.union1d(selection.groups, rival.groups)))
        except TooFewRows:
            return selection
        gain = proxy.loss(rival.groups) - proxy.loss(selection.groups)
        return selection if gain > _CLEAR_GAIN * proxy.problem.null_loss else rival
