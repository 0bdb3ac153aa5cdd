"""Very wide tables are shortlisted before the race."""

import numpy as np
import pytest
from scipy import sparse

from featpick import AutoSelector, compare, select
from featpick.data import sparse as packing
from featpick.data.dataset import Dataset
from featpick.stats.evidence import count_discoveries, evidence
from featpick.validation.nested import OuterFolds
from tests.api.posed import posed


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(packing, "MOST_WHOLE_CELLS", 1 << 20)


@pytest.fixture(scope="module")
def words():
    rng = np.random.default_rng(0)
    X = sparse.random_array((3000, 2500), density=0.01, rng=rng).toarray().round(1)
    X[:, [5, 1000, 2400]] = rng.random((3000, 3)) < 0.1
    return X, X[:, [5, 1000, 2400]].sum(axis=1) + 0.3 * rng.normal(size=3000) > 0.5


def test_sparse_and_dense_give_the_planted_columns_and_say_how(all_large, words):
    X, y = words
    thin, full = (AutoSelector(model="linear").fit(table, y) for table in (sparse.csr_array(X), X))
    assert thin.get_support(indices=True).tolist() == [5, 1000, 2400]
    assert thin.order_[:3].tolist() == full.order_[:3].tolist()
    assert sorted(thin.order_) == list(range(2500))
    assert any("shortlisted" in note for note in thin.notes_)
    kept = AutoSelector(5, model="linear", keep=[9], together=[[5, 6]]).fit(sparse.csr_array(X), y)
    assert kept.support_.sum() == 6 and kept.support_[[5, 6, 9, 1000, 2400]].all()


def test_methods_that_need_dense_input_get_the_shortlist(all_large, words):
    X, y = sparse.csr_array(words[0]), words[1]
    fitted = AutoSelector(3, method="orthogonal_forward").fit(X, y)
    assert fitted.get_support(indices=True).tolist() == [5, 1000, 2400]
    assert "2,000 of 2,500" in fitted.notes_[-1]
    found = compare(X, y, methods=["cmim"], k=3, model="naive_bayes")
    assert found.entries[0].score > 0.85 and "lead each fold's shortlist" in found.notes[-1]


def test_no_shortlist_sees_the_test_rows(all_large, rng):
    X, y = rng.normal(size=(450, 2500)), rng.integers(2, size=450)
    result = select(X, y, k=20, model="linear")
    assert result.signal is False
    assert result.score.selected < 0.58 and result.score.all_columns < 0.58


@pytest.mark.parametrize("role", ["groups", "time"])
def test_nor_the_rows_that_give_them_away(all_large, rng, monkeypatch, role):
    seen, labels = [], np.arange(600) // 10
    monkeypatch.setattr("featpick.validation.nested.MOST_ROWS", 100)
    monkeypatch.setattr(
        "featpick.search.reduce.evidence", lambda data: seen.append(data.rows) or np.zeros(2100)
    )
    problem, search = posed(rng.normal(size=(600, 2100)), np.arange(600) % 2, screen=False, **{role: labels})
    folds = OuterFolds(problem)
    search.reduce(folds.training(1))
    tested = labels[folds.problem.data.rows[folds.splits[1].test]]
    assert len(seen[0]) > 100 and not set(labels[seen[0]]) & set(tested)
    assert role == "groups" or labels[seen[0]].max() < tested.min()


@pytest.mark.parametrize("large", [False, True])
def test_a_column_that_matters_only_beside_another_is_found(request, rng, large):
    if large:
        request.getfixturevalue("all_large")
    X = rng.normal(size=(400, 12_000))
    X[:, [3, 9000]] = np.column_stack([np.arange(400) % 2, np.arange(400) // 2 % 2])
    y = np.where(X[:, 3], 1, -1) * (1 + 3 * (X[:, 9000] - 0.5)) + 0.3 * rng.normal(size=400)
    assert AutoSelector(2, model="trees").fit(X, y > 0.5).get_support(indices=True).tolist() == [3, 9000]


def test_rare_words_and_a_rare_class_make_no_false_discoveries(rng):
    X = sparse.random_array((20_000, 5000), density=5e-4, rng=rng)
    log_p = evidence(Dataset.of(X, rng.random(20_000) < 0.01))
    assert count_discoveries(np.exp(np.sort(log_p)), 0.1) == 0


@pytest.mark.parametrize("large", [False, True])
def test_without_a_target_every_family_of_columns_is_kept(request, rng, large):
    if large:
        request.getfixturevalue("all_large")
    family = np.repeat(np.arange(3), [4000, 1500, 500])
    X = rng.normal(size=(180, 3))[:, family] + 0.2 * rng.normal(size=(180, 6000))
    fitted = AutoSelector(3).fit(X)
    assert family[fitted.support_].tolist() == [0, 1, 2]
    assert "2,000" in fitted.notes_[-1]
