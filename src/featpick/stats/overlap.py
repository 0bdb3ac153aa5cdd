"""The redundancy term of correlation mRMR: |r|, the correlation ratio or Cramér's V.

These are correlations of design columns, so missing numbers are at the mean and a missing level is a level.
`featpick.stats.association` instead uses the rows that have both values, and corrects for chance. With it,
mRMR on the three large benchmark tables takes 2.2 to 2.9 times as long.
"""

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset, shared
from featpick.data.shape import column_shape
from featpick.data.sparse import is_packed
from featpick.execution import run, spans
from featpick.kernels.scaling import scale_rows, standardise
from featpick.stats.design import design
from featpick.stats.scaled import scaled_products
from featpick.stats.sums import add_up
from featpick.stats.variance import moments

_NARROW = 256
_LONG = 2000
_TILE_CELLS = 1 << 17
_CELLS_A_TASK = 1 << 19


def overlaps(data: Dataset, columns: list[int]) -> Floats:
    """Return the overlap of each of ``columns`` with every column, shape (len(columns), n_columns)."""
    if data.n_levels.any():
        return _between_levels(data, columns)
    if is_packed(data):
        norms = np.sqrt(np.maximum(column_shape(data).n_known, 1))
        sums = scaled_products(data, np.arange(data.n_columns), np.array(columns))
        return np.abs(sums.T) / np.outer(norms[columns], norms)
    if data.n_columns <= _NARROW and data.n_rows >= _LONG:
        return _all_pairs(data)[columns]
    matrix = _single_precision_design(data)
    return np.abs(_products(matrix[columns], matrix))


def _products(anchors: Floats, matrix: Floats) -> Floats:
    out, scaled = np.empty((len(matrix), len(anchors)), matrix.dtype), anchors.T / matrix.shape[1]
    parts = spans(len(matrix), max(32, _CELLS_A_TASK // matrix.shape[1]))
    run(lambda span: np.matmul(matrix[span], scaled, out=out[span]), parts)
    return out.T


@shared
def _single_precision_design(data: Dataset) -> Floats:
    """Six digits are enough, and make mRMR 2.2 times as fast on the wide benchmark table."""
    data.require_dense(4)
    matrix = np.empty((data.n_columns, data.n_rows), np.float32)

    def fill(span: slice) -> None:
        block = data.block(span)
        scaled = np.empty_like(block)
        standardise(block, scaled)
        matrix[span] = scaled

    run(fill, data.column_spans())
    return matrix


@shared
def _all_pairs(data: Dataset) -> Floats:
    """Read a long, narrow table without copying it: mRMR is 1.35 times as fast on the tall benchmark."""
    count, mean, _, within = moments(data).values[:4]
    centres = (count * mean).sum(axis=0) / np.maximum(count.sum(axis=0), 1)
    norms = np.sqrt((within + count * (mean - centres) ** 2).sum(axis=0))
    factors = 1 / np.where(norms > 0, norms, np.inf)

    def products(rows: slice) -> Floats:
        tile = scale_rows(data.row_block(rows), centres, factors)
        return (tile.T @ tile).astype(np.float64)

    return np.abs(add_up(products, spans(data.n_rows, _TILE_CELLS // data.n_columns)))


def _between_levels(data: Dataset, columns: list[int]) -> Floats:
    standard = design(data)
    chosen, widths, weights = standard.columns_of(columns), np.diff(standard.starts), _level_weights(data)
    squares = _products(standard.matrix[chosen], standard.matrix) ** 2 * weights * weights[chosen, None]
    squares = np.add.reduceat(squares, standard.starts[:-1], axis=1)
    squares = np.add.reduceat(squares, np.cumsum(widths[columns]) - widths[columns])
    return np.sqrt(squares / np.maximum(np.minimum.outer(widths[columns], widths) - 1, 1))


@shared
def _level_weights(data: Dataset) -> Floats:
    # A level of share p peaks at sqrt((1 - p) / p), and its squared correlation counts 1 - p times.
    standard = design(data)
    is_level = np.diff(standard.starts)[standard.owners] > 1
    return np.where(is_level, 1 - 1 / (1 + standard.matrix.max(axis=1) ** 2), 1)
