"""`apply`: the saved columns of a new table."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from featpick.cli.columns import names_of
from featpick.cli.options import changed
from featpick.cli.output import check_destinations, note, write_columns
from featpick.cli.saved import SavedChoice
from featpick.errors import InputError, unknown_name
from featpick.io import AnyTable, LazyTable, ReadOptions, SparseTable, open_table
from featpick.io.destination import expanded
from featpick.io.reading import densified
from featpick.io.source import read_bytes
from featpick.memory import capped
from featpick.phrases import counted, listed

# How cells are spelled and laid out tends to hold for the next file. Counts of rows to leave out, and the
# labels file, belong to the first one: carried over, they would lose rows.
_CARRIED = ("format", "encoding", "separator", "quote", "sheet", "transpose", "header")
_SPELLING = ("decimal", "thousands", "date_order", "missing", "merge_labels")
_HABITS = ("format", "separator", "decimal", "date_order")


def apply(
    saved: Path, file: Path, out: str, escape_formulas: bool, reading: ReadOptions, memory: str | None
) -> None:
    check_destinations([saved, file, reading.labels], out)
    choice = SavedChoice.load(saved)
    if not choice.selected:
        raise InputError(f"{str(saved)!r} keeps no column: its run found no signal.")
    with capped(memory), _on_disk(file) as path:
        table = _read(path, choice, reading)
        note([table.summary], "Read")
        note(table.notes)
        write_columns(table, [*choice.written, *choice.selected], out, escape_formulas)


@contextmanager
def _on_disk(file: Path) -> Iterator[Path]:
    """Standard input can be read only once, and a file may take several attempts."""
    if str(file) != "-":
        yield file
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (copy := Path(folder, "standard input")).write_bytes(read_bytes(None))
        yield copy


def _read(file: Path, choice: SavedChoice, reading: ReadOptions) -> AnyTable:
    """Read the file as the first one was read, or else as it is. The user's options always come first."""
    given, guessed = choice.read["given"], choice.read["options"]
    spelling: dict[str, Any] = _some(given, _SPELLING) | {
        kind: [name for name in given.get(kind, ()) if name in choice.selected]
        for kind in ("text", "numeric")
    }
    # A libsvm file whose first feature is all zeros does not show where its indices start.
    spelling |= _some(guessed, ("first_index",))
    needed = {*choice.written, *choice.selected}
    layout = _some(given, _CARRIED)
    above = _some(given, ("skip_rows", "header_rows"))
    attempts = [layout | spelling, spelling, layout | above | _some(guessed, _SPELLING) | spelling]
    # Parquet has its own types, and only without options is it read in pieces.
    if expanded(file).is_dir() or (file.suffix.lower() == ".parquet" and not layout.get("transpose")):
        attempts = [{}]
    elif guessed.get("decimal") == "," or guessed.get("date_order"):
        # A short new file may lack the cells that showed 1.200 to be twelve hundred. In the same dialect,
        # the first file speaks for it.
        with suppress(InputError):
            options = ReadOptions(**_some(guessed, _HABITS) | attempts[0] | changed(reading))
            table = open_table(file, options, needed=needed)
            if _misfit(table, choice) is None:
                return table
    distinct = dict.fromkeys(ReadOptions(**attempt | changed(reading)) for attempt in attempts)
    failures = []
    for options in distinct:
        try:
            table = _with_zeros(open_table(file, options, needed=needed), choice)
        except InputError as error:
            failures.append(error)
            continue
        if (fault := _misfit(table, choice)) is None:
            return table
        failures.insert(0, fault)
    raise failures[0]


def _with_zeros(table: AnyTable, choice: SavedChoice) -> AnyTable:
    """A libsvm file ends with its last feature that is not all zeros."""
    if (
        isinstance(table, LazyTable)
        or not table.options.format == choice.read["options"].get("format") == "libsvm"
    ):
        return table
    if isinstance(table, SparseTable):
        # The label is always there, and gives the number of rows.
        table = densified(table, ["column_1", *choice.written, *choice.selected])
    frame = table.frame.with_columns(
        **dict.fromkeys(set(choice.selected) - set(names_of(table)), pl.lit(0, pl.Int64))
    )
    return replace(table, frame=frame, written=lambda: frame)


def _some(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def _misfit(table: AnyTable, choice: SavedChoice) -> InputError | None:
    names = names_of(table)
    known = set(names)
    if missing := [name for name in choice.selected if name not in known]:
        near = str(unknown_name("column", missing[0], known.difference(choice.selected)))
        hint = f" {near}" if "Did you mean" in near else ""
        lacked = listed(list(map(repr, missing)), 50)
        return InputError(f"The table lacks {len(missing):,} of the saved columns: {lacked}.{hint}")
    width = choice.read["columns"]
    by_position = choice.read["options"].get("header") is False and table.options.header is False
    if by_position and len(names) != width and (len(names), choice.target) != (width - 1, f"column_{width}"):
        return InputError(
            f"Without a header, columns are matched by position, but this table has "
            f"{counted(len(names), 'column')} and the first had {width:,}."
        )
    return None
