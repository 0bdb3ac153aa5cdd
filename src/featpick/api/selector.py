"""`AutoSelector`: the choice as a scikit-learn transformer."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from featpick.api.explain import search_notes
from featpick.api.steps import Options, Run
from featpick.data.annotated import with_covariates
from featpick.data.naming import as_list, outcomes_of
from featpick.data.outcomes import target_names
from featpick.data.space import put_first
from featpick.execution import cluster
from featpick.findings import LEAKING, REQUESTED
from featpick.prepare import Prepared
from featpick.search.reduce import SAMPLED_ROWS
from featpick.search.selection import Selection
from featpick.selectors.base import ColumnSelector
from featpick.validation.nested import run_on_cluster
from featpick.validation.problem import Problem


class AutoSelector(Options, ColumnSelector):
    """Race the methods that suit the table, pool the leaders' picks, and refine them for your model.

    It makes no estimate of the subset's worth: put it in a cross-validated pipeline, or call `select`.

    Parameters
    ----------
    k : "auto", int or float
        How many columns to keep, or what share. "auto" takes the smallest size whose held-out score is
        within ``margin`` of the best size's. At least one column is always kept.
    model : {"auto", "naive_bayes", "linear", "trees", "boosted_trees", "knn"} or estimator
        The model that will use the columns. "auto" serves both a linear and a tree model. An estimator
        is given the same kind of table as came in or, if it cannot take that, a complete array of numbers.
    scoring : str, callable or None
        A scikit-learn scorer, which is shown predictions and not ``X``. By default ROC AUC for two
        classes, balanced accuracy for more, R² for numbers, and Harrell's C for survival. Of several targets
        it is the mean of each one's score, by default ROC AUC or R².
    positive : label or None
        Of two classes, the one that a scorer such as "f1" looks for. By default it is 1 or true where there
        is such a class, and otherwise the rarer.
    cv : int, splitter, iterable or None
    keep, exclude : sequence of str or int
        Columns that must be kept, whatever screening finds, and columns that must not. Wherever columns are
        named, a pattern such as "state_*" stands for all that match it.
    covariates : sequence of str or int
        Columns to adjust for, such as age or batch. They are in every model and are handed on by
        `transform`, but do not count toward ``k``. The others are ranked by what they add to them.
    together : sequence of sequences of str or int
        Sets of columns, such as ready-made dummies, to keep or drop whole. A set counts as one toward ``k``.
    costs : mapping or None
        The price of each column, pattern or set of ``together``, as in ``{"mri": 400, "*": 1}``. The choice
        is then the cheapest subset within ``margin``, and ``k`` is only the most columns allowed.
    max_cost : float or None
        With ``costs``, choose the best subset that costs no more than this.
    task : {"classification", "regression", "unsupervised"} or None
    screen : bool
        Set aside constants, copies, identifiers and leaks, and treat codes such as -999 as missing.
    independent : bool
        Take the rows to be independent. By default, rows that are found to be related are split apart.
    gap : int
        With ``time``, the time steps left out between training and test rows.
    margin : float or None
        What ``k="auto"`` may give up of the metric: 0.003 by default, and 0.1 of the table's variance
        without a target. For a metric without bounds it is a share of the null loss.
    method : str or Selector
        "auto" races. A registry key or a selector runs that method alone, "paper" the first paper's rule.
    time_budget : float or None
        Seconds, after which the best answer so far is returned. Without it, runs repeat exactly.
    memory : int, str or None
        The cap on the memory that the work takes, in bytes or as in "2GiB"; by default three quarters of
        the machine's or the container's. A job that would not fit is refused at the start.
    knowledge : path, Knowledge or None
        What a study has learned about the methods; by default ``FEATPICK_KNOWLEDGE``, or what is shipped.
    client : dask.distributed.Client or None
        Its workers count the pieces of a table and run the folds. The answer is the same without it.
    n_jobs : int or None
    random_state : int or None

    Attributes
    ----------
    order_ : ndarray of shape (n_features_in_,)
        Every column's index: the kept ones first, those set aside last.
    method_ : str
        The registry key of the leading method.
    curve_ : tuple of CurvePoint
        Score against size, if ``k="auto"``.
    cost_ : float or None
    cost_curve_ : tuple of CostPoint
        With ``costs``: what the kept columns cost, and score against cost in place of ``curve_``.
    set_aside_ : dict of str to str
        The reason for each column that was no candidate.
    questions_, notes_ : tuple of str
    task_ : str
    target_ : str, tuple of str or None
        The name of the target's column, or of each, if it was given so.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 20))
    >>> AutoSelector().fit(X, X[:, 3] * X[:, 7] > 0).get_support(indices=True)
    array([3, 7])
    """

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        *,
        event: Any = None,
    ) -> Self:
        """Choose columns of ``X``.

        Rows of one group never sit on both sides of a split, and with ``time`` the training rows come
        before the test rows. Each of the three is an array, or the name of a column of ``X``.
        A large polars LazyFrame or Dask frame is read in pieces, and then ``y`` must be a name too.
        Survival and several targets are given as for `select`.
        """
        y = outcomes_of(X, y, event)
        with Run.start(self._options()) as run:
            prepared = _with_a_candidate(run.prepare_for_search(X, y, groups, time, sample_weight))
            problem, search = run.pose(prepared)
            problem = search.reduce(problem)
            # A race works on a sample, so a longer table is not worth sending.
            if cluster() is not None and problem.data.n_rows <= 2 * SAMPLED_ROWS:
                selection = next(run_on_cluster(search, [problem], run.clock.remaining))
            else:
                selection = search.run(problem, run.clock)
        return self._fitted(prepared, problem, selection, y)

    def transform(self, X: Any) -> Any:
        """Return the kept columns and the covariates, in their original order and kind of table."""
        return super().transform(with_covariates(X, as_list(self.covariates))[0])

    def _options(self) -> Options:
        """Return the parameters, with the splits of a generator, which can be read only once, in a list."""
        options = self.get_params(deep=False)
        if isinstance(self.cv, Iterator):
            options["cv"] = self._splits = list(self.cv) or getattr(self, "_splits", [])
        return Options(**options)

    def _fitted(self, prepared: Prepared, reduced: Problem, selection: Selection, y: Any) -> Self:
        data, space = prepared.data, prepared.space
        self._record(prepared.features, data, space.columns_of(selection.groups))
        self.order_ = put_first(np.arange(data.n_columns), space.columns_of(selection.order))
        self.target_ = y if isinstance(y, str) else target_names(y) or None
        self.method_ = selection.method
        self.curve_ = selection.curve
        self.cost_ = None if space.costs is None else space.cost_of(selection.groups)
        self.cost_curve_ = selection.cost_curve
        self.set_aside_ = prepared.reasons
        self.questions_ = tuple(question.text for question in prepared.questions)
        self.notes_ = (*prepared.notes, *search_notes(prepared, reduced, selection, self.method == "auto"))
        return self

    def __sklearn_clone__(self) -> Self:
        # A client is a connection, which can be shared but not copied.
        return super(AutoSelector, copy(self)).__sklearn_clone__().set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": None, "cv": self._options().cv}


def _with_a_candidate(prepared: Prepared) -> Prepared:
    """A pipeline needs one column even if screening left none. A leak is the last resort."""
    set_aside = prepared.set_aside
    allowed = [j for j, finding in set_aside.items() if finding.kind not in REQUESTED]
    if len(prepared.space) or not allowed:
        return prepared
    j = min(allowed, key=lambda j: set_aside[j].kind in LEAKING)
    others = {other: finding for other, finding in set_aside.items() if other != j}
    note = f"No column is usable; {prepared.data.names[j]} is kept only so that a pipeline can run."
    return replace(prepared, space=prepared.space.narrowed([j]), set_aside=others).noting(note)
