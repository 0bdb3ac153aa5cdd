"""Time each selector beside its fastest peer, and print a Markdown table.

    python -m benchmarks.selectors [--methods cfs jmi ...] [--tables wide tall ...] [--cap SECONDS]
    python -m benchmarks.selectors --corners

Both sides start from the same floats in memory, are warm, and count their best run. A peer is tried on all
cores and on one. Peers are found through FEATPICK_WEKA_JAR, FEATPICK_RSCRIPT (with praznik),
FEATPICK_ORANGE_PYTHON and FEATPICK_PEER_PYTHON (with scikit-learn, mrmrs, fast-select, skfeature-chappers
and bankai-boruta); the real tables through FEATPICK_SHARED. The exit status is 1 if a goal is missed.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import featpick
from benchmarks.peers.workers import SET_UP_SECONDS, PeerError, SavedTable, Timing, Worker
from benchmarks.tables import CORNER_SHAPES, N_PLANTED, QUADRATIC_SHAPES, SHAPES, corpus_table, generated
from featpick.arrays import Floats, Ints
from featpick.execution import count_workers

CORPUS = ("spambase", "madelon", "isolet")
CFS_ONLY = ("mnist_5k", "cnae9")
CFS_SECONDS = 5
SMALL_RATIO = 2
ALWAYS_FAST_ENOUGH = 0.002
PRAZNIK_BINS = {"bins": 10, "binning": "width"}


@dataclass(frozen=True)
class Contest:
    """One of our selectors, under each of its ``settings``, against one job of a peer."""

    selector: str
    peer: str
    runtime: str
    job: str
    ratio: int
    settings: dict[str, dict[str, Any]] = field(default_factory=lambda: {"": {}})
    k: int | None = 30
    threaded: bool = True
    quadratic: bool = False


def _weka(selector: str, evaluator: str, ratio: int, k: int | None = 30) -> Contest:
    return Contest(selector, "Weka", "weka", evaluator, ratio, k=k, threaded=False)


def _praznik(selector: str, ratio: int) -> Contest:
    return Contest(selector, "praznik", "r", selector, ratio, {"same bins": PRAZNIK_BINS, "defaults": {}})


def _relief(selector: str) -> Contest:
    every_row = {"all rows": {"n_samples": None}}
    return Contest(selector, "fast-select", "python", selector.lower(), 3, every_row, quadratic=True)


CONTESTS = {
    "info_gain": _weka("InfoGain", "InfoGainAttributeEval", 8),
    "gain_ratio": _weka("GainRatio", "GainRatioAttributeEval", 8),
    "symmetrical_uncertainty": _weka("SymmetricalUncertainty", "SymmetricalUncertAttributeEval", 8),
    "cfs": _weka("CFS", "CfsSubsetEval", 10, k=None),
    "fcbf": Contest("FCBF", "Orange", "orange", "fcbf", 10, k=None, threaded=False),
    "mrmr": _praznik("MRMR", 3),
    "jmi": _praznik("JMI", 3),
    "jmim": _praznik("JMIM", 3),
    "cmim": _praznik("CMIM", 2),
    "f_test": Contest("FTest", "scikit-learn", "python", "f_test", 2, threaded=False),
    "mrmr_correlation": Contest(
        "MRMR", "mrmrs", "python", "mrmr_correlation", 4, {"correlation": {"form": "correlation"}}
    ),
    "relieff": _relief("ReliefF"),
    "multisurf": _relief("MultiSURF"),
    "laplacian_score": Contest("LaplacianScore", "scikit-feature", "python", "laplacian", 2, quadratic=True),
    "boruta": Contest("Boruta", "bankai-boruta", "python", "boruta", 2, k=None),
    "linear_forward": Contest(
        "LinearForward", "scikit-learn", "python", "forward", 100, {"": {"evaluator": "naive_bayes"}}, k=10
    ),
}
# Where the lead is smallest: few picks, or few rows.
CORNERS = [
    *((replace(CONTESTS["mrmr"], k=25, ratio=4), table) for table in CORNER_SHAPES),
    (CONTESTS["relieff"], "short"),
    (CONTESTS["multisurf"], "short"),
]


def best_of(attempt: Callable[[], Timing]) -> Timing:
    """Repeat for a fifth of a second, and three times at least unless that takes over a second."""
    timings = [attempt()]
    while not timings[-1].capped and len(timings) < 50:
        if sum(timing.seconds for timing in timings) > (1 if len(timings) < 3 else 0.2):
            break
        timings.append(attempt())
    return min(timings, key=lambda timing: timing.seconds)


def time_ours(contest: Contest, setting: str, X: Floats, y: Ints) -> Timing:
    selector = getattr(featpick, contest.selector)(k=contest.k, **contest.settings[setting])
    if selector.method.uses_target:
        selector.set_params(task="classification")

    def attempt() -> Timing:
        start = time.perf_counter()
        selector.fit(X, y)
        seconds = time.perf_counter() - start
        return Timing(seconds, tuple(selector.order_[: selector.support_.sum()].tolist()))

    attempt()  # On the table itself, because its size decides which kernels are compiled.
    return best_of(attempt)


class Peers:
    """Starts each peer when it is first needed, and again after it was stopped at the cap."""

    def __init__(self, folder: Path, cap: float) -> None:
        self.cap = cap
        self._warm_up = SavedTable.save(*generated(100, 31), folder / "warm-up")
        self._workers: dict[tuple[str, int], Worker] = {}

    def time(self, contest: Contest, table: SavedTable) -> Timing:
        cores = count_workers(None)
        best = self._time(contest, table, cores)
        # One thread wins only where the job is too short to be worth sharing out.
        if contest.threaded and cores > 1 and best.seconds < self.cap / 2:
            best = min(best, self._time(contest, table, 1), key=lambda timing: timing.seconds)
        return best

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _time(self, contest: Contest, table: SavedTable, n_threads: int) -> Timing:
        key = contest.runtime, n_threads
        if key not in self._workers or not self._workers[key].alive:
            self._workers[key] = Worker(*key)
        worker = self._workers[key]
        if contest.job not in worker.warm_jobs:
            worker.time(contest.job, self._warm_up, 2, SET_UP_SECONDS)
            worker.warm_jobs.add(contest.job)
        return best_of(lambda: worker.time(contest.job, table, contest.k or 30, self.cap))


def compare_picks(contest: Contest, setting: str, table: str, ours: Timing, peer: Timing) -> tuple[str, bool]:
    """Return a remark on what the two sides picked, and whether that is as it should be."""
    if contest.selector == "Boruta" and table in SHAPES:
        found = [sum(j < N_PLANTED for j in side.picks) for side in (ours, peer)]
        remark = f"planted + noise: {found[0]} + {len(ours.picks) - found[0]}"
        if not peer.capped:
            remark += f", peer {found[1]} + {len(peer.picks) - found[1]}"
        return remark, found[0] >= found[1]
    if peer.capped:
        return "", True
    if contest.selector == "CFS":
        same = set(ours.picks) == set(peer.picks)
    elif setting == "same bins":
        # praznik stops early once no column adds anything.
        same = ours.picks[: len(peer.picks)] == peer.picks
    else:
        return "", True
    return "same picks" if same else "other picks", same


def judge(contest: Contest, table: str, ours: Timing, peer: Timing) -> tuple[str, str]:
    """Return the goal, and whether it is met."""
    if table in CORPUS:
        return "", ""
    if table in CFS_ONLY:
        return f"{CFS_SECONDS} s", "yes" if ours.seconds < CFS_SECONDS else "NO"
    ratio = SMALL_RATIO if table == "small" else contest.ratio
    if peer.seconds >= ratio * ours.seconds:
        return str(ratio), "yes"
    if ours.seconds < ALWAYS_FAST_ENOUGH and table not in CORNER_SHAPES:
        return str(ratio), "under 2 ms"
    return str(ratio), "raise the cap" if peer.capped else "NO"


def rows(contest: Contest, table: str, peers: Peers, folder: Path) -> Iterator[list[str]]:
    shape = ((QUADRATIC_SHAPES if contest.quadratic else SHAPES) | CORNER_SHAPES).get(table)
    loaded = generated(*shape) if shape else corpus_table(table)
    if loaded is None:
        print(f"Skipped {table}: FEATPICK_SHARED does not hold that table.", file=sys.stderr)
        return
    X, y = loaded
    timings = {setting: time_ours(contest, setting, X, y) for setting in contest.settings}
    try:
        peer = peers.time(contest, SavedTable.save(X, y, folder / f"{table}-{len(X)}"))
    except PeerError as error:
        print(f"Skipped {contest.peer} on {table}: {error}.", file=sys.stderr)
        peer = None
    for setting, ours in timings.items():
        row = [f"{contest.selector}, {setting}".rstrip(", "), f"{table} {len(X):,} x {X.shape[1]:,}"]
        row += [f"{ours.seconds:.3g}", contest.peer]
        if peer is None:
            yield [*row, "skipped", "", "", "", ""]
            continue
        bound = "over " if peer.capped else ""
        goal, met = judge(contest, table, ours, peer)
        remark, agreed = compare_picks(contest, setting, table, ours, peer)
        row += [f"{bound}{peer.seconds:.3g}", f"{bound}{peer.seconds / ours.seconds:,.1f}"]
        yield [*row, goal, met if agreed else "NO", remark]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    tables = [*SHAPES, *CORPUS, *CFS_ONLY]
    parser.add_argument("--methods", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--cap", type=float, default=8, help="seconds after which a peer is stopped")
    parser.add_argument("--corners", action="store_true", help="time only where the lead is smallest")
    options = parser.parse_args()
    pairs = [
        (CONTESTS[name], table)
        for name in options.methods
        for table in options.tables
        if name == "cfs" or table not in CFS_ONLY
    ]
    print("| Method | Table | featpick, s | Peer | Peer, s | Times faster | Goal | Met | Picks |")
    print("|---|---|--:|---|--:|--:|--:|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        peers = Peers(Path(folder), options.cap)
        try:
            for contest, table in CORNERS if options.corners else pairs:
                for row in rows(contest, table, peers, Path(folder)):
                    print("|", " | ".join(row), "|", flush=True)
                    missed |= "NO" in row
        finally:
            peers.close()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
