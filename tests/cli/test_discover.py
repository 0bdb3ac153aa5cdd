"""The `discover` command."""

from pathlib import Path

import pytest

from featpick import discover


def test_the_command_answers_as_the_function_does(featpick, table):
    found = featpick("discover t.csv -t y --covariates b --fdr 0.05 --seed 3 --json --report r.html").json
    assert found.pop("read")["file"] == "t.csv"
    assert found == discover(table, "y", covariates=["b"], fdr=0.05, random_state=3).to_dict()
    assert found["discoveries"][0]["columns"] == ["a"]
    assert "featpick.discover(table" in Path("r.html").read_text(encoding="utf-8")


def test_the_short_answer_names_the_rate_and_what_was_set_aside(featpick, table):
    out = featpick("discover t.csv -t y --exclude noise_*").out
    assert "2 discoveries among 2 columns, at a false discovery rate of 10%." in out
    assert "customer_id (identifier)" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "without a --target"),
        ("-t y --fdr 10", "--fdr must be a number between 0 and 1"),
        ("-t y --keep a", "pass --covariates"),
        ("-t y --weight a", "cannot weigh rows"),
        ("-t y --covariates aa", "no column 'aa'"),
    ],
)
def test_bad_options_are_refused(featpick, table, words, message):
    assert message in featpick(f"discover t.csv {words}").refusal
