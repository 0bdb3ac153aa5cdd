"""Text columns that spell numbers: decimal commas, grouped digits, percent and currency signs."""

import re

import numpy as np
import polars as pl

from featpick.arrays import EXACT_WHOLE
from featpick.data.parsing.context import Conventions, Log, shown
from featpick.data.parsing.spelling import CURRENCY, GROUPING, MINUS, MISSING_NUMBER
from featpick.data.parsing.stacking import by_column, stacked
from featpick.errors import InputError, Option, either
from featpick.phrases import listed

_OTHER_MARK = {".": ",", ",": "."}
_SAME_SIGN = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}
_BOUND = r"^(?:[<>]=?|[≤≥])\s*"
FEW_CODES = 25
MIXED_UNITS = "Kept as text, as the units differ: {}. Write a column in one unit to have it read as numbers"


def read_numbers(
    columns: list[pl.Series], conventions: Conventions, marks: set[str], log: Log
) -> dict[str, pl.Series]:
    """Return those of `columns` that are numeric, as numbers.

    Each cell is read twice, with a decimal point and with a decimal comma. A cell that makes sense only
    one way is evidence for the cells of its column that make sense both ways, such as 1,234. Without such
    a cell, the columns that are plainly numbers decide. `marks` holds what others of them have proven.
    """
    if not columns:
        _note_marks(marks, "," in marks, conventions, log)
        return {}
    n_columns = len(columns)
    cells = stacked(columns).str.strip_chars()
    if (full_width := cells.str.contains("[\uff10-\uff19]").fill_null(False)).any():
        cells = cells.str.normalize("NFKC").zip_with(full_width, cells)
    if (is_bound := _bounds(cells, columns)).any():
        cells = cells.str.replace(_BOUND, "").zip_with(pl.Series(is_bound.ravel()), cells)
    point = comma = parse(cells, ".", conventions.thousands).to_numpy().reshape(n_columns, -1)
    if "," in (conventions.stated_mark, *marks) or cells.str.contains(r",|\.[0-9]{3}\.").any():
        comma = parse(cells, ",", conventions.thousands).to_numpy().reshape(n_columns, -1)
        if conventions.comma_separated and conventions.stated_mark != ",":
            # Here a point is a decimal point, unless the column itself has commas.
            has_commas = by_column(cells.str.contains(",", literal=True), n_columns).any(axis=1)
            has_point = by_column(cells.str.contains(".", literal=True), n_columns)
            comma = np.where(has_point & ~has_commas[:, None], np.nan, comma)
    values = np.where(np.isnan(point), comma, point)
    stray = np.isnan(values)
    stray[stray] = ~is_missing(cells.filter(stray.ravel())).to_numpy()

    numeric = _are_numeric(columns, values, stray, conventions, log)
    if comma is point:
        _note_marks(marks, False, conventions, log)
    else:
        plainly = numeric & _are_plainly_numbers(cells, stray)
        with_comma, unsettled = _decimal_commas(
            columns, point, comma, numeric, plainly, marks, conventions, log
        )
        numeric &= ~unsettled
        values = np.where(with_comma[:, None] & ~np.isnan(comma), comma, values)

    note_strays([columns[j].filter(stray[j]) for j in np.flatnonzero(numeric & stray.any(axis=1))], log)
    log.markers.update(
        cells.filter((np.isnan(values) & ~stray & numeric[:, None]).ravel()).drop_nulls().unique()
    )
    signed = by_column(cells.str.contains(f"%|{CURRENCY}"), n_columns) & ~stray
    mixed = []
    for j in np.flatnonzero(numeric & signed.any(axis=1)):
        if columns[j].name in conventions.numeric:
            continue
        signs = columns[j].filter(signed[j]).str.extract(f"%|{CURRENCY}", 0).unique(maintain_order=True)
        if signs.replace(_SAME_SIGN).n_unique() > 1:
            numeric[j] = False
            mixed.append(f"{shown(columns[j].name)} ({listed(signs.to_list(), 3)})")
        elif error := _mixed_scales(columns[j], values[j]):
            if conventions.needs(columns[j].name):
                raise error
            numeric[j] = False
    log.note_each(MIXED_UNITS, mixed)
    bounded = [shown(columns[j].name) for j in np.flatnonzero(numeric & is_bound.any(axis=1))]
    log.note_each("A bound such as <5 is read as the number itself: {}", bounded)
    with_signs = np.flatnonzero(numeric & signed.any(axis=1))
    log.note_each("Read without percent or currency signs: {}", [shown(columns[j].name) for j in with_signs])
    found = (_column(columns[j], values[j]) for j in np.flatnonzero(numeric))
    return {column.name: column for column in found if column is not None}


