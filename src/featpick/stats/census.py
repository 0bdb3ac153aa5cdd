"""One pass over a table beyond memory: exact counts of all its rows, and a sample of them."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from featpick import memory
from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.outcome_columns import Outcomes
from featpick.data.pieces import Piece, Pieces, lots, pieces_of
from featpick.data.target import MOST_NUMBERED_CLASSES
from featpick.errors import InputError, Option, unknown_name
from featpick.stats.tally import Scheme, Tally, as_labels

_FEWEST_ROWS, _MOST_ROWS = 500, 20_000
_GLIMPSED_ROWS = 4096
_MOST_CLASSES = 1000
_FEWEST_OF_A_CLASS = 10
_BYTES_A_TALLIED_LABEL = 2000


@dataclass(frozen=True, eq=False)
class Census:
    """A sample of a table's rows, and the tally of all the others. Rows without a target are in neither."""

    sample: pl.DataFrame
    weights: Floats | None
    """What undoes the denser sampling of rare classes, if there are any."""
    rest: Tally
    scheme: Scheme
    n_unlabelled: int

    def tally(self, rows: Ints | slice = slice(None), *, with_rest: bool = True) -> Tally:
        """Return the tally of some rows of the sample and, by default, of all rows outside it."""
        piece, counted = Piece(self.sample, 0, self.sample.height), np.zeros(self.sample.height, bool)
        counted[rows] = True
        own, _ = self.scheme.count(piece, *self.scheme.labels(piece), counted, np.empty(0, np.int64))
        return self.rest + own if with_rest else own

    @cached_property
    def whole(self) -> Tally:
        return self.tally()

    @property
    def n_rows(self) -> int:
        return int(self.whole.tables[0].sum())

    def class_counts(self, data: Dataset) -> Ints:
        """Return the whole table's rows in each class of the sample; without classes, all its rows."""
        if data.task != "classification" or self.scheme.classes is None:
            return np.array([self.n_rows])
        labels, _ = self.scheme.labels(Piece(self.sample, 0, self.sample.height))
        label_of = np.zeros(data.n_classes, np.intp)
        label_of[data.y] = labels[data.rows]
        return self.whole.tables[0].sum(axis=0)[label_of]

    @property
    def missing_share(self) -> Floats:
        return 1 - self.whole.pooled.values[0, 0] / self.n_rows

    @property
    def varies(self) -> Mask:
        """Whether each feature has more than one value, a missing value being one."""
        count, _, _, squares = self.whole.pooled.values[:4, 0]
        return (squares > 0) | ((count > 0) & (count < self.n_rows))

    def columns(self) -> pl.DataFrame:
        """Return each feature's exact figures: name, known, mean, deviation and log_p."""
        count, mean, _, squares = self.whole.pooled.values[:4, 0]
        types = self.sample.dtypes
        numeric = np.array([types[j].is_numeric() for j in self.scheme.features]) & (count > 0)
        figures = {
            "name": np.array(self.sample.columns)[self.scheme.features],
            "known": count.astype(np.int64),
            "mean": np.where(numeric, mean, np.nan),
            "deviation": np.where(numeric, np.sqrt(np.maximum(squares, 0) / np.maximum(count, 1)), np.nan),
            "log_p": np.full(len(count), np.nan)
            if self.scheme.target is None
            else self.scheme.evidence(self.whole),
        }
        return pl.DataFrame(figures, nan_to_null=True)

    def describing(self, data: Dataset) -> Dataset:
        """Give the dataset of the sample its weights, and say what was counted and what sampled."""
        weights = data.weights
        if self.weights is not None:
            weights = self.weights[data.rows] * (1 if weights is None else weights)
            weights /= weights.mean()
        left_out = f"Rows left out because their target is missing: {self.n_unlabelled:,}."
        by_class = "" if self.scheme.classes is None else ", stratified by class"
        how = (
            f"The table was read in pieces. Counts, means and the tests on them cover all {self.n_rows:,} "
            f"rows; cut points and all else come from a seeded sample of {self.sample.height:,}{by_class}."
        )
        return replace(data, weights=weights, notes=(how, *[left_out][: self.n_unlabelled], *data.notes))


