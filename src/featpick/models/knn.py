"""The nearest-neighbour stand-in."""

from collections.abc import Sequence

import numpy as np

from featpick.arrays import Floats
from featpick.execution import spans
from featpick.models.proxy import Proxy

N_NEIGHBOURS = 7
_DISTANCES_A_BLOCK = 1 << 18


class Neighbours(Proxy):
    """The weighted mean target of the nearest training rows, on standardised terms."""

    def predict(self, units: Sequence[int], fold: int) -> Floats:
        problem, (train, test) = self.problem, self.splits[fold]
        terms = problem.design.terms[problem.design.terms_of(units)]
        known, n_neighbours = terms[:, train], min(N_NEIGHBOURS, len(train))
        # Without this, ties among discrete rows would go to whichever class the table lists first.
        jitter = np.random.default_rng(problem.splitter.seed).random(len(train)) * 1e-9
        offsets = np.square(known).sum(axis=0) / 2 + jitter
        nearest = np.vstack(
            [
                np.argpartition(offsets - terms[:, test[span]].T @ known, n_neighbours - 1)[:, :n_neighbours]
                for span in spans(len(test), _DISTANCES_A_BLOCK // len(train))
            ]
        )
        weights = problem.row_weights[train[nearest]]
        return (problem.targets[:, train[nearest]] * weights).sum(axis=2) / weights.sum(axis=1)
