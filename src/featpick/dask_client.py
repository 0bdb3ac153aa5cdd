"""Giving tasks to a Dask client, and saying so when its scheduler has no workers or is gone."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from featpick.cutoff import checkpoint
from featpick.errors import InputError

Outcome = TypeVar("Outcome")

_POLL_SECONDS = 2.0
# Long enough for a worker to restart, or for an adaptive cluster to answer the tasks.
_PATIENCE_SECONDS = 60.0

_log = logging.getLogger("featpick")


def submit_to(executor: Any, call: Callable[[], Outcome]) -> Future[Outcome]:
    import dask.config

    # A task carries its own data on purpose: that is how it outlives a worker.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TiB"}):
        return executor.submit(call)


def count_threads(client: Any) -> int:
    """Return the threads of all the workers."""
    if client.status != "running":  # The call would try to reconnect for half a minute.
        raise ConnectionError(f"The client is {client.status}.")
    return sum(client.nthreads().values())


def first_done(client: Any, futures: list[Future[Outcome]]) -> Future[Outcome]:
    """Wait for one of the client's futures, but not for ever if there is no worker to run it."""
    deadline = None
    while not (done := wait(futures, _POLL_SECONDS, FIRST_COMPLETED).done):
        checkpoint()
        if count_threads(client):
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            _log.warning("The Dask scheduler has no workers. Waiting up to %g s for one.", _PATIENCE_SECONDS)
        elif time.monotonic() > deadline:
            raise InputError(
                f"The Dask scheduler has had no workers for {_PATIENCE_SECONDS:g} s. Start one with "
                "'dask worker ADDRESS' and try again, or run without the cluster."
            )
    return done.pop()


@contextmanager
def while_connected(client: Any) -> Iterator[None]:
    """Name a lost scheduler as the cause of a failure. Dask's own error depends on the call that met it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if client is None or _answers(client):
            raise
        raise InputError(
            "The connection to the Dask scheduler is lost. Restart it and try again, or run without the "
            "cluster."
        ) from error


def _answers(client: Any) -> bool:
    if client.status != "running":
        return False
    try:
        client.nthreads(callback_timeout=_POLL_SECONDS)
    except TimeoutError:  # It may only be busy, but by now the client has noticed if it is gone.
        pass
    except (OSError, RuntimeError, CancelledError):
        return False
    return client.status == "running"
