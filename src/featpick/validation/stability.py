"""How alike the selections on different rows are."""

from collections.abc import Sequence

import numpy as np


def stability(selections: Sequence[Sequence[int]], n_columns: int) -> float | None:
    """Return the measure of Nogueira, Sechidis and Brown (2018): 1 if all agree, about 0 by chance.

    It is undefined for a single selection, and for selections that keep everything.

    >>> round(stability([[0, 1], [0, 2], [0, 1], [0, 1, 3]], 5), 6)
    0.393939
    """
    n = len(selections)
    if n < 2:
        return None
    shares = np.unique(np.concatenate(selections), return_counts=True)[1] / n
    kept, variance = shares.sum() / n_columns, (shares * (1 - shares)).sum() / n_columns
    return float(1 - n / (n - 1) * variance / (kept * (1 - kept))) if 0 < kept < 1 - 1e-12 else None
