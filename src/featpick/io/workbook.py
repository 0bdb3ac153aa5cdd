"""A sheet of a workbook becomes a grid of text, and from there is read like any other."""

import io
import re
import zipfile
import zlib

import fastexcel
import numpy as np
import polars as pl

from featpick.errors import InputError, unknown_name
from featpick.io import limits
from featpick.io.grid import from_grid
from featpick.io.options import ReadOptions
from featpick.io.table import Cells, Log, shown, stacked
from featpick.phrases import listed

_CELL = rb'([A-Z]{1,3})([0-9]{1,9})"'


def read_workbook(raw: bytes, options: ReadOptions, log: Log) -> Cells:
    try:
        _check_extent(raw)
        book = fastexcel.read_excel(raw)
        sheet = _choose_sheet(book, options.sheet)
        grid = _grid(book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"The file is not a workbook, or it is damaged or has a password: {reason}"
        ) from None
    log.how.insert(0, f"sheet {shown(sheet)}")
    log.guessed["sheet"] = sheet
    return from_grid(grid, options, log)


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
        raise InputError(
            f"The workbook has several tables: {listed([*map(repr, names)], 20)}. Choose one with --sheet."
        )
    return names[0]


def _grid(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if text.is_empty():
        raise InputError(f"The sheet {shown(sheet)} is empty.")
    # As text, fastexcel rounds numbers to nine decimals; as floats, it loses the zeros of a code like 007.
    exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    cells, numbers = stacked(text.get_columns()), stacked(exact.get_columns())
    rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    cells = numbers.cast(pl.String).zip_with(rounded, cells)
    if cells.str.contains("^[^A-Za-z]*[0-9],[0-9]").any():
        # Beside typed decimal commas, a true number 1.234 must not look like grouped thousands.
        # Only true numbers, and no text, can be had as dates.
        stored = stacked(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="datetime").to_polars())
        doubtful = stored.is_not_null() & cells.str.contains(r"^-?[0-9]{1,3}\.[0-9]{3}$").fill_null(False)
        cells = (cells + "0").zip_with(doubtful, cells)
    cells = _with_durations(book, sheet, cells, text.height)
    # A time of day is stored as a moment of day zero, and a date as its midnight.
    cells = cells.str.replace(r"^1899-12-3[01] ([0-9:.]+)$|^([0-9-]{10}) 00:00:00$", "${1}${2}")
    return pl.DataFrame({str(j): cells.slice(j * text.height, text.height) for j in range(text.width)})


def _with_durations(book: fastexcel.ExcelReader, sheet: str, cells: pl.Series, height: int) -> pl.Series:
    """Spell out lengths of time such as 31:00:00, which as text come as moments near the year 1900."""
    early = cells.str.contains("^(189|19[01])[0-9]-[0-9-]{5} [0-9:.]+$").fill_null(False)
    unsure = (early & ~cells.str.starts_with("1899-12-31")).to_numpy().reshape(-1, height).copy()
    timed = np.zeros(len(unsure), bool)
    while unsure.any():
        # Only a cell's own format tells a duration from a date, so one cell of each column is asked.
        row = int(unsure.sum(axis=0).argmax())
        probe = book.load_sheet(sheet, header_row=None, skip_rows=row, n_rows=1, schema_sample_rows=1)
        timed |= unsure[:, row] & [column.dtype == "duration" for column in probe.selected_columns]
        unsure[np.flatnonzero(unsure[:, row])] = False
    if not timed.any():
        return cells
    lengths = stacked(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="duration").to_polars())
    size = lengths.dt.total_milliseconds().abs()
    sign = (lengths.dt.total_milliseconds() < 0).replace_strict({True: "-", False: ""}, default="")
    rest = size.cast(pl.Datetime("ms")).dt.to_string(":%M:%S%.f")
    spelled = sign + (size // 3_600_000).cast(pl.String) + rest
    return spelled.zip_with(early & size.is_not_null() & pl.Series(timed.repeat(height)), cells)
