"""The size, boosted trees, the user's own estimator and the rows that are used."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, ndtri
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from featpick import AutoSelector, select
from featpick.clock import Clock
from featpick.data.dataset import Dataset
from featpick.models.column_options import for_columns
from featpick.search.confirm import confirm_size
from featpick.search.curve import Round
from featpick.search.size import _log_size
from featpick.validation.intervals import HeldOut
from featpick.validation.metrics import Metric
from featpick.validation.splits import Split
from tests.api.posed import posed


def mixed(rng, n_rows):
    """Numbers, blanks and a category, each of which matters."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
    X["kind"] = pd.Categorical(rng.choice(list("pqrstu"), n_rows))
    X.loc[rng.random(n_rows) < 0.3, "b"] = np.nan
    latent = X.a + 2 * X.b.isna() + 2 * X.kind.isin(["q", "t"]) - 1.3
    return X, np.where(rng.random(n_rows) < expit(1.5 * latent), "yes", "no")


def test_the_size_hardly_depends_on_the_seed():
    X, y = load_breast_cancer(return_X_y=True)
    sizes = [AutoSelector(model="linear", random_state=seed).fit(X, y).support_.sum() for seed in range(5)]
    assert max(sizes) <= 2 * min(sizes) < 30


def test_the_size_does_not_fall_between_two_good_ones(rng):
    sizes, losses = [1, 4, 16, 64, 256, 1024, 4096], [0.9, 0.7, 0.54, 0.7, 0.75, 0.6, 0.5]
    luck = rng.normal(0, 0.3, (7, 100))
    curve = Round(luck - luck.mean(axis=1, keepdims=True) + np.c_[losses], [], [])
    assert np.exp(_log_size(sizes, [curve], 0.003)) == pytest.approx(16, rel=0.3)


def test_sizes_that_are_clearly_worse_than_the_best_add_nothing_to_the_size(rng):
    X, y = rng.normal(size=(300, 2000)), rng.integers(2, size=300)
    X[:, :8] += 0.8 * y[:, None]
    kept = AutoSelector(model="linear").fit(X, y).support_
    assert kept[:8].sum() >= 7 and kept[8:].sum() <= 3


def test_the_margin_is_in_points_of_the_metric(rng):
    X = rng.normal(size=(3000, 8))
    y = X @ 0.6 ** np.arange(8) + rng.normal(size=3000)
    results = [select(X, y, model="linear", margin=margin) for margin in (0.001, 0.04)]
    assert len(results[0].selected) > len(results[1].selected)
    assert 0.005 < results[1].score.all_columns - results[1].score.selected < 0.05
    assert "at most 0.04 of R²" in str(results[1])


@pytest.mark.parametrize("model", ["linear", "trees"])
def test_twins_in_other_units_never_both_stay(rng, model):
    X = rng.normal(size=(600, 6))
    y = X[:, :3].sum(axis=1) > rng.normal(size=600)
    X = np.hstack([X, (32 + 1.8 * X[:, :3]).round(3), -X[:, :1]])
    kept = AutoSelector(5, model=model).fit(X, y).get_support(indices=True)
    assert len(kept) == 5 and kept.max() < 6
    assert AutoSelector(10, model=model).fit(X, y).support_.all()


def test_a_rounded_copy_of_an_excluded_column_stays_out(rng):
    X = rng.normal(size=(200, 3))
    X = np.column_stack([X, X[:, 0].astype(np.float32) * 100])
    assert AutoSelector(1, exclude=[0], method="f_test").fit(X, X[:, 0] > 0).set_aside_["x3"] == "copy of x0"


def test_boosted_trees_are_scored_with_cells_as_they_are(rng):
    X, y = mixed(rng, 700)
    cv = StratifiedKFold(3, shuffle=True, random_state=0)
    result = select(X, y, k=3, model="boosted_trees", cv=cv)
    assert sorted(result.selected) == ["a", "b", "kind"] and result.score.model == "boosted_trees"
    with threadpool_limits(1):
        plain = cross_val_predict(
            HistGradientBoostingClassifier(), X[["a", "b", "kind"]], y, cv=cv, method="predict_proba"
        )
    assert result.score.selected == pytest.approx(roc_auc_score(y, plain[:, 1]), abs=0.01)


def test_auto_weighs_boosted_trees_where_there_are_rows_enough(rng):
    X, y = mixed(rng, 1600)
    assert [posed(X[:n], y[:n])[1].model.trees.key for n in (400, 1600)] == ["trees", "boosted_trees"]


