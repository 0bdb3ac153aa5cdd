"""The experiment behind the advice: every method, at three sizes, under every proxy model."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from featpick.advice.recipes import Recipe, recipe_names, studied_sizes
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.target import NoTarget
from featpick.errors import InputError
from featpick.models.proxy import Proxy
from featpick.models.registry import families
from featpick.models.trees import Forest
from featpick.prepare import prepare
from featpick.study.corpus import Source, sample
from featpick.study.settings import Settings
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Split, Splitter

Row = dict[str, Any]

MODELS = {
    "classification": ("naive_bayes", "linear", "trees", "knn"),
    "regression": ("linear", "trees", "knn"),
    "unsupervised": ("linear",),
}
_METRICS = {"classification": "balanced_accuracy", "regression": "r2", "unsupervised": None}
_FEW_ROWS = 600
_N_TREES = 24


def studied_tasks(source: Source, settings: Settings) -> list[Dataset]:
    """Return a table screened and cut to the caps: once with its target, and once without."""
    X, y = source.read(settings.most_rows, settings.seed)
    width = min(settings.most_columns, settings.most_cells // X.height)
    prepared = prepare(X[:, sample(X.width, width, settings.seed)], y, task=source.task)
    prepared.require_candidates()
    data = with_common_classes(prepared.candidates, settings)
    if data.n_columns < 2:
        raise InputError("Only one column is usable, so there is nothing to choose.")
    return [data, without_target(data)]


def with_common_classes(data: Dataset, settings: Settings) -> Dataset:
    if data.task != "classification":
        return data
    counts = np.bincount(data.y)
    kept = np.argsort(-counts, kind="stable")[: settings.most_classes]
    kept = np.sort(kept[counts[kept] >= settings.n_folds])
    if len(kept) < 2:
        raise InputError(f"Fewer than two classes have {settings.n_folds} rows.")
    data = data.take(rows=np.flatnonzero(np.isin(data.y, kept)))
    values, classes = (
        np.searchsorted(kept, data.y).astype(np.int32),
        tuple(data.target.classes[c] for c in kept),
    )
    return replace(data, target=replace(data.target, values=values, classes=classes))


def without_target(data: Dataset) -> Dataset:
    return replace(data.take(), target=NoTarget(np.zeros(data.n_rows)))


def score_table(source: Source, settings: Settings) -> Iterator[Row]:
    """Yield a cell for each task, method, size, model and repeat."""
    for data in studied_tasks(source, settings):
        problem = Problem.of(data, Metric.of(_METRICS[data.task], data), Splitter(settings.seed))
        for repeat in range(settings.n_repeats * (2 if data.n_rows < _FEW_ROWS else 1)):
            seed = settings.seed + repeat
            for cell in _cells(problem, Splitter(seed).split(data, settings.n_folds), seed):
                yield {"task": data.task, "repeat": repeat, **cell}


def _cells(problem: Problem, splits: list[Split], seed: int) -> Iterator[Row]:
    data, sizes = problem.data, studied_sizes(problem.data.n_columns)
    orders: dict[str, list[Ints]] = {name: [] for name in recipe_names(data.task)}
    seconds: dict[str, float] = defaultdict(float)
    for split in splits:
        training = data.take(rows=split.train)
        for name in list(orders):
            started = time.thread_time()
            try:
                orders[name].append(Recipe.named(name).build(seed, sizes["double"]).rank(training).order)
            except Exception as error:  # One method's fault must not cost the study the table.
                del orders[name]
                yield {"method": name, "failure": describe(error)}
            seconds[name] += (time.thread_time() - started) / len(splits)
    for model in MODELS[data.task]:
        evaluator = Evaluator(
            Forest(problem, splits, n_trees=_N_TREES)
            if model == "trees"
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
