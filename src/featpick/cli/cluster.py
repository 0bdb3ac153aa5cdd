"""The connection to a Dask scheduler."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from featpick.dask_client import while_connected
from featpick.errors import InputError


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Give a client of the scheduler at ``address``, or None without one. It never starts a cluster."""
    if address is None:
        yield None
        return
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install featpick with its dask extra.") from None
    # Dask logs a traceback for each broken connection, and the command has its own words for that.
    for handler in logging.getLogger("distributed").handlers:
        handler.setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client, while_connected(client):
        yield client
