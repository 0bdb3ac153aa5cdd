import csv
import zipfile
from datetime import date

import fastexcel
import polars as pl
import pytest

from featpick.errors import InputError
from featpick.io import atomic_write, check_destination, load, write_table

SUFFIXES = [".csv", ".tsv", ".parquet", ".xlsx"]
COLUMNS = {
    "code": [f"{n:05}" for n in range(12)],
    "long": [f"123456789012345678{n:02}" for n in range(12)],
    "stray": ["oops" if n == 5 else f"{n}.5" for n in range(12)],
    "gap": ["-200" if n == 3 else str(n) for n in range(12)],
    "label": ["Yes", "yes", "No"] * 4,
}
FORMULAS = "=a,x\n=1+1,-2\n@SUM(A1),-3.5\n+cmd,+4\n-5,-1e3\n-,5\n<r>&</r>,6\nplain,7\n"


def text_of(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).cast(pl.String)
    if path.suffix == ".xlsx":
        return fastexcel.read_excel(path).load_sheet(0, dtypes="string").to_polars()
    return pl.read_csv(path, separator="\t" if path.suffix == ".tsv" else ",", infer_schema=False)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("names", [list(COLUMNS), ["gap", "code"]])
def test_values_are_unchanged(read, tmp_path, suffix, names):
    table = read(pl.DataFrame(COLUMNS)[names].write_csv(), missing=["-200"])
    assert write_table(table, names, tmp_path / f"out{suffix}") == ()
    assert text_of(tmp_path / f"out{suffix}").to_dict(as_series=False) == {
        name: COLUMNS[name] for name in names
    }


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back_alike(read, tmp_path, suffix):
    table = read('x;day;t\n1.234,5;13.01.2020;"a\n""b"", c"\n0,30000000000000004;;é\nNA;01.02.2020;\n')
    write_table(table, table.frame.columns, tmp_path / f"out{suffix}")
    assert load(tmp_path / f"out{suffix}").frame.rows() == [
        (1234.5, date(2020, 1, 13), 'a\n"b", c'),
        (0.30000000000000004, None, "é"),
        (None, date(2020, 2, 1), None),
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "cells", [["$1", "?", "$3"], ["a ", "=b", "a"], ["1 Mar 2020"] * 3, ["1.0", "nan", "2"]]
)
def test_names_are_never_patterns(read, tmp_path, suffix, cells):
    content = "x,y,{}\n" + "".join(f"{n},{n},{cell}\n" for n, cell in enumerate(cells))
    table, out = read(content.format("*")), tmp_path / f"out{suffix}"
    assert table.frame.rows() == read(content.format("z")).frame.rows()
    write_table(table, table.frame.columns, out, escape_formulas=False)
    assert load(out).frame.columns == ["x", "y", "*"]


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {"a": [1.0, 2.0], "b": [True, False], "c": pl.Series(["", "=y"], dtype=pl.Categorical)}
    )
    frame.with_columns(d=pl.lit("")).write_parquet(tmp_path / "in.parquet")
    write_table(load(tmp_path / "in.parquet"), "abcd", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(frame.with_columns(d=pl.lit("")))
    assert pl.read_parquet(tmp_path / "out.parquet")["a"].dtype == pl.Float64
    assert write_table(load(tmp_path / "in.parquet"), "abc", tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["1.234,50", "-2,5", "NA"], pl.Float64),
        (["0.1000000000000000055511", "1e-3", "0.30000000000000004"], pl.Float64),
        (["9007199254740993", "1", ""], pl.Int64),
        (["14.03.2021", "March 15th, 2021", ""], pl.Date),
        (["2021-03-14 10:00:00.5", "2021-03-14T11:00", ""], pl.Datetime),
        *(
            (["1", "2", odd], pl.String)
            for odd in ("1.0", "(4)", "4.50-", "007", "3%", "0.12345678901234567891")
        ),
        (["1", "NA", "?"], pl.String),
        (["2001-02", "2002-03", "2003-04"], pl.String),
        (["3/14/21", "3/15/21", "3/16/21"], pl.String),
        (["2021-03-14T10:00+01:00", "2021-03-14T12:00+01:00", ""], pl.String),
        (["2021-03-14 10:00:00.123456789", "2021-03-14 11:00:00", ""], pl.String),
    ],
)
def test_a_column_gets_a_type_only_if_that_loses_nothing(read, tmp_path, cells, dtype):
    table = read("n;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    write_table(table, ["x"], tmp_path / "out.parquet")
    written = pl.read_parquet(tmp_path / "out.parquet")["x"]
    assert written.dtype == dtype
    assert written.to_list() == (
        [c or None for c in cells] if dtype == pl.String else table.frame["x"].to_list()
    )


def test_a_workbook_keeps_its_types(tmp_path):
    frame = pl.DataFrame({"text": ["12", "13"], "x": [1.234, 2.5], "flag": [True, False]})
    frame = frame.with_columns(day=date(2021, 3, 14), typed=pl.lit("1,5"))
    frame.write_excel(tmp_path / "in.xlsx")
    write_table(load(tmp_path / "in.xlsx"), frame.columns, tmp_path / "out.parquet")
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert written.schema == frame.schema and written.equals(frame)


def test_a_single_column_of_decimal_commas_reads_back(read, tmp_path):
    write_table(read("n;x\n1;1,5\n2;\n3;2,25\n"), ["x"], tmp_path / "out.csv")
    assert load(tmp_path / "out.csv").frame["x"].drop_nulls().to_list() == [1.5, 2.25]


def test_formulas_are_escaped_in_csv(read, tmp_path):
    table, out = read(FORMULAS), tmp_path / "out.csv"
    (note,) = write_table(table, ["=a", "x"], out)
    assert "4 cells" in note
    text, numbers = zip(*csv.reader(out.read_text().splitlines()), strict=True)
    assert text == ("'=a", "'=1+1", "'@SUM(A1)", "'+cmd", "-5", "-", "<r>&</r>", "plain")
    assert numbers == ("x", "-2", "-3.5", "+4", "-1e3", "5", "6", "7")
    assert write_table(table, ["=a", "x"], out, escape_formulas=False) == ()
    assert out.read_text() == FORMULAS


@pytest.mark.parametrize("text", ["- -1+A1", "-2+cmd", "+49 123 456", "=A1"])
def test_text_that_only_starts_like_a_number_is_escaped(read, tmp_path, text):
    write_table(read(f"t,x\nword,1\nother,2\n{text},3\nlast,4\n"), ["t"], tmp_path / "out.csv")
    assert f"'{text}" in (tmp_path / "out.csv").read_text()


def test_a_workbook_has_no_formulas(read, tmp_path):
    table, out = read(FORMULAS), tmp_path / "out.xlsx"
    write_table(table, ["=a", "x"], out)
    with zipfile.ZipFile(out) as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    assert load(out).frame.equals(table.frame)


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_an_input_is_never_overwritten(tmp_path, link):
    source = out = tmp_path / "in.csv"
    source.write_text("a,b\n1,2\n")
    if link:
        getattr(out := tmp_path / "out.csv", link)(source)
    with pytest.raises(InputError, match="input file"):
        write_table(load(source), ["a"], out)
    assert source.read_text() == "a,b\n1,2\n"


@pytest.mark.parametrize(
    ("name", "message"), [("no/out.csv", "folder"), ("out.txt", r"\.csv"), ("d.csv", "folder")]
)
def test_bad_destinations_are_refused(tmp_path, name, message):
    (tmp_path / "d.csv").mkdir()
    with pytest.raises(InputError, match=message):
        check_destination(tmp_path / name, [None], table=True)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("report.html", "old")]


def test_a_cell_too_long_for_a_sheet_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="too long"):
        write_table(read("a,b\n1," + "x" * 40_000), ["b"], tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_times_are_written_as_they_were_spelled(read, tmp_path, suffix):
    times = [f"1:02:{second:02}" for second in range(30)]
    table = read("n,lap\n" + "".join(f"{n},{time}\n" for n, time in enumerate(times)))
    write_table(table, ["n", "lap"], tmp_path / f"out{suffix}")
    assert table.frame["lap"][0] == 3720
    assert load(tmp_path / f"out{suffix}").written()["lap"].to_list() == times


def test_units_are_written_as_they_stood(tmp_path):
    (source := tmp_path / "in.csv").write_text("w,h\n70.5 kg,12cm\n81 kg,9cm\n")
    for name in ("out.csv", "out.parquet", "out.xlsx"):
        write_table(load(source), ["w", "h"], tmp_path / name)
        assert load(tmp_path / name).written().rows() == [("70.5 kg", "12cm"), ("81 kg", "9cm")]
