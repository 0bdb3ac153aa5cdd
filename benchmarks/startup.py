"""Start-up and installation. Run: python -m benchmarks.startup [--python PATH] [--oldest] [--tests]

Builds the source package and a wheel from it, installs that outside the checkout, and runs the main job.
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


def seconds(*command, repeats=1, **options):
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        best = min(best, time.perf_counter() - started)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return best


def oldest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    # pandas is not a dependency, but the newest does not work with the oldest SciPy.
    needs = [*project["dependencies"], *project["optional-dependencies"]["dask"], "pandas>=2.2"]
    return [need.replace(">=", "~=") + ".0" * (3 - len(need.split("."))) for need in needs]


def compiled(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.nb[ci]")}


def time_startup(scripts, folder):
    command = scripts / "featpick"
    floor = seconds(scripts / "python", "-c", "import sklearn.feature_selection", repeats=5)
    first = seconds(command, *JOB, "--report", "first.html")
    cached = compiled(folder)
    runs = {
        "The first ever `select`": (first, 25),
        "A later `select`": (seconds(command, *JOB, repeats=3), 4),
        "`--help`": (seconds(command, "--help", repeats=5), 1 / 3),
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install into")
    parser.add_argument("--oldest", action="store_true", help="the oldest dependencies that are declared")
    parser.add_argument("--tests", action="store_true", help="run the test suite instead of the timings")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chdir(folder)
        seconds(args.python, "-m", "venv", "venv")
        scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        pip = (scripts / "python", "-m", "pip", "install")
        seconds(*pip, "build")
        seconds(scripts / "python", "-m", "build", "--outdir", "dist", ROOT)
        wheel, pins = next(folder.glob("dist/*.whl")), oldest_versions() if args.oldest else []
        seconds(*pip, *([f"{wheel}[dask]", "pytest"] if args.tests else [wheel]), *pins)
        if args.tests:
            status = subprocess.run([scripts / "pytest", "-q", "--tb=short", "tests"], cwd=ROOT).returncode
        else:
            status = 0
            time_startup(scripts, folder)
            seconds(*pip, "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
            run_without_a_cache(scripts, folder)
            print("The wheel and the git URL both run the main job.")
        os.chdir(ROOT)
    sys.exit(status)


if __name__ == "__main__":
    main()
