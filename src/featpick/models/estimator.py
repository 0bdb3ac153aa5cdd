"""The user's own estimator, which is its own proxy."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.survival import Survival
from featpick.data.table import is_sparse
from featpick.errors import InputError, Option
from featpick.models.column_options import for_columns
from featpick.models.family import ModelFamily
from featpick.models.fitting import fit_and_predict
from featpick.models.proxy import Proxy
from featpick.validation.metrics import SPEARMAN, Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

# These read Arrow's memory themselves, and text in it can abort the whole process.
_READ_ARROW = ("lightgbm", "xgboost", "catboost")


class OwnEstimator(ModelFamily):
    """A family of one. The estimator gets a seed wherever the user left it to chance.

    It is given the ``tables`` as they came, their rows numbered one after the other. If it cannot take them,
    it gets complete matrices of numbers.
    """

    key, title = "estimator", "the given estimator"
    most_searched_rows, most_scored_rows = 2000, 50_000
    is_users = True

    def __init__(self, model: Any, seed: int, tables: Sequence[Any] = (), names: Sequence[str] = ()) -> None:
        parameters = model.get_params().items()
        unseeded = [name for name, value in parameters if name.endswith("random_state") and value is None]
        self.model = clone(model).set_params(**dict.fromkeys(unseeded, seed))
        self.tables, self.names = tables, names
        self.later_places: dict[str, int] | None = None
        """Where the second table has each column, if it goes by name."""
        kinds = [kind for part in (model, *dict(parameters).values()) for kind in type(part).__mro__]
        self._reads_arrow = any(kind.__module__.startswith(_READ_ARROW) for kind in kinds)
        self._seconds_a_cell = 0.0

    @property
    def name(self) -> str:
        return type(self.model).__name__

    def check(self, data: Dataset) -> None:
        if isinstance(data.target, Survival) and (is_regressor(self.model) or is_classifier(self.model)):
            raise InputError(f"{self.name} knows no censoring. Pass a survival model that predicts a risk.")
        has_classes = "classification" in (data.task, data.target.studied_as)
        if (is_regressor if has_classes else is_classifier)(self.model):
            problem = f"{self.name} does not suit {data.task}; pass "
            raise InputError(problem, Option("task", ...), " if that is not the task.")

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> "Estimator":
        return Estimator(problem, splits, model=self)

    def estimator(self, training: Problem) -> Any:
        return self.model

    def predict(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        data, started = problem.narrowed(np.sort(groups)).data, time.perf_counter()
        columns, metric = sorted(problem.space.columns_of(groups).tolist()), problem.metric
        if self.tables:
            predictions = self._predict_from_tables(data, columns, split, metric)
        else:
            predictions = fit_and_predict(self.model, data, split, metric=metric)
        self._seconds_a_cell = (time.perf_counter() - started) / (data.n_rows * data.n_columns)
        return predictions

    def _predict_from_tables(self, data: Dataset, columns: list[int], split: Split, metric: Metric) -> Floats:
        model = for_columns(self.model, self.names, columns)
        classes = np.array(data.target.classes) if data.n_classes else None
        try:
            cells = tuple(self._cells(data.rows[rows], columns) for rows in split)
            return fit_and_predict(model, data, split, metric=metric, cells=cells, classes=classes)
        except Exception as refusal:  # Libraries refuse text and missing cells with errors of every kind.
            cause = refusal.__cause__ or refusal
        try:
            return fit_and_predict(model, data, split, metric=metric)
        except InputError as error:
            what = "test table" if len(self.tables) > 1 else "table"
            raise InputError(f"{self.name} cannot take the {what} ({cause}). {error}") from cause

    def _cells(self, rows: Ints, columns: list[int]) -> Any:
        table, *later = self.tables
        if later and rows[0] >= table.shape[0]:
            table, rows = later[0], rows - table.shape[0]
            columns = [self.later_places[self.names[j]] for j in columns] if self.later_places else columns
        if nw.dependencies.is_into_dataframe(table):
            frame = nw.from_native(table, eager_only=True)[:, columns]
            if self._reads_arrow and not all(dtype.is_numeric() for dtype in frame.schema.dtypes()):
                return frame.to_pandas().iloc[rows]
            return frame[rows].to_native()
        return table.tocsc()[:, columns].tocsr()[rows] if is_sparse(table) else table[rows[:, None], columns]

    def fit_seconds(self, data: Dataset) -> float:
        """Go by the last fit, since nothing else is known of the estimator."""
        return max(super().fit_seconds(data), self._seconds_a_cell * data.n_rows * data.n_columns)

    def proxy_seconds(self, data: Dataset) -> float:
        return self.fit_seconds(data)


class Estimator(Proxy):
    """The user's own estimator. Its probabilities may mean little, so its loss is the metric itself."""

    def __init__(self, problem: Problem, splits: list[Split] | None = None, *, model: Any) -> None:
        if problem.data.target.original is not None:
            # The user's model learns the user's own numbers, but a few of them must not decide the choice.
            problem = replace(
                problem.restored(), metric=SPEARMAN if problem.metric.smooth else problem.metric
            )
        smooth = problem.metric.smooth and not (
            problem.data.n_classes or isinstance(problem.data.target, Survival)
        )
        super().__init__(replace(problem, metric=replace(problem.metric, smooth=smooth)), splits)
        self.model = model if isinstance(model, OwnEstimator) else OwnEstimator(model, problem.seed)
        self._most_fitted = 0

    def predict(self, groups: Groups, fold: int) -> Floats:
        data = self.problem.data
        try:
            predictions = self.model.predict_each(self.problem, groups, self.splits[fold]).T
        except InputError:
            if len(groups) >= self._most_fitted:
                raise
            # Too few columns for this model, as for three principal components: it can only guess.
            train, test = self.splits[fold]
            return self.problem.targets[:, train].mean(axis=1, keepdims=True).repeat(len(test), axis=1)
        self._most_fitted = max(self._most_fitted, len(groups))
        return data.target.to_matrix(predictions)

    def losses_in_time(self, groups: Groups, expired: Callable[[], bool]) -> Floats | None:
        losses = []
        for fold in range(len(self.splits)):
            if expired():  # A single fit may take a good part of the budget.
                return None
            losses.append(self.evaluate(groups, fold)[0])
        return np.concatenate(losses)
