"""Intervals and tests over tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from featpick.arrays import Floats

LEVEL = 0.95

_RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def estimate(
    values: Floats, families: Sequence[str], statistic: Callable[[Floats], Floats] | None = None
) -> Estimate:
    """Return the mean over tables, or a ``statistic`` of several means, with a bootstrap interval.

    Families are resampled whole. ``values`` has a row for each table; ``statistic`` gets a row for each mean.

    >>> f"{estimate(np.array([1.0, 1.0, 3.0, 3.0]), ['a', 'a', 'b', 'b']):.1f}"
    '2.0 (1.0 to 3.0)'
    """
    family = np.unique(families, return_inverse=True)[1]
    n = family.max() + 1
    drawn = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), _RESAMPLES)
    weights = np.vstack([np.ones(n), drawn])[:, family]
    means = values.T @ weights.T / weights.sum(axis=1)
    found = means if statistic is None else statistic(means)
    return Estimate(float(found[0]), *np.quantile(found[1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist())


class Friedman(NamedTuple):
    ranks: Floats
    """Each method's mean rank; the best on a table is 1."""
    p_value: float
    critical_difference: float
    """Nemenyi's: mean ranks further apart than this differ at the 5% level."""


def friedman(scores: Floats) -> Friedman:
    """Test whether methods (columns) differ over tables (rows), with the correction for ties."""
    n, k = scores.shape
    ranks = stats.rankdata(-scores.round(9), axis=1)
    spread = np.square(ranks - (k + 1) / 2).sum()
    statistic = (k - 1) * np.square(ranks.sum(axis=0) - n * (k + 1) / 2).sum() / spread if spread else 0.0
    difference = stats.studentized_range.ppf(LEVEL, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(ranks.mean(axis=0), float(stats.chi2.sf(statistic, k - 1)), float(difference))
