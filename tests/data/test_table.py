from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from featpick import InputError
from featpick.data.dataset import Dataset
from featpick.data.table import as_table

COLUMNS = {
    "number": [1.5, None, 3.0],
    "text": ["z", None, "a"],
    "flag": [True, None, False],
    "day": [date(1970, 1, 2), None, date(1970, 1, 1)],
    "wait": [timedelta(seconds=90), None, timedelta(0)],
    "hour": [time(0, 1), None, time(0)],
    "price": [Decimal("2.5"), None, Decimal("1.0")],
    "lists": [[1], None, [2]],
}
CELLS = [[1.5, 0, 1, 86_400, 90, 60, 2.5, np.nan], [np.nan] * 8, [3, 1, 0, 0, 0, 0, 1, np.nan]]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns, dtype=object),
        lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame,
        pa.table,
    ],
    ids=["pandas", "nullable", "objects", "arrow-backed", "polars", "arrow"],
)
def test_every_frame_gives_the_same_typed_cells(frame):
    data = Dataset.of(frame(COLUMNS))
    assert data.names == tuple(COLUMNS)
    assert data.types == ("numeric", "nominal", "boolean", "date", "date", "date", "numeric", "other")
    np.testing.assert_array_equal(data.row_block(), CELLS)


def test_levels_are_numbered_as_they_appear():
    for frame in (
        pd.DataFrame({"a": pd.Categorical(list("bab"), categories=list("abc"))}),
        pl.DataFrame({"a": list("bab")}, {"a": pl.Enum(list("abc"))}),
        pa.table({"a": pa.array(list("bab")).dictionary_encode()}),
        np.array([["b"], ["a"], ["b"]]),
    ):
        assert as_table(frame).levels == {0: ("b", "a")}


def test_floats_are_not_copied_and_infinities_not_overwritten():
    X = np.ones((3, 2))
    assert np.shares_memory(as_table(X).source.values, X)
    X[0, 0] = -np.inf
    for given in X, sparse.csc_array(X):
        data = Dataset.of(given)
        assert (data.complete, data.table.n_infinite, given[0, 0]) == (False, 1, -np.inf)
        assert np.isnan(data.block()[0, 0])


def test_masked_cells_are_missing():
    data = Dataset.of(np.ma.masked_equal([[1, 2], [9, 4]], 9))
    np.testing.assert_array_equal(data.row_block(), [[1, 2], [np.nan, 4]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(3), "Reshape"),
        ([[1, 2], [3]], "same number of cells"),
        (np.ones((2, 2), complex), "Complex"),
        (pd.DataFrame(np.ones((2, 2)), columns=["a", "a"]), "called 'a'"),
        (pl.LazyFrame({"a": [1]}), "collect"),
    ],
)
def test_what_is_no_table_is_named(X, message):
    with pytest.raises(InputError, match=message):
        as_table(X)
