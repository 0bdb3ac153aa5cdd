"""What is to be predicted, and which kind of task that makes."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

import narwhals.stable.v2 as nw
import numpy as np

from featpick.arrays import Array, Ints, Mask
from featpick.data.column import Column, as_array, as_column
from featpick.errors import InputError, unknown_name

Task = Literal["classification", "regression", "unsupervised"]
Scale = Literal["original", "log", "rank"]

MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Target:
    """Class numbers (int32, indexing the sorted ``classes``) or regression values (float64)."""

    task: Task
    values: Array
    classes: tuple[Any, ...] = ()
    reason: str = ""
    scale: Scale = "original"
    original: Array | None = None
    """The user's own numbers, if ``values`` are on another scale."""

    def take(self, rows: Ints) -> "Target":
        return replace(
            self, values=self.values[rows], original=None if self.original is None else self.original[rows]
        )

    def restored(self) -> "Target":
        """Return the target in the user's own units."""
        return (
            self
            if self.original is None
            else replace(self, values=self.original, scale="original", original=None)
        )


def as_vector(cells: Any, name: str, n_rows: int) -> Column:
    """Convert something that has one entry a row, such as the target or the groups."""
    if nw.dependencies.is_into_dataframe(cells):
        frame = nw.from_native(cells, eager_only=True)
        cells = frame[:, 0].to_native() if frame.shape[1] == 1 else frame.to_numpy()
    if not nw.dependencies.is_into_series(cells):
        cells = as_array(cells)
        if cells.ndim == 0:
            raise InputError(f"{name} must hold one value for each row, not be {cells.item()!r}.")
        if cells.shape[1:] not in ((), (1,)):
            raise InputError(f"{name} must be a single column, but its shape is {cells.shape}.")
        cells = cells.ravel()
    if len(cells) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but {name} has {len(cells):,}.")
    return as_column(cells)


def require_same_order(X: Any, cells: Any, name: str) -> None:
    """Rows pair by position, so refuse pandas objects whose labels say that they pair otherwise."""
    if not nw.dependencies.is_pandas_dataframe(X):
        return
    if not (nw.dependencies.is_pandas_series(cells) or nw.dependencies.is_pandas_dataframe(cells)):
        return
    own, other = X.index, cells.index
    plain = nw.dependencies.get_pandas().RangeIndex(len(own))
    if len(own) != len(other) or any(own.equals(each) for each in (other, plain)) or other.equals(plain):
        return
    if own.isin(other).all() and other.isin(own).all():
        raise InputError(
            f"X and {name} have the same labels in their index, but in another order. Rows pair by position, "
            "so reorder one of them with .loc, or drop its index with .to_numpy()."
        )


def as_target(y: Any, n_rows: int, task: str | None) -> tuple[Target, Mask]:
    """Return the target of the rows that have one, and which rows those are."""
    if task is not None and task not in get_args(Task):
        raise unknown_name("task", task, get_args(Task))
    if y is None or task == "unsupervised":
        if task not in (None, "unsupervised"):
            raise InputError(f"A {task} task needs a target.")
        return Target("unsupervised", np.zeros(n_rows), reason="there is no target"), np.ones(n_rows, bool)
    column = as_vector(y, "the target", n_rows)
    known = np.isfinite(column.values)
    values = column.values[known]
    distinct = np.unique(values)
    if len(distinct) == 0:
        raise InputError("The target is missing in every row.")
    labels = [column.levels[int(code)] for code in distinct] if column.levels else None
    if len(distinct) == 1:
        only = labels[0] if labels else _plain(distinct)[0]
        raise InputError(f"The target is {only!r} in every row: with one class there is nothing to predict.")
    inferred, reason = _infer(column, distinct, len(values))
    if task is not None and task != inferred:
        reason = "it was asked for"
    if (task or inferred) == "regression":
        if column.type == "nominal":
            raise InputError(
                f"Regression needs numbers, but the target holds text such as {labels and labels[0]!r}."
            )
        return Target("regression", values, reason=reason), known
    if len(distinct) == len(values) > 2:
        raise InputError("Every row has a class of its own, so the target looks like an identifier.")
    labels = labels or _plain(distinct)
    order = sorted(range(len(labels)), key=lambda c: _place(labels[c]))
    codes = np.argsort(order).astype(np.int32)[np.searchsorted(distinct, values)]
    return Target("classification", codes, tuple(labels[c] for c in order), reason), known


def _place(label: Any) -> tuple[bool, Any]:
    """Numbers sort first, and all else by its text, since labels need have no order of their own."""
    return (False, label) if isinstance(label, Real) else (True, str(label))


def _plain(numbers: Array) -> list[Any]:
    return [int(number) if number.is_integer() else number for number in numbers.tolist()]


def _infer(column: Column, distinct: Array, n_rows: int) -> tuple[Task, str]:
    if column.levels:
        return "classification", f"the target has {len(distinct):,} labels"
    if len(distinct) == 2:
        return "classification", "the target has two values"
    if len(distinct) <= min(MOST_NUMBERED_CLASSES, n_rows / 2) and (distinct == np.round(distinct)).all():
        return "classification", f"the target has {len(distinct)} whole numbers that repeat"
    return "regression", f"the target is a number with {len(distinct):,} different values"
