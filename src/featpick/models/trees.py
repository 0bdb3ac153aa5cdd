"""Random forests: the one that all tree work shares, and the proxy built on it."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.survival import Survival
from featpick.data.tasks import ANY_TARGET
from featpick.execution import count_workers, run, spans
from featpick.kernels.forest import MOST_CODES, Sample, grow_trees
from featpick.models.each_output import for_each_output
from featpick.models.family import ModelFamily, n_models
from featpick.models.fitting import fit_and_predict
from featpick.models.hazards import RelativeRisk
from featpick.models.proxy import Proxy
from featpick.stats.bins import MANY_LEVELS, level_codes, quantile_bins
from featpick.stats.design import design, design_width, members_of
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

_BINS = 32
_ROWS_A_HAZARD = 10  # A rate needs more rows in a leaf than a mean does.
# A random forest goes through all classes at every threshold, and extra trees try one. On four tables of
# 40 to 100 classes they were 1.7 to 3.8 times as fast and, on all columns, 1 to 4 points more accurate.
_MOST_CLASSES = 32
_BYTES_A_NODE, _MOST_FOREST_BYTES = 64, 1 << 28
_TREES_A_TASK = 6
_CELLS_A_TASK = 20_000
_VOTES_AT_ONCE = 1 << 22
_CELLS_WORTH_THREADS = 20_000


class ForestModels(ModelFamily):
    key, title = "trees", "a tree model"
    stands_for = "RandomForest|ExtraTrees|XGBRF|RandomSurvivalForest|ExtraSurvivalTrees"
    tasks = ANY_TARGET
    most_searched_rows, most_scored_rows = 30_000, 30_000

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> Proxy:
        return for_each_output(Forest, problem, splits)

    def estimator(self, training: Problem) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor

        options = {"min_samples_leaf": 2, "random_state": training.seed}
        if training.data.n_classes:
            kind = ExtraTreesClassifier if training.data.n_classes > _MOST_CLASSES else RandomForestClassifier
            return kind(50, class_weight="balanced" if training.metric.balanced else None, **options)
        forest = RandomForestRegressor(
            50, max_features=1 / 3 if training.data.n_columns <= 192 else 64, **options
        )
        if isinstance(training.data.target, Survival):
            return RelativeRisk(forest.set_params(criterion="poisson", min_samples_leaf=_ROWS_A_HAZARD))
        return forest

    def predict(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        part = problem.narrowed(np.sort(groups))
        n_jobs = (
            count_workers(None) if len(split.train) * part.data.n_columns > _CELLS_WORTH_THREADS else None
        )
        model = self.estimator(part)
        if isinstance(model, RelativeRisk):
            return fit_and_predict(model, part.data, split, rescale=True)
        # Every node holds a number for each class, so a large forest is grown a few trees at a time.
        a_tree = len(split.train) * (_BYTES_A_NODE + 8 * part.data.n_classes)
        batches = spans(model.n_estimators, min(_MOST_FOREST_BYTES, part.data.memory // 8) // a_tree)
        n_trees, votes = model.n_estimators, np.zeros((len(split.test), max(1, part.data.n_classes)))
        for batch in batches:
            seeds = np.random.RandomState(part.seed)
            seeds.randint(np.iinfo(np.int32).max, size=batch.start)  # Those of the trees before.
            model.set_params(n_estimators=batch.stop - batch.start, random_state=seeds, n_jobs=n_jobs)
            votes += model.n_estimators / n_trees * fit_and_predict(model, part.data, split, rescale=True)
        return votes

    def fit_seconds(self, data: Dataset) -> float:
        a_try = (
            5e-7 * (1 + data.n_classes / 40)
            if data.n_classes <= _MOST_CLASSES
            else 2e-7 + 5e-10 * data.n_classes
        )
        return n_models(data) * (0.04 + a_try * _rows_tried(data) / min(2, count_workers(None)))

    def proxy_seconds(self, data: Dataset) -> float:
        return n_models(data) * (3e-4 + 2.5e-8 * _rows_tried(data) * (1 + data.n_classes / 30))


def _rows_tried(data: Dataset) -> float:
    """Count a tree's rows at every depth, for every column that a node tries."""
    width = design_width(data)
    tries = math.sqrt(width) if data.n_classes else min(64, 1 + width / 3)
    return data.n_rows * math.log2(data.n_rows) * tries


def tree_sample(data: Dataset, weights: Floats | None = None) -> Sample:
    """Prepare a dataset for the trees. A regression target is standardised."""
    bins = quantile_bins(data, _BINS)
    codes, gaps = bins.codes, bins.sizes
    if len(crowded := np.flatnonzero(gaps >= MOST_CODES)):
        codes, gaps = codes.copy(), gaps.copy()
        for j, values in zip(crowded, data.block(crowded), strict=True):
            codes[j], gaps[j] = level_codes(values, most=MANY_LEVELS)
    labels, values = data.y, np.ones(data.n_rows)
    if not data.n_classes:
        labels, values = np.zeros(data.n_rows, np.int32), data.target.matrix()[0]
    weights = np.ones(data.n_rows) if weights is None else weights
    return Sample(codes, gaps, data.n_levels > 0, labels, values, weights, max(1, data.n_classes))


def draw_rows(rates: Floats, n_trees: int, rng: np.random.Generator) -> Codes:
    """Return how often each tree draws each row: ``rates`` times on average."""
    return np.minimum(rates + rng.random((n_trees, len(rates)), np.float32), 255).astype(np.uint8)


