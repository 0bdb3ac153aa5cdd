"""A study and a knowledge file that the released version wrote still open whole."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_wine

import featpick
from featpick import study
from featpick.study.store import Store


@pytest.fixture(scope="module")
def released(shared):
    return shared / "released" / "f386745"


def test_every_result_of_the_study_is_read_and_reported(released):
    folder = released / "study"
    stored = {
        experiment: sum(pl.read_parquet(path).height for path in (folder / experiment).glob("*.parquet"))
        for part in ("advice", "goswami", "oreski")
        for experiment in study.PARTS[part]
    }
    assert all(stored.values())
    assert {experiment: Store(folder).results(experiment).height for experiment in stored} == stored
    findings = study.report(folder)
    assert {row[0]: row[2] for row in findings.sections[0].tables[0].rows} == stored
    parts = {section.title.partition(":")[0] for section in findings.sections}
    assert parts >= {"The advice", "First paper", "Second paper"}
    assert json.loads(json.dumps(findings.to_dict(), allow_nan=False))["format"] == 1
    assert "Second paper: the trees" in findings.to_html()


def test_the_knowledge_is_saved_again_as_it_was_read(released, tmp_path):
    knowledge = featpick.Knowledge.of(released / "knowledge.json")
    knowledge.save(tmp_path / "again.json")
    again, stored = (
        json.loads(path.read_bytes()) for path in (tmp_path / "again.json", released / "knowledge.json")
    )
    assert all(not task.pop("derived")["families"] for task in again["tasks"].values())
    assert again == stored | {"format": 2}
    assert featpick.Knowledge.of(tmp_path / "again.json").mvs == knowledge.mvs
    advice = featpick.recommend(*load_wine(return_X_y=True), knowledge=knowledge)
    assert advice.n_known == len(knowledge.tasks["classification"].names)


def test_the_study_still_teaches_its_knowledge(released):
    learned, read = study.learn(released / "study"), featpick.Knowledge.of(released / "knowledge.json")
    assert list(learned.tasks) == list(read.tasks)
    for ours, theirs in zip(learned.tasks.values(), read.tasks.values(), strict=True):
        assert (ours.names, ours.recipes) == (theirs.names, theirs.recipes)
        np.testing.assert_allclose(ours.regrets, theirs.regrets, atol=0.051)
