"""What the methods that look at neighbouring rows have in common, and the table as Relief sees it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset, shared
from featpick.data.sampling import as_seed
from featpick.execution import run, spans
from featpick.kernels.differences import TILE, UNIT, manhattan, quantise, weighted_differences
from featpick.kernels.lanes import WIDTH
from featpick.kernels.neighbours import Pairs
from featpick.selectors.base import check_count
from featpick.selectors.kinship import Kinship, kinship

Outcome = TypeVar("Outcome")

FEW_ROWS = 2048
_MOST_DISTANCES_A_TASK = 1 << 22
_CELLS_A_TASK = 1 << 16


def draw_anchors(n_rows: int, n_samples: int | None, random_state: Any) -> Ints:
    """Return at most ``n_samples`` row numbers, in order."""
    if n_samples is not None:
        check_count("n_samples", n_samples, least=2)
        if n_samples < n_rows:
            return np.sort(
                np.random.default_rng(as_seed(random_state)).choice(n_rows, n_samples, replace=False)
            )
    return np.arange(n_rows)


def in_batches(task: Callable[[slice], Outcome], n_anchors: int, n_rows: int) -> list[Outcome]:
    """Run a task on a few anchors at a time, so that the distances between all rows are never held."""
    most = 64 if n_rows <= FEW_ROWS else min(max(_MOST_DISTANCES_A_TASK // n_rows, 8), 32)
    even = n_anchors / math.ceil(n_anchors / most)
    return run(task, spans(n_anchors, TILE * math.ceil(even / TILE)))


def symmetric(from_diagonal: Callable[[slice], Floats], n_rows: int, height: int) -> Floats:
    """Measure each pair of rows once, given what measures a band of rows against itself and later rows."""
    out = np.empty((n_rows, n_rows))

    def fill(span: slice) -> None:
        part = from_diagonal(span)
        out[span, span.start :], out[span.start :, span] = part, part.T

    run(fill, spans(n_rows, height))
    return out


@dataclass(frozen=True, eq=False)
class Cells:
    """A dataset in the form that `featpick.kernels.differences` describes."""

    panels: Ints
    missing_costs: Ints
    n_plain: int
    row_sums: Floats
    y: Floats
    """Rows are in the order of the target, so that a class is one run of them."""
    places: Ints
    """Where each of the dataset's columns went."""
    usable: Mask
    """Which of the dataset's columns are neither constants nor identifiers."""
    kin: Kinship | None
    all_distances: Floats | None = None
    """Kept only if the table is wide, when they take less room than it does."""

    def measure(self, anchors: Ints, start: int = 0) -> Floats:
        return manhattan(self.panels, self.missing_costs, self.n_plain, self.row_sums, anchors, start)

    def distances(self, anchors: Ints) -> Floats:
        """Return the distances to every row, an anchor's kin being moved out to their mean."""
        found = self.measure(anchors) if self.all_distances is None else self.all_distances[anchors]
        if self.kin is not None:
            real = found[: len(anchors), : len(self.y)]
            np.maximum(real, real.mean(axis=1, keepdims=True), out=real, where=self.kin.of(anchors))
        return found

    def differences(self, anchors: Ints, pairs: Pairs) -> Floats:
        return weighted_differences(self.panels, self.missing_costs, self.n_plain, anchors, *pairs)

    def shuffled(self, random_state: Any) -> "Cells":
        """Return the rows in another order under the same target, so that no column says anything of it."""
        order = np.arange(len(self.row_sums))
        np.random.default_rng(as_seed(random_state)).shuffle(order[: len(self.y)])
        panels = self.panels.take(order, axis=1)
        kin = self.kin and self.kin._replace(places=self.kin.places[order[: len(self.y)]])
        return replace(self, panels=panels, row_sums=self.row_sums[order], kin=kin, all_distances=None)

    def with_shadows(self, columns: Ints, rng: np.random.Generator) -> "Cells":
        """Add a shuffled copy of each of these columns, after all the others."""
        models = np.resize(self.places[columns], (math.ceil(len(columns) / WIDTH), WIDTH))
        extra, n_rows = np.zeros((len(models), *self.panels.shape[1:]), np.int32), len(self.y)
        for j, place in enumerate(self.places[columns]):
            values = self.panels[place // WIDTH, :n_rows, place % WIDTH]
            extra[j // WIDTH, :n_rows, j % WIDTH] = rng.permutation(values)
        places = np.append(self.places, len(self.missing_costs) + np.arange(len(columns)))
        panels, costs = (
            np.concatenate([self.panels, extra]),
            np.append(self.missing_costs, self.missing_costs[models]),
        )
        return replace(self, panels=panels, missing_costs=costs, places=places, all_distances=None)


@shared
def relief_cells(data: Dataset) -> Cells:
    """Scale the columns by their ranges. Those with levels or missing values get panels of their own."""
    data.require_dense(8)
    mixed = data.n_levels > 2  # Two levels differ just as the numbers 0 and 1 do.
    if not data.complete:
        mixed |= np.concatenate(run(lambda span: np.isnan(data.block(span)).any(axis=1), data.column_spans()))
    plain_columns, mixed_columns = np.flatnonzero(~mixed), np.flatnonzero(mixed)
    n_plain, n_mixed = math.ceil(len(plain_columns) / WIDTH), math.ceil(len(mixed_columns) / WIDTH)
    places = np.empty(data.n_columns, np.intp)
    places[plain_columns] = np.arange(len(plain_columns))
    places[mixed_columns] = np.arange(len(mixed_columns)) + n_plain * WIDTH
    missing_costs = np.full((n_plain + n_mixed) * WIDTH, -1, np.int32)
    nominal = mixed_columns[data.n_levels[mixed_columns] > 0]
    missing_costs[places[nominal]] = UNIT - UNIT // data.n_levels[nominal]

    ordered = data.take(rows=np.argsort(data.y, kind="stable"))
    panels = _aligned((n_plain + n_mixed, TILE * math.ceil(data.n_rows / TILE), WIDTH))
    usable = np.empty(data.n_columns, bool)

    def fill(columns: Ints) -> Floats:
        block, start = data.table.source.by_row(ordered.rows, data.columns[columns]), places[columns[0]]
        own = panels[start // WIDTH : math.ceil((start + len(columns)) / WIDTH)]
        ranges, row_sums = quantise(block, missing_costs[start:], own)
        usable[columns] = ranges > 0
        return row_sums * (start < n_plain * WIDTH)

    size = WIDTH * max(1, _CELLS_A_TASK // (WIDTH * data.n_rows))
    parts = [kind[span] for kind in (plain_columns, mixed_columns) for span in spans(len(kind), size)]
    row_sums = np.sum(run(fill, parts), axis=0)
    for j in nominal[usable[nominal]].tolist():
        levels = panels[places[j] // WIDTH, : data.n_rows, places[j] % WIDTH]
        usable[j] = np.bincount(levels + 1)[1:].max() > 1
    y = ordered.y.astype(np.float64)
    cells = Cells(panels, missing_costs, n_plain, row_sums, y, places, usable, kinship(ordered))
    # Measuring each pair once makes the Relief methods 1.2 to 1.3 times as fast on the wide benchmark table.
    if data.n_rows <= min(data.n_columns, FEW_ROWS):
        rows = np.arange(len(row_sums))
        distances = symmetric(lambda span: cells.measure(rows[span], span.start), len(rows), 6 * TILE)
        return replace(cells, all_distances=distances)
    return cells


def _aligned(shape: tuple[int, ...]) -> Ints:
    """Return an empty int32 array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + WIDTH, np.int32)
    start = -(spare.ctypes.data // spare.itemsize) % WIDTH
    return spare[start : start + size].reshape(shape)
