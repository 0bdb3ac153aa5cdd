"""The first step of a search: cheap tests say which columns of a wide table the dear steps get to see."""

import math
from dataclasses import replace

import numpy as np

from featpick.arrays import Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.shape import column_shape
from featpick.data.space import Shortlist
from featpick.data.sparse import MOST_RANKED_COLUMNS, is_large
from featpick.models.family import ModelFamily
from featpick.selectors.base import Selector, best_first
from featpick.selectors.registry import registry
from featpick.selectors.significance import ChiSquared, FTest
from featpick.stats.census import Census
from featpick.stats.evidence import N_BINS, count_discoveries, evidence, evidence_alone, evidence_beside
from featpick.stats.twins import earlier_twins
from featpick.validation.footprint import affordable_rows
from featpick.validation.problem import Problem

SAMPLED_ROWS = 10_000
# With the tests of a census behind it, a race needs fewer rows: for the choice, and for each repeat of it.
RACED_ROWS, REPEATED_ROWS = 3000, 2000
BASELINE_COLUMNS = 500

_RACED_CELLS, _FEWEST_RACED_ROWS = 4_000_000, 2000
_FALSE_DISCOVERIES = 0.1
_CHANCE_PARTNERS = 5
# The evidence that the strongest few columns should have in a sample. Weaker ones then get their turn too.
_STRONGEST, _SETTLING_NATS = 5, 1500


def reduce_for_race(problem: Problem, model: ModelFamily, k: int | None) -> Problem:
    problem = _shortlisted(problem)
    if (shortlist := problem.space.shortlist) is not None:
        # The race's test rows took part in the tests. They would flatter a group that was only lucky, so
        # such groups come in only to give a choice of the size that was asked for.
        problem = _first(problem, max(min(shortlist.n_sure, MOST_RANKED_COLUMNS), 2 * (k or 0), 1))
    # The user's estimator confirms the choice on more rows than the race has.
    n_rows = model.most_scored_rows if model.is_users else rows_to_race(problem, model)
    return problem.sampled(min(n_rows, affordable_rows(problem.data)))


def rows_to_race(problem: Problem, model: ModelFamily) -> int:
    n_rows, population = raced_rows(problem.data, model), problem.population
    if population is None:
        return _rows_to_settle(problem.data, n_rows, model)
    if population.census is None:
        return n_rows
    return min(n_rows, RACED_ROWS if population.data.n_rows == problem.data.n_rows else REPEATED_ROWS)


def without_twins(problem: Problem, k: int | None) -> Problem:
    """Leave one of each set of columns that are the same in other units, unless ``k`` needs them."""
    space, starts = problem.space, problem.design.starts
    single = space.groups[np.diff(starts) == 1]
    if space.costs is not None:
        single = single[np.argsort(space.costs[single], kind="stable")]
    single = single[np.argsort(~np.isin(single, space.forced), kind="stable")]
    is_whole = np.array_equal(single, space.groups)  # Then no copy is needed.
    first = (
        earlier_twins(problem.design.matrix if is_whole else problem.design_of(single))
        if len(single)
        else single
    )
    twins = np.setdiff1d(single[first != np.arange(len(single))], space.forced)[: len(space) - (k or 1)]
    return problem.narrowed(space.without(twins)) if len(twins) else problem


def reduce_for_method(problem: Problem, method: object, k: int | None) -> Problem:
    if problem.population is None or lean_method(method):
        return problem
    return _first(_shortlisted(problem), max(MOST_RANKED_COLUMNS, k or 0)).sampled(SAMPLED_ROWS)


def baseline(problem: Problem) -> Ints:
    """Return what counts as all columns: every group or, of a large table, as many as a model can take."""
    is_cut = problem.population is not None and is_large(problem.population.data)
    return (_first(_shortlisted(problem), BASELINE_COLUMNS) if is_cut else problem).space.groups


