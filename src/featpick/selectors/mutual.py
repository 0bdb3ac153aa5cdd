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

    It starts with the column of the highest ``I(f; y)``, and then adds the column ``f`` with the highest
    ``I(f; y) - mean I(f; s)`` over the picks ``s``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it adds only columns that pass G
        tests.
    form : {"information", "correlation"}, default "information"
        The criterion above, or the correlation form under Notes.
    bins : int or None, default None
        The number of bins of a numeric column; by default 3 to 10, depending on the number of rows.
    binning : {"quantile", "width"}, default "quantile"
        Bins of equal counts or of equal width. ``bins=10, binning="width"`` is praznik's setting.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The mutual information with the target, in bits; in the correlation form, the F statistic.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    criterion_ : ndarray of shape (n_picks,)
        The criterion of each pick when it was made.

    Notes
    -----
    Blind spots: it misses interactions. Good columns overlap through the target, so noise can come before
    them.

    The correlation form uses no bins. Its criterion is ``F(f) / mean |r(f, s)|``, with each ``|r|`` at least
    0.001, and with the correlation ratio or Cramér's V for nominal columns. Exact copies of a pick come last.
    With ``k=None`` it adds the significant columns whose ``|r|`` with every pick is below 0.9.

    References
    ----------
    Peng, Long and Ding (2005). Feature selection based on mutual information: criteria of max-dependency,
    max-relevance, and min-redundancy. IEEE TPAMI 27(8).

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featpick import MRMR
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
    """Joint mutual information: add the column that says most together with the picks.

    It starts with the column of the highest ``I(f; y)``, and then adds the column ``f`` with the highest
    ``sum I(f, s; y)`` over the picks ``s``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it adds only columns that pass G
        tests.
    bins : int or None, default None
        The number of bins of a numeric column; by default 3 to 10, depending on the number of rows.
    binning : {"quantile", "width"}, default "quantile"
        Bins of equal counts or of equal width. ``bins=10, binning="width"`` is praznik's setting.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The mutual information ``I(f; y)`` of each column with the target, in bits.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    criterion_ : ndarray of shape (n_picks,)
        The criterion of each pick when it was made.

    Notes
    -----
    Blind spots: it misses a pair of which neither column says anything alone. Among many picks, one copy is
    penalised only a little.

    References
    ----------
    Yang and Moody (1999). Data visualization and feature selection: new algorithms for nongaussian data.
    NIPS.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featpick import JMI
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
    """Joint mutual information maximisation: add the column that says most with its worst partner.

    It starts with the column of the highest ``I(f; y)``, and then adds the column ``f`` with the highest
    ``min I(f, s; y)`` over the picks ``s``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it adds only columns that pass G
        tests.
    bins : int or None, default None
        The number of bins of a numeric column; by default 3 to 10, depending on the number of rows.
    binning : {"quantile", "width"}, default "quantile"
        Bins of equal counts or of equal width. ``bins=10, binning="width"`` is praznik's setting.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The mutual information ``I(f; y)`` of each column with the target, in bits.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    criterion_ : ndarray of shape (n_picks,)
        The criterion of each pick when it was made.

    Notes
    -----
    Blind spots: it misses a pair of which neither column says anything alone. After one weak pick, the order
    is nearly that of single columns.

    A column that is already behind is not updated, so it usually costs far less than its bound.

    References
    ----------
    Bennasar, Hicks and Setchi (2015). Feature selection using Joint Mutual Information Maximisation. Expert
    Systems with Applications 42(22).

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featpick import JMIM
    >>> JMIM(k=3).fit(*load_wine(return_X_y=True)).order_[:3]
    array([ 6,  9, 12])
    """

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
    """Conditional mutual information maximisation: add the column that no pick explains.

    It starts with the column of the highest ``I(f; y)``, and then adds the column ``f`` with the highest
    ``min(I(f; y), min I(f; y | s))`` over the picks ``s``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it adds only columns that pass G
        tests.
    bins : int or None, default None
        The number of bins of a numeric column; by default 3 to 10, depending on the number of rows.
    binning : {"quantile", "width"}, default "quantile"
        Bins of equal counts or of equal width. ``bins=10, binning="width"`` is praznik's setting.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The mutual information ``I(f; y)`` of each column with the target, in bits.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    criterion_ : ndarray of shape (n_picks,)
        The criterion of each pick when it was made.

    Notes
    -----
    Blind spots: no column scores more than it does alone, so interactions never help. A column that only
    several picks explain together still looks new.

    A column that is already behind is not updated, so it usually costs far less than its bound.

    References
    ----------
    Fleuret (2004). Fast binary feature selection with conditional mutual information. JMLR 5.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featpick import CMIM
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
