"""Each option of AutoSelector does what it says."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from featpick import AutoSelector, ForestImportance, InputError
from featpick.api.steps import Run
from tests.models.problems import planted


def kept(X, y=None, sample_weight=None, **options):
    return AutoSelector(**options).fit(X, y, sample_weight=sample_weight).get_support(indices=True).tolist()


@parametrize_with_checks([AutoSelector(k=2, model="linear")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", ["auto", "linear", "trees", "knn", None])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_every_model_finds_the_planted_columns(rng, model, n_classes):
    model = model or (LinearSVC() if n_classes else LinearRegression())
    assert kept(*planted(rng, n_classes, 500, 10), k=3, model=model) == [0, 1, 2]


def test_the_model_decides_between_a_straight_and_a_curved_column(rng):
    X = rng.normal(size=(600, 5))
    y = 0.6 * X[:, 1] + X[:, 3] ** 2
    assert (kept(X, y, k=1, model="linear"), kept(X, y, k=1, model="trees")) == ([1], [3])


@pytest.mark.parametrize("model", ["auto", "naive_bayes", "linear"])
def test_any_number_of_workers_gives_the_same_answer(rng, model):
    X, y = planted(rng, 3, 300, 40)
    one, two = (AutoSelector(model=model, n_jobs=n).fit(X, y) for n in (1, 2))
    assert (one.order_.tolist(), one.curve_) == (two.order_.tolist(), two.curve_)


def test_a_forests_noise_does_not_prune_a_column_that_a_line_needs(rng):
    X, y = rng.normal(size=(500, 30)), rng.integers(2, size=500)
    X[:, :8] += 0.8 * y[:, None]
    assert set(kept(X, y)) >= set(range(8))


def test_every_column_may_be_needed(rng):
    X = rng.normal(size=(400, 6))
    assert len(kept(X, X.sum(axis=1) + 0.3 * rng.normal(size=400))) == 6


@pytest.mark.parametrize("options", [{"model": "linear"}, {"model": "trees"}, {"method": "cmim"}])
def test_keep_and_exclude(rng, options):
    X, y = planted(rng, 0, 500)
    assert kept(X, y, k=3, keep=["x7"], exclude=[0], **options) == [1, 2, 7]


def test_a_kept_column_makes_its_twin_needless(rng):
    X, y = planted(rng, 0, 500)
    X[:, 7] = X[:, 0] + 0.05 * rng.normal(size=500)
    assert kept(X, y, keep=[7], model="linear") == [1, 2, 7]


@pytest.mark.parametrize("model", ["naive_bayes", "linear", "trees"])
def test_tied_columns_go_together(rng, model):
    X, y = planted(rng, 2, 500)
    assert kept(X, y, k=2, together=[["x0", "x5", "x6"], [3, 4]], model=model) == [0, 1, 5, 6]


@pytest.mark.parametrize("model", ["linear", "trees"])
def test_weights_decide_which_rows_matter(rng, model):
    X, first = rng.normal(size=(600, 6)), np.arange(600) < 200
    y = np.where(first, X[:, 1], X[:, 4]) > 0
    assert kept(X, y, k=1, model=model) == [4]
    assert kept(X, y, np.where(first, 20, 1), k=1, model=model) == [1]


def test_scoring_decides_whether_outliers_matter(rng):
    X = np.column_stack([rng.normal(size=(600, 3)), rng.random(600) < 0.02])
    y = X[:, 1] + 12 * X[:, 3] + 0.1 * rng.normal(size=600)
    assert kept(X, y, k=1, model="linear") == [3]
    assert kept(X, y, k=1, model="linear", scoring="neg_median_absolute_error") == [1]


def test_without_labels_one_column_of_each_family_is_kept(rng):
    X = rng.normal(size=(300, 4)).repeat(5, axis=1) + 0.1 * rng.normal(size=(300, 20))
    assert [j // 5 for j in kept(X)] == [0, 1, 2, 3]


def test_groups_arrive_through_metadata_routing(rng, monkeypatch):
    X, y = planted(rng, 2)
    groups, seen, fit = np.arange(240) // 4, [], Run.prepare
    monkeypatch.setattr(Run, "prepare", lambda *args: seen.append(args[3:5]) or fit(*args))
    with config_context(enable_metadata_routing=True):
        selector = AutoSelector(3, model="linear").set_fit_request(groups=True, time=True)
        params = {"groups": groups, "time": np.arange(240)}
        found = cross_validate(
            make_pipeline(selector, LogisticRegression()), X, y, cv=GroupKFold(2), params=params
        )
    assert found["test_score"].min() > 0.75
    assert [(len(groups), len(time)) for groups, time in seen] == [(120, 120)] * 2


def test_a_failing_method_is_named_and_the_rest_go_on(rng, monkeypatch):
    monkeypatch.setattr(ForestImportance, "_rank", lambda *_: 1 / 0)
    selector = AutoSelector(3).fit(*planted(rng, 2, 500))
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]
    assert "forest_importance failed: ZeroDivisionError" in selector.notes_[-1]


def test_a_pipeline_runs_though_no_column_is_usable():
    y = np.arange(40) % 2
    assert kept(np.column_stack([y, np.ones(40)]), y) == [1]


def test_it_pickles_without_the_table_and_keeps_names_and_types(rng):
    X, y = planted(rng, 2, 2000, 4)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(
        b=lambda t: (t.b > 0).map({True: "up", False: "down"})
    )
    stored = pickle.dumps(AutoSelector(3, model="linear").fit(frame, y))
    assert len(stored) < 5000
    pd.testing.assert_frame_equal(pickle.loads(stored).transform(frame), frame[["a", "b", "c"]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 0}, "k must be"),
        ({"k": "five"}, "k must be"),
        ({"k": 1, "keep": [0, 1]}, "must be kept"),
        ({"keep": ["x0"], "exclude": [0]}, "both kept and excluded"),
        ({"keep": ["x11"]}, "Did you mean 'x1'"),
        ({"exclude": [8]}, "neither the name nor the position"),
        ({"model": "tree"}, "Did you mean 'trees'"),
        ({"model": LinearRegression()}, "does not suit classification"),
        ({"method": "cmin"}, "Did you mean 'cmim'"),
        ({"gap": 2}, "needs a time"),
        ({"time_budget": -1}, "positive number"),
        ({"margin": 2}, "margin must be"),
        ({"together": ["x0", "x1"]}, "lists of columns"),
    ],
)
def test_a_bad_option_is_named(rng, options, cause):
    with pytest.raises(InputError, match=cause):
        kept(*planted(rng, 2), **options)


def test_a_number_that_names_a_column_is_not_a_position(rng):
    X, y = planted(rng, 2)
    assert 0 not in kept(pd.DataFrame(X, columns=range(1, 9)), y, k=3, model="linear", exclude=[1])
    assert 7 in kept(pd.DataFrame(X, columns=range(10, 18)), y, k=3, model="linear", keep=[17])


def test_names_may_mix_numbers_and_text(rng):
    X, y = planted(rng, 2, n_columns=4)
    frame = pd.DataFrame(X, columns=[0, "b", 2, "d"])
    assert list(AutoSelector(3, model="linear").fit_transform(frame, y)) == [0, "b", 2]


def test_the_table_that_was_fitted_can_be_transformed_with_or_without_its_target(rng):
    X, y = planted(rng, 2, n_columns=4)
    frame = pd.DataFrame(X, columns=list("abcd"))
    frame.insert(1, "y", y)
    selector = AutoSelector(2, model="linear").fit(frame, "y")
    assert list(selector.transform(frame)) == list(selector.transform(frame.drop(columns="y"))) == ["a", "b"]
