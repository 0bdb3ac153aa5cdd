"""Many classes in the target, and many levels in the columns."""

import tracemalloc

import pandas as pd
import pytest

from featpick import ForestImportance, GainRatio, InfoGain, LinearForward, SymmetricalUncertainty

N_ROWS, N_COLUMNS, N_CLASSES = 1200, 40, 200


@pytest.mark.parametrize(
    ("selector", "bytes_a_row_and_class"),
    [
        (ForestImportance(2, n_jobs=2), 40),
        (LinearForward(2, evaluator="trees", pool=2, n_jobs=1), 80),
        (LinearForward(2, n_jobs=2), 4 * N_COLUMNS * 1.7),
    ],
)
def test_many_classes_take_little_memory(rng, selector, bytes_a_row_and_class):
    X = rng.normal(size=(N_ROWS, 2 if getattr(selector, "evaluator", "") == "trees" else N_COLUMNS))
    y = (X[:, 1].argsort().argsort() * N_CLASSES // N_ROWS).astype(str)
    selector.fit(X[:50], X[:50, 0] > 0)
    tracemalloc.start()
    selector.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.order_[0] == 1
    assert peak < bytes_a_row_and_class * N_ROWS * N_CLASSES


@pytest.mark.parametrize("selector", [InfoGain, GainRatio, SymmetricalUncertainty])
def test_the_own_stop_drops_nominal_noise(rng, selector):
    levels, x = rng.integers(10, size=(500, 20)), rng.normal(size=500)
    frame = pd.DataFrame(levels.astype(str)).add_prefix("n").assign(x=x)
    y = x + levels[:, 7] % 2 + rng.normal(size=500) > 0.5
    assert selector().fit(frame, y).get_feature_names_out().tolist() == ["n7", "x"]
