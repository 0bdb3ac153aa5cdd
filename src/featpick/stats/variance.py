"""How much of the target's variance each column explains, and how surely."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from featpick.arrays import Array, Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.sparse import is_packed, stored
from featpick.execution import run, spans
from featpick.kernels.scaling import MOST_SQUARES, SHRINK
from featpick.kernels.tails import log_f_tail
from featpick.kernels.variance import group_moments
from featpick.stats.bins import level_codes

_TILE_CELLS = 1 << 18
_TILE_ROWS = 4096
_TILES_A_TASK = 2
_LEAST_RESIDUAL = 1e-15


@dataclass(frozen=True, eq=False)
class Moments:
    """What `group_moments` returns. The moments of different rows merge by ``+``."""

    values: Floats  # (6, n_groups, n_columns)

    @np.errstate(over="ignore", invalid="ignore")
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
    return _sparse_moments(data) if is_packed(data) else _dense_moments(data)


def _dense_moments(data: Dataset) -> Moments:
    source = data.table.source
    # A row-major array is read in tiles, so that each of its cache lines is fetched once.
    # That makes `FTest` 1.4 times as fast on the tall benchmark table.
    height = min(data.n_rows, max(_TILE_ROWS, 32 * data.n_classes)) if source.row_major else data.n_rows
    width = max(8, _TILE_CELLS // height)

    def measure(part: tuple[slice, slice]) -> Moments:
        rows, y, columns = data.rows[part[0]], data.y[part[0]], data.columns[part[1]]
        ends = np.array([len(rows)])
        if data.n_classes:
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


def _sparse_moments(data: Dataset) -> Moments:
    """Sum over the entries; what the zeros add follows from their number."""
    matrix, classifying = stored(data), data.n_classes > 0
    n_groups = data.n_classes if classifying else 1
    labels = data.y if classifying else np.zeros(data.n_rows, np.int32)
    sizes, y = np.bincount(labels, minlength=n_groups), data.y - data.y.mean()
    out = np.zeros((6, data.n_columns, n_groups))

    @np.errstate(over="ignore", invalid="ignore")
    def measure(span: slice) -> None:
        part, (count, mean, y_mean, xx, yy, xy) = matrix[:, span], out[:, span]
        cells = n_groups * np.repeat(np.arange(len(count)), np.diff(part.indptr)) + labels[part.indices]
        missing = np.isnan(part.data)
        x = np.where(missing, 0, part.data)

        def total(weights: Array | None) -> Array:
            return np.bincount(cells, weights, count.size).reshape(count.shape)

        count[:] = sizes - total(missing)
        mean[:] = total(x) / np.maximum(count, 1)
        xx[:] = total(np.where(missing, 0, x - mean.ravel()[cells]) ** 2) + (sizes - total(None)) * mean**2
        if not classifying:
            own = y[part.indices]
            shift = -total(own * missing) / np.maximum(count, 1)
            y_mean[:], yy[:] = data.y.mean() + shift, y @ y - total(own**2 * missing) - count * shift**2
            xy[:] = total(x * own) - count * mean * shift

    run(measure, spans(data.n_columns, data.n_columns * _TILE_CELLS // (matrix.nnz + 1)))
    values = out.transpose(0, 2, 1)
    # A column without zeros may be constant, or far from 0, and that takes more care.
    if len(full := np.flatnonzero(np.diff(matrix.indptr) == data.n_rows)):
        values[..., full] = _dense_moments(data.take(columns=full)).values
    return Moments(values)


@shared
def f_tests(data: Dataset) -> Significance:
    """Test each column against the target by Pillai's trace, the sum of squared canonical correlations.

    That is one-way ANOVA between numbers and levels, and Pearson's test between numbers and numbers.
    Of several targets it gives the mean statistic, and the least p-value with Bonferroni's correction.
    """
    if data.target.is_several:
        statistic, freedom, log_p = np.stack([np.array(f_tests(part)) for _, part in data.parts()], axis=1)
        least = np.minimum(log_p.min(axis=0) + np.log(len(log_p)), 0)
        return Significance(statistic.mean(axis=0), freedom.max(axis=0), least)
    n, trace, column_freedom, target_freedom = _traces(moments(data), data.n_classes > 0)
    for j in np.flatnonzero(~(moments(data).values[3] < MOST_SQUARES).all(axis=0)):
        view = data.take(columns=[j])
        trace[j] = _traces(moments(view.with_cells({0: view.block() * SHRINK})), data.n_classes > 0)[1][0]
    for j in np.flatnonzero(data.n_levels):
        codes, _ = level_codes(data.block(np.array([j]))[0])
        with np.errstate(divide="ignore", invalid="ignore"):
            n[j], (trace[j], column_freedom[j], target_freedom[j]) = (
                data.n_rows,
                _trace_of_levels(codes, data),
            )
    return _pillai(n, trace, column_freedom, target_freedom)


def mean_tests(measured: Moments, classifying: bool) -> Significance:
    """Do as `f_tests` for numeric columns, from their moments alone."""
    return _pillai(*_traces(measured, classifying))


def _traces(measured: Moments, classifying: bool) -> tuple[Floats, Floats, Floats, Floats]:
    count, mean, _, xx, yy, xy = measured.values
    n, ones = count.sum(axis=0), np.ones(count.shape[1])
    with np.errstate(all="ignore"):
        if not classifying:
            return n, (xy[0] / xx[0]) * (xy[0] / yy[0]), ones, ones.copy()
        apart = mean - mean[count.argmax(axis=0), np.arange(len(n))]
        between = (count * (apart - (count * apart).sum(axis=0) / n) ** 2).sum(axis=0)
        return n, between / (between + xx.sum(axis=0)), ones, np.count_nonzero(count, axis=0) - 1.0


def _pillai(n: Floats, trace: Floats, column_freedom: Floats, target_freedom: Floats) -> Significance:
    with np.errstate(divide="ignore", invalid="ignore"):
        rank = np.minimum(column_freedom, target_freedom)
        within = rank * (n - 1 - column_freedom - target_freedom + rank)
        freedom = np.where((within > 0) & ~np.isnan(trace), column_freedom * target_freedom, 0)
        odds = trace / np.maximum(rank - trace, _LEAST_RESIDUAL)
        statistic = np.where(freedom > 0, odds * within / freedom, 0)
    return Significance(statistic, freedom, log_f_tail(statistic, freedom, within))


def _trace_of_levels(codes: Ints, data: Dataset) -> tuple[float, int, int]:
    sizes = np.bincount(codes)
    divisor, freedom = np.maximum(sizes, 1), int(np.count_nonzero(sizes)) - 1
    if not data.n_classes:
        centred = data.y - data.y.mean()
        return (np.bincount(codes, centred) ** 2 / divisor).sum() / (centred @ centred), freedom, 1
    table = np.bincount(codes * data.n_classes + data.y, minlength=len(sizes) * data.n_classes)
    table = table.reshape(len(sizes), -1)
    classes = table.sum(axis=0)
    trace = (table**2 / np.outer(divisor, np.maximum(classes, 1))).sum() - 1
    return max(trace, 0), freedom, int(np.count_nonzero(classes)) - 1
