"""What a view makes of a result, and what every renderer takes. All text in it is plain, never markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Origin:
    """What only the command knows of a result: the file behind it, and how to repeat the run."""

    name: str = ""
    reading: str = ""
    notes: Sequence[str] = ()
    command: str = ""
    python: str = ""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """With ``questions``, what screening found, for a result that does not record it."""
    questions: Sequence[str] = ()


@dataclass(frozen=True)
class Number:
    """A cell that shows ``text`` and sorts by ``value``."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


Cell = str | Number


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    searchable: bool = False
    title: str = ""
    beside: bool = False
    """It is narrow enough to stand beside the chart before it."""
    prose: bool = False
    """Its last column holds sentences, which on a phone go below the rest of their row."""

    @property
    def stacked(self) -> bool:
        """Whether a phone shows each row as a block of labelled cells, as the columns would not fit."""
        return len(self.header) > 2 and not (self.searchable or self.beside or self.prose)

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[j], Number) for row in self.rows) for j in range(len(self.header))]

    def without_empty_columns(self) -> "Table":
        used = [j for j in range(len(self.header)) if any(str(row[j]) for row in self.rows)]
        header, *rows = ([row[j] for j in used] for row in (self.header, *self.rows))
        return replace(self, header=list(map(str, header)), rows=rows)


@dataclass(frozen=True)
class Line:
    """A labelled line of the short answer."""

    label: str
    text: str
    minor: bool = False
    """It changes no decision, so it is set apart from the answer."""


@dataclass(frozen=True)
class Items:
    texts: Sequence[str]
    small: bool = False


@dataclass(frozen=True)
class Code:
    label: str
    text: str


@dataclass(frozen=True)
class Chart:
    """A chart that is drawn only when it is needed. Its size is in inches."""

    key: str
    title: str
    caption: str
    draw: Callable[["Axes"], None]
    height: float = 2.8
    width: float = 4.6


Block = str | Items | Table | Code | Chart
Screen = list[Line | Table]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A whole report. ``facts`` are its headline figures, ``chosen`` the names that it puts forward."""

    title: str
    answer: Sequence[str]
    sections: Sequence[Section]
    facts: Sequence[Line] = ()
    chosen: Sequence[str] = ()
    checks: Sequence[str] = ()
    chosen_title: str = ""

    @property
    def charts(self) -> list[Chart]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Chart)]


def lines(*pairs: tuple[str, str], minor: bool = False) -> Screen:
    """Return a line for each pair of label and text that has something to say."""
    return [Line(label, text, minor) for label, text in pairs if text]


def rows_tall(n_rows: int) -> float:
    """Return the height of a chart that names this many rows."""
    return 0.7 + 0.2 * max(n_rows, 3)
