"""Give each column its type, so that one table is the same frame whichever format it came in."""

import math
from collections.abc import Collection
from datetime import time

import polars as pl
import polars.selectors as cs

from featpick.arrays import EXACT_WHOLE
from featpick.data.parsing.columns import parse_columns
from featpick.data.parsing.context import Conventions, Log
from featpick.data.parsing.stacking import by_position
from featpick.errors import unknown_name
from featpick.io.labels import tidy_labels
from featpick.io.options import ReadOptions
from featpick.io.table import Cells

_FLOATS = pl.Float64, pl.Float32


def assign_types(
    cells: Cells, options: ReadOptions, log: Log, needed: Collection[str] | None = None
) -> pl.DataFrame:
    """If `needed` names some columns, an ambiguous cell in another one leaves that column as text."""
    columns = {column.name: column for column in cells.frame.get_columns()}
    for name in (*options.text, *options.numeric):
        if name not in columns:
            raise unknown_name("column", name, columns)
    columns.update({name: columns[name].cast(pl.String) for name in options.text})
    if options.missing:
        columns = _without(columns, options.missing)

    text = {name: column for name, column in columns.items() if isinstance(column.dtype, pl.String)}
    settled = cells.nominal.union(cells.labelled, options.text).difference(options.numeric)
    stated = {name: getattr(options, name) for name in ("decimal", "thousands", "date_order", "latest_year")}
    comma_separated = options.separator == "," or options.format in ("arff", "keel")
    conventions = Conventions(
        **stated, numeric=options.numeric, comma_separated=comma_separated, marks=cells.marks, needed=needed
    )
    typed = parse_columns([text[name] for name in text if name not in settled], conventions, log)
    if words := [column for name, column in text.items() if name not in typed and name not in cells.labelled]:
        typed |= tidy_labels(words, options, log, cells.bare_na)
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
