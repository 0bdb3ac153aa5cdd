"""Text columns that spell numbers: decimal commas, grouped digits, percent and currency signs."""

import re

import numpy as np
import polars as pl

from featpick.arrays import EXACT_WHOLE
from featpick.errors import InputError
from featpick.io.options import ReadOptions
from featpick.io.spelling import CURRENCY, GROUPING, MINUS, MISSING_NUMBER
from featpick.io.table import Log, shown, stacked
from featpick.phrases import listed

_OTHER_MARK = {".": ",", ",": "."}
_SAME_SIGN = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}
_BOUND = r"^(?:[<>]=?|[≤≥])\s*"
FEW_CODES = 25
MIXED_UNITS = "Kept as text, as the units differ: {}. Write a column in one unit to have it read as numbers."


def read_numbers(columns: list[pl.Series], options: ReadOptions, log: Log) -> dict[str, pl.Series]:
    """Return those of `columns` that are numeric, as numbers.

    Each cell is read twice, with a decimal point and with a decimal comma. A cell that makes sense only
    one way is evidence for the cells that make sense both ways, such as 1,234: first within its column,
    then across the file.
    """
    if not columns:
        return {}
    shape = len(columns), len(columns[0])
    cells = stacked(columns).str.strip_chars()
    if (full_width := cells.str.contains("[\uff10-\uff19]").fill_null(False)).any():
        cells = cells.str.normalize("NFKC").zip_with(full_width, cells)
    if (is_bound := _bounds(cells, columns)).any():
        cells = cells.str.replace(_BOUND, "").zip_with(pl.Series(is_bound.ravel()), cells)
    point = comma = parse(cells, ".", options.thousands).to_numpy().reshape(shape)
    if "," in (_stated_mark(options), log.decimal_seen) or cells.str.contains(r",|\.[0-9]{3}\.").any():
        comma = parse(cells, ",", options.thousands).to_numpy().reshape(shape)
    either = np.where(np.isnan(point), comma, point)
    stray = np.isnan(either)
    stray[stray] = ~is_missing(cells.filter(stray.ravel())).to_numpy()

    numeric = _are_numeric(columns, either, stray, options, log)
    if comma is not point:
        numeric &= ~_are_lists(point, comma, numeric, options, log)
        with_comma = _decimal_commas(columns, point, comma, numeric, options, log)
        either = np.where(with_comma[:, None] & ~np.isnan(comma), comma, either)

    note_strays([columns[j].filter(stray[j]) for j in np.flatnonzero(numeric & stray.any(axis=1))], log)
    _note_markers(cells.filter((np.isnan(either) & ~stray & numeric[:, None]).ravel()), log)
    signed = cells.str.contains(f"%|{CURRENCY}").fill_null(False).to_numpy().reshape(shape) & ~stray
    mixed = []
    for j in np.flatnonzero(numeric & signed.any(axis=1)):
        if columns[j].name not in options.numeric and log.needs(columns[j].name):
            _refuse_mixed_scales(columns[j], either[j])
            signs = columns[j].filter(signed[j]).str.extract(f"%|{CURRENCY}", 0).unique(maintain_order=True)
            if signs.replace(_SAME_SIGN).n_unique() > 1:
                numeric[j] = False
                mixed.append(f"{shown(columns[j].name)} ({listed(signs.to_list(), 3)})")
    log.note_each(MIXED_UNITS, mixed)
    bounded = [shown(columns[j].name) for j in np.flatnonzero(numeric & is_bound.any(axis=1))]
    log.note_each("A bound such as <5 is read as the number itself: {}.", bounded)
    with_signs = np.flatnonzero(numeric & signed.any(axis=1))
    log.note_each("Read without percent or currency signs: {}.", [shown(columns[j].name) for j in with_signs])
    found = (_column(columns[j], either[j]) for j in np.flatnonzero(numeric))
    return {column.name: column for column in found if column is not None}


def _bounds(cells: pl.Series, columns: list[pl.Series]) -> np.ndarray:
    """Mark cells such as <0.5 among measurements. Among a few values, >3 is a label of its own."""
    is_bound = cells.str.contains(_BOUND).fill_null(False).to_numpy(writable=True).reshape(len(columns), -1)
    for j in np.flatnonzero(is_bound.any(axis=1)):
        is_bound[j] &= columns[j].n_unique() > FEW_CODES
    return is_bound


def parse(cells: pl.Series, decimal: str, thousands: str | None = None) -> pl.Series:
    """Read cells with the given decimal mark; null where that makes no sense.

    >>> parse(pl.Series(["1.234,5", "(3 €)", "12,5%", "1.23"]), ",").to_list()
    [1234.5, -3.0, 12.5, None]
    """
    numbers = (cells if decimal == "." else with_decimal_point(cells)).cast(pl.Float64, strict=False)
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


def with_decimal_point(cells: pl.Series) -> pl.Series:
    """Respell 1,5 as 1.5, and spoil the cells that had a point."""
    return cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)


