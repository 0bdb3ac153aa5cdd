"""From a study's cells to its knowledge."""

import os

import numpy as np
import polars as pl
from scipy.optimize import nnls

from featpick.advice.cost import Workload
from featpick.advice.experience import SIZES, Experience
from featpick.advice.knowledge import FEWEST_TABLES, Knowledge
from featpick.advice.traits import Traits
from featpick.arrays import Floats
from featpick.errors import InputError
from featpick.study.scores import MODELS
from featpick.study.store import Store

# One catastrophe, such as an R² of -40 from an outlier, must not decide a mean.
_WORST_SCORE, _WORST_LOSS = -25.0, 1.25
# Runs much shorter than this count for less when prices are fitted: nobody waits for them.
_BRIEF = 0.02


def learn(study: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Knowledge:
    """Fit the advice to a study's results, and write it to ``out`` if that is given.

    A task needs three tables. For any other, `recommend` and `AutoSelector` keep to the shipped knowledge.
    """
    store = Store(study)
    timings = store.results("timings")
    tasks = {task: cells.experience() for task, cells in gather(store).items()}
    if not tasks or timings.is_empty():
        raise InputError(
            f"To learn from, {store.folder} needs the 'advice' part run on {FEWEST_TABLES} tables."
        )
    pace = float(f"{np.median(timings['pace'].to_numpy()):.4g}")
    knowledge = Knowledge(tasks, fit_prices(timings), pace)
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

    def experience(self) -> Experience:
        scores, losses = self.scores.mean(axis=-1), self.losses.mean(axis=-1)
        usual = SIZES.index("usual")
        shortfalls = scores[:, :, usual].max(axis=-1)[..., None, None] - scores
        excess = losses[:, :, usual] - losses[:, :, usual].min(axis=-1, keepdims=True)
        return Experience(
            tuple(self.tables["table"]),
            tuple(self.tables["family"]),
            self.tables["mvs"].cast(pl.Float64).to_numpy(),
            self.tables.select(Traits._fields).cast(pl.Float64).to_numpy(),
            self.models,
            self.recipes,
            shortfalls,
            float(f"{excess.mean() / max(shortfalls[:, :, usual].mean(), 1e-9):.3g}"),
        )


def gather(store: Store) -> dict[str, Cells]:
    """Return the cells of each task that has enough tables."""
    traits, scores = store.results("traits"), store.results("scores")
    if traits.is_empty() or scores.is_empty():
        return {}
    gathered = {}
    for task in MODELS:
        cells = scores.filter(task=task).join(traits.filter(task=task), on="table", how="semi")
        tables = traits.filter(task=task).join(cells, on="table", how="semi").sort("table")
        if tables.height >= FEWEST_TABLES:
            gathered[task] = Cells(task, tables, cells)
    return gathered


def _filled(scores: Floats) -> Floats:
    worst = np.fmin.reduce(scores, axis=3, keepdims=True)
    return np.nan_to_num(np.where(np.isnan(scores), worst, scores))


def fit_prices(timings: pl.DataFrame) -> dict[str, dict[str, float]]:
    """Find the prices, none negative, whose forecasts of each recipe's runs have the least relative error."""
    prices = {}
    for (name,), runs in timings.sort("method", "table").group_by("method", maintain_order=True):
        amounts = pl.DataFrame(workloads(runs), infer_schema_length=None)
        work, seconds = amounts.to_numpy().astype(float), runs["seconds"].to_numpy()
        units, expected = np.maximum(work.max(axis=0), 1), seconds
        # Errors relative to the measured time alone would favour forecasts that are too low.
        for _ in range(4):
            scale = np.sqrt((seconds + _BRIEF) * (expected + _BRIEF))
            found = nnls(work / units / scale[:, None], seconds / scale, maxiter=1000)[0] / units
            expected = work @ found
        prices[name] = {
            kind: float(f"{price:.3g}")
            for kind, price in zip(amounts.columns, found, strict=True)
            if price > 0
        }
    return prices


def workloads(runs: pl.DataFrame) -> list[dict[str, float]]:
    return [Workload(*row).amounts() for row in runs.select(Workload._fields).iter_rows()]
