"""Every Python example and every ``$ featpick`` line of the manual runs, page by page."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import featpick
from featpick.cli import main

ROOT = Path(__file__).parents[1]
RELEASE = "f386745"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_in(text):
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def examples_of(page):
    return examples_in(page.read_text(encoding="utf-8"))


def run(examples, names):
    for language, code in examples:
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^\$ featpick (.*)", code, re.MULTILINE):
            assert main(shlex.split(line)) == 0, line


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
    run(examples_of(page), reader)


def test_the_examples_of_the_released_manual_still_run(reader):
    def released(*arguments):
        done = subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, encoding="utf-8")
        return done.stdout if done.returncode == 0 else pytest.skip("this copy lacks the released commit")

    pages = [
        name for name in released("ls-tree", "-r", "--name-only", RELEASE).split() if name.endswith(".md")
    ]
    assert "docs/guide.md" in pages
    for name in pages:
        examples = examples_in(released("show", f"{RELEASE}:{name}"))
        # Those that today's page still has are run with it.
        if not ((ROOT / name).exists() and set(examples) <= set(examples_of(ROOT / name))):
            run(examples, dict(reader))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
