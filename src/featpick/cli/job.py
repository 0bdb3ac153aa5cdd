"""A table that has been read for a command."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from textwrap import indent
from typing import Any

from featpick.api.choice import Choice
from featpick.api.matching import on_disk, read_like_first
from featpick.cli.cluster import connected
from featpick.cli.columns import many_columns, one_column
from featpick.cli.flags import in_flags
from featpick.cli.options import Roles, Running, Sharing, Showing
from featpick.cli.output import check_destinations, command_line, note
from featpick.errors import InputError
from featpick.io import AnyTable, ReadOptions, SparseTable, Table, open_table
from featpick.io.options import changed
from featpick.memory import capped
from featpick.phrases import listed
from featpick.report.document import Origin
from featpick.report.python_lines import Source, call, script

_HANDLED_HERE = ("target", "memory", "scheduler")


@dataclass(frozen=True)
class Job:
    """``roles`` holds the real names of columns, and ``reading`` only the options that were given."""

    file: Path
    table: AnyTable
    roles: Roles
    reading: ReadOptions
    running: Running
    showing: Showing
    typed: Sequence[str]
    client: Any

    @property
    def arguments(self) -> dict[str, Any]:
        """What `select`, `compare` and `recommend` are all told, by the library's names."""
        names = {"group": "groups", "weight": "sample_weight", "seed": "random_state", "jobs": "n_jobs"}
        given = changed(self.roles) | changed(self.running)
        return {names.get(name, name): value for name, value in given.items() if name not in _HANDLED_HERE}

    @property
    def how_read(self) -> dict[str, Any]:
        table = self.table
        options = {"given": changed(self.reading), "options": asdict(table.options)}
        file = {"file": self.file.name, "columns": len(table.names)}
        return {**file, "summary": table.summary, "notes": [*map(in_flags, table.notes)], **options}

    def origin(self, imports: Sequence[str], *steps: str) -> Origin:
        """Describe the run, given the Python lines that lead from ``table`` to ``result``."""
        file, given = str(self.file), changed(self.reading)
        if isinstance(self.table, Table):
            steps = (call("table = featpick.read_table", [file], given), *steps)
        else:
            imports = [*imports, f"from featpick.io import {'ReadOptions, ' if given else ''}open_table"]
            options = [Source(call("ReadOptions", [], given))] if given else []
            steps = (call("table = open_table", [file, *options], {}) + ".frame", *steps)
        if self.running.memory is not None:
            imports = [*imports, "from featpick.memory import capped"]
            steps = (f"with capped({self.running.memory!r}):", indent("\n".join(steps), "    "))
        return Origin(
            "standard input" if str(self.file) == "-" else self.file.name,
            self.table.summary,
            tuple(map(in_flags, self.table.notes)),
            command_line(self.typed),
            script(imports, steps),
        )

    @contextmanager
    def second_table(self, file: Path | None) -> Iterator[Any]:
        """Read a test file as the first one was read. Without a file, yield None."""
        if file is None:
            yield None
            return
        needed = self.roles.outcomes
        with on_disk(file) as path:
            table = read_like_first(
                path, Choice(needed, list(self.table.names), read=self.how_read), ReadOptions()
            )
            note(table.notes)
            yield table.frame

    def origin_of(self, function: str, options: dict[str, Any]) -> Origin:
        """Describe a call on the whole table and the name of its target."""
        target = [self.roles.y] if self.roles.target else []
        return self.origin([], call(f"result = featpick.{function}", [Source("table"), *target], options))


@contextmanager
def started(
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
    test: Path | None = None,
    costs: str | None = None,
    covariates: Sequence[str] = (),
) -> Iterator[Job]:
    """Check the destinations, open the file and look up the columns. Cap and cluster hold in the block."""
    check_destinations([file, reading.labels, knowledge, test, costs], out, showing.report, save)
    if not roles.target and roles.event is None and roles.task in (None, "unsupervised"):
        note(["There is no --target, so this run is unsupervised."])
    address = running.scheduler if isinstance(running, Sharing) else None
    with capped(running.memory), connected(address) as client:
        table = open_table(file, reading)
        check_destinations(table.sources, out, showing.report, save)
        note(table.notes)
        roles = _without_annotations(_looked_up(roles, table.names), table, covariates)
        yield Job(file, table, roles, reading, running, showing, typed, client)


def _without_annotations(roles: Roles, table: AnyTable, covariates: Sequence[str]) -> Roles:
    """Exclude the columns that only name or describe the rows, unless the user has a use for them."""
    used = {*roles.outcomes, roles.group, roles.time, roles.weight, *roles.keep, *roles.exclude}
    used |= set(many_columns(covariates, table.names, roles.outcomes))
    unused = [name for name in table.annotations if name not in used]
    if unused:
        note([f"Not offered as features, as they name or describe the rows: {listed([*map(repr, unused)])}."])
    if not isinstance(table, SparseTable):
        return replace(roles, exclude=(*roles.exclude, *unused))
    # The annotations of a sparse matrix are not among its columns.
    if kept := [name for name in roles.keep if name in table.annotations]:
        raise InputError(
            f"{kept[0]!r} is no column of the sparse matrix, so --keep cannot take it. --out writes it."
        )
    return replace(roles, exclude=tuple(name for name in roles.exclude if name not in table.annotations))


def _looked_up(roles: Roles, names: Sequence[str]) -> Roles:
    single: dict[str, Any] = {
        role: one_column(typed, names)
        for role in ("event", "group", "time", "weight")
        if (typed := getattr(roles, role)) is not None
    }
    targets = [
        name for typed in roles.target for name in many_columns([typed], names) or [one_column(typed, names)]
    ]
    roles = replace(roles, **single, target=tuple(dict.fromkeys(targets)))
    for role, name in single.items():
        if name in roles.target or (role != "event" and name == roles.event):
            first = "target" if name in roles.target else "event"
            raise InputError(f"{name!r} cannot be both the --{first} and the --{role}.")
    keep, exclude = (
        tuple(many_columns(typed, names, roles.outcomes)) for typed in (roles.keep, roles.exclude)
    )
    return replace(roles, keep=keep, exclude=exclude)
