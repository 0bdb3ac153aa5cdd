"""Forward selection by least squares, towards a target or towards the table itself."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincc

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.tasks import ANY_TARGET
from featpick.execution import run, spans
from featpick.kernels.projection import SPENT, surprise
from featpick.selectors.base import ANY_TASK, Given, Method, Ranking, Selector, best_first
from featpick.selectors.design_columns import balance, balanced_design, check_share, first_best, varying
from featpick.selectors.significance import LEVEL
from featpick.stats.design import design
from featpick.stats.projection import Projection

_CELLS_A_TASK = 1 << 20


def _products(left: Floats, matrix: Floats) -> Floats:
    """Return ``left @ matrix.T``."""
    parts = spans(len(matrix), max(64, _CELLS_A_TASK // matrix.shape[1]))
    if len(parts) == 1:
        return left @ matrix.T
    return np.concatenate(run(lambda span: left @ matrix[span].T, parts), axis=-1)


def _projection(data: Dataset, cross: Floats, total: float, gram: Floats | None = None) -> Projection:
    """Start from the covariances of the design columns with a target whose variance is ``total``.

    ``gram``, their covariances with each other, saves a pass over the rows for each pick.
    """
    matrix, starts, n_rows = design(data).matrix, design(data).starts, data.n_rows
    widths = np.diff(starts)
    within = np.zeros((len(matrix), widths.max()))
    within[starts[:-1], 0] = varying(data)
    for j in np.flatnonzero(varying(data) & (widths > 1)).tolist():
        own = slice(starts[j], starts[j + 1])
        within[own, : widths[j]] = matrix[own] @ matrix[own].T / n_rows

    def covariances(own: slice) -> Floats:
        return _products(matrix[own], matrix) / n_rows if gram is None else gram[own]

    projection = Projection(starts, within, cross / np.sqrt(total or 1), covariances)
    projection.explained = float(total == 0)  # A constant target leaves nothing to explain.
    return projection


def _forward(
    data: Dataset, projection: Projection, k: int | None, given: Given, is_wanted: Callable[[int], bool]
) -> Ranking:
    """Pick the given columns, then others until there are ``k`` or, without one, while they are wanted."""

    def beyond_chance() -> Floats:
        free = data.n_rows - 1 - projection.n_dimensions
        return surprise(projection.gains, projection.ranks, max(1 - projection.explained, SPENT), free)

    picks: list[int] = []
    entry_gains = []
    merits = alone = beyond_chance()
    while len(picks) != k and 1 - projection.explained > SPENT:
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
        merits = beyond_chance()
    scores = projection.gains.copy()
    if 1 - projection.explained <= SPENT:
        scores, merits = np.zeros(data.n_columns), np.isfinite(merits).astype(np.float64)
    scores[picks] = entry_gains
    order = best_first(merits.round(10), alone.round(10), varying(data).astype(np.float64), picks=picks)
    return Ranking(order, scores, len(picks), {"explained": float(sum(entry_gains))})


class OrthogonalForward(Selector):
    """Add, one at a time, the column that raises the R² of a linear model most.

    A column gains ``|Y'r|² / |r|²``, where ``r`` is its residual after the chosen columns are projected out,
    and ``Y`` is the centred target, one-hot for classes.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it stops when the best gain
        fails an F test at 5% divided by the number of columns.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The share of the target's variance that a column added on entry, or would add next.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    explained_ : float
        The R² of the columns that entered, on the training rows.

    Notes
    -----
    Blind spots: it misses effects that are not linear, and interactions.

    These choices are featpick's. Missing numbers are set to the column's mean. A nominal column enters with
    all its levels, and gains are compared by how unlikely they are by chance with that many degrees of
    freedom.

    References
    ----------
    Chen, Billings and Luo (1989). Orthogonal least squares methods and their application to non-linear system
    identification. International Journal of Control 50(5).

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from featpick import OrthogonalForward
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
        tasks=ANY_TARGET,
        sees_redundancy=True,
    )

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        target = data.target.contrasts()
        target = target - target.mean(axis=1, keepdims=True)
        target /= np.abs(target).max() or 1
        covariance = target @ target.T / data.n_rows
        total = float(covariance.trace())
        cross = _products(target, design(data).matrix) / data.n_rows
        projection = _projection(data, cross, total)

        def is_significant(column: int) -> bool:
            # Satterthwaite's count of the target's dimensions: classes of unequal size make up fewer.
            half = total**2 / np.square(covariance).sum() / 2
            rank, free = projection.ranks[column], data.n_rows - 1 - projection.n_dimensions
            share = min(projection.gains[column] / (1 - projection.explained), 1)
            p_value = betaincc(half * rank, half * (free - rank), share)
            return p_value * np.count_nonzero(projection.ranks) < LEVEL

        return _forward(data, projection, k, given, is_significant)


class Reconstruction(Selector):
    """Add, one at a time, the column from which most of the table's remaining variance can be rebuilt.

    This is `OrthogonalForward` with the standardised table ``X`` as its own target: a column with the
    residual ``r`` gains ``|X'r|² / |r|²``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it stops once ``variance`` is
        explained.
    variance : float, default 0.9
        The share of the table's variance to explain when ``k`` is None.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The share of the table's variance that a column added on entry, or would add next.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    explained_ : float
        The share that the columns that entered explain together.

    Notes
    -----
    Blind spots: independent noise cannot be rebuilt from other columns, so it is kept.

    Every column has a variance of 1, which the levels of a nominal column share. For N rows and d columns it
    holds a matrix of d by ``min(d, N)`` numbers, which is no larger than the table.

    References
    ----------
    Farahat, Ghodsi and Kamel (2011). An efficient greedy method for unsupervised feature selection. ICDM.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import Reconstruction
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
        matrix, gram = design(data).matrix, None
        if len(matrix) <= data.n_rows:
            gram = matrix @ matrix.T / data.n_rows
            cross = gram * balance(data)[:, None]
        else:
            # Any target with the same products between rows gives the same gains, and N parts suffice.
            balanced = balanced_design(data)
            between_rows = balanced.T @ balanced
            between_rows[np.diag_indices(data.n_rows)] += 1e-12 * len(matrix)
            cross = _products(np.linalg.cholesky(between_rows).T, matrix) / data.n_rows
        projection = _projection(data, cross, float(np.count_nonzero(varying(data))), gram)
        return _forward(data, projection, k, given, lambda _: projection.explained < self.variance)
