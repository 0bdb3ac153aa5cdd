"""How much of the target's variance each column explains, and how surely."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.bins import level_codes
from featpick.data.dataset import Dataset, shared
from featpick.data.sources import DenseSource
from featpick.execution import run, spans
from featpick.kernels.tails import log_f_tail
from featpick.kernels.variance import group_moments

_TILE_CELLS = 1 << 18
_TILE_ROWS = 4096
_TILES_A_TASK = 2
_LEAST_RESIDUAL = 1e-15


@dataclass(frozen=True, eq=False)
class Moments:
    """What `group_moments` returns. The moments of different rows merge by ``+``."""

    values: Floats  # (6, n_groups, n_columns)

    def __add__(self, other: "Moments") -> "Moments":
        mine, theirs = self.values, other.values
        merged = mine + theirs
        share = theirs[0] / np.maximum(merged[0], 1)
        step = theirs[1:3] - mine[1:3]
        merged[1:3] = mine[1:3] + step * share
        merged[3:] += step[[0, 1, 0]] * step[[0, 1, 1]] * (mine[0] * share)
        return Moments(merged)


class Significance(NamedTuple):
    """One test for each column. Where there is nothing to test, ``freedom`` is 0."""

    statistic: Floats
    freedom: Floats
    log_p: Floats


@shared
def moments(data: Dataset) -> Moments:
    """Return each column's moments within each class, or together with a regression target."""
    source = data.table.source
    # A row-major array is read in tiles, so that each of its cache lines is fetched once.
    by_rows = isinstance(source, DenseSource) and source.values.flags.c_contiguous
    height = min(data.n_rows, max(_TILE_ROWS, 32 * data.n_classes)) if by_rows else data.n_rows
    width = max(8, _TILE_CELLS // height)

    def measure(part: tuple[slice, slice]) -> Moments:
        rows, y, columns = data.rows[part[0]], data.y[part[0]], data.columns[part[1]]
        ends = np.array([len(rows)])
        if data.task == "classification":
            rows = rows[np.argsort(y.astype(np.min_scalar_type(data.n_classes)), kind="stable")]
            ends, y = np.bincount(y, minlength=data.n_classes).cumsum(), np.empty(0)
        tiles = [
            group_moments(source.by_column(rows, columns[s]), ends, y) for s in spans(len(columns), width)
        ]
        return Moments(np.concatenate(tiles, axis=2))

    def measure_strip(strip: tuple[list[slice], slice]) -> Moments:
        return reduce(add, (measure((rows, strip[1])) for rows in strip[0]))

    row_spans, column_spans = spans(data.n_rows, height), spans(data.n_columns, width * _TILES_A_TASK)
    bands = [row_spans[span] for span in spans(len(row_spans), max(2, len(row_spans) // 8))]
    strips = run(measure_strip, [(band, columns) for columns in column_spans for band in bands])
    merged = [reduce(add, strips[span]).values for span in spans(len(strips), len(bands))]
    return Moments(np.concatenate(merged, axis=2))


@shared
def f_tests(data: Dataset) -> Significance:
    """Test each column against the target by Pillai's trace, the sum of squared canonical correlations.

    That is one-way ANOVA between numbers and levels, and Pearson's test between numbers and numbers.
    """
    count, mean, _, xx, yy, xy = moments(data).values
    n, column_terms = count.sum(axis=0), np.ones(data.n_columns)
    with np.errstate(divide="ignore", invalid="ignore"):
        if data.task == "classification":
            apart = mean - mean[count.argmax(axis=0), np.arange(data.n_columns)]
            between = (count * (apart - (count * apart).sum(axis=0) / n) ** 2).sum(axis=0)
            trace, target_terms = between / (between + xx.sum(axis=0)), np.count_nonzero(count, axis=0) - 1.0
        else:
            trace, target_terms = (xy[0] / xx[0]) * (xy[0] / yy[0]), np.ones(data.n_columns)
        for j in np.flatnonzero(data.n_levels):
            codes, _ = level_codes(data.block(np.array([j]))[0])
            n[j], (trace[j], column_terms[j], target_terms[j]) = data.n_rows, _trace_of_levels(codes, data)
        rank = np.minimum(column_terms, target_terms)
        within = rank * (n - 1 - column_terms - target_terms + rank)
        freedom = np.where((within > 0) & ~np.isnan(trace), column_terms * target_terms, 0)
        odds = trace / np.maximum(rank - trace, _LEAST_RESIDUAL)
        statistic = np.where(freedom > 0, odds * within / freedom, 0)
    return Significance(statistic, freedom, log_f_tail(statistic, freedom, within))


def _trace_of_levels(codes: Ints, data: Dataset) -> tuple[float, int, int]:
    sizes = np.bincount(codes)
    divisor, n_terms = np.maximum(sizes, 1), int(np.count_nonzero(sizes)) - 1
    if data.task == "regression":
        centred = data.y - data.y.mean()
        return (np.bincount(codes, centred) ** 2 / divisor).sum() / (centred @ centred), n_terms, 1
    table = np.bincount(codes * data.n_classes + data.y, minlength=len(sizes) * data.n_classes)
    table = table.reshape(len(sizes), -1)
    classes = table.sum(axis=0)
    trace = (table**2 / np.outer(divisor, np.maximum(classes, 1))).sum() - 1
    return max(trace, 0), n_terms, int(np.count_nonzero(classes)) - 1
