"""Real scikit-learn models on a dataset: the user's own, and those behind the reported scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import draw_by_weight
from featpick.errors import InputError
from featpick.execution import count_workers
from featpick.models.knn import N_NEIGHBOURS
from featpick.models.least_squares import tamed
from featpick.models.naive_bayes import VARIANCE_SMOOTHING
from featpick.models.proxy import Problem, Proxy
from featpick.stats.bins import MANY_LEVELS
from featpick.validation.encoding import encoded
from featpick.validation.guard import foreign_code
from featpick.validation.metrics import SPEARMAN
from featpick.validation.splits import Split

_CELLS_WORTH_THREADS = 20_000


def reference_model(kind: str, training: Dataset, balanced: bool, seed: int) -> Any:
    """Return the scikit-learn model that a kind of model stands for."""
    from sklearn import ensemble, linear_model, naive_bayes, neighbors, pipeline, preprocessing

    classifying = training.task == "classification"
    weighing = "balanced" if balanced else None
    if kind == "trees":
        forest = ensemble.RandomForestClassifier if classifying else ensemble.RandomForestRegressor
        options: dict[str, Any] = {"class_weight": weighing}
        if not classifying:
            options = {"max_features": 1 / 3 if training.n_columns <= 192 else 64}
        n_jobs = count_workers(None) if training.n_rows * training.n_columns > _CELLS_WORTH_THREADS else None
        return forest(50, min_samples_leaf=2, random_state=seed, n_jobs=n_jobs, **options)
    if kind == "knn":
        neighbours = neighbors.KNeighborsClassifier if classifying else neighbors.KNeighborsRegressor
        model = neighbours(min(N_NEIGHBOURS, training.n_rows))
    elif kind == "naive_bayes":
        n_present = len(np.unique(training.y))
        priors = np.full(n_present, 1 / n_present) if balanced else None
        model = naive_bayes.GaussianNB(priors=priors, var_smoothing=VARIANCE_SMOOTHING)
    elif classifying:
        model = linear_model.LogisticRegression(class_weight=weighing, max_iter=300)
    else:
        model = linear_model.RidgeCV(alphas=(0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0))
    return pipeline.make_pipeline(preprocessing.StandardScaler(), model)


def seeded(model: Any, seed: int) -> Any:
    """Return the model with a seed wherever the user left it to chance."""
    if isinstance(model, str):
        return model
    unseeded = [
        name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
    ]
    return clone(model).set_params(**dict.fromkeys(unseeded, seed))


def fit_and_predict(
    model: Any, data: Dataset, split: Split, *, rescale: bool = False, labels: bool = False
) -> Floats:
    """Fit a clone on the training rows; return the test rows' predictions, shape (n_test, n_outputs).

    With ``labels``, the class that the model predicts gets all the probability: it need not be the likeliest.
    """
    train, test = split
    y = data.y[train]
    if (y == y[0]).all():
        return np.tile(np.eye(data.n_classes)[y[0]] if data.n_classes else y[0], (len(test), 1))
    model, options = _with_coded_classes(clone(model), data), {}
    known, unseen = _as_matrices(encoded(data, 0, split)[0], split)
    level, unit = 0.0, 1.0
    if rescale:
        known, unseen = _in_plain_units(known, unseen, bounded=data.time is None)
        if data.task == "regression":
            level, unit = y.mean(), np.ptp(y)
            y = (y - level) / unit
    if data.weights is not None:
        name, last = model.steps[-1] if hasattr(model, "steps") else (None, model)
        if has_fit_parameter(last, "sample_weight"):
            options[f"{name}__sample_weight" if name else "sample_weight"] = data.weights[train]
        else:
            drawn = draw_by_weight(data.weights[train])
            known, y = known[drawn], y[drawn]
    with foreign_code():
        try:
            model.fit(known, y, **options)
        except (ValueError, TypeError) as error:
            raise InputError(f"The model could not be fitted to an array of the columns: {error}") from error
        if isinstance(getattr(model, "estimators_", None), list) and hasattr(model, "n_jobs"):
            model.n_jobs = 1  # Threads would add up a forest's votes in any order.
        if data.task == "regression":
            return level + unit * np.reshape(model.predict(unseen), (-1, 1))
        return _probabilities(model, unseen, np.unique(y), data.n_classes, labels)


def _with_coded_classes(model: Any, data: Dataset) -> Any:
    """The model sees class numbers, so weights given by label must follow."""
    code = {label: number for number, label in enumerate(data.target.classes)}
    for name, value in model.get_params().items():
        if name.endswith("class_weight") and isinstance(value, dict):
            model.set_params(**{name: {code.get(label, label): weight for label, weight in value.items()}})
    return model


def _in_plain_units(known: Floats, unseen: Floats, *, bounded: bool) -> tuple[Floats, Floats]:
    """scikit-learn's trees work in single precision, and take steps below 1e-7 for none."""
    if bounded:  # One wild cell must not decide the score.
        unseen = tamed(unseen.T, known.T).T
    centre = np.median(known, axis=0)
    distances = np.abs(known - centre)
    unit = np.median(distances, axis=0)
    unit = np.where(unit > 0, unit, distances.max(axis=0))
    unit[unit == 0] = 1
    return ((known - centre) / unit).clip(-1e30, 1e30), ((unseen - centre) / unit).clip(-1e30, 1e30)


