"""A selection, in sentences."""

import math

from featpick.api.explain import CUT_SHORT, INTERRUPTED
from featpick.api.result import Result
from featpick.api.score import Score
from featpick.measures.figure import percent
from featpick.phrases import capital, counted, listed
from featpick.report.views.common import task_name
from featpick.report.wording import interval, measure, model_name, price, score, scores_beside, scores_listed
from featpick.validation.intervals import SIGNIFICANCE

_MOST_TARGETS = 6


def set_aside(result: Result) -> dict[str, str]:
    columns = result.columns.filter(status="set_aside")
    return dict(zip(columns["name"], columns["reason"], strict=True))


def outcome(result: Result) -> str:
    if result.event is not None:
        return f"{result.target} until {result.event}"
    return listed(result.targets, 4) or "the target"


def task(result: Result) -> str:
    if result.task == "unsupervised":
        return "Unsupervised: columns are scored by how well they reconstruct the others."
    of = f" of {outcome(result)}" if result.targets else ""
    start = f"{task_name(result.task)}{of}: {result.task_reason}"
    if not result.classes:
        return f"{start}."
    rarest = min(result.classes, key=result.classes.__getitem__)
    if len(set(result.classes.values())) == 1:
        return f"{start}, with {counted(result.classes[rarest], 'row')} each."
    share = percent(result.classes[rarest] / sum(result.classes.values()))
    return f"{start}, and the rarest ({rarest}) has {share}."


def size(result: Result) -> str:
    return f"{len(result.selected):,} of {counted(result.columns.height, 'column')}"


def forced(result: Result) -> str:
    return "the forced columns and covariates" if result.covariates else "the forced columns"


def all_columns(result: Result) -> float | None:
    """Without a target this baseline says nothing: all columns rebuild themselves."""
    return None if result.task == "unsupervised" else result.score.all_columns


def worth(result: Result) -> str:
    found = result.score
    if found.selected is None:
        return f"The choice of {size(result)} was not scored on unseen rows."
    measured = f"{measure(found)} {score(found.selected)} on unseen rows{_bounds(found)}."
    if result.signal is False:
        tried = f"The subset tried reaches {measured} {_not_shown(found)}"
        return f"No signal{_within_budget(result)}, so no column is kept. {tried}"
    return f"With {size(result)}, the model reaches {measured}"


def _not_shown(found: Score) -> str:
    return f"Its p-value is {found.p_value:.2g}, and a signal needs less than {SIGNIFICANCE:g}."


def baselines(result: Result) -> str:
    found = result.score
    return scores_beside(
        {
            "with all columns": all_columns(result),
            "with the covariates alone": found.covariates_alone,
            f"with {forced(result)} alone": found.forced_alone,
            "with a random subset": found.random_subset,
            "by chance": None if found.selected is None else found.chance,
        }
    )


def _bounds(found: Score) -> str:
    return f" (90% interval {interval(found.interval)})" if found.interval else ""


def _within_budget(result: Result) -> str:
    return "" if result.max_cost is None else f" within the budget of {price(result.max_cost)}"


def signal_rival(result: Result) -> tuple[str, float | None]:
    """Return what the subset must beat, and its score."""
    if result.covariates:
        return "the covariates alone", result.score.covariates_alone
    return "chance", result.score.chance


def on_test_table(result: Result) -> str:
    if (found := result.test_score) is None:
        return ""
    what = "The subset tried" if result.signal is False else "The model"
    measured = f"{measure(found)} {score(found.selected)}"
    return f"{what} reaches {measured} on {found.rows:,} test rows{_bounds(found)}."


def against_all_on_test(result: Result) -> str:
    found = result.test_score
    if found is None or found.difference_interval is None or result.task == "unsupervised":
        return ""
    return (
        f"All columns reach {score(found.all_columns)} on the test rows; the subset's lead over them has a "
        f"90% interval of {interval(found.difference_interval, '+.3f')}."
    )


def forced_in(result: Result) -> str:
    """Say what was in every model whatever the data said."""
    adjusted = f"Every model is adjusted for {listed(result.covariates, 8)}." * bool(result.covariates)
    kept = f"You asked to keep {listed(result.forced, 8)}." * bool(result.forced)
    return f"{adjusted} {kept}".strip()


