"""Every Python example and every ``$ featpick`` line of the manual runs, page by page."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import featpick
from featpick.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_of(page):
    return re.findall(
        r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def small_table(seed, target):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 6)) + seed % 3 * rng.normal(size=(80, 1))
    return pl.DataFrame(X).with_columns(
        pl.Series(target, np.where(X[:, 0] + rng.normal(size=80) > 0, "yes", "no"))
    )


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A folder with the files that the pages speak of, and the variables that they take as given."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for folder in ("tables", "events"):
        Path(folder).mkdir()
    tables = [small_table(seed, "target") for seed in range(6)]
    for seed, table in enumerate(tables):
        table.write_parquet(f"tables/{seed}.parquet")
    table = small_table(0, "churned")
    table.write_parquet("events/0.parquet")
    table.write_parquet("new.parquet")
    table.write_csv("churn.csv")
    table.write_excel("sales.xlsx", worksheet="2024")
    small_table(0, "outcome").write_csv("new.csv")
    given = {"X": table.drop("churned"), "y": table["churned"], "tables": [t.drop("target") for t in tables]}
    return {"featpick": featpick, "pl": pl} | given


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, reader):
    for language, code in examples_of(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), reader)
        for line in re.findall(r"^\$ featpick (.*)", code, re.MULTILINE):
            assert main(shlex.split(line)) == 0, line


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
