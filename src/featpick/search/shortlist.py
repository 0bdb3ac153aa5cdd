"""Cheap tests on all rows say which columns of a large table the dear steps, on a sample, get to see."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featpick.advice.candidates import MOST_RANKED_COLUMNS
from featpick.arrays import Ints
from featpick.clock import Clock
from featpick.data import sparse
from featpick.data.dataset import Dataset
from featpick.data.sampling import sample_rows
from featpick.execution import cluster, scatter
from featpick.memory import BYTES_A_LOADED_CELL
from featpick.models.blend import stand_in
from featpick.models.proxy import Problem
from featpick.screening.prepare import Prepared
from featpick.search.choose import choose
from featpick.search.plan import Choice, Plan
from featpick.search.ranking import leading, varied_first
from featpick.selectors.base import Selector, best_first
from featpick.selectors.registry import registry
from featpick.stats.census import Census
from featpick.stats.evidence import N_BINS, count_discoveries, evidence, evidence_beside
from featpick.validation.splits import TooFewRows

SAMPLED_ROWS = 10_000
# With the tests of a census behind it, a race needs fewer rows: for the choice, and for each repeat of it.
RACED_ROWS, REPEATED_ROWS = 3000, 2000
BYTES_A_RACED_CELL = 48

_FALSE_DISCOVERIES = 0.1
# What the sample's own choice must gain, as a share of the loss by chance, to overrule the tests.
_CLEAR_GAIN = 0.01


def is_large(n_rows: int, n_columns: int, memory: int) -> bool:
    """Say whether a table has too many columns and cells for the race to work on all of them."""
    most = min(sparse.MOST_WHOLE_CELLS, memory // BYTES_A_LOADED_CELL)
    return n_columns > MOST_RANKED_COLUMNS and n_rows * n_columns > most


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Every unit, the surest first. The first ``n_sure`` pass the tests."""

    order: Ints
    n_sure: int
    race_rows: int

    @classmethod
    def of(cls, problem: Problem, census: Census | None, rows: Ints | None = None) -> "Shortlist | None":
        """Test on these rows, or all, and those that a census left out. None if the race needs no help."""
        whole = problem.data
        if whole.task == "unsupervised" or not (
            census or is_large(whole.n_rows, whole.n_columns, whole.memory)
        ):
            return None
        data = whole.take(rows=rows)
        if census is None:
            log_p = evidence(data)
        else:
            # The other rows' groups and times are not known, so they might give away the test rows.
            independent = data.groups is None and data.time is None and not problem.splitter.is_users
            with_rest = rows is None or independent
            log_p = census.scheme.evidence(census.tally(data.rows, with_rest=with_rest))[data.columns]
            log_p = np.minimum(log_p, evidence_beside(data, best_first(-log_p), N_BINS))
        order = best_first(-log_p)
        n_sure = count_discoveries(np.exp(log_p[order]), _FALSE_DISCOVERIES)
        race_rows = SAMPLED_ROWS if census is None else RACED_ROWS if rows is None else REPEATED_ROWS
        return cls(problem.units_in(order), len(problem.units_in(order[:n_sure])), race_rows)

    def first(self, n_units: int, plan: Plan) -> Ints:
        """Return so many units, beside those that must be kept, in the order of the table."""
        return np.sort(leading(self.order, plan.n_fixed, plan.n_fixed + n_units))

    def for_race(self, plan: Plan) -> Ints:
        # The race's test rows took part in these tests. They would flatter a unit that was only lucky, so
        # such units come in only to give a choice of the size that was asked for.
        return self.first(max(min(self.n_sure, MOST_RANKED_COLUMNS), 2 * (plan.k or 0), 1), plan)


