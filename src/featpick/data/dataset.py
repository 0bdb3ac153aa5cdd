"""The table that every method works on."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from featpick.arrays import Array, Floats, Ints
from featpick.data.cache import Cache
from featpick.data.column import ColumnType, as_written
from featpick.data.outcome_columns import Outcomes
from featpick.data.outcomes import as_any_target, as_outcomes
from featpick.data.sources import DenseSource, Excerpt, excerpt, without_codes
from featpick.data.table import Table, as_table
from featpick.data.target import Target, as_vector, require_same_order
from featpick.errors import InputError, InPython, Option
from featpick.execution import spans
from featpick.memory import cap, require

Options = ParamSpec("Options")
Statistic = TypeVar("Statistic")

_BLOCK_CELLS = 1 << 16
_CACHE_LINE = 8


@dataclass(frozen=True, eq=False)
class Dataset:
    """Some rows and columns of a table, with their target and the statistics that methods share.

    Build one with `Dataset.of`. `take` gives a view, which copies no cells and has a cache of its own:
    what is learned on a training fold never saw the other rows.

    >>> data = Dataset.of([[1.5, "a"], [2.5, "b"], [None, "a"], [4.0, "b"]], ["x", "y", "x", "y"])
    >>> data.task, data.types
    ('classification', ('numeric', 'nominal'))
    >>> data.take(rows=[1, 2]).block()
    array([[2.5, nan],
           [1. , 0. ]])
    """

    table: Table
    rows: Ints
    columns: Ints
    target: Target
    groups: Ints | None = None
    time: Floats | None = None
    weights: Floats | None = None
    notes: tuple[str, ...] = ()
    codes: dict[int, tuple[float, ...]] = field(default_factory=dict)
    """The values that read as missing in some of the table's columns."""
    as_given: Table | None = None
    """If there are such codes, the table that still holds them."""
    cache: Cache = field(default_factory=Cache, repr=False)
    memory: int = field(default_factory=cap)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any = None,
        *,
        task: str | None = None,
        groups: Any = None,
        time: Any = None,
        weights: Any = None,
    ) -> "Dataset":
        """Convert the user's input. Rows without a target or without weight are left out."""
        table = as_table(X)
        n_rows, n_columns = shape = table.source.shape
        if n_columns == 0:
            raise InputError(
                f"There is no column to choose from: 0 feature(s) (shape={shape}) "
                "while a minimum of 1 is required."
            )
        if n_rows < 2:
            raise InputError(
                "The table has ", *(["only one row", InPython(" (1 sample)")] if n_rows else ["no rows"]), "."
            )
        y = as_outcomes(y)
        for cells in y.columns.values() if isinstance(y, Outcomes) else [y]:
            require_same_order(X, cells, "the target")
        for name, cells in {"groups": groups, "time": time, "sample_weight": weights}.items():
            require_same_order(X, cells, name)
        target, known = as_any_target(y, n_rows, task)
        rows = np.flatnonzero(known)
        notes = list(table.notes)
        if len(rows) < n_rows:
            notes.append(f"Rows left out because their target is missing: {n_rows - len(rows):,}.")
        if table.n_infinite:
            notes.append(f"Infinite values treated as missing: {table.n_infinite:,}.")
        if not table.complete:
            notes.append("Rows with missing cells are used, for the cells that they have.")
        data = cls(
            table,
            rows,
            np.arange(n_columns),
            target,
            None if groups is None else _as_groups(groups, n_rows)[rows],
            None if time is None else _as_time(time, n_rows)[rows],
            None if weights is None else as_weights(weights, n_rows)[rows],
            tuple(notes),
        )
        return data if data.weights is None else data.take(rows=np.flatnonzero(data.weights))

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @property
    def task(self) -> str:
        return self.target.task

    @property
    def supervised(self) -> bool:
        return self.target.supervised

    @property
    def y(self) -> Array:
        """Class numbers (int32), or one number a row (float64)."""
        return self.target.values

    @property
    def n_classes(self) -> int:
        """The classes of the whole table, which a view need not all hold; 0 unless classifying."""
        return len(self.target.classes)

    @property
    def complete(self) -> bool:
        """Whether it is certain that no cell is missing."""
        return self.table.complete

    @property
    def nbytes(self) -> int:
        """What a view holds of its own, the table aside."""
        return self.rows.nbytes + self.columns.nbytes + self.y.nbytes

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(self.table.names.__getitem__, self.columns.tolist()))

    @cached_property
    def types(self) -> tuple[ColumnType, ...]:
        return tuple(self.table.types.get(j, "numeric") for j in self.columns.tolist())

    @cached_property
    def n_levels(self) -> Ints:
        """The levels that each nominal or boolean column has in the whole table; 0 for the others."""
        return self.table.n_levels[self.columns]

    def take(self, rows: Any = None, columns: Any = None) -> "Dataset":
        """Return a view of these rows and columns, given by their positions in this one."""
        changes: dict[str, Any] = {"cache": Cache(self.cache.capacity)}
        if columns is not None:
            changes["columns"] = self.columns[columns]
        if rows is not None:
            changes["target"] = self.target.take(rows)
            for name in ("rows", "groups", "time", "weights"):
                if (values := getattr(self, name)) is not None:
                    changes[name] = values[rows]
        return replace(self, **changes)

    def with_target(self, target: Target) -> "Dataset":
        return replace(self.take(), target=target)

    def parts(self) -> Iterator[tuple[str, "Dataset"]]:
        """Yield the name of each column of the target, and a view of the rows that have it."""
        for name, target, known in self.target.parts():
            if len(known):
                yield name, self.with_target(target).take(rows=known)

    def without_codes(self, codes: dict[int, tuple[float, ...]]) -> "Dataset":
        """Return the view with these values, of the columns at these positions, read as missing."""
        by_origin = {int(self.columns[j]): found for j, found in codes.items()}
        table = replace(self.table, source=without_codes(self.table.source, by_origin), complete=False)
        return replace(self.take(), table=table, codes=by_origin, as_given=self.table)

    def with_cells(self, blocks: dict[int, Floats], *, as_numbers: bool = False) -> "Dataset":
        """Return the view on a table of its own, where each block of columns replaces the one at its key."""
        widths = np.ones(self.n_columns, np.intp)
        widths[list(blocks)] = [len(block) for block in blocks.values()]
        starts, columns, old = np.cumsum(widths) - widths, np.arange(widths.sum()), self.table
        rows, first = np.unique(self.rows, return_index=True)
        cells = old.source.by_column(rows, self.columns.repeat(widths))
        for j, block in blocks.items():
            cells[starts[j] : starts[j] + len(block)] = block[:, first]
        source = Excerpt(DenseSource(cells.T), rows, columns, (old.source.shape[0], len(columns)), False)
        kept = {
            int(starts[j]): own
            for j, own in enumerate(self.columns.tolist())
            if not (as_numbers and j in blocks)
        }
        types = {j: old.types[origin] for j, origin in kept.items() if origin in old.types}
        levels = {j: old.levels[origin] for j, origin in kept.items() if origin in old.levels}
        table = Table(source, old.complete, old.n_infinite, types=types, levels=levels)
        return replace(self.take(), table=table, columns=columns, codes={}, as_given=None)

    def restored(self) -> "Dataset":
        """Return the view with its target in the user's own units."""
        return self if self.target.original is None else replace(self.take(), target=self.target.restored())

    def detached(self) -> "Dataset":
        """Return the same view on a table that holds no other cells, to be sent to another process."""

        def part(table: Table) -> Table:
            return replace(table, source=excerpt(table.source, self.rows, self.columns))

        return replace(self, table=part(self.table), as_given=self.as_given and part(self.as_given))

    def require_dense(self, bytes_a_cell: float) -> None:
        """Refuse to hold every cell if that would break the cap on memory."""
        require(
            bytes_a_cell * self.n_rows * self.n_columns,
            f"This method holds all {self.n_rows:,} x {self.n_columns:,} cells, which",
            "Use AutoSelector, which shortlists the columns first",
            self.memory,
        )

    def block(self, columns: slice | Ints = slice(None)) -> Floats:
        """Return these columns as a new float64 array of shape (n_columns, n_rows)."""
        return self.table.source.by_column(self.rows, np.ascontiguousarray(self.columns[columns]))

    def row_block(self, rows: slice | Ints = slice(None)) -> Floats:
        """Return these rows as a new float64 array of shape (n_rows, n_columns)."""
        return self.table.source.by_row(np.ascontiguousarray(self.rows[rows]), self.columns)

    def column_spans(self) -> list[slice]:
        """Cut the columns into blocks that suit the processor's cache."""
        return spans(self.n_columns, max(_CACHE_LINE, _BLOCK_CELLS // self.n_rows))


def shared(
    compute: Callable[Concatenate[Dataset, Options], Statistic],
) -> Callable[Concatenate[Dataset, Options], Statistic]:
    """Keep a function's result in the cache of its first argument. Callers must not change the result."""

    @wraps(compute)
    def cached(data: Dataset, /, *args: Options.args, **kwargs: Options.kwargs) -> Statistic:
        key: Hashable = (compute, args, tuple(kwargs.items()))
        return data.cache.get(key, lambda: compute(data, *args, **kwargs))

    return cached


def _as_groups(groups: Any, n_rows: int) -> Ints:
    # Rows of unknown group may belong together, so they form one group.
    return np.unique(as_vector(groups, "groups", n_rows).values, return_inverse=True)[1]


def _as_time(time: Any, n_rows: int) -> Floats:
    column = as_vector(time, "time", n_rows)
    if written := as_written(column, fewest=1):
        column = written[0]
    if column.type == "nominal":
        raise InputError(
            Option("time"), f" must hold dates or numbers, not text such as {column.levels[0]!r}."
        )
    if n_missing := np.count_nonzero(~np.isfinite(column.values)):
        raise InputError(
            Option("time"), f" is missing in {n_missing:,} rows, so they cannot be put in order."
        )
    return column.values


def as_weights(weights: Any, n_rows: int) -> Floats:
    column = as_vector(weights, "sample_weight", n_rows)
    values = column.values
    if column.type == "nominal" or not np.isfinite(values).all() or (values < 0).any():
        raise InputError("Row weights must be numbers, none of them negative or missing.")
    if not values.any():
        raise InputError("Row weights must not all be zero.")
    return values / values[values > 0].mean()
