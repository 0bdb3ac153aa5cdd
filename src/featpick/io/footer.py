"""Rows below the data: remarks and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from featpick.io.numbers import parse
from featpick.io.spelling import Kind, kind_of
from featpick.io.table import Log, shown

_MOST_ROWS = 20
_JUDGED_COLUMNS = 60
_REMARK = re.compile(r"^[*(©]|^[^\W\d][^:]*:(\s|$)|^[-=_]{3}|\b(rows?|records)\b")
_TOTAL = re.compile(r"(?i)(?:(?:grand|sub) ?)?totals?:?|(?:sum|summe|gesamt|(mean|average)):?")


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
    while size < min(_MOST_ROWS, len(rows) // 2):
        position = rows[-size - 1]
        filled = [cell for cell in grid.row(position) if cell is not None and str(cell).strip()]
        if not isinstance(label := filled[0], str):
            break
        lone = len(filled) == 1 < grid.width and first[position] == label
        set_off = rows[-size - 2] < position - 1 and kind_of(label) is Kind.WORD
        if not (lone and (set_off or (is_remark(filled) and not holds_prose))):
            labels = grid.to_series(grid.row(position).index(label))
            # "Total" may also be a label like any other, or the name of a firm.
            if not (total := _TOTAL.fullmatch(label.strip())) or (labels == label).sum() > 1:
                break
            above = rows[: -size - 1]
            above = above.filter(
                ~labels.gather(above).str.contains(rf"^(?:{_TOTAL.pattern})$|(?i: total$)").fill_null(False)
            )
            if not (set_off or _sums_up(grid.drop(labels.name), above, position, bool(total[1]))):
                log.notes.append(
                    f"The row {shown(label)} counts as data, as it does not sum up those above it "
                    "(--skip-footer)."
                )
                break
        size += 1
    return size


def _sums_up(grid: pl.DataFrame, above: pl.Series, position: int, is_mean: bool) -> bool:
    """Tell whether a third of a row's numbers are sums or means, or it alone has no words."""
    agrees, lacks_words = [], []
    for column in grid.get_columns()[:_JUDGED_COLUMNS]:
        cells = column.gather(above.clone().append(pl.Series([position], dtype=above.dtype)))
        readings = [cells]
        if cells.dtype == pl.String:
            cells = cells.str.strip_chars().replace("", None)
            readings = [parse(cells, mark) for mark in ".,"]
        if not any(numbers.count() for numbers in readings):
            lacks_words += [cells[-1] is None and cells.null_count() == 1] if cells.count() else []
        elif stated := [numbers.cast(pl.Float64).to_numpy() for numbers in readings if numbers[-1]]:
            agrees.append(any(_agrees(numbers, is_mean) for numbers in stated))
    return 3 * sum(agrees) >= len(agrees) > 0 or (bool(lacks_words) and all(lacks_words))


def _agrees(numbers: np.ndarray, is_mean: bool) -> bool:
    """Compare the last number with the others, allowing for the rounding of either."""
    last, others = float(numbers[-1]), numbers[:-1][np.isfinite(numbers[:-1])]
    exact = float(others.sum()) / (max(len(others), 1) if is_mean else 1)
    return abs(last - exact) <= 0.002 * abs(exact) or any(round(exact, digits) == last for digits in range(6))
