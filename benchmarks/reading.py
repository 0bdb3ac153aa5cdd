"""Time `read_table` beside `polars.read_csv` on clean files, and on files that need more care."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from featpick.io import load


def numbers(n_rows: int, n_columns: int) -> pl.DataFrame:
    values = np.random.default_rng(0).normal(size=(n_columns, n_rows)).round(6)
    frame = pl.DataFrame({f"x{j}": column for j, column in enumerate(values[1:])})
    return frame.with_columns(target=pl.Series(np.where(values[0] > 0, "yes", "no")))


def mixed(n_rows: int, n_columns: int) -> pl.DataFrame:
    """Return floats with missing values, counts, labels (one with an accent), an id and a date."""
    rng = np.random.default_rng(0)
    towns = pl.Series(["Oslo", "Lima", "São Paulo", "New York", "Accra"])
    makers = (
        lambda: towns.gather(rng.integers(len(towns), size=n_rows)),
        lambda: pl.Series(rng.integers(1000, size=n_rows)),
        lambda: pl.Series(rng.normal(size=n_rows).round(6)),
        lambda: pl.Series(np.where(rng.random(n_rows) < 0.05, np.nan, rng.random(n_rows))).fill_nan(None),
    )
    return pl.DataFrame(
        {
            "id": "c" + pl.int_range(n_rows, eager=True).cast(pl.String),
            "day": pl.Series(rng.integers(18_000, 20_000, size=n_rows)).cast(pl.Date),
            **{f"x{j}": makers[j % len(makers)]() for j in range(2, n_columns)},
        }
    )


EUROPEAN = {"separator": ";", "decimal_comma": True}
CASES = {
    "tall": ("500,000 x 50, numbers", partial(numbers, 500_000, 50), {}),
    "tall-mixed": ("500,000 x 50, mixed types", partial(mixed, 500_000, 50), {}),
    "wide": ("200 x 20,000, numbers", partial(numbers, 200, 20_000), {}),
    "wide-mixed": ("200 x 20,000, mixed types", partial(mixed, 200, 20_000), {}),
    "small": ("1,000 x 20, mixed types", partial(mixed, 1_000, 20), {}),
    "commas": ("100,000 x 50, decimal commas", partial(numbers, 100_000, 50), EUROPEAN),
}


def best_seconds(read: Callable[[], object], repeats: int) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        read()
        return time.perf_counter() - start

    return min(seconds() for _ in range(repeats))


def main(cases: tuple[str, ...] = tuple(CASES), repeats: int = 5) -> None:
    print("| CSV file | polars.read_csv | featpick | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for title, make, dialect in map(CASES.__getitem__, cases):
            make().write_csv(path, **dialect)
            # They take turns, so that a busy moment of the machine slows them alike.
            readers = partial(pl.read_csv, path, **dialect), partial(load, path)
            peer, own = np.min([[best_seconds(read, 1) for read in readers] for _ in range(repeats)], axis=0)
            print(f"| {title} | {peer:.3f} s | {own:.3f} s | {own / peer:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    main(tuple(arguments.cases), arguments.repeats)
