"""The way from a file to a frame: bytes, format, cells, types, and labels from a second file."""

import logging
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from featpick.errors import InputError, unknown_name
from featpick.io import limits, source
from featpick.io.arff import read_arff
from featpick.io.columns import assign_types
from featpick.io.delimited import read_delimited
from featpick.io.destination import expanded
from featpick.io.grid import turn
from featpick.io.joining import join_labels
from featpick.io.libsvm import cells_of, read_libsvm
from featpick.io.options import ReadOptions
from featpick.io.parquet import read_parquet
from featpick.io.table import Cells, Log, SparseTable, Table
from featpick.io.workbook import read_workbook
from featpick.phrases import counted

if TYPE_CHECKING:
    from featpick.io.sparse import NamedMatrix

_READERS: dict[str, Callable[[bytes, ReadOptions, Log], "Cells | NamedMatrix"]] = {
    "csv": read_delimited,
    "xlsx": read_workbook,
    "parquet": read_parquet,
    "arff": read_arff,
    "keel": read_arff,
    "libsvm": read_libsvm,
}


def read_table(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Read a CSV, Parquet, xlsx, ARFF, KEEL or libsvm file as people save them.

    Notes on what was skipped, merged or counted as missing go to the ``featpick`` logger as warnings.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed; ``"-"`` is standard input.
    **options
        Any field of `ReadOptions`, to override a guess.

    Returns
    -------
    polars.DataFrame
        Without a header, the columns are called column_1, column_2, ...

    Raises
    ------
    InputError
        If the file is broken, ambiguous or too large. The message names the line or the option.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "prices.csv"
    >>> _ = path.write_text("item;price\\ntea;1,5\\ncake;n/a\\n")
    >>> read_table(path).rows()
    [('tea', 1.5), ('cake', None)]
    """
    known = [field.name for field in fields(ReadOptions)]
    for name in options:
        if name not in known:
            raise unknown_name("option", name, known)
    table = load(path, ReadOptions(**options))
    for note in table.notes:
        logging.getLogger("featpick").warning(note)
    return table.frame


def load(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Read a file as `read_table` does, and return the frame with an account of how it was read."""
    table = load_compactly(path, options or ReadOptions())
    if isinstance(table, SparseTable):
        way_forward = "It stays sparse as featpick.io.open_table(path).frame"
        n_rows, n_columns = table.frame.shape
        raise limits.too_many_zeros(n_rows, n_columns, table.frame[:, 1:].nnz, way_forward)
    return table


def densified(table: SparseTable, names: Iterable[str]) -> Table:
    """Return those of the named columns that the table has, as a small file would give them."""
    known = set(table.frame.columns)
    present = [name for name in dict.fromkeys(names) if name in known]
    limits.check_shape(table.frame.shape[0], len(present))
    cells = cells_of(table.frame, present)
    frame = assign_types(cells, ReadOptions(), Log())
    return Table(frame, table.summary, table.notes, table.options, table.sources, cells.as_written)


def load_compactly(
    path: str | os.PathLike[str], options: ReadOptions, needed: Collection[str] | None = None
) -> Table | SparseTable:
    """Read a file as `load` does, but leave a libsvm file sparse if it has too many zeros."""
    file = None if os.fspath(path) == "-" else expanded(path)
    log, sources = Log(needed=needed), (file,) if file else ()
    cells = _read_cells(source.read_bytes(file), options, log)
    if not isinstance(cells, Cells):
        return SparseTable(cells, *_account(cells.shape, options, log), sources)
    frame = assign_types(cells, _with_guesses(options, log), log)
    table = Table(frame, *_account(frame.shape, options, log), sources, cells.as_written)
    if options.labels is None:
        return table
    shared = {name: getattr(options, name) for name in ("decimal", "date_order", "missing", "merge_labels")}
    try:
        labels = load(options.labels, ReadOptions(**shared))
    except InputError as error:
        raise InputError(f"In the labels file: {error}") from None
    return join_labels(table, labels)


def _read_cells(raw: bytes, options: ReadOptions, log: Log) -> "Cells | NamedMatrix":
    format = options.format or source.binary_format(raw)
    if format not in ("parquet", "xlsx"):
        raw = source.as_utf8(raw, options.encoding, log)
    format = log.guessed["format"] = format or source.text_format(raw)
    if options.sheet is not None and format != "xlsx":
        raise InputError("--sheet is for workbooks, and this file is not one.")
    try:
        cells = _READERS[format](raw, options, log)
    except UnicodeDecodeError:
        raise source.wrong_encoding("UTF-8") from None
    if options.transpose and isinstance(cells, Cells) and format not in ("csv", "xlsx"):
        return turn(cells.frame.columns, cells.frame.cast(pl.String), options, log)
    return cells


def _account(
    shape: tuple[int, int], options: ReadOptions, log: Log
) -> tuple[str, tuple[str, ...], ReadOptions]:
    """Return a table's summary, notes and options."""
    summary = f"{counted(shape[0], 'row')}, {counted(shape[1], 'column')}; {', '.join(log.how)}."
    return summary, tuple(log.notes), _with_guesses(options, log)


def _with_guesses(options: ReadOptions, log: Log) -> ReadOptions:
    guesses = {name: value for name, value in log.guessed.items() if getattr(options, name) is None}
    if options.thousands in (".", ","):
        guesses.pop("decimal", None)
    return replace(options, **guesses)
