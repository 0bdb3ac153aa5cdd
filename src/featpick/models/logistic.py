"""The logistic-regression proxy."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.space import Groups
from featpick.models.proxy import Stepwise
from featpick.stats.design import design as column_design
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

# scikit-learn's default penalty for predictions, and a firmer one for the search, which it steadies.
_PENALTY = 1.0
_SEARCH_PENALTY = 5.0
_INTERCEPT_PENALTY = 1e-3
_TOLERANCE = 0.05
_MOST_STEPS = 40
_MOST_WHITENED_TERMS = 96


class Fit(NamedTuple):
    """Two classes have one output, the second class; more have one each."""

    slopes: Floats  # (n_outputs, n_terms)
    probabilities: Floats  # (n_outputs, n_rows)
    cost: float
    """The penalised negative log-likelihood, in nats."""


def probabilities_of(scores: Floats) -> Floats:
    if len(scores) == 1:
        return 0.5 + 0.5 * np.tanh(scores / 2)
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def _penalties(n_terms: int, penalty: float) -> Floats:
    penalties = np.full(n_terms, penalty)
    penalties[-1] = _INTERCEPT_PENALTY
    return penalties


def _inverse_curvatures(terms: Floats, curvature: Floats, penalties: Floats) -> Floats:
    """Invert each output's own block of the Hessian, shape (n_outputs, n_terms, n_terms)."""
    return np.linalg.inv((curvature[:, None] * terms) @ terms.T + np.diag(penalties))


def fit_logistic(terms: Floats, truth: Floats, weights: Floats, penalty: float, start: Floats) -> Fit:
    """Minimise the penalised log loss by preconditioned conjugate gradients; the intercept is last."""
    penalties = _penalties(len(terms), penalty)

    def assess(slopes: Floats, scores: Floats) -> Fit:
        probabilities = probabilities_of(scores)
        surprise = truth * np.log(np.maximum(probabilities, 1e-30))
        if len(truth) == 1:
            surprise += (1 - truth) * np.log(np.maximum(1 - probabilities, 1e-30))
        cost = np.square(slopes).sum(axis=0) @ penalties / 2 - surprise.sum(axis=0) @ weights
        return Fit(slopes, probabilities, float(cost))

    scores = start @ terms
    fit, inverses = assess(start, scores), None
    direction, last_pull, last_size = np.zeros_like(start), np.zeros_like(start), 1.0
    for iteration in range(_MOST_STEPS):
        p = fit.probabilities
        gradient = ((truth - p) * weights) @ terms.T - penalties * fit.slopes
        pull = gradient
        if len(terms) <= _MOST_WHITENED_TERMS:
            if inverses is None or iteration % 4 == 0 or len(truth) == 1:
                inverses, direction = (
                    _inverse_curvatures(terms, p * (1 - p) * weights, penalties),
                    0 * direction,
                )
            pull = (inverses @ gradient[:, :, None])[:, :, 0]
        direction = pull + direction * max(0, np.vdot(gradient, pull - last_pull) / last_size)
        last_pull, last_size = pull, max(float(np.vdot(gradient, pull)), 1e-300)
        move = direction @ terms
        bend = (p * np.square(move)).sum(axis=0) - np.square((p * move).sum(axis=0))
        step = np.vdot(gradient, direction) / (
            bend @ weights + np.square(direction).sum(axis=0) @ penalties + 1e-300
        )
        for _ in range(12):
            trial = assess(fit.slopes + step * direction, scores + step * move)
            if trial.cost <= fit.cost:
                break
            step /= 2
        else:
            break
        fit, scores, fall = trial, scores + step * move, fit.cost - trial.cost
        if fall < _TOLERANCE:
            break
    return fit


class Logistic(Stepwise):
    """L2-penalised logistic regression.

    The search compares subsets of one size by penalised likelihood, which is steadier than a held-out
    loss, and estimates every addition by one Newton step from the current fit: Rao's score test.
    """

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        super().__init__(problem, splits)
        self._truth = problem.targets[1:] if len(problem.targets) == 2 else problem.targets
        # Each fit starts from the last one's slopes, the intercept's being last.
        self._slopes = np.zeros((len(self._truth), len(problem.design.matrix) + 1))

    def predict(self, groups: Groups, fold: int) -> Floats:
        train, test = self.splits[fold]
        terms = self._terms(groups)[1]
        start, weights = np.zeros((len(self._truth), len(terms))), self.problem.weights[train]
        fit = fit_logistic(
            terms.take(train, axis=1), self._truth.take(train, axis=1), weights, _PENALTY, start
        )
        probabilities = probabilities_of(fit.slopes @ terms[:, test])
        return np.vstack([1 - probabilities, probabilities]) if len(probabilities) == 1 else probabilities

    def objective(self, groups: Groups) -> float:
        return (self._fit(groups)[0].cost + self._by_chance(groups).sum()) / self.problem.data.n_rows

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        design, weights = self.problem.design, self.problem.weights
        fit, terms = self._fit(groups)
        p, others = fit.probabilities, design.matrix
        curvature = p * (1 - p) * weights
        inverses = _inverse_curvatures(terms, curvature, _penalties(len(terms), _SEARCH_PENALTY))
        # Single precision is ample for ranking candidates, and this product is most of the cost.
        weighted = (curvature[:, None] * terms).astype(np.float32).reshape(-1, terms.shape[1])
        single, squares = self._single_precision
        overlap = (weighted @ single.T).reshape(len(p), len(terms), -1)
        unexplained = curvature.astype(np.float32) @ squares.T - (overlap * (inverses @ overlap)).sum(axis=1)
        gradient = ((self._truth - p) * weights) @ others.T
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
    def _single_precision(self) -> tuple[Floats, Floats]:
        terms = self.problem.design.matrix.astype(np.float32)
        return terms, np.square(terms)

    def _by_chance(self, groups: Groups) -> Floats:
        """Akaike's charge for the terms that a group has beyond those of a plain number."""
        widths = np.diff(self.problem.design.starts)[self.problem.space.places(groups)]
        extra = np.maximum(widths - 2, 0) * (len(self.problem.targets) - 1)
        return extra * self.problem.data.n_rows / self.problem.effective_rows

    def _terms(self, groups: Groups) -> tuple[list[int], Floats]:
        chosen = self.problem.design_rows(groups)
        return [*chosen, -1], np.vstack(
            [self.problem.design.matrix[chosen], np.ones(self.problem.data.n_rows)]
        )

    def _fit(self, groups: Groups) -> tuple[Fit, Floats]:
        places, terms = self._terms(groups)
        fit = fit_logistic(terms, self._truth, self.problem.weights, _SEARCH_PENALTY, self._slopes[:, places])
        self._slopes[:, places] = fit.slopes
        return fit, terms


def _free_share(count: int | Ints) -> Floats:
    return np.maximum(np.asarray(count) - 1, 1) / count
