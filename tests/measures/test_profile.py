import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from featpick import Calibration, InputError, calibrate, profile
from featpick.data.dataset import Dataset
from featpick.measures.figure import KEYS
from featpick.measures.profile import profile_of
from tests.measures import twins

pytestmark = pytest.mark.filterwarnings("error")


def values(found):
    return {figure.key: figure.value for figure in found.figures}


def assert_explained(found):
    plain = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert tuple(figure["key"] for figure in plain["figures"]) == KEYS
    assert len(found.columns) == len(plain["columns"]) == found.n_features
    for figure in found.figures:
        assert plain[figure.key] == figure.value
        assert figure.meaning.endswith(".")
        assert figure.meaning.startswith("Undefined because") == (figure.value is None)
        assert (figure.sample is None) == (figure.error is None) or figure.key == "normality"


COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "constant": lambda rng, n: np.full(n, 0.1),
    "empty": lambda rng, n: np.full(n, np.nan),
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.7, np.nan, rng.normal(size=n)),
    "rare": lambda rng, n: np.arange(n) == 1,
    "huge": lambda rng, n: rng.normal(size=n) * 1e120,
    "infinite": lambda rng, n: np.where(np.arange(n) == 0, np.inf, rng.normal(size=n)),
    "nominal": lambda rng, n: rng.choice(np.array(["a", "b", "c", None]), n),
    "id": lambda rng, n: [f"row {i}" for i in range(n)],
    "date": lambda rng, n: np.datetime64("2020-01-01") + rng.integers(400, size=n),
    "alternating": lambda rng, n: np.arange(n) % 2,
}
TARGETS = {
    "none": lambda n: None,
    "classes": lambda n: np.arange(n) % 2,
    "a class of one row": lambda n: np.arange(n) == 0,
    "tiny classes": lambda n: [f"class {i % max(2, n // 2)}" for i in range(n)],
    "number": lambda n: np.sqrt(np.arange(n) + 0.5),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("n_rows", [2, 3, 4, 7, 45])
def test_awkward_tables_are_explained(rng, n_rows, target):
    names = list(COLUMNS)
    for kinds in [*([name] for name in names), *(rng.choice(names, size) for size in [2, 3, 5, 60] * 2)]:
        frame = pd.DataFrame({f"{kind} {j}": COLUMNS[kind](rng, n_rows) for j, kind in enumerate(kinds)})
        assert_explained(
            profile(frame, TARGETS[target](n_rows), correlation=rng.choice(["pearson", "spearman"]).item())
        )


def test_a_view_that_lacks_classes(rng):
    data = Dataset.of(rng.normal(size=(150, 3)), np.arange(150) // 50)
    for rows, n_classes in ((np.arange(50, 150), 2), (np.arange(50), 1)):
        found = profile_of(data.take(rows=rows))
        assert_explained(found)
        assert found.n_classes == n_classes


def test_relabelling_changes_nothing(rng):
    frame = twins.mixed_table(rng, 300)
    y = np.digitize(frame.whole + rng.normal(size=300), [-1, 1])
    renamed = frame.replace({"x": "zz", "z": "aa", "p": "r", "j": "w"}).astype({"five": "category"})
    assert values(profile(renamed, np.array(["c", "a", "b"])[y])) == pytest.approx(values(profile(frame, y)))


def test_the_order_of_rows_changes_no_exact_figure(rng):
    frame = twins.mixed_table(rng, 300).assign(y=rng.integers(2, size=300))
    first, second = (profile(table.drop(columns="y"), table.y) for table in (frame, frame[::-1]))
    exact = [figure.key for figure in first.figures if figure.key not in KEYS[-3:]]
    assert [getattr(first, key) for key in exact] == pytest.approx([getattr(second, key) for key in exact])


def test_containers_and_workers_agree(rng):
    X = rng.poisson(0.5, size=(400, 450)).astype(float)
    y = X[:, 0] + X[:, 1] > 0
    expected = values(profile(X, y, n_jobs=1))
    assert values(profile(X, y, n_jobs=3)) == expected
    for table in (sparse.csr_array(X), np.asfortranarray(X, np.float32), pl.DataFrame(X)):
        assert values(profile(table, y)) == pytest.approx(expected)


def test_spearman_ignores_a_monotone_change(rng):
    X = rng.normal(size=(100, 8)) + rng.normal(size=(100, 1))
    plain, bent = (profile(table, correlation="spearman") for table in (X, np.exp(3 * X)))
    assert (plain.mvs, plain.k_index) == pytest.approx((bent.mvs, bent.k_index))
    assert profile(np.exp(3 * X)).mvs != pytest.approx(bent.mvs)


def test_columns_and_the_very_skewed(rng):
    frame = twins.mixed_table(rng, 900).assign(rare=np.arange(900) < 2, rarer=-1.0 * (np.arange(900) == 5))
    found = profile(frame.assign(twin=frame.whole), rng.normal(size=900))
    assert found.skewed == ("rarer", "rare")
    assert found.columns.row(1, named=True)["skewness"] is None
    assert found.columns.row(-1, named=True)["partner"] == "whole"
    assert found.columns["missing_share"][:5].to_list() == pytest.approx(frame.isna().mean()[:5].tolist())
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


def test_a_wide_table_needs_no_square_matrix(rng):
    X, y = rng.normal(size=(20, 10_000)), np.arange(20) % 2
    profile(X[:, :500], y)
    tracemalloc.start()
    profile(X, y, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000**2 * 8 / 10


@pytest.mark.parametrize(
    ("options", "message"),
    [({"correlation": "spearmen"}, "Did you mean 'spearman'"), ({"random_state": -1}, "-1")],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        profile(np.eye(3), **options)


def corpus_profile(shared, name):
    frame = pl.read_parquet(shared / "corpus" / "data" / f"{name}.parquet")
    return profile(frame.drop("target"), frame["target"])


def test_mvs_and_k_on_the_papers_tables(shared):
    tables = pl.read_csv(shared / "papers" / "goswami-mvs.csv").filter(pl.col("nominal_features") == 0)
    for row in tables.iter_rows(named=True):
        found = corpus_profile(shared, row["name"])
        assert_explained(found)
        assert found.mvs == pytest.approx(row["formula_mvs"], rel=0.002), row["name"]
        assert found.k_index == pytest.approx(row["formula_k"], abs=0.001), row["name"]


@pytest.mark.parametrize(
    ("name", "skewness"),
    [
        ("page_blocks", [67.39, 20.36, 19.51]),
        ("optdigits", [52.97, 38.9, 33.47, 32.2, 30.55, 26.3, 23.4, 15.8, 15.8]),
        ("shuttle", [31.69, -21.86]),
        ("qsar_biodeg", [26.8]),
        ("mammographic_mass", [23.1]),
        ("bands", [18.8]),
        ("ecoli", [18.2]),
        ("segment", [16.9]),
    ],
)
def test_the_papers_skewed_columns(shared, name, skewness):
    found = corpus_profile(shared, name)
    columns = {row["name"]: row for row in found.to_dict()["columns"]}
    assert [columns[name]["skewness"] for name in found.skewed] == pytest.approx(skewness, abs=0.05)
    if name == "page_blocks":
        assert [round(columns[name]["entropy"], 2) for name in found.skewed] == [0.06, 0.57, 0.59]


@pytest.mark.parametrize(
    "attempt",
    [
        lambda X: profile(X, calibration=None),
        lambda X: profile(X, calibration="paper"),
        lambda X: profile(X, calibration=Calibration(limits=())),
        lambda X: calibrate(3),
        calibrate,
    ],
)
def test_a_bad_calibration_is_named(rng, attempt):
    with pytest.raises(InputError, match="calibrat"):
        attempt(rng.normal(size=(30, 3)))
