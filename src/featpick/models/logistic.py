"""The logistic-regression proxy."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.cutoff import checkpoint
from featpick.data.space import Groups
from featpick.models.proxy import Stepwise
from featpick.stats.compact import Compact
from featpick.stats.design import design as column_design
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

# scikit-learn's default penalty for predictions, and a firmer one for the search, which it steadies.
_PENALTY = 1.0
_SEARCH_PENALTY = 5.0
_INTERCEPT_PENALTY = 1e-3
_TOLERANCE = 0.05
_MOST_STEPS, _STEPS_A_HESSIAN = 40, 4
_MOST_WHITENED_TERMS = 96
# Beyond so many outputs, or slopes of indicators, a block of the Hessian for each output is most of the work.
_MOST_OUTPUTS, _MOST_INDICATOR_SLOPES = 8, 100
_SLOPES_A_TOLERANCE = 100  # The cost's own noise grows as the root of their number.
_LEAST_FALL = 0.25  # of what the gradient promises: Armijo's rule
_LOWEST_SCORE = -30  # Its square is still a normal number in single precision; smaller ones are slow.


class Fit(NamedTuple):
    """Two classes have one output, the second class; more have one each."""

    slopes: Floats  # (n_outputs, n_terms)
    probabilities: Floats  # (n_outputs, n_rows)
    cost: float
    """The penalised negative log-likelihood, in nats."""


def probabilities_of(scores: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(scores / 2) if len(scores) == 1 else _softmax(scores)[0]


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Return the probabilities, and the logarithm of what the odds were divided by."""
    odds = scores - (highest := scores.max(axis=0))
    np.exp(np.maximum(odds, _LOWEST_SCORE, out=odds), out=odds)
    odds /= (totals := odds.sum(axis=0))
    return odds, highest + np.log(totals, dtype=np.float64)


def _penalties(n_terms: int, penalty: float) -> Floats:
    penalties = np.full(n_terms, penalty)
    penalties[-1] = _INTERCEPT_PENALTY
    return penalties


class _OwnBlocks:
    """Each output's own block of the Hessian, inverted. ``curvature`` has shape (n_outputs, n_rows)."""

    def __init__(self, terms: Floats, curvature: Floats, penalty: float) -> None:
        self._weighted = curvature[:, None] * terms
        self._curvature = curvature
        self._inverses = np.linalg.inv(self._weighted @ terms.T + np.diag(_penalties(len(terms), penalty)))

    def solve(self, gradient: Floats) -> Floats:
        return (self._inverses @ gradient[:, :, None])[:, :, 0]

    def unexplained(self, others: Floats, squares: Floats) -> Floats:
        """Return the curvature along each of the ``others`` that the terms do not share, for each output."""
        # Single precision is ample for ranking candidates, and this product is most of the cost.
        weighted = self._weighted.astype(np.float32).reshape(-1, others.shape[1])
        overlap = (weighted @ others.T).reshape(len(self._curvature), -1, len(others))
        shared = (overlap * (self._inverses @ overlap)).sum(axis=1)
        return self._curvature.astype(np.float32) @ squares.T - shared


class _SharedBlock:
    """`_OwnBlocks`, were the terms to vary alike about each output's centre: one decomposition for all."""

    def __init__(self, terms: Compact, curvature: Floats, penalty: float) -> None:
        self._curvature = curvature
        self._totals = curvature.sum(axis=1, keepdims=True, dtype=np.float64) + _INTERCEPT_PENALTY
        self._shares = self._totals / self._totals.sum()
        self._weighted = (terms.array[:-1] * curvature.sum(axis=0)).T
        self._centres = (terms @ curvature.T)[:-1].T / self._totals
        scatter = (terms @ self._weighted)[:-1] - self._centres.T @ (self._totals * self._centres)
        lengths, self._axes = np.linalg.eigh(scatter)
        self._inverses = 1 / (self._shares * np.maximum(lengths, 0) + penalty)

    def solve(self, gradient: Floats) -> Floats:
        centred = gradient[:, :-1] - gradient[:, -1:] * self._centres
        slopes = (centred @ self._axes * self._inverses) @ self._axes.T
        levels = gradient[:, -1:] / self._totals - (slopes * self._centres).sum(axis=1, keepdims=True)
        return np.hstack([slopes, levels])

    def unexplained(self, others: Compact, squares: Compact) -> Floats:
        sums = others @ self._curvature.T
        spreads = np.maximum((squares @ self._curvature.T).T - np.square(sums.T) / self._totals, 0)
        overlap = (others @ self._weighted - sums @ self._centres) @ self._axes
        shared = self._shares * (self._inverses @ np.square(overlap).T)
        return spreads * (1 - shared / np.maximum(spreads.sum(axis=0), 1e-12))


