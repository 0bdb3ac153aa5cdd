"""From a study's timings to the forecast of each method's time."""

import numpy as np
import polars as pl
from scipy.optimize import nnls

from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import recipe_names
from featpick.advice.runtime import Job, RuntimeModel, Workload, runtime_key
from featpick.arrays import Floats
from featpick.study.store import Store

# Runs much shorter than this many seconds get less weight, since an error in them does not matter.
_BRIEF = 0.02
_RIDGE = 2.0


def timed_runs(store: Store) -> pl.DataFrame:
    """Return the timings, each beside its table's meta-features."""
    runs, meta_features = store.results("timings"), store.results("traits")
    if runs.is_empty() or meta_features.is_empty():
        return runs.clear()
    runs = runs.with_columns(unlabelled=pl.col("method").is_in(recipe_names("unsupervised")))
    meta_features = meta_features.with_columns(unlabelled=pl.col("task") == "unsupervised")
    return runs.join(meta_features, on=["table", "unlabelled"]).sort("method", "table")


def jobs_of(runs: pl.DataFrame) -> list[Job]:
    loads, meta_features = (runs.select(record._fields).iter_rows() for record in (Workload, MetaFeatures))
    return [
        Job.of(Workload(*load), MetaFeatures(*its)) for load, its in zip(loads, meta_features, strict=True)
    ]


def fit_runtime_models(runs: pl.DataFrame) -> dict[str, RuntimeModel]:
    """Fit a runtime model to the runs of each recipe. The rarer tasks only scale those of the usual ones."""
    runtime_models: dict[str, RuntimeModel] = {}
    runs = runs.with_columns(
        key=pl.Series(list(map(runtime_key, runs["method"], runs["task"])), dtype=pl.String)
    )
    for (name, key), own in runs.sort("key", maintain_order=True).group_by(
        "method", "key", maintain_order=True
    ):
        jobs, seconds = jobs_of(own), np.maximum(own["seconds"].to_numpy(), 1e-6)
        if key != name and name in runtime_models:
            missed = np.log(seconds / [runtime_models[name].seconds(job) for job in jobs])
            runtime_models[key] = runtime_models[name].scaled(
                np.exp(np.average(missed, weights=seconds / (seconds + _BRIEF)))
            )
            continue
        work = np.array([list(job.amounts.values()) for job in jobs])
        prices = _prices(work, seconds)
        slopes = _slopes(np.array([job.circumstances for job in jobs]), seconds, work @ prices)
        paid = {
            kind: float(f"{price:.3g}") for kind, price in zip(jobs[0].amounts, prices, strict=True) if price
        }
        runtime_models[name] = RuntimeModel(paid, slopes.round(4).tolist())
    return runtime_models


def _prices(work: Floats, seconds: Floats) -> Floats:
    """Return the prices, none negative, with the least relative error."""
    units, expected = np.maximum(work.max(axis=0), 1), seconds
    # Errors relative to the measured time alone would favour forecasts that are too low.
    for _ in range(4):
        scale = np.sqrt((seconds + _BRIEF) * (expected + _BRIEF))
        prices = nnls(work / units / scale[:, None], seconds / scale, maxiter=1000)[0] / units
        expected = work @ prices
    return prices


def _slopes(circumstances: Floats, seconds: Floats, expected: Floats) -> Floats:
    """Regress the logarithm of what the prices miss on the circumstances, of which the last is always 1."""
    centre, spread = circumstances.mean(axis=0), np.maximum(circumstances.std(axis=0), 0.1)
    centre[-1], spread[-1] = 0, 1
    terms, weights = (circumstances - centre) / spread, seconds / (seconds + _BRIEF)
    missed = np.log(seconds / np.maximum(expected, 1e-6))
    gram = (terms.T * weights) @ terms + _RIDGE * np.eye(len(centre))
    slopes = np.linalg.solve(gram, terms.T @ (weights * missed)) / spread
    slopes[-1] -= slopes @ centre
    return slopes
