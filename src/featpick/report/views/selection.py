"""The view of `select`'s result."""

from inspect import signature
from typing import Any

import polars as pl

from featpick.api.result import Result
from featpick.findings import Caution
from featpick.phrases import capital, listed
from featpick.report.document import Block, Items, Line, Number, Origin, Page, Screen, Section, Table, lines
from featpick.report.python_lines import Source, call, script
from featpick.report.views import common, profile, selection_methods
from featpick.report.views import selection_text as text
from featpick.report.wording import interval, measure, number, price, score, shortened, timed

_MOST_NAMED = 20


def screen(result: Result, origin: Origin) -> Screen:
    answer = lines(
        ("Kept", _names(result.selected, origin)),
        ("Result", text.worth(result)),
        ("Baselines", text.baselines(result)),
        ("Test", text.on_test_table(result)),
        ("Test", text.against_all_on_test(result)),
        ("Targets", text.by_target(result)),
        ("Cost", text.cost(result)),
        ("Given", text.forced_in(result)),
        ("Stable", text.steadiness(result)),
    )
    behind = [
        ("Size", text.size_rule(result)),
        ("Method", text.method(result)),
        ("Profile", profile.redundancy(result.profile)),
    ]
    return [
        *common.checks(result.questions, origin),
        *answer,
        *common.background(origin, text.task(result), text.set_aside(result), *behind),
    ]


def _names(kept: list[str], origin: Origin) -> str:
    if len(kept) <= _MOST_NAMED + 1:
        return ", ".join(kept)
    return f"{listed(kept, _MOST_NAMED)}. {common.see_all(origin, 'selected')}"


def page(result: Result, origin: Origin) -> Page:
    # Only a page has charts, and the short answer should not wait for matplotlib.
    from featpick.report.views import profile_charts, selection_outcomes
    from featpick.report.views import selection_charts as charts

    aside = common.set_aside_in_words(text.set_aside(result), "“Every column” lists them all.")
    table: list[Block] = [
        f"{text.task(result)} {profile.redundancy(result.profile)}",
        *([f"These columns were set aside: {aside}"] if aside else []),
        *profile_charts.redundancy(result.profile, result.selector.knowledge),
        *charts.correlation_map(result),
        *profile.closest_pairs(result.profile),
    ]
    method = f"{capital(result.method_title)}. {result.method_reason}"
    steadiness = f"{text.size_rule(result)} {text.steadiness(result)}".strip()
    sections = [
        Section(
            "The kept columns",
            [
                *filter(None, [text.forced_in(result), text.against_all_on_test(result)]),
                *_kept(result),
                *charts.relations(result),
            ],
        ),
        *selection_outcomes.sections(result),
        Section(
            "Size and stability",
            [*filter(None, [steadiness]), *charts.curve(result), *charts.frequencies(result)],
        ),
        Section("Every column", [_columns(result, charts.by_interest(result).to_dicts())]),
        Section("The method", [method, *charts.race(result), *_standings(result), *_remarks(result)]),
        Section("The table", table),
        common.reading_section(origin, result.data.notes),
        selection_methods.section(result),
        common.repeat_section(origin, _python(result)),
    ]
    return Page(
        common.titled("Feature selection", origin),
        [sentence for sentence in text.answer(result) if sentence],
        sections,
        _facts(result),
        common.chosen(result.selected),
        common.some(result.questions),
        "Kept, the forced columns first" if result.forced else "Kept",
    )


def _facts(result: Result) -> list[Line]:
    found = result.score
    whose = ", subset tried" if result.signal is False else ""
    scores = {
        f"{capital(measure(found))}{whose}": found.selected,
        "With all columns": text.all_columns(result),
        "With the covariates alone": found.covariates_alone,
        f"With {text.forced(result)} alone": found.forced_alone,
        "With a random subset": found.random_subset,
        "By chance": found.chance,
        f"On the test table{whose}": None if result.test_score is None else result.test_score.selected,
    }
    size = Line("Columns kept", f"{len(result.selected):,} of {result.columns.height:,}")
    cost = [] if result.cost is None else [Line("Cost of the kept columns", price(result.cost))]
    return [size, *cost, *(Line(label, score(value)) for label, value in scores.items() if value is not None)]


