"""`select`: the choice, and an honest estimate of its worth."""

import time as timer
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from featpick.api import explain
from featpick.api.columns import column_table
from featpick.api.contributions import contributions, directions
from featpick.api.result import Result
from featpick.api.risk_groups import risk_groups
from featpick.api.score import Score, score_selection, score_subsets
from featpick.api.second_table import SecondTable
from featpick.api.selector import AutoSelector
from featpick.api.steps import Run
from featpick.clock import Clock, Progress
from featpick.data.naming import outcomes_of
from featpick.data.outcomes import by_name, column_labels
from featpick.data.sampling import sample_rows
from featpick.data.space import Groups
from featpick.errors import Message
from featpick.findings import ABOUT_THE_SPLIT, Finding
from featpick.measures.profile import profile_of
from featpick.measures.result import Profile
from featpick.models.registry import families
from featpick.prepare import Prepared
from featpick.search.forecast import profile_seconds, select_seconds
from featpick.search.hurried import search_in_time
from featpick.validation.intervals import SIGNIFICANCE
from featpick.validation.metrics import positive_class_of
from featpick.validation.nested import OuterFolds
from featpick.validation.problem import Problem
from featpick.validation.stability import stability

_FEWEST_PROFILED, _FEWEST_PROFILED_COLUMNS = 200, 2000


def select(
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    event: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    progress: Progress | None = None,
    stop: Event | None = None,
    **options: Any,
) -> Result:
    """Choose columns, and estimate what a model on them will score on new rows.

    The choice is that of `AutoSelector`. For the estimate, the whole choice is repeated inside outer folds,
    and a scikit-learn model is scored on the rows that each fold held out.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        A NumPy array, a SciPy sparse matrix, a pandas, polars or Arrow table, or an AnnData object. Text,
        dates and missing cells need no encoding. A large polars LazyFrame or Dask frame is read in pieces,
        and its target must be given by name.
    y : array, str, list of str or None, default None
        The target, or the name of its column. Without one, columns are judged by how well they rebuild the
        others. Several targets, all labels or all numbers, are a two-dimensional array or a list of names. A
        survival outcome is a structured array of a boolean and a time, or the time with ``event``.
    test : (X, y), frame or None, default None
        A second table, which takes no part in the choice. The choice is scored on it once, beside all
        columns. A table that comes without ``y`` must hold the target's column.
    event : array of shape (n_rows,), str or None, default None
        For survival: 1 or true where the event happened at the time ``y``, and 0 or false where the row is
        censored.
    groups : array of shape (n_rows,), str or None, default None
        Each row's subject, or the name of that column. No group is on both sides of a split.
    time : array of shape (n_rows,), str or None, default None
        Each row's place in time, or the name of that column. Training rows come before test rows.
    sample_weight : array of shape (n_rows,), str or None, default None
        Each row's weight, or the name of that column.
    progress : callable or None, default None
        Called with what is being done, the share of the work that is finished, and the seconds forecast.
    stop : threading.Event or None, default None
        Once it is set, the best answer so far is returned.
    **options
        Any parameter of `AutoSelector`, such as ``k``, ``model``, ``covariates`` or ``costs``.

    Returns
    -------
    Result
        The kept columns, their score, and the reason for each column's status.

    See Also
    --------
    discover : Find the columns that matter, at a stated false discovery rate.

    References
    ----------
    Ambroise and McLachlan (2002). Selection bias in gene extraction on the basis of microarray
    gene-expression data. PNAS 99(10).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import select
    >>> iris = load_iris(as_frame=True).frame
    >>> result = select(iris, "target", k=1, model="linear")
    >>> result.selected[0][:5], result.signal, result.score.metric
    ('petal', True, 'balanced_accuracy')
    """
    started, selector = timer.perf_counter(), AutoSelector(**options)
    y = outcomes_of(X, y, event)
    targets, event_name = column_labels(y)
    with Run.start(selector._options(), progress, stop) as run:
        prepared = run.prepare_for_search(X, y, groups, time, sample_weight)
        problem, search = run.pose(prepared)
        folds = OuterFolds(problem, search.model.most_scored_rows)
        second = None if test is None else SecondTable(test, by_name(y), run, folds, sample_weight)
        clock = run.clock.expecting(min(select_seconds(folds, search), selector.time_budget or np.inf))

        profile = _profile(prepared, problem, clock)
        reduced = search.reduce(problem)
        selection, search = search_in_time(search, reduced, clock.share(0.25, (0.03, 0.2)))
        chosen, covariates = selection.groups, prepared.covariates
        selector._fitted(prepared, reduced, selection, y)

        # The user asked for the test table by name, so under a budget it comes before the folds.
        is_due = not clock.stopped.is_set()
        tested = clock.attempt(second.score, search.model, chosen, prepared) if second and is_due else None
        test_score, shifts = tested or (None, [explain.UNTESTED] * (second is not None))
        repeats = folds.repeat(search.for_folds(), clock.share(0.55, (0.2, 0.8)))
        subsets = [each.groups for each in repeats]
        if clock.cut_short.is_set() and problem.space.costs is None:
            # The folds had less time to settle their sizes, and the score must be of the size delivered.
            subsets = [problem.space.leading(each.order, len(chosen)) for each in repeats]
        scoring = clock.share(0.8, (0.8, 1))
        score, predictions = score_selection(folds, search.model, subsets, chosen, covariates, scoring)
        subsets = subsets[: len(folds.splits)]
        by_risk = () if predictions is None else risk_groups(folds.held_out, predictions)
        signal = None if score.p_value is None else score.p_value < SIGNIFICANCE
        score, questions = _with_other_split(score, signal, run, prepared)
        scored_by, worth = search.proxied_by or families().get(score.model or ""), None
        if signal and scored_by:
            worth = clock.attempt(contributions, folds, scored_by, subsets, chosen, clock.share(0.8))
        positive = positive_class_of(problem.data, selector.positive)
        ways = directions(problem, chosen, covariates, positive)
        columns = column_table(prepared, chosen, subsets, signal, folds, worth or {}, ways)

    def names(groups: Groups) -> tuple[str, ...]:
        return tuple(prepared.data.names[j] for j in prepared.space.columns_of(groups))

    def picked(groups: Groups, others: Groups = covariates) -> tuple[str, ...]:
        return () if signal is False else names([group for group in groups if group not in others])

    leaders, free = (
        next(iter(selection.finalists), chosen),
        [np.setdiff1d(each, covariates).tolist() for each in subsets],
    )
    effort = explain.effort_notes(prepared.n_rows, profile.n_rows, selection.n_rows, score, clock)
    if profile.n_features < problem.data.n_columns:
        effort.insert(0, f"The profile rests on a sample of {profile.n_features:,} columns.")
    return Result(
        selected=list(picked(chosen)),
        signal=signal,
        score=score,
        selector=selector,
        columns=columns,
        rows=prepared.n_rows,
        task=prepared.data.task,
        task_reason=prepared.data.target.reason,
        target=targets[0] if len(targets) == 1 else None,
        targets=targets,
        event=event_name,
        risk_groups=by_risk,
        classes=_class_counts(prepared),
        positive=None if positive is None else str(problem.data.target.classes[positive]),
        profile=profile,
        method=selection.method,
        method_title=explain.method_title(selection.method),
        method_reason=explain.method_reason(selection, search.model),
        race=explain.standings(selection),
        added=picked(chosen, leaders),
        removed=picked(leaders, chosen),
        curve=selection.curve,
        cost=None if signal is False else selector.cost_,
        max_cost=None if selector.max_cost is None else float(selector.max_cost),
        total_cost=None if problem.space.costs is None else problem.space.cost_of(problem.space.groups),
        cost_curve=selection.cost_curve,
        margin=explain.margin_in_units(search.margin, problem),
        stability=stability(free, len(problem.space) - len(covariates)),
        split=explain.split_in_words(folds),
        questions=questions,
        notes=(
            *selector.notes_,
            *explain.baseline_notes(problem),
            *explain.split_notes(folds),
            *explain.estimator_notes(prepared.data, search.model),
            *effort,
            *shifts,
        ),
        seconds=timer.perf_counter() - started,
        data=prepared.data,
        all_rows=None if prepared.census is None else prepared.census.columns(),
        test_score=test_score,
        covariates=prepared.covariate_names,
        forced=names([group for group in problem.space.forced if group not in covariates]),
        companions=prepared.companions,
    )


