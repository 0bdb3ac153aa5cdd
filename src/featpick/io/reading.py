"""The way from a file to a frame: bytes, format, cells, types, and labels from a second file."""

import logging
import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from featpick.data.parsing.context import Log
from featpick.errors import InputError, Option, unknown_name
from featpick.io import limits, source
from featpick.io.columns import assign_types, canonical
from featpick.io.destination import expanded
from featpick.io.grid import turn
from featpick.io.joining import join_labels
from featpick.io.options import ReadOptions, as_options
from featpick.io.table import Cells, SparseTable, Table
from featpick.phrases import counted

if TYPE_CHECKING:
    from featpick.data.named import NamedMatrix

# The module of each format. It is imported on first use, and has a function called read_<module>.
_MODULES = {"csv": "delimited", "xlsx": "workbook", "keel": "arff", "parquet": "arrow", "mat": "matlab"}
_MODULES |= dict.fromkeys(["spss", "stata", "sas"], "labelled")
_TURN_THEMSELVES = ("csv", "xlsx", "mat", "geo")
_NEED_A_FRAME = ("missing", "text", "transpose", "labels")
_SHARED_WITH_LABELS = ("decimal", "date_order", "latest_year", "missing", "merge_labels")


def read_table(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Read a table as people save it: separated text, a workbook, Parquet, or a format of the field.

    Notes on what was skipped, merged or counted as missing go to the ``featpick`` logger as warnings.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed; ``"-"`` is standard input.
    **options
        Any field of `ReadOptions`, such as ``sheet``, ``decimal`` or ``missing``, to override a guess.

    Returns
    -------
    polars.DataFrame
        The table. Without a header, its columns are called column_1, column_2, and so on.

    Raises
    ------
    InputError
        If the file is broken, ambiguous or too large. The message names the line or the option.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from featpick import read_table
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "prices.csv")
    ...     _ = path.write_text("item;price\\ntea;1,5\\ncake;n/a\\n")
    ...     read_table(path).rows()
    [('tea', 1.5), ('cake', None)]
    """
    table = load(path, as_options(options))
    for note in table.notes:
        logging.getLogger("featpick").warning(note)
    return table.frame


def load(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Read a file as `read_table` does, and return the frame with an account of how it was read."""
    table = load_compactly(path, options or ReadOptions())
    if not isinstance(table, SparseTable):
        return table
    if limits.is_too_sparse(table.frame):
        raise limits.too_many_zeros(table.frame, "It stays sparse as featpick.io.open_table(path).frame.")
    return densified(table, table.names)


def densified(table: SparseTable, names: Iterable[str]) -> Table:
    """Return those of the named columns that the table has, as a small file would give them."""
    known = set(table.names)
    cells = _spelled_out(table.frame, [name for name in dict.fromkeys(names) if name in known])
    account = {key: value for key, value in vars(table).items() if key != "frame"}
    return Table(assign_types(cells, ReadOptions(), Log()), cells.as_written, cells.typed, **account)


def _spelled_out(matrix: "NamedMatrix", names: list[str]) -> Cells:
    """A matrix has one type for all columns, so whole numbers are written back without their .0."""
    limits.check_shape(matrix.shape[0], len(names))
    frame, annotations = matrix.select(names), tuple(matrix.annotations.columns)
    return Cells(
        frame,
        written=lambda: pl.DataFrame([c if c.name in annotations else canonical(c) for c in frame]),
        labelled=frozenset(annotations),
        typed=frozenset(names),
        annotations=annotations,
    )


def load_compactly(
    path: str | os.PathLike[str], options: ReadOptions, needed: Collection[str] | None = None
) -> Table | SparseTable:
    """Read a file as `load` does, but leave a sparse matrix sparse. A small libsvm file is spelled out."""
    file, log = None if os.fspath(path) == "-" else expanded(path), Log()
    found = _read_cells(file, options, log)
    if not isinstance(found, Cells) and _stays_sparse(found, options, log):
        shape, annotations = (found.shape[0], len(found.all_names)), tuple(found.annotations.columns)
        return SparseTable(found, annotations=annotations, **_account(shape, file, options, log))
    cells: Cells = found if isinstance(found, Cells) else _spelled_out(found, found.all_names)
    if options.transpose and log.guessed["format"] not in _TURN_THEMSELVES:
        cells = turn(cells.frame.columns, cells.frame.cast(pl.String), options, log)
    frame = assign_types(cells, _with_guesses(options, log), log, needed)
    account = _account(frame.shape, file, options, log)
    table = Table(frame, cells.as_written, cells.typed, annotations=cells.annotations, **account)
    if options.labels is None:
        return table
    try:
        labels = load(
            options.labels, ReadOptions(**{name: getattr(options, name) for name in _SHARED_WITH_LABELS})
        )
    except InputError as error:
        raise InputError("In the labels file: ", error.message) from None
    return join_labels(table, labels)


def _stays_sparse(matrix: "NamedMatrix", options: ReadOptions, log: Log) -> bool:
    given = [name for name in _NEED_A_FRAME if getattr(options, name)]
    if log.guessed["format"] in _TURN_THEMSELVES and options.transpose:
        given.remove("transpose")
    if not limits.is_too_sparse(matrix):
        return not (given or options.numeric or log.guessed["format"] == "libsvm")
    if given:
        raise limits.too_many_zeros(matrix, "Without ", Option(given[0]), ", it stays sparse.")
    if unknown := set(options.numeric).difference(matrix.all_names):
        raise unknown_name("column", min(unknown), matrix.all_names)
    return True


def _read_cells(file: Path | None, options: ReadOptions, log: Log) -> "Cells | NamedMatrix":
    raw = source.read_bytes(file)
    format = options.format or source.binary_format(raw)
    if format not in source.BINARY_FORMATS:
        raw = source.as_utf8(raw, options.encoding, log)
    format = log.guessed["format"] = format or source.text_format(raw)
    if options.sheet is not None and format not in ("xlsx", "mat"):
        raise InputError(Option("sheet"), " is for workbooks and MATLAB files, and this file is neither.")
    module = _MODULES.get(format, format)
    read = getattr(import_module(f"featpick.io.{module}"), f"read_{module}")
    try:
        # SAS keeps its value labels in a second file.
        return read(raw, replace(options, format=format), log, *([file] if format == "sas" else []))
    except UnicodeDecodeError:
        raise source.wrong_encoding("UTF-8") from None


def _account(shape: tuple[int, int], file: Path | None, options: ReadOptions, log: Log) -> dict[str, Any]:
    return {
        "summary": f"{counted(shape[0], 'row')}, {counted(shape[1], 'column')}; {', '.join(log.how)}.",
        "notes": tuple(log.notes),
        "options": _with_guesses(options, log),
        "sources": (file,) if file else (),
    }


def _with_guesses(options: ReadOptions, log: Log) -> ReadOptions:
    return replace(
        options, **{name: guess for name, guess in log.guessed.items() if getattr(options, name) is None}
    )
