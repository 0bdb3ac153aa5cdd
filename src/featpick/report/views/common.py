"""Lines and sections that several views share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from markupsafe import escape

from featpick.phrases import listed
from featpick.report.document import Block, Cell, Code, Items, Line, Origin, Screen, Section, Table, lines
from featpick.report.wording import visible

LONGEST_NAME = 200
_MOST_ROWS, _MOST_BYTES = 2000, 700_000
_CELL_BYTES = 30
_MOST_ITEMS = 30
_MOST_QUESTIONS = 4


def opening(origin: Origin, task: str, set_aside: Mapping[str, str], questions: Sequence[str]) -> Screen:
    """Return the lines above every answer: the file, the task, and what screening found."""
    asked = list(questions[:_MOST_QUESTIONS])
    if len(questions) > len(asked):
        asked.append(f"The report and the JSON have {len(questions) - len(asked):,} more to check.")
    head = lines(("Read", origin.reading), ("Task", task), ("Set aside", set_aside_in_words(set_aside)))
    return [*head, *(Line("Check", question) for question in asked)]


def set_aside_in_words(set_aside: Mapping[str, str]) -> str:
    """Name columns by reason.

    >>> set_aside_in_words({"a": "constant", "id": "identifier", "b": "constant"})
    'a and b (constant); id (identifier).'
    """
    by_reason = defaultdict(list)
    for name, reason in set_aside.items():
        by_reason[reason].append(name)
    groups = list(by_reason.items())
    parts = [f"{listed(names, 3)} ({reason})" for reason, names in groups[:8]]
    if rest := sum(len(names) for _, names in groups[8:]):
        parts.append(f"{rest:,} more")
    return "; ".join(parts) + "." if parts else ""


def titled(what: str, origin: Origin) -> str:
    return f"{what}: {origin.name}" if origin.name else what


def some(texts: Sequence[str]) -> list[str]:
    """Keep a list readable, and say how much is left off."""
    more = len(texts) - _MOST_ITEMS
    return [*texts[:_MOST_ITEMS], *([f"… and {more:,} more."] if more > 0 else [])]


def column_table(header: Sequence[str], rows: Iterable[Sequence[Cell]], total: int, first: str) -> Table:
    """Return a table of as many rows as a page can bear. ``first`` says which rows those are."""
    shown: list[Sequence[Cell]] = []
    size = 0
    for row in rows:
        size += len(escape(visible("".join(map(str, row)))).encode()) + _CELL_BYTES * len(row)
        if len(shown) == _MOST_ROWS or size > _MOST_BYTES:
            break
        shown.append(row)
    caption = (
        f"This lists {len(shown):,} of {total:,} columns, {first} first. --json and to_dict() have them all."
    )
    return Table(header, shown, caption if len(shown) < total else "", searchable=True)


def set_aside_section(set_aside: Mapping[str, str]) -> Section:
    table = column_table(("Column", "Reason"), set_aside.items(), len(set_aside), "the leftmost")
    return Section(
        "Set aside", [replace(table, searchable=len(set_aside) > _MOST_ITEMS)] if set_aside else []
    )


def reading_section(origin: Origin, notes: Sequence[str]) -> Section:
    said = some([*origin.notes, *notes])
    blocks: list[Block] = [*([origin.reading] if origin.reading else []), *([Items(said)] if said else [])]
    return Section("How the file was read" if origin.reading else "Notes", blocks)


def repeat_section(origin: Origin, python: str = "") -> Section:
    ways = {"Command": origin.command, "Python": origin.python or python}
    return Section("Repeat this run", [Code(label, text) for label, text in ways.items() if text])
