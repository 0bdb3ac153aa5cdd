"""Give each column its type, so that one table is the same frame whichever format it came in."""

import math
from datetime import time

import polars as pl
import polars.selectors as cs

from featpick.arrays import EXACT_WHOLE
from featpick.errors import unknown_name
from featpick.io.dates import read_dates
from featpick.io.durations import read_durations
from featpick.io.labels import tidy_labels
from featpick.io.numbers import is_missing, read_numbers
from featpick.io.options import ReadOptions
from featpick.io.spelling import CLOCK, DATE, MEASURE, NUMBER
from featpick.io.table import Cells, Log, by_position, shown, stacked
from featpick.io.units import without_units
from featpick.phrases import listed

_PROBED_ROWS = 100
_FLOATS = pl.Float64, pl.Float32


def assign_types(cells: Cells, options: ReadOptions, log: Log) -> pl.DataFrame:
    columns = {column.name: column for column in cells.frame.get_columns()}
    for name in (*options.text, *options.numeric):
        if name not in columns:
            raise unknown_name("column", name, columns)
    columns.update({name: columns[name].cast(pl.String) for name in options.text})
    if options.missing:
        columns = _without(columns, options.missing)

    text = {name: column for name, column in columns.items() if isinstance(column.dtype, pl.String)}
    settled = cells.nominal.union(options.text).difference(options.numeric)
    unsettled = [text[name] for name in text if name not in settled]
    maybe_numbers, maybe_dates, maybe_times, maybe_measures = _probe(unsettled, options)
    typed = read_dates(maybe_dates, options, log)
    typed |= read_durations([c for c in maybe_times if c.name not in typed], log)
    measures = without_units([c for c in maybe_measures if c.name not in typed], options, log)
    bare = [c for c in maybe_numbers if c.name not in typed] + [cells for cells, _ in measures.values()]
    typed |= read_numbers(bare, options, log)
    if units := [f"{shown(name)} in {unit}" for name, (_, unit) in measures.items() if name in typed]:
        log.how.append(listed(units))

    if words := [column for name, column in text.items() if name not in typed]:
        na_seen = log.na_among_numbers or (
            bool(typed) and bool((stacked(text[n] for n in typed) == "NA").any())
        )
        typed |= tidy_labels(words, options, log, na_seen)
    if options.missing:
        typed = _without(typed, options.missing)
    columns |= typed
    # As categories they stay labels in `select` too, which reads plain text as the numbers that it spells.
    columns |= {name: columns[name].cast(pl.Categorical) for name in options.text if name in settled}
    return pl.DataFrame([canonical(column) for column in columns.values()])


def _without(columns: dict[str, pl.Series], missing: tuple[str, ...]) -> dict[str, pl.Series]:
    """Blank the cells that the user calls missing."""
    text, numbers = cs.string(), cs.numeric()
    codes = pl.Series(missing).cast(pl.Float64, strict=False).drop_nulls().implode()
    frame = by_position(columns.values()).with_columns(
        pl.when(~text.as_expr().str.strip_chars().is_in(missing)).then(text),
        pl.when(~numbers.cast(pl.Float64).is_in(codes)).then(numbers),
    )
    return {name: column.alias(name) for name, column in zip(columns, frame, strict=True)}


def _probe(columns: list[pl.Series], options: ReadOptions) -> tuple[list[pl.Series], ...]:
    """Return the columns that may be numbers, dates, times and measures, by a few cells of each."""
    if not columns:
        return [], [], [], []
    step = max(1, len(columns[0]) // (_PROBED_ROWS if len(columns) < 1000 else _PROBED_ROWS // 5))
    cells = stacked(by_position(columns)[::step].get_columns()).str.strip_chars()
    if options.thousands:
        cells = cells.str.replace_all(options.thousands, "", literal=True)
    filled, numbers, dates, times, measures = (
        mask.fill_null(False).to_numpy().reshape(len(columns), -1).sum(axis=1)
        for mask in (~is_missing(cells), *map(cells.str.contains, (NUMBER, DATE, CLOCK, MEASURE)))
    )
    # A unit on a few cells may be there because it is not that of the others. 5 EUR is a number as it is.
    measured = (2 * measures > filled) & (numbers + measures <= filled)
    return (
        [
            c
            for j, c in enumerate(columns)
            if not measured[j] and (3 * numbers[j] >= filled[j] or c.name in options.numeric)
        ],
        [
            c
            for j, c in enumerate(columns)
            if 2 * dates[j] >= filled[j] and _may_be_dates(c, dates[j], options)
        ],
        [c for j, c in enumerate(columns) if times[j] == filled[j] > 0],
        [c for j, c in enumerate(columns) if measured[j]],
    )


def _may_be_dates(column: pl.Series, n_dates: int, options: ReadOptions) -> bool:
    return column.name not in options.numeric and bool(n_dates or column.str.contains(DATE).any())


def canonical(column: pl.Series) -> pl.Series:
    """Undo what differs between formats: NaN is null, 12.0 is 12, and a date at midnight has no time."""
    dtype = column.dtype
    if isinstance(dtype, _FLOATS):
        # One cheap pass clears most columns: a NaN or a fraction shows in the sum.
        total = column.sum()
        if math.isnan(total):
            column = column.fill_nan(None)
            total = column.sum()
        if float(total).is_integer() and column.count():
            whole = column.cast(pl.Int64, strict=False)
            if whole.cast(dtype).equals(column) and max(whole.max(), -whole.min()) < EXACT_WHOLE:  # type: ignore[operator, type-var]
                return whole
    elif isinstance(dtype, pl.Datetime):
        if dtype.time_zone:
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return column.cast(pl.Date if (column.dt.time() == time()).all() else pl.Datetime("us"))
    return column
