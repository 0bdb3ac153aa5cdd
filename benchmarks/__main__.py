"""Run every benchmark, one after the other: python -m benchmarks [NAME...] [--folder FOLDER]

Each is also a module of its own, with options: python -m benchmarks.NAME --help
"""

import argparse
import subprocess
import sys

NAMES = (
    "selectors",
    "profile",
    "reading",
    "interfaces",
    "commands",
    "report",
    "scale",
    "corners",
    "limits",
    "growth",
    "startup",
    "quality",
    "boosted",
    "outcomes",
    "honesty",
    "dependence",
    "steadiness",
    "coverage",
    "advice",
    "discovery",
    "targets",
    "costs",
)
ON_FOLDERS = ("quality", "boosted", "outcomes", "steadiness", "coverage", "advice", "discovery", "costs")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=NAMES, help=", ".join(NAMES))
parser.add_argument("--folder", action="append", default=[], help="a folder of real tables; may be repeated")
options = parser.parse_args()
for name in options.names:
    print(f"\n# {name}\n", flush=True)
    folders = [f"--folder={folder}" for folder in options.folder] if name in ON_FOLDERS else []
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *folders], check=False)
