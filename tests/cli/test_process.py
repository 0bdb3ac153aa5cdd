"""What shows only in a process of its own, on a terminal, or under a signal."""

import io
import os
import signal
import subprocess
import sys

import numba
import pytest

from featpick.cli.progress import Watch

COMMAND = [sys.executable, "-m", "featpick"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_help_loads_no_heavy_library():
    code = """
import sys
from featpick.cli import main
for words in ([], ["select"], ["study", "run"]):
    main([*words, "--help"])
sys.exit(" ".join({"numpy", "polars", "sklearn", "numba", "matplotlib"} & sys.modules.keys()) or 0)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    assert run.stdout.count(b"  featpick select ") >= 4


def test_standard_input_and_a_narrow_encoding(table):
    text = table.rename({"same": "größe→"}).write_csv().encode()
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    run = subprocess.run([*COMMAND, "profile", "-"], input=text, capture_output=True, env=environment)
    assert run.returncode == 0
    assert rb"gr\xf6\xdfe\u2192 (constant)" in run.stdout


def test_a_closed_pipe_costs_no_file(table, tmp_path):
    words = [*COMMAND, "profile", "t.csv", "-t", "y", "--report", "r.html"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0 and (tmp_path / "r.html").exists()


def test_ctrl_c_gives_the_best_answer_so_far_and_arms_the_next(featpick, table, monkeypatch):
    report, handlers = Watch.__call__, []

    def interrupt(watch, *state):
        report(watch, *state)
        if not handlers:
            signal.raise_signal(signal.SIGINT)
            handlers.append(signal.getsignal(signal.SIGINT))

    monkeypatch.setattr(Watch, "__call__", interrupt)
    before = signal.getsignal(signal.SIGINT)
    run = featpick("select t.csv -t y --report r.html")
    assert run.code == 0 and "Kept" in run.out and "not scored" in run.out and "interrupted" in run.err
    assert handlers == [signal.SIG_DFL] and signal.getsignal(signal.SIGINT) is before


@pytest.mark.parametrize(
    ("forecast", "expected"), [(0.5, ""), (40, "This should take about 40 s.\nRacing ...\nScoring ...\n")]
)
def test_only_long_work_is_announced_in_a_pipe(capsys, forecast, expected):
    with Watch().running() as watch:
        for doing, done in [("Racing", 0), ("Racing", 0.2), ("Scoring", 0.9)]:
            watch(doing, done, forecast + done)
    assert capsys.readouterr() == ("", expected)


def test_a_terminal_gets_a_bar_with_the_forecast(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with Watch().running() as watch:
        watch("Measured [/b]", 0.5, 40)
    assert all(part in screen.getvalue() for part in ("Measured [/b]", "50%", "of about 40 s"))


def test_compiling_is_announced_once(capsys):
    with Watch().running():
        for _ in range(2):
            numba.njit(lambda: 1)()
    assert capsys.readouterr().err.count("Compiling") == 1


@pytest.mark.parametrize("compiled", [False, True])
def test_time_spent_compiling_is_not_taken_for_the_pace(compiled, capsys):
    watch = Watch()
    watch._started -= 10
    if compiled:
        watch.on_start(None)
    watch("Choosing the size", 0.1, 2.0)
    assert ("This should take" in capsys.readouterr().err) != compiled


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without telling it")
def test_sigterm_leaves_the_old_file_and_no_draft(tmp_path):
    code = """
import os, signal, time
from featpick.io.destination import atomic_write
with atomic_write("first.csv"):
    pass
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
with atomic_write("first.csv") as outer, atomic_write("second.csv"):
    outer.write(b"half")
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(30)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"first.csv": b""}
