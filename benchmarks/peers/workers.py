"""Peers run in processes of their own, which stay alive so that they are timed warm.

A driver reads requests, one a line: ``job rows columns k file``. The file holds little-endian float64,
a column at a time, the class last. The driver answers ``ready`` once the table is in its own form, then
``done seconds picks...``.
"""

import os
import queue
import shutil
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from featpick.arrays import Floats, Ints

_HERE = Path(__file__).parent
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "NUMBA", "RAYON")
SET_UP_SECONDS = 120
VARIABLES = {
    "weka": "FEATPICK_WEKA_JAR",
    "r": "FEATPICK_RSCRIPT",
    "orange": "FEATPICK_ORANGE_PYTHON",
    "python": "FEATPICK_PEER_PYTHON",
}


class PeerError(Exception):
    """The peer is missing or has crashed."""


@dataclass(frozen=True)
class SavedTable:
    path: Path
    n_rows: int
    n_columns: int

    @classmethod
    def save(cls, X: Floats, y: Ints, path: Path) -> "SavedTable":
        if not path.exists():
            np.vstack([X.T, y]).astype("<f8").tofile(path)
        return cls(path, *X.shape)


@dataclass(frozen=True)
class Timing:
    seconds: float
    picks: tuple[int, ...] = ()
    capped: bool = False


def _command(runtime: str) -> list[str]:
    location = os.environ.get(VARIABLES[runtime], "")
    if not (Path(location).is_file() or shutil.which(location)):
        raise PeerError(f"set {VARIABLES[runtime]} to where it is installed")
    if runtime != "weka":
        return [location, str(_HERE / ("praznik.R" if runtime == "r" else "python_peers.py"))]
    if not shutil.which("java"):
        raise PeerError("Weka needs a JDK on the PATH")
    return ["java", "-XX:MaxRAMPercentage=50", "-cp", location, str(_HERE / "WekaPeer.java")]


class Worker:
    """One peer's process, held to a number of threads."""

    def __init__(self, runtime: str, n_threads: int) -> None:
        limits = {f"{name}_NUM_THREADS": str(n_threads) for name in _THREAD_VARIABLES}
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            _command(runtime),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            env=os.environ | limits | {"POLARS_MAX_THREADS": str(n_threads)},
        )
        self._answers: queue.Queue[list[str]] = queue.Queue()
        self.warm_jobs: set[str] = set()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def time(self, job: str, table: SavedTable, k: int, cap: float) -> Timing:
        """Run a job once. One that outlasts ``cap`` seconds ends the process."""
        print(job, table.n_rows, table.n_columns, k, table.path, file=self._process.stdin, flush=True)
        if self._answer(SET_UP_SECONDS) is None:
            raise PeerError(f"it did not load the table in {SET_UP_SECONDS} s")
        answer = self._answer(cap)
        if answer is None:
            return Timing(cap, capped=True)
        return Timing(float(answer[1]), tuple(map(int, answer[2:])))

    def close(self) -> None:
        if self.alive:
            for helper in psutil.Process(self._process.pid).children(recursive=True):
                helper.terminate()
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            if line.startswith(("ready", "done ")):
                self._answers.put(line.split())
        self._answers.put([])

    def _answer(self, seconds: float) -> list[str] | None:
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            self.close()
            return None
        if not answer:
            self.close()
            self._errors.seek(0)
            raise PeerError(self._errors.read().strip().rpartition("\n")[2] or "it stopped without a message")
        return answer
