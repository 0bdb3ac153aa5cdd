"""Rankers that order columns by the p-value of a classical test."""

import math
from typing import get_args

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset, shared
from featpick.data.tasks import ANY_TARGET
from featpick.kernels.binning import MOST_BINS
from featpick.kernels.tails import log_chi2_tail
from featpick.selectors.base import Method, Ranking, Selector, best_first, check_choice, check_count
from featpick.stats.bins import Binning, target_labels, unsupervised_bins
from featpick.stats.evidence import count_discoveries
from featpick.stats.information import Tables
from featpick.stats.variance import Significance, f_tests

LEVEL = 0.05
_ROWS_A_CELL = 5


class BinnedSelector(Selector):
    """A method that bins numeric columns without the target. Missing values get a bin of their own.

    Parameters
    ----------
    bins : int or None
        By default 3 to 10: as many as leave five rows a cell in the table of two columns and the target.
    binning : {"quantile", "width"}
        Bins of equal counts or of equal width. ``bins=10, binning="width"`` is praznik's setting.
    """

    def __init__(
        self,
        k: float | None = None,
        *,
        bins: int | None = None,
        binning: Binning = "quantile",
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.bins = bins
        self.binning = binning

    def count_bins(self, data: Dataset) -> int:
        """Return the most bins that a numeric column of this dataset gets.

        :meta private:
        """
        check_choice("binning", self.binning, get_args(Binning))
        if self.bins is None:
            return min(max(math.isqrt(data.n_rows // (_ROWS_A_CELL * target_labels(data)[1])), 3), 10)
        check_count("bins", self.bins, 2, MOST_BINS)
        return int(self.bins)


def _by_p_value(tests: Significance) -> Ranking:
    order = best_first(np.where(tests.freedom > 0, -tests.log_p, -1))
    details = {"pvalues": np.exp(tests.log_p), "log_pvalues": tests.log_p}
    return Ranking(order, tests.statistic, count_discoveries(details["pvalues"][order], LEVEL), details)


class FTest(Selector):
    """Rank columns by the F test.

    The statistic is ``F = (explained / df1) / (residual / df2)``. It is one-way ANOVA between numbers and
    levels, Pearson's test between numbers, and Pillai's test between a nominal column and classes.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns that pass
        Benjamini and Hochberg's rule at a false discovery rate of 5%.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The F statistic.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    pvalues_, log_pvalues_ : ndarray of shape (n_columns,)
        The p-values and their natural logarithms. ``order_`` follows the logarithms, which do not underflow
        and are comparable between columns with different degrees of freedom.

    Notes
    -----
    Blind spots: it sees only a shift in the mean. Copies of a column all score alike, and interactions are
    missed.

    A numeric column is tested on the rows that have it. In a nominal column, missing values are a level.

    References
    ----------
    Fisher (1925). Statistical Methods for Research Workers. Oliver and Boyd.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import FTest
    >>> FTest(k=2).fit(*load_iris(return_X_y=True)).scores_.round().tolist()
    [119.0, 49.0, 1180.0, 960.0]
    """

    method = Method(
        key="f_test",
        title="the F test",
        summary="How far the target moves each column's mean",
        cost="d N",
        paper="Fisher 1925",
        tasks=ANY_TARGET,
        stays_sparse=True,
    )

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        return _by_p_value(f_tests(data))


class ChiSquared(BinnedSelector):
    """Rank columns by Pearson's test of independence between their bins and the target.

    The statistic is ``sum (observed - expected)² / expected`` over the table of bins against the target.
    Unlike scikit-learn's ``chi2``, it takes any column, not only counts. Missing values get a bin of their
    own.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns that pass
        Benjamini and Hochberg's rule at a false discovery rate of 5%.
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
        The chi-squared statistic.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    pvalues_, log_pvalues_ : ndarray of shape (n_columns,)
        The p-values and their natural logarithms. ``order_`` follows the logarithms, which do not underflow
        and are comparable between columns with different degrees of freedom.

    Notes
    -----
    Blind spots: it ignores the order of the bins, so it needs more rows than `FTest` to see a trend. Copies
    of a column all score alike, and interactions are missed.

    References
    ----------
    Pearson (1900). On the criterion that a given system of deviations from the probable in the case of a
    correlated system of variables is such that it can be reasonably supposed to have arisen from random
    sampling. Philosophical Magazine 50(302).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import ChiSquared
    >>> ChiSquared(k=2).fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([2, 3])
    """

    method = Method(
        key="chi_squared",
        title="the chi-squared test",
        summary="How surely each binned column depends on the target",
        cost="d N log N",
        paper="Pearson 1900",
        stays_sparse=True,
    )

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        return _by_p_value(_independence_tests(data, self.count_bins(data), self.binning))


@shared
def _independence_tests(data: Dataset, n_bins: int, binning: Binning) -> Significance:
    labels, n_labels = target_labels(data)
    tables = Tables.count(unsupervised_bins(data, n_bins, binning), labels, n_labels)
    in_bin, in_class, firsts = tables.counts.sum(axis=1), tables[0].sum(axis=0), tables.starts[:-1]
    expected = np.outer(in_bin, in_class) / data.n_rows
    misfit = (tables.counts - expected) ** 2 / np.where(expected > 0, expected, 1)
    statistic = np.add.reduceat(misfit.sum(axis=1), firsts)
    filled = np.add.reduceat(in_bin > 0, firsts, dtype=float)
    # With a level for each row, the statistic is the same whatever the target.
    freedom: Floats = np.where(filled < data.n_rows, filled - 1, 0) * (np.count_nonzero(in_class) - 1)
    statistic[freedom == 0] = 0
    return Significance(statistic, freedom, log_chi2_tail(statistic, freedom))
