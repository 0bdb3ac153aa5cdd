"""An argsort built on NumPy's plain sort.

Each value becomes an integer that sorts alike and carries its row number in its lowest bits. With
`numpy.argsort` instead, `InfoGain` on the wide benchmark table takes 1.4 times as long.
"""

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.kernels.compile import kernel

_LARGEST = np.iinfo(np.int64).max


def argsort_columns(block: Floats) -> Ints:
    """Return what sorts each column of a C-ordered float64 block (n_columns, n_rows), missing values last.

    >>> argsort_columns(np.array([[2.0, np.nan, -1.0, 0.5]]))
    array([[2, 3, 0, 1]])
    """
    row_bits = (1 << block.shape[1].bit_length()) - 1
    order = _pack(block, block.view(np.int64), row_bits)
    order.sort()
    for j in np.flatnonzero(_unpack(order, block, row_bits)):
        order[j] = np.argsort(block[j])
    return order


@kernel
def _pack(block: Floats, bits: Ints, row_bits: int) -> Ints:
    keys = np.empty(block.shape, np.int64)
    for j in range(len(block)):
        for i in range(block.shape[1]):
            key = bits[j, i] if bits[j, i] >= 0 else -(bits[j, i] & _LARGEST)
            keys[j, i] = (_LARGEST if np.isnan(block[j, i]) else key) & ~row_bits | i
    return keys


@kernel
def _unpack(keys: Ints, block: Floats, row_bits: int) -> Mask:
    """Leave row numbers in ``keys``, mending the order of values that differ only in the borrowed bits.

    Returns the columns where that would take too long.
    """
    failed = np.zeros(len(keys), np.bool_)
    for j in range(len(keys)):
        order, values, moves, previous = keys[j], block[j], 0, -1
        for i in range(len(order)):
            leading, row, place = order[i] & ~row_bits, order[i] & row_bits, i
            if leading == previous:
                while place > 0 and values[order[place - 1]] > values[row] and moves < len(order):
                    order[place] = order[place - 1]
                    place, moves = place - 1, moves + 1
            order[place], previous = row, leading
        failed[j] = moves == len(order)
    return failed
