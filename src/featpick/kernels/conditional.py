"""Conditional mutual information ``I(column; outcome | given)``, which every greedy criterion is made of.

A *context* is a pair of ``given`` and ``outcome`` values that occurs; ``groups`` names each context's
``given`` value. ``chances[group, m]`` is what a bin of m of the group's rows earns when the outcome is
shuffled, in the fixed point of ``n_log_n``; the row's last entry is the size of the group.
"""

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.kernels.compile import kernel, step
from featpick.kernels.counting import Entries, count_entries

EXACT_CHANCE = 32
_ROUNDING = 1e-12


@step
def in_bits(total: int, bonus: int, scale: float) -> float:
    """Turn a term in fixed point into bits. What is only rounding counts as nothing."""
    return ((total if total * scale > _ROUNDING else 0) + bonus) * scale


@step
def _add_chance(size: int, total: int, n_log_n: Ints, odds: Floats, chance: Floats) -> None:
    """Add to ``chance[m]`` what m rows drawn from ``total`` earn by chance in a context of ``size`` rows."""
    odds[0], surprise = 1.0, n_log_n[total] / total - n_log_n[size] / size
    for m in range(1, min(total, EXACT_CHANCE) + 1):
        # The hypergeometric distribution of the overlap, after one more draw.
        odds[m], expected, per_row = 0.0, 0.0, 1 / (total - m + 1)
        for x in range(m, 0, -1):
            odds[x] += (odds[x - 1] * (size - x + 1) - odds[x] * (size - x)) * per_row
            odds[x] = max(odds[x], 0.0)
            expected += odds[x] * n_log_n[x]
        odds[0] *= max(1 - size * per_row, 0.0)
        chance[m] += expected + size / total * (m * surprise - n_log_n[m])


@kernel
def number_contexts(
    given: Ints, outcome: Ints, n_log_n: Ints, contexts: Ints, groups: Ints, chances: Floats
) -> tuple[int, int]:
    """Write each row's context, each context's group and, if there is room, each group's ``chances``.

    Returns the part of the information that does not depend on the column, and the number of contexts.
    """
    height = width = 0
    for i in range(len(given)):
        height, width = max(height, given[i] + 1), max(width, outcome[i] + 1)
    cells, odds = np.zeros(height * width, np.int64), np.empty(EXACT_CHANCE + 1)
    for i in range(len(given)):
        cells[np.uintp(given[i] * width + outcome[i])] += 1
    n_contexts = group = offset = 0
    for a in range(height):
        total = 0
        for cell in range(a * width, (a + 1) * width):
            total += cells[cell]
        if total > 0 and len(chances):
            for m in range(EXACT_CHANCE + 1):
                chances[group, m] = 0
            chances[group, -1] = total
        for cell in range(a * width, (a + 1) * width):
            count, cells[cell] = cells[cell], n_contexts
            if count > 0:
                groups[n_contexts] = group
                n_contexts += 1
                offset -= n_log_n[count]
                if len(chances):
                    _add_chance(count, total, n_log_n, odds, chances[group])
        group += total > 0
        offset += n_log_n[total]
    for i in range(len(given)):
        contexts[i] = cells[np.uintp(given[i] * width + outcome[i])]
    return offset, n_contexts


@kernel
def fold_information(
    binned: tuple[Codes, Ints, Mask, Ints, float],
    conditions: tuple[Ints, Ints, Floats, Ints],
    columns: Ints,
    values: Floats,
    seen: Ints,
    least: bool,
    floor: float,
    sparse: tuple[Entries, Ints] | None,
) -> None:
    """Fold into ``values[j]`` the information of column ``j`` under each condition it has not ``seen``.

    A condition is a row of ``contexts``, ``groups``, ``chances`` and ``facts``. The facts are its offset,
    its number of contexts, whether it is crowded, and a bonus. Terms are added, or the ``least`` is kept.
    Unless ``floor`` is NaN, a column is left behind once it is below that or below a finished column.
    ``sparse`` takes the place of the codes, and gives also the rows in each context of each condition.
    """
    codes, widths, crowded, n_log_n, scale = binned
    contexts, groups, chances, facts = conditions
    most_contexts = most_codes = 0
    for t in range(len(facts)):
        most_contexts = max(most_contexts, facts[t, 1])
    for j in columns:
        most_codes = max(most_codes, widths[j])
    n_cells = most_codes * most_contexts
    # Two copies of the table take alternate rows: with few cells, each count would wait for the last.
    # That makes `CMIM` 1.3 times as fast on spambase, and `JMI` 1.5 times.
    even, odd = np.zeros(n_cells, np.uint32), np.zeros(n_cells, np.uint32)
    margin = np.zeros(n_cells, np.uint32)
    n_rows = contexts.shape[1]
    for j in columns:
        width = np.uintp(widths[j])
        while seen[j] < len(facts) and not values[j] < floor:
            t = seen[j]
            if sparse is not None:
                count_entries(sparse[0], j, contexts[t], sparse[1][t, : facts[t, 1]], (1, widths[j]), even)
            else:
                for i in range(n_rows // 2):
                    even[contexts[t, 2 * i] * width + codes[j, 2 * i]] += 1
                    odd[contexts[t, 2 * i + 1] * width + codes[j, 2 * i + 1]] += 1
                if n_rows % 2:
                    even[contexts[t, n_rows - 1] * width + codes[j, n_rows - 1]] += 1
            total, n_contexts = facts[t, 0], np.uintp(facts[t, 1])
            for context in range(n_contexts):
                first, shared = np.uintp(context) * width, groups[t, context] * width
                for code in range(width):
                    cell = first + np.uintp(code)
                    count = even[cell] + odd[cell]
                    even[cell] = odd[cell] = 0
                    margin[shared + np.uintp(code)] += count
                    total += n_log_n[count]
            pays = crowded[j] or facts[t, 2] > 0
            for group in range(groups[t, n_contexts - np.uintp(1)] + np.uintp(1)):
                for code in range(width):
                    cell = np.uintp(group) * width + np.uintp(code)
                    size, margin[cell] = margin[cell], 0
                    total -= n_log_n[size]
                    if pays:
                        chance, whole = chances[t, group, min(size, EXACT_CHANCE)], chances[t, group, -1]
                        # From here on the chance gain falls evenly, to nothing for the whole group.
                        total -= int(
                            chance * (whole - size) / (whole - EXACT_CHANCE)
                            if size > EXACT_CHANCE
                            else chance
                        )
            term = in_bits(total, facts[t, 3], scale)
            values[j] = min(values[j], term) if least else values[j] + term
            seen[j] += 1
        if values[j] > floor:
            floor = values[j]
