"""The likelihood as weighted least squares around a fitted model, which is all that the sampler needs.

For classes that is Laplace's approximation of the logistic likelihood. For numbers the weights tame outliers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.discovery.covariates import beyond, orthonormal
from featpick.discovery.terms import Terms
from featpick.discovery.whitening import Filter, whitening
from featpick.execution import spans
from featpick.models.logistic import fit_logistic, probabilities_of

MOST_CLASSES = 12
# The least prior variance of a standardised term's coefficient, in units of the noise or of log odds.
_LEAST_VARIANCE, _LEAST_LOGIT_VARIANCE, _MOST_LOGIT_VARIANCE = 0.1, 1.0, 9.0
_OUTLIER = 2.5  # standard deviations
_REWEIGHTINGS = 4
# The logits vary by this share of the signal's variance. On 64 planted targets on real columns, power was
# 0.58 at 0, 0.62 at 0.15, and 0.65 to 0.67 from 0.3 to 1.2.
_BLUR = 0.6
# A term must explain some 20 times this share of what the curves do. Without it, and with coarser tails, the
# neighbours of a squared column were discovered in the 200,000 rows of benchmarks/discovery.py.
_DISCREPANCY = 5e-5
# Stretching the covariates takes the penalty off them.
_STRETCH = 10.0
_BLOCK_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Output:
    """One row of the outcome. Its errors are independent and equal after `whiten`."""

    working: Floats
    roots: Floats
    """The square roots of the rows' weights."""
    filters: list[Filter]
    covariates: Floats

    def filtered(self, vectors: Floats) -> Floats:
        vectors = vectors * self.roots
        for each in self.filters:
            vectors = each(vectors)
        return vectors

    @cached_property
    def basis(self) -> Floats:
        return orthonormal(self.filtered(self.covariates))

    @cached_property
    def outcome(self) -> Floats:
        return self.whiten(self.working[None])[0]

    def whiten(self, vectors: Floats) -> Floats:
        """Weigh and filter vectors (n_vectors, n_rows), and project out the covariates."""
        return beyond(self.basis, self.filtered(vectors))

    def pull_back(self, whitened: Floats) -> Floats:
        """Return vectors whose product with a plain term is that of ``whitened`` with the whitened term."""
        for each in reversed(self.filters):
            whitened = each(whitened, transposed=True)
        return whitened * self.roots

    def inner_products(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return the products of the whitened vectors with each other, and with the outcome."""
        if self.filters:
            whitened = np.empty(vectors.shape)
            for span in spans(len(vectors), _BLOCK_CELLS // len(self.roots)):
                whitened[span] = self.whiten(vectors[span])
            return whitened @ whitened.T, whitened @ self.outcome
        # Independent rows can be summed a block at a time, which spares a tall table the copy.
        others = np.vstack([self.outcome, self.basis]).astype(self.roots.dtype)
        gram, cross = np.zeros((len(vectors),) * 2), np.zeros((len(vectors), len(others)))
        for span in spans(len(self.roots), _BLOCK_CELLS // max(1, len(vectors))):
            block = vectors[:, span] * self.roots[span]
            gram += block @ block.T
            cross += block @ others[:, span].T
        return gram - cross[:, 1:] @ cross[:, 1:].T, cross[:, 0]


class _Expansion(NamedTuple):
    """A fitted model. Each array has a row for each output."""

    fitted: Floats
    errors: Floats
    roots: Floats
    slopes: Floats
    """Of the terms, in units of the noise."""
    variance: float


@dataclass(frozen=True, eq=False)
class Likelihood:
    outputs: list[Output]
    ridge: float
    """The prior precision of a coefficient, times the noise variance."""
    knows_noise: bool
    """Whether the noise variance is known, or must be drawn."""
    inflation: float
    """The noise variance is multiplied by this, since no curve is exactly right."""

    @property
    def freedom(self) -> int:
        return len(self.outputs[0].working) - len(self.outputs[0].basis)

    @classmethod
    def around(cls, data: Dataset, covariates: Floats, model: Terms) -> "Likelihood":
        outcome = _outcome(data)
        fit = (_logistic if data.n_classes else _robust)(outcome, covariates, model.values)
        outputs = []
        for own, mean, error, root in zip(outcome, fit.fitted, fit.errors, fit.roots, strict=True):
            residuals = np.array([error * root, beyond(covariates, own)])
            filters, filtered = whitening(data, residuals), residuals[:1]
            for each in filters:
                filtered = each(filtered)
            # The filters must leave the noise variance as it was.
            scale = (np.linalg.norm(residuals[0]) + 1e-150) / (np.linalg.norm(filtered) + 1e-150)
            outputs.append(Output(mean + error, root * float(scale), filters, covariates))
        # With enough rows, what the curves miss would be significant, and a similar column would mend it.
        curved = fit.slopes[:, model.is_curved] @ model.values[model.is_curved]
        inflation = 1 + _DISCREPANCY * float(np.square(curved * fit.roots).sum()) / len(outcome)
        return cls(outputs, inflation / fit.variance, bool(data.n_classes), inflation)


def _outcome(data: Dataset) -> Floats:
    outcome = data.target.contrasts()
    if not data.n_classes or len(outcome) <= MOST_CLASSES:
        return outcome
    outcome = outcome[np.argsort(-outcome.sum(axis=1), kind="stable")[: MOST_CLASSES - 1]]
    return np.vstack([outcome, 1 - outcome.sum(axis=0)])


def _prior_variance(slopes: Floats, least: float) -> float:
    """Keep the largest coefficient plausible, or two twins would share it and both seem needed."""
    return max(least, float(np.square(slopes).max(initial=0)) / 3)


def _logistic(outcome: Floats, covariates: Floats, terms: Floats) -> _Expansion:
    n_outputs, n_rows = outcome.shape
    design = np.vstack([terms, covariates * _STRETCH * np.sqrt(n_rows), np.ones(n_rows)])
    variance, weights = _LEAST_LOGIT_VARIANCE, np.ones(n_rows)
    fit = fit_logistic(design, outcome, weights, 1 / variance, np.zeros((n_outputs, len(design))))
    if (wanted := _prior_variance(fit.slopes[:, : len(terms)], variance)) > variance:
        variance = min(wanted, _MOST_LOGIT_VARIANCE)
        fit = fit_logistic(design, outcome, weights, 1 / variance, fit.slopes)
    fitted, slopes = fit.slopes @ design, fit.slopes[:, : len(terms)]
    # At the fit itself, well-predicted rows have no curvature, and dropping every term would seem cheap
    # (Hauck and Donner). So it is averaged over logits that vary, by MacKay's approximation.
    spread = _BLUR * beyond(covariates, slopes @ terms).var(axis=1).mean()
    flattening = 1 / np.sqrt(1 + np.pi * spread / 8)
    chances = probabilities_of(flattening * fitted)
    misses = outcome - np.clip(fit.probabilities, 1e-9, 1 - 1e-9)
    # A surprising row's parabola would dip far below zero loss, and reward any column that singles it out.
    curvature = np.maximum(flattening * chances * (1 - chances), misses**2 / (-2 * np.log1p(-np.abs(misses))))
    # K classes have only K - 1 free outputs, so treating them apart would count the evidence too often.
    overlap = 1 - 1 / n_outputs if n_outputs > 1 else 1
    # The ridge is never small here, so the inner products can afford single precision.
    roots = np.sqrt(overlap * curvature).astype(np.float32)
    return _Expansion(fitted, misses / curvature, roots, slopes, variance)


def _robust(outcome: Floats, covariates: Floats, terms: Floats) -> _Expansion:
    design = np.vstack([terms, covariates])
    n_rows, jitter = outcome.shape[1], np.diag(np.arange(len(design)) < len(terms)) * 0.1
    spare = max(1, n_rows - len(design)) / n_rows
    fitted, roots, scaled = np.empty_like(outcome), np.ones_like(outcome), []
    for own, mean, root in zip(outcome, fitted, roots, strict=True):
        for _ in range(_REWEIGHTINGS):
            weighted = design * root
            solved = np.linalg.inv(weighted @ weighted.T + jitter) @ weighted
            slopes, leverage = solved @ (own * root), np.einsum("ij,ij->j", solved, weighted)
            mean[:] = slopes @ design
            noise = max(float(np.sqrt(np.mean(((own - mean) * root) ** 2) / spare)), 1e-3)
            # Each row is judged by the fit without it, or a term that singles out an outlier would hide it.
            surprise = np.abs(own - mean) / (noise * np.maximum(1 - leverage, 1e-9))
            root[:] = 1 / np.maximum(surprise / _OUTLIER, 1)
        scaled.append(slopes[: len(terms)] / noise)
    slopes = np.array(scaled)
    return _Expansion(fitted, outcome - fitted, roots, slopes, _prior_variance(slopes, _LEAST_VARIANCE))
