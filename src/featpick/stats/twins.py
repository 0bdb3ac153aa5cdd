"""Columns that are the same measurement in other units."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.stats.survey import ranks
from featpick.stats.survey import standardised as scaled

SAME = 0.9999  # a correlation
_N_PROJECTIONS, _N_NEIGHBOURS = 10, 6
# At that correlation, each projection of two twins differs by about 0.014.
_REACH = 0.1


def earlier_twins(standardised: Floats) -> Ints:
    """Return, for each standardised row, the first of its twins; itself if none comes before it.

    Random projections find the few pairs that are worth comparing.

    >>> x, y = np.array([[1.0, -1, 1, -1], [1, 1, -1, -1]])
    >>> earlier_twins(np.array([x, y, -x]))
    array([0, 1, 0])
    """
    from scipy.spatial import KDTree

    first, n_rows = np.arange(len(standardised)), standardised.shape[1]
    places = (
        np.abs(standardised @ np.random.default_rng(0).normal(size=(n_rows, _N_PROJECTIONS))) / n_rows**0.5
    )
    near = KDTree(places).query(places, _N_NEIGHBOURS, distance_upper_bound=_REACH)[1]
    for later in np.flatnonzero(near.min(axis=1) < first):
        for earlier in np.unique(first[near[later][near[later] < later]]):
            pair = standardised[[earlier, later]]
            if abs(pair[0] @ pair[1]) > SAME * n_rows and have_same_order(pair):
                first[later] = earlier
                break
    return first


def have_same_order(pair: Floats) -> bool:
    """Check a high correlation on the ranks: one wild row, which both share, would make the same."""
    one, other = scaled(ranks(pair))
    return bool(abs(one @ other) > (1 - 10 * (1 - SAME)) * np.sqrt((one @ one) * (other @ other)))
