"""Linear maps under which the errors of related rows are independent: generalised least squares."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import solve_toeplitz

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sources import DenseSource
from featpick.execution import run

_MOST_LAGS = 24
_MOST_RATIO = 1000.0


class Filter(Protocol):
    """A square matrix that acts on arrays of shape (n_vectors, n_rows)."""

    def __call__(self, vectors: Floats, transposed: bool = False) -> Floats: ...


def membership(groups: Ints) -> Any:
    """Return the sparse matrix (n_rows, n_groups) that sums over each group."""
    codes = np.unique(groups, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


@dataclass(frozen=True, eq=False)
class RandomIntercept:
    """Takes off the share of each group's mean that a random effect accounts for."""

    members: Any
    shares: Floats

    @classmethod
    def fit(cls, groups: Ints, residuals: Floats) -> "RandomIntercept":
        """Estimate the variances by one-way analysis of variance, and trust the most related residuals."""
        members = membership(groups)
        (n_rows, n_groups), sizes = members.shape, members.sum(axis=0)
        between = ((residuals @ members) ** 2 / sizes).sum(axis=1)
        within = ((residuals**2).sum(axis=1) - between) / max(1, n_rows - n_groups)
        typical = max(1, (n_rows - sizes @ sizes / n_rows) / max(1, n_groups - 1))
        ratios = (between / max(1, n_groups - 1) / np.maximum(within, 1e-300) - 1) / typical
        ratio = np.clip(ratios.max(), 0, _MOST_RATIO) if n_groups < n_rows else 0
        return cls(members, (1 - 1 / np.sqrt(1 + sizes * ratio)) / sizes)

    def __call__(self, vectors: Floats, transposed: bool = False) -> Floats:
        return vectors - ((vectors @ self.members) * self.shares) @ self.members.T


@dataclass(frozen=True, eq=False)
class Autoregression:
    """Takes off what the rows before each row foretell of it."""

    matrix: Any
    unforeseen: float
    """The share of the variance that is left."""

    @classmethod
    def fit(cls, order: Ints, runs: Ints, residuals: Floats) -> "Autoregression":
        """Solve the Yule-Walker equations, with as many lags as BIC allows. No lag reaches across runs."""
        n_rows, series = len(order), residuals[:, order]
        begins = np.append(True, np.diff(runs[order]) != 0)
        place = np.arange(n_rows) - np.flatnonzero(begins)[begins.cumsum() - 1]
        lags = range(min(_MOST_LAGS, n_rows // 10, place.max()) + 1)
        moments = np.array(
            [((series[:, k:] * series[:, : n_rows - k]).sum(axis=0) @ (place[k:] >= k)) for k in lags]
        )
        moments = np.append(1, moments[1:] / max(moments[0], 1e-300))
        slopes = [solve_toeplitz(moments[:k], moments[1 : k + 1]) if k else np.empty(0) for k in lags]
        left = np.array([max(1 - each @ moments[1 : len(each) + 1], 1e-6) for each in slopes])
        n_lags = int(np.argmin(n_rows * np.log(left) + np.log(n_rows) * np.array(lags)))
        # The first rows of a run have fewer rows before them, and get the shorter autoregressions.
        table = np.zeros((n_lags + 1, n_lags + 1))
        for k in range(n_lags + 1):
            table[k, : k + 1] = np.append(1, -slopes[k]) / np.sqrt(left[k])
        entries = table[np.minimum(place, n_lags)]
        at, lag = np.nonzero(entries)
        matrix = sparse.csr_array((entries[at, lag], (order[at], order[at - lag])), shape=(n_rows, n_rows))
        return cls(matrix, left[n_lags])

    def __call__(self, vectors: Floats, transposed: bool = False) -> Floats:
        return vectors @ (self.matrix if transposed else self.matrix.T)


def along_time(data: Dataset, residuals: Floats) -> Autoregression:
    """Fit an autoregression within each group, in the order of time or else of the table."""
    runs = np.zeros(data.n_rows, np.intp) if data.groups is None else data.groups
    return Autoregression.fit(
        np.lexsort((data.rows if data.time is None else data.time, runs)), runs, residuals
    )


def whitening(data: Dataset, residuals: Floats) -> list[Filter]:
    """Return the filters to apply in turn. ``residuals`` are those of the model, then of simpler ones."""
    filters: list[Filter] = []
    if data.groups is None and data.time is None:
        return filters
    if data.time is not None:  # Rows of one moment share its shocks.
        filters.append(RandomIntercept.fit(np.unique(data.time, return_inverse=True)[1], residuals))
        residuals = filters[-1](residuals)
    # A column that shares the drift by chance hides it from the model's own residuals.
    filters.append(min((along_time(data, each[None]) for each in residuals), key=lambda fit: fit.unforeseen))
    if data.groups is not None:
        filters.append(RandomIntercept.fit(data.groups, filters[-1](residuals)))
    return filters


def one_row_a_group(data: Dataset) -> Dataset:
    """If each group has one value of the target, return the groups' means and commonest levels.

    Such rows tell nothing apart within a group, and a random intercept would absorb the whole target.
    """
    if data.groups is None:
        return data
    _, firsts, codes = np.unique(data.groups, return_index=True, return_inverse=True)
    outcome = data.target.contrasts()
    if not np.array_equal(outcome, outcome[:, firsts[codes]]):
        return data
    members, cells = membership(codes), np.zeros((data.table.source.shape[1], len(firsts)))

    def summarise(span: slice) -> None:
        block = data.block(span)
        known = ~np.isnan(block)
        # Measured from the least value, the mean of equal cells is exactly that value.
        least = np.nan_to_num(np.fmin.reduce(block, axis=1, keepdims=True))
        with np.errstate(invalid="ignore"):
            means = least + (np.where(known, block - least, 0) @ members) / (known @ members)
        means = np.where((block != block[:, firsts[codes]]) @ members, means, block[:, firsts])
        for j in np.flatnonzero(data.n_levels[span]):
            pairs, counts = np.unique([codes[known[j]], block[j, known[j]]], axis=1, return_counts=True)
            groups, levels = pairs[:, np.argsort(counts, kind="stable")]
            means[j, groups.astype(np.intp)] = levels
        cells[data.columns[span]] = means

    run(summarise, data.column_spans())
    table = replace(data.table, source=DenseSource(cells.T))
    return replace(data.take(rows=firsts), table=table, rows=np.arange(len(firsts)), groups=None)
