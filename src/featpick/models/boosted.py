"""Gradient-boosted trees."""

from functools import cached_property
from typing import Any

import numpy as np

from featpick.arrays import Floats
from featpick.cutoff import checkpoint
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.survival import Survival
from featpick.data.tasks import ANY_TARGET
from featpick.execution import one_native_thread, spans
from featpick.kernels.boosting import Columns, Settings, boost
from featpick.kernels.forest import Sample
from featpick.models.each_output import for_each_output
from featpick.models.family import ModelFamily, n_models
from featpick.models.fitting import fit_and_predict
from featpick.models.hazards import RelativeRisk
from featpick.models.logistic import probabilities_of
from featpick.models.proxy import Proxy
from featpick.models.trees import Forest, ForestModels, tree_sample
from featpick.stats.bins import MANY_LEVELS
from featpick.validation.encoding import encoded
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

_MOST_LEVELS = 254  # scikit-learn's limit, less one for missing cells
_MOST_CLASSES = 8
_CELLS_A_STAGE = 20_000_000
# Half the rounds of scikit-learn and LightGBM, at a higher rate. On 24 tables, 30 missed weak columns.
_SETTINGS = Settings(n_rounds=45, learning_rate=0.17, n_leaves=24, fewest_rows=20, penalty=3.0)
# A row tells far less of a hazard than of a number, so the usual trees would fit noise.
_FOR_HAZARDS = {"loss": "poisson", "learning_rate": 0.05, "max_leaf_nodes": 6, "l2_regularization": 5.0}


class BoostedModels(ModelFamily):
    key, title = "boosted_trees", "boosted trees"
    stands_for = r"(Hist)?GradientBoosting|LGBM|XGB(?!RF)|CatBoost"
    tasks = ANY_TARGET

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> Proxy:
        return for_each_output(Boosting if self.is_quick(problem.data) else Forest, problem, splits)

    def is_quick(self, data: Dataset) -> bool:
        """Boosting grows a tree for each class, where a forest's tree serves them all.

        Text of many levels may become a column for each class but one, and so counts the classes again.
        """
        widths = np.where(data.n_levels > MANY_LEVELS, max(1, data.n_classes - 1), 1)
        return data.n_classes * widths.sum() <= _MOST_CLASSES * data.n_columns

    def estimator(self, training: Problem) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        # Early stopping would hold out rows without regard to groups or time.
        options = {"early_stopping": False, "random_state": training.seed}
        if isinstance(training.data.target, Survival):
            return RelativeRisk(HistGradientBoostingRegressor(**options, **_FOR_HAZARDS))
        if not training.data.n_classes:
            return HistGradientBoostingRegressor(**options)
        class_weight = (
            "balanced" if training.metric.balanced and not training.metric.sees_only_order else None
        )
        # With several classes and no penalty, Newton's steps can overshoot on a rare one.
        penalty = 1.0 if training.data.n_classes > 2 else 0.0
        return HistGradientBoostingClassifier(class_weight=class_weight, l2_regularization=penalty, **options)

    def predict(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        part = problem.narrowed(np.sort(groups))
        data = encoded(part.data, 0, split, most_levels=_MOST_LEVELS)[0]
        nominal = data.n_levels > 2
        model = self.estimator(part)
        getattr(model, "regressor", model).set_params(categorical_features=nominal if nominal.any() else None)
        with one_native_thread():  # Threads would add up the gradients in any order.
            return fit_and_predict(model, data, split, rescale=True, cells=tuple(map(data.row_block, split)))

    def fit_seconds(self, data: Dataset) -> float:
        return _trees_a_round(data) * (0.1 + 0.002 * data.n_columns + 4e-7 * data.n_rows * data.n_columns)

    def proxy_seconds(self, data: Dataset) -> float:
        if not self.is_quick(data):
            return ForestModels().proxy_seconds(data)
        return _trees_a_round(data) * (data.n_columns + 3) * (1e-4 + 6e-8 * data.n_rows)


def _trees_a_round(data: Dataset) -> int:
    return data.n_classes if data.n_classes > 2 else n_models(data)


def boost_in_stages(
    columns: Columns, targets: Floats, weights: Floats, logistic: bool, settings: Settings, scores: Floats
) -> Floats:
    """`boost`, in calls short enough for a cutoff or Ctrl-C to come between them."""
    gains = np.zeros(len(columns.nominal))
    for rounds in spans(settings.n_rounds, _CELLS_A_STAGE // (columns.codes.size * len(targets))):
        checkpoint()
        stage = settings._replace(n_rounds=rounds.stop - rounds.start)
        gains += boost(columns, targets, weights, logistic, stage, scores)
    return gains


class Boosting(Proxy):
    """A short run of boosting on the shared bins. Missing and nominal cells go in as they are."""

    n_folds = 3
    shrinks = has_importances = True

    def __init__(
        self, problem: Problem, splits: list[Split] | None = None, *, settings: Settings = _SETTINGS
    ) -> None:
        super().__init__(problem, splits)
        self.settings = settings

    def predict(self, groups: Groups, fold: int) -> Floats:
        return self._fit(groups, fold)[0]

    def evaluate_with_importances(self, groups: Groups, fold: int) -> tuple[Floats, Floats, Floats]:
        predictions, gains = self._fit(groups, fold)
        return self._losses(self.splits[fold].test, predictions), predictions, gains

    def _fit(self, groups: Groups, fold: int) -> tuple[Floats, Floats]:
        """Return the test rows' predictions, and the gain of each group."""
        problem, (train, test), sample = self.problem, self.splits[fold], self._sample
        positions, classifying = problem.positions(groups), problem.data.n_classes > 0
        codes = np.ascontiguousarray(sample.codes[positions].take(np.concatenate([train, test]), axis=1).T)
        starts = np.append(0, np.cumsum(sample.missing_codes[positions] + 1)).astype(np.uint32)
        targets = problem.targets[classifying and len(problem.targets) == 2 :].take(train, axis=1)
        # Weighing a rare class up helps no metric of order, so nobody's booster does it for one.
        weights = (problem.row_weights if problem.metric.sees_only_order else problem.weights)[train]
        start = np.average(targets, 1, weights, keepdims=True)
        if classifying:
            start = start.clip(1e-6, 1 - 1e-6)
            start = np.log(start / (1 - start) if len(targets) == 1 else start)
        scores = start.repeat(len(codes), axis=1)
        columns = Columns(codes, starts, sample.nominal[positions])
        gains = boost_in_stages(
            columns, targets, weights / weights.mean(), classifying, self.settings, scores
        )
        predictions = scores[:, len(train) :]
        if classifying:
            predictions = probabilities_of(predictions - start * problem.metric.sees_only_order)
            predictions = np.vstack([1 - predictions, predictions]) if len(targets) == 1 else predictions
        widths = np.diff(problem.starts)[problem.space.places(groups)]
        return predictions, np.add.reduceat(gains, np.cumsum(widths) - widths)

    @cached_property
    def _sample(self) -> Sample:
        return tree_sample(self.problem.data)
