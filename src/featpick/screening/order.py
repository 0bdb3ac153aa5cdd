"""Rows that resemble their neighbours in the file, in a date column or in the order of an identifier."""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.stats import resemblance
from featpick.stats.survey import Survey, column, spread, standardised

_FEWEST_ROWS, _SAMPLED_ROWS = 30, 4000
_MOST_KEYS, _MOST_TRACED, _FEW_VALUES = 4, 12, 15
_SURE, _LIKELY = 4.0, 2.0  # standard errors
_MOST_STRETCHES, _FOLDS = 50, 5
# Strength is the resemblance in the features times that in the target. These limits were set on generated
# tables, as in benchmarks/dependence.py: what is weaker, or as weak and shorter, seldom gave a false signal.
_FAINT, _SHORT, _SHORT_IN_CLASS, _STRONG = 0.02, 0.07, 0.17, 0.2
_LEAST_INFLATION = 1.5


@dataclass(frozen=True, eq=False)
class Order:
    """An order of the rows in which neighbours are related. ``column`` gives it, or None for the file."""

    column: int | None
    rows: Ints
    strength: float
    by_target: bool
    """Whether the classes come one after another, or the target is sorted."""
    terms: Floats
    """The columns in which neighbours are most alike, beyond the target, with the rows in this order."""
    reach: int
    """How many rows apart the resemblance is still half as strong."""


def places_by(data: Dataset, j: int | None) -> Floats:
    """Return each row's place in the order of a column. Rows without one come first."""
    if j is None:
        return 1.0 * data.rows
    values = column(data, j)
    if data.n_levels[j]:
        spelled = np.array(list(map(str, data.table.levels[int(data.columns[j])])))
        values = np.append(spelled.argsort().argsort(), np.nan)[np.nan_to_num(values, nan=-1).astype(np.intp)]
    return np.nan_to_num(values, nan=float(np.nanmin(values)))


def find_order(data: Dataset, survey: Survey, j: int | None, features: Mask) -> Order | None:
    """Test whether neighbours in the order of column ``j``, or of the file, are related.

    Pairs that the dataset's groups already keep together do not count. Nor does what is explained by the
    columns that the rows are sorted by: sorting makes neighbours alike, but not dependent.
    """
    rows = np.argsort(places_by(data, j), kind="stable")
    pairs = np.array([rows[:-1], rows[1:]])
    pairs = pairs if data.groups is None else pairs[:, np.diff(data.groups[rows]) != 0]
    if pairs.shape[1] < _FEWEST_ROWS or resemblance.of_target(data, pairs).at_least(_LIKELY) <= 0:
        return None
    features = features & (survey.numeric | (data.n_levels > 0))
    columns, by_target = resemblance.witnesses(survey, features), _is_sorted(data, rows)
    monotone = np.flatnonzero(features & ((survey.rises == 0) | (survey.falls == 0)))[:_MOST_KEYS]
    keys = _sort_keys(data.take(rows=spread(rows, _SAMPLED_ROWS)), np.union1d(columns, monotone), by_target)
    columns, keys = np.setdiff1d(columns, keys), keys[:_MOST_KEYS]
    target = resemblance.of_target(data, pairs, keys)
    alike = resemblance.of_features(data, columns, pairs, keys)
    # A single drifting column can fool a model. Beside a sorted target it may be a step that the bins missed.
    single = 0 if by_target else alike.strongest(_SURE + 1) / 3
    strength = max(alike.mean * (alike.at_least(_SURE) > 0), single) * target.mean
    if target.at_least(_LIKELY) <= 0 or strength < _FAINT:
        return None
    ordered, traced = data.take(rows=rows), np.argsort(-alike.by_column, kind="stable")[:_MOST_TRACED]
    traced = traced[alike.by_column[traced] >= alike.by_column.max() / 4]
    terms = standardised(
        resemblance.beyond_target(resemblance.feature_terms(ordered, columns[traced]), ordered)
    )
    reach = _reach(terms)
    # Bartlett's formula: about this much is added to the variance of a chance correlation.
    if strength < (_SHORT_IN_CLASS if by_target else _SHORT) and 2 * reach * strength < _LEAST_INFLATION:
        return None
    return Order(j, rows, strength, by_target, terms, reach)


