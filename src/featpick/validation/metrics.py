"""Scores of held-out predictions; higher is better.

Predictions have a row for each test row: the class probabilities, or the one predicted number. Without a
target they are the squared error in rebuilding the dropped columns, and that of guessing their means. For
survival they are a risk. Of several targets they stand side by side, two classes giving only the second.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from featpick.arrays import Array, Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import draw_by_weight
from featpick.data.several import Several
from featpick.errors import InputError, Option, unknown_name
from featpick.kernels.concordance import concordant_pairs
from featpick.stats.survey import ranks
from featpick.validation.guard import foreign_code

FEWEST_ROWS_A_CLASS = 5

# Metrics that count every row alike. The others ask for the rare classes to be got right too.
_UNBALANCED = ("accuracy", "top_k_accuracy", "zero_one_loss", "hamming_loss")
_UNBALANCED_PARTS = ("log_loss", "brier", "_micro", "_weighted")
# Squared error (the Brier score, for classes) ranks subsets as these do, with much less noise.
_SMOOTH = (
    *("accuracy", "balanced_accuracy", "neg_log_loss", "neg_brier_score"),
    *("roc_auc", "roc_auc_ovo", "roc_auc_ovr"),
    *("r2", "explained_variance", "neg_mean_squared_error", "neg_root_mean_squared_error"),
)
_SHARES = ("accuracy", "average_precision", "balanced_accuracy", "f1", "precision", "recall", "roc_auc")
_EXPLAINED = ("r2", "explained_variance")
_FOR_NUMBERS = (*_EXPLAINED, "_error", "_deviance", "_pinball", "_pinball_loss", "_tweedie")
_LEAST_PREDICTION = 0.05  # of the mean one, for metrics that take a logarithm


@dataclass(frozen=True, eq=False)
class Metric:
    """``score(y, predictions, weights)`` is NaN where the metric is undefined on those rows."""

    name: str
    score: Callable[[Array, Floats, Floats], float]
    balanced: bool
    """Whether models should weigh the classes equally."""
    smooth: bool
    """Whether squared error may stand in for it while choosing."""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    of_labels: bool = False
    """Whether it looks at the predicted classes alone."""
    of_margins: bool = False
    """Whether it needs a decision function, which it reads off the probabilities as their log-odds."""
    in_original_units: bool = True
    """Whether a rescaled target is scored in the user's own units all the same."""
    positive: str | None = None
    """The class that it looks for, if that makes a difference."""
    parts: tuple["Metric", ...] = ()
    """Of several targets, the metric of each. The score is their mean."""

    @property
    def sees_only_order(self) -> bool:
        """Whether it is blind to how well the probabilities are calibrated."""
        return self.name.startswith("roc_auc") and not self.parts

    @classmethod
    def of(cls, scoring: Any, data: Dataset, positive: Any = None, *, own_model: bool = False) -> "Metric":
        """Accept None, the name of a scikit-learn scorer, or a scorer."""
        positive_class = positive_class_of(data, positive)
        if not data.supervised:
            if scoring not in (None, "reconstruction_r2"):
                raise InputError(
                    "Without a target, the only score is how well the other columns are rebuilt."
                )
            return cls("reconstruction_r2", _rebuilt_share, False, True, _bounds("r2"))
        if isinstance(data.target, Several):
            return cls._of_several(scoring or data.target.default_scoring, data)
        if data.target.default_scoring == CONCORDANCE.name:
            if scoring not in (None, CONCORDANCE.name):
                raise InputError(
                    "For survival, the only ", Option("scoring"), " is 'concordance': Harrell's C."
                )
            return CONCORDANCE
        if scoring is None and data.target.original is not None:
            return (
                SPEARMAN if own_model else cls("r2", _r2, False, True, _bounds("r2"), in_original_units=False)
            )
        classifying, data = data.n_classes > 0, data.restored()
        own = _FOR_CLASSES if classifying else {"r2": _r2}
        if scoring is None:
            scoring = data.target.default_scoring
        if isinstance(scoring, str):
            if scoring not in get_scorer_names():
                raise unknown_name("scoring", scoring, get_scorer_names())
            if classifying and is_for_regression(scoring):
                raise InputError(f"The scoring {scoring!r} does not suit this target: it is for regression.")
            name = scoring
            score = own.get(name) or _Scorer.tried(get_scorer(name), name, data, positive_class)
        elif callable(scoring):
            name = getattr(getattr(scoring, "_score_func", scoring), "__name__", "custom")
            try:  # The user's own scorer may know the labels, unless the user has named another class.
                score = _Scorer.tried(scoring, name, data, None if positive is None else positive_class)
            except InputError:
                score = _Scorer.tried(scoring, name, data, positive_class if positive is None else None)
        else:
            raise InputError(
                Option("scoring"),
                f" must be the name of a scikit-learn scorer, or a scorer, not {scoring!r}.",
            )
        by_row = name.removesuffix("_score") in _UNBALANCED or any(part in name for part in _UNBALANCED_PARTS)
        metric = cls(name, score, classifying and not by_row, scoring in _SMOOTH, _bounds(scoring))
        if not isinstance(score, _Scorer):
            return replace(metric, of_labels=name.endswith("accuracy"))
        sought = None if score.positive is None or score.is_symmetric else data.target.classes[score.positive]
        metric = replace(metric, of_labels=score.of_labels, of_margins=score.of_margins)
        return replace(metric, positive=None if sought is None else str(sought))

    @classmethod
    def _of_several(cls, scoring: Any, data: Dataset) -> "Metric":
        """The search lowers the squared error of all outputs, whichever metric is reported."""
        views = (
            data.with_target(own).take(known if len(known) else None) for _, own, known in data.target.parts()
        )
        parts = tuple(replace(cls.of(scoring, view), smooth=True) for view in views)
        assert isinstance(data.target, Several)
        score = MeanOfTargets(parts, data.target.starts, tuple(map(len, data.target.levels)))
        return cls(parts[0].name, score, False, True, parts[0].bounds, parts=parts)


