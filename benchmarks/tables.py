"""The tables that the benchmarks run on."""

import os
from pathlib import Path

import numpy as np

from featpick.arrays import Floats, Ints

SHAPES = {"small": (1_000, 50), "wide": (200, 10_000), "between": (5_000, 1_000), "tall": (100_000, 100)}
# For the methods whose cost is quadratic in the rows.
QUADRATIC_SHAPES = SHAPES | {"between": (1_500, 1_000), "tall": (5_000, 200)}
CORNER_SHAPES = {"medium": (3_000, 150), "short": (150, 4_000), "long": (60_000, 70)}
N_PLANTED = 20


def generated(n_rows: int, n_columns: int, seed: int = 0) -> tuple[Floats, Ints]:
    """Return three classes, with 10 relevant columns, then a noisy copy of each, then noise."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    X = rng.standard_normal((n_rows, n_columns))
    half = N_PLANTED // 2
    centres = np.array([rng.permutation([-1.0, 0.0, 1.0]) for _ in range(half)]).T
    X[:, :half] += (centres * np.linspace(1, 0.4, half))[y]
    X[:, half:N_PLANTED] = X[:, :half] + 0.5 * X[:, half:N_PLANTED]
    return X, y


def corpus_table(name: str) -> tuple[Floats, Ints] | None:
    """Return a numeric classification table from the folder FEATPICK_SHARED, or None if it is not there."""
    import polars as pl

    path = Path(os.environ.get("FEATPICK_SHARED", ""), "corpus", "data", f"{name}.parquet")
    if not path.exists():
        return None
    frame = pl.read_parquet(path)
    X = np.ascontiguousarray(frame.drop("target").to_numpy(), np.float64)
    return X, np.unique(frame["target"].to_numpy(), return_inverse=True)[1]
