"""The user's own estimators, scorers and splitters."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import accuracy_score, make_scorer, recall_score, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, KFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from featpick import CMIM, AutoSelector, InputError, compare, select
from tests.models.problems import planted


def kept(selector, *table, **facts):
    return selector.fit(*table, **facts).get_support(indices=True).tolist()


@pytest.mark.parametrize(
    "scoring", ["neg_mean_poisson_deviance", "neg_mean_gamma_deviance", "neg_mean_squared_log_error"]
)
def test_a_metric_that_refuses_negative_predictions_still_finds_the_signal(rng, scoring):
    X = rng.normal(size=(300, 8))
    y = np.exp(0.8 * X[:, 2] + 0.8 * X[:, 6] + 0.3 * rng.normal(size=300))
    result = select(X, y, k=2, model="linear", scoring=scoring)
    assert sorted(result.selected) == ["x2", "x6"]
    assert result.score.selected > result.score.random_subset


def test_folds_of_one_class_each_can_still_tell_subsets_apart(rng):
    groups = np.arange(240) // 10
    X = rng.normal(size=(240, 8))
    X[:, :3] += 1.2 * (groups % 2)[:, None]
    selector = AutoSelector(model=LogisticRegression(), cv=LeaveOneGroupOut(), screen=False)
    assert {0, 1, 2} <= set(kept(selector, X, groups % 2, groups=groups))


@pytest.mark.parametrize(
    ("model", "n_classes", "scoring", "metric", "method"),
    [
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.1), 2, "recall", recall_score, "predict"),
        (SVC(decision_function_shape="ovo"), 4, "accuracy", accuracy_score, "predict"),
        (SGDClassifier(random_state=0), 2, "roc_auc", roc_auc_score, "decision_function"),
    ],
)
def test_the_score_of_ones_own_classifier_is_scikit_learns(rng, model, n_classes, scoring, metric, method):
    (X, y), cv = planted(rng, n_classes, 200, 3), KFold(3)
    expected = metric(y, cross_val_predict(model, 1000 * X, y, cv=cv, method=method))
    found = select(1000 * X, y, k=3, model=model, scoring=scoring, cv=cv, method="f_test").score.selected
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_what_is_left_to_chance_follows_the_seed(rng, state):
    X, y = planted(rng, 2, 120, 6)
    options = {"k": 3, "model": ExtraTreeClassifier(), "cv": KFold(2, shuffle=True, random_state=state)}
    one, two = (select(X, y, method="f_test", n_jobs=n, **options).score for n in (1, 2))
    assert one == two
    assert options["model"].random_state is None


def test_a_scorers_name_does_not_bound_its_interval(rng):
    def accuracy_in_percent(truth, predicted):
        return 100 * accuracy_score(truth, predicted)

    score = select(*planted(rng, 2), k=3, model="linear", scoring=make_scorer(accuracy_in_percent)).score
    assert 60 < score.interval[0] < score.selected < score.interval[1]


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc_ovr"])
def test_a_class_that_died_out_does_not_void_the_score(rng, scoring):
    X, y = planted(rng, 2, 300)
    y[:20] = 2
    assert select(X, y, time=np.arange(300), k=3, model="linear", scoring=scoring).signal


def test_a_model_that_needs_a_few_columns_gets_them(rng):
    selector = AutoSelector(model=make_pipeline(PCA(3), LogisticRegression()))
    assert {0, 1, 2} <= set(kept(selector, *planted(rng, 2)))


def test_the_gap_counts_the_steps_of_the_whole_table(rng):
    selector = AutoSelector(1, model=Ridge(), gap=2000)
    assert kept(selector, *planted(rng, 0, 40_000, 3), time=np.arange(40_000)) == [0]
    assert selector.notes_ == ()


def test_rows_that_ones_own_split_leaves_out_do_not_reach_the_shortlist(rng):
    X, y = rng.normal(size=(200, 4000)), rng.integers(2, size=200)
    X, y = np.vstack([X, X[100:] + 0.3 * rng.normal(size=(100, 4000))]), np.r_[y, y[100:]]
    cv = [(np.arange(100), np.arange(100, 200))]
    result = select(X, y, k=20, model="linear", cv=cv, memory="70MiB", screen=False)
    assert any("shortlisted" in note for note in result.notes)
    assert result.signal is False


def test_compared_selectors_keep_their_own_size_unless_one_is_given(rng):
    X, y = planted(rng, 2)
    for options, sizes in ({}, [1, 6]), ({"k": 3}, [3, 3]):
        entries = compare(X, y, methods=[CMIM(1), CMIM(6)], model="linear", **options).entries
        assert sorted(entry.size for entry in entries) == sizes
    with pytest.raises(InputError, match="methods="):
        compare(X, y, method="cmim")


def test_a_share_counts_a_tied_set_as_one(rng):
    selector = AutoSelector(0.25, model="linear", together=[[0, 1, 2], [3, 4, 5], [6, 7, 8]])
    assert kept(selector, *planted(rng, 2, n_columns=10)) == [0, 1, 2]
