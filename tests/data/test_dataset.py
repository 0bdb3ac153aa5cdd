import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featpick import InputError
from featpick.data.dataset import Dataset, shared
from featpick.stats.design import design

X, y = np.arange(24.0).reshape(6, 4), np.array([0, 1, 0, 1, 0, 1])


@pytest.mark.parametrize("store", [np.array, np.asfortranarray, np.float32, sparse.csr_array, pd.DataFrame])
def test_views_of_views_hand_out_the_right_cells(store):
    view = Dataset.of(store(X), y).take([5, 0, 2, 3], [3, 1, 0]).take([0, 2], [0, 2])
    expected = X[[5, 2]][:, [3, 0]]
    np.testing.assert_array_equal(view.row_block(), expected, strict=True)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(view)).block(), expected.T, strict=True)
    assert view.y.tolist() == [1, 0]


def test_a_block_is_a_copy():
    Dataset.of(X, y).block()[:] = -1
    assert X.min() == 0


def test_rows_without_target_or_weight_leave_with_their_group_and_time():
    data = Dataset.of(
        X, [0, 1, None, 1, 0, 1], groups=list("aabbcc"), time=range(6), weights=[2, 2, 2, 0, 2, 2]
    )
    assert data.rows.tolist() == data.time.tolist() == [0, 1, 4, 5]
    assert (data.groups.tolist(), data.weights.tolist()) == ([0, 0, 2, 2], [1, 1, 1, 1])
    assert "target is missing: 1" in data.notes[0]


def test_a_view_shares_no_statistic_with_its_parent():
    calls = []

    @shared
    def total(data, power):
        calls.append(power)
        return (data.y**power).sum()

    data = Dataset.of(X, y)
    assert [total(data, 1), total(data, 1), total(data, 2), total(data.take([0, 1]), 1)] == [3, 3, 3, 1]
    assert calls == [1, 2, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1, 2]}, "6 rows but groups has 2"),
        ({"time": list("abcdef")}, "dates or numbers"),
        ({"time": [1, 2, 3, 4, 5, None]}, "missing in 1"),
        ({"weights": [1, 1, 1, 1, 1, -1]}, "negative"),
        ({"weights": np.zeros(6)}, "zero"),
    ],
)
def test_bad_companions_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Dataset.of(X, y, **options)


def test_the_design_has_a_standardised_term_for_each_level():
    standard = design(
        Dataset.of(pd.DataFrame({"three": list("abcabc"), "x": X[:, 0], "two": list("aabbbb")}))
    )
    assert standard.owners.tolist() == [0, 0, 0, 1, 2]
    assert standard.columns_of([2, 0]).tolist() == [4, 0, 1, 2]
    np.testing.assert_allclose(standard.matrix.mean(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(standard.matrix.std(axis=1), 1)