def _hessian(terms: Any, probabilities: Floats, weights: Floats, penalty: float) -> Any:
    kind = _SharedBlock if isinstance(terms, Compact) else _OwnBlocks
    return kind(terms, probabilities * (1 - probabilities) * weights, penalty)


def fit_logistic(
    terms: Floats | Compact, truth: Floats, weights: Floats, penalty: float, start: Floats
) -> Fit:
    """Minimise the penalised log loss by preconditioned conjugate gradients; the intercept is last."""
    penalties, is_compact = _penalties(len(terms), penalty), isinstance(terms, Compact)
    tolerance = _TOLERANCE * max(1, is_compact * start.size / _SLOPES_A_TOLERANCE) ** 0.5
    steps_a_hessian = _STEPS_A_HESSIAN if len(truth) > 1 else 1

    def assess(slopes: Floats, scores: Floats) -> Fit:
        if len(scores) > 1:
            p, normaliser = _softmax(scores)
            surprise = normaliser - np.einsum("ci,ci->i", truth, scores)
        else:
            p = probabilities_of(scores)
            surprise = -np.log(np.maximum(np.where(truth[0], p[0], 1 - p[0]), 1e-30), dtype=np.float64)
        return Fit(slopes, p, float(np.square(slopes).sum(axis=0) @ penalties / 2 + surprise @ weights))

    scores = start @ terms
    fit, weights = assess(start, scores), weights.astype(scores.dtype)
    direction, last_pull, last_size = np.zeros_like(start), np.zeros_like(start), 1.0
    for iteration in range(_MOST_STEPS):
        checkpoint()
        p = fit.probabilities
        pull = gradient = (terms @ ((truth - p) * weights).T).T - penalties * fit.slopes
        if len(terms) <= _MOST_WHITENED_TERMS:
            if iteration % steps_a_hessian == 0:
                hessian, direction = _hessian(terms, p, weights, penalty), 0 * direction
            pull = hessian.solve(gradient)
        direction = pull + direction * max(0, np.vdot(gradient, pull - last_pull) / last_size)
        last_pull, last_size = pull, max(float(np.vdot(gradient, pull)), 1e-300)
        move = direction @ terms
        bend = np.einsum("ci,ci,ci->i", p, move, move) - np.square(np.einsum("ci,ci->i", p, move))
        resistance = float(bend @ weights) + np.square(direction).sum(axis=0) @ penalties
        slope = float(np.vdot(gradient, direction))
        step = float(slope / (resistance + 1e-300))
        for _ in range(12):
            moved = step * move
            moved += scores
            trial = assess(fit.slopes + step * direction, moved)
            # A step that overshoots to the same height would pass for the end of the descent.
            if trial.cost <= fit.cost - is_compact * _LEAST_FALL * step * slope:
                break
            step /= 2
        else:
            break
        fit, scores, fall = trial, moved, fit.cost - trial.cost
        if fall < tolerance:
            break
    return fit


