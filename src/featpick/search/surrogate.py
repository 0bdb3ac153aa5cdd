"""Bayesian optimisation over subsets of one size, for proxies whose every evaluation is dear and noisy.

A Gaussian process in which subsets are alike if they share groups learns from all evaluations at once. The
answer is the subset that it believes in, not the one with the luckiest loss, so the folds are not overfitted.
"""

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.clock import Clock
from featpick.data.space import Subset
from featpick.execution import run
from featpick.models.proxy import Proxy, standard_error

# These were set on the tables of benchmarks/quality.py.
_BATCH = 4
_PARENTS = 4
_PROPOSALS = 160
_NOISE = 0.35  # of a loss's standard error: most of that error is common to all subsets
_EXPECTED_PRICE = 0.5  # standard errors of loss expected for one nat of price
_CHARGED_PRICE = 0.25  # and charged on top, since all evaluations come from the same rows
_LINEAR_RANGE = 3.0  # standard errors


class _Belief:
    """The posterior over losses. They are compressed far from the best, where their size tells little."""

    def __init__(self, subsets: Mask, losses: Floats, error: float, prices: Floats) -> None:
        self.subsets, self.prices = subsets.astype(np.float64), prices
        self.k = subsets[0].sum()
        seen = np.arcsinh((losses - losses.min()) / (_LINEAR_RANGE * error)) * _LINEAR_RANGE
        residuals = seen - self._prior(self.subsets)
        self.level, self.variance = residuals.mean(), max(residuals.var(), _NOISE**2)
        self.inverse = np.linalg.inv(self._covariance(self.subsets) + _NOISE**2 * np.eye(len(losses)))
        self.pull = self.inverse @ (residuals - self.level)

    def about(self, subsets: Mask) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of each subset's loss."""
        members = subsets.astype(np.float64)
        covariance = self._covariance(members)
        variance = self.variance - ((covariance @ self.inverse) * covariance).sum(axis=1)
        return self.level + self._prior(members) + covariance @ self.pull, np.sqrt(np.maximum(variance, 0))

    def _prior(self, members: Floats) -> Floats:
        return _EXPECTED_PRICE * members @ self.prices

    def _covariance(self, members: Floats) -> Floats:
        return self.variance * np.exp((members @ self.subsets.T - self.k) / self.k)


def optimise(proxy: Proxy, seeds: list[Subset], prices: Floats, n_trials: int, clock: Clock) -> Subset:
    """Start from the ``seeds``, try ``n_trials`` subsets in all, and return the most promising."""
    rng, groups = np.random.default_rng(proxy.problem.seed), proxy.problem.space.groups
    prices, forced = prices[groups], np.isin(groups, proxy.problem.space.forced)
    batch = np.array([np.isin(groups, seed) for seed in dict.fromkeys(tuple(sorted(seed)) for seed in seeds)])
    subsets, best = batch[:0], batch[0]
    evaluations: list[Floats] = []
    while len(batch):
        found = run(lambda subset: proxy.losses_in_time(groups[subset].tolist(), clock.expired), batch)
        finished = [losses is not None for losses in found]
        if not any(finished):
            break
        evaluations += [losses for losses in found if losses is not None]
        subsets = np.vstack([subsets, batch[finished]])
        losses = np.array([each.mean() for each in evaluations])
        error = max(standard_error(evaluations[losses.argmin()]), 1e-3 * losses.std(), 1e-9)
        belief = _Belief(subsets, losses, error, prices)
        believed = belief.about(subsets)[0] + _CHARGED_PRICE * (subsets @ prices)
        best = subsets[believed.argmin()]
        clock.report("Refining the subset", len(subsets) / n_trials)
        if len(subsets) >= n_trials:
            break
        proposals = _neighbours(subsets[np.argsort(believed)[:_PARENTS]], subsets, prices, forced, rng)
        mean, spread = belief.about(proposals)
        hope = mean + _CHARGED_PRICE * (proposals @ prices) - spread * rng.uniform(0.5, 2, len(proposals))
        batch = proposals[np.argsort(hope)[:_BATCH]]
    return groups[best].tolist()


def _neighbours(parents: Mask, tried: Mask, prices: Floats, forced: Mask, rng: np.random.Generator) -> Mask:
    """Return untried subsets a few swaps from a parent; cheap groups enter more often."""
    children = parents[rng.integers(len(parents), size=_PROPOSALS)]
    rows, k = np.arange(_PROPOSALS), int(parents[0].sum())
    n_swaps = rng.integers(1, max(2, k // 3) + 1, size=_PROPOSALS)
    for done in range(n_swaps.max()):
        luck = rng.gumbel(size=children.shape)
        luck[:, forced] = -np.inf
        leaving = np.where(children, luck, -np.inf).argmax(axis=1)
        entering = np.where(children, -np.inf, luck - prices).argmax(axis=1)
        moving = rows[n_swaps > done]
        children[moving, leaving[moving]], children[moving, entering[moving]] = False, True
    seen = {subset.tobytes() for subset in tried}
    fresh = {key: row for row, child in enumerate(children) if (key := child.tobytes()) not in seen}
    return children[list(fresh.values())]
