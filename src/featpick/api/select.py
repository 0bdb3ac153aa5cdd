"""`select`: the choice, and an honest estimate of its worth."""

import time as timer
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from featpick.api.explain import column_table, method_reason, split_in_words, standings
from featpick.api.forecast import profile_seconds, run_seconds
from featpick.api.result import Result, Score, defined
from featpick.api.selector import AutoSelector
from featpick.api.verify import Subset, Verifier
from featpick.clock import Clock, Progress
from featpick.data.dataset import Dataset
from featpick.data.sampling import sample_rows
from featpick.measures.profile import profile_of
from featpick.measures.result import Profile
from featpick.screening import Question
from featpick.screening.prepare import Prepared
from featpick.search.plan import Choice, Plan
from featpick.search.shortlist import Contest
from featpick.selectors.registry import registry
from featpick.validation.intervals import SIGNIFICANCE
from featpick.validation.metrics import SPEARMAN
from featpick.validation.stability import stability


def select(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    progress: Progress | None = None,
    stop: Event | None = None,
    **options: Any,
) -> Result:
    """Choose columns as `AutoSelector` does, and estimate what a model on them will score on new rows.

    The whole choice is repeated inside outer folds, and a scikit-learn model is scored on the rows that
    each fold held out. That costs about six times as much as `AutoSelector.fit`.

    Parameters
    ----------
    X : array, sparse matrix, or pandas, polars or Arrow table of shape (n_rows, n_columns)
        A large polars LazyFrame or Dask frame is read in pieces; its target must then be given by name.
    y : array of shape (n_rows,), str or None
        The target, or the name of its column. Without one, columns are judged by how well they rebuild
        the others.
    groups, time, sample_weight : array of shape (n_rows,), str or None
        See `AutoSelector.fit`.
    progress : callable or None
        Called with what is being done, the share of the work behind, and the seconds forecast.
    stop : threading.Event or None
        Once it is set, the best answer so far is returned.
    **options
        Those of `AutoSelector`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).frame
    >>> result = select(iris, "target", k=1, model="linear")
    >>> result.selected[0][:5], result.signal, result.score.metric
    ('petal', True, 'balanced_accuracy')
    """
    started, selector = timer.perf_counter(), AutoSelector(**options)
    clock = Clock.start(selector.time_budget, progress, stop)
    with selector.resources():
        prepared = selector.prepare(X, y, groups, time, sample_weight)
        prepared.require_candidates()
        problem, plan = selector.pose(prepared)
        verifier = Verifier(problem, plan.model, prepared.census)
        forecast = run_seconds(problem, plan, verifier.problem.data, len(verifier.splits))
        clock = replace(clock, forecast=min(forecast, selector.time_budget or forecast))
        clock.report("Measuring the table", 0)
        profile = _profile(prepared, problem.data.restored(), problem.splitter.seed, clock)
        contest = Contest.on_all_rows(problem, plan, prepared.census)
        choice = contest.decide(clock.share(0.25, (0.03, 0.2)))
        subsets = verifier.repeat(plan, clock.share(0.55, (0.2, 0.8)))
        steadiness = stability([np.array(subset) for subset in subsets], problem.n_units)
        score = _score(verifier, subsets, steadiness, plan, choice, clock.share(0.9, (0.8, 1)))
        signal = None if score.p_value is None else score.p_value < SIGNIFICANCE
        columns = column_table(prepared, choice, subsets, signal, verifier)
        selector.adopt(prepared, contest, choice, y)
        if prepared.doubt is not None and score.selected is not None:
            score = replace(score, other_split=_score_the_other_way(selector, prepared, clock.quiet()))
    data, target = prepared.data, y if isinstance(y, str) else getattr(y, "name", None)

    def names(units: Subset) -> tuple[str, ...]:
        return () if signal is False else tuple(data.names[j] for j in prepared.columns_of(units))

    leader = list(choice.leader_units or choice.units)
    return Result(
        selected=list(names(choice.units)),
        signal=signal,
        score=score,
        selector=selector,
        columns=columns,
        rows=prepared.n_rows,
        task=data.task,
        task_reason=data.target.reason,
        target=None if target in (None, "") else str(target),
        classes=class_counts(prepared),
        profile=profile,
        method=choice.method,
        method_title=registry()[choice.method].method.title if choice.method in registry() else choice.method,
        method_reason=method_reason(choice, plan),
        race=standings(choice.lanes, problem.null_loss),
        added=names([unit for unit in choice.units if unit not in leader]),
        removed=names([unit for unit in leader if unit not in choice.units]),
        curve=choice.curve,
        margin=plan.margin,
        stability=steadiness,
        split=split_in_words(verifier),
        questions=tuple(_with_both_scores(question, prepared, score) for question in prepared.questions),
        notes=(
            *selector.notes_,
            *verifier.notes,
            *_notes_on_effort(prepared.n_rows, profile, choice, score, clock),
        ),
        seconds=timer.perf_counter() - started,
        data=data,
        all_rows=None if prepared.census is None else prepared.census.columns(),
    )


