"""What the methods that work on standardised terms have in common."""

from numbers import Real
from typing import Any

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.data.dataset import Dataset, shared
from featpick.data.design import design
from featpick.errors import InputError

_TIE = 1e-9


def check_share(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"{name} must be a share above 0 and up to 1.0, not {value!r}.")


def first_best(values: Floats) -> int:
    """Return where the maximum is. Of values that differ by rounding alone, the first wins."""
    best = float(values[values.argmax()])
    return int((values >= best - _TIE * abs(best)).argmax())


@shared
def varying(data: Dataset) -> Mask:
    """Return which columns have a term that is not constant."""
    standard = design(data)
    return standard.terms.any(axis=1)[standard.starts[:-1]]


def balanced_terms(data: Dataset) -> Floats:
    """Return the terms, scaled so that every column has variance 1 in all, however many levels it has."""
    standard = design(data)
    if len(standard.terms) == data.n_columns:
        return standard.terms
    widths = np.diff(standard.starts)
    return standard.terms / np.sqrt(np.repeat(widths, widths))[:, None]


def target_rows(data: Dataset) -> Floats:
    """Return the target as rows of numbers: itself, or an indicator a class (one for two classes)."""
    if data.task == "regression":
        return data.y[None]
    present = np.flatnonzero(np.bincount(data.y))
    return (data.y == (present[-1:] if len(present) <= 2 else present)[:, None]).astype(np.float64)
