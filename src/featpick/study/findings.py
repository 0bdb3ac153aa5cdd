"""What `report` returns: sections of sentences, tables, charts and trees, for any renderer to lay out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from featpick.api.result import as_json
from featpick.rendering import Renderable

FORMAT = 1

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Numbers come rounded as they are to be shown. None is an empty cell."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    @classmethod
    def of(
        cls, title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], digits: int = 1
    ) -> "Table":
        def cell(value: Any) -> Cell:
            if isinstance(value, float):
                return round(float(value), digits) + 0.0 if math.isfinite(value) else None
            return value

        return cls(title, tuple(columns), tuple(tuple(map(cell, row)) for row in rows))


@dataclass(frozen=True)
class Series:
    """Values ``y`` at ``x``, which are names unless the chart is a scatter; with error bars if ``low``."""

    name: str
    x: tuple[str | float, ...]
    y: tuple[float, ...]
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


@dataclass(frozen=True)
class Chart:
    """Bars side by side for each name, points with intervals for each name, or a scatter."""

    kind: Literal["bars", "intervals", "scatter"]
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    log_x: bool = False


@dataclass(frozen=True)
class Node:
    """A leaf, or a test: ``below`` holds the tables whose ``feature`` is at most ``threshold``."""

    label: str
    """The commonest winner among the node's tables."""
    n_tables: int
    share: float
    """The share of them that it wins."""
    feature: str | None = None
    threshold: float | None = None
    below: "Node | None" = None
    above: "Node | None" = None

    def walk(self, conditions: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Node"]]:
        """Yield this node and all below it, each after the conditions that lead to it."""
        yield conditions, self
        for sign, child in (("≤", self.below), (">", self.above)):
            if child is not None:
                yield from child.walk((*conditions, f"{self.feature} {sign} {self.threshold:g}"))

    def rules(self) -> Iterator[str]:
        """Yield a sentence for each leaf."""
        for conditions, node in self.walk():
            if node.feature is None:
                lead = f"If {' and '.join(conditions)}" if conditions else "Always"
                yield f"{lead}: {node.label} (wins {node.share:.0%} of {node.n_tables} tables)."


@dataclass(frozen=True)
class Tree:
    title: str
    root: Node
    rules: tuple[str, ...]
    accuracy: float
    """The share of tables whose winner it names when their family is held out."""
    baseline: float
    """The same for always naming the commonest winner."""


@dataclass(frozen=True)
class Section:
    title: str
    sentences: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    charts: tuple[Chart, ...] = ()
    trees: tuple[Tree, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Renderable):
    """What a study shows."""

    title: str
    sections: tuple[Section, ...]

    def __repr__(self) -> str:
        return f"<Findings: {self.title}>"

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | as_json(self)
