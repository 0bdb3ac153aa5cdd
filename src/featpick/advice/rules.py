"""The rule of thumb: a tree of at most eight leaves that follows the advice from the meta-features alone."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from featpick.advice.adviser import Adviser
from featpick.advice.meta_dataset import GENERATED
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import Recipe
from featpick.advice.traits import DESCRIBED
from featpick.arrays import Floats, Mask

MOST_LEAVES = 8

_INPUTS = (*MetaFeatures._fields, "kept_share")
_QUANTILES = np.linspace(0.1, 0.9, 9)
_SMALLEST_LEAF = 0.05  # of the weight
_LEAST_GAIN = 0.01  # points, averaged over all tables
_BORNE_OUT = 1.0  # standard errors


class Condition(NamedTuple):
    trait: str
    threshold: float
    is_above: bool

    def said(self, task: str) -> str:
        trait = DESCRIBED[self.trait]
        side = "more than" if self.is_above else "at most"
        return trait.said(f"{side} {self.threshold:{trait.spec}}", task)


class Leaf(NamedTuple):
    conditions: tuple[Condition, ...]
    recipe: int

    def holds(self, adviser: Adviser, points: Floats) -> Mask:
        inside = np.ones(len(points), bool)
        for trait, threshold, is_above in self.conditions:
            inside &= (points[:, adviser.inputs.index(trait)] > threshold) == is_above
        return inside

    def said(self, adviser: Adviser, task: str) -> str:
        method = Recipe.named(adviser.known.recipes[self.recipe]).title
        if not self.conditions:
            return f"Always use {method}."
        # Of two bounds on one side of a trait, the later is the tighter.
        tightest = {(each.trait, each.is_above): each for each in self.conditions}
        return f"If {', and '.join(each.said(task) for each in tightest.values())}, use {method}."


@lru_cache(maxsize=32)
def rule_of_thumb(adviser: Adviser, kind: str) -> tuple[Leaf, ...]:
    """Split, the best leaf first, wherever that lowers the expected regret most.

    The tree learns from the adviser's forecasts and not from the measured regrets, whose noise it would fit.
    A split stands only if the tables' own measured regrets bear it out.
    """
    if not adviser.beats_fixed(kind):
        return (Leaf((), adviser.fixed(kind)),)
    known, points = adviser.known, adviser.points
    weights = known.weights * (known.examples.families != GENERATED)
    weights = weights / weights.sum()
    measured = known.under(kind, known.examples.regrets)
    costs = weights[:, None] * adviser.expected(points, kind)
    cuts = [
        Condition(name, threshold, True)
        for name in _INPUTS
        for threshold in _thresholds(points[:, adviser.inputs.index(name)], name)
    ]
    above = np.array([Leaf((cut,), 0).holds(adviser, points) for cut in cuts], float)

    def best_split(leaf: Leaf) -> tuple[float, list[Leaf]]:
        inside = leaf.holds(adviser, points)
        upper, share = above @ (costs * inside[:, None]), above @ (weights * inside)
        sides = np.array([costs[inside].sum(axis=0) - upper, upper]) + adviser.barred
        is_roomy = np.minimum(share, weights[inside].sum() - share) >= _SMALLEST_LEAF
        gains = np.where(is_roomy, costs[inside, leaf.recipe].sum() - sides.min(axis=2).sum(axis=0), 0)
        best = int(gains.argmax())
        recipes = sides[:, best].argmin(axis=1).tolist()
        picks = np.where(inside, np.where(above[best], recipes[1], recipes[0]), leaf.recipe)
        leads = measured[:, leaf.recipe] - measured[np.arange(len(picks)), picks]
        is_borne_out = adviser.lead_in_errors(leads, known.is_own) > _BORNE_OUT
        return gains[best] * is_borne_out, [
            Leaf((*leaf.conditions, cuts[best]._replace(is_above=bool(side))), recipe)
            for side, recipe in enumerate(recipes)
        ]

    leaves = [Leaf((), adviser.fixed(kind))]
    splits = {leaves[0]: best_split(leaves[0])}
    while len(leaves) < MOST_LEAVES:
        place = int(np.argmax([splits[leaf][0] for leaf in leaves]))
        gain, halves = splits[leaves[place]]
        if gain < _LEAST_GAIN:
            break
        leaves[place : place + 1] = halves
        splits |= {half: best_split(half) for half in halves}
    return tuple(leaves)


def leaf_of(adviser: Adviser, kind: str, point: Floats) -> Leaf:
    return next(leaf for leaf in rule_of_thumb(adviser, kind) if leaf.holds(adviser, point[None])[0])


def _thresholds(values: Floats, trait: str) -> list[float]:
    """Return cuts that are written exactly as they are used."""
    spec = DESCRIBED[trait].spec
    written = {format(value, spec).replace(",", "") for value in np.quantile(values, _QUANTILES)}
    return sorted(float(text[:-1]) / 100 if text.endswith("%") else float(text) for text in written)
