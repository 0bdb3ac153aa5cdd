"""Columns that are the target under another name."""

import math

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.screening.relevance import FALSE_ALARMS
from featpick.stats.survey import Survey, column, positions

MOST_QUESTIONS = 3

_NEARLY_THE_CLASS = 0.8
_FEWEST_VALUES = 10


def find_leaks(data: Dataset, survey: Survey, among: Mask) -> dict[int, Finding]:
    if data.n_classes:
        return _class_leaks(data, survey, among)
    if data.task == "regression":
        return _number_leaks(data, survey, among)
    return {}


def _class_leaks(data: Dataset, survey: Survey, among: Mask) -> dict[int, Finding]:
    verdicts: dict[int, Finding] = {}
    sizes = np.bincount(data.y)
    n_present = np.count_nonzero(sizes)
    for j in positions(among & survey.follows_class & (survey.distinct == n_present)):
        if not could_match_by_luck(data.y[~np.isnan(column(data, j))], data.n_columns):
            verdicts[j] = _copy(data, survey, j)
    for j in positions(among & survey.fills_one_class):
        size, filled = sizes[data.y[np.argmin(np.isnan(column(data, j)))]], survey.known[j]
        if _is_luck(_log_choices(size, filled) - _log_choices(data.n_rows, filled), data.n_columns):
            continue
        if filled >= _NEARLY_THE_CLASS * size:
            verdicts[j] = Finding("one_class")
        elif filled >= size / 4:
            verdicts[j] = Finding("partly_one_class", j, {"name": data.names[j]})
    return _blank_for_a_class(data, survey, among) | verdicts


def _blank_for_a_class(data: Dataset, survey: Survey, among: Mask) -> dict[int, Finding]:
    """Ask about the columns whose blanks are one class. Where many are so, that is how the classes differ."""
    verdicts: dict[int, Finding] = {}
    n_missing = data.n_rows - survey.known
    for j in positions(among & (n_missing > 0) & np.isin(n_missing, np.bincount(data.y))):
        missing = np.isnan(column(data, j))
        if np.array_equal(missing, data.y == data.y[missing.argmax()]) and not could_match_by_luck(
            missing.astype(np.intp), data.n_columns
        ):
            verdicts[j] = Finding("blank_for_a_class", j, {"name": data.names[j]})
    return verdicts if len(verdicts) <= MOST_QUESTIONS else {}


def _copy(data: Dataset, survey: Survey, j: int) -> Finding:
    """A column that gives the target in only a few rows may be a sure test that few have taken."""
    if 2 * survey.known[j] > data.n_rows:
        return Finding("leak")
    return Finding("target_where_filled", j, {"name": data.names[j]})


def _number_leaks(data: Dataset, survey: Survey, among: Mask) -> dict[int, Finding]:
    """Find the target itself, as numbers or as labels. A multiple of it may be a law of nature."""
    ordered = np.sort(data.y)
    among = among & ((2 * survey.known > data.n_rows) | (survey.distinct >= _FEWEST_VALUES))
    verdicts: dict[int, Finding] = {}
    for j in positions(among & survey.numeric & _occur(survey.low, ordered) & _occur(survey.high, ordered)):
        values = column(data, j)
        tolerance = np.minimum(1e-6 * np.abs(data.y), 1e-3 * (ordered[-1] - ordered[0]))
        if not (np.abs(values - data.y) > tolerance).any():
            verdicts[j] = _copy(data, survey, j)
    n_values = 1 + np.count_nonzero(np.diff(ordered))
    for j in positions(among & survey.nominal & (survey.distinct == n_values) & (2 * n_values < data.n_rows)):
        values = column(data, j)
        known = ~np.isnan(values)
        if _same_partition(values[known], data.y[known]):
            verdicts[j] = _copy(data, survey, j)
    return verdicts


def _same_partition(first: Floats | Ints, second: Floats | Ints) -> bool:
    """Whether each value of one goes with exactly one value of the other."""
    return len(np.unique(first)) == len(np.unique(second)) == len(np.unique(first + 1j * second))


def could_match_by_luck(labels: Ints, n_columns: int) -> bool:
    """Whether the classes are so small, or the columns so many, that even a perfect match proves nothing."""
    return _is_luck(-_log_arrangements(np.bincount(labels)), n_columns)


def _is_luck(log_probability: float, n_columns: int) -> bool:
    return log_probability + math.log(n_columns) >= math.log(FALSE_ALARMS)


def _occur(values: Floats, ordered: Floats) -> Mask:
    margin = 1e-6 * np.abs(values)
    return np.searchsorted(ordered, values - margin) < np.searchsorted(ordered, values + margin, "right")


def _log_arrangements(sizes: Ints) -> float:
    return math.lgamma(sizes.sum() + 1) - sum(math.lgamma(size + 1) for size in sizes.tolist())


def _log_choices(n: int, k: int) -> float:
    return _log_arrangements(np.array([k, n - k]))