def _score_the_other_way(selector: AutoSelector, prepared: Prepared, clock: Clock) -> float | None:
    other = prepared.the_other_way()
    if not other.units or clock.expired():
        return None
    problem, plan = selector.pose(other)
    verifier = Verifier(problem, plan.model, other.census)
    subsets = verifier.repeat(plan, clock.share(0.6))
    predictions = verifier.predict(subsets, verifier.kinds(subsets), clock) if subsets else None
    return None if predictions is None else defined(verifier.held_out.score(predictions))


def _with_both_scores(question: Question, prepared: Prepared, score: Score) -> str:
    if question is not prepared.questions[-1] or score.other_split is None:
        return question.text
    return f"{question.text} The score would then be {score.other_split:.3f}, not {score.selected:.3f}."


def class_counts(prepared: Prepared) -> dict[str, int]:
    data, census = prepared.data, prepared.census
    if not data.n_classes:
        return {}
    counts = np.bincount(data.y, minlength=data.n_classes) if census is None else census.class_counts(data)
    return dict(zip(map(str, data.target.classes), counts.tolist(), strict=True))


def _profile(prepared: Prepared, data: Dataset, seed: int, clock: Clock) -> Profile:
    share = min(1, 0.1 * clock.remaining / profile_seconds(data))
    sample = sample_rows(data, max(200, int(share * data.n_rows)), seed)
    return profile_of(sample, random_state=seed, census=prepared.census)


def _score(
    verifier: Verifier,
    subsets: list[Subset],
    steadiness: float | None,
    plan: Plan,
    choice: Choice,
    clock: Clock,
) -> Score:
    problem = verifier.whole
    if not subsets:
        return Score(problem.metric.name)
    clock.report("Scoring on unseen rows", 0)
    held_out, kinds = verifier.held_out, verifier.kinds(subsets)
    predictions = verifier.predict(subsets, kinds)
    assert predictions is not None
    selected, error = held_out.score(predictions), held_out.error(held_out.resampled(predictions))
    chance, p_value = held_out.against_chance(predictions, error)
    is_wild = problem.data.target.original is not None and problem.metric.in_original_units
    is_clustered = problem.data.groups is not None or problem.data.time is not None
    if is_wild or (problem.data.task == "regression" and is_clustered and selected > chance):
        by_rank = replace(
            held_out, metric=SPEARMAN
        )  # Or a few extreme rows, or groups, would decide the test.
        p_value = by_rank.against_chance(predictions, by_rank.error(by_rank.resampled(predictions)))[1]
    if problem.data.task == "unsupervised" and len(choice.units) == problem.n_units:
        p_value = None  # No column is left to rebuild.

    rng, free = np.random.default_rng(problem.splitter.seed), np.arange(plan.n_fixed, problem.n_units)
    everything = verifier.everything(plan)
    at_random = [
        [*range(plan.n_fixed), *rng.permutation(free)[: len(subset) - plan.n_fixed]] for subset in subsets
    ]
    baselines = []
    for done, baseline in enumerate((everything, at_random), 1):
        clock.report("Scoring on unseen rows", done / 3)
        # All columns get the kind of model that suits them, or selection would look better than it is.
        own_kinds = verifier.kinds(baseline) if baseline is everything and not clock.expired() else kinds
        found = verifier.predict(baseline, own_kinds, clock)
        baselines.append(None if found is None else defined(held_out.score(found)))

    kind = max(kinds, key=kinds.count)
    estimator = None
    if problem.data.task != "unsupervised":
        with config_context(print_changed_only=True):
            built = verifier.build(kind, problem.take(units=np.array(choice.units)))
            if kind == "trees":
                built.set_params(n_jobs=None)
            # scikit-learn's own text is cut short unless it is asked not to be.
            is_standard = type(built).__repr__ is BaseEstimator.__repr__
            estimator = " ".join((built.__repr__(N_CHAR_MAX=10_000) if is_standard else repr(built)).split())
    return Score(
        problem.metric.name,
        defined(selected),
        held_out.interval(selected, error, steadiness) if np.isfinite(selected + error) else None,
        baselines[0],
        baselines[1],
        defined(chance),
        p_value,
        kind if isinstance(kind, str) else "estimator",
        estimator,
        len(subsets),
        verifier.problem.data.n_rows,
        verifier.scored.data.target.scale,
        problem.metric.positive,
    )


def _notes_on_effort(n_rows: int, profile: Profile, choice: Choice, score: Score, clock: Clock) -> list[str]:
    samples = {"The profile": profile.n_rows, "The choice": choice.n_rows, "The score": score.rows}
    notes = [f"{what} rests on a sample of {n:,} rows." for what, n in samples.items() if 0 < n < n_rows]
    if clock.stopped.is_set():
        notes.append("The run was interrupted; this is the best answer so far.")
    elif clock.cut_short.is_set() or score.all_columns is None or score.random_subset is None:
        notes += ["The time budget cut the work short."] if np.isfinite(clock.deadline) else []
    if score.p_value is None and score.metric == "reconstruction_r2" and score.folds:
        notes.append("Every column is kept, so none is left to rebuild.")
    elif score.p_value is None:
        notes.append("The columns could not be tested against chance, and may be no better.")
    return notes
