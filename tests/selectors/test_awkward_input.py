"""Inputs that break other selectors, put to every entry of the registry."""

import numpy as np
import pandas as pd
import pytest

from featpick import InfoGain, InputError
from tests.selectors.entries import entries_where, every_entry, every_supervised, kept, signal_and_noise

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_a_long_constant_has_no_information():
    y = np.arange(200_000) < 100
    entropy = -(0.0005 * np.log2(0.0005) + 0.9995 * np.log2(0.9995))
    assert InfoGain().fit(np.c_[np.ones(200_000), y], y).scores_ == pytest.approx([0, entropy])


@every_entry
def test_storage_and_units_do_not_matter(make, rng):
    X, y = signal_and_noise(rng)
    X = (X * 1000).round()
    expected = make(2).fit(X, y)
    for same in X.astype(np.int32), X.astype(np.float32), np.asfortranarray(X), X * [1e-9, 2.54, 1, 1e9, 0.1]:
        fitted = make(2).fit(same, y)
        np.testing.assert_array_equal(fitted.support_, expected.support_)
        np.testing.assert_allclose(fitted.scores_, expected.scores_, rtol=1e-5, atol=1e-6)


@every_entry
def test_an_offset_in_float32_does_not_cancel(make, rng):
    X, y = signal_and_noise(rng)
    X = (X + 10_000).astype(np.float32)
    expected = make(2).fit(X.astype(float) - 10_000, y).scores_
    np.testing.assert_allclose(make(2).fit(X, y).scores_, expected, rtol=1e-5, atol=1e-6)


@every_supervised
def test_regression_is_inferred(make, rng):
    X = rng.normal(size=(50, 3))
    fitted = make(1).fit(X, 3 * X[:, 0])
    assert (fitted.task_, fitted.order_[0]) == ("regression", 0)


@every_supervised
def test_the_own_stop_keeps_the_signal_and_little_else(make, rng):
    columns = kept(make(), *signal_and_noise(rng, 500, 42))
    assert {1, 3} <= set(columns)
    assert len(columns) <= 5


@every_supervised
@pytest.mark.parametrize("n_rows", [30, 300])
def test_an_identifier_loses_to_a_noisy_predictor(make, n_rows, rng):
    y, numbers = np.arange(n_rows) % 2, rng.permutation(n_rows)
    X = pd.DataFrame(
        {"number": numbers, "text": numbers.astype(str), "real": 2 * y + rng.normal(size=n_rows)}
    )
    assert kept(make(1), X, y) == [2]


@every_supervised
def test_a_many_level_column_has_no_unfair_lead(make, rng):
    y = np.arange(300) % 2
    X = pd.DataFrame(
        {"levels": rng.integers(60, size=300).astype(str), "real": 0.9 * y + rng.normal(size=300)}
    )
    assert kept(make(1), X, y) == [1]


@every_supervised
def test_scattered_gaps_lose_no_row(make, rng):
    X, y = signal_and_noise(rng, 400, 20)
    X[np.arange(400), np.arange(400) % 20] = np.nan
    assert kept(make(2), X, y) == [1, 3]


@every_supervised
def test_the_order_of_columns_does_not_matter(make, rng):
    X, y = signal_and_noise(rng, 400)
    X[:, 2] = X[:, 1] + 0.5 * X[:, 3] + 0.01 * X[:, 2]  # An exact sum would tie its parts.
    shuffle = np.array([4, 2, 0, 3, 1])
    assert set(shuffle[kept(make(2), X[:, shuffle], y)]) == set(kept(make(2), X, y))


@entries_where(lambda method: method.key != "random_subset")
def test_the_first_of_two_identical_columns_leads(make, rng):
    X, y = signal_and_noise(rng)
    order = make(3).fit(X[:, [0, 1, 2, 3, 1, 4, 3]], y).order_.tolist()
    assert order.index(1) < order.index(4)
    assert order.index(3) < order.index(6)


@every_entry
@pytest.mark.parametrize(("k", "size"), [(1, 1), (0.5, 3), (5, 5), (9, 5)])
def test_mask_order_and_transform_agree(make, k, size, rng):
    X, y = signal_and_noise(rng)
    fitted = make(k).fit(X, y)
    assert sorted(fitted.order_) == list(range(5))
    assert fitted.scores_.shape == (5,)
    np.testing.assert_array_equal(fitted.transform(X), X[:, np.sort(fitted.order_[:size])])


@every_supervised
def test_dates_are_used_and_free_text_is_not(make, rng):
    X, y = signal_and_noise(rng)
    frame = pd.DataFrame({"note": [f"called on day {i}" for i in range(200)], "lists": [[1]] * 200})
    frame["number"], frame["date"] = X[:, 1], pd.Timestamp("2020-01-01") + pd.to_timedelta(X[:, 3], "W")
    assert kept(make(2), frame, y) == [2, 3]


@every_supervised
def test_gaps_infinities_and_missing_labels_are_reported(make, rng):
    X, y = signal_and_noise(rng)
    X[0, 1], X[1, 3], y = np.nan, np.inf, np.r_[y[:-1], np.nan]
    fitted = make(2).fit(X, y)
    assert fitted.get_support(indices=True).tolist() == [1, 3]
    assert all(
        cause in " ".join(fitted.notes_) for cause in ("target is missing", "Infinite", "missing cells")
    )
    assert np.isinf(X[1, 3])


@entries_where(lambda method: method.key != "random_subset")
def test_constants_and_identifiers_come_last_with_few_positives(make, rng):
    X, _ = signal_and_noise(rng, 400, 4)
    frame = pd.DataFrame({"constant": 0.1, "id": np.arange(400).astype(str), "empty": np.nan})
    frame[list("abcd")] = X
    assert kept(make(4), frame, X[:, 1] > 1.645) == [3, 4, 5, 6]


@every_entry
@pytest.mark.parametrize("cell", [0.1, np.nan])
def test_a_table_of_constants_still_gives_a_column(make, cell):
    assert len(kept(make(), np.full((20, 3), cell), np.arange(20) % 2)) >= 1


@every_supervised
def test_a_class_of_one_row_does_no_harm(make, rng):
    X, y = signal_and_noise(rng)
    y[0] = 2
    assert kept(make(2), X, y) == [1, 3]


@every_supervised
@pytest.mark.parametrize(("n_rows", "message"), [(0, "no rows"), (1, "one row"), (9, "one class")])
def test_too_little_to_learn_from_is_named(make, n_rows, message, rng):
    with pytest.raises(InputError, match=message):
        make().fit(rng.normal(size=(n_rows, 3)), np.ones(n_rows))


@every_entry
def test_names_come_back_unchanged(make, rng):
    X, y = signal_and_noise(rng)
    frame = pd.DataFrame(X, columns=[" a b ", "größe", "<b>[red]", "=1+1", "^target.*$"])
    assert list(make(5).fit(frame, y).transform(frame).columns) == list(frame.columns)
