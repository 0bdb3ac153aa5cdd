"""The methods that enter a race, most promising first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from featpick.data.dataset import Dataset
from featpick.measures.mvs import correlation_structure
from featpick.selectors.base import Selector
from featpick.selectors.registry import lookup

_PROFILED_COLUMNS = 128

# Races run every method several times, so each gets its quick settings, and gaps are information.
_RACE_OPTIONS: dict[str, dict[str, Any]] = {
    "cfs": {"zero_as_one": False},
    "forest_importance": {"n_trees": 24, "recursive": True},
    "relieff": {"n_samples": 200},
    "multisurf": {"n_samples": 200},
    "mrmr": {"form": "correlation"},
}
_SUPERVISED = {
    "cmim": 0.0,
    "orthogonal_forward": 0.0,
    "cfs": 0.0,
    "forest_importance": 0.0,
    "jmi": 0.01,
    "mrmr": 0.01,
}
_UNSUPERVISED = {"reconstruction": 0.0, "pfa": 0.03, "feature_similarity": 0.05}


@dataclass(frozen=True)
class Entrant:
    selector: Selector
    shortfall: float = 0.0
    """How far it is expected to trail the best method, as a share of the loss by chance."""

    @property
    def key(self) -> str:
        return self.selector.method.key

    def sized(self, k: int | None) -> Selector:
        return clone(self.selector).set_params(k=k)


def racing_selector(key: str, seed: int) -> Selector:
    """Build a method as races run it."""
    selector = lookup(key)(**_RACE_OPTIONS.get(key, {}))
    shared = {"random_state": seed, "missing": "separate"}
    return selector.set_params(**{name: value for name, value in shared.items() if hasattr(selector, name)})


def entrants(data: Dataset, kind: str, seed: int, knowledge: Any = None) -> list[Entrant]:
    """Choose the methods to race on this table for a kind of model."""
    if data.task == "unsupervised":
        return [Entrant(racing_selector(key, seed), shortfall) for key, shortfall in _UNSUPERVISED.items()]
    shortfalls = dict(_SUPERVISED)
    if kind not in ("naive_bayes", "linear"):
        shortfalls["relieff"] = 0.03
    some = np.random.default_rng(seed).permutation(data.n_columns)[:_PROFILED_COLUMNS]
    # Judging columns one by one can win only where they do not repeat each other.
    if correlation_structure(data.take(columns=np.sort(some))).group.endswith("independent"):
        shortfalls["f_test"] = 0.02
    return [
        Entrant(racing_selector(key, seed), shortfalls[key])
        for key in sorted(shortfalls, key=shortfalls.__getitem__)
    ]
