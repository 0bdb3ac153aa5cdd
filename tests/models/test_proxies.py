"""Each proxy against the scikit-learn model that it stands for, and its shortcuts against refitting."""

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featpick.data.dataset import Dataset
from featpick.kernels.bayes import brier_with_each
from featpick.kernels.forest import grow_trees
from featpick.models.knn import N_NEIGHBOURS, Neighbours
from featpick.models.least_squares import LeastSquares
from featpick.models.logistic import Logistic
from featpick.models.naive_bayes import NaiveBayes
from featpick.models.trees import Forest, tree_sample
from tests.models.problems import planted, problem_of

GROUPS = [0, 1, 4]


def fitted_and_unseen(proxy, model, weighted=True):
    problem, (train, test) = proxy.problem, proxy.splits[0]
    X = problem.design.matrix[GROUPS].T
    y = problem.data.y if problem.data.n_classes else problem.targets[0]
    return model.fit(
        X[train], y[train], **({"sample_weight": problem.weights[train]} if weighted else {})
    ), X[test]


@pytest.mark.parametrize("n_classes", [2, 4, 12])
def test_logistic(rng, n_classes):
    proxy = Logistic(problem_of(*planted(rng, n_classes)))
    model, unseen = fitted_and_unseen(proxy, LogisticRegression(tol=1e-8))
    assert pytest.approx(model.predict_proba(unseen), abs=0.02) == proxy.predict(GROUPS, 0).T


@pytest.mark.parametrize("n_classes", [2, 4, 12])
def test_the_score_test_foresees_the_refit(rng, n_classes):
    proxy, candidates = Logistic(problem_of(*planted(rng, n_classes))), np.arange(2, 8)
    before = proxy.objective([0, 1])
    refitted = np.array([proxy.objective([0, 1, j]) for j in candidates])
    assert before - proxy.additions([0, 1], candidates) == pytest.approx(
        before - refitted, rel=0.4, abs=0.004
    )


def test_naive_bayes_is_scikit_learns_softened(rng):
    proxy = NaiveBayes(problem_of(*planted(rng, 3), scoring="accuracy"))
    model, unseen = fitted_and_unseen(proxy, GaussianNB(var_smoothing=1e-2))
    assert (
        pytest.approx(softmax(model.predict_log_proba(unseen) / 2, axis=1), abs=2e-3)
        == proxy.predict(GROUPS, 0).T
    )


def test_least_squares(rng):
    proxy = LeastSquares(problem_of(*planted(rng, 0), weights=rng.random(240)))
    model, unseen = fitted_and_unseen(proxy, Ridge())
    assert proxy.predict(GROUPS, 0)[0] == pytest.approx(model.predict(unseen))


def test_neighbours(rng):
    proxy = Neighbours(problem_of(*planted(rng, 3)))
    model, unseen = fitted_and_unseen(proxy, KNeighborsClassifier(N_NEIGHBOURS), weighted=False)
    assert pytest.approx(model.predict_proba(unseen)) == proxy.predict(GROUPS, 0).T


@pytest.mark.parametrize(
    ("kind", "n_classes", "tolerance"),
    [(NaiveBayes, 3, 2e-3), (LeastSquares, 0, 1e-9), (LeastSquares, 3, 1e-9)],
)
def test_additions_equal_refitting(rng, kind, n_classes, tolerance):
    X, y = planted(rng, n_classes)
    frame = pl.DataFrame(X).with_columns(pl.col("column_1", "column_5").round().cast(str))
    proxy, candidates = kind(problem_of(frame, y)), np.arange(2, 8)
    refitted = [proxy.loss([0, 1, j]) for j in candidates]
    assert proxy.additions([0, 1], candidates) == pytest.approx(refitted, abs=tolerance)


