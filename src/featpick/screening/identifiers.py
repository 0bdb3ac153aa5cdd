"""Columns that name or count the rows, and free text."""

import math

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.screening.names import hint, labels_rows
from featpick.screening.relevance import is_relevant
from featpick.stats.survey import Survey, column, positions, spread

NEARLY_ALL = 0.9
IDENTIFIER, COUNTER = Finding("identifier"), Finding("row_counter")

_FEWEST_ROWS = 8
_FEWEST_ROWS_FOR_SHAPE = 50
_MOST_UNNAMED = 3
_WORDS_IN_TEXT = 4
# Where more repeats than this are expected and none occurs, the numbers were handed out.
_MOST_CHANCE_REPEATS = 5
# Signed hashes of 32 or 64 bits reach below this; no other identifier is negative.
_SIGNED_HASH = -(2**30)


def find_identifiers(data: Dataset, survey: Survey, among: Mask) -> dict[int, Finding]:
    verdicts: dict[int, Finding] = {}
    unique = (survey.distinct >= NEARLY_ALL * survey.known) & (2 * survey.known > data.n_rows)
    among = among & (survey.known >= _FEWEST_ROWS)
    # If even a few patients return, their rows must be kept together, which is the subject check's job.
    for j in positions(among & unique & (survey.distinct < survey.known) & survey.whole):
        among[j] = hint(data.names[j]) != "subject"
    for j in positions(among & survey.nominal & (2 * survey.distinct > survey.known)):
        if _is_prose(data, j):
            verdicts[j] = Finding("free_text")
        elif unique[j]:
            verdicts[j] = IDENTIFIER
    numbers = among & unique & survey.numeric & survey.whole
    # Where many columns hold large distinct integers, that is what the table's measurements look like.
    rare = int(numbers.sum()) <= _MOST_UNNAMED
    for j in positions(numbers):
        if verdict := _judge_numbers(data, survey, j, rare):
            verdicts[j] = verdict
    return verdicts


def find_copied_identifiers(survey: Survey, among: Mask, n_originals: int) -> dict[int, Finding]:
    """Find the identifiers that repeat only because whole rows do."""
    copied = among & survey.nominal & (survey.distinct >= NEARLY_ALL * n_originals)
    return dict.fromkeys(positions(copied), IDENTIFIER)


def _is_prose(data: Dataset, j: int) -> bool:
    levels, codes = data.table.levels[int(data.columns[j])], column(data, j)
    sample = spread(codes[~np.isnan(codes)].astype(np.int64), 50)
    return bool(np.mean([len(str(levels[code]).split()) for code in sample]) >= _WORDS_IN_TEXT)


def _judge_numbers(data: Dataset, survey: Survey, j: int, rare: bool) -> Finding | None:
    """Set aside distinct whole numbers that look handed out, unless the target follows them as it would a
    measurement. If they only sort the target, they are the row numbers of a sorted file.
    """
    name, values, n = hint(data.names[j]), column(data, j), survey.known[j]
    if name in ("subject", "id"):
        return IDENTIFIER
    in_order = max(survey.rises[j], survey.falls[j]) == data.n_rows - 1
    # A training fold or a filtered file holds only some of the numbers that were handed out.
    dense = survey.distinct[j] == n and survey.high[j] / 2 - survey.low[j] / 2 < 1.5 * n
    counts = (dense or (in_order and np.ptp(np.diff(values)) == 0)) and (
        in_order or n >= _FEWEST_ROWS_FOR_SHAPE
    )
    named = name in ("counter", "label", "person")
    if name == "quantity" or not (
        named or (in_order and dense) or (rare and (counts or _look_issued(values)))
    ):
        return None
    finding = COUNTER if in_order or name == "counter" or data.names[j] == "X" else IDENTIFIER
    if labels_rows(data.names[j]) or (named and counts) or not is_relevant(data, j):
        return finding
    from_one = 0 <= survey.low[j] <= 1 + 3 * (survey.high[j] > n)
    if not data.supervised:
        return finding if counts and in_order and from_one else None
    if data.task == "regression" and _is_line(values, data.y):
        return None
    # R's read.csv calls a column of row names X, but so do people their measurements.
    unnamed_count = counts and from_one and name == "anonymous"
    could_index = named or data.names[j] == "X" or unnamed_count or (counts and in_order)
    if (could_index and _sorts_target(data, values)) or (unnamed_count and in_order):
        return finding
    question = Finding("counts_rows" if counts else "named_like_a_counter", j, {"name": data.names[j]})
    return question if counts or name == "counter" else None


def _is_line(values: Floats, y: Floats) -> bool:
    known = ~np.isnan(values)
    return bool(np.ptp(y[known]) > 0 and abs(np.corrcoef(values[known], y[known])[0, 1]) > 1 - 1e-9)


def _sorts_target(data: Dataset, values: Floats) -> bool:
    """Whether, in the order of these values, the classes come one after another or the target is sorted."""
    steps = np.diff(data.y[np.argsort(values)])
    if data.n_classes:
        return bool(np.count_nonzero(steps) < data.n_classes)
    return data.task == "regression" and bool((steps >= 0).all() or (steps <= 0).all())


def _look_issued(values: Floats) -> bool:
    """Whether integers look drawn at random from a range, or issued from a narrow band."""
    ordered = np.sort(values[~np.isnan(values)])
    n = len(ordered)
    if n < _FEWEST_ROWS_FOR_SHAPE or _SIGNED_HASH < ordered[0] < 0 or max(-ordered[0], ordered[-1]) > 2.0**64:
        return False
    extent = ordered[-1] - ordered[0]
    lower, upper = ordered[n // 4], ordered[3 * n // 4]
    if lower >= 1e5 and upper - lower < lower / 20:
        return True
    never_repeat = n * n / (2 * extent) > _MOST_CHANCE_REPEATS and np.diff(ordered).all()
    # Kolmogorov's distance from the uniform distribution, tested at about the 0.1% level.
    is_flat = np.abs((ordered - ordered[0]) / extent - np.linspace(0, 1, n)).max() < 2 / math.sqrt(n)
    return bool(is_flat and (ordered[-1] >= 9e4 or never_repeat))