def is_missing(cells: pl.Series) -> pl.Series:
    """Mark the cells that stand for "missing" among numbers or dates."""
    return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(MISSING_NUMBER)


def _are_numeric(
    columns: list[pl.Series], numbers: np.ndarray, stray: np.ndarray, options: ReadOptions, log: Log
) -> np.ndarray:
    n_numbers, n_strays = (~np.isnan(numbers)).sum(axis=1), stray.sum(axis=1)
    numeric = (n_numbers > 0) | np.array([not column.count() for column in columns])
    for j in np.flatnonzero(n_strays):
        numeric[j] = columns[j].name in options.numeric or _has_few_strays(
            numbers[j], columns[j].filter(stray[j])
        )
    mostly_numbers = np.flatnonzero(~numeric & (n_numbers > np.maximum(n_strays, FEW_CODES)))
    log.note_each(
        "Kept as text, as there are many words among the numbers: {} (--numeric).",
        [shown(columns[j].name) for j in mostly_numbers],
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


def _stated_mark(options: ReadOptions) -> str | None:
    return options.decimal or _OTHER_MARK.get(options.thousands or "")


def _are_lists(
    point: np.ndarray, comma: np.ndarray, numeric: np.ndarray, options: ReadOptions, log: Log
) -> np.ndarray:
    """Mark columns of cells such as "1,2" in a file with commas between cells and points in its numbers."""
    has_points = (np.isfinite(point) & np.isnan(comma)).any(axis=1)
    has_commas = (np.isnan(point) & ~np.isnan(comma)).any(axis=1)
    points = log.decimal_seen == "." or (has_points & numeric).any()
    english = points and log.guessed.get("separator") == "," and _stated_mark(options) != ","
    return has_commas & ~has_points & bool(english)


def _decimal_commas(
    columns: list[pl.Series],
    point: np.ndarray,
    comma: np.ndarray,
    numeric: np.ndarray,
    options: ReadOptions,
    log: Log,
) -> np.ndarray:
    """Say for each column whether its decimal mark is the comma."""
    has_point, has_comma = ~np.isnan(point), ~np.isnan(comma)
    for_point = (has_point & ~has_comma & np.isfinite(point)).sum(axis=1) * numeric
    for_comma = (has_comma & ~has_point).sum(axis=1) * numeric
    doubtful = has_point & has_comma & (point != comma)
    points = bool(log.decimal_seen == "." or for_point.any())
    commas = bool(log.decimal_seen == "," or for_comma.any())

    with_comma = for_comma > for_point
    stated = _stated_mark(options)
    for j in np.flatnonzero(numeric & doubtful.any(axis=1) & (for_comma == for_point)):
        row = int(doubtful[j].argmax())
        cell = columns[j][row].strip()
        if stated or points != commas:
            with_comma[j] = stated == "," if stated else commas
        elif not log.needs(columns[j].name):
            continue
        elif "," in cell and not (log.guessed.get("separator") == "," or re.search("[$£]", cell)):
            raise InputError(
                f"{shown(cell)} in column {shown(columns[j].name)} "
                f"could be {comma[j, row]:g} or {point[j, row]:g}. "
                'Pass --decimal "," or --decimal "." to say which is the decimal mark.'
            )
    if with_comma.any():
        log.add_how("decimal commas")
    # Of the two readings of a doubtful cell, the larger takes its mark for a thousands separator.
    if (doubtful & ((np.abs(comma) > np.abs(point)) == with_comma[:, None]))[numeric].any():
        log.how.append("grouped thousands")
    if stated is None:
        log.guessed["decimal"] = None if points == commas else "," if commas else "."
    return with_comma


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


def _note_markers(cells: pl.Series, log: Log) -> None:
    if markers := [cell for cell in cells.unique().sort() if cell]:
        log.add_how(f"{' or '.join(markers[:5])} for missing")


def note_strays(strays: list[pl.Series], log: Log) -> None:
    described = []
    for cells in strays:
        examples = listed([*map(shown, cells.unique(maintain_order=True))], 3)
        described.append(f"{len(cells):,} in {shown(cells.name)} ({examples})")
    log.note_each(
        "Words among numbers or dates count as missing: {}. --text keeps a column as it is.", described
    )


def _refuse_mixed_scales(text: pl.Series, numbers: np.ndarray) -> None:
    """Stop at 0.3 among percentages, which is how a sheet exports a cell that lost its format."""
    percent = text.str.contains("%").fill_null(False).to_numpy() & ~np.isnan(numbers)
    bare = ~percent & (np.abs(numbers) > 0)
    if percent.any() and bare.any() and np.abs(numbers[bare]).max() < 1 < np.median(np.abs(numbers[percent])):
        raise InputError(
            f"Column {shown(text.name)} has {shown(text[int(bare.argmax())])} beside "
            f"{shown(text[int(percent.argmax())])}. Write them alike, or name the column in --numeric "
            "to read both as percentages."
        )
