"""Greedy selectors that weigh what a column says about the target against the columns already picked."""

from typing import ClassVar, Literal, get_args

from featpick.data.dataset import Dataset
from featpick.selectors import greedy
from featpick.selectors.base import Given, Method, Ranking, check_choice
from featpick.selectors.significance import BinnedSelector
from featpick.stats.bins import Binning
from featpick.stats.conditional import coded

Form = Literal["information", "correlation"]


class GreedySelector(BinnedSelector):
    """A method that starts from the best ``I(f; y)`` and adds the column with the best criterion.

    With ``k=None`` only columns that pass G tests are added: those that matter alone and beside every
    pick, and those that matter only beside some pick. Constants and identifiers come last.

    Attributes
    ----------
    criterion_ : ndarray of shape (n_picks,)
        Each pick's value when it was made, in bits. ``scores_`` is ``I(f; y)``.
    """

    _criterion: ClassVar[type[greedy.InformationCriterion]]

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        return greedy.greedy(self._criterion(coded(data, self.count_bins(data), self.binning)), k, given)


class MRMR(GreedySelector):
    """Minimum redundancy, maximum relevance.

    Parameters
    ----------
    form : {"information", "correlation"}
        ``I(f; y) - mean I(f; s)`` over the picks ``s``, or ``F(f) / mean |r(f, s)|``. The second uses no
        bins and its ``scores_`` is F; with ``k=None`` it adds the significant columns whose ``|r|`` with
        every pick is below 0.9. The other parameters are those of `BinnedSelector`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> MRMR(k=3).fit(*load_wine(return_X_y=True)).order_[:3]
    array([ 6,  0, 12])
    """

    method = Method(
        key="mrmr",
        title="mRMR",
        summary="Relevance less the mean overlap with the picks",
        cost="d N (log N + k)",
        paper="Peng, Long and Ding 2005",
        sees_redundancy=True,
        stays_sparse=True,
    )
    _criterion = greedy.MRMRCriterion

    def __init__(
        self,
        k: float | None = None,
        *,
        form: Form = "information",
        bins: int | None = None,
        binning: Binning = "quantile",
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, bins=bins, binning=binning, task=task, n_jobs=n_jobs)
        self.form = form

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        check_choice("form", self.form, get_args(Form))
        if self.form == "correlation":
            return greedy.greedy(greedy.CorrelationMRMRCriterion(data), k, given)
        return super()._rank(data, k, given)


class JMI(GreedySelector):
    """Joint mutual information: add the column with the largest ``sum I(f, s; y)`` over the picks ``s``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> JMI(k=3).fit(*load_wine(return_X_y=True)).order_[:3]
    array([ 6,  9, 12])
    """

    method = Method(
        key="jmi",
        title="JMI",
        summary="What a column says jointly with each pick, summed",
        cost="d N (log N + k)",
        paper="Yang and Moody 1999",
        sees_redundancy=True,
        stays_sparse=True,
    )
    _criterion = greedy.JMICriterion


class JMIM(GreedySelector):
    """Joint mutual information maximisation: like `JMI`, but by ``min I(f, s; y)``."""

    method = Method(
        key="jmim",
        title="JMIM",
        summary="What a column says jointly with its worst partner",
        cost="d N (log N + k)",
        paper="Bennasar, Hicks and Setchi 2015",
        sees_redundancy=True,
        stays_sparse=True,
    )
    _criterion = greedy.JMIMCriterion


class CMIM(GreedySelector):
    """Conditional mutual information maximisation: add the largest ``min(I(f; y), min I(f; y | s))``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> CMIM(k=3).fit(*load_wine(return_X_y=True)).order_[:3]
    array([ 6,  9, 12])
    """

    method = Method(
        key="cmim",
        title="CMIM",
        summary="What a column adds to the pick that explains it best",
        cost="d N (log N + k)",
        paper="Fleuret 2004",
        sees_redundancy=True,
        stays_sparse=True,
    )
    _criterion = greedy.CMIMCriterion
