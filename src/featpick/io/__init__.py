"""Files in and out: a file becomes a polars frame, with notes on how it was read.

Names are imported on first use, so that ``--help`` does not wait for polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from featpick.io.destination import atomic_write, check_destination
from featpick.io.options import ReadOptions

if TYPE_CHECKING:
    from featpick.io.lazy import open_table
    from featpick.io.reading import load, read_table
    from featpick.io.table import AnyTable, LazyTable, SparseTable, Table
    from featpick.io.writing import write_table

__all__ = [
    "AnyTable",
    "LazyTable",
    "ReadOptions",
    "SparseTable",
    "Table",
    "atomic_write",
    "check_destination",
    "load",
    "open_table",
    "read_table",
    "write_table",
]

_MODULES = {
    "AnyTable": "table",
    "LazyTable": "table",
    "open_table": "lazy",
    "SparseTable": "table",
    "Table": "table",
    "load": "reading",
    "read_table": "reading",
    "write_table": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
