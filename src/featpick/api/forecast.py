"""Rough seconds and bytes for a run, from the table's size. They steer a budget and no answer."""

import math
from typing import Any

from featpick import memory
from featpick.advice.candidates import MOST_RANKED_COLUMNS
from featpick.data.dataset import Dataset
from featpick.data.sparse import is_packed
from featpick.data.table import is_lazy, is_sparse
from featpick.execution import count_workers
from featpick.models.proxy import Problem
from featpick.search.choose import affordable_rows
from featpick.search.plan import Plan
from featpick.search.shortlist import BYTES_A_RACED_CELL, SAMPLED_ROWS, is_large


def choice_seconds(problem: Problem, plan: Plan) -> float:
    """One choice, on one core."""
    n_rows, n_columns = min(problem.data.n_rows, affordable_rows(problem, plan.model)), problem.data.n_columns
    if is_large(problem.data.n_rows, n_columns, problem.data.memory):
        n_columns = MOST_RANKED_COLUMNS
    ranking = n_rows * (1.5e-7 * min(n_columns, MOST_RANKED_COLUMNS) + 3e-8 * n_columns)
    if plan.method != "auto":
        return 0.005 + ranking / 5
    refining = 0.05 + n_rows * (3e-5 if plan.model in ("naive_bayes", "linear") else 2e-4)
    return (ranking + refining) * (1 if plan.k else 2.5)


def model_seconds(kind: Any, data: Dataset) -> float:
    """One fit of a scikit-learn model on four fifths of these rows."""
    if kind in ("linear", "naive_bayes", "knn"):
        return 0.005 + data.n_rows * data.n_columns * (2e-8 if kind == "naive_bayes" else 1e-7)
    tries = math.sqrt(data.n_columns) if data.task == "classification" else min(64, 1 + data.n_columns / 3)
    return 0.04 + 5e-7 * data.n_rows * math.log2(data.n_rows) * tries / min(2, count_workers(None))


def profile_seconds(data: Dataset) -> float:
    if is_packed(data):
        return 1e-6 * data.n_rows * math.sqrt(data.n_columns) / 4 + 2e-8 * min(data.n_columns, 20_000) ** 2
    return data.n_rows * data.n_columns * (3e-8 + 3e-11 * min(data.n_columns, 20_000))


def run_seconds(problem: Problem, plan: Plan, verified: Dataset, n_folds: int) -> float:
    """A whole `select`."""
    choosing = choice_seconds(problem, plan) * (1 + n_folds) / min(n_folds, count_workers(None))
    small = verified.take(columns=slice(plan.k or 20))
    if is_large(problem.data.n_rows, verified.n_columns, verified.memory):
        verified = verified.take(columns=slice(MOST_RANKED_COLUMNS))
    scoring = n_folds * (model_seconds(plan.model, verified) + 2 * model_seconds(plan.model, small))
    return profile_seconds(problem.data) + choosing + scoring


def require_memory(X: Any) -> None:
    """Refuse a table in memory if choosing from it would break the cap. A lazy one is cut to fit."""
    if is_lazy(X) or len(getattr(X, "shape", ())) != 2:
        return
    n_rows, n_columns = X.shape
    needed = 150 * n_rows + 1500 * n_columns
    if is_large(n_rows, n_columns, memory.cap()):
        needed += 60 * X.nnz if is_sparse(X) else 2 * n_rows * n_columns
        n_columns = MOST_RANKED_COLUMNS
    worked = min(n_rows, SAMPLED_ROWS) * n_columns
    needed += BYTES_A_RACED_CELL * (
        worked if n_columns > MOST_RANKED_COLUMNS else min(worked, MOST_RANKED_COLUMNS**2)
    )
    way_forward = (
        "Pass fewer rows or columns" if is_sparse(X) else "Pass it as Parquet or as a polars LazyFrame"
    )
    memory.require(needed, f"Choosing from {n_rows:,} x {X.shape[1]:,} cells", way_forward)
