"""Forward selection by a cross-validated model."""

import math
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_seed, sample_rows
from featpick.data.space import put_first
from featpick.data.tasks import ANY_TARGET
from featpick.errors import InputError
from featpick.execution import run, spans
from featpick.models.least_squares import LeastSquares
from featpick.models.proxy import Proxy, standard_error
from featpick.models.registry import family_of
from featpick.models.stepwise import forward
from featpick.selectors.base import Given, Method, Ranking, Selector, best_first, check_count
from featpick.selectors.kinship import without_copies
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Split, Splitter

_MOST_ROWS = 50_000
_CELLS_A_BLOCK = 1 << 19
_LIKELIHOODS_A_BLOCK = 1 << 26


class LinearForward(Selector):
    """Linear forward selection: rank the columns singly, then search forward among the best only.

    Each step adds the column ``f`` of the pool with the lowest ``loss(picks + f)``, the cross-validated loss
    of a model.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it stops when the fall in loss
        is within what chance gives.
    evaluator : str or estimator, default "auto"
        The model: "naive_bayes", "linear", "trees", "boosted_trees", "knn" or a scikit-learn estimator.
        "auto" is naive Bayes for classes and the linear model for regression. The linear model is ridge
        regression, for classes on their indicators.
    pool : int, default 50
        How many of the best single columns are searched.
    fixed_width : bool, default False
        Let the next column into the pool for each one that is chosen. Otherwise the pool is a fixed set.
    scoring : str, callable or None, default None
        A scikit-learn scorer, which judges an estimator of your own.
    cv : int, splitter or iterable, default 5
        The folds, as in scikit-learn.
    random_state : int, default 0
        Seeds the folds.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        Minus the loss of each column alone.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    losses_ : ndarray of shape (n_picks,)
        The cross-validated loss after each pick.

    Notes
    -----
    Blind spots: a column that is weak alone never enters the pool. On few rows, the search overfits the
    folds.

    The naive Bayes and linear evaluators are updated a column at a time, and judged by squared error: for
    classes, the Brier score with the classes weighed equally. An estimator of your own is refitted for every
    candidate. Beyond 50,000 rows, the search works on a sample.

    References
    ----------
    Gütlein, Frank, Hall and Karwath (2009). Large-scale attribute selection using wrappers. IEEE CIDM.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import LinearForward
    >>> LinearForward(k=2).fit(*load_iris(return_X_y=True)).order_[:2]
    array([3, 2])
    """

    method = Method(
        key="linear_forward",
        title="linear forward selection",
        summary="Adds the column that most helps a cross-validated model",
        cost="N (d + 50 k)",
        paper="Gütlein, Frank, Hall and Karwath 2009",
        tasks=ANY_TARGET,
        sees_redundancy=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        evaluator: Any = "auto",
        pool: int = 50,
        fixed_width: bool = False,
        scoring: Any = None,
        cv: Any = 5,
        random_state: int = 0,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.evaluator = evaluator
        self.pool = pool
        self.fixed_width = fixed_width
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        check_count("pool", self.pool)
        splitter = Splitter.of(self.cv, data, seed=as_seed(self.random_state))
        data = sample_rows(without_copies(data), _MOST_ROWS, splitter.seed)
        problem = Problem.of(data, Metric.of(self.scoring, data), splitter).encoded()
        splits = splitter.split(data, 5)

        def alone(span: slice) -> Floats:
            part = problem.narrowed(problem.space.groups[span])
            losses = self._proxy(part, splits).additions([], part.space.groups)
            varies = np.logical_or.reduceat(part.design.matrix.any(axis=1), part.design.starts[:-1])
            return np.where(varies, losses, np.inf)

        cells = min(_CELLS_A_BLOCK, _LIKELIHOODS_A_BLOCK // len(problem.targets))
        singly = np.concatenate(run(alone, spans(data.n_columns, cells // data.n_rows)))
        ranked = put_first(best_first(-singly)[: np.count_nonzero(np.isfinite(singly))], given)
        n_searched = self.pool + (k or self.pool) if self.fixed_width else max(self.pool, k or 0)
        problem = replace(problem, space=replace(problem.space, forced=tuple(given)))
        picks = list(given)
        losses: list[float] = []
        if len(ranked):
            proxy = self._proxy(problem.narrowed(ranked[: len(given) + n_searched]), splits)
            picks, losses = self._search(proxy, k)
        scores = -np.minimum(singly, singly[np.isfinite(singly)].max(initial=problem.null_loss))
        return Ranking(best_first(-singly, picks=picks), scores, len(picks), {"losses": np.array(losses)})

    def _proxy(self, problem: Problem, splits: list[Split]) -> Proxy:
        evaluator = self.evaluator
        if evaluator == "auto":
            evaluator = "naive_bayes" if problem.data.n_classes else "linear"
        family = family_of(evaluator, problem.data, problem.seed)
        proxy = LeastSquares(problem, splits) if evaluator == "linear" else family.proxy(problem, splits)
        if family.is_stepwise and not problem.metric.smooth:
            raise InputError(
                f"The {evaluator} evaluator judges by squared error; for another scoring, pass an estimator."
            )
        return proxy

    def _search(self, proxy: Proxy, k: int | None) -> tuple[list[int], list[float]]:
        space, pool = proxy.problem.space, self.pool if self.fixed_width else None
        picks, losses = list(space.forced), []
        for best, loss in islice(forward(proxy, pool=pool), None if k is None else max(0, k - len(picks))):
            if k is None and picks and not _helps(proxy, picks, best, len(space.without(picks)[:pool])):
                break
            picks.append(best)
            losses.append(loss)
        return picks, losses


def _helps(proxy: Proxy, picks: list[int], best: int, n_tried: int) -> bool:
    """Whether the loss falls by more standard errors than the luckiest of so many useless columns gives."""
    falls = proxy.losses(picks) - proxy.losses([*picks, best])
    return bool(falls.mean() > math.sqrt(math.log(1 + n_tried)) * standard_error(falls))
