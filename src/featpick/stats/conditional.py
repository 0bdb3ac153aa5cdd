"""What binned columns say about an outcome once another column is known."""

import math
from functools import cached_property

import numpy as np

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.dataset import Dataset, shared
from featpick.execution import run, spans
from featpick.kernels.conditional import EXACT_CHANCE, fold_information, number_contexts
from featpick.kernels.counting import entropy_table
from featpick.stats.bins import Binning, target_labels, unsupervised_bins

_COUNTS_A_TASK = 1 << 19
_ROWS_A_CELL_FOR_BITS = 12
_MOST_CELLS_FOR_BITS = 128
_VECTOR_BYTES = 128
_NO_BITS: Ints = np.empty((0, 1, 1), np.uint64)


class Coded:
    """A dataset's binned columns, and the information of each about the target in bits.

    A nominal column with more levels than there are bins is *crowded*: every term that it takes part
    in gives up what it would earn by chance.
    """

    def __init__(self, data: Dataset, n_bins: int, binning: Binning) -> None:
        self.bins = bins = unsupervised_bins(data, n_bins, binning)
        self.widths = bins.sizes if data.complete else bins.highest().astype(np.int64) + 1
        self.n_packed = min(int(self.widths.max()), n_bins + 1)
        self.crowded = bins.sizes > n_bins
        self.labels, self.n_labels = target_labels(data)
        self.n_log_n, self.unit = entropy_table(data.n_rows)
        # In a tiny table an identifier has too few levels to have been pooled into a constant.
        self.usable: Mask = (bins.sizes > 1) & ~(self.crowded & (2 * bins.sizes > data.n_rows))
        if not data.complete:
            for j in np.flatnonzero((bins.sizes == 1) & (self.widths == 2)).tolist():
                self.usable[j] = not bins.column(j).all()
        alone = Conditions(self)
        alone.add(None, None)
        self.relevance = alone.update(np.flatnonzero(self.usable))

    @cached_property
    def bits(self) -> Ints:
        """Where each of the first ``n_packed`` codes occurs, shape (n_columns, n_packed, n_words)."""
        parts = spans(len(self.widths), _COUNTS_A_TASK // (self.n_packed * len(self.labels)))
        return np.concatenate(run(lambda span: _as_bits(self.bins.codes[span], self.n_packed), parts))


@shared
def coded(data: Dataset, n_bins: int, binning: Binning) -> Coded:
    """Bin the columns without the target, missing values apart, and measure each against it."""
    return Coded(data, n_bins, binning)


class Conditions:
    """A growing list of terms ``I(column; outcome | given)``, folded into one value for each column.

    The value is their sum; or, given ``least_of``, the least of that and them.
    """

    def __init__(self, columns: Coded, least_of: Floats | None = None) -> None:
        self.columns = columns
        self._least = least_of is not None
        self.values = np.zeros(len(columns.widths)) if least_of is None else least_of.copy()
        self._seen = np.zeros(len(columns.widths), np.int64)
        self._length = 0
        n_rows, widest = len(columns.labels), int(columns.widths.max())
        self._contexts = np.empty((1, n_rows), np.uint32)
        self._groups = np.empty((1, min(n_rows, widest * columns.n_labels)), np.uint32)
        self._chances = np.empty((1, widest if columns.crowded.any() else 0, EXACT_CHANCE + 2))
        self._facts = np.empty((1, 4), np.int64)
        self._codes, self._entries = columns.bins.for_kernels()
        self._totals = np.empty(
            (1, 0 if self._entries is None else widest * max(widest, columns.n_labels)), np.int64
        )

    def add(self, given: int | None, outcome: int | None, bonus: float = 0.0) -> int:
        """Add a term plus ``bonus`` bits. ``given=None`` is nothing, ``outcome=None`` the target.

        Returns the term's degrees of freedom for a column of two bins.
        """
        columns, labels, t = self.columns, self.columns.labels, self._length
        if t == len(self._facts):
            self._contexts, self._groups = _grown(self._contexts), _grown(self._groups)
            self._chances, self._facts = _grown(self._chances), _grown(self._facts)
            self._totals = _grown(self._totals)
        offset, n_contexts = number_contexts(
            np.zeros(len(labels), np.uint8) if given is None else columns.bins.column(given),
            labels if outcome is None else columns.bins.column(outcome).astype(np.int32),
            columns.n_log_n,
            self._contexts[t],
            self._groups[t],
            self._chances[t],
        )
        if self._entries is not None:
            self._totals[t, :n_contexts] = np.bincount(self._contexts[t])
        is_crowded = any(columns.crowded[j] for j in (given, outcome) if j is not None)
        self._facts[t] = offset, n_contexts, is_crowded, round(bonus * len(labels) / columns.unit)
        self._length += 1
        return n_contexts - int(self._groups[t, n_contexts - 1]) - 1

    def update(self, which: Ints, floor: float = math.nan) -> Floats:
        """Fold in these columns' new terms. With a ``floor``, only for those that may be the highest."""
        columns = self.columns
        t, n_rows = self._length - 1, len(columns.labels)
        bits, context_bits, n_contexts = _NO_BITS, _NO_BITS[:, 0], self._facts[t, 1]
        sparse = None if self._entries is None else (self._entries, self._totals)
        # Packing costs as much as counting a few times, so it is for sums that have several terms.
        # It makes `MRMR` 1.3 to 1.6 times as fast on the three large benchmark tables.
        is_long_sum = t > 0 and not self._least
        most_cells = min(_MOST_CELLS_FOR_BITS, n_rows // _ROWS_A_CELL_FOR_BITS)
        if is_long_sum and sparse is None and n_contexts * columns.n_packed <= most_cells:
            bits, context_bits = columns.bits, _as_bits(self._contexts[t], n_contexts)
        binned = (self._codes, bits, columns.widths, columns.crowded, columns.n_log_n, columns.unit)
        conditions = (self._contexts, context_bits, self._groups, self._chances, self._facts[: t + 1])

        def fold(part: Ints) -> None:
            fold_information(binned, conditions, part, self.values, self._seen, self._least, floor, sparse)

        n_tasks = min(len(which), len(which) * n_rows // _COUNTS_A_TASK, 8)
        if n_tasks < 2:
            fold(which)
        else:
            run(fold, [which[span] for span in spans(len(which), -(-len(which) // n_tasks))])
        return self.values


def _as_bits(codes: Ints, n_codes: int) -> Ints:
    """Return where each code occurs, as bits: shape (..., n_rows) becomes (..., n_codes, n_words)."""
    packed = np.packbits(codes[..., None, :] == np.arange(n_codes, dtype=codes.dtype)[:, None], axis=-1)
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // _VECTOR_BYTES) * _VECTOR_BYTES), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def _grown(rows: Array) -> Array:
    larger = np.empty((2 * len(rows) + 30, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
