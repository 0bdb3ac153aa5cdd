"""The advice in plain words, from the table's own figures."""

from functools import cache

import numpy as np

from featpick.advice.adviser import Adviser
from featpick.advice.landmarks import KIN
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import Recipe, studied_sizes
from featpick.advice.rules import leaf_of
from featpick.advice.traits import DESCRIBED
from featpick.arrays import Floats, Mask
from featpick.phrases import capital

_WORTH_SAYING = 0.1  # points
_N_NEIGHBOURS = 20
_FAR_BEYOND = 2.0
_FIXED = (
    "For this kind of target and model, no choice by the table's traits has been shown to beat always using "
    "this method."
)


def reasons(adviser: Adviser, point: Floats, kind: str, task: str) -> list[tuple[str, ...]]:
    """Return each recipe's reasons: its summary, the traits for and against it, and its record."""
    known, tables = adviser.known, adviser.tables
    typical = np.median(adviser.points[tables], axis=0)
    # A trait's effect is how far the lead over the median method falls when it is set to its median.
    altered = np.where(np.eye(len(known.traits), len(point), dtype=bool), typical, point)
    expected = adviser.expected(np.vstack([point, altered]), kind)
    leads = np.median(expected, axis=1, keepdims=True) - expected
    effects = leads[0] - leads[1:]
    nearest = tables[np.argsort(adviser.distances(point[None])[0, tables], kind="stable")[:_N_NEIGHBOURS]]
    close, means = (
        (known.under(kind, known.examples.regrets[nearest]) <= 1).sum(axis=0),
        known.mean_regrets(kind),
    )
    middling, said = np.median(means), []
    for r, name in enumerate(known.recipes):
        sentences = [f"{Recipe.named(name).method.summary}."]
        if r == adviser.fixed(kind) and not adviser.beats_fixed(kind):
            sentences.append(_FIXED)
        own = effects[:, r] * _tells_of(known.traits, Recipe.named(name).method.key)
        for side, effect in (("In its favour", own), ("Against it", -own)):
            if effect[t := int(effect.argmax())] >= _WORTH_SAYING:
                fact, spec = _fact(adviser, point, t, task)
                sentences.append(
                    f"{side}, by {effect[t]:.1f} points: {fact} (typically {typical[t]:{spec}})."
                )
        sentences += [
            f"On average it trails a table's best method by {means[r]:.1f} points; the middling one does by"
            f" {middling:.1f}.",
            f"It came within a point of the best on {close[r]} of the {len(nearest)} most similar tables.",
        ]
        said.append(tuple(sentences))
    return said


@cache
def _tells_of(traits: tuple[str, ...], method: str) -> Mask:
    """How an unrelated method's picks fared may move a forecast, but it explains nothing to a reader."""
    pickers = (trait.partition("_gains_from_")[2] for trait in traits)
    return np.array([not picker or method in KIN[picker] for picker in pickers])


def own_rule(adviser: Adviser, point: Floats, kind: str, task: str, first: str) -> str:
    """Say what the rule of thumb makes of the table, and whether the advice, ``first``, departs from it."""
    leaf = leaf_of(adviser, kind, point)
    agrees = Recipe.named(adviser.known.recipes[leaf.recipe]).method.key == first
    verdict = "agrees" if agrees else "differs, but it sees less of the table and does worse than this advice"
    return f"The rule of thumb {verdict}: {leaf.said(adviser, task)}"


def unfamiliar(adviser: Adviser, point: Floats, task: str) -> tuple[str, ...]:
    """Say how a table is unlike those of the study. Those were sampled, so a larger size is no news."""
    sentences = []
    low, high = adviser.points.min(axis=0), adviser.points.max(axis=0)
    for t, name in enumerate(MetaFeatures._fields):
        if DESCRIBED[name].scale == "log":
            ceiling = high[t] * (50 if name in ("rows", "columns") else _FAR_BEYOND)
            beyond = not low[t] / _FAR_BEYOND <= point[t] <= ceiling
        else:
            beyond = not low[t] - 0.1 <= point[t] <= high[t] + 0.1
        if beyond:
            fact, spec = _fact(adviser, point, t, task)
            sentences.append(f"{capital(fact)}; known tables run from {low[t]:{spec}} to {high[t]:{spec}}.")
    if not sentences and adviser.distances(point[None]).min() > adviser.unfamiliar_distance:
        oddest = int(np.abs(adviser.place(point)[: len(MetaFeatures._fields)]).argmax())
        fact = _fact(adviser, point, oddest, task)[0]
        sentences.append(f"No known table has this mix of traits. The least usual is that {fact}.")
    return tuple(sentences)


def _fact(adviser: Adviser, point: Floats, t: int, task: str) -> tuple[str, str]:
    trait = DESCRIBED[adviser.inputs[t]]
    k = studied_sizes(int(point[adviser.inputs.index("columns")]))["usual"]
    return trait.said(format(point[t], trait.spec), task, f"{k} best columns"), trait.spec
