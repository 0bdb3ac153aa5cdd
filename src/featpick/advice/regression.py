"""Kernel ridge regression with many outputs, on a few centres (Nyström's method)."""

from functools import cached_property

import numpy as np

from featpick.arrays import Array, Floats

_N_CENTRES = 200
_JITTER = 1e-3


class KernelRidge:
    """Far from all points, or with few of them, the prediction fades to the weighted mean of the outputs.

    ``offsets`` are further inputs, shape (n_points, n_offsets), that enter linearly.
    """

    def __init__(
        self, points: Floats, offsets: Floats, outputs: Floats, weights: Floats, penalty: float
    ) -> None:
        self._centres = points[np.random.default_rng(0).permutation(len(points))[:_N_CENTRES]]
        self._outputs, self._roots = outputs, np.sqrt(weights)[:, None]
        self._basis = self._expand(points, offsets) * self._roots
        prior, n_centres = np.eye(self._basis.shape[1]), len(self._centres)
        prior[:n_centres, :n_centres] = closeness(self._centres, self._centres) + _JITTER * np.eye(n_centres)
        prior[-1, -1] = _JITTER  # The intercept is all but free.
        self._inverse = np.linalg.inv(self._basis.T @ self._basis + penalty * prior)
        self._slopes = self._inverse @ (self._basis.T @ (outputs * self._roots))

    def predict(self, points: Floats, offsets: Floats) -> Floats:
        return self._expand(points, offsets) @ self._slopes

    def left_out(self, members: Array) -> Floats:
        """Return what a fit without these points would predict for them, in closed form."""
        basis, outputs, roots = self._basis[members], self._outputs[members], self._roots[members]
        unexplained = np.eye(len(basis)) - self._leverages[members] @ basis.T
        return outputs - np.linalg.solve(unexplained, outputs * roots - basis @ self._slopes) / roots

    @cached_property
    def _leverages(self) -> Floats:
        return self._basis @ self._inverse

    def _expand(self, points: Floats, offsets: Floats) -> Floats:
        return np.column_stack([closeness(points, self._centres), offsets, np.ones(len(points))])


def distances(points: Floats, others: Floats) -> Floats:
    """Return the root-mean-square difference of each of ``points`` from each of ``others``."""
    squares = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * points @ others.T
    return np.sqrt(np.maximum(squares, 0) / points.shape[1])


def closeness(points: Floats, others: Floats) -> Floats:
    return np.exp(-np.square(distances(points, others)) / 2)
