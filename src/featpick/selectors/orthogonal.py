"""Forward selection by least squares, towards a target or towards the table itself."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincc

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.execution import run, spans
from featpick.kernels.projection import SPENT, column_gains, project_out, surprise
from featpick.selectors.base import ANY_TASK, Given, Method, Ranking, Selector, best_first
from featpick.selectors.terms import balance, balanced_terms, check_share, first_best, varying
from featpick.stats.design import design

_FALSE_ENTRY_RATE = 0.05
_CELLS_A_TASK = 1 << 20


def _products(left: Floats, terms: Floats) -> Floats:
    """Return ``left @ terms.T``."""
    parts = spans(len(terms), max(64, _CELLS_A_TASK // terms.shape[1]))
    if len(parts) == 1:
        return left @ terms.T
    return np.concatenate(run(lambda span: left @ terms[span].T, parts), axis=-1)


class _Projection:
    """What is left of the terms and of a target, after the chosen columns are projected out.

    ``cross`` holds the covariances of the target's parts with the terms, and ``total`` the target's
    variance. ``gram``, the terms' own covariances, saves a pass over the rows for each pick.
    """

    def __init__(self, data: Dataset, cross: Floats, total: float, gram: Floats | None = None) -> None:
        standard = design(data)
        self.terms, self.starts, self.gram = standard.terms, standard.starts, gram
        self.cross = cross / np.sqrt(total or 1.0)
        self.varying = varying(data)
        self.unexplained = float(total > 0)
        self.free = data.n_rows - 1
        self.basis = np.empty((16, len(self.terms)))
        self.gains, self.ranks = np.zeros((2, data.n_columns))
        widths = np.diff(self.starts)
        self.within = np.zeros((len(self.terms), widths.max()))
        self.within[self.starts[:-1], 0] = self.varying
        for j in np.flatnonzero(self.varying & (widths > 1)).tolist():
            own = slice(self.starts[j], self.starts[j + 1])
            self.within[own, : widths[j]] = self.terms[own] @ self.terms[own].T / data.n_rows

    def merits(self) -> Floats:
        """Bring ``gains`` and ``ranks`` up to date, and return how far each gain is beyond chance."""
        column_gains(self.starts, self.within, self.cross, self.gains, self.ranks)
        if self.unexplained <= SPENT:
            self.gains[:] = 0
        return surprise(self.gains, self.ranks, max(self.unexplained, SPENT), self.free)

    def add(self, column: int) -> None:
        self.unexplained -= self.gains[column]
        n_rows = self.terms.shape[1]
        for u, term in enumerate(range(self.starts[column], self.starts[column + 1])):
            if (left := self.within[term, u]) <= SPENT:
                continue
            size = n_rows - 1 - self.free
            if size == len(self.basis):
                self.basis = np.concatenate([self.basis, self.basis])
            row = _products(self.terms[term], self.terms) / n_rows if self.gram is None else self.gram[term]
            self.basis[size] = (row - self.basis[:size, term] @ self.basis[:size]) * left**-0.5
            along = self.cross[:, term] * left**-0.5
            project_out(self.basis[size], along, self.starts, self.within, self.cross)
            self.free -= 1


def _forward(
    projection: _Projection, k: int | None, given: Given, is_wanted: Callable[[int], bool]
) -> Ranking:
    """Pick the given columns, then others until there are ``k`` or, without one, while they are wanted."""
    picks: list[int] = []
    entry_gains = []
    merits = alone = projection.merits()
    while len(picks) != k and projection.unexplained > SPENT:
        if len(picks) < len(given):
            best = given[len(picks)]
        else:
            # Given a, both c and a + c add the same; the one that is better alone wins.
            best = first_best(merits, alone)
            if merits[best] == -np.inf or (k is None and picks and not is_wanted(best)):
                break
        picks.append(best)
        entry_gains.append(projection.gains[best])
        projection.add(best)
        merits = projection.merits()
    scores = projection.gains.copy()
    scores[picks] = entry_gains
    if projection.unexplained <= SPENT:
        merits = np.isfinite(merits).astype(np.float64)
    order = best_first(merits.round(10), alone.round(10), projection.varying.astype(np.float64), picks=picks)
    return Ranking(order, scores, len(picks), {"explained": float(sum(entry_gains))})


class OrthogonalForward(Selector):
    """Add, one at a time, the column that raises the R² of a linear model most.

    With ``r`` a column's residual after those already chosen are projected out, its gain is
    ``|Y'r|² / |r|²``, where ``Y`` is the centred target, one-hot for classes.

    Our choices: gaps in a numeric column stand at its mean. A nominal column enters with all its levels,
    and gains are compared by how unlikely chance is to give them with that many terms. With ``k=None``
    it stops when the best gain fails an F test at 5% divided by the number of columns.

    Blind spot: effects that are not linear, and columns that matter only together.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        The share of the target's variance that a column added on entry, or would add next.
    explained_ : float
        The R² of the columns that entered, on the rows given.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> selector = OrthogonalForward(k=3).fit(*load_diabetes(return_X_y=True))
    >>> selector.order_[:3], round(selector.explained_, 2)
    (array([2, 8, 3]), 0.48)
    """

    method = Method(
        key="orthogonal_forward",
        title="orthogonal forward selection",
        summary="Adds the column that raises a linear model's fit most",
        cost="k d N",
        paper="Chen, Billings and Luo 1989",
        sees_redundancy=True,
    )

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        target = data.target.contrasts()
        target = target - target.mean(axis=1, keepdims=True)
        covariance = target @ target.T / data.n_rows
        total = float(covariance.trace())
        projection = _Projection(data, _products(target, design(data).terms) / data.n_rows, total)

        def is_significant(column: int) -> bool:
            # Satterthwaite's count of the target's dimensions: classes of unequal size make up fewer.
            half = total**2 / np.square(covariance).sum() / 2
            rank, share = projection.ranks[column], min(projection.gains[column] / projection.unexplained, 1)
            p_value = betaincc(half * rank, half * (projection.free - rank), share)
            return p_value * np.count_nonzero(projection.ranks) < _FALSE_ENTRY_RATE

        return _forward(projection, k, given, is_significant)


class Reconstruction(Selector):
    """Add, one at a time, the column from which most of the table's remaining variance can be rebuilt.

    This is `OrthogonalForward` with the standardised table as its target: a column with residual ``r``
    gains ``|X'r|² / |r|²``. It holds a matrix of ``d`` by ``min(d, N)`` numbers, no larger than the table.

    Our choices: every column has variance 1, which a nominal one shares out among its levels. With
    ``k=None`` it stops once ``variance`` is explained.

    Blind spot: independent noise cannot be rebuilt from anything else, so it is kept.

    Parameters
    ----------
    variance : float
        The share of the table's variance to explain when ``k`` is None.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        The share of the table's variance that a column added on entry, or would add next.
    explained_ : float
        The share that the columns that entered explain together.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> selector = Reconstruction().fit(load_iris().data)
    >>> selector.get_support(indices=True), round(selector.explained_, 2)
    (array([1, 2]), 0.94)
    """

    method = Method(
        key="reconstruction",
        title="reconstruction",
        summary="Adds the column from which most of the table can be rebuilt",
        cost="d min(d, N) (N + k)",
        paper="Farahat, Ghodsi and Kamel 2011",
        tasks=ANY_TASK,
        uses_target=False,
        sees_redundancy=True,
    )

    def __init__(self, k: float | None = None, *, variance: float = 0.9, n_jobs: int | None = None) -> None:
        super().__init__(k, n_jobs=n_jobs)
        self.variance = variance

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        check_share("variance", self.variance)
        terms, gram = design(data).terms, None
        if len(terms) <= data.n_rows:
            gram = terms @ terms.T / data.n_rows
            cross = gram * balance(data)[:, None]
        else:
            # Any target with the same products between rows gives the same gains, and N parts suffice.
            balanced = balanced_terms(data)
            between_rows = balanced.T @ balanced
            between_rows[np.diag_indices(data.n_rows)] += 1e-12 * len(terms)
            cross = _products(np.linalg.cholesky(between_rows).T, terms) / data.n_rows
        projection = _Projection(data, cross, float(np.count_nonzero(varying(data))), gram)
        return _forward(projection, k, given, lambda _: 1 - projection.unexplained < self.variance)
