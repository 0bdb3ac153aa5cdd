"""Columns that are adjusted for, and the evidence for each kept column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from featpick import AutoSelector, InputError, compare, select


@pytest.fixture
def study(rng):
    """``echo`` only reflects the age, and ``marker`` adds to it."""
    X = pd.DataFrame(rng.normal(size=(400, 6)), columns=["age", "marker", "n1", "n2", "n3", "echo"])
    X["echo"] = X.age + 0.3 * X.echo
    return X, 2 * X.age + 0.8 * X.marker + rng.normal(size=400)


def test_covariates_are_in_every_model_but_not_selected(study):
    result = select(*study, covariates="age", k=1, model="linear")
    assert (result.selected, result.covariates, result.signal) == (["marker"], ("age",), True)
    assert list(result.selector.transform(study[0])) == ["age", "marker"]
    assert 0.6 < result.score.covariates_alone < result.score.selected - 0.05
    assert result.columns["status"].to_list()[:3] == ["covariate", "kept", "dropped"]
    assert "adjusted for age" in result.to_html()


@pytest.mark.parametrize("method", ["l1", "orthogonal_forward", "linear_forward"])
def test_methods_rank_by_what_a_column_adds(study, method):
    assert list(AutoSelector(1, covariates=["age"], method=method).fit(*study).get_feature_names_out()) == [
        "age",
        "marker",
    ]


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 3, "model": "trees"}, {"k": 2, "model": DecisionTreeRegressor(max_depth=4), "method": "cmim"}],
)
def test_markers_that_add_nothing_are_no_signal(study, rng, options):
    X, y = study
    X = X.drop(columns="echo").assign(marker=rng.permutation(X.marker))
    result = select(X, y, covariates=["age"], **{"model": "linear"} | options)
    assert (result.signal, result.selected) == (False, []) and result.score.selected > 0.5
    assert "did not exceed the covariates alone" in result.to_html()


def test_what_was_forced_in_is_said_with_its_own_score(study):
    result = select(*study, keep=["age"], k=2, model="linear")
    assert result.forced == ("age",) and 0.6 < result.score.forced_alone < result.score.selected
    assert "forced features alone reached" in result.to_html()


def test_compare_gives_the_covariates_score_and_does_not_count_them(study):
    found = compare(*study, covariates=["age"], methods=["cmim", "f_test"], k=1, model="linear")
    assert [(entry.method, entry.size) for entry in found.entries] == [("cmim", 1), ("f_test", 1)]
    assert found.entries[1].score == pytest.approx(found.covariates_alone, abs=0.01)


def test_covariates_need_something_to_choose_from(study):
    with pytest.raises(InputError, match="covariates need"):
        select(study[0][["age"]], study[1], covariates="age")


def test_each_kept_column_has_its_worth_direction_and_substitutes(study):
    X, y = study
    rows = {
        row["name"]: row
        for row in select(X.assign(marker=-X.marker), y, k=2, model="linear").columns.to_dicts()
    }
    age, marker = rows["age"], rows["marker"]
    assert (age["direction"], marker["direction"]) == ("rises", "falls")
    assert age["loss_without"] == pytest.approx(4 / y.var(), abs=0.1)
    assert marker["loss_without"] == pytest.approx(0.64 / y.var(), abs=0.04)
    assert (age["substitutes"], marker["substitutes"]) == (["echo"], []) and 0.02 < age["substitute_costs"][
        0
    ] < 0.1
    assert (
        rows["echo"]["stand_in"] == "age" and rows["n1"]["reason"] == "shows no association with the target"
    )


@pytest.mark.parametrize("sparse", [False, True])
def test_annotations_serve_as_covariates(study, sparse, rng):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    X, y = study
    batch = rng.choice(["one", "two", "three"], 400)
    obs = pd.DataFrame({"y": y + 3 * (batch == "two"), "age": X.age, "batch": batch}).rename(index=str)
    cells = X.drop(columns="age")
    data = anndata.AnnData(
        csr_matrix(cells) if sparse else cells.to_numpy(), obs=obs, var=pd.DataFrame(index=cells.columns)
    )
    result = select(data, "y", covariates=["age", "batch"], k=1, model="linear", test=data)
    assert (result.selected, result.covariates) == (["marker"], ("age", "batch"))
    assert result.score.covariates_alone > 0.7 and result.selector.transform(data).shape == (
        400,
        5 if sparse else 3,
    )


def test_the_direction_is_adjusted_and_names_its_class(rng):
    age, own = rng.normal(size=(2, 600))
    table = pd.DataFrame({"age": age, "marker": age + 0.6 * own, "noise": rng.normal(size=600)})
    y = np.where(3 * age - 1.5 * table.marker + 0.5 * rng.normal(size=600) > 0.5, "sick", "well")
    result = select(table, y, covariates=["age"], k=1, model="linear", method="cmim")
    assert result.positive == "sick"
    assert result.columns.filter(name="marker")["direction"].item() == "falls"
