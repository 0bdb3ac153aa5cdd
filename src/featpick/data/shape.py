"""The distribution of each column on its own."""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.sparse import block_of, column_sets
from featpick.execution import run
from featpick.kernels.moments import describe
from featpick.kernels.scaling import shift_and_scale

VERY_SKEWED = 15.0


@dataclass(frozen=True, eq=False)
class Shape:
    """Statistics of each column's n known cells, all of shape (n_columns,)."""

    n_known: Ints
    missing_share: Floats
    mean: Floats
    deviation: Floats
    """With divisor n; exactly 0 for a constant or empty column."""
    skewness: Floats
    """m3 / s^3, with divisor n in m3 and n - 1 in s. NaN for a nominal or constant column."""
    kurtosis: Floats
    """m4 / s^4 - 3, likewise."""
    entropy: Floats
    """In nats, on floor(sqrt(n)) bins of equal width, or on the levels; 0 for a constant column."""

    @property
    def factor(self) -> Floats:
        """What gives each column unit variance; 0 for a constant column."""
        return np.divide(1, self.deviation, out=np.zeros(len(self.mean)), where=self.deviation > 0)


@shared
def column_shape(data: Dataset) -> Shape:
    """Describe every column as Goswami, Chakrabarti and Chakraborty (2016) do. The target plays no part.

    >>> shape = column_shape(Dataset.of([[0, "a"], [0, "b"], [0, "a"], [4, "b"]]))
    >>> shape.skewness, shape.entropy.round(3)
    (array([0.75,  nan]), array([0.562, 0.693]))
    """
    out = np.empty((data.n_columns, 6))

    def measure(columns: slice | Ints) -> None:
        block, n_omitted, _ = block_of(data, columns)
        low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
        describe(block, low, high, data.n_levels[columns], n_omitted, facts := np.empty((len(block), 6)))
        out[columns] = facts

    run(measure, column_sets(data))
    out[[j for j in np.flatnonzero(data.n_levels) if data.types[j] == "nominal"], 3:5] = np.nan
    known, mean, deviation, skewness, kurtosis, entropy = out.T.copy()
    return Shape(
        known.astype(np.int64), 1 - known / data.n_rows, mean, deviation, skewness, kurtosis, entropy
    )


def standardised(
    data: Dataset, columns: Ints, rows: slice | Ints = slice(None), missing: float = 0.0
) -> Floats:
    """Return some cells in units of their column's deviation from its mean; shape (n_columns, n_rows)."""
    shape = column_shape(data)
    block = data.table.source.by_column(np.ascontiguousarray(data.rows[rows]), data.columns[columns])
    deviation = shape.deviation[columns]
    shift_and_scale(block, shape.mean[columns], 1 / np.where(deviation > 0, deviation, np.inf), missing)
    return block
