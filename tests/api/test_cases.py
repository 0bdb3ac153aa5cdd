"""Inputs that break other selectors, each with its right answer."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from featpick import AutoSelector, InputError, select
from featpick.validation.splits import Splitter
from tests.models.problems import planted


def kept(X, y, **options):
    return AutoSelector(**options).fit(X, y).get_support(indices=True).tolist()


def statuses(result):
    return dict(result.columns["name", "status"].rows())


def test_a_long_constant_column_is_set_aside(rng):
    y = np.arange(200_000) < 100
    selector = AutoSelector(1, model="linear").fit(
        np.column_stack([np.ones(len(y)), y + rng.normal(size=len(y))]), y
    )
    assert selector.support_.tolist() == [False, True]
    assert "x0" in selector.set_aside_


def test_types_and_units_do_not_matter(rng):
    X, y = planted(rng, 2)
    X = np.round(X * 20)
    variants = [X.astype(int), X.astype(np.float32), X * 1e6 + 5, (X + 10_000).astype(np.float32)]
    assert [kept(variant, y, k=4) for variant in variants] == [kept(X, y, k=4)] * 4


def test_regression_is_inferred_and_the_exact_column_wins(rng):
    X = rng.normal(size=(50, 3))
    result = select(X, 3 * X[:, 0])
    assert (result.task, result.selected, result.signal) == ("regression", ["x0"], True)


@pytest.mark.parametrize("model", ["auto", "naive_bayes", "linear", "trees", "knn"])
def test_about_two_are_kept_of_two_signals_and_forty_of_noise(rng, model):
    X = rng.normal(size=(500, 42))
    found = kept(X, X[:, 5] + X[:, 9] + 0.5 * rng.normal(size=500) > 0, model=model)
    assert {5, 9} <= set(found)
    assert len(found) <= 3


@pytest.mark.parametrize("screen", [True, False])
def test_a_noisy_predictor_beats_identifiers(rng, screen):
    y = rng.integers(2, size=300)
    ids = rng.permutation(10**6)[:300]
    frame = pl.DataFrame(
        {"a": ids, "b": [f"k{i}" for i in ids[::-1]], "true": y + 1.5 * rng.normal(size=300)}
    )
    assert kept(frame, y, k=1, screen=screen) == [2]


def test_every_row_is_used_when_each_has_a_gap(rng):
    X, y = planted(rng, 2, 400, 20)
    X[np.arange(400), np.arange(400) % 20] = np.nan
    result = select(X, y, k=3, model="linear")
    assert (result.rows, sorted(result.selected)) == (400, ["x0", "x1", "x2"])


def test_order_and_names_of_columns_do_not_matter(rng):
    X, y = planted(rng, 0, 400)
    X[:, 3] = X[:, 0] - X[:, 1]
    order = rng.permutation(8)
    assert sorted(order[kept(X[:, order], y, k=2)]) == kept(X, y, k=2) == [2, 3]


def test_of_identical_columns_the_first_is_kept_and_the_twin_named(rng):
    X, y = planted(rng, 2)
    X[:, 6] = X[:, 0]
    result = select(X, y, k=3, model="linear")
    assert "x0" in result.selected
    assert result.columns.row(6, named=True)["stand_in"] == "x0"


@pytest.mark.parametrize("k", [5, 9])
def test_k_may_reach_or_pass_the_number_of_columns(rng, k):
    assert kept(*planted(rng, 2, n_columns=5), k=k) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_target_among_the_columns_is_never_selected(rng, n_classes):
    X, y = planted(rng, n_classes)
    frame = pl.DataFrame(X).insert_column(3, pl.Series("outcome", y))
    assert "outcome" not in statuses(select(frame, "outcome", k=2, model="linear"))
    assert statuses(select(frame, y, k=2, model="linear"))["outcome"] == "set_aside"


def test_a_date_is_used_and_free_text_set_aside(rng):
    days = rng.integers(1000, size=200)
    words = rng.choice(["the", "patient", "was", "seen", "again", "today", "late"], size=(200, 8))
    frame = pd.DataFrame(
        {
            "when": np.datetime64("2020-01-01") + days,
            "remark": list(map(" ".join, words)),
            "x": rng.random(200),
        }
    )
    found = statuses(select(frame, days + 200 * rng.normal(size=200) > 500, k=1, model="linear"))
    assert found == {"when": "kept", "remark": "set_aside", "x": "dropped"}


def test_a_nan_an_infinity_and_a_missing_label_are_reported(rng):
    X, y = planted(rng, 0)
    X[0, 0], X[1, 1], y[2] = np.nan, np.inf, np.nan
    result = select(X, y, k=3, model="linear")
    assert result.rows == 239
    assert all(
        words in " ".join(result.notes) for words in ("target is missing", "Infinite", "missing cells")
    )


@pytest.mark.parametrize("k", [2, "auto"])
@pytest.mark.parametrize("seed", range(3))
def test_xor_is_found(k, seed):
    X = np.random.default_rng(seed).integers(2, size=(400, 10))
    assert kept(X, X[:, 4] ^ X[:, 7], k=k) == [4, 7]


def test_wide_noise_has_no_signal(rng):
    result = select(rng.normal(size=(60, 2000)), rng.integers(2, size=60))
    assert (result.signal, result.selected) == (False, [])
    assert 0.25 < result.score.selected < 0.7
    assert set(result.columns["status"]) == {"dropped"}
    assert result.selector.support_.any()


def test_no_subject_sits_on_both_sides_of_any_split(rng, monkeypatch):
    subject = np.arange(40).repeat(5)
    X = rng.normal(size=(40, 20))[subject] + 0.01 * rng.normal(size=(200, 20))
    shared, split = [], Splitter.split

    def watch(self, data, *counts):
        splits = split(self, data, *counts)
        shared.extend(
            set(subject[data.rows[train]]) & set(subject[data.rows[test]]) for train, test in splits
        )
        return splits

    monkeypatch.setattr(Splitter, "split", watch)
    assert select(X, rng.integers(2, size=40)[subject], groups=subject).signal is False
    assert len(shared) > 50
    assert not any(shared)


def test_oversampled_noise_has_no_signal(rng):
    rows = np.concatenate([np.arange(200), rng.integers(20, size=160)])
    assert select(rng.normal(size=(200, 10))[rows], rows < 20, model="trees", k=3).signal is False


def test_rare_positives_get_a_fitting_metric_and_no_constant_or_id(rng):
    y = np.arange(600) < 30
    frame = pl.DataFrame({"id": np.arange(600), "one": np.ones(600), "x": 2 * y + rng.normal(size=600)})
    result = select(frame, y, k=3, model="linear")
    assert (result.score.metric, result.selected) == ("roc_auc", ["x"])


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (np.eye(4), [1, 1, 1, 1], "one class"),
        (np.ones((1, 3)), [1], "one row"),
        (np.ones((0, 3)), [], "no rows"),
        (np.ones((20, 2)), [0, 1] * 10, "No usable column"),
        (pl.DataFrame({"age": [1, 2], "sick": [0, 1]}), "sik", "Did you mean 'sick'"),
    ],
)
def test_bad_input_names_its_cause(X, y, cause):
    with pytest.raises(InputError, match=cause):
        select(X, y)


@pytest.mark.parametrize("model", ["auto", "naive_bayes", "knn"])
def test_a_class_of_one_row_gives_a_sound_result(rng, model):
    X, y = planted(rng, 2)
    y[0] = 2
    result = select(X, y, k=3, model=model)
    assert {"x0", "x1"} <= set(result.selected)


@pytest.mark.parametrize("n_rows", [4, 7])
@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_handful_of_rows_claims_nothing(rng, n_rows, n_classes):
    result = select(rng.normal(size=(n_rows, 3)), np.arange(n_rows) % 2 if n_classes else rng.random(n_rows))
    assert result.signal is False
    json.dumps(result.to_dict(), allow_nan=False)


def test_names_come_back_unchanged(rng):
    X, y = planted(rng, 0, n_columns=5)
    names = ["=a b", "<b>é</b>", "status", "[/b]", "name"]
    result = select(pd.DataFrame(X, columns=names), y, k=3, model="linear")
    assert (set(result.selected), result.columns["name"].to_list()) == (set(names[:3]), names)
