import numpy as np

from featpick.kernels.scaling import scale_rows, shift_and_scale, standardise


def standardised(block):
    out = np.empty_like(block)
    standardise(block, out)
    return out


def test_standardising_puts_missing_values_at_the_mean(rng):
    block = rng.exponential(size=(4, 101))
    block[1:, ::5] = np.nan
    centred = np.nan_to_num(block - np.nanmean(block, axis=1, keepdims=True))
    np.testing.assert_allclose(standardised(block), centred / centred.std(axis=1, keepdims=True), atol=1e-12)


def test_a_large_offset_does_not_cancel(rng):
    block = rng.integers(100, size=(2, 101)).astype(float)
    np.testing.assert_allclose(standardised(block + 1e14), standardised(block), atol=1e-12)


def test_constants_become_zero():
    assert not standardised(np.array([[0.1, 0.1, 0.1], [np.nan, 0.7, 0.7], [np.nan] * 3])).any()


def test_a_block_is_shifted_and_scaled_in_place(rng):
    block, centres, factors = rng.normal(size=(3, 9)), rng.normal(size=3), np.arange(3.0)
    block[1, 4] = np.nan
    expected = np.nan_to_num((block - centres[:, None]) * factors[:, None], nan=-7)
    shift_and_scale(block, centres, factors, -7.0)
    np.testing.assert_allclose(block, expected)


def test_rows_are_scaled_before_they_lose_precision(rng):
    rows = rng.normal(size=(9, 5)) + 1e9
    rows[2, 3] = np.nan
    scaled = scale_rows(rows, np.full(5, 1e9), np.arange(5.0))
    np.testing.assert_allclose(scaled, np.nan_to_num((rows - 1e9) * np.arange(5)), rtol=1e-6)
