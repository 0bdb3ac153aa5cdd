"""How many columns to keep."""

import math
from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.data.space import SearchSpace, Subset
from featpick.data.sparse import MOST_RANKED_COLUMNS
from featpick.execution import run
from featpick.models.family import ModelFamily
from featpick.models.proxy import Proxy, standard_error
from featpick.search.race import Contender
from featpick.search.ranking import vote
from featpick.search.refine import is_stepwise, stepwise_order, with_path
from featpick.validation.problem import Problem
from featpick.validation.splits import TooFewRows

MARGIN = 0.005
UNSUPERVISED_MARGIN = 0.1
_MOST_CELLS = 4_000_000
_MOST_PRUNED = 8
_FEWEST_ROWS_TO_PRUNE = 250
_CAUTION = 0.5  # standard errors


@dataclass(frozen=True)
class CurvePoint:
    """One size's result on the inner folds. Losses are shares of the null loss."""

    size: int
    score: float | None
    """The metric, for the proxy model."""
    loss_behind: float
    """The mean paired loss behind the best size."""
    error: float


def racing_size(space: SearchSpace) -> int:
    """The size at which methods are compared when none is given."""
    n_forced, usual = len(space.forced), int(np.clip(round(math.sqrt(len(space))), 4, 20))
    return max(1, min(n_forced + usual, (len(space) + n_forced + 1) // 2))


def size_grid(smallest: int, largest: int) -> list[int]:
    """Return sizes that grow by a third at first, and faster once they are large.

    >>> size_grid(1, 30)
    [1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 22, 30]
    """
    sizes = [smallest]
    while sizes[-1] < largest:
        size = sizes[-1]
        following = max(size + 1, size * 4 // 3 if size < 50 else size * 2 if size < 1000 else size * 4)
        sizes.append(following if following * 1.1 < largest or following == size + 1 else largest)
    return sizes


def size_curve(
    proxy: Proxy, model: ModelFamily, contenders: list[Contender], k: int, clock: Clock
) -> list[CurvePoint]:
    """Score each size on the race's folds, with the groups ordered on each fold's training rows alone."""
    problem, space = proxy.problem, proxy.problem.space
    affordable = len(space.forced) + max(MOST_RANKED_COLUMNS, _MOST_CELLS // problem.data.n_rows)
    sizes = size_grid(max(1, len(space.forced)), min(len(space), affordable))
    fewest = 0 if model.is_users else len(sizes) // 2  # Only our proxies are sure to be quick.

    def climb(fold: int) -> list[tuple[Floats, Floats]]:
        if fold and clock.expired():
            return []
        order = _order_in_fold(proxy, fold, model, contenders, k, clock)
        points: list[tuple[Floats, Floats]] = []
        for size in sizes:
            if len(points) > fewest and clock.expired():
                break
            points.append(proxy.evaluate(space.leading(order, size), fold))
        return points

    folds = run(climb, range(len(contenders[0].orders)))
    reached = [fold for fold, points in enumerate(folds) if len(points) == len(folds[0])]
    losses = np.hstack([[point[0] for point in folds[fold]] for fold in reached])
    behind = (losses - losses[losses.mean(axis=1).argmin()]) / problem.null_loss
    rows = np.concatenate([proxy.splits[fold].test for fold in reached])
    curve = []
    for step, size in enumerate(sizes[: len(behind)]):
        score = proxy.score(rows, np.hstack([folds[fold][step][1] for fold in reached]))
        if not problem.data.supervised and size < len(space):
            score = 1 - (1 - score) / (1 - size / len(space))  # The kept columns rebuild themselves.
        curve.append(
            CurvePoint(
                size,
                None if np.isnan(score) else score,
                float(behind[step].mean()),
                standard_error(behind[step]),
            )
        )
    return curve


def _order_in_fold(
    proxy: Proxy, fold: int, model: ModelFamily, contenders: list[Contender], k: int, clock: Clock
) -> Ints:
    problem, space = proxy.problem, proxy.problem.space
    voters = [each for each in contenders if len(each.orders) > fold]
    votes = vote(space, [each.orders[fold] for each in voters], [each.weight for each in voters], k)
    depth = len(space) if is_stepwise(model, problem) else 2 * k
    try:
        path = stepwise_order(problem.on_rows(proxy.splits[fold].train), model, votes, k, depth, clock)
    except TooFewRows:
        return space.by_score(votes)
    return path if is_stepwise(model, problem) else space.by_score(with_path(space, votes, path, k))


def smallest_within(curve: list[CurvePoint], margin: float) -> int:
    """Return the smallest size whose loss is within the margin of the best, with room for its error."""
    return next(point.size for point in curve if point.loss_behind + _CAUTION * point.error <= margin)


def prune(problem: Problem, model: ModelFamily, subset: Subset, margin: float, clock: Clock) -> Subset:
    """Drop from a small subset the groups whose absence, all told, stays within the margin.

    The curve rests on orders found in each fold, and the refined subset may do as well with fewer. These
    rows chose the groups and so flatter them, which is caution enough.
    """
    forced = problem.space.forced
    if (
        not max(1, len(forced)) < len(subset) <= _MOST_PRUNED
        or problem.effective_rows < _FEWEST_ROWS_TO_PRUNE
    ):
        return subset
    # A model that fits these columns worse would drop and keep them more by chance.
    proxy = model.preferred(problem, subset).proxy(problem.narrowed(subset))

    def loss(groups: Subset) -> float:
        losses = proxy.losses_in_time(groups, clock.expired)
        return np.inf if losses is None else float(losses.mean())

    limit, smallest = loss(subset) + margin * proxy.problem.null_loss, subset
    # One step past a failure too, since a forest's loss need not rise with every column that goes.
    while len(subset) > max(1, len(forced), len(smallest) - 2) and not clock.expired():
        smaller = [
            [each for each in subset if each != gone] for gone in reversed(subset) if gone not in forced
        ]
        losses = run(loss, smaller)
        subset = smaller[int(np.argmin(losses))]
        smallest = subset if min(losses) <= limit else smallest
    return smallest
