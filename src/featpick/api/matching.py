"""Read a new file so that it gives the columns of a saved choice."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from featpick.errors import InputError
from featpick.io import AnyTable, LazyTable, ReadOptions, SparseTable, open_table
from featpick.io.destination import expanded
from featpick.io.folder import is_parquet
from featpick.io.options import changed
from featpick.io.reading import densified
from featpick.io.source import read_bytes
from featpick.phrases import counted

if TYPE_CHECKING:
    from featpick.api.choice import Choice

# How cells are spelled and laid out tends to hold for the next file. Counts of rows to leave out, and the
# labels file, belong to the first one: carried over, they would lose rows.
_CARRIED = ("format", "encoding", "separator", "quote", "sheet", "transpose", "skip_text_columns", "header")
_SPELLING = ("decimal", "thousands", "date_order", "latest_year", "missing", "merge_labels")
_HABITS = ("format", "separator", "decimal", "date_order")


@contextmanager
def on_disk(file: Path) -> Iterator[Path]:
    """Standard input can be read only once, and a file may take several attempts."""
    if str(file) != "-":
        yield file
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (copy := Path(folder, "standard input")).write_bytes(read_bytes(None))
        yield copy


def read_like_first(file: Path, choice: "Choice", reading: ReadOptions) -> AnyTable:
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
    if expanded(file).is_dir() or (is_parquet(expanded(file)) and not layout.get("transpose")):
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


def _with_zeros(table: AnyTable, choice: "Choice") -> AnyTable:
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
        **dict.fromkeys(set(choice.selected) - set(table.names), pl.lit(0, pl.Int64))
    )
    return replace(table, frame=frame, written=lambda: frame)


def _some(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def _misfit(table: AnyTable, choice: "Choice") -> InputError | None:
    names = table.names
    if fault := choice.lacking(names):
        return fault
    width = choice.read["columns"]
    by_position = choice.read["options"].get("header") is False and table.options.header is False
    if by_position and len(names) != width and (len(names), choice.target) != (width - 1, f"column_{width}"):
        return InputError(
            f"Without a header, columns are matched by position, but this table has "
            f"{counted(len(names), 'column')} and the first had {width:,}."
        )
    return None
