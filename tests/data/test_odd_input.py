"""Tables and targets in the types that users really hold."""

import enum
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from featpick import InputError
from featpick.data.dataset import Dataset
from featpick.data.sources import SparseSource
from featpick.prepare import prepare

DAY, HUGE = 86_400, [2**62 + 1, None, 2**62 + 4]
WAITS = [np.timedelta64(1, "D"), None, np.timedelta64(0, "s")]
SERIES = {
    "period": (pd.Series(pd.PeriodIndex(["1970-02", None, "1970-01"], freq="M")), "date", 31 * DAY, 0),
    "dates and NaN": (pd.Series([date(1970, 1, 2), np.nan, date(1970, 1, 1)]), "date", DAY, 0),
    "zones": (
        pd.Series([pd.Timestamp("1970", tz="Europe/Paris"), None, datetime(1970, 1, 1, tzinfo=UTC)]),
        "date",
        -3600,
        0,
    ),
    "numpy times": (
        pd.Series(WAITS, dtype=object),
        "date",
        DAY,
        0,
    ),
    "decimals": (pd.Series([Decimal("1.5"), Decimal("NaN"), 2]), "numeric", 1.5, 2),
    "intervals": (pd.cut(pd.Series([9, np.nan, 1]), 2), "nominal", 0, 1),
    "sparse": (pd.Series([1, np.nan, 3], dtype="Sparse[float]"), "numeric", 1, 3),
    "huge pandas": (pd.Series(HUGE, dtype="Int64"), "numeric", 0, 3),
    "huge polars": (pl.Series(HUGE), "numeric", 0, 3),
    "huge arrow": (pa.chunked_array([HUGE]), "numeric", 0, 3),
    "128 bits": (pl.Series([1, None, 2**100], dtype=pl.Int128), "numeric", 1, 2.0**100),
    "chunks": (pa.chunked_array([["b", None], ["a"]]), "nominal", 0, 1),
}


@pytest.mark.parametrize("beside", [{}, {"b": [1.5, 2.5, 3.5]}, {"b": ["x", "y", "x"]}])
@pytest.mark.parametrize("case", SERIES)
def test_a_series_in_a_frame(case, beside):
    series, kind, first, last = SERIES[case]
    frame = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame}.get(type(series), pa.table)
    data = Dataset.of(frame(beside | {"^a.*$": series}))
    assert data.types[-1] == kind
    np.testing.assert_array_equal(data.block()[-1], [first, np.nan, last])


def test_objects_are_judged_by_all_their_cells():
    frame = pd.DataFrame({"late": ["a"] * 200 + [[1]], "nested": [([1],)] * 201, "mixed": ["a"] * 200 + [1]})
    assert Dataset.of(frame).types == ("other", "other", "nominal")


def test_huge_integers_stay_apart():
    ids = 2**62 + np.array([0, 1, 1, 3])
    data = Dataset.of(ids[:, None], groups=ids, time=ids)
    assert data.block()[0].tolist() == data.time.tolist() == [0, 1, 1, 3]
    assert data.groups.tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_text_that_spells_measurements_or_dates(frame):
    days = np.arange(50).astype("M8[D]").astype(str).tolist()
    columns = {"sum": [" ", *(f"{n}.5" for n in range(49))], "day": days, "zip": list(map(str, range(50)))}
    data = Dataset.of(frame(columns), time=days)
    assert data.types == ("numeric", "date", "nominal")
    np.testing.assert_array_equal(data.row_block()[:2, :2], [[np.nan, 0], [0.5, DAY]])
    assert data.notes[0] == "Text is read as numbers or dates in sum and day, and ' ' as missing."
    assert data.time[1] == DAY


def test_frames_and_files_share_one_parser():
    cells = {
        "price": [f"1.{n:03},5 €" for n in range(50)],
        "day": [f"{1 + n % 28} Mar {1970 + n}" for n in range(50)],
    }
    cells["ambiguous"] = [f"{1 + n % 12}/{1 + n * n % 11}/{1970 + n}" for n in range(50)]
    data = Dataset.of(pl.DataFrame(cells))
    assert data.types == ("numeric", "date", "nominal")
    assert data.row_block()[0, :2].tolist() == [1000.5, 59 * DAY]


