"""Rows and cells that look like something else."""

from datetime import date, datetime

import pytest
import xlsxwriter

from featpick.errors import InputError
from featpick.io import ReadOptions, load, open_table

SALES = "name,sector,a,b\n" + "".join(f"f{n},s{n % 2},{n + 1},{2 * n}\n" for n in range(10))
MONTHS = [(2015 + n // 12, n % 12 + 1) for n in range(80)]
QUARTER_ENDS = [date(y, *end) for y in range(2010, 2024) for end in ((3, 31), (6, 30), (9, 30), (12, 31))]


@pytest.mark.parametrize("label", ["Total (n=10)", "Total sales", "Total général", "All", ""])
def test_a_total_under_another_name_must_add_up(read, label):
    assert read(f"{SALES}{label},,55,90\n").frame.height == 10
    assert read(f"{SALES}{label},,55,17\n").frame.height == 11


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ("n,w\na,1 kg\nb,2 kg\nc,4 kg\nTotal,7 kg\n", 3),
        ("n,t\na,0:40:00\nb,0:20:30\nc,1:00:00\nTotal,2:00:30\n", 3),
        (SALES + "Mean,,5.5,9\nSD,,3.03,6.06\n", 10),
        (SALES + "Max,s1,10,18\n", 11),
        (SALES + "Max,s1,10,18\nTotal,,65,108\n", 11),
        (SALES + "Average,s1,61,9\n", 11),
        (SALES + "Mean Girls,s1,5.5,9\n", 11),
        ("name,zip,w\na,01001,50 kg\nTotal,01001,52 kg\n", 2),
        ("rank,a\n# 1,5\n# 2,6\n3,7\n4,8\n5,9\n", 5),
        ("rank,a\n3,7\n4,8\n# new batch, by us\n5,9\n", 3),
    ],
)
def test_summaries_and_comments_go_and_data_stays(read, content, n_rows):
    assert read(content).frame.height == n_rows


@pytest.mark.parametrize("spelling", ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d", "%y-%b-%d", "%d/%m/%y", "%d-%b-%y"])
@pytest.mark.parametrize(
    "days", [[date(*m, 1) for m in MONTHS], [date(*m, 15) for m in MONTHS], QUARTER_ENDS]
)
def test_a_series_of_months_shows_where_the_year_is(column, spelling, days):
    assert column([day.strftime(spelling) for day in days])[0] == days


@pytest.mark.parametrize(
    "cells",
    [
        ["21-Jan-05", "21-Jan-10", "21-Jul-15", "21-Jul-28"],
        [date(*month, 15).strftime("%y/%m/%d") for month in MONTHS if month[1] != 8],
    ],
)
def test_a_year_that_may_lead_stops_the_run(column, cells):
    with pytest.raises(InputError, match='date_order="ymd"'):
        column(cells)
    assert column(cells, date_order="ymd")[0][0].year == 2000 + int(cells[0][:2])


@pytest.mark.parametrize("cells", [["8 MB", "8 Mb", "16 MB"], ["5 mM", "5 mm"], ["1980s", "1990s", "2000s"]])
def test_cells_that_share_no_unit_stay_labels(column, cells):
    assert column(cells * 3)[0] == cells * 3


def test_long_durations_in_a_sheet_are_no_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        length, moment = (book.add_format({"num_format": f}) for f in ("[h]:mm", "yyyy-mm-dd hh:mm"))
        sheet.write_row(2, 1, ["born", "worked"])
        for n in range(40):
            sheet.write_datetime(n + 3, 1, datetime(1905, 1, 1 + n % 28, 7), moment)
            sheet.write_number(n + 3, 2, n * n * 1.5 / 24, length)
    frame = load(tmp_path / "t.xlsx").frame
    assert frame["worked"].to_list() == [n * n * 5400 for n in range(40)]
    assert frame["born"][0] == datetime(1905, 1, 1, 7)


def test_only_a_needed_column_stops_the_run(tmp_path):
    (path := tmp_path / "t.csv").write_text("a;when;sum\n1;01/02/2021;1,200\n2;03/02/2021;1,300\n")
    assert open_table(path, needed=["a"]).frame["a"].to_list() == [1, 2]
    for name, option in (("when", "date_order"), ("sum", "decimal")):
        with pytest.raises(InputError, match=option):
            open_table(path, needed=[name])


def test_a_sparse_file_knows_its_columns(tmp_path):
    (path := tmp_path / "t.svm").write_text("1 1:2 600000:1\n0 2:1\n")
    with pytest.raises(InputError, match="nope"):
        open_table(path, ReadOptions(numeric="nope"))
