"""`discover` on tables whose truth is known."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.signal import lfilter

import featpick
from benchmarks import discovery as generated
from featpick.discovery import posterior, search
from featpick.discovery.sets import choose_sets


def sure(found):
    return {frozenset(each.columns) for each in found.discoveries if each.probability > 0.95}


def singles(*names):
    return {frozenset([name]) for name in names}


@pytest.mark.parametrize("target", generated.TARGETS)
def test_lines_bends_and_products_are_found_and_their_neighbours_are_not(rng, target):
    X = generated.correlated(rng, 800, 40) / 1.4
    signal = X[:, 0] + 1.5 * np.abs(X[:, 10]) + X[:, 20] * X[:, 30]
    found = featpick.discover(X, generated.TARGETS[target](generated.unit(signal), rng))
    assert sure(found) == singles("x0", "x10", "x20", "x30")
    assert found.settled
    assert found.columns["q_value"][1] < 0.01


def test_twins_and_copies_share_a_set(rng):
    X = rng.normal(size=(300, 10))
    X[:, 1], X[:, 3] = X[:, 0] + 0.005 * X[:, 1], X[:, 2]
    found = featpick.discover(X, X[:, 0] + X[:, 2] + rng.normal(size=300))
    assert sure(found) == {frozenset(["x0", "x1"]), frozenset(["x2", "x3"])}
    assert found.columns["probability"][:4].to_list() == pytest.approx([0.5] * 4, abs=0.2)
    assert found.set_aside == {}
    for place, each in enumerate(found.discoveries):
        assert set(found.columns.filter(discovery=place)["name"]) == set(each.columns)


def test_twins_are_not_split_by_a_signal_without_noise(rng):
    X = rng.normal(size=(300, 10))
    X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    found = featpick.discover(X, 10 * X[:, 0] + 0.1 * X[:, 2] + 0.01 * rng.normal(size=300), screen=False)
    assert sure(found) == singles("x0", "x2")


def test_a_rare_value_is_not_found_for_meeting_an_outlier(rng):
    X = np.column_stack([rng.normal(size=500), np.eye(500)[:, :3]])
    y = 20 * X[:, 0] + rng.normal(size=500) + X[:, 1:] @ [30, -40, 50]
    assert sure(featpick.discover(X, y, screen=False)) == singles("x0")


def test_a_strong_signal_in_classes_is_not_lost(rng):
    X = rng.normal(size=(400, 100))
    found = featpick.discover(X, X[:, :8].sum(axis=1) > 0)
    assert sure(found) == singles(*(f"x{j}" for j in range(8)))


def test_levels_and_missing_cells_matter_too(rng):
    many, few, x = rng.integers(80, size=1200), rng.integers(3, size=1200), rng.normal(size=(4, 1200))
    absent = rng.random(1200) < 0.2
    y = 0.4 * rng.normal(size=80)[many] + 0.7 * (few == 1) * x[0] + 0.6 * absent + 0.4 * x[2]
    table = pl.DataFrame(
        {
            "many": [f"m{level}" for level in many],
            "idle": [f"i{level}" for level in rng.integers(80, size=1200)],
            "few": np.array(["a", "b", "c"])[few],
            "partner": x[0],
            "absent": np.where(absent, np.nan, x[1]),
            "gappy": np.where(rng.random(1200) < 0.2, np.nan, x[2]),
            "noise": np.where(rng.random(1200) < 0.2, np.nan, x[3]),
        }
    )
    found = featpick.discover(table, y + rng.normal(size=1200), independent=True)
    assert sure(found) == singles("many", "few", "partner", "absent", "gappy")


@pytest.mark.parametrize("make", generated.NULLS)
def test_noise_seldom_gives_a_discovery(make):
    assert np.mean([bool(found.discoveries) for found in generated.null_runs(make, 12)]) < 0.1


def test_covariates_are_adjusted_for_and_never_found(rng):
    table, y, options = generated.batched(rng)
    y = y + 0.5 * table["column_7"].to_numpy()
    found = featpick.discover(table, y, **options)
    assert sure(found) == singles("column_7")
    assert found.covariates == ("batch",)
    assert "batch" not in found.columns["name"]
    assert sure(featpick.discover(table, y, exclude=["batch"])) - singles("column_7")


@pytest.mark.parametrize("within", [0, 1])
def test_effects_are_found_across_groups_and_within_them(rng, within):
    who = np.repeat(np.arange(80), 5)
    means = rng.normal(size=(80, 31))[who]
    X = means[:, 1:] + 0.5 * rng.normal(size=(400, 30))
    y = means[:, 0] + 1.2 * (X[:, 0] if within else means[:, 1]) + within * rng.normal(size=400)
    found = featpick.discover(X, y, groups=who)
    assert sure(found) == singles("x0")
    assert any("means of 80 groups" in note for note in found.notes) != within


def test_time_undoes_a_spurious_regression(rng):
    walks, order = lfilter([1], [1, -1], rng.normal(size=(400, 31)), axis=0), rng.permutation(400)
    X, y = walks[order, 1:], (walks[:, 0] + 0.6 * walks[:, 1])[order]
    assert sure(featpick.discover(X, y, time=order)) == singles("x0")
    assert len(featpick.discover(X, y, independent=True).discoveries) > 2


def test_the_answer_depends_on_the_seed_alone(rng):
    X = generated.correlated(rng, 120, 300)
    y = X[:, 0] + X[:, 200] + rng.normal(size=120)
    first, *others = (featpick.discover(X, y, n_jobs=n_jobs).to_dict() for n_jobs in (1, 3))
    assert others == [first]
    assert featpick.discover(X, y, random_state=1).to_dict() != first


def test_a_sparse_table_gives_what_the_dense_one_does(rng):
    X = rng.poisson(0.3, (200, 30)) * 1.0
    y = X[:, 0] + rng.normal(0, 0.5, 200)
    assert sure(featpick.discover(sparse.csr_array(X), y)) == sure(featpick.discover(X, y)) == singles("x0")


def test_chains_that_disagree_are_reported(rng, monkeypatch):
    def stuck(self, effort, rng):
        uses = np.zeros((8, 30, 2), bool)
        uses[:4, :, 0] = uses[4:, :, 1] = True
        return posterior.Draws(np.arange(2), uses)

    monkeypatch.setattr(posterior.Sampler, "draws", stuck)
    found = featpick.discover(rng.normal(size=(200, 5)), rng.normal(size=200))
    assert not found.settled
    assert "chains disagree" in str(found)


def test_a_model_without_room_is_reported(rng, monkeypatch):
    monkeypatch.setattr(posterior, "_MOST_SLOTS", 4)
    monkeypatch.setattr(search, "_EFFORTS", (1,))
    X = rng.normal(size=(300, 10))
    found = featpick.discover(X, X.sum(axis=1) + rng.normal(size=300))
    assert not found.settled
    assert "more columns matter than a model can hold" in str(found)


def test_sets_are_disjoint_and_keep_the_bound(rng):
    uses = rng.random((500, 30)) < rng.uniform(0.3, 1, 30)
    counts = []
    for rate in (0.02, 0.2):
        sets = choose_sets(uses, np.ones((30, 30)), rate)
        members = [j for each in sets for j in each.members]
        assert len(members) == len(set(members))
        assert [each.probability for each in sets] == pytest.approx(
            [uses[:, each.members].any(axis=1).mean() for each in sets]
        )
        assert np.mean([1 - each.probability for each in sets]) <= rate
        counts.append(len(sets))
    assert 0 < counts[0] < counts[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 0}, "between 0 and 1"),
        ({"fdr": "0.1"}, "between 0 and 1"),
        ({"y": None}, "without a target"),
        ({"covariates": ["x9"]}, "no column 'x9'"),
        ({"covariates": [0, 1, 2]}, "Every usable column is a covariate"),
        ({"y": np.arange(30) // 10, "groups": np.arange(30) // 10}, "too few"),
    ],
)
def test_bad_input_is_refused(rng, options, message):
    with pytest.raises(featpick.InputError, match=message):
        featpick.discover(**{"X": rng.normal(size=(30, 3)), "y": rng.normal(size=30)} | options)


def test_a_table_beyond_the_memory_cap_is_refused():
    X = sparse.random_array((2000, 20_000), density=0.001, rng=0)
    with pytest.raises(featpick.InputError, match="Exclude some columns"):
        featpick.discover(X, np.arange(2000) % 2, screen=False, memory="100MiB")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [6, 40])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("role", [None, "groups", "time"])
def test_awkward_columns_give_valid_output(rng, n_rows, n_classes, role):
    x = rng.normal(size=n_rows)
    table = pl.DataFrame(
        {
            "same": np.ones(n_rows),
            "empty": np.full(n_rows, np.nan),
            "huge": 1e300 * x,
            "once": np.arange(n_rows) == 0,
            "text": [None, *(f"t{i}" for i in range(1, n_rows))],
        }
    )
    y = np.arange(n_rows) % n_classes if n_classes else x
    options = {role: np.arange(n_rows) // 2} if role else {}
    for columns in (table, table[:, :2], table[:, 2:3]):
        found = featpick.discover(columns, y, screen=False, **options)
        assert len(json.loads(json.dumps(found.to_dict(), allow_nan=False))["columns"]) == columns.width
        assert "same" not in {name for each in found.discoveries for name in each.columns}
        assert "Result" in str(found)