@dataclass(frozen=True, eq=False)
class MeanOfTargets:
    """Score each of several targets on the rows that have it, and average those that are defined."""

    metrics: tuple[Metric, ...]
    starts: Ints
    n_classes: tuple[int, ...]

    def __call__(self, y: Floats, predictions: Floats, weights: Floats) -> float:
        scores = np.array([self.of_one(t, y, predictions, weights) for t in range(len(self.metrics))])
        return float(scores[np.isfinite(scores)].mean()) if np.isfinite(scores).any() else math.nan

    def of_one(self, t: int, y: Floats, predictions: Floats, weights: Floats) -> float:
        if not (known := np.isfinite(y[:, t])).any():
            return math.nan
        own, truth = predictions[known, self.starts[t] : self.starts[t + 1]], y[known, t]
        own = np.hstack([1 - own, own]) if self.n_classes[t] == 2 else own
        return self.metrics[t].score(
            truth.astype(np.int32) if self.n_classes[t] else truth, own, weights[known]
        )


def is_for_regression(scoring: Any) -> bool:
    """Whether a scikit-learn scorer, or its name, is one of those for numbers."""
    name = (
        scoring
        if isinstance(scoring, str)
        else getattr(getattr(scoring, "_score_func", None), "__name__", "")
    )
    return name.removesuffix("_score").endswith(_FOR_NUMBERS)


def positive_class_of(data: Dataset, asked: Any) -> int | None:
    """Of two classes: the one asked for, or else 1 or true, or else the rarer."""
    labels = data.target.classes
    if len(labels) != 2:
        if asked is not None:
            raise InputError(Option("positive"), f" must be one of two classes, but {data.target.reason}.")
        return None
    spelled = [str(label) for label in labels]
    if asked is None:
        ones = [label.strip().casefold() in ("1", "1.0", "true") for label in spelled]
        counts = np.bincount(data.y, minlength=2)
        return ones.index(True) if any(ones) else int(counts[1] <= counts[0])
    for matches in (
        [label == asked for label in labels],
        [label.casefold() == str(asked).casefold() for label in spelled],
    ):
        if any(matches):
            return matches.index(True)
    raise unknown_name("class", asked, spelled)


