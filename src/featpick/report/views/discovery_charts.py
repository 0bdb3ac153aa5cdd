"""Charts of effects, and of one column against the target."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.survival import Survival
from featpick.discovery.association import value_name
from featpick.phrases import capital
from featpick.report.document import Chart, rows_tall
from featpick.stats.survey import column, ranks
from featpick.validation.metrics import positive_class_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS, _MOST_LEVELS, _MOST_CLASSES = 10, 12, 4
_Z = 1.645
RELATIONS_CAPTION = (
    "Each chart shows the mean of the target at each level of a column, or in bins that are labelled with "
    "their medians. Nothing is adjusted for, and the lines are 90% intervals for independent rows."
)
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


def effects_chart(columns: pl.DataFrame, unit: str) -> Chart:
    """Show rows of `associations` whose effects are finite."""

    def draw(axes: "Axes") -> None:
        from featpick.report import charts

        bounds = [None if None in pair else pair for pair in columns.select("low", "high").rows()]
        filled = (columns["q_value"] <= 0.05).to_list()
        charts.intervals(axes, columns["name"].to_list(), columns["effect"].to_list(), bounds, filled)
        axes.axvline(0, color=charts.INK, linewidth=0.8)
        axes.set_xlabel(charts.label(capital(unit), 60))
        charts.separate_thousands(axes.xaxis)

    caption = (
        "Lines are 95% intervals, and filled dots have q ≤ 0.05. The effect of a numeric column is per "
        "standard deviation. A column that acts through a curve or an interaction may show no effect here."
    )
    return Chart("effects", "Each column's own effect", caption, draw, rows_tall(len(columns)) + 0.2, 5.2)


def against_target(data: Dataset, position: int, key: str, target: str | None = None) -> Chart:
    """Chart the target's mean, or the share of each class, along the column at a position in ``data``."""
    name = data.names[position]

    def draw(axes: "Axes") -> None:
        from featpick.report import charts

        values = column(data, position)
        bins, labels, is_ordered = _bins(data, position, values)
        counts, (series, axis) = np.bincount(bins), _series(data, bins, target)
        colours = (charts.ACCENT, charts.INK, charts.MUTED, charts.ACCENT)
        handles = []
        for outcome, colour, marker in zip(series.values(), colours, "os^x", strict=False):
            means, places = np.bincount(bins, outcome) / counts, np.arange(len(counts))
            reach = _Z * np.sqrt(np.bincount(bins, (outcome - means[bins]) ** 2)) / counts
            handles += axes.plot(means, marker, color=colour, markersize=4)
            axes.vlines(places, means - reach, means + reach, colors=colour, linewidth=0.8)
            if is_ordered:
                axes.plot(means[: len(means) - np.isnan(values).any()], color=colour, linewidth=1)
        texts = [charts.label(text, 16) for text in labels]
        axes.set_xticks(
            range(len(texts)), texts, **(_SLANTED if len(texts) * max(map(len, texts)) > 36 else {})
        )
        axes.set_xlim(-0.5, len(texts) - 0.5)
        axes.set_ylabel(charts.label(axis, 28))
        axes.grid(axis="y")
        if data.n_classes:
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:z.3g}%")
        else:
            charts.separate_thousands(axes.yaxis)
        if len(series) > 1:
            names = [charts.label(label, 14) for label in series]
            axes.figure.legend(handles, names, loc="outside upper right", ncols=2 + len(series) % 2)

    # The names of many levels are slanted, and need room.
    return Chart(key, name, "", draw, 3 if data.n_levels[position] > 4 else 2.5)


def _bins(data: Dataset, position: int, values: Floats) -> tuple[Ints, list[str], bool]:
    """Return each row's bin, the bins' labels, and whether they are in order. Missing cells come last."""
    known = ~np.isnan(values)
    distinct, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if is_nominal := bool(data.n_levels[position]):
        order = np.argsort(-counts, kind="stable")
        codes = np.minimum(np.argsort(order), _MOST_LEVELS)[codes]
        labels = [value_name(data, position, level) for level in distinct[order[:_MOST_LEVELS]]]
        labels += ["(other)"] * (len(distinct) > _MOST_LEVELS)
    else:
        if len(distinct) > _MOST_BINS:
            n_bins = np.clip(len(codes) // 15, 3, _MOST_BINS)
            codes = np.unique(ranks(values[known]) * n_bins // len(codes), return_inverse=True)[1]
        medians = [np.median(values[known][codes == code]) for code in np.unique(codes)]
        labels = _told_apart(medians)
        if data.types[position] == "date":
            labels = [f"{part + 1} of {len(labels)}" for part in range(len(labels))]
    bins = np.full(len(values), len(labels))
    bins[known] = codes
    return bins, labels + ["(missing)"] * (not known.all()), not is_nominal


def _told_apart(values: list[float]) -> list[str]:
    """Spell numbers with as few digits as tell them apart. Years get no separator.

    >>> _told_apart([42.011, 42.034]), _told_apart([1950, 2009]), _told_apart([900, 12500])
    (['42.01', '42.03'], ['1950', '2009'], ['900', '12,500'])
    """
    separator = "," if max(map(abs, values), default=0) >= 10_000 else ""
    for digits in range(3, 13):
        specs = [".0f" if 10**digits <= abs(value) + 0.5 < 1e9 else f".{digits}g" for value in values]
        labels = [format(value, separator + spec) for value, spec in zip(values, specs, strict=True)]
        if len(set(labels)) == len(labels):
            break
    return labels


def _series(data: Dataset, bins: Ints, target: str | None) -> tuple[dict[str, Floats], str]:
    """Return what is averaged, by its label, and the label of the axis."""
    if isinstance(data.target, Survival):
        return {"": data.y}, "Mean Gehan score of risk"
    if not data.n_classes:
        return {"": data.restored().y}, f"Mean of {target or 'the target'}"
    positive = positive_class_of(data, None)
    # Of many classes, those are shown that the column tells most about.
    counts = np.array([np.bincount(bins, data.y == c) for c in range(data.n_classes)])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / data.n_rows
    surprise = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=1)
    shown = np.argsort(-surprise, kind="stable").tolist() if positive is None else [positive]
    series = {str(data.target.classes[c]): 1.0 * (data.y == c) for c in sorted(shown[:_MOST_CLASSES])}
    return series, f"Share of {next(iter(series))}" if len(series) == 1 else "Share of each class"
