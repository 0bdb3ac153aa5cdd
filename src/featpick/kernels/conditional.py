"""Conditional mutual information ``I(column; outcome | given)``, which every greedy criterion is made of.

A *context* is a pair of ``given`` and ``outcome`` values that occurs; ``groups`` names each context's
``given`` value. ``n_log_n`` has two rows in fixed point: the plain one, and one that removes chance gain.
"""

import numpy as np

from featpick.arrays import Codes, Floats, Ints, Mask
from featpick.kernels.compile import kernel

_ROUNDING = 1e-12


@kernel
def number_contexts(
    given: Ints, outcome: Ints, n_log_n: Ints, contexts: Ints, groups: Ints, offsets: Ints
) -> int:
    """Write each row's context and each context's group; return the number of contexts.

    ``offsets`` receives the part of the information that does not depend on the column.
    """
    height = width = 0
    for i in range(len(given)):
        height, width = max(height, given[i] + 1), max(width, outcome[i] + 1)
    cells = np.zeros(height * width, np.int64)
    for i in range(len(given)):
        cells[np.uintp(given[i] * width + outcome[i])] += 1
    n_contexts = group = offsets[0] = offsets[1] = 0
    for a in range(height):
        total = 0
        for cell in range(a * width, (a + 1) * width):
            count, cells[cell] = cells[cell], n_contexts
            if count > 0:
                groups[n_contexts] = group
                n_contexts += 1
                total += count
                offsets[0] -= n_log_n[0, count]
                offsets[1] -= n_log_n[1, count]
        group += total > 0
        offsets[0] += n_log_n[0, total]
        offsets[1] += n_log_n[1, total]
    for i in range(len(given)):
        contexts[i] = cells[np.uintp(given[i] * width + outcome[i])]
    return n_contexts


@kernel
def fold_information(
    codes: Codes,
    widths: Ints,
    crowded: Mask,
    n_log_n: Ints,
    unit: float,
    contexts: Ints,
    groups: Ints,
    facts: Ints,
    columns: Ints,
    values: Floats,
    seen: Ints,
    least: bool,
    floor: float,
) -> None:
    """Fold into ``values[j]`` the information of column ``j`` under each condition it has not ``seen``.

    A condition is a row of ``contexts``, ``groups`` and ``facts``; the facts are its two offsets, its number
    of contexts, whether it is crowded, and a bonus. Terms are added, or the ``least`` is kept. Unless
    ``floor`` is NaN, a column is left behind once it is below that or below a finished column.
    """
    most_contexts = most_codes = 0
    for t in range(len(facts)):
        most_contexts = max(most_contexts, facts[t, 2])
    for j in columns:
        most_codes = max(most_codes, widths[j])
    # Two copies of the table take alternate rows: with few cells, each count would wait for the last.
    even, odd = (
        np.zeros(most_codes * most_contexts, np.uint32),
        np.zeros(most_codes * most_contexts, np.uint32),
    )
    margin = np.zeros(most_codes * most_contexts, np.uint32)
    n_rows, scale = codes.shape[1], unit / codes.shape[1]
    for j in columns:
        width = np.uintp(widths[j])
        while seen[j] < len(facts) and not values[j] < floor:
            t = seen[j]
            for i in range(n_rows // 2):
                even[contexts[t, 2 * i] * width + codes[j, 2 * i]] += 1
                odd[contexts[t, 2 * i + 1] * width + codes[j, 2 * i + 1]] += 1
            if n_rows % 2:
                even[contexts[t, n_rows - 1] * width + codes[j, n_rows - 1]] += 1
            table = np.uintp(crowded[j] or facts[t, 3] > 0)
            total, n_contexts = facts[t, table], np.uintp(facts[t, 2])
            for context in range(n_contexts):
                first, shared = np.uintp(context) * width, groups[t, context] * width
                for code in range(width):
                    cell = first + np.uintp(code)
                    count = even[cell] + odd[cell]
                    even[cell] = odd[cell] = 0
                    margin[shared + np.uintp(code)] += count
                    total += n_log_n[table, count]
            for cell in range((groups[t, n_contexts - np.uintp(1)] + np.uintp(1)) * width):
                total -= n_log_n[table, margin[cell]]
                margin[cell] = 0
            term = ((total if total * scale > _ROUNDING else 0) + facts[t, 4]) * scale
            values[j] = min(values[j], term) if least else values[j] + term
            seen[j] += 1
        if values[j] > floor:
            floor = values[j]
