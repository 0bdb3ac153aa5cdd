"""Rows that are copies of each other, as after oversampling, or nearly so."""

from dataclasses import replace
from typing import Any

import numpy as np

from featpick.arrays import Array, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.sparse import is_packed, stored
from featpick.findings import Finding
from featpick.kernels.survey import hash_rows
from featpick.stats.survey import Survey, spread, standardised

_LEAST_SHARE = 0.02
_FEWEST_GROUPS = 5
_PROBES = 15
_BLOCK_CELLS = 1 << 20
_TWIN_ROWS, _TWIN_COLUMNS, _TWIN_CROWD = 20_000, 16, 25


def group_repeated_rows(data: Dataset) -> tuple[Dataset, list[Finding]]:
    """Keep copies of a row on one side of every split, if rows repeat far more than chance allows.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> data, notes = group_repeated_rows(Dataset.of(np.vstack([X, X[:20]])))
    >>> len(set(data.groups)), notes[0].text
    (50, '20 rows repeat another row, so copies stay on one side of every split.')
    """
    return with_copies_grouped(data, find_copies(data))


def find_copies(data: Dataset) -> Ints | None:
    """Return the first row that equals each row, or None if repeats are few or to be expected."""
    fewest = max(3, _LEAST_SHARE * data.n_rows)
    rows, keys = np.arange(data.n_rows), np.zeros(data.n_rows, np.uint64)
    start = 0
    if is_packed(data):
        keys, start = _hash_entries(stored(data)), data.n_columns
        if np.count_nonzero(np.diff(np.sort(keys)) == 0) < fewest:
            return None
    # Rows that are already unique drop out, so most tables are settled by their first few columns.
    while start < data.n_columns:
        stop = start + min(4 + 2 * start, max(8, _BLOCK_CELLS // len(rows)))
        block = data.table.source.by_column(data.rows[rows], np.ascontiguousarray(data.columns[start:stop]))
        hash_rows(block, block.view(np.uint64), keys)
        if np.count_nonzero(np.diff(np.sort(keys)) == 0) < fewest:
            return None
        _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        repeated = counts[inverse] > 1
        rows, keys, start = rows[repeated], keys[repeated], stop
    if data.n_columns < 2:
        return None
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    originals = np.arange(data.n_rows)
    originals[rows] = rows[first][inverse]
    return None if _repeat_by_chance(data, originals) else originals


def _hash_entries(matrix: Any) -> Array:
    """Return a key for each row of a sparse matrix: the sum of the keys of its entries."""
    salts = np.random.default_rng(0).integers(1 << 63, size=matrix.shape[1], dtype=np.uint64)
    terms, keys = salts.repeat(np.diff(matrix.indptr)), np.zeros(matrix.shape[0], np.uint64)
    hash_rows(matrix.data[None], matrix.data[None].view(np.uint64), terms)
    np.add.at(keys, matrix.indices, terms)
    return keys


def _repeat_by_chance(data: Dataset, originals: Ints) -> bool:
    """Chance that makes rows equal also makes many that differ in a cell or two; copying does not."""
    sizes = np.bincount(originals)
    if np.count_nonzero(sizes) < max(2 * _FEWEST_GROUPS, data.n_rows / 50):
        return True
    everything = np.arange(data.n_rows)
    probes = originals[spread(np.flatnonzero(originals != everything), _PROBES)]
    rows, n_columns = spread(everything, max(200, _BLOCK_CELLS // data.n_columns)), data.n_columns
    if is_packed(data):
        data = data.take(columns=np.flatnonzero(np.diff(stored(data)[np.append(rows, probes)].indptr)))
    sample = data.row_block(rows)
    sample[np.isnan(sample)] = np.inf
    n_ordinary = 0
    for probe, size in zip(data.row_block(probes), sizes[probes], strict=True):
        differs = sample != np.where(np.isnan(probe), np.inf, probe)
        n_differences = differs.sum(axis=1)
        if n_columns > 4 and n_differences.max() <= 2:
            return True  # The columns are the dummies of a single variable.
        # Sharing a rare value makes two rows alike; sharing a common one does not.
        rarity = -np.log(1 - differs.sum(axis=0) / (len(sample) + 1))
        close = differs[(n_differences > 0) & (n_differences <= 2)]
        n_alike = np.count_nonzero(close @ rarity <= 0.501 * rarity.sum()) * data.n_rows / len(sample)
        n_ordinary += 2 * n_alike >= size - 1
    return 2 * n_ordinary > len(probes)


def with_copies_grouped(data: Dataset, originals: Ints | None) -> tuple[Dataset, list[Finding]]:
    if originals is None:
        return data, []
    facts = {"count": np.count_nonzero(originals != np.arange(data.n_rows))}
    groups: Ints
    if data.groups is None:
        groups = np.unique(originals, return_inverse=True)[1]
    elif np.array_equal(data.groups, data.groups[originals]):
        return data, []
    else:
        groups = _joined(data.groups, originals)
        if groups.max() + 1 < min(_FEWEST_GROUPS, len(np.unique(data.groups))):
            return data, [Finding("scattered_copies", None, facts)]
    return replace(data, groups=groups), [Finding("copied_rows", None, facts)]


def _joined(groups: Ints, originals: Ints) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names, nodes = np.unique(groups, return_inverse=True)
    links = coo_array((np.ones(len(nodes)), (nodes, nodes[originals])), shape=(len(names), len(names)))
    return connected_components(links, directed=False)[1].astype(np.int64)[nodes]


def question_near_twins(data: Dataset, survey: Survey, among: Mask) -> list[Finding]:
    """Ask about a table in which most rows lie far closer to one row than to their other neighbours."""
    columns = spread(np.flatnonzero(among & survey.numeric & (survey.distinct > 20)), _TWIN_COLUMNS)
    # In a few dimensions every row has a close neighbour.
    if len(columns) < 5 or data.n_rows <= 2 * _TWIN_CROWD + 1:
        return []
    points = standardised(data.table.source.by_column(data.rows[:_TWIN_ROWS], data.columns[columns]))
    lengths = np.einsum("ij,ij->j", points, points)
    probes = spread(np.arange(len(lengths)), _PROBES)
    squares = lengths - 2 * points[:, probes].T @ points + lengths[probes, None]
    squares[squares < 1e-12] = np.inf
    nearest, crowd, wider = np.sort(squares)[:, [0, _TWIN_CROWD, 2 * _TWIN_CROWD]].T
    # Distances that keep on growing past the crowd are those of a thin cloud, not of twins.
    if np.mean((nearest < crowd / 4**2) & (wider < 1.7 * crowd)) < 0.6:
        return []
    return [Finding("near_twins")]
