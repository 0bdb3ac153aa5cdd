"""The order in which columns enter a linear model as its L1 penalty is relaxed."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.tasks import ANY_TARGET
from featpick.kernels.path import extend_factor, logistic_residuals, next_event, reach, solve_factored
from featpick.kernels.projection import SPENT
from featpick.selectors.base import Given, Method, Ranking, Selector, best_first
from featpick.selectors.design_columns import varying
from featpick.stats.design import design

_LAST_PENALTY = 1e-4  # As a share of the first. Separable classes have no fit at 0.
_EXACT_REACH = 0.25
_MOST_NEWTON_STEPS = 100


class _Path:
    """Follows the minimum of ``loss + penalty * |coefficients|`` from one entry or exit to the next.

    Each step is Newton's, solved for every penalty at once. That is exact for squared loss. For logistic
    loss a long step is only an approach, and the event is found by a short one from there.
    """

    def __init__(self, matrix: Floats, usable: Mask, y: Floats, logistic: bool) -> None:
        self.matrix, self.y, self.logistic = matrix, y, logistic
        mean = y.mean()
        self.fitted = np.full(len(y), math.log(mean / (1 - mean)) if logistic else mean)
        self.residuals, self.weights = y - mean, np.ones(len(y))
        self.is_free = usable.copy()
        # The model's first `size` entries are in use, the intercept leading.
        self.size = 1
        self.active = np.full(1, -1)
        self.signs, self.coefficients = np.zeros((2, 1))
        self.inside = np.ones((1, len(y)))
        self.factor = np.full((1, 1), math.sqrt(len(y)))

    def entries(self, chance: float, unpenalised: Ints) -> Iterator[tuple[float, int]]:
        """Yield (penalty, design column) until the penalty is under ``chance`` times the residual norm."""
        penalty = float(np.abs(self.matrix @ self.residuals).max())
        floor = penalty * _LAST_PENALTY
        if len(unpenalised):
            self._fit_unpenalised(unpenalised, floor)
            penalty = max(floor, float(np.abs(self.matrix @ self.residuals).max()))
        # Rounding could make a design column enter and leave for ever.
        for _ in range(200 + 10 * min(self.matrix.shape)):
            self._linearise()
            size, inside = self.size, self.inside[: self.size]
            lines = solve_factored(self.factor, np.array([inside @ self.residuals, self.signs[:size]]))
            moves = lines @ inside
            pulls = moves * self.weights
            np.subtract(self.residuals, pulls[0], out=pulls[0])
            gradients = np.array([self.matrix @ pulls[0], self.matrix @ pulls[1]])
            lines[0] += self.coefficients[:size]
            event, column, sign = next_event(
                gradients, self.is_free, self.active[:size], self.signs, lines, floor
            )
            goal = min(event, penalty)  # An approach may overshoot, but not past the last event.
            change = moves[0] - goal * moves[1]
            length = reach(self.fitted, change) if self.logistic else 0.0
            share = 1 / max(1.0, length)
            self.fitted += share * change
            self.coefficients[:size] += share * (lines[0] - goal * lines[1] - self.coefficients[:size])
            if length > _EXACT_REACH:
                continue
            penalty = goal
            if column < 0 or (chance and penalty < chance * np.linalg.norm(pulls[0] + goal * pulls[1])):
                return
            if not sign:
                self._remove(column)
            elif self._add(column, sign):
                yield penalty, column

    def _fit_unpenalised(self, matrix: Ints, tolerance: float) -> None:
        """Fit these design columns. They enter with a sign of 0, so they pay no penalty and never leave."""
        for column in matrix[self.is_free[matrix]].tolist():
            self._add(column, 0.0)
        inside = self.inside[: self.size]
        for _ in range(_MOST_NEWTON_STEPS):
            self._linearise()
            gradient = inside @ self.residuals
            if np.abs(gradient).max() <= tolerance:
                return
            change = solve_factored(self.factor, gradient[None])[0] @ inside
            self.fitted += change / max(1.0, reach(self.fitted, change) if self.logistic else 0.0)

    def _linearise(self) -> None:
        if self.logistic:
            logistic_residuals(self.y, self.fitted, self.residuals, self.weights)
            self._factorise()
        else:
            self.residuals = self.y - self.fitted

    def _factorise(self) -> None:
        weighted = self.inside[: self.size] * np.sqrt(self.weights)
        curvature = weighted @ weighted.T
        curvature.flat[:: self.size + 1] *= 1 + 1e-12
        self.factor[: self.size, : self.size] = np.linalg.cholesky(curvature)

    def _add(self, column: int, sign: float) -> bool:
        """Let a design column in, unless it repeats those that are in."""
        size = self.size
        if size == len(self.active):
            self._grow(max(24, 2 * size))
        self.is_free[column] = False
        self.inside[size] = self.matrix[column]
        products = self.inside[: size + 1] @ (self.matrix[column] * self.weights)
        if not extend_factor(self.factor, size, products) > SPENT:
            return False
        self.active[size], self.signs[size], self.coefficients[size] = column, sign, 0.0
        self.size += 1
        return True

    def _remove(self, column: int) -> None:
        place = self.active.tolist().index(column)
        self.fitted -= self.coefficients[place] * self.inside[place]
        self.is_free[column] = True
        self.size -= 1
        for values in (self.active, self.signs, self.coefficients, self.inside):
            values[place] = values[self.size]
        self._factorise()

    def _grow(self, capacity: int) -> None:
        size, inside, factor = self.size, self.inside, self.factor
        self.inside, self.factor = np.empty((capacity, len(self.y))), np.zeros((capacity, capacity))
        self.inside[:size], self.factor[:size, :size] = inside, factor
        self.active, self.signs, self.coefficients = (
            np.concatenate([values, np.zeros(capacity - size, values.dtype)])
            for values in (self.active, self.signs, self.coefficients)
        )


class L1(Selector):
    """Rank columns by their entry on the lasso path or, for classes, the L1-logistic path.

    The model minimises ``mean loss + penalty * sum |coefficient|`` on standardised columns. The penalty falls
    from where the model is empty until ``k`` columns have entered. No grid of penalties is involved.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, the path ends at the penalty
        that noise would reach: ``s * sqrt(2 ln(2 m) / N)``, for N rows, residuals of size ``s`` and ``m``
        coefficients.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The penalty at which each column entered; 0 if it has not.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.

    Notes
    -----
    Blind spots: it misses effects that are not linear, and interactions.

    These choices are featpick's. Of more than two classes, each has a path against the rest. A column enters
    with the first of those paths, and a nominal column with the first of its levels. Missing numbers are set
    to the column's mean. Columns that have not entered follow by their covariance with the target.

    References
    ----------
    Efron et al. (2004). Least angle regression. Annals of Statistics 32(2).

    Park and Hastie (2007). L1-regularization path algorithm for generalized linear models. Journal of the
    Royal Statistical Society B 69(4).

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from featpick import L1
    >>> L1(k=4).fit(*load_diabetes(return_X_y=True)).order_[:4]
    array([2, 8, 3, 6])
    """

    method = Method(
        key="l1",
        title="the L1 path",
        summary="Order of entry into a lasso or L1-logistic model",
        cost="k N (d + k^2) a class",
        paper="Efron et al. 2004; Park and Hastie 2007",
        tasks=ANY_TARGET,
        sees_redundancy=True,
    )

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        standard, targets = design(data), data.target.contrasts()
        matrix, owners = standard.matrix, standard.owners
        chance = 0.0 if k else math.sqrt(2 * math.log(2 * len(matrix) * len(targets)))
        logistic, usable = data.n_classes > 0, varying(data)[owners]
        products = np.abs((targets - targets.mean(axis=1, keepdims=True)) @ matrix.T)

        def entries(y: Floats, first: float) -> Iterator[tuple[float, int]]:
            # Of many classes, most are never reached, so a path starts only once its first penalty is due.
            yield math.inf if len(given) else first * (1 + 1e-9), -1
            yield from _Path(matrix, usable, y, logistic).entries(chance, standard.columns_of(given))

        paths = [entries(y, own.max()) for y, own in zip(targets, products, strict=True) if y.min() < y.max()]
        entered = dict.fromkeys(given, 0.0)
        for penalty, column in heapq.merge(*paths, key=lambda entry: entry[0], reverse=True):
            if column < 0:
                continue
            entered.setdefault(int(owners[column]), penalty / data.n_rows)
            if k and len(entered) >= k:
                break
        scores = np.zeros(data.n_columns)
        scores[list(entered)] = list(entered.values())
        if not (logistic or data.target.is_several):
            scores *= np.ptp(data.y) / (np.ptp(targets) or 1)  # Penalties are in the target's own units.
        alone = products.max(axis=0)
        alone = np.maximum.reduceat(alone, standard.starts[:-1]) / (alone.max() or 1)
        order = best_first(np.where(varying(data), alone.round(10), -1), picks=list(entered))
        return Ranking(order, scores, len(entered))
