"""Collapsed Gibbs sampling of the terms of a linear model, on inner products alone.

A model is a row of slots, each empty (-1) or holding a term. A step empties one slot and draws its content
from the exact conditional, with the coefficients integrated out, so near twins trade places freely.

For each output the sampler keeps the ``inverse`` of the model's penalised Gram matrix, and for every
candidate its squared ``length`` and its ``product`` with the outcome once the model is projected out.
"""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.compile import kernel, vector_kernel

# A weight this many nats below the largest is never drawn, so its exponential is spared.
_NEGLIGIBLE = -25.0


@vector_kernel
def _combine(gram: Floats, slots: Ints, factors: Floats, out: Floats) -> None:
    out[:] = 0
    for k in range(len(slots)):
        if slots[k] >= 0:
            row, factor = gram[slots[k]], factors[k]
            for t in range(len(out)):
                out[t] += factor * row[t]


@vector_kernel
def _without(
    gram: Floats, cross: Floats, slots: Ints, slot: int, inverse: Floats, state: Floats, out: Floats
) -> float:
    """Write the lengths and products with one slot emptied; return the rise in the residual squares."""
    slope, scale = 0.0, 1 / inverse[slot, slot]
    for k in range(len(slots)):
        if slots[k] >= 0:
            slope += inverse[slot, k] * cross[slots[k]]
    _combine(gram, slots, inverse[slot], out[0])
    for t in range(len(cross)):
        shared = out[0, t]
        out[0, t] = state[0, t] + shared * shared * scale
        out[1, t] = state[1, t] + shared * slope * scale
    return slope * slope * scale


@vector_kernel
def _add_outer(matrix: Floats, vector: Floats, scale: float) -> None:
    for k in range(len(vector)):
        if vector[k] != 0:
            for m in range(len(vector)):
                matrix[k, m] += scale * vector[k] * vector[m]


@vector_kernel
def _enter(gram: Floats, slots: Ints, slot: int, inverse: Floats, state: Floats, work: Floats) -> float:
    """Take in the term that was just put in a slot; return the fall in the residual squares."""
    term, factors = slots[slot], np.zeros(len(slots))
    length, product = state[0, term], state[1, term]
    for k in range(len(slots)):
        if slots[k] >= 0 and k != slot:
            for m in range(len(slots)):
                factors[m] -= inverse[k, m] * gram[term, slots[k]]
    factors[slot] = 1
    _combine(gram, slots, factors, work)
    for t in range(len(work)):
        state[0, t] -= work[t] * work[t] / length
        state[1, t] -= work[t] * product / length
    _add_outer(inverse, factors, 1 / length)
    return product * product / length


@vector_kernel
def _weigh(
    states: Floats, noise: Floats, ridge: float, log_prior: Floats, cumulative: Floats, work: Floats
) -> float:
    """Write the running sum of each term's prior times Bayes factor; return the weight of no term."""
    for t in range(len(work)):
        cumulative[t], work[t] = log_prior[t], 1.0
    for c in range(len(states)):
        half = 0.5 / noise[c]
        for t in range(len(work)):
            reciprocal = 1 / max(states[c, 0, t], ridge)
            cumulative[t] += half * states[c, 1, t] ** 2 * reciprocal
            work[t] *= math.sqrt(ridge * reciprocal)
    top, total = 0.0, 0.0
    for t in range(len(work)):
        top = max(top, cumulative[t])
    for t in range(len(work)):
        if cumulative[t] - top > _NEGLIGIBLE * len(states):
            total += work[t] * math.exp(cumulative[t] - top)
        cumulative[t] = total
    return math.exp(-top)


@kernel
def _count(owners: Ints, term: int, change: int, uses: Ints) -> int:
    """Count a term in or out of its columns; return the change in the number of columns in use."""
    moved = 0
    for column in owners[term]:
        if column >= 0:
            moved -= uses[column] > 0
            uses[column] += change
            moved += uses[column] > 0
    return moved


