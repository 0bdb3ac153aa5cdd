"""With default settings, no false signal is claimed and no real one is lost."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import roc_auc_score

from featpick import AutoSelector, InputError, select
from featpick.data.dataset import Dataset
from featpick.validation.encoding import encoded
from featpick.validation.splits import Split

LINEAR = {"model": "linear"}


def table(rng, n_rows, n_columns=5):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("v")


def herd(rng, n_animals, each):
    who = np.arange(n_animals * each) // each
    X = 0.4 * table(rng, len(who), 8) + rng.normal(size=(n_animals, 8))[who]
    return X, rng.permutation(np.arange(n_animals) % 2)[who], who


@pytest.mark.parametrize("name", ["EarTagNumber", "v99", None])
def test_undeclared_subjects_give_no_signal(rng, name):
    X, y, who = herd(rng, 36, 10)
    rows = np.arange(len(y)) if name is None else rng.permutation(len(y))
    X = (X if name is None else X.assign(**{name: 50 + who})).iloc[rows]
    result = select(X, y[rows], k=3, model="trees")
    assert result.signal is False and any("independent=True" in note for note in result.notes)
    assert select(X, y[rows], k=3, model="trees", independent=True).signal


def test_unrelated_walks_give_no_signal(rng):
    result = select(table(rng, 300).cumsum(), rng.normal(size=300).cumsum(), k=3, model="trees")
    assert result.signal is False and "later rows" in result.split
    assert result.score.other_split > 0.5 and f"{result.score.other_split:.3f}" in result.questions[-1]
    assert "independent=True" in result.questions[-1]


def test_ten_levels_are_asked_about_and_scored_both_ways(rng):
    X, y, who = herd(rng, 10, 30)
    rows = rng.permutation(300)
    X, y = X.assign(sort=[f"s{k}" for k in who]).iloc[rows], y[rows]
    result = select(X, y, k=3, model="trees")
    as_groups = select(X, y, k=3, model="trees", groups="sort").score.selected
    assert result.score.selected > 0.95 and result.score.other_split == pytest.approx(as_groups)
    assert "sort" in result.questions[-1] and f"{as_groups:.3f}" in result.questions[-1]


def test_a_name_sets_no_measurement_aside(rng):
    X = table(rng, 500).assign(member_no=rng.integers(1, 8, 500))
    assert select(X, rng.random(500) < expit(X.member_no - 4), k=1, **LINEAR).selected == ["member_no"]


@pytest.mark.parametrize("stake", [1, 50, 999])
def test_a_lost_stake_is_no_missing_target(rng, stake):
    X = table(rng, 300)
    y = np.where(rng.random(300) < expit(2 * X.v0), stake * rng.uniform(1, 3, 300), -stake)
    result = select(X, y, k=1, **LINEAR)
    assert (result.score.rows, result.selected) == (300, ["v0"])


@pytest.mark.parametrize("model", ["linear", "trees", "naive_bayes", "knn", LogisticRegression()])
def test_a_value_taken_for_a_code_is_a_state_of_its_own(rng, model):
    state = rng.integers(3, size=400)
    X = table(rng, 400).assign(celsius=np.choose(state, [rng.normal(20, 3, 400), -196, np.nan]))
    result = select(X, (state == 1) ^ (rng.random(400) < 0.03), k=1, model=model)
    assert "-196 is treated as missing in celsius." in result.notes
    assert result.selected == ["celsius"] and result.score.selected > 0.9


def test_a_tick_box_reaches_the_model(rng):
    ticked = rng.random(300) < 0.4
    X = table(rng, 300).assign(box=np.where(ticked, 1, np.nan))
    assert select(X, ticked ^ (rng.random(300) < 0.15), k=1, **LINEAR).score.selected > 0.75


@pytest.mark.parametrize("model", ["linear", "trees"])
def test_every_level_counts(rng, model):
    level, effects = rng.integers(150, size=3000), 2 * rng.normal(size=150)
    X, y = table(rng, 3000).assign(shop=level.astype(str)), rng.random(3000) < expit(effects[level])
    result = select(X, y, k=1, model=model)
    assert result.selected == ["shop"]
    assert result.score.selected > roc_auc_score(y, effects[level]) - 0.05


@pytest.mark.parametrize("roles", ["none", "groups", "time"])
def test_no_row_is_encoded_by_a_target_that_it_may_not_know(rng, roles):
    level, y = rng.integers(40, size=400).astype(str)[:, None], rng.normal(size=400)
    given = {"groups": {"groups": np.arange(400) // 8}, "time": {"time": np.arange(400)}}.get(roles, {})
    split = Split(np.arange(320), np.arange(320, 400))
    first, second = (
        encoded(Dataset.of(level, np.append(y[:320], test), **given), 0, split)[0].block()
        for test in (y[320:], 50 - y[320:])
    )
    np.testing.assert_array_equal(first, second)
    assert np.corrcoef(first[0, :320], y[:320])[0, 1] < 0.15


@pytest.mark.parametrize(
    ("kind", "options", "metric", "scale"),
    [
        ("amounts", LINEAR, "r2", "log"),
        ("claims", LINEAR, "r2", "rank"),
        ("claims", LINEAR | {"scoring": "neg_mean_squared_error"}, "neg_mean_squared_error", "original"),
        ("claims", {"model": PoissonRegressor()}, "spearman", "original"),
    ],
)
def test_a_heavy_tail_hides_no_signal(rng, kind, options, metric, scale):
    X, size = table(rng, 1500), rng.lognormal(5, 1.6, 1500)
    y = size * (np.exp(X.v1 + X.v3) if kind == "amounts" else rng.random(1500) < expit(X.v1 + X.v3 - 1.5))
    result = select(X, y, k=2, **options)
    assert sorted(result.selected) == ["v1", "v3"]
    assert (result.score.metric, result.score.scale) == (metric, scale)
    assert any("heavy tail" in note for note in result.notes)


def test_a_total_of_heavy_parts_keeps_its_scale(rng):
    X = np.exp(2 * table(rng, 500))
    result = select(X, X.v0 + X.v1 + rng.normal(size=500), k=2, **LINEAR)
    assert result.score.scale == "original" and sorted(result.selected) == ["v0", "v1"]


def test_the_result_names_the_positive_class(rng):
    X = table(rng, 400)
    y = np.where(X.v0 + 0.5 * rng.normal(size=400) > 1.2, "defect", "sound")
    rare, common = (select(X, y, k=1, scoring="f1", positive=each, **LINEAR) for each in (None, "sound"))
    assert (rare.score.positive, common.score.positive) == ("defect", "sound")
    assert rare.score.selected < 0.8 < common.score.selected and "F1 for class defect" in str(rare)


@pytest.mark.parametrize("scoring", ["neg_mean_poisson_deviance", "r2", "neg_mean_absolute_error"])
def test_a_regression_scorer_settles_the_task(rng, scoring):
    X = table(rng, 200)
    assert (
        AutoSelector(1, scoring=scoring, **LINEAR).fit(X, rng.poisson(np.exp(X.v0 / 2))).task_ == "regression"
    )


def test_labels_in_another_order_are_refused_but_plain_numbers_pair_by_position(rng):
    X = table(rng, 100)
    shuffled, selector = X.sample(frac=1, random_state=0), AutoSelector(1, method="f_test")
    with pytest.raises(InputError, match="index"):
        selector.fit(shuffled, X.v2.iloc[::-1])
    with pytest.raises(InputError, match="X and groups"):
        selector.fit(shuffled, shuffled.v2 > 0, groups=(X.v1 // 1).iloc[::-1])
    assert selector.fit(shuffled, shuffled.v2.reset_index(drop=True) ** 3).get_support()[2]


def test_an_estimator_may_have_a_repr_of_its_own(rng):
    class Named(LogisticRegression):
        def __repr__(self):
            return "ours"

    X = table(rng, 100)
    assert select(X, X.v0 + X.v1 > 0, k=2, model=Named()).score.estimator == "ours"


@pytest.mark.parametrize("layout", ["waves", "index"])
def test_subjects_are_found_without_a_column_or_runs(rng, layout):
    X, y, who = herd(rng, 40, 6)
    rows = np.argsort(np.arange(240) % 6, kind="stable") if layout == "waves" else rng.permutation(240)
    X = X.iloc[rows].set_axis(range(240) if layout == "waves" else [f"cow {k}" for k in who[rows]])
    groups = select(X, y[rows], k=2, **LINEAR).data.groups
    assert len(set(groups)) == len(set(zip(groups, who[rows], strict=True))) == 40


@pytest.mark.parametrize("form", ["index", "digits", "seconds"])
def test_dates_are_found_in_other_forms(rng, form):
    days, rows = pd.date_range("2019-01-01", periods=300), rng.permutation(300)
    X, y = table(rng, 300).cumsum(), rng.normal(size=300).cumsum()
    written = (
        days.strftime("%Y%m%d").astype(int) if form == "digits" else (days - days[0]).days * 86400 + 10**9
    )
    X = (
        X.set_axis(days).iloc[rows]
        if form == "index"
        else X.assign(at=written).iloc[rows].reset_index(drop=True)
    )
    assert select(X, y[rows], k=2, **LINEAR).data.time.argsort().tolist() == rows.argsort().tolist()


def test_hours_of_the_day_are_no_subjects(rng):
    hour = rng.integers(24, size=1200)
    X = 0.3 * table(rng, 1200) + np.sin(hour[:, None] / 4 + np.arange(5))
    result = select(X.assign(at=[f"{h:02}:00" for h in hour]), X.v0 + rng.normal(size=1200), k=1, **LINEAR)
    assert result.data.groups is None and result.signal


def test_levels_with_attributes_are_split_by_but_scored_both_ways(rng):
    item = rng.integers(40, size=600)
    X = (
        table(rng, 40)
        .iloc[item]
        .reset_index(drop=True)
        .assign(item=[f"i{k}" for k in item], e=rng.random(600))
    )
    result = select(X, rng.normal(size=40)[item] + 0.5 * rng.normal(size=600), k=1, **LINEAR)
    assert result.score.selected < 0.2 and result.score.other_split > 0.7
    assert "independent=True" in result.questions[-1]


@pytest.mark.parametrize("scoring", [None, "neg_mean_squared_error", "neg_mean_absolute_error", "recall"])
def test_the_test_for_signal_does_not_hang_on_the_metric(rng, scoring):
    X = table(rng, 600)
    y = (
        1 + (X.v0 + rng.normal(size=600) > 1.3)
        if scoring == "recall"
        else rng.poisson(np.exp(0.7 * X.v0 - 1))
    )
    assert select(X, y, k=1, scoring=scoring, **LINEAR).signal


def test_a_stake_lost_in_the_round_before_makes_no_code(rng):
    X = table(rng, 400)
    y = np.where(rng.random(400) < expit(2 * X.v0), rng.uniform(100, 300, 400), -100)
    assert select(X.assign(before=np.roll(y, 1)), y, k=1, **LINEAR).score.rows == 400


def test_a_doubtful_code_in_the_target_hides_no_signal(rng):
    X = table(rng, 400)
    result = select(X, np.where(rng.random(400) < 0.1, -999, X.v0), k=1, **LINEAR)
    assert result.selected == ["v0"] and "Does that mean missing?" in result.questions[0]
