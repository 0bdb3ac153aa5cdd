"""Rankers that score each column alone by what its MDL bins say about the target."""

from abc import abstractmethod
from typing import get_args

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.data.dataset import Dataset
from featpick.selectors.base import Method, Ranking, Selector, best_first, check_choice
from featpick.selectors.significance import LEVEL
from featpick.stats.bins import mdl_bins, target_labels
from featpick.stats.evidence import count_discoveries, dependence
from featpick.stats.information import Information, Missing, Tables, information


class MDLSelector(Selector):
    """A method that works on MDL bins.

    Parameters
    ----------
    missing : {"spread", "separate"}
        Spread a column's missing values over its bins, as Weka does, or give them a bin of their own, which
        finds missing values that are themselves informative.
    """

    def __init__(
        self,
        k: float | None = None,
        *,
        missing: Missing = "spread",
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.missing = missing

    def _information(self, data: Dataset) -> Information:
        check_choice("treatment of missing values", self.missing, get_args(Missing))
        return information(data, self.missing)


class _InformationRanker(MDLSelector):
    @abstractmethod
    def _normalise(self, measured: Information, gain: Floats) -> Floats: ...

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        measured = self._information(data)
        fair = self._normalise(measured, measured.fair_gain)
        order = best_first(fair, measured.fine_gain)
        kept = fair > 0
        # MDL has tested a number's cuts, but nothing has tested a nominal column's levels.
        if k is None and data.n_levels.any():
            kept &= (data.n_levels == 0) | _significant(data)
            order = best_first(fair, measured.fine_gain, picks=order[kept[order]])
        return Ranking(order, self._normalise(measured, measured.gain), int(np.count_nonzero(kept)))


def _significant(data: Dataset) -> Mask:
    tables = Tables.count(mdl_bins(data)[0], *target_labels(data))
    p_values = np.exp(dependence(tables, np.zeros(data.n_columns)))
    n_found = count_discoveries(np.sort(p_values), LEVEL)
    return p_values <= LEVEL * n_found / data.n_columns


class InfoGain(_InformationRanker):
    """Rank columns by information gain.

    A column ``f`` scores ``I(f; y) = H(y) - H(y | f)``, in bits. Numbers are first cut into bins by the
    minimum description length (MDL) rule.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns with any
        gain; a nominal one must also pass a G test.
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
        The information gain, which equals Weka's.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: copies of a column all score alike, and interactions are missed. On few rows, a weak column
    gets no cut and scores 0.

    In ``order_``, a nominal column is corrected for the gain that its levels would earn by chance, so an
    identifier never leads.

    References
    ----------
    Fayyad and Irani (1993). Multi-interval discretization of continuous-valued attributes for classification
    learning. IJCAI.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import InfoGain
    >>> InfoGain(k=2).fit(*load_iris(return_X_y=True)).scores_.round(2)
    array([0.7 , 0.39, 1.42, 1.38])
    """

    method = Method(
        key="info_gain",
        title="information gain",
        summary="What each column alone says about the target",
        cost="d N log N",
        paper="Fayyad and Irani 1993",
        stays_sparse=True,
    )

    def _normalise(self, measured: Information, gain: Floats) -> Floats:
        return gain


class GainRatio(_InformationRanker):
    """Rank columns by their information gain over their own entropy.

    A column ``f`` scores ``I(f; y) / H(f)``. The bins and the correction of ``order_`` are those of
    `InfoGain`.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns with any
        gain; a nominal one must also pass a G test.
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
        The gain ratio, which equals Weka's.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: copies of a column all score alike, and interactions are missed. It favours a column that
    splits off a handful of rows.

    References
    ----------
    Quinlan (1986). Induction of decision trees. Machine Learning 1(1).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import GainRatio
    >>> GainRatio(k=2).fit(*load_iris(return_X_y=True)).scores_.round(2)
    array([0.38, 0.25, 0.73, 0.87])
    """

    method = Method(
        key="gain_ratio",
        title="gain ratio",
        summary="Information gain over the column's own entropy",
        cost="d N log N",
        paper="Quinlan 1986",
        stays_sparse=True,
    )

    def _normalise(self, measured: Information, gain: Floats) -> Floats:
        return measured.ratio(gain)


class SymmetricalUncertainty(_InformationRanker):
    """Rank columns by their symmetrical uncertainty with the target.

    A column ``f`` scores ``SU(f, y) = 2 I(f; y) / (H(f) + H(y))``, from 0 to 1. The bins and the correction
    of ``order_`` are those of `InfoGain`.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns with any
        gain; a nominal one must also pass a G test.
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
        The symmetrical uncertainty, which equals Weka's.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: copies of a column all score alike, and interactions are missed.

    References
    ----------
    Hall (1999). Correlation-based Feature Selection for Machine Learning. PhD thesis, University of Waikato.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import SymmetricalUncertainty
    >>> SymmetricalUncertainty(k=2).fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([2, 3])
    """

    method = Method(
        key="symmetrical_uncertainty",
        title="symmetrical uncertainty",
        summary="Information gain over the mean entropy of column and target",
        cost="d N log N",
        paper="Hall 1999",
        stays_sparse=True,
    )

    def _normalise(self, measured: Information, gain: Floats) -> Floats:
        return measured.uncertainty(gain)
