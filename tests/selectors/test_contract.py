"""What holds for every entry of the registry: the interface, and each claim of its record."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import featpick
from featpick.data.dataset import Dataset
from featpick.selectors.base import ANY_TASK, Method, Ranking, Selector
from tests.selectors.entries import entries, every_entry, kept, mixed_table, signal_and_noise
from tests.targets.made import censored


@parametrize_with_checks([make() for make in entries().values()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@every_entry
def test_it_is_public_and_documented(make):
    selector = type(make())
    assert getattr(featpick, selector.__name__) is selector
    assert selector.__doc__ and selector.method.summary and selector.method.cost


@every_entry
@pytest.mark.parametrize("task", ANY_TASK)
def test_claimed_tasks(make, task, rng):
    X, y = signal_and_noise(rng)
    y = {
        "classification": y,
        "regression": X[:, 1] + X[:, 3],
        "survival": censored(rng, 2 * (X[:, 1] + X[:, 3])),
        "multilabel": X[:, [1, 3]] > 0,
        "multioutput": X[:, [1, 3]] * [1e6, 1e-6],
        "unsupervised": None,
    }[task]
    if task not in make().method.tasks:
        with pytest.raises(featpick.InputError, match=r"requires y|no meaning"):
            make(2).fit(X, y)
    elif make().method.uses_target:
        assert kept(make(2), X, y) == [1, 3]
    else:
        assert len(kept(make(2), X, y)) == 2


@every_entry
def test_claimed_use_of_the_target(make, rng):
    X = rng.normal(size=(150, 5))
    orders = {tuple(make(2).fit(X, column > 0).order_) for column in X.T[:3]}
    assert (len(orders) > 1) == make().method.uses_target


@every_entry
def test_claimed_sight_of_redundancy(make, rng):
    took_both = []
    for sources in [0, 0, 1, 1], [0, 1, 0, 1], [1, 0, 0, 1], [1, 1, 0, 0]:
        causes = rng.normal(size=(600, 2))
        X = causes[:, sources] + 0.01 * rng.normal(size=(600, 4))
        first, second = kept(make(2), X, causes @ [1, 0.9] > 0)
        took_both.append(sources[first] == sources[second])
    assert (not any(took_both)) == make().method.sees_redundancy


@every_entry
@pytest.mark.parametrize("k", [None, 1, 4])
def test_given_columns_lead_and_are_kept(make, k, rng):
    X, y = mixed_table(rng)
    data = Dataset.of(X.assign(constant=1.0, name=[f"row {i}" for i in range(len(X))]), y)
    for given in [4], [7, 1, 6], list(range(8)):
        ranking = make(k).rank(data, given)
        assert ranking.kept[: len(given)].tolist() == given
        assert sorted(ranking.order) == list(range(8))
        assert k is None or ranking.size == max(k, len(given))


CONDITIONAL = {key: make for key, make in entries().items() if make().method.sees_redundancy} | {
    "recursive_forest": partial(featpick.ForestImportance, recursive=True)
}


@pytest.mark.parametrize("make", CONDITIONAL.values(), ids=list(CONDITIONAL))
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("k", [None, 2])
def test_a_near_copy_of_a_given_column_is_passed_over(make, task, k, rng):
    causes, sources = rng.normal(size=(600, 2)), [0, 1, 0, 1]
    X, y = causes[:, sources] + 0.01 * rng.normal(size=(600, 4)), causes @ [1, 0.9]
    data = Dataset.of(X, y > 0 if task == "classification" else y + 0.3 * rng.normal(size=600))
    for given in range(4):
        first, second = make(k).rank(data, [given]).kept[:2]
        assert first == given
        assert sources[second] != sources[given]


def test_a_subclass_need_not_know_of_given_columns(rng):
    class Backwards(Selector):
        method = Method(key="backwards", title="backwards", summary="The last columns", cost="d")

        def _rank(self, data, k):
            return Ranking(np.arange(data.n_columns)[::-1], np.zeros(data.n_columns), size=2)

    data = Dataset.of(*signal_and_noise(rng))
    assert Backwards().rank(data).kept.tolist() == [4, 3]
    assert Backwards().rank(data, [1, 3]).kept.tolist() == [1, 3, 4]


@every_entry
def test_claimed_sight_of_interactions(make, rng):
    found = []
    for pair in [0, 9], [2, 5], [3, 4], [6, 8], [1, 7]:
        bits = rng.integers(2, size=(400, 10))
        found.append(kept(make(2), bits, bits[:, pair].sum(axis=1) % 2) == pair)
    assert all(found) == make().method.sees_interactions


@every_entry
@pytest.mark.parametrize("shape", [(2600, 30), (60, 2400)], ids=["long", "wide"])
def test_threads_do_not_change_the_answer(make, shape, rng):
    X, y = signal_and_noise(rng, *shape)
    one, two = (make(4, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.order_, two.order_)
    np.testing.assert_array_equal(one.scores_, two.scores_)


@every_entry
def test_threads_can_share_a_selector_and_a_dataset(make, rng):
    X, y = mixed_table(rng)
    selector, data = make(3), Dataset.of(X, y)
    with ThreadPoolExecutor(3) as pool:
        orders = list(pool.map(lambda _: selector.rank(data).order.tolist(), range(3)))
    assert not hasattr(selector, "order_")
    assert orders == 3 * [selector.fit(X, y).order_.tolist()]


def every_order(X, y):
    return {key: make(3, n_jobs=2).fit(X, y).order_.tolist() for key, make in entries().items()}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gives_the_parents_answers(rng):
    X, y = signal_and_noise(rng, 300, 250)
    in_parent = every_order(X, y)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(every_order, (X, y)).get(timeout=300) == in_parent


@every_entry
def test_methods_do_not_disturb_what_they_share(make, rng):
    X, y = mixed_table(rng)
    data = Dataset.of(X, y)
    make(3).rank(data)
    again, fresh = make().rank(data), make().rank(Dataset.of(X, y))
    np.testing.assert_array_equal(again.order, fresh.order)
    np.testing.assert_array_equal(again.scores, fresh.scores)


@every_entry
def test_a_view_gives_the_answer_of_its_own_cells(make, rng):
    X, y = signal_and_noise(rng, 200, 8)
    rows, columns = np.arange(50, 200), [6, 1, 0, 3, 4]
    in_view = make(3).rank(Dataset.of(X, y).take(rows, columns))
    np.testing.assert_array_equal(in_view.order, make(3).fit(X[rows][:, columns], y[rows]).order_)


@every_entry
def test_a_pickle_transforms_alike_and_holds_no_table(make, rng):
    X, y = signal_and_noise(rng, 500)
    fitted = make(2).fit(X, y)
    stored = pickle.dumps(fitted)
    np.testing.assert_array_equal(pickle.loads(stored).transform(X), fitted.transform(X))
    assert len(stored) < X.nbytes / 4


@every_entry
def test_a_grid_search_tunes_k_in_a_pipeline(make, rng):
    pipeline = make_pipeline(make(), LogisticRegression())
    name = pipeline.steps[0][0]
    search = GridSearchCV(pipeline, {f"{name}__k": [1, 1.0]}, cv=2, error_score="raise")
    one, everything = search.fit(*signal_and_noise(rng)).cv_results_["mean_test_score"]
    assert one < everything


@every_entry
def test_every_kind_of_frame_keeps_its_names_and_types(make, rng):
    X, y = mixed_table(rng)
    expected = make(4).fit(X, y)
    names = X.columns[expected.support_].tolist()
    for frame in X, pl.from_pandas(X), pa.Table.from_pandas(X):
        fitted = make(4).fit(frame, y)
        result = fitted.transform(frame)
        assert type(result) is type(frame)
        assert fitted.order_.tolist() == expected.order_.tolist()
        assert fitted.get_feature_names_out().tolist() == names
        assert result.equals(nw.from_native(frame).select(names).to_native())
        assert nw.from_native(result).schema == nw.from_native(frame).select(names).schema


@every_entry
@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output(make, output, kind, rng):
    frame, labels = mixed_table(rng)
    for X, y in signal_and_noise(rng), (frame, labels), (pl.from_pandas(frame), labels):
        selector = make(1.0).set_output(transform=output)
        result = selector.fit_transform(X, y)
        assert isinstance(result, kind)
        assert list(result.columns) == selector.get_feature_names_out().tolist()
        if not isinstance(X, np.ndarray):
            assert nw.from_native(result).schema["flag"] == nw.Boolean
            assert nw.from_native(result).schema["count"] == nw.Int16


@every_entry
def test_sparse_input_gives_the_dense_answer_and_stays_sparse(make, rng):
    X, y = signal_and_noise(rng)
    X = X.clip(min=0)
    dense = make(2).fit(X, y)
    for matrix in sparse.csr_array(X), sparse.coo_matrix(X):
        fitted = make(2).fit(matrix, y)
        np.testing.assert_array_equal(fitted.order_, dense.order_)
        np.testing.assert_array_equal(fitted.transform(matrix).toarray(), dense.transform(X))


@every_entry
def test_the_spelling_and_order_of_levels_do_not_matter(make, rng):
    X, y = mixed_table(rng)
    respelled = X.assign(
        colour=X["colour"].map({"red": "1", "green": "30", "blue": "2"}),
        size=X["size"].cat.reorder_categories(X["size"].cat.categories[::-1]),
    )
    one, other = make(3).fit(X, y), make(3).fit(respelled, y)
    np.testing.assert_array_equal(one.order_, other.order_)
    np.testing.assert_allclose(one.scores_, other.scores_)


@every_entry
@pytest.mark.parametrize("k", [0, -1, 1.5, True, "all"])
def test_a_bad_k_is_refused(make, k, rng):
    with pytest.raises(featpick.InputError, match="k must be"):
        make(k).fit(*signal_and_noise(rng))
