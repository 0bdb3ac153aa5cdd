"""Forward selection and swaps, for stand-ins that can try every addition at once.

Each unit has a price in nats: the fewer votes it got, the more evidence it must bring. With many rows
the price hardly counts; with few it keeps the search from chasing noise.
"""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.models.proxy import Stepwise

_SINGLE_STEPS = 20
_SWEEPS = 2


def forward(model: Stepwise, prices: Floats, n_fixed: int, k: int, clock: Clock) -> list[int]:
    """Return ``k`` units in the order of their picking; past the first twenty, several a step."""
    chosen = list(range(n_fixed))
    while len(chosen) < k:
        if clock.expired():
            return [*chosen, *_others(chosen, prices)[: k - len(chosen)].tolist()]
        n_picks = min(k - len(chosen), 1 + (len(chosen) - n_fixed) // _SINGLE_STEPS)
        chosen += _best_additions(model, chosen, prices)[:n_picks].tolist()
    return chosen


def swap(model: Stepwise, chosen: list[int], prices: Floats, n_fixed: int, clock: Clock) -> list[int]:
    """Offer each unit's place to all the others, until none is displaced."""
    best, places = model.objective(chosen), range(n_fixed, len(chosen))
    unchanged = 1  # The last pick has just won its place.
    for place in [*places] * _SWEEPS:
        if unchanged >= len(places) or clock.expired():
            break
        unchanged += 1
        rival = int(_best_additions(model, chosen[:place] + chosen[place + 1 :], prices)[0])
        if rival != chosen[place]:
            trial = [*chosen[:place], rival, *chosen[place + 1 :]]
            found = model.objective(trial)
            if found + model.nat(best) * (prices[rival] - prices[chosen[place]]) < best:
                chosen, best, unchanged = trial, found, 1
    return chosen


def _others(chosen: list[int], prices: Floats) -> Ints:
    free = np.ones(len(prices), bool)
    free[chosen] = False
    return np.flatnonzero(free)


def _best_additions(model: Stepwise, chosen: list[int], prices: Floats) -> Ints:
    candidates = _others(chosen, prices)
    losses = model.additions(chosen, candidates)
    return candidates[np.argsort(losses + model.nat(float(losses.min())) * prices[candidates], kind="stable")]
