import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featpick import ChiSquared, FTest
from featpick.data.dataset import Dataset
from featpick.stats.variance import moments


def anova(values, groups):
    known = ~np.isnan(values)
    return stats.f_oneway(*(values[known & (groups == group)] for group in np.unique(groups)))


@pytest.fixture(params=[(200, "C"), (9000, "C"), (9000, "F")], ids=str)
def table(request, rng):
    n_rows, layout = request.param
    y = np.sort(rng.integers(3, size=n_rows))
    X = rng.normal(size=(n_rows, 5)) + np.outer(y, np.arange(5)) / np.sqrt(n_rows)
    X[rng.random(X.shape) < 0.1] = np.nan
    return np.asarray(X, order=layout), y


def test_f_is_one_way_anova_on_the_known_rows(table):
    X, y = table
    fitted, expected = FTest().fit(X, y), [anova(column, y) for column in X.T]
    assert fitted.scores_ == pytest.approx([test.statistic for test in expected])
    assert fitted.pvalues_ == pytest.approx([test.pvalue for test in expected])
    np.testing.assert_array_equal(fitted.support_, stats.false_discovery_control(fitted.pvalues_) <= 0.05)


def test_f_is_pearsons_test_in_regression(table, rng):
    X, y = table[0], table[1] + rng.normal(size=len(table[1]))
    expected = [stats.pearsonr(x[~np.isnan(x)], y[~np.isnan(x)]).pvalue for x in X.T]
    assert FTest().fit(X + 1e6, y - 1e6).pvalues_ == pytest.approx(expected, rel=1e-5)


def test_moments_merge_over_rows(table):
    data = Dataset.of(*table)
    merged = moments(data.take(rows=slice(50))) + moments(data.take(rows=slice(50, None)))
    np.testing.assert_allclose(merged.values, moments(data).values, atol=1e-9)


def test_a_nominal_column_enters_by_its_levels(rng):
    levels = rng.integers(4, size=200)
    frame, y = pd.DataFrame({"level": levels.astype(str)}), rng.normal(size=200) + (levels == 2)
    assert FTest().fit(frame, y).pvalues_[0] == pytest.approx(anova(y, levels).pvalue)
    assert FTest().fit(frame, y > 0).pvalues_[0] == pytest.approx(anova(1.0 * (y > 0), levels).pvalue)


def test_chi_squared_is_the_test_of_independence(rng):
    y = rng.integers(3, size=300)
    X = (rng.integers([2, 3, 4], size=(300, 3)) + (y == 1)[:, None] * [0, 0, 1]).astype(float)
    X[::9, 1] = np.nan
    expected = [stats.chi2_contingency(pd.crosstab(x, y)) for x in np.nan_to_num(X, nan=-1).T]
    fitted = ChiSquared(bins=5).fit(X, y)
    assert fitted.scores_ == pytest.approx([test.statistic for test in expected])
    assert fitted.pvalues_ == pytest.approx([test.pvalue for test in expected])


@pytest.mark.parametrize("selector", [FTest, ChiSquared])
def test_the_order_holds_where_p_values_underflow(rng, selector):
    y = rng.integers(2, size=20_000)
    fitted = selector().fit(rng.normal(size=(20_000, 3)) + np.outer(y, [2, 4, 3]), y)
    assert not fitted.pvalues_.any()
    assert fitted.order_.tolist() == [1, 2, 0]
