"""Each column's own effect and p-value, against SciPy, statsmodels and permutations."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.signal import lfilter

from featpick.data.dataset import Dataset
from featpick.discovery.association import associations, effect_unit


@pytest.fixture
def study(rng):
    age, batch = rng.normal(50, 10, 240), rng.integers(3, size=240)
    X = rng.normal(size=(240, 4)) + 0.03 * age[:, None] + batch[:, None]
    y = 0.4 * X[:, 0] - 0.3 * X[:, 1] + 0.02 * age + rng.normal(size=240)
    X[::5, 1], X[:, 2] = np.nan, 3 * (X[:, 2] > 2.5)
    table = pl.DataFrame(X).with_columns(age=age, batch=np.array(["a", "b", "c"])[batch])
    return table, y, np.column_stack([np.ones(240), age, batch == 1, batch == 2])


@pytest.mark.parametrize("model", ["OLS", "Logit"])
def test_effects_and_p_values_are_those_of_statsmodels(study, model):
    sm = pytest.importorskip("statsmodels.api")
    table, y, given = study
    y = y if model == "OLS" else 1 * (y > np.median(y))
    found = associations(Dataset.of(table, y), range(4), [4, 5])
    for j, row in enumerate(found.iter_rows(named=True)):
        x = table[:, j].to_numpy()
        design = np.column_stack([given, x / (3 if j == 2 else np.nanstd(x))])
        fit = getattr(sm, model)(y, design, missing="drop").fit(**({"disp": 0} if model == "Logit" else {}))
        expected = [fit.params[-1], *fit.conf_int()[-1], fit.pvalues[-1]]
        assert [row[key] for key in ("effect", "low", "high", "p_value")] == pytest.approx(expected, rel=1e-4)
    assert found["contrast"][1:3].to_list() == ["per standard deviation", "3 against 0"]
    np.testing.assert_allclose(found["q_value"], stats.false_discovery_control(found["p_value"]))


def test_without_covariates_they_are_the_textbook_tests(study):
    table, y, _ = study
    x, batch = table[:, 0].to_numpy(), table["batch"].to_numpy()
    found, line = associations(Dataset.of(table, y), [0, 5]), stats.linregress(x, y)
    assert found["effect"][0] == pytest.approx(line.slope * x.std())
    anova = stats.f_oneway(*(y[batch == level] for level in "abc"))
    assert found["p_value"].to_list() == pytest.approx([line.pvalue, anova.pvalue])

    by_class = associations(Dataset.of(table, batch), [0]).row(0, named=True)
    anova = stats.f_oneway(*(x[batch == level] for level in "abc"))
    assert np.log(by_class["p_value"]) == pytest.approx(np.log(anova.pvalue))
    assert (by_class["contrast"][-1], by_class["effect"] > 0) in [("a", False), ("c", True)]


def test_levels_against_classes_agree_with_a_permutation_test(rng):
    levels = rng.integers(4, size=300)
    y = np.where(rng.random(300) < 0.08, levels % 3, rng.integers(3, size=300))

    def chi_square(labels):
        counts = np.bincount(3 * levels + labels).reshape(4, 3)
        return (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum()

    permuted = np.mean([chi_square(rng.permutation(y)) >= chi_square(y) for _ in range(4000)])
    found = associations(Dataset.of(pl.DataFrame({"n": np.array(list("abcd"))[levels]}), y), [0])
    assert found["p_value"][0] == pytest.approx(permuted, abs=3 * np.sqrt(permuted / 4000))


def test_groups_agree_with_a_permutation_of_whole_groups(rng):
    who, means = np.repeat(np.arange(60), 6), rng.normal(size=(2, 60))
    x, own = means[0, who] + 0.5 * rng.normal(size=360), 0.35 * means[0] + means[1]
    x -= x.mean()
    permuted = np.mean([abs(x @ rng.permutation(own)[who]) >= abs(x @ own[who]) for _ in range(4000)])
    found = associations(Dataset.of(x[:, None], own[who], groups=who), [0])["p_value"][0]
    assert permuted / 2 < found < 2 * permuted
    assert associations(Dataset.of(x[:, None], own[who]), [0])["p_value"][0] < permuted / 10


@pytest.mark.parametrize("role", ["groups", "time"])
@pytest.mark.parametrize("classes", [False, True])
def test_related_rows_keep_the_level_and_a_real_effect(rng, role, classes):
    cells, given = rng.normal(size=(400, 402)), np.arange(400) // (10 if role == "groups" else 1)
    cells = (
        cells + rng.normal(size=(40, 402))[given] if role == "groups" else lfilter([1], [1, -0.95], cells, 0)
    )
    X, y = cells[:, 1:], cells[:, 0] + cells[:, 1]
    X, y = np.where(rng.random(X.shape) < 0.05, np.nan, X), y > np.median(y) if classes else y
    found = associations(Dataset.of(X, y, **{role: given}), range(401))
    assert (found["p_value"][1:] < 0.05).mean() < 0.09
    assert found["p_value"][0] < 1e-3
    assert found["low"][0] > 0
    assert (associations(Dataset.of(X, y), range(401))["p_value"] < 0.05).mean() > 0.2


def test_a_column_that_separates_the_classes_is_the_most_significant(rng):
    x = np.linspace(-1, 1, 40)
    found = associations(Dataset.of(np.column_stack([-x, rng.normal(size=40)]), x > 0), [0, 1])
    assert found["effect"][0] == -np.inf
    assert np.log(found["p_value"][0]) == pytest.approx(stats.chi2.logsf(80 * np.log(2), 1), rel=1e-3)


def test_a_rare_value_that_meets_a_rare_class_proves_little():
    y = np.array([2, 2, *[0, 1] * 99])
    found = associations(Dataset.of(np.eye(200)[:, :1], y), [0])
    assert 0.001 < found["p_value"][0] < 0.05  # By counting, it is 2 in 200.


def test_odds_are_those_of_the_rarer_class(rng):
    x = rng.normal(size=200)
    data = Dataset.of(x[:, None], np.where(x + rng.normal(size=200) > 1, "case", "control"))
    assert effect_unit(data) == "log odds ratio of class case"
    assert associations(data, [0])["low"][0] > 0


@pytest.mark.parametrize("classes", [False, True])
def test_what_cannot_be_tested_is_null_and_not_counted(rng, classes):
    x, given, y = rng.normal(size=(3, 50))
    X = np.column_stack([np.ones(50), np.full(50, np.nan), 2 * given + 1, x, given])
    found = associations(Dataset.of(X, y > 0 if classes else y), range(4), [4])
    assert found.drop("name")[:3].null_count().row(0) == (3,) * 6
    assert found["q_value"][3] == found["p_value"][3]