def size_rule(result: Result) -> str:
    """Say how the size was chosen, if it was. The margin is in the units of the score."""
    if not (result.curve and result.selected):
        return ""
    if {CUT_SHORT, INTERRUPTED} & set(result.notes):
        return "The size is the best that was found in the time; another may do better."
    if result.task == "unsupervised":
        return (
            f"The size is the smallest that is expected to reconstruct all but about {result.margin:.0%} of "
            "the whole table. The score counts the dropped columns alone, so it is lower."
        )
    margin = price(float(f"{result.margin:.2g}"))
    return f"The size is the smallest that is expected to lose at most {margin} of {measure(result.score)}."


def method(result: Result) -> str:
    """Name the method in one line. The report has the reasons."""
    title = capital(result.method_title)
    if not result.race:
        return f"{title}. {result.method_reason}"
    ties = f", tied with {counted(len(result.ties), 'other')}" if result.ties else ""
    return f"{title} led a race of {counted(len(result.race), 'method')} on held-out rows{ties}."


def cost(result: Result) -> str:
    if result.cost is None or result.total_cost is None:
        return ""
    said = f"The kept columns cost {price(result.cost)}, and all would cost {price(result.total_cost)}."
    if result.max_cost is not None:
        return f"{said} The budget is {price(result.max_cost)}."
    return f"{said} No cheaper subset was found within the margin." if result.cost_curve else said


def by_target(result: Result) -> str:
    """Of many targets, those that score lowest are named."""
    each = sorted(result.score.by_target, key=lambda own: -math.inf if own.selected is None else own.selected)
    said = scores_beside({f"for {own.name}": own.selected for own in each[:_MOST_TARGETS]})
    more = len(each) - _MOST_TARGETS
    return f"{said} The other {more:,} score higher; the report lists them all." if more > 0 else said


def steadiness(result: Result) -> str:
    if not result.selected or result.score.folds < 2:
        return ""
    always = result.columns.filter(status="kept", frequency=1.0).height
    stable = "" if result.stability is None else f" (stability {result.stability:.2f} of 1)"
    share = "Every kept column" if always == len(result.selected) else f"Of the kept columns, {always:,}"
    verb = "was" if always in (0, 1, len(result.selected)) else "were"
    return f"{share if always else 'No kept column'} {verb} picked in every fold{stable}."


def answer(result: Result) -> list[str]:
    """The sentences that open the report: what to keep, and what it scores."""
    found, metric = result.score, measure(result.score)
    aim = "stand for the whole table" if result.task == "unsupervised" else "predict "
    aim += "" if result.task == "unsupervised" else outcome(result)
    measured = f"{metric} {score(found.selected)}{_bounds(found)}"
    rival, level = signal_rival(result)
    if result.signal is False:
        return [
            f"No subset of the columns{_within_budget(result)} was shown to {aim} better than {rival}.",
            f"On unseen rows the subset tried reaches {measured}, against {score(level)} for {rival}.",
            f"{_not_shown(found)} No column is kept. There may be no signal, or too few rows to show one.",
            on_test_table(result),
        ]
    n_aside = len(set_aside(result))
    whole = f"all {result.columns.height - n_aside:,} usable columns" if n_aside else "all columns"
    others = {
        f"with {whole}": all_columns(result),
        "with the covariates alone": found.covariates_alone,
        "by chance": None if result.covariates else found.chance,
    }
    beside = scores_listed(others)
    subject = "they reach" if result.task == "unsupervised" else f"{model_name(found.model)} reaches"
    return [
        f"Keep {size(result)} to {aim}.",
        "They were not scored on unseen rows, so they may be no better than chance."
        if found.selected is None
        else f"On unseen rows {subject} {measured}{f', against {beside}' if beside else ''}.",
        on_test_table(result),
    ]


def run_notes(result: Result) -> list[str]:
    """The notes on shortlists, samples and cuts, as opposed to those on the table's cells."""
    of_the_table = set(result.data.notes)
    return [note for note in result.notes if note not in of_the_table]
