"""What a selection scores on rows that took no part in it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from featpick.clock import Clock
from featpick.data.space import Subset
from featpick.models.family import ModelFamily
from featpick.search.reduce import baseline
from featpick.validation.nested import OuterFolds
from featpick.validation.stability import stability


@dataclass(frozen=True)
class Score:
    """What a model scores on rows that took no part in any choice.

    A figure is None if it is undefined on this table, or if the run was stopped before it.
    """

    metric: str
    selected: float | None = None
    interval: tuple[float, float] | None = None
    """The 90% interval of ``selected``."""
    all_columns: float | None = None
    """With every column that was not set aside."""
    random_subset: float | None = None
    chance: float | None = None
    p_value: float | None = None
    """Of the test that ``selected`` beats chance."""
    model: str | None = None
    """The kind of model: the one asked for, the one that the rows prefer, or "estimator"."""
    estimator: str | None = None
    """That model, as scikit-learn code."""
    folds: int = 0
    rows: int = 0
    """The rows that were cross-validated: on a large table, a sample."""
    scale: str = "original"
    """What was predicted and scored: the target as it is or, if its tail is heavy, its "log" or "rank"."""
    positive: str | None = None
    """The class that the metric looks for, if that makes a difference."""
    other_split: float | None = None
    """If a question asks whether a column names subjects, the score with the other answer."""


def score_selection(
    folds: OuterFolds, model: ModelFamily, subsets: list[Subset], chosen: Subset, clock: Clock
) -> Score:
    """Score each fold's own subset on its test rows, beside all columns, a random subset and chance."""
    whole, metric = folds.whole, folds.whole.metric
    score = Score(metric.name, scale=folds.scored.data.target.scale, positive=metric.positive)
    if not subsets:
        return score
    clock.report("Scoring on unseen rows", 0)
    held_out, models = folds.held_out, folds.preferred(model, subsets)
    predictions = folds.predict(subsets, models)
    assert predictions is not None
    selected, error = held_out.score(predictions), held_out.error(held_out.resampled(predictions))
    steadiness = stability(subsets, len(whole.space))
    leaves_nothing = not whole.data.supervised and len(chosen) == len(whole.space)

    clock.report("Scoring on unseen rows", 1 / 3)
    all_columns = score_all_columns(folds, model, clock)
    clock.report("Scoring on unseen rows", 2 / 3)
    rng = np.random.default_rng(whole.seed)
    drawn = [whole.space.leading(rng.permutation(whole.space.free), len(subset)) for subset in subsets]
    commonest = max(models, key=models.count)
    assert isinstance(commonest, ModelFamily)
    return replace(
        score,
        selected=defined(selected),
        interval=held_out.interval(selected, error, steadiness) if np.isfinite(selected + error) else None,
        all_columns=all_columns,
        random_subset=_scored(folds, drawn, models, clock),
        chance=defined(held_out.chance(predictions)),
        p_value=None if leaves_nothing else held_out.p_value(predictions),
        model=commonest.key,
        estimator=_as_code(commonest.estimator(whole.narrowed(chosen))) if whole.data.supervised else None,
        folds=len(subsets),
        rows=folds.problem.data.n_rows,
    )


def score_all_columns(folds: OuterFolds, model: ModelFamily, clock: Clock) -> float | None:
    """All columns get the model that suits them, or selection would look better than it is."""
    if clock.expired():
        return None
    return score_subsets(
        folds, model, [baseline(folds.training(fold)) for fold in range(len(folds.splits))], clock
    )


def score_subsets(folds: OuterFolds, model: ModelFamily, subsets: list[Any], clock: Clock) -> float | None:
    return _scored(folds, subsets, folds.preferred(model, subsets), clock) if subsets else None


def _scored(folds: OuterFolds, subsets: list[Any], models: list[Any], clock: Clock) -> float | None:
    predictions = folds.predict(subsets, models, clock)
    return None if predictions is None else defined(folds.held_out.score(predictions))


def _as_code(estimator: Any) -> str:
    # scikit-learn's own text is cut short unless it is asked not to be.
    is_standard = type(estimator).__repr__ is BaseEstimator.__repr__
    with config_context(print_changed_only=True):
        return " ".join((estimator.__repr__(N_CHAR_MAX=10_000) if is_standard else repr(estimator)).split())


def defined(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
