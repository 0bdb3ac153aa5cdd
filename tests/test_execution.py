import os
import threading

import pytest
from threadpoolctl import threadpool_info

from featpick import InputError
from featpick.execution import count_workers, run, scatter, spans, workers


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


def test_blas_is_serial_inside_and_restored_after():
    def blas_threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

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
