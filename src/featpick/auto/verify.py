"""Repeating a choice inside outer folds, and scoring it on the rows that took no part in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.arrays import Floats
from featpick.auto.choose import affordable_rows
from featpick.auto.clock import Clock
from featpick.auto.forecast import model_seconds
from featpick.evaluation.estimate import HeldOut
from featpick.evaluation.estimators import fit_and_predict, reference_model
from featpick.evaluation.least_squares import rebuilding_errors
from featpick.evaluation.models import Blend
from featpick.evaluation.sampling import sample_rows
from featpick.evaluation.splits import TooFewRows
from featpick.evaluation.standin import Problem
from featpick.execution import count_workers, run

MOST_ROWS = 10_000
_MOST_CELLS = 20_000_000
_SMALL_TABLE = 100

Subset = list[int]


class Verifier:
    """The outer folds of a problem, and the real model that is scored on them."""

    def __init__(self, problem: Problem, model: Any) -> None:
        most = int(np.clip(_MOST_CELLS // problem.data.n_columns, 2000, MOST_ROWS))
        self.problem = problem.on(sample_rows(problem.data, most, problem.splitter.seed))
        self.model = model
        data = self.problem.data
        # With few rows, a fifth fewer would make the estimate too low.
        self.splits = problem.splitter.split(data, 10 if data.n_rows < _SMALL_TABLE else 5)

    def training(self, fold: int) -> Problem:
        # Anew, so that not even the scale of the targets comes from the test rows.
        problem = self.problem
        data = problem.data.take(rows=self.splits[fold].train)
        return Problem.of(data, problem.metric, problem.splitter, np.diff(problem.starts))

    def repeat(self, chooser: Callable[[Problem, Clock], Subset], clock: Clock) -> list[Subset]:
        """Choose on each fold's training rows. When time runs out, the later folds are given up."""
        n_folds, n_threads = len(self.splits), count_workers(None)
        finished: list[int] = []

        def choose_in(fold: int) -> Subset | None:
            if clock.stopped.is_set() or (fold >= n_threads and clock.expired()):
                return None
            subset = chooser(self.training(fold), clock.share(min(1, n_threads / (n_folds - fold))).quiet())
            finished.append(fold)
            clock.report("Repeating the choice without the test rows", len(finished) / n_folds)
            return subset

        subsets = [*run(choose_in, range(n_folds)), None]
        self.splits = self.splits[: subsets.index(None)]
        return [subset for subset in subsets[: len(self.splits)] if subset is not None]

    def kind_for(self, training: Problem, subset: Subset) -> Any:
        """The model to score with; if it is not known, the kind that the training rows prefer."""
        if self.model != "auto":
            return self.model
        part = training.take(units=np.array(subset))
        part = part.on(sample_rows(part.data, affordable_rows(part, "auto") // 2, part.splitter.seed))
        try:
            return Blend(part).preferred(range(len(subset)))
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
            part = self.problem.take(units=np.sort(subset))
            needed = (len(subsets) - fold) * model_seconds(kind, part.data)
            if clock is not None and (clock.expired() or needed > clock.remaining):
                return None
            split = self.splits[fold]
            if part.data.task == "unsupervised":
                errors = rebuilding_errors(self.problem, subset, split)
                predictions.append(np.column_stack([squares.sum(axis=0) for squares in errors]))
            else:
                model = self.build(kind, replace(part, data=part.data.take(rows=split.train)))
                predictions.append(fit_and_predict(model, part.data, split))
        return np.vstack(predictions)

    @property
    def held_out(self) -> HeldOut:
        return HeldOut(self.problem.data, self.splits, self.problem.metric, self.problem.splitter.seed)
