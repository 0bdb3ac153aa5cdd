"""Getting cells out of a user's array, whatever its layout."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel

_TILE = 64


@kernel
def count_nonfinite(cells: Floats) -> int:
    """Count the NaNs and infinities in a flat array."""
    count = 0
    for i in range(len(cells)):
        count += cells[i] - cells[i] != 0
    return count


@kernel
def gather(values: Floats, outer: Ints, inner: Ints) -> Floats:
    """Return ``values[outer][:, inner]`` as float64."""
    out = np.empty((len(outer), len(inner)))
    for i in range(len(outer)):
        source, target = values[outer[i]], out[i]
        for j in range(len(inner)):
            target[j] = source[np.uintp(inner[j])]
    return out


@kernel
def gather_transposed(values: Floats, outer: Ints, inner: Ints) -> Floats:
    """Return ``values[outer][:, inner].T`` as C-ordered float64, a tile at a time to stay in cache."""
    out = np.empty((len(inner), len(outer)))
    for start in range(0, len(outer), _TILE):
        tile = outer[start : start + _TILE]
        for j in range(len(inner)):
            column, target = np.uintp(inner[j]), out[j, start:]
            for i in range(len(tile)):
                target[i] = values[np.uintp(tile[i]), column]
    return out
