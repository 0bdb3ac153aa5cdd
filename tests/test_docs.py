"""Every Python example and every ``$ featpick`` line of the manual runs, page by page."""

import ast
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import featpick
from featpick.cli import main

ROOT = Path(__file__).parents[1]
RELEASE = "f386745"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WORKED_EXAMPLES = ROOT / "docs" / "examples"


def examples_in(text):
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def examples_of(page):
    return examples_in(page.read_text(encoding="utf-8"))


def commands_in(code):
    return re.findall(r"^\$ featpick (.*)", code, re.MULTILINE)


def what_runs(examples):
    """Leave out comments and quoted output."""
    return {
        ast.dump(ast.parse(code)) if language == "python" else tuple(commands_in(code))
        for language, code in examples
    }


def run(examples, names):
    for language, code in examples:
        if language == "python":
            exec(code, names)
        for line in commands_in(code):
            assert main(shlex.split(line)) == 0, line


def small_table(seed, target):
    """With fewer than 100 rows, `select` would run twice as many folds."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 6)) + seed % 3 * rng.normal(size=(100, 1))
    return pl.DataFrame(X).with_columns(
        pl.Series(target, np.where(X[:, 0] + rng.normal(size=100) > 0, "yes", "no"))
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


@pytest.fixture
def worked(tmp_path, monkeypatch):
    """Run a worked example, which takes nothing as given, and return its variables."""
    monkeypatch.chdir(tmp_path)

    def variables_of(name):
        run(examples_of(WORKED_EXAMPLES / f"{name}.md"), names := {})
        return SimpleNamespace(**names)

    return variables_of


def test_the_biomarker_example_shows_what_it_says(worked):
    page = worked("biomarkers")
    sets = sorted(sorted(each.columns) for each in page.found.discoveries)
    assert sets == [["protein_0", "protein_5"], ["protein_1"], ["protein_2"]]
    assert len({"protein_0", "protein_5"} & set(page.panel.selected)) == 1
    assert page.score.selected > page.score.covariates_alone


def test_the_credit_example_shows_what_it_says(worked):
    page = worked("credit")
    assert {"bureau_score", "bureau_late_payments"} <= set(page.inputs) and page.result.cost <= 3
    assert page.result.test_score.selected > page.result.test_score.all_columns - 0.03


def test_the_survival_example_shows_what_it_says(worked):
    assert set(worked("survival").result.selected) == {"stage", "lab_0", "lab_1"}


def test_the_profile_example_shows_what_it_says(worked):
    page = worked("profile")
    assert page.profile.group.endswith("_correlated") and page.advice.paper_rule.method == "cfs"
    best, second = page.comparison.entries[:2]
    assert second.interval[1] > best.interval[0]


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^   (\w+)$", page, re.MULTILINE)) == featpick.__all__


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
        if not ((ROOT / name).exists() and what_runs(examples) <= what_runs(examples_of(ROOT / name))):
            run(examples, dict(reader))


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *PAGES[1:], *WORKED_EXAMPLES.glob("*.md")], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
