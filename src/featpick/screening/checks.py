"""The checks of screening, in the order in which they apply."""

from collections.abc import Collection
from hashlib import blake2b

import numpy as np

from featpick.arrays import Mask
from featpick.data import sparse
from featpick.data.dataset import Dataset
from featpick.data.sparse import is_packed, stored
from featpick.screening.codes import describe_codes, find_codes, without_coded_targets, without_codes
from featpick.screening.dependence import Dependence, find_dependence
from featpick.screening.findings import (
    IDENTIFYING,
    SUBJECT,
    Finding,
    Question,
    Related,
    Screening,
    Verdict,
)
from featpick.screening.identifiers import find_copied_identifiers, find_identifiers
from featpick.screening.leaks import find_leaks
from featpick.screening.repeats import find_copies, question_near_twins, with_copies_grouped
from featpick.screening.strength import (
    question_exact_sum,
    question_strong_columns,
    question_telling_zeros,
)
from featpick.screening.subjects import question_subjects
from featpick.stats.survey import Survey, each_column, positions
from featpick.stats.variance import f_tests

_MOST_EXAMINED = 200


def screen(
    data: Dataset,
    keep: Collection[int] = (),
    barred: Collection[int] = (),
    related: Related = "any",
) -> Screening:
    """Find the columns that are no features, the codes for "missing", and the rows that belong together.

    A column is set aside only on strong evidence; a doubtful one is kept and questioned. The columns in
    ``keep`` are taken as they are. Copies of ``barred`` columns are set aside wherever they stand.

    >>> rng = np.random.default_rng(0)
    >>> y = np.repeat([0, 1], 50)
    >>> X = np.column_stack([np.arange(100), y + rng.normal(size=100), 1 - y])
    >>> X[:5, 1] = -999
    >>> found = screen(Dataset.of(X, y))
    >>> {j: finding.reason for j, finding in found.set_aside.items()}
    {0: 'row counter', 2: 'copy of the target'}
    >>> found.notes[0]
    '-999 is treated as missing in x1.'
    """
    ledger = _Ledger(data.n_columns, keep)
    survey, examined = _survey(data, ledger)
    if codes := find_codes(data, survey, ledger.open):
        data = without_codes(data, codes)
        survey.revise(data, np.array(list(codes)))
    data, left_out, questions = without_coded_targets(data, codes)
    if left_out:
        survey, examined = _survey(data, ledger)
    notes = describe_codes(data, codes) + left_out + examined
    copies = _find_copied_columns(data, survey, survey.distinct > 0, [*barred, *keep])
    for check in (_find_constants, find_leaks, find_identifiers):
        ledger.enter(check(data, survey, ledger.open))
    ledger.enter({j: finding for j, finding in copies.items() if ledger.open[j]})
    ledger.features[list(barred)] = False

    originals = find_copies(data.take(columns=np.flatnonzero(ledger.features)))
    if originals is not None:
        ledger.enter(find_copied_identifiers(survey, ledger.open, len(np.unique(originals))))
    found = Dependence(data)
    if related != "none":
        counters = [j for j, finding in ledger.set_aside.items() if finding in IDENTIFYING]
        leaks = np.isin(
            np.arange(data.n_columns), [j for j, own in ledger.set_aside.items() if own.kind == "leak"]
        )
        ordering = counters if related == "any" else None
        found = find_dependence(
            data,
            np.arange(data.n_rows) if originals is None else originals,
            survey,
            ledger.open | (leaks & survey.nominal),
            ledger.features,
            ordering,
        )
        ledger.enter(dict.fromkeys(found.labels, SUBJECT))
    data, repeats = with_copies_grouped(found.data, originals)

    candidates = ledger.open & ledger.features
    asked = {q.column: q for q in question_strong_columns(data, survey, candidates)} | ledger.questions
    for question in question_telling_zeros(data, survey, candidates):
        asked.setdefault(question.column, question)
    questions += [question for j, question in asked.items() if j is not None and candidates[j]]
    questions += question_exact_sum(data, survey, candidates)
    if found.doubt is not None:
        questions.append(question_subjects(data.names[found.doubt], found.doubt, found.doubt in found.labels))
    elif data.groups is None and data.time is None and related != "none":
        questions += question_near_twins(data, survey, ledger.features)
    set_aside = dict(sorted(ledger.set_aside.items()))
    return Screening(data, set_aside, codes, tuple(questions), (*notes, *found.notes, *repeats), found.doubt)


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


def _find_copied_columns(data: Dataset, survey: Survey, among: Mask, first: list[int]) -> dict[int, Verdict]:
    """Of equal columns, the original is one of ``first`` or else the earliest."""
    candidates = np.flatnonzero(among)
    _, inverse, counts = np.unique(survey.fingerprint[candidates], return_inverse=True, return_counts=True)
    verdicts: dict[int, Verdict] = {}
    firsts: dict[tuple[bool, bytes], int] = {}
    suspects = candidates[counts[inverse] > 1]
    suspects = suspects[np.argsort(~np.isin(suspects, first), kind="stable")]
    for j, values in zip(suspects.tolist(), each_column(data, suspects), strict=True):
        cells = np.where(np.isnan(values), np.inf, values + 0.0)
        # Level numbers that equal another column's measurements are a coincidence, unless there are two.
        key = bool(survey.nominal[j] and survey.distinct[j] > 2), blake2b(cells.data).digest()
        if (twin := firsts.setdefault(key, j)) != j:
            verdicts[j] = Finding("copy", f"copy of {data.names[twin]}", twin)
    return verdicts
