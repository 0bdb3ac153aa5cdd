"""Does the interval hold what the delivered subset scores on new rows? Run: python -m benchmarks.coverage

Each corpus table of 5,000 rows or more is shuffled and halved. `select` sees the first half, or 300 rows of
it, and the second half is its test table.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed

import featpick


def trial(path, task, n_rows):
    table = pl.read_parquet(path).sample(fraction=1, shuffle=True, seed=0)
    first, second = table[: table.height // 2][:n_rows], table[table.height // 2 :]
    if task == "classification":
        second = second.filter(pl.col("target").is_in(first["target"].unique().to_list()))
    result = featpick.select(first, "target", task=task, test=second, n_jobs=1)
    (low, high), truth = result.score.interval, result.test_score.selected
    print(
        f"{path.stem:28}{first.height:7,}",
        *np.round([low, result.score.selected, high, truth], 3),
        flush=True,
    )
    return low <= truth <= high, result.score.selected - truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", default=["300", "half"])
    parser.add_argument("--most-cells", type=float, default=np.inf, help="leave out larger tables")
    parser.add_argument("--jobs", type=int, default=2)
    args, corpus = parser.parse_args(), Path(os.environ["FEATPICK_SHARED"]) / "corpus"
    index = pl.read_csv(corpus / "index.csv", infer_schema_length=None)
    index = index.filter(pl.col("rows") >= 5000, pl.col("rows") * pl.col("features") <= args.most_cells)
    for rows in args.rows:
        n_rows = None if rows == "half" else int(rows)
        tables = index.select("name", "task").iter_rows()
        jobs = (delayed(trial)(corpus / "data" / f"{name}.parquet", task, n_rows) for name, task in tables)
        covered, errors = np.array(Parallel(args.jobs)(jobs)).T
        print(f"{rows} rows: {covered.sum():.0f} of {len(covered)} covered; error {np.median(errors):+.4f}")


if __name__ == "__main__":
    from benchmarks.coverage import main as importable_main  # Workers must be able to import the functions.

    importable_main()
