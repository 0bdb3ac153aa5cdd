"""Cheap signs of what the signal looks like: how much is linear, and how much lies only in interactions.

A small least-squares model grows in three stages on one half of the rows: straight lines, then bends in
single columns, then products of two columns. What each stage adds is measured on the other half.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.execution import run
from featpick.measures.figure import Figure, percent, undefined
from featpick.measures.mvs import ratio_error
from featpick.stats.bins import MANY_LEVELS
from featpick.stats.design import design

_KEYS = ("explained", "linear_share", "interaction_share")
_FEWEST_ROWS = 40
_MOST_ROWS = 4000
_ROWS_IF_WIDE = 500
_MOST_CELLS = 1 << 21
_MOST_CLASSES = 8
_MOST_PAIRED = 500
_PAIR_WORK = 1 << 29
_ROUNDS = 2
_PICKS_A_ROUND = 16
_ROWS_A_PICK = 40
_CLIP = 4.0
_KNOTS = (-0.8, 0.0, 0.8)


def signal_figures(data: Dataset, random_state: int) -> list[Figure]:
    """Split what a quick model explains on unseen rows into its linear and its interaction part."""
    if not data.supervised:
        return undefined("there is no target", *_KEYS)
    if data.n_rows < _FEWEST_ROWS:
        return undefined(f"it needs {_FEWEST_ROWS} rows, to learn on one half and test on the other", *_KEYS)
    rng = np.random.default_rng(random_state)
    view = _affordable(data, rng)
    targets = _targets(view)
    if not targets.any():
        return undefined("the target does not vary in the rows that were sampled", *_KEYS)
    matrix = np.clip(design(view).matrix, -_CLIP, _CLIP)
    rough = matrix.astype(np.float32)
    in_first = _first_half(view, rng)
    halves = [np.flatnonzero(in_first), np.flatnonzero(~in_first)]
    # The loss of each row under the mean alone, and after each stage.
    losses = np.hstack(
        run(lambda side: _held_out_losses(matrix, rough, targets, halves[side], halves[1 - side]), (0, 1))
    )
    sample = f"models learned on one half of {view.n_rows:,} rows and tested on the other"
    if view.n_columns < data.n_columns:
        sample += f", with {view.n_columns:,} random columns"
    gains = losses[:-1] - losses[1:]
    # A stage that does no good on unseen rows is not part of the signal.
    helped = gains.sum(axis=1) > 0
    total = gains[helped].sum(axis=0)
    explained, error = min(1.0, float(total.sum() / losses[0].sum())), ratio_error(total, losses[0])
    meaning = (
        f"Lines, bends and pairs of a few columns explain {percent(explained)} of the target's variance."
    )
    figures = [Figure("explained", explained, meaning, sample, error)]
    if explained <= 2 * error:
        return figures + undefined("the quick model found no clear signal to divide", *_KEYS[1:])
    for key, stage, words in (
        ("linear_share", gains[0], "is within reach of a linear model"),
        ("interaction_share", gains[2], "shows only when two columns are taken together"),
    ):
        share = max(0.0, float(stage.sum() / total.sum()))
        meaning = f"Of the signal that was found, {percent(share)} {words}."
        figures.append(Figure(key, share, meaning, sample, ratio_error(stage, total)))
    return figures


def _affordable(data: Dataset, rng: np.random.Generator) -> Dataset:
    n_design_columns = int(np.clip(data.n_levels, 1, MANY_LEVELS).sum())
    n_rows = min(data.n_rows, _MOST_ROWS, max(_ROWS_IF_WIDE, _MOST_CELLS // n_design_columns))
    n_columns = min(data.n_columns, data.n_columns * (4 * _MOST_CELLS // n_rows) // n_design_columns)
    if (n_rows, n_columns) == (data.n_rows, data.n_columns):
        return data
    rows = np.sort(rng.choice(data.n_rows, n_rows, replace=False))
    return data.take(rows, np.sort(rng.choice(data.n_columns, n_columns, replace=False)))


def _targets(data: Dataset) -> Floats:
    """Return the centred target, or indicators of its largest classes; shape (n_targets, n_rows)."""
    outputs = data.target.contrasts()
    # Of classes of equal size the earlier in the table is taken, so that their names do not matter.
    largest = outputs[np.lexsort((outputs.argmax(axis=1), -outputs.sum(axis=1)))[:_MOST_CLASSES]]
    values = (largest - largest[:, :1]) / (np.ptp(largest) or 1)  # This leaves a constant exactly 0.
    return values - values.mean(axis=1, keepdims=True)


def _first_half(data: Dataset, rng: np.random.Generator) -> Mask:
    """Deal the rows into halves at random, keeping a group together."""
    groups = np.arange(data.n_rows)
    if data.groups is not None and np.ptp(data.groups):
        groups = np.unique(data.groups, return_inverse=True)[1]
    return rng.permutation(groups.max() + 1)[groups] % 2 == 0


def _held_out_losses(matrix: Floats, rough: Floats, targets: Floats, train: Ints, test: Ints) -> Floats:
    model = _GrowingModel(targets, train)
    # These only choose among the design columns, for which single precision is enough.
    seen = rough.take(train, axis=1)
    bent = np.abs(seen)
    seen -= seen.mean(axis=1, keepdims=True)
    bent -= bent.mean(axis=1, keepdims=True)
    for_lines, for_bends = (partial(_evidence, each, np.square(each)) for each in (seen, bent))

    def bends(picks: Ints) -> Floats:
        return np.vstack([matrix[picks], *(np.abs(matrix[picks] - knot) for knot in _KNOTS)])

    losses = [model.losses(test)]
    lines = model.grow(for_lines, lambda picks: matrix[picks])
    losses.append(model.losses(test))
    model.add(bends(lines))
    curves = model.grow(for_bends, bends)
    losses.append(model.losses(test))

    promise = for_lines(targets[:, train]) + for_bends(targets[:, train])
    promise[lines] = promise[curves] = np.inf
    affordable = math.isqrt(_PAIR_WORK // (len(train) * (len(targets) + 1)))
    paired = np.argsort(-promise, kind="stable")[: min(_MOST_PAIRED, affordable)]
    first, second = np.triu_indices(len(paired), 1)
    model.grow(
        lambda residuals: _pair_evidence(seen[paired], residuals)[first, second],
        lambda picks: matrix[paired[first[picks]]] * matrix[paired[second[picks]]],
    )
    return np.array([*losses, model.losses(test)])


class _GrowingModel:
    """Ridge regression on the design columns that have been added so far, fitted to the training rows."""

    def __init__(self, targets: Floats, train: Ints) -> None:
        self.train = train
        self.targets = targets - targets[:, train].mean(axis=1, keepdims=True)
        self.matrix, self.residuals = np.empty((0, targets.shape[1])), self.targets

    def add(self, matrix: Floats) -> None:
        self.matrix = np.vstack([self.matrix, matrix - matrix[:, self.train].mean(axis=1, keepdims=True)])
        seen = self.matrix[:, self.train]
        weights = np.linalg.solve(seen @ seen.T + np.eye(len(seen)), seen @ self.targets[:, self.train].T)
        self.residuals = self.targets - weights.T @ self.matrix

    def grow(self, evidence: Callable[[Floats], Floats], build: Callable[[Ints], Floats]) -> Ints:
        """Add the candidates whose evidence is more than the best of so many would have by chance."""
        picked = np.empty(0, np.int64)
        most = min(_PICKS_A_ROUND, max(2, len(self.train) // _ROWS_A_PICK))
        for _ in range(_ROUNDS):
            scores = evidence(self.residuals[:, self.train])
            scores[picked] = 0
            passed = np.flatnonzero(scores > 2 * math.log(len(scores) + 1) + 1)
            if len(passed) == 0:
                break
            picks = passed[np.argsort(-scores[passed], kind="stable")[:most]]
            self.add(build(picks))
            picked = np.concatenate([picked, picks])
        return picked

    def losses(self, rows: Ints) -> Floats:
        return np.square(self.residuals[:, rows]).sum(axis=0)


def _evidence(matrix: Floats, squares: Floats, residuals: Floats) -> Floats:
    """Return each design column's squared z-score against the residuals, allowing for their uneven spread."""
    residuals = residuals.astype(np.float32)
    spread = squares @ np.square(residuals).sum(axis=0)
    return np.square(matrix @ residuals.T).sum(axis=1) / (spread + 1e-12)


def _pair_evidence(matrix: Floats, residuals: Floats) -> Floats:
    """Do as `_evidence` for the product of every two design columns, without forming the products."""
    residuals = residuals.astype(np.float32)
    weighted = np.square(matrix) * np.linalg.norm(residuals, axis=0)
    signal = np.sum([np.square((matrix * residual) @ matrix.T) for residual in residuals], axis=0)
    return signal / (weighted @ weighted.T + 1e-12)
