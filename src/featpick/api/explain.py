"""A run in words: why the method led, how rows were split, and what was not looked at."""

import math
from dataclasses import dataclass

from featpick.api.score import Score
from featpick.clock import Clock
from featpick.data.dataset import Dataset
from featpick.data.sparse import MOST_RANKED_COLUMNS, is_large
from featpick.errors import Option
from featpick.findings import Caution
from featpick.models.family import ModelFamily
from featpick.phrases import capital, counted, listed
from featpick.prepare import Prepared
from featpick.search.hurried import HURRIED
from featpick.search.race import TIE, Contender
from featpick.search.reduce import BASELINE_COLUMNS
from featpick.search.selection import Selection
from featpick.selectors.registry import registry
from featpick.validation.nested import OuterFolds
from featpick.validation.problem import Problem

UNTESTED = Caution("The run ended before the test table was scored.")
CUT_SHORT = Caution("The time budget cut the work short.")
INTERRUPTED = Caution("The run was interrupted; this is the best answer so far.")

_TITLES = {"auto": "race and refine", "paper": "the first paper's rule"}


@dataclass(frozen=True)
class Standing:
    """One method's place in the race. Losses are shares of the null loss."""

    method: str
    title: str
    loss_behind: float | None
    """Its mean paired loss behind the leader."""
    interval: tuple[float, float] | None
    ties: bool
    folds: int
    """The folds that it ran; a clear loser is dropped early."""
    seconds: float
    failure: str | None


def method_title(key: str) -> str:
    return registry()[key].method.title if key in registry() else _TITLES.get(key, key)


def standings(selection: Selection) -> tuple[Standing, ...]:
    def standing(each: Contender) -> Standing:
        behind, reach = each.behind / selection.null_loss, TIE * each.error / selection.null_loss
        lag, bounds = (behind, (behind - reach, behind + reach)) if each.losses else (None, None)
        return Standing(
            each.candidate.key,
            _title(each),
            lag,
            bounds,
            each.ties,
            len(each.losses),
            each.seconds,
            each.failure,
        )

    return tuple(map(standing, selection.contenders))


def method_reason(selection: Selection, model: ModelFamily) -> str:
    if not selection.contenders:
        return selection.reason
    leader, *others = (each for each in selection.contenders if each.losses)
    scorer = model.name if model.is_users else model.title
    sentences = [f"It led a race of {len(selection.contenders)} methods, evaluated with {scorer}."]
    if ties := [_title(each) for each in others if each.ties]:
        verb = "ties" if len(ties) == 1 else "tie"
        sentences.append(f"{capital(listed(ties, len(ties)))} {verb} with it.")
    if losers := [each for each in others if not each.ties and each.behind > 0]:
        last = max(losers, key=lambda each: each.behind)
        sentences.append(f"{capital(_title(last))} did worst{_blind_spot(last, leader)}.")
    n_changed = len(set(selection.groups) - set(selection.finalists[0]))
    changed = f"replaced {n_changed} of its picks" if n_changed else "confirmed its picks"
    return " ".join(
        [*sentences, f"The leading methods' picks were then pooled and refined, which {changed}."]
    )


def _title(contender: Contender) -> str:
    return contender.candidate.selector.method.title


def _blind_spot(loser: Contender, leader: Contender) -> str:
    own, best = loser.candidate.selector.method, leader.candidate.selector.method
    if best.sees_redundancy and not own.sees_redundancy:
        return ": it cannot see that columns repeat each other"
    if best.sees_interactions and not own.sees_interactions:
        return ": it cannot see columns that matter only together"
    return ""


def split_in_words(folds: OuterFolds) -> str:
    data, splitter = folds.problem.data, folds.problem.splitter
    words = counted(len(folds.splits), "fold")
    if data.time is not None:
        words += ", each tested on later rows than it was trained on"
        words += f" with a gap of {splitter.gap} steps" if splitter.gap else ""
    return words + ("" if data.groups is None else ", with no group on both sides")


def split_notes(folds: OuterFolds) -> list[str]:
    splitter = folds.whole.splitter
    if not splitter.is_users or len(splitter.split(folds.problem.data, 5)) > 1:
        return []
    saw = "The final choice also saw the test rows of your one split."
    return [Caution(f"{saw} To score it on rows that it never saw, pass ", Option("test", ...), ".")]


def margin_in_units(margin: float, problem: Problem) -> float:
    """For a metric without bounds, the margin is a share of the way from a constant guess to perfection."""
    if problem.metric.bounds[1] == 1:
        return margin
    return margin * abs(problem.metric_extremes[0] - problem.null_score)


def search_notes(prepared: Prepared, reduced: Problem, selection: Selection, raced: bool) -> list[str]:
    """Say what the costly steps did not see, on which scale they worked, and what failed."""
    notes, n_columns = [], len(prepared.space.columns)
    if reduced.data.n_columns < n_columns:
        notes.append(
            f"Quick tests on all rows, of each column alone and beside the "
            f"strongest few, shortlisted {reduced.data.n_columns:,} of {n_columns:,} columns."
        )
    elif raced and n_columns > max(MOST_RANKED_COLUMNS, len(selection.groups)):
        how = "quick tests" if reduced.data.supervised else "a random draw"
        notes.append(f"For each fold of the race, {how} shortlisted {MOST_RANKED_COLUMNS:,} columns.")
    notes += scale_notes(reduced)
    notes += [f"{each.candidate.key} failed: {each.failure}" for each in selection.contenders if each.failure]
    is_unexpected = selection.reason == HURRIED or (raced and not selection.contenders)
    return notes + [selection.reason] * is_unexpected


def scale_notes(problem: Problem) -> list[str]:
    if problem.data.target.scale == "original":
        return []
    scale = "logarithm" if problem.data.target.scale == "log" else "ranks"
    scored = "" if problem.metric.in_original_units else " and scored"
    return [f"The target has a heavy tail, so columns are chosen{scored} on its {scale}."]


def baseline_notes(problem: Problem) -> list[str]:
    note = f"The score of all columns is that of the {BASELINE_COLUMNS} that lead each fold's shortlist."
    return [note] * (problem.population is not None and is_large(problem.data))


def effort_notes(n_rows: int, n_profiled: int, n_searched: int, score: Score, clock: Clock) -> list[str]:
    samples = {"The profile": n_profiled, "The choice": n_searched, "The score": score.rows}
    notes = [f"{what} rests on a sample of {n:,} rows." for what, n in samples.items() if 0 < n < n_rows]
    if clock.stopped.is_set():
        notes.append(INTERRUPTED)
    elif clock.cut_short.is_set() or score.all_columns is None or score.random_subset is None:
        notes += [CUT_SHORT] if math.isfinite(clock.deadline) else []
    if score.p_value is None and score.metric == "reconstruction_r2" and score.folds:
        notes.append("Every column is kept, so none is left to reconstruct.")
    elif score.p_value is None:
        notes.append(Caution("The columns could not be tested against chance, and may be no better."))
    return notes


def estimator_notes(data: Dataset, model: ModelFamily) -> list[str]:
    if not (model.is_users and data.codes):
        return []
    return [
        Caution(
            "Your estimator gets the table as it is, codes included. Empty those cells if they mean missing."
        )
    ]
