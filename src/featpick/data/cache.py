"""A capped store for the statistics that methods share."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from featpick import memory

Value = TypeVar("Value")

_MOST_BYTES = 1 << 30
_SHARE_OF_CAP = 8


class Cache:
    """Keeps the most recently used values, up to ``capacity`` bytes of arrays.

    Threads that ask for the same key wait for one computation. A pickled cache arrives empty.
    """

    def __init__(self, capacity: int | None = None) -> None:
        self.capacity = min(_MOST_BYTES, memory.cap() // _SHARE_OF_CAP) if capacity is None else capacity
        self.size = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._computing: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Cache, (self.capacity,)

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            turn = self._computing.setdefault(key, threading.Lock())
        with turn:
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
            value = compute()
            self._store(key, value)
            return value

    def _store(self, key: Hashable, value: object) -> None:
        size = _bytes_held(value)
        if size > self.capacity:
            return
        with self._lock:
            self._entries[key] = (value, size)
            self.size += size
            while self.size > self.capacity:
                self.size -= self._entries.popitem(last=False)[1][1]


def _bytes_held(value: object) -> int:
    if hasattr(value, "nbytes"):
        return value.nbytes
    parts = value if isinstance(value, tuple | list) else getattr(value, "__dict__", {}).values()
    return sum(map(_bytes_held, parts))
