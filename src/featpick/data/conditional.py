"""What binned columns say about an outcome once another column is known."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import digamma

from featpick.arrays import Floats, Ints, Mask
from featpick.data.bins import Binning, target_labels, unsupervised_bins
from featpick.data.dataset import Dataset, shared
from featpick.execution import run
from featpick.kernels.conditional import fold_information, number_contexts
from featpick.kernels.counting import entropy_table

_COUNTS_A_TASK = 1 << 19


class Coded:
    """A dataset's binned columns, and the information of each about the target in bits.

    A nominal column with more levels than there are bins is *crowded*: every table that it takes part
    in is measured with Grassberger's estimator, which leaves out what levels earn by chance.
    """

    def __init__(self, data: Dataset, n_bins: int, binning: Binning) -> None:
        bins = unsupervised_bins(data, n_bins, binning)
        self.codes = bins.codes
        self.widths = bins.sizes if data.complete else self.codes.max(axis=1).astype(np.int64) + 1
        self.crowded = bins.sizes > n_bins
        self.labels, self.n_labels = target_labels(data)
        self.n_log_n, self.unit = _entropy_tables(data.n_rows)
        # In a tiny table an identifier has too few levels to have been pooled into a constant.
        self.usable: Mask = (bins.sizes > 1) & ~(self.crowded & (2 * bins.sizes > data.n_rows))
        if not data.complete:
            self.usable[bins.sizes == 1] = np.ptp(self.codes[bins.sizes == 1], axis=1) > 0
        alone = Conditions(self)
        alone.add(None, None)
        self.relevance = alone.update(np.flatnonzero(self.usable))


@shared
def coded(data: Dataset, n_bins: int, binning: Binning) -> Coded:
    """Bin the columns without the target, gaps apart, and measure each against it."""
    return Coded(data, n_bins, binning)


class Conditions:
    """A growing list of terms ``I(column; outcome | given)``, folded into one value for each column.

    The value is their sum; or, given ``least_of``, the least of that and them.
    """

    def __init__(self, columns: Coded, least_of: Floats | None = None) -> None:
        self.columns = columns
        self._least = least_of is not None
        self.values = np.zeros(len(columns.codes)) if least_of is None else least_of.copy()
        self._seen = np.zeros(len(columns.codes), np.int64)
        self._length = 0
        n_rows, widest = len(columns.labels), int(columns.widths.max())
        self._contexts = np.empty((1, n_rows), np.uint32)
        self._groups = np.empty((1, min(n_rows, widest * columns.n_labels)), np.uint32)
        self._facts = np.empty((1, 5), np.int64)

    def add(self, given: int | None, outcome: int | None, bonus: float = 0.0) -> int:
        """Add a term plus ``bonus`` bits. ``given=None`` is nothing, ``outcome=None`` the target.

        Returns the term's degrees of freedom for a column of two bins.
        """
        columns, t = self.columns, self._length
        if t == len(self._facts):
            self._contexts, self._groups, self._facts = map(
                _grown, (self._contexts, self._groups, self._facts)
            )
        labels, facts = columns.labels, self._facts[t]
        facts[2] = n_contexts = number_contexts(
            np.zeros(len(labels), np.uint8) if given is None else columns.codes[given],
            labels if outcome is None else columns.codes[outcome].astype(np.int32),
            columns.n_log_n,
            self._contexts[t],
            self._groups[t],
            facts,
        )
        facts[3] = any(columns.crowded[j] for j in (given, outcome) if j is not None)
        facts[4] = round(bonus * len(labels) / columns.unit)
        self._length += 1
        return n_contexts - int(self._groups[t, n_contexts - 1]) - 1

    def update(self, which: Ints, floor: float = math.nan) -> Floats:
        """Fold in these columns' new terms. With a ``floor``, only for those that may be the highest."""
        columns = self.columns
        fixed = (columns.codes, columns.widths, columns.crowded, columns.n_log_n, columns.unit)
        terms = (self._contexts, self._groups, self._facts[: self._length])
        n_tasks = min(len(which), len(which) * len(columns.labels) // _COUNTS_A_TASK, 8)
        if n_tasks < 2:
            fold_information(*fixed, *terms, which, self.values, self._seen, self._least, floor)
        else:
            run(
                lambda part: fold_information(
                    *fixed, *terms, part, self.values, self._seen, self._least, floor
                ),
                np.array_split(which, n_tasks),
            )
        return self.values


def _grown(rows: Ints) -> Ints:
    larger = np.empty((4 * len(rows) + 28, rows.shape[1]), rows.dtype)
    larger[: len(rows)] = rows
    return larger


@lru_cache(maxsize=8)
def _entropy_tables(n_rows: int) -> tuple[Ints, float]:
    plain, unit = entropy_table(n_rows)
    counts = np.arange(len(plain))
    # Grassberger (2003) puts this in the place of ln n.
    logarithm = digamma(counts // 2 + 0.5) + math.log(2)
    return np.array([plain, np.rint(counts * logarithm / (math.log(2) * unit))], np.int64), unit
