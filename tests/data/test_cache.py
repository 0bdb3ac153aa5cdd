import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

from featpick.data.cache import Cache


def eighty_bytes():
    return Mock(side_effect=lambda: (np.zeros(5), [np.zeros(5)]))


def test_the_least_recently_used_value_goes_first():
    cache, computes = Cache(200), {key: eighty_bytes() for key in "abc"}
    for key in "abacab":
        cache.get(key, computes[key])
    assert [computes[key].call_count for key in "abc"] == [1, 2, 1]
    assert cache.size == 160


def test_a_value_above_the_cap_evicts_nothing():
    cache, small = Cache(100), eighty_bytes()
    cache.get("small", small)
    assert len(cache.get("large", lambda: np.zeros(99))) == 99
    cache.get("small", small)
    assert (small.call_count, cache.size) == (1, 80)


def test_threads_share_one_computation():
    cache, compute, start = Cache(), eighty_bytes(), threading.Barrier(4, timeout=30)

    def ask(_):
        start.wait()
        return id(cache.get("key", compute))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(4)))) == compute.call_count == 1


def test_a_failure_is_not_kept():
    cache = Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: 2) == 2


def test_a_pickled_cache_arrives_empty():
    cache = Cache(500)
    cache.get("key", eighty_bytes())
    copy = pickle.loads(pickle.dumps(cache))
    assert (copy.capacity, copy.size) == (500, 0)
