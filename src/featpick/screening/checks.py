"""The checks of screening, in the order in which they apply."""

from collections.abc import Collection
from hashlib import blake2b
from typing import Literal, NamedTuple

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.data import sparse
from featpick.data.dataset import Dataset
from featpick.data.sparse import is_packed, stored
from featpick.findings import IDENTIFYING, LEAKING, QUESTIONS, Finding
from featpick.screening.codes import describe_codes, find_codes, without_coded_targets
from featpick.screening.dependence import Clues, Dependence, find_dependence
from featpick.screening.identifiers import find_copied_identifiers, find_identifiers
from featpick.screening.leaks import find_leaks
from featpick.screening.outcomes import check_parts, question_duration
from featpick.screening.repeats import find_copies, question_near_twins, with_copies_grouped
from featpick.screening.strength import question_exact_sum, question_strong_columns, question_telling_zeros
from featpick.stats.survey import Survey, each_column, positions
from featpick.stats.variance import f_tests

Related = Literal["any", "subjects", "none"]
"""In which ways rows may be found to depend on each other."""

_MOST_EXAMINED = 200


class Screening(NamedTuple):
    """In ``data``, codes read as missing, and the groups and the time keep related rows apart."""

    data: Dataset
    set_aside: dict[int, Finding]
    findings: list[Finding]
    """The questions and the notes."""


def screen(
    data: Dataset,
    keep: Collection[int] = (),
    barred: Collection[int] = (),
    related: Related = "any",
    index: Floats | None = None,
) -> Screening:
    """Set aside the columns that are surely no features, and ask about the doubtful ones.

    The columns in ``keep`` are taken as they are. Copies of ``barred`` columns are set aside wherever they
    stand. ``index`` has a label for each row of the table.

    >>> y = np.repeat([0, 1], 50)
    >>> X = np.column_stack([np.arange(100), y + np.random.default_rng(0).normal(size=100), 1 - y])
    >>> X[:5, 1] = -999
    >>> found = screen(Dataset.of(X, y))
    >>> {j: finding.text for j, finding in found.set_aside.items()}, found.findings[0].text
    ({0: 'row counter', 2: 'copy of the target'}, '-999 is treated as missing in x1.')
    """
    ledger = _Ledger(data.n_columns, keep)
    survey, findings = _survey(data, ledger)
    if codes := find_codes(data, survey, ledger.open):
        data = data.without_codes(codes)
        survey.revise(data, np.array(list(codes)))
    labelled, on_target = without_coded_targets(data, codes)
    if labelled is not data:
        data, (survey, findings) = labelled, _survey(labelled, ledger)
    findings += describe_codes(data, codes) + on_target
    copies = _find_copied_columns(data, survey, survey.distinct > 0, [*barred, *keep])
    for check in (_find_constants, find_leaks, find_identifiers):
        ledger.enter(check(data, survey, ledger.open))
    ledger.enter(check_parts(data, survey, ledger.open))
    ledger.enter({j: finding for j, finding in copies.items() if ledger.open[j]})
    ledger.features[list(barred)] = False

    originals = find_copies(data.take(columns=np.flatnonzero(ledger.features)))
    if originals is not None:
        ledger.enter(find_copied_identifiers(survey, ledger.open, len(np.unique(originals))))
    found = Dependence(data)
    if related != "none":
        # An id that fixes a numeric target looks like a leak.
        among = ledger.open | (ledger.of_kind(LEAKING) & survey.nominal)
        rows = np.arange(data.n_rows) if originals is None else originals
        counters, labels = positions(ledger.of_kind(IDENTIFYING)), None if index is None else index[data.rows]
        found = find_dependence(
            data, survey, Clues(rows, among, ledger.features, counters, labels), related == "any"
        )
        ledger.enter(dict.fromkeys(found.labels, Finding("subject")))
    data, repeats = with_copies_grouped(found.data, originals)

    candidates = ledger.open & ledger.features
    asked = {
        each.column: each for each in question_strong_columns(data, survey, candidates)
    } | ledger.questions
    for check_for in (question_telling_zeros, question_duration):
        for question in check_for(data, survey, candidates):
            asked.setdefault(question.column, question)
    findings += [question for j, question in asked.items() if j is not None and candidates[j]]
    findings += [*question_exact_sum(data, survey, candidates), *found.findings, *repeats]
    if data.groups is None and data.time is None and related != "none" and not found.findings:
        findings += question_near_twins(data, survey, ledger.features)
    return Screening(data, dict(sorted(ledger.set_aside.items())), findings)


