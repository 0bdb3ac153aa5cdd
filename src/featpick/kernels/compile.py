"""The decorators through which every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit
from numba.extending import register_jitable

from featpick.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    # No kernel is called through a C pointer, and the entry for that takes a tenth of the time to compile.
    compiled = njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError, ValueError):  # Neither the package nor the home folder can be written to.
        compiled._cache = KernelCache(function)
    return compiled


def kernel(function: Function) -> Function:
    """Compile on first use, with strict floating-point arithmetic."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile like `kernel`, but let sums be reordered so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def step(function: Function) -> Function:
    """Compile a small part of a kernel, which may neither allocate nor return an array.

    It gets no entry from Python and counts no references, so a call costs nothing.
    """
    # Numba does not document `_nrt`. Without it, `Boruta` on the small benchmark table takes 1.35 times as
    # long. Check it first if a new Numba fails.
    return register_jitable(_nrt=False, forceinline=True, no_cfunc_wrapper=True, error_model="numpy")(
        function
    )
