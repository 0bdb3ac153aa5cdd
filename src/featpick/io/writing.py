"""Write some columns of a table with the values that its file had."""

import io
import os
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from featpick import memory
from featpick.errors import InputError, unknown_name
from featpick.io.destination import atomic_write, check_destination
from featpick.io.lazy import AnyTable, LazyTable
from featpick.io.numbers import is_missing, parse
from featpick.io.reading import densified
from featpick.io.spelling import CLOCK, CODE, FORMULA, HAS_UNIT
from featpick.io.table import SparseTable, by_position, shown
from featpick.phrases import counted

# A number type would also drop a unit, or the plus of a phone number.
_CODE = rf"{CODE}|{CLOCK}|{HAS_UNIT}|^\+[0-9]{{7,}}$"
_AROUND_NUMBER = r"(?s)^(.*?)([.,]?[0-9]+(?:[^0-9A-Za-z][0-9]+)*(?:[eE][-+]?[0-9]+)?)(.*)$"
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

    Cells keep what reading took from them: leading zeros, stray words, codes for "missing", the case
    of labels. Only decimal commas and thousands separators are respelled.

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
    names = list(dict.fromkeys(columns))
    if isinstance(table, SparseTable):
        table = densified(table, names)
    known = table.frame.collect_schema()
    if not names:
        raise InputError("There are no columns to write.")
    for name in names:
        if name not in known:
            raise unknown_name("column", name, known)
    suffix = Path(path).suffix.lower()
    separator = "\t" if suffix == ".tsv" else ","
    if isinstance(table, LazyTable):
        positions = {name: j for j, name in enumerate(known)}
        frame = table.frame.select(pl.nth([positions[name] for name in names]))
        with atomic_write(path) as file:
            return _stream(frame, table.n_rows, file, suffix, separator, escape_formulas)
    written = table.written()
    pairs = [(table.frame.get_column(name), written.get_column(name)) for name in names]
    with atomic_write(path) as file:
        if suffix == ".parquet":
            pl.DataFrame([_typed(*pair) for pair in pairs]).write_parquet(file)
        elif suffix == ".xlsx":
            _write_workbook([_typed(*pair) for pair in pairs], [read for read, _ in pairs], file)
        else:
            cells = [_respelled(*pair) for pair in pairs]
            return _write_text(names, [cells], file, separator, escape_formulas, [read for read, _ in pairs])
    return ()