@kernel
def sample_models(
    grams: Floats,
    cross: Floats,
    squares: Floats,
    ridge: float,
    log_prior: Floats,
    owners: Ints,
    entry: Floats,
    uniforms: Floats,
    divisors: Floats,
    knows_noise: bool,
) -> Ints:
    """Run one chain from the empty model; return the slots after each sweep, shaped like ``uniforms``.

    ``grams`` (n_outputs, n_terms, n_terms), ``cross`` (n_outputs, n_terms) and ``squares`` (n_outputs,) are
    the products of the terms and the outcome. A model's log prior is the sum of its terms' ``log_prior`` and
    of ``entry[:k]``, where k counts the columns among its terms' ``owners`` (n_terms, 2; -1 for none).
    The noise variance in a sweep is 1, or else the residual squares, over ``divisors`` (n_sweeps, n_outputs).
    """
    (n_outputs, n_terms), (n_sweeps, n_slots) = cross.shape, uniforms.shape
    slots, draws = np.full(n_slots, -1), np.empty(uniforms.shape, np.int64)
    inverses, states = np.zeros((n_outputs, n_slots, n_slots)), np.empty((n_outputs, 2, n_terms))
    for c in range(n_outputs):
        for t in range(n_terms):
            states[c, 0, t], states[c, 1, t] = grams[c, t, t] + ridge, cross[c, t]
    emptied, residual = states.copy(), squares.copy()
    rises, noise = np.zeros(n_outputs), np.ones(n_outputs)
    prior, cumulative, work = np.empty(n_terms), np.empty(n_terms), np.empty(n_terms)
    # The spare last count stands for "no column", which is always in use.
    uses = np.zeros(owners.max() + 2, np.int64)
    uses[-1] = 1
    n_used, n_filled, nothing = 0, 0, 0.0
    for sweep in range(n_sweeps):
        for c in range(n_outputs):
            noise[c] = (1.0 if knows_noise else max(residual[c], 1e-10 * squares[c])) / divisors[sweep, c]
        is_weighed = False  # Empty slots in a row share their weights.
        for slot in range(n_slots):
            old = slots[slot]
            if old >= 0:
                n_used += _count(owners, old, -1, uses)
                n_filled -= 1
                for c in range(n_outputs):
                    rises[c] = _without(grams[c], cross[c], slots, slot, inverses[c], states[c], emptied[c])
            if old >= 0 or not is_weighed:
                costs = (0.0, entry[n_used], entry[n_used] + entry[n_used + 1])
                for t in range(n_terms):
                    prior[t] = (
                        log_prior[t] + costs[int(uses[owners[t, 0]] == 0) + int(uses[owners[t, 1]] == 0)]
                    )
                for k in range(n_slots):
                    if slots[k] >= 0 and k != slot:
                        prior[slots[k]] = -1e300
                nothing = _weigh(emptied if old >= 0 else states, noise, ridge, prior, cumulative, work)
                # A term could sit in any empty slot, and must not be the likelier for that.
                nothing *= n_slots - n_filled
            point = uniforms[sweep, slot] * (cumulative[-1] + nothing)
            new = np.searchsorted(cumulative, point, side="right") if point < cumulative[-1] else -1
            is_weighed = new < 0
            if old >= 0 and new != old:
                states, emptied = emptied, states
                for c in range(n_outputs):
                    residual[c] += rises[c]
                    _add_outer(inverses[c], inverses[c, slot].copy(), -1 / inverses[c, slot, slot])
                    inverses[c, slot, :] = 0
                    inverses[c, :, slot] = 0
            slots[slot] = new
            if new >= 0:
                n_used += _count(owners, new, 1, uses)
                n_filled += 1
                for c in range(n_outputs if new != old else 0):
                    residual[c] -= _enter(grams[c], slots, slot, inverses[c], states[c], work)
        for slot in range(n_slots):
            draws[sweep, slot] = slots[slot]
    return draws
