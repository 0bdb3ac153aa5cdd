"""Separators, quotes, headers, titles, footers and broken rows."""

import pytest

from featpick.errors import InputError

NAMES = ["name", "age", "size", "kind"]
ROWS = [(f"p{n}", 20 + n * 7 % 31, 1.25 + n * 5 % 8, ["cat", "dog", "fox"][n % 3]) for n in range(12)]


def lines(separator=",", names=NAMES, rows=ROWS, cell=str):
    return "".join(separator.join(map(cell, row)) + "\n" for row in [names, *rows] if row)


HEADER, BODY = lines(rows=[]), lines(names=None)
FIRST, REST = lines(rows=ROWS[:5]), lines(names=None, rows=ROWS[5:])
SAME = {
    "clean": lines(),
    "semicolons": lines(";"),
    "decimal commas": lines(";").replace(".", ","),
    "tabs": lines("\t"),
    "bars": lines("|"),
    "spaces": lines(" "),
    "aligned": lines(" ", cell=lambda cell: f"{cell:>9}"),
    "space after comma": lines(", "),
    "padded": lines(" , "),
    "quoted": lines(cell=lambda cell: f'"{cell}"'),
    "quoted after a space": lines(", ", cell=lambda cell: f'"{cell}"'),
    "single quotes": lines(cell=lambda cell: f"'{cell}'"),
    "crlf": lines().replace("\n", "\r\n"),
    "cr": lines().replace("\n", "\r"),
    "doubled cr": lines().replace("\n", "\r\r\n"),
    "no last line end": lines().rstrip(),
    "ctrl-z": lines() + "\x1a",
    "bom": "\ufeff" + lines(),
    "utf-16": lines("\t").encode("utf-16"),
    "sep line": "sep=;\n" + lines(";"),
    "title": "Pets of 2020\n\n" + lines(),
    "title with commas": "Pets, by age\n" + lines(),
    "padded title": "Pets,,,\n,,,\n" + lines(),
    "details": "Exported:,2024-01-01\nRows,12\n\n" + lines(),
    "comments": "# made by, a, tool, of ours\n# v2\n" + lines(),
    "comment within": FIRST + "# second batch\n" + REST,
    "group names": "who,measures,,label\n" + lines(),
    "units": HEADER + ",years,cm,\n" + BODY,
    "few units": HEADER + ",-,$,\n" + BODY,
    "short total": lines() + "Total,400\nmade by us\n",
    "short footer": lines() + "\nThe end\n",
    "underlined": lines("|", rows=[["---"] * 4, *ROWS]),
    "title and decimal commas": "Pets, all\n" + lines(";").replace(".", ","),
    "empty lines": "\n\n" + HEADER + "\n" + lines(names=None, rows=ROWS[:5]) + "\n  \n,,,\n" + REST + "\n\n",
    "header again": FIRST + HEADER + REST,
    "trailing separators": lines().replace("\n", ",\n"),
    "trailing separator in the header": HEADER.replace("\n", ",\n") + BODY,
    "trailing separators in the rows": HEADER + BODY.replace("\n", ",\n"),
    "leading separators": "".join("," + line for line in lines().splitlines(keepends=True)),
    "footer": lines() + "\nSource: our own count\n",
    "padded footer": lines() + ",,,\nCounted by us,,,\n",
    "row count": lines() + "(12 rows)\n",
    "total": lines() + "Total,400,57.5,\n",
    "code fence": "```csv\n" + lines() + "```\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_ways_of_saving_give_the_same_table(read, content):
    frame = read(content).frame
    assert frame.columns == NAMES
    assert frame.rows() == ROWS


@pytest.mark.parametrize("way", ["title", "units", "header again", "footer", "total", "comment within"])
def test_what_is_skipped_is_noted(read, way):
    assert read(SAME[way]).notes


def test_summary(read):
    table = read(SAME["decimal commas"])
    assert table.summary == "12 rows, 4 columns; semicolon-separated, decimal commas."
    assert (table.options.separator, table.options.decimal, table.notes) == (";", ",", ())


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "1,2,3\n4,5,6\n7,8,9\n",
        "1,5;2,5\n3,5;1,25\n0,5;7,5\n",
        "?,?,?,4,a\n" + "1,2,3,4,a\n2,1,3,4,b\n" * 4,
        ",,,4,a\n" + "1,2,3,4,a\n2,1,3,4,b\n" * 4,
        "p,x,s\ne,x,y\ne,b,s\np,x,y\ne,b,s\np,b,y\n",
        "5.1,3.5,1.4,0.2,a\n4.9,3.0,1.4,0.2,a\n4.7,3.2,1.3,0.2,a\n7.0,3.2,4.7,1.4,b\n6.4,3.2,4.5,1.5,b\n",
        "1.5\n2.5\n0.5\n",
        "1.5,x,3\n" + "2.5,0.5,4\n" * 9,
        "2020-01-01,1.5\n2020-01-02,2.5\n2020-01-03,0.5\n",
    ],
)
def test_no_header(read, content):
    frame = read(content).frame
    assert frame.columns == [f"column_{j + 1}" for j in range(frame.width)]
    assert frame.height == content.count("\n")


