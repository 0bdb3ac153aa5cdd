import html
import re
import shlex
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from featpick.cli.commands import app
from featpick.io import ReadOptions
from featpick.selectors.registry import registry

QUICK = "--method f_test --model linear"
SELECT = f"select t.csv --target y -k 2 {QUICK}"


def test_the_answer_fits_one_screen_and_is_plain_when_piped(featpick, table):
    run = featpick("select t.csv --target y --model linear")
    said = {line[:10].strip(): line[11:] for line in run.out.splitlines()}
    answer, behind = ["Kept", "Result", "Baselines", "Stable"], ["Size", "Method", "Profile", "Set aside"]
    assert list(said) == [*answer, "", *behind, "Task", "Read"]
    assert said["Set aside"] == "customer_id (identifier); same (constant)."
    assert set(said["Kept"].split(", ")) == {"a", "b"}
    assert said["Result"].startswith("With 2 of 7 columns, the model reaches ROC AUC 0.9")
    assert not re.search("[\x1b\r━]", run.out + run.err)


def test_json_holds_the_result_and_the_reading(featpick, table):
    found = featpick(f"{SELECT} --json").json
    assert (found["format"], found["rows"], found["task"], found["signal"]) == (
        1,
        160,
        "classification",
        True,
    )
    assert [column["name"] for column in found["columns"]] == table.drop("y").columns
    assert found["score"]["interval"][0] < found["score"]["selected"] <= 1
    assert found["read"]["options"]["separator"] == ","


def test_columns_by_position_list_and_pattern(featpick, table):
    found = featpick(f"select t.csv -t #3 --exclude noise_*,#2 --keep same -k 2 {QUICK} --json").json
    assert (found["target"], set(found["selected"])) == ("y", {"same", "b"})


def test_tied_columns_come_together(featpick, table):
    found = featpick(f"{SELECT} --together a,noise_2 --json").json
    assert set(found["selected"]) == {"a", "b", "noise_2"}


def test_options_reach_the_library(featpick, table):
    options = "--cv 3 --scoring accuracy --seed 4 --jobs 1 --budget 600 --no-screen --exclude customer_id"
    found = featpick(f"{SELECT} {options} --json").json
    assert (found["score"]["folds"], found["score"]["metric"]) == (3, "accuracy")
    assert [column["name"] for column in found["columns"] if column["status"] == "set_aside"] == [
        "customer_id"
    ]


