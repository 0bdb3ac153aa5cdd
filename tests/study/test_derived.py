import numpy as np
import polars as pl

from featpick import study
from featpick.data.dataset import Dataset
from featpick.measures.profile import profile_of
from featpick.study.corpus import find_sources
from featpick.study.generated import DESIGNS, Design, Generated
from featpick.study.store import Store
from featpick.study.tasks import derived_tasks, studied_tasks


def test_derived_tasks_vary_and_repeat(corpus):
    source, settings = find_sources(corpus)[1], study.Settings(n_derived=20)
    tasks, again = (list(derived_tasks(source, settings)) for _ in range(2))
    assert {"classification", "regression"} < {task.data.task for task in tasks}
    assert len({(task.data.n_rows, task.data.n_columns) for task in tasks}) > 10
    for task, twin in zip(tasks, again, strict=True):
        np.testing.assert_array_equal(task.data.block(), twin.data.block())
        # A column that became the target is no feature any more.
        assert not any(np.array_equal(column, task.data.y) for column in task.data.block())


def test_a_derived_task_belongs_to_its_tables_family(finished):
    families = dict(Store(finished).results("derived_scores").select("table", "family").unique().rows())
    assert (families["t0"], families["t5"], families["generated+1"]) == ("f1", "f5", "generated")


def test_each_side_of_a_design_moves_its_characteristic():
    def measured(**high):
        design = Design(
            **dict.fromkeys(Design._fields, False) | {"rows": True, "normality": True, "dsr": True} | high
        )
        return profile_of(Dataset.of(*Generated(DESIGNS.index(design)).draw(0)))

    low = measured()
    assert measured(normality=False).normality < low.normality
    sparse, dense = (measured(columns=True, normality=False, dsr=side).log_dsr for side in (False, True))
    assert sparse < -3.1 < dense
    for side, name in [
        ("columns", "n_features"),
        ("correlation", "mean_correlation"),
        ("sdr", "sdr"),
        ("noise", "feature_noise"),
    ]:
        assert getattr(measured(**{side: True}), name) > getattr(low, name), side


def test_an_index_names_an_event_or_several_targets(tmp_path, rng):
    frame = pl.DataFrame(rng.random((60, 5)), schema=list("abcuv")).with_columns(died=np.arange(60) % 2)
    for name in ("lives", "outputs"):
        frame.write_csv(tmp_path / f"{name}.csv")
    (tmp_path / "index.csv").write_text("name,target,event\nlives,u,died\noutputs,u;v,\n")
    lives, outputs = (studied_tasks(source, study.Settings())[0] for source in find_sources(tmp_path))
    assert (lives.task, lives.names) == ("survival", tuple("abcv"))
    assert (outputs.task, outputs.names) == ("multioutput", (*"abc", "died"))
