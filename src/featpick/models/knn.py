"""Nearest neighbours."""

from typing import Any

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.tasks import ONE_TARGET, SEVERAL_TARGETS
from featpick.execution import spans
from featpick.models.family import ModelFamily, n_models, standardising
from featpick.models.proxy import Proxy
from featpick.stats.design import design_width
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

N_NEIGHBOURS = 7
_DISTANCES_A_BLOCK = 1 << 18


class NeighbourModels(ModelFamily):
    key, title = "knn", "nearest neighbours"
    stands_for = "KNeighbors"
    tasks = (*ONE_TARGET, *SEVERAL_TARGETS)
    most_searched_rows, most_scored_rows = 2000, 10_000  # Its time grows with the square of the rows.

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> "Neighbours":
        return Neighbours(problem, splits)

    def estimator(self, training: Problem) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        model = KNeighborsClassifier if training.data.n_classes else KNeighborsRegressor
        return standardising(model(min(N_NEIGHBOURS, training.data.n_rows)))

    def fit_seconds(self, data: Dataset) -> float:
        return n_models(data) * (0.005 + self.proxy_seconds(data))

    def proxy_seconds(self, data: Dataset) -> float:
        return 3e-4 + data.n_rows**2 * (8e-10 + 1e-11 * design_width(data))


class Neighbours(Proxy):
    """The weighted mean target of the nearest training rows, on standardised terms."""

    def predict(self, groups: Groups, fold: int) -> Floats:
        problem, (train, test) = self.problem, self.splits[fold]
        terms = problem.design_of(groups)
        known, n_neighbours = terms[:, train], min(N_NEIGHBOURS, len(train))
        # Without this, ties among discrete rows would go to whichever class the table lists first.
        jitter = np.random.default_rng(problem.seed).random(len(train)) * 1e-9
        offsets = np.square(known).sum(axis=0) / 2 + jitter
        nearest = np.vstack(
            [
                np.argpartition(offsets - terms[:, test[span]].T @ known, n_neighbours - 1)[:, :n_neighbours]
                for span in spans(len(test), _DISTANCES_A_BLOCK // len(train))
            ]
        )
        weights = problem.row_weights[train[nearest]]
        return (problem.targets[:, train[nearest]] * weights).sum(axis=2) / weights.sum(axis=1)
