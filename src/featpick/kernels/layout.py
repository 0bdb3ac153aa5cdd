"""Getting cells out of a user's array, whatever its layout."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel

_TILE = 32
_CELLS_A_LINE = 8


def _define_prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.uintp), generate


# Asks the processor to start loading an address. It is a hint, and cannot fault.
_prefetch = intrinsic(_define_prefetch)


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
    is_run = True
    for j in range(len(inner)):
        is_run &= inner[j] == inner[0] + j
    for i in range(len(outer)):
        source, target = values[outer[i]], out[i]
        if is_run:  # This loop vectorises.
            first = inner[0] if len(inner) else 0
            for j in range(len(inner)):
                target[j] = source[np.uintp(first + j)]
        else:
            for j in range(len(inner)):
                target[j] = source[np.uintp(inner[j])]
    return out


@kernel
def gather_transposed(values: Floats, outer: Ints, inner: Ints) -> Floats:
    """Return ``values[outer][:, inner].T`` as C-ordered float64, a tile at a time to stay in cache."""
    out = np.empty((len(inner), len(outer)))
    address, (row_bytes, cell_bytes) = np.intp(values.ctypes.data), values.strides
    for start in range(0, len(outer), _TILE):
        stop = min(start + _TILE, len(outer))
        for j in range(len(inner)):
            column = np.uintp(inner[j])
            # The processor does not foresee jumps from row to row, so the next tile is asked for early.
            # That makes `FTest` 2.2 times as fast on the tall benchmark table.
            if j % _CELLS_A_LINE == 0 or j == len(inner) - 1:
                for i in range(stop, min(stop + _TILE, len(outer))):
                    _prefetch(np.uintp(address + outer[i] * row_bytes + inner[j] * cell_bytes))
            for i in range(np.uintp(start), np.uintp(stop)):
                out[j, i] = values[np.uintp(outer[i]), column]
    return out
