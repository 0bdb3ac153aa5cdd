"""The charts of a selection."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from featpick.api.columns import clustered
from featpick.api.result import Result
from featpick.phrases import capital
from featpick.report import charts
from featpick.report.charts import ACCENT, INK, MUTED
from featpick.report.document import Block, Chart, rows_tall
from featpick.report.views.discovery_charts import RELATIONS_CAPTION, against_target
from featpick.report.wording import measure
from featpick.stats.heavy_tails import on_robust_scale

_MOST_MAPPED, _MOST_BARS, _MOST_RELATED = 32, 20, 4
# One hue that fades to transparent reads the same on a light page, a dark one and in grey.
_FADE = LinearSegmentedColormap.from_list("fade", [to_rgba("#2b7de0", 0.03), to_rgba("#2b7de0", 1)])


def by_interest(result: Result) -> pl.DataFrame:
    """Return the columns with their positions: the kept in order, those set aside, then the runners-up."""
    place = {name: position for position, name in enumerate(result.selected)}
    return result.columns.with_row_index("position").sort(
        pl.Series([place.get(name, len(place)) for name in result.columns["name"]]),
        pl.col("status") != "set_aside",
        -pl.col("frequency").fill_null(0),
        pl.col("stand_in").is_null(),
        maintain_order=True,
    )


def correlation_map(result: Result) -> list[Chart]:
    candidates = by_interest(result).filter(pl.col("status") != "set_aside")
    shown = candidates.head(_MOST_MAPPED)
    if shown.height < 2:
        return []

    def draw(axes: Axes) -> None:
        order, strengths = clustered(result.data, shown["position"].to_numpy().astype(np.intp))
        rows = shown[order].select("name", "status").rows()
        names = [charts.label(name, 24) + (" ●" if status == "kept" else "") for name, status in rows]
        image = axes.imshow(strengths, cmap=_FADE, vmin=0, vmax=1, interpolation="none", aspect="auto")
        # Numbers along the foot spare the room that the names would take a second time.
        numbers = range(1, len(names) + 1)
        axes.set_yticks(range(len(names)), list(map("{} {:>2}".format, names, numbers)), parse_math=False)
        step = -(-len(names) // 11)
        axes.set_xticks(range(0, len(names), step), list(map(str, numbers[::step])))
        axes.tick_params(length=0, labelsize=8 if len(names) > 16 else 9)
        axes.spines[:].set_visible(False)
        scale = axes.figure.colorbar(
            image, location="top", shrink=0.6, aspect=30, ticks=[0, 0.5, 1], pad=0.02
        )
        scale.ax.spines[:].set_visible(False)

    caption = "Strength of association from 0 to 1 (|r| for numbers), with like columns side by side."
    caption += " ● marks a kept column." if result.selected else ""
    if shown.height < candidates.height:
        first = "the kept ones and the runners-up" if result.selected else "those most often tried"
        caption += f" It shows {shown.height} of {candidates.height:,} columns, {first} first."
    height = max(3.2, 1 + 0.125 * shown.height)
    return [Chart("correlation_map", "Which columns go together", caption, draw, height)]


def relations(result: Result) -> list[Block]:
    """Chart the target against each of the first few kept columns, if there is a single target."""
    if not result.data.supervised or result.data.target.is_several:
        return []
    kept = by_interest(result).filter(status="kept")["position"][:_MOST_RELATED]
    data = on_robust_scale(result.data.take(columns=list(kept))) if len(kept) else result.data
    drawn = [against_target(data, place, f"column_{place + 1}", result.target) for place in range(len(kept))]
    return [RELATIONS_CAPTION, *drawn] if drawn else []


def race(result: Result) -> list[Chart]:
    ran = [standing for standing in result.race if standing.loss_behind is not None]

    def draw(axes: Axes) -> None:
        charts.intervals(
            axes,
            [capital(standing.title) for standing in ran],
            [standing.loss_behind or 0 for standing in ran],
            [standing.interval for standing in ran],
            [standing.ties or standing is ran[0] for standing in ran],
        )
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        axes.set_xlabel("Loss behind the leader")

    caption = (
        "Losses are shares of the null loss, on the inner folds; further left is better. "
        "Filled dots lead or tie, and rings trail."
    )
    return [Chart("methods", "The race of methods", caption, draw, rows_tall(len(ran)))] if ran else []


def curve(result: Result) -> list[Chart]:
    if len(result.curve) < 2 or not result.selected:
        return []
    scored = all(point.score is not None for point in result.curve)
    sizes, kept = [point.size for point in result.curve], len(result.selected)

    def draw(axes: Axes) -> None:
        values = [(point.score or 0) if scored else -point.loss_behind for point in result.curve]
        axes.plot(sizes, values, color=ACCENT, marker="o", markersize=3.5, linewidth=1.5)
        axes.axvline(kept, color=INK, linestyle="--", linewidth=1, label=f"The choice: {kept:,}")
        charts.log_scale(axes, min(*sizes, kept) / 1.15, max(*sizes, kept) * 1.15)
        if sizes[-1] <= 8:
            axes.set_xticks(sizes)
        axes.set_xlabel("Number of columns")
        axes.set_ylabel(capital(measure(result.score)) if scored else "Gain over the best size")
        axes.grid(axis="y")
        axes.locator_params(axis="y", nbins=5)
        charts.legend_above(axes)

    caption = (
        "Scores of quick proxy models on the inner folds. They guided the choice, and are no estimate for "
        "new rows: that is the figure at the top."
    )
    return [Chart("size", "Score against size", caption, draw)]


def frequencies(result: Result) -> list[Chart]:
    was_tried = (pl.col("status") == "dropped") & (pl.col("frequency") > 0)
    picked = by_interest(result).filter(was_tried | (pl.col("status") == "kept"))
    shown = picked.sort("frequency", descending=True, maintain_order=True).head(_MOST_BARS)
    if not result.selected or not result.score.folds:
        return []

    def draw(axes: Axes) -> None:
        kept = (shown["status"] == "kept").to_list()
        charts.bars(axes, shown["name"].to_list(), shown["frequency"].to_list(), kept)
        axes.set_xlim(0, 1.02)
        axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
        axes.set_xlabel(f"Share of {result.score.folds} folds")

    caption = (
        "The choice was made anew in each outer fold. Filled bars are kept columns; outlines were dropped."
    )
    if shown.height < picked.height:
        caption += f" It shows the top {shown.height} of {picked.height:,}."
    return [Chart("frequency", "How often each column was picked", caption, draw, rows_tall(shown.height))]
