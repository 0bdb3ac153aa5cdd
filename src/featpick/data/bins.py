"""A dataset's columns as byte codes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.execution import run
from featpick.kernels.binning import MOST_BINS, apply_cuts, equal_width_codes, quantile_cuts
from featpick.kernels.counting import entropy_table
from featpick.kernels.mdl import gain_if_uncut, mdl_cuts
from featpick.kernels.ordering import argsort_columns

Binning = Literal["quantile", "width"]

MANY_LEVELS = 32
_FEWEST_ROWS_A_LEVEL = 5
_MOST_LEVELS = 254
_SAMPLED_ROWS_A_BIN = 100


@dataclass(frozen=True, eq=False)
class Bins:
    """Column ``j`` has the codes ``0 .. sizes[j] - 1``, and ``sizes[j]`` where it is missing."""

    codes: Codes  # (n_columns, n_rows)
    sizes: Ints  # (n_columns,)


@shared
def target_labels(data: Dataset) -> tuple[Ints, int]:
    """Return each row's class and the number of classes; a regression target is cut at its quantiles."""
    if data.task == "classification":
        return data.y, data.n_classes
    size = np.empty(1, np.int64)
    cuts = quantile_cuts(np.sort(data.y)[None], int(np.clip(data.n_rows ** (1 / 3) / 2, 2, 8)), size)
    return np.searchsorted(cuts[0, : size[0] - 1], data.y).astype(np.int32), int(size[0])


@shared
def mdl_bins(data: Dataset) -> tuple[Bins, Floats]:
    """Return the supervised bins of Fayyad and Irani, and about the gain of each column's best single cut."""
    labels, n_labels = target_labels(data)
    n_buckets = 8 * math.isqrt(data.n_rows)
    n_log_n, unit = entropy_table(data.n_rows)
    first_gain = np.zeros(data.n_columns)

    def encode(span: slice, block: Floats, sizes: Ints, codes: Codes) -> None:
        gains, cuts = np.full(len(block), np.nan), np.empty((len(block), MOST_BINS))
        if n_buckets * n_labels <= data.n_rows // 2:
            scratch = np.empty((n_buckets + 1, n_labels), np.uint32)
            gains = gain_if_uncut(block, *_ranges(block), labels, scratch, n_log_n, unit)
        unsure = np.flatnonzero(np.isnan(gains))
        rest = block if len(unsure) == len(block) else block[unsure]
        found, best = np.empty(len(rest), np.int64), np.empty(len(rest))
        cuts[unsure] = mdl_cuts(rest, argsort_columns(rest), labels, n_log_n, unit, found, best)
        sizes[:] = 1
        sizes[unsure], gains[unsure] = found, best
        first_gain[span] = gains
        apply_cuts(block, cuts, sizes, codes)

    bins = _encode(data, encode)
    first_gain[data.n_levels > 0] = 0
    return bins, first_gain


@shared
def quantile_bins(data: Dataset, n_bins: int) -> Bins:
    """Return at most ``n_bins`` bins of about equal counts for each numeric column.

    On a long table the cuts come from a fixed sample of rows, for each column that fills all its bins there.
    """
    n_sampled = _SAMPLED_ROWS_A_BIN * max(n_bins, 10)
    is_long = data.n_rows > 2 * n_sampled
    sample = np.random.default_rng(0).choice(data.n_rows, n_sampled, replace=False) if is_long else None

    def encode(_: slice, block: Floats, sizes: Ints, codes: Codes) -> None:
        cuts = quantile_cuts(np.sort(block if sample is None else block.take(sample, axis=1)), n_bins, sizes)
        if is_long and len(coarse := np.flatnonzero(sizes < n_bins)):
            found = sizes[coarse]
            cuts[coarse] = quantile_cuts(np.sort(block[coarse]), n_bins, found)
            sizes[coarse] = found
        apply_cuts(block, cuts, sizes, codes)

    return _encode(data, encode)


@shared
def width_bins(data: Dataset, n_bins: int, padded: bool = False) -> Bins:
    """Return ``n_bins`` bins of equal width for each numeric column."""
    return _encode(
        data, lambda _, block, sizes, codes: equal_width_codes(block, n_bins, sizes, codes, padded)
    )


def unsupervised_bins(data: Dataset, n_bins: int, binning: Binning) -> Bins:
    """Return `quantile_bins`, or `width_bins` with praznik's edges."""
    return quantile_bins(data, n_bins) if binning == "quantile" else width_bins(data, n_bins, padded=True)


def level_codes(values: Floats, most: int = _MOST_LEVELS) -> tuple[Ints, int]:
    """Number the levels that occur in a nominal column; return the codes and the code of a gap.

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


def _encode(data: Dataset, encode_numbers: Callable[[slice, Floats, Ints, Codes], None]) -> Bins:
    bins = Bins(np.empty((data.n_columns, data.n_rows), np.uint8), np.empty(data.n_columns, np.int64))

    def encode(span: slice) -> None:
        block, sizes, codes = data.block(span), bins.sizes[span], bins.codes[span]
        nominal = np.flatnonzero(data.n_levels[span])
        if len(nominal) < len(block):
            encode_numbers(span, block, sizes, codes)
        for j in nominal:
            codes[j], sizes[j] = level_codes(block[j])

    run(encode, data.column_spans())
    return bins
