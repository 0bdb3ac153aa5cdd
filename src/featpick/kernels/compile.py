"""The decorators through which every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # Neither the package nor the home folder can be written to.
        return njit(function, **options)


def kernel(function: Function) -> Function:
    """Compile on first use, with strict floating-point arithmetic."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile like `kernel`, but let sums be reordered so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})
