"""Many columns in one call to polars, which matters in a wide table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

_SAMPLED_ROWS, _WIDE = 100, 1000


def by_position(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Name columns by their position: in an expression, polars takes a name such as "*" for a pattern."""
    return pl.DataFrame({str(j): column for j, column in enumerate(columns)})


def stacked(columns: Iterable[pl.Series]) -> pl.Series:
    """Put columns end to end."""
    return pl.concat(list(columns), rechunk=True).alias("cell")


def sampled(frame: pl.DataFrame) -> pl.Series:
    """Stack a few evenly spaced cells of each column."""
    n_rows = _SAMPLED_ROWS if frame.width < _WIDE else _SAMPLED_ROWS // 5
    return stacked(frame[np.arange(0, frame.height, max(1, frame.height // n_rows))].get_columns())


def by_column(mask: pl.Series, n_columns: int) -> Any:
    """Turn a mask over stacked cells into one row for each column."""
    return mask.fill_null(False).to_numpy(writable=True).reshape(n_columns, -1)
