"""Does the interval hold what the delivered subset scores on new rows? Run: python -m benchmarks.coverage

Each table of 5,000 rows or more is shuffled and halved. `select` sees the first half, or 300 rows of
it, and the second half is its test table.
"""

import numpy as np
import polars as pl
from joblib import Parallel, delayed

import featpick
from benchmarks import folders


def trial(table, n_rows):
    frame, (target,) = table.read().sample(fraction=1, shuffle=True, seed=0), table.targets
    first, second = frame[: frame.height // 2][:n_rows], frame[frame.height // 2 :]
    if table.classes:
        second = second.filter(pl.col(target).is_in(first[target].unique().to_list()))
    result = featpick.select(first, target, task=table.task, test=second, n_jobs=1)
    (low, high), truth = result.score.interval, result.test_score.selected
    print(
        f"{table.name:28}{first.height:7,}",
        *np.round([low, result.score.selected, high, truth], 3),
        flush=True,
    )
    return low <= truth <= high, result.score.selected - truth


def main():
    parser = folders.parser(__doc__)
    parser.add_argument("--rows", nargs="+", default=["300", "half"])
    parser.add_argument("--most-cells", type=float, default=np.inf, help="leave out larger tables")
    options = parser.parse_args()

    def rule(tables):
        return [own for own in tables if own.rows >= 5000 and own.rows * own.features <= options.most_cells]

    tables = folders.choose(options, folders.SINGLE_TARGET, rule)
    for rows in options.rows if tables else ():
        jobs = (delayed(trial)(table, None if rows == "half" else int(rows)) for table in tables)
        covered, errors = np.array(Parallel(options.jobs)(jobs)).T
        print(f"{rows} rows: {covered.sum():.0f} of {len(covered)} covered; error {np.median(errors):+.4f}")


if __name__ == "__main__":
    main()
