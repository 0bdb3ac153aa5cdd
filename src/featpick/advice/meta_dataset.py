"""From the tables that a study has seen to what each method should do on a new one.

A forecast is a method's mean regret over the known tables, plus a trend that a Gaussian process learns
from the meta-features. Far from all known tables, or when there are few, the trend fades, and the advice is
the method that is best on average.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featpick.advice.meta_features import MetaFeatures, coordinates
from featpick.arrays import Floats

SIZES = ("half", "usual", "double")
USUAL = SIZES.index("usual")
COVERAGE = 0.8

# These constants were chosen on the corpus from which the shipped knowledge was learned.
_LENGTH_SCALE = 1.0  # in root-mean-square standard deviations of the meta-features
# The noise of one table, over the variance of the trend, is this over the number of tables.
_NOISE = 800
_OTHER_SIZES, _OTHER_MODELS = 0.5, 0.3
_CLIP = 3.0


@dataclass(frozen=True, eq=False)
class MetaDataset:
    """The tables of one task that a study has measured: their meta-features, and each recipe's regret."""

    names: tuple[str, ...]
    families: tuple[str, ...]
    mvs: Floats
    meta_features: Floats  # (n_tables, n_meta_features)
    models: tuple[str, ...]
    recipes: tuple[str, ...]
    regrets: Floats
    """Points lost to the best recipe at the usual size, shape (n_tables, n_models, n_sizes, n_recipes)."""
    loss_a_point: float
    """The squared error that a point of regret stands for, as a share of the null loss."""

    def without(self, families: Collection[str]) -> "MetaDataset":
        kept = [i for i, family in enumerate(self.families) if family not in families]
        return replace(
            self,
            names=tuple(self.names[i] for i in kept),
            families=tuple(self.families[i] for i in kept),
            mvs=self.mvs[kept],
            meta_features=self.meta_features[kept],
            regrets=self.regrets[kept],
        )

    def results(self, kind: str) -> Floats:
        """Return the regrets under a kind of model; if it is not known, under linear and tree models."""
        return self._under(kind, self.regrets)

    def expected(self, meta_features: MetaFeatures | Floats, kind: str) -> Floats:
        """Return each recipe's expected regret at the usual size."""
        return _shifted(self.shares @ self.results(kind)[:, USUAL], self._trend(meta_features, kind))

    def neighbourhood(self, meta_features: MetaFeatures) -> Floats:
        """Return a weight for each known table, greater the more alike it is. They sum to 1."""
        weights = self.shares * (_rbf_kernel(2 * self.distances(meta_features)) + 1e-3)
        return weights / weights.sum()

    def forecast(
        self, meta_features: MetaFeatures | Floats, kind: str, sizes: list[int]
    ) -> tuple[Floats, Floats]:
        """Return the regrets behind the best recipe at the best of these sizes, and their intervals.

        The shapes are (len(sizes), n_recipes) and (2, len(sizes), n_recipes). An interval holds `COVERAGE`
        of the errors made on the known tables when each is left out, which grow with the forecast.
        """
        results = self.results(kind)[:, sizes]
        results = results - results.min(axis=(1, 2), keepdims=True)
        mean, signals = np.tensordot(self.shares, results, 1), self._under(kind, self._signals)
        trends = signals - self._precision @ signals / self._precision.diagonal()[:, None]
        left_out = np.array([_shifted(mean, trend) for trend in trends])
        tails = np.quantile(
            (results - left_out) / (1 + left_out), [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], axis=0
        )
        expected = _shifted(mean, self._trend(meta_features, kind))
        low, high = expected + tails * (1 + expected)
        return expected, np.array([np.clip(low, 0, expected), np.maximum(high, expected)])

    def distances(self, meta_features: MetaFeatures | Floats) -> Floats:
        """Return the root-mean-square difference from each known table, in standard deviations."""
        return np.sqrt(np.square(self._places - self.place(meta_features)).mean(axis=1))

    def place(self, meta_features: MetaFeatures | Floats) -> Floats:
        """Standardise meta-features. One that is far beyond the known tables counts as at their edge."""
        known = self._coordinates
        within = np.clip(coordinates(np.asarray(meta_features, float)), known.min(axis=0), known.max(axis=0))
        return np.clip((within - known.mean(axis=0)) / np.maximum(known.std(axis=0), 1e-6), -_CLIP, _CLIP)

    @cached_property
    def unfamiliar_distance(self) -> float:
        """The distance to the nearest other family that only one known table in fifty exceeds."""
        strangers = np.not_equal.outer(*[np.array(self.families)] * 2)
        return float(np.quantile(np.where(strangers, self._apart, 2 * _CLIP).min(axis=1), 0.98))

    @cached_property
    def shares(self) -> Floats:
        """The weight of each table. Each family of tables has the same weight."""
        counts = Counter(self.families)
        return np.array([1 / counts[family] for family in self.families]) / len(counts)

    @cached_property
    def _coordinates(self) -> Floats:
        return coordinates(self.meta_features)

    @cached_property
    def _places(self) -> Floats:
        return self.place(self.meta_features)

    @cached_property
    def _apart(self) -> Floats:
        products = self._places @ self._places.T / self._places.shape[1]
        return np.sqrt(np.maximum(np.add.outer(products.diagonal(), products.diagonal()) - 2 * products, 0))

    @cached_property
    def _precision(self) -> Floats:
        noise = max(1, _NOISE / len(self.names)) * self.shares.max() / self.shares
        return np.linalg.inv(_rbf_kernel(self._apart) + np.diag(noise))

    @cached_property
    def _signals(self) -> Floats:
        """What trends are learned from, shape (n_tables, n_models, n_recipes).

        Averaging in other sizes and models reduces the noise. The square root keeps a few large regrets from
        dominating.
        """
        behind = self.regrets - self.regrets.min(axis=-1, keepdims=True)
        blend = (1 - _OTHER_SIZES) * behind[:, :, USUAL] + _OTHER_SIZES * behind.mean(axis=2)
        roots = np.sqrt(1 + (1 - _OTHER_MODELS) * blend + _OTHER_MODELS * blend.mean(axis=1, keepdims=True))
        return roots - np.tensordot(self.shares, roots, 1)

    def _trend(self, meta_features: MetaFeatures | Floats, kind: str) -> Floats:
        return _rbf_kernel(self.distances(meta_features)) @ self._precision @ self._under(kind, self._signals)

    def _under(self, kind: str, by_model: Floats) -> Floats:
        if kind in self.models:
            return by_model[:, self.models.index(kind)]
        return by_model[:, [model in ("linear", "trees") for model in self.models]].mean(axis=1)


def _shifted(means: Floats, trend: Floats) -> Floats:
    roots = np.sqrt(1 + means) + trend
    # A trend can overshoot, but a regret is never negative. Raising all by one amount keeps their order.
    return np.square(roots - min(1, roots.min()) + 1) - 1


def _rbf_kernel(distances: Floats) -> Floats:
    return np.exp(-np.square(distances / _LENGTH_SCALE) / 2)
