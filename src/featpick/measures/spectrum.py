"""The K index: how unevenly the eigenvalues of the correlation matrix share out the variance."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.shape import column_shape, standardised
from featpick.data.sparse import is_packed
from featpick.execution import spans
from featpick.measures.figure import Figure, percent, undefined
from featpick.measures.redundancy import why_no_pairs
from featpick.phrases import counted
from featpick.stats.association import association, many_levels, measurable
from featpick.stats.scaled import scaled_operator
from featpick.stats.sums import add_up

MOST_EXACT_SIDE = 2048

_BLOCK_CELLS = 1 << 18
_THINNEST_BLOCK = 256
_SPARSE_PIECES = 4
_MOST_PROBES = 8
# The error falls with probes times dimensions, so a large matrix needs few probes.
_PROBED_DIMENSIONS = 1 << 16
_LANCZOS_STEPS = 48


def k_index_figures(data: Dataset, random_state: int) -> list[Figure]:
    """Measure K = sum |lambda / d - 1 / d| / (2 (d - 1) / d), which is (d - sum min(lambda, 1)) / (d - 1).

    Zero eigenvalues add nothing to the second form, so the smaller of the two Gram matrices serves.
    """
    columns = np.flatnonzero(measurable(data))
    if len(columns) < 2:
        return undefined(why_no_pairs(data), "k_index")
    blocks = _DesignBlocks(data, columns)
    sample = error = None
    if blocks.side <= MOST_EXACT_SIDE:
        spread = float(np.minimum(np.linalg.eigvalsh(blocks.gram()), 1).sum())
    else:
        n_probes = min(_MOST_PROBES, -(-_PROBED_DIMENSIONS // blocks.side))
        spread, deviation = _lanczos_trace(blocks, n_probes, np.random.default_rng(random_state))
        sample = f"{counted(n_probes, 'random probe')} of the correlation matrix"
        error = deviation / (blocks.rank - 1)
    k = min(1.0, max(0.0, (blocks.rank - spread) / (blocks.rank - 1)))
    meaning = f"Taken all together, the columns are {percent(k)} of the way from uncorrelated to identical"
    if blocks.rank >= data.n_rows:
        meaning += f"; having so few rows forces {percent(1 - (data.n_rows - 2) / (blocks.rank - 1))}"
    return [Figure("k_index", k, f"{meaning}.", sample, error)]


class _DesignBlocks:
    """The standardised table, handed out in blocks along its longer side.

    The numeric columns come first, their missing values at the mean. A nominal column of k levels spans k - 1
    uncorrelated directions of unit variance, as in multiple correspondence analysis.
    """

    def __init__(self, data: Dataset, columns: Ints) -> None:
        self.data, self.levels = data, many_levels(data)
        nominal = self.levels.position[columns] >= 0
        self.numeric = columns[~nominal]
        places = {j: self.levels.position[j] for j in columns[nominal].tolist()}
        n_design_columns = len(self.numeric) + int(self.levels.sizes[list(places.values())].sum())
        self.contrasts = {j: self._contrasts(place) for j, place in places.items()}
        self.rank = n_design_columns - len(self.contrasts)
        self.side, self.tall = min(n_design_columns, data.n_rows), n_design_columns <= data.n_rows
        thickness = max(_THINNEST_BLOCK, _BLOCK_CELLS // self.side)
        stays_sparse = is_packed(data) and self.side > MOST_EXACT_SIDE
        if stays_sparse:
            thickness = -(-max(n_design_columns, data.n_rows) // _SPARSE_PIECES)
        if self.tall:
            self.pieces = [(columns, rows) for rows in spans(data.n_rows, thickness)]
        else:
            cut = spans(len(columns), thickness * len(columns) // n_design_columns)
            self.pieces = [(columns[span], slice(None)) for span in cut]
        self._operators = [self._operator(*piece) for piece in self.pieces] if stays_sparse else None

    def gram(self) -> Floats:
        """Return the correlation matrix or, for a wide table, a smaller one with the same eigenvalues."""
        gram = self.total(lambda block: block @ block.T)
        incomplete = np.flatnonzero(column_shape(self.data).missing_share[self.numeric])
        if self.tall and len(incomplete):
            # Filling missing values weakens a correlation, so it is taken from the rows that have both cells.
            pairwise = np.nan_to_num(
                association(self.data, self.numeric[incomplete], self.numeric, signed=True)
            )
            gram[incomplete, : len(self.numeric)], gram[: len(self.numeric), incomplete] = (
                pairwise,
                pairwise.T,
            )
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
            codes, places = self.levels.codes[:, rows], self.levels.position
            others = [self.contrasts[j].take(codes[places[j]], axis=1) for j in columns[nominal].tolist()]
            block = np.vstack([block, *others])
        return block if self.tall else block.T

    def _contrasts(self, place: int) -> Floats:
        """Return the design columns of each code of a nominal column."""
        counts = np.bincount(self.levels.codes[place])[: self.levels.sizes[place]]
        root = np.sqrt(counts / counts.sum())
        by_code = np.column_stack([np.diag(1 / root) - root[:, None], np.zeros(len(root))])
        return by_code / math.sqrt(counts.sum())


def _lanczos_trace(blocks: _DesignBlocks, n_probes: int, rng: np.random.Generator) -> tuple[float, float]:
    """Estimate sum min(lambda, 1) by stochastic Lanczos quadrature, and bound its standard error."""
    basis = np.empty((n_probes, _LANCZOS_STEPS, blocks.side))
    reduced = np.zeros((n_probes, _LANCZOS_STEPS, _LANCZOS_STEPS))
    vectors = rng.choice([-1.0, 1.0], (n_probes, blocks.side)) / math.sqrt(blocks.side)

    def multiply(vectors: Floats) -> Floats:
        return blocks.total(lambda block: vectors @ block @ block.T)

    for step in range(_LANCZOS_STEPS):
        basis[:, step] = vectors
        vectors, so_far = multiply(vectors), basis[:, : step + 1]
        for _ in range(2):  # One pass leaves enough rounding for a large eigenvalue to be found again.
            overlap = vectors[:, None] @ so_far.mT
            reduced[:, step, : step + 1] += overlap[:, 0]
            vectors -= (overlap @ so_far)[:, 0]
        length = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= np.where(length > 1e-8, length, np.inf)
    nodes, axes = np.linalg.eigh(reduced)
    values, weights = np.clip(nodes, 0, 1), axes[:, 0] ** 2 / n_probes
    mean = float(np.vdot(weights, values))
    # A probe of signs has twice the squares off the diagonal as its variance (Hutchinson 1989).
    return blocks.side * mean, math.sqrt(2 * blocks.side * np.vdot(weights, (values - mean) ** 2) / n_probes)
