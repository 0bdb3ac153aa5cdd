"""How much does the chosen size depend on the seed? Run: python -m benchmarks.steadiness"""

import time
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed

import featpick
from benchmarks import folders, quality

EXAMPLE = Path(__file__).parents[1] / "examples" / "breast_cancer.csv"


def sizes(X, y, n_seeds):
    started = time.process_time()
    found = [
        int(featpick.AutoSelector(random_state=seed, n_jobs=1).fit(X, y).support_.sum())
        for seed in range(n_seeds)
    ]
    return found, (time.process_time() - started) / n_seeds


def main():
    parser = folders.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.set_defaults(tables=30)
    options = parser.parse_args()
    print("The example, under ten seeds:", *sizes(pl.read_csv(EXAMPLE), "diagnosis", 10)[0])
    if not (tables := quality.classification_tables(options)):
        return
    results = Parallel(options.jobs)(
        delayed(sizes)(*quality.load(table)[1:], options.seeds) for table in tables
    )
    for table, (found, seconds) in zip(tables, results, strict=True):
        print(f"{table.name:28}{seconds:5.1f} s ", *found)
    spreads = [max(found) / min(found) for found, _ in results]
    print(f"Largest size over smallest, on average: {np.mean(spreads):.2f}")


if __name__ == "__main__":
    main()
