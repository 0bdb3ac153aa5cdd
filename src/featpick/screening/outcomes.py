"""Checks of the columns of a target one by one, and the check for a survival time that was missed."""

from dataclasses import replace

import numpy as np

from featpick.arrays import Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.screening.leaks import find_leaks
from featpick.screening.names import names_a_duration
from featpick.screening.relevance import FALSE_ALARMS
from featpick.screening.strength import question_strong_columns
from featpick.stats.survey import Survey, positions
from featpick.stats.variance import f_tests

_SUSPECTS = 8
_FEWEST_DURATIONS = 10


def check_parts(data: Dataset, among: Mask) -> dict[int, Finding]:
    """Find the copies of a time, an event or one of several targets, and what predicts one too well."""
    findings: dict[int, Finding] = {}
    for name, part in data.parts():
        suspects = np.argsort(np.where(among, f_tests(part).log_p, 1), kind="stable")[:_SUSPECTS]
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
