"""How long a method takes: a sum of the kinds of work it may do, each at a learned price."""

import math
import timeit
from functools import cache
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats
from featpick.data.bins import MANY_LEVELS
from featpick.data.dataset import Dataset
from featpick.execution import workers


class Workload(NamedTuple):
    """What the time of a selection depends on."""

    rows: int
    columns: int
    nominal: int
    terms: int
    """The columns, with a nominal one counted once for each level."""
    classes: int
    k: int
    gaps: bool

    @classmethod
    def of(cls, data: Dataset, k: int) -> "Workload":
        levels = data.n_levels
        terms = int(np.where(levels > 2, np.minimum(levels, MANY_LEVELS), 1).sum())
        nominal = int(np.count_nonzero(levels))
        return cls(data.n_rows, data.n_columns, nominal, terms, data.n_classes, k, not data.complete)

    def amounts(self) -> dict[str, float]:
        """Return how much there is of each kind of work."""
        n, d, nominal, t, c, k, gaps = map(float, self)
        cells, log_n, regress, outputs = n * d, math.log2(n + 1), float(c == 0), c if c > 2 else 1
        sampled, pool = min(n, 5000), min(d, 50) * t / d
        return {
            "call": 1,
            "picks": k,
            "rows": n,
            "columns": d,
            "nominal columns": nominal,
            "cells": cells,
            "nominal cells": n * nominal,
            "cells with gaps": cells * gaps,
            "sorting": n * (d - nominal) * log_n,
            "cells by classes": cells * c,
            "terms": n * t,
            "terms by outputs": n * t * outputs,
            "cells by picks": cells * k,
            "columns by picks": d * k,
            "columns by picks by classes": d * k * (c or 8),
            "terms by picks": n * t * k,
            "paths": n * k * k * outputs,
            "small systems": (k * outputs) ** 2,
            "pool by picks": min(n, 50_000) * pool * k,
            "pool by picks by classes": min(n, 50_000) * pool * k * c,
            "pairs of columns": d * d,
            "products of columns": d * cells,
            "products with gaps": d * cells * gaps,
            "products of nominal columns": nominal * cells,
            "gram matrix": n * t * min(n, t),
            "decomposition": min(n, t) ** 3,
            "loadings": t * min(n, t) * k,
            "pairs of rows": sampled**2,
            "distances": sampled**2 * t,
            "trees": n * log_n * math.sqrt(d),
            "narrowed trees": n * log_n * math.sqrt(min(d, 200)) * math.log2(1 + min(d, 200) / k),
            "trees by classes": n * math.sqrt(d) * c,
            "regression trees": n * log_n * min(d, 192) * regress,
            "regression cells": cells * regress,
        }


def seconds(prices: dict[str, float], amounts: dict[str, float]) -> float:
    return sum(price * amounts[kind] for kind, price in prices.items())


@cache
def machine_pace() -> float:
    """Return the seconds that one core takes for a fixed bit of sorting, counting and multiplying."""
    values: Floats = np.random.default_rng(0).random((128, 256))
    codes = (values.ravel() * 64).astype(np.intp)

    def work() -> None:
        np.sort(values, kind="stable")
        np.bincount(codes, values.ravel())
        values @ values.T

    with workers(1):
        return min(timeit.repeat(work, number=1, repeat=5))
