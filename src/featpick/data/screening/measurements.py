"""Whether whole numbers under a name such as ``user`` measure something: then their order has a meaning."""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.screening.relevance import FALSE_ALARMS, is_relevant, target_terms
from featpick.data.screening.survey import column


def is_measurement(data: Dataset, j: int) -> bool:
    """Whether the target follows the size of the values, or they thin out as a distribution does."""
    values, firsts, levels, sizes = np.unique(
        column(data, j), return_index=True, return_inverse=True, return_counts=True
    )
    known = ~np.isnan(values)
    if _thins_out(values[known], sizes[known]):
        return True
    # Rows that share more than the value are no independent evidence of a trend.
    clustered = data.task == "unsupervised" or _target_jumps(data, levels, sizes)
    return is_relevant(data.take(rows=firsts) if clustered else data, j)


def _target_jumps(data: Dataset, levels: Ints, sizes: Ints) -> bool:
    """Whether neighbouring levels differ in the target beyond chance, and nearly as much as distant ones."""
    n_levels = len(sizes)
    if data.n_rows < 1.5 * n_levels:
        return False
    targets = target_terms(data)
    means = np.array([np.bincount(levels, target) for target in targets]) / sizes
    within = ((targets - means[:, levels]) ** 2).sum() / (data.n_rows - n_levels)
    between = (sizes * means**2).sum() / (n_levels - 1)
    steps = (np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])).sum() / (n_levels - 1)
    # Without jumps, steps / within is near 1, with a variance of about 3 / n_levels.
    return bool(steps > max(within * (1 + 3 * math.sqrt(3 / n_levels)), between / 2))


def _thins_out(values: Floats, sizes: Ints) -> bool:
    """Whether a parabola in the rank explains how densely the rows lie (an F test)."""
    if len(values) < 5 or np.ptp(density := np.log(sizes) - np.log(np.gradient(values))) < 1e-9:
        return False
    place = np.linspace(-1, 1, len(values))
    unexplained = np.var(density - np.polyval(np.polyfit(place, density, 2), place)) / np.var(density)
    return bool(min(1.0, unexplained) ** ((len(values) - 3) / 2) < FALSE_ALARMS)