def test_a_weak_signal_gets_the_rows_that_it_needs(rng):
    X = rng.normal(size=(150_000, 5))
    y = rng.random(150_000) < expit(0.1 * X[:, 1] + 0.1 * X[:, 3] - 3)
    result = select(X, y, k=2, model="linear")
    assert sorted(result.selected) == ["x1", "x3"] and result.score.rows > 50_000


@pytest.mark.parametrize("convert", [lambda X: X, pl.from_pandas])
def test_ones_own_estimator_gets_the_frame_as_it_came(rng, convert):
    seen = []

    class Watching(HistGradientBoostingClassifier):
        def fit(self, X, y):
            seen.append((type(X), list(X.columns), set(y)))
            return super().fit(X, y)

    X, y = mixed(rng, 300)
    model = Watching(max_iter=3, categorical_features=["kind"], monotonic_cst={"a": 1})
    with threadpool_limits(1):
        assert sorted(select(convert(X), y, k=3, model=model, method="cmim").selected) == ["a", "b", "kind"]
    assert all(kind is type(convert(X)) and labels == {"no", "yes"} for kind, _, labels in seen)
    assert ["a", "b", "kind"] in [columns for _, columns, _ in seen]


def test_options_that_name_columns_follow_the_subset():
    names = list("abcd")
    model = HistGradientBoostingClassifier(
        categorical_features=[False, True, False, True],
        monotonic_cst=[1, 0, -1, 0],
        interaction_cst=[{0, 1}, {2, 3}],
    )
    part = for_columns(make_pipeline(model), names, [2, 3])[-1]
    assert (part.categorical_features, part.monotonic_cst, part.interaction_cst) == ([1], [-1, 0], [[0, 1]])
    by_column = make_column_transformer((OneHotEncoder(), ["b", "d"]), (StandardScaler(), [0, 2]))
    steps = for_columns(make_pipeline(by_column, LogisticRegression()), names, [2, 3])[0].transformers
    assert [columns for _, _, columns in steps] == [["d"], [0]]


@pytest.mark.parametrize(
    ("model", "family"),
    [
        (HistGradientBoostingClassifier(), "boosted_trees"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "linear"),
        (make_pipeline(PolynomialFeatures(), LogisticRegression()), None),
        (DecisionTreeClassifier(), None),
    ],
)
def test_a_known_estimator_is_searched_by_its_familys_proxy(rng, model, family):
    assert getattr(posed(*mixed(rng, 100), model=model)[1].proxied_by, "key", None) == family


def test_the_estimator_raises_a_size_that_is_too_small_for_it(rng):
    X = rng.normal(size=(2000, 10))
    problem, search = posed(X, X[:, :4].sum(axis=1) > rng.normal(size=2000), model=LogisticRegression())
    subset = confirm_size(search.model.proxy(problem), [0], np.arange(10), 0.005, Clock())
    assert subset == [0, 1, 2, 3, 4]


def test_a_single_split_points_to_the_test_table(rng):
    result = select(*mixed(rng, 200), k=2, model="linear", cv=ShuffleSplit(1, test_size=0.3))
    assert any("saw the test rows" in note and "test=" in note for note in result.notes)


def test_a_library_that_reads_arrow_itself_gets_text_through_pandas(rng):
    class Booster(DummyRegressor):
        __module__ = "lightgbm.sklearn"

        def fit(self, X, y):
            seen.add(type(X))
            return super().fit(X, y)

    seen, table = set(), pl.DataFrame({"a": rng.normal(size=60), "kind": rng.choice(list("pq"), 60)})
    select(table, rng.normal(size=60), keep=["kind"], k=2, method="f_test", model=Booster())
    assert seen == {pd.DataFrame}


def test_a_weak_signal_in_a_long_table_keeps_each_of_its_columns(rng):
    X = rng.normal(size=(400_000, 5))
    y = rng.random(len(X)) < expit(0.09 * X[:, :3].sum(axis=1) - 3.5)
    assert AutoSelector(model="linear").fit(X, y).support_[:3].all()


def test_rows_that_agree_by_chance_across_folds_are_no_signal():
    rng = np.random.default_rng(0)
    splits = [Split(*sides) for sides in KFold(5).split(np.arange(100))]
    z = []
    for _ in range(300):
        X, y = rng.normal(size=(100, 200)), rng.normal(size=100)
        predictions = np.concatenate([X[test] @ X[train].T @ y[train] for train, test in splits])
        data = Dataset.of(X, y)
        z.append(ndtri(HeldOut(data, splits, Metric.of("r2", data), 0).p_value(predictions[:, None])))
    assert 0.8 < np.std(z) < 1.08