def _bounds(scoring: Any) -> tuple[float, float]:
    """The range of a scikit-learn scorer. The name of the user's own says nothing."""
    name = scoring if isinstance(scoring, str) else ""
    if name.startswith(_SHARES):
        return 0.0, 1.0
    return -math.inf, 0.0 if name.startswith("neg_") else 1.0 if name in _EXPLAINED else math.inf


def _accuracy(y: Ints, predictions: Floats, weights: Floats) -> float:
    return float((predictions.argmax(axis=1) == y) @ weights / weights.sum())


def _balanced_accuracy(y: Ints, predictions: Floats, weights: Floats) -> float:
    totals = np.bincount(y, weights)
    right = np.bincount(y, weights * (predictions.argmax(axis=1) == y))
    return float(np.mean(right[totals > 0] / totals[totals > 0])) if np.count_nonzero(totals) > 1 else np.nan


def _roc_auc(y: Ints, predictions: Floats, weights: Floats) -> float:
    """The area under the ROC curve; with more than two classes, the mean of each against the rest."""
    present = np.flatnonzero(np.bincount(y, weights))
    if len(present) < 2:
        return np.nan
    classes = present[-1:] if predictions.shape[1] == 2 else present
    return float(np.mean([area_under_roc(y == c, predictions[:, c], weights) for c in classes]))


def area_under_roc(positive: Array, scores: Floats, weights: Floats) -> float:
    rank = np.unique(scores, return_inverse=True)[1]
    hits, misses = np.bincount(rank, weights * positive), np.bincount(rank, weights * ~positive)
    return float(hits @ (np.cumsum(misses) - misses / 2) / (hits.sum() * misses.sum()))


def _neg_log_loss(y: Ints, predictions: Floats, weights: Floats) -> float:
    right = np.maximum(predictions[np.arange(len(y)), y], np.finfo(float).eps)
    return float(np.log(right) @ weights / weights.sum())


def _r2(y: Floats, predictions: Floats, weights: Floats) -> float:
    spread = np.square(y - y @ weights / weights.sum()) @ weights
    return float(1 - np.square(y - predictions[:, 0]) @ weights / spread) if spread > 0 else np.nan


def _spearman(y: Floats, predictions: Floats, weights: Floats) -> float:
    products = np.cov(ranks(np.array([y, predictions[:, 0]])), aweights=weights, ddof=0)
    spreads = products[0, 0] * products[1, 1]
    return float(products[0, 1] / math.sqrt(spreads)) if spreads > 1e-9 else 0.0


def _concordance(y: Array, predictions: Floats, weights: Floats) -> float:
    """Harrell's C: of the pairs in which one row surely outlives the other, the share with the lower risk."""
    order = np.lexsort((y["event"], -y["time"]))
    risks = np.unique(predictions[:, 0], return_inverse=True)[1]
    right, pairs = concordant_pairs(y["time"][order], y["event"][order], risks[order], weights[order])
    return right / pairs if pairs > 0 else math.nan


def _rebuilt_share(_: Array, predictions: Floats, weights: Floats) -> float:
    error, spread = weights @ predictions
    return float(1 - error / spread) if spread > 0 else 1.0


SPEARMAN = Metric("spearman", _spearman, False, False, (-1.0, 1.0))
CONCORDANCE = Metric("concordance", _concordance, False, True, (0.0, 1.0))

_FOR_CLASSES: dict[str, Callable[[Array, Floats, Floats], float]] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "neg_log_loss": _neg_log_loss,
    "roc_auc": _roc_auc,
    "roc_auc_ovr": _roc_auc,
}


class _RecordedClassifier(ClassifierMixin, BaseEstimator):
    """Lets a scorer see stored predictions: they are handed to it in place of X."""

    gave_probabilities = False

    def knowing(self, classes: Array) -> Self:
        self.classes_ = classes
        return self

    def predict_proba(self, X: Floats) -> Floats:
        self.gave_probabilities = True
        return X

    def predict(self, X: Floats) -> Array:
        return self.classes_[X.argmax(axis=1)]


