import json
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

from featpick.data.dataset import Dataset
from featpick.errors import InputError
from featpick.io.reading import read_table
from featpick.kernels.neighbours import nearest
from featpick.selectors.relief import MultiSURF, ReliefF


def differences(data, row):
    """Each row's differences from one row, column by column."""
    cells = data.row_block()
    low, high = np.nanmin(cells, axis=0), np.nanmax(cells, axis=0)
    z = (cells - low) / np.where(high > low, high - low, 1)
    known = np.fmax(z, z[row])
    gap = np.isnan(z + z[row])
    numeric = np.where(gap, np.nan_to_num(np.maximum(known, 1 - known), nan=1), np.abs(z - z[row]))
    nominal = np.where(gap, 1 - 1 / np.maximum(data.n_levels, 1), cells != cells[row])
    return np.where(data.n_levels > 0, nominal, numeric)


def by_distance(apart, row):
    order = np.argsort(apart.sum(axis=1).round(9), kind="stable")
    return order[order != row]


def plain_relieff(data, count=10):
    """Return the scores, and for each column the most that another choice among tied rows could change."""
    scores, slack = np.zeros((2, data.n_columns))
    priors = np.bincount(data.y) / data.n_rows
    for row, own in enumerate(data.y):
        apart = differences(data, row)
        order = by_distance(apart, row)
        for label in np.unique(data.y[order]):
            ranked = apart[order[data.y[order] == label]]
            weight = -1 if label == own else priors[label] / (1 - priors[own])
            scores += weight * ranked[:count].mean(axis=0)
            tied = np.isclose(ranked.sum(axis=1), ranked[:count][-1].sum(), rtol=0, atol=1e-9)
            if tied[count:].any():
                slack += abs(weight) * np.ptp(ranked[tied], axis=0) * tied[:count].sum() / count
    return scores / data.n_rows, slack / data.n_rows


def plain_rrelieff(data, count=10):
    target_differs, column_differs, both_differ = 0, 0, 0
    for row in range(data.n_rows):
        apart = differences(data, row)
        for other in by_distance(apart, row)[:count]:
            step = abs(data.y[row] - data.y[other]) / np.ptp(data.y)
            target_differs += step / count
            column_differs += apart[other] / count
            both_differ += step * apart[other] / count
    return both_differ / target_differs - (column_differs - both_differ) / (data.n_rows - target_differs)


def plain_multisurf(data):
    scores = np.zeros(data.n_columns)
    for row in range(data.n_rows):
        apart, y = np.delete(differences(data, row), row, axis=0), np.delete(data.y, row)
        distances = apart.sum(axis=1)
        near = distances < distances.mean() - distances.std() / 2
        hit = np.abs(y - data.y[row]) < (data.y.std() if data.task == "regression" else 0.5)
        for sign, rows in ((-1, near & hit), (1, near & ~hit)):
            if rows.any():
                scores += sign * apart[rows].mean(axis=0)
    return scores / data.n_rows


def messy_table(rng, n_rows, n_numeric):
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_numeric))).add_prefix("x")
    frame["gappy"] = np.where(rng.random(n_rows) < 0.2, np.nan, rng.random(n_rows))
    frame["colour"] = rng.choice(["red", "green", "blue", None], n_rows)
    frame["flag"] = rng.choice(["yes", "no"], n_rows)
    frame["gappy flag"] = rng.choice(["yes", "no", None], n_rows)
    frame["constant"] = 3.0
    return frame


SHAPES = [(7, 2), (203, 17), (41, 1100)]


@pytest.mark.parametrize(("n_rows", "n_numeric"), SHAPES)
def test_classes_agree_with_the_plain_versions(rng, n_rows, n_numeric):
    y = np.r_[2, 0, 1, rng.integers(2, size=n_rows - 3)]
    data = Dataset.of(messy_table(rng, n_rows, n_numeric), y, task="classification")
    np.testing.assert_allclose(ReliefF().rank(data).scores, plain_relieff(data)[0], atol=2e-6)
    np.testing.assert_allclose(MultiSURF().rank(data).scores, plain_multisurf(data), atol=2e-6)


@pytest.mark.parametrize(("n_rows", "n_numeric"), SHAPES)
def test_regression_agrees_with_the_plain_versions(rng, n_rows, n_numeric):
    data = Dataset.of(messy_table(rng, n_rows, n_numeric), rng.normal(size=n_rows))
    np.testing.assert_allclose(ReliefF(n_neighbors=5).rank(data).scores, plain_rrelieff(data, 5), atol=2e-6)
    np.testing.assert_allclose(MultiSURF().rank(data).scores, plain_multisurf(data), atol=2e-6)


def test_the_earlier_row_wins_a_tie_in_any_units(rng):
    grades, y = rng.integers(4, size=(200, 5)), rng.integers(3, size=200)
    expected, slack = plain_relieff(Dataset.of(grades, y))
    assert slack.min() > 0.01
    for X in (grades, grades * 0.1 + 7, (grades / 3).astype(np.float32)):
        np.testing.assert_allclose(ReliefF().fit(X, y).scores_, expected, atol=1e-6)


@pytest.mark.parametrize("count", [1, 10, 32, 70])
def test_nearest_is_a_stable_sort(rng, count):
    distances, bounds = rng.integers(60, size=(5, 500)).astype(float), np.array([0, 3, 100, 500])
    anchors = np.array([0, 2, 50, 100, 499])
    found = nearest(distances.copy(), anchors, bounds, count)
    for a, anchor in enumerate(anchors):
        order = np.argsort(distances[a], kind="stable")
        for run in range(3):
            expected = [i for i in order if bounds[run] <= i < bounds[run + 1] and i != anchor]
            assert found[a, run].tolist() == (expected + [-1] * count)[:count]


