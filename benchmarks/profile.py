"""Time the profile, measure its memory and check it against its references; print Markdown tables.

    python -m benchmarks.profile [--parts pymfe mvs scale agreement]

pymfe and pingouin run in the interpreter FEATPICK_PEER_PYTHON. Both sides are warm. Memory is the peak that
tracemalloc sees beyond the input, in a run of its own. The exit status is 1 if a goal is missed.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tables import SHAPES, corpus_table, generated
from featpick import execution
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.measures.calibration import PAPER
from featpick.measures.mvs import correlation_structure
from featpick.measures.normality import normality_tests
from featpick.measures.profile import profile

PEER_SCRIPT = Path(__file__).parent / "peers" / "profile_peers.py"
MIB = 1 << 20

Rows = Iterator[list[str]]


def ask_peer(job: str, X: Floats, y: Ints) -> dict[str, float]:
    python = os.environ.get("FEATPICK_PEER_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.npz")
        np.savez(table, X=X, y=y)
        done = subprocess.run([python, PEER_SCRIPT, job, table], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"pymfe or pingouin failed in {python}; set FEATPICK_PEER_PYTHON.\n{done.stderr}")
    return json.loads(done.stdout)


def seconds(job: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(job, number=1, repeat=repeat))


def peak_mib(job: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / MIB
    finally:
        tracemalloc.stop()


def size(X: Floats) -> str:
    return f"{len(X):,} x {X.shape[1]:,}"


def met(reached: bool) -> str:
    return "yes" if reached else "NO"


def against_pymfe() -> Rows:
    yield ["Table", "Whole profile, s", "pymfe's nine measures, s", "Times faster", "Goal", "Met"]
    for shape in ((3_000, 150), SHAPES["tall"]):
        X, y = generated(*shape)
        ours, peer = seconds(partial(profile, X, y), 3), ask_peer("time", X, y)["seconds"]
        yield [size(X), f"{ours:.3g}", f"{peer:.3g}", f"{peer / ours:.1f}", "10", met(peer >= 10 * ours)]


def against_numpy() -> Rows:
    X, _ = generated(*SHAPES["wide"])

    def ours() -> float | None:
        with execution.workers(None):
            return correlation_structure(Dataset.of(X)).mvs

    def peer() -> float:
        strength = np.corrcoef(X, rowvar=False)
        pairs = strength[~np.tri(len(strength), dtype=bool)]
        return float(PAPER.score(np.histogram(np.abs(pairs, out=pairs), 10, (0, 1))[0] / len(pairs)))

    same = math.isclose(ours() or 0, peer(), rel_tol=1e-6)
    yield [f"MVS of {size(X)}", "featpick", "numpy.corrcoef and a histogram", "Ratio", "Goal", "Met"]
    for name, measure, goal in (("Seconds", partial(seconds, repeat=2), 3), ("Peak MiB", peak_mib, 10)):
        a, b = measure(ours), measure(peer)
        yield [name, f"{a:,.4g}", f"{b:,.4g}", f"{b / a:.1f}", str(goal), met(same and b >= goal * a)]


def at_scale() -> Rows:
    yield ["Table", "Whole profile, s", "Peak MiB", "Goal", "Met"]
    for shape in ((100, 50_000), (1_000_000, 100)):
        X, y = generated(*shape)
        taken, peak = seconds(partial(profile, X, y), 1), peak_mib(partial(profile, X, y))
        yield [size(X), f"{taken:.3g}", f"{peak:,.0f}", "10 s, 1,024 MiB", met(taken < 10 and peak < 1024)]


def agreement() -> Rows:
    yield ["Table", "Figure", "featpick", "Reference", "Its value", "Met"]
    tables = {"generated": generated(600, 25)} | {
        name: corpus_table(name) for name in ("iris", "wine", "pima")
    }
    for name, table in tables.items():
        if table is None:
            continue
        X, y = table
        found, peer = profile(X, y), ask_peer("agreement", X, y)
        first_class = normality_tests(X[y == 0].T)
        assert first_class is not None
        equal = np.concatenate([np.flatnonzero(y == c)[: np.bincount(y).min()] for c in np.unique(y)])
        peer["sd_ratio"] = ask_peer("agreement", X[equal], y[equal])["sd_ratio"]
        for label, ours, reference, key in (
            ("SDR, classes cut to one size", profile(X[equal], y[equal]).sdr, "pymfe", "sd_ratio"),
            ("SDR", found.sdr, "pymfe, each covariance with its own class's size", "unflipped"),
            ("Mean skewness", found.columns["skewness"].mean(), "pymfe", "skewness.mean"),
            ("Mean kurtosis", found.mean_kurtosis, "pymfe", "kurtosis.mean"),
            ("Henze-Zirkler, first class", profile(X[y == 0]).henze_zirkler, "pingouin", "hz"),
            ("Its p-value", first_class.henze_zirkler.p_value, "pingouin", "hz_p"),
        ):
            same = math.isclose(ours, peer[key], rel_tol=1e-6)
            yield [name, label, f"{ours:.7g}", reference, f"{peer[key]:.7g}", met(same)]


PARTS = {"pymfe": against_pymfe, "mvs": against_numpy, "scale": at_scale, "agreement": agreement}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parts = parser.parse_args().parts
    profile(*generated(200, 400))
    missed = False
    for part in parts:
        header, *rows = PARTS[part]()
        for row in (header, ["---"] * len(header), *rows):
            print("|", " | ".join(row), "|")
            missed |= "NO" in row
        print(flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
