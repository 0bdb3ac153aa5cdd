import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from featpick import Boruta, ForestImportance, InputError
from tests.models.problems import planted


def test_impurity_importances_are_close_to_scikit_learns(rng):
    X, y = planted(rng, 2, 600)
    plain = RandomForestClassifier(100, min_samples_leaf=2, class_weight="balanced", random_state=0).fit(X, y)
    assert ForestImportance().fit(X, y).impurity_importances_ == pytest.approx(
        plain.feature_importances_, abs=0.03
    )


def test_a_weak_binary_column_beats_continuous_noise(rng):
    X, y = rng.normal(size=(1000, 8)), rng.integers(2, size=1000)
    X[:, 5] = y ^ (rng.random(1000) < 0.4)
    assert ForestImportance().fit(X, y).order_[0] == 5


@pytest.mark.parametrize("selector", [ForestImportance(), ForestImportance(3, recursive=True), Boruta()])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_the_planted_columns_are_found(rng, selector, n_classes):
    assert selector.fit(*planted(rng, n_classes, 600, 30)).get_support(indices=True).tolist() == [0, 1, 2]


def test_boruta_agrees_with_a_plain_version(rng):
    X, y = planted(rng, 2, 500)
    X[:, 3] = X[:, 0] + 0.3 * rng.normal(size=500)
    hits = np.zeros(8)
    for seed in range(8):
        forest = RandomForestClassifier(25, max_depth=7, random_state=seed).fit(
            np.hstack([X, rng.permutation(X)]), y
        )
        hits += forest.feature_importances_[:8] > forest.feature_importances_[8:].max()
    assert (
        Boruta().fit(X, y).get_support(indices=True).tolist()
        == np.flatnonzero(hits >= 7).tolist()
        == [0, 1, 2, 3]
    )


def test_boruta_finds_weak_columns_among_thousands_and_little_else(rng):
    X, y = rng.normal(size=(120, 1500)), rng.integers(2, size=120)
    X[:, :10] += np.outer(y, np.linspace(1.6, 0.8, 10))
    kept = Boruta().fit(X, y).support_
    assert kept[:10].sum() >= 8
    assert kept[10:].sum() <= 5


def test_boruta_confirms_every_copy(rng):
    X = rng.normal(size=(300, 70))
    X[:, :50] = X[:, :1]
    kept = Boruta().fit(X, X[:, 0] + 0.7 * rng.normal(size=300) > 0).support_
    assert kept[:50].all()
    assert kept[50:].sum() <= 1


@pytest.mark.parametrize("selector", [ForestImportance, Boruta])
def test_the_first_of_two_identical_columns_is_kept(rng, selector):
    X = rng.normal(size=(203, 6))
    X[:, 4] = X[:, 1]
    y = X[:, 1] + rng.normal(size=203) > 0
    assert {selector(k=1, random_state=seed).fit(X, y).order_[0] for seed in range(8)} == {1}


def test_columns_that_differ_in_the_last_row_are_no_twins():
    X = np.tile(np.arange(43.0)[:, None] % 2, 2)
    X[-1, 0] = 1
    assert ForestImportance().fit(X, X[:, 1]).scores_.all()


@pytest.mark.parametrize("alpha", ["a", None, 1])
def test_a_bad_alpha_is_named(rng, alpha):
    with pytest.raises(InputError, match="alpha"):
        Boruta(alpha=alpha).fit(*planted(rng, 2, 50))
