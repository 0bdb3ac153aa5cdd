"""Seeded samples of rows."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.errors import InputError, InPython, Option


def sample_rows(data: Dataset, most: int, seed: int) -> Dataset:
    """Return a view of about ``most`` rows. Rare classes are sampled more densely, and weigh less for it."""
    if data.n_rows <= most:
        return data
    strata = data.y if data.n_classes else np.zeros(data.n_rows, np.intp)
    counts = np.bincount(strata)
    floor = max(2, most // (2 * len(counts)))
    quota = np.minimum(counts, np.maximum(counts * most // data.n_rows, floor))
    shuffled = np.argsort(strata + np.random.default_rng(seed).random(data.n_rows))
    place = np.arange(data.n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
    rows = np.sort(shuffled[place < np.repeat(quota, counts)])
    sample = data.take(rows=rows)
    if (counts * most // data.n_rows >= floor).all():
        return sample
    weights = (counts / np.maximum(quota, 1))[strata[rows]] * (
        1 if sample.weights is None else sample.weights
    )
    return replace(sample, weights=weights / weights.mean())


def draw_by_weight(weights: Floats) -> Ints:
    """Return as many rows as there are weights, each repeated in proportion to its own.

    >>> draw_by_weight(np.array([2.0, 0.0, 1.0]))
    array([0, 0, 2])
    """
    ends = np.cumsum(weights)
    return np.searchsorted(ends, (np.arange(len(weights)) + 0.5) * ends[-1] / len(weights))


def as_unweighted(data: Dataset) -> Dataset:
    """Turn row weights into repeated rows, for methods that count rows."""
    if data.weights is None:
        return data
    return replace(data.take(rows=draw_by_weight(data.weights)), weights=None)


def as_seed(random_state: Any) -> int:
    """Turn what scikit-learn takes as ``random_state`` into one seed."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state) % (1 << 32)  # scikit-learn takes no larger seed.
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(1 << 31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(1 << 31))
    raise InputError(
        Option("random_state"),
        " must be ",
        InPython("None or "),
        f"a whole number from 0 up, not {random_state!r}.",
    )
