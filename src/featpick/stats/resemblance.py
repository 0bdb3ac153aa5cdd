"""The one test of dependence: do paired rows resemble each other beyond what their targets explain?

Resemblance is a correlation over pairs of rows, on ranks: 0 for independent rows and 1 for equal ones. A
score is flattered only if related rows resemble each other both in the features and in the target.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.stats.survey import Survey, ranks, spread, standardised

_MOST_PAIRS = 1500
_MOST_WITNESSES = 32
_MOST_CLASSES = 20
_MOST_BINS = 16
# What a sort key leaves of a column counts as at least this share of it, so that rounding proves nothing.
_LEAST_LEFT = 0.02


@dataclass(frozen=True, eq=False)
class Resemblance:
    """The products of the two standardised cells of each pair, shape (n_columns, n_pairs)."""

    products: Floats

    @property
    def by_column(self) -> Floats:
        return self.products.mean(axis=1) if self.products.size else np.zeros(1)

    @property
    def mean(self) -> float:
        return float(self.by_column.mean())

    @property
    def typical(self) -> float:
        return float(np.median(self.by_column))

    def at_least(self, errors: float) -> float:
        """Return the mean less so many standard errors."""
        return float(_lower_bounds(self.products.mean(axis=0)[None], errors)[0]) if self.products.size else 0

    def strongest(self, errors: float) -> float:
        """Return the highest such bound of a single column."""
        return float(_lower_bounds(self.products, errors).max()) if self.products.size else 0


def witnesses(survey: Survey, among: Mask) -> Ints:
    """Choose the columns to compare rows by: some that go with the target, and some from all over."""
    columns = np.flatnonzero(among & (survey.distinct > 1))
    promising = columns[np.argsort(-survey.promise[columns], kind="stable")[: _MOST_WITNESSES // 2]]
    return np.union1d(promising, spread(np.setdiff1d(columns, promising), _MOST_WITNESSES // 2))


def of_target(data: Dataset, pairs: Ints, keys: Sequence[int] = ()) -> Resemblance:
    """Compare the targets of ``pairs``, beyond what the columns ``keys`` explain.

    ``pairs`` has the shape (2, n_pairs). A third row holds a control for each, whose resemblance to the
    first is taken off.
    """
    rows, pairs = _sample(data, pairs)
    products = _products(_beyond_keys(target_terms(rows), rows, keys), pairs)
    return Resemblance(products.sum(axis=0)[None])


def of_features(data: Dataset, columns: Ints, pairs: Ints, keys: Sequence[int] = ()) -> Resemblance:
    """Compare the cells of ``pairs``, beyond what the target and the columns ``keys`` explain."""
    rows, pairs = _sample(data, pairs)
    terms = beyond_target(_beyond_keys(feature_terms(rows, columns), rows, keys), rows)
    return Resemblance(_products(terms, pairs))


def feature_terms(data: Dataset, columns: Ints) -> Floats:
    """Return standardised ranks. Levels have no order, so they are dealt to two sides."""
    block = data.block(columns)
    nominal = data.n_levels[columns] > 2
    block[nominal] %= 2
    return standardised(ranks(block))


def target_terms(data: Dataset) -> Floats:
    """Return the target as centred rows whose variances add up to 1: its ranks, or an indicator a class."""
    if not data.n_classes:
        terms = standardised(ranks(data.target.matrix()))
        return terms / math.sqrt(len(terms))
    terms = 1.0 * (data.y % _MOST_CLASSES == np.arange(min(data.n_classes, _MOST_CLASSES))[:, None])
    terms -= terms.mean(axis=1, keepdims=True)
    return terms / math.sqrt(max(terms.var(axis=1).sum(), 1e-12))


def beyond_target(terms: Floats, data: Dataset) -> Floats:
    return _residuals(terms, 1.0 * data.y, bool(data.n_classes)) if data.supervised else terms


def _sample(data: Dataset, pairs: Ints) -> tuple[Dataset, Ints]:
    """Return the rows of some of the pairs, and those pairs as positions among them."""
    rows, places = np.unique(pairs[:, spread(np.arange(pairs.shape[1]), _MOST_PAIRS)], return_inverse=True)
    return data.take(rows=rows), places.reshape(len(pairs), -1)


def _beyond_keys(terms: Floats, data: Dataset, keys: Sequence[int]) -> Floats:
    """Take off what the columns that the rows are sorted by explain, and scale the rest up again."""
    if not len(keys):
        return terms
    before = terms.var(axis=1, keepdims=True)
    for key, values in zip(keys, data.block(np.array(keys)), strict=True):
        terms = _residuals(terms, np.nan_to_num(values, nan=np.inf), data.n_levels[key] > 0)
    return terms * np.sqrt(before / (terms.var(axis=1, keepdims=True) + _LEAST_LEFT * before + 1e-12))


def _residuals(terms: Floats, values: Floats, nominal: bool) -> Floats:
    """Take off each level's mean or, for numbers, a line and steps that are too few to follow subjects."""
    distinct, bins = np.unique(values, return_inverse=True)
    if not nominal and len(distinct) > _MOST_BINS // 2:
        line = standardised(ranks(values[None]))
        terms = terms - terms @ line.T / len(values) * line
        n_bins = np.clip(min(len(distinct) // 4, len(values) // 25), 1, _MOST_BINS)
        bins = bins * n_bins // len(distinct)
    counts = np.maximum(np.bincount(bins), 1)
    return terms - np.reshape([(np.bincount(bins, row) / counts)[bins] for row in terms], terms.shape)


def _products(terms: Floats, pairs: Ints) -> Floats:
    control = terms[:, pairs[2]] if len(pairs) == 3 else 0
    return terms[:, pairs[0]] * (terms[:, pairs[1]] - control)


def _lower_bounds(products: Floats, errors: float) -> Floats:
    return products.mean(axis=1) - errors * products.std(axis=1) / math.sqrt(max(1, products.shape[1] - 1))


def pairs_by_level(values: Floats) -> Ints:
    """Pair each row with another of its level, and with a control from a neighbouring level."""
    shuffled = np.random.default_rng(0).permutation(len(values))
    order = shuffled[np.argsort(values[shuffled], kind="stable")]
    _, starts, level, sizes = np.unique(values[order], True, True, True)
    places = np.flatnonzero(np.diff(level) == 0)
    neighbour = np.abs(level[places] - 1)
    return order[np.array([places, places + 1, starts[neighbour] + places % sizes[neighbour]])]


def disagreement_within_levels(data: Dataset) -> Floats:
    """Return, for each column, how far apart the targets of rows with equal cells lie. It is rough."""
    block = data.block()
    order = block.argsort(axis=1)
    equal = np.diff(np.take_along_axis(block, order, axis=1)) == 0
    steps = np.diff(data.y[order]) != 0 if data.n_classes else np.abs(np.diff(ranks(data.y)[order]))
    return ((steps * equal).sum(axis=1) + 3 * steps.mean()) / (equal.sum(axis=1) + 3)
