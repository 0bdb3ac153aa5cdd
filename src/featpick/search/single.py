"""Choosing by one named method, or by the first paper's rule, with no race."""

import numpy as np

from featpick.advice.candidates import Candidate
from featpick.advice.paper import paper_rule
from featpick.arrays import Ints
from featpick.errors import unknown_name
from featpick.models.blend import stand_in
from featpick.models.proxy import Problem
from featpick.search.plan import Choice, Plan
from featpick.search.ranking import Field, leading
from featpick.selectors.base import Ranking, Selector, best_first, count_to_keep
from featpick.selectors.registry import lookup, registry
from featpick.validation.splits import TooFewRows


def check_method(method: object) -> None:
    known = ("auto", "paper", *registry())
    if not isinstance(method, Selector) and method not in known:
        raise unknown_name("method", method, known)


def by_method(problem: Problem, plan: Plan) -> Choice:
    """Without a ``k``, the method's own stop decides the size."""
    if plan.method == "paper":
        return _by_paper(problem, plan)
    selector = _build(plan.method, plan.k, problem.splitter.seed)
    ranking = _rank(problem, selector)
    return _choice(problem, plan, ranking, plan.k or ranking.size, selector.method.key, "It was asked for.")


def _build(method: str | Selector, k: int | None, seed: int) -> Selector:
    if isinstance(method, Selector):
        return method if k is None else Candidate(method).sized(k)
    selector = lookup(method)(k)
    return selector.set_params(random_state=seed) if hasattr(selector, "random_state") else selector


def _rank(problem: Problem, selector: Selector, rows: Ints | None = None) -> Ranking:
    return Field(problem, rows, depth=problem.data.n_columns).rank(selector)


def _choice(problem: Problem, plan: Plan, ranking: Ranking, size: int, key: str, reason: str) -> Choice:
    if plan.k is None:
        size = plan.n_fixed + int(np.count_nonzero(ranking.order[:size] >= plan.n_fixed))
    units = leading(ranking.order, plan.n_fixed, size)
    return Choice(
        units,
        best_first(-1.0 * ranking.order.argsort(), picks=units),
        key,
        reason,
        n_rows=problem.data.n_rows,
    )


def _by_paper(problem: Problem, plan: Plan) -> Choice:
    rule = paper_rule(problem.data, problem.splitter.seed)
    selector = _build(rule.method, plan.k, problem.splitter.seed)
    ranking = _rank(problem, selector)
    size, reason = plan.k or ranking.size, rule.reason
    if plan.k is None and rule.shares:
        share = _best_share(problem, selector, rule.shares, plan.n_fixed)
        size, reason = _share_of(ranking, selector, share), f"{reason} The top {share:.0%} is kept."
    return _choice(problem, plan, ranking, size, rule.method, reason)


def _share_of(ranking: Ranking, selector: Selector, share: float) -> int:
    return count_to_keep(share, ranking.size if selector.method.sees_redundancy else len(ranking.order))


def _best_share(problem: Problem, selector: Selector, shares: tuple[float, ...], n_fixed: int) -> float:
    """The paper tries each share under naive Bayes. Here the ranking is redone in every fold."""
    if problem.data.task == "unsupervised":
        return 0.5
    try:
        splits = problem.splitter.split(problem.data, 5)
    except TooFewRows:
        return 0.5
    judge = stand_in("naive_bayes" if problem.data.task == "classification" else "linear", problem, splits)
    losses = np.zeros(len(shares))
    for fold, split in enumerate(splits):
        ranking = _rank(problem, selector, split.train)
        sizes = [max(n_fixed, _share_of(ranking, selector, share)) for share in shares]
        losses += [judge.assess(leading(ranking.order, n_fixed, size), fold)[0].mean() for size in sizes]
    return shares[losses.argmin()]
