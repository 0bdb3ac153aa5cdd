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
from featpick.validation.footprint import BYTES_A_SEARCHED_CELL
from featpick.validation.nested import OuterFolds


def search_seconds(data: Dataset, search: Search) -> float:
    """One search, on one core."""
    n_rows = min(data.n_rows, raced_rows(data, search.model))
    n_columns = MOST_RANKED_COLUMNS if is_large(data) else data.n_columns
    ranking = n_rows * (1.5e-7 * min(n_columns, MOST_RANKED_COLUMNS) + 3e-8 * n_columns)
    if search.method != "auto":
        return 0.005 + ranking / 5
    refining = 0.05 + n_rows * (3e-5 if search.model.is_stepwise else 2e-4)
    return (ranking + refining) * (1 if search.k else 2.5)


def profile_seconds(data: Dataset) -> float:
    if is_packed(data):
        return 1e-6 * data.n_rows * math.sqrt(data.n_columns) / 4 + 2e-8 * min(data.n_columns, 20_000) ** 2
    return data.n_rows * data.n_columns * (3e-8 + 3e-11 * min(data.n_columns, 20_000))


def select_seconds(folds: OuterFolds, search: Search) -> float:
    """A whole `select`."""
    whole, scored, n_folds = folds.whole.data, folds.problem.data, len(folds.splits)
    searching = search_seconds(whole, search) * (1 + n_folds) / min(n_folds, count_workers(None))
    small = scored.take(columns=slice(search.k or 20))
    scored = scored.take(columns=slice(MOST_RANKED_COLUMNS)) if is_large(whole) else scored
    scoring = n_folds * (search.model.fit_seconds(scored) + 2 * search.model.fit_seconds(small))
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
