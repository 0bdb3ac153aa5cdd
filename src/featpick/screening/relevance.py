"""Whether a column that looks like an identifier carries any information, which would save it."""

import math

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.stats.resemblance import target_terms
from featpick.stats.survey import column, spread, standardised, target_rows

FALSE_ALARMS = 0.01

_MOST_ROWS = 20_000
_MOST_PARTNERS = 100


def is_relevant(data: Dataset, j: int) -> bool:
    """Test for a trend, a bend or a wave in the target, and for an interaction with another column.

    Without a target, the other columns take its place.
    """
    sample = data.take(rows=target_rows(data, _MOST_ROWS))
    values = column(sample, j)
    place = np.searchsorted(np.sort(values), values) / max(1, int((~np.isnan(values)).sum()))
    shapes = standardised(np.cos(np.pi * np.arange(1, 7)[:, None] * place))
    partners = standardised(sample.block(spread(np.delete(np.arange(data.n_columns), j), _MOST_PARTNERS)))
    if not data.supervised:
        return _any_correlated(shapes, partners)
    targets = standardised(target_terms(sample))[: 1 if data.n_classes == 2 else None]
    # The plain trend is by far the likeliest, so it gets a test of its own.
    return any(_any_correlated(terms, targets) for terms in (shapes[:1], shapes[1:], shapes[0] * partners))


def beyond_chance(z: float, n_tests: int) -> bool:
    """Whether the largest of ``n_tests`` standard normal scores would seldom be this far from 0."""
    return n_tests * math.erfc(abs(z) / math.sqrt(2)) < FALSE_ALARMS


def _any_correlated(first: Floats, second: Floats) -> bool:
    scores = standardised(first) @ second.T / math.sqrt(first.shape[1])
    return scores.size > 0 and beyond_chance(np.abs(scores).max(), 3 * scores.size)
