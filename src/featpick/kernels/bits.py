"""Counting bits, inside kernels only. LLVM picks whatever instruction the processor has for it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic


def _on_a_word(emit: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    def define(typing_context: Any, word: Any) -> Any:
        return word(word), lambda context, builder, signature, arguments: emit(builder, arguments[0])

    return intrinsic(define)


count_ones = _on_a_word(lambda builder, word: builder.ctpop(word))
trailing_zeros = _on_a_word(lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
