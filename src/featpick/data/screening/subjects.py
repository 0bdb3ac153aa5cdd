"""Columns that name the subject, such as the patient, from which several rows come."""

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.screening.findings import IDENTIFIER, SUBJECT, Question, Verdict
from featpick.data.screening.identifiers import NEARLY_ALL
from featpick.data.screening.leaks import same_partition
from featpick.data.screening.measurements import is_measurement
from featpick.data.screening.names import hint
from featpick.data.screening.survey import Survey, column, positions, spread, standardised

_FEWEST_NAMED, _FEWEST_UNNAMED = 5, 15
_FEW_ROWS_EACH, _MOST_ROWS_EACH = 10, 50
_MOST_EXAMINED = 6
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 400, 24
_ALIKE, _SOMEWHAT_ALIKE = 0.75, 0.5


def find_subjects(data: Dataset, survey: Survey, among: Mask, features: Mask) -> dict[int, Verdict]:
    """Judge the columns ``among`` by their names and by how alike ``features`` are within a level."""
    labels = among & (survey.nominal | (survey.numeric & survey.whole))
    labels &= (survey.distinct >= _FEWEST_NAMED) & (2 * survey.known > data.n_rows)
    many = survey.distinct >= _FEWEST_UNNAMED
    rows_each = survey.known / np.maximum(survey.distinct, 1)
    in_runs = survey.rises + survey.falls < 1.2 * survey.distinct
    numbered = (survey.high < survey.low + 1.1 * survey.distinct) | (survey.falls == 0)
    plausible = many & (rows_each <= _MOST_ROWS_EACH) & (survey.nominal | in_runs | numbered)
    verdicts: dict[int, Verdict] = {}
    unnamed = []
    for j in positions(labels if data.table.given_names else labels & plausible):
        name = hint(data.names[j])
        if name == "subject" or (name == "id" and many[j] and rows_each[j] <= _FEW_ROWS_EACH):
            # In a table of word counts, "id" is a word, and mostly 0.
            if 2 * np.bincount(as_groups(data, j)).max() <= data.n_rows:
                verdicts[j] = SUBJECT
        elif name == "person":
            # The bare word may also head a count of that word, or a few large customers among small ones.
            sizes = np.bincount(as_groups(data, j))
            if sizes.max() <= min(4 * sizes.mean(), data.n_rows / 8) and (
                survey.nominal[j] or _numbers_people(data, survey, j, features, in_runs[j])
            ):
                verdicts[j] = SUBJECT
            elif sizes.max() <= data.n_rows / 5:
                verdicts[j] = _question(data, j, "is named like an identifier")
        elif name == "id" and many[j]:
            verdicts[j] = _question(data, j, "is named like an identifier")
            numbered[j] = True
            unnamed.append(j)
        elif name != "quantity" and plausible[j]:
            unnamed.append(j)
    unnamed.sort(key=lambda j: (not in_runs[j], not survey.nominal[j], -survey.distinct[j]))
    subject = data.groups if (best := best_subject(data, survey, verdicts)) is None else as_groups(data, best)
    for j in unnamed[:_MOST_EXAMINED]:
        levels = as_groups(data, j)
        if subject is not None:
            # What is constant for a subject may well be a feature, unless it is just another name for it.
            if (survey.nominal[j] or numbered[j]) and same_partition(levels, subject):
                verdicts[j] = SUBJECT
            continue
        others = features.copy()
        others[j] = False
        likeness = _likeness(data, levels, others, survey.nominal)
        if _are_alike(data, levels, likeness) and (survey.nominal[j] or numbered[j]) and others.sum() >= 3:
            verdicts[j], subject = SUBJECT, levels
        elif likeness >= _SOMEWHAT_ALIKE:
            verdicts[j] = _question(data, j, "gathers rows that resemble each other")
    return verdicts


