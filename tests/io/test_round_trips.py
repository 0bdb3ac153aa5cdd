"""What is written reads back with the same values."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from featpick.io import load, write_table

SUFFIXES = [".csv", ".tsv", ".parquet", ".xlsx"]
DRESSES = ["{}", "{} €", "${}", "{}%", "{} kg", "{}cm", "{} °C", "{} EUR", "{} visits"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("group", "mark"), [".,", ",.", " ,", "'.", ("", ",")])
@pytest.mark.parametrize("n_rows", [6, 40])
def test_numbers_in_any_dress(read, tmp_path, suffix, group, mark, n_rows):
    rng, marks = np.random.default_rng(n_rows), str.maketrans({",": group, ".": mark})
    cells, values = {}, {}
    for dress in DRESSES:
        for digits in (0, 1, 3):
            name = f"x{len(cells)}"
            values[name] = (rng.normal(size=n_rows) * 10.0 ** rng.integers(1, 5, n_rows)).round(digits)
            cells[name] = [dress.format(f"{x:,.{digits}f}".translate(marks)) for x in values[name]]
    table, out = read(pl.DataFrame(cells).write_csv(separator=";")), tmp_path / f"out{suffix}"
    assert write_table(table, cells, out) == ()
    assert load(out).frame.rows() == table.frame.rows() == pl.DataFrame(values).rows()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_signs_and_the_plus_of_a_phone_number_survive(read, tmp_path, suffix):
    table = read("a;b;c\n12,5%;1.200 €;+4915112345678\n7%;950 €;+4915112345679\n")
    write_table(table, "abc", out := tmp_path / f"out{suffix}")
    assert load(out).written().row(0) == ("12,5%", "1.200 €", "+4915112345678")


def test_a_formula_among_measures_is_still_escaped(read, tmp_path):
    table = read("n,v\n" + "".join(f"{n},-{n}.5 °C\n" for n in range(30)) + "30,-2+cmd\n")
    write_table(table, "v", out := tmp_path / "out.csv")
    assert out.read_text(encoding="utf-8").splitlines()[-2:] == ["-29.5 °C", "'-2+cmd"]


def test_a_time_with_a_zone_goes_to_a_sheet_in_utc(tmp_path):
    times = pl.Series("t", [datetime(2021, 1, 1, 12)] * 2).dt.replace_time_zone("Asia/Tokyo")
    pl.DataFrame({"t": times, "x": [1, 2]}).write_parquet(tmp_path / "in.parquet")
    write_table(load(tmp_path / "in.parquet"), "tx", tmp_path / "out.xlsx")
    assert load(tmp_path / "out.xlsx").frame["t"][0] == datetime(2021, 1, 1, 3)


def test_whole_numbers_of_libsvm_stay_whole(read, tmp_path):
    table = read("title\n1 1:2.5 2:3\n0 1:1\nthe end\n", format="libsvm", skip_rows=1, skip_footer=1)
    write_table(table, table.frame.columns, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split()[1:] == ["1,2.5,3", "0,1.0,0"]
