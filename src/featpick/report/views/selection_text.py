"""A selection, in sentences."""

from featpick.api.result import Result
from featpick.measures.figure import percent
from featpick.phrases import capital, counted, listed
from featpick.report.wording import interval, measure, model_name, price, score

_TASKS = {"survival": "Survival analysis", "multilabel": "Classification", "multioutput": "Regression"}


def set_aside(result: Result) -> dict[str, str]:
    columns = result.columns.filter(status="set_aside")
    return dict(zip(columns["name"], columns["reason"], strict=True))


def outcome(result: Result) -> str:
    if result.event is not None:
        return f"{result.target} until {result.event}"
    return listed(result.targets, 4) or "the target"


def task(result: Result) -> str:
    if result.task == "unsupervised":
        return "Unsupervised: columns are judged by how well they rebuild the others."
    sentence = f"{_TASKS.get(result.task, capital(result.task))} of {outcome(result)}: {result.task_reason}."
    if not result.classes:
        return sentence
    rarest = min(result.classes, key=result.classes.__getitem__)
    share = percent(result.classes[rarest] / sum(result.classes.values()))
    if len(set(result.classes.values())) == 1:
        return f"{sentence} Each class has {counted(result.classes[rarest], 'row')}."
    return f"{sentence} The smallest class, {rarest}, has {share} of the rows."


def size(result: Result) -> str:
    return f"{len(result.selected):,} of {counted(result.columns.height, 'column')}"


def forced(result: Result) -> str:
    return "the forced columns and covariates" if result.covariates else "the forced columns"


def all_columns(result: Result) -> float | None:
    """Without a target this baseline says nothing: all columns rebuild themselves."""
    return None if result.task == "unsupervised" else result.score.all_columns


def worth(result: Result) -> str:
    """The score beside its baselines, in brief."""
    found, metric = result.score, measure(result.score)
    if found.selected is None:
        return f"{size(result)}; not scored on unseen rows."
    bounds = f" ({interval(found.interval)})" if found.interval else ""
    measured = f"{metric} {score(found.selected)}{bounds} on unseen rows."
    others = {
        "all columns": all_columns(result),
        "the covariates alone": found.covariates_alone,
        f"{forced(result)} alone": found.forced_alone,
        "a random subset": found.random_subset,
        "chance": found.chance,
    }
    baselines = "; ".join(f"{name}: {score(value)}" for name, value in others.items() if value is not None)
    none = f"No signal{_within_budget(result)}, so no column is kept. The best try has"
    start = none if result.signal is False else f"{size(result)};"
    return " ".join([start, measured, capital(baselines) + "." if baselines else ""]).strip()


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
    bounds = f" ({interval(found.interval)})" if found.interval else ""
    what = f"The best try has {measure(found)}" if result.signal is False else capital(measure(found))
    said = f"{what} {score(found.selected)}{bounds} on {found.rows:,} test rows."
    if found.difference_interval is None or result.task == "unsupervised":
        return said
    difference = interval(found.difference_interval, "+.3f")
    return f"{said} All columns: {score(found.all_columns)}; the difference lies within {difference}."


def forced_in(result: Result) -> str:
    """Say what was in every model whatever the data said."""
    parts = {"Adjusted for": result.covariates, "Kept on request:": result.forced}
    return " ".join(f"{how} {listed(names, 8)}." for how, names in parts.items() if names)


def margin(result: Result) -> str:
    """What the chosen size may give up, in the metric's own points or units."""
    if not (result.curve and result.selected):
        return ""
    name = measure(result.score)
    if result.score.metric.startswith("neg_"):
        return f"{result.margin:.2g} of the {name}"
    return f"{100 * result.margin:.2g} {'point' if result.margin == 0.01 else 'points'} of {name}"


def cost(result: Result) -> str:
    if result.cost is None or result.total_cost is None:
        return ""
    said = f"The kept columns cost {price(result.cost)}, and all would cost {price(result.total_cost)}."
    if result.max_cost is not None:
        return f"{said} The budget is {price(result.max_cost)}."
    return f"{said} No cheaper subset was found within the margin." if result.cost_curve else said


def by_target(result: Result) -> str:
    return listed([f"{each.name} {score(each.selected)}" for each in result.score.by_target], 8)


def steadiness(result: Result) -> str:
    if not result.selected or result.score.folds < 2:
        return ""
    always = result.columns.filter(status="kept", frequency=1.0).height
    stable = "" if result.stability is None else f" (stability {result.stability:.2f} of 1)"
    share = "Every kept column" if always == len(result.selected) else f"{always:,} of the kept columns"
    verb = "was" if always in (0, 1, len(result.selected)) else "were"
    return f"{share if always else 'No kept column'} {verb} picked in every fold{stable}."


def answer(result: Result) -> list[str]:
    """The three sentences that open the report: what to keep, what it is worth, and how it was found."""
    found, metric = result.score, measure(result.score)
    aim = "stand for the whole table" if result.task == "unsupervised" else "predict "
    aim += "" if result.task == "unsupervised" else outcome(result)
    bounds = f" (90% interval {interval(found.interval)})" if found.interval else ""
    measured = f"{metric} {score(found.selected)}{bounds}"
    rival, level = signal_rival(result)
    if result.signal is False:
        return [
            f"No subset of the columns{_within_budget(result)} was shown to {aim} better than {rival}.",
            f"On unseen rows the best try reaches {measured}, against {score(level)} for {rival}.",
            "No column is put forward: there may be too few rows to show a signal, or none to show.",
        ]
    n_aside = len(set_aside(result))
    whole = f"all {result.columns.height - n_aside:,} usable columns" if n_aside else "all columns"
    others = {
        f"with {whole}": all_columns(result),
        "with the covariates alone": found.covariates_alone,
        f"with {forced(result)} alone": found.forced_alone,
        "by chance": found.chance,
    }
    beside = listed([f"{score(value)} {name}" for name, value in others.items() if value is not None])
    subject = "they reach" if result.task == "unsupervised" else f"{model_name(found.model)} reaches"
    how = f"led a race of {len(result.race)} methods" if result.race else "made the choice"
    how += f", tied with {counted(len(result.ties), 'other')}" if result.ties else ""
    steady = steadiness(result)
    return [
        f"Keep {size(result)} to {aim}.",
        "They were not scored on unseen rows, so they may be no better than chance."
        if found.selected is None
        else f"On unseen rows {subject} {measured}{f', against {beside}' if beside else ''}.",
        f"{capital(result.method_title)} {how}{f'; {steady[0].lower()}{steady[1:]}' if steady else '.'}",
    ]


def run_notes(result: Result) -> list[str]:
    """The notes on shortlists, samples and cuts, as opposed to those on the table's cells."""
    of_the_table = set(result.data.notes)
    return [note for note in result.notes if note not in of_the_table]
