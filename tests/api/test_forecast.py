"""The forecast follows whatever multiplies the work. Its scale is checked by benchmarks/limits.py."""

import numpy as np
import pytest

from featpick.api.steps import Options, Run
from featpick.search.forecast import select_seconds
from featpick.validation.nested import OuterFolds


def forecast(X, y, model):
    with Run.start(Options(model=model, screen=False, n_jobs=1)) as run:
        problem, search = run.pose(run.prepare_for_search(X, y))
        return select_seconds(OuterFolds(problem), search)


@pytest.mark.parametrize("model", ["linear", "trees", "boosted_trees"])
def test_the_forecast_counts_classes_and_levels(rng, model):
    X = rng.integers(30, size=(2000, 20))
    few, many = (np.char.add("c", (np.arange(2000) % n_classes).astype(str)) for n_classes in (2, 400))
    assert forecast(X, many, model) > 2 * forecast(X, few, model)
    if model != "boosted_trees":  # Boosting takes levels as they are.
        assert forecast(np.char.add("c", X.astype(str)), few, model) > 2 * forecast(X, few, model)
