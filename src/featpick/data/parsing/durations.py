"""Text columns that spell lengths of time or times of day."""

import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.numbers import FEW_CODES, is_missing
from featpick.errors import Option

# Two parts may be hours and minutes or minutes and seconds, so a column must keep to one spelling.
_SPELLINGS = {
    r"^(?:(-?[0-9]+) days?,? \+?)?([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$": (86_400, 3_600, 60, 1),
    r"^([0-9]+):([0-5][0-9](?:\.[0-9]+)?)$": (60, 1),
}


def read_durations(columns: list[pl.Series], log: Log) -> dict[str, pl.Series]:
    """Return as numbers those of `columns` that hold many times: as labels, they would pass for ids.

    >>> times = pl.Series("lap", [f"1:{second:02}.5" for second in range(30)])
    >>> read_durations([times], Log())["lap"][:2].to_list()
    [60.5, 61.5]
    """
    found = {column.name: numbers for column in columns if (numbers := _as_numbers(column)) is not None}
    log.note_each(
        "Read times as numbers, in their smallest unit: {}", [*map(shown, found)], Option("text", ...)
    )
    return found


def _as_numbers(column: pl.Series) -> pl.Series | None:
    cells = column.str.strip_chars()
    return parse_times(cells) if cells.filter(~is_missing(cells)).n_unique() > FEW_CODES else None


def parse_times(cells: pl.Series) -> pl.Series | None:
    """Return times in the unit of their last part, or None unless all cells are times of one spelling."""
    filled = cells.filter(~is_missing(cells))
    for pattern, units in _SPELLINGS.items():
        if filled.str.contains(pattern).all():
            parts = cells.str.extract_groups(pattern).struct.unnest().cast(pl.Float64)
            total = pl.sum_horizontal(pl.nth(j) * unit for j, unit in enumerate(units))
            return parts.select(pl.when(pl.last().is_not_null()).then(total)).to_series().alias(cells.name)
    return None
