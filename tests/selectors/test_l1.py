import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, lars_path

from featpick.data.dataset import Dataset
from featpick.selectors.l1 import L1


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def correlated(rng, n_rows, n_columns):
    X = rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, n_columns)) + rng.normal(size=(n_rows, n_columns))
    return X, X[:, :6] @ rng.normal(size=6) + 2 * rng.normal(size=n_rows)


def logistic_support(X, y, penalty):
    """Solve one L1-logistic problem, each coefficient being the difference of two that are not negative."""
    n = X.shape[1]

    def loss(parts):
        logits = X @ (parts[:n] - parts[n:-1]) + parts[-1]
        errors = (expit(logits) - y) / len(y)
        value = np.mean(np.logaddexp(0, logits) - y * logits) + penalty * parts[:-1].sum()
        return value, np.r_[penalty + errors @ X, penalty - errors @ X, errors.sum()]

    bounds, options = [(0, None)] * 2 * n + [(None, None)], {"ftol": 0, "gtol": 1e-10}
    parts = minimize(loss, np.zeros(2 * n + 1), jac=True, bounds=bounds, options=options).x
    return np.abs(parts[:n] - parts[n:-1]) > 1e-7


@pytest.mark.parametrize("shape", [(200, 40), (40, 150)])
@pytest.mark.parametrize("seed", range(4))
def test_regression_follows_the_lasso_path(shape, seed):
    X, y = correlated(np.random.default_rng(seed), *shape)
    penalties, _, path = lars_path(standardised(X), y - y.mean(), method="lasso")
    entries = np.where(path.any(axis=1), penalties[(path != 0).argmax(axis=1) - 1], 0)
    expected = np.argsort(-entries)[:35]
    selector = L1(k=35).fit(X, y)
    assert selector.order_[:35].tolist() == expected.tolist()
    np.testing.assert_allclose(selector.scores_[expected], entries[expected], rtol=1e-6)
    assert np.count_nonzero(selector.scores_) == 35


@pytest.mark.parametrize(("shape", "cuts"), [((300, 15), [0.5]), ((300, 15), [0.3, 0.95]), ((50, 60), [0.5])])
def test_each_column_enters_the_logistic_model_at_its_score(rng, shape, cuts):
    X, latent = correlated(rng, *shape)
    y = np.digitize(latent, np.quantile(latent, cuts))
    selector = L1(k=10).fit(X, y)

    def is_in(column, penalty):
        return any(logistic_support(standardised(X), y == label, penalty)[column] for label in np.unique(y))

    for column in selector.order_[:10]:
        assert is_in(column, 0.99 * selector.scores_[column])
        assert not is_in(column, 1.01 * selector.scores_[column])


def test_stops_at_the_columns_that_stand_out_from_noise(rng):
    X = rng.normal(size=(500, 42))
    latent = X[:, 5] - X[:, 20] + rng.normal(size=500)
    for y in (latent, latent > 0, np.digitize(latent, [-1, 1])):
        assert L1().fit(X, y).get_support(indices=True).tolist() == [5, 20]


def test_separable_and_rare_classes_give_a_sound_path(rng):
    X = rng.normal(size=(2000, 10))
    X[:, 3] = np.arange(2000) < 2
    y = np.where(X[:, 3] > 0, 2, X[:, 8] > 0)
    selector = L1(k=10).fit(X, y)
    assert selector.order_[:2].tolist() == [8, 3]
    assert np.isfinite(selector.scores_).all()


def test_a_nominal_column_enters_with_its_first_level(rng):
    levels, number = rng.integers(5, size=400), rng.normal(size=400)
    y = 4 * (levels == 2) + number + rng.normal(size=400)
    selector = L1(k=2).fit(pd.DataFrame({"number": number, "levels": levels.astype(str)}), y)
    assert selector.order_.tolist() == [1, 0]
    assert selector.scores_[1] == pytest.approx(standardised(levels == 2) @ y / 400)


def test_given_columns_pay_no_penalty(rng):
    X, y = correlated(rng, 200, 12)
    scaled = standardised(X)
    basis = np.linalg.qr(np.column_stack([np.ones(200), scaled[:, :2]]))[0]
    rest, residual = (values - basis @ (basis.T @ values) for values in (scaled[:, 2:], y))
    penalties, _, path = lars_path(rest, residual, method="lasso")
    entries = np.where(path.any(axis=1), penalties[(path != 0).argmax(axis=1) - 1], 0)
    ranking = L1(k=12).rank(Dataset.of(X, y), [0, 1])
    np.testing.assert_allclose(ranking.scores[2:], entries, rtol=1e-6)


def test_a_column_enters_the_logistic_model_at_its_gradient_beside_the_given_ones(rng):
    X, latent = correlated(rng, 300, 12)
    y = latent > 0
    fitted = LogisticRegression(C=1e12, tol=1e-10).fit(X[:, :2], y).predict_proba(X[:, :2])[:, 1]
    gradients = np.abs((y - fitted) @ standardised(X)) / 300
    ranking = L1(k=3).rank(Dataset.of(X, y), [0, 1])
    assert ranking.order[2] == gradients.argmax()
    assert ranking.scores[ranking.order[2]] == pytest.approx(gradients.max(), rel=1e-2)


def test_a_given_column_may_separate_the_classes(rng):
    X = rng.normal(size=(200, 6))
    assert L1().rank(Dataset.of(X, X[:, 4] > 0), [4]).kept.tolist() == [4]