def _as_matrices(data: Dataset, split: Split) -> tuple[Floats, Floats]:
    """Fill numeric gaps with the training mean and one-hot encode the training levels."""
    known, unseen = data.row_block(split.train), data.row_block(split.test)
    nominal = data.n_levels > 0
    if data.complete and not nominal.any():
        return known, unseen
    numbers = known[:, ~nominal]
    means = np.nansum(numbers, axis=0) / np.maximum(1, np.count_nonzero(~np.isnan(numbers), axis=0))
    parts = [[np.where(np.isnan(side[:, ~nominal]), means, side[:, ~nominal])] for side in (known, unseen)]
    for j in np.flatnonzero(nominal):
        levels, counts = np.unique(np.nan_to_num(known[:, j], nan=-1), return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[: 1 if len(levels) == 2 else MANY_LEVELS]]
        for side, part in zip((known, unseen), parts, strict=True):
            part.append(np.nan_to_num(side[:, j, None], nan=-1) == common)
    return np.hstack(parts[0]), np.hstack(parts[1])


def _probabilities(model: Any, unseen: Floats, present: Ints, n_classes: int, labels: bool) -> Floats:
    if not labels and hasattr(model, "predict_proba"):
        found = np.nan_to_num(model.predict_proba(unseen), nan=1 / len(present))
    elif not labels and hasattr(model, "decision_function"):
        margins = np.arcsinh(model.decision_function(unseen))  # Or wide margins would all tie at 0 or 1.
        found = softmax(margins if margins.ndim == 2 else np.column_stack([0 * margins, margins]), axis=1)
        if found.shape[1] != len(present):
            raise InputError(
                "The scoring needs one margin a class, and the model gives one a pair of classes."
            )
    else:
        found = model.predict(unseen)[:, None] == present
    probabilities = np.zeros((len(unseen), n_classes))
    probabilities[:, present] = found
    return probabilities


class Estimator(Proxy):
    """The user's own estimator. Its probabilities may mean little, so the metric itself judges it."""

    def __init__(self, problem: Problem, splits: list[Split] | None = None, *, model: Any) -> None:
        if problem.data.target.original is not None:
            # The user's model learns the user's own numbers, but a few of them must not decide the choice.
            problem = replace(
                problem.restored(), metric=SPEARMAN if problem.metric.smooth else problem.metric
            )
        smooth = problem.metric.smooth and problem.data.task == "regression"
        super().__init__(replace(problem, metric=replace(problem.metric, smooth=smooth)), splits)
        self.model = model
        self._most_fitted = 0

    def predict(self, units: Sequence[int], fold: int) -> Floats:
        data = self.problem.data.take(columns=self.problem.columns_of(sorted(units)))
        try:
            predictions = fit_and_predict(
                self.model, data, self.splits[fold], labels=self.problem.metric.of_labels
            ).T
        except InputError:
            if len(units) >= self._most_fitted:
                raise
            # Too few columns for this model, as for three principal components: it can only guess.
            train, test = self.splits[fold]
            return self.problem.targets[:, train].mean(axis=1, keepdims=True).repeat(len(test), axis=1)
        self._most_fitted = max(self._most_fitted, len(units))
        if data.task == "regression":
            return (predictions - data.y.mean()) / (data.y.std() or 1)
        return predictions

    def losses_in_time(self, units: Sequence[int], expired: Callable[[], bool]) -> Floats | None:
        losses = []
        for fold in range(len(self.splits)):
            if expired():  # A single fit may take a good part of the budget.
                return None
            losses.append(self.assess(units, fold)[0])
        return np.concatenate(losses)
