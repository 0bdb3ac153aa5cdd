"""The cheap pass of screening. Blocks have the shape (n_columns, n_rows)."""

import numpy as np

from featpick.arrays import Array, Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

_MOST_LEVELS = 64


@vector_kernel
def describe_values(ordered: Floats, facts: Floats) -> None:
    """Describe sorted columns (NaN last).

    A row of ``facts`` receives the cells known, the distinct values, whether all are whole, the lowest,
    the median, the highest, and whether any step between neighbours spans a twentieth of the range.
    """
    for j in range(len(ordered)):
        known = ordered.shape[1]
        while known > 0 and np.isnan(ordered[j, known - 1]):
            known -= 1
        if known == 0:
            continue
        values, following = ordered[j, :known], ordered[j, 1:known]
        wide = values[-1] / 20 - values[0] / 20
        distinct, fractions, leaps = 1, int(values[0] != np.floor(values[0])), 0
        for i in range(len(following)):
            distinct += following[i] > values[i]
            fractions += following[i] != np.floor(following[i])
            leaps += following[i] - values[i] > wide
        out = facts[j]
        out[0], out[1], out[2] = known, distinct, fractions == 0
        out[3], out[4], out[5], out[6] = values[0], values[known // 2], values[-1], leaps > 0


@vector_kernel
def describe_order(block: Floats, salt: Floats, facts: Floats) -> None:
    """Write into ``facts`` how often each column rises and falls from row to row, and a fingerprint."""
    for j in range(len(block)):
        values, following = block[j], block[j, 1:]
        rises, falls, fingerprint = 0, 0, 0.0
        for i in range(len(following)):
            rises += following[i] > values[i]
            falls += following[i] < values[i]
            fingerprint += salt[i] * (np.pi if np.isnan(following[i]) else following[i])
        facts[j, 0], facts[j, 1], facts[j, 2] = rises, falls, fingerprint


@kernel
def follow_classes(block: Floats, labels: Ints, n_classes: int, facts: Floats) -> None:
    """Write into ``facts`` whether a column has one value a class, and whether one class alone fills it."""
    seen = np.empty(n_classes)
    for j in range(len(block)):
        for label in range(n_classes):
            seen[label] = np.nan
        follows, n_seen = True, 0
        for i in range(len(labels)):
            value = block[j, i]
            if np.isnan(value):
                continue
            if np.isnan(seen[labels[i]]):
                seen[labels[i]] = value
                n_seen += 1
            follows &= seen[labels[i]] == value
            if n_seen > 1 and not follows:
                break
        facts[j, 0], facts[j, 1] = follows, n_seen == 1


@kernel
def explained_share(block: Floats, pivots: Floats, centred: Floats) -> Floats:
    """Return the share of the variance of ``centred`` that each column explains, less chance.

    A number counts as below, at or above its pivot. A column whose pivot is NaN counts by level.
    """
    shares = np.zeros(len(block))
    sums, counts = np.zeros(_MOST_LEVELS + 1), np.zeros(_MOST_LEVELS + 1)
    total = 0.0
    for value in centred:
        total += value * value
    for j in range(len(block)):
        pivot = pivots[j]
        missing = _MOST_LEVELS if np.isnan(pivot) else 3
        for i in range(len(centred)):
            value = block[j, i]
            if np.isnan(value):
                cell = missing
            elif np.isnan(pivot):
                cell = int(value) % _MOST_LEVELS
            else:
                cell = int(value > pivot) + int(value >= pivot)
            sums[cell] += centred[i]
            counts[cell] += 1
        between, cells = 0.0, 0
        for cell in range(missing + 1):
            if counts[cell] > 0:
                between += sums[cell] * sums[cell] / counts[cell]
                cells += 1
            sums[cell] = counts[cell] = 0
        if total > 0 and cells < len(centred):
            shares[j] = 1 - (1 - between / total) * (len(centred) - 1) / (len(centred) - cells)
    return shares


@kernel
def hash_rows(block: Floats, bits: Array, keys: Array) -> None:
    """Stir a block, whose uint64 view is ``bits``, into each row's key. Equal numbers stir alike."""
    for j in range(len(block)):
        for i in range(len(keys)):
            value = block[j, i]
            cell = np.uint64(1) if np.isnan(value) else np.uint64(0) if value == 0 else bits[j, i]
            key = (keys[i] ^ cell ^ (cell >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            keys[i] = (key ^ (key >> np.uint64(29))) + np.uint64(1)
