"""Several targets of one kind, which one subset is to serve."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.target import Classes, Numbers, Part, Target, as_target
from featpick.errors import InputError, Option
from featpick.phrases import listed


@dataclass(frozen=True, eq=False, kw_only=True)
class Several(Target):
    """``table`` has a column for each target: its numbers or its class numbers, and NaN where it is missing.

    A number or a label of two classes is one output, and a label of more has one for each class.
    ``values`` are the first principal component of the outputs, for the steps that need one number a row.
    """

    table: Floats
    names: tuple[str, ...]
    levels: tuple[tuple[Any, ...], ...]
    """Each target's classes."""

    is_several = True

    @classmethod
    def of(
        cls, table: Floats, names: tuple[str, ...], levels: tuple[tuple[Any, ...], ...], reason: str
    ) -> Self:
        target = cls(np.zeros(len(table)), reason, table=table, names=names, levels=levels)
        matrix = target.matrix()
        direction = np.linalg.eigh(matrix @ matrix.T)[1][:, -1]
        return replace(target, values=direction * np.sign(direction[np.abs(direction).argmax()]) @ matrix)

    @property
    def observed(self) -> Array:
        return self.table

    @property
    def for_splitters(self) -> Array:
        return self.labels()[0]

    @cached_property
    def starts(self) -> Ints:
        """Where each target's outputs start."""
        return np.cumsum([0, *(len(classes) if len(classes) > 2 else 1 for classes in self.levels)])

    def take(self, rows: Ints) -> Self:
        return self.of(self.table[rows], self.names, self.levels, self.reason)

    def with_rows(self, table: Floats) -> Self:
        return self.of(np.vstack([self.table, table]), self.names, self.levels, self.reason)

    def parts(self) -> list[Part]:
        parts = []
        for name, classes, cells in zip(self.names, self.levels, self.table.T, strict=True):
            filled = np.nan_to_num(cells)
            target = Classes(filled.astype(np.int32), self.reason, classes) if classes else Numbers(filled)
            parts.append(Part(name, target, np.flatnonzero(np.isfinite(cells))))
        return parts

    def matrix(self) -> Floats:
        level, unit = self._scales
        return np.nan_to_num((self._outputs - level) / unit)

    def from_matrix(self, predictions: Floats) -> Floats:
        level, unit = self._scales
        return predictions * unit + level

    def to_matrix(self, predictions: Floats) -> Floats:
        level, unit = self._scales
        return (predictions - level) / unit

    def null_predictions(self, weights: Floats) -> list[Floats]:
        known = np.isfinite(self._outputs)
        return [np.nan_to_num(self._outputs) @ weights / np.maximum(known @ weights, 1e-300)]

    def perfect_predictions(self) -> Floats:
        return self.from_matrix(self.matrix()).T

    @cached_property
    def _outputs(self) -> Floats:
        blocks = [
            np.where(np.isnan(cells), np.nan, cells == np.arange(len(classes))[:, None])
            if len(classes) > 2
            else cells[None]
            for classes, cells in zip(self.levels, self.table.T, strict=True)
        ]
        return np.vstack(blocks)

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Each output's mean, and the unit in which every target counts the same.

        A missing cell stands at the mean, which shrinks every slope by the share that is known. The unit
        makes up for that.
        """
        outputs, widths = self._outputs, np.diff(self.starts)
        known = np.isfinite(outputs)
        n_known = np.maximum(known.sum(axis=1, keepdims=True), 1)
        size = np.abs(np.nan_to_num(outputs)).max(axis=1, keepdims=True, initial=1e-300)  # Against overflow.
        level = np.nansum(outputs / size, axis=1, keepdims=True) / n_known
        spread = np.sqrt(np.nansum(np.square(outputs / size - level), axis=1, keepdims=True) / n_known)
        unit = spread * np.sqrt(widths.repeat(widths))[:, None] * n_known / max(1, known.shape[1])
        return level * size, np.where(spread > 1e-14, unit, 1) * np.where(size > 1e-300, size, 1)


class SeveralLabels(Several):
    task = "multilabel"
    studied_as = "classification"

    @property
    def default_scoring(self) -> str:
        return "roc_auc"


class SeveralNumbers(Several):
    task = "multioutput"
    studied_as = "regression"


def as_several(columns: dict[str, Any], n_rows: int, task: str | None) -> tuple[Several, Mask]:
    """Return the targets of the rows that have any, and which rows those are. ``task`` is that of each."""
    table, targets = np.full((n_rows, len(columns)), np.nan), {}
    for cells, (name, column) in zip(table.T, columns.items(), strict=True):
        try:
            targets[name], known = as_target(column, n_rows, task)
        except InputError as error:
            raise InputError(f"{name}: ", error.message) from None
        cells[known] = targets[name].values
    labels = [name for name, target in targets.items() if target.classes]
    if labels and (numbers := [name for name in targets if name not in labels]):
        raise InputError(
            f"The targets must be all labels or all numbers, but there are labels in {listed(labels)} and "
            f"numbers in {listed(numbers)}. If all are numbers, pass ",
            Option("task", "regression"),
            ". For a time and an event, pass ",
            Option("event", ...),
            ".",
        )
    known, levels = np.isfinite(table).any(axis=1), tuple(target.classes for target in targets.values())
    reason = f"there are {len(targets):,} targets, all {'labels' if labels else 'numbers'}"
    return (SeveralLabels if labels else SeveralNumbers).of(
        table[known], tuple(targets), levels, reason
    ), known
