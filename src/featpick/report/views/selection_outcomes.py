"""The sections of a selection that only survival, several targets or costs call for."""

from matplotlib.axes import Axes

from featpick.api.result import Result
from featpick.phrases import capital
from featpick.report import charts
from featpick.report.charts import ACCENT, INK, MUTED
from featpick.report.document import Block, Cell, Chart, Number, Section, Table
from featpick.report.views import selection_text as text
from featpick.report.wording import interval, measure, metric_name, number

# The styles differ too, so that the curves can be told apart in grey.
_LOOKS = {"low": (ACCENT, "-"), "middle": (MUTED, ":"), "high": (INK, "--")}


def sections(result: Result) -> list[Section]:
    found = {
        "Survival by predicted risk": _survival(result),
        "Each target": _targets(result),
        "Cost": _cost(result),
    }
    return [Section(title, blocks) for title, blocks in found.items() if blocks]


def _survival(result: Result) -> list[Block]:
    if not result.risk_groups:
        return []

    def draw(axes: Axes) -> None:
        for group in result.risk_groups:
            colour, style = _LOOKS[group.risk]
            label = f"{capital(group.risk)} risk"
            axes.step(
                [0, *group.times], [1, *group.survival], where="post", color=colour, ls=style, label=label
            )
        axes.set(xlim=(0, None), ylim=(0, 1.02), ylabel="Share without the event")
        axes.set_xlabel(charts.label(result.target or "Time"), parse_math=False)
        axes.grid(axis="y")
        axes.legend(loc="best")

    caption = (
        "Each outer fold's test rows are cut into thirds by the risk that a model predicts for them. Neither "
        "that model nor the choice of its columns saw those rows."
    )
    rows = [
        (capital(own.risk), number(own.rows, ",d"), number(own.events, ",d")) for own in result.risk_groups
    ]
    table = Table(("Risk", "Rows", "Events"), rows, beside=True)
    return [Chart("survival", "Kaplan-Meier curves of unseen rows", caption, draw), table]


def _targets(result: Result) -> list[Block]:
    on_test = {each.name: each.selected for each in result.test_score.by_target} if result.test_score else {}
    rows: list[tuple[Cell, ...]] = [
        (
            each.name,
            number(each.selected),
            Number(each.interval[0] if each.interval else None, interval(each.interval)),
            number(each.all_columns),
            number(each.rows, ",d"),
            *([number(on_test[each.name])] if on_test else []),
        )
        for each in result.score.by_target
    ]
    header = ("Target", capital(metric_name(result.score.metric)), "90% interval", "All columns", "Rows")
    caption = (
        "Each target has a model of its own on the same columns, and is scored on the rows that have it."
    )
    return [Table((*header, *["Test table"] * bool(on_test)), rows, caption)] if rows else []


def _cost(result: Result) -> list[Block]:
    points, spent = result.cost_curve, result.cost
    if spent is None or len(points) < 2:
        return [] if spent is None else [text.cost(result)]
    scored = all(point.score is not None for point in points)

    def draw(axes: Axes) -> None:
        values = [(point.score or 0) if scored else -point.loss_behind for point in points]
        axes.plot([point.cost for point in points], values, color=ACCENT, marker="o", markersize=3.5)
        axes.axvline(spent, color=INK, linestyle="--", linewidth=1, label="The choice")
        if result.max_cost is not None:
            axes.axvline(result.max_cost, color=MUTED, linestyle=":", linewidth=1.2, label="The budget")
        axes.set(
            xlabel="Cost", ylabel=capital(measure(result.score)) if scored else "Gain over the best subset"
        )
        axes.grid(axis="y")
        axes.locator_params(nbins=5)
        charts.legend_above(axes)

    caption = (
        "The best subsets that were tried at each cost, scored by quick proxy models on the inner folds. "
        "They guided the choice, and are no estimate for new rows. The choice follows the "
        "models' loss and allows for its noise, so it need not be the highest point."
    )
    return [text.cost(result), Chart("cost", "Score against cost", caption, draw)]
