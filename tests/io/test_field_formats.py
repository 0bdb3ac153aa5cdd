"""SPSS, Stata, SAS, AnnData, MATLAB and GEO."""

import sys
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy import sparse
from scipy.io import savemat

import featpick
from featpick.cli import main
from featpick.data.sources import SparseSource
from featpick.errors import InputError
from featpick.io import SparseTable, load, open_table, write_table
from featpick.prepare import prepare

SURVEY = {"sex": [1, 2, 2, 1], "trust": [1, 3, 5, 2], "income": [1.5, 99, 2.5, None], "zip": ["007", "1"] * 2}
LABELS = {"sex": {1: "man", 2: "woman"}, "trust": {1: "none", 5: "full"}}


def test_spss(tmp_path):
    survey = pl.DataFrame(SURVEY).with_columns(day=date(2020, 1, 2))
    pyreadstat.write_sav(
        survey, tmp_path / "t", variable_value_labels=LABELS, missing_ranges={"income": [99]}
    )
    table = load(tmp_path / "t")
    assert table.frame.rows()[:2] == [
        ("man", 1, 1.5, "007", date(2020, 1, 2)),
        ("woman", 3, None, "1", date(2020, 1, 2)),
    ]
    assert table.notes[0].startswith("Read 'sex' by their value labels")
    write_table(table, survey.columns, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == survey.rows()


@pytest.mark.parametrize("version", [10, 15])
def test_stata(tmp_path, version):
    survey = pd.DataFrame(SURVEY).assign(income=[1.5, "a", 2.5, None])
    declared = {"variable_value_labels": LABELS, "missing_user_values": {"income": ["a"]}}
    pyreadstat.write_dta(survey, tmp_path / "t", version=version, **declared)
    assert load(tmp_path / "t").frame.rows()[:2] == [("man", 1, 1.5, "007"), ("woman", 3, None, "1")]


def test_sas_takes_its_labels_from_a_catalog(tmp_path, monkeypatch):
    pyreadstat.write_xport(pl.DataFrame(SURVEY), tmp_path / "t.xpt", variable_format={"sex": "SEX"})
    assert load(tmp_path / "t.xpt").frame.rows() == pl.DataFrame(SURVEY).rows()
    (tmp_path / "formats.sas7bcat").write_bytes(b"no catalog")
    with pytest.raises(InputError, match=r"formats\.sas7bcat' is damaged"):
        load(tmp_path / "t.xpt")
    # Only SAS itself can write a catalog.
    catalog = SimpleNamespace(value_labels={"SEX": LABELS["sex"]})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    assert load(tmp_path / "t.xpt").frame["sex"].to_list() == ["man", "woman", "woman", "man"]


@pytest.fixture(params=[np.asarray, sparse.csr_matrix])
def cells(request, rng):
    """An AnnData object in which g2 decides the kind, and the column ``cluster`` gives it away."""
    anndata = pytest.importorskip("anndata")
    counts = rng.poisson(0.7, (120, 8)).astype(np.float32)
    kind = np.where(counts[:, 2] + rng.normal(0, 0.4, 120) > 0.5, "T", "B")

    def index(names):
        return pd.Index(names, dtype=object)

    obs = pd.DataFrame({"donor": np.arange(120) // 6, "cluster": (kind == "T") + rng.normal(0, 0.3, 120)})
    obs["kind"] = pd.Categorical(kind, categories=index(["B", "T"]))
    data = anndata.AnnData(request.param(counts))
    data.obs = obs.set_axis(index([f"cell{n}" for n in range(120)]))
    data.var = pd.DataFrame(index=index([f"g{j}" for j in range(8)]))
    return data


def test_an_anndata_object(cells):
    result = featpick.select(cells, "kind", groups="donor", k=1, method="f_test", model="linear")
    assert (result.selected, result.target) == (["g2"], "kind") and "no group" in result.split
    assert isinstance(prepare(cells, "kind").data.table.source, SparseSource) == sparse.issparse(cells.X)
    assert result.selector.transform(cells).shape == (120, 1)
    assert featpick.Choice.of(result).apply(cells).var_names.tolist() == ["g2"]
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        featpick.select(cells, "kinds")


def test_an_anndata_file(cells, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells.write_h5ad("t.h5ad")
    assert isinstance(open_table("t.h5ad"), SparseTable) == sparse.issparse(cells.X)
    assert load("t.h5ad").names == ["row_id", "donor", "cluster", "kind", *cells.var_names]
    words = (
        "select t.h5ad -t kind --group donor -k 1 --method f_test --model linear --out o.csv --save c.json"
    )
    assert main(words.split()) == 0
    written = pl.read_csv("o.csv")
    assert written.columns == ["row_id", "donor", "cluster", "kind", "g2"]
    assert written["g2"].to_list() == cells.to_df()["g2"].tolist()
    assert featpick.Choice.load("c.json").apply("t.h5ad").rows() == written.rows()


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    with pytest.raises(InputError, match=r'pip install "featpick\[anndata\]"'):
        read(b"\x89HDF\r\n\x1a\n")


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_matrix])
def test_matlab(tmp_path, form):
    matrix, labels = np.arange(12.0).reshape(4, 3) / 2, np.array(["ill", "well"] * 2, object)
    savemat(tmp_path / "t.mat", {"X": form(matrix), "Y": labels, "note": "made up"})
    table = load(tmp_path / "t.mat")
    assert table.frame.select("X_1", "X_3", "Y").row(1) == (1.5, 2.5, "well") and "'note'" in table.notes[0]
    assert isinstance(open_table(tmp_path / "t.mat"), SparseTable) == (form is not np.asarray)

    savemat(tmp_path / "t.mat", {"set": {"X": form(matrix.T), "Y": [1, 2, 1, 2]}})
    with pytest.raises(InputError, match="transpose=True"):
        load(tmp_path / "t.mat")
    assert featpick.read_table(tmp_path / "t.mat", transpose=True).select("set.X_3", "set.Y").row(1) == (
        2.5,
        2,
    )


SERIES = """!Series_title\t"Made up"

!Sample_title\t"one"\t"two"
!Sample_characteristics_ch1\t"age: 50"\t"state: ill, badly"
!Sample_characteristics_ch1\t"state: well"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"1007_s_at"\t1.5\tnull
20\t\t2.5
!series_matrix_table_end
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_series_matrix_gathers_characteristics_by_their_tags(read, line_end):
    table = read(SERIES.replace("\n", line_end))
    assert table.names == [*table.annotations, "1007_s_at", "20"]
    assert table.annotations == ("geo_accession", "title", "age", "state")
    assert table.frame.rows() == [
        ("GSM1", "one", 50, "well", 1.5, None),
        ("GSM2", "two", None, "ill, badly", None, 2.5),
    ]


@pytest.mark.parametrize(
    ("cut", "message"), [("!series_matrix_table_end", "cut short"), ("\tnull", "Line 8 ")]
)
def test_a_damaged_series_matrix(read, cut, message):
    with pytest.raises(InputError, match=message):
        read(SERIES.replace(cut, ""))


def test_a_series_matrix_keeps_quotes_and_a_tag_called_title(read):
    table = read(SERIES.replace('"one"', '"the "first" one"').replace("age: 50", "title: Dr"))
    assert table.frame.select("title", "title_2").row(0) == ('the "first" one', "Dr")


def test_matlab_vectors_are_not_given_to_the_wrong_matrix(tmp_path):
    savemat(tmp_path / "t.mat", {"kernel": np.eye(4), "X": np.full((4, 2), 0.5), "y": [0, 1, 0, 1]})
    with pytest.raises(InputError, match=r"'kernel' and 'X'.*sheet"):
        load(tmp_path / "t.mat")
    assert featpick.read_table(tmp_path / "t.mat", sheet="X").row(1) == (0.5, 0.5, 1)
    with pytest.raises(InputError, match="no matrix 'Z'"):
        featpick.read_table(tmp_path / "t.mat", sheet="Z")


def test_a_matlab_workspace_of_vectors(tmp_path):
    savemat(tmp_path / "t.mat", {"range": [0, 9], "weight": [1.5, 2.5, 3.5], "cylinders": [4, 6, 8]})
    table = load(tmp_path / "t.mat")
    assert table.frame.row(1, named=True) == {"weight": 2.5, "cylinders": 6} and "'range'" in table.notes[0]


@pytest.mark.parametrize("format", ["stata", "h5ad"])
def test_single_precision_gains_no_digits(tmp_path, format):
    frame = pd.DataFrame({"dose": np.array([0.44, np.nan, 1.6], np.float32)})
    if format == "stata":
        frame.to_stata(tmp_path / "t")
    else:
        anndata = pytest.importorskip("anndata")
        with pd.option_context("future.infer_string", False):
            frame.index = pd.Index(["a", "b", "c"], dtype=object)
            anndata.AnnData(np.eye(3), obs=frame).write_h5ad(tmp_path / "t")
    write_table(load(tmp_path / "t"), ["dose"], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["dose", "0.44", '""', "1.6"]
