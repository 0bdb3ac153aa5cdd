"""Columns that name or count the rows, and free text."""

import math

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.screening.findings import COUNTER, IDENTIFIER, Finding, Question, Verdict
from featpick.data.screening.names import Hint, hint, labels_rows
from featpick.data.screening.relevance import is_relevant
from featpick.data.screening.survey import Survey, column, positions, spread

NEARLY_ALL = 0.9

_FEWEST_ROWS = 8
_FEWEST_ROWS_FOR_SHAPE = 50
_MOST_UNNAMED = 3
_WORDS_IN_TEXT = 4
# Where more repeats than this are expected and none occurs, the numbers were handed out.
_MOST_CHANCE_REPEATS = 5
# Signed hashes of 32 or 64 bits reach below this; no other identifier is negative.
_SIGNED_HASH = -(2**30)


def find_identifiers(data: Dataset, survey: Survey, among: Mask) -> dict[int, Verdict]:
    verdicts: dict[int, Verdict] = {}
    unique = (survey.distinct >= NEARLY_ALL * survey.known) & (2 * survey.known > data.n_rows)
    among = among & (survey.known >= _FEWEST_ROWS)
    # If even a few patients return, their rows must be kept together, which is the subject check's job.
    for j in positions(among & unique & (survey.distinct < survey.known) & survey.whole):
        among[j] = hint(data.names[j]) != "subject"
    for j in positions(among & survey.nominal & (2 * survey.distinct > survey.known)):
        if _is_prose(data, j):
            verdicts[j] = Finding("free_text", "free text")
        elif unique[j]:
            verdicts[j] = IDENTIFIER
    numbers = among & unique & survey.numeric & survey.whole
    # Where many columns hold large distinct integers, that is what the table's measurements look like.
    rare = int(numbers.sum()) <= _MOST_UNNAMED
    for j in positions(numbers):
        if verdict := _judge_numbers(data, survey, j, rare):
            verdicts[j] = verdict
    return verdicts


def find_copied_identifiers(survey: Survey, among: Mask, n_originals: int) -> dict[int, Verdict]:
    """Find the identifiers that repeat only because whole rows do."""
    copied = among & survey.nominal & (survey.distinct >= NEARLY_ALL * n_originals)
    return dict.fromkeys(positions(copied), IDENTIFIER)


def _is_prose(data: Dataset, j: int) -> bool:
    levels, codes = data.table.levels[int(data.columns[j])], column(data, j)
    sample = spread(codes[~np.isnan(codes)].astype(np.int64), 50)
    return bool(np.mean([len(str(levels[code]).split()) for code in sample]) >= _WORDS_IN_TEXT)


def _judge_numbers(data: Dataset, survey: Survey, j: int, rare: bool) -> Verdict | None:
    name = hint(data.names[j])
    in_order = max(survey.rises[j], survey.falls[j]) == data.n_rows - 1
    if name in ("subject", "id"):
        return IDENTIFIER
    # A training fold or a filtered file holds only some of the numbers that were handed out.
    dense = survey.distinct[j] == survey.known[j] and survey.high[j] - survey.low[j] < 3 * survey.known[j]
    if name == "counter" and dense:
        return COUNTER
    if name == "counter" and (in_order or _is_old_index(data, survey, j)):
        sure = labels_rows(data.names[j]) or _orders_rows(data, j) or not is_relevant(data, j)
        return COUNTER if sure else _named_like_a_counter(data, j)
    # R's read.csv calls a column of row names X, but so do people their measurements.
    if data.names[j] == "X" and _is_old_index(data, survey, j) and _orders_rows(data, j):
        return COUNTER
    if name == "quantity" or not (rare or (in_order and dense)):
        return None
    values = column(data, j)
    if dense or (in_order and np.ptp(np.diff(values)) == 0):
        return _judge_sequence(data, j, values, name, in_order)
    labelled = name in ("label", "counter", "person")
    issued = _look_issued(np.sort(values)[: survey.known[j]])
    if labelled and (in_order or issued) and _sorts_target(data, values):
        return IDENTIFIER
    if (issued or name in ("label", "counter")) and not is_relevant(data, j):
        return IDENTIFIER
    return _named_like_a_counter(data, j) if name == "counter" else None


