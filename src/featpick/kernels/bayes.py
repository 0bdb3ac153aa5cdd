"""Gaussian naive Bayes, whose log-likelihoods add up a column at a time."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import vector_kernel

_CHUNK = 512


@vector_kernel
def add_log_likelihoods(values: Floats, owners: Ints, means: Floats, variances: Floats, out: Floats) -> None:
    """Add each term's log density under each class to its owner's ``out[owner, class, row]``."""
    for j in range(len(values)):
        for c in range(means.shape[1]):
            mean, factor, offset = means[j, c], -0.5 / variances[j, c], -0.5 * np.log(variances[j, c])
            row, target = values[j], out[owners[j], c]
            for i in range(len(row)):
                target[i] += (row[i] - mean) * (row[i] - mean) * factor + offset


@vector_kernel
def brier_with_each(base: Floats, each: Floats, candidates: Ints, truth: Floats, weights: Floats) -> Floats:
    """Return the weighted sum of Brier scores of ``softmax(base + each[candidate])``, all in float32.

    ``base`` and ``truth`` have shape (n_classes, n_rows).
    """
    out, one = np.zeros(len(candidates)), np.float32(1)
    highest, total = np.empty(_CHUNK, np.float32), np.empty(_CHUNK, np.float32)
    right, squares = np.empty(_CHUNK, np.float32), np.empty(_CHUNK, np.float32)
    for position, candidate in enumerate(candidates):
        for start in range(0, len(weights), _CHUNK):
            weight = weights[start : start + _CHUNK]
            for i in range(len(weight)):
                highest[i], total[i], right[i], squares[i] = -np.inf, 0, 0, 0
            for c in range(len(base)):
                old, new = base[c, start:], each[candidate, c, start:]
                for i in range(len(weight)):
                    highest[i] = old[i] + new[i] if old[i] + new[i] > highest[i] else highest[i]
            for c in range(len(base)):
                old, new, true = base[c, start:], each[candidate, c, start:], truth[c, start:]
                for i in range(len(weight)):
                    # exp(x) as a short series to the 16th power: it vectorises, and errs by about 1e-3.
                    x = (old[i] + new[i] - highest[i]) * np.float32(1 / 16)
                    x = x if x > -one else -one
                    odds = one + x * (one + x * np.float32(0.5))
                    odds *= odds
                    odds *= odds
                    odds *= odds
                    odds *= odds
                    total[i] += odds
                    right[i] += odds * true[i]
                    squares[i] += odds * odds
            loss = np.float32(0)
            for i in range(len(weight)):
                loss += weight[i] * (one + (squares[i] / total[i] - right[i] - right[i]) / total[i])
            out[position] += loss
    return out
