"""From the methods' votes to a subset that suits the model."""

from dataclasses import replace
from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.models.blend import stand_in
from featpick.models.proxy import Problem, Stepwise
from featpick.search.ranking import leading, vote
from featpick.search.stepwise import forward, swap
from featpick.search.surrogate import optimise
from featpick.selectors.base import best_first

_POOL = 300
_POOL_CELLS = 30_000_000
_MOST_STEPS = 128
_MOST_SWAPPED = 40
_FEWEST_SEARCHED = 24
_PATH_SAY = 0.3


class Pool:
    """The units with the most votes, fixed ones first, as a small problem with its own unit numbers."""

    def __init__(self, problem: Problem, votes: Floats, n_fixed: int, k: int) -> None:
        self.n_fixed = n_fixed
        self.order = np.array(leading(best_first(votes), n_fixed, problem.n_units))
        affordable = _POOL_CELLS // problem.targets.size
        self.units = self.order[: max(min(_POOL, affordable), n_fixed + min(2 * k, _MOST_STEPS))]
        self.problem = problem.take(units=self.units)
        self.prices = np.log(votes.max() / votes[self.units])

    def path(self, model: Any, k: int, clock: Clock, *, swaps: bool = False) -> Ints:
        """Order all units: up to ``k`` as the nearest stepwise model picks them, the rest by their votes."""
        smooth = replace(self.problem, metric=replace(self.problem.metric, smooth=True))
        stepper = stand_in(model if model == "naive_bayes" else "linear", smooth)
        assert isinstance(stepper, Stepwise)
        n_steps = min(k, self.n_fixed + _MOST_STEPS, len(self.units))
        chosen = forward(stepper, self.prices, self.n_fixed, n_steps, clock)
        if swaps and k - self.n_fixed <= _MOST_SWAPPED:
            chosen = swap(stepper, chosen, self.prices, self.n_fixed, clock)
        return np.concatenate([self.order[chosen], np.delete(self.order, chosen)])


def is_stepwise(model: Any, problem: Problem) -> bool:
    """Whether a stepwise search optimises the very thing that the user asks for."""
    return model in ("naive_bayes", "linear") and problem.metric.smooth


def refine(
    problem: Problem,
    model: Any,
    votes: Floats,
    rivals: list[Ints],
    k: int,
    n_fixed: int,
    clock: Clock,
    n_trials: int,
) -> list[int]:
    """Return ``k`` units. ``rivals`` are the leading methods' orders, which a dear search starts from."""
    pool = Pool(problem, votes, n_fixed, k)
    if is_stepwise(model, problem):
        return pool.path(model, k, clock, swaps=True)[:k].tolist()
    path = pool.path(model, k, clock.share(0.3))
    votes = with_path(votes, path, k)
    seeds = [leading(order, n_fixed, k) for order in (best_first(votes), path, *rivals)]
    if k - n_fixed > _MOST_SWAPPED or clock.expired():
        return seeds[0]
    order = np.array(leading(best_first(votes), n_fixed, max(3 * k, _FEWEST_SEARCHED)))
    units = np.array(list(dict.fromkeys([*order.tolist(), *(unit for seed in seeds for unit in seed)])))
    place = {unit: position for position, unit in enumerate(units.tolist())}
    judge = stand_in(model, problem.take(units=units))
    starts = [[place[unit] for unit in seed] for seed in seeds]
    chosen = optimise(judge, starts, np.log(votes.max() / votes[units]), n_fixed, n_trials, clock)
    return units[chosen].tolist()


def with_path(votes: Floats, path: Ints, k: int) -> Floats:
    """Let a stepwise model's order vote too."""
    own = vote([path], [1.0], k)
    return votes / votes.sum() + _PATH_SAY * own / own.sum()
