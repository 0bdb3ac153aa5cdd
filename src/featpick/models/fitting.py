"""Fitting a scikit-learn model to a dataset."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from featpick.arrays import Array, Floats
from featpick.cutoff import interruptible
from featpick.data.dataset import Dataset
from featpick.data.sampling import draw_by_weight
from featpick.data.survival import Survival
from featpick.errors import InputError
from featpick.models.least_squares import tamed
from featpick.stats.bins import MANY_LEVELS
from featpick.validation.encoding import encoded
from featpick.validation.guard import foreign_code
from featpick.validation.metrics import Metric
from featpick.validation.splits import Split


def fit_and_predict(
    model: Any,
    data: Dataset,
    split: Split,
    *,
    rescale: bool = False,
    metric: Metric | None = None,
    cells: tuple[Any, ...] | None = None,
    classes: Array | None = None,
) -> Floats:
    """Fit a clone on the training rows; return the test rows' predictions, shape (n_test, n_outputs).

    The model gets complete matrices of numbers, unless the training and test ``cells`` are given. It gets
    class numbers, unless their ``classes`` are. For a ``metric`` of labels, the class that the model
    predicts gets all the probability: it need not be the likeliest. For one of margins, the probabilities'
    log-odds are the model's decision function.
    """
    train, test = split
    y = data.y[train]
    if is_censored := isinstance(data.target, Survival):
        y = data.target.observed[train]
        if not data.target.take(train).values.any():
            return np.zeros((len(test), 1))
    elif (y == y[0]).all():
        return np.tile(np.eye(data.n_classes)[y[0]] if data.n_classes else y[0], (len(test), 1))
    model, options = clone(model) if classes is not None else _with_coded_classes(clone(model), data), {}
    known, unseen = _as_matrices(encoded(data, 0, split)[0], split) if cells is None else cells
    if rescale and cells is None:
        known, unseen = _in_plain_units(known, unseen, bounded=data.time is None)
    level, unit = 0, 1
    if not (data.n_classes or is_censored):
        level, unit = (y.mean(), np.ptp(y)) if rescale else (0, 1)
        y = (y - level) / unit
    if data.weights is not None:
        (name, last), weights = (
            model.steps[-1] if hasattr(model, "steps") else (None, model),
            data.weights[train],
        )
        if getattr(last, "class_weight", None) == "balanced":
            # Not every model counts the row weights when it balances the classes.
            last.set_params(class_weight=None)
            weights = weights / np.bincount(y, weights)[y] * len(y) / len(np.unique(y))
        if has_fit_parameter(last, "sample_weight"):
            options[f"{name}__sample_weight" if name else "sample_weight"] = weights
        else:
            drawn = draw_by_weight(weights)
            known, y = _safe_indexing(known, drawn), y[drawn]
    with foreign_code(), interruptible():
        try:
            model.fit(known, y if classes is None else classes[y], **options)
        except (ValueError, TypeError) as error:
            raise InputError(f"The model could not be fitted to an array of the columns: {error}") from error
        if isinstance(getattr(model, "estimators_", None), list) and hasattr(model, "n_jobs"):
            model.n_jobs = 1  # Threads would add up a forest's votes in any order.
        if not data.n_classes:
            return level + unit * np.reshape(model.predict(unseen), (-1, 1)).astype(np.float64)
        present, probabilities = np.unique(y), np.zeros((len(test), data.n_classes))
        probabilities[:, present] = _probabilities(
            model, unseen, present if classes is None else classes[present], metric
        )
        return probabilities


def _with_coded_classes(model: Any, data: Dataset) -> Any:
    """The model sees class numbers, so weights given by label must follow."""
    code = {label: number for number, label in enumerate(data.target.classes)}
    for name, value in model.get_params().items():
        if name.endswith("class_weight") and isinstance(value, dict):
            model.set_params(**{name: {code.get(label, label): weight for label, weight in value.items()}})
    return model


def _in_plain_units(known: Floats, unseen: Floats, *, bounded: bool) -> tuple[Floats, Floats]:
    """scikit-learn's trees work in single precision, and take steps below 1e-7 for none."""
    known, unseen = known / 2, unseen / 2  # Or their differences may overflow.
    if bounded:  # One wild cell must not decide the score.
        unseen = tamed(unseen.T, known.T).T
    centre = np.median(known, axis=0)
    distances = np.abs(known - centre)
    unit = np.median(distances, axis=0)
    unit = np.where(unit > 0, unit, distances.max(axis=0))
    unit[unit == 0] = 0.5
    with np.errstate(over="ignore"):
        return ((known - centre) / unit).clip(-1e30, 1e30), ((unseen - centre) / unit).clip(-1e30, 1e30)


def _as_matrices(data: Dataset, split: Split) -> tuple[Floats, Floats]:
    """Fill missing numbers with the training mean and one-hot encode the training levels."""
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


def _probabilities(model: Any, unseen: Any, present: Array, metric: Metric | None) -> Array:
    labels = metric is not None and metric.of_labels
    exact_margins = metric is not None and metric.of_margins and hasattr(model, "decision_function")
    if not (labels or exact_margins) and hasattr(model, "predict_proba"):
        return np.nan_to_num(model.predict_proba(unseen), nan=1 / len(present))
    if labels or not hasattr(model, "decision_function"):
        return np.reshape(model.predict(unseen), (-1, 1)) == present
    margins = model.decision_function(unseen)
    if not exact_margins:
        margins = np.arcsinh(margins)  # Or wide margins would all tie at 0 or 1.
    found = softmax(margins if margins.ndim == 2 else np.column_stack([0 * margins, margins]), axis=1)
    if found.shape[1] != len(present):
        raise InputError("The scoring needs one margin a class, and the model gives one a pair of classes.")
    return found
