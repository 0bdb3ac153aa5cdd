"""A dataset as a complete matrix of standardised numbers, for methods that do linear algebra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.execution import run
from featpick.kernels.scaling import standardise
from featpick.stats.bins import MANY_LEVELS, level_codes

# The design columns, and the copies of them that methods work on.
_BYTES_A_CELL = 24


@dataclass(frozen=True, eq=False)
class Design:
    """A design matrix. Feature ``j`` has the design columns ``starts[j] .. starts[j + 1] - 1``, at least one.

    Each has mean 0 and variance 1 (divisor n), or is all zero if it is constant. A numeric feature has one,
    with its missing values at the mean. A nominal feature has one for each level, and being missing is a
    level. These add up to a constant, except that two levels need only one design column.
    """

    matrix: Floats  # (n_design_columns, n_rows)
    starts: Ints  # (n_columns + 1,)

    @property
    def owners(self) -> Ints:
        """The feature that each design column belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def columns_of(self, columns: Sequence[int] | Ints) -> Ints:
        """Return the positions of these features' design columns."""
        return members_of(columns, self.starts)


def members_of(owners: Sequence[int] | Ints, starts: Ints) -> Ints:
    """Return the positions ``starts[j] .. starts[j + 1] - 1`` for each owner ``j``.

    >>> members_of([2, 0], np.array([0, 2, 3, 6]))
    array([3, 4, 5, 0, 1])
    """
    chosen = np.asarray(owners, np.intp)
    widths = starts[chosen + 1] - starts[chosen]
    return np.repeat(starts[chosen] - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())


def design_width(data: Dataset) -> int:
    """Return the most design columns that the dataset can have."""
    return int(np.where(data.n_levels > 2, np.minimum(data.n_levels, MANY_LEVELS), 1).sum())


@shared
def design(data: Dataset) -> Design:
    """Standardise the numeric columns and expand the nominal ones. The target plays no part."""
    data.require_dense(_BYTES_A_CELL * design_width(data) / max(1, data.n_columns))
    indicators = {
        j: _indicators(data.block(np.array([j]))[0]) for j in np.flatnonzero(data.n_levels).tolist()
    }
    widths = np.ones(data.n_columns, np.int64)
    widths[list(indicators)] = [len(levels) for levels in indicators.values()]
    starts = np.concatenate([[0], np.cumsum(widths)])
    matrix = np.empty((starts[-1], data.n_rows))

    def fill(span: slice) -> None:
        block, out = data.block(span), matrix[starts[span.start] : starts[span.stop]]
        if data.n_levels[span].any():
            block = np.vstack(
                [indicators.get(j, row) for j, row in enumerate(block, span.start)], dtype=np.float64
            )
        standardise(block, out)

    run(fill, data.column_spans())
    return Design(matrix, starts)


def _indicators(values: Floats) -> Floats:
    codes, _ = level_codes(values, most=MANY_LEVELS)
    present = np.flatnonzero(np.bincount(codes))
    return codes == (present[-1:] if len(present) <= 2 else present)[:, None]
