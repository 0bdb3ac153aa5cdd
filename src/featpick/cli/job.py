"""A table that has been read for a command, and the way back out for its result."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from featpick.cli.columns import many_columns, one_column
from featpick.cli.options import Roles, Running, Showing, changed
from featpick.errors import InputError
from featpick.io import ReadOptions, Table, check_destination, load, write_table
from featpick.measures.figure import counted
from featpick.rendering import Renderable
from featpick.report import terminal
from featpick.report.document import Line, Origin
from featpick.report.python_lines import Source, call, script
from featpick.report.views import notes_of, page_of, screen_of


@dataclass(frozen=True)
class Job:
    """``roles`` holds the real names of columns, and ``reading`` only the options that were given."""

    file: Path
    table: Table
    roles: Roles
    reading: ReadOptions
    running: Running
    showing: Showing
    typed: Sequence[str]

    @property
    def arguments(self) -> dict[str, Any]:
        """What `select`, `compare` and `recommend` are all told, by the library's names."""
        names = {"group": "groups", "weight": "sample_weight", "seed": "random_state", "jobs": "n_jobs"}
        given = changed(self.roles) | changed(self.running)
        return {names.get(name, name): value for name, value in given.items() if name != "target"}

    @property
    def how_read(self) -> dict[str, Any]:
        table = self.table
        options = {"given": changed(self.reading), "options": asdict(table.options)}
        file = {"file": self.file.name, "columns": table.frame.width}
        return {**file, "summary": table.summary, "notes": table.notes, **options}

    def origin(self, function: str, arguments: Sequence[Any], options: dict[str, Any], *setup: str) -> Origin:
        """Describe the run. It is a call of ``function``, after ``setup`` and the reading of ``table``."""
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        reading = call("table = featpick.read_table", [str(self.file)], changed(self.reading))
        return Origin(
            "standard input" if str(self.file) == "-" else self.file.name,
            self.table.summary,
            self.table.notes,
            join(["featpick", *self.typed]),
            script(function, [reading, *setup], arguments, options),
        )

    def origin_of(self, function: str, options: dict[str, Any]) -> Origin:
        """Describe a call on the whole table and the name of its target."""
        target = [] if self.roles.target is None else [self.roles.target]
        return self.origin(function, [Source("table"), *target], options)


def start(
    file: Path,
    roles: Roles,
    reading: ReadOptions,
    running: Running,
    showing: Showing,
    typed: Sequence[str],
    *,
    out: str | None = None,
    save: str | None = None,
) -> Job:
    """Check the destinations, read the file and look up the columns."""
    check_destinations([file, reading.labels], out, showing.report, save)
    if roles.target is None and roles.task in (None, "unsupervised"):
        note(["There is no --target, so this run is unsupervised."])
    table = load(file, reading)
    note(table.notes)
    return Job(file, table, _looked_up(roles, table.frame.columns), reading, running, showing, typed)


def check_destinations(inputs: Sequence[str | Path | None], out: str | None, *others: str | None) -> None:
    """Refuse, before any work, what could not be written afterwards."""
    taken = set()
    for position, path in enumerate((out, *others)):
        if path is not None:
            check_destination(path, [source and str(source) for source in inputs], table=position == 0)
            if (real := os.path.normcase(Path(path).expanduser().resolve())) in taken:
                raise InputError(f"Cannot write two outputs to {path!r}. Give each a name of its own.")
            taken.add(real)


def _looked_up(roles: Roles, names: Sequence[str]) -> Roles:
    single: dict[str, Any] = {
        role: one_column(typed, names)
        for role in ("target", "group", "time", "weight")
        if (typed := getattr(roles, role)) is not None
    }
    target = single.get("target")
    for role, name in single.items():
        if role != "target" and name == target:
            raise InputError(f"{name!r} cannot be both the --target and the --{role}.")
    # A pattern such as 'outcome_*' may well match the target too.
    keep, exclude = (
        tuple(name for name in many_columns(typed, names) if name != target)
        for typed in (roles.keep, roles.exclude)
    )
    return replace(roles, **single, keep=keep, exclude=exclude)


def note(notes: Iterable[str], label: str = "Note") -> None:
    terminal.show([Line(label, text) for text in notes], sys.stderr)


def print_json(content: object) -> None:
    print(json.dumps(content, allow_nan=False), flush=True)


def present(result: Renderable, showing: Showing, origin: Origin, **more: Any) -> None:
    """Print the answer, and write the report. ``more`` joins the JSON."""
    terminal.show(notes_of(result), sys.stderr)
    # A reader that has seen enough, such as head, must not cost the user the files.
    with suppress(BrokenPipeError):
        if showing.json:
            print_json(result.to_dict() | more)
        else:
            terminal.show(screen_of(result, origin), sys.stdout)
    if showing.report:
        from featpick.report.html import to_html

        to_html(page_of(result, origin), showing.report)
        note([showing.report], "Wrote")


def write_columns(table: Table, wanted: Iterable[str], out: str, escape_formulas: bool) -> None:
    """Write those of the ``wanted`` columns that the table has, in the order given."""
    present = set(table.frame.columns)
    columns = [name for name in dict.fromkeys(wanted) if name in present]
    note(write_table(table, columns, out, escape_formulas=escape_formulas))
    note([f"{out}: {counted(table.frame.height, 'row')}, {counted(len(columns), 'column')}"], "Wrote")
