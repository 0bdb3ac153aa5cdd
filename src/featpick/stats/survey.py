"""One sort of each column, which singles out the few that deserve a closer look."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.execution import run
from featpick.kernels.survey import describe_order, describe_values, explained_share, follow_classes

_SAMPLE_ROWS = 256
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Survey:
    """Facts about every column; each has the shape (n_columns,)."""

    known: Ints
    distinct: Ints
    whole: Mask
    low: Floats
    high: Floats
    leaps: Mask
    """Whether two neighbouring values lie a twentieth of the range apart."""
    rises: Ints
    falls: Ints
    fingerprint: Floats
    follows_class: Mask
    fills_one_class: Mask
    promise: Floats
    """A rough share of the target's variance that the column explains; good only for a shortlist."""
    numeric: Mask
    nominal: Mask

    @classmethod
    def of(cls, data: Dataset) -> "Survey":
        n = data.n_columns
        values, order, classes, promise = np.zeros((n, 7)), np.zeros((n, 3)), np.zeros((n, 2)), np.zeros(n)
        numeric, nominal = np.ones(n, bool), np.zeros(n, bool)
        if data.table.types:
            numeric, nominal = np.array(data.types) == np.array([["numeric"], ["nominal"]])
        salt = np.random.default_rng(0).random(data.n_rows) / data.n_rows
        rows, centred = _target_sample(data)

        def describe(span: slice) -> None:
            block = data.block(span)
            describe_order(block, salt, order[span])
            if data.n_classes:
                follow_classes(block, data.y, data.n_classes, classes[span])
            sample = block.take(rows, axis=1)
            block.sort()
            describe_values(block, values[span])
            pivots = np.where(nominal[span], np.nan, values[span, 4])
            promise[span] = explained_share(sample, pivots, centred)

        run(describe, data.column_spans())
        known, distinct, whole, low, _, high, leaps = values.T
        rises, falls, fingerprint = order.T
        follows_class, fills_one_class = classes.T > 0
        return cls(
            known.astype(np.int64),
            distinct.astype(np.int64),
            whole > 0,
            low,
            high,
            leaps > 0,
            rises.astype(np.int64),
            falls.astype(np.int64),
            fingerprint,
            follows_class,
            fills_one_class,
            promise,
            numeric,
            nominal,
        )

    @classmethod
    def of_some(cls, data: Dataset, columns: Ints) -> "Survey":
        """Survey these columns; the facts of the others are 0."""
        some = vars(cls.of(data.take(columns=columns)))
        survey = cls(**{name: np.zeros(data.n_columns, facts.dtype) for name, facts in some.items()})
        for name, facts in some.items():
            getattr(survey, name)[columns] = facts
        return survey

    def revise(self, data: Dataset, columns: Ints) -> None:
        """Survey these columns again, after their cells have changed."""
        for name, facts in vars(Survey.of(data.take(columns=columns))).items():
            getattr(self, name)[columns] = facts


def positions(mask: Mask) -> list[int]:
    return np.flatnonzero(mask).tolist()


def column(data: Dataset, position: int) -> Floats:
    return data.block(slice(position, position + 1))[0]


def in_sorting_order(data: Dataset, position: int) -> Floats:
    """Return a column's cells, its levels numbered in the order of their spelling."""
    values = column(data, position)
    return by_spelling(values, data.table.levels.get(int(data.columns[position]), ()))


def by_spelling(values: Floats, levels: tuple[object, ...]) -> Floats:
    if not levels:
        return values
    places = np.append(np.array(list(map(str, levels))).argsort().argsort(), np.nan)
    return places[np.nan_to_num(values, nan=-1).astype(np.intp)]


def each_column(data: Dataset, columns: Ints) -> Iterator[Floats]:
    """Yield these columns one by one, fetched in blocks."""
    view = data.take(columns=columns)
    for span in view.column_spans():
        yield from view.block(span)


def spread(items: Ints, most: int) -> Ints:
    """Return at most ``most`` items from all over, in steps that no period in the data can match."""
    if len(items) <= most:
        return items
    edges = np.arange(most + 1) * len(items) // most
    return items[edges[:-1] + (np.arange(most) * _GOLDEN % 1 * np.diff(edges)).astype(np.int64)]


def target_rows(data: Dataset, most: int) -> Ints:
    """Return about ``most`` rows, among which a rare class is as well represented as it can be."""
    if not data.n_classes or data.n_classes > most // 8:
        return spread(np.arange(data.n_rows), most)
    share = most // data.n_classes
    return np.concatenate([spread(np.flatnonzero(data.y == c), share) for c in range(data.n_classes)])


def ranks(block: Floats) -> Floats:
    """Rank each row of a block; ties share their mean rank, and missing cells stay missing."""
    found = np.empty(block.shape)
    for values, out in zip(np.atleast_2d(block), np.atleast_2d(found), strict=True):
        _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
        out[:] = np.where(np.isnan(values), np.nan, (counts.cumsum() - counts / 2)[inverse])
    return found


def standardised(block: Floats) -> Floats:
    """Give each row of a block the mean 0 and the variance 1; missing cells and constants become 0."""
    known = ~np.isnan(block)
    count = np.maximum(known.sum(axis=-1, keepdims=True), 1)
    values = np.where(known, block, 0)
    values /= np.maximum(np.abs(values).max(axis=-1, keepdims=True), 1e-300)
    values -= values.sum(axis=-1, keepdims=True) / count
    values *= known
    return values / np.maximum(np.sqrt((values * values).sum(axis=-1, keepdims=True) / count), 1e-12)


def _target_sample(data: Dataset) -> tuple[Ints, Floats]:
    if not data.supervised:
        return np.empty(0, np.int64), np.empty(0)
    rows = target_rows(data, _SAMPLE_ROWS)
    ranks = np.searchsorted(np.sort(data.y[rows]), data.y[rows])
    return rows, ranks - ranks.mean()
