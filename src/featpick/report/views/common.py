"""Lines and sections that several views share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from markupsafe import escape

from featpick.data.tasks import SEVERAL_TARGETS
from featpick.findings import Caution
from featpick.phrases import listed
from featpick.report.document import Block, Cell, Code, Items, Origin, Screen, Section, Table, lines
from featpick.report.wording import shortened, visible

LONGEST_NAME = 200
_MOST_ROWS, _MOST_BYTES = 2000, 700_000
_CELL_BYTES = 30
_MOST_ITEMS = 30
_MOST_QUESTIONS, _MOST_REASONS, _MOST_FOR_A_REASON = 4, 4, 3
_MOST_CHOSEN = 40
_TASKS = {"survival": "Survival analysis", "multilabel": "Classification", "multioutput": "Regression"}


def checks(questions: Sequence[str], origin: Origin) -> Screen:
    """Return the lines above every answer: what only the user can settle."""
    asked = list(questions[:_MOST_QUESTIONS])
    if more := len(questions) - len(asked):
        asked.append(
            f"There {'is' if more == 1 else 'are'} {more:,} more to check. {see_all(origin, 'questions')}"
        )
    return lines(*(("Check", question) for question in asked))


def background(origin: Origin, task: str, set_aside: Mapping[str, str], *own: tuple[str, str]) -> Screen:
    """Return the lines below every answer: the view's ``own``, what was set aside, the task and the file."""
    aside = set_aside_in_words(set_aside, see_all(origin, "to_dict()"))
    return lines(*own, ("Set aside", aside), ("Task", task), ("Read", origin.reading), minor=True)


def see_all(origin: Origin, attribute: str) -> str:
    """Point to the whole of a list that was cut: by a flag for the command, by an attribute in Python."""
    return "--json lists them all." if origin.command else f"The result's .{attribute} lists them all."


def task_name(task: str) -> str:
    return _TASKS.get(task, task.capitalize())


def task_in_words(task: str, target: str | None = None) -> str:
    of = "several targets" if task in SEVERAL_TARGETS else target
    return f"{task_name(task)} of {of}." if of else f"{task_name(task)}."


def set_aside_in_words(set_aside: Mapping[str, str], pointer: str = "") -> str:
    """Name columns by reason. If some go unnamed, end with the ``pointer``.

    >>> set_aside_in_words({"a": "constant", "id": "identifier", "b": "constant"}, "See the table.")
    'a and b (constant); id (identifier).'
    >>> set_aside_in_words(dict.fromkeys("abcde", "empty"), "See the table.")
    'a, b, c and 2 more (empty). See the table.'
    """
    by_reason = defaultdict(list)
    for name, reason in set_aside.items():
        by_reason[reason].append(name)
    groups = list(by_reason.items())[:_MOST_REASONS]
    parts = [f"{listed(names, _MOST_FOR_A_REASON)} ({reason})" for reason, names in groups]
    if rest := len(set_aside) - sum(len(names) for _, names in groups):
        parts.append(f"{rest:,} more")
    is_cut = rest or any(len(names) > _MOST_FOR_A_REASON + 1 for _, names in groups)
    return f"{'; '.join(parts)}. {pointer if is_cut else ''}".strip() if parts else ""


def chosen(names: Sequence[str]) -> list[str]:
    """Return the names for the top of a page."""
    shown = [shortened(name, LONGEST_NAME) for name in names[:_MOST_CHOSEN]]
    more = len(names) - len(shown)
    return shown + [f"… and {more:,} more, under “Every column”"] * bool(more)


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
    return Table(
        header, shown, caption if len(shown) < total else "", searchable=True
    ).without_empty_columns()


def set_aside_section(set_aside: Mapping[str, str]) -> Section:
    table = column_table(("Column", "Reason"), set_aside.items(), len(set_aside), "the leftmost")
    return Section(
        "Set aside", [replace(table, searchable=len(set_aside) > _MOST_ITEMS)] if set_aside else []
    )


def reading_section(origin: Origin, notes: Sequence[str]) -> Section:
    said = some([note for note in (*origin.notes, *notes) if not isinstance(note, Caution)])
    blocks: list[Block] = [*([origin.reading] if origin.reading else []), *([Items(said)] if said else [])]
    return Section("How the file was read" if origin.reading else "Notes", blocks)


def repeat_section(origin: Origin, python: str = "") -> Section:
    ways = {"Command": origin.command, "Python": origin.python or python}
    return Section("Repeat this run", [Code(label, text) for label, text in ways.items() if text])