def _kept(result: Result) -> list[Block]:
    examined = result.columns.filter(pl.col("loss_without").is_not_null(), status="kept")
    rows = [
        (
            shortened(column["name"], common.LONGEST_NAME),
            number(column["loss_without"], "z.3f"),
            "has no clear trend" if column["direction"] == "neither" else column["direction"] or "",
            ", ".join(
                f"{shortened(name, common.LONGEST_NAME)} ({score(cost and round(cost, 3))})"
                for name, cost in zip(column["substitutes"], column["substitute_costs"], strict=True)
            ),
        )
        for column in examined.sort("loss_without", descending=True, maintain_order=True).to_dicts()
    ]
    caption = (
        f"A loss is the {measure(result.score)} that a proxy model loses on the outer folds without the "
        "column, or with the substitute in its place. It is small if another kept column repeats this one."
    )
    if examined["direction"].count():
        adjusted = ", adjusted for the covariates" * bool(result.covariates)
        caption += f" The direction is that of the column alone{adjusted}."
    if examined.height < len(result.selected):
        caption += f" This lists {examined.height} of the {len(result.selected):,} kept columns."
    outcome = "risk" if result.event else "outcome"
    if result.positive is not None:
        outcome = f"chance of {shortened(result.positive, common.LONGEST_NAME)}"
    header = (
        "Column",
        "Loss without it",
        f"As it rises, the {outcome}",
        "Substitutes (loss)",
    )
    return [Table(header, rows, caption).without_empty_columns()] if rows else []


def _standings(result: Result) -> list[Block]:
    widest = max((abs(standing.loss_behind or 0) for standing in result.race), default=0)
    spec = "z.1%" if widest >= 0.01 else "z.2%"
    rows = [
        (
            capital(standing.title) + (" (failed)" if standing.failure else ""),
            Number(None, "leads") if standing is result.race[0] else number(standing.loss_behind, spec),
            Number(None, "" if standing is result.race[0] else interval(standing.interval, spec)),
            number(standing.folds, "d"),
            timed(standing.seconds),
        )
        for standing in result.race
    ]
    caption = "A method that clearly loses is dropped early, and runs fewer folds."
    return (
        [Table(("Method", "Behind", "90% interval", "Folds", "Time"), rows, caption, beside=True)]
        if rows
        else []
    )


def _remarks(result: Result) -> list[Block]:
    changes = {"added {} to": result.added, "removed {} from": result.removed}
    said = [
        f"Refining {what.format(listed(names, 12))} the leader's picks."
        for what, names in changes.items()
        if names
    ]
    said += common.some([note for note in text.run_notes(result) if not isinstance(note, Caution)])
    return [Items(said)] if said else []


def _columns(result: Result, columns: list[dict[str, Any]]) -> Table:
    figures = {"Picked": ("frequency", ".0%")} if result.selected else {}
    if result.task == "unsupervised":
        figures["Reconstruction R²"] = ("rebuilt", ".2f")
    if result.total_cost is not None:
        figures["Cost"] = ("cost", ",g")
    marks = {"kept": "● kept", "dropped": "○ dropped", "covariate": "◆ covariate", "set_aside": "✕ set aside"}
    rows = (
        (
            column["name"],
            column["type"],
            marks[column["status"]].replace(" ", "\N{NO-BREAK SPACE}"),
            column["reason"],
            column["stand_in"] or "",
            *(number(column[key], spec) for key, spec in figures.values()),
        )
        for column in columns
    )
    header = ("Column", "Type", "Status", "Reason", "Resembles", *figures)
    return common.column_table(header, rows, len(columns), "the kept, those set aside and the runners-up")


def _python(result: Result) -> str:
    """For a result that no command made. Its table is known only as the caller's ``X``."""
    selector, data = result.selector, result.data
    defaults = signature(type(selector)).parameters
    given = selector.get_params(deep=False)
    options = {name: value for name, value in given.items() if repr(value) != repr(defaults[name].default)}
    options |= {name: Source(name) for name in ("client", "knowledge") if name in options}
    by_row = {
        "groups": data.groups,
        "time": data.time,
        "sample_weight": data.weights,
        "test": result.test_score,
    }
    options |= {name: Source(name) for name, values in by_row.items() if values is not None}
    setup = ["# y holds the event and the time, as a structured array."] * (result.event is not None) + [
        f"# Leave out {name}= if screening found it by itself."
        for name in ("groups", "time")
        if name in options
    ]
    table = Source("X" if result.task == "unsupervised" else "X, y")
    return script([], [*setup, call("result = featpick.select", [table], options)])
