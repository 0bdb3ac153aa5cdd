"""What a fitted selector makes of a frame's names, whichever releases of the libraries are installed."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from featpick import FTest

CELLS = {"a": [1.0, 2.0, 2.0, 1.0], "b": [0.0, 0.1, 1.0, 1.1]}
Y = [0, 0, 1, 1]


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, pa.table])
def test_other_columns_than_those_fitted_are_refused(frame):
    selector = FTest(1).fit(frame(CELLS), Y)
    assert selector.feature_names_in_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="same order"):
        selector.transform(frame(dict(reversed(CELLS.items()))))
    with pytest.raises(ValueError, match=r"unseen at fit time: c\. .* now missing: b\."):
        selector.transform(frame({"a": CELLS["a"], "c": CELLS["b"]}))


def test_names_on_one_side_alone_are_warned_of():
    frame = pl.DataFrame(CELLS)
    selector = FTest(1).fit(frame, Y)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        selector.transform(frame.to_numpy())
    assert not hasattr(selector.fit(pd.DataFrame(frame.to_numpy()), Y), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        selector.transform(frame)
    with pytest.raises(ValueError, match="X has 3 features"):
        selector.transform(np.ones((2, 3)))


def test_polars_turns_into_pandas_without_pyarrow():
    program = f"""
import sys
sys.modules["pyarrow"] = None
import polars as pl
from featpick import FTest
X = pl.DataFrame({CELLS}).with_columns(c=pl.Series(list("uuvv"), dtype=pl.Categorical), n=pl.int_range(4))
kept = FTest(4).set_output(transform="pandas").fit_transform(X, {Y})
print(*kept.dtypes, *kept.iloc[3])
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert said.stdout.strip() == "float64 float64 category int64 1.0 1.1 v 3", said.stderr
