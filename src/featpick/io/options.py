"""The options that override the reader's guesses. The command line imports this: keep it light."""

import os
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from featpick.data.parsing.context import DateOrder
from featpick.errors import InputError, Option, unknown_name

Format = Literal[
    "csv", "xlsx", "parquet", "arrow", "arff", "keel", "libsvm", "spss", "stata", "sas", "h5ad", "mat", "geo"
]
BrokenRows = Literal["stop", "skip", "pad"]

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left unset is worked out from the file.

    Parameters
    ----------
    format
        The kind of file; csv stands for any separated text.
    encoding
        The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    separator
        What stands between cells: one character, or comma, semicolon, tab, bar or space.
    quote
        The character around cells that hold a separator, or "none".
    sheet
        The sheet of a workbook: its name, or its number from 1. In a MATLAB file, the name of the matrix.
    skip_rows
        The number of lines above the column names, or above the data if there are none.
    header
        Whether the table starts with column names. Without, they are column_1, column_2, ...
    header_rows
        The number of rows from the names to the data: 2 if a row of units follows the names.
    skip_footer
        The number of rows of totals or remarks below the data.
    broken_rows
        What to do with a row of the wrong length: stop, skip it, or pad a short one with blanks.
    decimal
        The decimal mark, "." or ",". It settles numbers such as 1,234.
    thousands
        The character between groups of digits.
    date_order
        The order of day, month and year in dates such as 01/02/2024.
    latest_year
        The last year that a two-digit year can stand for. With 2030, 68 is 1968.
    missing
        A cell value that means "missing"; repeat it for more. In text columns they replace the usual ones.
    text
        A column to keep as text, whatever it looks like; repeat it for more.
    numeric
        A column to read as numbers, with its words as missing; repeat it for more.
    merge_labels
        Whether labels that differ only in case, spacing or a final period are one label.
    first_index
        The index of the first feature in a libsvm file: 0 or 1.
    transpose
        Whether the file has a feature in each row and a sample in each column.
    skip_text_columns
        In a file that is transposed, leave out the columns of text between or after the samples.
    labels
        A second file with more columns, such as the target. Rows are matched by id.
    labels_id
        The id column of the labels file.

    Examples
    --------
    >>> ReadOptions(separator="semicolon", missing=["-999"]).missing
    ('-999',)
    """

    format: Format | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    header_rows: int | None = None
    skip_footer: int | None = None
    broken_rows: BrokenRows = "stop"
    decimal: str | None = None
    thousands: str | None = None
    date_order: DateOrder | None = None
    latest_year: int | None = None
    missing: tuple[str, ...] | None = None
    text: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    merge_labels: bool | None = None
    first_index: Literal[0, 1] | None = None
    transpose: bool | None = None
    skip_text_columns: bool = False
    labels: str | None = None
    labels_id: str | None = None

    def __post_init__(self) -> None:
        self._respell()
        self._check()

    def _respell(self) -> None:
        """Accept what callers and JSON hand over: lists, lone values, paths, names of separators."""
        for name in ("missing", "text", "numeric"):
            if (given := getattr(self, name)) is not None:
                values = [given] if isinstance(given, str | int | float) else given
                object.__setattr__(self, name, tuple(map(str, values)))
        if self.separator is not None:
            object.__setattr__(
                self, "separator", {**SEPARATORS, r"\t": "\t"}.get(self.separator, self.separator)
            )
        if self.sheet is not None:
            object.__setattr__(self, "sheet", str(self.sheet))
        if self.labels is not None:
            object.__setattr__(self, "labels", os.fspath(self.labels))

    def _check(self) -> None:
        choices = {
            "format": get_args(Format),
            "date_order": get_args(DateOrder),
            "broken_rows": get_args(BrokenRows),
            "decimal": (".", ","),
        }
        for name, known in choices.items():
            if getattr(self, name) not in (None, *known):
                raise unknown_name(Option(name), getattr(self, name), known)
        if self.first_index not in (None, 0, 1):
            raise InputError(Option("first_index"), f" must be 0 or 1, not {self.first_index!r}.")
        for name, least in (("skip_rows", 0), ("skip_footer", 0), ("header_rows", 1), ("latest_year", 1100)):
            if (count := getattr(self, name)) is not None and (not isinstance(count, int) or count < least):
                raise InputError(Option(name), f" must be a whole number of at least {least}, not {count!r}.")
        if (self.latest_year or 0) > 9999:
            raise InputError(Option("latest_year"), f" must have four digits, not {self.latest_year}.")
        for name in ("separator", "quote", "thousands"):
            mark = getattr(self, name)
            if mark is None or (name, mark) == ("quote", "none"):
                continue
            if len(mark) != 1 or mark.isalnum() or mark in "\r\n":
                raise InputError(Option(name), f" must be one character such as a comma, not {mark!r}.")
        if self.decimal is not None and self.decimal == self.thousands:
            raise InputError(Option("decimal"), " and ", Option("thousands"), " must differ.")
        if both := [name for name in self.text if name in self.numeric]:
            raise InputError(
                f"{both[0]!r} cannot be in both ", Option("text"), " and ", Option("numeric"), "."
            )
        if self.labels_id is not None and self.labels is None:
            raise InputError(Option("labels_id"), " needs a second file in ", Option("labels"), ".")


def as_options(given: dict[str, Any]) -> ReadOptions:
    """Return keyword arguments as options, with a hint for one that is misspelled."""
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in given if name not in known]:
        raise unknown_name("option", unknown[0], known)
    return ReadOptions(**given)


def changed(options: Any) -> dict[str, Any]:
    """Return the fields of a set of options that differ from their defaults."""
    values = ((field, getattr(options, field.name)) for field in fields(options))
    return {field.name: value for field, value in values if value != field.default}
