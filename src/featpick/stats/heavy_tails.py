"""The scale on which a regression target is analysed, so that nothing hangs on a few extreme rows."""

from dataclasses import replace

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.target import Scale
from featpick.stats.design import design
from featpick.stats.survey import ranks, spread, standardised
from featpick.stats.variance import f_tests

# Normal values have a kurtosis of 3 and exponential ones of 9. At 15, one row in 15 carries the variance.
_HEAVY = 15
_NARROW = 0.1  # standard deviations; the middle half of normal values spans 1.35
_PREDICTABLE = 0.7
_MOST_ROWS, _MOST_COLUMNS = 10_000, 20


def on_robust_scale(data: Dataset) -> Dataset:
    """Put a heavy-tailed target on a logarithmic scale or, where that does not tame it, on its ranks.

    It stays as it is if the columns predict its extremes, as the parts of a total do.

    >>> rng = np.random.default_rng(0)
    >>> on_robust_scale(Dataset.of(rng.normal(size=(500, 3)), rng.lognormal(0, 2, 500))).target.scale
    'log'
    """
    y = data.y
    if data.task != "regression" or not _is_heavy(y) or _is_linear_in_the_columns(data):
        return data
    scale: Scale = "log" if y.min() > 0 and not _is_heavy(np.log(y)) else "rank"
    target = replace(data.target, values=np.log(y) if scale == "log" else ranks(y), scale=scale, original=y)
    return replace(data.take(), target=target)


def _is_heavy(values: Floats) -> bool:
    """Whether a few rows carry the variance, or a minority lies very far from the rest."""
    scaled = standardised(values)
    middle = np.ptp(np.quantile(scaled, [0.25, 0.75]))
    return bool(np.mean(scaled**4) >= _HEAVY or 0 < middle < _NARROW)


def _is_linear_in_the_columns(data: Dataset) -> bool:
    """Judge least squares on the strongest columns by its leave-one-out error."""
    columns = np.argsort(f_tests(data).log_p, kind="stable")[: min(_MOST_COLUMNS, max(1, data.n_rows // 10))]
    sample = data.take(spread(np.arange(data.n_rows), _MOST_ROWS), columns)
    terms, y = design(sample).matrix, standardised(sample.y)
    solved = np.linalg.solve(terms @ terms.T + 1e-3 * np.eye(len(terms)), terms)
    leverage = (terms * solved).sum(axis=0) + 1 / len(y)
    errors = (y - (solved @ y) @ terms) / np.maximum(1 - leverage, 1e-9)
    return bool(y.any() and np.mean(errors**2) < 1 - _PREDICTABLE)
