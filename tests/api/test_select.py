import json
from threading import Event

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featpick import AutoSelector, InfoGain, compare, select
from featpick.validation.nested import OuterFolds
from tests.api.posed import posed
from tests.models.problems import planted


def assert_consistent(result, X):
    status = result.columns["status"].to_numpy()
    selector = result.selector
    assert set(result.columns.filter(status="kept")["name"]) == set(result.selected)
    assert (selector.support_ == (status == "kept")).all()
    assert [f"x{j}" for j in selector.order_[: len(result.selected)]] == result.selected
    assert sorted(selector.order_) == list(range(X.shape[1]))
    assert np.array_equal(selector.transform(X), X[:, status == "kept"])
    json.dumps(result.to_dict(), allow_nan=False)


def test_the_result_tells_the_whole_story(rng):
    X, y = planted(rng, 2, 500, 12)
    X[:, 3] = X[:, 0] + 0.3 * rng.normal(size=500)
    result = select(X, y)
    assert_consistent(result, X)
    score = result.score
    assert sorted(result.selected) == ["x0", "x1", "x2"]
    assert score.chance == 0.5 < score.random_subset < score.interval[0] < score.selected < score.interval[1]
    assert result.columns.row(3, named=True)["stand_in"] == "x0"
    assert result.columns["frequency"][:3].to_list() == [1, 1, 1]
    assert result.stability > 0.7
    assert result.race[0].method == result.method
    assert [point.size for point in result.curve][-1] == 12
    assert (result.selector.support_ == AutoSelector().fit(X, y).support_).all()


def test_a_user_can_reproduce_the_score(rng):
    (X, y), cv = planted(rng, 2, 200, 20), KFold(4)
    options = {"k": 5, "model": "linear", "cv": cv}
    pipeline = make_pipeline(
        AutoSelector(**options), StandardScaler(), LogisticRegression(class_weight="balanced")
    )
    predictions = cross_val_predict(pipeline, X, y, cv=cv, method="predict_proba")[:, 1]
    assert select(X, y, **options).score.selected == pytest.approx(roc_auc_score(y, predictions))


@pytest.mark.parametrize(
    "step", ["Measuring the table", "Pooling the leaders' picks", "Scoring on unseen rows"]
)
def test_a_stopped_run_is_consistent(rng, step):
    (X, y), stop = planted(rng, 2, 300, 30), Event()
    result = select(X, y, progress=lambda doing, *_: doing == step and stop.set(), stop=stop)
    assert_consistent(result, X)
    assert "x0" in result.selected
    assert result.signal is (True if step.startswith("Scoring") else None)
    assert any("interrupted" in note for note in result.notes)


def test_a_budget_brings_a_forecast_first_and_still_an_answer(rng):
    (X, y), reports = planted(rng, 2, 300, 300), []
    result = select(X, y, time_budget=1e-3, progress=lambda *report: reports.append(report))
    assert reports[0][1:] == (0, 1e-3)
    assert_consistent(result, X)
    assert result.score.selected > 0.7
    assert "The time budget cut the work short." in result.notes


def test_any_number_of_workers_gives_the_same_result(rng):
    X, y = planted(rng, 0, 900, 30)
    one, two = (select(X, y, k=4, model="trees", n_jobs=n) for n in (1, 2))
    assert one.score == two.score
    assert one.columns.equals(two.columns)


def test_without_labels_each_dropped_column_says_how_well_it_is_rebuilt(rng):
    X = rng.normal(size=(300, 2)).repeat(3, axis=1) + 0.2 * rng.normal(size=(300, 6))
    result = select(X)
    assert (result.task, len(result.selected), result.signal) == ("unsupervised", 2, True)
    assert result.columns.filter(status="dropped")["rebuilt"].to_list() == pytest.approx([0.92] * 4, abs=0.03)


def test_random_walks_in_time_order_have_no_signal(rng):
    walks = rng.normal(size=(400, 11)).cumsum(axis=0)
    frame = pl.DataFrame(walks).with_columns(day=np.arange(400))
    result = select(frame, "column_0", time="day", k=3)
    assert result.signal is False
    assert result.columns.row(-1, named=True)["reason"] == "gives the time"


@pytest.mark.parametrize(
    ("correlated", "n_columns", "method"), [(0, 8, "info_gain"), (3, 8, "cfs"), (3, 120, "cfs_then_rank")]
)
def test_the_papers_rule(rng, correlated, n_columns, method):
    X, y = planted(rng, 2, n_columns=n_columns)
    result = select(X + correlated * X[:, :1], y, method="paper", model="linear")
    assert result.method == method
    assert "MVS" in result.method_reason


def test_compare_ranks_the_methods_and_names_a_failure(rng, monkeypatch):
    monkeypatch.setattr(InfoGain, "_rank", lambda *_: 1 / 0)
    methods = ["info_gain", "random_subset", "f_test", "l1"]
    found = compare(*planted(rng, 2, 400, 30), methods=methods, k=3, model="linear")
    best, second, random, failed = found.entries
    assert {best.method, second.method} == {"f_test", "l1"}
    assert (second.ties, random.ties, best.size, best.stability) == (True, False, 3, 1)
    assert best.interval[0] < best.score < best.interval[1]
    assert (failed.method, failed.failure) == ("info_gain", "division by zero")
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("n_classes", [None, 0, 3])
def test_compare_runs_every_method_of_a_task(rng, n_classes):
    X, y = planted(rng, n_classes or 0, 120)
    entries = compare(X, None if n_classes is None else y, model="linear", cv=2).entries
    assert len(entries) >= 8
    assert [entry.failure for entry in entries] == [None] * len(entries)


@pytest.mark.parametrize("k", [4, "auto"])
@pytest.mark.parametrize("last_fit", [1, 9, 25, 40])
def test_a_slow_estimator_is_not_fitted_again_once_the_time_is_up(rng, k, last_fit):
    (X, y), stop, fits = planted(rng, 2, 300, 12), Event(), []

    class Counted(LogisticRegression):
        def fit(self, X, y):
            fits.append(X.shape)
            if len(fits) == last_fit:
                stop.set()
            return super().fit(X, y)

    assert_consistent(select(X, y, k=k, model=Counted(), stop=stop, n_jobs=1), X)
    assert last_fit <= len(fits) <= last_fit + 1  # The size curve always gets its first point.


def test_leaving_one_out_is_not_nested_in_itself(rng):
    folds = OuterFolds(posed(*planted(rng, 2, 30, 3), cv=LeaveOneOut())[0])
    training = folds.training(0)
    assert (len(folds.splits), len(training.splitter.split(training.data, 5))) == (30, 10)


def test_the_random_baseline_is_drawn_anew_in_each_fold(rng):
    (entry,) = compare(*planted(rng, 2, 200, 60), methods=["random_subset"], k=5, model="linear").entries
    assert entry.stability < 0.2
