"""How likely a term is to enter a model, beside its terms or in the place of one. Only a shortlist uses it."""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.discovery.likelihood import Likelihood, Output
from featpick.discovery.terms import Dictionary, Terms
from featpick.execution import run, spans

_BLOCK_CELLS = 1 << 21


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
        noise = 1.0 if likelihood.knows_noise else max(residual @ output.outcome / likelihood.freedom, 1e-12)
        return cls(output, terms, inverse, slopes, residual, noise)


class Scorer:
    """Scores terms by their log posterior odds against one model."""

    def __init__(self, dictionary: Dictionary, likelihood: Likelihood, model: Terms) -> None:
        self.dictionary, self.likelihood, self.model = dictionary, likelihood, model
        self.fits = [Fit.of(likelihood, output, model.values) for output in likelihood.outputs]
        self.used = np.unique(model.owners[model.owners >= 0])

    def of_terms(self, terms: Terms) -> Floats:
        moments = []
        for fit in self.fits:
            whitened = fit.output.whiten(terms.values)
            lengths = np.einsum("ij,ij->i", whitened, whitened)
            moments.append((lengths, whitened @ fit.residual, whitened @ fit.terms.T))
        return self._odds(moments, terms.owners, terms.log_prior)

    def of_dictionary(self) -> Floats:
        """Score every term of a single column, without writing any out."""
        dictionary, n_rows = self.dictionary, len(self.fits[0].residual)
        probes = []
        for fit in self.fits:
            pulled = fit.output.pull_back(np.vstack([fit.residual, fit.terms, fit.output.basis]))
            probes.append(np.ascontiguousarray(pulled.T, np.float32))
        weights = np.column_stack([np.ones(n_rows), *(fit.output.roots**2 for fit in self.fits)])
        n_model = len(self.model)

        def score(span: slice) -> Floats:
            numbers = np.arange(dictionary.starts[span.start], dictionary.starts[span.stop])
            squares = dictionary.products(span, weights, power=2)
            variances = (
                squares[:, 0] / n_rows - (dictionary.products(span, weights[:, :1])[:, 0] / n_rows) ** 2
            )
            varies = variances > 1e-4 * squares[:, 0] / n_rows
            scales, moments = 1 / np.sqrt(variances[varies]), []
            for c, (fit, probe) in enumerate(zip(self.fits, probes, strict=True), 1):
                products = dictionary.products(span, probe)[varies] * scales[:, None]
                if fit.output.filters:
                    lengths = self._filtered_lengths(fit.output, numbers[varies]) * scales**2
                else:
                    lengths = squares[varies, c] * scales**2 - (products[:, 1 + n_model :] ** 2).sum(axis=1)
                moments.append((lengths, products[:, 0], products[:, 1 : 1 + n_model]))
            odds, numbers = np.full(len(numbers), -np.inf), numbers[varies]
            odds[varies] = self._odds(
                moments, dictionary.owners[numbers, None], dictionary.log_prior[numbers]
            )
            return odds

        return np.concatenate(run(score, dictionary.spans()))

    def _filtered_lengths(self, output: Output, numbers: Ints) -> Floats:
        parts = spans(len(numbers), _BLOCK_CELLS // len(output.roots))
        whitened = (output.whiten(self.dictionary.written(numbers[part])) for part in parts)
        return np.concatenate([[], *(np.einsum("ij,ij->i", block, block) for block in whitened)])

    def _odds(self, moments: list[tuple[Floats, Floats, Floats]], owners: Ints, log_prior: Floats) -> Floats:
        """``moments`` hold each term's square, and its products with the residual and the model's terms."""
        ridge = self.likelihood.ridge
        added, swapped = np.zeros(len(owners)), np.zeros((len(owners), len(self.model)))
        for fit, (squares, products, shared) in zip(self.fits, moments, strict=True):
            leaning, own = shared @ fit.inverse, np.diag(fit.inverse)
            # The floor absorbs the rounding of single precision.
            lengths = (
                np.maximum(squares - np.einsum("ij,ij->i", leaning, shared), 1e-5 * np.abs(squares)) + ridge
            )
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
