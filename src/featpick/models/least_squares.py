"""The least-squares proxy: for regression, for rebuilding a table, and for one-hot classes."""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import dgemm

from featpick.arrays import Floats, Ints
from featpick.data.space import Groups
from featpick.execution import spans
from featpick.models.proxy import Stepwise
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

RIDGE = 1.0
_CELLS_AT_ONCE = 1 << 20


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


class _Residuals:
    """What is left, in one split, of every term and of the targets once some terms are fitted.

    Fitting more terms updates it, so a whole forward search costs what its last step would from scratch.
    """

    def __init__(self, held_out: Floats, truth: Floats, squares: Floats, moments: Floats) -> None:
        self.new, self.residual, self.agreement = held_out, truth, held_out @ truth.T
        """On the test rows: what is new in each term, the targets' residual, and their products."""
        self.spread, self.shared = squares + RIDGE, moments.copy()
        """On the training rows: what is left of each term's square, and of its products with the targets."""
        self.basis = np.empty((0, len(held_out)))

    def fit(self, terms: list[int], products: Floats, ridges: Floats) -> None:
        """``products`` are those of the ``terms`` with all terms, on the training rows."""
        left = products - self.basis[:, terms].T @ self.basis
        whitening = np.linalg.inv(np.linalg.cholesky(left[:, terms] + np.diag(ridges)))
        basis, axes, slopes = (whitening @ each for each in (left, self.new[terms], self.shared[terms]))
        # In place, as this is the largest array.
        self.new = dgemm(-1, axes.T, basis, 1, self.new.T, overwrite_c=True).T
        self.agreement -= basis.T @ (axes @ self.residual.T) + (self.new @ axes.T) @ slopes
        self.residual -= slopes.T @ axes
        self.shared -= basis.T @ slopes
        self.spread -= np.square(basis).sum(axis=0)
        self.basis = np.vstack([self.basis, basis])

    def changes_by_term(self, terms: Ints) -> Floats:
        """Return how each term would change the squared error of the test rows."""
        step, lengths = (
            self.shared[terms] / self.spread[terms, None],
            np.einsum("ti,ti->t", self.new, self.new),
        )
        return (step * (step * lengths[terms, None] - 2 * self.agreement[terms])).sum(axis=1)

    def changes_by_block(self, terms: Ints, blocks: Floats) -> Floats:
        """The same for each row of ``terms``, whose penalised products with each other are ``blocks``."""
        basis = self.basis.T[terms]
        steps = np.linalg.solve(blocks - basis @ basis.mT, self.shared[terms])
        fitted = np.square(steps.mT @ self.new[terms]).sum(axis=(1, 2))
        return fitted - 2 * (steps * self.agreement[terms]).sum(axis=(1, 2))


class LeastSquares(Stepwise):
    """Ridge regression, judged by its held-out squared error.

    `additions` fits nothing anew. It keeps each chosen term's products with all the others, in every
    split, and finds what a candidate would add from its residual.
    """

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        super().__init__(problem, splits)
        self._products: dict[int, Floats] = {}
        self._blocks: dict[int, Floats] = {}
        self._fitted: list[int] = []
        self._residuals: list[_Residuals] = []

    def predict(self, groups: Groups, fold: int) -> Floats:
        problem = self.problem
        terms = problem.design_of(groups)
        return ridge_predictions(terms, problem.targets, problem.weights, self.splits[fold])

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        starts, places = self.problem.design.starts, self.problem.space.places(candidates)
        first, widths, residuals = starts[places], np.diff(starts)[places], self._after(groups)
        errors = np.full(len(candidates), sum(np.square(each.residual).sum() for each in residuals))
        for width in np.unique(widths).tolist():
            alike = widths == width
            if width == 1:
                errors[alike] += sum(each.changes_by_term(first[alike]) for each in residuals)
                continue
            terms = first[alike, None] + np.arange(width)
            blocks = np.stack([self._block(slice(own, own + width)) for own in first[alike].tolist()], axis=1)
            errors[alike] += sum(
                each.changes_by_block(terms, own) for each, own in zip(residuals, blocks, strict=True)
            )
        return errors / sum(len(split.test) for split in self.splits)

    def nat(self, objective: float) -> float:
        return 2 * objective / (self.problem.effective_rows * len(self.problem.targets))

    def _after(self, groups: Groups) -> list[_Residuals]:
        """Fit the groups in every split, going on from the last call if they only add to its groups."""
        problem, (terms, squares, moments) = self.problem, self._sums
        intercept, fitted, self._fitted = len(terms) - 1, self._fitted, []
        chosen = [intercept, *problem.design_rows(groups).tolist()]
        if not fitted or chosen[: len(fitted)] != fitted:
            fitted, self._residuals = [], []
            for fold, (_, test) in enumerate(self.splits):
                root = np.sqrt(problem.weights[test])
                held_out, truth = self._held_out[fold] * root, problem.targets[:, test] * root
                self._residuals.append(_Residuals(held_out, truth, squares[fold], moments[fold]))
        if added := chosen[len(fitted) :]:
            for residuals, products in zip(self._residuals, self._products_of(added), strict=True):
                residuals.fit(added, products, RIDGE * np.not_equal(added, intercept))
        self._fitted = chosen
        return self._residuals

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
        return [np.ascontiguousarray(tamed(terms[:, test], terms[:, train])) for train, test in self.splits]

    def _products_of(self, chosen: list[int]) -> Floats:
        """Return these terms' products with all terms, shape (n_splits, len(chosen), n_terms)."""
        terms, weights = self._sums[0], self._training_weights
        missing = [term for term in chosen if term not in self._products]
        for span in spans(len(missing), _CELLS_AT_ONCE // weights.size):
            weighted = (terms[missing[span], None] * weights).reshape(-1, terms.shape[1])
            found = (weighted @ terms.T).reshape(-1, len(weights), len(terms))
            self._products.update(zip(missing[span], found, strict=True))
        return np.stack([self._products[term] for term in chosen], axis=1)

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
