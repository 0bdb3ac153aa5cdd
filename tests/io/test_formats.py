"""Formats other than CSV, compression, encodings, limits, transposing and the labels file."""

import bz2
import dataclasses
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from featpick.errors import InputError
from featpick.io import ReadOptions, limits, load, read_table, write_table

FRAME = pl.DataFrame(
    {
        "count": [1, None, 3],
        "size": [0.1234567890123, 1e-12, None],
        "kind": ["a b", "it's", None],
        "day": [date(2020, 1, 2), date(2021, 3, 4), None],
        "flag": ["true", "false", "true"],
    }
)
CSV = FRAME.write_csv().encode()
ARFF = r"""% a comment
@RELATION test
@attribute count integer
@attribute 'size' REAL % in metres
@attribute kind {'a b',
   "it's"}
@attribute day date "yyyy-MM-dd"
@attribute flag{true,false}
@data
1,0.1234567890123,'a b',2020-01-02,true % the first
?, 1e-12, 'it\'s', "2021-03-04", false
3	?	?	?	true
"""


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return content.getvalue()


def parquet(frame):
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


def archive(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return content.getvalue()


NATIVE = FRAME.with_columns(pl.col("flag") == "true")
FORMATS = {
    "csv": CSV,
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": archive(table=CSV),
    "arff": ARFF,
    "parquet": parquet(NATIVE.cast({"count": pl.Float64, "kind": pl.Categorical, "day": pl.Datetime("ns")})),
    "feather": NATIVE.write_ipc(None, compression="zstd").getvalue(),
    "arrow stream": NATIVE.write_ipc_stream(None).getvalue(),
    "xlsx": workbook(cover=[["Hello"]], data=[[], ["A title"], [], NATIVE.columns, *NATIVE.rows()]),
}


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_frame(read, content):
    assert_frame_equal(read(content).frame, FRAME, check_exact=True)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS["gzip"])))
    assert_frame_equal(read_table("-"), FRAME)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read("Größe;µ²\n1;é €\n".encode(encoding)).frame.to_dicts() == [{"Größe": 1, "µ²": "é €"}]


def test_other_encodings_are_named(read):
    assert read("город,x\nТверь,1\n".encode("cp1251"), encoding="cp1251").frame.columns[0] == "город"  # noqa: RUF001
    with pytest.raises(InputError, match="encoding"):
        read("a,b\n1,2\n".encode("utf-16-le"))


def test_declared_labels_stay_labels(read):
    arff = "@relation r\n@attribute a {0,1}\n@attribute b {NA,None,'?'}\n@data\n0,NA\n1,None\n?,'?'\n"
    assert read(arff).frame.rows() == [("0", "NA"), ("1", "None"), (None, "?")]
    assert read(parquet(pl.DataFrame({"a": ["007", "1"]}))).frame["a"].to_list() == ["007", "1"]


def test_parquet_types_without_a_counterpart(read):
    table = read(parquet(pl.DataFrame({"d": [Decimal("1.5")], "nested": [[1]], "nan": [float("nan")]})))
    assert table.frame.to_dicts() == [{"d": 1.5, "nan": None}]
    assert "'nested'" in table.notes[0]


def test_sparse_arff_omits_zeros_and_first_labels(read):
    arff = "@relation r\n@attribute a numeric\n@attribute b {no,'y, es'}\n@data\n"
    table = read(arff + "{0 2.5}\n{}\n{0 ?, 1 'y, es'},{3}\n")
    assert table.frame.rows() == [(2.5, "no"), (0, "no"), (None, "y, es")]
    assert "weights" in table.notes[0]


def test_each_arff_date_follows_its_own_pattern(read):
    patterns = {"dd/MM/yyyy": "01/02/2020", "MM/dd/yyyy": "02/01/2020", "yy/MM/dd": "20/02/01"}
    patterns |= {
        "yyyyMMdd": "20200201",
        "d MMMM ''yy": "1 February '20",
        "yyyy-MM-dd'T'HHZ": "2020-02-01T02+0200",
    }
    head = "".join(f'@attribute a{j} date "{pattern}"\n' for j, pattern in enumerate(patterns))
    row = ",".join(f'"{cell}"' for cell in patterns.values())
    table = read(f"@relation r\n{head}@data\n{row}\n")
    assert table.frame.row(0) == (date(2020, 2, 1),) * len(patterns)
    assert table.written().row(0) == tuple(patterns.values())


def test_arff_comments_stand_anywhere_and_labels_stay_as_declared(read):
    head = "@relation r%x\n@attribute c {null,NULL,'5%',it's} % {a\n@attribute x real%y\n@data % rows\n"
    table = read(head + "null,1%one\nNULL,2\t% {2}\n'5%',3 % it's\n{0 it's} % sparse\n")
    assert table.frame.rows() == [("null", 1), ("NULL", 2), ("5%", 3), ("it's", 0)]