def find_copied_identifiers(
    data: Dataset, survey: Survey, among: Mask, originals: Ints
) -> dict[int, Verdict]:
    """Find the identifiers that repeat only because whole rows do."""
    n_originals = np.count_nonzero(originals == np.arange(data.n_rows))
    return dict.fromkeys(
        positions(among & survey.nominal & (survey.distinct >= NEARLY_ALL * n_originals)), IDENTIFIER
    )


def best_subject(data: Dataset, survey: Survey, verdicts: dict[int, Verdict]) -> int | None:
    """Return the subject column to split by: people before things, then the coarsest."""
    subjects = [j for j, verdict in verdicts.items() if verdict == SUBJECT]
    people = [j for j in subjects if hint(data.names[j]) in ("subject", "person")]
    return min(people or subjects, key=lambda j: survey.distinct[j], default=None)


def as_groups(data: Dataset, j: int) -> Ints:
    """Number a column's values in order. Rows without one may belong together, so they form one group."""
    return np.unique(column(data, j), return_inverse=True)[1]


def _numbers_people(data: Dataset, survey: Survey, j: int, features: Mask, in_runs: bool) -> bool:
    """Tell numbered people from a measurement under their name, such as the CPU time ``user``."""
    if not is_measurement(data, j):
        return True
    # People who were numbered class by class show a trend too.
    levels = as_groups(data, j)
    sizes = np.bincount(levels)
    if sizes.mean() >= 2 and (in_runs or sizes.var() < sizes.mean() / 4) and _fixes_target(data, levels):
        return data.task == "classification"
    others = features & (np.arange(data.n_columns) != j)
    consecutive = survey.high[j] < survey.low[j] + 3 * survey.distinct[j]
    return bool(consecutive) and _are_alike(data, levels, _likeness(data, levels, others, survey.nominal))


def _are_alike(data: Dataset, levels: Ints, likeness: float) -> bool:
    return likeness >= _ALIKE or (likeness >= _SOMEWHAT_ALIKE and _fixes_target(data, levels))


def _question(data: Dataset, j: int, sign: str) -> Question:
    return Question(j, f"{data.names[j]} {sign}. Does it name subjects? If so, give it as the groups.")


def _fixes_target(data: Dataset, levels: Ints) -> bool:
    first = np.unique(levels, return_index=True)[1]
    return data.task != "unsupervised" and np.array_equal(data.y, data.y[first][levels])


def _likeness(data: Dataset, levels: Ints, features: Mask, nominal: Mask) -> float:
    """Return how much closer rows of one level are than rows of neighbouring levels, in a typical column.

    It is 0 for unrelated rows and 1 for equal ones. It is also 0 for a measurement, whose neighbouring
    values have rows as much alike as its equal values do.
    """
    sizes = np.bincount(levels)
    if sizes.max() > len(levels) / 5 or len(levels) < 1.5 * len(sizes):
        return 0.0
    order, ends = np.argsort(levels, kind="stable"), sizes.cumsum()
    # A level's first and last rows are compared, because rows next to each other may be alike anyway.
    chosen = spread(np.flatnonzero(sizes[:-1] > 1), _SAMPLE_ROWS // 3)
    columns = spread(np.flatnonzero(features), _SAMPLE_COLUMNS)
    if len(chosen) < 10 or len(columns) == 0:
        return 0.0
    rows = order[np.concatenate([ends[chosen] - sizes[chosen], ends[chosen] - 1, ends[chosen + 1] - 1])]
    block = data.take(rows=rows).block(columns)
    first, last, neighbour = np.split(standardised(block), 3, axis=1)
    within, between = _distance(first, last, nominal[columns]), _distance(last, neighbour, nominal[columns])
    varies = between > 0
    return 1 - float(np.median(within[varies] / between[varies])) if varies.any() else 0.0


def _distance(first: Floats, second: Floats, nominal: Mask) -> Floats:
    return np.where(nominal[:, None], first != second, np.minimum((first - second) ** 2, 9)).mean(axis=1)
