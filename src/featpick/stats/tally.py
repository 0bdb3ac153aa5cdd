"""Counts and moments of every column against the target, which add up over pieces of a table."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import polars as pl

from featpick.arrays import Floats, Ints, Mask
from featpick.data.column import as_column
from featpick.data.pieces import Piece
from featpick.data.sources import read_only
from featpick.execution import spans
from featpick.kernels.binning import quantile_cuts
from featpick.kernels.counting import count_between
from featpick.kernels.layout import gather
from featpick.kernels.variance import group_moments
from featpick.stats.bins import MANY_LEVELS
from featpick.stats.evidence import N_BINS, dependence
from featpick.stats.information import Tables
from featpick.stats.variance import Moments, mean_tests

_PLAIN = (pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt16, pl.UInt8)
_CHUNK_ROWS = 1 << 16
_FIRST, _NO_TARGET = np.zeros(1, np.int64), np.empty(0)


@dataclass(frozen=True, eq=False)
class Tally:
    """Tallies of different rows merge by ``+``."""

    tables: Tables
    moments: Moments
    """Within each label."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.tables + other.tables, self.moments + other.moments)

    @property
    def pooled(self) -> Moments:
        """The moments of all labels together."""
        return reduce(add, map(Moments, np.split(self.moments.values, self.moments.values.shape[1], axis=1)))


@dataclass(frozen=True, eq=False)
class Scheme:
    """How rows are tallied. It is settled before the pass, so that every piece has the same bins."""

    features: list[int]
    """The positions of the columns that are not the target."""
    cuts: list[Floats]
    levels: dict[int, pl.Series]
    """The commonest levels of each nominal feature; the others share a bin."""
    target: int | None
    classes: pl.Series | None
    target_cuts: Floats
    """They make the labels if there are no classes."""
    strip_cells: int

    @classmethod
    def of(
        cls, glimpse: pl.DataFrame, target: int | None, classes: pl.Series | None, strip_cells: int
    ) -> "Scheme":
        """Take the bins from a few rows. The target plays no part in those of the features."""
        columns = glimpse.get_columns()
        features = [j for j in range(len(columns)) if j != target]
        levels = {
            j: _commonest(columns[j])
            for j in features
            if columns[j].dtype in (pl.String, pl.Categorical, pl.Enum)
        }
        cuts = [np.arange(len(levels[j])) + 0.5 if j in levels else _cuts(columns[j]) for j in features]
        target_cuts = _cuts(columns[target]) if target is not None and classes is None else np.empty(0)
        return cls(features, cuts, levels, target, classes, target_cuts, strip_cells)

    @property
    def n_labels(self) -> int:
        return len(self.target_cuts) + 1 if self.classes is None else len(self.classes)

    def labels(self, piece: Piece) -> tuple[Ints, Floats]:
        """Return each row's label, -1 if it has no target, and the values of a target that is a number."""
        if self.target is None:
            return np.zeros(piece.n_rows, np.int16), _NO_TARGET
        target = piece.read([self.target]).to_series()
        if self.classes is not None:
            numbers = pl.int_range(len(self.classes), dtype=pl.Int16, eager=True)
            return as_labels(target).replace_strict(self.classes, numbers, default=-1).to_numpy(), _NO_TARGET
        y = _as_floats(target)
        return np.where(np.isfinite(y), np.searchsorted(self.target_cuts, y), -1).astype(np.int16), y

    def count(
        self, piece: Piece, labels: Ints, y: Floats, counted: Mask, kept: Ints
    ) -> tuple[Tally, list[pl.Series]]:
        """Tally the ``counted`` rows; return also the features of the ``kept`` ones."""
        starts = np.cumsum([0, *(len(cuts) + 2 for cuts in self.cuts)])
        counts = np.zeros((starts[-1], self.n_labels), np.int64)
        chunks = []
        for span in spans(piece.n_rows, max(_CHUNK_ROWS, 1024 * self.n_labels)) or [slice(0, 0)]:
            rows = np.flatnonzero(counted[span])
            rows = rows[np.argsort(labels[span][rows], kind="stable")]
            ends = np.bincount(labels[span][rows], minlength=self.n_labels).cumsum()
            chunks.append((span, rows, ends, y[span][rows] if len(y) else y))
        moments, sample = np.zeros((len(chunks), 6, self.n_labels, len(self.features))), []
        for strip in spans(len(self.features), self.strip_cells // max(1, piece.n_rows)):
            for j, column in enumerate(piece.read(self.features[strip]), strip.start):
                sample.append(column.gather(kept))
                numbers = self._as_numbers(column, self.features[j])
                for out, (span, rows, ends, targets) in zip(moments, chunks, strict=True):
                    cells = numbers.slice(span.start, span.stop - span.start).to_numpy()
                    cells = cells if cells.dtype.kind == "f" else cells.astype(np.float64)
                    block = gather(read_only(cells[None]), _FIRST, rows)
                    found = group_moments(block, ends, targets)
                    if not np.isfinite(found).all():
                        block[np.isinf(block)] = np.nan
                        found = group_moments(block, ends, targets)
                    out[..., j : j + 1] = found
                    count_between(block[0], ends, self.cuts[j], counts[starts[j] : starts[j + 1]])
        return Tally(Tables(counts, starts), reduce(add, map(Moments, moments))), sample

    def evidence(self, tally: Tally) -> Floats:
        """Return the logarithm of each feature's p-value against the target."""
        classifying = self.classes is not None
        means = mean_tests(tally.moments if classifying else tally.pooled, classifying).log_p
        return dependence(tally.tables, np.where(np.isin(self.features, list(self.levels)), 0, means))

    def _as_numbers(self, column: pl.Series, position: int) -> pl.Series:
        if (levels := self.levels.get(position)) is not None:
            codes = column.cast(pl.String).replace_strict(levels, np.arange(len(levels)), default=len(levels))
            return codes.cast(pl.Float64).set(column.is_null(), None)
        return column if isinstance(column.dtype, _PLAIN) else pl.Series(_as_floats(column))


def as_labels(target: pl.Series) -> pl.Series:
    """Give a target one type in every piece, and one way of being missing."""
    if not target.dtype.is_numeric():
        return target.cast(pl.String)
    numbers = target.cast(pl.Float64)
    return numbers.set(~numbers.is_finite(), None)


def _as_floats(column: pl.Series) -> Floats:
    # As integers, huge values would count from the lowest, which differs from piece to piece.
    return as_column(column.cast(pl.Float64) if column.dtype.is_integer() else column).values


def _commonest(column: pl.Series) -> pl.Series:
    counts = column.cast(pl.String).drop_nulls().alias("level").value_counts()
    return counts.sort("count", "level", descending=True).to_series().head(MANY_LEVELS)


def _cuts(column: pl.Series) -> Floats:
    values, size = _as_floats(column), np.empty(1, np.int64)
    ordered = np.sort(values[np.isfinite(values)])
    cuts = quantile_cuts(ordered[None], N_BINS, size, 0)[0, : size[0] - 1]
    # What seems constant in a few rows may differ, either way, in the others.
    usual = ordered[0] if len(ordered) else 0.0
    return cuts if len(cuts) else np.array([np.nextafter(usual, -np.inf), usual])
