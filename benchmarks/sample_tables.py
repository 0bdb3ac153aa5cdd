"""Write a few tables on which to try the benchmarks. Run: python -m benchmarks.sample_tables FOLDER

Two come with scikit-learn and the others are generated, so they show that a protocol runs, and how a folder
is laid out. The figures in the manual are from public tables.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets


def frame(X, **targets):
    return pl.DataFrame(X, [f"x{j}" for j in range(X.shape[1])], orient="row").with_columns(
        pl.Series(name, values) for name, values in targets.items()
    )


def tables():
    rng = np.random.default_rng(0)
    for name, load in {"breast_cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}.items():
        X, y = load(return_X_y=True)
        yield name, frame(X, target=[f"class {label}" for label in y])
    X, y = datasets.make_friedman1(2000, 25, noise=1, random_state=0)
    yield "friedman", frame(X, target=y)
    X, y = datasets.make_classification(600, 20, n_informative=6, random_state=0)
    messy = frame(np.where(rng.random(X.shape) < 0.05, np.nan, X), target=np.where(y, "yes", "no")).fill_nan(
        None
    )
    yield "messy", messy.with_columns(pl.format("level {}", pl.col("x0").round().cast(pl.Int64)).alias("x0"))
    X = rng.normal(size=(400, 30)) + 0.5 * rng.normal(size=(400, 1))
    signals = X[:, :6] @ rng.normal(size=(6, 3)) / 2
    times, ends = rng.exponential(np.exp(-signals[:, 0])), rng.exponential(2, len(X))
    yield "survival", frame(X, target_time=np.minimum(times, ends), target_event=1 * (times <= ends))
    labels = 1 * (signals + rng.normal(size=signals.shape) > 0)
    yield "labels", frame(X, **{f"target_{place}": own for place, own in enumerate(labels.T, 1)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables():
        table.write_csv(folder / f"{name}.csv")
    print(f"Try: python -m benchmarks.quality fixed --folder {folder}")