@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("country,2019,2020", "c{n},{a}.5,{b}.5"),
        ("place,1990,2000,2010", "c{n},{a}000,{b}000,{a}{b}"),
        ("400,402.5,405,407.5", "0.{a},0.{b},0.{a},0.{b}"),
        ("0,1,2", "0.{a},1.{b},0.{b}"),
        ("0,1,2,3,target", "{a},{b},{a},{b},{b}"),
        ("1,2,3,y", "{a},{b},{a},k{c}"),
        ("id,7,3,5", "s{n},{a},{b},{a}"),
        ("place,2020-01-01,2020-01-02", "c{n},{a},{b}"),
        ("colour,shape", "k{c},m{c}"),
        ("first,second", "u{n},v{n}"),
        ("#,x,y", "{n},{a},{b}"),
        ("#id,x,y", "{n},{a},{b}"),
        ("% fat,x,y", "{n},{a},{b}"),
        ("Na,K,NA", "{n},{a},{b}"),
        ("x", "{a}.5"),
        ("text,score", '"one, two\nthree {n}",{a}'),
        ("when,x", "2020-01-0{a} 10:00,{b}"),
        ("colour,x", "#ff00{n},{b}"),
    ],
)
def test_header(read, names, row):
    body = "".join(row.format(n=n, a=1 + n * 7 % 9, b=1 + n * 4 % 9, c=n % 2) + "\n" for n in range(12))
    frame = read(f"{names}\n{body}").frame
    assert frame.columns == names.split(",")
    assert frame.height == 12


@pytest.mark.parametrize(
    ("content", "separator", "width"),
    [
        (lines("\t").replace("\tdog", "\t\tdog"), "space", 4),
        (
            '18.0   8   307.0\t"ford torino"\n15.0   6   98.00\t"vw bus"\n16.0   4   304.0\t"amc"\n',
            "space",
            4,
        ),
        ("x\n" + "".join(f"{n},5\n" for n in range(12)), "tab", 1),
        ("tags,x\n" + "1;2;3;4;5,3\n" * 12, "comma", 2),
    ],
)
def test_a_split_that_does_not_fit_asks_for_the_separator(read, content, separator, width):
    with pytest.raises(InputError, match="separator"):
        read(content)
    assert read(content, separator=separator).frame.width == width


@pytest.mark.parametrize("width", [2, 6, 3000])
@pytest.mark.parametrize("header", [False, True])
def test_tabs_are_not_mistaken_for_decimal_commas(read, rng, width, header):
    values = rng.integers(1, 999, size=(15, width)) / 10
    rows = [[f"{value:g}".replace(".", ",") for value in row] for row in values]
    frame = read(lines("\t", [f"x{j}" for j in range(width)] if header else None, rows)).frame
    assert frame.rows() == [tuple(row) for row in values.tolist()]


SPECTRA = "".join(
    f"{','.join(f'0.{(7 * n + 13 * j * j) % 97:02}' for j in range(5))},k{n % 2}\n" for n in range(30)
)
ANSWERS = "".join(f"{'ab'[n % 2]},{'xyz'[n % 3]},{'uv'[n % 5 > 1]}\n" for n in range(30))


