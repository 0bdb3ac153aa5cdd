"""Columns: what is set aside, what is questioned, and above all what is left alone."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from featpick.data.dataset import Dataset
from featpick.execution import workers
from tests.screening.screened import screen

N = 400
SEEDS = range(20)


def screened(columns, y=None, named=True, **options):
    """Screen these columns beside three of noise."""
    n = len(next(iter(columns.values())))
    noise = dict(zip("abc", np.random.default_rng(99).normal(size=(3, n)), strict=True))
    frame = pl.DataFrame(columns | noise)
    return screen(Dataset.of(frame if named else frame.to_numpy(), y), **options)


def kinds(found):
    return {found.data.names[j]: finding.kind for j, finding in found.set_aside.items()}


def asked(found):
    return [question.column for question in found.questions]


@pytest.fixture
def y(rng):
    return rng.integers(2, size=N)


def test_constants_but_not_tick_boxes(y):
    ticked = ["yes", None] * (N // 2)
    found = screened({"one": np.ones(N), "none": [None] * N, "ticked": ticked, "lists": [[1]] * N}, y)
    assert found.set_aside.keys() == {0, 1, 3}
    assert (kinds(found)["one"], kinds(found)["lists"]) == ("constant", "unusable")
    assert found.usable.tolist() == [2, 4, 5, 6]


def test_copies_name_the_first_twin(rng, y):
    x = np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N))
    first_differs = np.append(7.0, x[1:])
    found = screened({"x": x, "near": first_differs, "again": x, "more": x}, y)
    assert {j: finding.text for j, finding in found.set_aside.items()} == dict.fromkeys([2, 3], "copy of x")


def test_text(rng, y):
    words = np.array(["late", "again", "cold", "soup", "kind", "staff", "loud"])
    columns = {
        "token": [f"{number:x}" for number in rng.integers(1 << 40, size=N)],
        "remark": [" ".join(rng.choice(words, 7)) for _ in range(N)],
        "answer": rng.choice(["I do not agree at all", "I agree with all of it"], N),
        "town": [f"town {number}" for number in rng.integers(60, size=N)],
        "day": np.datetime64("2020-01-01") + np.arange(N),
    }
    assert kinds(screened(columns, y)) == {"token": "identifier", "remark": "free_text"}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("start", [0, 1, 5001])
@pytest.mark.parametrize("task", ["classes", "numbers"])
def test_row_counter_in_a_sorted_file(rng, named, start, task):
    target = np.sort(rng.integers(3, size=N) if task == "classes" else rng.normal(size=N))
    assert list(kinds(screened({"zeile": start + np.arange(N)}, target, named)).values()) == ["row_counter"]


@pytest.mark.parametrize(("name", "named"), [("Unnamed: 0", True), ("CustomerID", True), ("", False)])
def test_counter_after_a_shuffled_split(rng, name, named):
    rows = rng.permutation(500)[:N]
    assert screened({name: rows}, rows < 100, named).set_aside.keys() == {0}


@pytest.mark.parametrize("name", ["Row", "Unnamed: 0", "index", "__index_level_0__", "No."])
@pytest.mark.parametrize("n", [60, 150, 1500])
@pytest.mark.parametrize("order", ["sorted", "partly sorted", "balanced sample", "numbers"])
def test_the_old_index_of_a_shuffled_sample(rng, name, n, order):
    rows = rng.choice(20_000, n, replace=False)
    if order == "balanced sample":
        rows = rng.permutation(np.union1d(rows[: n // 2], rng.choice(2000, n // 2)))
    target = {
        "partly sorted": (rows < 4000) | (rng.random(len(rows)) < 0.2),
        "numbers": rows + 3000 * rng.normal(size=len(rows)),
    }.get(order, rows < 2000)
    wide = {f"amount_{j}": rng.integers(10**7, size=len(rows)) for j in range(4)}
    found = screened({name: rows} | wide, target)
    if name in ("index", "No.") and order in ("partly sorted", "numbers"):
        assert (found.set_aside, asked(found)) == ({}, [0])
    else:
        assert kinds(found) == {name: "row_counter"}


@pytest.mark.parametrize("name", ["index", "line", "number"])
def test_a_measurement_that_is_named_like_a_counter_is_kept(name):
    for rng in map(np.random.default_rng, SEEDS):
        for x in (rng.normal(30_000, 4000, 150).round(), rng.lognormal(9, 1, 150).round()):
            found = screened({name: x}, np.log(x) + np.log(x).std() * rng.normal(size=150))
            assert (found.set_aside, asked(found)) == ({}, [0])


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("supervised", [True, False])
@pytest.mark.parametrize("span", [N, 10 * N, 10**6, 10**12])
def test_unique_random_integers(named, supervised, span):
    caught = 0
    for rng in map(np.random.default_rng, SEEDS):
        target = rng.integers(2, size=N) if supervised else None
        found = screened({"u": rng.choice(span, N, replace=False)}, target, named)
        caught += 0 in found.set_aside
    assert caught >= len(SEEDS) - 1


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize("shape", ["step", "noisy", "bend", "line", "interaction"])
def test_distinct_integer_measurements_are_kept(rng, named, in_order, shape):
    x = 20_000 + rng.choice(200_000, N, replace=False)
    x = np.sort(x) if in_order else x
    z, other = (x - x.mean()) / x.std(), rng.normal(size=N)
    target = {
        "step": z > 0,
        "noisy": z + 3 * rng.normal(size=N) > 0,
        "bend": z**2 + rng.normal(size=N),
        "line": 3 * x,
        "interaction": z * other > 0,
    }[shape]
    assert screened({"reading": x, "other": other}, target, named).set_aside == {}


def test_measurements_that_count_up_are_kept(rng):
    steps = np.arange(1, 101)
    assert screened({"year": 1900 + steps}, steps > 60).set_aside == {}
    assert screened({"x": steps}, 3.0 * steps, named=False).set_aside == {}
    found = screened({"torque": steps}, steps + 20 * rng.normal(size=100))
    assert (found.set_aside, asked(found)) == ({}, [0])


def test_a_table_of_large_integers_has_no_identifiers(rng, y):
    assert screen(Dataset.of(rng.integers(10**6, size=(N, 10)), y)).set_aside == {}


def test_recodings_of_the_target(rng):
    y = rng.integers(3, size=N)
    columns = {
        "label": np.array(["b", "c", "a"])[y],
        "number": np.array([7.5, -1.0, 3.0])[y],
        "gappy": np.where(rng.random(N) < 0.2, np.nan, y),
        "reason": np.where(y == 1, rng.integers(5, size=N), np.nan),
        "feathers": y == 2,
    }
    assert kinds(screened(columns, y)) == dict.fromkeys(["label", "number", "gappy"], "leak") | {
        "reason": "one_class"
    }


def test_a_pure_predictor_is_kept_and_questioned(rng):
    odor = rng.integers(9, size=N)
    found = screened({"odor": [f"smell {level}" for level in odor]}, odor % 2)
    assert (found.set_aside, found.data.groups) == ({}, None)
    assert found.questions[0].text == "odor alone reaches AUC 1.00. Is it known before the outcome?"


def test_the_questioned_auc_is_the_true_one(rng):
    from sklearn.metrics import roc_auc_score

    y = rng.random(4000) < 0.05
    score = np.round(rng.normal(size=4000) - 2.3 * y, 1)
    (question,) = screened({"score": score}, y).questions
    assert f"AUC {roc_auc_score(y, -score):.2f}." in question.text


@pytest.mark.parametrize("n_positive", [2, 3, 30])
def test_chance_makes_no_leak(rng, n_positive):
    y = np.arange(60) < n_positive
    for X in (rng.normal(size=(60, 2000)), rng.random((60, 2000)) < 0.05):
        X = 1.0 * X
        X[:, 0] = y if n_positive < 30 else X[:, 0]
        found = screen(Dataset.of(X, y))
        assert {finding.kind for finding in found.set_aside.values()} <= {"constant", "copy"}
        assert (found.questions, found.notes) == ((), ())


def test_regression_targets(rng):
    X = rng.normal(size=(50, 3))
    found = screen(Dataset.of(X, 3 * X[:, 0]))
    assert (found.set_aside, asked(found)) == ({}, [0])
    assert kinds(screen(Dataset.of(X.astype(np.float32), X[:, 1]))) == {"x1": "leak"}
    assert screen(Dataset.of(X + 1e9, X[:, 1] + 1e9)).set_aside.keys() == {1}


def test_an_exact_sum_is_questioned(rng):
    X = rng.gamma(2, 50, size=(N, 30)).round(2)
    found = screen(Dataset.of(X, X[:, 3] + X[:, 7] + X[:, 8]))
    assert found.set_aside == {}
    assert "exact sum of x3, x7 and x8." in found.questions[-1].text
    assert screen(Dataset.of(X, X[:, 3] + X[:, 7] + rng.normal(size=N))).questions == ()


CODED = {
    "far below": (lambda rng: rng.normal(20, 9, N), [-999]),
    "round": (lambda rng: rng.integers(600, 2000, N), [-200]),
    "beside large amounts": (lambda rng: rng.lognormal(10, 1, N), [-999]),
    "far above": (lambda rng: rng.normal(120, 20, N), [9999]),
    "never happened": (lambda rng: rng.integers(9, 40, N), [1e6]),
    "age": (lambda rng: rng.integers(18, 90, N), [-1]),
    "scale, 9": (lambda rng: rng.integers(1, 6, N), [9]),
    "scale, 8 and 9": (lambda rng: rng.integers(1, 6, N), [8, 9]),
    "scale, 98 and 99": (lambda rng: rng.integers(1, 6, N), [98, 99]),
    "full byte": (lambda rng: rng.integers(18, 90, N), [255]),
    "scale, 255": (lambda rng: rng.integers(5, size=N), [255]),
    "a thousand years": (lambda rng: -rng.exponential(2400, N).round(), [365_243]),
    "any far number": (lambda rng: rng.integers(15_000, size=N), [438_291]),
    "any far number below": (lambda rng: rng.normal(50, 9, N), [-4713]),
    "a usual code and any other": (lambda rng: rng.integers(18, 90, N), [-1, 54_321]),
    "both ends": (lambda rng: rng.normal(size=N), [-99, 999.9]),
    # Real values too, but far ones: tests/api/test_verdicts.py holds that models lose nothing by it.
    "cap": (lambda rng: rng.uniform(0, 1000, N), [5000]),
    "prices": (lambda rng: rng.choice([9, 19, 49, 199], N), [999]),
    "far cap": (lambda rng: rng.uniform(0, 9000, N), [250_000]),
    "time limit": (lambda rng: rng.integers(200, size=N), [86_400]),
    "full buffer": (lambda rng: rng.integers(200, size=N), [8192]),
    "dear item": (lambda rng: rng.uniform(1, 90, N), [1499]),
    "floor": (lambda rng: rng.normal(5000, 10, N), [273]),
}
REAL = {
    "zeros": (lambda rng: rng.normal(5000, 100, N), [0]),
    "cap of nines": (lambda rng: rng.uniform(0, 990, N), [999]),
    "top code": (lambda rng: rng.uniform(0, 30_000, N) * (rng.random(N) < 0.1), [99_999]),
    "signs": (lambda rng: rng.integers(2, size=N), [-1]),
    "scale to 9": (lambda rng: rng.integers(1, 9, N), [9]),
    "percent": (lambda rng: rng.integers(0, 98, N), [99]),
    "losses": (lambda rng: rng.uniform(-95, 300, N), [-100]),
    "saturated": (lambda rng: rng.integers(250, size=N), [255]),
    "dark pixel": (lambda rng: rng.integers(40, size=N) * (rng.random(N) < 0.03), [255]),
    "fare of 255": (lambda rng: rng.uniform(5, 90, N), [255]),
    "odd cap": (lambda rng: rng.uniform(0, 100_000, N), [132_937]),
    "rare payout": (lambda rng: rng.integers(900, size=N) * (rng.random(N) < 0.1), [15_024]),
    "two values": (lambda rng: np.zeros(N), [999]),
}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("case", CODED | REAL)
def test_missing_codes(rng, case, dtype):
    draw, spikes = (CODED | REAL)[case]
    X = np.column_stack([rng.normal(size=N), draw(rng)]).astype(dtype)
    X[:20, 1] = np.resize(spikes, 20)
    before = X.copy()
    found = screen(Dataset.of(X))
    np.testing.assert_array_equal(X, before)
    if case in CODED:
        assert found.missing_codes == {1: pytest.approx(tuple(spikes))}
        assert found.notes[0] == f"{spikes[0]:.0f} is treated as missing in x1."
        before[:20, 1] = np.nan
    assert found.data.complete == (case in REAL)
    np.testing.assert_array_equal(found.data.row_block(), before)
    np.testing.assert_array_equal(found.data.block(), before.T)


def test_a_lone_code_counts_only_if_other_columns_use_it(rng):
    X = rng.normal(size=(N, 2))
    X[0, 0] = -999
    assert screen(Dataset.of(X)).missing_codes == {}
    X[:9, 1] = -999
    assert screen(Dataset.of(X)).missing_codes == {0: (-999,), 1: (-999,)}


@pytest.fixture
def messy(rng):
    y = np.arange(N) < 100
    X = rng.normal(size=(N, 7))
    X[:, 0], X[:, 1], X[:, 2], X[:, 4] = np.arange(N), 0, y, X[:, 3]
    X[::10, 5] = -999
    return X, y


@pytest.mark.parametrize("container", [np.asfortranarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_every_container_and_a_pickle_agree(messy, container):
    X, y = messy
    found = pickle.loads(pickle.dumps(screen(Dataset.of(container(X), y))))
    expected = {0: "row_counter", 1: "constant", 2: "leak", 4: "copy"}
    assert {j: finding.kind for j, finding in found.set_aside.items()} == expected
    assert np.isnan(found.data.block()).sum(axis=1).tolist() == [0, 0, 0, 0, 0, 40, 0]


def test_a_view_is_judged_by_its_own_cells(messy):
    view = Dataset.of(*messy).take(rows=np.arange(0, N, 2), columns=[5, 4, 0, 3])
    found = screen(view)
    assert (found.set_aside.keys(), found.set_aside[3].facts["twin_column"]) == ({2, 3}, 1)
    assert found.missing_codes == {0: (-999,)}
    assert np.isnan(found.data.block()).sum(axis=1).tolist() == [40, 0, 0, 0]
    assert screen(view.take(rows=np.arange(200) % 5 > 0)).missing_codes == {}


def test_keep_undoes_everything(messy):
    found = screen(Dataset.of(*messy), keep=range(7))
    assert (found.set_aside, found.missing_codes, found.questions, found.notes) == ({}, {}, (), ())


def test_workers_do_not_matter(rng):
    X = 1.0 * (rng.random((60, 5000)) < 0.03)
    with workers(1):
        alone = screen(Dataset.of(X))
    with workers(3):
        assert screen(Dataset.of(X)).set_aside == alone.set_aside
    assert len(alone.usable) == len(np.unique(X[:, X.any(axis=0)], axis=1).T)


@pytest.mark.filterwarnings("error")
def test_odd_tables_raise_nothing():
    for rng in map(np.random.default_rng, range(300)):
        n = rng.choice([2, 3, 9, 30, 120])
        pool = [
            rng.normal(size=n) * rng.choice([1e-300, 1, 1e300]),
            rng.permutation(n),
            np.arange(n),
            np.arange(n) // 3,
            rng.choice([0, 1, 9, -999], n),
            rng.integers(10**9, size=n),
            np.zeros(n),
        ]
        X = np.column_stack([pool[j] for j in rng.integers(len(pool), size=rng.integers(1, 8))]) * 1.0
        X[rng.random(X.shape) < rng.choice([0, 0.1, 0.9])] = np.nan
        y = [None, np.arange(n) % 2, np.arange(n) % 3 * 2 // 3 + np.arange(n) % 2 * 0.5][rng.integers(3)]
        frame = pd.DataFrame(X).astype({0: "category"}) if rng.random() < 0.3 else X
        data = Dataset.of(frame, y).take(rows=np.arange(rng.choice([n, n // 2 + 1])))
        found = screen(data)
        assert found.data.block().shape == data.block().shape
        assert not set(asked(found)) & set(found.set_aside)


def test_a_copy_of_a_kept_column_is_set_aside(messy):
    assert screen(Dataset.of(*messy), keep=[3]).set_aside[4].facts["twin_column"] == 3


def test_a_recoding_is_not_mistaken_for_missing_codes(rng):
    y = rng.integers(3, size=N)
    assert kinds(screened({"state": np.array([1, 2, 99])[y]}, y)) == {"state": "leak"}


def test_gaps_that_are_nearly_the_target_are_questioned(rng):
    y = rng.random(N) < 0.3
    found = screened({"renewal": np.where(y ^ (np.arange(N) < 8), np.nan, rng.normal(size=N))}, y)
    assert (found.set_aside, asked(found)) == ({}, [0])


def test_a_code_in_the_target_is_missing_only_if_the_features_use_it_too(rng):
    X, y = rng.normal(size=(N, 2)), np.append([-200] * 9, rng.gamma(2, 5, N - 9))
    found = screen(Dataset.of(X, y))
    assert found.data.n_rows == N and "The target is -200" in found.questions[0].text
    X[::20, 0] = -200
    found = screen(Dataset.of(X, y))
    assert (found.data.rows[0], found.data.n_rows, found.questions) == (9, N - 9, ())


@pytest.mark.parametrize("code", [-(2**63), 2**32 - 1, -666_666_666, -np.finfo(float).max])
def test_codes_that_programs_write(rng, y, code):
    amounts = np.where(rng.random(N) < 0.05, float(code), rng.integers(100, size=N))
    assert screened({"x": amounts}, y).missing_codes == {0: (code,)}


def test_signed_hashes_and_huge_numbers_are_identifiers_but_a_score_of_an_id_is_not(rng, y):
    columns = {
        "digest": rng.integers(-(2**63), 2**63, N),
        "event": 2**62 + rng.permutation(N),
        "id_score": rng.choice(10**4, N, replace=False) + 10**4 * y,
    }
    assert kinds(screened(columns, y)) == {"digest": "identifier", "event": "identifier"}


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_target_in_a_few_rows_is_questioned(rng, y, task):
    target = y if task == "classification" else rng.normal(size=N)
    found = screened({"x": np.where(rng.random(N) < 0.3, target, np.nan)}, target)
    assert (found.set_aside, asked(found)) == ({}, [0])


def test_blanks_that_are_one_of_many_classes_are_questioned(rng):
    y = rng.integers(4, size=N)
    ended = np.where(y == 0, np.nan, rng.normal(size=N))
    assert asked(screened({"ended": ended, "shuffled": rng.permutation(ended)}, y)) == [0]
