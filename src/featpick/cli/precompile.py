"""On the first ever run, a second process compiles the kernels that the search needs last.

Numba compiles one function at a time in a process, and that is most of a first run. The two meet through the
cache on disk, so whatever becomes of the second process, the command only ever loses its help.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

import featpick
from featpick.execution import count_workers
from featpick.kernels.cache import awaits_compiling
from featpick.kernels.layout import count_nonfinite


@contextmanager
def compiling_ahead(n_jobs: int | None, memory: str | None) -> Iterator[None]:
    """Run the second process during the block, unless the user has spared no core or no memory for it."""
    with ExitStack() as stack:
        # Every table passes through this kernel.
        if memory is None and count_workers(n_jobs) > 1 and awaits_compiling(count_nonfinite):
            # -P keeps the working folder's files from being imported.
            command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            with suppress(OSError):
                process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
                stack.callback(stack.enter_context(process).terminate)
        yield


def compile_late_kernels() -> None:
    """Fit a small table with the methods of the race, while `select` screens and measures the real one."""
    X = np.random.default_rng(0).normal(size=(60, 4))
    for selector in (
        featpick.ForestImportance(2),
        featpick.ChiSquared(2),
        featpick.ReliefF(2),
        featpick.LinearForward(2, evaluator="naive_bayes"),
        featpick.FTest(2),
    ):
        selector.set_params(n_jobs=1).fit(X, X[:, 0] > 0)


if __name__ == "__main__":
    compile_late_kernels()
