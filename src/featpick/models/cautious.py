"""The proxy of Cox's model, which searches only as far as the evidence is sure."""

import math
from functools import cached_property

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.space import Groups
from featpick.models.least_squares import RIDGE, LeastSquares

# The firm penalty, as a multiple of a column's own sum of squares. On ten public survival tables, 3 and 8
# were within 0.1 points of concordance of each other, 1 lost 0.5 and single tests lost 0.4.
_FIRM = 3.0
_LEVEL = 0.01
_PRICE = 0.0


class CautiousLeastSquares(LeastSquares):
    """Ridge regression on the target's scores, for outcomes that are mostly noise.

    There, what a column seems to add to the others is mostly luck, and a second measurement of a sure
    effect is worth more. So an addition is valued under a penalty so firm that it is nearly a test of the
    column alone. What it adds under a light penalty counts only beyond what the luckiest column could reach.
    """

    can_swap = False

    def additions(self, groups: Groups, candidates: Ints) -> Floats:
        problem = self.problem
        n_terms = np.diff(problem.design.starts)[problem.space.places(candidates)]
        freedom = np.maximum(n_terms - 1, 1)
        firm, light = (
            self._evidence(groups, penalty)[problem.space.places(candidates)] * freedom / n_terms
            for penalty in (_FIRM * problem.data.n_rows, RIDGE)
        )
        luck = math.log(problem.data.table.source.shape[1] / _LEVEL) + freedom - 1
        return -(firm / np.sqrt(freedom) + np.maximum(light - luck, 0))

    def nat(self, objective: float) -> float:
        return _PRICE

    def _evidence(self, groups: Groups, penalty: float) -> Floats:
        """Return the nats that each group adds to these. Forced groups are always fitted in full."""
        problem, (total, moments, squares) = self.problem, self._whole_sums
        chosen, forced = problem.design_rows(groups), problem.design_rows(problem.space.forced)
        products = np.array([self._whole_products(term) for term in chosen]).reshape(-1, len(moments))
        inverse = np.linalg.inv(
            products[:, chosen] + np.diag(np.where(np.isin(chosen, forced), RIDGE, penalty))
        )
        slopes = inverse @ moments[chosen]
        spread = squares + penalty - (products * (inverse @ products)).sum(axis=0)
        gains = np.add.reduceat(np.square(moments - slopes @ products) / spread, problem.design.starts[:-1])
        return gains * problem.effective_rows / (2 * max(total - slopes @ moments[chosen], 1e-12))

    @cached_property
    def _whole_sums(self) -> tuple[float, Floats, Floats]:
        """On all rows: the target's sum of squares, and each term's product with it and with itself."""
        terms, weights, target = self.problem.design.matrix, self.problem.weights, self.problem.targets[0]
        centred = target - target @ weights / len(weights)
        return np.square(centred) @ weights, terms @ (centred * weights), np.square(terms) @ weights

    def _whole_products(self, term: int) -> Floats:
        if term not in self._known_products:
            terms = self.problem.design.matrix
            self._known_products[term] = terms @ (terms[term] * self.problem.weights)
        return self._known_products[term]

    @cached_property
    def _known_products(self) -> dict[int, Floats]:
        return {}
