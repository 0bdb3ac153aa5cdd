import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of reference tables, which is not part of the project."""
    folder = os.environ.get("FEATPICK_SHARED")
    if not folder:
        pytest.skip("set FEATPICK_SHARED to the folder of reference tables")
    return Path(folder)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
