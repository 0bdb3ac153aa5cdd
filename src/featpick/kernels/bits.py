"""Words of bits, inside kernels only. LLVM picks whatever instructions the processor has for them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORD = 32


def _define_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return word(word), emit


def _define_equal_bytes(typing_context: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, indices = ir.VectorType(ir.IntType(8), WORD), ir.VectorType(ir.IntType(32), WORD)
        first = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        found = builder.load(builder.bitcast(first, vector.as_pointer()), align=1, typ=vector)
        wanted = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        wanted = builder.shuffle_vector(wanted, wanted, indices([0] * WORD))
        return builder.bitcast(builder.icmp_unsigned("==", found, wanted), ir.IntType(WORD))

    return types.int32(array, types.intp, types.uint8), emit


trailing_zeros = intrinsic(_define_trailing_zeros)
# A bit for each of ``array.flat[start : start + WORD] == value``. Bounds are not checked.
equal_bytes = intrinsic(_define_equal_bytes)
