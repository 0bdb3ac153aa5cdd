"""What a study has measured for one task: each table's traits, and each recipe's regret on it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import studied_sizes
from featpick.advice.traits import TRAITS
from featpick.arrays import Array, Floats, Mask

SIZES = ("half", "usual", "double")
USUAL = SIZES.index("usual")
FEWEST_TABLES = 3
GENERATED = "generated"

# The weights and the limit were chosen on the corpus from which the shipped knowledge was learned.
_MOST_A_FAMILY, _GENERATED_WEIGHT = 14, 0.5
_DERIVED_AS_FAMILIES = 3


class Examples(NamedTuple):
    """Tasks, each at one size."""

    families: Array
    traits: Floats  # (n_examples, n_traits)
    k: Floats
    regrets: Floats
    """Points lost to the best recipe at that size, shape (n_examples, n_models, n_recipes)."""

    def take(self, kept: Mask) -> "Examples":
        return Examples(*(field[kept] for field in self))


@dataclass(frozen=True, eq=False)
class MetaDataset:
    """The tables of one task with their own targets, and the further examples that were derived."""

    names: tuple[str, ...]
    families: tuple[str, ...]
    mvs: Floats
    values: Floats  # (n_tables, n_traits)
    models: tuple[str, ...]
    recipes: tuple[str, ...]
    regrets: Floats
    """Points lost to the best recipe at the usual size, shape (n_tables, n_models, n_sizes, n_recipes)."""
    loss_a_point: float
    """The squared error that a point of regret stands for, as a share of the null loss."""
    derived: Examples

    @property
    def traits(self) -> tuple[str, ...]:
        """The names of the traits. A study that measured no landmarks has the meta-features alone."""
        return TRAITS[: self.values.shape[1]]

    @property
    def is_enough(self) -> bool:
        return bool(self.names) and max(len(self.names), len(set(self.derived.families))) >= FEWEST_TABLES

    def without(self, families: Collection[str]) -> "MetaDataset":
        kept = [i for i, family in enumerate(self.families) if family not in families]
        return replace(
            self,
            names=tuple(self.names[i] for i in kept),
            families=tuple(self.families[i] for i in kept),
            mvs=self.mvs[kept],
            values=self.values[kept],
            regrets=self.regrets[kept],
            derived=self.derived.take(~np.isin(self.derived.families, list(families))),
        )

    @cached_property
    def without_landmarks(self) -> "MetaDataset":
        n_kept = len(MetaFeatures._fields)
        derived = self.derived._replace(traits=self.derived.traits[:, :n_kept])
        return replace(self, values=self.values[:, :n_kept], derived=derived)

    @cached_property
    def examples(self) -> Examples:
        """All that there is to learn from: each table at each of `SIZES`, and then the derived tasks."""
        sizes = [studied_sizes(int(width)) for width in self.values[:, TRAITS.index("columns")]]
        behind = self.regrets - self.regrets.min(axis=-1, keepdims=True)
        own = Examples(
            np.array(self.families, str).repeat(len(SIZES)),
            self.values.repeat(len(SIZES), axis=0),
            np.array([each[size] for each in sizes for size in SIZES], float),
            behind.swapaxes(1, 2).reshape(-1, len(self.models), len(self.recipes)),
        )
        return Examples(*map(np.concatenate, zip(own, self.derived, strict=True)))

    @cached_property
    def is_own(self) -> Mask:
        """Marks the `examples` that are a table with its own target."""
        return np.arange(len(self.examples.k)) < len(SIZES) * len(self.names)

    @cached_property
    def weights(self) -> Floats:
        """The weight of each example in learning. A family of many tables counts no more than one table."""
        families = self.examples.families
        _, numbers, counts = np.unique(families, return_inverse=True, return_counts=True)
        most = _MOST_A_FAMILY if len(self.derived.k) else len(SIZES)
        return np.where(families == GENERATED, _GENERATED_WEIGHT, np.minimum(1, most / counts[numbers]))

    @cached_property
    def shares(self) -> Floats:
        """The weight of each example in a mean. All derived tasks together count as a few families."""
        families = self.examples.families
        numbers = np.unique(families, return_inverse=True)[1]
        own, derived = (
            counted / np.maximum(np.bincount(numbers, counted), 1)[numbers]
            for counted in (self.is_own, ~self.is_own & (families != GENERATED))
        )
        shares = own + _DERIVED_AS_FAMILIES * derived / max(derived.sum(), 1)
        return shares / shares.sum()

    def under(self, kind: str, by_model: Floats) -> Floats:
        """Pick a kind of model from the second axis; if it is not known, average linear and tree models."""
        if kind in self.models:
            return by_model[:, self.models.index(kind)]
        return by_model[:, [model in ("linear", "trees") for model in self.models]].mean(axis=1)

    def mean_regrets(self, kind: str) -> Floats:
        return self.under(kind, self._means[None])[0]

    @cached_property
    def _means(self) -> Floats:
        return np.tensordot(self.shares, self.examples.regrets, 1)
