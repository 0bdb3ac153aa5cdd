import shutil
import subprocess
import sys
from threading import Event

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from featpick import InputError, study
from featpick.advice.recipes import recipe_names
from featpick.selectors.registry import lookup
from featpick.study.corpus import find_sources
from featpick.study.store import Store
from featpick.study.tasks import studied_tasks

KILLED = """
import sys, time
from featpick import study

def progress(doing, done, forecast):
    if done > 0.3:
        print(doing, flush=True)
        time.sleep(60)

study.run(*sys.argv[1:], settings=study.Settings(n_folds=2), n_jobs=2, progress=progress)
"""


def scores(folder):
    return Store(folder).everything("scores").drop("seconds")


@pytest.fixture
def small(corpus, tmp_path):
    (tmp_path / "tables").mkdir()
    shutil.copy(corpus / "t0.csv", tmp_path / "tables")
    return tmp_path / "tables"


def test_every_cell_is_there_once(finished):
    cells = scores(finished).filter(table="t0", task="classification")
    assert cells.height == len(recipe_names("classification")) * 5 * (3 * 2 + 1)
    assert not cells.select("method", "model", "size", "repeat").is_duplicated().any()
    means = dict(cells.filter(model="linear", size="half").group_by("method").agg(pl.mean("score")).rows())
    assert means["orthogonal_forward"] > 85 > 80 > means["random_subset"]


