"""From the user's prices to the cost of each feature group."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from featpick.data.dataset import Dataset
from featpick.data.naming import positions_of
from featpick.data.space import SearchSpace
from featpick.errors import InputError, Option
from featpick.phrases import listed


def with_costs(
    space: SearchSpace,
    data: Dataset,
    costs: Any,
    max_cost: Any,
    sets: Sequence[Sequence[int]],
    covariates: Sequence[int],
) -> SearchSpace:
    """Price every group. ``sets`` are the tied columns as the user named them, and covariates may be free."""
    if costs is None:
        if max_cost is not None:
            raise InputError(Option("max_cost"), " needs ", Option("costs"), ": the price of each column.")
        return space
    if not hasattr(costs, "items"):
        raise InputError(Option("costs"), " must map columns to prices, as in {'mri': 400, '*': 1}.")
    of_columns, of_sets = np.full(data.n_columns, np.nan), dict[int, float]()
    of_columns[list(covariates)] = 0
    tied = {frozenset(columns) for columns in sets}
    entries = [
        (_columns(key, data), key, _as_price(price, f"The cost of {key!r}")) for key, price in costs.items()
    ]
    # The fewer columns an entry covers, the later it is applied, so a name overrides a pattern.
    for columns, key, price in sorted(entries, key=lambda entry: (-len(entry[0]), "*" not in str(entry[1]))):
        if len(columns) > 1 and columns in tied:
            of_sets |= dict.fromkeys(columns, price)
        elif len(columns) > 1 and not isinstance(key, str):
            raise InputError(f"{key!r} has one price, so it must be a set of ", Option("together"), ".")
        else:
            of_columns[list(columns)] = price
    prices = np.zeros(data.n_columns)
    for group in space.groups.tolist():
        prices[group] = of_sets.get(group, of_columns[space.columns_of([group])].sum())
    if unpriced := [data.names[j] for j in np.flatnonzero(np.isnan(prices))]:
        raise InputError(
            Option("costs"),
            f" gives no price for {listed([*map(repr, unpriced)])}. The pattern * prices all that are left.",
        )
    space = replace(space, costs=prices)
    return space if max_cost is None else _limited(space, _as_price(max_cost, Option("max_cost")), covariates)


def _columns(key: Any, data: Dataset) -> frozenset[int]:
    is_set = isinstance(key, tuple | frozenset) and str(key) not in data.names
    return frozenset(positions_of(key if is_set else [key], data))


def _as_price(price: Any, what: str | Option) -> float:
    if isinstance(price, bool) or not isinstance(price, Real) or not 0 <= float(price) < math.inf:
        raise InputError(what, f" must be a number, 0 or more, not {price!r}.")
    return float(price)


def _limited(space: SearchSpace, most: float, covariates: Sequence[int]) -> SearchSpace:
    limited = replace(space, max_cost=most)
    if not limited.affords(space.forced):
        needed = space.cost_of(space.forced)
        raise InputError(
            Option("max_cost"), f" is {most:g}, but the columns that must be kept cost {needed:g}."
        )
    if (
        len(space.free)
        and not len(limited.within_reach) > len(space.forced)
        and set(space.forced) <= set(covariates)
    ):
        cheapest = min(space.cost_of([*space.forced, group]) for group in space.free.tolist())
        raise InputError(Option("max_cost"), f" is {most:g}, but the cheapest choice costs {cheapest:g}.")
    return limited
