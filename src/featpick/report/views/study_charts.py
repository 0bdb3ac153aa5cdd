"""The charts and trees of a study."""

from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from featpick.phrases import capital
from featpick.report import charts
from featpick.report.charts import ACCENT, MUTED
from featpick.report.document import Chart, rows_tall
from featpick.report.wording import visible
from featpick.study import findings

# Series differ in fill and shape as well as in colour.
_LOOKS = ((ACCENT, ACCENT, "o"), ("none", MUTED, "s"), (MUTED, MUTED, "^"), ("none", ACCENT, "D"))


def chart(given: findings.Chart, key: str) -> Chart:
    draw = {"bars": _bars, "intervals": _intervals, "scatter": _scatter}[given.kind]
    n_points = sum(len(series.x) for series in given.series)
    height = rows_tall(n_points) if given.kind == "intervals" else 2.8
    return Chart(f"section_{key}", given.title, "", partial(draw, given), height)


def _bars(given: findings.Chart, axes: Axes) -> None:
    names = list(dict.fromkeys(name for series in given.series for name in series.x))
    width = 0.8 / len(given.series)
    for i, (series, (face, edge, _)) in enumerate(zip(given.series, cycle(_LOOKS))):
        places = np.array([names.index(name) for name in series.x]) + (i + 0.5) * width - 0.4
        axes.bar(places, series.y, width * 0.85, color=face, edgecolor=edge, label=_name(series))
    axes.set_xticks(range(len(names)), [charts.label(str(name)) for name in names])
    _label(given, axes)


def _scatter(given: findings.Chart, axes: Axes) -> None:
    for series, (face, edge, marker) in zip(given.series, cycle(_LOOKS)):
        looks = {"facecolors": face, "edgecolors": edge, "marker": marker, "label": _name(series)}
        axes.scatter(np.array(series.x, float), series.y, s=9, alpha=0.6, **looks)  # type: ignore[arg-type]
    if given.log_x and (places := [float(x) for series in given.series for x in series.x if float(x) > 0]):
        charts.log_scale(axes, min(places) / 1.3, max(places) * 1.3)
    _label(given, axes)


def _intervals(given: findings.Chart, axes: Axes) -> None:
    names: list[str] = []
    values: list[float] = []
    bounds: list[tuple[float, float] | None] = []
    for series in given.series:
        suffix = f", {series.name}" if len(given.series) > 1 else ""
        names += [f"{name}{suffix}" for name in series.x]
        values += series.y
        bounds += zip(series.low, series.high, strict=True) if series.low else [None] * len(series.y)
    charts.intervals(axes, names, values, bounds, [True] * len(names))
    low, high = axes.get_xlim()
    if low < 0 < high:
        axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set_xlabel(capital(given.y_label))


def _name(series: findings.Series) -> str:
    # A legend leaves out a label that starts with an underscore.
    return f"\N{ZERO WIDTH SPACE}{charts.label(series.name)}"


def _label(given: findings.Chart, axes: Axes) -> None:
    axes.set(xlabel=capital(given.x_label), ylabel=capital(given.y_label))
    axes.grid(axis="y")
    if len(given.series) > 1 or given.kind == "bars":
        charts.legend_above(axes, columns=2)


def tree(given: findings.Tree, key: str, caption: str) -> Chart:
    """Draw a row for each branch, indented below the one that it leaves."""
    rows = list(given.root.walk())

    def draw(axes: Axes) -> None:
        last_at: dict[int, int] = {}
        for row, (conditions, node) in enumerate(rows):
            depth, is_leaf = len(conditions), node.feature is None
            text = conditions[-1] if conditions else f"All {node.n_tables} tables"
            if is_leaf:
                text += f" → {node.label} ({node.share:.0%} of {node.n_tables})"
            last_at[depth] = row
            if depth:
                corner = ([depth - 0.8, depth - 0.8, depth - 0.15], [last_at[depth - 1] + 0.4, row, row])
                axes.plot(*corner, color=MUTED, linewidth=0.9)
            axes.text(depth, row, visible(text), va="center", weight="bold" if is_leaf else "normal")
        axes.set(xlim=(0, 24), ylim=(len(rows) - 0.5, -0.5))
        axes.set_axis_off()

    return Chart(f"section_{key}", given.title, caption, draw, 0.3 + 0.24 * len(rows), 6.4)
