"""Rough seconds for the steps of a run, from the table's size. They steer a time budget and no answer."""

import math
from typing import Any

from featpick.auto.choose import affordable_rows
from featpick.auto.plan import Plan
from featpick.auto.ranking import MOST_RANKED_COLUMNS
from featpick.data.dataset import Dataset
from featpick.evaluation.standin import Problem
from featpick.execution import count_workers


def choice_seconds(problem: Problem, plan: Plan) -> float:
    """One choice, on one core."""
    n_rows, n_columns = min(problem.data.n_rows, affordable_rows(problem, plan.model)), problem.data.n_columns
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
    return data.n_rows * data.n_columns * (3e-8 + 3e-11 * min(data.n_columns, 20_000))


def run_seconds(problem: Problem, plan: Plan, verified: Dataset, n_folds: int) -> float:
    """A whole `select`."""
    choosing = choice_seconds(problem, plan) * (1 + n_folds) / min(n_folds, count_workers(None))
    small = verified.take(columns=slice(plan.k or 20))
    scoring = n_folds * (model_seconds(plan.model, verified) + 2 * model_seconds(plan.model, small))
    return profile_seconds(problem.data) + choosing + scoring
