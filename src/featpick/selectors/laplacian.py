"""The Laplacian score: how smoothly each column varies over a graph of neighbouring rows."""

from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.execution import run, spans
from featpick.kernels.neighbours import edge_spreads, nearest
from featpick.selectors.base import ANY_TASK, Method, Ranking, Selector, best_first, check_count
from featpick.selectors.design_columns import balanced_design, varying
from featpick.selectors.neighbourhood import FEW_ROWS, draw_anchors, in_batches, symmetric
from featpick.stats.design import design

_GRID = 2.0**16
_BAND = 256
_COLUMNS_A_TASK = 256


def _all_products(points: Floats) -> Floats:
    n_design_columns, n_rows = points.shape
    if n_rows > 2 * _BAND:
        return symmetric(lambda span: points[:, span].T @ points[:, span.start :], n_rows, _BAND)
    return np.sum(
        run(lambda span: points[span].T @ points[span], spans(n_design_columns, n_design_columns // 4 + 1)),
        axis=0,
    )


def _graph(data: Dataset, count: int) -> tuple[Ints, Ints, Floats]:
    """Join each row to its nearest; return each edge once, as its two ends and its weight."""
    # On this grid the products below are exact, so rows that tie do so in any units and on any machine.
    points = balanced_design(data) * _GRID
    np.rint(points, out=points)
    half_squares = np.einsum("ti,ti->i", points, points) / 2
    rows, bounds = np.arange(data.n_rows), np.array([0, data.n_rows])

    # On a short table all the products take about as much room as it does, and half the work by symmetry.
    # That is 1.5 and 1.8 times as fast on the wide benchmark table and the one between wide and tall.
    products = _all_products(points) if data.n_rows <= min(2 * len(points), FEW_ROWS) else None

    def search(span: slice) -> tuple[Ints, Floats]:
        distances = points[:, span].T @ points if products is None else products[span]
        np.subtract(half_squares, distances, out=distances)
        found = nearest(distances, rows[span], bounds, count)[:, 0]
        return found, np.take_along_axis(distances, found, axis=1) + half_squares[span, None]

    found, lengths = map(np.concatenate, zip(*in_batches(search, data.n_rows, data.n_rows), strict=True))
    low, high = np.minimum(rows[:, None], found).ravel(), np.maximum(rows[:, None], found).ravel()
    once = np.unique(low * data.n_rows + high, return_index=True)[1]
    lengths = lengths.ravel()[once]
    return low[once], high[once], np.exp(-lengths / (lengths.mean() or 1))


def _smoothness(data: Dataset, count: int) -> Floats:
    if not varying(data).any():
        return np.zeros(data.n_columns)
    low, high, weights = _graph(data, count)
    standard = design(data)
    degrees = np.bincount(np.r_[low, high], np.r_[weights, weights]).astype(np.float64)
    parts = run(
        lambda span: edge_spreads(standard.matrix[span].T.copy(), low, high, weights, degrees),
        spans(len(standard.matrix), min(_COLUMNS_A_TASK, len(standard.matrix) // 4 + 1)),
    )
    along_edges, overall = np.add.reduceat(np.hstack(parts), standard.starts[:-1], axis=1)
    return 1 - np.divide(along_edges, overall, out=np.ones(data.n_columns), where=overall > 0)


class LaplacianScore(Selector):
    """Rank columns by how well they keep neighbouring rows together, without a target.

    Each row is joined to its nearest rows by edges of weight ``w = exp(-distance² / t)``. A column ``f`` has
    the Laplacian score ``L = sum_edges w (f_i - f_j)² / sum_rows D_i (f_i - mean)²``, where ``D_i`` is the
    sum of a row's weights, and the mean is weighted by ``D``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns that score
        at least the average.
    n_neighbors : int, default 5
        The number of nearest rows that each row is joined to.
    n_samples : int or None, default 5000
        The most rows in the graph. None takes every row.
    random_state : int, Generator or None, default 0
        Decides which rows are taken.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        ``1 - L``, so that higher is better; 0 for a constant.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: copies of a column all score alike and lift each other. On a narrow table, any column of few
    values looks smooth.

    These choices are featpick's. Distances are Euclidean on standardised columns, and ``t`` is the mean
    squared length of an edge. The levels of a nominal column share a variance of 1. Missing values are set to
    the column's mean.

    References
    ----------
    He, Cai and Niyogi (2005). Laplacian score for feature selection. NIPS.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import LaplacianScore
    >>> LaplacianScore(k=2).fit(load_iris().data).get_support(indices=True)
    array([2, 3])
    """

    method = Method(
        key="laplacian_score",
        title="the Laplacian score",
        summary="How well each column keeps neighbouring rows together",
        cost="d min(N, n_samples)^2",
        paper="He, Cai and Niyogi 2005",
        tasks=ANY_TASK,
        uses_target=False,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        n_neighbors: int = 5,
        n_samples: int | None = 5000,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, n_jobs=n_jobs)
        self.n_neighbors = n_neighbors
        self.n_samples = n_samples
        self.random_state = random_state

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        check_count("n_neighbors", self.n_neighbors)
        rows = draw_anchors(data.n_rows, self.n_samples, self.random_state)
        sample = data.take(rows=rows) if len(rows) < data.n_rows else data
        scores, usable = _smoothness(sample, min(int(self.n_neighbors), len(rows) - 1)), varying(sample)
        merits = np.where(usable, scores.round(10), -np.inf)
        size = np.count_nonzero(merits >= scores[usable].mean() - 1e-9) if usable.any() else 0
        return Ranking(best_first(merits), scores, int(size))
