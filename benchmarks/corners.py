"""The slow corners of the default `select`: text columns, many classes, and a census table that has both.

Run ``python -m benchmarks.corners``. Ratios are of processor time on one thread. The census table is read
from the folder FEATPICK_SHARED, and timed by the clock on all cores.
"""

import os
import time
from pathlib import Path

import numpy as np
import polars as pl

import featpick

N_ROWS, N_COLUMNS, N_RELEVANT = 3000, 40, 8


def made(n_rows=N_ROWS, n_columns=N_COLUMNS, *, n_levels=0, n_classes=3, seed=0):
    """Return numbers or text, and classes that are equal stretches of a noisy sum of the first columns."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    signal = X[:, :N_RELEVANT] @ np.linspace(1, 0.4, N_RELEVANT) + rng.standard_normal(n_rows)
    y = np.char.add("c", (signal.argsort().argsort() * n_classes // n_rows).astype(str))
    if not n_levels:
        return pl.DataFrame(X), y
    words = np.array(["".join(each) for each in rng.choice(list("bcdghjklpqrsvwxz"), (n_levels, 6))])
    return pl.DataFrame(words[X.argsort(axis=0).argsort(axis=0) * n_levels // n_rows]), y


def processor_seconds(X, y):
    started = time.process_time()
    featpick.select(X, y, n_jobs=1)
    return time.process_time() - started


def main():
    for options in ({}, {"n_levels": 40}, {"n_classes": 100}):
        featpick.select(*made(1500, N_RELEVANT, **options))  # Compiles.
    plain = processor_seconds(*made())
    print("| Case | Seconds | Times the plain table | Aim |\n|---|---|---|---|")
    print(f"| Numbers, 3 classes | {plain:.1f} | 1 | |")
    for name, options, aim in (
        ("Text of 10 levels", {"n_levels": 10}, ""),
        ("Text of 30 levels", {"n_levels": 30}, ""),
        ("Text of 40 levels", {"n_levels": 40}, "2x"),
        ("100 classes", {"n_classes": 100}, "5x"),
    ):
        seconds = processor_seconds(*made(**options))
        print(f"| {name} | {seconds:.1f} | {seconds / plain:.1f} | {aim} |", flush=True)
    path = Path(os.environ.get("FEATPICK_SHARED", ""), "corpus", "data", "ipums_la_97.parquet")
    if path.exists():
        started = time.perf_counter()
        featpick.select(pl.read_parquet(path), "target")
        print(f"| ipums_la_97, by the clock | {time.perf_counter() - started:.1f} | | 15 s |")


if __name__ == "__main__":
    main()
