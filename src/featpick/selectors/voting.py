"""Selectors that have no criterion of their own: a vote among others, and a random baseline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_seed
from featpick.errors import InputError
from featpick.selectors.base import ANY_TASK, Given, Method, Ranking, Selector, best_first
from featpick.selectors.registry import lookup

_DEFAULT_VOTERS = ("cmim", "jmi", "cfs", "orthogonal_forward", "info_gain")
_DAMPING = 5


class Voting(Selector):
    """Merge the rankings of several selectors by reciprocal rank fusion.

    A column scores the weighted mean of ``1 / (5 + place)`` over the voters, with places counted from 0.
    Unlike a mean of places, this hardly depends on how a voter orders the columns that it has no use for. The
    voters share the work of binning and scaling.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps as many as the median
        voter would.
    voters : sequence of selector or str, or None, default None
        Selectors or their keys; by default `CMIM`, `JMI`, `CFS`, `OrthogonalForward` and `InfoGain`. A voter
        without a ``k`` of its own is given this one's.
    weights : sequence of float or None, default None
        One weight for each voter; by default they are equal.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The weighted mean of the reciprocal ranks.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    places_ : ndarray of shape (n_voters, n_columns)
        Each column's place in each voter's order.

    Notes
    -----
    Blind spots: a column that only one voter finds is outvoted. If voters prefer different copies of a
    column, both are kept.

    References
    ----------
    Cormack, Clarke and Büttcher (2009). Reciprocal rank fusion outperforms Condorcet and individual rank
    learning methods. SIGIR.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import Voting
    >>> Voting(2, voters=["f_test", "info_gain"]).fit(*load_iris(return_X_y=True)).places_
    array([[2, 3, 0, 1],
           [2, 3, 0, 1]])
    """

    method = Method(
        key="voting",
        title="a vote of methods",
        summary="The columns that several methods rank high",
        cost="that of its voters",
        paper="Cormack, Clarke and Büttcher 2009",
        sees_redundancy=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        voters: Sequence[Selector | str] | None = None,
        weights: Sequence[float] | None = None,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.voters = voters
        self.weights = weights

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        voters = _DEFAULT_VOTERS if self.voters is None else self.voters
        if not isinstance(voters, list | tuple) or not voters:
            raise InputError(f"voters must be a list of one or more selectors or their keys, not {voters!r}.")
        weights = self._weights(len(voters))
        rankings = [_as_voter(voter, k).rank(data, given) for voter in voters]
        places = np.array([ranking.order.argsort() for ranking in rankings])
        # Adding in sorted order makes columns with the same places tie exactly.
        scores = np.sort(weights[:, None] / (_DAMPING + places), axis=0).sum(axis=0)
        sizes = [ranking.size for ranking in rankings]
        size = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
        return Ranking(best_first(scores), scores, int(size), {"places": places})

    def _weights(self, n_voters: int) -> Floats:
        weights = np.ones(n_voters) if self.weights is None else np.asarray(self.weights)
        is_numbers = weights.shape == (n_voters,) and weights.dtype.kind in "fiu"
        if not (is_numbers and (weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise InputError(f"weights must be {n_voters} numbers, none negative and not all zero.")
        return weights / weights.sum()


def _as_voter(voter: object, k: int | None) -> Selector:
    if isinstance(voter, str):
        return lookup(voter)(k)
    if not isinstance(voter, Selector):
        raise InputError(f"A voter must be a featpick selector or its key, not {voter!r}.")
    return clone(voter).set_params(k=k) if voter.k is None else voter


class RandomSubset(Selector):
    """Keep columns at random, as a baseline that any method should beat.

    Each column scores a draw from the uniform distribution on ``[0, 1)``.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps half.
    random_state : int, Generator or None, default 0
        Seeds the draws.
    task : str or None, default None
        Has no effect, since the target is not used.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The draws.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: it looks at neither the columns nor the target.

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import RandomSubset
    >>> RandomSubset(k=2).fit(np.eye(6)).transform(np.eye(6)).shape
    (6, 2)
    """

    method = Method(
        key="random_subset",
        title="a random subset",
        summary="A baseline that looks at nothing",
        cost="d",
        tasks=ANY_TASK,
        uses_target=False,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        random_state: Any = 0,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.random_state = random_state

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        scores = np.random.default_rng(as_seed(self.random_state)).random(data.n_columns)
        return Ranking(best_first(scores), scores, data.n_columns // 2)
