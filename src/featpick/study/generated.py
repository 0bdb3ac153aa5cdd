"""Generated tables, for the combinations of the second paper's seven characteristics that real ones lack."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from featpick.advice.meta_dataset import GENERATED
from featpick.arrays import Floats
from featpick.study.derived import log_uniform


class Design(NamedTuple):
    """Which characteristics are to be high."""

    columns: bool
    rows: bool
    dsr: bool
    """The sparsity ratio follows from the shape and from normality, so it only moves the shape to one end."""
    correlation: bool
    normality: bool
    sdr: bool
    noise: bool


DESIGNS = [Design(*sides) for sides in product((False, True), repeat=len(Design._fields))]


@dataclass(frozen=True)
class Generated:
    """A table that stands in a study as a `Source` does."""

    number: int
    family = GENERATED

    @property
    def name(self) -> str:
        return f"{GENERATED}+{self.number}"

    def digest(self) -> str:
        return self.name

    def draw(self, seed: int) -> tuple[Floats, Any]:
        """Return the features, shape (n_rows, n_columns), and the target. The designs come round in turn,
        once with two classes and once with a number."""
        design, rng = DESIGNS[self.number % len(DESIGNS)], np.random.default_rng([seed, self.number])
        n_columns = log_uniform(
            *((6, 9), (12, 16), (17, 20), (30, 120))[2 * design.columns + (not design.dsr)], rng
        )
        n_rows = log_uniform(
            *((80, 200), (300, 600), (800, 1000), (1300, 1600))[2 * design.rows + design.dsr], rng
        )
        n_relevant = max(2, round(n_columns * (rng.uniform(0.1, 0.3) if design.noise else 1)))
        factors = rng.normal(size=(n_columns, 1 + n_columns // 12))
        factors *= (rng.uniform(0.8, 2) if design.correlation else 0.1) / np.sqrt(factors.shape[1])
        X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, factors.shape[1])) @ factors.T
        effects = rng.choice([-1, 1], n_relevant) * rng.uniform(0.3, 1, n_relevant)
        effects *= rng.uniform(0.3, 0.7) if design.noise else rng.uniform(1, 2.5)
        has_classes = self.number // len(DESIGNS) % 2 == 0
        y = rng.integers(2, size=n_rows) - 0.5 if has_classes else rng.normal(size=n_rows) / 2
        X[:, :n_relevant] *= np.exp(design.sdr * rng.uniform(0.3, 0.9, n_relevant) * y[:, None])
        X[:, :n_relevant] += effects * y[:, None] * X[:, :n_relevant].std(axis=0)
        if not design.normality:
            X = np.exp(rng.uniform(0.3, 1, n_columns) * X / X.std(axis=0))
        return X[:, rng.permutation(n_columns)], pl.Series(y > 0 if has_classes else y)
