import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import featpick
from featpick.data.dataset import Dataset
from featpick.validation.metrics import Metric
from tests.targets.made import several_table

BOTH = ["a", "b"]
either_kind = pytest.mark.parametrize("labels", [False, True], ids=["numbers", "labels"])


@either_kind
def test_select_from_start_to_end(labels, rng, tmp_path):
    table, second = several_table(rng, labels), several_table(rng, labels)
    result = featpick.select(table, BOTH, model="linear", test=second.select(reversed(second.columns)))
    assert result.task == ("multilabel" if labels else "multioutput")
    assert (result.signal, sorted(result.selected[:2]), result.targets) == (True, ["x1", "x3"], ("a", "b"))
    for score in result.score, result.test_score:
        assert [each.name for each in score.by_target] == BOTH
        assert all(each.selected > 0.7 and each.interval[0] < each.selected for each in score.by_target)
        assert score.selected == pytest.approx(np.mean([each.selected for each in score.by_target]))
    assert not any(key.startswith("column_") for key in result.charts())
    result.save(tmp_path / "choice.json")
    assert set(featpick.Choice.load(tmp_path / "choice.json").apply(second).columns) == {
        *result.selected,
        *BOTH,
    }
    assert set(result.selector.transform(second).columns) == set(result.selected)


@either_kind
def test_a_row_may_lack_some_targets(labels, rng):
    place = pl.int_range(pl.len()) % 5
    table = several_table(rng, labels, 300)
    table = table.with_columns(a=pl.when(place > 0).then("a"), b=pl.when(place > 2).then("b"))
    result = featpick.select(table, BOTH, k=2, model="linear")
    assert (sorted(result.selected), result.rows) == (["x1", "x3"], 240)
    assert [each.rows for each in result.score.by_target] == [240, 120]
    assert result.score.selected > 0.7


def test_the_metric_is_the_mean_over_the_rows_that_have_each_label(rng):
    Y, chances = 1.0 * (rng.random((50, 2)) < 0.4), rng.random((50, 2))
    Y[:20, 1] = np.nan
    data = Dataset.of(rng.normal(size=(50, 2)), Y)
    expected = (roc_auc_score(Y[:, 0], chances[:, 0]) + roc_auc_score(Y[20:, 1], chances[20:, 1])) / 2
    assert Metric.of(None, data).score(data.target.observed, chances, np.ones(50)) == pytest.approx(expected)


def test_the_scale_of_a_target_does_not_matter(rng):
    table = several_table(rng)
    X, Y = table.drop(BOTH), table.select(BOTH).to_numpy()
    orders = [featpick.AutoSelector(4, model="linear").fit(X, Y * unit).order_ for unit in (1, [1e-9, 1e100])]
    np.testing.assert_array_equal(*orders)


def test_arrays_frames_and_sparse_labels_agree(rng):
    X = rng.normal(size=(150, 8))
    Y = (X[:, [1, 3, 4]] + rng.normal(size=(150, 3)) > 0.5).astype(int)
    for y, n_jobs in (Y, 1), (pl.DataFrame(Y), 2), (sparse.csr_array(Y), 1), (Y.tolist(), 2):
        selector = featpick.AutoSelector(3, model="linear", n_jobs=n_jobs).fit(X, y)
        assert selector.get_support(indices=True).tolist() == [1, 3, 4]


@pytest.mark.parametrize("model", ["auto", "boosted_trees", "knn"])
def test_other_models_see_what_is_not_linear(model, rng):
    X = rng.normal(size=(300, 5))
    Y = np.abs(X[:, [1, 3]]) + 0.2 * rng.normal(size=(300, 2))
    result = featpick.select(X, Y, k=2, model=model, cv=2)
    assert sorted(result.selected) == ["x1", "x3"] and result.score.selected > 0.6


def test_your_own_classifier_and_scoring(rng):
    result = featpick.select(
        several_table(rng, True), BOTH, k=2, model=LogisticRegression(), scoring="accuracy", cv=2
    )
    assert (sorted(result.selected), result.score.metric) == (["x1", "x3"], "accuracy")
    assert result.score.selected > 0.7 > 0.5 > result.score.chance


@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
def test_related_rows_and_covariates(role, rng):
    table = several_table(rng, role == "time").with_columns(other=1 + np.arange(240) // 4)
    result = featpick.select(table, BOTH, covariates=["x1"], k=1, model="linear", **{role: "other"})
    assert (result.selected, result.signal) == (["x3"], True)


@either_kind
def test_compare_recommend_and_profile(labels, rng):
    table = several_table(rng, labels)
    found = featpick.compare(table, BOTH, k=2, model="linear", cv=2)
    assert found.entries[-1].method == "random_subset" and not any(entry.failure for entry in found.entries)
    advice = featpick.recommend(table, BOTH, k=2)
    assert advice.metric == ("roc_auc" if labels else "r2")
    kept = advice.selector().fit(table.drop(BOTH), table.select(BOTH)).get_feature_names_out()
    assert kept.tolist() == ["x1", "x3"]
    assert featpick.profile(table, BOTH).n_features == 8


def test_a_copy_of_one_target_is_set_aside(rng):
    selector = featpick.AutoSelector(2, model="linear").fit(several_table(rng).with_columns(again="b"), BOTH)
    assert selector.set_aside_ == {"again": "copy of the target"}


def test_bad_targets_are_refused_by_name(rng):
    table = several_table(rng).with_columns(sick=pl.col("x0") > 0, one=1)
    for y, words in [
        (["a", "sick"], "labels in sick and numbers in a"),
        (["a", "one"], "one: The target is 1 in every row"),
        (["a", "bb"], "no column 'bb'"),
    ]:
        with pytest.raises(featpick.InputError, match=words):
            featpick.AutoSelector().fit(table, y)
    with pytest.raises(featpick.InputError, match="one target at a time, but was given a and b"):
        featpick.discover(table, BOTH)
    with pytest.raises(featpick.InputError, match="same targets as the first: a and b"):
        featpick.select(table, BOTH, test=(table, table["a"]))
