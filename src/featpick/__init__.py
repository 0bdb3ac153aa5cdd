"""Measure a table, pick the feature selection method that suits it, and see what the result is worth.

Names load on first use, so that importing featpick and asking the command for help stay quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "InputError": "errors",
    "Choice": "api.choice",
    "Profile": "measures.result",
    "profile": "measures.profile",
    "calibrate": "measures.profile",
    "Calibration": "measures.calibration",
    "read_table": "io.reading",
    "recommend": "api.recommend",
    "Recommendation": "advice.recommendation",
    "Knowledge": "advice.knowledge",
    "AutoSelector": "api.selector",
    "select": "api.select",
    "Result": "api.result",
    "compare": "api.compare",
    "Comparison": "api.compare",
    "discover": "api.discover",
    "Discoveries": "api.discover",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"featpick.{_HOMES[name]}"), name)
    if name == "__all__":
        return __dir__()
    if name[:1].isupper():
        for selector in import_module("featpick.selectors.registry").registry().values():
            if selector.__name__ == name:
                return selector
    raise AttributeError(f"module 'featpick' has no attribute {name!r}")


def __dir__() -> list[str]:
    selectors = import_module("featpick.selectors.registry").registry().values()
    return sorted([*_HOMES, *(selector.__name__ for selector in selectors)])