def weka_table(shared, name):
    reference = json.loads((shared / "weka" / f"{name}.json").read_text())
    path = shared / "weka" / reference["table"]
    frame = pl.read_parquet(path) if path.suffix == ".parquet" else read_table(path)
    return Dataset.of(frame[:, :-1], frame[:, -1]), np.array(reference["relieff"])


@pytest.mark.parametrize("name", ["diabetes", "glass", "hepatitis", "labor", "segment-test", "sonar", "wdbc"])
def test_equals_weka_where_no_neighbours_tie(shared, name):
    data, expected = weka_table(shared, name)
    np.testing.assert_allclose(ReliefF().rank(data).scores, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["ionosphere", "iris", "soybean", "vote"])
def test_differs_from_weka_by_no_more_than_ties_allow(shared, name):
    data, expected = weka_table(shared, name)
    errors = np.abs(ReliefF().rank(data).scores - expected)
    assert (errors <= plain_relieff(data)[1] + 1e-6).all()
    assert errors.max() < 0.01


def test_equals_weka_without_the_columns_that_it_takes_for_constants(shared):
    data, expected = weka_table(shared, "lsvt")
    seen = np.flatnonzero(np.ptp(data.block(), axis=1) >= 1e-6)
    assert not np.delete(expected, seen).any()
    np.testing.assert_allclose(ReliefF().rank(data.take(columns=seen)).scores, expected[seen], atol=1e-6)


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_finds_a_pair_that_matters_only_together(rng, selector, task):
    X = rng.uniform(-1, 1, size=(600, 12))
    product = X[:, 4] * X[:, 9]
    y = product > 0 if task == "classification" else product
    assert selector().fit(X, y).get_support(indices=True).tolist() == [4, 9]


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
def test_a_small_class_does_not_make_noise_look_useful(rng, selector):
    X = rng.normal(size=(800, 40))
    kept = selector().fit(X, X[:, 0] + X[:, 1] > 2.3).support_
    assert kept[:2].all()
    assert kept.sum() <= 4


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
def test_copies_of_a_strong_column_both_lead(rng, selector):
    X = rng.normal(size=(600, 10))
    X[:, 6] = X[:, 2]
    fitted = selector().fit(X, X[:, 2] + 0.4 * X[:, 0] > 0)
    assert fitted.order_[:3].tolist() == [2, 6, 0]
    assert fitted.scores_[2] == fitted.scores_[6]


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
def test_a_sample_follows_its_seed_and_finds_the_signal(rng, selector):
    X = rng.normal(size=(3000, 8))
    y = X[:, 5] > 0.5
    first, again, other = (selector(n_samples=200, random_state=seed).fit(X, y) for seed in (1, 1, 2))
    everyone = selector(n_samples=None).fit(X, y)
    assert first.scores_.tolist() == again.scores_.tolist() != other.scores_.tolist()
    assert first.order_[0] == everyone.order_[0] == 5
    np.testing.assert_allclose(first.scores_, everyone.scores_, atol=0.03)


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
def test_holds_no_matrix_of_all_rows(rng, selector):
    X, y = rng.normal(size=(8000, 3)), rng.integers(2, size=8000)
    selector().fit(X[:50], y[:50])
    tracemalloc.start()
    selector(n_samples=None, n_jobs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 / 4


@pytest.mark.parametrize("options", [{"n_neighbors": 0}, {"n_samples": 0.5}, {"n_samples": 0}])
def test_bad_options_are_named(rng, options):
    with pytest.raises(InputError, match=next(iter(options))):
        ReliefF(**options).fit(rng.normal(size=(20, 3)), np.arange(20) % 2)


def test_multisurf_keeps_columns_so_strong_that_no_miss_is_near(rng):
    X, y = rng.normal(size=(200, 20)), np.arange(200) % 2
    X[:, :10] += 3 * y[:, None]
    assert MultiSURF().fit(X, y).get_support(indices=True).tolist() == list(range(10))


@pytest.mark.parametrize("width", [2, 4, 8])
def test_a_strong_flag_does_not_make_noise_look_useful(rng, width):
    X, y = rng.normal(size=(500, width)), rng.integers(2, size=500)
    X[:, 1] = y ^ (rng.random(500) < 0.1)
    kept = ReliefF().fit(X, y).support_
    assert kept[1]
    assert kept.sum() <= 1 + width // 8


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
@pytest.mark.parametrize("distort", [np.exp, lambda y: np.r_[50, y[1:]]])
def test_far_targets_do_not_end_the_search(rng, selector, distort):
    X = rng.normal(size=(600, 20))
    y = distort(X[:, :3].sum(axis=1) + 0.5 * rng.normal(size=600))
    assert selector().fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("n_levels", [3, 10, 30])
def test_nominal_noise_does_not_lead(rng, n_levels):
    for _ in range(20):
        frame = pd.DataFrame(rng.integers(n_levels, size=(200, 5)).astype(str)).add_prefix("n")
        frame["x"] = rng.normal(size=200)
        assert ReliefF(k=1).fit(frame, frame["x"] + 1.5 * rng.normal(size=200) > 0).order_[0] == 5