def test_long_decimals_stay_apart(read):
    for start, dtype in ((10**18, pl.Int64), (10**30, pl.String)):
        ids = pl.Series("id", [Decimal(start + n) for n in range(30)], pl.Decimal(38, 0))
        column = read(parquet(ids.to_frame())).frame["id"]
        assert (column.dtype, column.cast(str).to_list()) == (dtype, [str(start + n) for n in range(30)])


@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "W", "D", "h"])
def test_periods_of_pandas_are_their_first_moments_and_stay_periods(tmp_path, frequency):
    periods = pd.period_range("1968-02-03", periods=30, freq=frequency)
    pd.DataFrame({"p": periods, "span": pd.interval_range(0, 30)}).to_parquet(tmp_path / "t.parquet")
    table = load(tmp_path / "t.parquet")
    assert table.frame["p"].cast(pl.Datetime).to_list() == list(periods.start_time)
    write_table(table, ["p"], tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["p"].tolist() == list(periods)


@pytest.mark.parametrize("date_1904", [False, True])
def test_huge_numbers_and_times_of_a_sheet(read, date_1904):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        clock, length, day = (book.add_format({"num_format": f}) for f in ("hh:mm", "[h]:mm", "yyyy-mm-dd"))
        sheet.write_row(0, 0, ["mass", "at", "for", "on"])
        for n in range(1, 41):
            sheet.write_number(n, 0, n * 1e24)
            sheet.write_number(n, 1, n / 48, clock)
            sheet.write_number(n, 2, n / 8, length)
            sheet.write_datetime(n, 3, date(1905 + n, 3, 4), day)
    expected = [(pytest.approx(n * 1e24), n * 1800, n * 10_800, date(1905 + n, 3, 4)) for n in range(1, 41)]
    assert read(content.getvalue()).frame.rows() == expected


def test_keel(read):
    keel = "@relation r\n@attribute a real[0.0,1.0]\n@attribute b {x, y}\n@inputs a\n@outputs b\n@data\n"
    assert read(keel + "<null>, x\n.5, y").frame.rows() == [(None, "x"), (0.5, "y")]


def test_libsvm(read):
    assert read("-1 # all zero\n+1 1:0.5 3:2 # why\n-1 2:1\n").frame.rows() == [
        (-1, 0, 0, 0),
        (1, 0.5, 0, 2),
        (-1, 0, 1, 0),
    ]
    assert read("1 10:30\n2 11:45\n", format="csv").frame.width == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,2\n", "Line 13 has 2 values"),
        (ARFF + "1,2,'a b,?,true\n", "Line 13 has a quote"),
        (ARFF + "{9 1}\n", "Line 13 has the index 9"),
        (ARFF.replace("integer", "whole"), "Line 3 "),
        (ARFF.partition("@data")[0], "no @data"),
        ("1 1:2\n" * 30 + "1 3:1 2:1\n1 1:2\n", "Line 31 "),
        ("1 1:2 99999999:1\n", "limit"),
        (FORMATS["gzip"][:-9], "cut short"),
        (FORMATS["parquet"][:-20], "damaged"),
        (FORMATS["xlsx"][:-20], "damaged"),
        (archive(a=CSV, b=CSV), "one table"),
        ('[{"a": 1}]', "JSON"),
        (b"$FL2@(#) SPSS DATA FILE", "SPSS file is damaged"),
        (b"MATLAB 5.0 MAT-file", "damaged"),
        (b"\x89HDF\r\n\x1a\n", "not AnnData"),
        (b"ARROW1\0\0", "damaged"),
        (ARFF + "1,2,'a b',2020-01-02,maybe\n", "Line 13 has 'maybe', which is no declared label"),
        (ARFF + "1,2,'a b',02/01/2020,true\n", "Line 13 has '02/01/2020', which is no date"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_paths_that_are_no_files(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match=path.name):
            load(path)


def test_sheets(read):
    content = workbook(one=[["a", "b"], [1, 2]], two=[["c", "d"], ["007", datetime(2020, 1, 2, 3, 4)]])
    with pytest.raises(InputError, match=r"'one' and 'two'.*sheet"):
        read(content)
    with pytest.raises(InputError, match="Did you mean 'two'"):
        read(content, sheet="twoo")
    assert read(content, sheet=1).frame.columns == ["a", "b"]
    assert read(content, sheet="two", text="c").frame.rows() == [("007", datetime(2020, 1, 2, 3, 4))]


def test_numbers_of_a_sheet_are_never_regrouped(read):
    assert read(workbook(s=[["a", "b"], ["1.234", "1,5"], ["2.345", "2,5"]])).frame.row(0) == (1234, 1.5)
    assert read(workbook(s=[["a", "b"], [-1.234, "1,5"], [-2.345, "2,5"]])).frame.row(0) == (-1.234, 1.5)
    assert read(workbook(s=[["a", "b"], [1.234, "1,5"], [2.345, "2,5"]])).frame.row(0) == (1.234, 1.5)


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_BYTES", 20, CSV),
        ("MAX_COLUMNS", 4, CSV),
        *(("MAX_CELLS", 10, FORMATS[name]) for name in ("csv", "arff", "parquet", "xlsx")),
        ("FREE_UNPACKING", 1000, gzip.compress(b"0,0\n" * 100_000)),
        ("FREE_UNPACKING", 1000, archive(table=b"0,0\n" * 100_000)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_limits(read, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        read(content)


GENES = "gene\ts1\ts2\ts3\nTP53\t1.5\t2.5\t0.5\nMYC\t3\tNA\t1\n"
SAMPLES = [("s1", 1.5, 3), ("s2", 2.5, None), ("s3", 0.5, 1)]


@pytest.mark.parametrize(
    "content",
    [
        GENES,
        "# a comment\n" + GENES.removeprefix("gene\t"),
        workbook(s=[line.split("\t") for line in GENES.splitlines()]),
        parquet(pl.read_csv(GENES.encode(), separator="\t", null_values="NA")),
    ],
    ids=["text", "row names", "xlsx", "parquet"],
)
def test_transpose(read, content):
    frame = read(content, transpose=True).frame
    assert frame.columns[1:] == ["TP53", "MYC"]
    assert frame.rows() == SAMPLES


def test_the_names_of_samples_may_stand_in_a_comment(read):
    assert read("# by us,in,May\ngene,1,2\ng,3,5\nh,9,4\n", transpose=True).frame.columns == [
        "gene",
        "g",
        "h",
    ]
    assert read("# made by us\n#" + GENES, transpose=True).frame.rows() == SAMPLES


def test_text_between_the_samples_stops_the_run(read):
    content = "gene,s1,call,s2,call\n" + "".join(f"g{n},{n},{'AP'[n % 2]},{n * n},P\n" for n in range(9))
    with pytest.raises(InputError, match=r"3 \('call'\).*skip_text_columns=True"):
        read(content, transpose=True)
    frame = read(content, transpose=True, skip_text_columns=True).frame
    assert frame.select("gene", "g3").rows() == [("s1", 3), ("s2", 9)]


def test_labels_in_a_row_ask_for_transpose(read):
    content = GENES.replace("TP53", "class\tsick\twell\tsick\nTP53")
    with pytest.raises(InputError, match=r"Line 2 .*transpose"):
        read(content)
    assert read(content, transpose=True).frame["class"].to_list() == ["sick", "well", "sick"]
    assert read(content, transpose=False).frame.height == 2


def test_labels_are_joined_by_id(read, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text(",state,sample\n0,well,s3\n1,sick,s1\n2,sick,s9\n")
    table = read(GENES, transpose=True, labels=labels)
    assert table.frame["state"].to_list() == ["sick", None, "well"]
    assert table.options.labels_id == "sample"
    assert "'s2'" in table.notes[0]
    assert labels in table.sources


def test_row_counters_do_not_pass_for_ids(read, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text(",patient,y\n0,12,c\n1,11,b\n2,10,a\n")
    assert read(",patient\n0,10\n1,11\n2,12\n", labels=labels).frame["y"].to_list() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("id,y\nq1,a\nq2,b\n", "labels_id"), ("id,y\ns1,7\ns1,8\ns2,7\ns3,7\ns4,7\n", "disagree.*'s1'")],
)
def test_labels_that_do_not_fit(read, tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read(GENES, transpose=True, labels=tmp_path / "labels.csv")


def test_options_survive_json(read):
    options = read(CSV, missing=["x"]).options
    assert ReadOptions(**json.loads(json.dumps(dataclasses.asdict(options)))) == options


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "ab"},
        {"decimal": ";"},
        {"skip_rows": -1},
        {"encoding": "nope"},
        {"sheet": "a"},
        {"sep": ","},
    ],
)
def test_bad_options(tmp_path, options):
    (tmp_path / "table.csv").write_bytes(CSV)
    with pytest.raises(InputError, match=next(iter(options))):
        read_table(tmp_path / "table.csv", **options)


def test_options_import_nothing_heavy():
    code = "import sys, featpick.io.options; sys.exit(bool({'polars', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_large_libsvm_file_of_zeros_is_refused_with_its_size(read):
    with pytest.raises(
        InputError, match=r"6,000 entries would fill 2,000 x 100,001 cells, or 1.5 GiB.*sparse"
    ):
        read("1 7:1 100000:2\n" * 2000)


def test_libsvm_indices_start_at_0_or_1(read):
    assert read("1 0:5 1:6\n").frame.rows() == [(1, 5, 6)]
    assert read("1 1:6\n", first_index=0).frame.rows() == [(1, 0, 6)]
    with pytest.raises(InputError, match="index 0"):
        read("1 0:5\n", first_index=1)


def test_a_far_cell_counts_only_if_it_has_a_value(read):
    def sheet(far):
        with xlsxwriter.Workbook(content := io.BytesIO()) as book:
            cells = book.add_worksheet()
            cells.write_column(0, 0, ["x", 1, 2])
            cells.write("XFD1000000", far, book.add_format({"bold": True}))
        return content.getvalue()

    assert read(sheet(None)).frame.rows() == [(1,), (2,)]
    with pytest.raises(InputError, match="1,000,000 x 16,384"):
        read(sheet(1))


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Cannot read"):
        load("~$book.xlsx")
