"""From the methods' votes to a subset that suits the model."""

from dataclasses import replace
from itertools import islice

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.data.space import SearchSpace, Subset, put_first
from featpick.models.family import ModelFamily
from featpick.models.linear import LinearModels
from featpick.models.proxy import Stepwise
from featpick.models.stepwise import forward, swap
from featpick.search.ranking import vote
from featpick.search.surrogate import optimise
from featpick.validation.problem import Problem

# These were set on the tables of benchmarks/quality.py, where larger values gained nothing.
_POOL, _MOST_STEPS, _MOST_SWAPPED, _FEWEST_SEARCHED = 300, 128, 40, 24
_TRIALS, _QUICK_TRIALS = 64, 24
_PATH_WEIGHT, _ELIMINATION_WEIGHT = 0.3, 4.0
_POOL_CELLS = 30_000_000
_MOST_COUNTED, _DEAR_FIT, _FEWEST_TRIALS = 500, 4_000_000, 6


def refine(
    problem: Problem,
    model: ModelFamily,
    votes: Floats,
    rivals: list[Ints],
    k: int,
    clock: Clock,
    *,
    thorough: bool,
    has_eliminated: bool,
) -> Subset:
    """Return ``k`` groups. ``rivals`` are the leading methods' orders, which a dear search starts from."""
    space = problem.space
    if not len(space.forced) < k < len(space):
        return space.leading(space.by_score(votes), k)
    if is_stepwise(model, problem):
        return stepwise_order(problem, model, votes, k, k, clock, swaps=True)[:k].tolist()
    # A chosen size lies where the curve is flat, so once the model has eliminated, little is left to gain.
    if has_eliminated and not thorough:
        return space.leading(space.by_score(votes), k)
    path = stepwise_order(problem, model, votes, k, k, clock.share(0.3))
    votes = with_path(space, votes, path, k)
    seeds = [space.leading(order, k) for order in (space.by_score(votes), path, *rivals)]
    if k - len(space.forced) > _MOST_SWAPPED or clock.expired():
        return seeds[0]
    best_voted = space.leading(space.by_score(votes), max(3 * k, _FEWEST_SEARCHED))
    searched = list(dict.fromkeys([*best_voted, *(group for seed in seeds for group in seed)]))
    n_trials = _TRIALS
    if model.is_blend and not thorough:
        n_trials = _QUICK_TRIALS if work_of_a_fit(problem) <= _DEAR_FIT else _FEWEST_TRIALS
    return optimise(model.proxy(problem.narrowed(searched)), seeds, _prices(votes), n_trials, clock)


def work_of_a_fit(problem: Problem) -> float:
    """Count the cells of the design matrix, up to some hundreds of its columns, for every second class."""
    data = problem.data
    n_terms = len(problem.space) + len(problem.design.matrix) - data.n_columns
    return data.n_rows * min(n_terms, _MOST_COUNTED) * max(1, data.n_classes / 2)


def is_stepwise(model: ModelFamily, problem: Problem) -> bool:
    """Whether a stepwise search optimises the very thing that the user asks for."""
    return model.is_stepwise and problem.metric.smooth


def stepwise_order(
    problem: Problem,
    model: ModelFamily,
    votes: Floats,
    k: int,
    depth: int,
    clock: Clock,
    *,
    swaps: bool = False,
) -> Ints:
    """Order all groups: up to ``depth`` as the nearest stepwise model picks them, the rest by their votes."""
    space, forced, prices = problem.space, problem.space.forced, _prices(votes)
    by_votes = put_first(space.by_score(votes), forced)
    pool = by_votes[
        : max(min(_POOL, _POOL_CELLS // problem.targets.size), len(forced) + min(2 * k, _MOST_STEPS))
    ]
    smooth = replace(problem.narrowed(pool), metric=replace(problem.metric, smooth=True))
    proxy = (model if model.is_stepwise else LinearModels()).proxy(smooth)
    assert isinstance(proxy, Stepwise)
    proxy.is_final, chosen = swaps, list(forced)
    for group, _ in islice(
        forward(proxy, prices), 0 if clock.expired() else min(depth - len(forced), _MOST_STEPS)
    ):
        chosen.append(group)
        if clock.expired():
            break
    if swaps and proxy.can_swap and len(chosen) > len(forced) and depth - len(forced) <= _MOST_SWAPPED:
        chosen = swap(proxy, chosen, prices, clock.expired)
    return put_first(by_votes, chosen)


def with_path(space: SearchSpace, votes: Floats, path: Ints, k: int) -> Floats:
    """Let a stepwise model's order vote too."""
    own = vote(space, [path], [1.0], k)
    return votes / votes.sum() + _PATH_WEIGHT * own / own.sum()


def with_orders(space: SearchSpace, votes: Floats, orders: list[Ints], k: int) -> Floats:
    """Let the orders in which the model itself eliminated groups, fold by fold, outvote the methods."""
    own = vote(space, orders, [1.0] * len(orders), k)
    return votes / votes.sum() + _ELIMINATION_WEIGHT * own / own.sum()


def _prices(votes: Floats) -> Floats:
    """The nats of evidence that each group must bring beyond the best-voted one."""
    return np.log(votes.max() / np.maximum(votes, 1e-300))
