"""`compare`: the methods side by side, each scored on rows that it never saw."""

import math
import time as timer
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from featpick.api import explain
from featpick.api.result import FORMAT, as_json
from featpick.api.score import defined, predict_all_columns, score_subsets
from featpick.api.steps import Options, Run
from featpick.arrays import Floats
from featpick.clock import Clock, Progress
from featpick.data.dataset import Dataset
from featpick.data.naming import outcomes_of
from featpick.data.space import Groups
from featpick.errors import InputError
from featpick.execution import count_workers
from featpick.rendering import Renderable
from featpick.search.pipeline import Search
from featpick.search.single import check_method
from featpick.search.size import racing_size
from featpick.selectors.base import Selector
from featpick.selectors.registry import registry
from featpick.validation.intervals import HeldOut
from featpick.validation.nested import OuterFolds
from featpick.validation.stability import stability


@dataclass(frozen=True)
class Entry:
    """One method's row in a `Comparison`.

    Attributes
    ----------
    method, title : str
        The method's key and its name.
    score : float or None
        Its score on held-out rows.
    interval : tuple of float or None
        The 90% interval of the score.
    size : float or None
        The mean number of columns kept.
    seconds : float or None
        The time of one selection.
    stability : float or None
        How well the folds' subsets agree.
    ties : bool
        Whether the 90% interval of its paired difference from the best method holds 0.
    failure : str or None
        Why it has no score.
    cost : float or None
        With ``costs``, the mean cost of the columns kept.
    """

    method: str
    title: str
    score: float | None = None
    interval: tuple[float, float] | None = None
    size: float | None = None
    seconds: float | None = None
    stability: float | None = None
    ties: bool = False
    failure: str | None = None
    cost: float | None = None


@dataclass(frozen=True, eq=False)
class Comparison(Renderable):
    """The answer of `compare`: the methods, best first.

    The best of many scores is a little too high. For a fair estimate, use `select`.

    Attributes
    ----------
    entries : tuple of Entry
        Each method's score, interval, size, time and stability.
    metric, model, task : str
        What was scored, with which kind of model, and for which task.
    all_columns, chance, covariates_alone : float or None
        The baselines, as in `Score`.
    scale : str
        Whether the "original" target was scored, or its "log" or "rank".
    positive : str or None
        The class that the metric looks for, if that makes a difference.
    rows, n_columns : int
        The shape of the table.
    split : str
        How rows were held out, in words.
    set_aside : dict of str to str
        The reason for each column that was no candidate.
    questions : tuple of str
        What only you can settle, such as whether a very strong column is a leak.
    notes : tuple of str
        How the table was treated, and what was assumed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import compare
    >>> found = compare(*load_iris(return_X_y=True), methods=["f_test"], k=2, model="naive_bayes")
    >>> found.metric, found.entries[0].size
    ('balanced_accuracy', 2.0)
    """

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
    covariates_alone: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | as_json(self)


