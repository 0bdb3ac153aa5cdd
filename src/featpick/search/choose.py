"""The whole choice, from a problem to its subset."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.advice.candidates import MOST_RANKED_COLUMNS, candidates
from featpick.arrays import Ints
from featpick.clock import Clock
from featpick.data.sampling import sample_rows
from featpick.execution import run
from featpick.models.blend import kind_of, stand_in
from featpick.models.proxy import Problem
from featpick.search.plan import Choice, Plan
from featpick.search.race import Lane, race
from featpick.search.ranking import Field, leading, vote
from featpick.search.refine import refine
from featpick.search.single import by_method
from featpick.search.size import prune, size_curve, smallest_within
from featpick.selectors.base import best_first
from featpick.validation.splits import TooFewRows

_CELLS = 4_000_000
_FEWEST_ROWS, _MOST_ROWS = 2000, 10_000
_LEADERS = 4
_TRIALS = 64


def affordable_rows(problem: Problem, model: Any) -> int:
    """The rows that choosing works on. It follows from the table's size, not the clock, so runs repeat."""
    if model == "knn" or not isinstance(model, str):
        return _FEWEST_ROWS
    return int(np.clip(_CELLS // min(problem.data.n_columns, MOST_RANKED_COLUMNS), _FEWEST_ROWS, _MOST_ROWS))


def racing_size(n_units: int, n_fixed: int = 0) -> int:
    """The size at which methods are compared when none is given."""
    return max(1, min(n_fixed + int(np.clip(round(math.sqrt(n_units)), 4, 20)), (n_units + n_fixed + 1) // 2))


def choose(problem: Problem, plan: Plan, clock: Clock) -> Choice:
    """Race, size, pool and refine. Everything is learned from the problem's own rows."""
    if plan.method != "auto":
        return by_method(problem.encoded(levels=False), plan)
    problem = problem.on(
        sample_rows(problem.data, affordable_rows(problem, plan.model), problem.splitter.seed)
    ).encoded()
    data, n_fixed, kind = problem.data, plan.n_fixed, kind_of(plan.model, problem.data.task)
    size = plan.k or racing_size(problem.n_units, n_fixed)
    depth = min(data.n_columns, size + min(2 * size, 20))
    field = candidates(data, kind, problem.splitter.seed, plan.knowledge)
    try:
        judge = stand_in(plan.model, problem, problem.splitter.split(data, 3 if plan.k else 5))
    except TooFewRows as error:
        advised = by_method(problem, replace(plan, method=field[0].selector))
        return replace(advised, reason=f"{error} So the advice is followed without a race.")
    lanes = race(judge, field, size, depth, n_fixed, clock.share(0.45, (0, 0.4)))

    k, curve = plan.k, []
    if k is None:
        clock.report("Choosing the size", 0.4)
        curve = size_curve(judge, plan.model, lanes, size, n_fixed, clock.share(0.5))
        k = smallest_within(curve, plan.margin) if curve[-1].size >= size else size  # Or time ran out.

    clock.report("Pooling the leaders' picks", 0.7)
    everything = Field(problem, depth=k)
    leaders = [lane for lane in lanes[: 1 if clock.expired() else _LEADERS] if lane.weight > 0]

    def rank_all_rows(lane: Lane) -> Ints:
        try:
            return everything.rank(lane.entrant.sized(max(depth, min(k, 60)))).order
        except Exception as error:  # Its order on a fold will do.
            lane.fail(error)
            return lane.orders[0]

    rivals = run(rank_all_rows, leaders)
    ballots = [(order, lane.weight / len(lanes[0].orders)) for lane in lanes for order in lane.orders]
    ballots += [(order, lane.weight) for order, lane in zip(rivals, leaders, strict=True)]
    votes = vote([order for order, _ in ballots], [weight for _, weight in ballots], min(k, 2 * size))
    units = leading(best_first(votes), n_fixed, k)
    if n_fixed < k < problem.n_units:
        # A chosen size lies where the curve is flat, so three models' verdicts are seldom worth their cost.
        n_trials = _TRIALS * 3 // 8 if plan.k is None and plan.model == "auto" else _TRIALS
        units = refine(problem, plan.model, votes, rivals, k, n_fixed, clock.share(1, (0.75, 1)), n_trials)
    if plan.k is None:
        units = prune(problem, plan.model, units, n_fixed, plan.margin, clock)
    return Choice(
        units,
        best_first(votes, picks=units),
        lanes[0].entrant.key,
        lanes=tuple(lanes),
        leader_units=tuple(leading(rivals[0], n_fixed, len(units))),
        curve=tuple(curve),
        n_rows=data.n_rows,
    )
