"""Run every benchmark, one after the other: python -m benchmarks [NAME...]

Each is also a module of its own, with options: python -m benchmarks.NAME --help
"""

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
    "startup",
    "quality",
    "honesty",
    "dependence",
    "steadiness",
    "coverage",
    "advice",
    "discovery",
    "targets",
    "costs",
)

for name in sys.argv[1:] or NAMES:
    print(f"\n# {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False)
