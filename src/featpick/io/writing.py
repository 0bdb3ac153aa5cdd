"""Write some columns of a table with the values that its file had."""

import io
import math
import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from featpick import memory
from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.numbers import parse
from featpick.data.parsing.spelling import FORMULA, MEASURE
from featpick.data.parsing.stacking import by_position
from featpick.errors import InputError, Option, unknown_name
from featpick.io.arrow import without_extensions
from featpick.io.destination import atomic_write, check_destination
from featpick.io.lossless import keeps_digits, typed_if_lossless
from featpick.io.reading import densified
from featpick.io.table import AnyTable, LazyTable, SparseTable
from featpick.phrases import counted

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_BYTES_A_SHEET_CELL = 300
_CELLS_A_BATCH = 1 << 20


def write_table(
    table: AnyTable,
    columns: Iterable[str],
    path: str | os.PathLike[str],
    *,
    escape_formulas: bool = True,
) -> tuple[str, ...]:
    """Write `columns` of `table` as CSV, TSV, Parquet or xlsx, by the suffix of `path`.

    Text goes to text untouched, and a CSV file keeps the separator of its input. Parquet and xlsx get the
    types that the input states, or else numbers and dates only where these lose nothing.

    Parameters
    ----------
    table : Table, LazyTable or SparseTable
        What `load` or `open_table` returned. Its source files are never overwritten. A `LazyTable` is
        written in pieces.
    columns : iterable of str
        The columns to write, in order.
    path : str or path
        The file appears whole or not at all.
    escape_formulas : bool, default True
        In CSV and TSV, put an apostrophe before text that a spreadsheet would run as a formula.

    Returns
    -------
    tuple of str
        Notes for the user.
    """
    check_destination(path, [*table.sources, "-"], table=True)
    suffix = Path(path).suffix.lower()
    frame = columns_as_written(table, columns, with_types=suffix in (".parquet", ".xlsx"))
    if suffix != ".parquet":
        frame = without_extensions(frame)
        if nested := [
            name for name, kind in frame.collect_schema().items() if kind.is_nested() or kind == pl.Binary
        ]:
            raise InputError(f"{shown(nested[0])} holds lists, records or bytes. Write Parquet.")
    log = Log()
    try:
        with atomic_write(path) as file:
            if suffix == ".parquet":
                frame.sink_parquet(file)
            elif suffix == ".xlsx":
                _write_workbook(frame, table.n_rows, file)
            else:
                own = table.options.separator if table.options.format == "csv" else None
                separator = "\t" if suffix == ".tsv" else own if own and own.isascii() else ","
                _write_text(frame, file, separator, escape_formulas, log)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The table cannot be copied: {str(error).splitlines()[0]}") from None
    return tuple(log.notes)


def columns_as_written(table: AnyTable, columns: Iterable[str], *, with_types: bool) -> pl.LazyFrame:
    """Return the file's own cells. `with_types` turns text into numbers or dates where that loses nothing."""
    names, positions = list(dict.fromkeys(columns)), {name: j for j, name in enumerate(table.names)}
    if not names:
        raise InputError("There are no columns to write.")
    for name in names:
        if name not in positions:
            raise unknown_name("column", name, positions)
    if isinstance(table, LazyTable):
        return table.stored.select(pl.nth([positions[name] for name in names]))
    if isinstance(table, SparseTable):
        table = densified(table, names)
    cells = list(map(table.written().get_column, names))
    if with_types:
        cells = [c if c.name in table.typed else typed_if_lossless(c, table.frame[c.name]) for c in cells]
    return pl.DataFrame(cells).lazy()


