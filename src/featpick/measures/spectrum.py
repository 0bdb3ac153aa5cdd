"""The K index: how unevenly the eigenvalues of the correlation matrix share out the variance."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.association import association, many_levels, measurable
from featpick.data.dataset import Dataset
from featpick.data.scaled import scaled_operator
from featpick.data.shape import column_shape, standardised
from featpick.data.sparse import is_packed
from featpick.data.sums import add_up
from featpick.execution import spans
from featpick.measures.figure import Figure, percent, undefined
from featpick.measures.redundancy import why_no_pairs

MOST_EXACT_SIDE = 2048

_BLOCK_CELLS = 1 << 18
_THINNEST_BLOCK = 256
_SPARSE_PIECES = 4
_PROBES = 8
_LANCZOS_STEPS = 48


def k_index_figures(data: Dataset, random_state: int) -> list[Figure]:
    """Measure K = sum |lambda / d - 1 / d| / (2 (d - 1) / d), which is (d - sum min(lambda, 1)) / (d - 1).

    Zero eigenvalues add nothing to the second form, so the smaller of the two Gram matrices serves.
    """
    columns = np.flatnonzero(measurable(data))
    if len(columns) < 2:
        return undefined(why_no_pairs(data), "k_index")
    terms = _Terms(data, columns)
    sample = error = None
    if terms.side <= MOST_EXACT_SIDE:
        spread = float(np.minimum(np.linalg.eigvalsh(terms.gram()), 1).sum())
    else:
        estimates = _lanczos_traces(terms, np.random.default_rng(random_state))
        spread, sample = float(estimates.mean()), f"{_PROBES} random probes of the correlation matrix"
        error = float(estimates.std(ddof=1)) / math.sqrt(_PROBES) / (terms.rank - 1)
    k = min(1.0, max(0.0, (terms.rank - spread) / (terms.rank - 1)))
    meaning = f"Taken all together, the columns are {percent(k)} of the way from uncorrelated to identical"
    if terms.rank >= data.n_rows:
        meaning += f"; having so few rows forces {percent(1 - (data.n_rows - 2) / (terms.rank - 1))}"
    return [Figure("k_index", k, f"{meaning}.", sample, error)]


class _Terms:
    """The standardised table, handed out in blocks along its longer side.

    The numeric columns come first, their gaps at the mean. A nominal column of k levels spans k - 1
    uncorrelated directions of unit variance, as in multiple correspondence analysis.
    """

    def __init__(self, data: Dataset, columns: Ints) -> None:
        self.data, self.levels = data, many_levels(data)
        nominal = self.levels.position[columns] >= 0
        self.numeric = columns[~nominal]
        self.shares: dict[int, Floats] = {}
        for j in columns[nominal].tolist():
            place = self.levels.position[j]
            counts = np.bincount(self.levels.codes[place])[: self.levels.sizes[place]]
            self.shares[j] = counts / counts.sum()
        n_terms = len(self.numeric) + sum(map(len, self.shares.values()))
        self.rank = n_terms - len(self.shares)
        self.side, self.tall = min(n_terms, data.n_rows), n_terms <= data.n_rows
        thickness = max(_THINNEST_BLOCK, _BLOCK_CELLS // self.side)
        self._operators: list[Any] | None = None
        if is_packed(data) and self.side > MOST_EXACT_SIDE:
            thickness = -(-max(n_terms, data.n_rows) // _SPARSE_PIECES)
        if self.tall:
            self.pieces = [(columns, rows) for rows in spans(data.n_rows, thickness)]
        else:
            cut = spans(len(columns), thickness * len(columns) // n_terms)
            self.pieces = [(columns[span], slice(None)) for span in cut]
        if is_packed(data) and self.side > MOST_EXACT_SIDE:
            self._operators = [self._operator(*piece) for piece in self.pieces]

    def gram(self) -> Floats:
        """Return the correlation matrix or, for a wide table, a smaller one with the same eigenvalues."""
        gram = self.total(lambda block: block @ block.T)
        gappy = np.flatnonzero(column_shape(self.data).missing_share[self.numeric])
        if self.tall and len(gappy):
            # Filling gaps weakens a correlation, so it is taken from the rows that have both cells.
            pairwise = np.nan_to_num(association(self.data, self.numeric[gappy], self.numeric, signed=True))
            gram[gappy, : len(self.numeric)], gram[: len(self.numeric), gappy] = pairwise, pairwise.T
        return gram

    def total(self, term: Callable[[Floats], Floats]) -> Floats:
        """Sum ``term(block)`` over blocks of shape (side, any), whose ``block @ block.T`` sum to the Gram."""
        if self._operators is not None:
            return add_up(term, self._operators)
        return add_up(lambda piece: term(self._block(*piece)), self.pieces)

    def _operator(self, columns: Ints, rows: slice) -> Any:
        block = scaled_operator(
            self.data, columns, rows, 1 / np.sqrt(column_shape(self.data).n_known[columns])
        )
        return block if self.tall else block.T

    def _block(self, columns: Ints, rows: slice) -> Floats:
        known = column_shape(self.data).n_known
        nominal = self.levels.position[columns] >= 0
        block = standardised(self.data, columns[~nominal], rows)
        block *= 1 / np.sqrt(known[columns[~nominal], None])
        if nominal.any():
            others = [self._contrasts(j, rows) / math.sqrt(known[j]) for j in columns[nominal].tolist()]
            block = np.vstack([block, *others])
        return block if self.tall else block.T

    def _contrasts(self, column: int, rows: slice) -> Floats:
        root = np.sqrt(self.shares[column])
        by_code = np.column_stack([np.diag(1 / root) - root[:, None], np.zeros(len(root))])
        return by_code[:, self.levels.codes[self.levels.position[column], rows]]


def _lanczos_traces(terms: _Terms, rng: np.random.Generator) -> Floats:
    """Estimate sum min(lambda, 1), once for each probe, by stochastic Lanczos quadrature."""
    basis = np.zeros((_PROBES, _LANCZOS_STEPS, terms.side))
    reduced = np.zeros((_PROBES, _LANCZOS_STEPS, _LANCZOS_STEPS))
    vectors = rng.choice([-1.0, 1.0], (_PROBES, terms.side)) / math.sqrt(terms.side)

    def multiply(vectors: Floats) -> Floats:
        return terms.total(lambda block: vectors @ block @ block.T)

    for step in range(_LANCZOS_STEPS):
        basis[:, step] = vectors
        vectors = multiply(vectors)
        for _ in range(2):  # One pass leaves enough rounding for a large eigenvalue to be found again.
            overlap = np.einsum("psi,pi->ps", basis, vectors)
            reduced[:, step] += overlap
            vectors -= np.einsum("ps,psi->pi", overlap, basis)
        length = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= np.where(length > 1e-8, length, np.inf)
    nodes, axes = np.linalg.eigh(reduced)
    return terms.side * (np.clip(nodes, 0, 1) * axes[:, 0] ** 2).sum(axis=1)
