"""The steps that `AutoSelector`, `select`, `compare` and `recommend` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from threading import Event
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from featpick.clock import Clock, Progress
from featpick.data.naming import outcomes_of
from featpick.data.outcome_columns import Outcomes
from featpick.data.sampling import as_seed, sample_rows
from featpick.data.sparse import MOST_RANKED_COLUMNS, is_large
from featpick.errors import InputError, Option
from featpick.execution import on_cluster, workers
from featpick.memory import capped, loadable_cells
from featpick.models.registry import family_of, resembling
from featpick.prepare import Prepared, prepare
from featpick.search.forecast import require_memory
from featpick.search.pipeline import Search
from featpick.search.reduce import SAMPLED_ROWS, lean_method, promising_first
from featpick.search.single import check_method
from featpick.search.size import MARGIN, UNSUPERVISED_MARGIN
from featpick.selectors.base import count_to_keep
from featpick.stats.heavy_tails import on_robust_scale
from featpick.validation.footprint import affordable_rows
from featpick.validation.metrics import Metric, is_for_regression
from featpick.validation.problem import Population, Problem
from featpick.validation.splits import Splitter


@dataclass(eq=False, repr=False)
class Options:
    """What the user asks for. `AutoSelector` documents each."""

    k: float | str | None = "auto"
    _: KW_ONLY
    model: Any = "auto"
    scoring: Any = None
    positive: Any = None
    cv: Any = None
    keep: Sequence[str | int] = ()
    covariates: Sequence[str | int] = ()
    exclude: Sequence[str | int] = ()
    together: Sequence[Sequence[str | int]] = ()
    costs: Any = None
    max_cost: float | None = None
    task: str | None = None
    screen: bool = True
    independent: bool = False
    gap: int = 0
    margin: float | None = None
    method: Any = "auto"
    time_budget: float | None = None
    memory: int | str | None = None
    knowledge: Any = None
    client: Any = None
    n_jobs: int | None = None
    random_state: Any = 0


@dataclass(frozen=True, eq=False)
class Run:
    """One call's options, seed and clock. While it lasts, its threads, cap and cluster are in force."""

    options: Options
    seed: int
    clock: Clock

    @classmethod
    @contextmanager
    def start(
        cls, options: Options, progress: Progress | None = None, stop: Event | None = None
    ) -> Iterator["Run"]:
        if isinstance(options.cv, Iterator):
            options = replace(options, cv=list(options.cv))  # It could be read only once.
        check_method(options.method)
        clock = Clock.start(options.time_budget, progress, stop)
        with workers(options.n_jobs), capped(options.memory), on_cluster(options.client):
            try:
                yield cls(options, as_seed(options.random_state), clock)
            except BaseException:
                clock.abandon()
                raise

    def prepare(
        self, X: Any, y: Any, groups: Any = None, time: Any = None, sample_weight: Any = None
    ) -> Prepared:
        """Convert and screen the table, and find out how its rows must be split."""
        options, task = self.options, self.options.task
        is_censored = isinstance(y := outcomes_of(X, y), Outcomes) and y.is_censored
        if task is None and y is not None and not is_censored and is_for_regression(options.scoring):
            task = "regression"
        has_own_splits = not isinstance(options.cv, Integral | None)
        return prepare(
            X,
            y,
            task=task,
            groups=groups,
            time=time,
            weights=sample_weight,
            keep=options.keep,
            covariates=options.covariates,
            exclude=options.exclude,
            together=options.together,
            costs=options.costs,
            max_cost=options.max_cost,
            screen=options.screen,
            related="none" if options.independent else "subjects" if has_own_splits else "any",
            seed=self.seed,
            client=options.client,
        )

    def prepare_for_search(self, X: Any, *outcomes: Any) -> Prepared:
        """`prepare`, for a table that a search must be able to hold."""
        require_memory(X)
        prepared = self.prepare(X, *outcomes)
        return (
            prepared
            if prepared.data.supervised or not is_large(prepared.candidates)
            else self._rebuildable(prepared)
        )

    def pose(self, prepared: Prepared) -> tuple[Problem, Search]:
        """Check the options against the table; return the problem, and the search that is to solve it."""
        prepared.require_candidates()
        options, space, data = self.options, prepared.space, on_robust_scale(prepared.candidates)
        if prepared.covariates and (len(space) == len(prepared.covariates) or not data.supervised):
            raise InputError(Option("covariates"), " need a target, and other columns to choose from.")
        model = family_of(options.model, data, self.seed, prepared.features)
        if prepared.census is not None and isinstance(options.cv, Sequence | PredefinedSplit):
            raise InputError("This table is read in pieces, so cv cannot name its rows. Use groups or time.")
        splitter = Splitter.of(options.cv, data, seed=self.seed, gap=options.gap)
        if not data.supervised:
            # The table is its own target, which would be held whole.
            most_rows = SAMPLED_ROWS if data.n_rows * data.n_columns > loadable_cells() else data.n_rows
            data = sample_rows(data, min(most_rows, affordable_rows(data)), self.seed)
        metric = Metric.of(options.scoring, data, options.positive, own_model=model.is_users)
        problem = Problem.of(data, metric, splitter, space)
        if data.supervised and (prepared.census is not None or is_large(data)):
            problem = replace(problem, population=Population(data, prepared.census))
        margin = (
            (MARGIN if data.supervised else UNSUPERVISED_MARGIN) if options.margin is None else options.margin
        )
        if not (isinstance(margin, Real) and 0 <= margin < 1):
            raise InputError(Option("margin"), f" must be a share from 0 to below 1, not {margin!r}.")
        k, n_covariates = self.size(prepared), len(prepared.covariates)
        if k is not None and k < len(space.forced):
            n_kept = len(space.forced) - n_covariates
            raise InputError(Option("k"), f" is {k - n_covariates}, but {n_kept} columns must be kept.")
        return problem, Search(k, model, margin, options.method, options.knowledge, resembling(model, data))

    def size(self, prepared: Prepared) -> int | None:
        """Return the number of groups that is asked for. A share is one of all columns but covariates."""
        space, k, n_covariates = prepared.space, self.options.k, len(prepared.covariates)
        if k is None or str(k) == "auto":
            return None
        n_counted = prepared.data.n_columns - len(space.columns) + len(space)  # A tied set is one.
        return min(len(space), n_covariates + count_to_keep(k, n_counted - n_covariates))

    def _rebuildable(self, prepared: Prepared) -> Prepared:
        """Leave a large table without a target as many columns as can be rebuilt from each other."""
        data, space, lean = prepared.candidates, prepared.space, lean_method(self.options.method)
        order = lean.rank(data).order if lean else promising_first(data, self.seed)
        groups = np.array(list(dict.fromkeys(space.groups.repeat(space.widths)[order].tolist())))
        kept = space.leading(groups, len(space.forced) + max(MOST_RANKED_COLUMNS, self.size(prepared) or 0))
        how = f"that lead by {lean.method.title}" if lean else "drawn at random, the more varied more often"
        note = f"Of {data.n_columns:,} columns, only {len(kept):,} {how} were chosen from and rebuilt."
        return replace(prepared, space=space.narrowed(sorted(kept))).noting(note)
