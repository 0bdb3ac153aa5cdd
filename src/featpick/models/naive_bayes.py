"""Gaussian naive Bayes."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.kernels.bayes import add_log_likelihoods, brier_with_each
from featpick.models.family import ModelFamily, standardising
from featpick.models.proxy import Stepwise
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

VARIANCE_SMOOTHING = 1e-2
# Naive Bayes is overconfident. Softer probabilities predict the same class, and make a loss that
# measures the margin rather than the confidence.
_SOFTENING = 0.5


class NaiveBayesModels(ModelFamily):
    key, title = "naive_bayes", "naive Bayes"
    stands_for = "GaussianNB"
    tasks = ("classification",)
    sees_interactions, is_stepwise = False, True

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> "NaiveBayes":
        return NaiveBayes(problem, splits)

    def estimator(self, training: Problem) -> Any:
        from sklearn.naive_bayes import GaussianNB

        n_present = len(np.unique(training.data.y))
        priors = np.full(n_present, 1 / n_present) if training.metric.balanced else None
        return standardising(GaussianNB(priors=priors, var_smoothing=VARIANCE_SMOOTHING))

    def fit_seconds(self, data: Dataset) -> float:
        return super().fit_seconds(data) / 5


class NaiveBayes(Stepwise):
    """Gaussian naive Bayes on standardised terms, judged by its held-out Brier score."""

    n_folds = 10

    def predict(self, groups: Groups, fold: int) -> Floats:
        terms = self.problem.design_of(groups)
        scores = self._log_likelihoods(terms, np.zeros(len(terms), np.intp), fold)[0]
        return softmax(scores + self._log_priors(fold), axis=0)

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        each, base, truth, weights = self._held_out
        space = self.problem.space
        for place in space.places(groups):
            base = base + each[place]
        return brier_with_each(base, each, space.places(candidates), truth, weights) / len(weights)

    def _memberships(self, fold: int) -> Floats:
        """Each training row's weight in each class, shape (n_classes, n_rows); 0 for the other rows."""
        train, memberships = self.splits[fold].train, np.zeros_like(self.problem.targets)
        memberships[self.problem.data.y[train], train] = self.problem.weights[train]
        return memberships

    def _log_priors(self, fold: int) -> Floats:
        totals = self._memberships(fold).sum(axis=1, keepdims=True)
        priors = np.log(np.maximum(totals, 1e-300)) * (not self.problem.metric.balanced)
        return np.where(totals > 0, _SOFTENING * priors, -1e30)

    def _log_likelihoods(self, terms: Floats, owners: Ints, fold: int) -> Floats:
        memberships, test = self._memberships(fold), self.splits[fold].test
        shares = (memberships / np.maximum(memberships.sum(axis=1, keepdims=True), 1e-300)).T
        means = terms @ shares
        variances = np.square(terms) @ shares - np.square(means) + VARIANCE_SMOOTHING
        scores = np.zeros((owners[-1] + 1, len(memberships), len(test)), np.float32)
        add_log_likelihoods(terms.take(test, axis=1), owners, means, variances, scores)
        scores *= _SOFTENING
        return scores

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Each group's log-likelihoods, the log priors, the truth and the weights of all test rows."""
        design, folds = self.problem.design, range(len(self.splits))
        rows = np.concatenate([split.test for split in self.splits])
        each = np.empty((len(self.problem.space), len(self.problem.targets), len(rows)), np.float32)
        ends = np.cumsum([len(split.test) for split in self.splits])
        for fold, part in enumerate(np.split(each, ends[:-1], axis=2)):
            part[:] = self._log_likelihoods(design.matrix, design.owners, fold)
        priors = np.hstack([self._log_priors(f) for f in folds], dtype=np.float32)
        parts = (
            priors.repeat(np.diff(ends, prepend=0), axis=1),
            self.problem.targets[:, rows],
            self.problem.weights[rows],
        )
        base, truth, weights = (np.ascontiguousarray(part, np.float32) for part in parts)
        return each, base, truth, weights
