"""Time and peak memory on sparse, very wide and very long tables, and the bytes that a cluster moves.

Run ``python -m benchmarks.scale [PART ...] --folder FOLDER``. The folder gets 8 GiB of Parquet, once.
Each case runs in a process of its own, whose peak memory includes Python, the libraries and the table.
"""

import argparse
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import polars as pl
import psutil

import featpick
from benchmarks import large_tables as tables
from featpick.memory import spelled

GROWTH = (
    ((200_000, 100), (2_000_000, 100)),
    ((200_000, 100), (200_000, 1000)),
    ((200, 20_000), (2000, 20_000)),
    ((200, 20_000), (200, 200_000)),
)


@dataclass
class Cost:
    seconds: float = 0.0
    peak: int = 0
    found: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {spelled(self.peak):>10}  {self.found}"


@contextmanager
def measured() -> Iterator[Cost]:
    cost, done, process = Cost(), threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.01):
            cost.peak = max(cost.peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        done.set()


def alone(case: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(case, *arguments).result()


def found(names: Any, n_columns: int) -> str:
    hits = {f"x{j}" for j in tables.planted(n_columns)}.intersection(names)
    return f"{len(hits)} of {tables.N_PLANTED} planted, {len(names) - len(hits)} others"


def fit(make: Callable[..., Any], *shape: int) -> Cost:
    """Time `AutoSelector` with its defaults, after a small table has loaded the compiled code."""
    featpick.AutoSelector().fit(*tables.dense(200, 20))
    X, y = make(*shape)
    with measured() as cost:
        cost.found = found(featpick.AutoSelector().fit(X, y).get_feature_names_out(), shape[1])
    return cost


def scan(folder: Path) -> Cost:
    """The quicker of two scans that sum every column; the first fills the system's cache."""
    costs = []
    for _ in range(2):
        with measured() as cost:
            pl.scan_parquet(folder).select(pl.all().sum()).collect(engine="streaming")
        costs.append(cost)
    return min(costs, key=lambda cost: cost.seconds)


def select_from(folder: Path) -> Cost:
    featpick.select(*tables.dense(200, 20))
    with measured() as cost:
        cost.found = found(featpick.select(pl.scan_parquet(folder), "target").selected, 100)
    return cost


class Metered:
    """A client that weighs what each task takes to a worker and brings back."""

    status = "running"

    def __init__(self, client: Any) -> None:
        self.nthreads, self._executor = client.nthreads, client.get_executor(pure=False)
        self.traffic: dict[str, list[tuple[int, Any]]] = {}

    def get_executor(self, **_: Any) -> "Metered":
        return self

    def submit(self, call: Any) -> Any:
        future, task = self._executor.submit(call), call.args[0]
        name = getattr(task, "func", task).__name__.strip("_")
        self.traffic.setdefault(name, []).append((len(pickle.dumps(call)), future))
        return future


def on_two_workers(folder: Path) -> None:
    from distributed import Client, LocalCluster

    lazy = pl.scan_parquet(sorted(folder.glob("*.parquet"))[:12])
    local = featpick.select(lazy, "target")
    private = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=quiet, **private) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        metered = Metered(client)
        whole = featpick.select(lazy, "target", client=metered)
        for name, tasks in metered.traffic.items():
            sent = sum(size for size, _ in tasks) / len(tasks)
            back = sum(len(pickle.dumps(future.result())) for _, future in tasks) / len(tasks)
            print(f"{name:>16}: {len(tasks)} tasks, each {spelled(sent)} out and {spelled(back)} back")
        victim = psutil.Process(cluster.workers[0].pid)
        threading.Timer(local.seconds / 4, victim.kill).start()
        wounded = featpick.select(lazy, "target", client=client)
        for name, result in (("two workers", whole), (f"one killed: {not victim.is_running()}", wounded)):
            same = (result.selected, result.score) == (local.selected, local.score)
            print(f"{name:>16}: equal to local: {same and result.all_rows.equals(local.all_rows)}")


def refusal() -> None:
    X, y = tables.counts(100_000, 200_000, 1_000_000)
    for selector in (featpick.AutoSelector(memory="200MiB"), featpick.OrthogonalForward(10)):
        with measured() as cost:
            try:
                selector.fit(X, y)
            except featpick.InputError as error:
                cost.found = str(error)
        print(f"{type(selector).__name__:>17}: {cost.seconds:.2f} s: {cost.found or 'not refused'}")


def growth() -> None:
    costs = {shape: alone(fit, tables.dense, *shape) for shape in dict.fromkeys(sum(GROWTH, ()))}
    for small, large in GROWTH:
        times, memory = costs[large].seconds / costs[small].seconds, costs[large].peak / costs[small].peak
        print(f"{small}: {costs[small]}\n  {large}: {costs[large]}; {times:.1f}x time, {memory:.1f}x memory")


def parquet(folder: Path) -> None:
    plain, chosen = alone(scan, folder), alone(select_from, folder)
    print(f"polars scan: {plain}\n     select: {chosen}; {chosen.seconds / plain.seconds:.2f} scans")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="sparse, wide, growth, refusal, parquet or cluster")
    parser.add_argument("--folder", type=Path, help="where the Parquet is kept; needed for the last two")
    options = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {
        "sparse": lambda: print(alone(fit, tables.counts, 100_000, 200_000, 10_000_000)),
        "wide": lambda: print(alone(fit, tables.dense, 500, 100_000)),
        "growth": growth,
        "refusal": refusal,
    }
    if options.folder:
        folder = tables.parquet_folder(options.folder, 8)
        parts |= {"parquet": partial(parquet, folder), "cluster": partial(on_two_workers, folder)}
    if unknown := set(options.parts) - set(parts):
        parser.error(f"{unknown.pop()} is no part, or needs --folder")
    for name in options.parts or parts:
        print(f"== {name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
