"""Find the text columns that spell numbers, dates or times, and read them."""

import polars as pl

from featpick.data.parsing.context import Conventions, Log, shown
from featpick.data.parsing.dates import read_dates
from featpick.data.parsing.durations import read_durations
from featpick.data.parsing.numbers import is_missing, read_numbers
from featpick.data.parsing.plain import read_plain
from featpick.data.parsing.spelling import CLOCK, DATE, IP_ADDRESS, MEASURE, NUMBER
from featpick.data.parsing.stacking import by_column, by_position, sampled
from featpick.data.parsing.units import without_units
from featpick.phrases import listed


def parse_columns(columns: list[pl.Series], conventions: Conventions, log: Log) -> dict[str, pl.Series]:
    """Return, by name, those of the text columns that are numbers or dates.

    >>> cells = [pl.Series("price", ["1.200,5 €", "n/a"]), pl.Series("item", ["tea", "cake"])]
    >>> {name: column.to_list() for name, column in parse_columns(cells, Conventions(), Log()).items()}
    {'price': [1200.5, None]}
    """
    plain = read_plain(columns, conventions, log)
    rest = [column for column in columns if column.name not in plain.columns]
    maybe_numbers, maybe_dates, maybe_times, maybe_measures = _probe(rest, conventions)
    typed = read_dates(maybe_dates, conventions, log)
    typed |= read_durations([c for c in maybe_times if c.name not in typed], log)
    measures = without_units([c for c in maybe_measures if c.name not in typed], conventions, log)
    bare = [c for c in maybe_numbers if c.name not in typed] + [cells for cells, _ in measures.values()]
    if conventions.stated_mark == "," or (not conventions.comma_separated and (bare or "," in plain.marks)):
        # Other columns, or the user, may yet say that 1.234 is a whole number.
        unproven = set(plain.unproven)
        bare += [column for column in columns if column.name in unproven]
    typed = plain.columns | typed | read_numbers(bare, conventions, plain.marks, log)
    if units := [f"{shown(name)} in {unit}" for name, (_, unit) in measures.items() if name in typed]:
        log.how.append(listed(units))
    if markers := sorted(log.markers - {""}):
        log.how.append(f"{' or '.join(markers[:5])} for missing")
    return typed


def _probe(columns: list[pl.Series], conventions: Conventions) -> tuple[list[pl.Series], ...]:
    """Return the columns that may be numbers, dates, times and measures, by a few cells of each."""
    if not columns:
        return [], [], [], []
    cells = sampled(by_position(columns)).str.strip_chars()
    if conventions.thousands:
        cells = cells.str.replace_all(conventions.thousands, "", literal=True)
    patterns = NUMBER, DATE, CLOCK, MEASURE, IP_ADDRESS
    filled, numbers, dates, times, measures, addresses = (
        by_column(mask, len(columns)).sum(axis=1)
        for mask in (~is_missing(cells), *map(cells.str.contains, patterns))
    )
    # A unit on a few cells may be there because it is not that of the others. 5 EUR is a number as it is.
    measured = (2 * measures > filled) & (numbers + measures <= filled)
    numeric = (3 * numbers >= filled) & (10 * addresses <= 9 * filled)
    stated = [column.name in conventions.numeric for column in columns]
    return (
        [c for j, c in enumerate(columns) if not measured[j] and (numeric[j] or stated[j])],
        [
            c
            for j, c in enumerate(columns)
            if 2 * dates[j] >= filled[j] and not stated[j] and (dates[j] or c.str.contains(DATE).any())
        ],
        [c for j, c in enumerate(columns) if times[j] == filled[j] > 0],
        [c for j, c in enumerate(columns) if measured[j]],
    )
