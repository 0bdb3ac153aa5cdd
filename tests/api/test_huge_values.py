"""Values whose squares or differences overflow count like any others."""

import numpy as np
import pytest
from scipy import sparse

from featpick import L1, FTest, InputError, OrthogonalForward, ReliefF, select

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def tables(rng, n_rows):
    """Return a table, the same with its first column near the largest float, and a target."""
    X = rng.normal(size=(n_rows, 4))
    X[np.abs(X) < 0.1] = 0
    return X, X * [2.0**1021, 1, 2.0**700, 1], X[:, 0] + X[:, 1] / 2 + rng.normal(size=n_rows) / 3


@pytest.mark.parametrize("selector", [FTest(2), L1(2), OrthogonalForward(2), ReliefF(2)], ids=repr)
def test_scores_are_those_in_plain_units(rng, selector):
    plain, huge, y = tables(rng, 150)
    for target in y, y > 0:
        assert selector.fit(huge, target).scores_ == pytest.approx(selector.fit(plain, target).scores_)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_moments_that_are_summed_in_parts(rng, kind):
    plain, huge, y = tables(rng, 5000)
    assert FTest().fit(kind(huge), y).scores_ == pytest.approx(FTest().fit(plain, y).scores_)


def test_select_keeps_the_huge_column(rng):
    _, huge, y = tables(rng, 100)
    result = select(huge, y, k=2, model="linear", method="f_test")
    assert result.selected == ["x0", "x1"] and result.score.selected > 0.8


def test_a_target_whose_squares_overflow_is_refused(rng):
    plain, _, y = tables(rng, 50)
    with pytest.raises(InputError, match=r"the limit is 1e\+145"):
        FTest().fit(plain, y * 1e200)