def test_a_killed_run_resumes_to_the_same_scores(corpus, finished, tmp_path):
    with subprocess.Popen([sys.executable, "-c", KILLED, corpus, tmp_path], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().startswith(b"Measured")
        child.kill()
    (tmp_path / "scores" / ".featpick-0.part").write_bytes(b"PAR1 half a file")
    resumed = study.run(corpus, tmp_path, n_jobs=2)
    assert (resumed.n_resumed, resumed.n_run, resumed.n_left) == (8, 16, 0)
    assert_frame_equal(scores(tmp_path), scores(finished), check_exact=True)


def test_a_client_gives_the_same_scores(small, finished, tmp_path, quick, client):
    study.run(small, tmp_path / "out", settings=quick, client=client)
    assert_frame_equal(
        scores(tmp_path / "out").drop("family"), scores(finished).filter(table="t0").drop("family")
    )


def test_only_a_changed_table_runs_again(small, corpus, tmp_path, quick):
    out, stop, told = tmp_path / "out", Event(), []
    stop.set()
    assert study.run(small, out, settings=quick, stop=stop).n_left == 2
    assert study.run(small, out, progress=lambda *report: told.append(report[1])).n_run == 2
    assert told == [0.5, 1]
    assert study.run(small, out).n_run == 0
    before = scores(out)
    shutil.copy(corpus / "t1.csv", small / "t0.csv")
    assert study.run(small, out).n_run == 3
    assert scores(out).height == before.height
    assert not scores(out).equals(before)


def test_failures_are_recorded_and_the_rest_goes_on(small, tmp_path, quick, monkeypatch):
    monkeypatch.setattr(lookup("fcbf"), "_rank", lambda *_: 1 / 0)
    (small / "broken.parquet").write_bytes(b"PAR1 no table")
    failures = study.run(small, tmp_path / "out", settings=quick).failures
    assert "t0, scores, fcbf: ZeroDivisionError: division by zero" in failures
    assert sum(failure.startswith("broken") for failure in failures) == 3
    scored = Store(tmp_path / "out").results("scores").filter(task="classification")
    assert set(scored["method"]) == set(recipe_names("classification")) - {"fcbf"}


def test_tables_are_screened_and_capped(tmp_path, rng):
    y = rng.choice(list("abcd"), 900, p=[0.4, 0.3, 0.2, 0.1])
    pl.DataFrame(rng.normal(size=(900, 3))).with_columns(leak=y, label=y).write_parquet(
        tmp_path / "t.parquet"
    )
    (source,) = find_sources(tmp_path)
    labelled, unlabelled = studied_tasks(source, study.Settings(most_rows=500, most_classes=2))
    assert labelled.target.classes == ("a", "b")
    assert "leak" not in labelled.names
    assert 300 < labelled.n_rows == unlabelled.n_rows < 400


def test_without_a_target_each_column_counts_once_whatever_its_levels(tmp_path, rng, quick):
    (tmp_path / "tables").mkdir()
    pl.DataFrame(rng.normal(size=(2000, 3))).with_columns(
        town=rng.choice(list("abcdefghijkl"), 2000), target=rng.normal(size=2000)
    ).write_parquet(tmp_path / "tables" / "t.parquet")
    study.run(tmp_path / "tables", tmp_path / "out", settings=quick)
    cells = scores(tmp_path / "out").filter(task="unsupervised")
    # The four columns are independent, so each rebuilds itself alone.
    np.testing.assert_allclose(cells["score"], 25 * cells["k"], atol=3)


def test_results_of_another_version_are_measured_again(small, tmp_path, quick, monkeypatch):
    out = tmp_path / "out [1]"
    study.run(small, out, settings=quick)
    assert study.run(small, out).n_run == 0
    monkeypatch.setattr("featpick.study.store.__version__", "99")
    assert study.run(small, out).n_run == 3


def test_a_renamed_table_counts_once_and_its_results_are_not_lost(small, tmp_path, quick):
    out = tmp_path / "out"
    study.run(small, out, settings=quick)
    (small / "t0.csv").rename(small / "new.csv")
    study.run(small, out)
    assert set(scores(out)["table"]) == {"new"}
    (small / "new.csv").rename(small / "t0.csv")
    assert study.run(small, out).n_run == 0
    assert set(scores(out)["table"]) == {"t0"}


def test_a_table_that_failed_whole_is_tried_again(small, tmp_path, quick, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("featpick.study.corpus.load", lambda *_: 1 / 0)
        assert len(study.run(small, tmp_path / "out", settings=quick).failures) == 3
    assert study.run(small, tmp_path / "out").failures == ()


def test_names_that_differ_only_in_case_are_refused(small):
    shutil.copy(small / "t0.csv", small / "T0.tsv")
    with pytest.raises(InputError, match="would both be the table"):
        find_sources(small)


def test_what_is_refused(small, corpus, finished, tmp_path):
    for call, message in [
        (lambda: study.run(tmp_path / "nowhere", tmp_path / "out"), "is not a folder"),
        (lambda: study.run(finished, tmp_path / "out"), "holds no table"),
        (lambda: study.run(small, small), "a folder of its own"),
        (lambda: study.run(small, tmp_path / "out", parts=["gosvami"]), "Did you mean 'goswami'"),
        (lambda: study.run(small, tmp_path / "out", target="outcome"), "There is no column 'outcome'"),
        (lambda: study.run(corpus, finished, settings=study.Settings()), "was begun with"),
        (lambda: study.Settings(n_folds=1), "n_folds must be"),
        (lambda: study.learn(small), "holds no study"),
        (lambda: study.report(Store.begin(tmp_path / "new", None).folder), "no results yet"),
        (lambda: study.learn(tmp_path / "new"), "3 tables"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_the_index_is_read_as_it_was_typed(tmp_path):
    for name in ("001", "002", "003"):
        (tmp_path / f"{name}.csv").write_text("Class,class\n1,2\n")
    (tmp_path / "index.csv").write_text("name,family,target\n001,1.1,Class\n002,1.10,class\n003,2,\n")
    found = [(source.family, source.target) for source in find_sources(tmp_path)]
    assert found == [("1.1", "Class"), ("1.10", "class"), ("2", None)]
    (tmp_path / "index.csv").write_text("name,target\n001.csv,Class\n")
    assert find_sources(tmp_path)[0].target == "Class"


def test_a_damaged_result_is_named_and_measured_again(corpus, finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "study")
    (folder / "traits" / "._t0.parquet").write_bytes(b"what macOS leaves on a USB stick")
    (folder / "traits" / "t0.parquet").write_bytes(b"")
    with pytest.raises(InputError, match=r"t0\.parquet is damaged"):
        study.learn(folder)
    assert study.run(corpus, folder).n_run == 1
