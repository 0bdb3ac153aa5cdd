"""Give a column of text a type for Parquet and xlsx, but only if that loses nothing."""

import polars as pl

from featpick.data.parsing.numbers import is_missing, parse
from featpick.data.parsing.spelling import GROUPING, MINUS, MONTH

# No unit, bound or bracket; no leading zero; and no plus as in a phone number.
_BARE_NUMBER = (
    rf"^(?:[-+{MINUS}]?(?:(?:0|[1-9][0-9]*(?:[{GROUPING}.,][0-9]{{2,3}})*)(?:[.,][0-9]*)?|[.,][0-9]+)"
    r"(?:[eE][-+]?[0-9]+)?|[-+]?(?i:inf|infinity))$"
)
_PHONE = r"^\+[0-9 ]{7,}$"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th)?"
# A day, a month and four digits of a year; a time down to microseconds; and no zone.
_WHOLE_DATE = (
    rf"^(?:[A-Za-z]+,? )?(?:[0-9]{{4}}[-/. ](?:{_DAY}|{MONTH})[-/. ]{_DAY}"
    rf"|(?:{_DAY}[-/.]{_DAY}[-/.]|{_DAY}[-/. ]*{MONTH}[-/., ]*|{MONTH}[-/. ]+{_DAY}[-/., ]+)[0-9]{{4}})"
    r"(?:(?:T|:|,? +)[0-9]{1,2}[:.][0-9]{2}(?:[:.][0-9]{2}(?:\.[0-9]{1,6}0*)?)?(?: ?[AaPp][Mm])?)?$"
)
_DIGITS_OF_A_FLOAT = 15


def typed_if_lossless(written: pl.Series, read: pl.Series) -> pl.Series:
    """Return the numbers or dates that the cells were `read` as, or else the cells as `written`.

    >>> read = pl.Series([1.1, 2.5])
    >>> [typed_if_lossless(pl.Series(cells), read).dtype for cells in (["1,10", "2,5"], ["01.1", "2.5"])]
    [Float64, String]
    """
    if written.dtype != pl.String or not (read.dtype.is_numeric() or read.dtype.is_temporal()):
        return written
    cells = written.str.strip_chars()
    filled = cells.filter(present := ~is_missing(cells))
    if read.dtype.is_temporal():
        values = read if filled.str.contains(_WHOLE_DATE).all() else None
    elif filled.str.contains(_BARE_NUMBER).all() and not filled.str.contains(_PHONE).any():
        values = _numbers(cells, read)
    else:
        return written
    if values is None or values.filter(present).has_nulls() or values.n_unique() != written.n_unique():
        return written
    return values.alias(written.name)


def _numbers(cells: pl.Series, read: pl.Series) -> pl.Series | None:
    """Read the cells again, so that those which the user called missing come back."""
    if (whole := cells.cast(pl.Int64, strict=False)).count() == (~is_missing(cells)).sum() > 0:
        return whole
    for mark in ".,":
        numbers = parse(cells, mark).fill_nan(None)
        if (numbers.eq_missing(read) | read.is_null()).all() and keeps_digits(cells, numbers):
            return read if read.count() == numbers.count() else numbers
    return None


def keeps_digits(cells: pl.Series, numbers: pl.Series) -> bool:
    """Tell whether each float gives back every significant digit of its cell."""

    def digits(text: pl.Series) -> pl.Series:
        return text.str.replace("[eE].*", "").str.replace_all("[^0-9]", "").str.strip_chars("0")

    own, shortest = digits(cells), digits(numbers.cast(pl.String))
    unsure = (own != shortest).fill_null(False)
    return all(
        len(spelled) > _DIGITS_OF_A_FLOAT
        and f"{abs(number):.{len(spelled) - 1}e}".replace(".", "").startswith(spelled)
        for spelled, number in zip(own.filter(unsure), numbers.filter(unsure), strict=True)
    )
