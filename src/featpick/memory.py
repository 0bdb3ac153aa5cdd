"""The cap on memory, and the refusal of work that would not fit under it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Real
from pathlib import Path

from featpick.errors import InputError, Option

_SHARE_OF_MACHINE = 0.75
_OWN_PROCESS = Path("/proc/self")
_LIMIT_FILES = {"cgroup2": "memory.max", "cgroup": "memory.limit_in_bytes"}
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
    """Return three quarters of the memory of the machine or, if that is less, of the container or the job."""
    import psutil

    return int(_SHARE_OF_MACHINE * min([psutil.virtual_memory().total, *cgroup_limits()]))


def cgroup_limits(process: Path = _OWN_PROCESS) -> list[int]:
    """Return the memory limits of a process's control group and of those above it, in cgroups v1 and v2."""
    groups: dict[str, Path] = {}
    limits: list[int] = []
    for line in _lines(process / "cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(group)
    for line in _lines(process / "mountinfo"):
        mount, _, filesystem = line.partition(" - ")
        if (version := filesystem.partition(" ")[0]) not in groups:
            continue
        # A container mounts only its own part of the hierarchy, which starts at `root`.
        root, folder = (Path(_unescaped(path)) for path in mount.split(" ")[3:5])
        own = groups[version].relative_to(root) if groups[version].is_relative_to(root) else Path()
        for level in (own, *own.parents):
            limits += map(int, filter(str.isdecimal, _lines(folder / level / _LIMIT_FILES[version])))
    return limits


def _lines(file: Path) -> list[str]:
    try:
        return os.fsdecode(file.read_bytes()).splitlines()
    except OSError:
        return []


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path)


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
