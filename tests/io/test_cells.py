"""Numbers, dates, labels and missing values."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest

from featpick import read_table
from featpick.data.dataset import Dataset
from featpick.errors import InputError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "-2,25", "3"], [1.5, -2.25, 3]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1.234", "2.345", "12"], [1.234, 2.345, 12]),
        (["1.234.567", "2.345"], [1234567, 2345]),
        (["1,234,567", "2,345"], [1234567, 2345]),
        (["0,123", "2,345"], [0.123, 2.345]),
        (["1 234,5", "1\xa0000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.5", "2,5", "3.25"], [1.5, 2.5, 3.25]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["$1,200", "-$3", "($4.50)", "$-1"], [1200, -3, -4.5, -1]),
        (["3,50 €", "EUR 4"], [3.5, 4]),
        (["\N{MINUS SIGN}2", "+3", "1e-3", " 4 ", ".5"], [-2, 3, 0.001, 4, 0.5]),
        (["\uff11\uff12", "3"], [12, 3]),
        (["12.50-", "3"], [-12.5, 3]),
        (["1,5E+03", "2"], [1500, 2]),
        (["1", "inf", "NaN"], [1, float("inf"), None]),
        (["1", "NA", "?", "", "n/a", "-", ".", "None", "#DIV/0!", "2"], [1, *[None] * 8, 2]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers(column, cells, values):
    assert column(cells)[0] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["12345678901234567890", "12345678901234567891"],
        ["18.00.00", "19.00.00"],
        ["1.2.10", "1.3.11"],
        ["10.0.0.1", "192.168.100.200"],
        ["34.05, -118.3", "33.98, -118.4"],
        ["10-14", "15-19"],
        ["0", "1", "2", "3+"] * 10,
        ["May", "June"],
        ["None", "Brick", "none of these"],
        ["AA", "Aa", "aa"] * 3,
        ["+", "-"],
        ["unknown", "none"],
        ["AA"] * 50 + ["Aa"],
        ["hid", "hId", "had", "hAd"] * 5,
        ["EU", "NA", "APAC"],
    ],
)
def test_text_stays_text(column, cells):
    assert column(cells)[0] == cells


def test_other_columns_settle_a_doubtful_mark(read):
    assert read("a;b\n1,5;1.234\n2,5;2.000\n").frame["b"].to_list() == [1234, 2000]
    assert read("a;b\n1,5;1,234\n2,5;2,000\n").frame["b"].to_list() == [1.234, 2]
    assert read("a;b\n1.5;1,234\n2.5;2,000\n").frame["b"].to_list() == [1234, 2000]
    assert read("a;b\n1,5;1.234\n2,5;2.5\n").frame["b"].to_list() == [1.234, 2.5]
    assert read('a,b\n1,"1,234"\n2,"2,000"\n').frame["b"].to_list() == [1234, 2000]


def test_lists_of_choices_are_no_decimal_commas(read):
    assert read('pick,x\n"1,2",0.5\n3,1.5\n').frame["pick"].to_list() == ["1,2", "3"]
    assert read('pick,x\n"1,2","0,5"\n3,1\n').frame["pick"].to_list() == [1.2, 3]


@pytest.mark.parametrize("separator", ", ")
def test_the_summary_names_the_word_for_missing(read, separator):
    assert "None for missing" in read("a,b\n1,2\nNone,3\n4,5\n".replace(",", separator)).summary


def test_a_doubtful_comma_stops_the_run(column, read):
    with pytest.raises(InputError, match=r"'1,234' in column 'x'.*decimal"):
        column(["1,234", "2,500"])
    # 1.234 is no proof of a decimal point.
    with pytest.raises(InputError, match="decimal"):
        read("a;b\n1.234;1,234\n2.345;2,000\n")
    assert column(["1,234", "2,500"], decimal=",")[0] == [1.234, 2.5]
    assert column(["1,234", "2,500"], thousands=",")[0] == [1234, 2500]
    assert column(["1.234", "2.500"], thousands=".")[0] == [1234, 2500]
    assert column(["1_234", "2_500"], thousands="_")[0] == [1234, 2500]


def test_shares_among_percentages_stop_the_run(column):
    with pytest.raises(InputError, match=r"'0\.3'.*'12%'"):
        column(["12%", "0.3", "45%"])


@pytest.mark.parametrize("position", [3, 2500])
def test_stray_words_count_as_missing(column, position):
    cells = [n / 4 for n in range(3000)]
    values, notes = column([*cells[:position], "see note", *cells[position:]])
    assert values == [*cells[:position], None, *cells[position:]]
    assert "'see note'" in notes


def test_a_late_fraction_or_comma_is_read(column):
    assert column(["1,5"] * 3000 + ["1.234"])[0][-1] == 1234
    assert column(["1"] * 3000 + ["2.5"])[0][-1] == 2.5
    assert column(["1.234"] * 3000 + ["1.234,5"])[0][0] == 1234
    assert column([""] * 3000 + ["7"] * 3)[0][-1] == 7


def test_names_are_never_patterns(read):
    frame = read("^a.*$,*,ab\nYes,-9,?\nyes,2,u\nYes,3,v\n", missing=["-9"]).frame
    assert frame.to_dict(as_series=False) == {"^a.*$_": ["Yes"] * 3, "*": [None, 2, 3], "ab": ["?", "u", "v"]}


def test_types_can_be_stated(column):
    assert column(["007", "12"], text=["x"])[0] == ["007", "12"]
    assert column(["1", "low", "high"], numeric=["x"], header_rows=1)[0] == [1, None, None]
    assert column(["1.5", "-999.0", "-999"], missing=["-999"])[0] == [1.5, None, None]
    with pytest.raises(InputError, match="no column 'z'"):
        column(["1"], text=["z"])


def test_whole_numbers_are_integers_however_spelled(read):
    assert read("a,b,c\n1.0,1e3,0.5\n2.0,2e3,0.5\n").frame.dtypes == [pl.Int64, pl.Int64, pl.Float64]


@pytest.mark.parametrize(
    "cell",
    [
        *["2021-03-14", "2021/3/14", "14/03/2021", "3/14/2021", "3/14/21", "14.03.2021"],
        *[
            "14 Mar 2021",
            "14-MAR-2021",
            "14MAR2021",
            "March 14, 2021",
            "Sunday, March 14th, 2021",
            "2021-Mar-14",
        ],
        *["2021-03-14 00:00:00", "2021-03-14T01:00:00+01:00", "3/14/2021 12:00 AM"],
    ],
)
def test_dates(column, cell):
    assert column([cell, "", "n/a", cell])[0] == [date(2021, 3, 14), None, None, date(2021, 3, 14)]


@pytest.mark.parametrize(
    "cell", ["2021-03-14 15:09", "2021-03-14T15:09:00.000Z", "3/14/2021 3:09:00 pm", "14.03.2021 15:09"]
)
def test_times(column, cell):
    assert column([cell, cell])[0] == [datetime(2021, 3, 14, 15, 9)] * 2


def test_months_and_mixed_spellings(column):
    cells = ["2021-03", "Mar 2021", "2021-03-01", "1 Mar 2021"]
    assert column(cells)[0] == [date(2021, 3, 1)] * 4


def test_day_or_month_first(column, read):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"'01/02/2024'.*date_order"):
        column(cells)
    assert column(cells, date_order="mdy")[0][0] == date(2024, 1, 2)
    assert column([*cells, "13/04/2024"])[0][0] == date(2024, 2, 1)
    assert column(["01.02.2024"] * 2)[0][0] == date(2024, 2, 1)
    assert column(["24/02/01"] * 2, date_order="ymd")[0][0] == date(2024, 2, 1)
    assert read("a,b\n01/02/2024,01/13/2024\n01/03/2024,01/14/2024\n").frame["a"][0] == date(2024, 1, 2)


def test_labels_typed_in_several_ways_are_merged(column):
    values, notes = column(["Yes", "Yes", " yes ", "NO", "No", "No"])
    assert values == ["Yes"] * 3 + ["No"] * 3
    assert "'yes' with 'Yes'" in notes
    assert column(["São Paulo", "São Paulo", "Sa\u0303o\xa0 paulo", "Rio"])[0] == ["São Paulo"] * 3 + ["Rio"]
    assert column([">50K", ">50K", ">50K.", "low"])[0] == [">50K"] * 3 + ["low"]
    assert column(["M", "M", "m", "F"])[0] == ["M", "M", "M", "F"]
    assert column(["Yes", "yes", "No"], merge_labels=False)[0] == ["Yes", "yes", "No"]
    assert column(["TRUE", "False"])[0] == ["true", "false"]


def test_na_among_words_is_never_decided_silently(column, read):
    values, notes = column(["Gravel", "NA", "Paved", "?"])
    assert values == ["Gravel", "NA", "Paved", None]
    assert 'missing="NA"' in notes
    assert column(["Gravel", "NA", "?"], missing=["NA"])[0] == ["Gravel", None, "?"]
    table = read("x,road,region\n1,Gravel,EU\nNA,NA,NA\n3,Paved,AS\n")
    assert table.frame.row(1) == (None, None, "NA")
    assert len(table.notes) == 2


def test_ids_keep_their_case_and_lose_their_padding(column):
    cells = [f"{letter}{n}" for n in range(3000) for letter in "aA"]
    assert column([*cells, " z ", "?"])[0] == [*cells, "z", None]


def test_a_wide_table_is_tidied_like_a_narrow_one(read):
    rows = [
        [f"g{j}" for j in range(150)],
        *([word] * 150 for word in ["up", "down", "up ", "?", "Down", "down"]),
    ]
    frame = read("\n".join(map(",".join, rows))).frame
    assert frame["g149"].to_list() == ["up", "down", "up", None, "down", "down"]


@pytest.mark.parametrize(
    ("cells", "second"),
    [
        (["10/03/2004", "11/03/2004", "11/03/2004", "12/03/2004"], date(2004, 3, 11)),
        (["03/10/2004", "03/11/2004", "03/12/2004"], date(2004, 3, 11)),
        (["04/03/2021", "05/03/2021", "08/03/2021"], date(2021, 3, 5)),
        ([f"01/{month:02}/{year}" for year in (2020, 2021) for month in range(1, 13)], date(2020, 2, 1)),
        (["21-03-30", "21-03-31", "21-04-01"], date(2021, 3, 31)),
        (["14-03-21", "15-03-21", "16-03-21"], date(2021, 3, 15)),
    ],
)
def test_a_regular_series_settles_the_order(column, cells, second):
    assert column(cells)[0][1] == second


def test_the_firsts_of_one_years_months_could_be_days_of_january(column):
    with pytest.raises(InputError, match="date_order"):
        column([f"01/{month:02}/2020" for month in range(1, 13)])


def test_two_digit_years_keep_together(column):
    assert [day.year for day in column(["14/03/55", "15/03/85", "15/03/02"])[0]] == [1955, 1985, 2002]


def test_a_two_digit_year_in_the_future_stops_the_run(column):
    cells = ["3/14/68", "3/15/61"]
    with pytest.raises(InputError, match=r"'3/14/68'.*1968 or in 2068.*latest_year="):
        column(cells)
    assert [day.year for day in column(cells, latest_year=2030)[0]] == [1968, 1961]
    assert [day.year for day in column(cells, latest_year=2065)[0]] == [1968, 2061]
    for far in ("2068-03-14 10:00", "14.03.2068", "14 Mar 2068"):
        assert column([far, far])[0][0].year == 2068


@pytest.mark.parametrize("days", [[1, 15], [15], [5, 6, 7], range(1, 29)])
@pytest.mark.parametrize("years", [range(2013, 2024), range(2001, 2026), [2017, 2020]])
def test_a_year_in_front_is_never_taken_for_the_day(column, rng, days, years):
    dates = [date(rng.choice(years), rng.integers(1, 13), rng.choice(days)) for _ in range(150)]
    cells = [f"{day:%y/%m/%d}" for day in dates[::2]]
    with pytest.raises(InputError, match='date_order="ymd"'):
        column(cells)
    assert column(cells, date_order="ymd")[0] == dates[::2]


def test_a_few_recurring_versions_stay_labels(column):
    cells = ["13.11.12", "14.10.11", "15.01.12"] * 4
    values, notes = column(cells)
    assert values == cells and "date_order" in notes


def test_only_dates_of_the_same_spelling_lend_their_order(read):
    with pytest.raises(InputError, match="'21-03-14'"):
        read("a,b\n14/03/2021,21-03-14\n15/03/2021,22-04-11\n")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("other", ["192.168.{0}.{0}", "10.0.{0}.1", "62.{0}.{0}", "0{0},5", "{0},5/{0}"])
def test_codes_settle_no_decimal_mark(read, separator, other):
    cells = {"code": [other.format(100 + n) for n in range(30)], "x": [f"6.{100 + n}" for n in range(30)]}
    frame = read(pl.DataFrame(cells).write_csv(separator=separator)).frame
    assert frame["x"].to_list() == list(map(float, cells["x"]))
    assert other.count(".") < 3 or frame["code"].to_list() == cells["code"]


def test_in_a_comma_separated_file_a_point_is_a_decimal_point(read):
    assert read('a,b\n"0,5",1.234\n"2,5",2.345\n').frame.rows() == [(0.5, 1.234), (2.5, 2.345)]
    assert read('a,b\n1,"1.234,5"\n2,2.345\n').frame["b"].to_list() == [1234.5, 2345]
    assert read("a,b\n1,1.234\n2,2.345\n", decimal=",").frame["b"].to_list() == [1234, 2345]


@pytest.mark.parametrize(
    ("spelling", "start"),
    [
        ("1:02:{:02}", 3720),
        ("58:{:02}.5", 3480.5),
        ("2 days 00:01:{:02}", 172_860),
        ("-1 days +23:59:{:02}", -60),
    ],
)
def test_many_times_are_numbers(column, spelling, start):
    values, notes = column([*map(spelling.format, range(30)), "NaT"])
    assert values == [*(start + n for n in range(30)), None]
    assert "times as numbers" in notes


def test_few_or_mixed_times_stay_labels(column):
    for cells in (["08:00", "12:30"] * 20, [*map("58:{:02}".format, range(30)), "1:02:03"]):
        assert column(cells)[0] == cells


def test_a_column_cannot_be_text_and_numeric(column):
    with pytest.raises(InputError, match="both text and numeric"):
        column(["1", "2"], text="x", numeric="x")


def test_skipping_every_row_names_the_option(column):
    with pytest.raises(InputError, match="skip_rows"):
        column(["1", "2"], skip_rows=9)


IRREGULAR = [date(2021, 1, 5) + timedelta(n * n % 700) for n in range(40)]


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%y-%m-%d %H:%M"])
def test_a_short_year_in_front_is_not_taken_for_the_day(column, spelling):
    cells = [day.strftime(spelling) for day in IRREGULAR]
    with pytest.raises(InputError, match=r"day or the year first.*date_order=.ymd"):
        column(cells)
    assert column(cells, date_order="ymd")[0] == IRREGULAR


@pytest.mark.parametrize("spelling", ["%d-%m-%y", "%d/%m/%y", "%d.%m.%y", "%m-%d-%y"])
def test_a_short_year_at_the_end_shows_by_varying_little(column, spelling):
    assert column([day.strftime(spelling) for day in IRREGULAR])[0] == IRREGULAR


def test_short_years_that_settle_the_order_or_not(column, read):
    assert column(["98-03-14", "99-11-02", "01-05-20"])[0][2] == date(2001, 5, 20)
    for cells in (["14-03-21"] * 2, ["21-03-14", "21-03-15", "21-03-16"]):
        with pytest.raises(InputError, match="year first"):
            column(cells)
    both = read("a,b\n21-03-14,14/03/2021\n", date_order="ymd")
    assert both.frame.row(0) == (date(2021, 3, 14),) * 2


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["70.5 kg", "81kg", "n/a", "1,200.5 KG", "64"], [70.5, 81, None, 1200.5, 64]),
        (["12,5 cm", "7 cm", "-3,25 cm"], [12.5, 7, -3.25]),
        (["1 visit", "2 visits", "0"], [1, 2, 0]),
        (["21.5°C", "-4 °C"], [21.5, -4]),
        (["5.1 mg/dL", "6 mg/dl"], [5.1, 6]),
        (["5 EUR", "6 €"], [5, 6]),
    ],
)
def test_numbers_with_one_unit(column, cells, values):
    assert column(cells)[0] == values


def test_the_summary_names_the_unit(read):
    assert read("w,h\n70.5 kg,180 cm\n81 kg,175 cm\n").summary.endswith("'w' in kg and 'h' in cm.")


@pytest.mark.parametrize(
    "cells",
    [
        [*(f"{n}.5 kg" for n in range(60)), "150 lb"],
        ["5 mW", "7 MW", "8 MW"],
        ["1.2 m", "3.4 m", "950000"],
        ["$5", "€6", "$7"],
    ],
)
def test_different_units_are_not_merged(column, cells):
    values, notes = column(cells)
    assert values == cells and "units differ" in notes


@pytest.mark.parametrize(
    "cells", [["12B", "14B"], ["4th", "5th"], ["1 pm", "12 pm"], ["007 X", "012 X"], ["1 Poor", "2 Good"]]
)
def test_labels_that_start_with_a_number_have_no_unit(column, cells):
    assert column(cells) == (cells, "")


def test_numeric_keeps_the_usual_unit(column):
    values, notes = column(["70 kg", "80 kg", "150 lb"], numeric=["x"])
    assert values == [70, 80, None] and "'150 lb'" in notes


def test_bounds_among_measurements_are_numbers_but_among_a_few_values_labels(tmp_path):
    lab = ["<0.5"] * 20 + [f"{n}.5" for n in range(1, 39)] + [">= 40", "≥40"]
    pl.DataFrame({"lab": lab, "children": ["1", "2", "3", ">3"] * 15}).write_csv(path := tmp_path / "lab.csv")
    table = read_table(path)
    assert table["lab"].to_list() == [0.5] * 20 + [n + 0.5 for n in range(1, 39)] + [40, 40]
    assert table["children"].n_unique() == 4


def test_a_column_named_as_text_stays_nominal_in_a_dataset(tmp_path):
    pl.DataFrame({"version": [f"{n}.5" for n in range(60)]}).write_csv(path := tmp_path / "versions.csv")
    assert Dataset.of(read_table(path, text="version")).types == ("nominal",)
