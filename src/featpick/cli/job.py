"""A table that has been read for a command."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from featpick.cli.columns import many_columns, one_column
from featpick.cli.options import Roles, Running, Showing, changed
from featpick.cli.output import check_destinations, command_line, note
from featpick.errors import InputError
from featpick.io import ReadOptions, Table, load
from featpick.report.document import Origin
from featpick.report.python_lines import Source, call, script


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

    def origin(self, imports: Sequence[str], *steps: str) -> Origin:
        """Describe the run, given the Python lines that lead from ``table`` to ``result``."""
        reading = call("table = featpick.read_table", [str(self.file)], changed(self.reading))
        return Origin(
            "standard input" if str(self.file) == "-" else self.file.name,
            self.table.summary,
            self.table.notes,
            command_line(self.typed),
            script(imports, [reading, *steps]),
        )

    def origin_of(self, function: str, options: dict[str, Any]) -> Origin:
        """Describe a call on the whole table and the name of its target."""
        target = [] if self.roles.target is None else [self.roles.target]
        return self.origin([], call(f"result = featpick.{function}", [Source("table"), *target], options))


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
    knowledge: str | None = None,
) -> Job:
    """Check the destinations, read the file and look up the columns."""
    check_destinations([file, reading.labels, knowledge], out, showing.report, save)
    if roles.target is None and roles.task in (None, "unsupervised"):
        note(["There is no --target, so this run is unsupervised."])
    table = load(file, reading)
    note(table.notes)
    return Job(file, table, _looked_up(roles, table.frame.columns), reading, running, showing, typed)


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
