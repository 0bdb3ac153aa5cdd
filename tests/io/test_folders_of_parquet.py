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


def test_a_file_outside_the_keyed_folders_is_named(folder):
    pl.DataFrame({"x": [1]}).write_parquet(folder / "extra" / "a.parquet", mkdir=True)
    with pytest.raises(InputError, match=r"extra.*a\.parquet' is in no 'year=' folder"):
        open_table(folder)
