"""The cap on memory, and the refusal of work that would not fit under it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from numbers import Real
from pathlib import Path

from featpick.errors import InputError, Option

_SHARE_OF_MACHINE = 0.75
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
_MOST_LOADED_CELLS = 1 << 25
BYTES_A_LOADED_CELL = 64

_cap: ContextVar[int | None] = ContextVar("cap", default=None)


def as_bytes(memory: object) -> int:
    """Turn a number of bytes, or a size with its unit, into bytes.

    >>> as_bytes("2GiB"), as_bytes("1.5 mb"), as_bytes(4096)
    (2147483648, 1500000, 4096)
    """
    size = 0.0
    if isinstance(memory, str) and (match := _SIZE.fullmatch(memory)):
        number, prefix, binary = match.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower())
    elif isinstance(memory, Real):
        size = float(memory)
    if not 1 < size < 1e30:
        raise InputError(Option("memory"), f" must be a size such as '2GiB' or '500MB', not {memory!r}.")
    return int(size)


def spelled(n_bytes: float) -> str:
    """Put a size into words.

    >>> spelled(1536), spelled(200 * 2**30)
    ('1.5 KiB', '200 GiB')
    """
    power = min(max(0, (int(n_bytes).bit_length() - 1) // 10), 4)
    return (
        f"{n_bytes / 1024**power:,.1f}".removesuffix(".0")
        + " "
        + ("bytes", "KiB", "MiB", "GiB", "TiB")[power]
    )


@cache
def default_cap() -> int:
    """Return three quarters of the memory of the machine or, if that is less, of the container."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # There is no container, or its limit is "max".
            limits.append(int(Path(path).read_text()))
    return int(_SHARE_OF_MACHINE * min(limits))


def cap() -> int:
    """Return the bytes that the table and the work on it may take."""
    return _cap.get() or default_cap()


@contextmanager
def capped(memory: int | str | None) -> Iterator[None]:
    """Set the cap for the calling thread, and for the datasets that it makes. None leaves it as it is."""
    token = _cap.set(cap() if memory is None else as_bytes(memory))
    try:
        yield
    finally:
        _cap.reset(token)


def loadable_cells() -> int:
    """Return the most cells of a table on disk that are held at once. A larger one is read in pieces."""
    return min(_MOST_LOADED_CELLS, cap() // BYTES_A_LOADED_CELL)


def require(n_bytes: float, job: str, way_forward: str, limit: int | None = None) -> None:
    """Refuse a job that needs more than the ``limit``, by default the cap."""
    limit = limit or cap()
    if n_bytes > limit:
        raise InputError(
            f"{job} needs about {spelled(n_bytes)} of memory, and the cap is {spelled(limit)}. "
            f"{way_forward}, or raise the cap (",
            Option("memory"),
            ").",
        )
