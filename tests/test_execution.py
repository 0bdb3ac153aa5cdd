import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from featpick import InputError
from featpick.dask_client import count_threads
from featpick.execution import count_workers, on_cluster, run, scatter, spans, workers
from featpick.validation.guard import foreign_code


def test_outcomes_keep_the_order_of_their_items():
    with workers(3):
        assert run(lambda n: n * n, range(200)) == [n * n for n in range(200)]
        assert run(abs, []) == []


def test_tasks_run_at_the_same_time():
    meeting = threading.Barrier(2, timeout=30)
    with workers(2):
        assert sorted(run(lambda _: meeting.wait(), range(2))) == [0, 1]


def test_a_nested_run_stays_in_its_thread():
    def threads_used(_):
        return set(run(lambda _: threading.get_ident(), range(20))) - {threading.get_ident()}

    with workers(2):
        assert run(threads_used, range(4)) == 4 * [set()]


def test_an_error_reaches_the_caller_and_the_pool_goes_on():
    with workers(2):
        with pytest.raises(ZeroDivisionError):
            run(lambda n: 1 / n, [3, 2, 0, 1])
        assert run(abs, [-1, -2]) == [1, 2]


def native_threads(api):
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == api]


def blas_threads():
    return native_threads("blas")


def test_blas_is_restored_when_another_thread_than_the_first_leaves_last():
    with workers(1):
        pass  # This loads SciPy's BLAS.
    before, entered, left = blas_threads(), threading.Event(), threading.Event()

    def later_call():
        with workers(1):
            entered.set()
            left.wait(30)
            return blas_threads()

    with ThreadPoolExecutor(1) as other:
        with workers(1):
            inside = other.submit(later_call)
            entered.wait(30)
        left.set()
        assert set(inside.result()) <= {1}
    assert blas_threads() == before


def test_a_limit_that_belongs_to_a_thread_is_set_and_lifted_in_each(monkeypatch):
    class OwnPool(threading.local):
        num_threads = 4

        def set_num_threads(self, size):
            self.num_threads = size

    pool, meeting = OwnPool(), threading.Barrier(2, timeout=30)
    monkeypatch.setattr("featpick.execution._blas_pools", lambda: ([], [pool]))
    with workers(2):
        assert run(lambda _: (meeting.wait(), pool.num_threads)[1], range(2)) == [1, 1]
    assert pool.num_threads == 4


def test_models_get_one_thread_of_openmp():
    with threadpool_limits(3, "openmp"):
        with foreign_code():
            assert set(native_threads("openmp")) <= {1}
        assert set(native_threads("openmp")) <= {3}


def test_blas_is_serial_inside_and_restored_after():
    with workers(1):
        pass
    before = blas_threads()
    with workers(2):
        with workers(None):
            assert count_workers(None) == 2
        assert set(blas_threads()) <= {1}
    assert blas_threads() == before


def test_a_worker_process_keeps_to_its_share(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (count_workers(None), count_workers(3), count_workers(-1000)) == (1, 3, 1)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        count_workers(n_jobs)


@pytest.mark.parametrize(("total", "size"), [(0, 3), (7, 0), (7, 3), (6, 3), (2, 9)])
def test_spans_cover_the_range_once(total, size):
    assert [i for span in spans(total, size) for i in range(total)[span]] == list(range(total))


def test_scatter_yields_an_outcome_before_a_slower_one_is_done():
    seen = threading.Event()

    def task(n):
        return n if n else seen.wait(30)

    with workers(2):
        outcomes = scatter(task, range(2))
        assert next(outcomes) == 1
        seen.set()
        assert list(outcomes) == [True]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_scatter_draws_items_as_it_needs_them_and_can_keep_their_order(n_jobs):
    items = iter(range(100))
    with workers(n_jobs):
        outcomes = scatter(lambda n: (n, count_workers(None)), items, ordered=True)
        assert [next(outcomes) for _ in range(10)] == [(n, 1) for n in range(10)]
    assert len(list(items)) >= 90 - n_jobs


def test_scatter_runs_on_a_cluster(client):
    outcomes = list(scatter(lambda n: (n * n, os.getpid()), range(20), client, ordered=True))
    assert [square for square, _ in outcomes] == [n * n for n in range(20)]
    assert os.getpid() not in {pid for _, pid in outcomes}
    with pytest.raises(ZeroDivisionError):
        list(scatter(lambda n: 1 / n, [1, 0], client))


@pytest.fixture
def bare_cluster(monkeypatch):
    """A scheduler without workers, and its client."""
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("featpick.dask_client._POLL_SECONDS", 0.05)
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_kwargs=quiet, **local) as cluster,
        distributed.Client(cluster.scheduler_address, set_as_default=False) as client,
    ):
        yield cluster, client


def test_a_scheduler_without_workers_is_announced_and_then_given_up(bare_cluster, monkeypatch, caplog):
    monkeypatch.setattr("featpick.dask_client._PATIENCE_SECONDS", 0.2)
    with pytest.raises(InputError, match=r"no workers for 0\.2 s"):
        list(scatter(abs, [1], bare_cluster[1]))
    assert caplog.text.count("has no workers. Waiting") == 1


def test_a_lost_scheduler_is_named(bare_cluster):
    cluster, client = bare_cluster

    def items():
        yield 1
        cluster.close()

    with pytest.raises(InputError, match="scheduler is lost"):
        list(scatter(abs, items(), client))
    with pytest.raises(InputError, match="scheduler is lost"), on_cluster(client):
        count_threads(client)
