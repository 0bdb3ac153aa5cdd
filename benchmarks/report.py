"""What a report adds to a run.

Run ``python -m benchmarks.report``. Each report is written by a new process, as the command's is, so that
its time includes importing matplotlib.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import featpick

SHAPES = {"small": (500, 30), "wide": (100, 20_000), "tall": (200_000, 50)}
_WRITE = """
import pickle, sys, time
import featpick
with open(sys.argv[1], "rb") as file:
    result = pickle.load(file)
featpick.recommend([[0, 1], [1, 0], [2, 2]], [0, 1, 1])  # A run has started Numba.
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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            stored_result(shape, path := Path(folder, name))
            print(f"report, {name:5} {shape[0]:>7,} x {shape[1]:<6,} {report_cost(path)}")


if __name__ == "__main__":
    main()
