"""A dataset's columns as byte codes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.sparse import Block, block_of, column_sets, is_packed, labels_of, packed, stored
from featpick.execution import run
from featpick.kernels.binning import MOST_BINS, apply_cuts, equal_width_codes, quantile_cuts
from featpick.kernels.counting import Entries, entropy_table
from featpick.kernels.mdl import mdl_cuts
from featpick.kernels.ordering import argsort_columns
from featpick.kernels.uncut import gain_if_uncut

Binning = Literal["quantile", "width"]

MANY_LEVELS = 32
_FEWEST_ROWS_A_LEVEL = 5
_MOST_LEVELS = 254
_SAMPLED_ROWS_A_BIN = 100
_BYTES_A_DENSE_CODE = 4


@dataclass(frozen=True, eq=False)
class Bins:
    """Column ``j`` has the codes ``0 .. sizes[j] - 1``, and ``sizes[j]`` where it is missing."""

    codes: Codes  # (n_columns, n_rows)
    sizes: Ints  # (n_columns,)

    def column(self, j: int) -> Codes:
        return self.codes[j]

    def highest(self) -> Codes:
        return self.codes.max(axis=1)

    def for_kernels(self) -> tuple[Codes, Entries | None]:
        return self.codes, None


@dataclass(frozen=True, eq=False)
class SparseBins:
    """`Bins` that hold a code for each entry of a sparse dataset, and one for each column's zeros."""

    entries: Entries
    sizes: Ints
    view: Dataset

    @cached_property
    def codes(self) -> Codes:
        self.view.require_dense(_BYTES_A_DENSE_CODE)
        codes = np.empty((self.view.n_columns, self.view.n_rows), np.uint8)
        for j in range(len(codes)):
            codes[j] = self.column(j)
        return codes

    def column(self, j: int) -> Codes:
        starts, rows, codes, zeros = self.entries
        column = np.full(self.view.n_rows, zeros[j])
        column[rows[starts[j] : starts[j + 1]]] = codes[starts[j] : starts[j + 1]]
        return column

    def highest(self) -> Codes:
        starts, _, codes, zeros = self.entries
        highest, filled = zeros.copy(), np.flatnonzero(np.diff(starts))
        highest[filled] = np.maximum(zeros[filled], np.maximum.reduceat(codes, starts[filled]))
        return highest

    def for_kernels(self) -> tuple[Codes, Entries | None]:
        return np.empty((0, 0), np.uint8), self.entries


AnyBins = Bins | SparseBins


@shared
def target_labels(data: Dataset) -> tuple[Ints, int]:
    """Return each row's class and the number of classes; a regression target is cut at its quantiles."""
    return data.target.labels()


@shared
def mdl_bins(data: Dataset) -> tuple[AnyBins, Floats]:
    """Return the supervised bins of Fayyad and Irani, and about the gain of each column's best single cut."""
    labels, n_labels = target_labels(data)
    n_buckets = 8 * math.isqrt(data.n_rows)
    n_log_n, unit = entropy_table(data.n_rows)
    first_gain, totals = np.zeros(data.n_columns), np.bincount(labels, minlength=n_labels)

    def encode(columns: slice | Ints, cells: Block, sizes: Ints, codes: Codes) -> None:
        block, packing = (
            cells.values,
            None if cells.entries is None else labels_of(data, cells, labels, totals),
        )
        gains, cuts = np.full(len(block), np.nan), np.empty((len(block), MOST_BINS))
        if n_buckets * n_labels <= data.n_rows // 2:
            scratch = np.empty((n_buckets + 1, n_labels), np.uint32)
            gains = gain_if_uncut(block, *_ranges(block), labels, scratch, n_log_n, unit, packing)
        unsure = np.flatnonzero(np.isnan(gains))
        rest = block if len(unsure) == len(block) else block[unsure]
        packing = packing and (packing[0][unsure], packing[1][unsure])
        found, best = np.empty(len(rest), np.int64), np.empty(len(rest))
        cuts[unsure] = mdl_cuts(rest, argsort_columns(rest), labels, n_log_n, unit, found, best, packing)
        sizes[:] = 1
        sizes[unsure], gains[unsure] = found, best
        first_gain[columns] = gains
        apply_cuts(block, cuts, sizes, codes)

    bins = _encode(data, encode)
    first_gain[data.n_levels > 0] = 0
    return bins, first_gain


