from pathlib import Path

import polars as pl

from tests.targets.made import priced_table, several_table, survival_table


def test_survival(featpick, rng):
    survival_table(rng).write_csv("first.csv")
    survival_table(rng).write_csv("second.csv")
    words = "first.csv -t months --event died"
    run = featpick(f"select {words} -k 2 --model linear --test second.csv --save c.json --report r.html")
    assert "Harrell's C" in run.out and "on 240 test rows" in run.out
    assert "Kaplan-Meier" in Path("r.html").read_text(encoding="utf-8")
    assert featpick("apply c.json second.csv --out small.csv").code == 0
    assert pl.read_csv("small.csv").columns == ["x1", "x3", "months", "died"]
    for command in "profile", "recommend", "discover", "compare --method f_test --model linear":
        assert featpick(f"{command} {words} --json").json["task"] == "survival"
    assert "--event needs one --target" in featpick("select first.csv --event died").refusal
    assert "both the --target and the --event" in featpick("select first.csv -t died --event died").refusal


def test_several_targets(featpick, rng):
    several_table(rng, labels=True).write_csv("first.csv")
    run = featpick(
        "select first.csv -t a -t b -k 2 --model linear --test first.csv -o small.csv --report r.html"
    )
    assert "mean ROC AUC" in run.out and "Each target" in Path("r.html").read_text(encoding="utf-8")
    assert pl.read_csv("small.csv").columns == ["x1", "x3", "a", "b"]
    for command in "profile", "recommend", "compare --method f_test --model linear":
        assert featpick(f"{command} first.csv -t a,b --json").json["task"] == "multilabel"
    assert "one target at a time" in featpick("discover first.csv -t a -t b").refusal
    assert "--task regression" in featpick("select first.csv -t a -t x0").refusal


def test_costs(featpick, rng):
    priced_table(rng).write_csv("first.csv")
    Path("prices.csv").write_text('column,price\n*,3\nscan,100\n"twin,blood",12.5\n')
    words = "first.csv -t y --model linear --costs prices.csv --together twin,blood"
    found = featpick(f"select {words} --max-cost 13 --json --save c.json --report r.html").json
    assert (found["selected"], found["cost"]) == (["twin", "blood"], 12.5)
    assert "Score against cost" in Path("r.html").read_text(encoding="utf-8")
    assert "Cost" in featpick(f"compare {words} --max-cost 13 --method f_test").out
    Path("bare.csv").write_text("*,3\nscan,100\n")
    assert (
        featpick("recommend first.csv -t y --costs bare.csv --max-cost 30 --json").json["ranking"][0]["k"]
        == 7
    )
    assert "--max-cost needs --costs" in featpick("select first.csv -t y --max-cost 3").refusal
    assert "two columns" in featpick("select first.csv -t y --costs first.csv").refusal
