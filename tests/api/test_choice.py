import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import featpick
from featpick import Choice, InputError
from featpick.errors import Option

CHOICE = Choice(selected=["b", "a"], written=["id", "a", "b", "y"], target="y")


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_a_frame_comes_back_as_its_own_kind(make):
    small = CHOICE.apply(make({"b": [1], "c": [2], "a": [3], "id": ["007"]}))
    assert isinstance(small, make)
    assert list(small.collect_schema() if make is pl.LazyFrame else small.columns) == ["id", "a", "b"]
    with pytest.raises(InputError, match=r"lacks 1 of the saved columns: 'b'\. Did you mean 'B'"):
        CHOICE.apply(make({"a": [1], "B": [2]}))


def test_a_result_is_saved_and_applied_to_a_file(rng, tmp_path):
    x = rng.normal(size=(80, 3)).round(2)
    table = pl.DataFrame(x, schema=["a", "b", "c"]).with_columns(y=np.where(x[:, 1] > 0, "yes", "no"))
    choice = Choice.of(featpick.select(table, "y", k=1, method="f_test", model="linear"))
    choice.save(tmp_path / "c.json")
    assert Choice.load(tmp_path / "c.json") == choice
    (tmp_path / "new.csv").write_text("c;b\n1;2,50\n2;-9\n")
    small = choice.apply(tmp_path / "new.csv", tmp_path / "out.tsv")
    assert small.to_dict(as_series=False) == {"b": [2.5, -9]}
    assert pl.read_csv(tmp_path / "out.tsv", separator="\t", infer_schema=False)["b"].to_list() == [
        "2,50",
        "-9",
    ]
    with pytest.raises(InputError, match=r"\.json"):
        choice.save(tmp_path / "new.csv")


def test_a_choice_of_format_1_opens_whole_and_applies(shared, tmp_path):
    released = shared / "released" / "f386745"
    choice = Choice.load(released / "choice.json")
    choice.save(tmp_path / "again.json")
    before, after = (
        json.loads(path.read_text()) for path in (released / "choice.json", tmp_path / "again.json")
    )
    assert after == before | {"featpick": featpick.__version__}
    expected = pl.read_csv(released / "semicolons.csv", separator=";", decimal_comma=True)
    assert choice.apply(released / "semicolons.csv").equals(expected.select("x0", "x1", "target"))


def test_applying_does_not_load_numba(tmp_path):
    CHOICE.save(tmp_path / "c.json")
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    code = (
        "import sys; from featpick.cli import main; "
        "sys.exit(main('apply c.json t.csv -o o.csv'.split()) or 'numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == 0


def test_an_error_keeps_its_options_between_processes():
    inner = InputError("Pass ", Option("sheet", ...), ".")
    error = pickle.loads(pickle.dumps(InputError("In a file: ", inner.message)))
    assert str(error) == "In a file: Pass sheet=...."
    assert error.message.spelled(lambda option: option.name.upper()) == "In a file: Pass SHEET."
