"""The short answer as text. Every string goes to rich as `Text`, so none is taken for markup."""

import io
from itertools import groupby
from typing import TextIO

import rich.table
from rich.console import Console
from rich.text import Text

from featpick.report.document import Line, Screen, Table
from featpick.report.wording import visible

_LABEL_WIDTH = 10
_UNWRAPPED = 100_000
_STYLES = {"Check": "bold yellow", "Kept": "bold green", "Result": "bold green"}


def to_text(screen: Screen) -> str:
    """Return plain lines that are never wrapped, for pipes and for ``str``.

    >>> print(to_text([Line("Kept", "[/b]"), Line("Kept", ":smile:")]))
    Kept       [/b]
               :smile:
    """
    text = io.StringIO()
    _print(
        screen,
        Console(file=text, width=_UNWRAPPED, color_system=None, force_terminal=False, force_jupyter=False),
    )
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def show(screen: Screen, stream: TextIO) -> None:
    """Write the lines: wrapped and in colour to a terminal, plain to anything else."""
    if stream.isatty():
        _print(screen, Console(file=stream))
    elif screen:
        print(to_text(screen), file=stream, flush=True)


def _print(screen: Screen, console: Console) -> None:
    parts: list[rich.table.Table] = []
    for _, group in groupby(screen, lambda part: part.minor if isinstance(part, Line) else None):
        run = list(group)
        if isinstance(run[0], Line):
            parts.append(_grid([part for part in run if isinstance(part, Line)]))
        parts += [_table(part) for part in run if isinstance(part, Table)]
    for position, part in enumerate(parts):
        if position:
            console.line()
        console.print(part)


def _grid(lines: list[Line]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 1, 0, 0))
    grid.add_column(min_width=_LABEL_WIDTH, no_wrap=True)
    grid.add_column(overflow="fold")
    for label, same in groupby(lines, lambda line: line.label):
        texts = "\n".join(visible(line.text) for line in same)
        style = "dim" if lines[0].minor else _STYLES.get(label, "bold")
        grid.add_row(Text(visible(label), style), Text(texts))
    return grid


def _table(table: Table) -> rich.table.Table:
    title = Text(visible(table.title), "italic") if table.title else None
    drawn = rich.table.Table(title=title, title_justify="left", box=None, pad_edge=False, header_style="bold")
    for name, numeric in zip(table.header, table.numeric, strict=True):
        drawn.add_column(Text(visible(name)), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(visible(str(cell))) for cell in row))
    return drawn
