"""Folders of Parquet files, as partitioned tables are stored."""

import polars as pl
import pytest

from featpick.errors import InputError
from featpick.io import open_table, write_table


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "run=3" / "table"
    for keys in ("year=2020/zip=10115", "year=2021/zip=01067", "year=2021/zip=__HIVE_DEFAULT_PARTITION__"):
        (root / keys).mkdir(parents=True)
        pl.DataFrame({"x": [1]}).write_parquet(root / keys / "part.parquet")
    return root


def test_keys_keep_their_leading_zeros_and_come_from_within_the_folder(folder):
    assert open_table(folder).frame.collect().to_dict(as_series=False) == {
        "x": [1, 1, 1],
        "year": [2020, 2021, 2021],
        "zip": ["10115", "01067", None],
    }


@pytest.mark.parametrize("name", ["small.parquet", "year=2020/small.csv"])
def test_nothing_is_written_into_the_folder(folder, name):
    with pytest.raises(InputError, match=r"inside the input folder.*Choose a place outside"):
        write_table(open_table(folder), ["x"], folder / name)


@pytest.mark.parametrize("keys", [["1.1", "1.10"], ["01-02-2021", "01-03-2021"], ["1E5", "2E3"]])
def test_a_key_that_would_not_spell_back_is_text(tmp_path, keys):
    for key in keys:
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / f"k={key}" / "a.parquet", mkdir=True)
    assert open_table(tmp_path).frame.collect()["k"].to_list() == keys


def test_links_and_files_without_a_suffix_count_once(tmp_path):
    for name in ("t/k=1/000000_0", "elsewhere/b.parquet"):
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / name, mkdir=True)
    (tmp_path / "t/k=1/README").write_text("Not a part.")
    (tmp_path / "t/k=2").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "t/k=1/loop").symlink_to(tmp_path / "t")
    assert open_table(tmp_path / "t").frame.collect().rows() == [(1, 1), (1, 2)]


def test_keys_are_unescaped(tmp_path):
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "a%20b=S%C3%A3o%2F%2520/n=%2D1/a.parquet", mkdir=True)
    assert open_table(tmp_path).frame.collect().to_dicts() == [{"x": 1, "a b": "São/%20", "n": -1}]


def test_a_folder_above_the_table_replaces_no_column(tmp_path):
    pl.DataFrame({"y": [0, 1]}).write_parquet(tmp_path / "y=7/table/month=1/a.parquet", mkdir=True)
    assert open_table(tmp_path / "y=7/table").frame.collect().rows() == [(0, 1), (1, 1)]


def test_parts_may_differ_in_types_but_not_in_columns(tmp_path):
    for number, value in enumerate([None, 1, 2.5]):
        pl.DataFrame({"x": [value], "n": [number]}).write_parquet(tmp_path / f"{number}.parquet")
    assert open_table(tmp_path).frame.collect().rows() == [(None, 0), (1, 1), (2.5, 2)]
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(InputError, match=r"'3\.parquet' and '0\.parquet' differ in the column 'n'"):
        open_table(tmp_path)


def test_a_table_with_a_log_is_refused_by_name(folder):
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="a Delta table"):
        open_table(folder)


def test_the_index_of_dask_is_left_out(tmp_path):
    pl.DataFrame({"x": [5], "__null_dask_index__": [0]}).write_parquet(tmp_path / "a.parquet")
    assert open_table(tmp_path).names == open_table(tmp_path / "a.parquet").names == ["x"]


def test_a_file_outside_the_keyed_folders_is_named(folder):
    pl.DataFrame({"x": [1]}).write_parquet(folder / "extra" / "a.parquet", mkdir=True)
    with pytest.raises(InputError, match=r"extra.*a\.parquet' is in no 'year=' folder"):
        open_table(folder)
