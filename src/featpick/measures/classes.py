"""A table one class at a time, and the mean correlation within the classes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.execution import run
from featpick.kernels.correlation import FEWEST_ROWS, known_sums
from featpick.measures.figure import Figure, undefined
from featpick.measures.mvs import FEWEST_ANCHORS, ratio_error, sample_anchors
from featpick.measures.redundancy import anchor_sample
from featpick.stats.association import Tile, walk_pairs

Outcome = TypeVar("Outcome")

_SMALL_CLASS_CELLS = 1 << 18


def class_views(data: Dataset) -> list[Dataset]:
    """Return the classes that have enough rows for a correlation. Without classes, the table is one."""
    if not data.n_classes:
        return [data] if data.n_rows >= FEWEST_ROWS else []
    members = np.split(np.argsort(data.y, kind="stable"), np.cumsum(np.bincount(data.y))[:-1])
    return [data.take(rows=rows) for rows in members if len(rows) >= FEWEST_ROWS]


def each_class(measure: Callable[[Dataset], Outcome], views: Sequence[Dataset]) -> list[Outcome]:
    """Measure small classes side by side, and large ones in turn with all the workers."""
    if all(view.n_rows * view.n_columns <= _SMALL_CLASS_CELLS for view in views):
        return run(measure, views)
    return [measure(view) for view in views]


def mean_correlation_figures(data: Dataset, random_state: int) -> list[Figure]:
    """Measure the mean association of the pairs within each class, averaged over the classes."""
    # A mean needs far fewer pairs than the search for partners does.
    anchors = sample_anchors(data, random_state, FEWEST_ANCHORS)

    def measure(view: Dataset) -> Floats:
        # A view of its own lets a class's standardised cells go as soon as the class is done.
        return _pair_sums(view if view is data else view.take(), anchors)

    by_class = each_class(measure, class_views(data))
    measured = [sums for sums in by_class if sums[1].any()]
    where = "within a class" if data.n_classes else "over the whole table"
    if not measured:
        return undefined(f"no two columns vary together on {FEWEST_ROWS} rows {where}", "mean_correlation")
    mean = float(np.mean([totals.sum() / counts.sum() for totals, counts in measured]))
    strength = "weakly" if mean < 0.25 else "moderately" if mean < 0.5 else "strongly"
    meaning = f"Measured {where}, a pair of columns is {strength} related on average."
    if anchors is None:
        return [Figure("mean_correlation", mean, meaning)]
    totals, counts = np.mean([sums[:, anchors] / sums[1].sum() for sums in measured], axis=0)
    return [
        Figure("mean_correlation", mean, meaning, anchor_sample(len(anchors)), ratio_error(totals, counts))
    ]


def _pair_sums(view: Dataset, anchors: Ints | None) -> Floats:
    """Return the sum and the number of the associations that are measured from each column."""

    def summarise(tile: Tile) -> tuple[Ints, Floats]:
        return tile.left, known_sums(tile.strength)

    sums = np.zeros((2, view.n_columns))
    for columns, part in walk_pairs(view, summarise, anchors):
        sums[:, columns] += part
    return sums
