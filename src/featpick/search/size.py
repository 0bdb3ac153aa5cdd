"""How many columns to keep: the fewest that give up no more than the margin."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from featpick.arrays import Floats, Ints, Mask
from featpick.clock import Clock
from featpick.data.space import SearchSpace, Subset
from featpick.data.sparse import MOST_RANKED_COLUMNS
from featpick.execution import run
from featpick.models.family import ModelFamily
from featpick.search.curve import Curves, Round
from featpick.search.refine import work_of_a_fit
from featpick.stats.evidence import evidence_alone
from featpick.validation.problem import Problem

MARGIN = 0.003
UNSUPERVISED_MARGIN = 0.1
_MOST_CELLS = 4_000_000
# In standard errors. On 27 small tables of the corpus, these give up as much as the margin on average, and
# five seeds differ least in size. The rest of the constants were set on the same tables.
_CAUTION, _SOFTNESS = 0.5, 0.85
_LEAST_POINTS_A_LOSS, _MOST_POINTS_A_LOSS = 0.2, 2
# A gain over the null loss counts as at least this, or as what so many of the tested rows amount to.
_LEAST_GAIN, _ROWS_IN_DOUBT = 0.02, 100
# Rounds go on until the logarithm of the size is known so well, or until they have done so much work.
_STEADY, MOST_ROUNDS, _MOST_TESTED_ROWS = 0.08, 6, 6000
_MOST_WORK = 2_000_000
_MOST_PRUNED, _FEWEST_ROWS_TO_PRUNE, _MOST_ELIMINATED = 12, 250, 100
# In standard errors. At 1, the chance dips of a flat curve passed for humps.
_CLEARLY_WORSE = 2.5
_RELEVANT, _NEARLY_EXACT, _NEAR_COPY = 0.01, 0.05, 0.95


@dataclass(frozen=True)
class CurvePoint:
    """One size's result on the inner folds. Losses are shares of the null loss."""

    size: int
    score: float | None
    """The metric, for the proxy model."""
    loss_behind: float
    """The mean paired loss behind the best size."""
    error: float


class Size(NamedTuple):
    k: int
    curve: tuple[CurvePoint, ...]
    loss_margin: float
    """The margin as a share of the null loss."""
    orders: list[Ints]
    """The order of the groups in each fold."""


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


