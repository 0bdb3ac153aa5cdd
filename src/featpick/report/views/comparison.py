"""The view of `compare`'s result."""

from featpick.auto.compare import Comparison
from featpick.report.document import Line, Number, Origin, Screen, Table, lines
from featpick.report.views.common import opening
from featpick.report.wording import capital, interval, metric_name, model_name, number, score, timed

_CAUTION = "The best of many scores is a little too high; select gives a fair one."


def screen(found: Comparison, origin: Origin) -> Screen:
    return [
        *opening(origin, f"{capital(found.task)}.", found.set_aside, found.questions),
        _table(found),
        *lines(("Baselines", _baselines(found)), ("Scored", f"{_how(found)} {_CAUTION}")),
        *(Line("Not scored", failure) for failure in _failures(found)),
    ]


def _table(found: Comparison) -> Table:
    scored = [entry for entry in found.entries if entry.failure is None]
    rows = [
        (
            entry.method,
            number(entry.score),
            Number(entry.interval[0] if entry.interval else None, interval(entry.interval)),
            number(entry.size and round(entry.size, 1), ",g"),
            timed(entry.seconds),
            number(entry.stability, ".2f"),
            "best" if entry is scored[0] else "ties" if entry.ties else "",
        )
        for entry in scored
    ]
    metric = capital(metric_name(found.metric))
    return Table(("Method", metric, "90% interval", "Size", "Time", "Stability", "Place"), rows)


def _baselines(found: Comparison) -> str:
    return f"All columns: {score(found.all_columns)}; chance: {score(found.chance)}."


def _how(found: Comparison) -> str:
    return f"With {model_name(found.model)}, on {found.split}."


def _failures(found: Comparison) -> list[str]:
    return [f"{entry.method}: {entry.failure}" for entry in found.entries if entry.failure]
