"""Separated text becomes a grid of text cells. polars reads it, after any irregular rows have been mended."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from featpick.data.parsing.context import Log
from featpick.data.parsing.spelling import Kind, kind_of
from featpick.errors import InputError, Option, either
from featpick.io import limits
from featpick.io.dialect import Dialect, find_dialect
from featpick.io.footer import is_remark
from featpick.io.grid import trim, turn
from featpick.io.head import Row, read_head
from featpick.io.layout import Layout, find_grid, find_layout
from featpick.io.options import ReadOptions
from featpick.io.table import Cells
from featpick.phrases import counted

_QUOTED_NAMES = re.compile(rb'"[^"\n]*"[,;\t ]"')
_BARE_NA = re.compile(rb"[,;\t ]NA[,;\t \r\n]")
_SPACED_NUMBERS = re.compile(r"(?:[-+.\deE?]+ +){2}.*  .*|[-+.\deE?]+  +[-+.\deE? ]+").fullmatch
_BLOCK = 2**18


def read_delimited(text: bytes, options: ReadOptions, log: Log) -> Cells:
    dialect, skip_lines = find_dialect(text, options)
    log.how.insert(0, str(dialect))
    log.guessed.update(separator=dialect.separator, quote=dialect.quote or "none")
    head = read_head(dialect.rows(text, skip_lines))
    if options.separator is None:
        _refuse_aligned_cells(head)
    if options.transpose:
        top, layout = find_grid(head, options, log)
        cells = turn(top, _grid(text, dialect, layout, options, log), options, log)
    else:
        layout = find_layout(head, options, log)
        grid = _grid(text, dialect, layout, options, log)
        cells = trim(grid, layout, options, log).cells(grid)
    bare_na = bool(_QUOTED_NAMES.match(text) and _BARE_NA.search(text, 0, 2**16)) and b'"NA"' not in text
    return replace(cells, bare_na=bare_na)


def _refuse_aligned_cells(head: list[Row]) -> None:
    """Stop where a tab splits off the last column, and runs of spaces separate the others."""
    if all(len(row.cells) <= 3 and _SPACED_NUMBERS(row.cells[0][:500]) for row in head[len(head) // 2 :]):
        fault = f"Line {head[-1].above + 1:,} has several numbers in one cell. If spaces separate them, pass "
        raise InputError(fault, Option("separator", "space"), ".")


def _grid(text: bytes, dialect: Dialect, layout: Layout, options: ReadOptions, log: Log) -> pl.DataFrame:
    limits.check_shape(_count(text, "\n"), layout.width)
    if (grid := _as_it_stands(text, dialect, layout)) is not None:
        return grid
    mended = io.StringIO()
    rows = _whole_rows(dialect.rows(text, layout.start), layout, options, log)
    csv.writer(mended, quoting=csv.QUOTE_ALL).writerows(rows)
    return _split(mended.getvalue().encode(), Dialect(","), layout.width)


def _split(text: bytes, dialect: Dialect, width: int, skip_lines: int = 0) -> pl.DataFrame:
    return pl.read_csv(
        text,
        has_header=False,
        separator=dialect.separator,
        quote_char=dialect.quote,
        skip_lines=skip_lines,
        schema=dict.fromkeys(map(str, range(width)), pl.String),
        null_values="" if dialect.quote and b'""' in text else None,
        truncate_ragged_lines=False,
        raise_if_empty=False,
    )


def _as_it_stands(text: bytes, dialect: Dialect, layout: Layout) -> pl.DataFrame | None:
    """Return the grid if polars knows the dialect and every row has the table's width."""
    marks = dialect.separator + (dialect.quote or "")
    if dialect.padded or dialect.escape or not marks.isascii() or re.search(rb"\r[^\n]", text[: 2**16]):
        return None
    if text.endswith((dialect.separator.encode(), b'"')):
        text += b"\n"  # At the very end of a file polars overlooks an extra cell and panics at a lone quote.
    try:
        grid = _split(text, dialect, layout.width, layout.start)
    except pl.exceptions.PolarsError:
        return None
    if layout.width > 1 and not grid.to_series(-1).has_nulls():
        return grid
    # polars pads a short row without a word, so the separators are counted.
    start = 0
    for _ in range(layout.start):
        start = text.find(b"\n", start) + 1
    lacking = grid.height * (grid.width - 1) - _count(text, dialect.separator, start)
    if dialect.quote and text.find(dialect.quote.encode(), start) >= 0:
        lacking += sum(grid.select(pl.all().str.count_matches(dialect.separator, literal=True).sum()).row(0))
    if lacking:
        is_empty = grid.select(pl.all_horizontal(pl.all().is_null())).to_series()
        empty_lines = len(re.compile(rb"\n(?=\r?\n)").findall(text, start))
        lacking -= min(empty_lines, int(is_empty.sum())) * (grid.width - 1)
    return None if lacking or layout.width == 1 else grid


def _count(text: bytes, character: str, start: int = 0) -> int:
    """Count a byte several times as fast as `bytes.count` does."""
    codes = np.frombuffer(text, np.uint8, offset=start)
    return sum(
        int(np.count_nonzero(codes[at : at + _BLOCK] == ord(character)))
        for at in range(0, len(codes), _BLOCK)
    )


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
    after_blank: set[int] = set()

    def mend(above: int, row: list[str]) -> Iterator[list[str]]:
        if options.broken_rows == "stop" or (options.broken_rows == "pad" and len(row) > width):
            ways = [Option("broken_rows", way) for way in ("skip", "pad")[: 1 + (len(row) < width)]]
            if log.guessed["separator"] == "\t" and len(row) - row.count("") == width:
                ways.append(Option("separator", "space"))  # It also stands for runs of tabs.
            elif width == 1:
                ways.append(Option("separator", ...))
            raise InputError(
                f"Line {above + 1:,} has {counted(len(row), 'cell')}, "
                f"but the table has {counted(width, 'column')}. Fix the line, or pass ",
                either(*ways),
                ".",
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
                after_blank.add(above + 1)
            if not row and waiting:
                continue
            row = (row + [""] * width)[:width]
        for broken in waiting:
            yield from mend(*broken)
        waiting.clear()
        yield row

    if options.skip_footer is None:
        end = next(
            (n for n, (above, row) in enumerate(waiting) if _starts_footer(row, above in after_blank)),
            len(waiting),
        )
        if footer := waiting[end:]:
            log.note_skipped(len(footer), "below the table", footer[0][1], "skip_footer")
    else:
        end = max(0, len(waiting) - options.skip_footer)
    for broken in waiting[:end]:
        yield from mend(*broken)
    if options.skip_footer:
        # They are dropped later, where the option also counts rows of full length.
        yield from ((row + [""] * width)[:width] for _, row in waiting[end:])
    verb = "Padded" if options.broken_rows == "pad" else "Skipped"
    log.note_each(f"{verb} {counted(len(mended), 'row')} of the wrong length: line {{}}", mended)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "##", "```")) or (cells[0].startswith("#") and len(cells) == 1)


def _starts_footer(row: list[str], after_blank: bool) -> bool:
    return is_remark(row) or (after_blank and len(row) == 1 and kind_of(row[0].strip()) is Kind.WORD)
