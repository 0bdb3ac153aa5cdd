"""What the methods that work on standardised design columns have in common."""

from numbers import Real
from typing import Any

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.data.dataset import Dataset, shared
from featpick.errors import InputError
from featpick.stats.design import design

_TIE = 1e-9


def check_share(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"{name} must be a share above 0 and up to 1.0, not {value!r}.")


def first_best(values: Floats, tie_breaker: Floats | None = None) -> int:
    """Return where the maximum is. Values that differ by rounding alone tie, and at last the first wins."""
    best = float(values[values.argmax()])
    tied = np.flatnonzero(values >= best - _TIE * abs(best))
    return int(tied[0 if tie_breaker is None or len(tied) == 1 else first_best(tie_breaker[tied])])


@shared
def varying(data: Dataset) -> Mask:
    """Return which columns are neither constant nor have a level for every row."""
    standard = design(data)
    return standard.matrix.any(axis=1).take(standard.starts[:-1]) & (np.diff(standard.starts) < data.n_rows)


def balance(data: Dataset) -> Floats:
    """Return a factor for each design column, so that every feature has variance 1 whatever its levels."""
    widths = np.diff(design(data).starts)
    return np.repeat(varying(data) / np.sqrt(widths), widths)


def balanced_design(data: Dataset) -> Floats:
    matrix = design(data).matrix
    return matrix if len(matrix) == data.n_columns else matrix * balance(data)[:, None]
