"""Many small regressions at once: the first axis of every array is the column under test."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, expit, log_expit

from featpick.arrays import Floats, Ints, Mask
from featpick.discovery.covariates import beyond

_MOST_STEPS, _TOLERANCE = 40, 1e-5
# Under separation the slope's variance grows without end; no finite fit comes near this factor.
_SEPARATED = 1e6


def _pseudo_inverse(grams: Floats, floor: float) -> tuple[Floats, Ints]:
    values, vectors = np.linalg.eigh(grams)
    kept = values > floor
    return (vectors * (kept / np.where(kept, values, 1))[:, None]) @ vectors.mT, kept.sum(axis=1)


def partial_out(basis: Floats, known: Mask, terms: Floats, outcome: Floats) -> tuple[Floats, Floats, Ints]:
    """Regress ``terms`` (n_columns, n_terms, n_rows) and the outcome on the basis, in the ``known`` rows.

    Return both residuals, which are 0 in the other rows, and the degrees of freedom left.
    """
    if known.all():
        left = beyond(basis, terms.reshape(-1, terms.shape[2])).reshape(terms.shape)
        return left, beyond(basis, outcome)[None], np.full(len(known), known.shape[1] - len(basis))
    own = basis * known[:, None]
    inverse, rank = _pseudo_inverse(own @ own.mT, 1e-10)
    left, right = (each * known[:, None] - (each @ own.mT) @ inverse @ own for each in (terms, outcome))
    return left, right, known.sum(axis=1) - rank


def inverse_gram(vectors: Floats) -> tuple[Floats, Ints]:
    """Return the pseudo-inverse of the vectors' products with each other, and its rank."""
    return _pseudo_inverse(vectors @ vectors.mT, 1e-12 * vectors.shape[2])


def pillai_test(
    terms: Floats, outcome: Floats, freedom: Ints, of_outcome: tuple[Floats, Ints] | None = None
) -> Floats:
    """Test that residuals are unrelated. With one term or one output this is the linear model's F test.

    ``of_outcome`` is its `inverse_gram`, if that is known.
    """
    cross = terms @ outcome.mT
    (left, n_terms), (right, n_outputs) = inverse_gram(terms), of_outcome or inverse_gram(outcome)
    trace, least = ((left @ cross) * (cross @ right)).sum(axis=(1, 2)), np.minimum(n_terms, n_outputs)
    spare = least * (freedom - n_terms - n_outputs + least)
    p_values = betainc(spare / 2, n_terms * n_outputs / 2, np.clip(1 - trace / np.maximum(least, 1), 0, 1))
    return np.where(spare > 0, p_values, np.nan)


class Logistic(NamedTuple):
    slope: Floats
    """Infinite where the term separates the classes."""
    error: Floats
    p_value: Floats


def logistic_test(basis: Floats, known: Mask, term: Floats, outcome: Floats) -> Logistic:
    """Fit a model for each row of ``term``. The test is Wald's, or under separation the likelihood ratio."""
    scaled = np.broadcast_to(basis * np.sqrt(basis.shape[1]), (len(term), *basis.shape))
    design = np.concatenate([scaled, term[:, None]], axis=1)
    design *= known[:, None]
    slopes, variance, converged = _newton(design, outcome, slice(-1, None))
    slope, error = slopes[:, -1], np.sqrt(variance)
    p_value = chdtrc(1, slope**2 / variance)
    if len(lost := np.flatnonzero(~converged)):
        design, signs = design[lost], 2 * outcome[lost] - 1
        null = _newton(design[:, :-1], outcome[lost], slice(None))[0]
        with_term, without = (
            log_expit(signs * (each[:, None] @ design[:, : each.shape[1]])[:, 0]).sum(axis=1)
            for each in (slopes[lost], null)
        )
        p_value[lost] = chdtrc(1, 2 * np.maximum(with_term - without, 0))
        slope[lost], error[lost] = np.copysign(np.inf, slope[lost]), np.nan
    return Logistic(slope, error, p_value)


def _newton(design: Floats, outcome: Floats, watched: slice) -> tuple[Floats, Floats, Mask]:
    """Return the slopes, the variance of the last, and whether the ``watched`` ones came to rest."""
    n_fits, n_terms, _ = design.shape
    slopes, variance, converged = np.zeros((n_fits, n_terms)), np.zeros(n_fits), np.zeros(n_fits, bool)
    # A covariate may separate the classes too, or be empty in the known rows.
    active, jitter = np.arange(n_fits), 1e-9 * np.eye(n_terms)
    for done in range(_MOST_STEPS):
        chances = expit((slopes[active, None] @ design)[:, 0])
        inverse = np.linalg.inv((design * (chances * (1 - chances))[:, None]) @ design.mT + jitter)
        step = (inverse @ (design @ (outcome - chances)[..., None]))[..., 0]
        slopes[active] += step
        variance[active] = np.abs(inverse[:, -1, -1])
        if done == 0:
            limit = _SEPARATED * variance if watched.start else np.full(n_fits, np.inf)
        converged[active] = np.abs(step[:, watched]).max(axis=1) < _TOLERANCE
        going = ~converged[active] & (variance[active] < limit[active])
        if not going.any():
            break
        if not going.all():
            active, design, outcome = active[going], design[going], outcome[going]
    return slopes, variance, converged & (variance < limit)
