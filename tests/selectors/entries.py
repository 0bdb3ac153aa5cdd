"""The selectors and tables that the contract tests share."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from featpick import MRMR
from featpick.selectors.registry import registry


def entries():
    return registry() | {"mrmr_correlation": partial(MRMR, form="correlation")}


def entries_where(holds):
    chosen = {key: make for key, make in entries().items() if holds(make().method)}
    return pytest.mark.parametrize("make", chosen.values(), ids=list(chosen))


every_entry = entries_where(lambda method: True)
every_supervised = entries_where(lambda method: method.uses_target)


def kept(selector, X, y):
    return selector.fit(X, y).get_support(indices=True).tolist()


def signal_and_noise(rng, n_rows=200, n_columns=5):
    """Only columns 1 and 3 decide the class."""
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, 1] + X[:, 3] > 0).astype(int)


def mixed_table(rng, n_rows=160):
    X = pd.DataFrame(
        {
            "weight": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "colour": rng.choice(["red", "green", "blue", None], n_rows),
            "flag": rng.random(n_rows) < 0.4,
            "count": rng.poisson(3, n_rows).astype(np.int16),
            "size": pd.Categorical(rng.choice(["S", "M", "L", "XL"], n_rows)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n_rows), "D"),
        }
    )
    return X, np.where(X["weight"].fillna(0) + 2 * (X["colour"] == "red") + X["flag"] > 0.9, "yes", "no")
