"""The ways out of a command: the two streams, and files."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TextIO

from featpick.cli.flags import in_flags
from featpick.cli.options import Showing
from featpick.cli.streams import heard_or_not
from featpick.errors import InputError
from featpick.findings import Caution
from featpick.io import AnyTable, check_destination, write_table
from featpick.io.destination import real_path
from featpick.phrases import counted
from featpick.rendering import Renderable
from featpick.report import terminal
from featpick.report.document import Line, Origin, Screen
from featpick.report.views import cautions_of, notes_of, page_of, screen_of


def check_destinations(
    inputs: Sequence[str | Path | None], out: str | None, report: str | None = None, save: str | None = None
) -> None:
    """Refuse, before any work, what could not be written afterwards."""
    taken = set()
    for position, path in enumerate((out, report, save)):
        if path is not None:
            check_destination(path, [source and str(source) for source in inputs], table=position == 0)
            if (real := os.path.normcase(real_path(path))) in taken:
                raise InputError(f"Cannot write two outputs to {path!r}. Give each a name of its own.")
            taken.add(real)
    # A slip such as --save for --out must not put JSON in the place of someone's table.
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {report!r}: a report is HTML, so its name must end in .html.")
    if save is not None and Path(save).suffix.lower() != ".json":
        raise InputError(f"Cannot write {save!r}: this output is a JSON file, so end its name in .json.")


def command_line(arguments: Sequence[str]) -> str:
    """Quote a command for this system's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["featpick", *arguments])


def show(screen: Screen, stream: TextIO) -> None:
    with heard_or_not(stream):
        terminal.show(screen, stream)


def note(notes: Iterable[str], label: str = "Note") -> None:
    show([Line(label, in_flags(text)) for text in notes], sys.stderr)


def print_json(content: object) -> None:
    with heard_or_not(sys.stdout):
        print(json.dumps(content, allow_nan=False))


def present(result: Renderable, showing: Showing, origin: Origin, **more: Any) -> None:
    """Print the answer, and write the report. ``more`` joins the JSON."""
    result, origin = _with_flags(result), _with_flags(origin)
    show(cautions_of(result), sys.stderr)
    if showing.json:
        print_json(result.to_dict() | more)
    else:
        show(screen_of(result, origin), sys.stdout)
    show(notes_of(result), sys.stderr)
    if showing.report:
        from featpick.report.html import to_html

        to_html(page_of(result, origin), showing.report)
        note([showing.report], "Wrote")


def _with_flags(record: Any) -> Any:
    """Return the record with the options in its notes and questions spelled as flags."""
    said = [each.name for each in fields(record) if each.name in ("notes", "questions")]
    changes: dict[str, Any] = {name: tuple(map(_spelled, getattr(record, name))) for name in said}
    if "data" in vars(record):
        changes["data"] = _with_flags(record.data)
    return replace(record, **changes)


def _spelled(text: str) -> str:
    return Caution(in_flags(text)) if isinstance(text, Caution) else in_flags(text)


def write_columns(table: AnyTable, wanted: Iterable[str], out: str, escape_formulas: bool) -> None:
    """Write those of the ``wanted`` columns that the table has, in the order given."""
    known = set(table.names)
    columns = [name for name in dict.fromkeys(wanted) if name in known]
    note(write_table(table, columns, out, escape_formulas=escape_formulas))
    note([f"{out}: {counted(table.n_rows, 'row')}, {counted(len(columns), 'column')}"], "Wrote")
