"""Whether the limits of `select` hold, for every model, task and shape.

Run ``python -m benchmarks.limits [--only budget|forecast] [WORD...]``; the words choose cases by name.
The aims: a budget holds within a half, the cap holds, a stop is answered within 2 s, and the forecast is
within a factor of 3. Memory is what the process grows by.
"""

import argparse
import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil
from sklearn.neural_network import MLPClassifier

import featpick
from benchmarks.corners import made

BUDGET, CAP, STOP_AFTER = 3.0, 1 << 30, 1.0


def table(task, n_rows, n_columns, **options):
    """Return `made`'s table, with its classes turned into the target of this task."""
    X, y = made(n_rows, n_columns, **options | ({} if task == "classes" else {"n_classes": n_rows}))
    place, rng = (np.char.lstrip(y, "c").astype(int) + 1) / n_rows, np.random.default_rng(1)
    ends = rng.random(n_rows) * 2
    return X, {
        "classes": y,
        "numbers": place,
        "survival": np.rec.fromarrays([place <= ends, np.minimum(place, ends)], names=["event", "time"]),
        "several": place[:, None] + rng.normal(0, 0.3, (n_rows, 3)),
        "none": None,
    }[task]


def case(task, n_rows, n_columns, model="auto", **options):
    shape = ", ".join([f"{n_rows:,} x {n_columns:,}", *(f"{n:,} {what[2:]}" for what, n in options.items())])
    name = f"{task}, {model if isinstance(model, str) else type(model).__name__}, {shape}"
    return name, lambda: table(task, n_rows, n_columns, **options), model, (task, options)


# Each takes far longer than the budget.
LARGE = (
    *(
        case("classes", 10_000, 40, model, n_classes=1000)
        for model in ("auto", "boosted_trees", "naive_bayes")
    ),
    *(case("classes", 100_000, 60, model, n_classes=8) for model in ("auto", "trees", "knn")),
    case("classes", 10_000, 100, "linear", n_levels=30),
    case("classes", 20_000, 40, MLPClassifier((500, 500))),
    case("classes", 1000, 20_000),
    case("numbers", 30_000, 200, "trees"),
    case("numbers", 5000, 100, "linear", n_levels=30),
    case("survival", 50_000, 100),
    case("several", 20_000, 100),
    case("none", 5000, 2000),
)
# Each runs to its end.
SMALL = (
    *(case("classes", 500, 20, model, n_classes=2) for model in ("auto", "trees", "boosted_trees", "knn")),
    case("classes", 2000, 20, n_classes=2),
    case("classes", 1000, 20, n_classes=50),
    case("classes", 100, 3000, n_classes=2),
    case("classes", 3000, 30, "linear", n_levels=20),
    case("classes", 5000, 100, "naive_bayes", n_classes=10),
    case("numbers", 20_000, 50, "linear"),
    case("numbers", 2000, 20),
    case("survival", 1000, 30),
    case("several", 600, 20),
    case("none", 2000, 200),
)


@contextmanager
def growth_of_the_process():
    process, done = psutil.Process(), threading.Event()
    before, grown = process.memory_info().rss, [0]

    def watch():
        while not done.wait(0.02):
            grown[0] = max(grown[0], process.memory_info().rss - before)

    threading.Thread(target=watch).start()
    try:
        yield grown
    finally:
        done.set()


def seconds(X, y, **options):
    started = time.perf_counter()
    featpick.select(X, y, **options)
    return time.perf_counter() - started


def compile_for(model, task, options):
    small = table(task, 1500, 8, **{what: min(n, 40) for what, n in options.items()})
    featpick.select(*small, model=model, time_budget=0.3)


def check_budgets(cases):
    print(
        f"| Case | Times the budget of {BUDGET:g} s | Share of the cap | Seconds to stop |\n|---|---|---|---|"
    )
    for name, make, model, kind in cases:
        compile_for(model, *kind)
        (X, y), stop = make(), threading.Event()
        with growth_of_the_process() as grown:
            taken = seconds(X, y, model=model, time_budget=BUDGET, memory=CAP)
        threading.Timer(STOP_AFTER, stop.set).start()
        delay = seconds(X, y, model=model, stop=stop) - STOP_AFTER
        print(f"| {name} | {taken / BUDGET:.2f} | {grown[0] / CAP:.2f} | {delay:.1f} |", flush=True)


def check_forecasts(cases):
    print("| Case | Seconds | Times the forecast |\n|---|---|---|")
    for name, make, model, kind in cases:
        compile_for(model, *kind)
        told = []
        taken = seconds(*make(), model=model, progress=lambda *report, told=told: told.append(report[2]))
        print(f"| {name} | {taken:.1f} | {taken / told[0]:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--only", choices=["budget", "forecast"])
    args = parser.parse_args()
    for part, check, cases in (("budget", check_budgets, LARGE), ("forecast", check_forecasts, SMALL)):
        if args.only in (None, part):
            check([each for each in cases if all(word in each[0] for word in args.words)])
            print()


if __name__ == "__main__":
    main()
