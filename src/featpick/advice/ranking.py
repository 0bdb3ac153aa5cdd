"""Ranking the methods for a table by their expected regret."""

import math
from collections.abc import Callable

import numpy as np

from featpick.advice.adviser import TAILS, Adviser
from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import SIZES, USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.reasons import reasons
from featpick.advice.recipes import BASELINE, Recipe, studied_sizes
from featpick.advice.recommendation import Advice, SimilarTable
from featpick.advice.runtime import Job, Workload, machine_pace
from featpick.advice.traits import Traits
from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.selectors.base import ColumnSelector

_N_SIMILAR = 5


def best_of_each(entries: list[Advice], size_weight: float, time_weight: float) -> tuple[Advice, ...]:
    """Keep each method's best setting and size, and put the methods in order."""

    def cost(entry: Advice) -> float:
        return entry.shortfall + size_weight * math.log2(entry.k) + time_weight * math.log10(entry.seconds)

    best: dict[str, Advice] = {}
    for entry in sorted(entries, key=cost):
        best.setdefault(entry.method, entry)
    return tuple(best.values())


def sizes_to_forecast(n_columns: int, k: int | None, size_weight: float | None) -> dict[str, int]:
    """Return the studied sizes to forecast from, each with the number of columns that it stands for."""
    sizes = studied_sizes(n_columns)
    if k is not None:
        return {min(("usual", "half", "double"), key=lambda size: abs(math.log(sizes[size] / k))): k}
    return {"usual": sizes["usual"]} if size_weight is None else {size: sizes[size] for size in SIZES}


def forecasts(
    knowledge: Knowledge,
    data: Dataset,
    traits: Traits,
    kind: str,
    sizes: dict[str, int],
    build: Callable[[Recipe], ColumnSelector],
) -> list[Advice]:
    adviser, entries = Adviser.of(knowledge.tasks[data.task]), []
    known, slowness = adviser.known, machine_pace() / knowledge.pace
    features = MetaFeatures(*(traits[name] for name in MetaFeatures._fields))
    for k, cost in zip(sizes.values(), _costs_of(known, kind, list(sizes)), strict=True):
        point = adviser.point(traits, k)
        expected, low, high = np.array(adviser.forecast(point, kind)) + cost[:, None]
        why, job = reasons(adviser, point, kind, data.task), Job.of(Workload.of(data, k), features)
        for r, recipe in enumerate(map(Recipe.named, known.recipes)):
            if recipe.name != BASELINE:
                time = max(1e-5, slowness * knowledge.seconds(recipe.name, data.task, job))
                figures = k, float(expected[r]), (float(low[r]), float(high[r])), time
                method, options = recipe.method, recipe.options
                entries.append(Advice(method.key, method.title, options, *figures, why[r], build(recipe)))
    return entries


def _costs_of(known: MetaDataset, kind: str, sizes: list[str]) -> Floats:
    """Return what each size's best recipe gives up to the best of them all: the mean, low and high."""
    best = known.under(kind, known.regrets).min(axis=-1)[:, [SIZES.index(size) for size in sizes]]
    behind = best - best.min(axis=1, keepdims=True)
    mean, (low, high) = behind.mean(axis=0), np.quantile(behind, TAILS, axis=0)
    return np.column_stack([mean, np.minimum(low, mean), np.maximum(high, mean)])


def similar_tables(adviser: Adviser, point: Floats, kind: str) -> tuple[SimilarTable, ...]:
    known, distances = adviser.known, adviser.distances(point[None])[0, adviser.tables]
    results = known.under(kind, known.regrets)[:, USUAL]
    by_family: dict[str, SimilarTable] = {}
    for i in np.argsort(distances, kind="stable"):
        its = dict(zip(known.traits, known.values[i], strict=True))
        best = Recipe.named(known.recipes[results[i].argmin()]).method.key
        table = SimilarTable(known.names[i], int(its["rows"]), int(its["columns"]), float(distances[i]), best)
        by_family.setdefault(known.families[i], table)
        if len(by_family) == _N_SIMILAR:
            break
    return tuple(by_family.values())
