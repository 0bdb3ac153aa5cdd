"""From the tables that a study has seen to what each method should do on a new one.

A Gaussian process over the traits turns a new table into one weight for each known table, and the forecast
is the weighted sum of their results. Far from all of them the weights become equal, and the advice is the
method that is best on average.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featpick.advice.traits import Traits, coordinates
from featpick.arrays import Floats

SIZES = ("half", "usual", "double")
COVERAGE = 0.8

_REACH = 1.5  # in root-mean-square standard deviations of the traits
_NOISE = 1.0  # the variance of one table's results over that of the trend
_CLIP = 3.0


@dataclass(frozen=True, eq=False)
class Experience:
    """The known tables of one task."""

    names: tuple[str, ...]
    families: tuple[str, ...]
    mvs: Floats
    traits: Floats  # (n_tables, n_traits)
    models: tuple[str, ...]
    recipes: tuple[str, ...]
    shortfalls: Floats
    """Points behind the best recipe at the usual size, shape (n_tables, n_models, n_sizes, n_recipes)."""
    loss_a_point: float
    """The squared error that a point of shortfall stands for, as a share of that by chance."""

    def without(self, families: Collection[str]) -> "Experience":
        kept = [i for i, family in enumerate(self.families) if family not in families]
        return replace(
            self,
            names=tuple(self.names[i] for i in kept),
            families=tuple(self.families[i] for i in kept),
            mvs=self.mvs[kept],
            traits=self.traits[kept],
            shortfalls=self.shortfalls[kept],
        )

    def results(self, kind: str) -> Floats:
        """Return the shortfalls under a kind of model; if it is not known, under linear and tree models."""
        if kind in self.models:
            return self.shortfalls[:, self.models.index(kind)]
        both = [i for i, model in enumerate(self.models) if model in ("linear", "trees")]
        return self.shortfalls[:, both].mean(axis=1)

    def expected(self, traits: Traits | Floats, kind: str) -> Floats:
        """Return each recipe's expected shortfall, shape (n_sizes, n_recipes)."""
        return np.tensordot(self.weights(traits), self.results(kind), 1)

    def weights(self, traits: Traits | Floats) -> Floats:
        """Return each known table's say about a new one. They sum to 1, and some are negative."""
        weights = self._precision @ _likeness(self.distances(traits))
        return weights + (1 - weights.sum()) * self.shares

    def neighbourhood(self, traits: Traits) -> Floats:
        """Return positive weights, for what is not a mean."""
        weights = self.shares * (_likeness(2 * self.distances(traits)) + 1e-3)
        return weights / weights.sum()

    def forecast(self, traits: Traits | Floats, kind: str, sizes: list[int]) -> tuple[Floats, Floats]:
        """Return the shortfalls behind the best recipe at the best of these sizes, and their intervals.

        The shapes are (len(sizes), n_recipes) and (2, len(sizes), n_recipes). An interval holds `COVERAGE`
        of the errors made on the known tables when each is left out, which grow with the forecast.
        """
        results = self.results(kind)[:, sizes]
        results = results - results.min(axis=(1, 2), keepdims=True)
        centred = results - np.tensordot(self.shares, results, 1)
        errors = np.tensordot(self._precision / self._precision.diagonal()[:, None], centred, 1)
        relative = errors / (1 + np.maximum(results - errors, 0))
        tails = np.quantile(relative, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], axis=0)
        expected = np.tensordot(self.weights(traits), results, 1)
        # A trend can overshoot, but nothing is ahead of the best. Lifting all alike keeps their order.
        expected -= min(0, expected.min())
        low, high = expected + tails * (1 + expected)
        return expected, np.array([np.clip(low, 0, expected), np.maximum(high, expected)])

    def distances(self, traits: Traits | Floats) -> Floats:
        """Return the root-mean-square difference from each known table, in standard deviations."""
        return np.sqrt(np.square(self._places - self.place(traits)).mean(axis=1))

    def place(self, traits: Traits | Floats) -> Floats:
        """Standardise traits. One that is far beyond the known tables counts as at their edge."""
        known = self._coordinates
        within = np.clip(coordinates(np.asarray(traits, float)), known.min(axis=0), known.max(axis=0))
        return np.clip((within - known.mean(axis=0)) / np.maximum(known.std(axis=0), 1e-6), -_CLIP, _CLIP)

    @cached_property
    def loneliest(self) -> float:
        """The distance to the nearest other family that only one known table in fifty exceeds."""
        strangers = np.not_equal.outer(*[np.array(self.families)] * 2)
        return float(np.quantile(np.where(strangers, self._apart, 2 * _CLIP).min(axis=1), 0.98))

    @cached_property
    def shares(self) -> Floats:
        """Weights that give each family the same say."""
        counts = Counter(self.families)
        return np.array([1 / counts[family] for family in self.families]) / len(counts)

    @cached_property
    def _coordinates(self) -> Floats:
        return coordinates(self.traits)

    @cached_property
    def _places(self) -> Floats:
        return self.place(self.traits)

    @cached_property
    def _apart(self) -> Floats:
        products = self._places @ self._places.T / self._places.shape[1]
        return np.sqrt(np.maximum(np.add.outer(products.diagonal(), products.diagonal()) - 2 * products, 0))

    @cached_property
    def _precision(self) -> Floats:
        return np.linalg.inv(_likeness(self._apart) + np.diag(_NOISE * self.shares.max() / self.shares))


def _likeness(distances: Floats) -> Floats:
    return np.exp(-np.square(distances / _REACH) / 2)
