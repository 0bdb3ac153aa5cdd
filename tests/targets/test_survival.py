import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold

import featpick
from featpick.data.dataset import Dataset
from featpick.data.survival import gehan_scores, kaplan_meier
from featpick.models.hazards import CoxRegression
from featpick.validation.encoding import encoded
from featpick.validation.metrics import CONCORDANCE
from featpick.validation.splits import Split, Splitter
from tests.targets.made import censored, features, survival_table

QUICK = {"event": "died", "model": "linear", "k": 2}


def tied(rng, n_rows=60):
    return np.rec.fromarrays(
        [rng.random(n_rows) < 0.6, 1.0 * rng.integers(8, size=n_rows)], names=["event", "time"]
    )


def outlived(y):
    """Whether the row of each column surely outlives the row of each line."""
    times, events = y["time"], y["event"]
    return events[:, None] & ((times[:, None] < times) | ((times[:, None] == times) & ~events))


def test_concordance_equals_a_count_of_all_pairs(rng):
    y, risks, weights = tied(rng), 1.0 * rng.integers(6, size=60), rng.exponential(size=60)
    pairs = outlived(y) * np.outer(weights, weights)
    expected = (pairs * (1 + np.sign(risks[:, None] - risks)) / 2).sum() / pairs.sum()
    assert CONCORDANCE.score(y, risks[:, None], weights) == pytest.approx(expected)
    assert np.isnan(CONCORDANCE.score(y[~y["event"]], risks[~y["event"], None], weights[~y["event"]]))


def test_gehans_scores_count_the_pairs(rng):
    y = tied(rng)
    expected = outlived(y).sum(axis=1) - outlived(y).sum(axis=0)
    np.testing.assert_allclose(60 * gehan_scores(y["time"], y["event"]), expected, atol=1e-9)


@pytest.mark.parametrize("n_columns", [3, 25])
def test_the_cox_fit_maximises_breslows_likelihood(n_columns, rng):
    X, y, weights = rng.normal(size=(20, n_columns)), tied(rng, 20), rng.uniform(0.5, 2, 20)

    def cost(slopes):
        scores = X @ slopes
        totals = (y["time"][:, None] <= y["time"]) @ (weights * np.exp(scores))
        return (weights * y["event"]) @ (np.log(totals) - scores) + slopes @ slopes

    expected = minimize(cost, np.zeros(n_columns), tol=1e-9).x
    np.testing.assert_allclose(CoxRegression(2).fit(X, y, weights).coef_, expected, atol=1e-4)


def test_kaplan_meier_by_hand():
    times, shares = kaplan_meier(np.array([1.0, 2, 2, 3]), np.array([True, True, False, True]), np.ones(4))
    assert (times.tolist(), shares.tolist()) == ([1, 2, 3], [0.75, 0.5, 0])


def test_a_view_scores_its_rows_without_the_others(rng):
    X, y = rng.normal(size=(60, 2)), tied(rng)
    np.testing.assert_array_equal(Dataset.of(X, y).take(rows=np.arange(30)).y, Dataset.of(X[:30], y[:30]).y)


def test_folds_share_the_events(rng):
    y = np.rec.fromarrays([np.arange(200) < 10, rng.random(200)], names=["event", "time"])
    data = Dataset.of(rng.normal(size=(200, 2)), y)
    for splitter in Splitter(), Splitter.of(StratifiedKFold(5), data):
        assert [y["event"][test].sum() for _, test in splitter.split(data, 5)] == [2] * 5


def test_select_from_start_to_end(rng, tmp_path):
    table, second = survival_table(rng), survival_table(rng)
    result = featpick.select(table, "months", event="died", model="linear", test=second)
    assert (result.task, result.signal, sorted(result.selected[:2])) == ("survival", True, ["x1", "x3"])
    assert (result.score.metric, result.score.chance) == ("concordance", 0.5)
    assert 0.72 < result.score.selected < 0.85 and 0.72 < result.test_score.selected < 0.85
    assert result.columns.filter(pl.col("name").is_in(["x1", "x3"]))["direction"].to_list() == [
        "rises",
        "falls",
    ]
    low, middle, high = result.risk_groups
    assert low.rows + middle.rows + high.rows == 240 and low.events < middle.events < high.events
    assert json.loads(json.dumps(result.to_dict()))["event"] == "died"
    result.save(tmp_path / "choice.json")
    kept = featpick.Choice.load(tmp_path / "choice.json").apply(second)
    assert set(kept.columns) == {*result.selected, "months", "died"}
    assert set(result.selector.transform(second).columns) == set(result.selected)


