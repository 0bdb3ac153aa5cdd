"""Rows that are not independent: copies made for row weights, rows of one group, and neighbours in time.

A column that merely tells such rows from the rest predicts the target within a table, and nothing beyond it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featpick.arrays import Ints, Mask
from featpick.data.dataset import Dataset

_PERIODS = 10


def without_copies(data: Dataset) -> Dataset:
    """Turn repeated rows back into row weights, so that no row is tested on its own copy."""
    if np.bincount(data.rows).max() == 1:
        return data
    _, first, copy_of = np.unique(data.rows, return_index=True, return_inverse=True)
    weights = np.bincount(copy_of, data.weights)
    return replace(data.take(rows=first), weights=weights / weights.mean())


class Kinship(NamedTuple):
    """Two rows are kin if their places are at most ``reach`` apart."""

    places: Ints
    reach: int = 0

    def of(self, rows: Ints) -> Mask:
        """Say which rows are kin to each of these, shape (len(rows), n_rows)."""
        own = self.places[rows, None]
        return (self.places >= own - self.reach) & (self.places <= own + self.reach)


def kinship(data: Dataset) -> Kinship | None:
    """Go by the groups, or else the time, or else the copies; None if every row stands alone."""
    if data.groups is None and data.time is not None:
        steps, step = np.unique(data.time, return_inverse=True)
        return Kinship(step, len(steps) // _PERIODS)
    places = data.rows if data.groups is None else data.groups
    return Kinship(places) if np.bincount(places).max() > 1 else None


def shuffle(data: Dataset, rng: np.random.Generator) -> Ints:
    """Return an order of the rows that parts them from their target, but keeps groups or periods together."""
    order = rng.permutation(data.n_rows)
    if data.groups is not None:
        turn = rng.permutation(data.groups.max() + 1)[data.groups[order]]
        order[np.argsort(data.groups, kind="stable")] = order[np.argsort(turn, kind="stable")]
    elif data.time is not None:
        in_time = np.argsort(data.time, kind="stable")
        order[in_time] = np.roll(in_time, round(data.n_rows * rng.uniform(0.1, 0.9)))
    return order