def test_out_keeps_target_identifiers_and_roles(featpick, table):
    extra = {"site": np.arange(160) // 4, "day": np.arange(160) // 4, "w": np.arange(160) % 2 + 1}
    table = table.with_columns(**extra)
    table.write_csv("t.csv")
    found = featpick(f"{SELECT} --group site --time day --gap 1 --weight w --out small.csv --json").json
    assert "gap of 1" in found["split"] and "no group" in found["split"]
    assert pl.read_csv("small.csv").equals(table.select("customer_id", "a", "y", "b", *extra))


@pytest.mark.parametrize(("option", "header"), [("", "'=a"), ("--no-escape-formulas", "=a")])
def test_formulas_are_escaped_unless_asked(featpick, table, option, header):
    table.rename({"a": "=a"}).write_csv("t.csv")
    featpick(f"{SELECT} --out small.csv {option}")
    assert header in pl.read_csv("small.csv").columns


def test_no_signal_is_a_normal_end_and_writes_no_table(featpick, table):
    run = featpick(f"{SELECT} --exclude a,b --out small.csv --report r.html --save c.json")
    assert run.code == 0 and "No signal" in run.out and "Kept " not in run.out
    assert "was not written" in run.err and not Path("small.csv").exists()
    assert "No column is kept" in Path("r.html").read_text("utf-8")
    assert "no signal" in featpick("apply c.json t.csv --out small.csv").refusal


def test_without_a_target_it_says_so_first(featpick, table):
    run = featpick("select t.csv -k 2")
    assert "unsupervised" in run.err.splitlines()[0]
    assert "Unsupervised" in run.out


def test_profile_screens_unless_told_not_to(featpick, table):
    screened = featpick("profile t.csv -t y --json").json
    assert (screened["n_features"], list(screened["set_aside"])) == (5, ["customer_id", "same"])
    whole = featpick("profile t.csv -t y --no-screen --correlation spearman --json").json
    assert (whole["n_features"], whole["correlation"]) == (7, "spearman")


def test_compare_ranks_the_named_methods(featpick, table):
    found = featpick(
        "compare t.csv -t y --method entropy,f_test --method cfs -k 2 --model linear --json"
    ).json
    assert {entry["method"] for entry in found["entries"]} == {"entropy", "f_test", "cfs"}
    assert found["entries"][0]["score"] > 0.9


def test_recommend_shows_its_first_choice(featpick, table):
    first = featpick("recommend t.csv -t y -k 40% --model trees --json").json["ranking"][0]
    assert f"Use {first['title']} to keep 3 of" in featpick("recommend t.csv -t y -k 40% --model trees").out


def test_methods_lists_the_registry(featpick):
    assert [line.split()[0] for line in featpick("methods").out.splitlines()[1:]] == list(registry())
    assert [method["key"] for method in featpick("methods --json").json] == list(registry())


def test_every_reading_option_is_a_flag(featpick):
    shown = featpick("select --help").out
    for name in [field.name for field in fields(ReadOptions)] + ["no_transpose", "no_merge_labels"]:
        assert f"--{name.replace('_', '-')} " in shown
    words = ["profile", "-", "--missing", "", "--missing", "-999", "--missing", "[x]", "--no-transpose"]
    reading = app.parse_args(words)[1].kwargs["reading"]
    assert reading == ReadOptions(missing=("", "-999", "[x]"), transpose=False)


@pytest.mark.parametrize(
    "command",
    [
        f"{SELECT} --exclude noise_0 --seed 3 --separator comma",
        "compare t.csv -t y --method cfs,entropy --model linear",
        "profile t.csv -t y --correlation spearman",
        "recommend t.csv -t y --model knn",
    ],
)
def test_the_report_says_how_to_repeat_the_run(featpick, table, command):
    found = featpick(f"{command} --json --report", "my report.html").json
    page = Path("my report.html").read_text("utf-8")
    *_, typed, python = map(html.unescape, re.findall("<code>(.*?)</code>", page, re.DOTALL))
    assert shlex.split(typed) == ["featpick", *command.split(), "--json", "--report", "my report.html"]
    exec(python, scope := {})
    again = scope["result"].to_dict()
    key = next(key for key in ("score", "all_columns", "mvs", "traits") if key in found)
    assert again[key] == found[key]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("selct", 'Did you mean "select"'),
        ("select", "FILE"),
        ("select nowhere.csv -t y", "nowhere.csv"),
        ("select t.csv --targt y", "Did you mean --target"),
        ("select t.csv -t Y", "Did you mean 'y'"),
        ("select t.csv -t #9", "#1 to #8"),
        ("select t.csv -t same", "one class"),
        ("select t.csv -t y --keep nois_1", "Did you mean 'noise_1'"),
        ("select t.csv -t y --group y", "both the --target and the --group"),
        ("select t.csv -t y --exclude *", "No usable column"),
        ("select t.csv -t y --method mrmmr", "Did you mean 'mrmr'"),
        ("select t.csv -t y --model tree", "Did you mean 'trees'"),
        ("select t.csv -t y -k many", "-k must be"),
        ("select t.csv -t y -k 0", "-k must be"),
        ("select t.csv -t y --cv 1", "--cv must be a number of folds (2 or more)."),
        ("select t.csv -t y --jobs 0", "--jobs must be"),
        ("select t.csv -t y --seed -1", "--seed must be"),
        ("profile t.csv -t y --seed -1", "--seed must be"),
        ("select t.csv -t y --budget nan", "budget must be"),
        ("select t.csv -t y --time customer_id", "--time must hold"),
        ("select t.csv -t y --decimal x", "--decimal"),
        ("select t.csv -t y --skip-rows -1", "--skip-rows must be"),
        ("recommend t.csv -t y --knowledge t.csv", "not a knowledge file"),
        ("recommend t.csv -t y --time-weight -1", "--time-weight must be"),
        ("select t.csv -t y --out t.csv", "input file"),
        ("profile t.csv --report report.pdf", "must end in .html"),
        ("select t.csv -t y --save small.csv", "JSON file"),
        ("select t.csv -t y --save -", "JSON file"),
        ("select t.csv -t Churn Value", "'Value' belongs to no option"),
        ("select t.csv --missing -999,NA", "write --missing=VALUE"),
        ("select t.csv --method info_gain", "requires --target"),
        ("select t.csv -t y --gap 3", "--gap needs a --time"),
        ("profile t.csv --report ./t.csv", "input file"),
        ("select t.csv -t y --out a.csv --save a.csv", "two outputs"),
        # The destination is checked before the file is even looked for.
        ("select nowhere.csv --out small.txt", "must end in"),
        ("compare nowhere.csv --report no/r.html", "folder does not exist"),
        ("study report nowhere", "nowhere"),
    ],
)
def test_bad_input_gets_one_plain_message(featpick, table, command, message):
    before = Path("t.csv").read_bytes()
    assert message in featpick(command).refusal
    assert [path.name for path in Path().iterdir()] == ["t.csv"] and Path("t.csv").read_bytes() == before


