"""Rough seconds and bytes for a run, from the table's size. They steer a budget and no answer."""

import math
from typing import Any

from featpick import memory
from featpick.data.dataset import Dataset
from featpick.data.sparse import MOST_RANKED_COLUMNS, is_large, is_packed, is_too_large
from featpick.data.table import is_lazy, is_sparse
from featpick.execution import count_workers
from featpick.search.pipeline import Search
from featpick.search.reduce import SAMPLED_ROWS, raced_rows
from featpick.stats.design import design_width
from featpick.validation.footprint import BYTES_A_SEARCHED_CELL
from featpick.validation.nested import OuterFolds

_USUAL_SIZE = 10


def search_seconds(data: Dataset, search: Search) -> float:
    """One search, on one core."""
    model = search.proxied_by or search.model
    data = data.take(
        rows=slice(raced_rows(data, model)), columns=slice(MOST_RANKED_COLUMNS if is_large(data) else None)
    )
    ranked = min(design_width(data), MOST_RANKED_COLUMNS)
    ranking = 0.01 + data.n_rows * (1.5e-6 * math.sqrt(ranked) + 3e-8 * data.n_columns)
    if search.method != "auto":
        return ranking / 5
    one_fit = model.proxy_seconds(data.take(columns=slice(search.k or _USUAL_SIZE)))
    racing = 4 * ranking + 15 * one_fit
    if search.k:
        return racing + (40 if model.is_stepwise else 200) * one_fit
    # Over a curve's sizes, the fits add up to a few of all columns. A short table gets more rounds of them.
    n_curves = 3 if data.n_rows > 3000 else 5 if data.n_rows > 1500 else 8
    a_curve = ranking / 2 + 4 * model.proxy_seconds(data) + 10 * one_fit
    return racing + n_curves * a_curve


def profile_seconds(data: Dataset) -> float:
    if is_packed(data):
        return 1e-6 * data.n_rows * math.sqrt(data.n_columns) / 4 + 2e-8 * min(data.n_columns, 20_000) ** 2
    return data.n_rows * data.n_columns * (3e-8 + 3e-11 * min(data.n_columns, 20_000))


def select_seconds(folds: OuterFolds, search: Search) -> float:
    """A whole `select`."""
    whole, scored, n_folds = folds.whole.data, folds.problem.data, len(folds.splits)
    n_threads = min(n_folds, count_workers(None)) ** 0.75  # Some of a search holds the interpreter's lock.
    searching = (search_seconds(whole, search) + 0.8 * n_folds * search_seconds(scored, search)) / n_threads
    small, model = scored.take(columns=slice(search.k or _USUAL_SIZE)), search.proxied_by or search.model
    scored = scored.take(columns=slice(MOST_RANKED_COLUMNS)) if is_large(whole) else scored
    scoring = n_folds * (
        model.fit_seconds(scored) + 2.5 * model.fit_seconds(small) + 10 * model.proxy_seconds(small)
    )
    return profile_seconds(whole) + searching + scoring


def require_memory(X: Any) -> None:
    """Refuse a table in memory if choosing from it would break the cap. A lazy one is cut to fit."""
    if is_lazy(X) or len(getattr(X, "shape", ())) != 2:
        return
    n_rows, n_columns = X.shape
    needed = 150 * n_rows + 1500 * n_columns
    if is_too_large(n_rows, n_columns, memory.cap()):
        needed += 60 * X.nnz if is_sparse(X) else 2 * n_rows * n_columns
        n_columns = MOST_RANKED_COLUMNS
    worked = min(n_rows, SAMPLED_ROWS) * n_columns
    needed += BYTES_A_SEARCHED_CELL * (
        worked if n_columns > MOST_RANKED_COLUMNS else min(worked, MOST_RANKED_COLUMNS**2)
    )
    way_forward = (
        "Pass fewer rows or columns" if is_sparse(X) else "Pass it as Parquet or as a polars LazyFrame"
    )
    memory.require(needed, f"Choosing from {n_rows:,} x {X.shape[1]:,} cells", way_forward)
