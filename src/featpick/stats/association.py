"""How strongly two columns go together, from 0 to 1, whatever their types. The target plays no part.

Numbers and two-level columns are compared by |r|. A column of more levels is compared with numbers by the
correlation ratio and with its own kind by Cramér's V; with k levels (the larger count of the two) on n rows,
their square s becomes 1 - (1 - s)(n - 2)/(n - k). That is r^2 at two levels and 1 for a copy, and chance
gives it what chance gives r^2. Every pair uses the rows that have both cells, and needs three of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.data.dataset import Dataset, shared
from featpick.data.shape import column_shape, standardised
from featpick.data.sparse import is_packed
from featpick.execution import run, spans
from featpick.kernels.correlation import FEWEST_ROWS, ROUNDING, correlation_ratios, cramers_v, settle
from featpick.stats.bins import level_codes
from featpick.stats.scaled import scaled_products
from featpick.stats.sums import add_up

Summary = TypeVar("Summary")

NEAR_DUPLICATE = 0.95

_TILE = 384
_CHUNK_CELLS = 1 << 17
_MOST_KEPT_BYTES = 1 << 28
_NOMINAL_TILE = 32
_MOST_SINGLE_PRECISION_ROWS = 8192


class Tile(NamedTuple):
    """The associations between two sets of columns, shape (len(left), len(right))."""

    left: Ints
    right: Ints
    strength: Floats
    overlap: Floats
    """The rows that have both cells."""


@dataclass(frozen=True, eq=False)
class Levels:
    """The columns of more than two levels. Column ``j`` is ``codes[position[j]]``; the others have -1."""

    codes: Codes
    sizes: Ints
    position: Ints


@shared
def many_levels(data: Dataset) -> Levels:
    """Code the columns that cannot be taken for numbers."""
    columns = np.flatnonzero(data.n_levels > 2)
    codes, sizes = np.empty((len(columns), data.n_rows), np.uint8), np.empty(len(columns), np.int64)
    position = np.full(data.n_columns, -1)
    position[columns] = np.arange(len(columns))
    for span in spans(len(columns), _CHUNK_CELLS // data.n_rows):
        for place, values in enumerate(data.block(columns[span]), span.start):
            codes[place], sizes[place] = level_codes(values)
    return Levels(codes, sizes, position)


@shared
def measurable(data: Dataset) -> Mask:
    """Say which columns can have an association: not the constants, and not the identifiers."""
    shape, levels = column_shape(data), many_levels(data)
    usable = (shape.deviation > 0) & (shape.n_known >= FEWEST_ROWS)
    nominal = levels.position >= 0
    usable[nominal] &= (levels.sizes > 1) & (levels.sizes < shape.n_known[nominal])
    return usable


def association(data: Dataset, left: Ints, right: Ints, *, signed: bool = False) -> Floats:
    """Return the association of each ``left`` column with each ``right`` one; NaN where there is none.

    With ``signed``, a correlation keeps its sign.

    >>> data = Dataset.of([[1, 9, "a", 5], [2, 7, "a", 5], [3, 5, "b", 5], [4, 3, "b", 5]])
    >>> association(data, np.array([0]), np.array([1, 2, 3])).round(3)
    array([[1.   , 0.894,   nan]])
    """
    left, right = np.asarray(left, np.int64), np.asarray(right, np.int64)
    out = np.full((len(left), len(right)), np.nan)

    def fill(places: tuple[Ints, Ints]) -> None:
        out[np.ix_(*places)] = _measure(data, left[places[0]], right[places[1]], signed).strength

    run(fill, [(a, b) for a in _panels(data, left) for b in _panels(data, right)])
    return out


def walk_pairs(
    data: Dataset, summarise: Callable[[Tile], Summary], anchors: Ints | None = None
) -> list[Summary]:
    """Summarise all pairs of measurable columns in parallel, a small tile at a time.

    Each pair appears once, in either order; the other cells of a tile are NaN. With ``anchors``, the pairs
    are those of each anchor, on the left, with every other column. A tile may be overwritten. On a wide
    table a strength may have single precision only, but it is on the right side of every multiple of 0.05.

    >>> data = Dataset.of(np.random.default_rng(0).normal(size=(20, 1000)))
    >>> int(sum(walk_pairs(data, lambda tile: np.isfinite(tile.strength).sum())))
    499500
    """
    panels = _panels(data, np.arange(data.n_columns))
    if anchors is None:
        pairs = [(left, right) for start, left in enumerate(panels) for right in panels[start:]]
    else:
        pairs = [(anchors[places], right) for places in _panels(data, anchors) for right in panels]

    def visit(pair: tuple[Ints, Ints]) -> Summary:
        left, right = pair
        tile = _measure_quickly(data, left, right)
        if left is right:
            tile.strength[np.tri(len(left), dtype=bool)] = np.nan
        elif anchors is not None:
            _, rows, columns = np.intersect1d(left, right, assume_unique=True, return_indices=True)
            tile.strength[rows, columns] = np.nan
        return summarise(tile)

    return run(visit, pairs)


def _panels(data: Dataset, columns: Ints) -> list[Ints]:
    """Cut the positions of the measurable ``columns`` into runs that one method serves."""
    usable = measurable(data)[columns]
    nominal = data.n_levels[columns] > 2
    incomplete = column_shape(data).n_known[columns] < data.n_rows
    kinds = [(~nominal & ~incomplete, _TILE), (~nominal & incomplete, _TILE), (nominal, _NOMINAL_TILE)]
    places = [(np.flatnonzero(usable & kind), size) for kind, size in kinds]
    return [found[span] for found, size in places for span in spans(len(found), size)]


def _measure(data: Dataset, left: Ints, right: Ints, signed: bool = False) -> Tile:
    levels = many_levels(data)
    first, second = levels.position[left], levels.position[right]
    if first[0] >= 0 and second[0] >= 0:
        return Tile(left, right, *cramers_v(levels.codes, levels.sizes, first, second))
    if first[0] >= 0:
        return Tile(left, right, *_ratios(data, first, right))
    if second[0] >= 0:
        return Tile(left, right, *_ratios(data, second, left).transpose(0, 2, 1).copy())
    r, overlap = _correlations(data, left, right)
    return Tile(left, right, np.clip(r if signed else np.abs(r, out=r), -1, 1, out=r), overlap)


def _measure_quickly(data: Dataset, left: Ints, right: Ints) -> Tile:
    """Use single precision where it is safe, which makes MVS 1.7 times as fast on the wide benchmark."""
    heads = [left[0], right[0]]
    plain = (data.n_levels[heads] <= 2).all() and (column_shape(data).n_known[heads] == data.n_rows).all()
    if not (plain and _keeps_cells(data) and data.n_rows <= _MOST_SINGLE_PRECISION_ROWS):
        return _measure(data, left, right)
    cells = _single_precision_cells(data)
    first = cells[left]
    strength = settle(first @ (first if left is right else cells[right]).T, _all_cells(data), left, right)
    return Tile(left, right, strength, np.broadcast_to(float(data.n_rows), strength.shape))


def _ratios(data: Dataset, nominal: Ints, numeric: Ints) -> Floats:
    levels = many_levels(data)
    parts = [
        correlation_ratios(
            levels.codes, levels.sizes, nominal, standardised(data, numeric[span], missing=np.nan)
        )
        for span in spans(len(numeric), _CHUNK_CELLS // data.n_rows)
    ]
    return np.concatenate(parts, axis=2)


def _correlations(data: Dataset, left: Ints, right: Ints) -> tuple[Floats, Floats]:
    known = column_shape(data).n_known
    complete = known[left[0]] == known[right[0]] == data.n_rows

    def products(rows: slice) -> Floats:
        a = _cells(data, left, rows)
        b = a if left is right else _cells(data, right, rows)
        return a @ b.T if complete else _overlap_sums(a, b)

    if complete and is_packed(data):
        sums = scaled_products(data, left, right)
    else:
        sums = add_up(products, spans(data.n_rows, _CHUNK_CELLS // max(len(left), len(right))))
    if complete:
        sums *= 1 / data.n_rows
        strength, n = sums, np.broadcast_to(float(data.n_rows), sums.shape)
    else:
        n, sum_a, sum_b, squares_a, squares_b, crossed = sums
        with np.errstate(divide="ignore", invalid="ignore"):
            spread_a, spread_b = squares_a - sum_a**2 / n, squares_b - sum_b**2 / n
            strength = (crossed - sum_a * sum_b / n) / np.sqrt(spread_a * spread_b)
        varies = (spread_a > ROUNDING * squares_a) & (spread_b > ROUNDING * squares_b)
        strength[~varies | (n < FEWEST_ROWS)] = np.nan
    return strength, n


def _overlap_sums(a: Floats, b: Floats) -> Floats:
    """Sum 1, a, b, a^2, b^2 and ab over the rows that each pair shares."""
    has_a, has_b = (a == a).astype(float), (b == b).astype(float)
    a, b = np.where(has_a, a, 0), np.where(has_b, b, 0)
    sums = np.empty((6, len(a), len(b)))
    factors = [(has_a, has_b), (a, has_b), (has_a, b), (a * a, has_b), (has_a, b * b), (a, b)]
    for out, (first, second) in zip(sums, factors, strict=True):
        np.matmul(first, second.T, out=out)
    return sums


def _keeps_cells(data: Dataset) -> bool:
    """A wide table's columns are each visited many times, so they are standardised once if there is room."""
    room = min(_MOST_KEPT_BYTES, data.cache.capacity // 4)
    return data.n_columns > _TILE and 8 * data.n_columns * data.n_rows <= room and not is_packed(data)


def _cells(data: Dataset, columns: Ints, rows: slice) -> Floats:
    if _keeps_cells(data):
        return _all_cells(data)[columns, rows]
    return standardised(data, columns, rows, missing=np.nan)


@shared
def _all_cells(data: Dataset) -> Floats:
    return standardised(data, np.arange(data.n_columns), missing=np.nan)


@shared
def _single_precision_cells(data: Dataset) -> Floats:
    return _all_cells(data).astype(np.float32)
