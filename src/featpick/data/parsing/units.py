"""Text columns of numbers with a unit, such as 70.5 kg."""

import re

import polars as pl

from featpick.data.parsing.context import Conventions, Log, shown
from featpick.data.parsing.numbers import MIXED_UNITS
from featpick.data.parsing.spelling import KNOWN_UNIT, MEASURE, is_number
from featpick.phrases import listed

_is_known = re.compile(KNOWN_UNIT).fullmatch


def without_units(
    columns: list[pl.Series], conventions: Conventions, log: Log
) -> dict[str, tuple[pl.Series, str]]:
    """Return, for each column that has one unit throughout, its cells without the unit, and the unit.

    >>> cells, unit = without_units([pl.Series("age", ["1 year", "2 years"])], Conventions(), Log())["age"]
    >>> cells.to_list(), unit
    (['1', '2'], 'year')
    """
    found, mixed = {}, []
    for column in columns:
        cells = column.str.strip_chars()
        numbers, spelled = cells.str.extract(MEASURE, 1), cells.str.extract(MEASURE, 2).str.strip_chars()
        units = spelled.drop_nulls().unique(maintain_order=True).to_list()
        if not units or units[0].lower() in ("am", "pm") or numbers.str.contains("^0[0-9]").any():
            continue  # hours of the day, or codes
        if units == ["s"] and numbers.str.contains("^(1[5-9]|20)[0-9]0$").all():
            continue  # decades
        usual = units[int(spelled.drop_nulls().unique_counts().to_numpy().argmax())]
        others = [unit for unit in units if _key(unit) != _key(usual)]
        # Beside 1.2 m or 3 million, a bare number may well be on another scale.
        is_scale = len(usual) == 1 or not _is_known(usual)
        if is_scale and any(
            is_number(cell) and cell != "0" for cell in cells.filter(spelled.is_null()).drop_nulls().unique()
        ):
            others.append("none")
        if not others or column.name in conventions.numeric:
            found[column.name] = numbers.zip_with(~spelled.is_in(others).fill_null(True), cells), usual
        elif _is_known(usual):
            mixed.append(f"{shown(column.name)} ({listed([usual, *others], 3)})")
    log.note_each(MIXED_UNITS, mixed)
    return found


def _key(unit: str) -> str:
    """Set case and plurals aside, but tell mega from milli, bits from bytes, and molar from metre."""
    unit = re.sub("(?<=^[KMGT])b(?=$|/|ps)", "bit", unit)
    unit = re.sub("(?<=^[mµμunp])M$", "molar", unit)
    unit = re.sub("^M(?=.{0,2}$)", "mega", unit).lower()
    return unit.removesuffix("s") if len(unit) > 2 else unit