def _stream(
    frame: pl.LazyFrame, n_rows: int, file: BinaryIO, suffix: str, separator: str, escape: bool
) -> tuple[str, ...]:
    schema = frame.collect_schema()
    nested = [name for name, dtype in schema.items() if dtype.is_nested() or dtype == pl.Binary]
    if nested and suffix != ".parquet":
        raise InputError(f"{shown(nested[0])} holds lists, records or bytes. Write Parquet.")
    try:
        if suffix == ".parquet":
            frame.sink_parquet(file)
        elif suffix == ".xlsx":
            _check_sheet(n_rows, len(schema))
            memory.require(_BYTES_A_SHEET_CELL * n_rows * len(schema), "The workbook", "Write CSV or Parquet")
            columns = frame.collect().get_columns()
            _write_workbook(columns, columns, file)
        else:
            batches = frame.collect_batches(chunk_size=max(1, _CELLS_A_BATCH // len(schema)))
            return _write_text(
                schema.names(), map(pl.DataFrame.get_columns, batches), file, separator, escape
            )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The table cannot be copied: {str(error).splitlines()[0]}") from None
    return ()


def _respelled(read: pl.Series, written: pl.Series) -> pl.Series:
    """Return the cells as written, but with plain numbers for those like 1.234,5."""
    if written.dtype != pl.String or not read.dtype.is_numeric():
        return written
    cells = written.str.strip_chars().replace("", None)
    as_is = read.is_null() | cells.cast(pl.Float64, strict=False).eq_missing(read)
    if as_is.all():
        return cells
    as_is |= cells.str.contains(CLOCK).fill_null(False)
    plain = read.cast(pl.String)
    if (marked := ~as_is & cells.str.contains(rf"{HAS_UNIT}|^\+").fill_null(False)).any():
        plain = _respelled_within(cells, read).zip_with(marked, plain)
    return cells.zip_with(as_is, plain)


def _respelled_within(cells: pl.Series, read: pl.Series) -> pl.Series:
    """Respell the digits, and leave the sign and the unit around them.

    >>> _respelled_within(pl.Series(["1.200 €", "-1,250 kg"]), pl.Series([1200.0, -1.25])).to_list()
    ['1200 €', '-1.250 kg']
    """
    before, digits, after = cells.str.extract_groups(_AROUND_NUMBER).struct.unnest()
    by_point = digits.str.replace_all("[^-+0-9eE.]", "")
    by_comma = digits.str.replace_all("[^-+0-9eE,]", "").str.replace(",", ".", literal=True)
    has_point = by_point.cast(pl.Float64, strict=False).eq_missing(read.cast(pl.Float64).abs())
    return before + by_point.zip_with(has_point, by_comma) + after


def _typed(read: pl.Series, written: pl.Series) -> pl.Series:
    """Return numbers or dates if that loses nothing, else text."""
    cells = _respelled(read, written)
    if cells.dtype != pl.String or read.dtype == pl.String:
        return cells
    if read.dtype.is_numeric():
        if cells.str.contains(_CODE).any():
            return cells
        # Codes that the user called missing come back.
        read = read.zip_with(read.is_not_null(), cells.cast(read.dtype, strict=False))
    return cells if (read.is_null() & ~is_missing(cells)).any() else read


def _as_text_cells(
    columns: list[pl.Series], escape: bool, as_read: Sequence[pl.Series] = ()
) -> tuple[list[pl.Series], int]:
    """Return the columns ready for a text file, and how many of their cells were escaped."""
    parts = [c.cast(pl.String) if c.dtype in (pl.Categorical, pl.Enum) else c for c in columns]
    n_escaped = 0
    for position, cells in enumerate(parts):
        if cells.dtype == pl.Duration:
            parts[position] = cells.dt.to_string("iso")
        elif (
            escape
            and cells.dtype == pl.String
            and (risky := cells.str.contains(FORMULA).fill_null(False)).any()
        ):
            risky &= (parse(cells, ".").is_null() & parse(cells, ",").is_null()) | cells.str.contains(
                "[0-9] [0-9]"
            )
            if as_read and as_read[position].dtype.is_numeric():
                # A unit is one word, so -2 °C cannot call anything. -2+cmd was not read as a number.
                risky &= as_read[position].is_null()
            parts[position] = ("'" + cells).zip_with(risky, cells)
            n_escaped += int(risky.sum())
    return parts, n_escaped


def _write_text(
    names: list[str],
    batches: Iterable[list[pl.Series]],
    file: BinaryIO,
    separator: str,
    escape: bool,
    as_read: Sequence[pl.Series] = (),
) -> tuple[str, ...]:
    (header,), n_escaped = _as_text_cells([pl.Series(names)], escape)
    # The header goes out as a row: escaping may make two names equal.
    pl.DataFrame([header.to_list()], orient="row").write_csv(file, separator=separator, include_header=False)
    for columns in batches:
        cells, n_more = _as_text_cells(columns, escape, as_read)
        n_escaped += n_more
        by_position(cells).write_csv(
            file, separator=separator, include_header=False, null_value='""' if len(names) == 1 else ""
        )
    if not n_escaped:
        return ()
    return (
        f"Put an apostrophe before {counted(n_escaped, 'cell')} that a spreadsheet would run as a formula "
        "(--no-escape-formulas).",
    )


class _Exact(float):
    """XlsxWriter formats numbers with 16 digits, one too few to give every float back."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def _check_sheet(n_rows: int, n_columns: int) -> None:
    if n_rows >= _SHEET_ROWS or n_columns > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns of data. "
            "Write CSV or Parquet."
        )


def _write_workbook(columns: list[pl.Series], as_read: list[pl.Series], file: BinaryIO) -> None:
    import xlsxwriter

    _check_sheet(len(columns[0]), len(columns))
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{time}"}) for time in ("", " hh:mm:ss"))
        for j, (column, read) in enumerate(zip(columns, as_read, strict=True)):
            for i, value in enumerate([column.name, *_sheet_values(column, read)]):
                if isinstance(value, bool):
                    sheet.write_boolean(i, j, value)
                elif isinstance(value, int | float) and abs(value) < (
                    1e15 if isinstance(value, int) else 1e308
                ):
                    sheet.write_number(i, j, _Exact(value))
                elif isinstance(value, date) and value.year > 1900:
                    sheet.write_datetime(i, j, value, day if type(value) is date else moment)
                elif value is not None:
                    _write_string(sheet, i, j, str(value), column.name)
    file.write(content.getvalue())


def _sheet_values(column: pl.Series, read: pl.Series) -> list[Any]:
    """Return Python values. A sheet can hold numbers and words in one column."""
    if column.dtype.is_float() or column.dtype.is_decimal():
        return column.cast(pl.Float64).fill_nan(None).to_list()
    if column.dtype == pl.Datetime:
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_list()
    if column.dtype != pl.String or read.dtype == pl.String:
        return column.to_list()
    if read.dtype.is_numeric() and column.str.contains(_CODE).any():
        return column.to_list()
    return [cell if value is None else value for cell, value in zip(column, read, strict=True)]


def _write_string(sheet: Any, row: int, column: int, text: str, name: str) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise InputError(f"A cell of {shown(name)} is too long for a sheet. Write CSV or Parquet.")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and copy it into the file unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
