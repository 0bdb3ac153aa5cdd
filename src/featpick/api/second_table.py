"""Scoring a choice once on a second table, which took no part in it."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.api.score import Score, score_predictions
from featpick.api.steps import Run
from featpick.arrays import Ints
from featpick.data.annotated import unpacked, with_covariates
from featpick.data.dataset import Dataset
from featpick.data.joining import matching_columns, with_test_rows
from featpick.data.naming import as_list, named_column
from featpick.data.space import Subset
from featpick.data.sparse import MOST_RANKED_COLUMNS
from featpick.data.table import as_table
from featpick.errors import InputError, Option
from featpick.findings import Caution
from featpick.models.estimator import OwnEstimator
from featpick.models.family import ModelFamily
from featpick.models.registry import as_indexable
from featpick.phrases import listed
from featpick.prepare import Prepared, in_memory
from featpick.screening.codes import find_codes
from featpick.screening.repeats import find_copies
from featpick.search.reduce import baseline
from featpick.stats.shift import shifted_columns
from featpick.stats.survey import Survey, column
from featpick.validation.intervals import HeldOut
from featpick.validation.nested import OuterFolds
from featpick.validation.splits import Split


class SecondTable:
    """The user's ``test``, which is checked before any work is done."""

    def __init__(self, test: Any, target: Any, run: Run, folds: OuterFolds, weights: Any = None) -> None:
        if isinstance(test, tuple) and len(test) != 2:
            raise InputError(
                Option("test"), " must be a pair (X, y), or a table that holds the target's column."
            )
        X, y = test if isinstance(test, tuple) else (test, target if folds.whole.data.supervised else None)
        y, X = unpacked(X, y)[1], with_covariates(X, as_list(run.options.covariates))[0]
        try:
            self.features, self.y, _ = in_memory(X, y, run.options.task, run.seed, run.options.client)
        except InputError as error:
            raise InputError("In the test table: ", *error.args) from error
        self.folds = folds
        matching_columns(folds.whole.data, table := as_table(self.features))
        has_weights = isinstance(weights, str) and weights in table.names
        self.weights = named_column(self.features, weights) if has_weights else None
        self._below(folds.scored.data.take([0, 1], slice(MOST_RANKED_COLUMNS)))
        names = folds.whole.data.table.given_names
        self.places = {name: j for j, name in enumerate(table.names)} if names and table.given_names else None

    def _below(self, data: Dataset) -> Dataset:
        return with_test_rows(data, self.features, self.y, self.weights)

    def score(self, model: ModelFamily, chosen: Subset, prepared: Prepared) -> tuple[Score, list[str]]:
        """Fit on the first table and score on the second. Return also notes on what may mislead."""
        folds = self.folds
        everything = np.union1d(baseline(folds.whole), chosen)
        training = folds.scored.narrowed(everything)
        problem = training.renewed(self._below(training.data))
        split = Split(*np.split(np.arange(problem.data.n_rows), [training.data.n_rows]))
        if isinstance(model, OwnEstimator) and model.tables:
            model = copy(model)
            model.tables = [*model.tables, as_indexable(self.features)]
            model.later_places = self.places
        own_model = model.preferred(folds.problem, chosen)
        own = own_model.predict_each(problem, chosen, split)
        whole = model.preferred(folds.problem, everything).predict_each(problem, everything, split)
        score = score_predictions(HeldOut(problem.data, [split], problem.metric, problem.seed), own, whole)
        score = replace(score, model=own_model.key, folds=1, rows=len(split.test))
        notes = [*_shifts(problem.data, split, problem.positions(chosen)), *_overlap(problem.data, split)]
        notes += self._shared_groups(prepared)
        notes += _new_codes(problem.data.take(split.test, problem.positions(chosen)))
        if problem.data.weights is not None and self.weights is None:
            notes.append("The test table has no column of weights, so its rows count equally.")
        return score, notes

    def _shared_groups(self, prepared: Prepared) -> Iterator[str]:
        """The folds keep each group on one side, and a fair test table does so too."""
        for j in (j for j, why in prepared.set_aside.items() if why.kind in ("groups", "subject")):
            # The test table need not have the column, and may label its groups in another way.
            with suppress(InputError):
                labels = column(self._below(prepared.data.take(columns=[j])), 0)
                first, later = np.split(labels, [prepared.data.n_rows])
                if count := np.count_nonzero(np.isin(later, first)):
                    yield Caution(
                        f"In {count:,} of {len(later):,} test rows, {prepared.data.names[j]} names a group "
                        "that the first table has too, so the test score may be too high for new groups."
                    )


def _shifts(data: Dataset, split: Split, kept: Ints) -> Iterator[str]:
    shifted = shifted_columns(data, *split)
    is_kept = np.isin(shifted, kept)
    for what, some in {"kept": shifted[is_kept], "other": shifted[~is_kept]}.items():
        if names := listed([data.names[j] for j in some]):
            note = f"In the test table, the distribution has shifted in {what} columns: {names}."
            yield Caution(note) if what == "kept" else note


def _overlap(data: Dataset, split: Split) -> Iterator[str]:
    originals = find_copies(data)
    if originals is not None and (count := np.count_nonzero(originals[split.test] < len(split.train))):
        yield Caution(
            f"The first table already holds {count:,} of the test rows, so the test score may be too high."
        )


def _new_codes(test: Dataset) -> Iterator[str]:
    if codes := find_codes(test, Survey.of(test), np.ones(test.n_columns, bool)):
        yield Caution(
            f"In the test table alone, {listed([test.names[j] for j in codes])} may hold a code for missing, "
            "which was scored as a number. If it is one, empty those cells."
        )
