"""Rows that resemble their neighbours in the file, in a date column or in the order of an identifier."""

from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.stats import resemblance
from featpick.stats.runs import has_few_values, reach_of
from featpick.stats.survey import Survey, spread, standardised

_FEWEST_ROWS, _SAMPLED_ROWS, _MOST_PERIODIC_ROWS = 30, 4000, 20_000
_MOST_KEYS, _MOST_TRACED = 4, 12
_SURE, _LIKELY = 4.0, 2.0  # standard errors
# Strength is the resemblance in the features times that in the target. These limits were set on generated
# tables, as in benchmarks/dependence.py: what is weaker, or as weak and shorter, seldom gave a false signal.
_FAINT, _SHORT, _SHORT_IN_CLASS, _STRONG = 0.02, 0.07, 0.17, 0.2
_LEAST_INFLATION = 1.5


class Order(NamedTuple):
    """An order of the rows in which neighbours are related."""

    rows: Ints
    strength: float
    is_strong: bool
    by_target: bool
    """Whether the classes come one after another, or the target is sorted."""
    terms: Floats
    """The columns in which neighbours are most alike, beyond the target, with the rows in this order."""


def find_order(data: Dataset, survey: Survey, features: Mask, places: Floats) -> Order | None:
    """Test whether neighbours in the order of ``places`` are related.

    Pairs that the dataset's groups already keep together do not count. Nor does what is explained by the
    columns that the rows are sorted by: sorting makes neighbours alike, but not dependent.
    """
    rows = np.argsort(places, kind="stable")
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
    # A single drifting column can fool a model. Beside a sorted target, which resembles itself whatever the
    # rows are, a few columns may only be further sort keys, so a typical one must be alike.
    in_features = (alike.typical if by_target else alike.mean) * (alike.at_least(_SURE) > 0)
    strength = max(in_features, 0 if by_target else alike.strongest(_SURE + 1) / 3) * target.mean
    if target.at_least(_LIKELY) <= 0 or strength < _FAINT:
        return None
    ordered, traced = data.take(rows=rows), np.argsort(-alike.by_column, kind="stable")[:_MOST_TRACED]
    traced = traced[alike.by_column[traced] >= alike.by_column.max() / 4]
    terms = standardised(
        resemblance.beyond_target(resemblance.feature_terms(ordered, columns[traced]), ordered)
    )
    # Bartlett's formula: about this much is added to the variance of a chance correlation.
    if (
        strength < (_SHORT_IN_CLASS if by_target else _SHORT)
        and 2 * reach_of(terms) * strength < _LEAST_INFLATION
    ):
        return None
    return Order(rows, strength, strength >= _STRONG, by_target, terms)


def _is_sorted(data: Dataset, rows: Ints) -> bool:
    steps = np.diff(data.y[rows])
    if has_few_values(data):  # Twice over, as when a sorted test file follows a sorted training file.
        return bool(np.count_nonzero(steps) < 2 * len(np.unique(data.y)))
    return bool(min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= 1)


def _sort_keys(data: Dataset, columns: Ints, by_target: bool) -> list[int]:
    """Return the columns that the rows are sorted by, each within the ties of those before it."""
    block, nominal = data.block(columns), np.flatnonzero(data.n_levels[columns])
    # Levels are in order if they come one after another, or as their labels sort.
    by_label = np.full((len(nominal), data.n_rows), np.nan)
    for j, ranked in zip(nominal, by_label, strict=True):
        labels, known = np.array(data.table.levels[data.columns[columns[j]]], str), np.isfinite(block[j])
        ranked[known] = labels.argsort().argsort()[block[j, known].astype(np.intp)]
        _, first, level = np.unique(block[j], return_index=True, return_inverse=True)
        block[j] = first[level]
    block, columns = np.vstack([block, by_label]), np.append(columns, columns[nominal])
    steps = np.diff(block)
    tied = np.diff(data.y) == 0 if by_target else np.ones(data.n_rows - 1, bool)
    keys: list[int] = []
    while 10 * tied.sum() > len(tied):
        found = np.flatnonzero((steps[:, tied] > 0).any(axis=1) != (steps[:, tied] < 0).any(axis=1))
        if not len(found):
            break
        keys += columns[found].tolist()
        tied &= (steps[found] == 0).all(axis=0)
    return list(dict.fromkeys(keys))


def find_period(data: Dataset) -> int:
    """Return the shortest lag at which the target repeats about as well as at any; 0 if at none."""
    n_rows = min(data.n_rows, _MOST_PERIODIC_ROWS)
    spectra = np.fft.rfft(resemblance.target_terms(data.take(rows=np.arange(n_rows))), 2 * n_rows)
    sums = np.fft.irfft(np.square(np.abs(spectra)).sum(axis=0))[1 : n_rows // 2 + 1]
    scores = sums / np.sqrt(n_rows - 1 - np.arange(len(sums)))
    best = scores.max(initial=0)
    return int(np.argmax(scores > 0.9 * best)) + 1 if best > _SURE + 1 else 0
