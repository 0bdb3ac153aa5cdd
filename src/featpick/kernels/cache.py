"""Compiled kernels on disk, for later processes.

Numba's own cache looks only at a kernel's own file, so it goes on serving the old code of a function that
the kernel calls in another. It also raises if a file is damaged or the disk is full. This one keeps Numba's
choice of folder and its way of serialising, and replaces its files. Numba documents none of those parts.
"""

import hashlib
import pickle
import sys
import uuid
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


_SOURCES = _digest(
    *sorted(_digest(file.read_bytes()) for file in files(__package__).iterdir() if file.name.endswith(".py"))
)


class _Entries:
    """A file for each signature and processor. It starts with a digest of the sources and of its own content.

    There is no index, so processes that compile at the same time cannot mix up each other's entries.
    """

    def __init__(self, folder: Path, name: str, sources: bytes) -> None:
        self._folder, self._name, self._sources = folder, name, sources

    def load(self, key: Any) -> Any:
        content = self._intact(self._path(key))
        stored_key, compiled = pickle.loads(content) if content else (None, None)
        return compiled if stored_key == key else None

    def save(self, key: Any, compiled: Any) -> None:
        content, draft = dumps((key, compiled)), self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(_digest(self._sources, content) + content)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def any(self) -> bool:
        return any(map(self._intact, self._folder.glob(f"{self._name}.*.nbc")))

    def _path(self, key: Any) -> Path:
        signature, processor, *_ = key
        variant = _digest(repr((signature, processor)).encode()).hex()[:16]
        return self._folder / f"{self._name}.{variant}.nbc"

    def _intact(self, file: Path) -> bytes | None:
        with suppress(OSError):
            whole, size = file.read_bytes(), len(_SOURCES)
            if whole[:size] == _digest(self._sources, whole[size:]):
                return whole[size:]
        return None


class KernelCache(FunctionCache):
    """An entry that is stale, damaged or cannot be written costs a compile, and nothing else."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{sys.implementation.cache_tag}"
        # Numba's own stamp covers a frozen program, which has no sources to read.
        versions = repr((numba.__version__, self._impl.locator.get_source_stamp())).encode()
        self._cache_file = _Entries(Path(self.cache_path), name, _digest(_SOURCES, versions))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # Unpickling can fail in any way once another library has changed.
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def awaits_compiling(kernel: Any) -> bool:
    """Whether a kernel has somewhere to be kept, and is not there yet."""
    cache = getattr(kernel, "_cache", None)
    return isinstance(cache, KernelCache) and not cache._cache_file.any()