def test_least_squares_goes_on_from_its_last_step_or_starts_again(rng):
    X, y = planted(rng, 0)
    frame = pl.DataFrame(X).with_columns(pl.col("column_1", "column_5").round().cast(str))
    proxy, candidates = LeastSquares(problem_of(frame, y)), np.arange(4, 8)
    for groups, goes_on in [([], False), ([0], True), ([0, 1, 2], True), ([0, 3], False)]:
        before, refitted = proxy._residuals, [proxy.loss([*groups, j]) for j in candidates]
        assert proxy.additions(groups, candidates) == pytest.approx(refitted, abs=1e-9)
        assert (proxy._residuals is before) == goes_on


def test_the_brier_kernel(rng):
    base, each = (5 * rng.normal(size=shape).astype(np.float32) for shape in [(3, 700), (4, 3, 700)])
    truth, weights = (
        np.eye(3, dtype=np.float32)[:, rng.integers(3, size=700)].copy(),
        rng.random(700, np.float32),
    )
    plain = np.square(softmax(base + each, axis=1) - truth).sum(axis=1) @ weights
    assert brier_with_each(base, each, np.arange(4), truth, weights) == pytest.approx(plain, rel=2e-3)


@pytest.mark.parametrize("n_classes", [0, 3, 60])
def test_a_tree_that_tries_every_column_is_scikit_learns(rng, n_classes):
    data = Dataset.of(*planted(rng, n_classes, 900, 4), task="classification" if n_classes else None)
    sample, draws = tree_sample(data), rng.integers(4, size=(1, 900), dtype=np.uint8)
    votes = np.zeros((900, sample.n_outputs + 1))
    gains = grow_trees(sample, np.arange(4), draws, draws > 0, np.array([4, 12, 4]), 0, votes)[0]
    drawn, y = draws[0] > 0, data.y if n_classes else sample.values
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_depth=4, min_samples_leaf=12)
    tree.fit(sample.codes.T[drawn], y[drawn], sample_weight=draws[0, drawn])
    predict = tree.predict_proba if n_classes else tree.predict
    assert votes[drawn, :-1].squeeze() == pytest.approx(predict(sample.codes.T[drawn]))
    assert gains / gains.sum() == pytest.approx(tree.feature_importances_)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_few_trees_estimate_the_loss_of_a_large_forest(rng, n_classes):
    proxy = Forest(problem_of(*planted(rng, n_classes, 1200)))
    large = (RandomForestClassifier if n_classes else RandomForestRegressor)(
        60, min_samples_leaf=2, max_features=1, random_state=0
    )
    model, unseen = fitted_and_unseen(proxy, large)
    predictions = model.predict_proba(unseen).T if n_classes else model.predict(unseen)[None]
    test, problem = proxy.splits[0].test, proxy.problem
    expected = (
        np.square(predictions - problem.targets[:, test]).sum(axis=0) @ problem.weights[test] / len(test)
    )
    assert proxy.evaluate(GROUPS, 0)[0].mean() == pytest.approx(expected, rel=0.12)


def test_trees_learn_from_gaps_and_from_levels(rng):
    y = rng.integers(2, size=300)
    frame = pl.DataFrame(
        {
            "gap": np.where(y, np.nan, rng.random(300)),
            "level": (y + 2 * rng.integers(4, size=300)).astype(str),
        }
    )
    proxy = Forest(problem_of(frame, y))
    assert proxy.loss([0]) < 0.01
    assert proxy.loss([1]) < 0.01


@pytest.mark.parametrize(("scoring", "minds"), [("roc_auc", False), ("balanced_accuracy", True)])
def test_only_a_metric_of_order_forgives_a_lean_toward_one_class(rng, scoring, minds):
    proxy = Logistic(problem_of(*planted(rng, 2), scoring))
    rows, timid = proxy.splits[0].test, 0.25 + 0.5 * proxy.predict([0, 1, 2], 0)
    level, leaning = (proxy._losses(rows, each).mean() for each in (timid, timid + np.c_[[0.25, -0.25]]))
    assert leaning > 1.2 * level if minds else leaning == pytest.approx(level)
