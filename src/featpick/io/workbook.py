"""A sheet of a workbook becomes a grid of text, and from there is read like any other."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from featpick.arrays import EXACT_WHOLE
from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.stacking import by_column, stacked
from featpick.errors import InputError, Option, unknown_name
from featpick.io import limits
from featpick.io.columns import canonical
from featpick.io.grid import find_cut, transposed
from featpick.io.options import ReadOptions
from featpick.io.table import Cells
from featpick.phrases import listed

_CELL = rb'([A-Z]{1,3})([0-9]{1,9})"'
_DAY = 86_400_000  # milliseconds
_LONGEST_TIME = 20 * 365 * _DAY


def read_workbook(raw: bytes, options: ReadOptions, log: Log) -> Cells:
    try:
        _check_extent(raw)
        book = fastexcel.read_excel(raw)
        sheet = _choose_sheet(book, options.sheet)
        written, kinds = _grids(book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"The file is not a workbook, or it is damaged or has a password: {reason}"
        ) from None
    log.how.insert(0, f"sheet {shown(sheet)}")
    log.guessed["sheet"] = sheet
    grid = _unambiguous(written, kinds)
    if options.transpose:
        return transposed(grid, options, log)
    cut = find_cut(grid, options, log)
    kind_of = {column.name: column.drop_nulls().unique().to_list() for column in cut.of(kinds)}
    truths = {name for name, kind in kind_of.items() if kind == ["truth"]}
    numbers = {name for name, kind in kind_of.items() if kind == ["number"]}
    cells = cut.cells(grid)
    return replace(
        cells,
        # True numbers say nothing about the decimal mark of typed ones.
        frame=pl.DataFrame([canonical(c.cast(pl.Float64)) if c.name in numbers else c for c in cells.frame]),
        written=lambda: pl.DataFrame([c == "true" if c.name in truths else c for c in cut.of(written)]),
        typed=frozenset(name for name, kind in kind_of.items() if kind in (["text"], ["truth"])),
    )


def _check_extent(raw: bytes) -> None:
    """Refuse a sheet with one cell far out, for the whole rectangle would be laid out in memory."""
    if not raw.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    stated = re.findall(rb'<dimension ref="\w+:' + _CELL, part.read(4096))
                try:
                    _check_cells(stated)
                except InputError:
                    # The stated size includes cells that have only a format, and those cost nothing.
                    _check_cells(
                        re.findall(rb'<c r="' + _CELL + rb"[^>]*(?<!/)>", archive.read(name)) or stated
                    )


def _check_cells(cells: list[tuple[bytes, bytes]]) -> None:
    if cells:
        last = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
        limits.check_shape(max(int(row) for _, row in cells), width)


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None) -> str:
    names = book.sheet_names
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, start=1)}
        known = numbered | {name.strip().casefold(): name for name in names}
        if (name := known.get(wanted.strip().casefold())) is None:
            raise unknown_name("sheet", wanted, names)
        return name
    if len(names) > 1:
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
        filled = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height]
        # A sheet of one column or one row is a cover or a note.
        names = [sheet.name for sheet in [s for s in filled if min(s.height, s.width) > 1] or filled]
    if not names:
        raise InputError("The workbook is empty.")
    if len(names) > 1:
        fault = f"The workbook has several tables: {listed([*map(repr, names)], 20)}. Choose one with "
        raise InputError(fault, Option("sheet", names[0]), " or the like.")
    return names[0]


def _load(book: fastexcel.ExcelReader, sheet: str, dtype: Any) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()


def _unstacked(cells: pl.Series, height: int) -> pl.DataFrame:
    return pl.DataFrame({str(j): cells.slice(j * height, height) for j in range(len(cells) // height)})


def _grids(book: fastexcel.ExcelReader, sheet: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the cells as text, and what each is stored as: a number, a truth, a moment or text."""
    text = _load(book, sheet, "string")
    if text.is_empty():
        raise InputError(f"The sheet {shown(sheet)} is empty.")
    # Only a number or a truth can be had as a boolean, and only a moment as a duration.
    cells = stacked(text)
    numbers, truths, lengths = (
        stacked(_load(book, sheet, kind)) for kind in ("float", "boolean", "duration")
    )
    kinds = pl.select(
        pl.when(truths.is_not_null() & cells.is_in(["true", "false"])).then(pl.lit("truth"))
        .when(truths.is_not_null()).then(pl.lit("number"))
        .when(lengths.is_not_null()).then(pl.lit("moment"))
        .when(cells.is_not_null()).then(pl.lit("text"))
    ).to_series()  # fmt: skip
    # As text, fastexcel rounds a number to nine decimals, and spells out a huge one like a long code.
    inexact = (cells.cast(pl.Float64, strict=False) != numbers) | (numbers.abs() >= EXACT_WHOLE)
    cells = numbers.cast(pl.String).zip_with((inexact & (kinds == "number")).fill_null(False), cells)
    cells = cells.str.strip_suffix(" 00:00:00").zip_with(lengths.is_not_null(), cells)
    cells = _with_times(book, sheet, cells, lengths.dt.total_milliseconds(), text.width)
    return _unstacked(cells, text.height), _unstacked(kinds, text.height)


def _unambiguous(grid: pl.DataFrame, kinds: pl.DataFrame) -> pl.DataFrame:
    """Add a zero to a true number such as 1.234, which beside typed decimal commas would pass for 1234."""
    cells = stacked(grid)
    doubtful = cells.str.contains(r"^-?[0-9]{1,3}\.[0-9]{3}$") & (stacked(kinds) == "number")
    return _unstacked((cells + "0").zip_with(doubtful.fill_null(False), cells), grid.height)


def _with_times(
    book: fastexcel.ExcelReader, sheet: str, cells: pl.Series, milliseconds: pl.Series, width: int
) -> pl.Series:
    """Spell out times such as 06:00:00 and 31:00:00. As text they come as moments in 1900 or 1904."""
    is_time = by_column(milliseconds < _DAY, width)
    early = by_column(milliseconds < _LONGEST_TIME, width)
    unsure = early & ~is_time
    while unsure.any():
        # Only a cell's own format tells a duration from a date, so one cell of each column is asked.
        row = int(unsure.sum(axis=0).argmax())
        probe = book.load_sheet(sheet, header_row=None, skip_rows=row, n_rows=1, schema_sample_rows=1)
        timed = unsure[:, row] & [column.dtype == "duration" for column in probe.selected_columns]
        is_time[timed] = early[timed]
        unsure[np.flatnonzero(unsure[:, row])] = False
    if not is_time.any():
        return cells
    size, sign = milliseconds.abs(), (milliseconds < 0).replace_strict({True: "-", False: ""}, default="")
    rest = size.cast(pl.Datetime("ms")).dt.to_string(":%M:%S%.f")
    return (sign + (size // 3_600_000).cast(pl.String).str.zfill(2) + rest).zip_with(
        pl.Series(is_time.ravel()), cells
    )
