"""Cells that hold separators or backslashes, and ids that look like numbers."""

import pytest

from featpick.errors import InputError
from featpick.io.dialect import _sample


def test_a_space_in_the_only_name_splits_nothing(read):
    assert read("petal width\n1.5\n2.5\n0.5\n").frame["petal width"].to_list() == [1.5, 2.5, 0.5]


def test_a_column_of_names_is_not_split_in_silence(read):
    text = "full name\nAnn Lee\nBob Diaz\nEve Chan\n"
    with pytest.raises(InputError, match='separator="tab"'):
        read(text)
    assert read(text, separator="tab").frame["full name"][0] == "Ann Lee"
    assert read(text, separator="space").frame.row(0) == ("Ann", "Lee")


def test_a_row_of_lists_does_not_become_the_header(read):
    names = ["Ann", "Bob", "Carl", "Dee", "Eve", "Finn", "Gus", "Hal", "Ida", "Jo"]
    text = "height,friends\n" + "".join(f'"5\'{j}""",{"|".join(names[j : j + 3])}\n' for j in range(8))
    with pytest.raises(InputError, match="separator"):
        read(text)
    assert read(text, separator=",").frame.row(0) == ("5'0\"", "Ann|Bob|Carl")


def test_the_sample_does_not_end_within_a_cell():
    assert _sample(b"note;n\n" + b'"two\nlines";1\n' * 200, 0).endswith('lines";1\n')


def test_a_backslash_that_escapes_nothing_stays(read):
    table = read("said,path,n\n" + '"say \\"hi\\"","C:\\data",\\N\n"no","D:\\x",2\n' * 10)
    assert table.written().row(0) == ('say "hi"', "C:\\data", "\\N")
    assert table.frame["n"][:2].to_list() == [None, 2]


@pytest.mark.parametrize(
    ("own", "theirs", "expected"),
    [
        ("001 002 003 004", "1 2 3 4", "abcd"),
        ("1 01 2 02", "02 2 01 1", "dcba"),
        ("1 01 2 3 4", "1 2 3 4", ["a", None, "b", "c", "d"]),
        ("007 10 11 12", "007 10 11 12 x", "abcd"),
    ],
)
def test_ids_that_differ_stay_apart_in_a_join(read, tmp_path, own, theirs, expected):
    rows = "".join(f"{key},{label}\n" for key, label in zip(theirs.split(), "abcde", strict=False))
    (tmp_path / "labels.csv").write_text("id,y\n" + rows)
    table = read(
        "id,x\n" + "".join(f"{key},0.5\n" for key in own.split()),
        labels=tmp_path / "labels.csv",
        labels_id="id",
    )
    assert table.frame["id"].to_list() == own.split()
    assert table.frame["y"].to_list() == list(expected)


def test_words_between_tabs_are_not_split_in_silence(read):
    text = "last seen\tfull name\n" + "".join(f"2021-03-1{j} 1{j}:30:00\tLee, Ann\n" for j in range(9)) * 4
    with pytest.raises(InputError, match='separator="tab"'):
        read(text)
    assert read(text, separator="tab").frame["full name"][0] == "Lee, Ann"