@shared
def quantile_bins(data: Dataset, n_bins: int) -> AnyBins:
    """Return at most ``n_bins`` bins of about equal counts for each numeric column.

    On a long table the cuts come from a fixed sample of rows, for each column that fills all its bins there.
    """
    n_sampled = _SAMPLED_ROWS_A_BIN * max(n_bins, 10)
    is_long = data.n_rows > 2 * n_sampled
    sample = np.random.default_rng(0).choice(data.n_rows, n_sampled, replace=False) if is_long else None

    sampled = data.take(rows=sample) if is_long and is_packed(data) else None

    def encode(columns: Any, cells: Block, sizes: Ints, codes: Codes) -> None:
        block, few = cells.values, cells
        if sample is not None:
            few = Block(block.take(sample, axis=1)) if sampled is None else packed(sampled, columns)
        cuts = quantile_cuts(np.sort(few.values), n_bins, sizes, few.n_omitted)
        if is_long and len(coarse := np.flatnonzero(sizes < n_bins)):
            found = sizes[coarse]
            cuts[coarse] = quantile_cuts(np.sort(block[coarse]), n_bins, found, cells.n_omitted)
            sizes[coarse] = found
        apply_cuts(block, cuts, sizes, codes)

    return _encode(data, encode)


@shared
def width_bins(data: Dataset, n_bins: int, padded: bool = False) -> AnyBins:
    """Return ``n_bins`` bins of equal width for each numeric column."""
    return _encode(
        data, lambda _, block, sizes, codes: equal_width_codes(block.values, n_bins, sizes, codes, padded)
    )


def unsupervised_bins(data: Dataset, n_bins: int, binning: Binning) -> AnyBins:
    """Return `quantile_bins`, or `width_bins` with praznik's edges."""
    return quantile_bins(data, n_bins) if binning == "quantile" else width_bins(data, n_bins, padded=True)


def level_codes(values: Floats, most: int = _MOST_LEVELS) -> tuple[Ints, int]:
    """Number the levels that occur in a nominal column; return the codes and the code of a missing value.

    Beyond `MANY_LEVELS`, the rare levels share a code, which makes an identifier a constant.
    """
    known = ~np.isnan(values)
    levels = np.where(known, values, -1).astype(np.intp)
    counts = np.bincount(levels[known], minlength=1)
    own = counts > 0
    if np.count_nonzero(own) > MANY_LEVELS:
        own = counts >= _FEWEST_ROWS_A_LEVEL
    own[np.argsort(-counts, kind="stable")[most:]] = False
    n_own = int(np.count_nonzero(own))
    size = max(1, n_own + bool(counts[~own].any()))
    return np.append(np.where(own, np.cumsum(own) - 1, n_own), size)[levels], size


def _ranges(block: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)


_Encoder = Callable[[Any, Block, Ints, Codes], None]


def _encode_entries(data: Dataset, encode_numbers: _Encoder) -> SparseBins:
    matrix, all_sizes = stored(data), np.empty(data.n_columns, np.int64)
    all_codes, zeros = np.empty(matrix.nnz, np.uint8), np.empty(data.n_columns, np.uint8)

    def encode(columns: Ints) -> None:
        block = block_of(data, columns)
        assert block.entries is not None
        sizes, codes = np.empty(len(columns), np.int64), np.empty(block.values.shape, np.uint8)
        encode_numbers(columns, block, sizes, codes)
        filled = block.entries >= 0
        all_codes[block.entries[filled]], zeros[columns], all_sizes[columns] = (
            codes[filled],
            codes[:, -1],
            sizes,
        )

    run(encode, column_sets(data))
    return SparseBins((matrix.indptr, matrix.indices, all_codes, zeros), all_sizes, data.take())


def _encode(data: Dataset, encode_numbers: _Encoder) -> AnyBins:
    if is_packed(data):
        return _encode_entries(data, encode_numbers)
    bins = Bins(np.empty((data.n_columns, data.n_rows), np.uint8), np.empty(data.n_columns, np.int64))

    def encode(span: slice) -> None:
        block, sizes, codes = data.block(span), bins.sizes[span], bins.codes[span]
        nominal = np.flatnonzero(data.n_levels[span])
        if len(nominal) < len(block):
            encode_numbers(span, Block(block), sizes, codes)
        for j in nominal:
            codes[j], sizes[j] = level_codes(block[j])

    run(encode, data.column_spans())
    return bins
