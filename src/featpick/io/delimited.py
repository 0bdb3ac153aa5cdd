"""Separated text becomes a grid: by polars where the file is regular, else row by row."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from featpick.errors import InputError
from featpick.io import limits
from featpick.io.bulk import Plan, plan_numbers, read_bulk
from featpick.io.dialect import Dialect, find_dialect
from featpick.io.footer import is_remark
from featpick.io.grid import trim, turn
from featpick.io.head import read_head
from featpick.io.layout import Layout, find_grid, find_layout
from featpick.io.options import ReadOptions
from featpick.io.spelling import Kind, kind_of
from featpick.io.table import Cells, Log
from featpick.phrases import counted

_QUOTED_NAMES = re.compile(rb'"[^"\n]*"[,;\t ]"')
_BARE_NA = re.compile(rb"[,;\t ]NA[,;\t \r\n]")


def read_delimited(text: bytes, options: ReadOptions, log: Log) -> Cells:
    dialect, skip_lines = find_dialect(text, options)
    log.how.insert(0, str(dialect))
    log.guessed.update(separator=dialect.separator, quote=dialect.quote or "none")
    head = read_head(dialect.rows(text, skip_lines))
    log.bare_na = bool(_QUOTED_NAMES.match(text) and _BARE_NA.search(text, 0, 2**16)) and b'"NA"' not in text

    if options.transpose:
        top, layout = find_grid(head, options, log)
        return turn(top, _as_text(text, dialect, layout, options, log), options, log)

    layout = find_layout(head, options, log)
    plan = None if options.text or options.thousands else plan_numbers(head, layout, dialect)
    if plan and plan.decimal and options.decimal not in (None, plan.decimal):
        plan = None
    grid = read_bulk(text, dialect, layout, plan) if plan else None
    if plan is None or grid is None:
        grid = _as_text(text, dialect, layout, options, log)
        return Cells(trim(grid, layout.names, options, log)(grid))
    log.na_among_numbers, log.decimal_seen = plan.marker == "NA", plan.decimal
    if plan.marker:
        log.add_how(f"{plan.marker} for missing")
    if plan.decimal == ",":
        log.how.append("decimal commas")
        log.guessed["decimal"] = ","
    cut = trim(grid, layout.names, options, log)
    return Cells(cut(grid), written=lambda: cut(_as_text(text, dialect, layout, options, Log())))


def _as_text(text: bytes, dialect: Dialect, layout: Layout, options: ReadOptions, log: Log) -> pl.DataFrame:
    grid = read_bulk(text, dialect, layout, Plan.as_text(layout.width))
    if grid is not None:
        return grid
    return grid_of_rows(_whole_rows(dialect.rows(text, layout.start), layout, options, log), layout.width)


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

    after_gap: set[int] = set()

    def mend(above: int, row: list[str]) -> Iterator[list[str]]:
        if options.broken_rows == "stop" or (options.broken_rows == "pad" and len(row) > width):
            raise InputError(
                f"Line {above + 1:,} has {counted(len(row), 'cell')}, "
                f"but the table has {counted(width, 'column')}. Fix the line, or pass --broken-rows skip"
                f"{' or --broken-rows pad' if len(row) < width else ''}."
            )
        mended.append(str(above + 1))
        if options.broken_rows == "pad":
            yield row + [""] * (width - len(row))

    for above, row in rows:
        if len(row) != width:
            cells = [cell.strip() for cell in row]
            if not any(cells) or _is_comment(cells) or cells == names[1:]:
                row = []
            elif len(row) < needed or any(cells[width:]):
                waiting.append((above, row))
                continue
            if not row:
                after_gap.add(above + 1)
            if not row and waiting:
                continue
            row = (row + [""] * width)[:width]
        for broken in waiting:
            yield from mend(*broken)
        waiting.clear()
        yield row

    if options.skip_footer is None:
        end = next(
            (n for n, (above, row) in enumerate(waiting) if _starts_footer(row, above in after_gap)),
            len(waiting),
        )
        if footer := waiting[end:]:
            log.note_skipped(len(footer), "below the table", footer[0][1], "--skip-footer")
    else:
        end = max(0, len(waiting) - options.skip_footer)
    for broken in waiting[:end]:
        yield from mend(*broken)
    if options.skip_footer:
        # They are dropped later, where the option also counts rows of full length.
        yield from ((row + [""] * width)[:width] for _, row in waiting[end:])
    verb = "Padded" if options.broken_rows == "pad" else "Skipped"
    log.note_each(f"{verb} {counted(len(mended), 'row')} of the wrong length: line {{}}.", mended)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "##", "```")) or (cells[0].startswith("#") and len(cells) == 1)


def _starts_footer(row: list[str], after_gap: bool) -> bool:
    return is_remark(row) or (after_gap and len(row) == 1 and kind_of(row[0].strip()) is Kind.WORD)


def grid_of_rows(rows: Iterable[list[str]] | Iterable[list[str | None]], width: int) -> pl.DataFrame:
    """Gather rows of one width into String columns, holding few Python strings at a time."""
    cells = chain.from_iterable(rows)
    flat = pl.Series(dtype=pl.String)
    while batch := list(islice(cells, 2**20)):
        flat.append(pl.Series(batch, dtype=pl.String))
        limits.check_shape(len(flat) // width, width)
    flat = flat.rechunk().replace("", None)
    return pl.DataFrame({str(j): flat.gather_every(width, j) for j in range(width)})
