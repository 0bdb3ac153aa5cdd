"""Feature similarity: keep a column, and remove those that lie close to it."""

from bisect import bisect_left

import numpy as np

from featpick.arrays import Ints
from featpick.data.dataset import Dataset
from featpick.kernels.covering import cover
from featpick.memory import require
from featpick.selectors.base import ANY_TASK, Given, Method, Ranking, Selector, best_first
from featpick.selectors.design_columns import check_share
from featpick.stats.association import Tile, measurable, walk_pairs

_UNRELATED = 65_535


def _dissimilarities(data: Dataset) -> Ints:
    """Return ``1 - association`` of every pair, in two bytes each."""
    apart = np.full((data.n_columns, data.n_columns), _UNRELATED, np.uint16)

    def keep(tile: Tile) -> None:
        steps = (_UNRELATED + 0.5 - _UNRELATED * np.fmax(tile.strength, 0)).astype(np.uint16)
        if np.array_equal(tile.left, tile.right):
            steps = np.minimum(steps, steps.T)
        apart[np.ix_(tile.left, tile.right)], apart[np.ix_(tile.right, tile.left)] = steps, steps.T

    walk_pairs(data, keep)
    np.fill_diagonal(apart, 0)
    return apart


class FeatureSimilarity(Selector):
    """Keep one column from each group of strongly correlated columns, without a target.

    Two columns are ``1 - |r|`` apart, which is the smaller eigenvalue of their correlation matrix. Each round
    finds the column whose m-th nearest is closest, lowers m while that distance exceeds a radius, and removes
    the m nearest. It ends when no two columns are within the radius. Larger groups come first.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, the radius is ``1 - threshold``.
    threshold : float, default 0.8
        The ``|r|`` from which one column can stand for another, when ``k`` is None.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        How many columns a column stands for, itself included; 0 if it was removed.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    threshold_ : float
        No two columns with a score are more strongly correlated than this.

    Notes
    -----
    Blind spots: it misses a column that repeats a sum of others. Noise resembles nothing, so it is kept.

    The paper starts from a given m and lets the first round fix the radius, which leaves most of every group
    but the tightest. featpick instead bisects the radius until ``k`` columns are left. Nominal columns are
    compared by the correlation ratio and Cramér's V, and each pair on the rows that have both cells.

    It holds two bytes for every pair of columns, and refuses a table for which that breaks the cap on memory.

    References
    ----------
    Mitra, Murthy and Pal (2002). Unsupervised feature selection using feature similarity. IEEE TPAMI 24(3).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import FeatureSimilarity
    >>> FeatureSimilarity().fit(load_iris().data).scores_
    array([0., 1., 3., 0.])
    """

    method = Method(
        key="feature_similarity",
        title="feature similarity",
        summary="One column for each group of strongly correlated ones",
        cost="d^2 N",
        paper="Mitra, Murthy and Pal 2002",
        tasks=ANY_TASK,
        uses_target=False,
        sees_redundancy=True,
    )

    def __init__(self, k: float | None = None, *, threshold: float = 0.8, n_jobs: int | None = None) -> None:
        super().__init__(k, n_jobs=n_jobs)
        self.threshold = threshold

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        check_share("threshold", self.threshold)
        job = f"Comparing every pair of {data.n_columns:,} columns"
        require(2 * data.n_columns**2, job, "Use PFA or Reconstruction", data.memory)
        apart, usable = _dissimilarities(data), measurable(data)
        # Of two columns that could stand for each other, the one more like the whole table is kept.
        centrality = -apart.sum(axis=1, dtype=np.int64).astype(np.float64)
        columns = best_first(centrality)
        columns = columns[usable[columns]]

        def owners_within(radius: int) -> Ints:
            covered = apart[list(given)].min(axis=0, initial=_UNRELATED) <= radius
            owners = cover(apart, columns[~covered[columns]], np.uint16(radius))
            if given:
                owners[covered] = np.take(given, apart[list(given)].argmin(axis=0))[covered]
            return owners[columns]

        if k is None:
            radius = min(round(_UNRELATED * (1 - self.threshold)), _UNRELATED - 1)
        else:
            radii = range(1, _UNRELATED)
            radius = bisect_left(radii, True, key=lambda r: len(np.unique(owners_within(r))) < k)
        owners = owners_within(radius)
        scores = np.bincount(owners, minlength=data.n_columns).astype(np.float64)
        novelty = np.full(data.n_columns, -1.0)
        novelty[columns] = apart[columns, owners]
        order = best_first(scores, novelty, centrality * usable)
        return Ranking(order, scores, int(np.count_nonzero(scores)), {"threshold": 1 - radius / _UNRELATED})
