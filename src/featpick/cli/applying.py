"""`apply`: the saved columns of a new table."""

from pathlib import Path

from featpick.api.choice import Choice
from featpick.cli.output import check_destinations, note, write_columns
from featpick.io import ReadOptions
from featpick.memory import capped


def apply(
    saved: Path, file: Path, out: str, escape_formulas: bool, reading: ReadOptions, memory: str | None
) -> None:
    check_destinations([saved, file, reading.labels], out)
    choice = Choice.load(saved)
    with capped(memory), choice.opened(file, reading) as table:
        note([table.summary], "Read")
        note(table.notes)
        write_columns(table, choice.columns_among(table.names), out, escape_formulas)
