"""The methods that enter a race, most promising first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from featpick.advice.adviser import Adviser
from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_features import measure_meta_features
from featpick.advice.recipes import BASELINE, Recipe, studied_sizes
from featpick.advice.runtime import Job, Workload
from featpick.data.dataset import Dataset
from featpick.data.sparse import MOST_RANKED_COLUMNS
from featpick.models.family import ModelFamily
from featpick.selectors.base import Selector

MOST_CANDIDATES = 7

_MOST_UNSUPERVISED = _FEWEST = 3
_CLEAR_LEAD, _LEAST_CHANCE = 0.5, 0.04  # points; a share of the similar tasks
# Besides those that always enter, a race may cost what these would.
_ALLOWANCE = ("cmim", "orthogonal_forward", "cfs", "jmi", "mrmr")
_UNSUPERVISED_ALLOWANCE: tuple[str, ...] = ("pfa", "feature_similarity")


@dataclass(frozen=True)
class Candidate:
    selector: Selector
    regret: float = 0.0
    """How far it is expected to trail the best method, as a share of the null loss."""

    @property
    def key(self) -> str:
        return self.selector.method.key

    def sized(self, k: int | None) -> Selector:
        return clone(self.selector).set_params(k=k)


def candidates(data: Dataset, model: ModelFamily, seed: int, knowledge: Any = None) -> list[Candidate]:
    """Choose the methods to race on this table for a kind of model.

    Each newcomer is the one that most improves, for its cost, the race's best result on similar known
    tables, so it makes up for the others' faults. Costs come from the knowledge, never from the clock.

    >>> from sklearn.datasets import load_wine
    >>> from featpick.models.trees import ForestModels
    >>> chosen = candidates(Dataset.of(*load_wine(return_X_y=True)), ForestModels(), seed=0)
    >>> {"forest_importance", "relieff"} <= {candidate.key for candidate in chosen}
    True
    """
    used, features = Knowledge.of(knowledge).covering(data.task), measure_meta_features(data)
    # The race itself measures what landmarks would only hint at.
    adviser = Adviser.of(known := used.tasks[data.task].without_landmarks)
    point = adviser.point(features._asdict(), studied_sizes(data.n_columns)["usual"])
    names, expected = known.recipes, adviser.expected(point[None], model.key)[0]
    job = Job.of(_workload(data), features)
    costs = np.array([used.seconds(name, data.task, job) for name in names])
    if not data.supervised:
        always, allowance, most = ["reconstruction"], _UNSUPERVISED_ALLOWANCE, _MOST_UNSUPERVISED
    else:
        # Few known tables hide their signal in interactions, but on those nothing else finds it.
        always = ["forest_importance"] + ["relieff"] * model.sees_interactions
        allowance, most = _ALLOWANCE, MOST_CANDIDATES
    if data.target.studied_as:
        # Few methods support such a target.
        always = ["f_test", "orthogonal_forward"] + ["forest_importance"] * model.sees_interactions
        allowance = ("l1",) * (not data.target.is_several)
        most = len(always) + len(allowance)
    chosen = [names.index(name) for name in always]
    budget = (1 + 1e-9) * sum(costs[names.index(name)] for name in allowance)
    results, weights = known.under(model.key, known.examples.regrets), adviser.neighbourhood(point)
    keys = np.array([name.partition(":")[0] for name in names])
    # A place in the race is scarce too, so each costs its share of the budget.
    prices = costs + budget / most
    while len(chosen) < most:
        free = ~np.isin(keys, [BASELINE, *keys[chosen]])
        # One dear method must not leave the race without rivals: the cheapest can always enter.
        is_thin = 2 * len(chosen) < most
        free &= costs <= max(budget, costs[free].min(initial=np.inf) if is_thin else 0)
        best = results[:, chosen].min(axis=1)
        # Where the advice is sure, a method that seldom does clearly better than the field stays out.
        free &= (weights @ (results < best[:, None] - _CLEAR_LEAD) >= _LEAST_CHANCE) | (len(chosen) < _FEWEST)
        if not free.any():
            break
        # A lead on one table is partly luck, which favours erratic methods unless their regret counts too.
        gains = weights @ np.maximum(best[:, None] - results, 0) / (1 + expected)
        chosen.append(int(np.where(free, gains / prices, -1).argmax()))
        budget -= costs[chosen[-1]]
    chosen.sort(key=expected.__getitem__)
    regrets = known.loss_a_point * (expected - expected[chosen[0]])
    return [Candidate(Recipe.named(names[r]).build(seed), float(regrets[r])) for r in chosen]


def _workload(data: Dataset) -> Workload:
    """A race ranks to twice the usual size, and only a shortlist of a very wide table."""
    shortlist = data.take(columns=slice(MOST_RANKED_COLUMNS))
    return Workload.of(shortlist, studied_sizes(data.n_columns)["double"])