def _bounds(cells: pl.Series, columns: list[pl.Series]) -> np.ndarray:
    """Mark cells such as <0.5 among measurements. Among a few values, >3 is a label of its own."""
    is_bound = by_column(cells.str.contains(_BOUND), len(columns))
    for j in np.flatnonzero(is_bound.any(axis=1)):
        is_bound[j] &= columns[j].n_unique() > FEW_CODES
    return is_bound


def parse(cells: pl.Series, decimal: str, thousands: str | None = None) -> pl.Series:
    """Read cells with the given decimal mark; null where that makes no sense.

    >>> parse(pl.Series(["1.234,5", "(3 €)", "12,5%", "1.23"]), ",").to_list()
    [1234.5, -3.0, 12.5, None]
    """
    numbers = (cells if decimal == "." else _with_decimal_point(cells)).cast(pl.Float64, strict=False)
    rest = (numbers.is_null() & cells.is_not_null()).arg_true()
    if rest.is_empty():
        return numbers

    group = (
        "[" + GROUPING + _OTHER_MARK[decimal] + "".join(rf"\x{{{ord(c):x}}}" for c in thousands or "") + "]"
    )
    mark = re.escape(decimal)
    # Groups of two before the last are the Indian way: 12,34,567.
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|[0-9]+)"
    digits = rf"(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    sign, unit = f"[-+{MINUS}]", rf"(?:\s*(?:{CURRENCY}|%)\s*)?"
    amount = (
        rf"^(?:{sign}?{unit}{digits}{unit}|{unit}{sign}{digits}|{unit}\({unit}{digits}{unit}\)|{digits}-)$"
    )
    # A lone digit with a minus after it is a school grade.
    rest = rest.filter(cells.gather(rest).str.contains(amount) & ~cells.gather(rest).str.contains("^.-$"))
    spelled = cells.gather(rest)
    size = (
        spelled.str.replace_all(rf"{CURRENCY}|{group}|[%()\s]", "")
        .str.strip_chars(f"-+{MINUS}")
        .str.replace(",", ".", literal=True)
        .cast(pl.Float64, strict=False)
    )
    negative = spelled.str.contains(rf"^[^0-9]*[-({MINUS}]|-$")
    return numbers.scatter(rest, size * (1 - 2 * negative.cast(pl.Int8)))


def _with_decimal_point(cells: pl.Series) -> pl.Series:
    """Respell 1,5 as 1.5, and spoil the cells that had a point."""
    return cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)


def is_missing(cells: pl.Series) -> pl.Series:
    """Mark the cells that stand for "missing" among numbers or dates."""
    return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(MISSING_NUMBER)


def _are_numeric(
    columns: list[pl.Series], numbers: np.ndarray, stray: np.ndarray, conventions: Conventions, log: Log
) -> np.ndarray:
    n_numbers, n_strays = (~np.isnan(numbers)).sum(axis=1), stray.sum(axis=1)
    numeric = (n_numbers > 0) | np.array([not column.count() for column in columns])
    for j in np.flatnonzero(n_strays):
        numeric[j] = columns[j].name in conventions.numeric or _has_few_strays(
            numbers[j], columns[j].filter(stray[j])
        )
    mostly_numbers = np.flatnonzero(~numeric & (n_numbers > np.maximum(n_strays, FEW_CODES)))
    log.note_each(
        "Kept as text, as there are many words among the numbers: {}",
        [shown(columns[j].name) for j in mostly_numbers],
        Option("numeric", ...),
    )
    return numeric


def _has_few_strays(numbers: np.ndarray, strays: pl.Series) -> bool:
    """Tell slips in a numeric column from the labels of a column such as 1, 2, 3, "4+"."""
    numbers = numbers[~np.isnan(numbers)]
    share = len(strays) / (len(strays) + len(numbers))
    repeats = strays.unique_counts().to_numpy()
    if len(np.unique(numbers)) > FEW_CODES:
        return share <= 0.1 or (len(repeats) <= 3 and share <= 0.4)
    is_level = repeats.max() >= max(3, 0.02 * len(numbers)) and bool((numbers == np.round(numbers)).all())
    return not is_level and (share <= 0.1 or (len(strays) <= 3 and share <= 0.25))


def _are_plainly_numbers(cells: pl.Series, stray: np.ndarray) -> np.ndarray:
    """Mark the columns that may settle the decimal mark of others, unlike codes such as 008.45."""
    n_columns = len(stray)
    has_digit = by_column(cells.str.contains("[0-9]"), n_columns)
    is_code = (stray & has_digit) | by_column(cells.str.contains("^0[0-9]"), n_columns)
    # Amounts differ in size, so some have fewer groups of digits than others, or a shorter first one.
    in_groups = by_column(cells.str.contains(r"^[0-9]+([.,][0-9]{3}){2,}$"), n_columns)
    lengths = cells.str.len_bytes().to_numpy().reshape(n_columns, -1)
    of_one_length = np.where(has_digit, lengths, np.inf).min(axis=1) == np.where(has_digit, lengths, 0).max(
        axis=1
    )
    return ~is_code.any(axis=1) & ~(of_one_length & in_groups.any(axis=1))


