"""Text columns and many classes: the work follows the cells that say something."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from featpick import discover
from featpick.data.dataset import Dataset
from featpick.discovery import regression
from featpick.models import boosted
from featpick.models.blend import BlendedModels
from featpick.models.logistic import Logistic
from featpick.selectors import l1
from featpick.stats.compact import Compact
from featpick.validation.encoding import encoded
from tests.models.problems import planted, problem_of


def with_text(rng, n_classes, n_levels, n_rows=900):
    X, y = planted(rng, n_classes, n_rows, 4)
    return pl.DataFrame((X.argsort(axis=0).argsort(axis=0) * n_levels // n_rows).astype(str)), y


def test_compact_products_are_the_plain_ones_and_hold_one_cell_a_row_of_each_text_column(rng):
    X, y = with_text(rng, 3, 30)
    terms = problem_of(X.with_columns(number=rng.normal(size=len(y))), y).design.matrix
    compact = Compact.of(terms)
    assert (len(compact.dense), compact.sparse.nnz) == (1, 4 * len(y))
    some, rows = [120, 7, 64, 3], rng.permutation(len(y))[:500]
    compact, terms = compact.take(some).on_rows(rows), terms[some][:, rows]
    slopes, vectors = rng.normal(size=(3, 4)), rng.normal(size=(500, 3))
    assert slopes @ compact == pytest.approx(slopes @ terms, abs=1e-4)
    assert compact @ vectors == pytest.approx(terms @ vectors, abs=1e-3)
    assert compact.squared().array == pytest.approx(terms**2, abs=1e-4)


@pytest.mark.parametrize(("n_classes", "groups"), [(2, [0, 1]), (3, [0, 1, 2, 3])])
def test_logistic_on_indicators_is_scikit_learns(rng, n_classes, groups):
    proxy = Logistic(problem := problem_of(*with_text(rng, n_classes, 30, 1500)))
    (train, test), terms = proxy.splits[0], problem.design_of(groups).T
    model = LogisticRegression(tol=1e-7, max_iter=999).fit(
        terms[train], problem.data.y[train], problem.weights[train]
    )
    assert isinstance(proxy._terms(groups)[1], Compact)
    assert np.abs(model.predict_proba(terms[test]).T - proxy.predict(groups, 0)).mean() < 0.01


def test_text_of_many_levels_gets_a_column_for_each_way_in_which_they_differ(rng):
    y = rng.integers(12, size=3000)
    noise = rng.integers(20, size=(3, 3000))
    levels = {
        "noise": noise[0] + 20 * (noise[1] % 3),
        "halves": noise[1] + 20 * (y % 2),
        "thirds": noise[2] + 20 * (y % 3),
    }
    data, widths = encoded(Dataset.of(pl.DataFrame(levels).cast(str), y.astype(str)), 0)
    assert widths.tolist() == [1, 1, 2]
    cells = data.block()
    assert abs(np.corrcoef(cells[1], y % 2)[0, 1]) > 0.98
    assert LogisticRegression().fit(cells[2:].T, y % 3).score(cells[2:].T, y % 3) == 1


def test_choosing_among_mixtures_of_classes_makes_no_signal_of_noise(rng):
    y = rng.integers(12, size=1200)
    cells = encoded(Dataset.of(rng.integers(40, size=(1200, 60)).astype(str), y.astype(str)), 0)[0].block()
    means = np.array([cells[:, y == own].mean(axis=1) for own in range(12)])
    chi_squared = np.bincount(y) @ (means - cells.mean(axis=1)) ** 2 / cells.var(axis=1)
    assert chi_squared.mean() < 1.3 * 11


def test_boosting_gives_way_where_text_would_count_the_classes_twice(rng):
    blend, (X, y) = BlendedModels(), with_text(rng, 8, 40, 1500)
    assert blend.for_table(Dataset.of(X.cast(float), y)).trees.key == "boosted_trees"
    assert blend.for_table(Dataset.of(X.select(pl.all() + " a"), y)).trees.key == "trees"


def test_boosting_in_stages_is_the_same(rng, monkeypatch):
    proxy = boosted.Boosting(problem_of(*planted(rng, 3)))
    at_once = proxy.evaluate_with_importances([0, 1, 2], 0)
    monkeypatch.setattr(boosted, "_CELLS_A_STAGE", 20_000)
    for staged, whole in zip(proxy.evaluate_with_importances([0, 1, 2], 0), at_once, strict=True):
        assert staged == pytest.approx(whole)


def test_l1_starts_only_the_paths_of_the_classes_that_it_reaches(rng, monkeypatch):
    started, path = [], l1._Path
    monkeypatch.setattr(l1, "_Path", lambda *arguments: started.append(0) or path(*arguments))
    y = np.arange(2000) % 100
    X = rng.normal(size=(2000, 6)) + 4 * (y[:, None] == [3, 200, 40, 200, 200, 200])
    assert l1.L1(k=2).fit(X, y.astype(str)).get_support(indices=True).tolist() == [0, 2]
    assert len(started) == 2


def test_the_products_of_the_classes_are_inverted_once_for_all_columns(rng, monkeypatch):
    sizes, invert = [], regression._pseudo_inverse
    monkeypatch.setattr(
        regression,
        "_pseudo_inverse",
        lambda grams, floor: sizes.append(grams.shape[1]) or invert(grams, floor),
    )
    discover(*with_text(rng, 12, 4, 300), n_jobs=1)
    assert sorted(sizes) == [4, 4, 4, 4, 12]
