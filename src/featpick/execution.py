"""Who runs a list of tasks.

Kernels release the GIL, so plain threads are enough. Numba's own thread pools are avoided: one kills
forked children and another aborts when two threads call it. Tasks are cut by the shape of the work,
never by the number of workers, which is why any number of workers gives the same answer.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

from featpick.errors import InputError, Option

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 256
_n_workers: ContextVar[int | None] = ContextVar("n_workers", default=None)
_client: ContextVar[Any] = ContextVar("client", default=None)


class _Process:
    """What all calls in a process share: the threads, and the hold on BLAS's own threads."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="featpick")
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()

    @contextmanager
    def serial_blas(self) -> Iterator[None]:
        # The limit is process-wide, so the first caller in sets it and the last one out lifts it.
        with self._lock:
            if self._holders == 0:
                self._limit.enter_context(_native_pools().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.close()


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.reset)


@cache
def _native_pools() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own, found only once it is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_native_thread() -> Iterator[None]:
    """Hold OpenMP to one thread for the calls that this thread makes."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "openmp"):
        yield


@cache
def _usable_cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def count_workers(n_jobs: int | None) -> int:
    """Turn scikit-learn's ``n_jobs`` into a number of threads; ``None`` is this process's share."""
    if n_jobs is None:
        if inherited := _n_workers.get():
            return inherited
        # joblib and Dask tell a worker process its share of the cores through this variable.
        share = os.environ.get("OMP_NUM_THREADS", "")
        return min(_usable_cores(), int(share) or 1) if share.isdecimal() else _usable_cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(Option("n_jobs"), f" must be a whole number other than 0, not {n_jobs!r}.")
    return min(n_jobs, _MOST_THREADS) if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)


@contextmanager
def workers(n_jobs: int | None) -> Iterator[None]:
    """Let every `run` inside the block use this many threads, and BLAS none of its own."""
    token = _n_workers.set(count_workers(n_jobs))
    try:
        with _process.serial_blas():
            yield
    finally:
        _n_workers.reset(token)


@contextmanager
def on_cluster(client: Any) -> Iterator[None]:
    """Make a Dask client, or None, what `cluster` returns in this thread."""
    if client is not None and not hasattr(client, "get_executor"):
        raise InputError(f"client must be a dask.distributed.Client, not {client!r}.")
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)


def cluster() -> Any:
    return _client.get()


def run(task: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Return ``[task(item) for item in items]``, computed in parallel. A nested `run` is serial.

    >>> run(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    todo = list(items)
    n_threads = min(count_workers(None), len(todo))
    if n_threads <= 1:
        return [task(item) for item in todo]
    outcomes: list[Any] = [None] * len(todo)
    waiting = list(reversed(range(len(todo))))

    def drain() -> None:
        token = _n_workers.set(1)
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                outcomes[index] = task(todo[index])
        finally:
            # After an error or Ctrl-C, the other threads must not start anything new.
            waiting.clear()
            _n_workers.reset(token)

    others = [_process.pool.submit(drain) for _ in range(n_threads - 1)]
    drain()
    for other in others:
        if not other.cancel():
            other.result()
    return outcomes


def scatter(
    task: Callable[[Item], Outcome], items: Iterable[Item], client: Any = None, *, ordered: bool = False
) -> Iterator[Outcome]:
    """Yield ``task(item)`` for each item as it is done, or in the items' order if ``ordered``.

    The tasks run on threads or, pickled, on the workers of a Dask ``client``, which repeats those of a worker
    that dies. Each has one thread. Only a few are under way at a time, so ``items`` may be long and lazy.

    >>> sorted(scatter(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    if client is None:
        n_under_way = count_workers(None)
        if n_under_way == 1:
            yield from (_alone(task, item) for item in items)
            return
        submit: Callable[..., Future[Outcome]] = _process.pool.submit
    else:
        # Twice the threads, so that none waits for the round trip to this process.
        n_under_way = 2 * max(1, sum(client.nthreads().values()))
        submit = partial(_submit_to, client.get_executor(pure=False))
    # Bound into the call, because Dask takes apart the lists and tuples among its arguments.
    started = (submit(partial(_alone, task, item)) for item in items)
    under_way = list(islice(started, n_under_way))
    try:
        while under_way:
            done = wait(under_way[:1] if ordered else under_way, return_when=FIRST_COMPLETED).done.pop()
            under_way.remove(done)
            outcome = done.result()
            under_way += islice(started, 1)
            yield outcome
    finally:
        for future in under_way:
            future.cancel()


def _submit_to(executor: Any, call: Callable[[], Outcome]) -> Future[Outcome]:
    import dask.config

    # A task carries its own data on purpose: that is how it outlives a worker.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TiB"}):
        return executor.submit(call)


def _alone(task: Callable[[Item], Outcome], item: Item) -> Outcome:
    with workers(1):
        return task(item)


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into consecutive slices of at most ``size``.

    >>> [(span.start, span.stop) for span in spans(5, 2)]
    [(0, 2), (2, 4), (4, 5)]
    """
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
