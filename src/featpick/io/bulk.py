"""The fast way through separated text: polars reads it, and counts of bytes confirm that it read it right.

Whatever does not fit returns None, and the caller reads more carefully.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from featpick.arrays import EXACT_WHOLE
from featpick.io import limits
from featpick.io.dialect import Dialect
from featpick.io.head import Row
from featpick.io.layout import Layout
from featpick.io.numbers import with_decimal_point
from featpick.io.spelling import MISSING_NUMBER
from featpick.io.table import stacked

_WHOLE, _REAL, _TEXT = pl.Int64(), pl.Float64(), pl.String()
# Numbers that show a point to be something other than the decimal mark, or might.
_COMMA_NUMBER = r"^[^A-Za-z/:]*[0-9](,[0-9]+|\.[0-9]{3}\.[0-9]{3})[^0-9,]*$"
_SURE_DECIMAL_COMMA = r"^-?(0,|[0-9]{4,},|[0-9]+,([0-9]{1,2}|[0-9]{4,})([eE]|$))"


@dataclass(frozen=True)
class Plan:
    """The types in which polars is to read the columns."""

    types: Sequence[pl.DataType]
    marker: str | None = None  # the file's word for a missing number
    decimal: str | None = None  # the mark in the columns of floats

    @classmethod
    def as_text(cls, width: int) -> "Plan":
        return cls([_TEXT] * width)


def plan_numbers(head: list[Row], layout: Layout, dialect: Dialect) -> Plan | None:
    """Plan to read as numbers the columns whose first cells are plain numbers."""
    rows = [row.cells for row in head if row.above >= layout.start and len(row.cells) == layout.width]
    if not rows:
        return None
    cells = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)

    def by_column(mask: pl.Series) -> np.ndarray:
        return mask.fill_null(False).to_numpy().reshape(len(rows), layout.width)

    numbers = cells.cast(pl.Float64, strict=False)
    decimal = "," if cells.filter(numbers.is_null()).str.contains(_COMMA_NUMBER).any() else "."
    sure = np.ones(layout.width, bool)
    if decimal == ",":
        numbers = with_decimal_point(cells).cast(pl.Float64, strict=False)
        sure &= by_column(cells.str.contains(_SURE_DECIMAL_COMMA)).any(axis=0) & (dialect.separator != ",")

    is_word = by_column(numbers.is_null() & (cells != ""))
    among_numbers = cells.filter((is_word & by_column(numbers.is_not_null()).any(axis=0)).ravel())
    markers = Counter(among_numbers.filter(among_numbers.str.to_lowercase().is_in(MISSING_NUMBER)))
    marker = max(markers, key=markers.__getitem__, default=None)

    blank = by_column(cells.is_in(["", marker or ""]))
    filled = ~blank.all(axis=0)
    whole = filled & (by_column(cells.cast(pl.Int64, strict=False).is_not_null()) | blank).all(axis=0)
    # Long ids need every digit.
    real = filled & sure & (by_column((numbers.abs() < EXACT_WHOLE) | numbers.is_nan()) | blank).all(axis=0)
    if not (whole | real).any():
        return None
    if marker and not by_column(cells == marker)[:, whole | real].any():
        marker = None
    types = [
        _WHOLE if w else _REAL if r else _TEXT for w, r in zip(whole.tolist(), real.tolist(), strict=True)
    ]
    return Plan(types, marker, decimal if (real & ~whole).any() else None)


def read_bulk(text: bytes, dialect: Dialect, layout: Layout, plan: Plan) -> pl.DataFrame | None:
    separator = dialect.separator.encode()
    irregular = rb"\r[^\n]|" + re.escape(separator) + rb" +" + re.escape((dialect.quote or '"').encode())
    if separator == b" " or len(separator) > 1 or dialect.escape or re.search(irregular, text[: 2**16]):
        return None
    if layout.width == 1:
        return None  # There are no separators to count.
    if text.endswith((separator, b'"')):
        text += b"\n"  # At the very end of a file polars overlooks an extra cell and panics at a lone quote.
    if len(text) > limits.MAX_CELLS:
        limits.check_shape(text.count(b"\n"), layout.width)
    schema = {str(j): dtype for j, dtype in enumerate(plan.types)}
    try:
        grid = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            skip_lines=layout.start,
            schema=schema,
            null_values=plan.marker and {name: plan.marker for name in schema if schema[name] is not _TEXT},
            decimal_comma=plan.decimal == ",",
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    gaps_at_end = grid.to_series(-1).null_count()
    if not gaps_at_end and plan.decimal != ",":
        return grid

    words = [grid.to_series(j) for j, dtype in enumerate(plan.types) if dtype is _TEXT]
    body = _Body(text, layout.start, stacked(words) if words else pl.Series(dtype=pl.String))
    # Next to decimal commas polars would take 1.234 for a fraction.
    if plan.decimal == "," and body.count_outside_words("."):
        return None
    # A row of markers must not pass for an empty one.
    if gaps_at_end and plan.marker and _has_row_of_nulls(grid):
        return None
    # polars pads a short row without a word.
    if gaps_at_end and not body.has_full_rows(dialect.separator, *grid.shape):
        return None
    return grid


def _has_row_of_nulls(grid: pl.DataFrame) -> bool:
    return all(grid.null_count().row(0)) and grid.select(pl.all_horizontal(pl.all().is_null()).any()).item()


class _Body:
    """The bytes that polars read, and the cells that it kept as text."""

    def __init__(self, text: bytes, skip_lines: int, words: pl.Series) -> None:
        self._text, self._words, self._start = text, words, 0
        for _ in range(skip_lines):
            self._start = text.find(b"\n", self._start) + 1

    def count_outside_words(self, character: str) -> int:
        codes = np.frombuffer(self._text, np.uint8, offset=self._start)
        blocks = (codes[at : at + 2**18] for at in range(0, len(codes), 2**18))
        total = sum(int(np.count_nonzero(block == ord(character))) for block in blocks)
        holders = self._words.filter(self._words.str.contains(character, literal=True))
        return total - int(holders.str.count_matches(character, literal=True).sum())

    def has_full_rows(self, separator: str, n_rows: int, width: int) -> bool:
        lacking = n_rows * (width - 1) - self.count_outside_words(separator)
        if lacking == 0:
            return True
        if self._words.str.contains(r"\n\r?\n").any():
            return False
        empty_lines = len(re.compile(rb"\n(?=\r?\n)").findall(self._text, self._start))
        return lacking == empty_lines * (width - 1)
