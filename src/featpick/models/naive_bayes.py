"""Gaussian naive Bayes."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from featpick.arrays import Floats, Ints
from featpick.cutoff import checkpoint
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.execution import spans
from featpick.kernels.bayes import add_log_likelihoods, brier_with_each
from featpick.models.family import ModelFamily, standardising
from featpick.models.proxy import Stepwise
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

VARIANCE_SMOOTHING = 1e-2
# Naive Bayes is overconfident. Softer probabilities predict the same class, and make a loss that
# measures the margin rather than the confidence.
_SOFTENING = 0.5
_MOST_BYTES_HELD, _MOST_DENSE_CLASSES = 1 << 28, 32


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
        return super().fit_seconds(data) / 10

    def proxy_seconds(self, data: Dataset) -> float:
        return super().proxy_seconds(data) / 3


class NaiveBayes(Stepwise):
    """Gaussian naive Bayes on standardised terms, judged by its held-out Brier score."""

    n_folds = 10

    def predict(self, groups: Groups, fold: int) -> Floats:
        terms = self.problem.design_of(groups)
        scores = self._log_likelihoods(terms, np.zeros(len(terms), np.intp), fold)[0]
        return softmax(scores + self._log_priors(fold), axis=0)

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        (base, truth, weights), space = self._held_out, self.problem.space
        most = min(_MOST_BYTES_HELD, self.problem.data.memory // 16) // base.nbytes
        if len(space) <= most:
            for place in space.places(groups):
                base = base + self._each[place]
            return brier_with_each(base, self._each, space.places(candidates), truth, weights) / len(weights)
        # With many classes, all groups' likelihoods would not fit, so they are found anew a few at a time.
        base = base + self._of_groups(groups, summed=True)[0] if len(groups) else base
        blocks = (self._of_groups(candidates[span]) for span in spans(len(candidates), most))
        losses = [brier_with_each(base, each, np.arange(len(each)), truth, weights) for each in blocks]
        return np.concatenate(losses) / len(weights)

    def _totals(self, fold: int) -> Floats:
        """Each class's weight among the training rows."""
        problem, train = self.problem, self.splits[fold].train
        return np.bincount(problem.data.y[train], problem.weights[train], problem.data.n_classes).astype(
            float
        )

    def _log_priors(self, fold: int) -> Floats:
        totals = self._totals(fold)[:, None]
        priors = np.log(np.maximum(totals, 1e-300)) * (not self.problem.metric.balanced)
        return np.where(totals > 0, _SOFTENING * priors, -1e30)

    def _log_likelihoods(self, terms: Floats, owners: Ints, fold: int) -> Floats:
        checkpoint()
        data, (train, test) = self.problem.data, self.splits[fold]
        own = self.problem.weights[train] / np.maximum(self._totals(fold), 1e-300)[data.y[train]]
        shares = csr_array((own, (train, data.y[train])), (data.n_rows, data.n_classes))
        shares = shares.toarray() if data.n_classes <= _MOST_DENSE_CLASSES else shares
        means = np.ascontiguousarray(terms @ shares)
        variances = np.ascontiguousarray(np.square(terms) @ shares - np.square(means) + VARIANCE_SMOOTHING)
        scores = np.zeros((owners[-1] + 1, data.n_classes, len(test)), np.float32)
        add_log_likelihoods(terms.take(test, axis=1), owners, means, variances, scores)
        scores *= _SOFTENING
        return scores

    def _of_groups(self, groups: Groups, *, summed: bool = False) -> Floats:
        """Return each group's log-likelihoods of all test rows, or their sum."""
        problem = self.problem
        widths = np.diff(problem.design.starts)[problem.space.places(groups)]
        terms, owners = problem.design_of(groups), np.arange(len(groups)).repeat(widths) * (not summed)
        ends = np.cumsum([len(split.test) for split in self.splits])
        each = np.empty((owners[-1] + 1, problem.data.n_classes, ends[-1]), np.float32)
        for fold, part in enumerate(np.split(each, ends[:-1], axis=2)):
            part[:] = self._log_likelihoods(terms, owners, fold)
        return each

    @cached_property
    def _each(self) -> Floats:
        return self._of_groups(self.problem.space.groups)

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats, Floats]:
        """The log priors, the truth and the weights of all test rows."""
        data, rows = self.problem.data, np.concatenate([split.test for split in self.splits])
        priors = np.hstack([self._log_priors(fold) for fold in range(len(self.splits))], dtype=np.float32)
        parts = (
            priors.repeat([len(split.test) for split in self.splits], axis=1),
            data.y[rows] == np.arange(data.n_classes)[:, None],
            self.problem.weights[rows],
        )
        base, truth, weights = (np.ascontiguousarray(part, np.float32) for part in parts)
        return base, truth, weights
