"""The Python lines that repeat a run."""

from collections.abc import Mapping, Sequence
from typing import Any

_WIDTH = 88


class Source(str):
    """An argument that is already code, such as the name of a variable."""

    def __repr__(self) -> str:
        return str(self)


def call(start: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> str:
    """Spell a call, over several lines if it is long.

    >>> call("result = select", [Source("table"), "class"], {"keep": ("age",), "k": 3})
    "result = select(table, 'class', keep=['age'], k=3)"
    """
    parts = [*map(_spelled, arguments), *(f"{name}={_spelled(value)}" for name, value in options.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{start}(", *(f"    {part}," for part in parts), ")"])


def script(imports: Sequence[str], steps: Sequence[str]) -> str:
    return "\n".join(["import featpick", *imports, "", *steps, "print(result)"])


def _spelled(value: Any) -> str:
    return repr(list(value) if isinstance(value, tuple) else value)
