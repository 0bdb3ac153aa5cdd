"""A dataset's columns as byte codes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featpick.arrays import Codes, Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.execution import run
from featpick.kernels.binning import apply_cuts, equal_width_codes, mdl_cuts, quantile_cuts
from featpick.kernels.counting import entropy_table

Binning = Literal["quantile", "width"]

MANY_LEVELS = 32
_FEWEST_ROWS_A_LEVEL = 5
_MOST_LEVELS = 254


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
    """Return the supervised bins of Fayyad and Irani, and the gain of each column's best single cut."""
    labels, _ = target_labels(data)
    n_log_n, unit = entropy_table(data.n_rows)
    first_gain = np.zeros(data.n_columns)

    def encode(span: slice, block: Floats, sizes: Ints, codes: Codes) -> None:
        # NumPy's vectorised argsort gives up on an array that holds NaN.
        order = np.argsort(block if data.complete else np.where(np.isnan(block), np.inf, block))
        cuts = mdl_cuts(block, order, labels, n_log_n, unit, sizes, first_gain[span])
        apply_cuts(block, cuts, sizes, codes)

    bins = _encode(data, encode)
    first_gain[data.n_levels > 0] = 0
    return bins, first_gain


@shared
def quantile_bins(data: Dataset, n_bins: int) -> Bins:
    """Return at most ``n_bins`` bins of about equal counts for each numeric column."""

    def encode(_: slice, block: Floats, sizes: Ints, codes: Codes) -> None:
        apply_cuts(block, quantile_cuts(np.sort(block), n_bins, sizes), sizes, codes)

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