def stretches(data: Dataset, order: Order) -> Ints | None:
    """Cut the rows where one subject's run ends and the next begins; return each row's stretch.

    Return None if the rows drift strongly without such ends, and so must be tested forward in time. Rows
    that drift a little, or are sorted by the target, are cut at their widest jumps into a few stretches.
    """
    from scipy.ndimage import maximum_filter1d

    ordered, terms, reach, n_rows = data.take(rows=order.rows), order.terms, order.reach, data.n_rows
    within, jumps = _lagged(terms, 1), _jumps(terms, reach) / len(terms)
    # The jump at a run's end is twice the resemblance, on top of the noise in two means of ``reach`` rows.
    least = within + 2 * (1 - within) / reach
    if not order.by_target:
        jumps += within * _jumps(resemblance.target_terms(ordered), reach) / 2
    ends = np.flatnonzero((jumps == maximum_filter1d(jumps, 2 * reach + 1)) & (jumps > least))
    in_runs = len(ends) >= 2 * _FOLDS and _across(terms, ends, 0) < within / 2
    in_runs = in_runs and _across(terms, ends, reach) < within / 4
    if not (in_runs or order.by_target or order.strength < _STRONG):
        return None
    cuts = [np.flatnonzero(np.diff(ordered.y)) + 1 if order.by_target and _has_few_values(data) else ends[:0]]
    for part in np.split(np.arange(n_rows), cuts[0]):
        own = ends[(ends >= part[0] + reach) & (ends <= part[-1] + 1 - reach)]
        if in_runs and len(own):
            cuts.append(
                own[np.argsort(-jumps[own])[: max(2 * _FOLDS, _MOST_STRETCHES * len(part) // n_rows)]]
            )
        else:
            n_pieces = max(_FOLDS, 3 * _FOLDS * len(part) // n_rows)
            windows = np.array_split(part, 2 * n_pieces + 1)[2:-1:2]
            cuts.append(np.array([each[jumps[each].argmax()] for each in windows if len(each)], np.intp))
    stretch = np.empty(n_rows, np.intp)
    stretch[order.rows] = np.searchsorted(np.unique(np.concatenate(cuts)), np.arange(n_rows), "right")
    return stretch


def _is_sorted(data: Dataset, rows: Ints) -> bool:
    steps = np.diff(data.y[rows])
    if _has_few_values(data):  # Twice over, as when a sorted test file follows a sorted training file.
        return bool(np.count_nonzero(steps) < 2 * len(np.unique(data.y)))
    return bool(min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= 1)


def _has_few_values(data: Dataset) -> bool:
    return data.n_classes > 0 or len(np.unique(data.y)) <= _FEW_VALUES


def _sort_keys(data: Dataset, columns: Ints, by_target: bool) -> list[int]:
    """Return the columns that the rows are sorted by, each within the ties of those before it."""
    steps = np.diff(data.block(columns))
    tied = np.diff(data.y) == 0 if by_target else np.ones(data.n_rows - 1, bool)
    keys: list[int] = []
    while 10 * tied.sum() > len(tied):
        found = np.flatnonzero((steps[:, tied] > 0).any(axis=1) != (steps[:, tied] < 0).any(axis=1))
        if not len(found):
            break
        keys += columns[found].tolist()
        tied &= (steps[found] == 0).all(axis=0)
    return keys


def _reach(terms: Floats) -> int:
    half, lag = _lagged(terms, 1) / 2, 1
    while (further := max(lag + 1, lag * 4 // 3)) < terms.shape[1] / 8 and _lagged(terms, further) > half:
        lag = further
    return lag


def _lagged(terms: Floats, lag: int) -> float:
    return float(np.einsum("ij,ij->", terms[:, lag:], terms[:, :-lag]) / terms[:, lag:].size)


def _across(terms: Floats, cuts: Ints, distance: int) -> float:
    """Return the resemblance of the rows that lie so far before and after each cut."""
    before, after = np.clip([cuts - 1 - distance, cuts + distance], 0, terms.shape[1] - 1)
    return float((terms[:, before] * terms[:, after]).mean())


def _jumps(terms: Floats, width: int) -> Floats:
    """Return, for each row, the squared distance between the means of ``width`` rows before and from it."""
    jumps = np.zeros(terms.shape[1] + 1)
    for term in terms:
        sums = np.append(0, term.cumsum())
        jumps[width:-width] += np.square(sums[2 * width :] - 2 * sums[width:-width] + sums[: -2 * width])
    return jumps[:-1] / width**2
