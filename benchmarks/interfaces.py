"""Every public call on every kind of table. Run: python -m benchmarks.interfaces [CALL...]

Cells are milliseconds. The first two rows are the floors: one pass over the cells, and the product of all
columns with each other, in which a nominal column counts once for each level.
"""

import argparse
import time

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import featpick
from benchmarks.tables import generated
from featpick.data.dataset import Dataset
from featpick.selectors.registry import registry
from featpick.stats.design import design


def inputs():
    rng = np.random.default_rng(7)
    X, y = generated(3000, 80, seed=7)
    gappy = np.where(rng.random(X.shape) < 0.2, np.nan, X)
    many = np.digitize(X[:, 0] + 0.3 * X[:, 1], np.quantile(X[:, 0], np.linspace(0, 1, 41)[1:-1]))
    wide, wide_y = generated(150, 6000, seed=7)
    return {
        "small": generated(400, 24, seed=7),
        "wide": (wide, wide_y),
        "wide pandas": (pd.DataFrame(wide).add_prefix("x"), wide_y),
        "wide polars": (pl.DataFrame(wide), wide_y),
        "tall": generated(60_000, 40, seed=7),
        "3,000 x 80": (X, y),
        "nominal pandas": (pd.DataFrame(X.round().astype(str)).add_prefix("x"), y),
        "nominal polars": (pl.DataFrame(X.round()).cast(pl.String), y),
        "gappy": (gappy, y),
        "40 classes": (X, many),
        "sparse": (sparse.csr_array(np.where(X > 1.7, X, 0)), y),
    }


def calls():
    singles = {cls.__name__: lambda X, y, cls=cls: cls(10).fit(X, y) for cls in registry().values()}
    return singles | {
        "profile": featpick.profile,
        "recommend": featpick.recommend,
        "AutoSelector": lambda X, y: featpick.AutoSelector(10).fit(X, y),
        "compare": lambda X, y: featpick.compare(X, y, methods=["cmim", "cfs"], k=10, model="linear"),
        "select": lambda X, y: featpick.select(X, y, k=10, model="linear"),
    }


def milliseconds(call, *arguments):
    """The best of up to three runs; a slow call is run once."""
    taken = []
    while len(taken) < 3 and sum(taken) < 1000:
        started = time.perf_counter()
        call(*arguments)
        taken.append(1000 * (time.perf_counter() - started))
    return f"{min(taken):,.{int(min(taken) < 10)}f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", default=list(calls()))
    tables = inputs()
    print("| Call |", " | ".join(tables), "|\n|" + "---|" * (len(tables) + 1))
    floors = (milliseconds(np.copy, np.ones(X.shape)) for X, _ in tables.values())
    print("| One pass |", " | ".join(floors), "|")
    terms = (design(Dataset.of(*table)).matrix for table in tables.values())
    print("| One product |", " | ".join(milliseconds(np.matmul, each, each.T) for each in terms), "|")
    for name in parser.parse_args().calls:
        call = calls()[name]
        call(*tables["small"])  # Loads the kernels.
        print(
            f"| `{name}` |",
            " | ".join(milliseconds(call, *table) for table in tables.values()),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
