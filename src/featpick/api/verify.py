"""Repeating a choice inside outer folds, and scoring it on the rows that took no part in it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.api.forecast import model_seconds
from featpick.arrays import Floats
from featpick.clock import Clock
from featpick.data.sampling import sample_rows
from featpick.execution import cluster, count_workers, run, workers
from featpick.models.blend import Blend
from featpick.models.estimator import fit_and_predict, reference_model
from featpick.models.least_squares import rebuilding_errors
from featpick.models.proxy import Problem
from featpick.search.choose import affordable_rows
from featpick.search.plan import Plan
from featpick.search.shortlist import BYTES_A_RACED_CELL, Contest, Shortlist, decide_on_cluster, is_large
from featpick.selectors.voting import RandomSubset
from featpick.stats.census import Census
from featpick.validation.intervals import HeldOut
from featpick.validation.splits import TooFewRows

MOST_ROWS = 10_000
_MOST_CELLS = 20_000_000
_SMALL_TABLE = 100
# Or the cost would grow with the square of the user's number of splits.
_MOST_INNER_SPLITS = 10
BASELINE_COLUMNS = 500
_REPEATING = "Repeating the choice without the test rows"

Subset = list[int]


class Verifier:
    """The outer folds of a problem, and the real model that is scored on them."""

    def __init__(self, problem: Problem, model: Any, census: Census | None = None) -> None:
        self.whole, self._census = problem, census
        self._shortlists: dict[int, Shortlist | None] = {}
        self.is_large = is_large(problem.data.n_rows, problem.data.n_columns, problem.data.memory)
        most = (
            MOST_ROWS
            if self.is_large
            else int(np.clip(_MOST_CELLS // problem.data.n_columns, 2000, MOST_ROWS))
        )
        self.problem = problem.on(sample_rows(problem.data, most, problem.splitter.seed))
        self.scored = self.problem.restored() if problem.metric.in_original_units else self.problem
        self.model = model
        self._seconds_a_column = 0.0  # Of the last fit, if it was of the user's own estimator.
        data = self.problem.data
        # With few rows, a fifth fewer would make the estimate too low.
        self.splits = problem.splitter.split(data, 10 if data.n_rows < _SMALL_TABLE else 5)

    def training(self, fold: int) -> Problem:
        # Anew, so that not even the scale of the targets comes from the test rows.
        problem = self.problem
        data = problem.data.take(rows=self.splits[fold].train)
        splitter = replace(problem.splitter, most=_MOST_INNER_SPLITS)
        return Problem.of(data, problem.metric, splitter, np.diff(problem.starts))

    def shortlist(self, fold: int) -> Shortlist | None:
        """Test the columns on all rows of the table that cannot give away this fold's test rows."""
        if fold not in self._shortlists and (self.is_large or self._census is not None):
            whole = self.whole.data
            train, test = (
                whole.rows.searchsorted(self.problem.data.rows[side]) for side in self.splits[fold]
            )
            # Only the user knows why their own splits leave a row out.
            allowed = np.full(whole.n_rows, not self.whole.splitter.is_users)
            allowed[train], allowed[test] = True, False
            if whole.groups is not None:
                allowed &= ~np.isin(whole.groups, whole.groups[test])
            if whole.time is not None:
                allowed &= whole.time <= whole.time[train].max()
            self._shortlists[fold] = Shortlist.of(self.whole, self._census, np.flatnonzero(allowed))
        return self._shortlists.get(fold)

    def contest(self, fold: int, plan: Plan) -> Contest:
        if plan.method == "random_subset":  # One draw for all folds would show that draw's luck.
            plan = replace(plan, method=RandomSubset(random_state=self.problem.splitter.seed ^ fold))
        return Contest.of(self.training(fold), plan, self.shortlist(fold))

    def everything(self, plan: Plan) -> list[Subset]:
        """Return each fold's baseline: all units or, of a large table, as many as a model can take."""
        if not self.is_large:
            return [list(range(self.problem.n_units))] * len(self.splits)
        shortlists = map(self.shortlist, range(len(self.splits)))
        return [
            each.first(BASELINE_COLUMNS, plan).tolist() if each else list(range(self.problem.n_units))
            for each in shortlists
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        note = f"The score of all columns is that of the {BASELINE_COLUMNS} that lead each fold's shortlist."
        return (note,) if self.is_large and self.problem.data.task != "unsupervised" else ()

    def on_workers(self, plan: Plan, clock: Clock) -> Iterator[Subset]:
        """Yield each fold's choice, made on the cluster, until the run is stopped."""
        n_folds = len(self.splits)
        share = min(1, max(1, sum(cluster().nthreads().values())) / n_folds) * clock.remaining
        contests = (self.contest(fold, plan) for fold in range(n_folds) if not clock.stopped.is_set())
        return (choice.units for choice in decide_on_cluster(contests, share))

    def repeat(self, plan: Plan, clock: Clock) -> list[Subset]:
        """Choose on each fold's training rows. When time runs out, the later folds are given up."""
        subsets = []
        if cluster() is None:
            data = self.problem.data
            n_cells = data.n_rows * (BASELINE_COLUMNS if self.is_large else data.n_columns)
            # Folds run side by side only as far as memory allows.
            with workers(max(1, min(count_workers(None), data.memory // (BYTES_A_RACED_CELL * n_cells)))):
                subsets = self._repeat_here(plan, clock)
        else:
            for subset in self.on_workers(plan, clock):
                subsets.append(subset)
                clock.report(_REPEATING, len(subsets) / len(self.splits))
        self.splits = self.splits[: len(subsets)]
        return subsets

    def _repeat_here(self, plan: Plan, clock: Clock) -> list[Subset]:
        # One at a time, because each may take a copy of a large table.
        for fold in range(len(self.splits) if self.is_large else 0):
            if not clock.expired():
                self.shortlist(fold)
        n_folds, n_threads = len(self.splits), count_workers(None)
        finished: list[int] = []

        def choose_in(fold: int) -> Subset | None:
            if clock.stopped.is_set() or (fold >= n_threads and clock.expired()):
                return None
            share = clock.share(min(1, n_threads / (n_folds - fold))).quiet()
            subset = self.contest(fold, plan).decide(share).units
            finished.append(fold)
            clock.report(_REPEATING, len(finished) / n_folds)
            return subset

        subsets = [*run(choose_in, range(n_folds)), None]
        return [subset for subset in subsets[: subsets.index(None)] if subset is not None]

    def kind_for(self, training: Problem, subset: Subset) -> Any:
        """The model to score with; if it is not known, the kind that the training rows prefer."""
        if self.model != "auto":
            return self.model
        part = training.take(units=np.array(subset))
        part = part.on(sample_rows(part.data, affordable_rows(part, "auto") // 2, part.splitter.seed))
        try:
            return Blend(part.encoded()).preferred(range(len(subset)))
        except TooFewRows:
            return "linear"

    def kinds(self, subsets: list[Subset]) -> list[Any]:
        return run(lambda fold: self.kind_for(self.training(fold), subsets[fold]), range(len(subsets)))

    def build(self, kind: Any, training: Problem) -> Any:
        if not isinstance(kind, str):
            return kind
        return reference_model(kind, training.data, training.metric.balanced, training.splitter.seed)

    def predict(
        self, subsets: Sequence[Subset], kinds: Sequence[Any], clock: Clock | None = None
    ) -> Floats | None:
        """Return the predictions for all test rows, or None if the clock does not allow for them."""
        predictions = []
        for fold, (subset, kind) in enumerate(zip(subsets, kinds, strict=True)):
            part = self.scored.take(units=np.sort(subset))
            one_fit = max(model_seconds(kind, part.data), self._seconds_a_column * part.data.n_columns)
            needed, started = (len(subsets) - fold) * one_fit, time.perf_counter()
            if clock is not None and (clock.expired() or needed > clock.remaining):
                return None
            split, is_users = self.splits[fold], not isinstance(kind, str)
            if part.data.task == "unsupervised":
                errors = rebuilding_errors(self.problem, subset, split)
                predictions.append(np.column_stack([squares.sum(axis=0) for squares in errors]))
            else:
                model = self.build(kind, replace(part, data=part.data.take(rows=split.train)))
                labels = is_users and part.metric.of_labels
                predictions.append(
                    fit_and_predict(model, part.data, split, rescale=not is_users, labels=labels)
                )
            if is_users:
                self._seconds_a_column = (time.perf_counter() - started) / part.data.n_columns
        return np.vstack(predictions)

    @property
    def held_out(self) -> HeldOut:
        return HeldOut(self.scored.data, self.splits, self.problem.metric, self.problem.splitter.seed)
