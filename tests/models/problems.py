import numpy as np

from featpick.data.dataset import Dataset
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Splitter


def problem_of(X, y=None, scoring=None, **options):
    data = Dataset.of(X, y, **options)
    return Problem.of(data, Metric.of(scoring, data), Splitter())


def planted(rng, n_classes, n_rows=240, n_columns=8):
    """The first three columns matter. Zero classes means regression."""
    X = rng.normal(size=(n_rows, n_columns))
    signal = X[:, 0] - 0.8 * X[:, 1] + 0.6 * X[:, 2] + 0.5 * rng.normal(size=n_rows)
    if not n_classes:
        return X, signal
    return X, np.digitize(signal, np.quantile(signal, np.linspace(0, 1, n_classes + 1)[1:-1] ** 1.5))
