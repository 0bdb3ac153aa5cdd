"""From a grid of cells to named columns: drop what is not data, name the rest, transpose."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.numbers import is_missing
from featpick.data.parsing.spelling import FORMULA, NUMBER
from featpick.data.parsing.stacking import by_column, sampled, stacked
from featpick.errors import InputError, Option
from featpick.io import limits
from featpick.io.footer import footer_size
from featpick.io.head import HEAD_ROWS, Row, read_head
from featpick.io.layout import Layout, find_grid, find_layout
from featpick.io.options import ReadOptions
from featpick.io.table import Cells
from featpick.phrases import counted, listed

ROW_NAMES = "row_id"
_FILLER = " \t\ufeff\xa0,;"


@dataclass(frozen=True)
class Cut:
    """Where the table lies in a grid of text, and the names of its columns by their positions."""

    rows: pl.Series
    names: dict[int, str]
    layout: Layout

    def of(self, grid: pl.DataFrame) -> pl.DataFrame:
        frame = grid if len(self.names) == grid.width else grid[:, list(self.names)]
        frame = frame.clone() if len(self.rows) == frame.height else frame[self.rows]
        frame.columns = list(self.names.values())
        return frame

    def cells(self, grid: pl.DataFrame) -> Cells:
        frame, header = self.of(grid), self.layout.names or []
        unnamed = (frame[name] for j, name in self.names.items() if j < len(header) and not header[j])
        bare = [column.str.strip_prefix(f"{column.name}: ") for column in unnamed if _prefix(column)]
        return Cells(
            frame.with_columns(bare) if bare else frame,
            written=lambda: frame,
            nominal=frozenset(self.names[j] for j in self.layout.nominal if j in self.names),
            annotations=tuple(self.names[j] for j in self.layout.annotations if j in self.names),
        )


def find_cut(grid: pl.DataFrame, options: ReadOptions, log: Log) -> Cut:
    """Find the table in a grid that still includes its titles and header."""
    layout = find_layout(_head(grid, options.skip_rows or 0), options, log)
    cut = trim(grid[layout.start :], layout, options, log)
    return replace(cut, rows=cut.rows + layout.start)


def transposed(grid: pl.DataFrame, options: ReadOptions, log: Log) -> Cells:
    """Read a grid with a feature in each row, which still includes its titles."""
    top, layout = find_grid(_head(grid, options.skip_rows or 0), options, log)
    return turn(top, grid[layout.start :], options, log)


def _head(grid: pl.DataFrame, skip: int) -> list[Row]:
    rows = grid[skip:].iter_rows(buffer_size=max(12, min(HEAD_ROWS, 50_000 // max(grid.width, 1))))
    return read_head((above, [cell or "" for cell in row]) for above, row in enumerate(rows, start=skip))


def turn(top: Sequence[str], body: pl.DataFrame, options: ReadOptions, log: Log) -> Cells:
    """Read the table whose columns are the row `top` and the rows of `body`."""
    body = body[_data_rows(body, top, options, log)]
    limits.check_shape(body.width, body.height + 1)
    if text := _text_among_samples(body):
        which = listed([f"{j + 1:,} ({shown(top[j])})" for j in text], 2)
        if not options.skip_text_columns:
            raise InputError(
                f"The samples hold numbers, but there is text in column {which}. Pass ",
                Option("skip_text_columns", True),
                " to leave out such columns.",
            )
        log.note(f"Left out the text among the samples, in column {which}")
        kept = np.delete(np.arange(body.width), text).tolist()
        top, body = [top[j] for j in kept], body[:, kept]
    turned = body.transpose().insert_column(0, pl.Series("top", top, dtype=pl.String))
    log.how.append("transposed")
    # The options on rows applied to the file as it stands, and so do the guesses that are kept.
    inner = replace(options, transpose=False, skip_rows=None, skip_footer=0)
    return find_cut(turned, inner, Log(log.how, log.notes)).cells(turned)


def _text_among_samples(body: pl.DataFrame) -> list[int]:
    """Return the positions of the columns of words that come after the first column of numbers."""
    if body.is_empty():
        return []
    cells = sampled(body).str.strip_chars()
    is_number = by_column(cells.str.contains(NUMBER), body.width)
    # Only the rows in which many samples have a number tell the columns apart.
    telling = is_number.mean(axis=0) >= 0.2
    numbers = is_number[:, telling].sum(axis=1)
    words = (by_column(~is_missing(cells), body.width) & ~is_number)[:, telling].sum(axis=1)
    after_first = np.maximum.accumulate(numbers > words)
    # A leading column of numbered features is no sample.
    after_first[1:] &= np.maximum.accumulate((numbers > words)[1:])
    return np.flatnonzero(after_first & (words > 4 * numbers) & (words > 1)).tolist()


def trim(grid: pl.DataFrame, layout: Layout, options: ReadOptions, log: Log) -> Cut:
    """Find the rows and columns of data in the grid below the header."""
    rows, names = _data_rows(grid, layout.names, options, log), layout.names
    if rows.is_empty():
        raise InputError("The file has no rows of data.")
    kept: dict[int, str] = {}
    for j in range(grid.width):
        if names and any(map(str.isalnum, names[j])):
            kept[j] = names[j]
        elif not _is_empty(column := grid.to_series(j).gather(rows)):
            kept[j] = (names[j] or _name_of(column, j)) if names else f"column_{j + 1}"
    if not kept:
        raise InputError("The file has no columns of data.")
    if len(kept) < grid.width:
        log.note(f"Dropped {counted(grid.width - len(kept), 'empty column')}")
    # The apostrophe that keeps a spreadsheet from running a name is no part of it.
    bare = (name[1:] if name[0] == "'" and re.match(FORMULA, name[1:]) else name for name in kept.values())
    return Cut(rows, dict(zip(kept, distinct_names(bare, log), strict=True)), layout)


def _is_empty(column: pl.Series) -> bool:
    """Tell whether a column holds nothing but blanks and stray separators."""
    if column.dtype != pl.String:
        return not column.count()
    return not column.str.contains(r"[^\s,;]").any()


def _prefix(column: pl.Series) -> str | None:
    """Return the name in cells such as "Category: two", if they all have the same."""
    if column.dtype != pl.String:
        return None
    name, colon, _ = (column[0] or "").partition(": ")
    return name if colon and column.str.starts_with(name + colon).all() else None


def _name_of(column: pl.Series, position: int) -> str:
    """Name a column that the header leaves blank."""
    if name := _prefix(column):
        return name
    if position == 0 and column.n_unique() == len(column):
        return ROW_NAMES
    return f"column_{position + 1}"


def distinct_names(names: Iterable[str], log: Log) -> list[str]:
    """Put each name on one line, and number those that repeat."""
    tidy = [name if name.isascii() and name.isprintable() else _on_one_line(name) for name in names]
    # polars cannot work on a column whose name is like ^this$: it takes the name for a pattern.
    if patterns := {name for name in tidy if name.startswith("^") and name.endswith("$")}:
        log.note_each("Added an underscore to the column names {}", [*map(shown, sorted(patterns))])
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
    log.note_each("Numbered the column names that repeat: {}", renamed)
    return tidy


def _on_one_line(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _data_rows(grid: pl.DataFrame, names: Sequence[str] | None, options: ReadOptions, log: Log) -> pl.Series:
    """Return the positions of the rows that are not empty, comments, a repeated header or a footer."""
    first, rows = grid.to_series(0), pl.int_range(grid.height, eager=True)
    dropped = {"empty row": _matching(grid, [""] * grid.width)}
    if names and len(names) > 1:
        dropped["repeated header"] = _matching(grid, names)
    if first.dtype == pl.String and 0 < (comments := first.str.starts_with("# ")).sum() < grid.height / 2:
        dropped["comment"] = _without_data(grid, comments.arg_true())
    for what, positions in dropped.items():
        if len(positions):
            rows = rows.filter(~rows.is_in(positions.implode()))
            log.note(f"Dropped {counted(len(positions), what)}")

    n_footer = (
        footer_size(grid, rows, log) if options.skip_footer is None else min(options.skip_footer, len(rows))
    )
    if n_footer:
        log.note_skipped(n_footer, "below the table", grid.row(rows[-n_footer]), "skip_footer")
    return rows[: len(rows) - n_footer]


def _without_data(grid: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """Of rows that start like a comment, return those that are prose; "# 1" may be a rank."""
    first, *others = (column.gather(rows).cast(pl.String).str.strip_chars() for column in grid)
    if not others:
        return rows
    cells = stacked(others).fill_null("")
    filled, numbers = (
        by_column(mask, len(others)).any(axis=0) for mask in (cells != "", cells.str.contains(NUMBER))
    )
    return rows.filter(~(numbers | (filled & first.str.contains("^# [0-9]+$").to_numpy())))


def _matching(grid: pl.DataFrame, cells: Sequence[str]) -> pl.Series:
    """Return the positions of the rows that read `cells`. A column or two clear most tables."""
    rows = _reads(grid.to_series(0), pl.Series(cells[:1])).arg_true()
    rows = rows.filter(_reads(grid.to_series(-1).gather(rows), pl.Series(cells[-1:])))
    if rows.is_empty():
        return rows
    wanted = pl.Series(cells).gather(np.arange(grid.width).repeat(len(rows)))
    same = by_column(_reads(stacked(grid[rows].cast(pl.String)), wanted), grid.width)
    return rows.filter(same.all(axis=0))


def _reads(found: pl.Series, wanted: pl.Series) -> pl.Series:
    """Compare cells as text and, where they were read as numbers, as numbers."""
    same_number = found.cast(pl.Float64, strict=False) == wanted.cast(pl.Float64, strict=False)
    wanted = wanted.str.strip_chars(_FILLER)
    if found.dtype == pl.String:
        return same_number.fill_null(False) | (found.str.strip_chars(_FILLER).fill_null("") == wanted)
    return same_number.fill_null(False) | (found.is_null() & (wanted == ""))
