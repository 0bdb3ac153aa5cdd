"""From the examples that a study has seen to what each method should do on a new table.

A forecast is a method's mean regret over the known tables, plus a trend that kernel ridge regression learns
from the traits and the size. The trend names the first method only where it has beaten the best fixed method
on families of tables that it had not seen.
"""

from functools import cached_property, lru_cache

import numpy as np

from featpick.advice.meta_dataset import GENERATED, SIZES, USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import BASELINE
from featpick.advice.regression import KernelRidge, closeness, distances
from featpick.advice.traits import Traits, coordinates
from featpick.arrays import Floats, Ints, Mask

COVERAGE = 0.8
TAILS = ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)

# These constants were chosen on the corpus from which the shipped knowledge was learned.
_PENALTY, _OTHER_MODELS, _OWN_OFFSET = 3.0, 0.3, 0.3
_SHAPE, _SHAPE_WEIGHT = ("rows", "columns", "classes", "k", "kept_share"), 1.5
_CLIP, _A_HAIR = 3.0, 1e-3
_SHOWN = 1.645  # standard errors
_ENOUGH_FAMILIES = 20


class Adviser:
    """What is learned from one `MetaDataset`. A point is a row of `inputs`: the traits, and then the size."""

    def __init__(self, known: MetaDataset) -> None:
        self.known, self.inputs = known, (*known.traits, "k", "kept_share")
        examples = known.examples
        widths = examples.traits[:, known.traits.index("columns")]
        self.points = np.column_stack([examples.traits, examples.k, examples.k / widths])
        placed = coordinates(self.points, self.inputs)
        self._range, self._centre = (placed.min(axis=0), placed.max(axis=0)), placed.mean(axis=0)
        self._spread = np.maximum(placed.std(axis=0), 1e-6)
        self._places = self.place(self.points)
        self.barred = np.where(np.array(known.recipes) == BASELINE, np.inf, 0)
        self.tables = np.flatnonzero(known.is_own)[USUAL :: len(SIZES)]
        """The examples that are the known tables at their usual size."""
        self._beats: dict[str, bool] = {}
        self._tails: dict[str, Floats] = {}

    @staticmethod
    @lru_cache(maxsize=16)
    def of(known: MetaDataset) -> "Adviser":
        return Adviser(known)

    def point(self, traits: Traits, k: int) -> Floats:
        return np.array([*(traits[name] for name in self.known.traits), k, min(1, k / traits["columns"])])

    def place(self, points: Floats) -> Floats:
        """Standardise points. One that is far beyond the known tables counts as at their edge."""
        within = np.clip(coordinates(points, self.inputs), *self._range)
        weights = np.array([_SHAPE_WEIGHT if name in _SHAPE else 1 for name in self.inputs])
        return weights * np.clip((within - self._centre) / self._spread, -_CLIP, _CLIP)

    def expected(self, points: Floats, kind: str) -> Floats:
        """Return each recipe's expected regret at each point, shape (n_points, n_recipes)."""
        signals = self._regression.predict(self.place(points), np.full(len(points), _OWN_OFFSET))
        return self._as_regrets(signals, kind)

    def forecast(self, point: Floats, kind: str) -> tuple[Floats, Floats, Floats]:
        """Return the expected regrets, and the ends of intervals that hold `COVERAGE` of held-out errors."""
        expected = self.expected(point[None], kind)[0]
        if not self.beats_fixed(kind):
            # The fixed method comes first, and no other is held to be better than it.
            fixed = self.fixed(kind)
            expected = np.maximum(
                expected, expected[fixed] + _A_HAIR * (np.arange(len(expected)) != fixed) * (1 + expected)
            )
        if kind not in self._tails:
            # The errors grow with the forecast. Derived tasks are noisier, so they only stand in for too few.
            known = self.known
            counted = known.is_own if len(set(known.families)) >= _ENOUGH_FAMILIES else known.shares > 0
            left_out = self._as_regrets(self._left_out[counted], kind)
            errors = (known.under(kind, known.examples.regrets[counted]) - left_out) / (1 + left_out)
            self._tails[kind] = np.quantile(errors, TAILS, axis=0)
        low, high = expected + self._tails[kind] * (1 + expected)
        return expected, np.clip(low, 0, expected), np.maximum(high, expected)

    def fixed(self, kind: str) -> int:
        """Return the recipe that is best on average."""
        return int((self.known.mean_regrets(kind) + self.barred).argmin())

    def beats_fixed(self, kind: str) -> bool:
        """Whether the trend has led beyond chance for the task, and for this model on the tables too."""
        if kind not in self._beats:
            self._beats[kind] = (
                self._is_shown and self.lead_in_errors(self._leads(kind), self.known.is_own) > 0
            )
        return self._beats[kind]

    @cached_property
    def _is_shown(self) -> bool:
        known = self.known
        if len(set(known.families)) < _ENOUGH_FAMILIES:
            return False
        leads = np.mean([self._leads(model) for model in known.models], axis=0)
        return self.lead_in_errors(leads, known.examples.families != GENERATED) > _SHOWN

    def _leads(self, kind: str) -> Floats:
        """Return each example's points over the fixed method, when the trend chooses without its family."""
        regrets = self.known.under(kind, self.known.examples.regrets)
        picks = (self._as_regrets(self._left_out, kind) + self.barred).argmin(axis=1)
        return regrets[:, self.fixed(kind)] - regrets[np.arange(len(picks)), picks]

    def lead_in_errors(self, leads: Floats, counted: Mask) -> float:
        """Return the mean lead over the families, in standard errors."""
        numbers = self._family_numbers[counted]
        counts = np.bincount(numbers)
        means = np.bincount(numbers, leads[counted])[counts > 0] / counts[counts > 0]
        return float(means.mean() * np.sqrt(len(means)) / max(means.std(ddof=1), 1e-9))

    def neighbourhood(self, point: Floats) -> Floats:
        """Return a weight for each example, greater the more alike it is. They sum to 1."""
        weights = self.known.shares * (closeness(2 * self.place(point[None]), 2 * self._places)[0] + 1e-3)
        return weights / weights.sum()

    def distances(self, points: Floats) -> Floats:
        """Return how far points lie from each example in their meta-features, in standard deviations."""
        n_used = len(MetaFeatures._fields)
        return distances(self.place(points)[:, :n_used], self._places[:, :n_used])

    @cached_property
    def unfamiliar_distance(self) -> float:
        """The distance to the nearest other family that only one known table in fifty exceeds."""
        tables = self.tables
        is_kin = self._family_numbers[tables, None] == self._family_numbers
        nearest = np.where(is_kin, 2 * _CLIP, self.distances(self.points[tables])).min(axis=1)
        return float(np.quantile(nearest, 0.98))

    @cached_property
    def _family_numbers(self) -> Ints:
        return np.unique(self.known.examples.families, return_inverse=True)[1]

    @cached_property
    def _signals(self) -> Floats:
        """What the trend is learned from, shape (n_examples, n_models * n_recipes).

        Averaging in the other models reduces the noise. The root keeps a few large regrets from dominating.
        """
        regrets = self.known.examples.regrets
        roots = np.sqrt(
            1 + (1 - _OTHER_MODELS) * regrets + _OTHER_MODELS * regrets.mean(axis=1, keepdims=True)
        )
        return roots.reshape(len(roots), -1)

    @cached_property
    def _regression(self) -> KernelRidge:
        # Derived tasks are scored on fewer folds, so the tables themselves may stand a little apart.
        offsets = _OWN_OFFSET * self.known.is_own
        return KernelRidge(self._places, offsets, self._signals, self.known.weights, _PENALTY)

    @cached_property
    def _left_out(self) -> Floats:
        signals, families = self._signals.copy(), self.known.examples.families
        for family in set(families) - {GENERATED}:
            members = np.flatnonzero(families == family)
            signals[members] = self._regression.left_out(members)
        return signals

    @cached_property
    def _mean_signals(self) -> Floats:
        return self.known.shares @ self._signals

    def _as_regrets(self, signals: Floats, kind: str) -> Floats:
        trends = (signals - self._mean_signals).reshape(len(signals), len(self.known.models), -1)
        roots = np.sqrt(1 + self.known.mean_regrets(kind)) + self.known.under(kind, trends)
        # A trend can overshoot, but a regret is never negative. Raising all by one amount keeps their order.
        return np.square(roots - np.minimum(1, roots.min(axis=1, keepdims=True)) + 1) - 1