def test_long_decimal_ids_stay_apart():
    ids = pl.Series([Decimal(10**25 + n) for n in range(4)], dtype=pl.Decimal(38, 0))
    assert Dataset.of(ids.to_frame()).block()[0].tolist() == [0, 1, 2, 3]


def test_a_dask_frame_keeps_its_categories():
    dd = pytest.importorskip("dask.dataframe")
    codes = pd.Categorical([10, 20, 30] * 20)
    frame = pd.DataFrame({"code": codes, "share": pd.Categorical([n / 4 for n in range(60)])})
    assert (
        prepare(dd.from_pandas(frame, 3), screen=False).data.types
        == Dataset.of(frame).types
        == ("nominal",) * 2
    )


def test_numbers_among_words():
    many = ["?", *range(49)]
    frame = pd.DataFrame({"many": many, "few": [1, "2+"] * 25, "declared": pd.Categorical(many)})
    assert Dataset.of(frame).types == ("numeric", "nominal", "nominal")


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_sparse_formats_with_repeated_entries_and_stored_zeros(kind):
    X = sparse.coo_array(([1, 2, 0, 4], ([1, 1, 0, 0], [0, 0, 0, 1]))).asformat(kind)
    assert Dataset.of(X).row_block().tolist() == [[0, 4], [3, 0]]


def test_sparse_dummies_stay_sparse():
    data = Dataset.of(pd.get_dummies(pd.Series(list("aba")), sparse=True))
    assert isinstance(data.table.source, SparseSource)
    assert (data.names, data.block().tolist()) == (("a", "b"), [[1, 0, 1], [0, 1, 0]])


def test_columns_are_found_under_names_of_any_type():
    frame = pd.DataFrame(np.arange(12.0).reshape(4, 3) ** 2, columns=[7, ("a", "x"), 9])
    found = prepare(frame, "7", keep=[("a", "x")], screen=False)
    assert (found.data.names, found.data.y.tolist()) == (("('a', 'x')", "9"), [0, 9, 36, 81])
    assert len(found.space.forced) == 1
    with pytest.raises(InputError, match="More than one column is called 'a'"):
        prepare(frame.set_axis(list("aay"), axis=1), "y")


def test_labels_without_an_order():
    Colour = enum.Enum("Colour", "red blue")
    data = Dataset.of(np.eye(4), [Colour.red, Colour.blue] * 2)
    assert (data.target.classes, data.y.tolist()) == ((Colour.blue, Colour.red), [1, 0, 1, 0])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros(3, [("a", "f8"), ("b", "i4")]), "structured array"),
        ({"a": [1, 2]}, "a dict"),
        ("table.csv", "read_table"),
        (sparse.coo_array(np.ones(3)), "Reshape"),
        (sparse.csr_array(np.eye(2) * 1j), "Complex"),
        (pd.DataFrame({"a": [1j, 2]}), "Complex"),
        ([[10**400], [1]], "too large"),
    ],
)
def test_what_cannot_be_converted_is_named(X, message):
    with pytest.raises(InputError, match=message):
        Dataset.of(X)


def test_a_value_below_the_limit_of_detection_is_not_lost(rng):
    values = np.round(rng.normal(50, 10, 1500), 1)
    data = Dataset.of(pd.DataFrame({"lab": np.where(values < 45, "<45", values.astype(str))}))
    assert data.block()[0].tolist() == np.maximum(values, 45).tolist()


@pytest.mark.parametrize(
    "codes",
    [
        [f"{250 + n // 3 * 7}.{n % 3}0" for n in range(60)],
        [f"1.{n}" for n in range(40)],
        [*map(str, range(400)), "250.01"],
        [*map(str, range(10_000, 10_400)), "SW1"],
    ],
)
def test_codes_that_look_like_numbers_stay_labels(codes):
    assert Dataset.of(pd.DataFrame({"code": codes * 10})).types == ("nominal",)
