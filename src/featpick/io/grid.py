"""From a grid of cells to named columns: drop what is not data, name the rest, transpose."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from featpick.errors import InputError
from featpick.io import limits
from featpick.io.footer import footer_size
from featpick.io.head import HEAD_ROWS, Row, read_head
from featpick.io.layout import find_grid, find_layout
from featpick.io.options import ReadOptions
from featpick.io.spelling import FORMULA, NUMBER
from featpick.io.table import Cells, Log, shown, stacked
from featpick.phrases import counted

ROW_NAMES = "row_id"
_FILLER = " \t\ufeff\xa0,;"


def from_grid(grid: pl.DataFrame, options: ReadOptions, log: Log) -> Cells:
    """Find the table in a grid of text that still includes its titles and header."""
    head = _head(grid, options.skip_rows or 0)
    if options.transpose:
        top, layout = find_grid(head, options, log)
        return turn(top, grid[layout.start :], options, log)
    layout = find_layout(head, options, log)
    body = grid[layout.start :]
    return Cells(trim(body, layout.names, options, log)(body))


def _head(grid: pl.DataFrame, skip: int) -> list[Row]:
    rows = grid[skip:].iter_rows(buffer_size=max(12, min(HEAD_ROWS, 50_000 // max(grid.width, 1))))
    return read_head((above, [cell or "" for cell in row]) for above, row in enumerate(rows, start=skip))


def turn(top: Sequence[str], body: pl.DataFrame, options: ReadOptions, log: Log) -> Cells:
    """Read the table whose columns are the row `top` and the rows of `body`."""
    body = body[_data_rows(body, top, options, log)]
    limits.check_shape(body.width, body.height + 1)
    turned = body.transpose().insert_column(0, pl.Series("top", top, dtype=pl.String))
    # The options on rows applied to the file as it stands.
    inner = Log(log.how, log.notes)
    log.how.append("transposed")
    return from_grid(turned, replace(options, transpose=False, skip_rows=None, skip_footer=0), inner)


def trim(
    grid: pl.DataFrame, names: Sequence[str] | None, options: ReadOptions, log: Log
) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """Return the function that cuts the table out of `grid`, or out of another reading of the same cells."""
    rows = _data_rows(grid, names, options, log)
    if rows.is_empty():
        raise InputError("The file has no rows of data.")

    def cut_rows(frame: pl.DataFrame) -> pl.DataFrame:
        return frame if len(rows) == frame.height else frame[rows]

    kept: dict[int, str] = {}
    prefixes: dict[str, str] = {}
    for j, column in enumerate(cut_rows(grid).get_columns()):
        if names and any(map(str.isalnum, names[j])):
            kept[j] = names[j]
        elif not _is_empty(column):
            kept[j] = (names[j] or _name_of(column, j, prefixes)) if names else f"column_{j + 1}"
    if not kept:
        raise InputError("The file has no columns of data.")
    if len(kept) < grid.width:
        log.notes.append(f"Dropped {counted(grid.width - len(kept), 'empty column')}.")
    # The apostrophe that keeps a spreadsheet from running a name is no part of it.
    bare = (name[1:] if name[0] == "'" and re.match(FORMULA, name[1:]) else name for name in kept.values())
    distinct = distinct_names(bare, log)

    def cut(frame: pl.DataFrame) -> pl.DataFrame:
        if prefixes:
            frame = frame.with_columns(
                pl.col(key).str.strip_prefix(prefix) for key, prefix in prefixes.items()
            )
        frame = cut_rows(frame if len(kept) == frame.width else frame[:, list(kept)]).clone()
        frame.columns = distinct
        return frame

    return cut


def _is_empty(column: pl.Series) -> bool:
    """Tell whether a column holds nothing but blanks and stray separators."""
    if column.null_count() == len(column):
        return True
    return column.dtype == pl.String and not column.str.contains(r"[^\s,;]").any()


def _name_of(column: pl.Series, position: int, prefixes: dict[str, str]) -> str:
    """Name a column that the header leaves blank."""
    if column.dtype == pl.String:
        name, colon, _ = (column[0] or "").partition(": ")
        if name and colon and column.str.starts_with(name + colon).all():
            prefixes[column.name] = name + colon
            return name
    if position == 0 and column.n_unique() == len(column):
        return ROW_NAMES
    return f"column_{position + 1}"


def distinct_names(names: Iterable[str], log: Log) -> list[str]:
    """Put each name on one line, and number those that repeat."""
    tidy = [name if name.isascii() and name.isprintable() else _on_one_line(name) for name in names]
    # polars cannot work on a column whose name is like ^this$: it takes the name for a pattern.
    if patterns := {name for name in tidy if name.startswith("^") and name.endswith("$")}:
        log.note_each("Added an underscore to the column names {}.", [*map(shown, sorted(patterns))])
        tidy = [f"{name}_" if name in patterns else name for name in tidy]
    taken = set(tidy)
    if len(taken) == len(tidy):
        return tidy
    copies: dict[str, int] = {}
    renamed = []
    for position, name in enumerate(tidy):
        if name in copies:
            while tidy[position] in taken:
                copies[name] += 1
                tidy[position] = f"{name}_{copies[name]}"
            taken.add(tidy[position])
            renamed.append(shown(tidy[position]))
        copies.setdefault(name, 1)
    log.note_each("Numbered the column names that repeat: {}.", renamed)
    return tidy


def _on_one_line(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _data_rows(grid: pl.DataFrame, names: Sequence[str] | None, options: ReadOptions, log: Log) -> pl.Series:
    """Return the positions of the rows that are not empty, comments, a repeated header or a footer."""
    columns = grid.get_columns()
    first = columns[0]
    rows = pl.int_range(grid.height, eager=True)
    dropped = {}
    if all(column.has_nulls() or column.dtype == pl.String for column in columns):
        dropped["empty row"] = _matching(grid, [""] * grid.width)
    if names and len(names) > 1:
        dropped["repeated header"] = _matching(grid, names)
    if first.dtype == pl.String and 0 < (comments := first.str.starts_with("# ")).sum() < grid.height / 2:
        dropped["comment"] = _without_data(grid, comments.arg_true())
    for what, positions in dropped.items():
        if len(positions):
            rows = rows.filter(~rows.is_in(positions.implode()))
            log.notes.append(f"Dropped {counted(len(positions), what)}.")

    n_footer = (
        footer_size(grid, rows, log) if options.skip_footer is None else min(options.skip_footer, len(rows))
    )
    if n_footer:
        log.note_skipped(n_footer, "below the table", grid.row(rows[-n_footer]), "--skip-footer")
    return rows[: len(rows) - n_footer]


def _without_data(grid: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """Of rows that start like a comment, return those that are prose; "# 1" may be a rank."""
    first, *others = (column.gather(rows).cast(pl.String).str.strip_chars() for column in grid)
    if not others:
        return rows
    cells = stacked(others).fill_null("")
    filled, numbers = (
        mask.to_numpy().reshape(len(others), -1).any(axis=0)
        for mask in (cells != "", cells.str.contains(NUMBER))
    )
    return rows.filter(~(numbers | (filled & first.str.contains("^# [0-9]+$").to_numpy())))


def _matching(grid: pl.DataFrame, cells: Sequence[str]) -> pl.Series:
    """Return the positions of the rows that read `cells`. A column or two clear most tables."""
    rows = pl.int_range(grid.height, eager=True)
    for j in sorted({0, grid.width - 1}):
        rows = rows.filter(_reads(grid.to_series(j).gather(rows), pl.Series([cells[j]])))
        if rows.is_empty():
            return rows
    found = stacked(grid[rows].cast(pl.String).get_columns())
    wanted = pl.Series(cells).gather(np.arange(grid.width).repeat(len(rows)))
    same = _reads(found, wanted).to_numpy().reshape(grid.width, -1)
    return rows.gather(np.flatnonzero(same.all(axis=0)))


def _reads(found: pl.Series, wanted: pl.Series) -> pl.Series:
    """Compare cells as text and, where they were read as numbers, as numbers."""
    same_number = found.cast(pl.Float64, strict=False) == wanted.cast(pl.Float64, strict=False)
    if found.dtype == pl.String:
        found, wanted = (cells.str.strip_chars(_FILLER) for cells in (found, wanted))
        return same_number.fill_null(False) | (found.fill_null("") == wanted)
    return same_number.fill_null(False) | (found.is_null() & (wanted.str.strip_chars(_FILLER) == ""))
