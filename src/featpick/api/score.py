"""What a selection scores on rows that took no part in it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from featpick.arrays import Floats
from featpick.clock import Clock
from featpick.data.space import Groups, Subset
from featpick.models.estimator import OwnEstimator
from featpick.models.family import ModelFamily
from featpick.search.reduce import baseline
from featpick.validation.intervals import HeldOut
from featpick.validation.metrics import MeanOfTargets
from featpick.validation.nested import Model, OuterFolds
from featpick.validation.stability import stability

# With fewer rows, the interval is wide enough without it, and the learning curve is mostly noise.
_FEWEST_HALVED, _MOST_EXTRAPOLATED = 500, 3
_FOR_A_BETTER_SUBSET = 1.5  # More rows also choose better. Set on 18 tables of benchmarks/coverage.py.


@dataclass(frozen=True)
class TargetScore:
    """One of several targets. Its figures are those of `Score`, on the test ``rows`` that have it."""

    name: str
    selected: float | None
    interval: tuple[float, float] | None
    all_columns: float | None
    rows: int


@dataclass(frozen=True)
class Score:
    """What a model scores on rows that took no part in any choice.

    A figure is None if it is undefined on this table, or if the run was stopped before it.

    Attributes
    ----------
    metric : str
        The name of the metric.
    selected : float or None
        The score with the kept columns.
    interval : tuple of float or None
        The 90% interval of ``selected``; after cross-validation, of its value on as many new rows.
    all_columns : float or None
        The score with every column that was not set aside.
    difference_interval : tuple of float or None
        The 90% interval of ``selected - all_columns``.
    random_subset, chance : float or None
        The score of as many columns drawn at random, and the score to expect by chance.
    covariates_alone, forced_alone : float or None
        The score with only the covariates, and with those and the columns that were kept on request.
    p_value : float or None
        Of the test that ``selected`` beats chance or, with covariates, adds to them.
    model : str or None
        The kind of model: the one asked for, the one that the rows prefer, or "estimator".
    estimator : str or None
        That model, as scikit-learn code.
    folds, rows : int
        The number of outer folds, and of the rows in them. On a large table those are a sample.
    scale : str
        What was predicted and scored: the "original" target or, if its tail is heavy, its "log" or "rank".
    positive : str or None
        The class that the metric looks for, if that makes a difference.
    other_split : float or None
        If a question asks whether the rows are related, the score with the other answer.
    by_target : tuple of TargetScore
        Of several targets, each one's ``name``, ``selected``, ``interval``, ``all_columns`` and ``rows``. The
        overall ``selected`` is their mean.
    """

    metric: str
    selected: float | None = None
    interval: tuple[float, float] | None = None
    all_columns: float | None = None
    random_subset: float | None = None
    chance: float | None = None
    p_value: float | None = None
    model: str | None = None
    estimator: str | None = None
    folds: int = 0
    rows: int = 0
    scale: str = "original"
    positive: str | None = None
    other_split: float | None = None
    difference_interval: tuple[float, float] | None = None
    covariates_alone: float | None = None
    forced_alone: float | None = None
    by_target: tuple[TargetScore, ...] = ()


def score_selection(
    folds: OuterFolds,
    model: ModelFamily,
    subsets: list[Subset],
    chosen: Subset,
    covariates: Groups,
    clock: Clock,
) -> tuple[Score, Floats | None]:
    """Score each fold's own subset on its test rows, beside all columns, a random subset and chance.

    Return also the predictions. The figures that the clock cuts off are left out, and so are such folds.
    """
    whole = folds.whole
    score = Score(whole.metric.name, scale=folds.scored.data.target.scale, positive=whole.metric.positive)
    if subsets:
        clock.report("Scoring on unseen rows", 0)
    found = folds.predict_in_time(subsets, model, clock.share(0.6))
    if not found:
        return score, None
    models, predictions = [own for own, _ in found], np.vstack([own for _, own in found])
    del found
    commonest = max(models, key=models.count)
    assert isinstance(commonest, ModelFamily)
    first = whole.narrowed(chosen).parts()[0][0]
    score = replace(
        score,
        selected=_scored(folds, predictions),
        folds=len(models),
        model=commonest.key,
        estimator=_as_code(commonest.estimator(first)) if whole.data.supervised else None,
        rows=folds.problem.data.n_rows,
    )
    fuller = _fuller_scores(
        score, folds, model, subsets[: len(models)], models, predictions, covariates, clock
    )
    score = [score, *clock.collect(fuller)][-1]
    if len(covariates) and score.p_value is not None and len(chosen) <= len(covariates):
        score = replace(score, p_value=1.0)
    is_tested = whole.data.supervised or len(chosen) < len(whole.space)
    return score if is_tested else replace(score, p_value=None), predictions


def _fuller_scores(
    score: Score,
    folds: OuterFolds,
    model: ModelFamily,
    subsets: list[Subset],
    models: list[Model],
    predictions: Floats,
    covariates: Groups,
    clock: Clock,
) -> Iterator[Score]:
    """Add to the score of the ``predictions`` one figure after another, the most needed first."""
    whole, space, held_out, n_folds = folds.whole, folds.whole.space, folds.held_out, len(subsets)
    steadiness = stability(subsets, len(space))
    own = score_predictions(held_out, predictions, None, steadiness)
    score = replace(own, model=score.model, estimator=score.estimator, rows=score.rows)
    if len(covariates):
        yield replace(score, p_value=None)
        alone = folds.predict([covariates] * n_folds, folds.preferred(model, [covariates] * n_folds))
        # Any further column changes how a model fits the covariates, so shuffled ones must be beaten too.
        shuffled = folds.with_shuffled(subsets, covariates).predict(subsets, list(map(_on_numbers, models)))
        p_value = held_out.p_value(predictions, [each for each in (alone, shuffled) if each is not None])
        score = replace(score, covariates_alone=_scored(folds, alone), p_value=p_value)
    yield score

    clock.report("Scoring on unseen rows", 1 / 3)
    if (of_all := predict_all_columns(folds, model, clock)) is not None:
        yield (score := _beside_all_columns(score, held_out, predictions, of_all))
    del of_all

    clock.report("Scoring on unseen rows", 2 / 3)
    rng = np.random.default_rng(whole.seed)
    drawn = [space.leading(rng.permutation(space.free), len(subset)) for subset in subsets]
    yield (score := replace(score, random_subset=_scored(folds, folds.predict(drawn, models, clock))))
    if score.interval is not None and (
        gain := _gain_from_all_rows(folds, subsets, models, predictions, clock)
    ):
        score = replace(
            score, interval=(score.interval[0], min(score.interval[1] + gain, whole.metric.bounds[1]))
        )
    yield score
    if len(space.forced) > len(covariates):
        yield replace(score, forced_alone=score_subsets(folds, model, [space.forced] * n_folds, clock))


def _gain_from_all_rows(
    folds: OuterFolds, subsets: list[Subset], models: list[Model], predictions: Floats, clock: Clock
) -> float:
    """Guess what a model gains from the rows that a fold lacks, by what it loses without half its own."""
    data, n_trained = folds.whole.data, np.mean([len(split.train) for split in folds.splits])
    if (
        not data.supervised
        or data.time is not None
        or min(len(split.train) for split in folds.splits) < _FEWEST_HALVED
    ):
        return 0.0
    halved = _scored(folds, folds.with_half_the_training().predict(subsets, models, clock))
    a_doubling = 0.0 if halved is None else max(0.0, folds.held_out.score(predictions) - halved)
    return _FOR_A_BETTER_SUBSET * a_doubling * math.log2(min(data.n_rows / n_trained, _MOST_EXTRAPOLATED))


def score_predictions(
    held_out: HeldOut, own: Floats, of_all: Floats | None, steadiness: float | None = None
) -> Score:
    """Score the predictions from the selected columns, beside those from all columns."""
    selected, error = held_out.score(own), held_out.error(held_out.resampled(own))
    score = Score(
        held_out.metric.name,
        defined(selected),
        held_out.interval(selected, error, steadiness) if np.isfinite(selected + error) else None,
        chance=defined(held_out.chance(own)),
        p_value=held_out.p_value(own),
        folds=len(held_out.splits),
        scale=held_out.data.target.scale,
        positive=held_out.metric.positive,
        by_target=tuple(_by_target(held_out, own, steadiness)),
    )
    return score if of_all is None else _beside_all_columns(score, held_out, own, of_all)


def _beside_all_columns(score: Score, held_out: HeldOut, own: Floats, of_all: Floats) -> Score:
    whole = held_out.score(of_all)
    lead = held_out.score(own) - whole
    reach = held_out.reach(held_out.error(held_out.resampled(own) - held_out.resampled(of_all)))
    by_target = (
        replace(each, all_columns=defined(alone.score(of_all)))
        for each, alone in zip(score.by_target, _of_each_target(held_out), strict=True)
    )
    bounds = (lead - reach, lead + reach) if np.isfinite(lead + reach) else None
    return replace(score, all_columns=defined(whole), difference_interval=bounds, by_target=tuple(by_target))


def _by_target(held_out: HeldOut, own: Floats, steadiness: float | None) -> Iterator[TargetScore]:
    for alone, (name, _, known) in zip(_of_each_target(held_out), held_out.data.target.parts(), strict=False):
        selected, error = alone.score(own), alone.error(alone.resampled(own))
        bounds = alone.interval(selected, error, steadiness) if np.isfinite(selected + error) else None
        yield TargetScore(name, defined(selected), bounds, None, int(np.isin(alone.rows, known).sum()))


def _of_each_target(held_out: HeldOut) -> Iterator[HeldOut]:
    if isinstance(mean := held_out.metric.score, MeanOfTargets):
        for t in range(len(mean.metrics)):
            yield replace(held_out, metric=replace(held_out.metric, score=partial(mean.of_one, t)))


def predict_all_columns(folds: OuterFolds, model: ModelFamily, clock: Clock) -> Floats | None:
    """All columns get the model that suits them, or selection would look better than it is."""
    if clock.expired():
        return None
    subsets = [baseline(folds.training(fold)) for fold in range(len(folds.splits))]
    return folds.predict(subsets, folds.preferred(model, subsets), clock)


def score_subsets(
    folds: OuterFolds, model: ModelFamily, subsets: Sequence[Groups], clock: Clock
) -> float | None:
    return _scored(folds, folds.predict(subsets, folds.preferred(model, subsets), clock)) if subsets else None


def _scored(folds: OuterFolds, predictions: Floats | None) -> float | None:
    return None if predictions is None else defined(folds.held_out.score(predictions))


def _on_numbers(model: Model) -> Model:
    """The user's own table does not hold the shuffled cells."""
    return OwnEstimator(model.model, 0) if isinstance(model, OwnEstimator) else model


def _as_code(estimator: Any) -> str:
    # scikit-learn's own text is cut short unless it is asked not to be.
    is_standard = type(estimator).__repr__ is BaseEstimator.__repr__
    with config_context(print_changed_only=True):
        return " ".join((estimator.__repr__(N_CHAR_MAX=10_000) if is_standard else repr(estimator)).split())


def defined(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
