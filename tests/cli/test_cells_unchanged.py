"""Random columns of odd cells leave `select --out` and `apply` as they came."""

import csv
import re
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl
import pytest

N_ROWS = 160
# In a template, each # becomes a digit from 1 to 9. A column draws from one family.
FAMILIES = [
    ["192.168.1##.1##"],
    ["10.#.#.##", "62.1##.1##"],
    ["#.###", "#.###", "<0.5", ">##"],
    ["00#.##", "2##.0", "2##.00", "1.10", "1.1"],
    ["200#-0#"],
    ["1#.1#.1#", "#.#.##"],
    ["(#)", "#", "##-"],
    ["0####", "#####"],
    ["#" * 20, "#" * 17],
    ["0." + "#" * 25],
    ["+49#########"],
    ["##,# %", "#,## %"],
    ["$#,###.##", "($#.##)"],
    ["-#.# °C", "## °C"],
    ["#:0#:1#", "1#:2#:3#"],
    ["2021-03-1#T10:0#+02:00"],
    ["1/2#/9#"],
    ["#", "NA", "?", "n/a", ""],
    ["#e#", "#.#", "0#"],
    ["Yes", "yes", " YES ", "no.", "null", "TRUE"],
    ['say "#"', "a,b;c|d", "tab\t#", "two\nlines", "it's", "C:\\dir\\#", "é€ß"],
    ["=A#+1", "@x#", "-a#", "+", "plain"],
]
DIALECTS = [
    (",", "utf-8", "\n"),
    (",", "utf-8-sig", "\r\n"),
    (";", "cp1252", "\r\n"),
    ("\t", "utf-16", "\r\n"),
    ("|", "utf-8", "\n"),
    (" ", "utf-8", "\n"),
]


def odd_table(rng, mark):
    def cell(family):
        return re.sub("#", lambda _: str(rng.integers(1, 10)), family[rng.integers(len(family))])

    chosen = rng.choice(len(FAMILIES), 11, replace=False)
    odd = {f"odd{j}": [cell(FAMILIES[j]) for _ in range(N_ROWS)] for j in chosen}
    x = rng.uniform(1, 9, N_ROWS)
    signal = {"x": [f"{value:.4f}".replace(".", mark) for value in x], "y": [*map(str, (x > 5) * 1)]}
    return odd | signal


def cells_of(path, separator):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).cast(pl.String).fill_null("").to_dict(as_series=False)
    if path.suffix == ".xlsx":
        sheet = fastexcel.read_excel(path).load_sheet(0, dtypes="string")
        return sheet.to_polars().fill_null("").to_dict(as_series=False)
    with path.open(encoding="utf-8", newline="") as file:
        columns = zip(*csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else separator), strict=True)
    return {name: cells for name, *cells in columns}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("separator", "encoding", "line_end"), DIALECTS)
def test_every_cell_is_unchanged(featpick, seed, separator, encoding, line_end):
    rng = np.random.default_rng([seed, ord(separator), len(encoding)])
    table = odd_table(rng, "," if separator in ";\t" else ".")
    with Path("t.txt").open("w", encoding=encoding, newline="") as file:
        quoting = csv.QUOTE_ALL if separator == " " else csv.QUOTE_MINIMAL
        writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
        writer.writerows([table, *zip(*table.values(), strict=True)])

    choose = "-t y --keep odd*,x --method f_test --model linear --no-screen --cv 2 --save c.json"
    run = featpick(f"select t.txt {choose} --out first.csv --no-escape-formulas")
    assert run.code == 0, run.err
    assert cells_of(Path("first.csv"), separator) == table
    for name in ("out.csv", "out.tsv", "out.parquet", "out.xlsx"):
        assert featpick(f"apply c.json t.txt --out {name}").code == 0
        written, expected = cells_of(Path(name), separator), dict(table)
        if name.endswith("sv"):
            escaped = {key: [re.sub("^(?==A|@x|-a)", "'", cell) for cell in table[key]] for key in table}
            assert written == escaped
        else:
            numbers = [float(cell.replace(",", ".")) for cell in expected.pop("x")]
            assert list(map(float, written.pop("x"))) == numbers
            assert written == expected
