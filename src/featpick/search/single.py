"""Choosing by one named method, or by the first paper's rule, with no race."""

import math

import numpy as np

from featpick.advice.candidates import Candidate
from featpick.advice.paper import paper_rule
from featpick.arrays import Ints
from featpick.data.space import put_first
from featpick.errors import unknown_name
from featpick.models.linear import LinearModels
from featpick.models.naive_bayes import NaiveBayesModels
from featpick.search.ranking import Ranker
from featpick.search.selection import Selection
from featpick.selectors.base import Ranking, Selector, count_to_keep
from featpick.selectors.registry import lookup, registry
from featpick.validation.problem import Problem
from featpick.validation.splits import TooFewRows


def check_method(method: object) -> None:
    known = ("auto", "paper", *registry())
    if not isinstance(method, Selector) and method not in known:
        raise unknown_name("method", method, known)


def by_method(problem: Problem, method: str | Selector, k: int | None) -> Selection:
    """Without a ``k``, the method's own stop decides the size, or else the budget does."""
    if k is None and math.isfinite(problem.space.max_cost):
        assert problem.space.costs is not None
        k = len(problem.space.bought(problem.space.by_score(-problem.space.costs), len(problem.space)))
    rule = paper_rule(problem.data, problem.seed) if method == "paper" else None
    selector = _build(rule.method if rule else method, k, problem.seed)
    ranking = _rank(problem, selector)
    size, reason = k or ranking.size, rule.reason if rule else "It was asked for."
    if k is None and rule and rule.shares:
        share = _best_share(problem, selector, rule.shares)
        size, reason = _share_of(ranking, selector, share), f"{reason} The top {share:.0%} is kept."
    subset = problem.space.bought(ranking.order, size)
    order, scores = put_first(ranking.order, subset), ranking.scores[problem.starts[:-1]]
    return Selection(subset, order, selector.method.key, reason, scores, n_rows=problem.data.n_rows)


def _build(method: str | Selector, k: int | None, seed: int) -> Selector:
    if isinstance(method, Selector):
        return method if k is None else Candidate(method).sized(k)
    selector = lookup(method)(k)
    return selector.set_params(random_state=seed) if hasattr(selector, "random_state") else selector


def _rank(problem: Problem, selector: Selector, rows: Ints | None = None) -> Ranking:
    return Ranker(problem, rows, width=problem.data.n_columns).rank(selector)


def _share_of(ranking: Ranking, selector: Selector, share: float) -> int:
    return count_to_keep(share, ranking.size if selector.method.sees_redundancy else len(ranking.order))


def _best_share(problem: Problem, selector: Selector, shares: tuple[float, ...]) -> float:
    """The paper tries each share under naive Bayes. Here the ranking is redone in every fold."""
    if not problem.data.supervised:
        return 0.5
    try:
        splits = problem.splitter.split(problem.data, 5)
    except TooFewRows:
        return 0.5
    proxy = (NaiveBayesModels() if problem.data.n_classes else LinearModels()).proxy(problem, splits)
    losses = np.zeros(len(shares))
    for fold, split in enumerate(splits):
        ranking = _rank(problem, selector, split.train)
        subsets = [
            problem.space.leading(ranking.order, _share_of(ranking, selector, share)) for share in shares
        ]
        losses += [proxy.evaluate(subset, fold)[0].mean() for subset in subsets]
    return shares[losses.argmin()]
