import json
import pickle
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits, load_wine

from featpick import InputError, Knowledge
from featpick.advice import runtime
from featpick.advice.candidates import MOST_CANDIDATES, candidates
from featpick.advice.meta_features import measure_meta_features
from featpick.advice.recipes import recipe_names
from featpick.data.dataset import Dataset
from featpick.data.tasks import ANY_TARGET
from featpick.models.registry import families

SHIPPED = Knowledge.shipped()
KNOWN = SHIPPED.tasks["classification"]


def test_the_shipped_knowledge_covers_every_method():
    for task in (*ANY_TARGET, "unsupervised"):
        assert list(SHIPPED.tasks[task].recipes) == recipe_names(task)
    assert "boosted_trees" in KNOWN.models
    assert len(files("featpick.advice").joinpath("knowledge.json").read_bytes()) < 2_000_000
    assert SHIPPED.mvs["iris"] == pytest.approx(995.52, abs=0.01)


def test_a_family_is_forgotten_in_every_task():
    rest = SHIPPED.without_family("abalone_9_vs_18")
    assert {"abalone", "abalone_9_vs_18"} <= SHIPPED.mvs.keys() - rest.mvs.keys()
    assert all("abalone" not in known.examples.families for known in rest.tasks.values())
    assert pickle.loads(pickle.dumps(rest)).mvs == rest.mvs


def test_the_variable_names_the_default(tmp_path, monkeypatch):
    monkeypatch.setenv("FEATPICK_KNOWLEDGE", str(tmp_path / "own.json"))
    for family in ("iris", "wine"):
        SHIPPED.without_family(family).save(tmp_path / "own.json")
        assert Knowledge.of().mvs == SHIPPED.without_family(family).mvs


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: plain.update(format=99), "another version"),
        (lambda plain: plain.pop("tasks"), "not a knowledge file"),
        (lambda plain: plain["tariffs"].pop("cfs"), "not a knowledge file"),
        (lambda plain: plain["tasks"]["regression"]["tables"][0]["shortfalls"].pop(), "not a knowledge file"),
        (lambda plain: plain["tasks"]["regression"]["derived"].update(k="AAAA"), "not a knowledge file"),
        (lambda plain: plain["tasks"]["regression"]["derived"].update(families=[]), "not a knowledge file"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    SHIPPED.save(path := tmp_path / "own.json")
    damage(plain := json.loads(path.read_text()))
    path.write_text(json.dumps(plain))
    with pytest.raises(InputError, match=message):
        Knowledge.of(path)


def test_landmarks_agree_with_plain_least_squares(rng):
    X = rng.normal(size=(500, 16)) + rng.normal(size=(500, 1))
    y = X[:, 0] - 0.5 * X[:, 1] + rng.normal(size=500)

    def explained(columns):
        terms = np.column_stack([np.ones(500), X[:, columns]])
        return 1 - np.linalg.lstsq(terms, y)[1][0] / (500 * y.var())

    leaders, picks = sorted(range(16), key=lambda j: -explained([j]))[:4], []
    for _ in range(4):
        picks.append(max(set(range(16)) - set(picks), key=lambda j: explained([*picks, j])))
    traits = measure_meta_features(Dataset.of(X, y))
    assert traits.best == pytest.approx(explained([0]))
    assert traits.leaders == pytest.approx(explained(leaders), abs=0.015)
    cut = (explained(picks) - explained(leaders)) / (1 - explained(leaders))
    assert cut - 0.05 < traits.search_gain < cut
    assert traits.correlation == pytest.approx(np.abs(np.corrcoef(X.T))[np.triu_indices(16, 1)].mean())
    assert traits.bends < 0.03 < 0.5 < measure_meta_features(Dataset.of(X, np.abs(X[:, 5]))).bends
    assert measure_meta_features(Dataset.of(7 * X[:, ::-1] + 3, -y)) == pytest.approx(traits)


@pytest.mark.parametrize("kind", ["auto", "naive_bayes", "linear", "trees", "knn"])
@pytest.mark.parametrize("load", [load_wine, load_digits, load_diabetes])
def test_the_candidates_are_small_diverse_and_blind_to_the_clock(kind, load, monkeypatch):
    monkeypatch.setattr(runtime, "timeit", None)
    runtime.machine_pace.cache_clear()
    field = candidates(Dataset.of(*load(return_X_y=True)), families()[kind], seed=3)
    keys = [entrant.key for entrant in field]
    assert 3 <= len(set(keys)) == len(keys) <= MOST_CANDIDATES
    assert field[keys.index("forest_importance")].selector.get_params()["random_state"] == 3
    assert "relieff" in keys or kind in ("naive_bayes", "linear")
    shortfalls = [entrant.regret for entrant in field]
    assert shortfalls == sorted(shortfalls)
    assert 0 == shortfalls[0] < shortfalls[-1] < 0.3


def test_the_candidates_follow_the_knowledge():
    shortfalls = np.full_like(KNOWN.regrets, 5)
    shortfalls[..., KNOWN.recipes.index("gain_ratio")] = 0
    sure = replace(KNOWN, regrets=shortfalls, derived=KNOWN.derived.take(KNOWN.derived.k < 0))
    own = replace(SHIPPED, tasks={"classification": sure})
    field = candidates(Dataset.of(*load_wine(return_X_y=True)), families()["linear"], 0, own)
    assert (field[0].key, len(field)) == ("gain_ratio", 3)
    assert candidates(Dataset.of(load_wine().data), families()["linear"], 0, own)[0].key == "reconstruction"


@pytest.mark.parametrize("damage", [{"pace": 0}, {"tables": []}, {"models": list("abcd")}])
def test_figures_that_no_study_gives_are_refused(damage, tmp_path):
    Knowledge.shipped().save(path := tmp_path / "knowledge.json")
    plain = json.loads(path.read_text())
    (plain if "pace" in damage else plain["tasks"]["classification"]).update(damage)
    path.write_text(json.dumps(plain))
    with pytest.raises(InputError, match="not a knowledge file"):
        Knowledge.of(path)