def compare(
    X: Any,
    y: Any = None,
    *,
    event: Any = None,
    methods: Sequence[Any] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    progress: Progress | None = None,
    stop: Event | None = None,
    **options: Any,
) -> Comparison:
    """Score several methods on the same folds, with the selection inside each fold.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        The table, as for `select`.
    y : array, str, list of str or None, default None
        The target, or the name of its column, as for `select`.
    event : array of shape (n_rows,), str or None, default None
        For survival, whether the event happened at the time ``y``.
    methods : sequence of str or selector, or None, default None
        Keys, selectors, "auto" (the race) or "paper". By default it compares the race, every method that is
        made for the task, and a random subset.
    groups, time, sample_weight : array of shape (n_rows,), str or None, default None
        Each row's subject, place in time and weight, as for `select`.
    progress : callable or None, default None
        Called with what is being done, the share of the work that is finished, and the seconds forecast.
    stop : threading.Event or None, default None
        Once it is set, the methods that were scored so far are returned.
    **options
        Any parameter of `AutoSelector` but ``method``. All methods keep ``k`` columns: by default a
        selector's own ``k``, or about the square root of the number of columns. ``k="auto"`` leaves the size
        to each method's own stopping rule. With ``max_cost``, a method buys columns in its own order until
        the budget is spent.

    Returns
    -------
    Comparison
        The methods, best first.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featpick import compare
    >>> found = compare(*load_wine(return_X_y=True), methods=["random_subset", "cfs"], k=3, model="linear")
    >>> [entry.method for entry in found.entries]
    ['cfs', 'random_subset']
    """
    if "method" in options:
        raise InputError("compare takes a list: pass methods=, not method=.")
    with Run.start(Options(**options), progress, stop) as run:
        prepared = run.prepare_for_search(X, outcomes_of(X, y, event), groups, time, sample_weight)
        problem, search = run.pose(prepared)
        folds, listed = OuterFolds(problem, search.model.most_scored_rows), _listed(methods, problem.data)
        trials: list[_Trial] = []
        for done, method in enumerate(listed):
            run.clock.report(f"Scoring {_entry(method).title}", done / len(listed))
            is_sized = getattr(method, "k", None) is not None or run.options.max_cost is not None
            usual = None if is_sized else racing_size(problem.space)
            own = replace(search, method=method, k=search.k if "k" in options else usual)
            trial, best = None, max((each.score for each in trials), default=-math.inf)
            if not (done and run.clock.expired()):
                trial = run.clock.attempt(_try, folds, own, prepared.covariates, best, run.clock.quiet())
            trials.append(
                trial or _Trial(replace(_entry(method), failure="There was no time left to run it."))
            )
        of_all = run.clock.attempt(predict_all_columns, folds, search.model, run.clock)
        adjusted = [prepared.covariates] * len(folds.splits) if prepared.covariates else []
        alone = run.clock.attempt(score_subsets, folds, search.model, adjusted, run.clock)
        entries, chance = _rank(folds.held_out, trials)
    return Comparison(
        entries,
        problem.metric.name,
        None if of_all is None else defined(folds.held_out.score(of_all)),
        chance,
        search.model.name,
        prepared.n_rows,
        prepared.data.n_columns,
        prepared.data.task,
        explain.split_in_words(folds),
        prepared.reasons,
        tuple(question.text for question in prepared.questions),
        (*prepared.notes, *explain.scale_notes(problem), *explain.baseline_notes(problem)),
        folds.scored.data.target.scale,
        problem.metric.positive,
        alone,
    )


def _listed(methods: Sequence[Any] | None, data: Dataset) -> list[Any]:
    if methods is None:
        records = (selector.method for selector in registry().values())
        suited = [
            each.key for each in records if each.uses_target == data.supervised and data.task in each.tasks
        ]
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
    return Entry(method, explain.method_title(method))


class _Trial(NamedTuple):
    """A method's result. Its predictions are not kept, since with many classes they are large."""

    entry: Entry
    score: float = -math.inf
    resampled: Floats = np.empty(0)
    chance: float = math.nan
    """Found only if the method was the best so far."""


def _try(folds: OuterFolds, search: Search, covariates: Groups, best: float, clock: Clock) -> _Trial | None:
    entry, n_folds, started = _entry(search.method), len(folds.splits), timer.perf_counter()
    try:
        subsets = [each.groups for each in copy(folds).repeat(search, clock.share(0.3), every_fold=True)]
    except Exception as error:  # One method's fault must not cost the user the others.
        return _Trial(replace(entry, failure=str(error) or type(error).__name__))
    if len(subsets) < n_folds:
        return None
    free = [[group for group in subset if group not in covariates] for subset in subsets]
    space, n_threads = folds.problem.space, min(n_folds, count_workers(None))
    entry = replace(
        entry,
        size=float(np.mean([len(space.columns_of(subset)) for subset in free])),
        seconds=(timer.perf_counter() - started) / math.ceil(n_folds / n_threads),
        cost=None if space.costs is None else float(np.mean([space.cost_of(subset) for subset in subsets])),
        stability=stability(free, len(space) - len(covariates)),
    )
    held_out, found = folds.held_out, folds.predict(subsets, folds.preferred(search.model, subsets))
    assert found is not None
    score = held_out.score(found)
    return _Trial(
        entry, score, held_out.resampled(found), math.nan if score <= best else held_out.chance(found)
    )


def _rank(held_out: HeldOut, trials: list[_Trial]) -> tuple[tuple[Entry, ...], float | None]:
    scored = sorted((each for each in trials if not each.entry.failure), key=lambda each: -each.score)
    entries = []
    for entry, score, samples, _ in scored:
        ties = scored[0].score - score <= held_out.reach(held_out.error(scored[0].resampled - samples))
        interval = held_out.interval(score, held_out.error(samples)) if defined(score) is not None else None
        entries.append(replace(entry, score=defined(score), interval=interval, ties=ties))
    chance = defined(scored[0].chance) if scored else None
    return (*entries, *(each.entry for each in trials if each.entry.failure)), chance
