"""The runtime model: a method's time is a sum over kinds of work, each with a learned cost per unit."""

import math
import timeit
from functools import cache
from typing import NamedTuple

import numpy as np

from featpick.advice.meta_features import MetaFeatures
from featpick.advice.traits import coordinates
from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.tasks import ONE_TARGET
from featpick.execution import workers
from featpick.selectors.forest import tree_growth
from featpick.stats.bins import MANY_LEVELS

_MOST_CORRECTION = math.log(4)


class Workload(NamedTuple):
    """What the time of a selection depends on. A study stores these fields under their names."""

    rows: int
    columns: int
    nominal: int
    terms: int
    """The design columns: a nominal feature counts once for each level."""
    classes: int
    """Or the outputs of several targets."""
    k: int
    gaps: bool
    """Whether any value is missing."""

    @classmethod
    def of(cls, data: Dataset, k: int) -> "Workload":
        levels = data.n_levels
        terms = int(np.where(levels > 2, np.minimum(levels, MANY_LEVELS), 1).sum())
        nominal = int(np.count_nonzero(levels))
        classes = len(data.target.matrix()) if data.target.is_several else data.n_classes
        return cls(data.n_rows, data.n_columns, nominal, terms, classes, k, not data.complete)

    def amounts(self) -> dict[str, float]:
        """Return how much there is of each kind of work."""
        n, d, nominal, t, c, k, incomplete = map(float, self)
        cells, log_n, regress, outputs = n * d, math.log2(n + 1), float(c == 0), c if c > 2 else 1
        # The Laplacian score, the forests and the forward search each sample the rows of a long table.
        sampled, grown, searched = min(n, 5000), min(n, 20_000), min(n, 50_000)
        pool, levels, tree = (
            min(d, max(50, k)) * t / d,
            (t - d) / max(nominal, 1),
            grown * math.log2(grown + 1),
        )
        return {
            "call": 1,
            "picks": k,
            "rows": n,
            "columns": d,
            "nominal columns": nominal,
            "cells": cells,
            "nominal cells": n * nominal,
            "cells with gaps": cells * incomplete,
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
            "pool by picks": searched * pool * k,
            "pool by picks by classes": searched * pool * k * c,
            "pool by paths": searched * pool * k * (k * t / d),
            "pool by systems": pool * k * (k * t / d) ** 2,
            "columns by pairs of picks": d * k * k,
            "terms by picks by outputs": n * t * k * outputs,
            "pool by levels": searched * pool * k * levels,
            "terms by levels": n * t * levels,
            "pairs of columns by classes": min(d, 2000) ** 2 * c,
            "pairs of columns": d * d,
            "products of columns": d * cells,
            "products with gaps": d * cells * incomplete,
            "products of nominal columns": nominal * cells,
            "gram matrix": n * t * min(n, t),
            "decomposition": min(n, t) ** 3,
            "loadings": t * min(n, t) * k,
            "pairs of rows": sampled**2,
            "distances": sampled**2 * t,
            "trees": tree * math.sqrt(d),
            "trees for many shadows": tree * math.sqrt(d) * tree_growth(d),
            "narrowed trees": tree * math.sqrt(min(d, 200)) * math.log2(1 + min(d, 200) / k),
            "forest rows": grown,
            "forest cells": grown * d,
            "trees by classes": grown * math.sqrt(d) * c,
            "regression trees": tree * min(d, 192) * regress,
            "regression cells": cells * regress,
        }


class Job(NamedTuple):
    """A selection whose time is to be forecast."""

    amounts: dict[str, float]
    circumstances: Floats
    """The inputs of the correction, mostly meta-features: trees, for example, grow deeper on noise."""

    @classmethod
    def of(cls, load: Workload, meta_features: MetaFeatures) -> "Job":
        meta_features = meta_features._replace(rows=load.rows, columns=load.columns, classes=load.classes)
        others = [math.log(load.k), math.log(load.terms / load.columns), load.classes == 0, 1]
        return cls(
            load.amounts(),
            np.concatenate([coordinates(np.array(meta_features), MetaFeatures._fields), others]),
        )


class RuntimeModel(NamedTuple):
    """One method's seconds for a unit of each kind of work, and the slopes of a log-linear correction."""

    prices: dict[str, float]
    slopes: list[float]

    def seconds(self, job: Job) -> float:
        correction = min(max(float(job.circumstances @ self.slopes), -_MOST_CORRECTION), _MOST_CORRECTION)
        return math.exp(correction) * sum(price * job.amounts[kind] for kind, price in self.prices.items())

    def scaled(self, factor: float) -> "RuntimeModel":
        return self._replace(
            prices={kind: float(f"{factor * price:.3g}") for kind, price in self.prices.items()}
        )


def runtime_key(recipe: str, task: str) -> str:
    """A method does other work for a time to an event, or for several targets, so it has other prices."""
    return recipe if task in (*ONE_TARGET, "unsupervised") else f"{recipe} for {task}"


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
