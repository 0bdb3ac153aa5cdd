"""The way from a file to a frame: bytes, format, cells, types, and labels from a second file."""

import logging
import os
from dataclasses import fields, replace
from typing import Any

import polars as pl

from featpick.errors import InputError, unknown_name
from featpick.io import source
from featpick.io.arff import read_arff
from featpick.io.columns import assign_types
from featpick.io.delimited import read_delimited
from featpick.io.destination import expanded
from featpick.io.grid import turn
from featpick.io.joining import join_labels
from featpick.io.libsvm import read_libsvm
from featpick.io.options import ReadOptions
from featpick.io.parquet import read_parquet
from featpick.io.table import Cells, Log, Table
from featpick.io.workbook import read_workbook
from featpick.phrases import counted

_READERS = {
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
    options = options or ReadOptions()
    file = None if os.fspath(path) == "-" else expanded(path)
    log = Log()
    cells = _read_cells(source.read_bytes(file), options, log)
    frame = assign_types(cells, _with_guesses(options, log), log)
    table = Table(
        frame=frame,
        summary=f"{counted(frame.height, 'row')}, {counted(frame.width, 'column')}; {', '.join(log.how)}.",
        notes=tuple(log.notes),
        options=_with_guesses(options, log),
        sources=(file,) if file else (),
        written=cells.as_written,
    )
    if options.labels is None:
        return table
    shared = {name: getattr(options, name) for name in ("decimal", "date_order", "missing", "merge_labels")}
    try:
        labels = load(options.labels, ReadOptions(**shared))
    except InputError as error:
        raise InputError(f"In the labels file: {error}") from None
    return join_labels(table, labels)


def _read_cells(raw: bytes, options: ReadOptions, log: Log) -> Cells:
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
    if options.transpose and format not in ("csv", "xlsx"):
        return turn(cells.frame.columns, cells.frame.cast(pl.String), options, log)
    return cells


def _with_guesses(options: ReadOptions, log: Log) -> ReadOptions:
    guesses = {name: value for name, value in log.guessed.items() if getattr(options, name) is None}
    if options.thousands in (".", ","):
        guesses.pop("decimal", None)
    return replace(options, **guesses)
