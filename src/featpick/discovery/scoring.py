"""How likely a term is to enter a model, beside its terms or in the place of one: for a shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.discovery.likelihood import Likelihood, Output
from featpick.discovery.terms import NORMAL_SCORE, Dictionary, Terms
from featpick.execution import run, spans

_BLOCK_CELLS = 1 << 18


def entry_odds(n_columns: int, n_used: Ints | int) -> Floats:
    """Return the log prior odds of one more column. They pay for the search, and ease as more are found."""
    return np.log((n_used + 1) / (n_columns + n_used + 1))


@dataclass(frozen=True, eq=False)
class Fit:
    """A model fitted to one output by ridge regression."""

    output: Output
    terms: Floats
    """Whitened, as is the residual."""
    inverse: Floats
    slopes: Floats
    residual: Floats
    noise: float

    @classmethod
    def of(cls, likelihood: Likelihood, output: Output, values: Floats) -> "Fit":
        terms = output.whiten(values)
        inverse = np.linalg.inv(terms @ terms.T + likelihood.ridge * np.eye(len(terms)))
        slopes = inverse @ (terms @ output.outcome)
        residual = output.outcome - slopes @ terms
        noise = (
            1.0
            if likelihood.knows_noise
            else max(float(residual @ output.outcome) / likelihood.freedom, 1e-12)
        )
        return cls(output, terms, inverse, slopes, residual, noise * likelihood.inflation)

    @cached_property
    def probes(self) -> Floats:
        """(n_rows, n_probes): for a plain term's products with the residual, the terms and the covariates."""
        pulled = self.output.pull_back(np.vstack([self.residual, self.terms, self.output.basis]))
        return np.ascontiguousarray(pulled.T, np.float32)


class Scorer:
    """Scores terms by their log posterior odds against one model."""

    def __init__(self, dictionary: Dictionary, likelihood: Likelihood, model: Terms) -> None:
        self.dictionary, self.likelihood, self.model = dictionary, likelihood, model
        self.fits = [Fit.of(likelihood, output, model.values) for output in likelihood.outputs]
        self.used = np.unique(model.owners[model.owners >= 0])

    def log_posterior(self) -> float:
        """Return the model's own, up to a constant."""
        likelihood, n_columns = self.likelihood, self.dictionary.n_columns
        total = self.model.log_prior.sum() + entry_odds(n_columns, np.arange(len(self.used))).sum()
        for fit in self.fits:
            misfit = fit.residual @ fit.output.outcome
            misfit = misfit if likelihood.knows_noise else likelihood.freedom * np.log(fit.noise)
            total += (
                np.linalg.slogdet(likelihood.ridge * fit.inverse)[1] - misfit / likelihood.inflation
            ) / 2
        return float(total)

    def of_terms(self, terms: Terms) -> Floats:
        squares = [_squares(output, terms.values) for output in self.likelihood.outputs]
        products = [terms.values @ fit.probes for fit in self.fits]
        return self._odds(squares, products, terms.owners, terms.log_prior)

    def of_dictionary(self) -> Floats:
        """Score every term of a single column, without writing any out."""
        dictionary, outputs = self.dictionary, self.likelihood.outputs
        weights = np.column_stack([output.roots**2 for output in outputs])
        probes = [fit.probes for fit in self.fits]

        def score(span: slice) -> Floats:
            numbers = np.arange(dictionary.starts[span.start], dictionary.starts[span.stop])
            varies = dictionary.scales[numbers] > 0
            numbers, odds = numbers[varies], np.full(len(numbers), -np.inf)
            scales = dictionary.scales[numbers]
            squares = dictionary.products(span, weights, power=2)[varies].T
            if outputs[0].filters:
                squares *= self._filter_gains(span)[:, dictionary.owners[numbers] - span.start]
            products = [dictionary.products(span, each)[varies] * scales[:, None] for each in probes]
            owners, log_prior = dictionary.owners[numbers, None], dictionary.log_prior[numbers]
            odds[varies] = self._odds(list(squares * scales**2), products, owners, log_prior)
            return odds

        return np.concatenate(run(score, dictionary.spans()))

    def _filter_gains(self, span: slice) -> Floats:
        """Return what the filters do to a square of each column. One term is taken to speak for the rest."""
        dictionary, gains = self.dictionary, []
        numbers = dictionary.of_kind(np.arange(span.start, span.stop), NORMAL_SCORE)
        values = dictionary.written(numbers)
        for output in self.likelihood.outputs:
            gains.append(_squares(output, values) / (_squares(replace(output, filters=[]), values) + 1e-30))
        return np.array(gains)

    def _odds(
        self, squares: Sequence[Floats], probed: Sequence[Floats], owners: Ints, log_prior: Floats
    ) -> Floats:
        """For each output, take the terms' weighted squares and their products with the probes."""
        ridge = self.likelihood.ridge
        added, swapped = np.zeros(len(owners)), np.zeros((len(owners), len(self.model)))
        for fit, square, found in zip(self.fits, squares, probed, strict=True):
            products, (shared, fixed) = found[:, 0], np.hsplit(found[:, 1:], [len(self.model)])
            leaning, own = shared @ fit.inverse, np.diag(fit.inverse)
            explained = np.einsum("ij,ij->i", leaning, shared) + np.einsum("ij,ij->i", fixed, fixed)
            # The floor absorbs the rounding of single precision, and the guess at what filters do.
            lengths = np.maximum(square - explained, (0.1 if fit.output.filters else 1e-5) * square) + ridge
            added += (products**2 / (lengths * fit.noise) - np.log(lengths / ridge)) / 2
            gains = (products[:, None] + leaning * (fit.slopes / own)) ** 2
            gains /= lengths[:, None] + leaning**2 / own
            swapped += (gains - fit.slopes**2 / own) / (2 * fit.noise)
        n_new = ((owners >= 0) & ~np.isin(owners, self.used)).sum(axis=1)
        entry = entry_odds(self.dictionary.n_columns, len(self.used))
        # Only a term that does some of another's work is a substitute for it.
        worth = sum(fit.slopes**2 / np.diag(fit.inverse) / (2 * fit.noise) for fit in self.fits)
        swapped[swapped < -worth / 2] = -np.inf
        best_swap = (swapped - self.model.log_prior).max(axis=1, initial=-np.inf)
        return log_prior + np.maximum(added + n_new * entry, best_swap + np.maximum(n_new - 1, 0) * entry)


def _squares(output: Output, values: Floats) -> Floats:
    blocks = (output.filtered(values[part]) for part in spans(len(values), _BLOCK_CELLS // len(output.roots)))
    return np.concatenate([np.empty(0), *(np.einsum("ij,ij->i", block, block) for block in blocks)])
