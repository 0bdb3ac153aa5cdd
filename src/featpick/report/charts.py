"""Charts as matplotlib figures, and as SVG for a page. pyplot is never used, so no window opens."""

import io
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from featpick.report.document import Chart
from featpick.report.wording import shortened, visible

INK, MUTED, RULE, ACCENT, PAPER = "#1c2430", "#5d6878", "#d9dee6", "#1f66c1", "#ffffff"
PALETTE = {"ink": INK, "muted": MUTED, "rule": RULE, "accent": ACCENT, "paper": PAPER}
"""The page repaints each of these with the CSS variable of the same name, which is how dark mode works."""

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.usetex": False,
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "svg.image_inline": True,
    **dict.fromkeys(("axes.spines.top", "axes.spines.right"), False),
    **dict.fromkeys(("text.color", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), MUTED),
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), PAPER),
    "grid.color": RULE,
}
# matplotlib's settings belong to the process, so one thread draws at a time.
_drawing = threading.RLock()


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook can show plain figures only once pyplot has been imported."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def to_figure(chart: Chart, *, titled: bool = True) -> Figure:
    with _drawing, rc_context(_STYLE):
        figure = _Figure(figsize=(chart.width, chart.height), layout="constrained")
        chart.draw(figure.add_subplot())
        if titled:
            figure.suptitle(visible(chart.title), x=0.01, ha="left", weight="bold")
            for legend in figure.legends:  # The title takes their place.
                legend.set_loc("outside lower right")
    return figure


def to_svg(chart: Chart) -> str:
    """Return an ``<svg>`` element whose text is text, and whose bytes are the same in every run."""
    drawing = io.StringIO()
    with _drawing, rc_context(_STYLE | {"svg.hashsalt": chart.key}), warnings.catch_warnings():
        # The browser draws the letters, so it is no matter if matplotlib's font lacks some.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        to_figure(chart, titled=False).savefig(drawing, format="svg", transparent=True, metadata=unsigned)
    text = drawing.getvalue()
    return text[text.index("<svg") :]


def label(name: str, most: int = 30) -> str:
    return visible(shortened(name, most))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Give each name a row, the first on top."""
    axes.set_yticks(range(len(names)), list(map(label, names)), parse_math=False)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    axes.locator_params(axis="x", nbins=4, min_n_ticks=3)


def log_scale(axes: Axes, low: float, high: float) -> None:
    """Make the x axis logarithmic, with plain numbers on it."""
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))


def separate_thousands(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.9g}"))


def legend_above(axes: Axes, columns: int = 4) -> None:
    axes.figure.legend(loc="outside upper right", ncols=columns, borderaxespad=0)


def bars(
    axes: Axes, names: Sequence[str], values: Sequence[float], filled: Sequence[bool] | None = None
) -> None:
    """Draw a bar for each name; those that are not ``filled`` are outlines."""
    solid = [True] * len(names) if filled is None else filled
    faces, edges = ([ACCENT if full else other for full in solid] for other in ("none", MUTED))
    axes.barh(range(len(names)), values, height=0.62, color=faces, edgecolor=edges, linewidth=0.9)
    name_rows(axes, names)


def intervals(
    axes: Axes,
    names: Sequence[str],
    values: Sequence[float],
    bounds: Sequence[tuple[float, float] | None],
    filled: Sequence[bool],
) -> None:
    """Draw a dot and its interval for each name; those that are not ``filled`` are rings."""
    rows = np.arange(len(names))
    low, high = np.array([pair or (np.nan, np.nan) for pair in bounds]).reshape(-1, 2).T
    faces, edges = ([ACCENT if full else other for full in filled] for other in (PAPER, MUTED))
    axes.hlines(rows, low, high, colors=edges, linewidth=1.4)
    axes.scatter(values, rows, s=34, facecolors=faces, edgecolors=edges, linewidths=1.2, zorder=3)
    name_rows(axes, names)
