"""Generated tables, for the combinations of the second paper's seven characteristics that real ones lack."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from featpick.advice.meta_dataset import GENERATED
from featpick.arrays import Floats
from featpick.study.derived import log_uniform

# The medians of the corpus's two-class tables.
_ROWS, _COLUMNS, _LOG_DSR = 768, 13, -3.1


class Design(NamedTuple):
    """Which characteristics are to be high."""

    columns: bool
    rows: bool
    dsr: bool
    """The sparsity ratio follows from the shape and from normality, so some designs cannot be met."""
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
        """Return the features, shape (n_rows, n_columns), and the target.

        The designs come round in turn, once with two classes and once with a number.
        """
        design, rng = DESIGNS[self.number % len(DESIGNS)], np.random.default_rng([seed, self.number])
        n_rows, n_columns = _shape(design, rng)
        n_relevant = max(2, round(n_columns * (rng.uniform(0.1, 0.3) if design.noise else 1)))
        factors = rng.normal(size=(n_columns, 1 + n_columns // 40))
        factors *= (rng.uniform(1.2, 2.5) if design.correlation else 0.1) / np.sqrt(factors.shape[1])
        X = (
            rng.normal(size=(n_rows, n_columns))
            if design.normality
            else rng.exponential(size=(n_rows, n_columns))
        )
        X += rng.normal(size=(n_rows, factors.shape[1])) @ factors.T - X.mean(axis=0)
        effects = rng.choice([-1, 1], n_relevant) * rng.uniform(0.3, 1, n_relevant)
        effects *= rng.uniform(1.5, 3) if design.noise else rng.uniform(1, 2)
        has_classes = self.number // len(DESIGNS) % 2 == 0
        y = rng.integers(2, size=n_rows) - 0.5 if has_classes else rng.normal(size=n_rows) / 2
        X[:, :n_relevant] *= np.exp(design.sdr * rng.uniform(1, 2, n_relevant) * y[:, None])
        X[:, :n_relevant] += effects * y[:, None] * X[:, :n_relevant].std(axis=0)
        return X[:, rng.permutation(n_columns)], pl.Series(y > 0 if has_classes else y)


def _shape(design: Design, rng: np.random.Generator) -> tuple[int, int]:
    """Draw rows and columns until the sparsity ratio is on its side too, or seems out of reach."""
    for _ in range(500):
        n_rows = log_uniform(*((_ROWS + 1, 1600) if design.rows else (80, _ROWS)), rng)
        n_columns = log_uniform(*((_COLUMNS + 1, 200) if design.columns else (6, _COLUMNS)), rng)
        n_needed = (1 + design.sdr) * n_columns**2 if design.normality else 2.0**n_columns
        if (math.log(n_rows / n_needed) > _LOG_DSR) == design.dsr:
            break
    return n_rows, n_columns
