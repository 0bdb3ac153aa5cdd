"""From what was typed to the names of columns."""

import re
from collections.abc import Iterable, Sequence

from featpick.errors import InputError, unknown_name
from featpick.patterns import matching


def one_column(typed: str, names: Sequence[str]) -> str:
    """Look up a name, or a position from 1 such as ``#2``. A column's real name always comes first.

    >>> one_column("#2", ["a", "b"]), one_column("#2", ["#2", "b"])
    ('b', '#2')
    """
    if typed in names:
        return typed
    if position := re.fullmatch("#([0-9]{1,9})", typed):
        if not 1 <= int(position[1]) <= len(names):
            raise InputError(f"There is no column {typed}: the columns are #1 to #{len(names)}.")
        return names[int(position[1]) - 1]
    raise unknown_name("column", typed, names)


def many_columns(typed: Iterable[str], names: Sequence[str], targets: Sequence[str] = ()) -> list[str]:
    """Look up names and positions, lists of them with commas, and patterns with ``*``.

    The targets are left out: a pattern such as ``outcome_*`` may well match them too.

    >>> many_columns(["x, y", "a*, #1"], ["z", "a1", "a2", "x, y"])
    ['x, y', 'a1', 'a2', 'z']
    """
    known, found = set(names), []
    for text in typed:
        for part in [text] if text in known else filter(None, map(str.strip, text.split(","))):
            found += [part] if part in known else matching(part, names) or [one_column(part, names)]
    return [name for name in dict.fromkeys(found) if name not in targets]