def test_notes_and_errors_name_flags(featpick, table):
    Path("t.csv").write_text(f"Title\n{table.write_csv()}")
    run = featpick("profile t.csv -t y --json")
    assert "(--skip-rows)" in run.err and "(--skip-rows)" in run.json["read"]["notes"][0]
    Path("t.csv").write_text("a;b\n1;1,234\n2;2,345\n")
    assert "Pass --decimal , or --decimal . to" in featpick("profile t.csv").refusal


def test_the_key_of_a_join_is_no_feature(featpick, table):
    table = table.sort("y").with_columns(key=np.arange(160) // 2 * 3 + 7).sample(160, shuffle=True, seed=0)
    table.drop("y").write_csv("t.csv")
    table.select("key", "y").unique("key", maintain_order=True).write_csv("labels.csv")
    found = featpick(
        f"{SELECT} --labels labels.csv --no-screen --exclude customer_id --out o.csv --json"
    ).json
    assert set(found["selected"]) == {"a", "b"} and "key" in pl.read_csv("o.csv").columns


def test_a_table_of_identifiers_looks_misread(featpick, table):
    table.with_columns(pl.col(pl.Float64).cast(str) + "/x").drop("same").write_csv("t.csv")
    assert "looks misread" in featpick(SELECT).refusal


def test_completion_offers_columns_and_methods(featpick, table):
    assert "--target" in featpick("completion bash").out
    assert "noise_2" in featpick("__complete select t.csv --target no").out.split()
    assert "relieff" in featpick("__complete select t.csv --method re").out.split()


def test_out_keeps_counters_and_subjects(featpick, table):
    table.with_columns(Row=np.arange(160), patient_id=np.arange(160) % 40).write_csv("t.csv")
    featpick(f"{SELECT} --out small.csv")
    assert pl.read_csv("small.csv").columns == ["customer_id", "a", "y", "b", "Row", "patient_id"]


def test_a_list_of_columns_may_hold_the_target_and_end_in_a_comma(featpick, table):
    found = featpick(f"select t.csv -t y -k 2 {QUICK} --json --together a,y,noise_0 --keep b,").json
    assert set(found["selected"]) == {"a", "b", "noise_0"}


@pytest.mark.parametrize(
    "words", ["select t.csv --cv 2.7", "profile t.csv --skip-rows 1e-1", "study run . --folds 2.5"]
)
def test_a_fraction_is_not_rounded_to_a_whole_number(featpick, words):
    flag, value = words.split()[-2:]
    assert featpick(words).refusal == f"featpick: {flag} must be a whole number, not {value}."
