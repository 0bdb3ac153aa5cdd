"""One term for a nominal column whose levels each differ a little, so that none would be found alone."""

import numpy as np
from scipy.special import logsumexp

from featpick.arrays import Floats, Ints
from featpick.discovery.scoring import Fit, Scorer
from featpick.discovery.terms import Terms
from featpick.kernels.scaling import standardise

_MOST_COLUMNS = 20
_FEWEST_LEVELS = 4
# Prior variances of a level's effect, in units of the noise.
_VARIANCES = np.geomspace(0.003, 3, 7)
_LOG_PRIOR = np.log(0.3)


def level_effects(scorer: Scorer, odds: Floats) -> list[Terms]:
    """Fit the levels of the most promising nominal columns as random effects. ``odds`` score every term."""
    dictionary = scorer.dictionary
    columns = np.flatnonzero(dictionary.n_levels >= _FEWEST_LEVELS)
    merits = odds - dictionary.log_prior
    promise = [np.mean(np.maximum(merits[slice(*dictionary.starts[j : j + 2])], -30)) for j in columns]
    order = np.lexsort((np.negative(promise), ~np.isin(columns, scorer.used)))
    return [_fitted(scorer, j) for j in columns[order[:_MOST_COLUMNS]]]


def _fitted(scorer: Scorer, column: int) -> Terms:
    """The term has seen the outcome, so its prior is lowered until it earns only what the levels do."""
    dictionary, likelihood, model = scorer.dictionary, scorer.likelihood, scorer.model
    codes: Ints = dictionary.codes[column]
    indicators = dictionary.written(np.arange(*dictionary.starts[column : column + 2]))
    others, moments = model.values[model.owners[:, 0] != column], []
    for output in likelihood.outputs:
        fit, whitened = Fit.of(likelihood, output, others), output.whiten(indicators)
        shared = whitened @ fit.terms.T
        gram = whitened @ whitened.T - shared @ fit.inverse @ shared.T
        moments.append((gram, whitened @ fit.residual / np.sqrt(fit.noise)))
    evidence, effects = np.zeros(len(_VARIANCES)), []
    for gram, products in moments:
        values, vectors = np.linalg.eigh(gram)
        spread, rotated = 1 + _VARIANCES[:, None] * np.maximum(values, 0), products @ vectors
        evidence += (_VARIANCES[:, None] * rotated**2 / spread - np.log(spread)).sum(axis=1) / 2
        effects.append((rotated / spread) @ vectors.T)
    # Of several outputs, the direction in which they differ most.
    effect = np.linalg.svd(np.array(effects)[:, evidence.argmax()], full_matrices=False)[2][0]
    term = effect.astype(np.float32)[codes][None]
    effect = effect / max(term.std(), 1e-150)
    standardise(term, term)
    lengths = np.array([effect @ gram @ effect for gram, _ in moments]).clip(0) + likelihood.ridge
    gains = np.array([effect @ products for _, products in moments]) ** 2 / lengths
    apparent = (gains - np.log(lengths / likelihood.ridge)).sum() / 2
    log_prior = _LOG_PRIOR + min(0, logsumexp(evidence) - np.log(len(evidence)) - apparent)
    key, owner = np.array([[-1 - column, -1]]), np.array([[column, -1]])
    return Terms(term, key, owner, np.array([log_prior]), np.array([True]))
