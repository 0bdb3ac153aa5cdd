"""Landmarks: five quick methods pick from a sample, and three quick models say whose picks serve them."""

from contextlib import suppress

import numpy as np

from featpick.advice.meta_features import sample_of
from featpick.advice.recipes import METRICS, studied_sizes
from featpick.data.dataset import Dataset
from featpick.data.target import Classes, Numbers
from featpick.errors import InputError
from featpick.models.least_squares import LeastSquares
from featpick.models.naive_bayes import NaiveBayes
from featpick.models.proxy import Proxy
from featpick.models.trees import Forest
from featpick.selectors.base import Selector
from featpick.selectors.forest import ForestImportance
from featpick.selectors.mutual import CMIM
from featpick.selectors.orthogonal import OrthogonalForward
from featpick.selectors.significance import FTest
from featpick.selectors.wrapper import LinearForward
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Splitter

PICKERS = {
    "f_test": "the F test",
    "forward": "forward selection",
    "cmim": "CMIM",
    "forest": "a small forest",
    "wrapper": "a cross-validated search",
}
# The methods on which each picker's result bears directly.
KIN = {
    "f_test": ("f_test",),
    "forward": ("orthogonal_forward", "l1"),
    "cmim": ("cmim", "jmi", "jmim"),
    "forest": ("forest_importance", "boruta"),
    "wrapper": ("linear_forward",),
}
JUDGES = {"linear": "a linear model", "trees": "a forest", "bayes": "naive Bayes"}
LANDMARKS = (
    "strongest_f",
    "weakest_f",
    *(f"{judge}_explains" for judge in JUDGES),
    *(f"{judge}_gains_from_{picker}" for judge in JUDGES for picker in PICKERS),
    "trees_over_linear",
)

_PROXIES: dict[str, type[Proxy]] = {"linear": LeastSquares, "trees": Forest, "bayes": NaiveBayes}
_MOST_CLASSES, _LARGEST_F, _WORST_LOSS = 16, 5e4, 1.2


def measure_landmarks(data: Dataset) -> dict[str, float]:
    """Return each of `LANDMARKS`; 0 where it has no meaning, as without a target.

    What a model explains is a share of the null loss. It gains from a method's picks what it explains with
    them, less the mean over the five methods.

    >>> X = np.random.default_rng(0).normal(size=(500, 8))
    >>> measure_landmarks(Dataset.of(X, np.abs(X[:, 0])))["trees_over_linear"] > 0.3
    True
    """
    found = dict.fromkeys(LANDMARKS, 0.0)
    if not data.supervised:
        return found
    view, k = _with_simple_target(sample_of(data)), studied_sizes(data.n_columns)["usual"]
    methods: list[Selector] = [
        FTest(k),
        OrthogonalForward(k),
        CMIM(k),
        ForestImportance(k, n_trees=8, recursive=True),
        LinearForward(k, pool=32, cv=3),
    ]
    with suppress(InputError):  # A sample may be too small to split, or hold one class.
        rankings = [method.rank(view) for method in methods]
        picks = {
            name: frozenset(each.order[:k].tolist()) for name, each in zip(PICKERS, rankings, strict=True)
        }
        leading = np.nan_to_num(rankings[0].scores[rankings[0].order[:k]]).clip(0, _LARGEST_F)
        found |= {"strongest_f": float(leading[0]), "weakest_f": float(leading[-1])}
        found |= _judged(view, picks)
    return found


def _with_simple_target(data: Dataset) -> Dataset:
    """Stand one number in for a time or for several targets, and merge many classes into a few."""
    if data.n_classes > _MOST_CLASSES:
        return data.with_target(Classes(data.y % _MOST_CLASSES, classes=tuple(range(_MOST_CLASSES))))
    return data.with_target(Numbers(data.y)) if data.target.studied_as else data


def _judged(data: Dataset, picks: dict[str, frozenset[int]]) -> dict[str, float]:
    picked = sorted(frozenset().union(*picks.values()))
    data = data.take(columns=picked)
    problem = Problem.of(data, Metric.of(METRICS[data.task], data), Splitter(0))
    splits, found = problem.splitter.split(data, 3), {}
    for judge, build in _PROXIES.items():
        if build is NaiveBayes and not data.n_classes:
            continue
        proxy = build(problem, splits)
        losses = {own: proxy.loss(np.searchsorted(picked, sorted(own))) for own in set(picks.values())}
        explained = 1 - np.fmin(
            np.array([losses[own] for own in picks.values()]) / problem.null_loss, _WORST_LOSS
        )
        found[f"{judge}_explains"] = float(explained.mean())
        for picker, gain in zip(picks, (explained - explained.mean()).tolist(), strict=True):
            found[f"{judge}_gains_from_{picker}"] = gain
    return found | {"trees_over_linear": found["trees_explains"] - found["linear_explains"]}
