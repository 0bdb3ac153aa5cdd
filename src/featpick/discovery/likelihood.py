"""The likelihood as weighted least squares around a fitted model, which is all that the sampler needs.

For classes that is Laplace's approximation of the logistic likelihood. For numbers the weights tame outliers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.discovery.covariates import beyond, orthonormal
from featpick.discovery.terms import Terms
from featpick.discovery.whitening import Filter, whitening
from featpick.models.logistic import fit_logistic

MOST_CLASSES = 12
# The least prior variance of a standardised term's coefficient, in units of the noise or of log odds.
_LEAST_VARIANCE, _LEAST_LOGIT_VARIANCE, _MOST_LOGIT_VARIANCE = 0.1, 0.5, 9.0
_OUTLIER = 2.5  # standard deviations
_REWEIGHTINGS = 4
# Stretching the covariates takes the penalty off them.
_STRETCH = 10.0


@dataclass(frozen=True, eq=False)
class Output:
    """One row of the outcome. Its errors are independent and equal after `whiten`."""

    working: Floats
    roots: Floats
    """The square roots of the rows' weights."""
    filters: list[Filter]
    covariates: Floats

    def _filtered(self, vectors: Floats) -> Floats:
        vectors = vectors * self.roots
        for each in self.filters:
            vectors = each(vectors)
        return vectors

    @cached_property
    def basis(self) -> Floats:
        return orthonormal(self._filtered(self.covariates))

    @cached_property
    def outcome(self) -> Floats:
        return self.whiten(self.working[None])[0]

    def whiten(self, vectors: Floats) -> Floats:
        """Weigh and filter vectors (n_vectors, n_rows), and project out the covariates."""
        vectors = np.ascontiguousarray(self._filtered(vectors))
        vectors -= (vectors @ self.basis.T) @ self.basis
        return vectors

    def pull_back(self, whitened: Floats) -> Floats:
        """Return vectors whose product with a plain term is that of ``whitened`` with the whitened term."""
        for each in reversed(self.filters):
            whitened = each(whitened, transposed=True)
        return whitened * self.roots


@dataclass(frozen=True, eq=False)
class Likelihood:
    outputs: list[Output]
    ridge: float
    """The prior precision of a coefficient, times the noise variance."""
    knows_noise: bool
    """Whether the noise variance is 1, or must be drawn."""

    @property
    def freedom(self) -> int:
        return len(self.outputs[0].working) - len(self.outputs[0].basis)

    @classmethod
    def around(cls, data: Dataset, covariates: Floats, model: Terms) -> "Likelihood":
        outcome = _outcome(data)
        fit = _logistic if data.n_classes else _robust
        fitted, errors, roots, ridge = fit(outcome, covariates, model.values)
        outputs = []
        for own, mean, error, root in zip(outcome, fitted, errors, roots, strict=True):
            residuals = np.array([error * root, beyond(covariates, own)])
            filters = whitening(data, residuals)
            filtered = residuals[:1]
            for each in filters:
                filtered = each(filtered)
            # The filters must leave the noise variance as it was.
            scale = (np.linalg.norm(residuals[0]) + 1e-150) / (np.linalg.norm(filtered) + 1e-150)
            outputs.append(Output(mean + error, root * scale, filters, covariates))
        return cls(outputs, ridge, bool(data.n_classes))


def _outcome(data: Dataset) -> Floats:
    outcome = data.target.contrasts()
    if not data.n_classes or len(outcome) <= MOST_CLASSES:
        return outcome
    outcome = outcome[np.argsort(-outcome.sum(axis=1), kind="stable")[: MOST_CLASSES - 1]]
    return np.vstack([outcome, 1 - outcome.sum(axis=0)])


def _prior_variance(slopes: Floats, least: float) -> float:
    """Keep the largest coefficient plausible, or two twins would share it and both seem needed."""
    return max(least, float(np.square(slopes).max(initial=0)) / 3)


def _logistic(outcome: Floats, covariates: Floats, terms: Floats) -> tuple[Floats, Floats, Floats, float]:
    n_outputs, n_rows = outcome.shape
    design = np.vstack([terms, covariates * _STRETCH * np.sqrt(n_rows), np.ones(n_rows)])
    slopes, variance = np.zeros((n_outputs, len(design))), 1.0
    for _ in range(2):
        fit = fit_logistic(design, outcome, np.ones(n_rows), 1 / variance, slopes)
        slopes, ridge = fit.slopes, 1 / variance
        variance = min(_prior_variance(slopes[:, : len(terms)], _LEAST_LOGIT_VARIANCE), _MOST_LOGIT_VARIANCE)
    curvature = np.maximum(fit.probabilities * (1 - fit.probabilities), 1e-6)
    # K classes have only K - 1 free outputs, so treating them apart would count the evidence too often.
    overlap = 1 - 1 / n_outputs if n_outputs > 1 else 1
    return slopes @ design, (outcome - fit.probabilities) / curvature, np.sqrt(overlap * curvature), ridge


def _robust(outcome: Floats, covariates: Floats, terms: Floats) -> tuple[Floats, Floats, Floats, float]:
    design = np.vstack([terms, covariates])
    n_rows, jitter = outcome.shape[1], np.diag(np.arange(len(design)) < len(terms)) * 0.1
    spare = max(1, n_rows - len(design)) / n_rows
    fitted, roots, variance = np.empty_like(outcome), np.ones_like(outcome), _LEAST_VARIANCE
    for own, mean, root in zip(outcome, fitted, roots, strict=True):
        for _ in range(_REWEIGHTINGS):
            weighted = design * root
            slopes = np.linalg.solve(weighted @ weighted.T + jitter, weighted @ (own * root))
            mean[:] = slopes @ design
            noise = max(float(np.sqrt(np.mean(((own - mean) * root) ** 2) / spare)), 1e-3 * own.std(), 1e-150)
            root[:] = 1 / np.maximum(np.abs(own - mean) / (_OUTLIER * noise), 1)
        variance = _prior_variance(slopes[: len(terms)] / noise, variance)
    return fitted, outcome - fitted, roots, 1 / variance
