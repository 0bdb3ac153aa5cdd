"""A table that has been read for a command, and the way back out for its result."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from featpick.cli.columns import many_columns, one_column
from featpick.cli.options import Roles, Running, Showing, changed
from featpick.errors import InputError
from featpick.io import ReadOptions, Table, check_destination, load
from featpick.rendering import Renderable
from featpick.report import terminal
from featpick.report.document import Line, Origin
from featpick.report.views import notes_of, screen_of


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
        return {"file": str(self.file), "summary": table.summary, "notes": table.notes, **options}

    def origin(self, python: str, **screening: Any) -> Origin:
        """Describe the run, given the Python lines that follow the reading of ``table``."""
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        name = "standard input" if str(self.file) == "-" else self.file.name
        command = join(["featpick", *self.typed])
        return Origin(name, self.table.summary, self.table.notes, command, python, **screening)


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
    print(json.dumps(content, allow_nan=False))


def present(result: Renderable, showing: Showing, origin: Origin, **more: Any) -> None:
    """Print the answer, and write the report. ``more`` joins the JSON."""
    terminal.show(notes_of(result), sys.stderr)
    if showing.json:
        print_json(result.to_dict() | more)
    else:
        terminal.show(screen_of(result, origin), sys.stdout)
