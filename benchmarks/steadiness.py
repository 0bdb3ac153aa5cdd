"""How much does the chosen size depend on the seed? Run: python -m benchmarks.steadiness"""

import argparse
import os
import runpy
import time
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed

import featpick

EXAMPLE = Path(__file__).parents[1] / "examples" / "breast_cancer.csv"


def sizes(X, y, n_seeds):
    started = time.process_time()
    found = [
        int(featpick.AutoSelector(random_state=seed, n_jobs=1).fit(X, y).support_.sum())
        for seed in range(n_seeds)
    ]
    return found, (time.process_time() - started) / n_seeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=2)
    args, shared = parser.parse_args(), Path(os.environ["FEATPICK_SHARED"])
    protocol, corpus = runpy.run_path(str(shared / "quality.py")), shared / "corpus"
    print("The example, under ten seeds:", *sizes(pl.read_csv(EXAMPLE), "diagnosis", 10)[0])
    names = protocol["eligible"](corpus)[: args.tables]
    results = Parallel(args.jobs)(
        delayed(sizes)(*protocol["load"](corpus, name), args.seeds) for name in names
    )
    for name, (found, seconds) in zip(names, results, strict=True):
        print(f"{name:28}{seconds:5.1f} s ", *found)
    spreads = [max(found) / min(found) for found, _ in results]
    print(f"Largest size over smallest, on average: {np.mean(spreads):.2f}")


if __name__ == "__main__":
    from benchmarks.steadiness import main as importable_main  # Workers must be able to import the functions.

    importable_main()
