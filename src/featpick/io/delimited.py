"""Separated text becomes a grid: by polars where the file is regular, else row by row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import polars as pl

from featpick.errors import InputError
from featpick.io import limits
from featpick.io.dialect import Dialect, find_dialect
from featpick.io.grid import is_remark, trim, turn
from featpick.io.layout import Layout, Row, find_grid, find_layout, read_head
from featpick.io.options import ReadOptions
from featpick.io.spelling import MISSING_NUMBER
from featpick.io.table import Cells, Log, counted, stacked

Schema = dict[str, type[pl.DataType]]


def read_delimited(text: bytes, options: ReadOptions, log: Log) -> Cells:
    dialect, skip_lines = find_dialect(text, options)
    log.how.insert(0, str(dialect))
    log.guessed.update(separator=dialect.separator, quote=dialect.quote or "none")
    head = read_head(dialect.rows(text, skip_lines))
    log.bare_na = bool(re.search(rb'(?m)^".*[,;\t ]NA([,;\t \r]|$)', text[: 2**16])) and b'"NA"' not in text

    if options.transpose:
        top, layout = find_grid(head, options, log)
        return turn(top, _as_text(text, dialect, layout, options, log), options, log)

    layout = find_layout(head, options, log)
    schema, marker = _plain_numbers(head, layout, options)
    grid = _by_polars(text, dialect, layout, schema, marker) if schema else None
    if grid is None:
        grid = _as_text(text, dialect, layout, options, log)
        return Cells(trim(grid, layout.names, options, log)(grid))
    log.na_among_numbers = marker == "NA"
    cut = trim(grid, layout.names, options, log)
    return Cells(cut(grid), written=lambda: cut(_as_text(text, dialect, layout, options, Log())))


def _as_text(text: bytes, dialect: Dialect, layout: Layout, options: ReadOptions, log: Log) -> pl.DataFrame:
    grid = _by_polars(text, dialect, layout, {str(j): pl.String for j in range(layout.width)})
    if grid is not None:
        return grid
    return grid_of_rows(_whole_rows(dialect.rows(text, layout.start), layout, options, log), layout.width)


def _plain_numbers(head: list[Row], layout: Layout, options: ReadOptions) -> tuple[Schema, str | None]:
    """Return the types that let polars parse numbers as it reads, and the file's word for "missing".

    This is only a short cut. If a cell further down does not fit, the file is read as text.
    """
    rows = [row.cells for row in head if row.above >= layout.start and len(row.cells) == layout.width]
    if not rows or options.text or options.thousands or options.decimal == ",":
        return {}, None
    cells = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
    numbers = cells.cast(pl.Float64, strict=False)

    def by_column(mask: pl.Series) -> np.ndarray:
        return mask.fill_null(False).to_numpy().reshape(len(rows), layout.width)

    is_word = by_column(numbers.is_null() & (cells != ""))
    words = cells.filter(is_word.ravel())
    odd = cells.filter((is_word & by_column(numbers.is_not_null()).any(axis=0)).ravel())
    markers = Counter(odd.filter(odd.str.to_lowercase().is_in(MISSING_NUMBER)))
    marker = max(markers, key=markers.__getitem__, default=None)
    blank = by_column(cells.is_in(["", marker or ""]))
    whole = (by_column(cells.cast(pl.Int64, strict=False).is_not_null()) | blank).all(axis=0)
    # Long ids need every digit, and next to decimal commas a point may group thousands.
    real = (by_column((numbers.abs() < 2**53) | numbers.is_nan()) | blank).all(axis=0)
    real &= not words.str.contains(r"^[^A-Za-z/:]*[0-9](,[0-9]+|\.[0-9]{3}\.[0-9]{3})[^0-9,]*$").any()
    choice = np.where(blank.all(axis=0), 2, np.where(whole, 0, np.where(real, 1, 2)))
    types = (pl.Int64, pl.Float64, pl.String)
    return ({str(j): types[k] for j, k in enumerate(choice.tolist())} if choice.min() < 2 else {}), marker


def _by_polars(
    text: bytes, dialect: Dialect, layout: Layout, schema: Schema, marker: str | None = None
) -> pl.DataFrame | None:
    """Read the rows with polars, or return None if anything in them needs a closer look."""
    separator = dialect.separator.encode()
    irregular = rb"\r[^\n]|" + re.escape(separator) + rb" +" + re.escape((dialect.quote or '"').encode())
    if separator == b" " or len(separator) > 1 or dialect.escape or re.search(irregular, text[: 2**16]):
        return None
    if len(text) > limits.MAX_CELLS:
        limits.check_shape(text.count(b"\n"), layout.width)
    try:
        grid = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            skip_lines=layout.start,
            schema=schema,
            null_values={name: marker for name in schema if schema[name] != pl.String} if marker else None,
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if grid.to_series(-1).null_count() == 0:
        return grid
    if (
        marker
        and grid.to_series(0).null_count()
        and grid.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    ):
        return None  # A row of markers must not pass for an empty one.
    return None if _has_short_rows(text, separator, layout, grid) else grid


def _has_short_rows(text: bytes, separator: bytes, layout: Layout, grid: pl.DataFrame) -> bool:
    """Count separators, as polars pads a short row without a word."""
    start = 0
    for _ in range(layout.start):
        start = text.find(b"\n", start) + 1
    body = np.frombuffer(text, np.uint8, offset=start)
    found = sum(np.count_nonzero(body[at : at + 2**20] == separator[0]) for at in range(0, len(body), 2**20))
    if words := [column for column in grid.get_columns() if column.dtype == pl.String]:
        found -= int(stacked(words).str.count_matches(separator.decode(), literal=True).sum())
    lacking = grid.height * (layout.width - 1) - found
    if lacking == 0:
        return False
    empty_lines = sum(1 for _ in re.compile(rb"\n(?=\r?\n)").finditer(text, start))
    # An empty line within a quoted cell is no row.
    quoted = bool(words) and stacked(words).str.contains(r"\n\r?\n").any()
    return quoted or lacking != empty_lines * (layout.width - 1)


def _whole_rows(
    rows: Iterable[tuple[int, list[str]]], layout: Layout, options: ReadOptions, log: Log
) -> Iterator[list[str]]:
    """Yield rows of the table's width; deal with the others, or name the first that is broken."""
    width = layout.width
    names = layout.names or []
    needed = max((j + 1 for j, name in enumerate(names) if name), default=width)
    mended: list[str] = []
    # Short rows wait: with no row of data after them, they may be a footer.
    waiting: list[tuple[int, list[str]]] = []

    def mend(above: int, row: list[str]) -> Iterator[list[str]]:
        if options.broken_rows == "stop" or (options.broken_rows == "pad" and len(row) > width):
            raise InputError(
                f"Line {above + 1:,} has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}. "
                f"Fix the line, or pass --broken-rows skip{' or --broken-rows pad' if len(row) < width else ''}."
            )
        mended.append(str(above + 1))
        if options.broken_rows == "pad":
            yield row + [""] * (width - len(row))

    for above, row in rows:
        if len(row) != width:
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells[0].startswith(("# ", "##", "```")) or cells == names[1:]:
                row = []
            elif cells[0].startswith("#") and len(cells) == 1:
                row = []
            elif len(row) < needed or any(cells[width:]):
                waiting.append((above, row))
                continue
            if not row and waiting:
                continue
            row = (row + [""] * width)[:width]
        for broken in waiting:
            yield from mend(*broken)
        waiting.clear()
        yield row

    footer = len(waiting) if options.skip_footer is None else min(options.skip_footer, len(waiting))
    for position, (above, row) in enumerate(waiting):
        if position >= len(waiting) - footer and (options.skip_footer or is_remark(row)):
            yield [", ".join(row), *[""] * (width - 1)]  # dropped with other footers
        else:
            yield from mend(above, row)
    verb = "Padded" if options.broken_rows == "pad" else "Skipped"
    log.note_each(f"{verb} {counted(len(mended), 'row')} of the wrong length: line {{}}.", mended)


def grid_of_rows(rows: Iterable[list[str]] | Iterable[list[str | None]], width: int) -> pl.DataFrame:
    """Gather rows of one width into String columns, holding few Python strings at a time."""
    cells = chain.from_iterable(rows)
    flat = pl.Series(dtype=pl.String)
    while batch := list(islice(cells, 2**20)):
        flat.append(pl.Series(batch, dtype=pl.String))
        limits.check_shape(len(flat) // width, width)
    flat = flat.rechunk()
    return pl.DataFrame({str(j): flat.gather_every(width, j) for j in range(width)})
