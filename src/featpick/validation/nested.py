"""Nested cross-validation: any search is repeated inside outer folds, and scored on their test rows."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Generic, Protocol, TypeVar

import numpy as np

from featpick.arrays import Floats
from featpick.clock import Clock
from featpick.dask_client import count_threads
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.sparse import is_large
from featpick.execution import cluster, count_workers, run, scatter, workers
from featpick.validation.footprint import (
    BYTES_A_SEARCHED_CELL,
    affordable_rows,
    affordable_workers,
    expanded_bytes,
)
from featpick.validation.intervals import HeldOut
from featpick.validation.problem import Population, Problem
from featpick.validation.splits import Split

Outcome = TypeVar("Outcome", covariant=True)

MOST_ROWS = 10_000
_MOST_CELLS = 20_000_000
_SMALL_TABLE, _LONG_TABLE = 100, 50_000
# Or the cost would grow with the square of the user's number of splits.
_MOST_INNER_SPLITS = 10
_REPEATING = "Repeating the choice without the test rows"


class Search(Protocol, Generic[Outcome]):
    """Anything that chooses from a problem, in two steps."""

    def reduce(self, problem: Problem) -> Problem:
        """Cut the problem down to what `run` works on. Only this step may look at its population."""

    def run(self, problem: Problem, clock: Clock) -> Outcome:
        """Choose from a reduced problem, here or on another machine."""


class Model(Protocol):
    """What is scored: see `ModelFamily`."""

    def preferred(self, training: Problem, groups: Groups) -> "Model": ...

    def predict_each(self, problem: Problem, groups: Groups, split: Split) -> Floats: ...

    def fit_seconds(self, data: Dataset) -> float: ...


class OuterFolds:
    """The outer folds of a problem. Of a long table they hold a sample."""

    def __init__(self, whole: Problem, most_rows: int = MOST_ROWS) -> None:
        n_cells = min(_MOST_CELLS, whole.data.memory // BYTES_A_SEARCHED_CELL)
        most_rows = min(
            most_rows,
            max(MOST_ROWS, n_cells // 4 // whole.data.n_columns),
            max(2000, _MOST_CELLS // whole.data.n_columns),
        )
        # A search of a population has its tests on all rows behind it.
        is_cut = whole.population is not None or is_large(whole.data)
        self.whole, self.problem = (
            whole,
            whole.sampled(min(MOST_ROWS if is_cut else most_rows, affordable_rows(whole.data))),
        )
        self.scored = self.problem.restored() if whole.metric.in_original_units else self.problem
        # With few rows, a fifth fewer would make the estimate too low.
        data = self.problem.data
        n_folds = 10 if data.n_rows < _SMALL_TABLE else 5 if data.n_rows <= _LONG_TABLE else 3
        self.splits = whole.splitter.split(data, n_folds)
        self._populations: dict[int, Population | None] = {}

    def training(self, fold: int) -> Problem:
        """Return the problem as a search may see it. Not even the target's scale comes from the test rows."""
        problem = self.problem
        # One seed for all folds would show that seed's luck.
        splitter = replace(problem.splitter, seed=problem.seed ^ (fold + 1), most=_MOST_INNER_SPLITS)
        if fold not in self._populations:
            self._populations[fold] = self._population(fold)
        problem = replace(problem, splitter=splitter, population=self._populations[fold])
        return problem.renewed(problem.data.take(rows=self.splits[fold].train))

    def repeat(self, search: Search[Outcome], clock: Clock, *, every_fold: bool = False) -> list[Outcome]:
        """Search each fold's training rows. Unless ``every_fold``, those that time cuts off are dropped."""
        n_folds = len(self.splits)
        n_threads = count_workers(None) if cluster() is None else max(1, count_threads(cluster()))

        def is_due(fold: int) -> bool:
            return every_fold or not (clock.stopped.is_set() or (fold >= n_threads and clock.expired()))

        def reduced(fold: int) -> Problem:
            return search.reduce(self.training(fold))

        problems = (reduced(fold) for fold in range(n_folds) if is_due(fold))
        if cluster() is not None:
            sent = run_on_cluster(search, problems, min(1, n_threads / n_folds) * clock.remaining)
            outcomes = clock.collect(_reported(sent, n_folds, clock))
            self.splits = self.splits[: len(outcomes)]
            return outcomes
        # Of a population, they are reduced one at a time, because each may take a copy of a large table.
        ready = {} if self.whole.population is None else dict(enumerate(clock.collect(problems)))
        due, finished = range(n_folds if self.whole.population is None else len(ready)), {}

        def search_in(fold: int) -> None:
            if is_due(fold):
                own = replace(clock.share(min(1, n_threads / (n_folds - fold))).quiet(), cutoff=clock.cutoff)
                # A problem's statistics are freed with it.
                finished[fold] = search.run(ready.pop(fold) if fold in ready else reduced(fold), own)
                clock.report(_REPEATING, len(finished) / n_folds)

        n_bytes = max(map(_bytes_to_search, ready.values()), default=_bytes_to_search(self.problem))
        n_at_once = max(1, min(n_threads, self.whole.data.memory // n_bytes))
        # A last fold that would run alone gets all the threads.
        n_together = len(due) - (len(due) % n_at_once == 1)
        with workers(n_at_once):
            clock.attempt(lambda: [run(search_in, part) for part in (due[:n_together], due[n_together:])])
        self.splits = self.splits[: min(set(range(n_folds + 1)) - set(finished))]
        return [finished[fold] for fold in range(len(self.splits))]

    def preferred(self, model: Model, subsets: Sequence[Groups]) -> list[Model]:
        """Return the model that each fold's training rows prefer for its subset."""
        with affordable_workers(self.problem.data):
            return run(lambda fold: model.preferred(self.training(fold), subsets[fold]), range(len(subsets)))

    def predict(
        self, subsets: Sequence[Groups], models: Sequence[Model], clock: Clock | None = None
    ) -> Floats | None:
        """Return the predictions for all test rows, or None if the clock does not allow for them."""
        predictions = []
        for fold, (subset, model) in enumerate(zip(subsets, models, strict=True)):
            needed = (len(subsets) - fold) * model.fit_seconds(self.scored.narrowed(subset).data)
            if clock is not None and (clock.expired() or needed > clock.remaining):
                return None
            predictions.append(model.predict_each(self.scored, subset, self.splits[fold]))
        return np.vstack(predictions)

    def predict_in_time(
        self, subsets: Sequence[Groups], model: Model, clock: Clock
    ) -> list[tuple[Model, Floats]]:
        """Return each fold's preferred model and its predictions. The folds that are cut off are dropped."""
        models = clock.attempt(self.preferred, model, subsets) or []
        found = clock.collect(
            (own, own.predict_each(self.scored, subset, split))
            for own, subset, split in zip(models, subsets, self.splits, strict=False)
        )
        self.splits = self.splits[: len(found)]
        return found

    def with_half_the_training(self) -> "OuterFolds":
        folds, strata = copy(self), self.problem.data.target.strata(2)
        # Every second row of each class, so that none is lost.
        halves = (train[np.argsort(strata[train], kind="stable")][::2] for train, _ in self.splits)
        folds.splits = [
            Split(np.sort(half), split.test) for half, split in zip(halves, self.splits, strict=True)
        ]
        return folds

    def with_shuffled(self, subsets: Sequence[Groups], spared: Groups) -> "OuterFolds":
        """Return the folds on these subsets' columns, with the rows of all but the ``spared`` shuffled."""
        folds, problem = copy(self), self.scored.narrowed(np.unique(np.concatenate(subsets)))
        data, moved = problem.data, problem.positions(problem.space.without(spared))
        blocks = data.block(moved)[:, None, np.random.default_rng(problem.seed).permutation(data.n_rows)]
        folds.scored = replace(problem, data=data.with_cells(dict(zip(moved.tolist(), blocks, strict=True))))
        return folds

    @property
    def held_out(self) -> HeldOut:
        return HeldOut(self.scored.data, self.splits, self.problem.metric, self.problem.seed)

    def _population(self, fold: int) -> Population | None:
        """Return all rows of the table that cannot give away this fold's test rows."""
        if self.whole.population is None:
            return None
        whole, is_users = self.whole.population.data, self.whole.splitter.is_users
        train, test = (whole.rows.searchsorted(self.problem.data.rows[side]) for side in self.splits[fold])
        # Only the user knows why their own splits leave a row out.
        allowed = np.full(whole.n_rows, not is_users)
        allowed[train], allowed[test] = True, False
        if whole.groups is not None:
            allowed &= ~np.isin(whole.groups, whole.groups[test])
        if whole.time is not None:
            allowed &= whole.time <= whole.time[train].max()
        # The groups and times of the rows that a census did not load are not known.
        independent = whole.groups is None and whole.time is None and not is_users
        return Population(whole.take(rows=np.flatnonzero(allowed)), self.whole.population.census, independent)


def _bytes_to_search(problem: Problem) -> int:
    return BYTES_A_SEARCHED_CELL * problem.data.n_rows * problem.data.n_columns + 2 * expanded_bytes(
        problem.data
    )


def _reported(outcomes: Iterable[Outcome], n_folds: int, clock: Clock) -> Iterator[Outcome]:
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        clock.report(_REPEATING, done / n_folds)


def run_on_cluster(search: Search[Outcome], problems: Iterable[Problem], seconds: float) -> Iterator[Outcome]:
    """Send each reduced problem to a worker, with its own cells alone and so many seconds.

    The outcomes end before the first search that is cut off.
    """
    light = (replace(each, data=each.data.detached(), population=None) for each in problems)
    for outcome in scatter(partial(_run_within, search, seconds), light, cluster(), ordered=True):
        if outcome is None:
            return
        yield outcome


def _run_within(search: Search[Outcome], seconds: float, problem: Problem) -> Outcome | None:
    clock = Clock.within(seconds)
    return clock.attempt(search.run, problem, clock)