class Logistic(Stepwise):
    """L2-penalised logistic regression.

    The search compares subsets of one size by penalised likelihood, which is steadier than a held-out
    loss, and estimates every addition by one Newton step from the current fit: Rao's score test.
    """

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        super().__init__(problem, splits)
        truth = problem.targets[1:] if len(problem.targets) == 2 else problem.targets
        n_indicators = len(problem.design.matrix) - problem.data.n_columns
        self._is_compact = len(truth) > _MOST_OUTPUTS or len(truth) * n_indicators > _MOST_INDICATOR_SLOPES
        self._truth = truth.astype(np.float32) if self._is_compact else truth
        # Each fit starts from the last one's slopes, the intercept's being last.
        self._slopes = np.zeros((len(self._truth), len(problem.design.matrix) + 1))

    def predict(self, groups: Groups, fold: int) -> Floats:
        (train, test), terms = self.splits[fold], self._terms(groups)[1]
        known, unseen = (
            terms.on_rows(rows) if isinstance(terms, Compact) else terms.take(rows, axis=1)
            for rows in (train, test)
        )
        start, weights = np.zeros((len(self._truth), len(terms))), self.problem.weights[train]
        fit = fit_logistic(known, self._truth.take(train, axis=1), weights, _PENALTY, start)
        probabilities = probabilities_of((fit.slopes @ unseen).astype(np.float64))
        return np.vstack([1 - probabilities, probabilities]) if len(probabilities) == 1 else probabilities

    def objective(self, groups: Groups) -> float:
        return (self._fit(groups)[0].cost + self._by_chance(groups).sum()) / self.problem.data.n_rows

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        design, (fit, terms) = self.problem.design, self._fit(groups)
        p = fit.probabilities
        weights = self.problem.weights.astype(p.dtype)
        unexplained = _hessian(terms, p, weights, _SEARCH_PENALTY).unexplained(*self._single_precision)
        others = self._single_precision[0] if self._is_compact else design.matrix
        gradient = (others @ ((self._truth - p) * weights).T).T
        gains = (np.square(gradient) / (np.maximum(unexplained, 0) + _SEARCH_PENALTY)).sum(axis=0) / 2
        # The outputs, like the levels of a nominal column, sum to a constant: one of them adds nothing.
        widths = np.diff(column_design(self.problem.data).starts)
        gains = np.add.reduceat(gains * _free_share(widths).repeat(widths), design.starts[:-1]) * _free_share(
            len(p)
        )
        costs = fit.cost + self._by_chance(groups).sum() + self._by_chance(candidates)
        return (costs - gains[self.problem.space.places(candidates)]) / self.problem.data.n_rows

    def gains(self, groups: Groups, candidates: Ints) -> Floats:
        # The likelihood of the training rows rises with every term, so each is charged a nat, as by Akaike.
        return super().gains(groups, candidates) - self.nat(0)

    def _null_objective(self) -> float:
        return self.objective([])

    def nat(self, objective: float) -> float:
        # The penalty already holds back much of what a lucky column would gain.
        return super().nat(objective) / 2

    @cached_property
    def _compact(self) -> Compact:
        return Compact.of(
            np.vstack([self.problem.design.matrix, np.ones(self.problem.data.n_rows)], dtype="f")
        )

    @cached_property
    def _single_precision(self) -> tuple[Floats, Floats] | tuple[Compact, Compact]:
        """All terms but the intercept, and their squares."""
        if self._is_compact:
            compact = self._compact.take(np.arange(len(self._compact) - 1))
            return compact, compact.squared()
        terms = self.problem.design.matrix.astype(np.float32)
        return terms, np.square(terms)

    def _by_chance(self, groups: Groups) -> Floats:
        """Akaike's charge for the terms that a group has beyond those of a plain number."""
        widths = np.diff(self.problem.design.starts)[self.problem.space.places(groups)]
        extra = np.maximum(widths - 2, 0) * (len(self.problem.targets) - 1)
        return extra * self.problem.data.n_rows / self.problem.effective_rows

    def _terms(self, groups: Groups) -> tuple[list[int], Floats | Compact]:
        chosen, problem = self.problem.design_rows(groups), self.problem
        if self._is_compact:
            return [*chosen, -1], self._compact.take([*chosen, -1])
        return [*chosen, -1], np.vstack([problem.design.matrix[chosen], np.ones(problem.data.n_rows)])

    def _fit(self, groups: Groups) -> tuple[Fit, Floats | Compact]:
        places, terms = self._terms(groups)
        fit = fit_logistic(terms, self._truth, self.problem.weights, _SEARCH_PENALTY, self._slopes[:, places])
        self._slopes[:, places] = fit.slopes
        return fit, terms


def _free_share(count: int | Ints) -> Floats:
    return np.maximum(np.asarray(count) - 1, 1) / count