@pytest.mark.parametrize(
    ("names", "second", "body"),
    [
        ("a,b,c,d,e,kind", ",,,,,class", SPECTRA),
        ("a,b,c,d,e,kind", "400,410,420,430,440,", SPECTRA),
        ("a,b,c,d,e,kind", "7157,4609,672,1956,5290,", SPECTRA),
        ("q1,q2,q3", "Response,Response,Open-ended", ANSWERS),
    ],
    ids=["roles", "second axis", "ids", "options"],
)
def test_a_row_under_the_header_that_is_unlike_the_data_stops_the_run(read, names, second, body):
    content = f"{names}\n{second}\n{body}"
    with pytest.raises(InputError, match=r"Line 2 .*header_rows=2"):
        read(content)
    assert read(content, header_rows=2).frame.equals(read(f"{names}\n{body}").frame)
    assert read(content, header_rows=1).frame.height == 31


def test_the_name_of_an_index_is_no_sample(read):
    body = "".join(f"s{n},{row}\n" for n, row in enumerate(SPECTRA.splitlines()))
    with pytest.raises(InputError, match=r"Line 2 \('plot'"):
        read(f",a,b,c,d,e,kind\nplot,,,,,,\n{body}")
    assert read(f",a,b,c,d,e,kind\ns99,,,,,,\n{body}").frame.height == 31


def test_a_quote_within_a_cell_does_not_cost_the_next_its_spaces(read):
    assert read("p,q,x\n" + '"a, ""b""", lead,1\n' * 3).written().row(0) == ('a, "b"', " lead", "1")


def test_two_rows_of_names_stop_the_run(read):
    content = "id,Rank these,,,,kind\n,bus,tram,car,boat,Response\n" + SPECTRA
    with pytest.raises(InputError, match=r"Lines 1 and 2 .*header_rows=2.*skip_rows=1"):
        read(content)
    assert read(content, header_rows=2).frame.columns[:2] == ["id", "Rank these"]
    assert read(content, skip_rows=1).frame.columns[1:3] == ["bus", "tram"]


@pytest.mark.parametrize("roles", ["meta\t\tclass\t", "\t\t\t"])
def test_the_types_and_roles_of_orange(read, roles):
    table = read(lines("\t", rows=[]) + f"string\td\tcontinuous\tcat dog fox\n{roles}\n" + lines("\t", None))
    assert table.frame.rows() == [(name, str(age), size, kind) for name, age, size, kind in ROWS]
    assert table.annotations == (("name",) if "meta" in roles else ())


def test_comments_as_wide_as_the_table(read):
    assert read("#Who,Years,Cm,What\n#STRING,NUMBER,NUMBER,STRING\n#1,1,1,1\n" + lines()).frame.rows() == ROWS


def test_a_header_of_numbers_may_repeat(read):
    assert read("id,2019,2020\na,1.5,2.5\nb,3.5,1.5\n" * 2).frame.height == 4


def test_header_in_a_comment(read):
    assert read("# a b\n1.0e+00 2.0e+00\n3.0e+00 1.0e+00\n").frame.columns == ["a", "b"]


@pytest.mark.parametrize("header", ['"x" "y"', '"" "x" "y"'])
@pytest.mark.parametrize("separator", " ,\t")
def test_row_names_of_r(read, header, separator):
    frame = read(f'{header}\n"a" 1 "u"\n"b" NA NA\n"c" 3 "v"\n'.replace(" ", separator)).frame
    assert frame.to_dict(as_series=False) == {
        "row_id": ["a", "b", "c"],
        "x": [1, None, 3],
        "y": ["u", None, "v"],
    }


def test_measurements_are_no_row_names(read):
    with pytest.raises(InputError, match="Line 2 has 3 cells"):
        read("a,b\n1.5,2,x\n2.5,3,y\n0.5,1,x\n")


def test_index_of_pandas(read):
    assert read(",0,1\n0,5,2\n1,3,9\n2,4,4\n").frame.columns == ["row_id", "0", "1"]


def test_names_are_distinct_and_on_one_line(read):
    assert read('a, a ,a_2,"b\nc",\n1,2,3,4,5\n').frame.columns == ["a", "a_3", "a_2", "b c", "column_5"]


def test_a_stray_word_in_the_first_row_is_no_unit(read):
    assert read("id,x\na,oops\n" + "".join(f"b{n},{n}\n" for n in range(20))).frame.height == 21


