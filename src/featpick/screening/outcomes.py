"""Checks of the columns of a target one by one, and the checks for a survival outcome that was misgiven."""

from dataclasses import replace

import numpy as np

from featpick.arrays import Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.screening.leaks import find_leaks
from featpick.screening.names import denies_an_event, names_a_duration, names_an_event
from featpick.screening.relevance import FALSE_ALARMS
from featpick.screening.strength import question_strong_columns
from featpick.stats.survey import Survey, column, positions
from featpick.stats.variance import f_tests

_SUSPECTS = 8
_FEWEST_DURATIONS = 10


def check_parts(data: Dataset, whole: Survey, among: Mask) -> dict[int, Finding]:
    """Find the copies of a time, an event or one of several targets, and what predicts one too well."""
    findings: dict[int, Finding] = {}
    for name, part in data.parts():
        suspects = np.argsort(np.where(among, f_tests(part).log_p, 1), kind="stable")[:_SUSPECTS]
        if part.n_classes:  # Blanks alone can give a class away, and no test of the values sees that.
            gappy = among & (whole.known <= data.n_rows - np.bincount(part.y).min())
            suspects = np.union1d(suspects, np.flatnonzero(gappy))
        survey, examined = Survey.of_some(part, suspects), among & np.isin(np.arange(len(among)), suspects)
        for question in question_strong_columns(part, survey, examined):
            facts = {**question.facts, "figure": f"{question.facts['figure']} for {name}"}
            findings.setdefault(int(question.column or 0), replace(question, facts=facts))
        findings |= find_leaks(part, survey, examined)
    return findings


def question_duration(data: Dataset, survey: Survey, among: Mask) -> list[Finding]:
    """Ask whether two classes and a duration that goes with them are an event and its follow-up time."""
    if data.n_classes != 2:
        return []
    amounts = among & survey.numeric & (survey.low >= 0) & (survey.distinct >= _FEWEST_DURATIONS)
    if not (durations := [j for j in positions(amounts) if names_a_duration(data.names[j])]):
        return []
    log_p = f_tests(data.take(columns=durations)).log_p
    j = durations[log_p.argmin()]
    return [Finding("may_be_survival", j, {"name": data.names[j]})] * bool(np.exp(log_p.min()) < FALSE_ALARMS)


def question_outcome(data: Dataset, targets: tuple[str, ...], event: str | None) -> list[Finding]:
    """Ask about an indicator that may point the wrong way, and about one that was left among the columns."""
    if event is not None:
        return [Finding("inverted_event", None, {"name": event})] * denies_an_event(event)
    if data.task != "regression" or not any(map(names_a_duration, targets)):
        return []
    named = [j for j, name in enumerate(data.names) if names_an_event(name)]
    indicators = [j for j in named if len(np.unique((cells := column(data, j))[~np.isnan(cells)])) == 2]
    return [Finding("may_be_event", j, {"name": data.names[j]}) for j in indicators[:1]]