def _profile(prepared: Prepared, problem: Problem, clock: Clock) -> Profile:
    clock.report("Measuring the table", 0)
    data = problem.data.restored()
    share = min(1, 0.1 * clock.remaining / profile_seconds(data))
    sample = sample_rows(data, max(_FEWEST_PROFILED, int(share * data.n_rows)), problem.seed)
    measure = partial(profile_of, random_state=problem.seed, census=prepared.census)
    is_affordable = profile_seconds(sample) < 0.3 * clock.remaining
    if is_affordable and (found := clock.share(0.15).attempt(measure, sample)):
        return found
    columns = np.random.default_rng(problem.seed).permutation(data.n_columns)[:_FEWEST_PROFILED_COLUMNS]
    return measure(sample_rows(data, _FEWEST_PROFILED, problem.seed).take(columns=np.sort(columns)))


def _with_other_split(
    score: Score, signal: bool | None, run: Run, prepared: Prepared
) -> tuple[Score, tuple[str, ...]]:
    """Where the rows may or may not be related, score the other answer too, and say so in the question."""
    questions: list[str] = []
    is_lost = signal is False and prepared.is_split_by_order
    for question in (*prepared.questions, *[Finding("may_be_independent")] * is_lost):
        questions.append(question.text)
        is_doubt = question.kind in ABOUT_THE_SPLIT and score.selected is not None
        if is_doubt and (other := run.clock.attempt(_score_otherwise, run, prepared, question)) is not None:
            questions[-1] = Message(
                question.text, f" The score would then be {other:.3f}, not {score.selected:.3f}."
            )
            score = replace(score, other_split=other)
    return score, tuple(questions)


def _score_otherwise(run: Run, prepared: Prepared, doubt: Finding) -> float | None:
    other, clock = prepared.if_settled_otherwise(doubt), run.clock.quiet()
    if not len(other.space) or clock.expired():
        return None
    problem, search = run.pose(other)
    folds = OuterFolds(problem, search.model.most_scored_rows)
    return score_subsets(
        folds,
        search.model,
        [each.groups for each in folds.repeat(search.for_folds(), clock.share(0.6))],
        clock,
    )


def _class_counts(prepared: Prepared) -> dict[str, int]:
    data, census = prepared.data, prepared.census
    if not data.n_classes:
        return {}
    counts = np.bincount(data.y, minlength=data.n_classes) if census is None else census.class_counts(data)
    return dict(zip(map(str, data.target.classes), counts.tolist(), strict=True))
