"""The user's own estimator, which is its own proxy."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.errors import InputError, Option
from featpick.models.family import ModelFamily
from featpick.models.fitting import fit_and_predict
from featpick.models.proxy import Proxy
from featpick.validation.metrics import SPEARMAN
from featpick.validation.problem import Problem
from featpick.validation.splits import Split


class OwnEstimator(ModelFamily):
    """A family of one. The estimator gets a seed wherever the user left it to chance."""

    key, title = "estimator", "the given estimator"
    most_searched_rows = 2000
    is_users = True

    def __init__(self, model: Any, seed: int) -> None:
        parameters = model.get_params().items()
        unseeded = [name for name, value in parameters if name.endswith("random_state") and value is None]
        self.model = clone(model).set_params(**dict.fromkeys(unseeded, seed))
        self._seconds_a_cell = 0.0

    @property
    def name(self) -> str:
        return type(self.model).__name__

    def check(self, data: Dataset) -> None:
        if (is_regressor if data.n_classes else is_classifier)(self.model):
            problem = f"{self.name} does not suit {data.task}; pass "
            raise InputError(problem, Option("task", ...), " if that is not the task.")

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> "Estimator":
        return Estimator(problem, splits, model=self.model)

    def estimator(self, training: Problem) -> Any:
        return self.model

    def predict(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        data, started = problem.narrowed(np.sort(groups)).data, time.perf_counter()
        predictions = fit_and_predict(self.model, data, split, labels=problem.metric.of_labels)
        self._seconds_a_cell = (time.perf_counter() - started) / (data.n_rows * data.n_columns)
        return predictions

    def fit_seconds(self, data: Dataset) -> float:
        """Go by the last fit, since nothing else is known of the estimator."""
        return max(super().fit_seconds(data), self._seconds_a_cell * data.n_rows * data.n_columns)


class Estimator(Proxy):
    """The user's own estimator. Its probabilities may mean little, so its loss is the metric itself."""

    def __init__(self, problem: Problem, splits: list[Split] | None = None, *, model: Any) -> None:
        if problem.data.target.original is not None:
            # The user's model learns the user's own numbers, but a few of them must not decide the choice.
            problem = replace(
                problem.restored(), metric=SPEARMAN if problem.metric.smooth else problem.metric
            )
        smooth = problem.metric.smooth and not problem.data.n_classes
        super().__init__(replace(problem, metric=replace(problem.metric, smooth=smooth)), splits)
        self.model = model
        self._most_fitted = 0

    def predict(self, groups: Groups, fold: int) -> Floats:
        data = self.problem.data.take(columns=self.problem.positions(sorted(groups)))
        try:
            predictions = fit_and_predict(
                self.model, data, self.splits[fold], labels=self.problem.metric.of_labels
            ).T
        except InputError:
            if len(groups) >= self._most_fitted:
                raise
            # Too few columns for this model, as for three principal components: it can only guess.
            train, test = self.splits[fold]
            return self.problem.targets[:, train].mean(axis=1, keepdims=True).repeat(len(test), axis=1)
        self._most_fitted = max(self._most_fitted, len(groups))
        if not data.n_classes:
            return (predictions - data.y.mean()) / (data.y.std() or 1)
        return predictions

    def losses_in_time(self, groups: Groups, expired: Callable[[], bool]) -> Floats | None:
        losses = []
        for fold in range(len(self.splits)):
            if expired():  # A single fit may take a good part of the budget.
                return None
            losses.append(self.evaluate(groups, fold)[0])
        return np.concatenate(losses)
