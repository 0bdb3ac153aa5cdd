"""The user's own estimator has the last word, where a proxy or a small sample made the choice."""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.clock import Clock
from featpick.data.space import Subset, put_first
from featpick.models.proxy import Proxy, standard_error


def confirm_size(real: Proxy, subset: Subset, order: Ints, margin: float, clock: Clock) -> Subset:
    """Add groups in their ``order`` for as long as the estimator clearly gives up more than the margin."""
    space, order = real.problem.space, put_first(order, subset)
    whole = None if len(subset) == len(space) else real.losses_in_time(space.groups, clock.expired)
    while whole is not None and len(subset) < len(space):
        if not _is_clearly_behind(
            real.losses_in_time(subset, clock.expired), whole, margin * real.problem.null_loss
        ):
            break
        subset = space.leading(order, math.ceil(1.4 * len(subset)))
    return subset


def confirm_finalist(real: Proxy, finalists: list[Subset], clock: Clock) -> Subset:
    """Keep the first finalist, unless the estimator does clearly better with another."""
    best, *rivals = {tuple(sorted(each)): each for each in finalists}.values()
    best = finalists[0]
    losses = real.losses_in_time(best, clock.expired) if rivals else None
    for rival in rivals if losses is not None else ():
        if (own := real.losses_in_time(rival, clock.expired)) is not None and _is_clearly_behind(
            losses, own, 0
        ):
            best, losses = rival, own
    return best


def _is_clearly_behind(own: Floats | None, other: Floats, margin: float) -> bool:
    return own is not None and bool(np.mean(own - other) - standard_error(own - other) > margin)
