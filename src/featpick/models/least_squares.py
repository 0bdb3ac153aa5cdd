"""The least-squares proxy: for regression, for rebuilding a table, and for one-hot classes."""

from functools import cached_property

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.space import Groups
from featpick.models.proxy import Stepwise
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

RIDGE = 1.0


def ridge_predictions(terms: Floats, targets: Floats, weights: Floats, split: Split) -> Floats:
    """Fit ridge regression on the training rows, and predict the test rows. Rows are the last axis."""
    train, test = split
    weights = weights[train]
    centre, level = (values[:, train] @ weights[:, None] / weights.sum() for values in (terms, targets))
    known, wanted = (terms[:, train] - centre) * weights**0.5, (targets[:, train] - level) * weights**0.5
    penalty = RIDGE * max(1, len(terms) / 20)
    if len(terms) <= len(train):
        slopes = np.linalg.solve(known @ known.T + penalty * np.eye(len(terms)), known @ wanted.T)
    else:
        slopes = known @ np.linalg.solve(known.T @ known + penalty * np.eye(len(train)), wanted.T)
    return slopes.T @ (tamed(terms[:, test], terms[:, train]) - centre) + level


def tamed(unseen: Floats, seen: Floats) -> Floats:
    """Hold to the training range a cell more than that range outside it, or it alone condemns its column."""
    low, high = seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True)
    held = unseen.clip(low, high)
    return np.where(np.abs(unseen - held) > high - low, held, unseen)


class LeastSquares(Stepwise):
    """Ridge regression, judged by its held-out squared error.

    `additions` fits nothing anew. It keeps each chosen term's products with all the others, in every
    split, and finds what a candidate would add from its residual.
    """

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        super().__init__(problem, splits)
        self._products: dict[int, Floats] = {}
        self._blocks: dict[int, Floats] = {}

    def predict(self, groups: Groups, fold: int) -> Floats:
        problem = self.problem
        terms = problem.design_of(groups)
        return ridge_predictions(terms, problem.targets, problem.weights, self.splits[fold])

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        design = self.problem.design
        terms, squares, moments = self._sums
        chosen = [*self.problem.design_rows(groups).tolist(), len(terms) - 1]
        products = np.stack([self._products_of(term) for term in chosen], axis=1)
        ridge = np.diag([RIDGE] * (len(chosen) - 1) + [0])
        inverses = np.linalg.inv(products[:, :, chosen] + ridge)
        places = self.problem.space.places(candidates)
        first, widths = design.starts[places], np.diff(design.starts)[places]
        errors = np.zeros(len(candidates))
        for fold, (_, test) in enumerate(self.splits):
            root = np.sqrt(self.problem.weights[test])
            held_out, slopes = self._held_out[fold] * root, inverses[fold] @ moments[fold, chosen]
            residual = self.problem.targets[:, test] * root - slopes.T @ held_out[chosen]
            # What is new in each term, what it has in common with the residual, and so its slope.
            projection = inverses[fold] @ products[fold]
            new = held_out - projection.T @ held_out[chosen]
            spread = squares[fold] + RIDGE - (projection * products[fold]).sum(axis=0)
            shared = moments[fold] - products[fold].T @ slopes
            step = shared[first] / spread[first, None]
            change = np.square(step).sum(axis=1) * np.square(new[first]).sum(axis=1)
            change -= 2 * (step * (new[first] @ residual.T)).sum(axis=1)
            for position in np.flatnonzero(widths > 1):
                own = slice(first[position], first[position] + widths[position])
                block = self._block(own)[fold] - products[fold][:, own].T @ projection[:, own]
                fitted = np.linalg.solve(block, shared[own]).T @ new[own]
                change[position] = (fitted * (fitted - 2 * residual)).sum()
            errors += np.square(residual).sum() + change
        return errors / sum(len(split.test) for split in self.splits)

    def nat(self, objective: float) -> float:
        return 2 * objective / (self.problem.effective_rows * len(self.problem.targets))

    @cached_property
    def _training_weights(self) -> Floats:
        weights = np.zeros((len(self.splits), self.problem.data.n_rows))
        for fold, (train, _) in enumerate(self.splits):
            weights[fold, train] = self.problem.weights[train]
        return weights

    @cached_property
    def _sums(self) -> tuple[Floats, Floats, Floats]:
        """The terms with an intercept last; in each split, their squares and products with the targets."""
        terms = np.vstack([self.problem.design.matrix, np.ones(self.problem.data.n_rows)])
        moments = np.stack([terms @ (self.problem.targets * weights).T for weights in self._training_weights])
        return terms, self._training_weights @ np.square(terms).T, moments

    @cached_property
    def _held_out(self) -> list[Floats]:
        terms = self._sums[0]
        return [tamed(terms[:, test], terms[:, train]) for train, test in self.splits]

    def _products_of(self, term: int) -> Floats:
        if term not in self._products:
            terms = self._sums[0]
            self._products[term] = (self._training_weights * terms[term]) @ terms.T
        return self._products[term]

    def _block(self, own: slice) -> Floats:
        if own.start not in self._blocks:
            terms = self._sums[0][own]
            products = (self._training_weights[:, None] * terms) @ terms.T
            self._blocks[own.start] = products + RIDGE * np.eye(len(terms))
        return self._blocks[own.start]


def rebuilding_errors(problem: Problem, groups: Groups, split: Split) -> tuple[Floats, Floats]:
    """Return the squared errors of rebuilding the other groups from ``groups``, and of guessing their means.

    Both have shape (n_groups, n_test), and are 0 for missing cells and for ``groups`` themselves.
    """
    design, (train, test) = problem.design, split
    rebuilt = ridge_predictions(problem.design_of(groups), design.matrix, problem.weights, split)
    means = design.matrix[:, train] @ problem.weights[train, None] / problem.weights[train].sum()
    errors, spreads = (
        np.add.reduceat(np.square(design.matrix[:, test] - guess), design.starts[:-1])
        for guess in (rebuilt, means)
    )
    counted = np.logical_or.reduceat(~np.isnan(problem.data.row_block(test).T), problem.starts[:-1])
    counted[problem.space.places(groups)] = False
    shares = counted * (np.diff(problem.starts) / np.diff(design.starts))[:, None]
    return errors * shares, spreads * shares
