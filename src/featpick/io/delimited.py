"""Separated text becomes a grid of cells. polars reads it, after any irregular rows have been mended."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from featpick.data.parsing.context import Log
from featpick.data.parsing.plain import Sample
from featpick.data.parsing.spelling import Kind, kind_of
from featpick.data.parsing.stacking import stacked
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
    limits.check_shape(_count(text, "\n"), len(head[len(head) // 2].cells))
    if options.separator is None:
        _refuse_aligned_cells(head)
        if dialect.separator == " ":
            _refuse_split_phrases(head, text)
    if options.transpose:
        top, layout = find_grid(head, options, log)
        cells = turn(top, _grid(text, dialect, layout, options, log), options, log)
    else:
        layout = find_layout(head, options, log)
        grid, marks = _with_numbers(text, dialect, layout, head, options)
        if grid is None:
            grid = _grid(text, dialect, layout, options, log)
            cells = trim(grid, layout, options, log).cells(grid)
        else:
            cut = trim(grid, layout, options, log)
            cells = replace(
                cut.cells(grid),
                written=lambda: cut.of(_grid(text, dialect, layout, options, Log())),
                marks=marks,
            )
    bare_na = bool(_QUOTED_NAMES.match(text) and _BARE_NA.search(text, 0, 2**16)) and b'"NA"' not in text
    return replace(cells, bare_na=bare_na)


def _refuse_aligned_cells(head: list[Row]) -> None:
    """Stop where a tab splits off the last column, and runs of spaces separate the others."""
    if all(len(row.cells) <= 3 and _SPACED_NUMBERS(row.cells[0][:500]) for row in head[len(head) // 2 :]):
        fault = f"Line {head[-1].above + 1:,} has several numbers in one cell. If spaces separate them, pass "
        raise InputError(fault, Option("separator", "space"), ".")


def _refuse_split_phrases(head: list[Row], text: bytes) -> None:
    """Stop where single spaces may lie within cells: in a column of names, or in words between tabs."""
    start, kinds = text[: 2**12], {kind_of(cell) for row in head[1:20] for cell in row.cells[:100]}
    if b"\t" in start:
        tabs = {line.strip().count(b"\t") for line in start.splitlines()[:-1]}
        in_doubt = len(tabs) == 1 and tabs != {0} and Kind.WORD in kinds
    else:
        in_doubt = 2 <= max(len(row.cells) for row in head) <= 3 and Kind.NUMBER not in kinds
    if in_doubt and not re.search(rb'  |" | "', start):
        raise InputError(
            "The spaces in this file may be part of its cells. Pass ",
            Option("separator", "tab"),
            " if they are, or ",
            Option("separator", "space"),
            " if they separate columns.",
        )


def _with_numbers(
    text: bytes, dialect: Dialect, layout: Layout, head: list[Row], options: ReadOptions
) -> tuple[pl.DataFrame | None, tuple[str, ...]]:
    """Have polars read as numbers the columns that plainly are, which halves the time of a large file.

    Return the grid, or None if a later cell does not fit, and the decimal mark that they prove.
    """
    rows = [row.cells for row in head if row.above >= layout.start and len(row.cells) == layout.width]
    if not rows or options.text or layout.nominal:
        return None, ()
    cells = pl.Series([cell for column in zip(*rows, strict=True) for cell in column], dtype=pl.String)
    sample = Sample.of(cells, layout.width, dialect.separator == ",")
    mark, usable = "," if sample.comma.any() else ".", ~sample.has_words & ~sample.has_leading_zeros
    is_sure = sample.proven | (
        dialect.separator == "," and options.decimal != "," and options.thousands != "."
    )
    real = (sample.comma if mark == "," else sample.point & is_sure) & usable
    kinds: list[pl.DataType] = [pl.String(), pl.Int64(), pl.Float64()]
    types = [kinds[kind] for kind in ((sample.whole & usable) + 2 * real).tolist()]
    grid = _as_it_stands(text, dialect, layout, types, mark) if (real | sample.whole).any() else None
    return grid, (mark,) if (real & sample.proven).any() else ()


def _grid(text: bytes, dialect: Dialect, layout: Layout, options: ReadOptions, log: Log) -> pl.DataFrame:
    """Return every cell as text."""
    types: list[pl.DataType] = [pl.String()] * layout.width
    if (grid := _as_it_stands(text, dialect, layout, types)) is not None:
        return grid
    mended = io.StringIO()
    rows = _whole_rows(dialect.rows(text, layout.start), layout, options, log)
    csv.writer(mended, quoting=csv.QUOTE_ALL).writerows(rows)
    return _split(mended.getvalue().encode(), Dialect(","), types)


def _split(
    text: bytes, dialect: Dialect, types: list[pl.DataType], skip_lines: int = 0, mark: str = "."
) -> pl.DataFrame:
    return pl.read_csv(
        text,
        has_header=False,
        separator=dialect.separator,
        quote_char=dialect.quote,
        skip_lines=skip_lines,
        schema={str(j): dtype for j, dtype in enumerate(types)},
        decimal_comma=mark == ",",
        null_values="" if dialect.quote and dialect.quote.encode() in text else None,
        truncate_ragged_lines=False,
        raise_if_empty=False,
    )


def _as_it_stands(
    text: bytes, dialect: Dialect, layout: Layout, types: list[pl.DataType], mark: str = "."
) -> pl.DataFrame | None:
    """Return the grid if polars knows the dialect and every row has the table's width and types."""
    marks = dialect.separator + (dialect.quote or "")
    if dialect.padded or dialect.escape or not marks.isascii() or re.search(rb"\r[^\n]", text[: 2**16]):
        return None
    if text.endswith((dialect.separator.encode(), b'"')):
        text += b"\n"  # At the very end of a file polars overlooks an extra cell and panics at a lone quote.
    try:
        grid = _split(text, dialect, types, layout.start, mark)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    start = 0
    for _ in range(layout.start):
        start = text.find(b"\n", start) + 1

    def outside_words(character: str) -> int:
        words = stacked(
            [pl.Series(dtype=pl.String), *(grid.to_series(j) for j, t in enumerate(types) if t == pl.String)]
        )
        holders = words.filter(words.str.contains(character, literal=True))
        return _count(text, character, start) - int(holders.str.count_matches(character, literal=True).sum())

    # Beside decimal commas, polars would take 1.234 for a fraction.
    if layout.width == 1 or (mark == "," and text.find(b".", start) >= 0 and outside_words(".")):
        return None
    # It also pads a short row without a word, so the separators are counted.
    lacking = grid.to_series(-1).has_nulls() and grid.height * (grid.width - 1) - outside_words(
        dialect.separator
    )
    if lacking:
        is_empty = grid.select(pl.all_horizontal(pl.all().is_null())).to_series()
        empty_lines = len(re.compile(rb"\n(?=\r?\n)").findall(text, start))
        lacking -= min(empty_lines, int(is_empty.sum())) * (grid.width - 1)
    return None if lacking else grid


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
