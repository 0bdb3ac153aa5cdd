"""What is to be predicted. Each kind of target is a class, which the other layers ask what they need."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args

import narwhals.stable.v2 as nw
import numpy as np

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.column import Column, as_array, as_column, is_frame, is_series
from featpick.errors import InputError, unknown_name
from featpick.kernels.binning import quantile_cuts

Task = Literal["classification", "regression", "unsupervised"]
Scale = Literal["original", "log", "rank"]

MOST_NUMBERED_CLASSES = 20
_LARGEST = 1e145  # Sums of squares must not overflow.


class Part(NamedTuple):
    """One column of a target that has several, as a target of its own."""

    name: str
    target: "Target"
    """It has a value for every row, but only those of the ``known`` rows mean anything."""
    known: Ints


@dataclass(frozen=True, eq=False)
class Target:
    """An outcome with one number a row. A kind of target overrides what it does not share with numbers."""

    values: Array
    reason: str = ""
    """Why it is taken for this kind."""
    classes: tuple[Any, ...] = ()
    scale: Scale = "original"
    original: Array | None = None
    """The user's own numbers, if ``values`` are on another scale."""

    task: ClassVar[str]
    supervised: ClassVar[bool] = True
    studied_as: ClassVar[str] = ""
    """If no study covers the task, the nearest one that a study does cover."""
    is_several: ClassVar[bool] = False
    """Whether each of its `parts` gets a model and a score of its own."""

    @property
    def default_scoring(self) -> str:
        return "r2"

    @property
    def observed(self) -> Array:
        """What a metric compares predictions with, an entry a row."""
        return self.values

    @property
    def for_splitters(self) -> Array:
        """What a scikit-learn splitter gets as ``y``."""
        return self.values

    def parts(self) -> list[Part]:
        """Return the columns that the target is made of, if it has more than one."""
        return []

    def take(self, rows: Ints) -> Self:
        original = None if self.original is None else self.original[rows]
        return replace(self, values=self.values[rows], original=original)

    def restored(self) -> Self:
        """Return the target in the user's own units."""
        if self.original is None:
            return self
        return replace(self, values=self.original, scale="original", original=None)

    def matrix(self) -> Floats:
        """Return what a least-squares model predicts, shape (n_outputs, n_rows)."""
        values = self.values / (np.abs(self.values).max() or 1)  # Or their squares may overflow.
        return ((values - values.mean()) / (values.std() or 1))[None]

    def contrasts(self) -> Floats:
        """Return the `matrix` without the outputs that say nothing on these rows, or repeat another."""
        return self.matrix()

    def from_matrix(self, predictions: Floats) -> Floats:
        """Turn predictions of the `matrix` into predictions of the target."""
        return predictions * (self.values.std() or 1) + self.values.mean()

    def to_matrix(self, predictions: Floats) -> Floats:
        """Undo `from_matrix`."""
        return (predictions - self.values.mean()) / (self.values.std() or 1)

    def perfect_predictions(self) -> Floats:
        """Return the predictions, one a row, that no metric could fault."""
        return self.values[:, None]

    def labels(self) -> tuple[Ints, int]:
        """Return each row's label and their number, for methods that count. Numbers are cut at quantiles."""
        size, n_bins = np.empty(1, np.int64), int(np.clip(len(self.values) ** (1 / 3) / 2, 2, 8))
        cuts = quantile_cuts(np.sort(self.values)[None], n_bins, size, 0)
        return np.searchsorted(cuts[0, : size[0] - 1], self.values).astype(np.int32), int(size[0])

    def strata(self, n_folds: int) -> Ints:
        """Number the sets of rows that folds should share evenly, the most urgent first."""
        return np.argsort(np.argsort(self.values, kind="stable")) // (4 * n_folds)

    def null_predictions(self, weights: Floats) -> list[Floats]:
        """Return the constant predictions that a model without features might make."""
        return [np.array([np.average(self.values, weights=weights)]), np.array([np.median(self.values)])]


class Numbers(Target):
    """``values`` are float64."""

    task = "regression"


class Classes(Target):
    """``values`` are int32, and index the sorted ``classes``."""

    task = "classification"

    @property
    def default_scoring(self) -> str:
        return "roc_auc" if len(self.classes) == 2 else "balanced_accuracy"

    def matrix(self) -> Floats:
        return (self.values == np.arange(len(self.classes))[:, None]).astype(np.float64)

    def contrasts(self) -> Floats:
        present = np.flatnonzero(np.bincount(self.values))
        return (self.values == (present[-1:] if len(present) <= 2 else present)[:, None]).astype(np.float64)

    def from_matrix(self, predictions: Floats) -> Floats:
        return predictions

    def to_matrix(self, predictions: Floats) -> Floats:
        return predictions

    def perfect_predictions(self) -> Floats:
        return self.matrix().T

    def labels(self) -> tuple[Ints, int]:
        return self.values, len(self.classes)

    def strata(self, n_folds: int) -> Ints:
        return np.argsort(np.argsort(np.bincount(self.values), kind="stable"))[self.values]

    def null_predictions(self, weights: Floats) -> list[Floats]:
        return [np.bincount(self.values, weights, len(self.classes)) / weights.sum()]


class NoTarget(Target):
    """The table itself is to be rebuilt. ``values`` are all 0."""

    task = "unsupervised"
    supervised = False

    @property
    def default_scoring(self) -> str:
        return "reconstruction_r2"

    def strata(self, n_folds: int) -> Ints:
        return np.zeros(len(self.values), np.intp)


def as_vector(cells: Any, name: str, n_rows: int) -> Column:
    """Convert something that has one entry a row, such as the target or the groups."""
    if is_frame(cells):
        frame = nw.from_native(cells, eager_only=True)
        cells = frame[:, 0].to_native() if frame.shape[1] == 1 else frame.to_numpy()
    if not is_series(cells):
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
        return NoTarget(np.zeros(n_rows), "there is no target"), np.ones(n_rows, bool)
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
        if (largest := max(-distinct[0], distinct[-1])) > _LARGEST:
            raise InputError(
                f"The target reaches a size of {largest:.3g}, and the limit is {_LARGEST:.0e}. Divide it "
                "by a constant, take its logarithm, or blank such values if they stand for missing ones."
            )
        return Numbers(values, reason), known
    if len(distinct) == len(values) > 2:
        raise InputError("Every row has a class of its own, so the target looks like an identifier.")
    labels = labels or _plain(distinct)
    order = sorted(range(len(labels)), key=lambda c: _place(labels[c]))
    codes = np.argsort(order).astype(np.int32)[np.searchsorted(distinct, values)]
    return Classes(codes, reason, tuple(labels[c] for c in order)), known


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
