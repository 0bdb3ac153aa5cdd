"""Two worker processes give the answers of this one."""

import os
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone

from featpick import AutoSelector, compare, select
from featpick.data.dataset import Dataset

OPTIONS = {"k": 2, "model": "linear", "memory": "8MiB"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rng = np.random.default_rng(0)
    X, file = rng.normal(size=(150_000, 10)), tmp_path_factory.mktemp("table") / "t.parquet"
    pl.DataFrame(X).with_columns(y=X[:, 2] - X[:, 5] > rng.normal(size=len(X))).write_parquet(
        file, row_group_size=40_000
    )
    return file


@pytest.fixture(scope="module")
def local(path):
    return facts(select(pl.scan_parquet(path), "y", **OPTIONS))


def facts(result):
    return {key: value for key, value in result.to_dict().items() if key not in ("seconds", "race")}


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_pieces_and_folds_on_workers(client, path, local):
    before = tasks_done(client)
    assert facts(select(pl.scan_parquet(path), "y", client=client, **OPTIONS)) == local
    assert tasks_done(client) - before >= 5 + 5
    assert set(local["selected"]) == {"column_2", "column_5"}


def test_a_dask_frame(client, path, local):
    import dask.dataframe as dd

    frame = dd.read_parquet(path, split_row_groups=True)
    for where in (None, client):
        fitted = AutoSelector(client=where, **OPTIONS).fit(frame, "y")
        assert set(fitted.transform(frame).columns) == set(local["selected"])
        assert fitted.notes_[0] == local["notes"][0]


def test_compare_and_fit_in_memory(client, rng):
    X = rng.normal(size=(300, 12))
    y = X[:, 0] * X[:, 1] + X[:, 2]
    here, there = (compare(X, y, methods=["auto", "cmim"], client=c, **OPTIONS) for c in (None, client))
    assert [entry.score for entry in here.entries] == [entry.score for entry in there.entries]
    selector, before = clone(AutoSelector(client=client, **OPTIONS)), tasks_done(client)
    restored = pickle.loads(pickle.dumps(selector.fit(X, y)))
    assert (selector.client, restored.client, tasks_done(client)) == (client, None, before + 1)
    np.testing.assert_array_equal(restored.order_, AutoSelector(**OPTIONS).fit(X, y).order_)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
def test_a_task_takes_only_its_own_cells(rng, kind):
    view = Dataset.of(kind(rng.normal(size=(2000, 200)))).take([900, 3, 3], [150, 7])
    parcel = pickle.dumps(view.detached())
    assert len(parcel) < 4000
    np.testing.assert_array_equal(pickle.loads(parcel).row_block(), view.row_block())


def test_a_worker_that_dies_midway_changes_nothing(client, path, local, tmp_path):
    from distributed import WorkerPlugin

    class DieOnce(WorkerPlugin):
        """The first worker to start its eighth task ends itself on the spot."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 8 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)

    client.register_plugin(DieOnce(), name="die")
    found = facts(select(pl.scan_parquet(path), "y", client=client, **OPTIONS))
    client.wait_for_workers(2, timeout=60)
    client.unregister_worker_plugin("die")
    assert (tmp_path / "died").exists()
    assert found == local
