"""`compare`: the methods side by side, each scored on rows that it never saw."""

import time as timer
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

import numpy as np

from featpick.api.explain import split_in_words
from featpick.api.result import FORMAT, as_json, defined
from featpick.api.selector import AutoSelector, scale_in_words
from featpick.api.verify import Verifier
from featpick.arrays import Floats
from featpick.clock import Clock, Progress
from featpick.errors import InputError
from featpick.execution import cluster
from featpick.rendering import Renderable
from featpick.search.choose import racing_size
from featpick.search.plan import Plan
from featpick.search.single import check_method
from featpick.selectors.base import Selector
from featpick.selectors.registry import registry
from featpick.validation.stability import stability

_TITLES = {"auto": "race and refine", "paper": "the first paper's rule"}


@dataclass(frozen=True)
class Entry:
    """One method's row. Without a score, ``failure`` says why."""

    method: str
    title: str
    score: float | None = None
    interval: tuple[float, float] | None = None
    size: float | None = None
    """The mean number of columns kept."""
    seconds: float | None = None
    """For one selection."""
    stability: float | None = None
    ties: bool = False
    """Whether its paired difference from the best method is within the 90% interval of none."""
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class Comparison(Renderable):
    """The methods, best first. The best of many scores is a little too high: `select` gives a fair one."""

    entries: tuple[Entry, ...]
    metric: str
    all_columns: float | None
    chance: float | None
    model: str
    rows: int
    n_columns: int
    task: str
    split: str
    set_aside: dict[str, str] = field(default_factory=dict)
    questions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    scale: str = "original"
    positive: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | as_json(self)


def compare(
    X: Any,
    y: Any = None,
    *,
    methods: Sequence[Any] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    progress: Progress | None = None,
    stop: Event | None = None,
    **options: Any,
) -> Comparison:
    """Score several methods on the same folds, with selection inside each.

    Parameters
    ----------
    methods : sequence of str or Selector, or None
        Registry keys, selectors, "auto" (the race) or "paper". By default the race and every method made
        for the task.
    **options
        Those of `AutoSelector`. All methods keep ``k`` columns, by default a selector's own ``k``
        or about the root of their number; ``k="auto"`` leaves the size to each method's own stop.

    The other parameters are those of `select`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> found = compare(*load_wine(return_X_y=True), methods=["random_subset", "cfs"], k=3, model="linear")
    >>> [entry.method for entry in found.entries]
    ['cfs', 'random_subset']
    """
    if "method" in options:
        raise InputError("compare takes a list: pass methods=, not method=.")
    selector = AutoSelector(**options)
    clock = Clock.start(selector.time_budget, progress, stop)
    with selector.resources():
        prepared = selector.prepare(X, y, groups, time, sample_weight)
        prepared.require_candidates()
        problem, plan = selector.pose(prepared)
        if "k" not in options:
            plan = replace(plan, k=racing_size(problem.n_units, plan.n_fixed))
        listed = _listed(methods, problem.data.task)
        verifier = Verifier(problem, plan.model, prepared.census)
        trials = []
        for done, method in enumerate(listed):
            clock.report(f"Scoring {_entry(method).title}", done / len(listed))
            has_own_size = "k" not in options and getattr(method, "k", None) is not None
            own = replace(plan, method=method, k=None if has_own_size else plan.k)
            trials.append(_try(verifier, own, clock.quiet(), first=not done))
        everything = verifier.everything(plan)
        baseline = (
            None if clock.expired() else verifier.predict(everything, verifier.kinds(everything), clock)
        )
        entries, chance = _rank(verifier, trials)
    data = prepared.data
    return Comparison(
        entries,
        problem.metric.name,
        None if baseline is None else defined(verifier.held_out.score(baseline)),
        chance,
        plan.model if isinstance(plan.model, str) else type(plan.model).__name__,
        prepared.n_rows,
        data.n_columns,
        data.task,
        split_in_words(verifier),
        prepared.reasons,
        tuple(question.text for question in prepared.questions),
        (*prepared.notes, *scale_in_words(problem), *verifier.notes),
        verifier.scored.data.target.scale,
        problem.metric.positive,
    )


def _listed(methods: Sequence[Any] | None, task: str) -> list[Any]:
    if methods is None:
        made_for = [
            key for key, cls in registry().items() if cls.method.uses_target == (task != "unsupervised")
        ]
        suited = [key for key in made_for if task in registry()[key].method.tasks]
        return list(dict.fromkeys(["auto", *suited, "random_subset"]))
    listed = [methods] if isinstance(methods, str | Selector) else list(methods)
    if not listed:
        raise InputError("There is no method to compare.")
    for method in listed:
        check_method(method)
    return listed


def _entry(method: Any) -> Entry:
    if not isinstance(method, str):
        return Entry(method.method.key, repr(method))
    return Entry(method, _TITLES.get(method) or registry()[method].method.title)


def _try(verifier: Verifier, plan: Plan, clock: Clock, first: bool) -> tuple[Entry, Floats | None]:
    entry, n_folds = _entry(plan.method), len(verifier.splits)
    if not first and clock.expired():
        return replace(entry, failure="There was no time left to run it."), None
    subsets, started = [], timer.perf_counter()
    try:
        if cluster() is not None:
            subsets = list(verifier.on_workers(plan, clock.share(0.3)))
        for fold in range(len(subsets), n_folds):
            subsets.append(verifier.contest(fold, plan).decide(clock.share(0.3 / (n_folds - fold))).units)
    except Exception as error:  # One method's fault must not cost the user the others.
        return replace(entry, failure=str(error) or type(error).__name__), None
    seconds = (timer.perf_counter() - started) / n_folds
    size = float(np.mean([len(verifier.problem.columns_of(subset)) for subset in subsets]))
    steadiness = stability([np.array(subset) for subset in subsets], verifier.problem.n_units)
    predictions = verifier.predict(subsets, verifier.kinds(subsets))
    return replace(entry, size=size, seconds=seconds, stability=steadiness), predictions


def _rank(
    verifier: Verifier, trials: list[tuple[Entry, Floats | None]]
) -> tuple[tuple[Entry, ...], float | None]:
    held_out = verifier.held_out
    scored = [(held_out.score(found), entry, found) for entry, found in trials if found is not None]
    scored.sort(key=lambda trial: -trial[0])
    resampled = [held_out.resampled(found) for _, _, found in scored]
    entries = []
    for (score, entry, _), samples in zip(scored, resampled, strict=True):
        ties = scored[0][0] - score <= held_out.reach(held_out.error(resampled[0] - samples))
        interval = held_out.interval(score, held_out.error(samples)) if defined(score) is not None else None
        entries.append(replace(entry, score=defined(score), interval=interval, ties=ties))
    chance = defined(held_out.against_chance(scored[0][2], 0)[0]) if scored else None
    return (*entries, *(entry for entry, found in trials if found is None)), chance
