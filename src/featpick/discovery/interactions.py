"""Products of two columns that are worth a closer look."""

import math
from itertools import product

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.discovery.scoring import Scorer
from featpick.discovery.terms import LINEAR, MEDIAN_STEP, NORMAL_SCORE, Dictionary, Terms
from featpick.kernels.scaling import standardise

# Among 20 columns that matter, about one pair is expected to interact.
_LOG_PRIOR = math.log(0.005)
_OTHER_FORM = math.log(0.3)
# All pairs are tried among as many factors as this many multiplications allow.
_MOST_WORK, _MOST_FACTORS = 3e9, 1000
_LEVELS_A_COLUMN = 4
_N_TWINS, _LEAST_LIKENESS = 24, 0.4


class Interactions:
    """Searches the pairs of factors: the normal scores of a column, or one of its commonest levels."""

    def __init__(self, dictionary: Dictionary, promise: Floats) -> None:
        """``promise`` ranks the columns, in case they are too many to try every pair."""
        self.dictionary, n_rows = dictionary, dictionary.codes.shape[1]
        most = min(_MOST_FACTORS, max(30, int(math.sqrt(_MOST_WORK / n_rows))))
        columns = np.argsort(-promise, kind="stable")[:most]
        factors = [[term] for term in dictionary.of_kind(columns, NORMAL_SCORE)]
        for place in np.flatnonzero(dictionary.n_levels[columns]):
            levels = np.argsort(-np.bincount(dictionary.codes[columns[place]]), kind="stable")
            factors[place] = list(dictionary.starts[columns[place]] + levels[:_LEVELS_A_COLUMN])
        self.factors = np.concatenate(factors)[:most]
        self.owners = dictionary.owners[self.factors]
        self.values = dictionary.terms(self.factors).values
        self.n_columns = len(np.unique(self.owners))
        squares = self.values**2
        self._lengths = np.maximum(squares @ squares.T, 0.05 * n_rows)
        self._is_pair = np.triu(self.owners[:, None] != self.owners)

    def promising(self, scorer: Scorer, most: int) -> Ints:
        """Return the keys of the products that follow the residuals most closely."""
        odds = np.zeros(self._lengths.shape, np.float32)
        for fit in scorer.fits:
            pulled = fit.output.pull_back(fit.residual[None])[0]
            pulled = (pulled / max(pulled.std(), 1e-150)).astype(np.float32)
            odds += ((self.values * pulled) @ self.values.T) ** 2 / (2 * self._lengths)
        is_used = np.isin(self.owners, scorer.used) * np.float32(math.log(1 + self.n_columns) / 2)
        odds = np.where(self._is_pair, odds + is_used + is_used[:, None], -1).ravel()
        best = np.argpartition(-odds, min(most, len(odds) - 1))[:most]
        return self.factors[np.column_stack(np.divmod(best[odds[best] > 0], len(self.factors)))]

    def rivals(self, model: Terms, most: int) -> Ints:
        """Return about ``most`` keys of products that could replace the model's, the most similar first."""
        dictionary, pairs = self.dictionary, model.keys[model.keys[:, 1] >= 0]
        likeness = np.abs(dictionary.terms(pairs.ravel()).values @ self.values.T) / self.values.shape[1]
        nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_N_TWINS]
        closeness, twins = np.take_along_axis(likeness, nearest, axis=1), self.factors[nearest]
        similar = np.stack(np.broadcast_arrays(twins[::2, :, None], twins[1::2, None]), axis=3).reshape(-1, 2)
        joint = (closeness[::2, :, None] * closeness[1::2, None]).ravel()
        best = np.argsort(-joint, kind="stable")[: min(most, np.count_nonzero(joint > _LEAST_LIKENESS))]
        columns = dictionary.owners[pairs]
        kinds = np.stack([dictionary.of_kind(columns, kind) for kind in (LINEAR, NORMAL_SCORE, MEDIAN_STEP)])
        forms = np.where(dictionary.n_levels[columns] > 0, pairs, kinds)
        others = [np.column_stack([first[:, 0], second[:, 1]]) for first, second in product(forms, forms)]
        return np.vstack([similar[best], np.hstack(others).reshape(-1, 2)[:most]])

    def terms(self, keys: Ints) -> Terms:
        dictionary, keys = self.dictionary, np.unique(np.sort(keys, axis=1), axis=0)
        keys = keys[np.diff(dictionary.owners[keys])[:, 0] != 0]
        factors, places = np.unique(keys, return_inverse=True)
        written = dictionary.terms(factors).values
        values = np.empty((len(keys), written.shape[1]), np.float32)
        for out, (first, second) in zip(values, places.tolist(), strict=True):
            np.multiply(written[first], written[second], out=out)
        standardise(values, values)
        log_prior = np.where(np.isin(keys, self.factors).all(axis=1), _LOG_PRIOR, _LOG_PRIOR + _OTHER_FORM)
        return Terms(values, keys, dictionary.owners[keys], log_prior, np.ones(len(keys), bool))
