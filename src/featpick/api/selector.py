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
from featpick.search.hurried import hurried, search_in_time
from featpick.search.reduce import SAMPLED_ROWS
from featpick.search.selection import Selection
from featpick.selectors.base import ColumnSelector
from featpick.validation.nested import run_on_cluster
from featpick.validation.problem import Problem


class AutoSelector(Options, ColumnSelector):
    """Choose columns for your model, as a scikit-learn transformer.

    It screens the table, races the methods that suit it on held-out rows, pools the leaders' picks and
    refines them. It does not estimate what the subset will score: for that, cross-validate the pipeline or
    call `select`.

    Wherever a parameter names columns, it takes names, positions, and patterns such as ``"state_*"``. A
    number that is the name of a column counts as a name.

    Parameters
    ----------
    k : "auto", int or float, default "auto"
        The number of columns to keep or, as a float, their share. "auto" takes the smallest size whose
        held-out score is within ``margin`` of the best size's. At least one column is always kept.
    model : str or estimator, default "auto"
        The model that will use the columns: "linear", "boosted_trees", "trees" (a random forest),
        "naive_bayes", "knn" or a scikit-learn estimator. "auto" serves both a linear and a tree model. An
        estimator gets the same kind of table as came in or, if it cannot take that, a complete array of
        numbers.
    scoring : str, callable or None, default None
        A scikit-learn scorer or its name. It is shown predictions, and not ``X``. The default is ROC AUC for
        two classes, balanced accuracy for more, R² for numbers, and Harrell's C for survival. Of several
        targets, the mean of their scores is taken, by default of ROC AUC or R².
    positive : label or None, default None
        Of two classes, the one that a scorer such as "f1" looks for. By default it is 1 or true where there
        is such a class, and otherwise the rarer.
    cv : int, splitter, iterable or None, default None
        A number of folds, a scikit-learn splitter, or pairs of training and test rows. By default the folds
        are stratified, respect groups and time, and their number follows the size of the table.
    keep : sequence of str or int, default ()
        Columns that must be kept, whatever screening finds. They count toward ``k``.
    covariates : sequence of str or int, default ()
        Columns to adjust for, such as age or batch. They are in every model and are handed on by `transform`,
        but do not count toward ``k``. The other columns are ranked by what they add to them.
    exclude : sequence of str or int, default ()
        Columns that must not be kept.
    together : sequence of sequences of str or int, default ()
        Sets of columns, such as ready-made dummies, to keep or drop whole. A set counts as one toward ``k``.
    costs : mapping or None, default None
        The price of each column, pattern or set of ``together``, as in ``{"mri": 400, "*": 1}``. The choice
        is then the cheapest subset within ``margin``, and ``k`` is only the most columns allowed.
    max_cost : float or None, default None
        With ``costs``, choose the best subset that costs no more than this.
    task : {"classification", "regression", "unsupervised"} or None, default None
        By default it is inferred from the target. Of several targets, it is the kind of each.
    screen : bool, default True
        Set aside constants, copies, identifiers and leaks, and treat codes such as -999 as missing.
    independent : bool, default False
        Take the rows to be independent. By default screening looks for related rows, and the folds keep them
        together.
    gap : int, default 0
        With ``time``, the number of time steps left out between training and test rows.
    margin : float or None, default None
        How much of the metric ``k="auto"`` may give up: 0.003 by default, or 0.1 of the table's variance
        without a target. For a metric without bounds, it is a share of the null loss.
    method : str or selector, default "auto"
        "auto" runs the race. A selector, or a key such as "cmim", runs that method alone. "paper" follows the
        rule of Goswami, Chakrabarti and Chakraborty (2016).
    time_budget : float or None, default None
        The seconds after which the best answer so far is returned. Only runs without one repeat exactly.
    memory : int, str or None, default None
        The cap on the memory that the work takes, in bytes or as in "2GiB". By default it is three quarters
        of the machine's or the container's. A job that would not fit is refused at the start.
    knowledge : path, Knowledge or None, default None
        What a study has learned about the methods. By default it is the file in the environment variable
        ``FEATPICK_KNOWLEDGE``, or else what featpick ships.
    client : dask.distributed.Client or None, default None
        A cluster whose workers count the pieces of a table and run the folds. The answer is the same without
        it.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core. The answer does not depend on it.
    random_state : int or None, default 0
        Seeds the folds, the samples and the models.

    Attributes
    ----------
    order_ : ndarray of shape (n_columns,)
        The index of every column: the kept ones first, and those set aside last.
    method_ : str
        The key of the leading method.
    curve_ : tuple of CurvePoint
        With ``k="auto"``, the score of each size that was tried.
    cost_ : float or None
        With ``costs``, what the kept columns cost.
    cost_curve_ : tuple of CostPoint
        With ``costs``, score against cost, in place of ``curve_``.
    set_aside_ : dict of str to str
        The reason for each column that was no candidate.
    questions_ : tuple of str
        What only you can settle, such as whether a very strong column is a leak.
    notes_ : tuple of str
        How the table was treated.
    task_ : str
        The task that was given or inferred.
    target_ : str, tuple of str or None
        The name of the target's column, or of each, if it was given by name.

    See Also
    --------
    select : The same choice, with an estimate of its score on new rows.

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import AutoSelector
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
        """Choose columns.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The table, as for `select`.
        y : array, str, list of str or None, default None
            The target, as for `select`.
        groups : array of shape (n_rows,), str or None, default None
            Each row's subject, or the name of that column. No group is on both sides of a split.
        time : array of shape (n_rows,), str or None, default None
            Each row's place in time, or the name of that column. Training rows come before test rows.
        sample_weight : array of shape (n_rows,), str or None, default None
            Each row's weight, or the name of that column.
        event : array of shape (n_rows,), str or None, default None
            For survival, whether the event happened at the time ``y``.

        Returns
        -------
        AutoSelector
            This selector, fitted.
        """
        y = outcomes_of(X, y, event)
        with Run.start(self._options()) as run:
            prepared = _with_a_candidate(run.prepare_for_search(X, y, groups, time, sample_weight))
            problem, search = run.pose(prepared)
            problem = search.reduce(problem)
            # A race works on a sample, so a longer table is not worth sending.
            if cluster() is not None and problem.data.n_rows <= 2 * SAMPLED_ROWS:
                sent = run.clock.collect(run_on_cluster(search, [problem], run.clock.remaining))
                selection = (sent or hurried(search, problem))[0]
            else:
                selection = search_in_time(search, problem, run.clock)[0]
        return self._fitted(prepared, problem, selection, y)

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns and the covariates.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            A table with the columns that `fit` saw. For one that lacks the dropped columns, use
            `Choice.apply`.

        Returns
        -------
        array, sparse matrix or frame
            The same kind of table, with its cells unchanged and its columns in their original order.
        """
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
