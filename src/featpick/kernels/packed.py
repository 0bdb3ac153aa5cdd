"""Contingency tables counted from bits, for `WIDTH` columns and 32 rows at a time.

Packed codes have shape (n_panels, n_codes, n_words, n_lanes). A panel holds ``n_lanes`` columns, and a
word marks which of 32 rows have a code. Contexts and their groups are those of `kernels.conditional`.
"""

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.kernels.bits import WORD, equal_bytes
from featpick.kernels.compile import kernel, step
from featpick.kernels.conditional import in_bits
from featpick.kernels.lanes import WIDTH, Lanes, common_ones, load, repeat, store

# A tile of counts stays in registers, so codes and contexts are padded to multiples of these.
TILE_CODES, TILE_CONTEXTS = 2, 5
_NO_CODE = 255


@kernel
def pack(codes: Codes, packed: Ints) -> None:
    """Fill ``packed`` from codes of shape (n_columns, n_rows). Higher codes than it holds are left out."""
    n_columns, n_rows = codes.shape
    _, n_codes, n_words, n_lanes = packed.shape
    last = np.empty(WORD, np.uint8)
    for panel in range(len(packed)):
        n_filled = min(n_lanes, n_columns - panel * n_lanes)
        for word in range(n_rows // WORD):
            for lane in range(n_filled):
                start = (panel * n_lanes + lane) * n_rows + word * WORD
                for code in range(n_codes):
                    packed[panel, code, word, lane] = equal_bytes(codes, start, code)
        start = (n_words - 1) * WORD
        for lane in range(n_filled if n_rows % WORD else 0):
            for i in range(WORD):
                last[i] = (
                    codes[panel * n_lanes + lane, np.uintp(start + i)] if start + i < n_rows else _NO_CODE
                )
            for code in range(n_codes):
                packed[panel, code, n_words - 1, lane] = equal_bytes(last, 0, code)


@step
def _add_common(sums: tuple[Lanes, Lanes], first: Lanes, second: Lanes, word: int) -> tuple[Lanes, Lanes]:
    return sums[0] + common_ones(first, repeat(word)), sums[1] + common_ones(second, repeat(word))


@step
def _count_panel(packed: Ints, panel: int, contexts: Ints, table: Ints) -> None:
    """Fill ``table[context, code, lane]``."""
    _, n_codes, n_words, _ = packed.shape
    for code in range(0, n_codes, TILE_CODES):
        top = (panel * n_codes + code) * n_words
        for at in range(0, len(contexts), TILE_CONTEXTS):
            a = b = c = d = e = (repeat(0), repeat(0))
            for word in range(n_words):
                first, second = (
                    load(packed, (top + word) * WIDTH),
                    load(packed, (top + n_words + word) * WIDTH),
                )
                a = _add_common(a, first, second, contexts[at, word])
                b = _add_common(b, first, second, contexts[at + 1, word])
                c = _add_common(c, first, second, contexts[at + 2, word])
                d = _add_common(d, first, second, contexts[at + 3, word])
                e = _add_common(e, first, second, contexts[at + 4, word])
            cell = (at * n_codes + code) * WIDTH
            for counts in (a, b, c, d, e):
                store(table, cell, counts[0])
                store(table, cell + WIDTH, counts[1])
                cell += n_codes * WIDTH


@kernel
def add_packed_information(
    binned: tuple[Ints, Mask, Ints, float],
    condition: tuple[Ints, Ints, Ints],
    t: int,
    columns: Ints,
    values: Floats,
    seen: Ints,
) -> int:
    """Add the term of condition ``t`` as `fold_information` does, and return how many columns are left to it.

    Those are the crowded columns, and any that lack an earlier term.
    """
    packed, crowded, n_log_n, scale = binned
    contexts, groups, facts = condition
    n_codes, n_contexts = packed.shape[1], facts[1]
    n_cells, n_margins = n_contexts * n_codes, (groups[n_contexts - 1] + 1) * n_codes
    table = np.empty(len(contexts) * n_codes * WIDTH, np.int32)
    margins = np.empty(n_margins * WIDTH, np.int32)
    totals, panel, n_left = np.empty(WIDTH, np.int64), -1, 0
    for j in columns:
        if crowded[j] or seen[j] != t:
            n_left += 1
            continue
        if j // WIDTH != panel:
            panel = j // WIDTH
            _count_panel(packed, panel, contexts, table)
            for cell in range(n_margins):
                store(margins, cell * WIDTH, repeat(0))
            for context in range(n_contexts):
                for code in range(n_codes):
                    at = (groups[context] * n_codes + code) * WIDTH
                    store(margins, at, load(margins, at) + load(table, (context * n_codes + code) * WIDTH))
            for lane in range(WIDTH):
                totals[lane] = facts[0]
            # Summed in memory, or the compiler makes vector look-ups of this, which take twice as long.
            for cell in range(n_cells):
                for lane in range(WIDTH):
                    totals[lane] += n_log_n[np.uint32(table[np.uintp(cell * WIDTH + lane)])]
            for cell in range(n_margins):
                for lane in range(WIDTH):
                    totals[lane] -= n_log_n[np.uint32(margins[np.uintp(cell * WIDTH + lane)])]
        values[j] += in_bits(totals[j % WIDTH], facts[3], scale)
        seen[j] += 1
    return n_left
