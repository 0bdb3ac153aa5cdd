import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import friedmanchisquare
from sklearn.datasets import load_diabetes, load_wine

import featpick
from featpick import study
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.runtime import Job, Workload
from featpick.study.runtimes import fit_runtime_models
from featpick.study.statistics import estimate, friedman
from featpick.study.store import Store
from featpick.study.trees import winner_tree, winners
from featpick.study.worth import gap_closed


@pytest.fixture(scope="module")
def sections(finished):
    findings = study.report(finished)
    json.dumps(findings.to_dict(), allow_nan=False)
    return {section.title: section for section in findings.sections}


def test_own_knowledge_replaces_the_shipped(finished, tmp_path):
    learned = study.learn(finished, tmp_path / "own.json")
    loaded = featpick.Knowledge.of(tmp_path / "own.json")
    ours, read = (knowledge.tasks["classification"] for knowledge in (learned, loaded))
    np.testing.assert_allclose(read.regrets, ours.regrets, atol=0.051)
    assert len(ours.derived.k) > len(ours.names)
    np.testing.assert_allclose(np.sqrt(read.derived.regrets), np.sqrt(ours.derived.regrets), atol=1 / 31)
    np.testing.assert_allclose(read.derived.traits, ours.derived.traits, rtol=1e-3, atol=1e-6)
    assert read.families == ("f1", "f1", "f2", "f3", "f4", "f5", "f6")
    advice = featpick.recommend(*load_wine(return_X_y=True), knowledge=loaded)
    assert advice.n_known == 7
    assert advice.unfamiliar
    assert {table.name for table in advice.similar} <= set(read.names)
    assert "has been shown to beat always using this method" in advice.ranking[0].reasons[1]
    X, y = load_diabetes(return_X_y=True)
    borrowed = featpick.recommend(X, y, event=X[:, 1] > 0, knowledge=loaded)
    assert "too few survival tables" in borrowed.notes[-1]
    assert featpick.AutoSelector(2, knowledge=loaded).fit_transform(*load_wine(return_X_y=True)).shape[1] == 2


def test_tables_are_rectangular_with_distinct_headings(sections):
    assert len(sections) == 14
    for table in (table for section in sections.values() for table in section.tables):
        assert len(set(table.columns)) == len(table.columns)
        assert all(len(row) == len(table.columns) for row in table.rows), table.title


def test_our_figures_stand_beside_the_papers(sections, finished):
    table = sections["First paper: naive Bayes"].tables[0]
    pima = dict(zip(table.columns, next(row for row in table.rows if row[0] == "Pima"), strict=True))
    ours = Store(finished).results("goswami").filter(table="t0", method="cfs")["score"].item()
    assert (pima["cfs"], pima["cfs (paper)"], pima["all (paper)"]) == (round(ours, 1), 76, 75)
    assert sections["First paper: the groups"].sentences[0].startswith("7 of the paper's 63")


def test_no_share_is_given_of_a_gap_that_may_be_nothing(sections):
    shares = [row[-1] for row in sections["The advice: unsupervised"].tables[0].rows]
    assert set(shares) == {"not defined"}


def test_all_128_combinations_are_counted(sections):
    rows = sections["Second paper: the characteristics"].tables[1].rows
    assert (len(rows), sum(row[-1] for row in rows)) == (128, 7)


def test_friedman_agrees_with_scipy_and_demsar(rng):
    scores = rng.integers(4, size=(14, 4)) + np.array([0, 0, 1.0, 2])
    found = friedman(scores)
    assert found.p_value == pytest.approx(friedmanchisquare(*scores.T).pvalue)
    assert found.ranks.argmin() == 3
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)


def test_copies_within_a_family_do_not_narrow_an_interval(rng):
    values, families = rng.normal(size=30), np.arange(30).astype(str)
    assert estimate(values.repeat(5), families.repeat(5)) == pytest.approx(estimate(values, families))
    assert gap_closed(values + 1, values, values + 4, families) == pytest.approx((0.25, 0.25, 0.25))


def test_a_tree_finds_a_planted_rule_and_none_in_noise(rng):
    features, families = rng.random((80, 2)), [str(i // 2) for i in range(80)]
    won = np.column_stack([features[:, 1] <= 0.5, features[:, 1] > 0.5])
    tree = winner_tree("planted", features, "xy", won, "AB", families)
    assert (tree.root.feature, tree.root.below.label, len(tree.rules)) == ("y", "A", 2)
    assert tree.rules[0].startswith("If y ≤ 0.")
    assert tree.accuracy > 0.9 > 0.65 > tree.baseline
    # The two tables of a family are alike, which a tree could exploit if only one were held out.
    twins, luck = features[:40].repeat(2, axis=0), winners(rng.random((40, 2))).repeat(2, axis=0)
    assert winner_tree("noise", twins, "xy", luck, "AB", families).accuracy < 0.66


def test_prices_extrapolate(rng):
    def cost(load):
        return 1e-3 + 2e-8 * load.rows * load.columns * load.k

    shapes = zip(*(rng.integers(10, most, 80).tolist() for most in (5000, 500, 40)), strict=True)
    loads = [Workload(n, d, 0, d, 2, k, False) for n, d, k in shapes]
    traits = MetaFeatures(*np.ones(len(MetaFeatures._fields)))
    runs = pl.DataFrame(
        [
            traits._asdict()
            | load._asdict()
            | {"method": "m", "task": "classification", "seconds": cost(load)}
            for load in loads
        ]
    )
    large = Workload(200_000, 300, 0, 300, 2, 20, False)
    assert fit_runtime_models(runs)["m"].seconds(Job.of(large, traits)) == pytest.approx(
        cost(large), rel=0.02
    )
