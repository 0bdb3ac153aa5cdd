"""Relief's differences between rows: summed over columns into distances, or over neighbours into scores.

The table is an int32 array of panels, of shape (n_panels, n_rows, WIDTH). A number is a whole number
from 0 to `UNIT`, a level is its own number, and a missing value is -1. Sums of whole numbers are exact, so
rows that tie do so in any units and on any machine. Rows are padded with zeros to a multiple of `TILE`.

The first ``n_plain`` panels hold complete numbers. In the others, ``missing_costs`` gives a nominal
column's difference from a missing value, and is -1 for a numeric column.
"""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel, step
from featpick.kernels.lanes import WIDTH, Lanes, add_pairs, as_floats, if_less, load, repeat, store

UNIT = 720_720
"""Every range up to 16 divides it, so that counts and grades lose nothing to rounding."""
TILE = 4

_SUMMABLE_PANELS = 64  # Twice their cells add up within 32 bits, and a tile of them stays in cache.

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@kernel
def quantise(block: Floats, missing_costs: Ints, panels: Ints) -> tuple[Floats, Floats]:
    """Fill panels from a block of rows. Return half the columns' ranges and the rows' sums."""
    n_rows, n_columns = block.shape
    low, ranges, factors = np.empty(n_columns), np.empty(n_columns), np.empty(n_columns)
    for j in range(n_columns):
        low[j], ranges[j] = np.inf, -np.inf
    for i in range(n_rows):
        for j in range(n_columns):
            value, least, most = block[i, j], low[j], ranges[j]
            low[j], ranges[j] = value if value < least else least, value if value > most else most
    for j in range(n_columns):
        low[j] /= 2  # Halves, because a whole range may overflow.
        ranges[j] = ranges[j] / 2 - low[j]
        factors[j] = 2.0 if missing_costs[j] >= 0 else UNIT / ranges[j] if ranges[j] else 0.0
    row, row_sums = np.zeros(len(panels) * WIDTH, np.int32), np.zeros(panels.shape[1])
    for i in range(panels.shape[1]):
        if i < n_rows:
            total = 0
            for j in range(n_columns):
                scaled = (block[i, j] / 2 - low[j]) * factors[j] + 0.5
                row[j] = np.int32(scaled if scaled >= 0 else -1.0)
                total += row[j]
            row_sums[i] = total
        for p in range(len(panels)):
            store(
                panels, (p * panels.shape[1] + i) * WIDTH, load(row, p * WIDTH) if i < n_rows else repeat(0)
            )
    return ranges, row_sums


@step
def _difference(a: Lanes, b: Lanes, missing_costs: Lanes) -> Lanes:
    zero, unit = repeat(0), repeat(UNIT)
    low, high = if_less(a, b, a, b), if_less(a, b, b, a)
    farther_end = if_less(high, zero, unit, if_less(high, unit - high, unit - high, high))
    as_numbers = if_less(low, zero, farther_end, high - low)
    as_levels = if_less(low, zero, missing_costs, if_less(low, high, unit, zero))
    return if_less(missing_costs, zero, as_numbers, as_levels)


@step
def _add_minima(sums: Four, x: Lanes, others: Four) -> Four:
    a, b, c, d = others
    return (
        sums[0] + if_less(x, a, x, a),
        sums[1] + if_less(x, b, x, b),
        sums[2] + if_less(x, c, x, c),
        sums[3] + if_less(x, d, x, d),
    )


@step
def _add_differences(sums: Four, x: Lanes, others: Four, missing_costs: Lanes) -> Four:
    return (
        sums[0] + _difference(x, others[0], missing_costs),
        sums[1] + _difference(x, others[1], missing_costs),
        sums[2] + _difference(x, others[2], missing_costs),
        sums[3] + _difference(x, others[3], missing_costs),
    )


@step
def _fold(four: Four) -> Lanes:
    """Add lanes in fours. Folding four such results leaves the totals of sixteen vectors."""
    return add_pairs(add_pairs(four[0], four[1]), add_pairs(four[2], four[3]))


