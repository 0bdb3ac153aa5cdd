"""What the stages of reading hand to each other, and what comes out."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from featpick.io.options import ReadOptions
from featpick.phrases import counted, listed

if TYPE_CHECKING:
    from featpick.io.sparse import NamedMatrix


@dataclass(frozen=True)
class Table:
    """A file that has been read.

    Attributes
    ----------
    frame : polars.DataFrame
        Numbers as numbers, dates as Date or Datetime, all else as String; missing cells are null.
    summary : str
        One line on how the file was read.
    notes : tuple of str
        A sentence for each kind of thing that was skipped, merged or counted as missing.
    options : ReadOptions
        The options with the guesses filled in. They read the same file to the same frame.
    sources : tuple of pathlib.Path
        The files that were read.
    written : callable
        Returns the rows and columns of `frame` with each cell as the file had it.
    """

    frame: pl.DataFrame
    summary: str
    notes: tuple[str, ...]
    options: ReadOptions
    sources: tuple[Path, ...]
    written: Callable[[], pl.DataFrame] = field(repr=False)


@dataclass(frozen=True)
class SparseTable:
    """A libsvm file with too many zeros to spell out. The attributes are those of `Table`."""

    frame: "NamedMatrix"
    summary: str
    notes: tuple[str, ...]
    options: ReadOptions
    sources: tuple[Path, ...]


@dataclass(frozen=True)
class Cells:
    """Named columns, some of which may still be text that spells numbers or dates."""

    frame: pl.DataFrame
    # Set by a reader that changed cells on the way, to get them back as they were.
    written: Callable[[], pl.DataFrame] | None = None
    # Columns that the file itself declares to be text.
    nominal: frozenset[str] = frozenset()

    def as_written(self) -> pl.DataFrame:
        return self.written() if self.written else self.frame


@dataclass
class Log:
    """What the stages have to say: parts of the summary, notes, and the options that they guessed."""

    how: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    guessed: dict[str, Any] = field(default_factory=dict)
    # The file quotes its words but not NA, as R does.
    bare_na: bool = False
    # NA was read as a missing number.
    na_among_numbers: bool = False
    # The decimal mark of the columns that were read as numbers straight away.
    decimal_seen: str | None = None
    # The only columns that the caller will use, if it knows them.
    needed: Collection[str] | None = None

    def needs(self, name: str) -> bool:
        return self.needed is None or name in self.needed

    def add_how(self, part: str) -> None:
        if part not in self.how:
            self.how.append(part)

    def note_skipped(self, count: int, where: str, first_row: Iterable[object], option: str) -> None:
        text = next(str(cell) for cell in first_row if cell not in (None, ""))
        self.notes.append(f"Skipped {counted(count, 'row')} {where}, starting with {shown(text)} ({option}).")

    def note_each(self, sentence: str, items: Sequence[str]) -> None:
        """Add one note for all of `items`, if there are any; they take the place of ``{}``."""
        if items:
            self.notes.append(sentence.format(listed(items)))


def shown(cell: str) -> str:
    """Quote a cell for a message: short, and with control characters spelled out."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


def by_position(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Name columns by their position: in an expression, polars takes a name such as "*" for a pattern."""
    return pl.DataFrame({str(j): column for j, column in enumerate(columns)})


def stacked(columns: Iterable[pl.Series]) -> pl.Series:
    """Put columns end to end, so that one call to polars serves thousands of them."""
    return pl.concat(list(columns), rechunk=True).alias("cell")
