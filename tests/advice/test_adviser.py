from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from featpick import Knowledge
from featpick.advice.adviser import Adviser
from featpick.advice.landmarks import LANDMARKS, measure_landmarks
from featpick.advice.recipes import Recipe
from featpick.advice.regression import KernelRidge
from featpick.advice.rules import MOST_LEAVES, leaf_of, rule_of_thumb
from featpick.advice.traits import DESCRIBED
from featpick.data.dataset import Dataset

KNOWN = Knowledge.shipped().tasks["classification"].without_landmarks
OVERLAP = KNOWN.traits.index("overlap")


def planted(wins):
    """An adviser whose first recipe wins where ``wins`` is true, and the second elsewhere."""

    def regrets(traits, like):
        made, first = np.full_like(like, 5), wins(traits)
        made[first, ..., 0] = made[~first, ..., 1] = 0
        return made

    derived = KNOWN.derived._replace(regrets=regrets(KNOWN.derived.traits, KNOWN.derived.regrets))
    return Adviser(replace(KNOWN, regrets=regrets(KNOWN.values, KNOWN.regrets), derived=derived))


def test_a_real_trend_is_followed_and_put_into_words():
    adviser = planted(lambda traits: traits[:, OVERLAP] > 0.5)
    tables = adviser.points[adviser.tables]
    for point, recipe in ((tables[tables[:, OVERLAP].argmax()], 0), (tables[tables[:, OVERLAP].argmin()], 1)):
        assert adviser.forecast(point, "linear")[0].argmin() == recipe
        leaf = leaf_of(adviser, "linear", point)
        assert (leaf.recipe, leaf.conditions[0].trait) == (recipe, "overlap")
    assert leaf.said(adviser, "classification").startswith(
        "If each of the best columns correlates by at most 0."
    )


def test_where_nothing_foretells_the_winner_the_advice_is_the_fixed_method(rng):
    adviser = planted(lambda traits: rng.random(len(traits)) < 0.55)
    assert not adviser.beats_fixed("linear")
    firsts = {adviser.forecast(point, "linear")[0].argmin() for point in adviser.points[::50]}
    assert firsts == {adviser.fixed("linear")} == {leaf.recipe for leaf in rule_of_thumb(adviser, "linear")}


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_table_lies_in_one_of_a_few_leaves(task):
    adviser = Adviser.of(Knowledge.shipped().tasks[task])
    for model in adviser.known.models:
        leaves = rule_of_thumb(adviser, model)
        assert len(leaves) <= MOST_LEAVES
        assert (np.sum([leaf.holds(adviser, adviser.points) for leaf in leaves], axis=0) == 1).all()


def test_leaving_points_out_equals_fitting_without_them(rng):
    points, offsets, outputs = rng.normal(size=(60, 3)), rng.random(60), rng.normal(size=(60, 2))
    weights, out = rng.uniform(0.2, 1, 60), np.arange(7)
    without = KernelRidge(points, offsets, outputs, np.where(np.arange(60) < 7, 0, weights), 2.0)
    np.testing.assert_allclose(
        KernelRidge(points, offsets, outputs, weights, 2.0).left_out(out),
        without.predict(points[out], offsets[out]),
        atol=1e-8,
    )


def test_landmarks_tell_whose_picks_serve(rng):
    X = rng.normal(size=(600, 16))
    X[:, 4:10] = X[:, :1] + 0.1 * X[:, 4:10]
    found = measure_landmarks(Dataset.of(X, X[:, :4] @ [1.5, 1, 1, 1] + rng.normal(size=600)))
    assert tuple(found) == LANDMARKS
    # The F test spends its picks on copies of the first column, and misses 3 of the 6.25 of variance.
    assert found["linear_gains_from_forward"] - found["linear_gains_from_f_test"] == pytest.approx(
        0.48, abs=0.08
    )
    assert found["trees_over_linear"] < 0 == found["bayes_explains"]


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_manual_gives_the_shipped_rules(task):
    manual = (Path(__file__).parents[2] / "docs" / "advice.md").read_text(encoding="utf-8")
    adviser = Adviser.of(Knowledge.shipped().tasks[task])
    for leaf in (leaf for model in adviser.known.models for leaf in rule_of_thumb(adviser, model)):
        bounds = [
            f"`{trait}` {'>' if is_above else '≤'} {threshold:{DESCRIBED[trait].spec.lstrip('+')}}"
            for trait, threshold, is_above in leaf.conditions
        ]
        method = type(Recipe.named(adviser.known.recipes[leaf.recipe]).build()).__name__
        assert f"| {' and '.join(bounds) or 'Always'} | `{method}(" in manual
