"""Ranking the methods for a table by their expected regret, without running any."""

import math
from collections.abc import Callable

import numpy as np

from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import SIZES, USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.reasons import reasons
from featpick.advice.recipes import BASELINE, Recipe, studied_sizes
from featpick.advice.recommendation import Advice, SimilarTable
from featpick.advice.runtime import Job, Workload, machine_pace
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
    return {"usual": sizes["usual"]} if size_weight is None else sizes


def forecasts(
    knowledge: Knowledge,
    data: Dataset,
    features: MetaFeatures,
    kind: str,
    sizes: dict[str, int],
    build: Callable[[Recipe], ColumnSelector],
) -> list[Advice]:
    known = knowledge.for_target(data.target)[1]
    places = [SIZES.index(size) for size in sizes]
    expected, (low, high) = known.forecast(features, kind, places)
    why, slowness = reasons(known, features, kind, data.task), machine_pace() / knowledge.pace
    entries = []
    for s, k in enumerate(sizes.values()):
        job = Job.of(Workload.of(data, k), features)
        for r, recipe in enumerate(map(Recipe.named, known.recipes)):
            if recipe.name != BASELINE:
                time = max(1e-5, slowness * knowledge.runtime_models[recipe.name].seconds(job))
                figures = k, float(expected[s, r]), (float(low[s, r]), float(high[s, r])), time
                method, options = recipe.method, recipe.options
                entries.append(Advice(method.key, method.title, options, *figures, why[r], build(recipe)))
    return entries


def similar_tables(known: MetaDataset, features: MetaFeatures, kind: str) -> tuple[SimilarTable, ...]:
    distances, results = known.distances(features), known.results(kind)[:, USUAL]
    by_family: dict[str, SimilarTable] = {}
    for i in np.argsort(distances, kind="stable"):
        its, best = (
            MetaFeatures(*known.meta_features[i]),
            Recipe.named(known.recipes[results[i].argmin()]).method.key,
        )
        table = SimilarTable(known.names[i], int(its.rows), int(its.columns), float(distances[i]), best)
        by_family.setdefault(known.families[i], table)
        if len(by_family) == _N_SIMILAR:
            break
    return tuple(by_family.values())
