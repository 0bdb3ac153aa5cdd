"""Real columns that resemble counters or codes, and old indices under other names."""

import polars as pl
import pytest

from featpick.data.dataset import Dataset
from tests.screening.screened import screen

N = 300


def screened(rng, name, values, y):
    return screen(Dataset.of(pl.DataFrame({name: values, "noise": rng.normal(size=N)}), y))


@pytest.mark.parametrize(
    ("name", "n_asked"), [("rows", 0), ("records", 0), ("lines", 0), ("X", 0), ("index", 1)]
)
def test_a_predictor_named_like_a_counter_is_kept(rng, name, n_asked):
    x = rng.choice(10**6, N, replace=False)
    found = screened(rng, name, x, x * 1e-4 + 30 * rng.normal(size=N))
    assert (found.set_aside, len(found.questions)) == ({}, n_asked)


@pytest.mark.parametrize("name", ["level_0", "orig_index", "X", "...1"])
def test_an_old_index_that_sorts_the_target_is_set_aside(rng, name):
    rows = rng.choice(5000, N, replace=False)
    assert screened(rng, name, rows, rows > 3000).set_aside[0].kind == "row_counter"
