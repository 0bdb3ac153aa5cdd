import numpy as np
import pytest

from featpick.data.sources import read_only
from featpick.kernels.layout import count_nonfinite, gather, gather_transposed


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (32, 8), (77, 19)])
def test_gathering_equals_indexing(rng, dtype, shape):
    values = read_only(rng.normal(size=(50, 30)).astype(dtype))
    outer, inner = rng.integers(50, size=shape[0]), rng.integers(30, size=shape[1])
    expected = values[outer][:, inner].astype(np.float64)
    np.testing.assert_array_equal(gather(values, outer, inner), expected, strict=True)
    np.testing.assert_array_equal(gather_transposed(values, outer, inner), expected.T, strict=True)
    run = np.arange(shape[1]) + 4
    np.testing.assert_array_equal(gather(values, outer, run), values[outer][:, run])


def test_nonfinite_cells_are_counted(rng):
    cells = read_only(rng.choice([1e308, 0, np.nan, np.inf, -np.inf], 999))
    assert count_nonfinite(cells) == np.count_nonzero(~np.isfinite(cells))