def _write_text(frame: pl.LazyFrame, file: BinaryIO, separator: str, escape: bool, log: Log) -> None:
    names, n_escaped = frame.collect_schema().names(), 0
    # An empty cell must show where it would be an empty line, or vanish in a run of spaces.
    empty = '""' if len(names) == 1 or separator == " " else ""

    def as_text(cells: pl.Series) -> pl.Series:
        nonlocal n_escaped
        if cells.dtype == pl.Duration:
            return cells.dt.to_string("iso")
        if not escape or cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return cells
        risky = _would_run(cells := cells.cast(pl.String))
        n_escaped += int(risky.sum())
        return ("'" + cells).zip_with(risky, cells)

    def write(batch: pl.DataFrame) -> None:
        # Without a separator in sight, only quotes keep a reader from splitting at a decimal comma.
        quoting: Any = "non_numeric" if len(names) == 1 and separator != "," else "necessary"
        batch.write_csv(
            file, separator=separator, include_header=False, null_value=empty, quote_style=quoting
        )

    # The header goes out as a row: escaping may make two names equal.
    write(pl.DataFrame([as_text(pl.Series(names)).to_list()], orient="row"))
    for batch in frame.collect_batches(chunk_size=max(1, _CELLS_A_BATCH // len(names))):
        write(by_position(map(as_text, batch)))
    if n_escaped:
        note = (
            f"Put an apostrophe before {counted(n_escaped, 'cell')} that a spreadsheet would run as a formula"
        )
        log.note(note, Option("escape_formulas", False))


def _would_run(cells: pl.Series) -> pl.Series:
    """Mark the text that a spreadsheet takes for a formula. A number is none, even with a unit: -2 °C."""
    risky = cells.str.contains(FORMULA).fill_null(False)
    if not risky.any():
        return risky
    bare = cells.str.strip_chars(" ").str.replace(MEASURE, "${1}")
    is_number = parse(bare, ".").is_not_null() | parse(bare, ",").is_not_null()
    # A plus before groups of digits starts a phone number, which a spreadsheet would try to add up.
    return risky & (~is_number | bare.str.contains(r"^\+.*[0-9] [0-9]"))


class _Exact(float):
    """XlsxWriter formats numbers with 16 digits, one too few to give every float back."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def _write_workbook(frame: pl.LazyFrame, n_rows: int, file: BinaryIO) -> None:
    import xlsxwriter

    width = frame.collect_schema().len()
    if n_rows >= _SHEET_ROWS or width > _SHEET_COLUMNS:
        limit = f"{_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns"
        raise InputError(f"A sheet holds {limit} of data. Write CSV or Parquet.")
    memory.require(_BYTES_A_SHEET_CELL * n_rows * width, "The workbook", "Write CSV or Parquet")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{time}"}) for time in ("", " hh:mm:ss"))
        for j, column in enumerate(frame.collect()):
            for i, value in enumerate([column.name, *_for_a_sheet(column)]):
                if isinstance(value, bool):
                    sheet.write_boolean(i, j, value)
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(i, j, _Exact(value))
                elif isinstance(value, date):
                    sheet.write_datetime(i, j, value, day if type(value) is date else moment)
                elif value is not None:
                    _write_string(sheet, i, j, str(value), column.name)
    file.write(content.getvalue())


def _for_a_sheet(column: pl.Series) -> pl.Series:
    """Return as text what a sheet cannot hold: over 15 digits, a zone, microseconds, a day before 1901."""
    dtype = column.dtype
    if dtype.is_integer():
        fits = (column.cast(pl.Float64).abs() < 1e15).all()
    elif dtype.is_decimal() or dtype.is_float():
        text = column.cast(pl.String)
        numbers = text.cast(pl.Float64).fill_nan(None)
        return numbers if dtype.is_float() or keeps_digits(text, numbers) else text
    elif isinstance(dtype, pl.Datetime):
        fits = (
            not dtype.time_zone and ((column.dt.year() > 1900) & (column.dt.nanosecond() % 10**6 == 0)).all()
        )
    else:
        fits = dtype != pl.Date or (column.dt.year() > 1900).all()
    return column if fits else column.cast(pl.String)


def _write_string(sheet: Any, row: int, column: int, text: str, name: str) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise InputError(f"A cell of {shown(name)} is too long for a sheet. Write CSV or Parquet.")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and copy it into the file unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
