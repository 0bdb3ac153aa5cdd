"""How many columns to keep."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featpick.advice.candidates import MOST_RANKED_COLUMNS
from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.execution import run
from featpick.models.blend import Blend, stand_in
from featpick.models.proxy import Problem, Proxy, standard_error
from featpick.search.race import Lane
from featpick.search.ranking import leading, vote
from featpick.search.refine import Pool, is_stepwise, with_path
from featpick.selectors.base import best_first
from featpick.validation.splits import TooFewRows

MARGIN = 0.005
UNSUPERVISED_MARGIN = 0.1
_MOST_CELLS = 4_000_000
_MOST_PRUNED = 8
_FEWEST_ROWS_TO_PRUNE = 250
_CAUTION = 0.5  # standard errors


@dataclass(frozen=True)
class CurvePoint:
    """One size's result on the inner folds. Losses are shares of the loss by chance."""

    size: int
    score: float | None
    """The metric, for the stand-in model."""
    loss_behind: float
    """The mean paired loss behind the best size."""
    error: float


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
    judge: Proxy, model: Any, lanes: list[Lane], k: int, n_fixed: int, clock: Clock
) -> list[CurvePoint]:
    """Score each size on the race's folds, with the units ordered on each fold's training rows alone."""
    problem = judge.problem
    affordable = n_fixed + max(MOST_RANKED_COLUMNS, _MOST_CELLS // problem.data.n_rows)
    sizes = size_grid(max(1, n_fixed), min(problem.n_units, affordable))
    fewest = len(sizes) // 2 if isinstance(model, str) else 0  # Only the stand-ins are sure to be quick.

    def climb(fold: int) -> list[tuple[Floats, Floats]]:
        if fold and clock.expired():
            return []
        order = _order_in_fold(judge, fold, model, lanes, k, n_fixed, clock)
        points: list[tuple[Floats, Floats]] = []
        for size in sizes:
            if len(points) > fewest and clock.expired():
                break
            points.append(judge.assess(leading(order, n_fixed, size), fold))
        return points

    folds = run(climb, range(len(lanes[0].orders)))
    reached = [fold for fold, points in enumerate(folds) if len(points) == len(folds[0])]
    losses = np.hstack([[point[0] for point in folds[fold]] for fold in reached])
    behind = (losses - losses[losses.mean(axis=1).argmin()]) / problem.null_loss
    rows = np.concatenate([judge.splits[fold].test for fold in reached])
    curve = []
    for step, size in enumerate(sizes[: len(behind)]):
        score = judge.score(rows, np.hstack([folds[fold][step][1] for fold in reached]))
        if problem.data.task == "unsupervised" and size < problem.n_units:
            score = 1 - (1 - score) / (1 - size / problem.n_units)  # The kept columns rebuild themselves.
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
    judge: Proxy, fold: int, model: Any, lanes: list[Lane], k: int, n_fixed: int, clock: Clock
) -> Ints:
    problem = judge.problem
    voters = [lane for lane in lanes if len(lane.orders) > fold]
    votes = vote([lane.orders[fold] for lane in voters], [lane.weight for lane in voters], k)
    training = problem.take(rows=judge.splits[fold].train)
    try:
        path = Pool(training, votes, n_fixed, k).path(
            model, problem.n_units if is_stepwise(model, problem) else 2 * k, clock
        )
    except TooFewRows:
        return best_first(votes)
    return path if is_stepwise(model, problem) else best_first(with_path(votes, path, k))


def smallest_within(curve: list[CurvePoint], margin: float) -> int:
    """Return the smallest size whose loss is within the margin of the best, with room for its error."""
    return next(point.size for point in curve if point.loss_behind + _CAUTION * point.error <= margin)


def prune(
    problem: Problem, model: Any, units: list[int], n_fixed: int, margin: float, clock: Clock
) -> list[int]:
    """Drop from a small subset the units whose absence, all told, stays within the margin.

    The curve rests on orders found in each fold, and the refined subset may do as well with fewer. These
    rows chose the units and so flatter them, which is caution enough.
    """
    if not max(1, n_fixed) < len(units) <= _MOST_PRUNED or problem.evidence < _FEWEST_ROWS_TO_PRUNE:
        return units
    part, kept = problem.take(units=np.array(units)), list(range(len(units)))
    # A model that fits these columns worse would drop and keep them more by chance.
    judge = stand_in(Blend(part).preferred(kept) if model == "auto" else model, part)

    def loss(subset: list[int]) -> float:
        losses = judge.losses_in_time(subset, clock.expired)
        return np.inf if losses is None else float(losses.mean())

    limit, smallest = loss(kept) + margin * judge.problem.null_loss, kept
    # One step past a failure too, since a forest's loss need not rise with every column that goes.
    while len(kept) > max(1, n_fixed, len(smallest) - 2) and not clock.expired():
        smaller = [kept[:place] + kept[place + 1 :] for place in reversed(range(n_fixed, len(kept)))]
        losses = run(loss, smaller)
        kept = smaller[int(np.argmin(losses))]
        smallest = kept if min(losses) <= limit else smallest
    return [units[place] for place in smallest]
