"""Rankers that ask how each column differs between a row and its neighbours."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset, shared
from featpick.execution import run, spans
from featpick.kernels.neighbours import UNIT, manhattan, near_pairs, nearest, quantise, weighted_differences
from featpick.selectors.base import Method, Ranking, Selector, best_first, check_count

Outcome = TypeVar("Outcome")

_DISTANCES_A_TASK = 1 << 19


def sample_rows(n_rows: int, n_samples: int | None, random_state: Any) -> Ints:
    """Return at most ``n_samples`` row numbers, in order."""
    if n_samples is not None:
        check_count("n_samples", n_samples, least=2)
        if n_samples < n_rows:
            return np.sort(np.random.default_rng(random_state).choice(n_rows, n_samples, replace=False))
    return np.arange(n_rows)


def in_batches(task: Callable[[slice], Outcome], n_anchors: int, n_rows: int) -> list[Outcome]:
    """Run a task on a few anchors at a time, so that the distances between all rows are never held."""
    return run(task, spans(n_anchors, min(max(_DISTANCES_A_TASK // n_rows, 8), 100)))


@dataclass(frozen=True, eq=False)
class _Cells:
    """The table in the form that `featpick.kernels.neighbours` describes."""

    by_column: Ints
    by_row: Ints
    gap_costs: Ints
    n_plain: int
    places: Ints
    """Where each of the dataset's columns went."""
    telling: Mask
    """Which of the dataset's columns are neither constants nor identifiers."""

    def distances(self, anchors: Ints) -> Floats:
        return manhattan(self.by_column, self.gap_costs, self.n_plain, anchors)

    def differences(self, anchors: Ints, neighbours: Ints, weights: Floats) -> Floats:
        return weighted_differences(self.by_row, self.gap_costs, self.n_plain, anchors, neighbours, weights)


