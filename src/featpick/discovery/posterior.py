"""Draws from the posterior over sparse models: which columns each draw uses.

Short rounds find a good model, around which the likelihood is expanded and every term is scored again.
Several chains then run, each from the empty model, on the terms that stand a chance.
"""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.discovery.interactions import Interactions
from featpick.discovery.levels import level_effects
from featpick.discovery.likelihood import Likelihood
from featpick.discovery.scoring import Scorer, entry_odds
from featpick.discovery.terms import Dictionary, Terms
from featpick.execution import run
from featpick.kernels.gibbs import sample_models

# On 128 planted targets on real columns, twice the terms or three times the sweeps doubled the time, and
# lowered the share of false sets by a point at most.
_MOST_ROUNDS, _ROUND_SWEEPS = 8, 10
_LEAST_GAIN = 5  # nats, for another round
_ROUND_TERMS, _FINAL_TERMS, _TERMS_A_COLUMN = 250, 900, 3
_POOL_CELLS, _FEWEST_TERMS = 25_000_000, 100
_N_CHAINS, _SWEEPS, _BURN_IN = 8, 40, 10
_SPARE_SLOTS, _MOST_SLOTS = 12, 300


@dataclass(frozen=True, eq=False)
class Draws:
    columns: Ints
    """The columns that some draw uses."""
    uses: Mask
    """(n_chains, n_draws, len(columns))"""
    is_full: bool = False
    """Whether the models had no room for more terms."""


class Sampler:
    """The inner products of a pool of terms, on which chains run."""

    def __init__(self, pool: Terms, likelihood: Likelihood, n_columns: int, n_expected: int) -> None:
        grams, cross = zip(
            *(output.inner_products(pool.values) for output in likelihood.outputs), strict=True
        )
        squares = [output.outcome @ output.outcome + 1e-150 for output in likelihood.outputs]
        self.likelihood, self.owners = likelihood, pool.owners
        self.n_slots = min(3 * n_expected // 2 + _SPARE_SLOTS, _MOST_SLOTS, max(1, likelihood.freedom // 3))
        entry = entry_odds(n_columns, np.arange(2 * self.n_slots + 2))
        moments = np.array(grams), np.array(cross), np.array(squares)
        self._problem = *moments, likelihood.ridge, pool.log_prior, pool.owners, entry

    def chain(self, n_sweeps: int, rng: np.random.Generator) -> Ints:
        likelihood = self.likelihood
        shape = n_sweeps, len(likelihood.outputs)
        divisors = np.ones(shape) if likelihood.knows_noise else rng.chisquare(likelihood.freedom, shape)
        uniforms = rng.random((n_sweeps, self.n_slots))
        return sample_models(
            *self._problem, uniforms, divisors / likelihood.inflation, likelihood.knows_noise
        )

    def draws(self, effort: int, rng: np.random.Generator) -> Draws:
        """Run the chains, ``effort`` times as long as usual."""
        chains = run(lambda own: self.chain(effort * _SWEEPS, own), rng.spawn(_N_CHAINS))
        slots = np.array(chains)[:, effort * _BURN_IN :]
        owners = np.vstack([self.owners, [-1, -1]])[slots].reshape(*slots.shape[:2], -1)
        columns = np.union1d(owners, -1)
        uses = np.zeros((*slots.shape[:2], len(columns)), bool)
        np.put_along_axis(uses, np.searchsorted(columns, owners), True, axis=2)
        return Draws(columns[1:], uses[..., 1:], bool((slots >= 0).all(axis=2).mean() > 0.5))


def most_terms(n_rows: int) -> int:
    """Return how many terms of single columns are written out at a time."""
    return min(_FINAL_TERMS, max(_FEWEST_TERMS, _POOL_CELLS // n_rows))


def prepare_sampler(
    data: Dataset, dictionary: Dictionary, covariates: Floats, rng: np.random.Generator
) -> tuple[Sampler | None, int]:
    """Return the sampler, or None if no term varies, and how many columns were tried in no pair."""
    model, pairs = dictionary.terms(np.empty(0, np.int64)), None
    is_last, limit = False, most_terms(data.n_rows)
    for done in range(_MOST_ROUNDS + 1):
        likelihood = Likelihood.around(data, covariates, model)
        scorer = Scorer(dictionary, likelihood, model)
        odds = scorer.of_dictionary()
        if not np.isfinite(odds).any():
            return None, 0
        # Pairs wait for the second round, when the main effects no longer hide them.
        if done == 1:
            promise = np.maximum.reduceat(odds, dictionary.starts[:-1])
            promise[scorer.used] = np.inf
            pairs = Interactions(dictionary, promise)
        is_last = is_last or done == _MOST_ROUNDS
        pool = _pool(scorer, odds, pairs, limit if is_last else min(limit, _ROUND_TERMS), is_last)
        sampler = Sampler(pool, likelihood, dictionary.n_columns, len(model))
        if is_last:
            break
        slots = sampler.chain(_ROUND_SWEEPS, rng)[-1]
        model = pool.take(slots[slots >= 0])
        if done > 0:
            is_last = (
                Scorer(dictionary, likelihood, model).log_posterior() - scorer.log_posterior() < _LEAST_GAIN
            )
    return sampler, 0 if pairs is None else dictionary.n_columns - pairs.n_columns


def _pool(scorer: Scorer, odds: Floats, pairs: Interactions | None, size: int, is_last: bool) -> Terms:
    """Return the model's terms, and about ``size`` of the likeliest others."""
    dictionary, model = scorer.dictionary, scorer.model
    best = np.argpartition(-odds, min(10 * size, len(odds) - 1))[: 10 * size]
    best = best[np.argsort(-odds[best], kind="stable")]
    best = best[np.isfinite(odds[best])]
    if not is_last:  # Or the curves of a few strong columns would crowd out the rest.
        by_column = np.argsort(dictionary.owners[best], kind="stable")
        owners = dictionary.owners[best[by_column]]
        place = np.arange(len(best)) - np.searchsorted(owners, owners)
        best = best[np.sort(by_column[(place < _TERMS_A_COLUMN) | np.isin(owners, scorer.used)])]
    is_single = (model.keys[:, 0] >= 0) & (model.keys[:, 1] < 0)
    parts = [
        dictionary.terms(np.union1d(best[:size], model.keys[is_single, 0])),
        *level_effects(scorer, odds),
    ]
    if pairs is not None:
        own = model.keys[model.keys[:, 1] >= 0]
        keys = np.vstack([pairs.promising(scorer, size // 4), pairs.rivals(model, size // 2)])
        scores, blocks = [], []
        for start in range(0, len(keys), size):
            block = pairs.terms(keys[start : start + size])
            scores.append(scorer.of_terms(block))
            blocks.append(block.keys)
        likeliest = np.vstack([own[:0], *blocks])[np.argsort(-np.concatenate([[], *scores]), kind="stable")]
        parts.append(pairs.terms(np.vstack([own, likeliest[: size // 4]])))
    return Terms.joined(*parts)
