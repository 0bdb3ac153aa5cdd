import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from featpick import Choice, InputError, select
from featpick.cli import main

QUICK = {"k": 2, "model": "linear", "method": "cmim"}


@pytest.fixture
def tables(rng):
    table = pd.DataFrame(rng.normal(size=(900, 4)), columns=list("abcd")).assign(
        kind=rng.choice(list("pqr"), 900)
    )
    table["y"] = np.where(table.a + 2 * (table.kind == "q") + rng.normal(size=900) > 0.7, "up", "down")
    return table[:500], table[500:].sort_values("kind", ascending=False)


def test_the_score_is_that_of_one_model_on_the_new_rows(tables):
    first, second = tables
    result = select(first, "y", test=second[second.columns[::-1]], **QUICK)
    known, unseen = (pd.get_dummies(each[["a", "kind"]]) for each in tables)
    expected = roc_auc_score(second.y, LogisticRegression().fit(known, first.y).predict_proba(unseen)[:, 1])
    score = result.test_score
    assert (score.selected, score.rows) == (pytest.approx(expected, abs=0.003), 400)
    assert score.difference_interval[0] < score.selected - score.all_columns < score.difference_interval[1]
    assert not any("shifted" in note for note in result.notes) and "400 test rows" in str(result)


def test_the_second_table_takes_no_part_in_the_choice(tables):
    first, second = tables
    plain = select(first, "y", **QUICK)
    flipped = select(
        first, "y", test=(second.drop(columns="y"), second.y.map({"up": "down", "down": "up"})), **QUICK
    )
    assert (flipped.selected, flipped.score) == (plain.selected, plain.score)
    assert flipped.test_score.selected < 0.2


def test_ones_own_estimator_is_tested_on_its_own_columns(tables):
    first, second = (each.drop(columns="kind") for each in tables)
    result = select(
        first, "y", test=second[["y", "d", "c", "b", "a"]], k=1, model=LogisticRegression(), method="cmim"
    )
    assert result.test_score.selected == pytest.approx(roc_auc_score(second.y, second.a))


def test_shifted_columns_and_new_levels_are_named(tables):
    first, second = tables
    result = select(
        first, "y", test=second.assign(a=second.a + 1, c=np.nan, kind=second.kind.replace("p", "z")), **QUICK
    )
    assert result.notes[-2].endswith("kept columns: a and kind.") and result.notes[-1].endswith(
        "other columns: c."
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.rename(columns={"kind": "Kind"}), "lacks 'kind'. Did you mean 'Kind'"),
        (lambda table: table.drop(columns="y"), "no column 'y'"),
        (lambda table: table.assign(y="sideways"), "class 'sideways'"),
        (lambda table: table.assign(b="high"), "b holds numbers"),
        (lambda table: table[:0], "fewer than two rows"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_before_any_work(tables, change, cause):
    with pytest.raises(InputError, match=cause):
        select(tables[0], "y", test=change(tables[1]), progress=lambda *_: 1 / 0, **QUICK)


def test_the_command_takes_a_test_file(tables, tmp_path, capsys):
    tables[0].to_csv(first := tmp_path / "a.csv", index=False)
    tables[1].to_parquet(second := tmp_path / "b.parquet", index=False)
    assert (
        main(
            ["select", str(first), "-t", "y", "-k", "2", "--model", "linear", "--test", str(second), "--json"]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["test_score"]["rows"] == 400


def test_a_result_saves_a_choice_that_applies(tables, tmp_path):
    select(tables[0], "y", covariates="d", **QUICK).save(tmp_path / "choice.json")
    choice = Choice.load(tmp_path / "choice.json")
    assert list(choice.apply(tables[1])) == ["a", "d", "kind", "y"] and choice.settings["k"] == 2


def test_the_test_rows_are_weighed_by_their_own_column(tables):
    first, second = (each.assign(w=np.where(each.b > 0, 1.0, 0.0)) for each in tables)
    flipped = second.assign(y=second.y.where(second.w > 0, "up"))
    one, other = (select(first, "y", sample_weight="w", test=each, **QUICK) for each in (second, flipped))
    assert one.test_score.selected == pytest.approx(other.test_score.selected)
    unweighted = select(first, "y", sample_weight="w", test=second.drop(columns="w"), **QUICK)
    assert any("count equally" in note for note in unweighted.notes)


def test_rows_of_the_first_table_and_new_codes_are_noted(tables):
    first, second = tables
    coded = second.assign(a=second.a.mask(second.index % 10 == 0, -999))
    notes = " ".join(select(first, "y", test=pd.concat([coded, first[:100]]), **QUICK).notes)
    assert "already holds 100 of the test rows" in notes and "alone, a may hold a code" in notes
    assert not any("test" in note.lower() for note in select(first, "y", test=second, **QUICK).notes)


def test_groups_of_the_first_table_are_noted_before_the_answer(tables):
    first, second = (
        each.sort_index().assign(who=lambda t: [f"w{i // 10}" for i in t.index]) for each in tables
    )
    shared = second.assign(who=second.who.replace({"w50": "w0", "w51": "w49"}))
    result = select(first, "y", test=shared, groups="who", **QUICK)
    assert str(result).startswith("Check      In 20 of 400 test rows, who names a group that the first table")
    for fair in (second, second.drop(columns="who")):
        assert "names a group" not in str(select(first, "y", test=fair, groups="who", **QUICK))


def test_the_estimators_own_complaint_about_the_test_table_is_passed_on(tables):
    first, second = tables
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"])), LogisticRegression())
    with pytest.raises(InputError, match=r"cannot take the test table .*unknown categories"):
        select(first, "y", test=second.replace("p", "new"), keep=["kind"], k=2, method="cmim", model=model)


def test_a_count_taken_for_classes_is_pointed_to_regression(tables):
    first, second = (each.assign(y=(each.a > 0) * 1 + (each.b > 0)) for each in tables)
    with pytest.raises(InputError, match='task="regression"'):
        select(first, "y", test=second.assign(y=second.y + 1), **QUICK)
