"""The view of `recommend`'s result."""

from typing import TYPE_CHECKING

from featpick.advice.recommendation import Advice, Recommendation
from featpick.phrases import capital, counted, listed
from featpick.report.document import (
    Chart,
    Items,
    Line,
    Number,
    Origin,
    Page,
    Screen,
    Section,
    Table,
    lines,
    rows_tall,
)
from featpick.report.views import common
from featpick.report.wording import duration, interval, metric_name, model_name, number, timed
from featpick.selectors.registry import lookup

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ON_SCREEN = 6


def screen(advice: Recommendation, origin: Origin) -> Screen:
    first = advice.ranking[0]
    return [
        *common.checks(_checks(advice), origin),
        Line("Advice", _answer(advice)[0]),
        *(Line("Why", reason) for reason in first.reasons),
        *lines(("Settings", _settings(first))),
        *lines(("Paper", _paper(advice)), ("Similar", listed([table.name for table in advice.similar]))),
        _ranking(advice.ranking[:_ON_SCREEN]),
        Line("Shortfall", _shortfall(advice)),
        *common.background(origin, common.task_in_words(advice.task), advice.set_aside),
    ]


def page(advice: Recommendation, origin: Origin) -> Page:
    first = advice.ranking[0]
    reasons = [(capital(entry.title), _reasons(entry)) for entry in advice.ranking]
    similar = [
        (
            table.name,
            number(table.rows, ","),
            number(table.columns, ","),
            number(table.distance, ".2f"),
            capital(lookup(table.best_method).method.title),
        )
        for table in advice.similar
    ]
    header = ("Table", "Rows", "Columns", "Distance", "Best method there")
    sampled = "Sizes are as studied: a large table was sampled."
    sections = [
        Section(f"Why {first.title}", [Items(first.reasons)]),
        Section("The ranking", [_shortfall(advice), _chart(advice), _ranking(advice.ranking, titles=True)]),
        Section("The paper's rule", [_paper(advice)]),
        Section("The most similar known tables", [Table(header, similar, sampled)]),
        Section("The reasons for each", [Table(("Method", "Reasons"), reasons, prose=True)]),
        common.set_aside_section(advice.set_aside),
        common.reading_section(origin, advice.notes),
        common.repeat_section(origin),
    ]
    title = common.titled("Recommended methods", origin)
    return Page(title, _answer(advice), sections, checks=common.some(_checks(advice)))


def _answer(advice: Recommendation) -> list[str]:
    first = advice.ranking[0]
    model = "" if advice.model == "auto" else f" for {model_name(advice.model)}"
    return [
        f"Use {first.title} to keep {first.k:,} of {counted(advice.n_columns, 'column')}{model}.",
        f"Expect it to take {duration(first.seconds)}, and to trail whichever method turns out best by "
        f"{first.shortfall:.1f} points of {metric_name(advice.metric)}.",
        f"This is a forecast from {counted(advice.n_known, 'known table')}; select tests it on yours.",
    ]


def _settings(entry: Advice) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in entry.options.items())


def _reasons(entry: Advice) -> str:
    settings = f", studied with {_settings(entry)}" if entry.options else ""
    return f"{' '.join(entry.reasons)} Its key is {entry.method}{settings}."


def _checks(advice: Recommendation) -> list[str]:
    return [*advice.unfamiliar, *advice.questions]


def _paper(advice: Recommendation) -> str:
    methods = [entry.method for entry in advice.ranking]
    rule = advice.paper_rule
    place = methods.index(rule.method)
    title = advice.ranking[place].title
    picks = f"The rule of Goswami et al. picks {title}, which ranks {place + 1} of {len(methods)} here."
    return f"{picks} {rule.reason}"


def _shortfall(advice: Recommendation) -> str:
    return (
        f"The points of {metric_name(advice.metric)} by which a method is expected to trail the one that "
        f"turns out best, from {counted(advice.n_known, 'known table')}."
    )


def _ranking(ranking: tuple[Advice, ...], titles: bool = False) -> Table:
    rows = [
        (
            capital(entry.title) if titles else entry.method,
            number(entry.shortfall, ".1f"),
            Number(entry.interval[0], interval(entry.interval, ".1f")),
            number(entry.k, ","),
            timed(entry.seconds),
        )
        for entry in ranking
    ]
    return Table(("Method", "Shortfall", "80% range", "Size", "Time"), rows, beside=True)


def _chart(advice: Recommendation) -> Chart:
    ranking = advice.ranking

    def draw(axes: "Axes") -> None:
        from featpick.report import charts

        charts.intervals(
            axes,
            [capital(entry.title) for entry in ranking],
            [entry.shortfall for entry in ranking],
            [entry.interval for entry in ranking],
            [entry is ranking[0] for entry in ranking],
        )
        axes.set_xlabel("Points behind the best")

    caption = (
        "Further left is better. A line covers 80% of tables like this one; the filled dot is the advice."
    )
    return Chart("methods", "Expected shortfall", caption, draw, rows_tall(len(ranking)))