def raced_rows(data: Dataset, model: ModelFamily) -> int:
    """The rows that a race works on. They follow from the table's size, not the clock, so runs repeat."""
    affordable = max(_FEWEST_RACED_ROWS, _RACED_CELLS // min(data.n_columns, MOST_RANKED_COLUMNS))
    return min(affordable, SAMPLED_ROWS, model.most_searched_rows)


def lean_method(method: object) -> Selector | None:
    """Return the method that was asked for, if it can take a whole table of any size."""
    selector = registry()[method]() if isinstance(method, str) and method in registry() else method
    return selector if isinstance(selector, Selector) and selector.method.stays_sparse else None


def promising_first(data: Dataset, seed: int) -> Ints:
    """Order the columns by the better of their places in a test of means and a test of any dependence.

    Before them come those that surely matter beside one of the leaders, as one half of an interaction does.
    Without a target, columns are drawn in proportion to their entropy, so every family of them has its share.
    """
    if not data.supervised:
        waits = np.random.default_rng(seed).exponential(size=data.n_columns)
        return best_first(column_shape(data).entropy / waits)
    any_dependence = ChiSquared(k=1)
    if data.task not in any_dependence.method.tasks:
        return FTest(k=1).rank(data).order
    places = [test.rank(data).order.argsort() for test in (FTest(k=1), any_dependence)]
    order = best_first(-np.minimum(*places), -np.maximum(*places))
    beside = evidence_beside(data, order, any_dependence.count_bins(data))
    partners = np.flatnonzero(beside < math.log(_CHANCE_PARTNERS / data.n_columns))
    partners = partners[np.argsort(beside[partners], kind="stable")[: MOST_RANKED_COLUMNS // 10]]
    return best_first(-1.0 * order.argsort(), picks=partners)


def _rows_to_settle(data: Dataset, fewest: int, model: ModelFamily) -> int:
    """Return how many rows a race needs: the weaker the signal that tests on all rows find, the more."""
    most = min(model.most_searched_rows, data.n_rows, 2 * _RACED_CELLS // data.n_columns)
    if most <= fewest or not data.supervised:
        return fewest
    log_p = np.sort(evidence_alone(data.take()))
    if not count_discoveries(np.exp(log_p), _FALSE_DISCOVERIES):
        return fewest
    return int(np.clip(data.n_rows * _SETTLING_NATS / -log_p[:_STRONGEST].sum(), fewest, most))


def _shortlisted(problem: Problem) -> Problem:
    """Test every column on the whole population, if there is one."""
    if problem.population is None:
        return problem
    order, n_sure = _tested(*problem.population)
    shortlist = Shortlist(problem.groups_in(order), len(problem.groups_in(order[:n_sure])))
    return replace(problem, space=replace(problem.space, shortlist=shortlist))


@shared
def _tested(rows: Dataset, census: Census | None, with_rest: bool) -> tuple[Ints, int]:
    """Return the columns, the surest first, and how many of them pass."""
    data = rows.take()  # Its statistics are as large as the table, and are not kept.
    if census is None:
        log_p = evidence(data)
    else:
        log_p = census.scheme.evidence(census.tally(data.rows, with_rest=with_rest))[data.columns]
        log_p = np.minimum(log_p, evidence_beside(data, best_first(-log_p), N_BINS))
    order = best_first(-log_p)
    return order, count_discoveries(np.exp(log_p[order]), _FALSE_DISCOVERIES)


def _first(problem: Problem, n_groups: int) -> Problem:
    """Narrow a wide problem to the forced groups and so many more from its shortlist."""
    space = problem.space
    if space.shortlist is None or problem.data.n_columns <= MOST_RANKED_COLUMNS:
        return problem
    order = space.shortlist.order
    if space.costs is not None:
        order = order[np.isin(order, space.within_reach)]
    return problem.narrowed(np.sort(space.leading(order, len(space.forced) + n_groups)))