def test_every_way_of_giving_the_outcome_agrees(rng):
    table = survival_table(rng)
    X, time, event = table.drop("months", "died"), table["months"].to_numpy(), table["died"].to_numpy() > 0
    expected = featpick.AutoSelector(3, model="linear").fit(table, "months", event="died").order_
    for y, given in [
        (np.rec.fromarrays([event, time]), None),
        (np.rec.fromarrays([time, event]), None),
        (pd.Series(pd.to_timedelta(time, "D")), event),
        (time, np.where(event, "Dead", "Alive")),
    ]:
        found = featpick.AutoSelector(3, model="linear", n_jobs=1).fit(X, y, event=given).order_
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("model", ["trees", "boosted_trees"])
def test_trees_see_a_risk_that_is_not_linear(model, rng):
    X = rng.normal(size=(400, 5))
    result = featpick.select(X, censored(rng, 2.5 * (np.abs(X[:, 2]) > 0.7) - 1), k=1, model=model, cv=2)
    assert result.selected == ["x2"] and result.score.selected > 0.66


def test_a_sure_second_effect_beats_a_near_copy_of_the_first(rng):
    X = rng.normal(size=(600, 6))
    X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    kept = featpick.AutoSelector(2, model="linear").fit(X, censored(rng, 1.5 * X[:, 0] + 0.6 * X[:, 4]))
    assert 4 in kept.get_support(indices=True)


def test_censoring_that_follows_a_column_is_no_signal(rng):
    X = rng.normal(size=(400, 5))
    times, ends = rng.exponential(size=400), rng.exponential(np.exp(X[:, 0]))
    assert not featpick.select(
        X, np.minimum(times, ends), event=times <= ends, model="linear", screen=False
    ).signal