def test_values_below_a_limit_are_no_units(read):
    assert read("id,x,y\na,<0.5,<0.1\n" + "".join(f"b{n},{n},1\n" for n in range(20))).frame.height == 21


def test_rows_of_missing_values_stay(read):
    assert read("x,y\n1,2\nNA,NA\n3,4\n").frame.rows() == [(1, 2), (None, None), (3, 4)]


def test_last_rows_that_are_data_stay(read):
    assert read("text,y\n" + "one of many words,1\n" * 5 + "the last of them all,\n").frame.height == 6
    assert read(lines() + "Ann Lee,,,\n").frame.height == 13
    assert read("part,x\nTotal,1\nNorth,2\nSouth,3\nTotal,5\n").frame.height == 4


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('5" nail', '5" nail'),
        ('"say ""hi"""', 'say "hi"'),
        (r'"say \"hi\" now"', 'say "hi" now'),
        ("it's", "it's"),
    ],
)
def test_quotes_within_cells(read, cell, value):
    assert read(f"x,t\n1,{cell}\n2,b\n3,{cell}\n").frame["t"].to_list() == [value, "b", value]


@pytest.mark.parametrize("n_rows", [10, 3000])
@pytest.mark.parametrize("row", ["1,2", "1", "1,2,a,4", '1,2,"a', '1,2,"a\n1,2,"b'])
def test_a_broken_row_is_named_by_its_line(read, n_rows, row):
    with pytest.raises(InputError, match=f"Line {n_rows + 4:,} "):
        read('x,y,t\n1,2,"two\nlines"\n' + "1,2,a\n" * n_rows + row + "\n" + "3,4,b\n" * 5)


def test_a_file_cut_short_is_no_footer(read):
    with pytest.raises(InputError, match="Line 14 has 2 cells"):
        read(lines() + "p12,3")


def test_broken_rows_can_be_skipped_or_padded(read):
    content = FIRST + "q,1\n" + REST
    skipped = read(content, broken_rows="skip")
    assert skipped.frame.rows() == ROWS
    assert "line 7" in skipped.notes[0]
    assert read(content, broken_rows="pad").frame.row(5) == ("q", 1, None, None)


def test_options_override_guesses(read):
    assert read("1,2\n3,4\n5,6\n", header=True).frame.columns == ["1", "2"]
    assert read("a,b\nc,d\ne,f\n", header=False).frame.height == 3
    assert read("a,b\nc,d\ne,f\ng,h\n", skip_rows=1, skip_footer=1).frame.to_dicts() == [{"c": "e", "d": "f"}]
    assert read("a,b\nc,d\ne,f\n", header_rows=2).frame.rows() == [("e", "f")]
    assert read(SAME["total"], skip_footer=0).frame.height == 13
    assert read("a:b\n1:2\n", separator=":").frame.rows() == [(1, 2)]
    assert read('a\tb\n"x\t2\ny\t3\n', quote="none").frame["a"].to_list() == ['"x', "y"]


@pytest.mark.parametrize("content", ["", "\n\n", ",,\n,,\n", "a,b,c\n"])
def test_no_data(read, content):
    with pytest.raises(InputError, match=r"empty|no rows"):
        read(content)


FIRMS = "firm;sales;staff;margin\nShell;380,5;90;0,1\nBP;240,25;67;0,2\nEni;130;32;0,3\nOMV;62;22;0,4\n"


@pytest.mark.parametrize(
    "footer",
    [
        "Total;812,75;211;0,17",
        "Total;813;;",
        "Mean;203,2;53;0,25",
        "\nTotal;1;2;3",
        "Sum;;211;\nAverage;;52,75;",
    ],
)
def test_a_total_that_is_borne_out_is_skipped(read, footer):
    table = read(FIRMS + footer)
    assert table.frame.height == 4 and "below the table" in table.notes[-1]


@pytest.mark.parametrize("name", ["Total", "Average"])
def test_a_row_that_is_only_called_total_is_data(read, name):
    table = read(f"{FIRMS}{name};263,3;101;0,15\n")
    assert table.frame.row(-1) == (name, 263.3, 101, 0.15)
    assert "counts as data" in table.notes[0]
