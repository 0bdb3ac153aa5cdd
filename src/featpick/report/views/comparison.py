"""The view of `compare`'s result."""

from typing import TYPE_CHECKING

from featpick.api.compare import Comparison, Entry
from featpick.phrases import capital, listed
from featpick.report.document import (
    Block,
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
from featpick.report.wording import interval, measure, model_name, number, price, score, scores_beside, timed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CAUTION = "The best of many scores is a little too high; select gives a fair one."


def screen(found: Comparison, origin: Origin) -> Screen:
    scored = [entry for entry in found.entries if entry.score is not None]
    task = common.task_in_words(found.task)
    return [
        *common.checks(found.questions, origin),
        *lines(("Result", " ".join(_answer(found, scored))), ("Baselines", _baselines(found))),
        *(Line("Not scored", failure) for failure in _failures(found)),
        *([_table(found)] if scored else []),
        *common.background(origin, task, found.set_aside, ("Scored", _how(found)), ("Caution", _CAUTION)),
    ]


def page(found: Comparison, origin: Origin) -> Page:
    scored = [entry for entry in found.entries if entry.score is not None]
    blocks: list[Block] = [f"{_how(found)} {_CAUTION}"]
    blocks += [_chart(found, scored), _table(found, on_page=True)] if scored else []
    sections = [
        Section("The methods", blocks),
        Section("Not scored", [Items(_failures(found))] if _failures(found) else []),
        common.set_aside_section(found.set_aside),
        common.reading_section(origin, found.notes),
        common.repeat_section(origin),
    ]
    scores = {f"Best {measure(found)}": scored[0].score} if scored else {}
    scores |= {
        "With all columns": found.all_columns,
        "With the covariates alone": found.covariates_alone,
        "By chance": found.chance,
    }
    facts = [Line(label, score(value)) for label, value in scores.items() if value is not None]
    title = common.titled("Methods compared", origin)
    answer = [*_answer(found, scored), *filter(None, [_baselines(found)])]
    return Page(title, answer, sections, facts, checks=common.some(found.questions))


def _answer(found: Comparison, scored: list[Entry]) -> list[str]:
    if not scored:
        return ["No method could be scored on this table."]
    best, ties = scored[0], [entry.title for entry in scored[1:] if entry.ties]
    return [
        f"{capital(best.title)} scores highest: {measure(found)} {score(best.score)} with "
        f"{round(best.size or 0, 1):,g} of {found.n_columns:,} columns.",
        f"It ties with {listed(ties, 3)}." if ties else "No other method ties with it.",
    ]


def _chart(found: Comparison, scored: list[Entry]) -> Chart:
    def draw(axes: "Axes") -> None:
        from featpick.report import charts

        charts.intervals(
            axes,
            [capital(entry.title) for entry in scored],
            [entry.score or 0 for entry in scored],
            [entry.interval for entry in scored],
            [entry.ties for entry in scored],
        )
        if found.all_columns is not None:
            axes.axvline(
                found.all_columns, color=charts.INK, linestyle="--", linewidth=1, label="All columns"
            )
            charts.legend_above(axes)
        axes.set_xlabel(capital(measure(found)))

    caption = "Lines are 90% intervals. Filled dots tie with the best on the same rows, and rings trail it."
    return Chart("methods", "Scores on unseen rows", caption, draw, rows_tall(len(scored)) + 0.2, 5.2)


def _table(found: Comparison, on_page: bool = False) -> Table:
    scored = [entry for entry in found.entries if entry.failure is None]
    rows = [
        (
            capital(entry.title) if on_page else entry.method,
            number(entry.score),
            Number(entry.interval[0] if entry.interval else None, interval(entry.interval)),
            number(entry.size and round(entry.size, 1), ",g"),
            *([] if entry.cost is None else [Number(entry.cost, price(entry.cost))]),
            timed(entry.seconds),
            number(entry.stability, ".2f"),
            "best" if entry is scored[0] else "ties" if entry.ties else "trails",
        )
        for entry in scored
    ]
    metric = capital(measure(found))
    cost = ["Cost"] * any(entry.cost is not None for entry in scored)
    header = ("Method", metric, "90% interval", "Size", *cost, "Time", "Stability", "Place")
    return Table(header, rows, searchable=on_page)


def _baselines(found: Comparison) -> str:
    return scores_beside(
        {
            "with all columns": found.all_columns,
            "with the covariates alone": found.covariates_alone,
            "by chance": found.chance,
        }
    )


def _how(found: Comparison) -> str:
    return f"Each method was scored with {model_name(found.model)}, on {found.split}."


def _failures(found: Comparison) -> list[str]:
    return [f"{entry.method}: {entry.failure}" for entry in found.entries if entry.failure]