@dataclass(frozen=True, eq=False)
class Contest:
    """A choice that is ready to be made, here or on a worker."""

    problem: Problem
    plan: Plan
    shortlist: Shortlist | None = None
    units: Ints | None = None
    """If the problem has been narrowed, the numbers that its units had before."""

    @classmethod
    def of(cls, problem: Problem, plan: Plan, shortlist: Shortlist | None) -> "Contest":
        if shortlist is None or _lean_method(plan.method):
            return cls(problem, plan)
        racing, units = plan.method == "auto", None
        if problem.data.n_columns > MOST_RANKED_COLUMNS:
            units = (
                shortlist.for_race(plan)
                if racing
                else shortlist.first(max(MOST_RANKED_COLUMNS, plan.k or 0), plan)
            )
            problem = problem.take(units=units)
        sample = sample_rows(
            problem.data, shortlist.race_rows if racing else SAMPLED_ROWS, problem.splitter.seed
        )
        return cls(problem.on(sample), plan, shortlist, units)

    @classmethod
    def on_all_rows(cls, problem: Problem, plan: Plan, census: Census | None) -> "Contest":
        return cls.of(problem, plan, None if _lean_method(plan.method) else Shortlist.of(problem, census))

    def decide(self, clock: Clock) -> Choice:
        choice = choose(self.problem, self.plan, clock)
        if self.shortlist is None:
            return choice
        if self.units is not None:
            return _widened(choice, self.units, self.shortlist)
        return self._or_by_tests(choice, self.shortlist, clock)

    def _or_by_tests(self, choice: Choice, shortlist: Shortlist, clock: Clock) -> Choice:
        """Only all rows can tell a weak column from noise, but the sample sees more kinds of signal."""
        problem, plan = self.problem, self.plan
        sure, chosen = set(shortlist.order[: shortlist.n_sure].tolist()), set(choice.units)
        settled = sure <= chosen or chosen <= sure | set(range(plan.n_fixed))
        if plan.method != "auto" or plan.k is None or settled or clock.expired():
            return choice
        units = shortlist.first(max(shortlist.n_sure, plan.k - plan.n_fixed), plan)
        rival = _widened(choose(problem.take(units=units), plan, clock.quiet()), units, shortlist)
        both = np.union1d(choice.units, rival.units)
        try:
            judge = stand_in(plan.model, problem.take(units=both).encoded())
        except TooFewRows:
            return choice
        own, other = (judge.loss(both.searchsorted(each.units).tolist()) for each in (choice, rival))
        return choice if own < other - _CLEAR_GAIN * judge.problem.null_loss else rival


def decide_on_cluster(contests: Iterable[Contest], seconds: float) -> Iterator[Choice]:
    """Send each contest to a worker, with its own cells alone and so many seconds."""
    light = (
        replace(each, problem=replace(each.problem, data=each.problem.data.detached())) for each in contests
    )
    return scatter(partial(_decide_within, seconds), light, cluster(), ordered=True)


def _decide_within(seconds: float, contest: Contest) -> Choice:
    return contest.decide(Clock(time.monotonic() + seconds))


def _widened(choice: Choice, units: Ints, shortlist: Shortlist) -> Choice:
    return replace(
        choice,
        units=units[choice.units].tolist(),
        order=best_first(-1.0 * shortlist.order.argsort(), picks=units[choice.order]),
        leader_units=tuple(units[list(choice.leader_units)].tolist()),
    )


def _lean_method(method: object) -> Selector | None:
    """Return the method that was asked for, if it can take a whole table of any size."""
    selector = registry()[method]() if isinstance(method, str) and method in registry() else method
    return selector if isinstance(selector, Selector) and selector.method.stays_sparse else None


def without_target(prepared: Prepared, method: object, k: int | None, seed: int) -> Prepared:
    """Leave a large table as many columns as can be rebuilt from each other."""
    data, n_fixed = prepared.candidates, prepared.n_fixed
    if data.task != "unsupervised" or not is_large(data.n_rows, data.n_columns, data.memory):
        return prepared
    lean = _lean_method(method)
    order = lean.rank(data).order if lean else varied_first(data, seed)
    owners = np.repeat(np.arange(len(prepared.units)), list(map(len, prepared.units)))[order]
    units = np.array(list(dict.fromkeys(owners.tolist())))
    kept = sorted(leading(units, n_fixed, n_fixed + max(MOST_RANKED_COLUMNS, k or 0)))
    how = f"that lead by {lean.method.title}" if lean else "drawn at random, the more varied more often"
    note = f"Of {data.n_columns:,} columns, only {len(kept):,} {how} were chosen from and rebuilt."
    return replace(
        prepared, units=tuple(prepared.units[unit] for unit in kept), notes=(*prepared.notes, note)
    )


def in_words(data: Dataset, contest: Contest) -> list[str]:
    """Say what the dear steps did not see."""
    if contest.units is not None:
        return [
            f"Cheap tests on all rows, of each column alone and beside the strongest few, shortlisted "
            f"{contest.problem.data.n_columns:,} of {data.n_columns:,} columns for the choice."
        ]
    if contest.plan.method == "auto" and data.n_columns > max(MOST_RANKED_COLUMNS, contest.plan.k or 0):
        how = "a seeded draw" if data.task == "unsupervised" else "cheap tests"
        return [f"For each fold of the race, {how} shortlisted {MOST_RANKED_COLUMNS:,} columns."]
    return []
