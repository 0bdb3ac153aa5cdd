import numpy as np
import pytest
from scipy import stats

from featpick.kernels.tails import log_chi2_tail, log_f_tail


def test_tails_equal_scipys():
    grids = np.meshgrid([0, 1e-6, 0.3, 1, 1.1, 2, 4], [1.0, 2, 9, 150], [1.0, 5, 197, 1e6])
    ratio, between, within = (grid.ravel() for grid in grids)
    expected = stats.f.logsf(ratio, between, within), stats.chi2.logsf(ratio * between, between)
    np.testing.assert_allclose(log_f_tail(ratio, between, within), expected[0], rtol=1e-7, atol=1e-8)
    np.testing.assert_allclose(log_chi2_tail(ratio * between, between), expected[1], rtol=1e-9, atol=1e-12)


def test_tails_do_not_underflow():
    # Both have a closed form at two degrees of freedom.
    statistic, two, within = np.array([1e4, 1e12]), np.full(2, 2.0), np.full(2, 1e5)
    assert log_chi2_tail(statistic, two) == pytest.approx(-statistic / 2)
    assert log_f_tail(statistic, two, within) == pytest.approx(-within / 2 * np.log1p(2 * statistic / within))
