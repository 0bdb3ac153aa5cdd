"""The kernels of discovery against their slow, obvious twins."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import rankdata

from featpick.data.dataset import Dataset
from featpick.discovery.terms import BINS, Dictionary
from featpick.kernels.coded import rank_codes, sums_by_code
from featpick.kernels.gibbs import sample_models
from featpick.kernels.ordering import argsort_columns


def exact_posterior(terms, outcome, ridge, log_prior, owners, entry, n_slots, knows_noise):
    """Weigh every model by its marginal likelihood."""
    weights = {}
    for size in range(n_slots + 1):
        for model in combinations(range(len(log_prior)), size):
            chosen = list(model)
            total = log_prior[chosen].sum() + entry[: len(set(owners[chosen].ravel()) - {-1})].sum()
            for own, y in zip(terms[:, chosen], outcome, strict=True):
                covariance = np.eye(len(y)) + own.T @ own / ridge
                misfit = y @ np.linalg.solve(covariance, y)
                total -= np.linalg.slogdet(covariance)[1] / 2
                total -= (misfit if knows_noise else len(y) * np.log(misfit)) / 2
            weights[model] = np.exp(total)
    return {model: weight / sum(weights.values()) for model, weight in weights.items()}


@pytest.mark.parametrize(("n_outputs", "knows_noise"), [(1, False), (2, True)])
def test_the_sampler_draws_from_the_exact_posterior(rng, n_outputs, knows_noise):
    terms = rng.normal(size=(n_outputs, 6, 25))
    terms[:, 1] = terms[:, 0] + 0.2 * terms[:, 1]
    outcome = 0.8 * terms[:, 0] + 0.5 * terms[:, 4] + rng.normal(size=(n_outputs, 25))
    owners = np.array([[0, -1], [1, -1], [1, -1], [2, -1], [0, 3], [3, -1]])
    prior = 3.0, np.log([0.5, 0.5, 0.3, 1, 0.4, 1]), owners, np.log(np.linspace(0.3, 1, 10))
    n_sweeps, n_slots = 40_000, 4
    shape = n_sweeps, n_outputs
    moments = terms @ terms.mT, (terms @ outcome[..., None])[..., 0], (outcome**2).sum(axis=1)
    divisors = np.ones(shape) if knows_noise else rng.chisquare(25, shape)
    draws = sample_models(*moments, *prior, rng.random((n_sweeps, n_slots)), divisors, knows_noise)
    seen = Counter(tuple(sorted(term for term in draw if term >= 0)) for draw in draws.tolist())
    exact = exact_posterior(terms, outcome, *prior, n_slots, knows_noise)
    assert seen.keys() <= exact.keys()
    assert max(exact.values()) < 0.5
    assert sum(abs(seen[model] / n_sweeps - share) for model, share in exact.items()) / 2 < 0.015


def test_rank_codes_bin_the_mean_ranks(rng):
    block = rng.normal(size=(4, 300)).round(1)
    block[1, ::3], block[2], block[3] = np.nan, 5, np.nan
    codes = np.empty(block.shape, np.uint8)
    distinct = rank_codes(block, argsort_columns(block), BINS, codes)
    for values, found, count in zip(block, codes, distinct, strict=True):
        known = ~np.isnan(values)
        places = (rankdata(values[known]) - 0.5) * len(BINS) // max(1, known.sum())
        assert found[known].tolist() == BINS[places.astype(int)].tolist()
        assert (found[~known] == BINS.max() + 1).all()
        assert count == len(set(values[known]))


def test_sums_by_code_are_products_with_indicators(rng):
    codes, vectors = rng.integers(7, size=(3, 5000), dtype=np.uint8), rng.normal(size=(5000, 4))
    plain = (codes[:, None] == np.arange(7)[:, None]) @ vectors
    np.testing.assert_allclose(sums_by_code(codes, vectors.astype(np.float32), 7), plain, atol=1e-3)


def test_the_dictionary_multiplies_as_its_written_terms_do(rng):
    gappy = np.where(rng.random(90) < 0.2, np.nan, rng.normal(size=90))
    cells = zip(gappy, rng.choice(list("abcd"), 90).tolist(), rng.integers(2, size=90), strict=True)
    dictionary = Dictionary.of(Dataset.of([list(row) for row in cells]))
    written, vectors = dictionary.written(np.arange(len(dictionary.owners))), rng.normal(size=(90, 3))
    assert np.diff(dictionary.starts)[1:].tolist() == [4, 1]
    for power in (1, 2):
        found = dictionary.products(slice(0, 3), vectors, power)
        np.testing.assert_allclose(found, written**power @ vectors, rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(dictionary.scales * written.std(axis=1), 1, rtol=1e-4)
