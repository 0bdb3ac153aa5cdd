"""The view of a study's findings."""

from collections.abc import Sequence

from featpick.report.document import Block, Cell, Items, Line, Number, Origin, Page, Screen, Section, Table
from featpick.report.views import common
from featpick.study import findings
from featpick.study.findings import Findings

_ROWS_ON_SCREEN = 25


def screen(found: Findings, origin: Origin) -> Screen:
    """The sentences, the rules and the short tables. Long tables are for the report and the JSON."""
    parts: Screen = []
    for section in found.sections:
        parts.append(Table([section.title], [[sentence] for sentence in section.sentences]))
        for table in section.tables:
            if 0 < len(table.rows) <= _ROWS_ON_SCREEN:
                parts.append(_table(table))
            elif table.rows:
                parts.append(
                    Line("Left out", f"{table.title}: {len(table.rows):,} rows, in --report and --json.")
                )
        parts += [
            Table([tree.title], [[rule] for rule in (*tree.rules, _worth(tree))]) for tree in section.trees
        ]
    return parts


def page(found: Findings, origin: Origin) -> Page:
    from featpick.report.views import study_charts

    sections = []
    for position, section in enumerate(found.sections, 1):
        # The overview's sentences open the page.
        blocks: list[Block] = [*section.sentences] if position > 1 else []
        blocks += [study_charts.chart(chart, f"{position}_{i}") for i, chart in enumerate(section.charts, 1)]
        for i, tree in enumerate(section.trees, len(section.charts) + 1):
            blocks += [study_charts.tree(tree, f"{position}_{i}", _worth(tree)), Items(tree.rules)]
        sections.append(Section(section.title, [*blocks, *(_table(t) for t in section.tables if t.rows)]))
    return Page(found.title, found.sections[0].sentences, [*sections, common.repeat_section(origin)])


def _worth(tree: findings.Tree) -> str:
    return (
        f"With each family held out, the tree names the winner on {tree.accuracy:.0%} of the tables; "
        f"always naming the commonest winner is right on {tree.baseline:.0%}."
    )


def _table(table: findings.Table) -> Table:
    columns = [_column([row[j] for row in table.rows]) for j in range(len(table.columns))]
    rows = list(zip(*columns, strict=True))
    return Table(table.columns, rows, searchable=len(rows) > _ROWS_ON_SCREEN, title=table.title)


def _column(values: Sequence[findings.Cell]) -> list[Cell]:
    """Numbers come rounded; give those of one column the same decimals, so that they line up."""
    if all(isinstance(value, str | None) for value in values):
        return [str(value or "") for value in values]
    floats = [f"{value:f}".rstrip("0") for value in values if isinstance(value, float)]
    decimals = max((len(text.partition(".")[2]) for text in floats), default=0)
    return [
        Number(None, value or "")
        if isinstance(value, str | None)
        else Number(value, f"{value:,.{decimals if isinstance(value, float) else 0}f}")
        for value in values
    ]
