"""Sparse input gives what its dense copy gives, without ever being dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from featpick import MRMR, InputError, profile
from featpick.data import sparse as packing
from featpick.data.dataset import Dataset
from featpick.measures import spectrum
from featpick.memory import capped
from featpick.selectors.registry import registry
from featpick.stats.bins import mdl_bins, quantile_bins, width_bins
from tests.screening.screened import screen

LEAN = [key for key, selector in registry().items() if selector.method.stays_sparse]


@pytest.fixture
def always_packed(monkeypatch):
    monkeypatch.setattr(packing, "FEWEST_PACKED_CELLS", 0)
    monkeypatch.setattr(packing, "MOST_PACKED_DENSITY", 1)


def awkward(n_rows, task, gaps, n_columns=40):
    """Columns of every density and sign, counts, a constant, an empty column and a far one."""
    rng = np.random.default_rng(n_rows)
    X = rng.normal(size=(n_rows, n_columns)) * (
        rng.random((n_rows, n_columns)) < np.geomspace(0.9, 0.03, n_columns)
    )
    X[:, 1::3] = np.abs(X[:, 1::3] * 3).round()
    X[:, 2::6] = -np.abs(X[:, 2::6])
    X[:, 5], X[:, 6], X[:, 9] = 0, 0.1, 1e9 + rng.normal(size=n_rows)
    y = X[:, 0] + X[:, 4] + X[:, 2] + 3 * X[:, 21] + (X[:, 9] - 1e9) + 0.3 * rng.normal(size=n_rows)
    if gaps:
        X[:, ::2][rng.random(X[:, ::2].shape) < 0.05] = np.nan
        X[:, 8] = np.nan
    return X, y if task == "regression" else np.digitize(y, [0, 2])


CASES = [(300, "classification", False), (2500, "classification", True), (2500, "regression", True)]


def test_blocks_of_any_rows_in_any_order(rng):
    X = awkward(50, "regression", True)[0]
    source, columns = Dataset.of(sparse.csr_array(X)).table.source, np.array([7, 0, 5, 7])
    for rows in (np.arange(50), np.arange(20, 30), rng.integers(50, size=80), np.arange(0)):
        np.testing.assert_array_equal(source.by_row(rows, columns), X[rows][:, columns])
        np.testing.assert_array_equal(source.by_column(rows, columns), X[rows][:, columns].T)


@pytest.mark.parametrize("case", CASES)
def test_bins_equal_the_dense_ones_also_on_a_view(always_packed, rng, case):
    X, y = awkward(*case)
    rows, columns = rng.integers(len(X), size=len(X)), rng.permutation(40)
    thin, full = (Dataset.of(table, y).take(rows, columns) for table in (sparse.csr_array(X), X))
    for bins in (lambda d: mdl_bins(d)[0], lambda d: quantile_bins(d, 4), lambda d: width_bins(d, 10, True)):
        np.testing.assert_array_equal(bins(thin).codes, bins(full).codes)
        np.testing.assert_array_equal(bins(thin).highest(), bins(full).highest())
    np.testing.assert_allclose(mdl_bins(thin)[1], mdl_bins(full)[1], rtol=1e-12)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("k", [None, 8])
@pytest.mark.parametrize("key", [*LEAN, "correlation"])
def test_methods_equal_their_dense_results(always_packed, key, k, case):
    X, y = awkward(*case)
    build = (lambda k: MRMR(k, form="correlation")) if key == "correlation" else registry()[key]
    thin, full = build(k).fit(sparse.csr_array(X), y), build(k).fit(X, y)
    np.testing.assert_allclose(thin.scores_, full.scores_, rtol=1e-6, atol=1e-9)
    np.testing.assert_array_equal(thin.order_, full.order_)
    np.testing.assert_array_equal(thin.support_, full.support_)


@pytest.mark.parametrize(
    ("shape", "gaps", "correlation"),
    [((400, 40), True, "spearman"), ((500, 300), False, "pearson"), ((200, 300), True, "pearson")],
)
def test_the_profile_equals_the_dense_one(always_packed, monkeypatch, shape, gaps, correlation):
    monkeypatch.setattr(spectrum, "MOST_EXACT_SIDE", 100)
    X, y = awkward(shape[0], "classification", gaps, shape[1])
    thin, full = (profile(table, y, correlation=correlation) for table in (sparse.csr_array(X), X))
    for found, wanted in zip(thin.figures, full.figures, strict=True):
        assert found.value == (
            pytest.approx(wanted.value, rel=1e-4) if isinstance(wanted.value, float) else wanted.value
        ), found.key
    for name in ("skewness", "kurtosis", "entropy", "su", "partner_strength"):
        np.testing.assert_allclose(thin.columns[name], full.columns[name], rtol=1e-5)


def test_screening_finds_the_leak_the_code_and_the_copied_rows(always_packed, monkeypatch):
    monkeypatch.setattr(packing, "MOST_WHOLE_CELLS", 0)
    X, y = awkward(600, "classification", False, 400)
    X[:, 399], X[:30, 0] = y, -999
    X, y = np.vstack([X, X[:100]]), np.append(y, y[:100])
    thin, full = (screen(Dataset.of(table, y)) for table in (sparse.csr_array(X), X))
    assert thin.set_aside == full.set_aside
    assert (thin.set_aside[399].kind, thin.missing_codes[0]) == ("leak", (-999,))
    np.testing.assert_array_equal(thin.data.block(slice(1)), full.data.block(slice(1)))
    np.testing.assert_array_equal(thin.data.groups, full.data.groups)
    assert len(set(thin.data.groups)) == 600


@pytest.fixture(scope="module")
def large():
    X = sparse.random_array((40_000, 5000), density=2e-4, rng=0, format="lil")
    y = np.arange(40_000) % 2
    X[1:4000:2, 77] = 1
    return X.tocsr(), y


@pytest.mark.parametrize("key", LEAN)
def test_lean_methods_hold_far_less_than_a_byte_a_cell(large, key):
    registry()[key](3).fit(large[0][:1000], large[1][:1000])  # Compiling takes memory too.
    tracemalloc.start()
    fitted = registry()[key](3).fit(*large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 5000 / 4
    assert fitted.order_[0] == 77 or not fitted.method.uses_target


@pytest.mark.parametrize("key", sorted(set(registry()) - {*LEAN, "random_subset"}))
def test_the_other_methods_refuse_with_the_memory_that_they_would_need(large, key):
    with capped("40MiB"), pytest.raises(InputError, match=r"needs about [\d.]+ [MG]iB .* cap is 40 MiB"):
        registry()[key](3).fit(*large)
