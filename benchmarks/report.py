"""What a report adds to a run, and how soon the command's help appears.

Run ``python -m benchmarks.report``. Each report is written by a new process, as the command's is, so that
its time includes importing matplotlib.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import featpick

SHAPES = {"small": (500, 30), "wide": (100, 20_000), "tall": (200_000, 50)}
_WRITE = """
import pickle, sys, time
with open(sys.argv[1], "rb") as file:
    result = pickle.load(file)
result.selector.prepare([[0, 1], [1, 0], [2, 2]], [0, 1, 1], None, None, None)  # A run has started Numba.
started = time.perf_counter()
size = len(result.to_html(sys.argv[1] + ".html").encode())
print(f"{time.perf_counter() - started:6.2f} s {size / 1e6:6.2f} MB")
"""


def stored_result(shape: tuple[int, int], path: Path) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    result = featpick.select(X, X[:, :3].sum(axis=1) > 0, model="linear")
    result.to_html()  # Compiles what the report needs.
    path.write_bytes(pickle.dumps(result))


def report_cost(path: Path) -> str:
    return subprocess.check_output([sys.executable, "-c", _WRITE, path], text=True).rstrip()


def process_seconds(*arguments: str) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            stored_result(shape, path := Path(folder, name))
            print(f"report, {name:5} {shape[0]:>7,} x {shape[1]:<6,} {report_cost(path)}")
    floor = process_seconds("-c", "import sklearn.feature_selection")
    for words in (["--help"], ["select", "--help"]):
        seconds = process_seconds("-m", "featpick", *words)
        print(
            f"featpick {' '.join(words):14} {seconds:.2f} s, {seconds / floor:.2f} of importing scikit-learn"
        )


if __name__ == "__main__":
    main()
