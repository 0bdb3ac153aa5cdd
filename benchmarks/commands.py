"""Time each command on a file, beside the same function on the table in memory.

Cells are seconds: the command, and in brackets its floor. The floor of `apply` is to write the kept columns.
Commands run in this process, so starting one is timed once, apart.
"""

import argparse
import contextlib
import io
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import featpick
from benchmarks.interfaces import inputs
from benchmarks.reading import best_seconds
from featpick.cli import main as command
from featpick.execution import workers
from featpick.io import open_table
from featpick.measures.profile import profile_of
from featpick.prepare import prepare

KINDS = ("small", "wide", "tall", "nominal polars", "gappy", "40 classes", "sparse")
CHOOSING = ["-k", "10", "--model", "linear"]


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as notes:
        if command(list(map(str, arguments))):
            raise RuntimeError(notes.getvalue())


def saved(X, y, path):
    """Write the table, and return its features as the library is given them, and the name of its target."""
    if sparse.issparse(X):
        dump_svmlight_file(X, y, str(path), zero_based=False)
        return X, "column_1"
    frame = X.select(("level " + pl.all()).name.keep()) if isinstance(X, pl.DataFrame) else pl.DataFrame(X)
    frame = frame.fill_nan(None)
    frame.with_columns(target=y).write_csv(path)
    return frame, "target"


def screened_profile(X, y):
    with workers(None):
        return profile_of(prepare(X, y).candidates)


def pairs(X, y, folder):
    """Yield each command and its floor. `apply` uses the choice that `select` saved."""
    file, choice, out = folder / "table", folder / "choice.json", folder / "out.csv"
    X, target = saved(X, y, file)
    table, options = (file, "--target", target), {"k": 10, "model": "linear"}
    yield partial(run, "profile", *table), partial(screened_profile, X, y)
    yield partial(run, "recommend", *table), partial(featpick.recommend, X, y)
    yield (
        partial(run, "select", *table, *CHOOSING, "--save", choice),
        partial(featpick.select, X, y, **options),
    )
    yield (
        partial(run, "compare", *table, *CHOOSING, "--method", "cmim,cfs"),
        partial(featpick.compare, X, y, methods=["cmim", "cfs"], **options),
    )
    frame, kept = open_table(file).frame, json.loads(choice.read_text())["written"]
    yield partial(run, "apply", choice, file, "--out", out), lambda: frame.select(kept).write_csv(out)


def seconds(call):
    """The better of two runs; a slow call is run once."""
    first = best_seconds(call, 1)
    return first if first > 3 else min(first, best_seconds(call, 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS, help=", ".join(KINDS))
    kinds, tables = parser.parse_args().kinds, inputs()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for own, _ in pairs(*tables["small"], folder):
            own()  # Loads the kernels.
        arguments = ["profile", str(folder / "table"), "--target", "target"]
        process = partial(
            subprocess.run, [sys.executable, "-m", "featpick", *arguments], capture_output=True, check=True
        )
        print(
            f"A new process adds {seconds(process) - seconds(partial(run, *arguments)):.2f} s to `profile`.\n"
        )
        print("| File | `profile` | `recommend` | `select` | `compare` | `apply` |\n|---|" + "--:|" * 5)
        for kind in kinds:
            cells = [
                f"{seconds(own):.3f} ({seconds(floor):.3f})" for own, floor in pairs(*tables[kind], folder)
            ]
            print(f"| {kind.removesuffix(' polars')} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
