"""A dataset of ranks, on which Pearson's correlation is Spearman's."""

from dataclasses import replace

import numpy as np

from featpick.arrays import Floats
from featpick.data.cache import Cache
from featpick.data.dataset import Dataset
from featpick.data.sources import DenseSource, Source, SparseSource
from featpick.data.sparse import stored
from featpick.data.table import Table
from featpick.execution import run

_EXACT_IN_FLOAT32 = 1 << 23


def ranked(data: Dataset) -> Dataset:
    """Replace each number by its rank among its column's known cells, less the rank of zero.

    Ties share their mean rank. Zeros stay zeros, so a sparse table stays sparse.

    >>> ranked(Dataset.of([[0.0], [70.0], [-5.0], [70.0], [None]])).block()
    array([[ 0. ,  1.5, -1. ,  1.5,  nan]])
    """

    def rank(span: slice) -> Floats:
        block = data.block(span)
        for j in np.flatnonzero(data.n_levels[span] == 0):
            _rank_in_place(block[j])
        return block

    source: Source
    if isinstance(data.table.source, SparseSource):
        matrix = stored(data).copy()
        for entries in np.split(matrix.data, matrix.indptr[1:-1]):
            _rank_in_place(entries, data.n_rows - len(entries))
        source = SparseSource(matrix)
    else:
        kind = np.float32 if data.n_rows < _EXACT_IN_FLOAT32 else np.float64
        ranks = np.empty((data.n_columns, data.n_rows), kind)
        run(lambda span: np.copyto(ranks[span], rank(span)), data.column_spans())
        source = DenseSource(ranks.T)
    levels = {j: data.table.levels[data.columns[j]] for j in np.flatnonzero(data.n_levels).tolist()}
    table = Table(source, data.complete, 0, data.names, dict(enumerate(data.types)), levels)
    return replace(
        data,
        table=table,
        rows=np.arange(data.n_rows),
        columns=np.arange(data.n_columns),
        cache=Cache(data.cache.capacity),
    )


def _rank_in_place(values: Floats, n_omitted: int = 0) -> None:
    known = ~np.isnan(values)
    distinct, which, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    zero = counts[distinct < 0].sum() + counts[distinct == 0].sum() / 2
    values[known] = (np.cumsum(counts) - counts / 2 - zero + np.sign(distinct) * n_omitted / 2)[which]
