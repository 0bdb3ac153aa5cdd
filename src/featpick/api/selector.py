"""`AutoSelector`: the choice as a scikit-learn transformer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.model_selection import PredefinedSplit

from featpick.api.forecast import require_memory
from featpick.clock import Clock
from featpick.data.sampling import as_seed, sample_rows
from featpick.errors import InputError
from featpick.execution import on_cluster, workers
from featpick.memory import capped, loadable_cells
from featpick.models.blend import kind_of
from featpick.models.estimator import seeded
from featpick.models.proxy import Problem
from featpick.screening.prepare import Prepared, prepare
from featpick.search.plan import Choice, Plan
from featpick.search.shortlist import (
    SAMPLED_ROWS,
    Contest,
    decide_on_cluster,
    in_words,
    without_target,
)
from featpick.search.single import check_method
from featpick.search.size import MARGIN, UNSUPERVISED_MARGIN
from featpick.selectors.base import ColumnSelector, best_first, count_to_keep
from featpick.stats.heavy_tails import on_robust_scale
from featpick.validation.metrics import Metric, is_for_regression
from featpick.validation.splits import Splitter


class AutoSelector(ColumnSelector):
    """Race the methods that suit the table, pool the leaders' picks, and refine them for your model.

    It makes no estimate of the subset's worth: put it in a cross-validated pipeline, or call `select`.

    Parameters
    ----------
    k : "auto", int or float
        How many columns to keep, or what share. "auto" takes the smallest size whose held-out loss is
        within ``margin`` of the best size's. At least one column is always kept.
    model : {"auto", "naive_bayes", "linear", "trees", "knn"} or estimator
        The model that will use the columns. "auto" serves both a linear and a tree model. An estimator
        is given an array of numbers, with gaps filled and nominal columns one-hot encoded.
    scoring : str, callable or None
        A scikit-learn scorer, which is shown predictions and not ``X``. By default ROC AUC for two
        classes, balanced accuracy for more, and R².
    positive : label or None
        Of two classes, the one that a scorer such as "f1" looks for. By default it is 1 or true where there
        is such a class, and otherwise the rarer.
    cv : int, splitter, iterable or None
    keep, exclude : sequence of str or int
        Columns that must be kept, whatever screening finds, and columns that must not.
    together : sequence of sequences of str or int
        Sets of columns, such as ready-made dummies, to keep or drop whole. A set counts as one toward ``k``.
    task : {"classification", "regression", "unsupervised"} or None
    screen : bool
        Set aside constants, copies, identifiers and leaks, and treat codes such as -999 as missing.
    independent : bool
        Take the rows to be independent. By default, rows that are found to be related are split apart.
    gap : int
        With ``time``, the time steps left out between training and test rows.
    margin : float or None
        The loss that ``k="auto"`` may give up, as a share of the loss by chance: 0.005 by default, and
        0.1 of the table's variance without a target.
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
    set_aside_ : dict of str to str
        The reason for each column that was no candidate.
    questions_, notes_ : tuple of str
    task_ : str
    target_ : str or None
        The name of the target's column, if it was given so.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 20))
    >>> AutoSelector().fit(X, X[:, 3] * X[:, 7] > 0).get_support(indices=True)
    array([3, 7])
    """

    def __init__(
        self,
        k: float | str = "auto",
        *,
        model: Any = "auto",
        scoring: Any = None,
        positive: Any = None,
        cv: Any = None,
        keep: Sequence[str | int] = (),
        exclude: Sequence[str | int] = (),
        together: Sequence[Sequence[str | int]] = (),
        task: str | None = None,
        screen: bool = True,
        independent: bool = False,
        gap: int = 0,
        margin: float | None = None,
        method: Any = "auto",
        time_budget: float | None = None,
        memory: int | str | None = None,
        knowledge: Any = None,
        client: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.k = k
        self.model = model
        self.scoring = scoring
        self.positive = positive
        self.cv = cv
        self.keep = keep
        self.exclude = exclude
        self.together = together
        self.task = task
        self.screen = screen
        self.independent = independent
        self.gap = gap
        self.margin = margin
        self.method = method
        self.time_budget = time_budget
        self.memory = memory
        self.knowledge = knowledge
        self.client = client
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, time: Any = None, sample_weight: Any = None
    ) -> Self:
        """Choose columns of ``X``.

        Rows of one group never sit on both sides of a split, and with ``time`` the training rows come
        before the test rows. Each of the three is an array, or the name of a column of ``X``.
        A large polars LazyFrame or Dask frame is read in pieces, and then ``y`` must be a name too.
        """
        clock = Clock.start(self.time_budget)
        with self.resources():
            prepared = self.prepare(X, y, groups, time, sample_weight)
            if not prepared.units:
                prepared = _with_least_harmful(prepared)
            problem, plan = self.pose(prepared)
            contest = Contest.on_all_rows(problem, plan, prepared.census)
            # A race works on a sample, so a longer table is not worth sending.
            if self.client is not None and contest.problem.data.n_rows <= 2 * SAMPLED_ROWS:
                choice = next(decide_on_cluster([contest], clock.remaining))
            else:
                choice = contest.decide(clock)
            return self.adopt(prepared, contest, choice, y)

    @contextmanager
    def resources(self) -> Iterator[None]:
        """Put the threads, the cap on memory and the cluster in force."""
        with workers(self.n_jobs), capped(self.memory), on_cluster(self.client):
            yield

    def prepare(self, X: Any, y: Any, groups: Any, time: Any, sample_weight: Any) -> Prepared:
        """The first step of `fit`: convert and screen the table."""
        check_method(self.method)
        wishes = {name: getattr(self, name) for name in ("task", "keep", "exclude", "together", "screen")}
        wishes["related"] = (
            "none" if self.independent else "any" if isinstance(self.cv, Integral | None) else "subjects"
        )
        if self.task is None and y is not None and is_for_regression(self.scoring):
            wishes["task"] = "regression"
        seed, k = as_seed(self.random_state), self.k
        require_memory(X)
        prepared = prepare(
            X, y, groups=groups, time=time, weights=sample_weight, seed=seed, client=self.client, **wishes
        )
        if prepared.data.task != "unsupervised":
            return prepared
        return without_target(
            prepared,
            self.method,
            None if k in ("auto", None) else count_to_keep(k, prepared.data.n_columns),
            seed,
        )

    def pose(self, prepared: Prepared) -> tuple[Problem, Plan]:
        """The second step of `fit`: check the options against the table."""
        data, n_units = on_robust_scale(prepared.candidates), len(prepared.units)
        kind_of(self.model, data.task)
        if isinstance(self.cv, Iterator):
            self.cv = list(self.cv)  # It could be read only once, and not pickled.
        if prepared.census is not None and isinstance(self.cv, Sequence | PredefinedSplit):
            raise InputError("This table is read in pieces, so cv cannot name its rows. Use groups or time.")
        splitter = Splitter.of(self.cv, data, seed=as_seed(self.random_state), gap=self.gap)
        if data.task == "unsupervised" and data.n_rows * data.n_columns > loadable_cells():
            # The table is its own target, which would be held whole.
            data = sample_rows(data, SAMPLED_ROWS, splitter.seed)
        widths = np.array([len(unit) for unit in prepared.units])
        metric = Metric.of(self.scoring, data, self.positive, own_model=not isinstance(self.model, str))
        problem = Problem.of(data, metric, splitter, widths)
        n_counted = prepared.data.n_columns - data.n_columns + n_units  # A tied set is one.
        k = None if self.k in ("auto", None) else min(n_units, count_to_keep(self.k, n_counted))
        if k is not None and k < prepared.n_fixed:
            raise InputError(f"k is {k}, but {prepared.n_fixed} columns must be kept.")
        unsupervised = data.task == "unsupervised"
        margin = (UNSUPERVISED_MARGIN if unsupervised else MARGIN) if self.margin is None else self.margin
        if not (isinstance(margin, Real) and 0 <= margin < 1):
            raise InputError(f"margin must be a share from 0 to below 1, not {margin!r}.")
        model = "linear" if unsupervised else seeded(self.model, splitter.seed)
        return problem, Plan(k, prepared.n_fixed, model, margin, self.method, self.knowledge)

    def adopt(self, prepared: Prepared, contest: Contest, choice: Choice, y: Any) -> Self:
        """The last step of `fit`: take a choice as this selector's own."""
        data = prepared.data
        self._record(prepared.features, data, prepared.columns_of(choice.units))
        self.order_ = best_first(np.zeros(data.n_columns), picks=prepared.columns_of(choice.order.tolist()))
        self.target_ = y if isinstance(y, str) else None
        self.method_ = choice.method
        self.curve_ = choice.curve
        self.set_aside_ = prepared.reasons
        self.questions_ = tuple(question.text for question in prepared.questions)
        failures = [f"{lane.entrant.key} failed: {lane.failure}" for lane in choice.lanes if lane.failure]
        failures += [choice.reason] if self.method == "auto" and not choice.lanes else []
        self.notes_ = (
            *prepared.notes,
            *in_words(prepared.candidates, contest),
            *scale_in_words(contest.problem),
            *failures,
        )
        return self

    def __sklearn_clone__(self) -> Self:
        # A client is a connection, which can be shared but not copied.
        return super(AutoSelector, copy(self)).__sklearn_clone__().set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": None}


def scale_in_words(problem: Problem) -> list[str]:
    if problem.data.target.scale == "original":
        return []
    scale = "logarithm" if problem.data.target.scale == "log" else "ranks"
    scored = "" if problem.metric.in_original_units else " and scored"
    return [f"The target has a heavy tail, so columns are chosen{scored} on its {scale}."]


def _with_least_harmful(prepared: Prepared) -> Prepared:
    """Screening left nothing, but a pipeline needs one column. A leak is the last resort."""
    allowed = [j for j, finding in prepared.set_aside.items() if finding.kind not in ("leak", "excluded")]
    allowed = allowed or [j for j, finding in prepared.set_aside.items() if finding.kind == "leak"]
    if not allowed:
        prepared.require_candidates()
    note = f"No column is usable; {prepared.data.names[allowed[0]]} is kept only so that a pipeline can run."
    set_aside = {j: finding for j, finding in prepared.set_aside.items() if j != allowed[0]}
    data = replace(prepared.data, notes=(*prepared.notes, note))
    return replace(prepared, data=data, units=((allowed[0],),), set_aside=set_aside, notes=data.notes)
