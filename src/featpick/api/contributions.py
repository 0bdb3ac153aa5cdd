"""What each kept column is worth, which way it points, and what could take its place."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats
from featpick.clock import Clock
from featpick.data.sampling import sample_rows
from featpick.data.space import Groups, Subset
from featpick.discovery.covariates import beyond, orthonormal
from featpick.execution import run
from featpick.models.family import ModelFamily
from featpick.stats.association import association
from featpick.stats.design import design
from featpick.stats.survey import ranks, standardised
from featpick.validation.nested import OuterFolds
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

_MOST_EXAMINED, _MOST_SUBSTITUTES, _MOST_ROWS = 20, 2, 3000
_ALIKE = 0.5


class Contribution(NamedTuple):
    loss_without: float
    """What the held-out score loses, in the metric's units, when no fold may use the group."""
    substitutes: dict[int, float]
    """Dropped groups that resemble it, each with what the score loses when it takes the group's place."""


def contributions(
    folds: OuterFolds, model: ModelFamily, subsets: list[Subset], chosen: Subset, clock: Clock
) -> dict[int, Contribution]:
    """Change each outer fold's own subset, and let a proxy score it on the rows that had no part in it."""
    whole = folds.problem
    examined = chosen[:_MOST_EXAMINED]
    if not (subsets and whole.data.supervised) or clock.expired():
        return {}
    alike = _resembling(whole, examined, chosen)
    needed = np.unique(np.concatenate([*subsets, chosen, *alike.values()]).astype(np.intp))
    problem = whole.narrowed(needed).sampled(_MOST_ROWS)
    sampled = np.searchsorted(whole.data.rows, problem.data.rows)
    splits = [Split(*(np.flatnonzero(np.isin(sampled, side)) for side in split)) for split in folds.splits]
    if not all(len(side) > 1 for split in splits for side in split):
        return {}
    # A proxy takes more care over its predictions when the metric itself is to see them.
    proxy = model.proxy(replace(problem.encoded(), metric=replace(problem.metric, smooth=False)), splits)
    before = [proxy.predict(subset, fold) for fold, subset in enumerate(subsets)]

    def score(predictions: list[Floats]) -> float:
        if problem.data.time is None:
            return proxy.score(np.concatenate([split.test for split in splits]), np.hstack(predictions))
        scores = np.array(
            [proxy.score(split.test, own) for split, own in zip(splits, predictions, strict=True)]
        )
        return float(scores[np.isfinite(scores)].mean()) if np.isfinite(scores).any() else math.nan

    def loss(group: int, substitute: list[int]) -> float:
        predictions = list(before)
        for fold, subset in enumerate(subsets):
            if group in subset and (changed := sorted({*subset, *substitute} - {group})):
                predictions[fold] = proxy.predict(changed, fold)
            elif group in subset:
                predictions[fold] = proxy.problem.targets.mean(axis=1, keepdims=True) + 0 * before[fold]
        return score(before) - score(predictions)

    def examine(group: int) -> Contribution | None:
        if clock.expired():
            return None
        return Contribution(loss(group, []), {other: loss(group, [other]) for other in alike[group]})

    return {
        group: own for group, own in zip(examined, run(examine, examined), strict=True) if own is not None
    }


def directions(problem: Problem, chosen: Subset, covariates: Groups, positive: int | None) -> dict[int, str]:
    """Say whether the target or ``positive`` class rises or falls with each column, given the covariates."""
    problem = problem.narrowed(chosen)
    data = sample_rows(problem.data, _MOST_ROWS, problem.seed)
    if not data.supervised or len(data.target.contrasts()) > 1:
        return {}
    outcome = data.target.matrix()[positive or 0]
    columns, outcome = standardised(ranks(data.block())), standardised(ranks(outcome))
    is_ordered = np.array(data.types) != "nominal"
    if len(covariates):
        places = problem.positions(covariates)
        is_ordered[places] = False
        basis = orthonormal(np.vstack([design(data.take(columns=places)).matrix, columns[places]]))
        columns, outcome = (standardised(beyond(basis, each)) for each in (columns, outcome))
    scores = columns @ outcome / math.sqrt(data.n_rows)
    words = np.where(np.abs(scores) < 2, "neither", np.where(scores > 0, "rises", "falls"))
    return dict(
        zip(problem.space.columns_of(chosen)[is_ordered].tolist(), words[is_ordered].tolist(), strict=True)
    )


def _resembling(problem: Problem, examined: Subset, chosen: Subset) -> dict[int, list[int]]:
    """Return, for each examined group, the few dropped ones that it is most associated with."""
    space, dropped = problem.space, problem.space.without(chosen)
    if not len(dropped):
        return {group: [] for group in examined}
    left, right = (problem.starts[space.places(groups)] for groups in (examined, dropped))
    strengths = np.nan_to_num(association(sample_rows(problem.data, _MOST_ROWS, 0), left, right))
    closest = np.argsort(-strengths, axis=1, kind="stable")[:, :_MOST_SUBSTITUTES]
    return {
        group: dropped[near[own[near] >= _ALIKE]].tolist()
        for group, own, near in zip(examined, strengths, closest, strict=True)
    }
