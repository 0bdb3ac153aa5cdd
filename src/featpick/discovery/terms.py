"""The terms that a model is made of: each column itself, curves of its ranks, its levels, and products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from featpick.arrays import Array, Codes, Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.execution import run, spans
from featpick.kernels.coded import rank_codes, sums_by_code
from featpick.kernels.ordering import argsort_columns
from featpick.kernels.scaling import standardise
from featpick.stats.bins import level_codes
from featpick.stats.design import members_of

# The ranks are cut into 64 equal bins, and the outer ones are halved again and again for the tails.
_STEPS, _TAILS = 1 << 14, 1 << np.arange(8)
_EDGES = np.union1d(np.arange(0, _STEPS + 1, _STEPS // 64), [_TAILS, _STEPS - _TAILS])
BINS = np.repeat(np.arange(len(_EDGES) - 1, dtype=np.uint8), np.diff(_EDGES))
_MOST_LEVELS = 250
_SPAN_COLUMNS = 128
# The kinds of term that other modules ask for. A nominal column's kinds are its levels.
LINEAR, NORMAL_SCORE, MEDIAN_STEP = 0, 1, 2


def _curves() -> tuple[Floats, Floats]:
    """Return each curve's value in each bin of the ranks and for a missing cell, and its prior weight."""
    rank = (_EDGES[:-1] + _EDGES[1:]) / (2 * _STEPS)
    z = ndtri(rank)
    # Weights are shares of belief, not fitted: a third for a line, and less the more a curve wiggles.
    weighted = [
        (0.3, 0 * z),  # The place of the column's own values.
        (0.08, z),
        (0.04, z > 0),
        (0.08, rank),
        *((0.02, rank > cut) for cut in (0.125, 0.25, 0.375, 0.625, 0.75, 0.875)),
        *((0.02, np.maximum(side * z, knot)) for side in (-1, 1) for knot in (0, 0.7)),
        *((0.03, np.abs(z - knot)) for knot in (-0.5, 0, 0.5)),
        (0.04, z**2),
        (0.02, np.exp(-2 * z**2)),
        (0.01, z**3 - 3 * z),
        (0.01, np.sin(2.5 * z)),
        (0.01, np.cos(3 * np.pi * rank)),
        (0.01, np.cos(4 * np.pi * rank)),
    ]
    table = np.zeros((len(weighted) + 1, len(rank) + 1), np.float32)
    table[:-1, :-1] = [curve - curve[BINS].mean() for _, curve in weighted]
    table[-1, -1] = 1  # Whether the cell is missing.
    return table, np.array([*(weight for weight, _ in weighted), 0.1])


CURVES, _WEIGHTS = _curves()


