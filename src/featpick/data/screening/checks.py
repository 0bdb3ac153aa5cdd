"""The checks of screening, in the order in which they apply."""

from collections.abc import Collection
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from featpick.arrays import Mask
from featpick.data import sparse
from featpick.data.dataset import Dataset
from featpick.data.screening.codes import describe_codes, find_codes, question_coded_target, without_codes
from featpick.data.screening.findings import Finding, Question, Screening, Verdict
from featpick.data.screening.identifiers import find_identifiers
from featpick.data.screening.leaks import find_leaks
from featpick.data.screening.repeats import find_copies, question_near_twins, with_copies_grouped
from featpick.data.screening.strength import (
    question_exact_sum,
    question_strong_columns,
    question_telling_zeros,
)
from featpick.data.screening.subjects import as_groups, best_subject, find_copied_identifiers, find_subjects
from featpick.data.screening.survey import Survey, each_column, positions
from featpick.data.sparse import is_packed, stored
from featpick.data.variance import f_tests

_MOST_EXAMINED = 200


def screen(data: Dataset, keep: Collection[int] = ()) -> Screening:
    """Find the columns that are no features, the codes for "missing", and the rows that belong together.

    A column is set aside only on strong evidence; a doubtful one is kept and questioned.

    Parameters
    ----------
    data : Dataset
        The rows to learn from. No other row of its table is looked at.
    keep : collection of int
        Positions of columns to take as they are: never set aside, recoded, split by or questioned.

    Returns
    -------
    Screening

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y = np.repeat([0, 1], 50)
    >>> X = np.column_stack([np.arange(100), y + rng.normal(size=100), 1 - y])
    >>> X[:5, 1] = -999
    >>> found = screen(Dataset.of(X, y))
    >>> {j: finding.reason for j, finding in found.set_aside.items()}
    {0: 'row counter', 2: 'copy of the target'}
    >>> found.notes
    ('-999 is treated as missing in x1.',)
    """
    ledger = _Ledger(data.n_columns, keep)
    survey, examined = _survey(data, ledger)
    if codes := find_codes(data, survey, ledger.open):
        data = without_codes(data, codes)
        survey.revise(data, np.array(list(codes)))
    notes = describe_codes(data, codes) + examined
    for check in (_find_constants, find_leaks, find_identifiers):
        ledger.enter(check(data, survey, ledger.open))
    copies = _find_copied_columns(data, survey, ledger.features & (survey.known > 0))
    ledger.enter({j: finding for j, finding in copies.items() if ledger.open[j]})

    originals = find_copies(data.take(columns=np.flatnonzero(ledger.features)))
    distinct_rows = data
    if originals is not None:
        ledger.enter(find_copied_identifiers(data, survey, ledger.open, originals))
        # Copies of a row would make the rows of any column's level look alike.
        distinct_rows = data.take(rows=np.unique(originals))
    subjects = find_subjects(distinct_rows, survey, ledger.open, ledger.features)
    ledger.enter(subjects)
    if data.groups is None and (j := best_subject(data, survey, subjects)) is not None:
        data = replace(data, groups=as_groups(data, j))
        notes.append(f"Rows are split by {data.names[j]}, which names {survey.distinct[j]:,} subjects.")
    data, repeats = with_copies_grouped(data, originals)

    asked = {q.column: q for q in question_strong_columns(data, survey, ledger.open)} | ledger.questions
    for question in question_telling_zeros(data, survey, ledger.open):
        asked.setdefault(question.column, question)
    questions = [question for j, question in asked.items() if j not in ledger.set_aside]
    questions += question_exact_sum(data, survey, ledger.open) + question_coded_target(data)
    if data.groups is None:
        questions += question_near_twins(data, survey, ledger.features)
    return Screening(
        data, dict(sorted(ledger.set_aside.items())), codes, tuple(questions), (*notes, *repeats)
    )


def _survey(data: Dataset, ledger: "_Ledger") -> tuple[Survey, list[str]]:
    """Survey the columns. Of a large sparse table, only those that could be leaks or identifiers."""
    if not (is_packed(data) and data.n_rows * data.n_columns > sparse.MOST_WHOLE_CELLS):
        return Survey.of(data), []
    filled = np.diff(stored(data).indptr)
    ledger.enter(dict.fromkeys(positions(ledger.open & (filled == 0)), Finding("constant", "constant")))
    examined = 2 * filled > data.n_rows
    promise = -filled if data.task == "unsupervised" else f_tests(data).log_p
    examined[np.argsort(promise, kind="stable")[:_MOST_EXAMINED]] = True
    ledger.open &= examined
    note = f"Screening examined the {examined.sum():,} columns that are strongest or mostly filled."
    return Survey.of_some(data, np.flatnonzero(examined)), [] if examined.all() else [note]


class _Ledger:
    """The verdicts so far. ``features`` are not set aside; ``open`` ones may still be."""

    def __init__(self, n_columns: int, keep: Collection[int]) -> None:
        self.set_aside: dict[int, Finding] = {}
        self.questions: dict[int | None, Question] = {}
        self.features, self.open = np.ones((2, n_columns), bool)
        self.open[list(keep)] = False

    def enter(self, verdicts: dict[int, Verdict]) -> None:
        for j, verdict in verdicts.items():
            if isinstance(verdict, Question):
                self.questions[j] = verdict
            else:
                self.set_aside[j] = verdict
                self.features[j] = self.open[j] = False


def _find_constants(data: Dataset, survey: Survey, among: Mask) -> dict[int, Verdict]:
    # One value and gaps make a tick box, which can predict.
    full = (survey.distinct == 1) & (survey.known == data.n_rows)
    verdicts: dict[int, Verdict] = dict.fromkeys(positions(among & full), Finding("constant", "constant"))
    for j in positions(among & (survey.known == 0)):
        unusable = data.types[j] == "other"
        verdicts[j] = (
            Finding("unusable", "not numbers or labels") if unusable else Finding("constant", "empty")
        )
    return verdicts


def _find_copied_columns(data: Dataset, survey: Survey, among: Mask) -> dict[int, Verdict]:
    candidates = np.flatnonzero(among)
    _, inverse, counts = np.unique(survey.fingerprint[candidates], return_inverse=True, return_counts=True)
    verdicts: dict[int, Verdict] = {}
    firsts: dict[tuple[bool, bytes], int] = {}
    suspects = candidates[counts[inverse] > 1]
    for j, values in zip(suspects.tolist(), each_column(data, suspects), strict=True):
        cells = np.where(np.isnan(values), np.inf, values + 0.0)
        # Level numbers that equal another column's measurements are a coincidence, unless there are two.
        key = bool(survey.nominal[j] and survey.distinct[j] > 2), blake2b(cells.data).digest()
        if (twin := firsts.setdefault(key, j)) != j:
            verdicts[j] = Finding("copy", f"copy of {data.names[twin]}", twin)
    return verdicts
