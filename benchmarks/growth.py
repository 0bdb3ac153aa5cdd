"""What ten times the rows, columns, levels or classes cost each public function. The aim is 12 times at most.

Run ``python -m benchmarks.growth [NAME...]``; ``--scale 3`` starts from larger tables. Times are
processor time on one thread. Memory is the peak that Python, NumPy and Numba allocate in a second call.
"""

import argparse
import time
import tracemalloc
from functools import partial

import featpick
from benchmarks.corners import made
from featpick.selectors.registry import registry

AIM = 12
# Below these, a figure is mostly noise.
LEAST_SECONDS, LEAST_BYTES = 0.005, 1 << 20
FUNCTIONS = {
    "select": partial(featpick.select, cv=2, n_jobs=1),
    "AutoSelector": lambda X, y: featpick.AutoSelector(n_jobs=1).fit(X, y),
    "compare": partial(featpick.compare, methods=["mrmr", "l1", "cfs"], k=5, n_jobs=1),
    "recommend": partial(featpick.recommend, n_jobs=1),
    "profile": partial(featpick.profile, n_jobs=1),
    "discover": partial(featpick.discover, n_jobs=1),
}
SEARCHES = ("select", "AutoSelector", "compare")


def by_selector(kind, X, y):
    kind(k=5, n_jobs=1).fit(X, y)


def tables(is_search, scale):
    """Return the smaller table of each axis. A search starts smaller, or this would take long."""
    n_rows, n_columns = (400 * scale, 12) if is_search else (2000 * scale, 40)
    return {
        "n_rows": {"n_rows": n_rows, "n_columns": n_columns},
        "n_columns": {"n_rows": n_rows // 2, "n_columns": 2 * n_columns * scale},
        "n_levels": {"n_rows": 2 * n_rows, "n_columns": n_columns, "n_levels": 3 * scale},
        "n_classes": {"n_rows": 2 * n_rows, "n_columns": n_columns, "n_classes": 5 * scale},
    }


def cost(function, table):
    """Return the processor seconds and the peak bytes of a call."""
    X, y = made(**table)
    started = time.process_time()
    function(X, y)
    seconds = time.process_time() - started
    tracemalloc.start()
    function(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return max(seconds, LEAST_SECONDS), max(peak, LEAST_BYTES)


def main():
    functions = FUNCTIONS | {key: partial(by_selector, kind) for key, kind in registry().items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(functions))
    parser.add_argument("--scale", type=int, default=1)
    args = parser.parse_args()
    print("Times the time / times the memory (seconds on the larger table); ! marks a miss.\n")
    print("| Function | Rows | Columns | Levels | Classes |\n|---|---|---|---|---|")
    for name in args.names or functions:
        function, cells = functions[name], []
        for options in ({}, {"n_levels": 30}, {"n_classes": 20}):
            function(*made(200 if options else 1500, 8, **options))  # Compiles.
        for axis, table in tables(name in SEARCHES, args.scale).items():
            small, large = (cost(function, table | {axis: n * table[axis]}) for n in (1, 10))
            slower, larger = large[0] / small[0], large[1] / small[1]
            cells.append(f"{slower:.1f} / {larger:.1f} ({large[0]:.2f})" + " !" * (max(slower, larger) > AIM))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
