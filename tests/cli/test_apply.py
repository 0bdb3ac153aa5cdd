import io
import json
from pathlib import Path

import polars as pl
import pytest

SAVE = "-k 2 --method f_test --model linear --save c.json"
APPLY = "apply c.json new.csv --out small.csv"


@pytest.fixture
def saved(featpick, table):
    assert featpick(f"select t.csv -t y --seed 7 --out first.csv {SAVE}").code == 0
    return json.loads(Path("c.json").read_text())


def test_the_choice_records_its_run(saved):
    assert (saved["format"], saved["seed"], set(saved["selected"])) == (1, 7, {"a", "b"})
    assert saved["settings"] == {"k": 2, "method": "f_test", "model": "linear", "random_state": 7}
    assert saved["read"]["options"]["separator"] == ","


def test_columns_are_found_by_name_in_any_order_and_dialect(featpick, table, saved):
    table.select(reversed(table.columns)).write_csv("new.csv", separator=";", decimal_comma=True)
    assert featpick(APPLY).code == 0
    assert pl.read_csv("small.csv", separator=";", decimal_comma=True).equals(pl.read_csv("first.csv"))


def test_a_new_table_needs_only_the_kept_columns(featpick, table, saved):
    table.select("b", "a").write_parquet("new.parquet")
    featpick("apply c.json new.parquet --out small.csv")
    assert pl.read_csv("small.csv").equals(table.select("a", "b"))


def test_every_missing_column_is_named(featpick, table, saved):
    table.drop("b").rename({"a": "z"}).write_csv("new.csv")
    message = featpick(APPLY).refusal
    assert "'a'" in message and "'b'" in message and not Path("small.csv").exists()


def test_rows_that_were_skipped_in_the_first_file_are_not_lost_in_the_next(featpick, table):
    Path("t.csv").write_text(f"Title\n{table.write_csv()}")
    featpick(f"select t.csv -t y --skip-rows 1 --header-rows 2 --skip-footer 3 {SAVE}")
    table.write_csv("new.csv")
    featpick(APPLY)
    assert pl.read_csv("small.csv").height == table.height


def test_the_decimal_mark_carries_over(featpick, table):
    table.write_csv("t.csv", separator=";", decimal_comma=True)
    featpick(f"select t.csv -t y --decimal , {SAVE}")
    Path("new.csv").write_text("a;b\n1,234;2,500\n3,125;4,750\n")
    featpick("apply c.json new.csv --out small.parquet")
    assert pl.read_parquet("small.parquet").rows() == [(1.234, 2.5), (3.125, 4.75)]


def test_a_choice_from_a_workbook_applies_to_text(featpick, table):
    table.write_excel("t.xlsx", worksheet="March")
    featpick(f"select t.xlsx -t y --sheet March {SAVE}")
    assert featpick("apply c.json t.csv --out small.csv").code == 0
    assert pl.read_csv("small.csv").columns == ["customer_id", "a", "y", "b"]


def test_positions_that_have_shifted_are_refused(featpick, table):
    numbers = table.select(pl.col("y").eq("yes").cast(int), "a", "b", "noise_0", "noise_1")
    numbers.write_csv("t.csv", include_header=False)
    featpick(f"select t.csv -t #1 {SAVE}")
    numbers.drop("y").write_csv("new.csv", include_header=False)
    assert "matched by position" in featpick(APPLY).refusal


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade"),
        ({"kind": None}, "not a choice"),
        ({"selected": "a"}, "damaged"),
        ({"read": {}}, "damaged"),
        ({"read": {"given": {"colour": 1}}}, "damaged"),
    ],
)
def test_a_foreign_or_damaged_choice_is_refused(featpick, saved, change, message):
    Path("c.json").write_text(json.dumps(saved | change))
    assert message in featpick("apply c.json t.csv --out small.csv").refusal


def test_swapped_arguments_and_overwriting_are_refused(featpick, saved):
    assert "not a choice" in featpick("apply t.csv c.json --out small.csv").refusal
    assert "input file" in featpick("apply c.json t.csv --out t.csv").refusal


def test_an_endless_budget_is_saved_as_none(featpick, table):
    featpick(f"select t.csv -t y --budget inf {SAVE}")
    assert json.loads(Path("c.json").read_text())["settings"]["time_budget"] is None


@pytest.mark.parametrize("source", ["new.csv", "-"])
@pytest.mark.parametrize(
    ("text", "value"), [("a;b\n1.200;2\n1.350;3\n", 1200), ("a,b\n1.200,2\n1.350,3\n", 1.2)]
)
def test_a_guessed_decimal_mark_carries_over_within_its_dialect(
    featpick, table, monkeypatch, source, text, value
):
    table.write_csv("t.csv", separator=";", decimal_comma=True)
    featpick(f"select t.csv -t y {SAVE}")
    Path("new.csv").write_text(text)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert featpick(f"apply c.json {source} --out small.parquet").code == 0
    assert pl.read_parquet("small.parquet")["a"][0] == value


def test_a_name_that_our_own_output_escaped_is_found(featpick, table):
    table.rename({"a": "=a", "b": "@b"}).write_csv("t.csv")
    featpick(f"select t.csv -t y --out new.csv {SAVE}")
    assert "'=a" in Path("new.csv").read_text()
    assert featpick(APPLY).code == 0
    assert Path("small.csv").read_bytes() == Path("new.csv").read_bytes()


def test_libsvm_features_keep_their_places_when_the_first_and_last_are_all_zeros(featpick, table):
    rows = table.select(pl.col("y") == "yes", "noise_0", "a", "b").iter_rows()
    Path("t.svm").write_text("".join(f"{y:d} 0:{noise} 1:{a} 2:{b}\n" for y, noise, a, b in rows))
    featpick(f"select t.svm -t column_1 {SAVE}")
    Path("new.svm").write_text("1 1:0.5\n")
    featpick("apply c.json new.svm --out small.csv")
    assert Path("small.csv").read_text() == "column_1,column_3,column_4\n1,0.5,0\n"


def test_a_choice_is_saved_only_as_json(featpick, table, tmp_path):
    (tmp_path / "other.svm").write_text("1 1:2\n")
    assert ".json" in featpick("select t.csv -t y --save other.svm").refusal
    assert (tmp_path / "other.svm").read_text() == "1 1:2\n"


def test_an_ambiguous_date_in_a_column_that_is_not_written(featpick, table, tmp_path):
    featpick("select t.csv -t y -k 2 --method f_test --model linear --save c.json")
    (tmp_path / "new.csv").write_text("a,b,when\n1,2,01/02/2021\n")
    assert featpick("apply c.json new.csv --out o.csv").code == 0
    assert (tmp_path / "o.csv").read_text() == "a,b\n1,2\n"
