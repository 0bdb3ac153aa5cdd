"""Lines and sections that several views share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from featpick.report.document import Code, Items, Line, Origin, Screen, Section, Table, lines
from featpick.report.wording import listed

_MOST_SET_ASIDE = 200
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


def set_aside_section(set_aside: Mapping[str, str]) -> Section:
    rows = list(set_aside.items())[:_MOST_SET_ASIDE]
    caption = f"The first {len(rows):,} of {len(set_aside):,}." if len(rows) < len(set_aside) else ""
    return Section("Set aside", [Table(("Column", "Reason"), rows, caption)] if rows else [])


def reading_section(origin: Origin, notes: Sequence[str]) -> Section:
    said = [*origin.notes, *notes]
    blocks = [*([origin.reading] if origin.reading else []), *([Items(said)] if said else [])]
    return Section("How the file was read" if origin.reading else "Notes", blocks)


def repeat_section(origin: Origin, python: str = "") -> Section:
    ways = {"Command": origin.command, "Python": origin.python or python}
    return Section("Repeat this run", [Code(label, text) for label, text in ways.items() if text])