def _named_like_a_counter(data: Dataset, j: int) -> Question:
    return Question(j, f"{data.names[j]} is named like a row counter. Is it a measurement?")


def _orders_rows(data: Dataset, j: int) -> bool:
    """Whether a column sorts the target, and not because the target is a linear function of it."""
    values = column(data, j)
    return _sorts_target(data, values) and not _is_line(values, data.y)


def _is_old_index(data: Dataset, survey: Survey, j: int) -> bool:
    """Whether a column that is named like a counter may hold the row numbers of a larger table."""
    n, low, extent = survey.known[j], survey.low[j], survey.high[j] - survey.low[j]
    if low < 0:
        return False
    values, repeats = column(data, j), survey.distinct[j] < n
    if labels_rows(data.names[j]):
        return not repeats or _is_flat(np.sort(values)[:n]) or _sorts_target(data, values)
    if repeats or n < _FEWEST_ROWS_FOR_SHAPE:
        return False
    # "index" may be a measurement, but that would repeat by chance, or not be spread evenly from 0.
    from_zero = low <= extent * min(15 / n, 0.2)
    return n * n / (2 * extent) > _MOST_CHANCE_REPEATS or (
        from_zero and (_is_flat(np.sort(values)[:n]) or _sorts_target(data, values))
    )


def _judge_sequence(data: Dataset, j: int, values: Floats, name: Hint, in_order: bool) -> Verdict | None:
    """Tell a counter from a measurement that happens to run 1, 2, 3, such as a rank or a dose."""
    finding = COUNTER if in_order else IDENTIFIER
    from_one = 0 <= np.nanmin(values) <= 1 + 3 * (np.nanmax(values) > len(values))
    if data.n_rows < _FEWEST_ROWS_FOR_SHAPE and not (in_order and from_one):
        return None
    if name in ("label", "person") or not is_relevant(data, j):
        return finding
    if data.task == "unsupervised":
        return finding if in_order and from_one else None
    if data.task == "regression" and _is_line(values, data.y):
        return None
    unnamed_count = name == "anonymous" and from_one
    if (in_order and unnamed_count) or ((in_order or unnamed_count) and _sorts_target(data, values)):
        return finding
    text = f"{data.names[j]} numbers the rows, yet tells about the target. Is it a measurement?"
    return Question(j, text)


def _is_line(values: Floats, y: Floats) -> bool:
    known = ~np.isnan(values)
    return bool(np.ptp(y[known]) > 0 and abs(np.corrcoef(values[known], y[known])[0, 1]) > 1 - 1e-9)


def _sorts_target(data: Dataset, values: Floats) -> bool:
    """Whether, in the order of these values, the classes come one after another or the target is sorted."""
    steps = np.diff(data.y[np.argsort(values)])
    if data.task == "classification":
        return bool(np.count_nonzero(steps) < data.n_classes)
    return data.task == "regression" and bool((steps >= 0).all() or (steps <= 0).all())


def _look_issued(ordered: Floats | Ints) -> bool:
    """Whether sorted integers look drawn at random from a range, or issued from a narrow band."""
    n = len(ordered)
    if n < _FEWEST_ROWS_FOR_SHAPE or _SIGNED_HASH < ordered[0] < 0 or max(-ordered[0], ordered[-1]) > 2.0**64:
        return False
    extent = ordered[-1] - ordered[0]
    lower, upper = ordered[n // 4], ordered[3 * n // 4]
    if lower >= 1e5 and upper - lower < lower / 20:
        return True
    never_repeat = n * n / (2 * extent) > _MOST_CHANCE_REPEATS and np.diff(ordered).all()
    return _is_flat(ordered) and bool(ordered[-1] >= 9e4 or never_repeat)


def _is_flat(ordered: Floats | Ints) -> bool:
    """Test Kolmogorov's distance from the uniform distribution, at about the 0.1% level."""
    places = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    return bool(np.abs(places - np.linspace(0, 1, len(ordered))).max() < 2 / math.sqrt(len(ordered)))
