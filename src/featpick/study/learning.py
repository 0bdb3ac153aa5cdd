"""From a study's cells to its knowledge."""

import os

import numpy as np
import polars as pl

from featpick.advice.knowledge import FEWEST_TABLES, Knowledge
from featpick.advice.meta_dataset import SIZES, USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures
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

    def __init__(self, task: str, tables: pl.DataFrame, cells: pl.DataFrame) -> None:
        self.tables = tables
        self.models, self.recipes = MODELS[task], tuple(sorted(cells["method"].unique()))
        axes = {
            "table": tables["table"].to_list(),
            "model": self.models,
            "size": SIZES,
            "method": self.recipes,
        }
        means = cells.group_by(*axes, half=pl.col("repeat") % 2).agg(pl.mean("score", "loss"))
        places = [means[axis].cast(pl.Enum(names)).to_physical().to_numpy() for axis, names in axes.items()]
        scores, losses = np.full((2, *map(len, axes.values()), 2), np.nan)
        scores[*places, means["half"]], losses[*places, means["half"]] = means["score"], means["loss"]
        self.scores = np.maximum(_filled(scores), _WORST_SCORE)
        self.losses = np.minimum(-_filled(-losses), _WORST_LOSS)

    def meta_dataset(self) -> MetaDataset:
        scores, losses = self.scores.mean(axis=-1), self.losses.mean(axis=-1)
        regrets = scores[:, :, USUAL].max(axis=-1)[..., None, None] - scores
        excess = losses[:, :, USUAL] - losses[:, :, USUAL].min(axis=-1, keepdims=True)
        return MetaDataset(
            tuple(self.tables["table"]),
            tuple(self.tables["family"]),
            self.tables["mvs"].cast(pl.Float64).to_numpy(),
            self.tables.select(MetaFeatures._fields).cast(pl.Float64).to_numpy(),
            self.models,
            self.recipes,
            regrets,
            float(f"{excess.mean() / max(regrets[:, :, USUAL].mean(), 1e-9):.3g}"),
        )


def gather(store: Store) -> dict[str, Cells]:
    """Return the cells of each task that has enough tables."""
    meta_features, scores = store.results("traits"), store.results("scores")
    if meta_features.is_empty() or scores.is_empty():
        return {}
    gathered = {}
    for task in MODELS:
        cells = scores.filter(task=task).join(meta_features.filter(task=task), on="table", how="semi")
        tables = meta_features.filter(task=task).join(cells, on="table", how="semi").sort("table")
        if tables.height >= FEWEST_TABLES:
            gathered[task] = Cells(task, tables, cells)
    return gathered


def _filled(scores: Floats) -> Floats:
    worst = np.fmin.reduce(scores, axis=3, keepdims=True)
    return np.nan_to_num(np.where(np.isnan(scores), worst, scores))
