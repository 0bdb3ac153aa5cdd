"""What the fast models that judge a subset have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.stats.design import Design, design, members_of
from featpick.validation.encoding import encoded
from featpick.validation.metrics import FEWEST_ROWS_A_CLASS, Metric
from featpick.validation.splits import Split, Splitter

_MOST_REBUILT_TERMS = 128


@dataclass(frozen=True, eq=False)
class Problem:
    """A dataset with the rules for judging its subsets.

    Subsets are made of *units*: unit ``u`` is the columns ``starts[u] .. starts[u + 1] - 1``. That is one
    column, unless the user has tied several together.
    """

    data: Dataset
    starts: Ints
    metric: Metric
    splitter: Splitter
    targets: Floats
    """What is predicted, shape (n_outputs, n_rows): class indicators, or standardised numbers."""

    @classmethod
    def of(cls, data: Dataset, metric: Metric, splitter: Splitter, widths: Ints | None = None) -> "Problem":
        starts = np.arange(data.n_columns + 1) if widths is None else np.concatenate([[0], np.cumsum(widths)])
        return cls(data, starts, metric, splitter, _targets(data, splitter.seed))

    @property
    def n_units(self) -> int:
        return len(self.starts) - 1

    def columns_of(self, units: Sequence[int] | Ints) -> Ints:
        return members_of(units, self.starts)

    def units_in(self, order: Ints) -> Ints:
        """Turn an order of columns into one of units, each at the place of its first column."""
        if self.n_units == self.data.n_columns:
            return order
        units = np.searchsorted(self.starts, order, side="right") - 1
        return units[np.sort(np.unique(units, return_index=True)[1])]

    def take(self, rows: Ints | None = None, units: Ints | None = None) -> "Problem":
        """Return the same problem on some of the rows or units."""
        part = self
        if units is not None:
            starts = np.concatenate([[0], np.cumsum(np.diff(self.starts)[units])])
            part = replace(part, data=self.data.take(columns=self.columns_of(units)), starts=starts)
        if rows is not None:
            part = replace(part, data=part.data.take(rows=rows), targets=self.targets[:, rows])
        return part

    def on(self, data: Dataset) -> "Problem":
        """Return the same problem on a sample of its dataset's rows."""
        if data is self.data:
            return self
        return replace(self, data=data, targets=self.targets[:, np.searchsorted(self.data.rows, data.rows)])

    def encoded(self, *, levels: bool = True) -> "Problem":
        """Return the problem with its columns as models see them. The units stay the same."""
        data, widths = encoded(self.data, self.splitter.seed, levels=levels)
        if data is self.data:
            return self
        return replace(self, data=data, starts=np.append(0, widths.cumsum())[self.starts])

    def restored(self) -> "Problem":
        """Return the problem with its target in the user's own units."""
        if self.data.target.original is None:
            return self
        return Problem.of(self.data.restored(), self.metric, self.splitter, np.diff(self.starts))

    @cached_property
    def design(self) -> Design:
        """The standardised terms of each unit. They are scaled on all rows, which tells nothing of y."""
        whole = design(self.data)
        return Design(whole.terms, whole.starts[self.starts])

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(self.data.n_rows) if self.data.weights is None else self.data.weights

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in a loss, with mean 1: the user's, balanced by class if the metric asks."""
        weights = self.row_weights
        if self.metric.balanced:
            # A class of one or two rows cannot be learned, and must not outweigh all the rest.
            shortage = np.maximum(1, FEWEST_ROWS_A_CLASS / np.bincount(self.data.y)[self.data.y]) ** 2
            weights = weights / np.bincount(self.data.y, weights)[self.data.y] / shortage
        return weights / weights.mean()

    @cached_property
    def evidence(self) -> float:
        """How many independent rows of equal weight the rows are worth."""
        weights, groups = self.weights, self.data.groups
        n_rows = float(weights.sum() ** 2 / (weights @ weights))
        if groups is None:
            return n_rows
        # Kish's design effect: rows of a group repeat each other only as far as their targets are alike.
        groups = np.unique(groups, return_inverse=True)[1]
        totals = np.bincount(groups, weights)
        centred = self.targets - (self.targets @ weights / weights.sum())[:, None]
        between = sum(np.square(np.bincount(groups, row * weights)) @ (1 / totals) for row in centred)
        share = between / max(np.square(centred).sum(axis=0) @ weights, 1e-12)
        by_chance = (len(totals) - 1) / len(weights)
        likeness = np.clip((share - by_chance) / (1 - by_chance), 0, 1)
        return float(n_rows / (1 + likeness * (totals @ totals / (weights @ weights) - 1)))

    @cached_property
    def null_loss(self) -> float:
        """The scale of losses: the squared error of predicting the mean, or the metric's own range."""
        if not self.metric.smooth:
            return abs(self.metric_extremes[0] - self.metric_extremes[1]) or 1.0
        centred = self.targets - (self.targets @ self.weights / self.data.n_rows)[:, None]
        return max(float(np.square(centred).sum(axis=0) @ self.weights / self.data.n_rows), 1e-12)

    @cached_property
    def metric_extremes(self) -> tuple[float, float]:
        """The metric of perfect predictions, and of those that belong to other rows."""
        y = self.data.restored().y if self.metric.in_original_units else self.data.y
        perfect = self.targets.T if self.data.task == "classification" else y[:, None]
        guessed = 0.99 * np.roll(perfect, len(y) // 2 + 1, axis=0) + 0.01 * perfect.mean(axis=0)
        best, chance = (self.metric.score(y, guess, self.row_weights) for guess in (perfect, guessed))
        return float(np.nan_to_num(best)), float(np.nan_to_num(chance))


def _targets(data: Dataset, seed: int) -> Floats:
    if data.task == "classification":
        return (data.y == np.arange(data.n_classes)[:, None]).astype(np.float64)
    if data.task == "regression":
        return ((data.y - data.y.mean()) / (data.y.std() or 1))[None]
    # Every column counts the same, however many levels it has.
    whole = design(data)
    terms = whole.terms / np.sqrt(np.diff(whole.starts)[whole.owners, None] * data.n_columns)
    if len(terms) > _MOST_REBUILT_TERMS:
        # Random mixtures of the terms have, in expectation, the same squared errors as the terms.
        mixtures = np.random.default_rng(seed).choice([-1.0, 1.0], (_MOST_REBUILT_TERMS, len(terms)))
        return mixtures @ terms / np.sqrt(_MOST_REBUILT_TERMS)
    return terms


class Proxy(ABC):
    """A fast model that judges subsets of a problem's units on held-out rows; lower loss is better."""

    n_folds: ClassVar[int] = 5
    n_repeats: ClassVar[int] = 1

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        self.problem = problem
        self.splits = splits or problem.splitter.split(problem.data, self.n_folds, self.n_repeats)
        if not problem.metric.smooth and problem.data.task == "classification":
            # Where one row or subject is left out at a time, a metric has no two classes to tell apart.
            alike = [np.ptp(problem.data.y[split.test]) == 0 for split in self.splits]
            if 2 * sum(alike) > len(alike):
                self.problem = replace(problem, metric=replace(problem.metric, smooth=True))

    @abstractmethod
    def predict(self, units: Sequence[int], fold: int) -> Floats:
        """Learn from a split's training rows; return its test rows' targets, shape (n_outputs, n_test)."""

    def assess(self, units: Sequence[int], fold: int) -> tuple[Floats, Floats]:
        """Return one split's losses, whose mean judges the units, and the predictions behind them."""
        predictions = self.predict(units, fold)
        return self._losses(self.splits[fold].test, predictions), predictions

    def losses(self, units: Sequence[int]) -> Floats:
        """Return the losses of all splits. Their spread tells how sure their mean is."""
        return np.concatenate([self.assess(units, fold)[0] for fold in range(len(self.splits))])

    def losses_in_time(self, units: Sequence[int], expired: Callable[[], bool]) -> Floats | None:
        """Return `losses`, or None once the time is up."""
        return None if expired() else self.losses(units)

    def loss(self, units: Sequence[int]) -> float:
        return float(self.losses(units).mean())

    def additions(self, units: Sequence[int], candidates: Ints) -> Floats:
        """Return the loss of ``units`` with each candidate added."""
        return np.array([self.loss([*units, candidate]) for candidate in candidates.tolist()])

    def _losses(self, rows: Ints, predictions: Floats, noise: Floats | float = 0.0) -> Floats:
        """Return each row's weighted squared error or, if the metric has no such proxy, minus the metric.

        ``noise`` is the variance in each row's prediction that the real model would not have.
        """
        problem = self.problem
        if not problem.metric.smooth:
            # Where the metric is undefined, the subset does as well as a blind guess.
            return np.nan_to_num([-self.score(rows, predictions)], nan=-problem.metric_extremes[1])
        truth, weights = problem.targets[:, rows], problem.weights[rows]
        if problem.metric.sees_only_order and np.sort(truth @ (weights > 0))[-2] >= FEWEST_ROWS_A_CLASS:
            predictions, noise = _calibrated(predictions, noise, truth, weights / weights.sum())
        return (np.square(predictions - truth).sum(axis=0) - noise) * weights

    def score(self, rows: Ints, predictions: Floats) -> float:
        """Return the metric of these rows' predictions; without a target, the share of the table rebuilt."""
        problem, y = self.problem, self.problem.data.y
        if problem.data.task == "unsupervised":
            return float(1 - self._losses(rows, predictions).mean() / problem.null_loss)
        if problem.data.task == "regression":
            predictions = predictions * (y.std() or 1) + y.mean()
        if problem.metric.in_original_units and (original := problem.data.target.original) is not None:
            predictions, y = np.interp(predictions, np.sort(y), np.sort(original)), original
        return problem.metric.score(y[rows], predictions.T, problem.row_weights[rows])


def _calibrated(
    predictions: Floats, noise: Floats | float, truth: Floats, shares: Floats
) -> tuple[Floats, Floats | float]:
    """Shift and shrink the predictions to fit the truth, which leaves their order as it is.

    With more columns a forest leans toward the common class, and a linear model grows too sure. Neither is
    a loss to a metric of order. They are not stretched: timid predictions are the sign of useless columns.
    """
    centred, level = predictions - (predictions @ shares)[:, None], (truth @ shares)[:, None]
    spread = (np.square(centred).sum(axis=0) - noise) @ shares
    slope = np.clip((centred * truth).sum(axis=0) @ shares / max(spread, 1e-3), 0, 1)
    return level + slope * centred, slope**2 * noise


class Stepwise(Proxy):
    """A stand-in that can try hundreds of additions at once. They are judged by a smooth loss of its own."""

    def objective(self, units: Sequence[int]) -> float:
        """Return the loss that `additions` reports, or estimates."""
        return float(self.additions(units[:-1], np.array(units[-1:]))[0])

    def nat(self, objective: float) -> float:
        """Return the fall in the objective, from this level, that amounts to one nat of evidence."""
        return 1 / self.problem.evidence


def standard_error(losses: Floats) -> float:
    return float(losses.std() / np.sqrt(max(1, len(losses) - 1)))
