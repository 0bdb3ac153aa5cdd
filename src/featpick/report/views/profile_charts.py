"""The charts of a profile."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from featpick.advice.knowledge import Knowledge
from featpick.measures.calibration import PAPER as PAPERS_SCALE
from featpick.measures.result import Profile
from featpick.report import charts
from featpick.report.charts import ACCENT, MUTED, PAPER
from featpick.report.document import Chart, rows_tall

_MOST_BARS = 15


def redundancy(profile: Profile, knowledge: object = None) -> list[Chart]:
    """The histogram and the MVS scale, if the table has a pair of columns to measure."""
    if profile.mvs is None:
        return []
    return [_histogram(profile), _scale(profile, _known_scores(profile, knowledge))]


def _known_scores(profile: Profile, knowledge: object) -> Sequence[float]:
    """The known tables were scored on the paper's scale, and have no place on another."""
    comparable = profile.calibration == PAPERS_SCALE and profile.correlation == "pearson"
    return list(Knowledge.of(knowledge).mvs.values()) if comparable else []


def _histogram(profile: Profile) -> Chart:
    def draw(axes: Axes) -> None:
        shares = profile.histogram
        drawn = axes.bar(np.arange(10) / 10 + 0.05, shares, width=0.09, color=ACCENT)
        texts = ["" if not share else "<1%" if share < 0.01 else f"{share:.0%}" for share in shares]
        axes.bar_label(drawn, texts, fontsize=8, padding=2)
        axes.set(xlim=(0, 1), xlabel="Association between two columns", ylabel="Share of pairs")
        axes.margins(y=0.12)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])

    return Chart(
        "histogram", "How strongly the columns are related", profile.figure("mvs").meaning, draw, 2.4
    )


def _scale(profile: Profile, known: Sequence[float]) -> Chart:
    scale, mvs = profile.calibration, profile.mvs

    def draw(axes: Axes) -> None:
        lowest, highest = scale.score(np.eye(10)[[0, -1]])
        edges = [max(lowest, 0.01) / 1.5, *scale.limits, highest * 1.5]
        for row, (low, high) in enumerate(pairwise(edges)):
            axes.barh(row, high - low, left=low, height=0.8, color=MUTED, alpha=0.16, linewidth=0)
        rows = [scale.groups.index(scale.group(value)) for value in known]
        # Steps of the golden ratio spread the dots evenly, and the same way every time.
        scatter = (np.arange(len(known)) * (math.sqrt(5) - 1) / 2 % 1 - 0.5) * 0.62
        if known:
            axes.scatter(
                known, rows + scatter, s=5, color=MUTED, alpha=0.6, linewidths=0, label="Known tables"
            )
        own, text = scale.groups.index(profile.group), f"This table: {profile.figure('mvs').text}"
        axes.scatter([mvs], [own], s=80, marker="D", color=ACCENT, edgecolors=PAPER, label=text)
        charts.name_rows(axes, [group.replace("_", " ").capitalize() for group in scale.groups])
        charts.log_scale(axes, edges[0], edges[-1])
        axes.grid(False)
        axes.set_xlabel("Multivariate score (MVS)")
        charts.legend_above(axes)

    caption = profile.figure("group").meaning
    if known:
        below = np.mean(np.array(known) < mvs)
        caption += f" The score is above that of {below:.0%} of {len(known):,} known tables."
    return Chart("mvs", "Its place on the MVS scale", caption, draw, 2.4)


def relevance(profile: Profile) -> list[Chart]:
    ranked = profile.columns.drop_nulls("su").sort("su", descending=True, maintain_order=True)
    shown = ranked.head(_MOST_BARS)

    def draw(axes: Axes) -> None:
        charts.bars(axes, shown["name"].to_list(), shown["su"].to_list())
        axes.set_xlim(left=0)
        axes.set_xlabel("Symmetrical uncertainty")

    caption = "0 is nothing and 1 is everything. Columns that matter only together do not show here."
    caption += (
        f" It shows the top {shown.height} of {ranked.height:,}." if shown.height < ranked.height else ""
    )
    title = "What each column alone says about the target"
    return [Chart("relevance", title, caption, draw, rows_tall(shown.height))] if shown.height else []
