import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba import config

import featpick.kernels
from featpick.cli import precompile
from featpick.kernels.cache import awaits_compiling
from featpick.kernels.compile import kernel


def double(number):
    return 2 * number


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def compiles(number):
    """Call the kernel as a new process would, and say whether it had to be compiled."""
    fresh = kernel(double)
    assert fresh(number) == 2 * number
    return not fresh.stats.cache_hits


def test_each_signature_is_compiled_once(folder):
    assert awaits_compiling(kernel(double))
    assert [compiles(number) for number in (3, 0.25, 3, 0.25)] == [True, True, False, False]
    assert not awaits_compiling(kernel(double))


@pytest.mark.parametrize(
    "damage",
    [lambda whole: b"", lambda whole: whole[:-9], lambda whole: whole[:999] + bytes(64) + whole[1063:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_entry_is_compiled_again_and_mended(folder, damage):
    compiles(3)
    (entry,) = folder.rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [compiles(3), compiles(3)] == [True, False]


def test_an_entry_that_cannot_be_written_costs_a_compile(folder):
    compiles(3)
    (entry,) = folder.rglob("*.nbc")
    entry.unlink()
    entry.mkdir()  # Permissions do not bind an administrator.
    assert [compiles(3), compiles(3)] == [True, True]
    assert list(entry.parent.iterdir()) == [entry]


def test_a_change_to_a_shared_function_reaches_its_callers(tmp_path):
    kernels = tmp_path / "featpick" / "kernels"
    kernels.mkdir(parents=True)
    for name in "cache.py", "compile.py":
        shutil.copy(Path(featpick.kernels.__file__).with_name(name), kernels)
    for package in kernels, kernels.parent:
        (package / "__init__.py").touch()
    (kernels / "caller.py").write_text(
        "from .compile import kernel\nfrom .shared import part\n@kernel\ndef whole(): return part()"
    )
    command = [sys.executable, "-B", "-c", "from featpick.kernels.caller import whole; print(whole())"]
    for answer in 1, 2:
        (kernels / "shared.py").write_text(f"from .compile import step\n@step\ndef part(): return {answer}")
        assert int(subprocess.check_output(command, cwd=tmp_path)) == answer
        assert len(list(tmp_path.rglob("*.nbc"))) == 1


@pytest.mark.parametrize(
    ("cold", "n_jobs", "memory", "n_started"),
    [(True, 2, None, 1), (False, 2, None, 0), (True, 1, None, 0), (True, 2, "1GiB", 0)],
)
def test_a_second_process_helps_a_first_run_and_ends_with_it(monkeypatch, cold, n_jobs, memory, n_started):
    started, start = [], subprocess.Popen

    def record(*args, **options):
        started.append(start(*args, **options))
        return started[-1]

    monkeypatch.setattr(precompile, "awaits_compiling", lambda _: cold)
    monkeypatch.setattr(subprocess, "Popen", record)
    with precompile.compiling_ahead(n_jobs, memory):
        assert [process.poll() for process in started] == [None] * n_started
    assert all(process.returncode for process in started)


def test_the_second_process_compiles_the_forest():
    from featpick.kernels.forest import grow_trees

    precompile.compile_late_kernels()
    assert grow_trees.signatures
