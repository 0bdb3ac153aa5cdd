"""Rankers that ask how each column differs between a row and its neighbours."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_seed
from featpick.kernels.lanes import WIDTH
from featpick.kernels.neighbours import class_pairs, near_pairs, nearest
from featpick.selectors.base import Method, Ranking, Selector, best_first, check_count
from featpick.selectors.neighbourhood import Cells, draw_anchors, in_batches, relief_cells
from featpick.stats.variance import f_tests

_EVEN_CLASSES = 1.5
_CHANCE_ANCHORS = 200
_LEVEL = 0.01
_SHIFT = 2.5  # standard errors


class _Relief(Selector):
    n_samples: int | None
    random_state: Any

    @abstractmethod
    def _totals(self, data: Dataset, cells: Cells, anchors: Ints) -> list[Floats]:
        """Return `Cells.differences` for each batch of anchors."""

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        anchors, cells = draw_anchors(data.n_rows, self.n_samples, self.random_state), relief_cells(data)
        scores, variance = self._scores(data, cells, anchors)
        merits = scores
        if k is None and not data.n_classes:
            # A few far targets would carry nearly all the weight, and no column would stand clear.
            ranks = np.searchsorted(cells.y, cells.y) + np.searchsorted(cells.y, cells.y, side="right")
            cells = replace(cells, y=ranks.astype(np.float64))
            merits, variance = self._scores(data, cells, anchors)
        # Levels differ by all or nothing, so by chance they score much further from 0 than numbers do.
        luck = np.where(data.n_levels > 2, _margin(variance), 0)
        order = best_first(np.where(cells.usable, merits - luck, -np.inf))
        if k is None:
            clear = cells.usable & self._clear_of_chance(data, cells, anchors, order, merits, variance)
            return Ranking(order[np.argsort(~clear[order], kind="stable")], scores, int(clear.sum()))
        return Ranking(order, scores, k)

    def _clear_of_chance(
        self, data: Dataset, cells: Cells, anchors: Ints, order: Ints, scores: Floats, variance: Floats
    ) -> Mask:
        """Say which columns score more than a useless one would.

        With strong columns, a row's misses are farther than its hits, or absent. That shifts every other
        score. If a few shuffled columns show such a shift, each column must beat a shuffled copy of itself.
        """
        bias, further_variance = self._chance(data, cells, anchors)
        rng, d = np.random.default_rng(as_seed(self.random_state)), data.n_columns

        def beside_shadows(columns: Ints) -> tuple[Floats, Floats]:
            found, its_variance = self._scores(data, cells.with_shadows(columns, rng), anchors)
            return found, its_variance + further_variance / 2

        few = rng.permutation(np.flatnonzero(cells.usable))[:WIDTH]
        found, doubt = beside_shadows(few)
        if (found[d:] - bias).sum() ** 2 <= _SHIFT**2 * 2 * doubt[d:].sum():
            clear, places = scores > bias + _margin(variance + further_variance / 2), order.argsort()
            return places <= places[clear & cells.usable].max(initial=-1)
        found, doubt = beside_shadows(np.arange(d))
        # A column of few values may be the same in all near rows, and score 0 however strong it is.
        alone = (f_tests(data).log_p < math.log(_LEVEL / d)) & (cells.kin is None)
        # Few rows are then the misses of many, which about doubles the variance again.
        return alone | (found[:d] - found[d:] > _margin(2 * (doubt[:d] + doubt[d:])))

    def _scores(self, data: Dataset, cells: Cells, anchors: Ints) -> tuple[Floats, Floats]:
        """Return the scores, and the variance that they would have if the anchors were independent."""
        totals = sum(self._totals(data, cells, anchors), np.zeros(1))
        scores, squares = totals.take(cells.places, axis=1) / len(anchors)
        return scores, np.maximum(squares - scores**2, 0) / len(anchors)

    def _chance(self, data: Dataset, cells: Cells, anchors: Ints) -> tuple[float, float]:
        """Return what uneven classes add to the mean and to the variance of a useless column's score.

        The rows of a small class are far from everyone, and the same few are everyone's misses.
        """
        if not data.n_classes or not cells.usable.any():
            return 0.0, 0.0
        sizes = np.bincount(data.y)
        if sizes.max() <= _EVEN_CLASSES * sizes[sizes > 0].min():
            return 0.0, 0.0
        some = anchors[:: max(1, len(anchors) // _CHANCE_ANCHORS)]
        scores, variance = self._scores(data, cells.shuffled(self.random_state), some)
        scores, variance = scores[cells.usable], variance[cells.usable]
        return float(scores.mean()), max(0.0, float(scores.var() - variance.mean()))


def _margin(variance: Floats) -> Floats:
    """Return how far the luckiest of these columns would stray from its mean."""
    # A pair of rows is often counted from both ends, which doubles the variance.
    return np.sqrt(2 * math.log(2 * len(variance)) * 2 * variance)


class ReliefF(_Relief):
    """Rank columns by how much more they differ from near rows of other classes than of the same class.

    A column scores the mean over rows of ``sum_c P(c) / (1 - P(y)) * misses_c - hits``. These are its mean
    differences from the nearest rows of each other class ``c``, and of the row's own class ``y``. A
    difference is ``|a - b|`` over the column's range, or 0 or 1 between levels, and a distance is the sum of
    the differences.

    Regression uses RReliefF: ``P(column differs | y differs) - P(column differs | y agrees)`` over each row's
    nearest rows, all weighted alike.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns down to the
        last whose score is clearly above chance.
    n_neighbors : int, default 10
        The number of neighbours in each class.
    n_samples : int or None, default 2000
        The most rows to visit; their neighbours are sought among all rows. None visits every row.
    random_state : int, Generator or None, default 0
        Decides which rows are visited.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The ReliefF weights.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: copies of a column all score alike. Among thousands of noise columns, the nearest rows are no
    longer near in the columns that matter. In a narrow table, near rows all agree on a two-level column, so
    it scores about 0 however strong it is. Given a ``k``, noise can then come before it, as it can in
    regression if the target has far outliers.

    Missing values count as in Weka, and ``scores_`` equals Weka's but for three things. Of rows that tie as
    neighbours the earlier wins here, while in Weka that depends on rounding and on the order of its list.
    Weka takes a column whose range is under 1e-6 for a constant, while here units do not matter. And Weka
    counts levels that a file declares but never uses.

    These choices are featpick's. Constants and identifiers come last. In ``order_``, a column of over two
    levels loses ``sqrt(2 ln(2 d))`` standard errors, for d columns. The stopping rule asks for as many above
    chance, as shuffled columns or a shuffled target show it. In regression, that rule and its order go by the
    target's ranks.

    References
    ----------
    Robnik-Šikonja and Kononenko (2003). Theoretical and empirical analysis of ReliefF and RReliefF. Machine
    Learning 53.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import ReliefF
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

    def _totals(self, data: Dataset, cells: Cells, anchors: Ints) -> list[Floats]:
        check_count("n_neighbors", self.n_neighbors)
        count = max(1, min(int(self.n_neighbors), data.n_rows - 1))
        totals = _class_totals if data.n_classes else _regression_totals
        return totals(cells, anchors, count)


