"""What the stages of reading hand to each other, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from featpick.io.options import ReadOptions

if TYPE_CHECKING:
    from featpick.data.named import NamedMatrix


@dataclass(frozen=True, kw_only=True)
class Account:
    """How a file was read.

    Attributes
    ----------
    summary : str
        One line on how the file was read.
    notes : tuple of str
        A sentence for each kind of thing that was skipped, merged or counted as missing.
    options : ReadOptions
        The options with the guesses filled in. They read the same file to the same frame.
    sources : tuple of pathlib.Path
        The files that were read. The last source of a folder is the folder.
    annotations : tuple of str
        The columns that name or describe the rows and are no features, such as the key of a join.
    """

    summary: str
    notes: tuple[str, ...]
    options: ReadOptions
    sources: tuple[Path, ...]
    annotations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table(Account):
    """A file that has been read.

    Attributes
    ----------
    frame : polars.DataFrame
        Numbers as numbers, dates as Date or Datetime, all else as String; missing cells are null.
    written : callable
        Returns the rows and columns of `frame` with each cell as the file had it.
    typed : frozenset of str
        The columns of `written` whose types the file itself states.
    """

    frame: pl.DataFrame
    written: Callable[[], pl.DataFrame] = field(repr=False)
    typed: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def names(self) -> list[str]:
        return self.frame.columns

    @property
    def n_rows(self) -> int:
        return self.frame.height


@dataclass(frozen=True)
class SparseTable(Account):
    """A sparse matrix whose zeros stay left out."""

    frame: "NamedMatrix"

    @property
    def names(self) -> list[str]:
        return self.frame.all_names

    @property
    def n_rows(self) -> int:
        return int(self.frame.shape[0])


@dataclass(frozen=True)
class LazyTable(Account):
    """Parquet that has been opened but not read. ``stored`` is ``frame`` with any extension types kept."""

    frame: pl.LazyFrame
    stored: pl.LazyFrame = field(repr=False)
    n_rows: int

    @property
    def names(self) -> list[str]:
        return self.frame.collect_schema().names()


AnyTable: TypeAlias = Table | LazyTable | SparseTable


@dataclass(frozen=True)
class Cells:
    """Named columns, some of which may still be text that spells numbers or dates."""

    frame: pl.DataFrame
    # Set by a reader that changed cells on the way, to get them back as they were.
    written: Callable[[], pl.DataFrame] | None = None
    # Columns that the file declares to be text, and those of which it declares each label as well.
    nominal: frozenset[str] = frozenset()
    labelled: frozenset[str] = frozenset()
    typed: frozenset[str] = frozenset()
    annotations: tuple[str, ...] = ()
    # The file quotes its words but not NA, as R does.
    bare_na: bool = False
    # The decimal mark of the columns that were read as numbers at once, if they prove one.
    marks: tuple[str, ...] = ()

    def as_written(self) -> pl.DataFrame:
        return self.written() if self.written else self.frame
