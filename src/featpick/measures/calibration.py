"""The weights and limits that turn a correlation histogram into a score and a group."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.errors import InputError
from featpick.kernels.correlation import N_BINS

GROUPS = ("strong_independent", "weak_independent", "weak_correlated", "strong_correlated")

_MOST_GROUPS = 8


@dataclass(frozen=True)
class Calibration:
    """A scale for the multivariate score (MVS).

    ``MVS = sum W_i 2^(i - 1) D_i``, where ``D_i`` is the share of the pairs of columns whose ``|r|`` lies in
    the i-th of ten equal bins. The defaults are the paper's; `calibrate` derives a scale from your own
    tables.

    Parameters
    ----------
    weights : tuple of 10 floats, default Calibration.weights
        ``W``: for each bin, the logarithm of all pairs over the pairs in that bin.
    limits : tuple of float, default (20.0, 72.5, 150.0)
        The scores between neighbouring groups.
    medoids : tuple of float, default ()
        The most typical score of each group, if the scale was derived by `calibrate`.
    silhouettes : tuple of (int, float), default ()
        The mean silhouette width of each number of groups that `calibrate` tried.

    Attributes
    ----------
    groups : tuple of str
        The paper's names if there are four groups, and otherwise ``group_1`` (the least correlated) and up.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Examples
    --------
    >>> from featpick import Calibration
    >>> scale = Calibration()
    >>> scale.group(float(scale.score([0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0])))
    'weak_correlated'
    """

    weights: tuple[float, ...] = (0.318, 1.967, 2.814, 3.495, 4.128, 4.711, 5.148, 5.324, 5.684, 5.791)
    limits: tuple[float, ...] = (20.0, 72.5, 150.0)
    medoids: tuple[float, ...] = ()
    silhouettes: tuple[tuple[int, float], ...] = ()

    def __post_init__(self) -> None:
        if np.shape(self.weights) != (N_BINS,) or np.ndim(self.limits) != 1 or not len(self.limits):
            raise InputError(f"A calibration needs {N_BINS} weights and at least one limit.")

    @property
    def groups(self) -> tuple[str, ...]:
        """The paper's names if there are four groups, else ``group_1`` (least correlated) and up."""
        n_groups = len(self.limits) + 1
        return GROUPS if n_groups == len(GROUPS) else tuple(f"group_{i + 1}" for i in range(n_groups))

    def score(self, shares: Any) -> Floats:
        """Return the MVS of one histogram of correlations, or of several.

        Parameters
        ----------
        shares : array of shape (..., 10)
            The share of the pairs in each bin.

        Returns
        -------
        float or ndarray
            The score of each histogram.
        """
        return np.asarray(shares) @ (np.array(self.weights) * 2.0 ** np.arange(N_BINS))

    def group(self, mvs: float) -> str:
        """Name the group of a score.

        As in the paper, a limit belongs to the group below it, and the last limit to the group above.

        Parameters
        ----------
        mvs : float
            The score.

        Returns
        -------
        str
            One of ``groups``.
        """
        passed = sum(mvs > limit for limit in self.limits[:-1]) + (mvs >= self.limits[-1])
        return self.groups[passed]


PAPER = Calibration()


def calibrate_counts(pair_counts: Iterable[Ints], n_groups: int | None = None) -> Calibration:
    """Derive a scale from each table's number of pairs in the ten bins."""
    counts = np.array([row for row in pair_counts if row.any()], float).reshape(-1, N_BINS)
    # A bin that no pair fell into is weighted as if one had.
    weights = tuple(np.log(max(1, counts.sum()) / np.maximum(counts.sum(axis=0), 1)).tolist())
    scores = np.sort(Calibration(weights).score(counts / counts.sum(axis=1, keepdims=True)))
    most = min(len(np.unique(scores)), len(scores) - 1)
    if most < 2:
        raise InputError("Calibration needs at least three tables with pairs of columns, not all of one MVS.")
    if n_groups is not None and n_groups not in range(2, most + 1):
        raise InputError(f"These tables can form from 2 to {most} groups, not {n_groups!r}.")
    tried = range(2, min(most, _MOST_GROUPS) + 1) if n_groups is None else [int(n_groups)]
    partitions = {k: medoid_partition(scores, k) for k in tried}
    widths = {k: silhouette_width(groups) for k, groups in partitions.items()}
    medoids = [
        float(group[(len(group) - 1) // 2]) for group in partitions[max(widths, key=widths.__getitem__)]
    ]
    limits = tuple((below + above) / 2 for below, above in pairwise(medoids))
    return Calibration(weights, limits, tuple(medoids), tuple(widths.items()))


def medoid_partition(ordered: Floats, n_groups: int) -> list[Floats]:
    """Split sorted values into the groups with the least total distance to their medoids.

    In one dimension the best groups are runs, so dynamic programming finds what PAM only approaches.

    >>> [group.tolist() for group in medoid_partition(np.array([1.0, 2.0, 4.0, 20.0, 21.0]), 2)]
    [[1.0, 2.0, 4.0], [20.0, 21.0]]
    """
    n = len(ordered)
    running = np.concatenate([[0], np.cumsum(ordered)])
    cost = np.full((n_groups + 1, n + 1), np.inf)
    cost[0, 0] = 0
    last_start = np.zeros((n_groups + 1, n + 1), int)
    for stop in range(1, n + 1):
        starts = np.arange(stop)
        half = (stop - starts) // 2
        # The distance to the median is the upper half's sum less the lower half's.
        distance = running[stop] - running[stop - half] - (running[starts + half] - running[starts])
        totals = cost[:-1, :stop] + distance
        cost[1:, stop], last_start[1:, stop] = totals.min(axis=1), totals.argmin(axis=1)
    edges = [n]
    for k in range(n_groups, 1, -1):
        edges.append(last_start[k, edges[-1]])
    return np.split(ordered, edges[:0:-1])


def silhouette_width(groups: list[Floats]) -> float:
    """Return Rousseeuw's mean silhouette width; a value alone in its group counts as 0."""
    total = 0.0
    for own, group in enumerate(groups):
        if len(group) > 1:
            distances = [np.abs(group[:, None] - other).mean(axis=1) for other in groups]
            inside = distances.pop(own) * len(group) / (len(group) - 1)
            outside = np.min(distances, axis=0)
            total += ((outside - inside) / np.maximum(inside, outside)).sum()
    return float(total / sum(map(len, groups)))
