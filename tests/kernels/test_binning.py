import numpy as np
import pytest

from featpick.kernels.binning import apply_cuts, equal_width_codes, quantile_cuts


def quantile_codes(values, n_bins):
    block = np.array([values], float)
    sizes, codes = np.empty(1, np.int64), np.empty(block.shape, np.uint8)
    apply_cuts(block, quantile_cuts(np.sort(block), n_bins, sizes, 0), sizes, codes)
    return codes[0]


def test_cuts_are_applied_like_a_binary_search(rng):
    block = rng.integers(10, size=(3, 5000)).astype(float)
    block[:, ::7] = np.nan
    cuts, sizes, codes = (
        np.tile([2.0, 4.5, 7.0], (3, 1)),
        np.array([1, 2, 4]),
        np.empty(block.shape, np.uint8),
    )
    apply_cuts(block, cuts, sizes, codes)
    for values, size, found in zip(block, sizes, codes, strict=True):
        expected = np.where(np.isnan(values), size, np.searchsorted(cuts[0, : size - 1], values))
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("padded", [False, True])
def test_equal_width_follows_the_edges(rng, padded):
    values = rng.normal(size=5000)
    block = np.array([np.r_[values, np.nan], np.r_[np.ones(5000), np.nan], np.full(5001, np.nan)])
    sizes, codes = np.empty(3, np.int64), np.empty(block.shape, np.uint8)
    equal_width_codes(block, 7, sizes, codes, padded)
    low = values.min() - padded * np.ptp(values) / 1000
    edges = np.linspace(low, values.max() + padded * (values.max() - low) / 1000, 8)
    np.testing.assert_array_equal(codes[0], np.r_[np.digitize(values, edges[1:-1]), 7])
    assert sizes.tolist() == [7, 1, 1]
    np.testing.assert_array_equal(codes[1:], np.isnan(block[1:]))


def test_quantile_bins_of_distinct_values_follow_the_ranks(rng):
    values = rng.normal(size=120)
    np.testing.assert_array_equal(quantile_codes(values, 6), values.argsort().argsort() // 20)


def test_a_heavy_value_leaves_the_other_bins_to_the_rest():
    assert np.bincount(quantile_codes([0] * 90 + list(range(1, 10)), 4)).tolist() == [90, 3, 3, 3]


def test_few_values_are_a_bin_each():
    assert quantile_codes([5] * 50 + [1, 9, np.nan], 3).tolist() == [1] * 50 + [0, 2, 3]


def test_neighbouring_floats_are_told_apart():
    low = np.nextafter(1, 2)
    assert quantile_codes([low, np.nextafter(low, 2)], 2).tolist() == [0, 1]