def choose_size(curves: Curves, margin: float, most_rounds: int, clock: Clock) -> Size:
    """Cross-validate the sizes, and again on other folds for as long as the answer depends on the folds."""
    problem = curves.proxy.problem
    space, n_rows = problem.space, problem.data.n_rows
    affordable = len(space.forced) + max(MOST_RANKED_COLUMNS, _MOST_CELLS // n_rows)
    sizes = size_grid(max(1, len(space.forced)), min(len(space), affordable))
    rounds = [curves.first_round(sizes, clock)]
    sizes = sizes[: len(rounds[0].losses)]
    loss_margin = margin / _points_a_loss(problem, rounds[0])
    can_repeat = problem.data.time is None and not (problem.splitter.is_users or curves.model.is_users)
    work = work_of_a_fit(problem)
    n_rounds = (
        min(most_rounds, math.ceil(min(_MOST_TESTED_ROWS / n_rows, _MOST_WORK / work))) if can_repeat else 1
    )
    while len(rounds) < n_rounds and not (_is_steady(sizes, rounds, loss_margin) or clock.expired()):
        # Sizes far beyond the answer are the dearest to score, and have little say in it.
        reach = np.searchsorted(np.log(sizes), _log_size(sizes, rounds, loss_margin) + math.log(4))
        n_scored = int(max(reach, _mean_losses(rounds).argmin())) + 1
        rounds.append(curves.another_round(len(rounds), sizes[:n_scored], clock))
    k = round(math.exp(_log_size(sizes, rounds, loss_margin))) if sizes[-1] >= curves.k else curves.k
    return Size(
        k, _curve(problem, sizes, rounds), loss_margin, [order for each in rounds for order in each.orders]
    )


def given_size(curves: Curves, clock: Clock) -> Size:
    """The size is the one raced at. A model that tells what it relies on still eliminates down to it."""
    space, k = curves.proxy.problem.space, curves.k
    if not (curves.proxy.has_importances and k < len(space)) or clock.expired():
        return Size(k, (), 0, [])
    return Size(
        k,
        (),
        0,
        curves.first_round(size_grid(k, min(len(space), max(4 * k, _MOST_ELIMINATED))), clock).orders,
    )


def _points_a_loss(problem: Problem, found: Round) -> float:
    """Return what the metric loses near the best size, when the loss rises by the whole null loss."""
    if problem.metric.bounds != (0, 1):
        return 1.0
    if not problem.metric.smooth:
        return problem.null_loss
    best = int(found.losses.mean(axis=1).argmin())
    least_gain = min(_LEAST_GAIN, _ROWS_IN_DOUBT / found.losses.shape[1])
    loss, chance = float(np.clip(found.losses[best].mean(), 1e-3, 1 - least_gain)), problem.null_score
    if not chance < (score := min(found.scores[best], 0.999)):
        return 1.0
    # Near the top, the metric's error is a power of the loss. Near chance, its gain is the loss's root.
    power = math.log((1 - score) / (1 - chance)) / math.log(loss)
    slope = min(power * (1 - score) / loss, (score - chance) / (2 * (1 - loss)))
    steepest = _MOST_POINTS_A_LOSS * math.sqrt(max(1, _LEAST_GAIN / (1 - loss)))
    return float(np.clip(slope, _LEAST_POINTS_A_LOSS, steepest))


def _mean_losses(rounds: list[Round]) -> Floats:
    """Average each step from one size to the next over the rounds that took it."""
    steps = np.full((len(rounds), max(len(each.losses) for each in rounds)), np.nan)
    for own, each in zip(steps, rounds, strict=True):
        own[: len(each.losses)] = np.diff(each.losses.mean(axis=1), prepend=0)
    return np.nanmean(steps, axis=0).cumsum()


def _behind_the_best(rounds: list[Round]) -> tuple[Floats, Floats]:
    """Return each size's loss behind the lowest, and its standard error."""
    means, losses = _mean_losses(rounds), rounds[0].losses
    errors = (losses - losses[means.argmin()]).std(axis=1) / math.sqrt(max(1, losses.shape[1] - 1))
    return means - means.min(), errors


def _noise(rounds: list[Round], margin: float) -> float:
    """Return the usual standard error where the curve is flat; 0 if no size comes near the best."""
    behind, errors = _behind_the_best(rounds)
    near = (behind < 3 * errors + margin) & (errors > 0)
    return float(np.median(errors[near])) if near.any() else 0.0


def _log_size(sizes: list[int], rounds: list[Round], margin: float, shift: float = 0) -> float:
    """Return the logarithm of the size to keep, were the losses so much higher."""
    logs, behind, noise = np.log(sizes), _behind_the_best(rounds)[0], _noise(rounds, margin)
    expected = _expected_log_size(logs, behind, noise, margin, shift)
    # A few columns and nearly all may both be good, while the sizes between them overfit.
    passed = np.append(behind[logs <= expected], np.interp(expected, logs, behind))
    best = int(passed.argmin())
    peak = best + int(passed[best:].argmax())
    if passed[peak] > passed[best] + _CLEARLY_WORSE * noise + margin:
        return _expected_log_size(logs[:peak], behind[:peak] - passed[best], noise, margin, shift)
    return expected


def _expected_log_size(logs: Floats, behind: Floats, noise: float, margin: float, shift: float) -> float:
    """Return the expected logarithm of the smallest size within the margin.

    Where the curve is flat within its noise, the first size to pass would be a lottery. So each step up
    counts by the chance that no smaller size is enough, but by no more than the chance that a larger one is
    any good. The lowest loss is partly luck too, so the best is taken to be a mean of the sizes close to it.
    """
    weights = np.exp(-behind / (margin + noise + 1e-12))
    excess = behind - np.average(behind, weights=weights) + shift + _CAUTION * noise - margin
    too_small = ndtr(excess / math.hypot(_SOFTNESS * noise, margin / 3 + 1e-12))
    best_beyond = np.maximum.accumulate(weights[::-1])[::-1][1:]
    steps_up = np.minimum(np.minimum.accumulate(too_small)[:-1], best_beyond)
    return float(logs[0] + steps_up @ np.diff(logs))


def _is_steady(sizes: list[int], rounds: list[Round], margin: float) -> bool:
    """Whether another round would hardly move the size. Other folds move a loss by about half its error."""
    luck = _noise(rounds, margin) / 2 / math.sqrt(len(rounds))
    return _log_size(sizes, rounds, margin, luck) - _log_size(sizes, rounds, margin, -luck) < 2 * _STEADY


def _curve(problem: Problem, sizes: list[int], rounds: list[Round]) -> tuple[CurvePoint, ...]:
    behind, errors = _behind_the_best(rounds)
    curve = []
    for size, score, lag, error in zip(
        sizes, rounds[0].scores, behind.tolist(), errors.tolist(), strict=True
    ):
        if not problem.data.supervised and size < len(problem.space):
            score = 1 - (1 - score) / (1 - size / len(problem.space))  # The kept columns rebuild themselves.
        curve.append(CurvePoint(size, None if np.isnan(score) else score, lag, error))
    return tuple(curve)


def prune(problem: Problem, model: ModelFamily, subset: Subset, margin: float, clock: Clock) -> Subset:
    """Drop from a small subset the groups that say nothing new, if their absence stays within the margin.

    Beyond a sharp bend in the curve, the expected size holds a few columns of noise, or near copies.
    """
    space, is_small = problem.space, max(1, len(problem.space.forced)) < len(subset) <= _MOST_PRUNED
    if not (is_small and problem.data.supervised):
        return subset
    part = problem.narrowed(subset)
    log_p = np.minimum.reduceat(evidence_alone(part.data), part.starts[:-1])
    # The subset holds the luckiest of all the columns.
    is_idle = log_p > math.log(_RELEVANT / math.sqrt(len(space)))
    is_idle |= _repeats_a_stronger(part, log_p)
    idle = [group for group in part.space.groups[is_idle][::-1].tolist() if group not in space.forced]
    # A model that fits these columns worse would drop and keep them more by chance.
    proxy = model.preferred(problem, subset).proxy(part) if idle else None
    if proxy is None or (whole := proxy.losses_in_time(subset, clock.expired)) is None:
        return subset
    # With few rows, a column's absence is judged by luck, unless the model leaves almost nothing unexplained.
    is_exact = whole.mean() < _NEARLY_EXACT * proxy.problem.null_loss
    if problem.effective_rows < _FEWEST_ROWS_TO_PRUNE and not is_exact:
        return subset

    def loss(groups: Subset) -> float:
        losses = proxy.losses_in_time(groups, clock.expired)
        return np.inf if losses is None else float(np.mean(losses - whole)) / proxy.problem.null_loss

    smallest = subset
    # One step past a failure too, since a forest's loss need not rise with every column that goes.
    while idle and len(subset) > max(1, len(smallest) - 2) and not clock.expired():
        smaller = [[each for each in subset if each != gone] for gone in idle]
        losses = run(loss, smaller)
        subset, _ = smaller[int(np.argmin(losses))], idle.pop(int(np.argmin(losses)))
        smallest = subset if min(losses) <= margin else smallest
    return smallest


def _repeats_a_stronger(problem: Problem, log_p: Floats) -> Mask:
    """Mark each single column that is nearly a copy of one with more evidence."""
    starts = problem.design.starts
    single, firsts = np.diff(starts) == 1, problem.design.matrix[starts[:-1]]
    is_close = np.abs(firsts @ firsts.T) > _NEAR_COPY * problem.data.n_rows
    return single & (is_close & single & (log_p < log_p[:, None])).any(axis=1)
