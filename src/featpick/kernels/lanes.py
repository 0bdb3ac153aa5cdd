"""Sixteen 32-bit numbers as one value, for kernels that must keep a tile of sums in registers.

The compiler vectorises one loop at a time and cannot do that by itself. These are LLVM's portable
vectors: it splits them to fit whatever the processor has. They work inside kernels only, with ``+``,
``-`` and ``*`` lane by lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

Lanes = Any


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def operation(typer: Callable[..., Any]) -> Callable[..., Lanes]:
    return intrinsic(typer)


def _arithmetic(symbol: Any, instruction: str) -> None:
    def typer(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, _LanesType) and a == b else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if signature.return_type.dtype == types.float32:
            return getattr(builder, f"f{instruction}")(*args, flags=["contract"])
        return getattr(builder, instruction)(*args)

    type_callable(symbol)(typer)
    lower_builtin(symbol, _LanesType, _LanesType)(emit)


_arithmetic(operator.add, "add")
_arithmetic(operator.sub, "sub")
_arithmetic(operator.mul, "mul")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    array = signature.args[0]
    vector = context.get_value_type(_LanesType(array.dtype))
    first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(first, vector.as_pointer()), vector


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), list(lanes)))


@operation
def load(_: Any, array: Any, start: Any) -> Any:
    """Return ``array.flat[start : start + WIDTH]`` of a C-ordered array. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, vector = _address(context, builder, signature, args)
        return builder.load(address, align=4, typ=vector)

    return _LanesType(array.dtype)(array, types.intp), emit


@operation
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write where `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args)[0], align=4)

    return types.void(array, types.intp, _LanesType(array.dtype)), emit


@operation
def repeat(_: Any, number: Any) -> Any:
    """Put a number in every lane, as int32 or float32."""
    dtype = types.float32 if isinstance(number, types.Float) else types.int32

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        return _shuffle(
            builder, builder.insert_element(empty, args[0], ir.IntType(32)(0)), empty, [0] * WIDTH
        )

    return _LanesType(dtype)(dtype), emit


@operation
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Return ``np.where(a < b, then, otherwise)`` for whole numbers ``a`` and ``b``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.icmp_signed("<", args[0], args[1]), args[2], args[3])

    return then(a, b, then, otherwise), emit


@operation
def as_floats(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return _LanesType(types.float32)(lanes), emit


@operation
def common_ones(_: Any, a: Any, b: Any) -> Any:
    """Count the bits that are set in both, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        count = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{WIDTH}i32")
        return builder.call(count, [builder.and_(*args)])

    return a(a, b), emit


@operation
def add_pairs(_: Any, a: Any, b: Any) -> Any:
    """Add neighbouring lanes of whole numbers: the eight sums of ``a``, then those of ``b``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.add(*(_shuffle(builder, args[0], args[1], range(odd, 2 * WIDTH, 2)) for odd in (0, 1)))

    return a(a, b), emit