def grow_forest(
    sample: Sample,
    columns: Ints,
    draws: Codes,
    held_out: Mask,
    seed: int,
    *,
    most_depth: int = -1,
    voting: bool = True,
) -> tuple[Floats, Floats]:
    """Grow a tree for each row of ``draws``; return `grow_trees`'s votes, if ``voting``, and gains."""
    classifying = sample.n_outputs > 1
    # Two tries of three columns as of four, or a useless fourth would seem to help.
    root = math.isqrt(len(columns) + (len(columns) == 3))
    n_tries = root if classifying else max(root, min(len(columns) // 3, 64))
    limits = np.array([n_tries, 2 if classifying else 3, most_depth])
    all_votes = np.zeros((held_out.shape[1] * voting, sample.n_outputs + 1))
    all_gains = np.zeros((2, len(columns)))

    def grow(trees: slice) -> tuple[Floats, Floats]:
        votes = np.zeros(all_votes.shape)
        return votes, grow_trees(
            sample, columns, draws[trees], held_out[trees], limits, seed + trees.start, votes
        )

    tasks = spans(len(draws), max(_TREES_A_TASK, _CELLS_A_TASK // (draws.shape[1] * n_tries)))
    # With many classes the votes are large, so only a few tasks' are held at once.
    wave = len(tasks) if all_votes.size * len(tasks) <= _VOTES_AT_ONCE else count_workers(None)
    for start in range(0, len(tasks), wave):
        for votes, gains in run(grow, tasks[start : start + wave]):
            all_votes += votes
            all_gains += gains
    return all_votes, all_gains


class Forest(Proxy):
    """A random forest in which every tree holds out a different part of the rows.

    A row is predicted by the few trees that held it out. Their variance is taken off the squared error,
    so a small forest estimates the loss of an endless one.
    """

    n_folds = 3
    n_repeats = 9

    def __init__(self, problem: Problem, splits: list[Split] | None = None, *, n_trees: int = 8) -> None:
        super().__init__(problem, splits)
        # A metric sees the trees' mean vote as it is, so there must be more of them.
        self.n_trees = n_trees if self.problem.metric.smooth else 4 * n_trees
        self._plans: dict[tuple[int, ...], tuple[Codes, Mask, Ints, Ints]] = {}

    def predict(self, groups: Groups, fold: int) -> Floats:
        return self.evaluate(groups, fold)[1]

    def evaluate(self, groups: Groups, fold: int) -> tuple[Floats, Floats]:
        return self._evaluate(groups, (fold,) * self.n_trees)

    def losses(self, groups: Groups) -> Floats:
        if not self.problem.metric.smooth:
            return np.concatenate([self.evaluate(groups, fold)[0] for fold in range(len(self.splits))[:6]])
        rounds = max(math.ceil(self.n_folds * self.n_repeats / len(self.splits)), self._fewest_rounds)
        return self._evaluate(groups, tuple(range(len(self.splits))) * rounds)[0]

    @cached_property
    def _fewest_rounds(self) -> int:
        """The variance of a row's trees needs two of them, and is steadier with a few more."""
        tested = np.bincount(np.concatenate([split.test for split in self.splits]))
        return math.ceil(4 / tested[tested > 0].min())

    @cached_property
    def _sample(self) -> tuple[Sample, Ints]:
        """The columns, and where each group's start. Levels are one-hot, as scikit-learn's trees get them."""
        problem = self.problem
        sample = tree_sample(problem.data, problem.weights)
        if (problem.data.n_levels <= 2).all():
            return sample, problem.starts
        whole = design(problem.data)
        owners = whole.owners
        is_level = np.diff(whole.starts)[owners] > 1
        codes, gaps = sample.codes[owners], np.where(is_level, 2, sample.missing_codes[owners])
        codes[is_level] = whole.matrix[is_level] > 0
        return sample._replace(
            codes=codes, missing_codes=gaps, nominal=sample.nominal[owners]
        ), problem.design.starts

    def _plan(self, folds: tuple[int, ...]) -> tuple[Codes, Mask, Ints, Ints]:
        """Draw the rows of a tree for each of ``folds``. All subsets share them, which pairs the losses."""
        if folds not in self._plans:
            rng = np.random.default_rng([self.problem.seed, *folds])
            weights = self.problem.weights
            # Trees of different splits already differ as bootstrap samples do; those of one split do not.
            if len(set(folds)) == len(folds):
                draws = draw_rows(1.5 * weights, len(folds), rng)
            else:
                draws = rng.poisson(np.minimum(weights, 150), (len(folds), len(weights))).astype(np.uint8)
            training, held_out = np.zeros((2, *draws.shape), bool)
            for tree, fold in enumerate(folds):
                training[tree, self.splits[fold].train] = held_out[tree, self.splits[fold].test] = True
            n_votes = held_out.sum(axis=0)
            rows = self.splits[folds[0]].test if len(set(folds)) == 1 else np.flatnonzero(n_votes)
            self._plans[folds] = draws * training, held_out, rows, n_votes[rows]
        return self._plans[folds]

    def _evaluate(self, groups: Groups, folds: tuple[int, ...]) -> tuple[Floats, Floats]:
        draws, held_out, rows, n_votes = self._plan(folds)
        sample, starts = self._sample
        columns = members_of(np.sort(self.problem.space.places(groups)), starts)
        votes = grow_forest(sample, columns, draws, held_out, self.problem.seed)[0][rows].T
        mean = votes[:-1] / n_votes
        variance = (votes[-1] / n_votes - np.square(mean).sum(axis=0)) / np.maximum(n_votes - 1, 1)
        return self._losses(rows, mean, variance), mean
