"""From draws to disjoint sets of columns, as small and as many as a bound on the expected errors allows."""

from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Mask

_MOST_MEMBERS = 25
_LEAST_SEED, _LEAST_GAIN, _LEAST_PROBABILITY = 0.04, 0.01, 0.6
_LEAST_LIKENESS = 0.3
# The price of an expected error, in discoveries of a single column.
_PRICES = np.geomspace(0.05, 500, 40)


class Candidate(NamedTuple):
    members: tuple[int, ...]
    probability: float
    """The share of draws that use a member."""


def choose_sets(uses: Mask, likeness: Floats, rate: float) -> list[Candidate]:
    """Return disjoint sets whose mean chance of being false is at most ``rate``, the surest first.

    ``uses`` (n_draws, n_columns) says which columns each draw uses. A set is worth its probability over its
    size. Its members have a ``likeness`` (n_columns, n_columns) to its first.

    >>> uses = np.array([[1, 1, 0], [1, 0, 1]], bool)
    >>> [found.members for found in choose_sets(uses, np.ones((3, 3)), 0.1)]
    [(0,), (1, 2)]
    """
    candidates = _candidates(uses, likeness)
    chances = np.array([each.probability for each in candidates])
    worth = chances / [len(each.members) for each in candidates]
    best, most = [], 0.0
    for price in _PRICES:
        values, taken, chosen = worth - price * (1 - chances), set[int](), []
        for c in np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)].tolist():
            if taken.isdisjoint(candidates[c].members):
                taken.update(candidates[c].members)
                chosen.append(c)
        chosen.sort(key=lambda c: -chances[c])
        while chosen and 1 - chances[chosen].mean() > rate:
            chosen.pop()
        if worth[chosen].sum() > most:
            best, most = chosen, worth[chosen].sum()
    return [candidates[c] for c in best]


def _candidates(uses: Mask, likeness: Floats) -> list[Candidate]:
    """Grow a set from each column, by the similar column that most often stands in when no member does."""
    shares, found = uses.mean(axis=0), {}
    for seed in np.flatnonzero(shares >= _LEAST_SEED).tolist():
        similar = np.union1d(np.flatnonzero(likeness[seed] >= _LEAST_LIKENESS), seed)
        members, missed = [seed], uses[~uses[:, seed]][:, similar]
        while True:
            if (probability := 1 - len(missed) / len(uses)) >= _LEAST_PROBABILITY:
                ordered = tuple(sorted(members, key=lambda j: (-shares[j], j)))
                found[ordered] = Candidate(ordered, probability)
            gains = missed.sum(axis=0) / len(uses)
            # A column that is as common where the set is present has work of its own.
            elsewhere = (shares[similar] - gains) / probability
            merits = (gains - elsewhere * (1 - probability)) * likeness[seed, similar]
            pick = merits.argmax()
            if len(members) == _MOST_MEMBERS or merits[pick] <= 0 or gains[pick] < _LEAST_GAIN:
                break
            members.append(int(similar[pick]))
            missed = missed[~missed[:, pick]]
    return list(found.values())