@dataclass(frozen=True, eq=False)
class Terms:
    """Some terms, written out with mean 0 and variance 1."""

    values: Floats  # (n_terms, n_rows), in single precision
    keys: Ints
    """(n_terms, 2): the factors' numbers in the `Dictionary`, then -1 if there is only one."""
    owners: Ints
    """(n_terms, 2): the factors' columns, likewise."""
    log_prior: Floats
    is_curved: Mask
    """Whether a term is a guess at a shape, and not the column itself or one of its levels."""

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, which: Array) -> "Terms":
        return Terms(*(field[which] for field in vars(self).values()))

    @staticmethod
    def joined(*parts: "Terms") -> "Terms":
        return Terms(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Every term of a single column, kept as five bytes a cell and written out only on demand."""

    linear: Floats  # (n_columns, n_rows)
    codes: Codes  # (n_columns, n_rows)
    n_levels: Ints
    """For a nominal column of three levels or more, missing cells being one; otherwise 0."""
    starts: Ints
    """Column ``j`` has the terms ``starts[j] .. starts[j + 1] - 1``."""
    owners: Ints
    log_prior: Floats

    @classmethod
    def of(cls, data: Dataset) -> "Dictionary":
        shape = data.n_columns, data.n_rows
        linear, codes = np.empty(shape, np.float32), np.empty(shape, np.uint8)
        n_levels, widths = np.zeros((2, data.n_columns), np.int64)

        def fill(span: slice) -> None:
            block = data.block(span)
            distinct = rank_codes(block, argsort_columns(block), BINS, codes[span])
            distinct += np.isnan(block).any(axis=1) * 2
            widths[span] = np.where(distinct > 2, len(CURVES), 1)
            for j in np.flatnonzero((data.n_levels[span] > 0) & (distinct > 2)):
                levels = level_codes(block[j], most=_MOST_LEVELS)[0]
                codes[span][j] = levels
                widths[span][j] = n_levels[span][j] = levels.max() + 1
            scaled = np.empty_like(block)
            standardise(block / np.fmax(np.fmax.reduce(np.abs(block), axis=1), 1e-300)[:, None], scaled)
            linear[span] = scaled

        run(fill, data.column_spans())
        starts, owners = np.append(0, widths.cumsum()), np.repeat(np.arange(data.n_columns), widths)
        is_curved = ((widths > 1) & (n_levels == 0))[owners]
        kinds = np.where(is_curved, np.arange(len(owners)) - starts[owners], 0)
        weights = np.where(is_curved, _WEIGHTS[kinds], 0.7 / widths[owners])
        return cls(linear, codes, n_levels, starts, owners, np.log(weights))

    @property
    def n_columns(self) -> int:
        return len(self.codes)

    @cached_property
    def scales(self) -> Floats:
        """What gives each term as it is `written` a variance of 1; 0 if it is constant."""
        ones = np.ones((self.codes.shape[1], 1))
        means, squares = (
            np.concatenate([self.products(span, ones, power)[:, 0] for span in self.spans()]) / len(ones)
            for power in (1, 2)
        )
        variances = squares - means**2
        return np.where(variances > 1e-4 * squares, 1 / np.sqrt(np.maximum(variances, 1e-30)), 0)

    def spans(self) -> list[slice]:
        return spans(self.n_columns, _SPAN_COLUMNS)

    def of_kind(self, columns: Ints, kind: int) -> Ints:
        """Return a term of each column: of this kind, or the only one that it has."""
        return np.minimum(self.starts[columns] + kind, self.starts[columns + 1] - 1)

    def written(self, terms: Ints) -> Floats:
        """Return the terms' values as `products` sees them: not yet centred or scaled."""
        columns = self.owners[terms]
        kinds, values = terms - self.starts[columns], np.empty((len(terms), self.codes.shape[1]), np.float32)
        for out, j, kind in zip(values, columns.tolist(), kinds.tolist(), strict=True):
            if self.n_levels[j]:
                out[:] = self.codes[j] == kind
            elif kind == LINEAR:
                out[:] = self.linear[j]
            else:
                CURVES[kind].take(self.codes[j], out=out, mode="clip")
        return values

    def terms(self, numbers: Ints) -> Terms:
        values, none = self.written(numbers), np.full(len(numbers), -1)
        standardise(values, values)
        keys, owners = np.column_stack([numbers, none]), np.column_stack([self.owners[numbers], none])
        is_curved = (numbers > self.starts[owners[:, 0]]) & (self.n_levels[owners[:, 0]] == 0)
        return Terms(values, keys, owners, self.log_prior[numbers], is_curved)

    def products(self, span: slice, vectors: Floats, power: int = 1) -> Floats:
        """Multiply a power of these columns' terms with ``vectors`` (n_rows, n_vectors), a row a term."""
        starts = self.starts[span.start : span.stop + 1] - self.starts[span.start]
        codes, n_levels, linear = self.codes[span], self.n_levels[span], self.linear[span]
        vectors = np.ascontiguousarray(vectors, np.float32)
        found = np.empty((starts[-1], vectors.shape[1]))
        curved = np.flatnonzero((np.diff(starts) > 1) & (n_levels == 0))
        by_curve = CURVES**power @ sums_by_code(codes[curved], vectors, CURVES.shape[1])
        found[members_of(curved, starts)] = by_curve.reshape(-1, vectors.shape[1])
        found[starts[:-1]] = (linear if power == 1 else linear**power) @ vectors
        for j in np.flatnonzero(n_levels):
            found[starts[j] : starts[j + 1]] = sums_by_code(codes[j : j + 1], vectors, n_levels[j])[0]
        return found
