"""A table that is not in memory, as pieces that tasks can read one at a time, here or on a cluster."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
import polars as pl

from featpick import memory
from featpick.arrays import Floats
from featpick.dask_client import count_threads
from featpick.errors import InputError
from featpick.execution import count_workers, scatter, spans

Outcome = TypeVar("Outcome")

# Parquet's usual row groups are no longer than this, so that few are unpacked twice.
_MOST_ROWS = 1 << 20
_MOST_CELLS = 1 << 22
_BYTES_A_CELL = 256
_PLACES = 8


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive rows, the first of which has the number ``start``."""

    frame: pl.LazyFrame | pl.DataFrame
    start: int
    n_rows: int

    def read(self, columns: Sequence[int]) -> pl.DataFrame:
        if isinstance(self.frame, pl.DataFrame):
            return self.frame[:, list(columns)]
        return self.frame.select(pl.nth(columns)).slice(self.start, self.n_rows).collect()


def pieces_of(X: Any, client: Any) -> "Pieces":
    if not isinstance(X, pl.LazyFrame):
        return _Partitions(X, client)
    # The plan shows whether polars can go straight to some rows, or would work through those before them.
    plan = X.slice(1, 1).explain()
    direct = "Parquet SCAN" in plan and re.search(r"SLICE: .*\blen: 1\b", plan)
    # Slices are read a few columns at a time, and a join gives its rows in another order each time.
    return (_Slices if direct and " JOIN:" not in plan else Pieces)(X, client)


class Pieces:
    """Any polars query. It runs from start to end, in this process, for every pass."""

    def __init__(self, frame: Any, client: Any) -> None:
        self.frame, self.client = frame, client
        self.names, self.n_rows = self._describe()
        self.most_cells = min(_MOST_CELLS, 1 << max(10, memory.cap() // _BYTES_A_CELL).bit_length() - 1)

    def _describe(self) -> tuple[list[str], int]:
        return self.frame.collect_schema().names(), self.frame.select(pl.len()).collect(
            engine="streaming"
        ).item()

    def whole(self) -> pl.DataFrame:
        return self.frame.collect()

    def map(self, task: Callable[[Piece], Outcome], only: int | None = None) -> Iterator[Outcome]:
        """Yield ``task(piece)`` in the order of the rows.

        Pieces hold all columns, or ``only`` one; then they need not know their ``start``.
        """
        return scatter(
            task,
            self._cut(self.frame if only is None else self.frame.select(pl.nth(only))),
            self.client,
            ordered=True,
        )

    def _cut(self, frame: pl.LazyFrame) -> Iterator[Piece]:
        start = 0
        for batch in frame.collect_batches(
            chunk_size=max(1, self.most_cells // frame.collect_schema().len())
        ):
            yield Piece(batch, start, batch.height)
            start += batch.height

    def glimpse(self, n_rows: int, seed: int) -> pl.DataFrame:
        """Return about so many rows from all over the table."""
        return pl.concat(self.map(partial(_thinned, n_rows / self.n_rows, seed)), how="vertical_relaxed")


class _Slices(Pieces):
    """A scan of Parquet. Each task reads its own rows, so no cell passes through the caller."""

    def _cut(self, frame: pl.LazyFrame) -> Iterator[Piece]:
        for span in spans(self.n_rows, min(_MOST_ROWS, self.most_cells)):
            yield Piece(frame, span.start, span.stop - span.start)

    def glimpse(self, n_rows: int, seed: int) -> pl.DataFrame:
        # Even one row costs the unpacking of its row group, so the rows come in a few runs.
        length = max(1, n_rows // _PLACES)
        places = (np.arange(_PLACES) + np.random.default_rng(seed).random(_PLACES)) / _PLACES
        runs = [Piece(self.frame, int(place * (self.n_rows - length)), length) for place in places]
        read = partial(_in_strips, len(self.names), max(1, self.most_cells // min(self.n_rows, 1 << 16)))
        return pl.concat(scatter(read, runs, self.client, ordered=True))


class _Partitions(Pieces):
    """A Dask frame. Its partitions are the pieces, and stay where they are."""

    def _describe(self) -> tuple[list[str], int]:
        if len(set(names := [str(name) for name in self.frame.columns])) < len(names):
            raise InputError("Some columns of the Dask frame have the same name.")
        # Dask fuses partitions anew for each query, so only these very parts can tell their lengths.
        self._parts = self.frame.to_delayed()
        *self._starts, n_rows = accumulate(self._each([len] * len(self._parts), self._parts), initial=0)
        return names, n_rows

    def whole(self) -> pl.DataFrame:
        return _from_pandas(self.frame.compute(scheduler=self.client))

    def map(self, task: Callable[[Piece], Outcome], only: int | None = None) -> Iterator[Outcome]:
        parts, starts = self._parts, self._starts
        if only is not None:
            parts = self.frame[[self.frame.columns[only]]].to_delayed()
            starts = [0] * len(parts)
        return self._each([partial(_on_pandas, task, start) for start in starts], parts)

    def _each(self, tasks: Sequence[Callable[[Any], Outcome]], parts: Sequence[Any]) -> Iterator[Outcome]:
        from dask.base import compute
        from dask.delayed import delayed

        calls = [delayed(task)(part) for task, part in zip(tasks, parts, strict=True)]
        n_threads = count_threads(self.client) if self.client else count_workers(None)
        for span in spans(len(calls), 4 * n_threads):
            yield from compute(*calls[span], scheduler=self.client)  # type: ignore[no-untyped-call]


def lots(piece: Piece, seed: int) -> Floats:
    """Draw a number from 0 to 1 for each row. It does not depend on how the table was cut."""
    return np.random.Generator(np.random.PCG64(seed).advance(piece.start)).random(piece.n_rows)


def _thinned(share: float, seed: int, piece: Piece) -> pl.DataFrame:
    return piece.frame.filter(pl.Series(lots(piece, seed) < share)).lazy().collect()


def _in_strips(n_columns: int, width: int, piece: Piece) -> pl.DataFrame:
    return pl.DataFrame([c for span in spans(n_columns, width) for c in piece.read(range(n_columns)[span])])


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert a frame. polars would turn categories that are not text, such as codes, into numbers."""
    coded = [name for name, kind in frame.dtypes.items() if kind.name == "category"]
    frame = frame.copy(deep=False)
    for name in coded:
        frame[name] = frame[name].cat.rename_categories(str)
    return pl.from_pandas(frame)


def _on_pandas(task: Callable[[Piece], Outcome], start: int, partition: Any) -> Outcome:
    return task(Piece(_from_pandas(partition), start, len(partition)))
