"""How alike the selections on different rows are."""

from collections.abc import Sequence

import numpy as np

from featpick.arrays import Floats, Ints


def frequencies(selections: Sequence[Ints], n_columns: int) -> Floats:
    """Return the share of the selections that hold each column."""
    return np.bincount(np.concatenate(selections), minlength=n_columns) / len(selections)


def stability(selections: Sequence[Ints], n_columns: int) -> float | None:
    """Return the measure of Nogueira, Sechidis and Brown (2018): 1 if all agree, about 0 by chance.

    It is undefined for a single selection, and for selections that keep everything.

    >>> round(stability([[0, 1], [0, 2], [0, 1], [0, 1, 3]], 5), 6)
    0.393939
    """
    n = len(selections)
    if n < 2:
        return None
    shares = frequencies(selections, n_columns)
    kept = shares.mean()
    return (
        float(1 - n / (n - 1) * np.mean(shares * (1 - shares)) / (kept * (1 - kept)))
        if 0 < kept < 1
        else None
    )
