"""Start-up and installation.

    python -m benchmarks.startup --here                          # the timings alone, in this environment
    python -m benchmarks.startup                                 # and in a new one, from a wheel
    python -m benchmarks.startup --oldest --tests                # every dependency at its lower bound
    python -m benchmarks.startup --oldest scikit-learn --tests   # that one old, the others new

Without --here it builds the source package and a wheel from it, and installs that outside the checkout.
--tests runs the files that lean most on other libraries, or those that are named, such as `tests` for all.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
JOB = ("select", str(ROOT / "examples" / "breast_cancer.csv"), "--target", "diagnosis")
LIBRARY_TESTS = (
    "tests/selectors/test_frames.py",
    "tests/kernels/test_cache.py",
    "tests/selectors/test_mutual.py::test_counting_bits_equals_counting_rows",
    "tests/test_execution.py",
    "tests/validation/test_metrics.py",
    "tests/data/test_table.py",
    "tests/io/test_round_trips.py",
    "tests/cli/test_apply.py",
)


def seconds(*command, repeats=1, **options):
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        best = min(best, time.perf_counter() - started)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return best


def oldest_versions(names):
    """Pin these dependencies, or all without any names, to their lower bounds."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    # pandas is not a dependency, but the newest does not work with the oldest SciPy.
    needs = [*project["dependencies"], *project["optional-dependencies"]["dask"], "pandas>=2.2"]
    if unknown := set(names) - {need.partition(">")[0] for need in needs}:
        sys.exit(f"Not a dependency: {', '.join(unknown)}.")
    needs = [need for need in needs if not names or need.partition(">")[0] in names]
    return [need.replace(">=", "~=") + ".0" * (3 - len(need.split("."))) for need in needs]


def compiled(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.nb[ci]")}


def time_startup(python, folder):
    command = (python, "-m", "featpick")
    floor = seconds(python, "-c", "import sklearn.feature_selection", repeats=5)
    first = seconds(*command, *JOB, "--report", "first.html")
    cached = compiled(folder)
    runs = {
        "The first ever `select`": (first, 12),
        "A later `select`": (seconds(*command, *JOB, repeats=3), 4),
        "`--help`": (seconds(*command, "--help", repeats=5), 1 / 3),
    }
    print(f"Importing sklearn.feature_selection takes {floor:.2f} s.\n")
    print("| Run | Seconds | Times that import | Aim |\n|---|---|---|---|")
    for name, (taken, aim) in runs.items():
        print(f"| {name} | {taken:.2f} | {taken / floor:.2f} | {aim:.2g} |")
    print(f"\nLater processes compiled {'nothing' if compiled(folder) == cached else 'AGAIN'}.")


def run_without_a_cache(scripts, folder):
    """Permissions do not bind an administrator, so files stand where the cache folders would go."""
    blocked = folder / "blocked"
    blocked.touch()
    for cache in folder.rglob("featpick/kernels/__pycache__"):
        cache.rename(folder / "moved")
        cache.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(blocked / "home"))
    print(f"With nowhere to write: {seconds(scripts / 'featpick', *JOB, env=os.environ | homes):.1f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install into")
    parser.add_argument("--here", action="store_true", help="install nothing; start from an empty cache")
    parser.add_argument("--oldest", nargs="*", metavar="NAME", help="the oldest releases that are declared")
    parser.add_argument("--tests", nargs="*", metavar="PATH", help="run tests instead of the timings")
    args = parser.parse_args()
    pins = [] if args.oldest is None else oldest_versions(args.oldest)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chdir(folder)
        if args.here:
            os.environ["NUMBA_CACHE_DIR"] = name
            time_startup(sys.executable, folder)
            os.chdir(ROOT)
            return
        seconds(args.python, "-m", "venv", "venv")
        scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        pip = (scripts / "python", "-m", "pip", "install")
        seconds(*pip, "build")
        seconds(scripts / "python", "-m", "build", "--outdir", "dist", ROOT)
        wheel, testing = next(folder.glob("dist/*.whl")), args.tests is not None
        seconds(*pip, *([f"{wheel}[dask]", "pytest"] if testing else [wheel]), *pins)
        if testing:
            tests = args.tests or LIBRARY_TESTS
            status = subprocess.run([scripts / "pytest", "-q", "--tb=short", *tests], cwd=ROOT).returncode
        else:
            status = 0
            time_startup(scripts / "python", folder)
            seconds(*pip, "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
            run_without_a_cache(scripts, folder)
            print("The wheel and the git URL both run the main job.")
        os.chdir(ROOT)
    sys.exit(status)


if __name__ == "__main__":
    main()
