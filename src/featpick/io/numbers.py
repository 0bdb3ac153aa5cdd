"""Text columns that spell numbers: decimal commas, grouped digits, percent and currency signs."""

import re

import numpy as np
import polars as pl

from featpick.errors import InputError
from featpick.io.options import ReadOptions
from featpick.io.spelling import CURRENCY, GROUPING, MINUS, MISSING_NUMBER
from featpick.io.table import Log, listing, shown, stacked

EXACT_WHOLE = 2**53  # a float holds every whole number below this
_OTHER_MARK = {".": ",", ",": "."}
_FEW_CODES = 25


def read_numbers(
    columns: list[pl.Series], options: ReadOptions, log: Log, points_seen: bool
) -> dict[str, pl.Series]:
    """Return those of `columns` that are numeric, as numbers.

    Each cell is read twice, with a decimal point and with a decimal comma. A cell that makes sense only
    one way is evidence for the cells that make sense both ways, such as 1,234: first within its column,
    then across the file. `points_seen` says that other columns have decimal points.
    """
    if not columns:
        return {}
    shape = len(columns), len(columns[0])
    cells = stacked(columns).str.strip_chars()
    point = comma = parse(cells, ".", options.thousands).to_numpy().reshape(shape)
    if _stated_mark(options) == "," or cells.str.contains(r",|\.[0-9]{3}\.").any():
        comma = parse(cells, ",", options.thousands).to_numpy().reshape(shape)
    stray = np.isnan(point) & np.isnan(comma)
    stray[stray] = ~is_missing(cells.filter(stray.ravel())).to_numpy()

    either = np.where(np.isnan(point), comma, point)
    names = [column.name for column in columns]
    numeric = ~np.isnan(either).all(axis=1) | ~stray.any(axis=1)
    for j in np.flatnonzero(stray.any(axis=1)):
        numeric[j] = names[j] in options.numeric or _has_few_strays(either[j], columns[j].filter(stray[j]))
    mixed = ~numeric & ((~np.isnan(either)).sum(axis=1) > np.maximum(stray.sum(axis=1), _FEW_CODES))
    log.note_each(
        "Kept as text, as there are many words among the numbers: {} (--numeric).",
        [shown(names[j]) for j in np.flatnonzero(mixed)],
    )

    if comma is not point:
        with_comma = _decimal_commas(columns, point, comma, numeric, options, log, points_seen)
        either = np.where(with_comma[:, None] & ~np.isnan(comma), comma, either)
    note_strays(
        [(names[j], columns[j].filter(stray[j])) for j in np.flatnonzero(numeric & stray.any(axis=1))], log
    )
    _note_signs(cells, either, numeric, names, log)
    found = {names[j]: _column(columns[j], either[j]) for j in np.flatnonzero(numeric)}
    return {name: column for name, column in found.items() if column is not None}


def parse(cells: pl.Series, decimal: str, thousands: str | None = None) -> pl.Series:
    """Read cells with the given decimal mark; null where that makes no sense.

    >>> parse(pl.Series(["1.234,5", "(3 €)", "12,5%", "1.23"]), ",").to_list()
    [1234.5, -3.0, 12.5, None]
    """
    plain = (
        cells
        if decimal == "."
        else cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    )
    numbers = plain.cast(pl.Float64, strict=False)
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
    amount = rf"^(?:{sign}?{unit}{digits}{unit}|{unit}{sign}{digits}|{unit}\({unit}{digits}{unit}\))$"
    rest = rest.filter(cells.gather(rest).str.contains(amount))
    spelled = cells.gather(rest)
    size = (
        spelled.str.replace_all(rf"{CURRENCY}|{group}|[%()\s]", "")
        .str.strip_chars_start(f"-+{MINUS}")
        .str.replace(",", ".", literal=True)
        .cast(pl.Float64, strict=False)
    )
    negative = spelled.str.contains(rf"^[^0-9]*[-({MINUS}]")
    return numbers.scatter(rest, size * (1 - 2 * negative.cast(pl.Int8)))


def is_missing(cells: pl.Series) -> pl.Series:
    """Mark the cells that stand for "missing" among numbers or dates."""
    return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(MISSING_NUMBER)


def _has_few_strays(numbers: np.ndarray, strays: pl.Series) -> bool:
    """Tell slips in a numeric column from the labels of a column such as 1, 2, 3, "4+"."""
    numbers = numbers[~np.isnan(numbers)]
    share = len(strays) / (len(strays) + len(numbers))
    repeats = strays.unique_counts().to_numpy()
    if len(np.unique(numbers)) > _FEW_CODES:
        return share <= 0.1 or (len(repeats) <= 3 and share <= 0.4)
    is_level = repeats.max() >= max(3, 0.02 * len(numbers)) and bool((numbers == np.round(numbers)).all())
    return not is_level and (share <= 0.1 or (len(strays) <= 3 and share <= 0.25))


def _stated_mark(options: ReadOptions) -> str | None:
    return options.decimal or _OTHER_MARK.get(options.thousands or "")


def _decimal_commas(
    columns: list[pl.Series],
    point: np.ndarray,
    comma: np.ndarray,
    numeric: np.ndarray,
    options: ReadOptions,
    log: Log,
    points_seen: bool,
) -> np.ndarray:
    """Say for each column whether its decimal mark is the comma."""
    has_point, has_comma = ~np.isnan(point), ~np.isnan(comma)
    for_point = (has_point & ~has_comma & np.isfinite(point)).sum(axis=1) * numeric
    for_comma = (has_comma & ~has_point).sum(axis=1) * numeric
    doubtful = has_point & has_comma & (point != comma)
    points, commas = points_seen or for_point.any(), for_comma.any()

    with_comma = for_comma > for_point
    stated = _stated_mark(options)
    for j in np.flatnonzero(numeric & doubtful.any(axis=1) & (for_comma == for_point)):
        row = int(doubtful[j].argmax())
        cell = columns[j][row].strip()
        if stated or points != commas:
            with_comma[j] = stated == "," if stated else commas
        elif "," in cell and not (log.guessed.get("separator") == "," or re.search("[$£]", cell)):
            raise InputError(
                f"{shown(cell)} in column {shown(columns[j].name)} could be {comma[j, row]:g} or {point[j, row]:g}. "
                'Pass --decimal "," or --decimal "." to say which is the decimal mark.'
            )
    if with_comma.any():
        log.how.append("decimal commas")
    # Of the two readings of a doubtful cell, the larger takes its mark for a thousands separator.
    if (doubtful & ((np.abs(comma) > np.abs(point)) == with_comma[:, None]))[numeric].any():
        log.how.append("grouped thousands")
    if stated is None and points != commas:
        log.guessed["decimal"] = "," if commas else "."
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


def note_strays(strays: list[tuple[str, pl.Series]], log: Log) -> None:
    described = [
        f"{len(cells):,} in {shown(name)} ({listing([*map(shown, cells.unique(maintain_order=True))], 3)})"
        for name, cells in strays
    ]
    log.note_each(
        "Words among numbers or dates count as missing: {}. --text keeps a column as it is.", described
    )


def _note_signs(
    cells: pl.Series, numbers: np.ndarray, numeric: np.ndarray, names: list[str], log: Log
) -> None:
    signed = cells.str.contains(f"%|{CURRENCY}").fill_null(False).to_numpy().reshape(numbers.shape)
    found = np.flatnonzero(numeric & (signed & ~np.isnan(numbers)).any(axis=1))
    log.note_each("Read without their percent or currency signs: {}.", [shown(names[j]) for j in found])
