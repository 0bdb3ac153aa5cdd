"""From held-out predictions to a score, its interval, and the test against chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from featpick.arrays import Floats, Ints
from featpick.cutoff import checkpoint
from featpick.data.dataset import Dataset
from featpick.stats.survey import ranks
from featpick.validation.metrics import Metric
from featpick.validation.splits import Split

LEVEL = 0.9
SIGNIFICANCE = 0.01
_RESAMPLES = 120
_SHUFFLES = 60
_BLOCKS_A_PERIOD = 3
# The folds share most of their training rows, so their errors are correlated. Resampling the test rows
# alone misses that (Bates, Hastie and Tibshirani 2024).
_INFLATION = 1.2
# Without a signal, two rows that are alike by chance count twice: each is tested on a model that learned the
# other. That doubles the variance, except in time order, where only the later of the two is tested.
_INFLATION_BY_CHANCE = math.sqrt(2)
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
    _first: list[Floats] = field(default_factory=list, init=False, repr=False)
    """The first predictions that were resampled, and their scores: all others are compared with them."""

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([split.test for split in self.splits])

    def score(self, predictions: Floats, counts: Floats | float = 1.0) -> float:
        checkpoint()
        y, weights = self.data.target.observed[self.rows], self._weights * counts
        counts = np.broadcast_to(counts, len(y))
        for parts in (self._periods, [slice(None)]):
            scores = [self.metric.score(y[part], predictions[part], weights[part]) for part in parts]
            # A period that is resampled whole keeps its score, so its weight in the mean must vary.
            shares = np.array([counts[part].mean() for part in parts])
            if (defined := ~np.isnan(scores)).any():
                return float(np.average(np.array(scores)[defined], weights=shares[defined]))
        return math.nan

    def resampled(self, predictions: Floats) -> Floats:
        """Return the scores under the Bayesian bootstrap, whose weights are the same for all predictions.

        Unlike drawing rows, weighing them never loses a rare class.
        """
        if self._first and self._first[0] is predictions:
            return self._first[1]
        rng, clusters = np.random.default_rng(self.seed), self._clusters
        draws = (rng.exponential(size=clusters.max() + 1)[clusters] for _ in range(_RESAMPLES))
        scores = np.array([self.score(predictions, weights) for weights in draws])
        if not self._first:
            self._first.extend([predictions, scores])
        return scores

    def error(self, resampled: Floats) -> float:
        defined = resampled[np.isfinite(resampled)]
        return (
            self._inflation * float(defined.std()) * math.sqrt(1 + 1 / self._freedom)
            if len(defined)
            else math.nan
        )

    def reach(self, error: float) -> float:
        """Return half the width of the interval."""
        return float(stdtrit(self._freedom, (1 + LEVEL) / 2)) * error

    def interval(self, score: float, error: float, stability: float | None = None) -> tuple[float, float]:
        """Given the ``stability`` of the folds' subsets, it also holds for one more subset chosen so.

        After cross-validation it is an interval for the score on as many new rows, whose own luck adds to it.
        """
        if len(self.splits) > 1:
            error = math.hypot(error, error / _INFLATION)
        if stability is not None:
            error *= 1 + _FOR_ANOTHER_SUBSET * (1 - max(stability, 0))
        low, high = self.metric.bounds
        # A perfect score resamples to itself, though more rows might well hold a mistake.
        surest = 1 - 1.5 / (self._freedom + 1) if (low, high) == (0, 1) else high
        return max(low, min(score - self.reach(error), surest)), min(high, score + self.reach(error))

    def chance(self, predictions: Floats) -> float:
        """Return what a model without information scores: a constant guess, or these predictions shuffled."""
        if not self.data.supervised or self.metric.name == "r2":
            return 0.0
        guesses = self.data.target.take(self.rows).null_predictions(self._weights)
        constant = max(self.score(np.tile(guess, (len(self.rows), 1))) for guess in guesses)
        if self.metric.name in ("roc_auc", "balanced_accuracy", "spearman", "concordance"):
            return constant
        rng = np.random.default_rng(self.seed)
        return float(
            np.fmax(constant, np.mean([self.score(rng.permutation(predictions)) for _ in range(_SHUFFLES)]))
        )

    def p_value(self, predictions: Floats, rivals: Sequence[Floats] = ()) -> float | None:
        """Test that the predictions say something of the target. None if too few groups or periods can tell.

        The test is on ranks whatever the metric, so it hangs neither on a few extreme rows nor on a rare
        class, nor on where a threshold lies. For two classes it is a test of the ROC AUC. With
        ``rivals``, the predictions must beat each of them.
        """
        if rivals:
            lead = min(self._lead_in_ranks(predictions, rival) for rival in rivals)
        elif self.data.supervised:
            lead = self._lead_in_ranks(predictions)
            # Drifting series go together by chance for a while, so numbers must also beat the constant guess.
            if self.data.time is not None and self.metric.name == "r2" and self.score(predictions) <= 0:
                lead = min(lead, 0)
        else:
            lead = self.score(predictions) / max(self.error(self.resampled(predictions)), 1e-12)
        p_value = float(stdtr(self._freedom, -lead))
        undecided = self._freedom < 2 and lead > 2 and p_value >= SIGNIFICANCE
        return None if math.isnan(p_value) or undecided else p_value

    def _ranks(self, outputs: Floats) -> Floats:
        """Centre each output's ranks, period by period."""
        centred = np.zeros(outputs.shape)
        for part in self._periods or [np.arange(len(self.rows))]:
            places = ranks(outputs[:, part]) / len(part)
            centred[:, part] = places - np.average(places, 1, self._weights[part] + 1e-300, keepdims=True)
        return centred

    def _lead_in_ranks(self, predictions: Floats, rival: Floats | None = None) -> float:
        """Return by how many standard errors predictions agree with the target, or better than a rival."""
        truth, weights = (
            self._ranks(self.data.target.take(self.rows).matrix()),
            self._weights / self._weights.sum(),
        )
        guess = self._ranks(predictions.T) - (0 if rival is None else self._ranks(rival.T))
        products = (truth * guess).sum(axis=0)
        lead = float(products @ weights)
        # As in a regression of guesses on the truth: rows far from the mean target are expected to give more.
        squares = np.square(truth).sum(axis=0)
        scatter = (products - lead * squares / max(squares @ weights, 1e-300)) * weights
        by_row, by_cluster = scatter @ scatter, np.square(np.bincount(self._clusters, scatter)).sum()
        # Sure predictions hardly scatter, but shuffled ones would. Clusters widen that as they do the rest.
        shuffled = np.vdot((truth * weights) @ truth.T, (guess * weights) @ guess.T) * (weights @ weights)
        variance = max(
            by_cluster, (rival is None) * shuffled * max(1, by_cluster / max(by_row, 1e-300)), 1e-300
        )
        is_mutual = rival is None and self.data.time is None and len(self.splits) > 1
        inflation = _INFLATION_BY_CHANCE if is_mutual else self._inflation
        return lead / (inflation * math.sqrt(variance * (1 + 1 / self._freedom)))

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
    def _inflation(self) -> float:
        return _INFLATION if len(self.splits) > 1 else 1

    @property
    def _freedom(self) -> int:
        return max(1, int(self._clusters.max()))
