"""Models of a censored time, with scikit-learn's interface. They predict the logarithm of a relative risk.

``y`` is a structured array with the fields ``event`` and ``time``.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from featpick.arrays import Array, Floats, Mask
from featpick.data.survival import cumulative_hazard, risk_sets

_MOST_STEPS, _TOLERANCE = 50, 1e-10
_PENALTIES = np.logspace(0, 5, 11)


class CoxRegression(BaseEstimator):
    """Cox's proportional hazards model, with a ridge penalty and Breslow's treatment of ties.

    Parameters
    ----------
    alpha : float or "auto"
        The fit minimises the negative log partial likelihood plus ``alpha / 2`` times the sum of the squared
        coefficients. "auto" takes the penalty from 1 to 100,000 with the best approximate marginal
        likelihood, and expects standardised columns.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features_in_,)
    alpha_ : float

    Examples
    --------
    >>> y = np.rec.fromarrays([[True, True, False, True], [1.0, 2.0, 3.0, 4.0]], names=["event", "time"])
    >>> CoxRegression(alpha=1).fit([[2.0], [0.0], [1.0], [-1.0]], y).coef_.round(2)
    array([0.54])
    """

    def __init__(self, alpha: float | str = "auto") -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Array, sample_weight: Floats | None = None) -> Self:
        X = np.asarray(X, np.float64)
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        times, events = y["time"], y["event"]
        self.centre_ = np.average(X, 0, weights)
        # On its principal axes a wide table has no more columns than rows, and the penalty is the same.
        left, lengths, axes = np.linalg.svd(X - self.centre_, full_matrices=False)
        used = lengths > 1e-9 * lengths.max()
        left, lengths, axes = left[:, used], lengths[used], axes[used]
        is_auto = self.alpha == "auto"
        self.alpha_ = _likeliest_penalty(left, lengths, times, events) if is_auto else float(self.alpha)
        self.coef_ = _fit_cox(left * lengths, times, events, weights, self.alpha_) @ axes
        return self

    def predict(self, X: Any) -> Floats:
        return (np.asarray(X, np.float64) - self.centre_) @ self.coef_


class RelativeRisk(BaseEstimator):
    """Fit a regressor that has a Poisson loss to a censored time, as in LeBlanc and Crowley's trees.

    Given the baseline hazard, the likelihood of proportional hazards is that of Poisson counts whose
    exposure is the cumulative hazard at each row's own time.
    """

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: Array, sample_weight: Floats | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        exposure = cumulative_hazard(y["time"], y["event"], weights)
        seen = exposure > 0  # A row that is censored before the first event says nothing.
        rates = y["event"][seen] / exposure[seen]
        self.regressor_ = clone(self.regressor).fit(X[seen], rates, sample_weight=(exposure * weights)[seen])
        return self

    def predict(self, X: Any) -> Floats:
        return np.log(np.maximum(self.regressor_.predict(X), 1e-12))


def _likeliest_penalty(left: Floats, lengths: Floats, times: Floats, events: Mask) -> float:
    """Expand the partial likelihood about 0, where each row's information is about the share of events."""
    residuals = events - cumulative_hazard(times, events, np.ones(len(times)))
    scores, curvatures = lengths * (residuals @ left), events.mean() * lengths**2
    penalties = _PENALTIES[:, None]
    evidence = scores**2 / (curvatures + penalties) - np.log1p(curvatures / penalties)
    return float(_PENALTIES[evidence.sum(axis=1).argmax()])


def _fit_cox(X: Floats, times: Floats, events: Mask, weights: Floats, penalty: float) -> Floats:
    """Newton's method, with halved steps wherever a whole one does not help."""
    order = np.argsort(times, kind="stable")
    X, events, weights = X[order], events[order], weights[order]
    step, died, _ = risk_sets(times[order], events, weights)
    # The rows from each of these on are the risk set of a time that has events.
    firsts, died = np.searchsorted(step, np.flatnonzero(died)), died[died > 0]

    def assess(slopes: Floats) -> tuple[float, Floats, Floats]:
        scores = X @ slopes
        scores -= scores.max()
        risks = weights * np.exp(np.maximum(scores, -300))
        totals = risks[::-1].cumsum()[::-1][firsts]
        return (
            died @ np.log(totals) - (weights * events) @ scores + penalty * slopes @ slopes / 2,
            risks,
            totals,
        )

    slopes = np.zeros(X.shape[1])
    cost, risks, totals = assess(slopes)
    for _ in range(_MOST_STEPS):
        expected = risks * np.bincount(firsts, died / totals, len(X)).cumsum()
        means = (risks[:, None] * X)[::-1].cumsum(axis=0)[::-1][firsts] / totals[:, None]
        gradient = (weights * events - expected) @ X - penalty * slopes
        curvature = (X.T * expected) @ X - (means.T * died) @ means + (penalty + 1e-10) * np.eye(len(slopes))
        move = np.linalg.solve(curvature, gradient)
        if gradient @ move < _TOLERANCE:
            break
        for _ in range(30):
            if (trial := assess(slopes + move))[0] <= cost:
                break
            move /= 2
        else:
            break
        slopes, (cost, risks, totals) = slopes + move, trial
    return slopes
