"""Rankers that look at the distribution of each column alone, and at no target."""

import math
from numbers import Real

import numpy as np
from scipy.special import entr

from featpick.arrays import Mask
from featpick.data.dataset import Dataset
from featpick.data.shape import VERY_SKEWED, column_shape
from featpick.errors import InputError
from featpick.selectors.base import ANY_TASK, Method, Ranking, Selector, best_first
from featpick.stats.association import many_levels, measurable


def _usable(data: Dataset) -> Mask:
    """Say which columns are neither constants nor identifiers."""
    return np.where(data.n_levels > 2, measurable(data), column_shape(data).deviation > 0)


class Entropy(Selector):
    """Rank columns by their entropy, without a target.

    A column scores ``-sum p ln p`` over ``floor(sqrt(N))`` bins of equal width, for N rows.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the better half of the
        usable columns, which is the middle one of the paper's three shares.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The entropy, in nats.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: uniform noise and row numbers have the most entropy of all. One far outlier squeezes a good
    column into a single bin.

    These choices are featpick's. Missing values are left out, and a nominal column's bins are its levels. In
    ``order_``, rare levels count as one and many levels earn no more than the bins of a numeric column could.
    Constants and nominal identifiers come last.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Examples
    --------
    >>> from featpick import Entropy
    >>> Entropy().fit([[1, 0], [2, 0], [3, 0], [4, 9]]).scores_.round(3)
    array([0.693, 0.562])
    """

    method = Method(
        key="entropy",
        title="entropy",
        summary="How evenly each column spreads over its range",
        cost="d N",
        paper="Goswami, Chakrabarti and Chakraborty 2016",
        tasks=ANY_TASK,
        uses_target=False,
        stays_sparse=True,
    )

    def __init__(self, k: float | None = None, *, n_jobs: int | None = None) -> None:
        super().__init__(k, n_jobs=n_jobs)

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        shape, levels, usable = column_shape(data), many_levels(data), _usable(data)
        fair = np.where(usable, shape.entropy, -1)
        for j in np.flatnonzero(usable & (levels.position >= 0)).tolist():
            size, n_known = levels.sizes[levels.position[j]], shape.n_known[j]
            shares = np.bincount(levels.codes[levels.position[j]])[:size] / n_known
            fair[j] = entr(shares).sum() * min(1, math.log(math.isqrt(n_known)) / math.log(size))
        return Ranking(best_first(fair.round(10)), shape.entropy.copy(), math.ceil(usable.sum() / 2))


class SkewnessFilter(Selector):
    """Drop the most skewed columns, without a target.

    The skewness is ``m3 / s³``. For N rows, the third moment ``m3`` has the divisor N, and the standard
    deviation ``s`` has N - 1.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns under
        ``threshold``.
    threshold : float, default 15
        The absolute skewness from which a column is dropped. The paper sets none, but lists columns from 15.8
        up.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        ``1 / (1 + |skewness|)``, so that higher is better; 0 for a constant or an identifier.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    skewness_ : ndarray of shape (n_columns,)
        The skewness; NaN for a constant or an identifier.

    Notes
    -----
    Blind spots: a rare marker is very skewed, and can be the best column there is.

    These choices are featpick's. A nominal column has the skewness of the indicator of its commonest level.
    Missing values are left out. Constants and nominal identifiers come last.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import SkewnessFilter
    >>> rows = np.arange(400)
    >>> SkewnessFilter().fit(np.column_stack([rows == 7, rows % 5])).get_support()
    array([False,  True])
    """

    method = Method(
        key="skewness_filter",
        title="the skewness filter",
        summary="Drops the columns whose values are most lopsided",
        cost="d N",
        paper="Goswami, Chakrabarti and Chakraborty 2016",
        tasks=ANY_TASK,
        uses_target=False,
        stays_sparse=True,
    )

    def __init__(
        self, k: float | None = None, *, threshold: float = VERY_SKEWED, n_jobs: int | None = None
    ) -> None:
        super().__init__(k, n_jobs=n_jobs)
        self.threshold = threshold

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        if not isinstance(self.threshold, Real) or not float(self.threshold) > 0:
            raise InputError(f"threshold must be a number above 0, not {self.threshold!r}.")
        usable = _usable(data)
        skewness = np.where(usable, column_shape(data).skewness, np.nan)
        for j in np.flatnonzero(usable & np.isnan(skewness)).tolist():
            values = data.block(np.array([j]))[0]
            counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
            n, share = counts.sum(), counts.max() / counts.sum()
            skewness[j] = (1 - 2 * share) / math.sqrt(share * (1 - share)) * (1 - 1 / n) ** 1.5
        scores = np.where(usable, 1 / (1 + np.abs(skewness)), 0)
        size = np.count_nonzero(np.abs(skewness) < self.threshold)
        return Ranking(best_first(scores.round(10)), scores, int(size), {"skewness": skewness})
