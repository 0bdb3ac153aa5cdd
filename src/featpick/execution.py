"""Who runs a list of tasks.

Kernels release the GIL, so plain threads are enough. Numba's own thread pools are avoided: one kills
forked children and another aborts when two threads call it. Tasks are cut by the shape of the work,
never by the number of workers, which is why any number of workers gives the same answer.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

from featpick.cutoff import CutOff, checked
from featpick.dask_client import count_threads, first_done, submit_to, while_connected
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
        self._before: list[int] = []

    @contextmanager
    def serial_blas(self) -> Iterator[None]:
        # A shared pool has one limit, so the first caller in sets it and the last one out lifts it.
        shared, per_thread = _blas_pools()
        with self._lock:
            if self._holders == 0:
                self._before = _resize(shared, [1] * len(shared))
            self._holders += 1
        try:
            with _one_thread(per_thread):
                yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    _resize(shared, self._before)


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.reset)


@cache
def _native_pools() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own, found only once it is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _blas_pools() -> tuple[list[Any], list[Any]]:
    """Return the libraries whose limit holds for the process, and those where each thread has its own."""
    pools = _native_pools().select(user_api="blas").lib_controllers
    per_thread = [
        pool
        for pool in pools
        if pool.internal_api == "mkl"
        or (pool.internal_api == "openblas" and pool.threading_layer == "openmp")
    ]
    return [pool for pool in pools if pool not in per_thread], per_thread


@lru_cache(maxsize=1)
def _openmp_pools(n_modules: int) -> list[Any]:
    """The search takes milliseconds, so it is repeated only after an import, which may bring a runtime."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp").lib_controllers


def _resize(pools: list[Any], sizes: list[int]) -> list[int]:
    """Set the pools' numbers of threads, and return the old ones."""
    if not pools:
        return []
    before = [pool.num_threads for pool in pools]
    # threadpoolctl lets only the thread that last resized OpenBLAS do so again, until that thread leaves a
    # `limit` block. This block limits nothing itself, and so hands the right on at once.
    with _native_pools().select(user_api=[]).limit():
        for pool, size in zip(pools, sizes, strict=True):
            pool.set_num_threads(size)
    return before


@contextmanager
def _one_thread(pools: list[Any]) -> Iterator[None]:
    before = _resize(pools, [1] * len(pools))
    try:
        yield
    finally:
        _resize(pools, before)


def one_native_thread() -> AbstractContextManager[None]:
    """Hold OpenMP to one thread for the calls that this thread makes."""
    return _one_thread(_openmp_pools(len(sys.modules)))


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
        with while_connected(client):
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
    todo, task = list(items), checked(task)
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

    def drain_elsewhere() -> None:
        with _one_thread(_blas_pools()[1]):
            drain()

    others = [_process.pool.submit(drain_elsewhere) for _ in range(n_threads - 1)]
    try:
        drain()
    except CutOff:
        wait(others)  # The caller goes on, so nothing may still change what it holds.
        raise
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
    if client is not None:
        with while_connected(client):
            # Twice the threads, so that none waits for the round trip to this process.
            n_under_way = 2 * max(1, count_threads(client))
            submit = partial(submit_to, client.get_executor(pure=False))
            yield from _outcomes(submit, partial(first_done, client), task, items, n_under_way, ordered)
    elif (n_threads := count_workers(None)) > 1:
        yield from _outcomes(_process.pool.submit, _first_done, task, items, n_threads, ordered)
    else:
        yield from (_alone(task, item) for item in items)


def _outcomes(
    submit: Callable[..., Future[Outcome]],
    wait_for_one: Callable[[list[Future[Outcome]]], Future[Outcome]],
    task: Callable[[Item], Outcome],
    items: Iterable[Item],
    n_under_way: int,
    ordered: bool,
) -> Iterator[Outcome]:
    # Bound into the call, because Dask takes apart the lists and tuples among its arguments.
    started = (submit(partial(_alone, task, item)) for item in items)
    under_way = list(islice(started, n_under_way))
    try:
        while under_way:
            done = wait_for_one(under_way[:1] if ordered else under_way)
            under_way.remove(done)
            outcome = done.result()
            under_way += islice(started, 1)
            yield outcome
    finally:
        for future in under_way:
            future.cancel()


def _first_done(futures: list[Future[Outcome]]) -> Future[Outcome]:
    return wait(futures, return_when=FIRST_COMPLETED).done.pop()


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
