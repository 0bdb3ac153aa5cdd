"""Getting cells out of a matrix in compressed-column form, whose rows rise within each column."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel

Index = int | np.int64


@kernel
def _first_at_least(ordered: Ints, value: Index, low: Index, high: Index) -> Index:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@kernel
def spread(starts: Ints, rows: Ints, values: Floats, wanted: Ints, places: Ints, columns: Ints) -> Floats:
    """Return ``columns`` as a dense block. The ``wanted`` rows rise, and go to their ``places`` in it."""
    out = np.zeros((len(columns), len(wanted)))
    if len(wanted) == 0:
        return out
    for j, column in enumerate(columns):
        at: Index = np.int64(0)
        stop = np.int64(starts[column + 1])
        for entry in range(_first_at_least(rows, wanted[0], np.int64(starts[column]), stop), stop):
            row = np.int64(rows[entry])
            if row > wanted[-1]:
                break
            at = _first_at_least(wanted, row, at, len(wanted))
            while at < len(wanted) and wanted[at] == row:
                out[j, places[at]] = values[entry]
                at += 1
    return out