def _survey(data: Dataset, ledger: "_Ledger") -> tuple[Survey, list[Finding]]:
    """Survey the columns. Of a large sparse table, only those that could be leaks or identifiers."""
    if not (is_packed(data) and data.n_rows * data.n_columns > sparse.MOST_WHOLE_CELLS):
        return Survey.of(data), []
    filled = np.diff(stored(data).indptr)
    ledger.enter(dict.fromkeys(positions(ledger.open & (filled == 0)), Finding("constant")))
    examined = 2 * filled > data.n_rows
    promise = f_tests(data).log_p if data.supervised else -filled
    examined[np.argsort(promise, kind="stable")[:_MOST_EXAMINED]] = True
    ledger.open &= examined
    note = Finding("some_examined", None, {"count": int(examined.sum())})
    return Survey.of_some(data, np.flatnonzero(examined)), [] if examined.all() else [note]


class _Ledger:
    """The findings so far. ``features`` are not set aside; ``open`` ones may still be."""

    def __init__(self, n_columns: int, keep: Collection[int]) -> None:
        self.set_aside: dict[int, Finding] = {}
        self.questions: dict[int | None, Finding] = {}
        self.features, self.open = np.ones((2, n_columns), bool)
        self.open[list(keep)] = False

    def enter(self, findings: dict[int, Finding]) -> None:
        for j, finding in findings.items():
            if finding.kind in QUESTIONS:
                self.questions[j] = finding
            else:
                self.set_aside[j] = finding
                self.features[j] = self.open[j] = False

    def of_kind(self, kinds: tuple[str, ...]) -> Mask:
        return np.isin(
            np.arange(len(self.open)), [j for j, own in self.set_aside.items() if own.kind in kinds]
        )


def _find_constants(data: Dataset, survey: Survey, among: Mask) -> dict[int, Finding]:
    # One value and blanks make a tick box, which can predict.
    full = (survey.distinct == 1) & (survey.known == data.n_rows)
    empty = {
        j: Finding("unusable" if data.types[j] == "other" else "empty")
        for j in positions(among & (survey.known == 0))
    }
    return dict.fromkeys(positions(among & full), Finding("constant")) | empty


def _find_copied_columns(data: Dataset, survey: Survey, among: Mask, first: list[int]) -> dict[int, Finding]:
    """Of equal columns, the original is one of ``first`` or else the earliest."""
    candidates = np.flatnonzero(among)
    _, inverse, counts = np.unique(survey.fingerprint[candidates], return_inverse=True, return_counts=True)
    verdicts: dict[int, Finding] = {}
    firsts: dict[tuple[bool, bytes], int] = {}
    suspects = candidates[counts[inverse] > 1]
    suspects = suspects[np.argsort(~np.isin(suspects, first), kind="stable")]
    for j, values in zip(suspects.tolist(), each_column(data, suspects), strict=True):
        cells = np.where(np.isnan(values), np.inf, values + 0.0)
        # Level numbers that equal another column's measurements are a coincidence, unless there are two.
        key = bool(survey.nominal[j] and survey.distinct[j] > 2), blake2b(cells.data).digest()
        if (twin := firsts.setdefault(key, j)) != j:
            verdicts[j] = Finding("copy", j, {"twin": data.names[twin], "twin_column": twin})
    return verdicts
