"""What each binned column says about the target, and about the other columns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.execution import run, spans
from featpick.kernels.counting import (
    chance_information,
    count_by_label,
    count_entries_by_label,
    label_entropies,
    pair_uncertainty,
)
from featpick.stats.bins import MANY_LEVELS, AnyBins, SparseBins, mdl_bins, target_labels

Missing = Literal["spread", "separate"]

_COUNTS_A_TASK = 1 << 19


@dataclass(frozen=True, eq=False)
class Tables:
    """Every column's table of bin against label, stacked; each table's last row counts the missing values.

    Tables that were counted on different rows with the same bins merge by ``+``.
    """

    counts: Ints  # (starts[-1], n_labels)
    starts: Ints  # (n_columns + 1,)

    @classmethod
    def count(cls, bins: AnyBins, labels: Ints, n_labels: int) -> "Tables":
        starts = np.concatenate([[0], np.cumsum(bins.sizes + 1)])
        counts = np.zeros((starts[-1], n_labels), np.int64)
        if isinstance(bins, SparseBins):
            totals = np.bincount(labels, minlength=n_labels)
            count_entries_by_label(bins.entries, labels, totals, starts, counts.ravel())
            return cls(counts, starts)
        run(
            lambda span: count_by_label(bins.codes[span], labels, starts[span], counts),
            spans(len(bins.sizes), max(8, _COUNTS_A_TASK // len(labels))),
        )
        return cls(counts, starts)

    def __add__(self, other: "Tables") -> "Tables":
        return Tables(self.counts + other.counts, self.starts)

    def __getitem__(self, column: int) -> Ints:
        return self.counts[self.starts[column] : self.starts[column + 1]]


@dataclass(frozen=True, eq=False)
class Information:
    """Entropies in bits, one for each column, on the MDL bins."""

    column_entropy: Floats
    target_entropy: Floats
    gain: Floats
    fair_gain: Floats
    """The gain, less what a nominal column's levels would earn by chance."""
    fine_gain: Floats
    """Tells apart the columns that MDL leaves uncut; -1 for a column that has nothing to tell."""

    def ratio(self, gain: Floats) -> Floats:
        return _divide(gain, self.column_entropy)

    def uncertainty(self, gain: Floats) -> Floats:
        return _divide(2 * gain, self.column_entropy + self.target_entropy)


@shared
def information(data: Dataset, missing: Missing) -> Information:
    """Measure every column against the target. Missing values are spread over the bins, or get their own."""
    bins, first_gain = mdl_bins(data)
    labels, n_labels = target_labels(data)
    tables = Tables.count(bins, labels, n_labels)
    spread = missing == "spread"
    entropies = label_entropies(tables.counts, tables.starts, spread)
    chance = np.zeros(data.n_columns)
    for j in np.flatnonzero(data.n_levels).tolist():
        table = tables[j]
        if data.n_levels[j] > MANY_LEVELS:
            table = _unpooled_table(data, j)
            entropies[:, j] = label_entropies(table, np.array([0, len(table)]), spread)[:, 0]
        chance[j] = _chance_gain(table, spread)
    column_entropy, target_entropy, gain = entropies
    fair_gain = np.where(gain - chance > 1e-9, gain - chance, 0)
    fine_gain = np.where(data.n_levels > 0, fair_gain, first_gain)
    fine_gain[(bins.sizes == 1) & (first_gain == 0) & (fair_gain == 0)] = -1
    return Information(column_entropy, target_entropy, gain, fair_gain, fine_gain)


def uncertainty_with(data: Dataset, column: int, others: Ints, missing: Missing) -> Floats:
    """Return the symmetrical uncertainty between one column and ``others``, on the MDL bins."""
    bins, _ = mdl_bins(data)
    (codes, entries), anchor, spread = bins.for_kernels(), bins.column(column), missing == "spread"
    cells_a_column = data.n_rows if entries is None else max(64, len(entries[1]) // data.n_columns)
    parts = run(
        lambda span: pair_uncertainty(codes, bins.sizes, anchor, column, others[span], spread, entries),
        spans(len(others), _COUNTS_A_TASK // cells_a_column),
    )
    return np.concatenate([np.empty(0), *parts])


def _unpooled_table(data: Dataset, column: int) -> Ints:
    labels, n_labels = target_labels(data)
    missing = data.n_levels[column]
    levels = np.nan_to_num(data.block(np.array([column]))[0], nan=missing).astype(np.intp)
    return np.bincount(levels * n_labels + labels, minlength=(missing + 1) * n_labels).reshape(-1, n_labels)


def _chance_gain(table: Ints, spread: bool) -> float:
    informative = table[:-1] if spread else table
    sizes, repeats = np.unique(informative.sum(axis=1), return_counts=True)
    if not sizes.any():
        return 0.0
    gain = chance_information(sizes, informative.sum(axis=0)) @ repeats
    return float(gain * informative.sum() / table.sum())


def _divide(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=numerator > 0)