def _decimal_commas(
    columns: list[pl.Series],
    point: np.ndarray,
    comma: np.ndarray,
    numeric: np.ndarray,
    plainly: np.ndarray,
    marks: set[str],
    conventions: Conventions,
    log: Log,
) -> tuple[np.ndarray, np.ndarray]:
    """Say for each column whether its decimal mark is the comma, and whether it has to stay text."""
    has_point, has_comma = ~np.isnan(point), ~np.isnan(comma)
    for_point = (np.isfinite(point) & ~has_comma).sum(axis=1) * numeric
    for_comma = (has_comma & ~has_point).sum(axis=1) * numeric
    stated, as_text = conventions.stated_mark, np.zeros(len(columns), bool)
    if for_point[plainly].any():
        marks = marks | {"."}
    if conventions.comma_separated and "." in marks and stated != ",":
        as_text = (for_comma > 0) & (for_point == 0)  # Beside decimal points, "1,2" is a list.
    if for_comma[plainly & ~as_text].any():
        marks = marks | {","}

    with_comma = (for_comma > for_point) & ~as_text
    doubtful = has_point & has_comma & (point != comma)
    for j in np.flatnonzero(numeric & doubtful.any(axis=1) & (for_comma == for_point)):
        row = int(doubtful[j].argmax())
        cell = columns[j][row].strip()
        if stated or len(marks) == 1:
            with_comma[j] = stated == "," if stated else "," in marks
        elif "," in cell and not (conventions.comma_separated or re.search("[$£]", cell)):
            as_text[j] = True
            if conventions.needs(columns[j].name):
                raise InputError(
                    f"{shown(cell)} in column {shown(columns[j].name)} "
                    f"could be {comma[j, row]:g} or {point[j, row]:g}. Pass ",
                    either(Option("decimal", ","), Option("decimal", ".")),
                    " to say which is the decimal mark.",
                )
    _note_marks(marks, "," in marks or bool(with_comma.any()), conventions, log)
    # Of the two readings of a doubtful cell, the larger takes its mark for a thousands separator.
    if (doubtful & ((np.abs(comma) > np.abs(point)) == with_comma[:, None]))[numeric & ~as_text].any():
        log.how.append("grouped thousands")
    return with_comma, as_text


def _note_marks(marks: set[str], any_commas: bool, conventions: Conventions, log: Log) -> None:
    if any_commas:
        log.how.append("decimal commas")
    # A guess is replayed as an option, and in a comma-separated file a stated comma would change the points.
    if len(marks) == 1 and not (conventions.stated_mark or (conventions.comma_separated and "," in marks)):
        (log.guessed["decimal"],) = marks


def _column(text: pl.Series, numbers: np.ndarray) -> pl.Series | None:
    """Return the column, or None if it holds codes too long for any number type."""
    if (np.abs(numbers) >= EXACT_WHOLE).any():
        digits = text.str.strip_chars().filter(~np.isnan(numbers))
        if digits.str.contains(r"^[-+]?[0-9]+$").all():
            exact = text.str.strip_chars().cast(pl.Int64, strict=False)
            if exact.count() == len(digits):
                return exact
            if (digits.str.len_bytes() > 15).all():
                return None
    return pl.Series(text.name, numbers, nan_to_null=True)


def note_strays(strays: list[pl.Series], log: Log) -> None:
    described = []
    for cells in strays:
        examples = listed([*map(shown, cells.unique(maintain_order=True))], 3)
        described.append(f"{len(cells):,} in {shown(cells.name)} ({examples})")
    log.note_each("Words among numbers or dates count as missing: {}", described, Option("text", ...))


def _mixed_scales(text: pl.Series, numbers: np.ndarray) -> InputError | None:
    """Return the error for 0.3 among percentages, as a sheet exports a cell that lost its format."""
    percent = text.str.contains("%").fill_null(False).to_numpy() & ~np.isnan(numbers)
    bare = ~percent & (np.abs(numbers) > 0)
    if percent.any() and bare.any() and np.abs(numbers[bare]).max() < 1 < np.median(np.abs(numbers[percent])):
        return InputError(
            f"Column {shown(text.name)} has {shown(text[int(bare.argmax())])} beside "
            f"{shown(text[int(percent.argmax())])}. Write them alike, or pass ",
            Option("numeric", text.name),
            " to read both as percentages.",
        )
    return None
