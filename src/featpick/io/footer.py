"""Rows below the data: remarks and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.durations import parse_times
from featpick.data.parsing.numbers import parse
from featpick.data.parsing.spelling import MEASURE, Kind, kind_of
from featpick.errors import Option

_MOST_ROWS = 20
_JUDGED_COLUMNS = 60
_REMARK = re.compile(r"^[*(©]|^[^\W\d][^:]*:(\s|$)|^[-=_]{3}|\b(rows?|records)\b")
_TOTAL = re.compile(r"(?i)(?:(?:grand|sub) ?)?totals?:?|(?:sum|summe|gesamt|(mean|average)):?")
# These, and a blank, are labels of data too often to be skipped for anything but their numbers.
_MAYBE_TOTAL = re.compile(r"(?i)(?:(?:grand )?total|sum|gesamt)\b.*|.* total:?|all|overall|")
_STATISTIC = re.compile(
    r"(?i)(s\.?d|sem?|(st|std|standard)\.? ?dev\w*|std|variance|median|(min|max)(imum)?|count|n)\.?:?"
)


def is_remark(cells: Sequence[str]) -> bool:
    """Tell whether a row below the data is prose or a total, rather than a row that was cut short."""
    first = cells[0].strip()
    is_prose = len(first.split()) > 3 or _REMARK.search(first)
    return bool(_TOTAL.fullmatch(first) or (is_prose and kind_of(first) is not Kind.NUMBER))


def footer_size(grid: pl.DataFrame, rows: pl.Series, log: Log) -> int:
    """Return how many of the last `rows` of `grid` are no data."""
    first = grid.to_series(0)
    holds_prose = len(rows) > 0 and is_remark([str(first[rows[(len(rows) - 1) // 2]])])
    size = 0
    for n in range(1, min(_MOST_ROWS, len(rows) // 2) + 1):
        position = rows[-n]
        row = [None if cell is None else str(cell) for cell in grid.row(position)]
        label, *others = [cell for cell in row if cell and cell.strip()] or [""]
        is_word = kind_of(label.strip()) is Kind.WORD
        lone = not others and grid.width > 1 and row[0] == label
        set_off = rows[-n - 1] < position - 1 and is_word
        if lone and size == n - 1 and (set_off or (is_remark([label]) and not holds_prose)):
            size = n
        elif is_word and _STATISTIC.fullmatch(label.strip()):
            continue  # It goes if a total or a mean above it does.
        elif _is_summary(grid, row.index(label) if is_word else 0, rows[: len(rows) - n + 1], set_off, log):
            size = n
        else:
            break
    return size


def _is_summary(grid: pl.DataFrame, j: int, rows: pl.Series, set_off: bool, log: Log) -> bool:
    """Tell whether the last of `rows`, whose label is in column `j`, sums up the others."""
    label = grid[rows[-1], j]
    name = "" if label is None else str(label).strip()
    sure = _TOTAL.fullmatch(name)
    if not (sure or _MAYBE_TOTAL.fullmatch(name)):
        return False
    labels = grid.to_series(j).gather(rows).cast(pl.String)
    # "Total" may also be a label like any other, or the name of a firm.
    if labels.eq_missing(labels[-1]).sum() > 1:
        return False
    is_subtotal = labels.str.contains(rf"^(?:{_TOTAL.pattern})$|(?i: total$)").fill_null(False)
    rows = rows.filter(~is_subtotal.scatter(len(rows) - 1, False))
    agrees, lacks_words = _evidence(grid.drop(labels.name), rows, is_mean := bool(sure and sure[1]))
    most = 2 * sum(agrees) > len(agrees)
    if not sure:
        return most and len(rows) > 3
    # A row of data is near the mean far more often than near the sum.
    if set_off or lacks_words or most or (not is_mean and 3 * sum(agrees) >= len(agrees) > 0):
        return True
    log.note(
        f"The row {shown(label)} counts as data, as it does not sum up those above it", Option("skip_footer")
    )
    return False


def _evidence(grid: pl.DataFrame, rows: pl.Series, is_mean: bool) -> tuple[list[bool], bool]:
    """Return which numbers of the last row are sums or means, and whether it alone has no words."""
    agrees, lacks_words = [], []
    for column in grid.get_columns()[:_JUDGED_COLUMNS]:
        cells = column.gather(rows).cast(pl.String).str.strip_chars().replace("", None)
        bare, times = cells.str.replace(MEASURE, "${1}"), parse_times(cells)
        readings = [parse(bare, mark) for mark in ".,"] if times is None else [times]
        if not any(numbers.count() for numbers in readings):
            lacks_words += [cells[-1] is None and cells.null_count() == 1] if cells.count() else []
            continue
        stated = [numbers.cast(pl.Float64).to_numpy() for numbers in readings if numbers[-1]]
        # A value that all rows share is no evidence either way.
        if stated and (stated[0] != stated[0][-1]).any():
            agrees.append(any(_agrees(numbers, is_mean) for numbers in stated))
    return agrees, bool(lacks_words) and all(lacks_words)


def _agrees(numbers: np.ndarray, is_mean: bool) -> bool:
    """Compare the last number with the others, allowing for the rounding of either."""
    last, others = float(numbers[-1]), numbers[:-1][np.isfinite(numbers[:-1])]
    if np.count_nonzero(others) < 2:
        return False
    exact = float(others.sum()) / (len(others) if is_mean else 1)
    return abs(last - exact) <= 0.002 * abs(exact) or any(round(exact, digits) == last for digits in range(6))
