"""What became of the held-out rows of a survival table, by their predicted risk."""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats
from featpick.data.survival import Survival, kaplan_meier
from featpick.stats.survey import ranks
from featpick.validation.intervals import HeldOut

_NAMES = ("low", "middle", "high")
_MOST_STEPS = 200


@dataclass(frozen=True)
class RiskGroup:
    """A third of the held-out rows, with its Kaplan-Meier curve. A long curve is thinned to 200 steps."""

    risk: str
    """One of "low", "middle" and "high"."""
    rows: int
    events: int
    times: tuple[float, ...]
    survival: tuple[float, ...]
    """The estimated share that is free of the event just after each of the times."""


def risk_groups(held_out: HeldOut, predictions: Floats) -> tuple[RiskGroup, ...]:
    """Cut each fold's test rows into thirds, since the risks of different models have different scales."""
    data = held_out.data.take(rows=held_out.rows)
    if not isinstance(target := data.target, Survival):
        return ()
    ends = np.cumsum([len(split.test) for split in held_out.splits])
    places = [ranks(risks) for risks in np.split(predictions[:, 0], ends[:-1])]
    thirds = np.concatenate([(own - own.mean()) / len(own) + 0.5 for own in places]) * len(_NAMES) // 1
    weights, groups = np.ones(data.n_rows) if data.weights is None else data.weights, []
    for third, name in enumerate(_NAMES):
        if (own := thirds == third).any():
            times, shares = kaplan_meier(target.times[own], target.events[own], weights[own])
            steps = np.union1d(np.flatnonzero(np.diff(shares, prepend=1)), [len(times) - 1])
            steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), _MOST_STEPS)).round().astype(int)]
            curve = tuple(times[steps].tolist()), tuple(shares[steps].tolist())
            groups.append(RiskGroup(name, int(own.sum()), int(target.events[own].sum()), *curve))
    return tuple(groups)
