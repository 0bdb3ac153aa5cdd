"""Calling scikit-learn's models and scorers from threads."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn import config_context

from featpick.execution import workers

_turn = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


@contextmanager
def foreign_code() -> Iterator[None]:
    """Run one at a time and without warnings, which would be repeated for every fold and subset.

    Warning filters are process-wide and scikit-learn changes them, so two threads would corrupt them.
    """
    # scikit-learn's settings belong to a thread, so the caller's would hold for some tasks only.
    settings = config_context(enable_metadata_routing=False, transform_output="default")
    with _turn, workers(1), settings, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield
