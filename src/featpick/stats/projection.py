"""The state of a forward selection by least squares, whoever decides on the picks."""

from collections.abc import Callable

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.kernels.projection import SPENT, column_gains, project_out


class Projection:
    """What is left of the design columns and of a target, after the picks are projected out.

    ``starts``, ``within`` and ``cross`` are as in `featpick.kernels.projection`, and the last two are
    overwritten. ``covariances(span)`` returns those of some design columns with all design columns.

    Attributes
    ----------
    gains, ranks : ndarray of shape (n_columns,)
        The variance of the target that each column would explain next, and the dimensions it would use.
    explained : float
    n_dimensions : int
        The same for the picks together.
    """

    def __init__(
        self, starts: Ints, within: Floats, cross: Floats, covariances: Callable[[slice], Floats]
    ) -> None:
        self._starts, self._within, self._cross, self._covariances = starts, within, cross, covariances
        self._basis = np.empty((16, len(within)))
        self.explained, self.n_dimensions = 0.0, 0
        self.gains, self.ranks = np.zeros((2, len(starts) - 1))
        column_gains(starts, within, cross, self.gains, self.ranks)

    def add(self, column: int) -> None:
        self.explained += float(self.gains[column])
        own = slice(self._starts[column], self._starts[column + 1])
        covariances = self._covariances(own)
        for u, t in enumerate(range(own.start, own.stop)):
            if (left := self._within[t, u]) <= SPENT:
                continue
            if self.n_dimensions == len(self._basis):
                self._basis = np.concatenate([self._basis, self._basis])
            basis = self._basis[: self.n_dimensions]
            direction = (covariances[u] - basis[:, t] @ basis) * left**-0.5
            project_out(direction, self._cross[:, t] * left**-0.5, self._starts, self._within, self._cross)
            self._basis[self.n_dimensions] = direction
            self.n_dimensions += 1
        column_gains(self._starts, self._within, self._cross, self.gains, self.ranks)