@shared
def _cells(data: Dataset) -> _Cells:
    by_column = np.empty((data.n_columns, data.n_rows), np.int32)
    telling, plain = np.empty(data.n_columns, bool), data.n_levels <= 2

    def fill(span: slice) -> None:
        block = data.block(span)
        low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
        telling[span] = low < high
        for j in np.flatnonzero(~plain[span]):
            known = block[j][~np.isnan(block[j])]
            telling[span][j] &= np.bincount(known.astype(np.intp), minlength=1).max() > 1
            low[j], high[j] = 0, UNIT  # Level numbers stay as they are.
        quantise(block, low, high, np.arange(span.start, span.stop), by_column)

    run(fill, data.column_spans())
    if not data.complete:
        plain &= by_column.min(axis=1) >= 0
    gap_costs = np.where(data.n_levels, UNIT - UNIT // np.maximum(data.n_levels, 1), -1).astype(np.int32)
    order = np.argsort(~plain, kind="stable")
    cells = by_column if plain.all() else by_column[order]
    n_plain = int(np.count_nonzero(plain))
    return _Cells(cells, np.ascontiguousarray(cells.T), gap_costs[order], n_plain, order.argsort(), telling)


class _Relief(Selector):
    n_samples: int | None
    random_state: Any

    @abstractmethod
    def _totals(self, data: Dataset, cells: _Cells, anchors: Ints) -> list[Floats]:
        """Return `_Cells.differences` for each batch of anchors."""

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        anchors, cells = sample_rows(data.n_rows, self.n_samples, self.random_state), _cells(data)
        scores, squares = sum(self._totals(data, cells, anchors), np.zeros(1))[:, cells.places] / len(anchors)
        # A pair of rows is often counted from both ends, which doubles the variance of the mean.
        variance = 2 * np.maximum(squares - scores**2, 0) / len(anchors)
        clear = cells.telling & (scores > np.sqrt(2 * math.log(2 * data.n_columns) * variance))
        size = np.count_nonzero(cells.telling & (scores >= scores[clear].min(initial=np.inf)))
        return Ranking(best_first(np.where(cells.telling, scores, -np.inf)), scores, int(size))


class ReliefF(_Relief):
    """Rank columns by how much more they differ from near rows of other classes than of the same class.

    A difference is ``|a - b|`` over the column's range, or 0 or 1 between levels; a distance is their
    sum. A column scores the mean over rows of ``sum_c P(c) / (1 - P(y)) * misses_c - hits``, these being
    its mean differences from the nearest rows of each other class ``c`` and of the row's own class ``y``.
    Gaps count as in Weka, whose scores these are unless neighbours tie; the earlier row wins a tie.

    Regression uses RReliefF, ``P(column differs | y differs) - P(column differs | y agrees)`` over each
    row's nearest rows, all weighted alike.

    Our choices: constants and identifiers come last. With ``k=None`` it keeps columns down to the last
    whose score is ``sqrt(2 ln(2 d))`` standard errors above 0.

    Blind spot: copies of a column all score alike, and among thousands of noise columns the nearest rows
    are no longer near in the columns that matter.

    Parameters
    ----------
    n_neighbors : int
        Neighbours in each class.
    n_samples : int or None
        The most rows to visit; their neighbours are sought among all rows. ``None`` visits every row.
    random_state : int, Generator or None
        Decides which rows are visited.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> ReliefF(k=2).fit(*load_iris(return_X_y=True)).scores_.round(2)
    array([0.14, 0.12, 0.36, 0.38])
    """

    method = Method(
        key="relieff",
        title="ReliefF",
        summary="How well each column separates near rows of different classes",
        cost="d N min(N, n_samples)",
        paper="Robnik-Šikonja and Kononenko 2003",
        sees_interactions=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        n_neighbors: int = 10,
        n_samples: int | None = 2000,
        random_state: Any = 0,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.n_neighbors = n_neighbors
        self.n_samples = n_samples
        self.random_state = random_state

    def _totals(self, data: Dataset, cells: _Cells, anchors: Ints) -> list[Floats]:
        check_count("n_neighbors", self.n_neighbors)
        count = max(1, min(int(self.n_neighbors), data.n_rows - 1))
        totals = _regression_totals if data.task == "regression" else _class_totals
        return totals(data, cells, anchors, count)


def _class_totals(data: Dataset, cells: _Cells, anchors: Ints, count: int) -> list[Floats]:
    sizes = np.bincount(data.y)

    def total(span: slice) -> Floats:
        rows = anchors[span]
        found = nearest(cells.distances(rows), rows, data.y, len(sizes), count)
        own, absent = data.y[rows, None], found < 0
        shares = np.where(own == np.arange(len(sizes)), -1, sizes / np.maximum(data.n_rows - sizes[own], 1))
        shares /= np.maximum(count - absent.sum(axis=2), 1)
        weights = np.where(absent, 0, shares[..., None])
        flat = (len(rows), -1)
        return cells.differences(rows, np.maximum(found, 0).reshape(flat), weights.reshape(flat))

    return in_batches(total, len(anchors), data.n_rows)


def _regression_totals(data: Dataset, cells: _Cells, anchors: Ints, count: int) -> list[Floats]:
    one_class = np.zeros(data.n_rows, np.int32)

    def search(span: slice) -> Ints:
        return nearest(cells.distances(anchors[span]), anchors[span], one_class, 1, count)[:, 0]

    found = np.concatenate(in_batches(search, len(anchors), data.n_rows))
    apart = np.abs(data.y[found] - data.y[anchors, None]) / (np.ptp(data.y) or 1)
    mean = apart.mean()
    weights = (apart - mean) / (mean * (1 - mean) * count or 1)
    return in_batches(
        lambda span: cells.differences(anchors[span], found[span], weights[span]), len(anchors), count
    )


class MultiSURF(_Relief):
    """Rank columns like `ReliefF`, but let each row's own distances decide how many neighbours it has.

    A row's neighbours are those nearer than its mean distance less half the standard deviation. A column
    scores the mean over rows of ``misses - hits``, its mean differences from the neighbours of another
    class and of the same class; where there are none, that mean is 0.

    Our choices: all other classes count as one. In regression a hit has a target within one standard
    deviation of the row's. Differences, the order and the stop for ``k=None`` are those of `ReliefF`.

    Blind spot: copies of a column all score alike, and a row with no miss among its neighbours counts
    against every column that varies around it.

    Parameters
    ----------
    n_samples : int or None
        The most rows to visit; their neighbours are sought among all rows. ``None`` visits every row.
    random_state : int, Generator or None
        Decides which rows are visited.

    Examples
    --------
    >>> bits = np.random.default_rng(0).integers(2, size=(200, 10))
    >>> MultiSURF().fit(bits, bits[:, 3] ^ bits[:, 7]).get_support(indices=True)
    array([3, 7])
    """

    method = Method(
        key="multisurf",
        title="MultiSURF",
        summary="ReliefF with a neighbourhood that adapts to each row",
        cost="d N min(N, n_samples)",
        paper="Urbanowicz et al. 2018",
        sees_interactions=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        n_samples: int | None = 2000,
        random_state: Any = 0,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.n_samples = n_samples
        self.random_state = random_state

    def _totals(self, data: Dataset, cells: _Cells, anchors: Ints) -> list[Floats]:
        y = data.y.astype(np.float64)
        tolerance = float(y.std()) if data.task == "regression" else 0.5

        def total(span: slice) -> Floats:
            rows = anchors[span]
            return cells.differences(rows, *near_pairs(cells.distances(rows), rows, y, tolerance))

        return in_batches(total, len(anchors), data.n_rows)
