"""A zero that stands for "does not apply" can give the class away."""

import numpy as np
import pytest

from featpick.data.dataset import Dataset
from tests.screening.screened import screen


@pytest.mark.parametrize(
    ("in_class", "elsewhere", "most", "asked"),
    [(80, 0, 500, True), (80, 1, 500, True), (80, 20, 500, False), (20, 0, 500, False), (80, 0, 5, False)],
)
def test_zeros_in_one_class_are_questioned(in_class, elsewhere, most, asked):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 200)
    X = np.column_stack([y + rng.normal(size=400), rng.integers(1, most, 400)])
    X[:in_class, 1] = X[200 : 200 + elsewhere, 1] = 0
    found = screen(Dataset.of(X, y))
    assert not found.set_aside
    assert [question.column for question in found.questions] == ([1] if asked else [])