def _class_totals(cells: Cells, anchors: Ints, count: int) -> list[Floats]:
    bounds = np.flatnonzero(np.diff(cells.y, prepend=-1, append=-1))

    def total(span: slice) -> Floats:
        rows = anchors[span]
        found = nearest(cells.distances(rows), rows, bounds, count)
        return cells.differences(rows, class_pairs(found, rows, bounds))

    return in_batches(total, len(anchors), len(cells.y))


def _regression_totals(cells: Cells, anchors: Ints, count: int) -> list[Floats]:
    y, bounds = cells.y, np.array([0, len(cells.y)])

    def search(span: slice) -> Ints:
        return nearest(cells.distances(anchors[span]), anchors[span], bounds, count)[:, 0]

    found = np.concatenate(in_batches(search, len(anchors), len(y)))
    apart = np.abs(y[found] - y[anchors, None]) / (np.ptp(y) or 1)
    mean = apart.mean()
    # The difference of the two conditional probabilities, as one weight for each pair.
    weights = ((apart - mean) / (mean * (1 - mean) * count or 1)).astype(np.float32)
    ends = count * np.arange(1, len(anchors) + 1)

    def total(span: slice) -> Floats:
        return cells.differences(anchors[span], (ends, found[span].ravel(), weights[span].ravel()))

    return in_batches(total, len(anchors), count)


class MultiSURF(_Relief):
    """Rank columns like ReliefF, but let each row's own distances decide how many neighbours it has.

    A row's neighbours are those nearer than its mean distance less half the standard deviation. A column
    scores the mean over rows of ``misses - hits``, its mean differences from the neighbours of another class
    and of the same class. Where there are none, that mean is 0.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns down to the
        last whose score is clearly above chance.
    n_samples : int or None, default 2000
        The most rows to visit; their neighbours are sought among all rows. None visits every row.
    random_state : int, Generator or None, default 0
        Decides which rows are visited.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The MultiSURF weights.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: copies of a column all score alike. A row with no miss among its neighbours counts against
    every column that varies around it.

    These choices are featpick's. All other classes count as one. In regression, a hit has a target within one
    standard deviation of the row's. The differences, the order and the stopping rule are those of `ReliefF`.

    References
    ----------
    Urbanowicz et al. (2018). Benchmarking relief-based feature selection methods for bioinformatics data
    mining. Journal of Biomedical Informatics 85.

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import MultiSURF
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

    def _totals(self, data: Dataset, cells: Cells, anchors: Ints) -> list[Floats]:
        tolerance = 0.5 if data.n_classes else float(cells.y.std())

        def total(span: slice) -> Floats:
            rows = anchors[span]
            return cells.differences(rows, near_pairs(cells.distances(rows), rows, cells.y, tolerance))

        return in_batches(total, len(anchors), data.n_rows)
