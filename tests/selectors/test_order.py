import numpy as np
import pytest

from featpick.selectors.base import best_first


@pytest.mark.parametrize("odd", [0.0, -0.0, np.inf, -np.inf, np.nan])
def test_ties_go_by_position(rng, odd):
    scores = np.where(rng.random(500) < 0.2, odd, rng.integers(-3, 4, 500))
    assert best_first(scores).tolist() == np.argsort(-scores, kind="stable").tolist()