@kernel
def manhattan(
    panels: Ints, missing_costs: Ints, n_plain: int, row_sums: Floats, anchors: Ints, start: int
) -> Floats:
    """Return the distance from each anchor to each row from ``start`` on, all padded to multiples of `TILE`.

    As ``|a - b| = a + b - 2 min(a, b)``, and ``row_sums`` holds the sums over the plain panels, a pair
    of plain cells costs two operations.
    """
    n_panels, n_rows, _ = panels.shape
    padded = np.empty(-(-len(anchors) // TILE) * TILE, np.int64)
    out = np.empty((len(padded), n_rows - start))
    for a in range(len(padded)):
        padded[a] = anchors[min(a, len(anchors) - 1)]
        own = row_sums[padded[a]]
        for i in range(n_rows - start):
            out[a, i] = own + row_sums[np.uintp(start + i)]
    tiles = np.empty((len(padded), TILE), np.int32)
    nothing = (repeat(0), repeat(0), repeat(0), repeat(0))
    first = 0
    while first < n_panels:
        last = min(first + _SUMMABLE_PANELS, n_plain if first < n_plain else n_panels)
        for i in range(start, n_rows, TILE):
            for a in range(0, len(padded), TILE):
                w, x, y, z = padded[a], padded[a + 1], padded[a + 2], padded[a + 3]
                sw = sx = sy = sz = nothing
                for p in range(first, last):
                    top, at = p * n_rows, (p * n_rows + i) * WIDTH
                    others = (
                        load(panels, at),
                        load(panels, at + WIDTH),
                        load(panels, at + 2 * WIDTH),
                        load(panels, at + 3 * WIDTH),
                    )
                    cw, cx = load(panels, (top + w) * WIDTH), load(panels, (top + x) * WIDTH)
                    cy, cz = load(panels, (top + y) * WIDTH), load(panels, (top + z) * WIDTH)
                    if first < n_plain:
                        sw, sx = _add_minima(sw, cw, others), _add_minima(sx, cx, others)
                        sy, sz = _add_minima(sy, cy, others), _add_minima(sz, cz, others)
                    else:
                        costs = load(missing_costs, p * WIDTH)
                        sw, sx = (
                            _add_differences(sw, cw, others, costs),
                            _add_differences(sx, cx, others, costs),
                        )
                        sy, sz = (
                            _add_differences(sy, cy, others, costs),
                            _add_differences(sz, cz, others, costs),
                        )
                totals = _fold((_fold(sw), _fold(sx), _fold(sy), _fold(sz)))
                store(tiles, a * TILE, totals * repeat(-2 if first < n_plain else 1))
            for a in range(len(padded)):
                for t in range(TILE):
                    out[a, np.uintp(i - start + t)] += tiles[a, t]
        first = last
    return out


@step
def _weighted(own: Lanes, other: Lanes, weight: float) -> Lanes:
    step, zero = own - other, repeat(0)
    return repeat(weight) * as_floats(if_less(step, zero, zero - step, step))


@kernel
def weighted_differences(
    panels: Ints,
    missing_costs: Ints,
    n_plain: int,
    anchors: Ints,
    ends: Ints,
    neighbours: Ints,
    weights: Floats,
) -> Floats:
    """Sum each anchor's weighted differences from its neighbours, whose list stops at ``ends[a]``.

    Returns, for each column, the total of these sums and the total of their squares.
    """
    n_panels, n_rows, _ = panels.shape
    out = np.empty((2, n_panels * WIDTH), np.float32)
    for p in range(n_panels):
        top, costs = p * n_rows, load(missing_costs, p * WIDTH)
        total = squares = repeat(0.0)
        start = np.uintp(0)
        for a in range(len(anchors)):
            own, n, end = load(panels, (top + anchors[a]) * WIDTH), start, np.uintp(ends[a])
            w = x = y = z = repeat(0.0)
            # Four sums, so that no addition waits for the one before it.
            while p < n_plain and n + np.uintp(4) <= end:
                n1, n2, n3 = n + np.uintp(1), n + np.uintp(2), n + np.uintp(3)
                w = w + _weighted(own, load(panels, (top + neighbours[n]) * WIDTH), weights[n])
                x = x + _weighted(own, load(panels, (top + neighbours[n1]) * WIDTH), weights[n1])
                y = y + _weighted(own, load(panels, (top + neighbours[n2]) * WIDTH), weights[n2])
                z = z + _weighted(own, load(panels, (top + neighbours[n3]) * WIDTH), weights[n3])
                n += np.uintp(4)
            for m in range(n, end):
                other = load(panels, (top + neighbours[m]) * WIDTH)
                w = w + repeat(weights[m]) * as_floats(_difference(own, other, costs))
            summed = (w + x + y + z) * repeat(1 / UNIT)
            total, squares, start = total + summed, squares + summed * summed, end
        store(out, p * WIDTH, total)
        store(out, (n_panels + p) * WIDTH, squares)
    return out