@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
def test_related_rows_and_covariates(role, rng):
    table = survival_table(rng).with_columns(other=1 + np.arange(240) // 4)
    result = featpick.select(table, "months", covariates=["x1"], **QUICK | {"k": 1, role: "other"})
    assert (result.selected, result.signal) == (["x3"], True)
    assert result.score.selected > result.score.covariates_alone > 0.55


def test_your_own_survival_model(rng):
    result = featpick.select(survival_table(rng), "months", **QUICK | {"model": CoxRegression(1.0)})
    assert (sorted(result.selected), result.score.model) == (["x1", "x3"], "estimator")
    assert result.score.selected > 0.7


def test_compare_recommend_and_profile(rng):
    table = survival_table(rng)
    found = featpick.compare(table, "months", cv=2, **QUICK)
    assert found.entries[-1].method == "random_subset" and not any(entry.failure for entry in found.entries)
    advice = featpick.recommend(table, "months", event="died", k=2)
    assert {entry.method for entry in advice.ranking} == {entry.method for entry in found.entries} - {
        "auto",
        "random_subset",
    }
    assert (
        advice.selector()
        .fit(table.drop("months", "died"), censored(rng, 3 * table["x5"].to_numpy()))
        .order_[0]
        == 5
    )
    profile = featpick.profile(table, "months", event="died")
    assert (profile.task, profile.n_features, profile.n_classes) == ("survival", 8, None)


def test_copies_of_the_time_and_the_event_are_caught(rng):
    table = survival_table(rng).with_columns(
        again="months", status=1 - pl.col("died"), days=30 * pl.col("months")
    )
    selector = featpick.AutoSelector(2, model="linear").fit(table, "months", event="died")
    assert selector.set_aside_ == dict.fromkeys(["again", "status"], "copy of the target")
    assert [question.split(".")[0] for question in selector.questions_] == ["days alone reaches R² 1"]


def test_a_duration_beside_two_classes_is_questioned(rng):
    table = survival_table(rng).rename({"months": "futime"})
    (question,) = featpick.AutoSelector(2, model="linear").fit(table, "died").questions_
    assert question.startswith("futime is a duration") and "event=" in question
    unrelated = table.with_columns(futime=rng.exponential(size=240))
    assert featpick.AutoSelector(2, model="linear").fit(unrelated, "died").questions_ == ()


@pytest.mark.parametrize(
    ("time", "event", "options", "words"),
    [
        ([1, 2, 3, 4], [1, 2, 2, 1], {}, "it holds 1 and 2"),
        ([1, -2, 3, 4], [1, 0, 0, 1], {}, "negative in 1"),
        (list("abcd"), [1, 0, 0, 1], {}, "must be a number"),
        ([1, 2, 3, 4], [0, 0, 0, 0], {}, "nothing to predict"),
        (None, [1, 0, 0, 1], {}, "the time to the event"),
        ([1, 2, 3, 4], None, {"task": "survival"}, "Survival needs a time"),
        ([1, 2, 3, 4], [1, 0, 1, 1], {"task": "regression"}, "not regression"),
        ([1, 2, 3, 4], [1, 0, 1, 1], {"scoring": "r2"}, "Harrell"),
        ([1, 2, 3, 4], [1, 0, 1, 1], {"model": "knn"}, "does not suit survival"),
        ([1, 2, 3, 4], [1, 0, 1, 1], {"model": Ridge()}, "knows no censoring"),
        ([1, 2, 3, 4], [1, 0, 1, 1], {"method": "relieff"}, "no meaning for survival"),
        (np.zeros(4, [("a", float), ("b", float)]), None, {}, "two fields"),
    ],
)
def test_bad_input_is_refused(time, event, options, words, rng):
    with pytest.raises(featpick.InputError, match=words):
        featpick.AutoSelector(**options).fit(features(rng, 4)[1], time, event=event)


def test_a_table_that_is_read_in_pieces_is_refused(rng):
    lazy = pl.concat([survival_table(rng, 2000).lazy()] * 3000)
    with pytest.raises(featpick.InputError, match="Survival needs the table in memory"):
        featpick.select(lazy, "months", event="died", memory="1GiB")


def test_levels_are_encoded_without_the_test_rows_outcomes(rng):
    X, y = pl.DataFrame({"town": [f"t{j % 40}" for j in range(200)]}), tied(rng, 200)
    other, split = np.concatenate([y[:150], tied(rng, 50)]), Split(np.arange(150), np.arange(150, 200))
    np.testing.assert_array_equal(*(encoded(Dataset.of(X, own), 0, split)[0].block() for own in (y, other)))


def test_discover(rng):
    found = featpick.discover(survival_table(rng), "months", event="died")
    assert (found.task, sorted(each.columns for each in found.discoveries)) == (
        "survival",
        [("x1",), ("x3",)],
    )
    effects = dict(found.columns.select("name", "effect").rows())
    assert effects["x1"] > 0 > effects["x3"] and "Gehan" in found.effect_unit
    assert "Mean Gehan score of risk" in found.to_html()


def test_a_column_filled_only_for_events_is_set_aside(rng):
    table = survival_table(rng).hstack(pl.DataFrame(rng.normal(size=(240, 20))))
    table = table.with_columns(cause=pl.when(pl.col("died") == 1).then(pl.Series(rng.random(240))))
    result = featpick.select(table, "months", **QUICK)
    assert result.columns.filter(name="cause")["reason"].item() == "filled for one class only"


def test_a_forgotten_or_inverted_indicator_is_questioned(rng):
    table = survival_table(rng).rename({"months": "time"})
    assert "pass it as event=" in " ".join(featpick.select(table, "time", model="linear", k=2).questions)
    inverted = featpick.select(table.rename({"died": "alive"}), "time", **QUICK | {"event": "alive"})
    assert "the other way round" in " ".join(inverted.questions)
