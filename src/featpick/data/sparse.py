"""A sparse dataset's columns without most of their zeros, so that work grows with the entries alone."""

from typing import Any, NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.sources import SparseSource
from featpick.memory import BYTES_A_LOADED_CELL

# Below this size, or above this density, dense blocks are as quick.
FEWEST_PACKED_CELLS = 1 << 22
MOST_PACKED_DENSITY = 1 / 8

# A table of more cells is not worked through whole: cheap tests shortlist its columns.
MOST_WHOLE_CELLS = 1 << 26
MOST_RANKED_COLUMNS = 2000

_BLOCK_CELLS = 1 << 16
_MOST_COLUMNS = 2048


class Block(NamedTuple):
    """Columns of shape (n_columns, width), from each of which ``n_omitted`` zeros are left out.

    A packed column is its entries and then zeros: at least one, if it has any.
    """

    values: Floats
    n_omitted: int = 0
    entries: Ints | None = None
    """Where each cell of a packed block is in `stored`; -1 for the zeros."""


def is_too_large(n_rows: int, n_columns: int, memory: int) -> bool:
    """Say whether a table has too many columns and cells for a search to work on all of them."""
    most = min(MOST_WHOLE_CELLS, memory // BYTES_A_LOADED_CELL)
    return n_columns > MOST_RANKED_COLUMNS and n_rows * n_columns > most


def is_large(data: Dataset) -> bool:
    return is_too_large(data.n_rows, data.n_columns, data.memory)


def is_packed(data: Dataset) -> bool:
    """Say whether the dataset's blocks leave out zeros."""
    source = data.table.source
    return (
        isinstance(source, SparseSource)
        and data.n_rows * data.n_columns >= FEWEST_PACKED_CELLS
        and source.matrix.nnz <= MOST_PACKED_DENSITY * source.shape[0] * source.shape[1]
    )


@shared
def stored(data: Dataset) -> Any:
    """Return a sparse dataset's own rows and columns, in compressed-column form."""
    assert isinstance(data.table.source, SparseSource)
    matrix = data.table.source.matrix
    if not np.array_equal(data.columns, np.arange(matrix.shape[1])):
        matrix = matrix[:, data.columns]
    if not np.array_equal(data.rows, np.arange(matrix.shape[0])):
        matrix = matrix[data.rows]
    matrix.sort_indices()
    return matrix


def column_sets(data: Dataset) -> list[Any]:
    """Cut the columns into blocks: slices of them, or the positions of those with about as many entries."""
    if not is_packed(data):
        return data.column_spans()
    filled = np.diff(stored(data).indptr)
    order, sets, stop = np.argsort(filled, kind="stable"), [], data.n_columns
    while stop:
        start = max(0, stop - int(np.clip(_BLOCK_CELLS // (filled[order[stop - 1]] + 1), 1, _MOST_COLUMNS)))
        sets.append(order[start:stop])
        stop = start
    return sets


def block_of(data: Dataset, columns: Any) -> Block:
    """Return one of the `column_sets`."""
    return Block(data.block(columns)) if isinstance(columns, slice) else packed(data, columns)


def packed(data: Dataset, columns: Ints) -> Block:
    """Return these columns of a sparse dataset.

    >>> from scipy.sparse import csc_array
    >>> packed(Dataset.of(csc_array([[0, 5], [7, 0], [0, 6], [0, 0], [0, 0]])), np.arange(2))[:2]
    (array([[7., 0., 0.],
           [5., 6., 0.]]), 2)
    """
    matrix = stored(data)
    starts, stops = matrix.indptr[columns, None], matrix.indptr[columns + 1, None]
    entries = starts + np.arange(min(data.n_rows, (stops - starts).max() + 1))
    filled, values = entries < stops, np.zeros(entries.shape)
    values[filled] = matrix.data[entries[filled]]
    return Block(values, data.n_rows - values.shape[1], np.where(filled, entries, -1))


def labels_of(data: Dataset, block: Block, labels: Ints, totals: Ints) -> tuple[Ints, Ints]:
    """Return the label of each cell of a packed block, and what each column lacks of the labels' ``totals``.

    Its zeros all get the label 0, so what it lacks of that one may be negative.
    """
    assert block.entries is not None
    own, filled = np.zeros(block.entries.shape, np.int32), block.entries >= 0
    own[filled] = labels[stored(data).indices[block.entries[filled]]]
    cells = own + len(totals) * np.arange(len(own))[:, None]
    return own, totals - np.bincount(cells.ravel(), minlength=len(own) * len(totals)).reshape(len(own), -1)
