"""How far the columns of two sets of rows differ in their distributions."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset

_LARGE = 0.2  # of the rows would have to change
_FALSE_ALARMS = 0.01


def shifted_columns(data: Dataset, first: Ints, second: Ints) -> Ints:
    """Return the columns that differ by much and beyond chance, those that differ most first."""
    distances = np.zeros(data.n_columns)
    scale = (1 / len(first) + 1 / len(second)) / 2
    for j in range(data.n_columns):
        values = np.nan_to_num(data.block(np.array([j]))[0], nan=np.inf)
        distance, n_steps = _distance(values, first, second, data.n_levels[j] > 0)
        # The bound of Dvoretzky, Kiefer and Wolfowitz, widened by what chance gives each further level.
        by_chance = np.sqrt(scale * (np.log(2 * data.n_columns / _FALSE_ALARMS) + n_steps))
        distances[j] = distance * (distance > max(_LARGE, by_chance))
    return np.argsort(-distances, kind="stable")[: np.count_nonzero(distances)]


def _distance(values: Floats, first: Ints, second: Ints, nominal: bool) -> tuple[float, int]:
    """Kolmogorov's distance for numbers, and the total variation for levels."""
    distinct, codes = np.unique(values, return_inverse=True)
    one, other = (np.bincount(codes[rows], minlength=len(distinct)) / len(rows) for rows in (first, second))
    if nominal:
        return float(np.abs(one - other).sum() / 2), len(distinct) // 2
    return float(np.abs(np.cumsum(one - other)).max()), 0
