import runpy
from pathlib import Path

import polars as pl
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_repeated_subjects():
    result = runpy.run_path(str(EXAMPLES / "repeated_subjects.py"))["result"]
    assert set(result.selected) == {"gene_0", "gene_1", "gene_2"}
    assert "no group on both sides" in result.split


def test_messy_table(capsys):
    runpy.run_path(str(EXAMPLES / "messy_table.py"))
    out, err = capsys.readouterr()
    assert "Sent to collection (filled for one class only)" in out and "-999" in err
    assert pl.read_csv("applications_small.csv").columns == ["Loan ID", "Debt ratio", "Late payments"]


def test_unlabelled_sensors():
    result = runpy.run_path(str(EXAMPLES / "unlabelled_sensors.py"))["result"]
    assert sorted(name[:-2] for name in result.selected) == ["humidity", "pressure", "temperature"]
    assert Path("sensor_map.png").read_bytes().startswith(b"\x89PNG")


def test_breast_cancer(featpick):
    found = featpick(
        "select --target diagnosis --model linear --json", str(EXAMPLES / "breast_cancer.csv")
    ).json
    assert found["classes"] == {"benign": 357, "malignant": 212} and found["score"]["selected"] > 0.98
