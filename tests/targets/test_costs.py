import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import featpick
from tests.targets.made import PRICES, priced_table, several_table, survival_table


def kept(table, y="y", event=None, **options):
    selector = featpick.AutoSelector(**{"model": "linear", "costs": PRICES} | options)
    return set(selector.fit(table, y, event=event).get_feature_names_out()), selector.cost_


@pytest.mark.parametrize("model", ["linear", "auto"])
def test_without_a_budget_the_cheapest_within_the_margin(model, rng):
    assert kept(priced_table(rng), model=model) == ({"twin", "blood"}, 25)


@pytest.mark.parametrize(("budget", "expected"), [(5, {"twin"}), (25, {"twin", "blood"})])
def test_the_best_within_a_budget(budget, expected, rng):
    assert kept(priced_table(rng), max_cost=budget) == (expected, budget)


def test_it_matches_an_exhaustive_search_where_the_best_value_misleads(rng):
    X, prices = rng.normal(size=(600, 6)), np.array([1.0, 5, 5, 6, 2, 9])
    y = X @ [0.7, 1.2, 1.2, 1.0, 0.2, 1.4] + 0.3 * rng.normal(size=600)
    subsets = [
        list(own) for k in (1, 2, 3) for own in combinations(range(6), k) if prices[list(own)].sum() <= 10
    ]
    best = max(subsets, key=lambda own: cross_val_score(LinearRegression(), X[:, own], y, cv=3).mean())
    selector = featpick.AutoSelector(model="linear", costs=dict(enumerate(prices)), max_cost=10).fit(X, y)
    assert selector.get_support(indices=True).tolist() == best == [1, 2]


def test_trees_buy_both_halves_of_an_interaction(rng):
    X = rng.normal(size=(400, 8))
    selector = featpick.AutoSelector(model="trees", costs={"*": 1, "x2": 4, "x5": 4}, max_cost=8)
    assert selector.fit(X, X[:, 2] * X[:, 5] > 0).get_support(indices=True).tolist() == [2, 5]


def test_k_forced_columns_and_covariates(rng):
    table = priced_table(rng)
    assert kept(table, k=1, max_cost=50) == ({"twin"}, 5)
    assert kept(table, keep=["blood"], max_cost=23, k=1) == ({"blood"}, 20)
    prices = {"x*": 3, "scan": 100, "twin": 5}
    assert kept(table, covariates=["blood"], costs=prices, max_cost=5) == ({"blood", "twin"}, 5)


def test_the_cheaper_of_two_copies_is_bought(rng):
    assert kept(priced_table(rng).with_columns(twin="scan")) == ({"twin", "blood"}, 25)


@pytest.mark.parametrize("key", ["lab_*", ("lab_a", "lab_b")])
def test_a_tied_set_has_one_price(key, rng, tmp_path):
    table = priced_table(rng).rename({"twin": "lab_a", "blood": "lab_b"})
    options = {"together": ["lab_*"], "costs": {key: 7, "*": 50}, "max_cost": 7, "model": "linear"}
    result = featpick.select(table, "y", cv=2, **options)
    assert (result.selected, result.cost) == (["lab_a", "lab_b"], 7)
    result.save(tmp_path / "choice.json")
    assert featpick.Choice.load(tmp_path / "choice.json").settings["max_cost"] == 7


def test_patterns_name_columns_in_python(rng):
    selector = featpick.AutoSelector(3, model="linear", exclude=["x*"], keep="bl*").fit(
        priced_table(rng), "y"
    )
    assert set(selector.set_aside_) == {f"x{j}" for j in range(5)}


def test_the_result_shows_score_against_cost(rng):
    result = featpick.select(
        priced_table(rng), "y", model="linear", costs=PRICES, max_cost=30, test=priced_table(rng)
    )
    assert {"twin", "blood"} <= set(result.selected) and result.cost <= 30
    assert (result.max_cost, result.total_cost) == (30, 140) and result.test_score.selected > 0.9
    costs = [point.cost for point in result.cost_curve]
    assert costs == sorted(costs) and result.cost in costs
    assert result.cost_curve[0].score < result.cost_curve[-1].score
    (scan,) = result.columns.filter(pl.col("name") == "scan").to_dicts()
    assert (scan["cost"], scan["reason"]) == (100, "costs more than the budget allows")
    assert json.loads(json.dumps(result.to_dict()))["cost"] == result.cost


def test_single_methods_keep_to_the_budget(rng):
    table, options = priced_table(rng), {"costs": PRICES, "max_cost": 25}
    found = featpick.compare(
        table, "y", methods=["auto", "f_test", "random_subset"], model="linear", cv=2, **options
    )
    assert all(0 < entry.cost <= 25 for entry in found.entries)
    advised = clone(featpick.recommend(table, "y", **options).selector())
    assert "scan" not in advised.fit(table, "y").get_feature_names_out()


def test_every_kind_of_target(rng):
    options = {"costs": {"*": 1, "x1": 2, "x3": 2}, "max_cost": 4}
    assert kept(survival_table(rng), "months", "died", **options) == ({"x1", "x3"}, 4)
    for labels in False, True:
        assert kept(several_table(rng, labels), ["a", "b"], **options) == ({"x1", "x3"}, 4)
    assert 0 < kept(priced_table(rng).drop("y"), None, max_cost=10)[1] <= 10


def test_workers_do_not_change_the_answer(rng):
    table = priced_table(rng, 200)
    one, two = (featpick.AutoSelector(costs=PRICES, max_cost=30, n_jobs=n).fit(table, "y") for n in (1, 2))
    assert one.cost_curve_ == two.cost_curve_ and one.order_.tolist() == two.order_.tolist()


def test_the_budget_holds_when_there_is_no_time_or_too_few_rows(rng):
    assert 0 < kept(priced_table(rng), max_cost=8, time_budget=1e-6)[1] <= 8
    assert 0 < kept(priced_table(rng, 2), max_cost=8, screen=False, task="regression")[1] <= 8


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"costs": None, "max_cost": 3}, "max_cost needs costs"),
        ({"costs": [1, 2]}, "must map columns"),
        ({"costs": {"x*": 1}}, "no price for 'scan', 'twin' and 'blood'"),
        ({"costs": {"*": 1, "scna": 2}}, "Did you mean 'scan'"),
        ({"costs": {"*": -1}}, "0 or more"),
        ({"costs": {"*": 1, ("scan", "twin"): 2}}, "must be a set of together"),
        ({"max_cost": float("nan")}, "0 or more"),
        ({"max_cost": 2}, "the cheapest choice costs 3"),
        ({"max_cost": 50, "keep": ["scan"]}, "must be kept cost 100"),
    ],
)
def test_bad_prices_are_refused(options, words, rng):
    with pytest.raises(featpick.InputError, match=words):
        kept(priced_table(rng, 40), **options)


def test_no_signal_within_a_budget_names_the_budget(rng):
    result = featpick.select(priced_table(rng), "y", model="linear", costs=PRICES, max_cost=4)
    assert "No signal within the budget of 4," in str(result)
