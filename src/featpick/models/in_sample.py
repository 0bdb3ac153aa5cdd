"""Least-squares proxies whose forward search is scored on the training rows: for survival, and for labels."""

import math
from functools import cached_property

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.several import Several
from featpick.data.space import Groups
from featpick.models.least_squares import RIDGE, LeastSquares, ridge_predictions
from featpick.validation.splits import Split

# The firm penalty, as a multiple of a column's own sum of squares. On ten public survival tables, 8 lost
# 0.1 points of concordance against 3, 1 lost 0.5, and testing each column alone lost 0.4.
_FIRM = 3.0
_LEVEL = 0.01
# On five public multilabel tables, checking 12 candidates gained 0.5 points of ROC AUC, and 6 gained 0.3.
_CHECKED, _MOST_CHECKED_PICKS = 12, 20


class InSample(LeastSquares):
    """Subsets are evaluated on held-out rows, but `additions` is minus a merit on all rows."""

    can_swap = False

    def gains(self, groups: Groups, candidates: Ints) -> Floats:
        return -self.additions(groups, candidates)

    def nat(self, objective: float) -> float:
        """A merit is no likelihood, so the methods' votes only say which groups are tried."""
        return 0.0

    def _explained(self, groups: Groups, candidates: Ints, penalty: float) -> tuple[Floats, Floats]:
        """Return the share of each output that the groups explain, and what each candidate adds to it.

        Forced groups are fitted in full, whatever the penalty.
        """
        problem, (moments, squares) = self.problem, self._whole_sums
        chosen, forced = problem.design_rows(groups), problem.design_rows(problem.space.forced)
        products = np.array([self._whole_products(term) for term in chosen]).reshape(-1, len(moments))
        penalties = np.where(np.isin(chosen, forced), RIDGE, penalty)
        inverse = np.linalg.inv(products[:, chosen] + np.diag(penalties))
        slopes = inverse @ moments[chosen]
        spread = squares + penalty - (products * (inverse @ products)).sum(axis=0)
        added = np.square(moments - products.T @ slopes) / spread[:, None]
        added = np.add.reduceat(added, problem.design.starts[:-1])[problem.space.places(candidates)]
        # The levels of a nominal column sum to a constant, so one of them adds nothing.
        freedom = self._freedom(candidates)
        added *= np.where(freedom > 1, freedom / (freedom + 1), 1)[:, None]
        return (slopes * moments[chosen]).sum(axis=0), added

    def _freedom(self, candidates: Ints) -> Ints:
        return np.maximum(np.diff(self.problem.design.starts)[self.problem.space.places(candidates)] - 1, 1)

    @cached_property
    def _whole_sums(self) -> tuple[Floats, Floats]:
        """Each term's product with each output, of unit length, and with itself."""
        terms, weights, targets = self.problem.design.matrix, self.problem.weights, self.problem.targets
        centred = targets - (targets @ weights / len(weights))[:, None]
        lengths = np.sqrt(np.maximum(np.square(centred) @ weights, 1e-12))
        return terms @ (centred * weights).T / lengths, np.square(terms) @ weights

    def _whole_products(self, term: int) -> Floats:
        if term not in self._known_products:
            terms = self.problem.design.matrix
            self._known_products[term] = terms @ (terms[term] * self.problem.weights)
        return self._known_products[term]

    @cached_property
    def _known_products(self) -> dict[int, Floats]:
        return {}


class Cautious(InSample):
    """The proxy of Cox's model: ridge regression on Gehan's scores, which searches only where it is sure.

    A survival outcome is mostly noise. What a column seems to add to the others is then mostly luck, and a
    second measurement of a sure effect is worth more. So a candidate is valued under a penalty so firm that
    it is nearly a test of the column alone. What it adds under a light penalty counts only beyond what the
    luckiest column of the table could reach.
    """

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        data, freedom = self.problem.data, self._freedom(candidates)
        firm, light = (self._nats(groups, candidates, each) for each in (_FIRM * data.n_rows, RIDGE))
        luck = math.log(data.table.source.shape[1] / _LEVEL) + freedom - 1
        return -(firm / np.sqrt(freedom) + np.maximum(light - luck, 0))

    def _nats(self, groups: Groups, candidates: Ints, penalty: float) -> Floats:
        explained, added = self._explained(groups, candidates, penalty)
        return added[:, 0] * self.problem.effective_rows / (2 * max(float(1 - explained[0]), 1e-12))


class ForRocAuc(InSample):
    """The proxy of a logistic model for each of several labels, where their mean ROC AUC is the metric.

    A label's gain over chance grows as the root of its R², so the labels that are served worst count most.
    Squared error also overrates a rare column that is sure of a few rows, so in the final search the best
    few candidates are put in order by the metric itself.
    """

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        problem, freedom = self.problem, self._freedom(candidates)
        explained, added = self._explained(groups, candidates, RIDGE)
        by_chance = 1 / problem.effective_rows
        added = np.maximum(added - (freedom[:, None] - 1) * by_chance, 0)
        roots = np.sqrt(explained + 2 * by_chance + added) - np.sqrt(explained + 2 * by_chance)
        assert isinstance(problem.data.target, Several)
        widths = np.diff(problem.data.target.starts)
        merits = roots @ (1 / widths.repeat(widths))
        if self.is_final and len(groups) - len(problem.space.forced) < _MOST_CHECKED_PICKS:
            best = np.argsort(-merits, kind="stable")[:_CHECKED]
            best = best[
                freedom[best] <= freedom[best[0]]
            ]  # More terms would fit these rows better by chance.
            scores = [self._training_score([*groups, group]) for group in candidates[best].tolist()]
            merits[best[np.argsort(np.negative(scores), kind="stable")]] = merits[best]
        return -merits

    def _training_score(self, groups: Groups) -> float:
        problem, rows = self.problem, np.arange(self.problem.data.n_rows)
        fitted = ridge_predictions(
            problem.design_of(groups), problem.targets, problem.weights, Split(rows, rows)
        )
        return self.score(rows, fitted.round(9))  # Equal rows must tie.
