"""Forward selection and swaps under a proxy model.

A group may have a price in nats: the fewer votes it got, the more evidence it must bring. With many rows
the price hardly counts; with few it keeps the search from chasing noise.
"""

from collections.abc import Callable, Iterator

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.cutoff import checkpoint
from featpick.data.space import Subset
from featpick.models.proxy import Proxy, Stepwise

_SINGLE_STEPS = 20
_SWEEPS = 2
_MANY_INDICATORS = 100


def forward(
    model: Proxy, prices: Floats | None = None, pool: int | None = None
) -> Iterator[tuple[int, float]]:
    """Yield the group that most lowers the loss, with that loss, among the first ``pool`` that are left.

    The search starts from the forced groups. With prices it takes several a step after the first twenty, and
    many once nothing helps and each step is dear.
    """
    forced = model.problem.space.forced
    chosen, lowest = list(forced), np.inf
    may_hurry = prices is not None and isinstance(model, Stepwise) and model.can_swap and not model.is_final
    while len(chosen) < len(model.problem.space):
        best, losses = _best_additions(model, chosen, prices, pool)
        n_picks = 1 if prices is None else 1 + (len(chosen) - len(forced)) // _SINGLE_STEPS
        if may_hurry and losses[0] >= lowest and _n_indicators(model, chosen) > _MANY_INDICATORS:
            n_picks = max(n_picks, len(chosen) // 2)
        lowest = min(lowest, losses[0])
        chosen += best[:n_picks].tolist()
        yield from zip(best[:n_picks].tolist(), losses[:n_picks].tolist(), strict=True)


def swap(model: Stepwise, chosen: Subset, prices: Floats, expired: Callable[[], bool]) -> Subset:
    """Offer each free group's place to all the others, until none is displaced."""
    best, places = model.objective(chosen), range(len(model.problem.space.forced), len(chosen))
    unchanged = 1  # The last pick has just won its place.
    for place in [*places] * _SWEEPS:
        if unchanged >= len(places) or expired():
            break
        unchanged += 1
        rival = int(_best_additions(model, chosen[:place] + chosen[place + 1 :], prices)[0][0])
        if rival != chosen[place]:
            trial = [*chosen[:place], rival, *chosen[place + 1 :]]
            found = model.objective(trial)
            if found + model.nat(best) * (prices[rival] - prices[chosen[place]]) < best:
                chosen, best, unchanged = trial, found, 1
    return chosen


def _n_indicators(model: Proxy, groups: Subset) -> int:
    return len(model.problem.design_rows(groups)) - len(model.problem.positions(groups))


def _best_additions(
    model: Proxy, chosen: Subset, prices: Floats | None, pool: int | None = None
) -> tuple[Ints, Floats]:
    checkpoint()
    candidates = model.problem.space.without(chosen)[:pool]
    losses = charged = model.additions(chosen, candidates)
    if prices is not None and isinstance(model, Stepwise):
        charged = losses + model.nat(float(losses.min())) * prices[candidates]
    order = np.argsort(charged, kind="stable")
    return candidates[order], losses[order]
