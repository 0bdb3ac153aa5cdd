"""A libsvm file with too many zeros to spell out."""

import html
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from featpick.data.sources import SparseSource
from featpick.io import SparseTable, limits, open_table
from featpick.prepare import prepare

QUICK = "-k 2 --method f_test --model linear"


def write_words(path, n_rows, n_columns):
    """The words in column_5 and column_9 decide the label."""
    rng = np.random.default_rng(0)
    X = sparse.random_array((n_rows, n_columns), density=3 / n_columns, rng=rng).tolil()
    X[:, [3, 7]] = telling = rng.integers(1, 9, (n_rows, 2)) * (rng.random((n_rows, 2)) < 0.4)
    X[0, -1] = 1
    dump_svmlight_file(X.tocsr(), np.where(telling.sum(axis=1) > 3, 1, -1), str(path), zero_based=False)


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Call something while t.svm is read as a frame, and again while it stays sparse."""
    write_words(tmp_path / "t.svm", 200, 60)

    def run(action):
        as_frame = action()
        monkeypatch.setattr(limits, "MAX_ZEROS", 0)
        assert isinstance(open_table(tmp_path / "t.svm"), SparseTable)
        return as_frame, action()

    return run


def comparable(content):
    if isinstance(content, dict):
        return {key: comparable(value) for key, value in content.items() if "seconds" not in key}
    if isinstance(content, list):
        return list(map(comparable, content))
    return pytest.approx(content, rel=1e-4, abs=1e-9) if isinstance(content, float) else content


def repeated(report):
    python = re.findall("<code>(.*?)</code>", Path(report).read_text("utf-8"), re.DOTALL)[-1]
    exec(html.unescape(python), scope := {})
    return scope["result"].to_dict()


@pytest.mark.parametrize(
    "command",
    [
        f"select -t column_1 {QUICK}",
        f"select -t #5 {QUICK} --keep column_3 --exclude column_2* --group column_9",
        "profile -t column_1 --first-index 0",
        "profile",
        "recommend -t column_1",
        "compare -t column_1 -k 2 --method cfs,f_test --model linear",
    ],
)
def test_the_answer_is_that_of_a_frame_and_the_report_repeats_it(featpick, both_ways, command):
    as_frame, as_matrix = both_ways(lambda: featpick(f"{command} t.svm --json --report r.html").json)
    assert comparable(as_matrix) == comparable(as_frame)
    again = repeated("r.html")
    assert comparable(again) == comparable({key: as_matrix[key] for key in again})


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_same_files_are_written(featpick, both_ways, suffix):
    def written():
        assert featpick(f"select t.svm -t column_1 {QUICK} --out a.{suffix} --save c.json").code == 0
        assert featpick(f"apply c.json t.svm --out b.{suffix}").code == 0
        return [Path(name).read_bytes() for name in (f"a.{suffix}", f"b.{suffix}", "c.json")]

    as_frame, as_matrix = both_ways(written)
    assert as_matrix[:2] == as_frame[:2]


def test_a_wide_file_is_never_spelled_out(featpick):
    write_words("t.svm", 700, 100_000)
    assert isinstance(prepare(open_table("t.svm").frame, "column_1").data.table.source, SparseSource)
    found = featpick(f"select t.svm -t column_1 {QUICK} --json --out a.csv").json
    assert sorted(found["selected"]) == ["column_5", "column_9"]
    assert pl.read_csv("a.csv").shape == (700, 3)


def test_apply_fills_in_the_features_past_the_last(featpick, both_ways):
    featpick(f"select t.svm -t column_1 {QUICK} --save c.json")
    Path("new.svm").write_text("1 4:2\n" + "0\n" * 20)
    outputs = both_ways(
        lambda: (featpick("apply c.json new.svm --out a.csv").code, Path("a.csv").read_text())
    )
    assert outputs == ((0, "column_1,column_5,column_9\n1,2,0\n" + "0,0,0\n" * 20),) * 2


@pytest.mark.parametrize("option", ["--missing 2", "--text column_1", "--transpose", "--labels t.svm"])
def test_options_that_need_a_frame_are_refused(featpick, option):
    Path("t.svm").write_text("1 7:1 100000:2\n" * 2000)
    assert f"Without {option.split()[0]}," in featpick(f"profile t.svm {option}").refusal


def test_a_stray_index_is_refused(featpick):
    Path("t.svm").write_text("1 7:1 2000000000:2\n0 1:1\n")
    assert "the limit is 5,000,000" in featpick("profile t.svm").refusal