class _RecordedMargins(_RecordedClassifier):
    """Only for scorers that insist: those that take either would prefer margins to the probabilities."""

    def decision_function(self, X: Floats) -> Floats:
        logs = np.log(np.maximum(self.predict_proba(X), np.finfo(float).tiny))
        return logs[:, 1] - logs[:, 0] if X.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)


class _RecordedRegressor(RegressorMixin, BaseEstimator):
    def predict(self, X: Floats) -> Floats:
        return X[:, 0]


@dataclass(frozen=True, eq=False)
class _Scorer:
    """A scikit-learn scorer, applied to predictions and the user's own class labels."""

    scorer: Any
    classes: Array | None
    positive: int | None = None
    """If given, the scorer sees this class as 1 and the other as 0."""
    takes_weights: bool = True
    takes_negatives: bool = True
    of_labels: bool = False
    of_margins: bool = False

    @classmethod
    def tried(cls, scorer: Any, name: str, data: Dataset, positive: int | None) -> "_Scorer":
        """Refuse now a scorer that does not suit the target, so that later failures mean "undefined"."""
        classes = np.array(data.target.classes) if positive is None else np.arange(2)
        wrapped = cls(scorer, classes if data.n_classes else None, positive)
        y = np.arange(data.n_classes).repeat(2) if data.n_classes else data.y[:100]
        predictions: Array = np.eye(data.n_classes)[y] if data.n_classes else (y[:, None] + data.y.mean()) / 2
        try:
            try:
                wrapped._apply(y, predictions, np.ones(len(y)))
            except AttributeError:
                wrapped = replace(wrapped, of_margins=True)
                wrapped._apply(y, predictions, np.ones(len(y)))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"The scoring {name!r} does not suit this target: {error}") from error

        def accepts(predictions: Floats, weights: Floats) -> bool:
            try:
                wrapped._apply(y, predictions, weights)
            except (ValueError, TypeError):
                return False
            return True

        takes_weights = accepts(predictions, 1 + np.arange(len(y)) / len(y))
        if not data.n_classes:
            return cls(scorer, None, None, takes_weights, accepts(-1 - np.abs(predictions), np.ones(len(y))))
        probe = wrapped._classifier(classes)
        with foreign_code():
            scorer(probe, predictions, classes[y])
        return replace(wrapped, takes_weights=takes_weights, of_labels=not probe.gave_probabilities)

    @property
    def is_symmetric(self) -> bool:
        """Whether it makes no difference which of two classes is the positive one."""
        y, chances = np.array([0, 0, 0, 0, 0, 1, 1, 1]), np.array([0.1, 0.2, 0.3, 0.7, 0.95, 0.4, 0.8, 0.9])
        either = (
            replace(self, positive=own)(y, np.column_stack([1 - chances, chances]), np.ones(8))
            for own in (0, 1)
        )
        return math.isclose(*either)

    def __call__(self, y: Array, predictions: Floats, weights: Floats) -> float:
        if not self.takes_negatives:  # A good linear model of counts predicts a few below zero.
            predictions = np.maximum(predictions, _LEAST_PREDICTION * np.abs(predictions).mean())
        if not self.takes_weights:
            drawn = draw_by_weight(weights)
            y, predictions, weights = y[drawn], predictions[drawn], np.ones(len(y))
        try:
            return self._apply(y, predictions, weights)
        except ValueError:
            return np.nan

    def _classifier(self, classes: Array) -> _RecordedClassifier:
        return (_RecordedMargins if self.of_margins else _RecordedClassifier)().knowing(classes)

    def _apply(self, y: Array, predictions: Floats, weights: Floats) -> float:
        model: Any = _RecordedRegressor()
        if self.positive == 0:
            y, predictions = 1 - y, predictions[:, ::-1]
        if self.classes is not None:
            model, y = self._classifier(self.classes), self.classes[y]
        options = {} if (weights == weights[0]).all() else {"sample_weight": weights}
        with foreign_code():
            return float(self.scorer(model, predictions, y, **options))
