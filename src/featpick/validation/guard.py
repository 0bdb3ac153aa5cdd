"""Calling scikit-learn's models and scorers from threads."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn import config_context

from featpick.execution import one_native_thread, workers

_turn = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


@contextmanager
def foreign_code() -> Iterator[None]:
    """Run one at a time and without warnings, which would be repeated for every fold and subset.

    Warning filters are process-wide and scikit-learn changes them, so two threads would corrupt them.
    OpenMP gets one thread: it would take every core whatever ``n_jobs`` says, and add up in any order.
    """
    # scikit-learn's settings belong to a thread, so the caller's would hold for some tasks only.
    settings = config_context(enable_metadata_routing=False, transform_output="default")
    quiet = warnings.catch_warnings(action="ignore")
    with _turn, workers(1), one_native_thread(), settings, quiet, np.errstate(all="ignore"):
        yield
