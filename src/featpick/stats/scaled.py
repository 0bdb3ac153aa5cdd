"""Products with a standardised sparse table. The means come off afterwards, so it stays sparse."""

from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.shape import column_shape
from featpick.data.sparse import stored


@shared
def _scaled(data: Dataset) -> tuple[Any, Floats]:
    """Return a matrix and offsets whose difference is the standardised table, with 0 where missing."""
    matrix, shape = stored(data), column_shape(data)
    filled = np.diff(matrix.indptr)
    # Only a column without zeros can lie so far out that taking its mean off late would cost digits.
    centres = np.where(filled == data.n_rows, shape.mean, 0)
    values = (
        matrix.data
        if data.complete
        else np.where(np.isnan(matrix.data), shape.mean.repeat(filled), matrix.data)
    )
    values = np.nan_to_num((values - centres.repeat(filled)) * shape.factor.repeat(filled), copy=False)
    offsets = np.nan_to_num((shape.mean - centres) * shape.factor)
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape), offsets


def scaled_products(data: Dataset, left: Ints, right: Ints) -> Floats:
    """Return the sums of products of standardised columns, shape (len(left), len(right))."""
    matrix, offsets = _scaled(data)
    sums = (matrix[:, left].T @ matrix[:, right]).toarray()
    sums -= np.outer(data.n_rows * offsets[left], offsets[right])
    return sums


def scaled_operator(
    data: Dataset, columns: Ints, rows: slice | Ints = slice(None), factors: Floats | None = None
) -> Any:
    """Return what multiplies like the array of `standardised`, each column times its factor."""
    from scipy.sparse.linalg import aslinearoperator

    matrix, offsets = _scaled(data)
    cells, offsets = matrix[:, columns][rows].T, offsets[columns]
    if factors is not None:
        cells.data *= factors.repeat(np.diff(cells.indptr))
        offsets *= factors
    means = aslinearoperator(offsets[:, None]) @ aslinearoperator(np.ones((1, cells.shape[1])))
    return aslinearoperator(cells) - means