def bring_in(X: Any, y: Any, task: str | None, seed: int, client: Any = None) -> tuple[Any, Census | None]:
    """Return a small lazy frame's rows, or a large one's sample and its census."""
    try:
        pieces = pieces_of(X, client)
        if pieces.n_rows * len(pieces.names) <= memory.loadable_cells():
            return pieces.whole(), None
        if isinstance(y, Outcomes):
            kind = "Survival" if y.is_censored else "Choosing for several targets"
            raise InputError(
                f"{kind} needs the table in memory, and this one is too large to load. Raise ",
                Option("memory"),
                ", or pass a sample of its rows.",
            )
        if y is not None and not isinstance(y, str):
            raise InputError("This table is read in pieces, so give the target as the name of its column.")
        if y is not None and y not in pieces.names:
            raise unknown_name("column", y, pieces.names)
        census = _take_census(pieces, None if y is None else pieces.names.index(y), task, seed)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, FileNotFoundError) as error:
        raise InputError(f"The table cannot be read: {str(error).splitlines()[0]}") from error
    return census.sample, census


def _take_census(pieces: Pieces, target: int | None, task: str | None, seed: int) -> Census:
    n_columns = len(pieces.names)
    if n_columns == 1 and target is not None:
        raise InputError("There is no column to choose from: the table holds only the target.")
    job, fewer = f"Reading {n_columns:,} columns in pieces", "Pass fewer columns"
    memory.require(min(pieces.n_rows, _FEWEST_ROWS) * n_columns * memory.BYTES_A_LOADED_CELL, job, fewer)
    most = int(np.clip(memory.loadable_cells() // n_columns, _FEWEST_ROWS, _MOST_ROWS))
    classes, sizes = (None, None) if target is None else _find_classes(pieces, target, task)
    scheme = Scheme.of(pieces.glimpse(min(most, _GLIMPSED_ROWS), seed), target, classes, pieces.most_cells)
    memory.require(n_columns * scheme.n_labels * _BYTES_A_TALLIED_LABEL, job, fewer)
    rates = np.full(scheme.n_labels, most / (pieces.n_rows if sizes is None else sizes.sum()))
    if sizes is not None:
        rates = np.maximum(rates, max(_FEWEST_OF_A_CLASS, most / (4 * len(sizes))) / sizes)
    rates = np.minimum(rates, 1)

    rest, samples, labels = None, [], []
    for tally, sample, sampled in pieces.map(partial(count_piece, scheme, rates, seed)):
        rest = tally if rest is None else rest + tally
        samples.append(sample)
        labels.append(sampled)
    assert rest is not None
    sample, sampled = pl.concat(samples, how="vertical_relaxed", rechunk=True), np.concatenate(labels)
    if len(sampled) < 2:
        raise InputError("The target is missing in every row, or in nearly every row.")
    weights = None
    if sizes is not None and np.ptp(rates) > 0:
        weights = sizes[sampled] / np.bincount(sampled)[sampled]
    return Census(sample, weights, rest, scheme, pieces.n_rows - len(sampled) - int(rest.tables[0].sum()))


def count_piece(scheme: Scheme, rates: Floats, seed: int, piece: Piece) -> tuple[Tally, pl.DataFrame, Ints]:
    """Draw each row at its label's rate. Return the tally of the others, those drawn, and their labels."""
    labels, y = scheme.labels(piece)
    drawn = (lots(piece, seed) < rates[labels]) & (labels >= 0)
    kept = np.flatnonzero(drawn)
    tally, columns = scheme.count(piece, labels, y, (labels >= 0) & ~drawn, kept)
    if scheme.target is not None:
        columns.insert(scheme.target, piece.read([scheme.target]).to_series().gather(kept))
    return tally, pl.DataFrame(columns), labels[kept]


def _find_classes(pieces: Pieces, target: int, task: str | None) -> tuple[pl.Series | None, Ints | None]:
    """Return the classes and their rows, from a pass over the target alone; nothing for a number."""
    sizes: Counter[Any] = Counter()
    for counts, numeric in pieces.map(_count_values, only=target):
        sizes.update(counts)
        as_number = numeric and task != "classification"
        if as_number and len(sizes) > MOST_NUMBERED_CLASSES:
            return None, None
        if len(sizes) > _MOST_CLASSES:
            raise InputError(
                f"The target has more than {_MOST_CLASSES:,} classes, the limit for reading in pieces."
            )
    if not sizes:
        raise InputError("The target is missing in every row.")
    classes = sorted(sizes)
    return pl.Series(classes), np.array([sizes[label] for label in classes])


def _count_values(piece: Piece) -> tuple[dict[Any, int], bool]:
    target = piece.read([0]).to_series()
    counts = as_labels(target).drop_nulls().alias("label").value_counts().head(_MOST_CLASSES + 1)
    return dict(counts.rows()), target.dtype.is_numeric() or target.dtype.is_temporal()
