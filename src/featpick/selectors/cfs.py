"""Subset methods that weigh symmetrical uncertainty with the target against that between columns."""

from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.selectors.base import Given, Method, Ranking, best_first
from featpick.selectors.information import MDLSelector
from featpick.stats.bins import MANY_LEVELS
from featpick.stats.information import Information, Missing, uncertainty_with

# These make the search find the subsets that Weka's does.
_QUEUE_LENGTH = 5
_PATIENCE = 5
_LEAST_IMPROVEMENT = 1e-5
_ZERO = 1e-6


def _relevance(data: Dataset, measured: Information) -> Floats:
    """Return Weka's SU with the target, except that a column of many levels gives up its chance gain."""
    return measured.uncertainty(np.where(data.n_levels > MANY_LEVELS, measured.fair_gain, measured.gain))


def _as_stored(uncertainty: Floats) -> Floats:
    # Weka keeps these in single precision, which decides its near ties.
    return np.where(uncertainty < _ZERO, 0, uncertainty).astype(np.float32).astype(np.float64)


class _Subset(NamedTuple):
    columns: tuple[int, ...]
    merit: float


class _Search:
    """Searches for high merit among the ``candidates``; its own column numbers are positions in them."""

    def __init__(self, data: Dataset, candidates: Ints, relevance: Floats, selector: "CFS") -> None:
        self.data = data
        self.candidates = candidates
        self.relevance = relevance[candidates]
        self.selector = selector
        self._last: tuple[tuple[int, ...], float, Floats] = ((), 0.0, np.zeros(len(candidates)))

    def redundancy(self, column: int) -> Floats:
        anchor, missing = int(self.candidates[column]), self.selector.missing
        row = self.data.cache.get(
            ("redundancy", anchor, missing),
            lambda: _as_stored(uncertainty_with(self.data, anchor, self.candidates, missing)),
        )
        return np.where(row == 0, 1.0, row) if self.selector.zero_as_one else row

    def extensions(self, columns: tuple[int, ...]) -> Floats:
        """Return the merit of ``columns`` with each other column added; -inf for its own."""
        # A search mostly goes on from the last subset, so most of the sum is already there.
        done, pairs, summed = self._last
        if columns[: len(done)] != done:
            done, pairs, summed = (), 0.0, np.zeros(len(self.candidates))
        for column in columns[len(done) :]:
            pairs, summed = pairs + summed[column], summed + self.redundancy(column)
        self._last = columns, pairs, summed
        inside = list(columns)
        relevance = self.relevance[inside].sum() + self.relevance
        merits = relevance / np.sqrt(len(inside) + 1 + 2 * (pairs + summed))
        merits[inside] = -np.inf
        return merits

    def best_first(self, start: list[int]) -> list[int]:
        best = _Subset(tuple(start), self.merit(start))
        queue, stale = [best], 0
        while queue and stale < _PATIENCE:
            parent = queue.pop(0).columns
            merits = self.extensions(parent)
            stale += 1
            for j in np.flatnonzero(merits > best.merit + _LEAST_IMPROVEMENT).tolist():
                if merits[j] > best.merit + _LEAST_IMPROVEMENT:
                    best, stale = _Subset((*parent, j), merits[j]), 0
            leaders = np.argsort(-merits, kind="stable")[:_QUEUE_LENGTH].tolist()
            queue += [_Subset((*parent, j), merits[j]) for j in leaders if merits[j] > -np.inf]
            queue = sorted(queue, key=lambda subset: -subset.merit)[:_QUEUE_LENGTH]
        return list(best.columns)

    def with_locally_predictive(self, columns: list[int]) -> list[int]:
        """Add each column that resembles the target at least as much as it does any chosen column."""
        chosen, closest = list(columns), np.zeros(len(self.candidates))
        for column in columns:
            closest = np.maximum(closest, self.redundancy(column))
        for j in best_first(self.relevance).tolist():
            if closest[j] <= self.relevance[j] > 0 and j not in chosen:
                chosen.append(j)
                closest = np.maximum(closest, self.redundancy(j))
        return chosen

    def forward(self, start: list[int], k: int) -> list[int]:
        chosen = list(start)
        for _ in range(min(k - len(start), int(np.count_nonzero(np.delete(self.relevance, start))))):
            merits = self.extensions(tuple(chosen))
            chosen.append(int(np.where(self.relevance > 0, merits, -np.inf).argmax()))
        return chosen

    def merit(self, columns: list[int]) -> float:
        return float(self.extensions(tuple(columns[:-1]))[columns[-1]]) if columns else 0.0


