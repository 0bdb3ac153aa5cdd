"""From a study's cells to its knowledge."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import FEWEST_TABLES, SIZES, USUAL, Examples, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.traits import TRAITS
from featpick.arrays import Floats
from featpick.errors import InputError
from featpick.io import check_destination
from featpick.study.runtimes import fit_runtime_models, timed_runs
from featpick.study.scores import MODELS
from featpick.study.store import Store, records_in

# One catastrophe, such as an R² of -40 from an outlier, must not decide a mean.
_WORST_SCORE, _WORST_LOSS = -25.0, 1.25


def learn(study: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Knowledge:
    """Fit the advice to a study's results, and write it to ``out`` if that is given.

    A task needs three tables. For any other, `recommend` and `AutoSelector` keep to the shipped knowledge.
    """
    store = Store(study)
    if out is not None:
        check_destination(out, records_in(store.folder))
    timings = timed_runs(store)
    tasks = {task: cells.meta_dataset() for task, cells in gather(store).items()}
    if not tasks or timings.is_empty():
        raise InputError(
            f"To learn from, {store.folder} needs the 'advice' part run on {FEWEST_TABLES} tables."
        )
    pace = float(f"{np.median(timings['pace'].to_numpy()):.4g}")
    knowledge = Knowledge(tasks, fit_runtime_models(timings), pace)
    if out is not None:
        knowledge.save(out)
    return knowledge


class Cells:
    """One task's results as arrays of shape (n_tables, n_models, n_sizes, n_recipes, 2).

    The last axis holds the means of the even and of the odd repeats. A cell that failed counts as the worst.
    """

    def __init__(self, task: str, tables: pl.DataFrame, cells: pl.DataFrame, derived: pl.DataFrame) -> None:
        self.tables, self.recipes = tables, tuple(sorted(cells["method"].unique()))
        self.models = tuple(model for model in MODELS[task] if model in cells["model"])
        has_landmarks = TRAITS[-1] in tables.columns and not tables[TRAITS[-1]].has_nulls()
        self.traits = TRAITS if has_landmarks else MetaFeatures._fields
        halves = cells.filter(pl.col("size").is_in(SIZES)).with_columns(half=pl.col("repeat") % 2)
        axes = {"table": tables["table"].to_list(), "model": self.models, "size": SIZES}
        axes |= {"method": self.recipes, "half": (0, 1)}
        self.scores = np.maximum(_filled(_arranged(halves, "score", axes), 3), _WORST_SCORE)
        self.losses = np.minimum(-_filled(-_arranged(halves, "loss", axes), 3), _WORST_LOSS)
        self.n_derived = derived.select("table", "variant").n_unique() if derived.height else 0
        largest = cells.filter(size="most").join(tables.drop("family"), on="table").with_columns(variant=0)
        self.further = pl.concat([largest, derived], how="diagonal_relaxed")
        """The cells of tasks that were scored at one size, each beside its traits."""

    def meta_dataset(self) -> MetaDataset:
        scores, losses = self.scores.mean(axis=-1), self.losses.mean(axis=-1)
        regrets = scores[:, :, USUAL].max(axis=-1)[..., None, None] - scores
        excess = losses[:, :, USUAL] - losses[:, :, USUAL].min(axis=-1, keepdims=True)
        return MetaDataset(
            tuple(self.tables["table"]),
            tuple(self.tables["family"]),
            self.tables["mvs"].cast(pl.Float64).to_numpy(),
            self.tables.select(self.traits).cast(pl.Float64).to_numpy(),
            self.models,
            self.recipes,
            regrets,
            float(f"{excess.mean() / max(regrets[:, :, USUAL].mean(), 1e-9):.3g}"),
            self.examples(self.further),
        )

    def examples(self, cells: pl.DataFrame) -> Examples:
        tasks = cells.unique(("table", "variant")).sort("table", "variant").with_row_index("example")
        cells = cells.join(tasks.select("table", "variant", "example"), on=("table", "variant"))
        axes = {"example": range(tasks.height), "model": self.models, "method": self.recipes}
        scores = np.maximum(_filled(_arranged(cells, "score", axes), 2), _WORST_SCORE)
        return Examples(
            np.array(tasks["family"].to_list(), str),
            tasks.select(self.traits).cast(pl.Float64).to_numpy(),
            tasks["k"].cast(pl.Float64).to_numpy(),
            scores.max(axis=-1, keepdims=True) - scores,
        )


def gather(store: Store) -> dict[str, Cells]:
    """Return the cells of each task that has enough tables."""
    traits, scores = store.results("traits"), store.results("scores")
    if traits.is_empty() or scores.is_empty():
        return {}
    derived_traits, derived = store.results("derived_traits"), store.results("derived_scores")
    if derived_traits.is_empty() or derived.is_empty():
        derived = scores.clear()
    else:
        derived = derived.join(derived_traits.drop("family"), on=("table", "variant", "task"))
    gathered = {}
    for task in MODELS:
        cells = scores.filter(task=task).join(traits.filter(task=task), on="table", how="semi")
        tables = traits.filter(task=task).join(cells, on="table", how="semi").sort("table")
        if (
            tables.height
            and (own := Cells(task, tables, cells, derived.filter(task=task))).meta_dataset().is_enough
        ):
            gathered[task] = own
    return gathered


def _arranged(cells: pl.DataFrame, value: str, axes: Mapping[str, Sequence[Any]]) -> Floats:
    """Return the cells' mean value at each combination of the axes' labels; NaN where there is none."""
    means = cells.filter(pl.col(axis).is_in(list(labels)) for axis, labels in axes.items())
    means = means.group_by(*axes).agg(pl.mean(value))
    array = np.full([len(labels) for labels in axes.values()], np.nan)
    if means.height:
        places = (
            means[axis].replace_strict(list(labels), range(len(labels))) for axis, labels in axes.items()
        )
        array[tuple(place.to_numpy() for place in places)] = means[value]
    return array


def _filled(scores: Floats, methods: int) -> Floats:
    worst = np.fmin.reduce(scores, axis=methods, keepdims=True)
    return np.nan_to_num(np.where(np.isnan(scores), worst, scores))
