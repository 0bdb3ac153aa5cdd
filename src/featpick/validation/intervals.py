"""From held-out predictions to a score, its interval, and the test against chance."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.validation.metrics import FEWEST_ROWS_A_CLASS, Metric
from featpick.validation.splits import Split

LEVEL = 0.9
SIGNIFICANCE = 0.01
_RESAMPLES = 120
_SHUFFLES = 60
_BLOCKS_A_PERIOD = 3
# The folds share most of their training rows, so their errors are correlated. Resampling the test rows
# alone misses that (Bates, Hastie and Tibshirani 2024).
_INFLATION = 1.2
# The less the folds agree, the further the subset that is returned may score from theirs. On generated
# tables, this share brings the coverage of unstable choices from 78% to 89%.
_FOR_ANOTHER_SUBSET = 0.5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The test rows of some splits, one split after the other, and how to score predictions of them.

    Predictions are pooled, as by ``cross_val_predict``. In time order each period is scored apart, so that
    following a slow drift earns nothing. Groups, or stretches of time, are resampled whole.
    """

    data: Dataset
    splits: list[Split]
    metric: Metric
    seed: int

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([split.test for split in self.splits])

    def score(self, predictions: Floats, counts: Floats | float = 1.0) -> float:
        y, weights = self.data.y[self.rows], self._weights * counts
        counts = np.broadcast_to(counts, len(y))
        for parts in (self._periods, [slice(None)]):
            scores = [self.metric.score(y[part], predictions[part], weights[part]) for part in parts]
            # A period that is resampled whole keeps its score, so its say in the mean must vary.
            says = np.array([counts[part].mean() for part in parts])
            if (defined := ~np.isnan(scores)).any():
                return float(np.average(np.array(scores)[defined], weights=says[defined]))
        return math.nan

    def resampled(self, predictions: Floats, *, by_row: bool = False) -> Floats:
        """Return the scores under the Bayesian bootstrap, whose weights are the same for all predictions.

        Unlike drawing rows, weighing them never loses a rare class.
        """
        rng, clusters = (
            np.random.default_rng(self.seed),
            np.arange(len(self.rows)) if by_row else self._clusters,
        )
        draws = (rng.exponential(size=clusters.max() + 1)[clusters] for _ in range(_RESAMPLES))
        return np.array([self.score(predictions, weights) for weights in draws])

    def error(self, resampled: Floats) -> float:
        defined = resampled[np.isfinite(resampled)]
        return (
            _INFLATION * float(defined.std()) * math.sqrt(1 + 1 / self._freedom) if len(defined) else math.nan
        )

    def reach(self, error: float) -> float:
        """Return half the width of the interval."""
        return float(stdtrit(self._freedom, (1 + LEVEL) / 2)) * error

    def interval(self, score: float, error: float, stability: float | None = None) -> tuple[float, float]:
        """Given the ``stability`` of the folds' subsets, it also holds for one more subset chosen so."""
        if stability is not None:
            error *= 1 + _FOR_ANOTHER_SUBSET * (1 - max(stability, 0))
        low, high = self.metric.bounds
        # A perfect score resamples to itself, though more rows might well hold a mistake.
        surest = 1 - 1.5 / (self._freedom + 1) if (low, high) == (0, 1) else high
        return max(low, min(score - self.reach(error), surest)), min(high, score + self.reach(error))

    def against_chance(self, predictions: Floats, error: float) -> tuple[float, float | None]:
        """Return what a model without information scores, and the p-value of having beaten that.

        There is no p-value if the score is undefined, or if two groups or periods are all there is to go by.
        """
        if (common := self._without_tiny_classes()) is not None:
            return self._chance(predictions)[0], common.against_chance(predictions, error)[1]
        chance, shuffled, spread = self._chance(predictions)
        if spread and self._freedom + 1 < len(self.rows):
            # Shuffles take rows to be independent; the bootstrap knows by how much they are not.
            spread *= max(1, error / (self.error(self.resampled(predictions, by_row=True)) or math.inf))
        score, error = self.score(predictions), max(error, 1e-12)
        # It must beat both. Shuffles of sure predictions scatter widely, but far below a constant guess.
        lead = float(
            np.minimum((score - chance) / error, (score - shuffled) / max(error, _INFLATION * spread))
        )
        p_value = float(stdtr(self._freedom, -lead))
        undecided = self._freedom < 2 and lead > 2 and p_value >= SIGNIFICANCE
        return chance, None if math.isnan(p_value) or undecided else p_value

    def _without_tiny_classes(self) -> "HeldOut | None":
        """One lucky row of a tiny class moves a class-wise metric so far that it would drown the test."""
        if self.data.task != "classification":
            return None
        weights = np.ones(self.data.n_rows) if self.data.weights is None else self.data.weights
        counts = np.bincount(self.data.y, weights > 0)
        common = counts >= FEWEST_ROWS_A_CLASS
        if common.sum() < 2 or not counts[~common].any():
            return None
        return replace(self, data=replace(self.data, weights=weights * common[self.data.y]))

    def _chance(self, predictions: Floats) -> tuple[float, float, float]:
        """The better of a constant guess and these predictions shuffled; the shuffles' mean and scatter."""
        if self.data.task == "unsupervised" or self.metric.name == "r2":
            return 0.0, 0.0, 0.0
        rng, y = np.random.default_rng(self.seed), self.data.y[self.rows]
        shuffled = [self.score(rng.permutation(predictions)) for _ in range(_SHUFFLES)]
        if self.data.task == "regression":
            guesses = [[np.average(y, weights=self._weights)], [np.median(y)]]
        else:
            guesses = [np.bincount(y, self._weights, self.data.n_classes) / self._weights.sum()]
        constant = max(self.score(np.tile(guess, (len(y), 1))) for guess in guesses)
        exact = self.metric.name in ("roc_auc", "balanced_accuracy")
        level = constant if exact else float(np.mean(shuffled))
        return float(np.fmax(constant, level)), level, float(np.std(shuffled))

    @cached_property
    def _weights(self) -> Floats:
        return np.ones(len(self.rows)) if self.data.weights is None else self.data.weights[self.rows]

    @cached_property
    def _periods(self) -> list[Ints]:
        ends = np.cumsum([len(split.test) for split in self.splits])
        return [] if self.data.time is None else np.split(np.arange(len(self.rows)), ends[:-1])

    @cached_property
    def _clusters(self) -> Ints:
        """Number the test rows so that rows with different numbers are about independent."""
        options = [self.rows if self.data.groups is None else self.data.groups[self.rows]]
        if self.data.time is not None:
            time, n_blocks = self.data.time[self.rows], _BLOCKS_A_PERIOD * len(self.splits)
            options.append(np.searchsorted(np.quantile(time, np.arange(1, n_blocks) / n_blocks), time))
        return min((np.unique(option, return_inverse=True)[1] for option in options), key=np.max)

    @property
    def _freedom(self) -> int:
        return max(1, int(self._clusters.max()))
