import numpy as np
import pandas as pd
import pytest

from featpick.data.dataset import Dataset
from featpick.stats.bins import level_codes, mdl_bins, quantile_bins, target_labels, width_bins
from featpick.stats.information import Tables


@pytest.mark.parametrize(
    "bins_of",
    [lambda data: mdl_bins(data)[0], lambda data: quantile_bins(data, 2), lambda data: width_bins(data, 2)],
)
def test_levels_keep_their_codes_and_gaps_get_the_last(bins_of):
    frame = pd.DataFrame({"level": ["a", "b", "c", None] * 20, "number": [0, 9, np.nan, 9] * 20})
    bins = bins_of(Dataset.of(frame, [0, 1, 0, 1] * 20))
    assert bins.sizes.tolist() == [3, 2]
    assert bins.codes[:, :4].tolist() == [[0, 1, 2, 3], [0, 1, 2, 1]]


def test_a_long_table_gets_even_bins_and_keeps_its_rare_values(rng):
    X = np.c_[np.sort(rng.exponential(size=50_000)), np.arange(50_000) == 123]
    bins = quantile_bins(Dataset.of(X), 5)
    assert np.bincount(bins.codes[0]) == pytest.approx(np.full(5, 10_000), rel=0.2)
    assert np.bincount(bins.codes[1]).tolist() == [49_999, 1]


def test_mdl_cuts_the_signal_among_noise_on_a_long_table(rng):
    y = rng.integers(2, size=20_000)
    bins, first_gain = mdl_bins(Dataset.of(rng.normal(size=(20_000, 4)) + np.outer(y, [0, 1, 0, 0.1]), y))
    assert (bins.sizes > 1).tolist() == [False, True, False, True]
    assert first_gain[1] > first_gain[3] > first_gain[0] > 0


def test_rare_levels_are_pooled_only_among_many():
    assert level_codes(np.arange(32.0))[1] == 32
    assert level_codes(np.arange(33.0))[1] == 1
    codes, size = level_codes(np.r_[np.repeat(np.arange(400.0), 5), np.nan])
    assert (size, codes[-1], np.count_nonzero(codes == 254)) == (255, 255, 5 * 146)


def test_a_regression_target_is_cut_at_its_quantiles(rng):
    y = rng.normal(size=600)
    labels, n_labels = target_labels(Dataset.of(y[:, None], y))
    np.testing.assert_array_equal(labels, y.argsort().argsort() // (600 // n_labels))


def test_tables_merge_over_rows(rng):
    data = Dataset.of(rng.normal(size=(90, 3)), rng.integers(2, size=90))
    bins = quantile_bins(data, 4)
    first, second = (
        Tables.count(type(bins)(bins.codes[:, rows].copy(), bins.sizes), data.y[rows], 2)
        for rows in (slice(30), slice(30, None))
    )
    np.testing.assert_array_equal((first + second).counts, Tables.count(bins, data.y, 2).counts)
