"""The experiment behind the advice: every method, at three sizes, under every proxy model."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from featpick.advice.recipes import METRICS, Recipe, recipe_names, studied_sizes
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.errors import InputError
from featpick.kernels import boosting
from featpick.models.boosted import Boosting
from featpick.models.each_output import Build, for_each_output
from featpick.models.proxy import Proxy
from featpick.models.registry import families
from featpick.models.trees import Forest
from featpick.study.corpus import Source
from featpick.study.generated import Generated
from featpick.study.settings import Settings
from featpick.study.tasks import derived_tasks, studied_tasks
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Splitter, TooFewRows

Row = dict[str, Any]

_FOR_NUMBERS = ("linear", "trees", "boosted_trees")
MODELS = {
    "classification": ("naive_bayes", "linear", "trees", "knn", "boosted_trees"),
    "regression": ("linear", "trees", "knn", "boosted_trees"),
    "survival": _FOR_NUMBERS,
    "multilabel": _FOR_NUMBERS,
    "multioutput": _FOR_NUMBERS,
    "unsupervised": ("linear",),
}
_FEW_ROWS = 600
_DERIVED_FOLDS = 3
# A study fits each model about a thousand times a table, so it takes other sizes of them than a search.
_TREE_MODELS: dict[str, Build] = {
    "trees": partial(Forest, n_trees=24),
    "boosted_trees": partial(Boosting, settings=boosting.Settings(16, 0.35, 10, 20, 3.0)),
}


def score_table(source: Source, settings: Settings) -> Iterator[Row]:
    """Yield a cell for each task, method, size, model and repeat."""
    for data in studied_tasks(source, settings):
        sizes = studied_sizes(data.n_columns)
        largest = {"most": sizes.pop("most")}
        rounds = list(enumerate([sizes] * settings.n_repeats * (2 if data.n_rows < _FEW_ROWS else 1)))
        # The largest size is the dearest, so it is scored once, and wide tables leave it to derived tasks.
        for repeat, own in rounds + [(0, largest)] * (2 * largest["most"] >= data.n_columns):
            for cell in _cells(data, own, settings.n_folds, settings.seed + repeat):
                yield {"task": data.task, "repeat": repeat, **cell}


def score_derived(source: Source | Generated, settings: Settings) -> Iterator[Row]:
    """Yield a cell for each derived task, method and model. Many quick scores teach more than a few good."""
    for variant, data, size in derived_tasks(source, settings):
        sizes = {size: studied_sizes(data.n_columns)[size]}
        with suppress(TooFewRows):
            for cell in _cells(data, sizes, _DERIVED_FOLDS, settings.seed):
                yield {"variant": variant, "task": data.task, **cell}


def _cells(data: Dataset, sizes: dict[str, int], n_folds: int, seed: int) -> Iterator[Row]:
    problem = Problem.of(data, Metric.of(METRICS[data.task], data), Splitter(seed))
    splits = problem.splitter.split(data, n_folds)
    orders: dict[str, list[Ints]] = {name: [] for name in recipe_names(data.task)}
    seconds: dict[str, float] = defaultdict(float)
    for split in splits:
        training = data.take(rows=split.train)
        for name in list(orders):
            started = time.thread_time()
            try:
                orders[name].append(Recipe.named(name).build(seed, max(sizes.values())).rank(training).order)
            except Exception as error:  # One method's fault must not cost the study the table.
                del orders[name]
                yield {"method": name, "failure": describe(error)}
            seconds[name] += (time.thread_time() - started) / len(splits)
    for model in MODELS[data.task]:
        evaluator = Evaluator(
            for_each_output(_TREE_MODELS[model], problem, splits)
            if model in _TREE_MODELS
            else families()[model].proxy(problem, splits)
        )
        for name, by_fold in orders.items():
            for size, k in sizes.items():
                cell: Row = {"method": name, "model": model, "size": size, "k": k, "seconds": seconds[name]}
                try:
                    cell["score"], cell["loss"] = evaluator([order[:k] for order in by_fold])
                except Exception as error:
                    cell["failure"] = describe(error)
                yield cell


class Evaluator:
    """Scores a subset for each fold. Methods often agree, and then the model is fitted once."""

    def __init__(self, model: Proxy) -> None:
        self.model = model
        self._rows = np.concatenate([split.test for split in model.splits])
        self._evaluated: dict[tuple[int, tuple[int, ...]], tuple[Floats, Floats]] = {}

    def __call__(self, subsets: list[Ints]) -> tuple[float, float]:
        """Return the score in points, and the squared error as a share of that by chance."""
        keys = [(fold, tuple(sorted(subset.tolist()))) for fold, subset in enumerate(subsets)]
        for fold, subset in keys:
            if (fold, subset) not in self._evaluated:
                self._evaluated[fold, subset] = self.model.evaluate(subset, fold)
        losses, predictions = (np.hstack(part) for part in zip(*map(self._evaluated.get, keys), strict=True))
        loss = float(losses.mean() / self.model.problem.null_loss)
        return 100 * self.model.score(self._rows, predictions), loss


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