class CFS(MDLSelector):
    """Correlation-based feature selection: keep columns that predict the target but not each other.

    A subset ``S`` has the merit ``sum SU(f, y) / sqrt(|S| + 2 sum SU(f, g))``, where the second sum is over
    its pairs and SU is the `SymmetricalUncertainty`. Given ``k``, columns are added greedily by merit.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, a best-first search runs until
        five expansions in a row bring no improvement.
    locally_predictive : bool, default True
        After the best-first search, add the columns that say more about the target than about any chosen
        column.
    zero_as_one : bool, default True
        Count two columns with an SU of 0 as fully redundant, as Weka does. Turn it off for a designed
        experiment, whose columns are independent on purpose.
    missing : {"spread", "separate"}, default "spread"
        Spread missing values over the column's bins, as Weka does, or give them a bin of their own, which
        finds missing values that are informative.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The symmetrical uncertainty with the target.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    merit_ : float
        The merit of the kept columns that have any relevance.

    Notes
    -----
    Blind spots: a column that is much weaker than the picks lowers the merit, even if what it says is new.
    Interactions are missed.

    With ``k=None`` the subset equals Weka's, except that a column of more than 32 levels is corrected for the
    gain that it would earn by chance.

    References
    ----------
    Hall (1999). Correlation-based Feature Selection for Machine Learning. PhD thesis, University of Waikato.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import CFS
    >>> CFS().fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([2, 3])
    """

    method = Method(
        key="cfs",
        title="CFS",
        summary="A subset that predicts the target but not itself",
        cost="d N (log N + k)",
        paper="Hall 1999",
        sees_redundancy=True,
        stays_sparse=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        locally_predictive: bool = True,
        zero_as_one: bool = True,
        missing: Missing = "spread",
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, missing=missing, task=task, n_jobs=n_jobs)
        self.locally_predictive = locally_predictive
        self.zero_as_one = zero_as_one

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        measured = self._information(data)
        relevance = _relevance(data, measured)
        # Most columns of a wide table get no cut, and such a column can never raise the merit.
        candidates = np.flatnonzero(measured.column_entropy > 1e-9)
        search = _Search(data, candidates, _as_stored(relevance), self)
        start = np.flatnonzero(np.isin(candidates, given)).tolist()
        chosen = search.best_first(start) if k is None else search.forward(start, k)
        if k is None and self.locally_predictive:
            chosen = search.with_locally_predictive(chosen)
        order = best_first(relevance, measured.fine_gain, picks=candidates[chosen])
        return Ranking(order, relevance, len(chosen), {"merit": search.merit(chosen)})


class CFSThenRank(CFS):
    """Run CFS, then order its subset by information gain.

    The columns outside the subset of `CFS` follow, also by ``I(f; y)``. The paper proposes this for wide,
    strongly correlated tables.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the whole CFS subset.
    locally_predictive : bool, default True
        After the best-first search, add the columns that say more about the target than about any chosen
        column.
    zero_as_one : bool, default True
        Count two columns with an SU of 0 as fully redundant, as Weka does. Turn it off for a designed
        experiment, whose columns are independent on purpose.
    missing : {"spread", "separate"}, default "spread"
        Spread missing values over the column's bins, as Weka does, or give them a bin of their own, which
        finds missing values that are informative.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The information gain.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    merit_ : float
        The merit of the whole CFS subset.

    Notes
    -----
    Blind spots: the order ignores redundancy, so a small ``k`` can take two near copies that CFS kept.
    Interactions are missed.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import CFSThenRank
    >>> CFSThenRank(k=1).fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([2])
    """

    method = Method(
        key="cfs_then_rank",
        title="CFS then information gain",
        summary="The CFS subset, ordered by information gain",
        cost="d N (log N + k)",
        paper="Goswami, Chakrabarti and Chakraborty 2016",
        stays_sparse=True,
    )

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        subset, measured = super()._rank(data, None, given), self._information(data)
        inside = np.zeros(data.n_columns)
        inside[subset.kept] = 1
        order = best_first(inside, measured.fair_gain, measured.fine_gain)
        return Ranking(order, measured.gain, subset.size, subset.details)


class FCBF(MDLSelector):
    """Fast correlation-based filter: drop each column that a stronger one explains.

    It goes down the columns by their `SymmetricalUncertainty` with the target, and drops ``g`` if a kept
    column ``f`` has ``SU(f, g) >= SU(g, y)``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps all that survive. A
        larger ``k`` is filled with the most relevant of the rest.
    missing : {"spread", "separate"}, default "spread"
        Spread missing values over the column's bins, as Weka does, or give them a bin of their own, which
        finds missing values that are informative.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The symmetrical uncertainty with the target.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: when the target is hard to predict, even a mild correlation drops a useful column.
    Interactions are missed.

    References
    ----------
    Yu and Liu (2003). Feature selection for high-dimensional data: a fast correlation-based filter solution.
    ICML.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import FCBF
    >>> FCBF().fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([2, 3])
    """

    method = Method(
        key="fcbf",
        title="FCBF",
        summary="Drops each column that a stronger one explains",
        cost="d N (log N + k)",
        paper="Yu and Liu 2003",
        sees_redundancy=True,
        stays_sparse=True,
    )

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        measured = self._information(data)
        relevance = _relevance(data, measured)
        waiting = best_first(relevance, measured.fine_gain)[: np.count_nonzero(relevance)]
        kept: list[int] = []
        while len(waiting) and len(kept) != k:
            kept.append(given[len(kept)] if len(kept) < len(given) else int(waiting[0]))
            rest = waiting[waiting != kept[-1]]
            waiting = rest[uncertainty_with(data, kept[-1], rest, self.missing) < relevance[rest] - 1e-12]
        return Ranking(best_first(relevance, measured.fine_gain, picks=kept), relevance, len(kept))
