"""What the proxy models have in common: they evaluate a subset far faster than the model they stand for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.cutoff import checkpoint
from featpick.data.space import Groups
from featpick.validation.metrics import FEWEST_ROWS_A_CLASS
from featpick.validation.problem import Problem
from featpick.validation.splits import Split


class Proxy(ABC):
    """A fast model that evaluates subsets of feature groups on held-out rows; lower loss is better."""

    n_folds: ClassVar[int] = 5
    n_repeats: ClassVar[int] = 1
    has_importances = False
    shrinks: ClassVar[bool] = False
    """Whether it grows too sure of itself, which costs the likeliest class nothing."""

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        self.problem = problem
        self.splits = splits or problem.splitter.split(problem.data, self.n_folds, self.n_repeats)
        if not problem.metric.smooth and problem.data.n_classes:
            # Where one row or subject is left out at a time, a metric has no two classes to tell apart.
            alike = [np.ptp(problem.data.y[split.test]) == 0 for split in self.splits]
            if 2 * sum(alike) > len(alike):
                self.problem = replace(problem, metric=replace(problem.metric, smooth=True))

    @abstractmethod
    def predict(self, groups: Groups, fold: int) -> Floats:
        """Learn from a split's training rows; return its test rows' targets, shape (n_outputs, n_test)."""

    def evaluate(self, groups: Groups, fold: int) -> tuple[Floats, Floats]:
        """Return one split's losses, whose mean is the subset's loss, and the predictions behind them."""
        checkpoint()
        predictions = self.predict(groups, fold)
        return self._losses(self.splits[fold].test, predictions), predictions

    def evaluate_with_importances(self, groups: Groups, fold: int) -> tuple[Floats, Floats, Floats]:
        """`evaluate`, and say how much the model relied on each of the groups."""
        return *self.evaluate(groups, fold), np.zeros(len(groups))

    def losses(self, groups: Groups) -> Floats:
        """Return the losses of all splits. Their spread tells how sure their mean is."""
        return np.concatenate([self.evaluate(groups, fold)[0] for fold in range(len(self.splits))])

    def losses_in_time(self, groups: Groups, expired: Callable[[], bool]) -> Floats | None:
        """Return `losses`, or None once the time is up."""
        return None if expired() else self.losses(groups)

    def loss(self, groups: Groups) -> float:
        return float(self.losses(groups).mean())

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        """Return the loss of ``groups`` with each candidate added."""
        return np.array([self.loss([*groups, candidate]) for candidate in candidates.tolist()])

    def _losses(self, rows: Ints, predictions: Floats, noise: Floats | float = 0.0) -> Floats:
        """Return each row's weighted squared error or, if the metric has no such proxy, minus the metric.

        ``noise`` is the variance in each row's prediction that the real model would not have.
        """
        problem = self.problem
        if not problem.metric.smooth:
            # Where the metric is undefined, the subset does as well as a blind guess.
            return np.nan_to_num([-self.score(rows, predictions)], nan=-problem.metric_extremes[1])
        truth, weights = problem.targets[:, rows], problem.weights[rows]
        forgives = problem.metric.sees_only_order or (self.shrinks and problem.metric.of_labels)
        if forgives and np.sort(truth @ (weights > 0))[-2] >= FEWEST_ROWS_A_CLASS:
            predictions, noise = _calibrated(predictions, noise, truth, weights / weights.sum())
        return (np.square(predictions - truth).sum(axis=0) - noise) * weights

    def score(self, rows: Ints, predictions: Floats) -> float:
        """Return the metric of these rows' predictions; without a target, the share of the table rebuilt."""
        problem, y = self.problem, self.problem.data.target.observed
        if not problem.data.supervised:
            return float(1 - self._losses(rows, predictions).mean() / problem.null_loss)
        predictions = problem.data.target.from_matrix(predictions)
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
    """A proxy that can try hundreds of additions at once, by a smooth loss of its own."""

    can_swap: ClassVar[bool] = True
    """Whether `additions` reports one loss for a subset, in whichever order its groups came."""
    is_final = False
    """Whether its search gives the answer itself, and so is worth dearer steps than one along a curve."""

    def objective(self, groups: Groups) -> float:
        """Return the loss that `additions` reports, or estimates."""
        return float(self.additions(groups[:-1], np.array(groups[-1:]))[0])

    def gains(self, groups: Groups, candidates: Ints) -> Floats:
        """Return how far each candidate would lower the objective."""
        after = self.additions(groups, candidates)
        return (self.objective(groups) if len(groups) else self._null_objective()) - after

    def _null_objective(self) -> float:
        return self.problem.null_loss

    def nat(self, objective: float) -> float:
        """Return the fall in the objective, from this level, that amounts to one nat of evidence."""
        return 1 / self.problem.effective_rows


def standard_error(losses: Floats) -> float:
    return float(losses.std() / np.sqrt(max(1, len(losses) - 1)))
