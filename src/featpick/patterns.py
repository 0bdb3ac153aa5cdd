"""Patterns that stand for several columns."""

import re
from collections.abc import Iterable


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that fit a pattern, in which ``*`` is any text. Without a ``*`` it is no pattern.

    >>> matching("state_*", ["age", "state_NY", "state_TX"])
    ['state_NY', 'state_TX']
    """
    if "*" not in pattern:
        return []
    return list(filter(re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch, names))
