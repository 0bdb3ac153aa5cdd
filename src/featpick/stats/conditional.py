"""What binned columns say about an outcome once another column is known."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.dataset import Dataset, shared
from featpick.execution import run, spans
from featpick.kernels.bits import WORD
from featpick.kernels.conditional import EXACT_CHANCE, fold_information, number_contexts
from featpick.kernels.counting import entropy_table
from featpick.kernels.lanes import WIDTH
from featpick.kernels.packed import TILE_CODES, TILE_CONTEXTS, add_packed_information, pack
from featpick.stats.bins import Binning, target_labels, unsupervised_bins

Outcome = TypeVar("Outcome")

_COUNTS_A_TASK = 1 << 19
_PACKED_COUNTS_A_TASK = 1 << 22
_MOST_PACKED_CELLS = 128
_FEWEST_PACKED_COUNTS = 1 << 15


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
    def packed(self) -> Ints:
        """The first ``n_packed`` codes of every column, as `featpick.kernels.packed` describes."""
        codes, n_rows = self.bins.codes, len(self.labels)
        packed = _room_to_pack(-(-len(codes) // WIDTH), self.n_packed, TILE_CODES, n_rows, WIDTH)
        run(
            lambda span: pack(codes[span.start * WIDTH : span.stop * WIDTH], packed[span]),
            spans(len(packed), _COUNTS_A_TASK // (WIDTH * n_rows)),
        )
        return packed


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
        sparse = None if self._entries is None else (self._entries, self._totals)
        scale, facts = columns.unit / n_rows, self._facts[: t + 1]
        if not self._least and sparse is None and self._add_packed(which, scale):
            return self.values
        binned = (self._codes, columns.widths, columns.crowded, columns.n_log_n, scale)
        conditions = (self._contexts, self._groups, self._chances, facts)

        def fold(part: Ints) -> None:
            fold_information(binned, conditions, part, self.values, self._seen, self._least, floor, sparse)

        _in_parts(fold, which, len(which) * n_rows // _COUNTS_A_TASK)
        return self.values

    def _add_packed(self, which: Ints, scale: float) -> bool:
        """Add the newest term by counting bits, where tables are small. Say if that leaves nothing to do."""
        columns, t = self.columns, self._length - 1
        n_rows, (_, n_contexts, is_crowded, _) = len(columns.labels), self._facts[t].tolist()
        n_counts = len(which) * n_rows
        if (
            is_crowded
            or n_contexts * columns.n_packed > _MOST_PACKED_CELLS
            or n_counts < _FEWEST_PACKED_COUNTS
        ):
            return False
        contexts = _room_to_pack(1, n_contexts, TILE_CONTEXTS, n_rows, 1)
        pack(self._contexts[t : t + 1].astype(np.uint8), contexts)
        binned = (columns.packed, columns.crowded, columns.n_log_n, scale)
        condition = (contexts[0, :, :, 0], self._groups[t], self._facts[t])

        def add(part: Ints) -> int:
            return add_packed_information(binned, condition, t, part, self.values, self._seen)

        return not any(_in_parts(add, which, n_counts // _PACKED_COUNTS_A_TASK))


def _in_parts(task: Callable[[Ints], Outcome], columns: Ints, n_parts: int) -> list[Outcome]:
    n_parts = min(n_parts, len(columns), 8)
    return [task(columns)] if n_parts < 2 else run(task, np.array_split(columns, n_parts))


def _room_to_pack(n_panels: int, n_codes: int, tile: int, n_rows: int, n_lanes: int) -> Ints:
    return np.zeros((n_panels, -(-n_codes // tile) * tile, -(-n_rows // WORD), n_lanes), np.int32)


def _grown(rows: Array) -> Array:
    larger = np.empty((2 * len(rows) + 30, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
