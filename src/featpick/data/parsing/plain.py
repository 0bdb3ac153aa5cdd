"""Text columns of numbers that a cast can read, which is far quicker than the patterns of `numbers`."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from featpick.arrays import EXACT_WHOLE, Mask
from featpick.data.parsing.context import Conventions, Log
from featpick.data.parsing.spelling import MISSING_NUMBER
from featpick.data.parsing.stacking import by_column, by_position, sampled, stacked

# The mark in these could also stand between groups of digits.
_MAY_BE_GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


@dataclass(frozen=True)
class Sample:
    """What a sample of its cells says of each column."""

    whole: Mask
    point: Mask
    comma: Mask
    # Some cell has a mark that can only be the decimal mark.
    proven: Mask
    has_leading_zeros: Mask
    has_words: Mask

    @classmethod
    def of(cls, cells: pl.Series, n_columns: int, comma_separated: bool) -> Self:
        """Judge the stacked cells of so many columns."""

        def each(mask: pl.Series) -> Any:
            return by_column(mask, n_columns)

        def fit(numbers: pl.Series) -> Mask:
            return (each(numbers.abs() < EXACT_WHOLE) | blank).all(axis=1) & ~blank.all(axis=1)

        words = each(cells.str.to_lowercase().is_in(MISSING_NUMBER) & (cells != ""))
        blank = words | each(cells.fill_null("") == "")
        whole = fit(cells.cast(pl.Int64, strict=False))
        point = fit(cells.cast(pl.Float64, strict=False)) & ~whole
        comma = (
            fit(cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)) & ~whole & ~point
        )
        proves = each(cells.str.contains_any([".", ","]) & ~cells.str.contains(_MAY_BE_GROUPED))
        proven = (proves & ~blank).any(axis=1)
        zeros = each(cells.str.contains("^0[0-9]")).any(axis=1)
        return cls(whole, point, comma & proven & (not comma_separated), proven, zeros, words.any(axis=1))


@dataclass
class PlainNumbers:
    columns: dict[str, pl.Series] = field(default_factory=dict)
    # The decimal marks that some cell proves.
    marks: set[str] = field(default_factory=set)
    # The columns of cells such as 1.234, which were read with a decimal point for want of proof.
    unproven: list[str] = field(default_factory=list)


def read_plain(columns: list[pl.Series], conventions: Conventions, log: Log) -> PlainNumbers:
    """Choose a cast for each column from a sample, and keep it if it reads every cell."""
    frame, found = by_position(columns), PlainNumbers(marks=set(conventions.marks))
    if not columns:
        return found
    sample = Sample.of(sampled(frame), frame.width, conventions.comma_separated)
    text = pl.all()
    casts = {
        "": (sample.whole, text.cast(pl.Int64, strict=False)),
        ".": (sample.point, text.cast(pl.Float64, strict=False)),
        ",": (sample.comma, text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)),
    }
    for mark, (chosen, cast) in casts.items():
        if not (positions := np.flatnonzero(chosen).tolist()):
            continue
        part = frame[:, positions]
        numbers = part.select(cast)
        fits = _read_every_cell(part, numbers, log)
        if mark == ",":
            fits &= ~part.select(text.str.contains(".", literal=True).any()).to_numpy()[0]
        for j, column, is_read in zip(positions, numbers.get_columns(), fits, strict=True):
            if is_read:
                name = columns[j].name
                found.columns[name] = column.alias(name)
                if sample.proven[j] and not sample.has_leading_zeros[j]:
                    found.marks.add(mark)
                elif mark and not sample.proven[j]:
                    found.unproven.append(name)
    return found


def _read_every_cell(text: pl.DataFrame, numbers: pl.DataFrame, log: Log) -> np.ndarray:
    """Say for each column whether the cast left nothing unread but words for a missing value."""
    fits = np.equal(text.null_count().row(0), numbers.null_count().row(0))
    if positions := np.flatnonzero(~fits).tolist():
        unread = [text.to_series(j).filter(numbers.to_series(j).is_null()).drop_nulls() for j in positions]
        cells = stacked(unread).str.strip_chars()
        owners = np.repeat(positions, [len(each) for each in unread])
        fits[:] = True
        fits[owners[~cells.str.to_lowercase().is_in(MISSING_NUMBER).to_numpy()]] = False
        log.markers.update(cells.filter(fits[owners]).unique())
    return fits
