"""The forest that all tree work shares, and the stand-in built on it."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.data.bins import MANY_LEVELS, level_codes, quantile_bins
from featpick.data.dataset import Dataset
from featpick.evaluation.standin import StandIn
from featpick.execution import run, spans
from featpick.kernels.forest import MOST_CODES, Sample, grow_trees

_BINS = 32
_TREES_A_TASK = 6
_CELLS_A_TASK = 20_000


def tree_sample(data: Dataset, weights: Floats | None = None) -> Sample:
    """Prepare a dataset for the trees. A regression target is standardised."""
    bins = quantile_bins(data, _BINS)
    codes, gaps = bins.codes, bins.sizes
    if len(crowded := np.flatnonzero(gaps >= MOST_CODES)):
        codes, gaps = codes.copy(), gaps.copy()
        for j, values in zip(crowded, data.block(crowded), strict=True):
            codes[j], gaps[j] = level_codes(values, most=MANY_LEVELS)
    labels, values = data.y, np.ones(data.n_rows)
    if data.task == "regression":
        labels, values = np.zeros(data.n_rows, np.int32), (data.y - data.y.mean()) / (data.y.std() or 1)
    weights = np.ones(data.n_rows) if weights is None else weights
    return Sample(codes, gaps, data.n_levels > 0, labels, values, weights, max(1, data.n_classes))


def draw_rows(rates: Floats, n_trees: int, rng: np.random.Generator) -> Codes:
    """Return how often each tree draws each row: ``rates`` times on average."""
    return np.minimum(rates + rng.random((n_trees, len(rates)), np.float32), 255).astype(np.uint8)


def grow_forest(
    sample: Sample, columns: Ints, draws: Codes, held_out: Mask, seed: int, *, most_depth: int = -1
) -> tuple[Floats, Floats]:
    """Grow a tree for each row of ``draws``; return the votes and the gains of `grow_trees`."""
    classifying = sample.n_outputs > 1
    n_tries = max(math.isqrt(len(columns)), 0 if classifying else min(len(columns) // 3, 64))
    limits = np.array([n_tries, 2 if classifying else 3, most_depth])

    def grow(trees: slice) -> tuple[Floats, Floats]:
        votes = np.zeros((held_out.shape[1], sample.n_outputs + 1))
        return votes, grow_trees(
            sample, columns, draws[trees], held_out[trees], limits, seed + trees.start, votes
        )

    parts = run(grow, spans(len(draws), max(_TREES_A_TASK, _CELLS_A_TASK // (draws.shape[1] * n_tries))))
    return sum(part[0] for part in parts), sum(part[1] for part in parts)  # type: ignore[return-value]


class Forest(StandIn):
    """A random forest in which every tree holds out a different part of the rows.

    A row is predicted by the few trees that held it out. Their variance is taken off the squared error,
    so a small forest estimates the loss of an endless one.
    """

    n_folds = 3
    n_repeats = 6
    trees_a_fold = 8

    def predict(self, units: Sequence[int], fold: int) -> Floats:
        return self._forecast(units, (fold,) * 4 * self.trees_a_fold)[1]

    def fold_losses(self, units: Sequence[int], fold: int) -> Floats:
        return self._corrected_losses(units, (fold,) * self.trees_a_fold)

    def losses(self, units: Sequence[int]) -> Floats:
        rounds = math.ceil(self.n_folds * self.n_repeats / len(self.splits))
        return self._corrected_losses(
            units, tuple(range(len(self.splits))) * max(rounds, self._fewest_rounds)
        )

    @cached_property
    def _fewest_rounds(self) -> int:
        """The variance of a row's trees needs two of them, and is steadier with a few more."""
        tested = np.bincount(np.concatenate([split.test for split in self.splits]))
        return math.ceil(4 / tested[tested > 0].min())

    @cached_property
    def _sample(self) -> Sample:
        return tree_sample(self.problem.data, self.problem.weights)

    @cached_property
    def _plans(self) -> dict[tuple[int, ...], tuple[Codes, Mask, Ints, Ints]]:
        return {}

    def _plan(self, folds: tuple[int, ...]) -> tuple[Codes, Mask, Ints, Ints]:
        """Draw the rows of one tree for each of ``folds``. All subsets share them, which pairs their losses."""
        if folds not in self._plans:
            rng = np.random.default_rng([self.problem.splitter.seed, *folds])
            draws = draw_rows(1.5 * self.problem.weights, len(folds), rng)
            training, held_out = np.zeros((2, *draws.shape), bool)
            for tree, fold in enumerate(folds):
                training[tree, self.splits[fold].train] = held_out[tree, self.splits[fold].test] = True
            n_votes = held_out.sum(axis=0)
            rows = self.splits[folds[0]].test if len(set(folds)) == 1 else np.flatnonzero(n_votes)
            self._plans[folds] = draws * training, held_out, rows, n_votes[rows]
        return self._plans[folds]

    def _forecast(self, units: Sequence[int], folds: tuple[int, ...]) -> tuple[Ints, Floats, Floats]:
        """Return the held-out rows, their mean prediction, and the variance of that mean."""
        draws, held_out, rows, n_votes = self._plan(folds)
        columns = self.problem.columns_of(sorted(units))
        votes = grow_forest(self._sample, columns, draws, held_out, self.problem.splitter.seed)[0][rows].T
        mean = votes[:-1] / n_votes
        return rows, mean, (votes[-1] / n_votes - np.square(mean).sum(axis=0)) / (n_votes - 1)

    def _corrected_losses(self, units: Sequence[int], folds: tuple[int, ...]) -> Floats:
        if not self.problem.metric.smooth:
            return np.concatenate([StandIn.fold_losses(self, units, fold) for fold in sorted(set(folds))[:5]])
        rows, mean, variance = self._forecast(units, folds)
        return self._losses(rows, mean) - variance * self.problem.weights[rows]
