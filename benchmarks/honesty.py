"""Does `select` claim a signal in noise, and is its estimate right? Run: python -m benchmarks.honesty"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from scipy.signal import lfilter
from scipy.special import expit

import featpick
from featpick.data.dataset import Dataset
from featpick.models.registry import families
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Split, Splitter

FRESH_ROWS = 10_000
NOISE_KINDS = ("plain", "plain", "grouped", "time-ordered")


def log_uniform(rng, low, high):
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def as_target(rng, latent, n_classes):
    """Cut a latent variable into classes of uneven sizes, or leave it for regression."""
    if not n_classes:
        return latent
    shares = rng.dirichlet(np.full(n_classes, 3.0)) * 0.7 + 0.3 / n_classes
    return np.digitize(latent, np.quantile(latent, np.cumsum(shares)[:-1]))


def claims_signal(seed):
    rng, kind = np.random.default_rng([0, seed]), NOISE_KINDS[seed % len(NOISE_KINDS)]
    n_rows, n_columns = log_uniform(rng, 40, 600), log_uniform(rng, 5, 400)
    cells, options = rng.normal(size=(n_rows, n_columns + 1)), {}
    if kind == "grouped":
        options["groups"] = rng.integers(max(12, n_rows // rng.integers(3, 12)), size=n_rows)
        cells = cells[options["groups"]] + np.hstack([0.2 * cells[:, 1:], 0 * cells[:, :1]])
    if kind == "time-ordered":
        options["time"] = np.arange(n_rows)
        cells = lfilter([1], [1, -rng.choice([0.7, 0.9, 0.98, 1])], cells, axis=0)
    y = as_target(rng, cells[:, -1], rng.choice([0, 2, 2, 3]))
    return kind, featpick.select(cells[:, :-1], y, n_jobs=1, **options).signal


def claims_signal_beyond_covariates(seed):
    """The target follows the covariates, with a bend. The markers are correlated, and shuffled."""
    rng = np.random.default_rng([2, seed])
    n_rows, n_markers = log_uniform(rng, 80, 600), log_uniform(rng, 5, 100)
    covariates = np.column_stack([rng.normal(size=n_rows), rng.integers(2, size=n_rows)])
    latent = covariates @ rng.uniform(0.7, 2, 2) + rng.choice([0, 1]) * covariates[:, 0] ** 2
    y = as_target(rng, latent + rng.normal(size=n_rows), rng.choice([0, 2, 2, 3]))
    markers = rng.permutation(rng.normal(size=(n_rows, n_markers)) + latent[:, None] / 2)
    options = {"k": 5} if seed % 2 else {}
    return featpick.select(np.hstack([covariates, markers]), y, covariates=[0, 1], n_jobs=1, **options).signal


def estimate_and_truth(seed):
    """Return the estimate, its interval, and what the chosen columns score on fresh rows."""
    rng = np.random.default_rng([1, seed])
    n_rows, n_columns, n_relevant = log_uniform(rng, 200, 2000), log_uniform(rng, 10, 100), rng.integers(2, 8)
    X = rng.normal(size=(n_rows + FRESH_ROWS, n_columns))
    X += rng.uniform(0, 1) * rng.normal(size=(len(X), 4))[:, rng.integers(4, size=n_columns)]
    latent = X[:, :n_relevant] @ rng.normal(size=n_relevant)
    latent += rng.choice([0, 1]) * X[:, 0] * X[:, 1] + rng.choice([0, 3]) * expit(4 * X[:, 2])
    latent += latent.std() * rng.uniform(0.3, 1.2) * rng.normal(size=len(X))
    y = as_target(rng, latent, rng.choice([0, 2, 2, 3]))
    result = featpick.select(X[:n_rows], y[:n_rows], n_jobs=1)
    data = Dataset.of(result.selector.transform(X), y)
    split, metric = Split(np.arange(n_rows), np.arange(n_rows, len(X))), Metric.of(None, data)
    problem = Problem.of(data, metric, Splitter())
    predictions = families()[result.score.model].predict(problem, problem.space.groups, split)
    truth = metric.score(data.y[split.test], predictions, np.ones(FRESH_ROWS))
    return result.score.selected, *result.score.interval, truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=200, help="tables of pure noise")
    parser.add_argument("--planted", type=int, default=200, help="tables with a signal")
    parser.add_argument("--adjusted", type=int, default=100, help="tables with covariates and noise")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    parallel, first = Parallel(args.jobs), args.first_seed
    if claims := parallel(delayed(claims_signal)(first + seed) for seed in range(args.noise)):
        by_kind = {kind: sum(signal for own, signal in claims if own == kind) for kind in NOISE_KINDS}
        print(f"Noise tables that claim a signal: {sum(by_kind.values())} of {len(claims)} {by_kind}")
    if claims := parallel(
        delayed(claims_signal_beyond_covariates)(first + seed) for seed in range(args.adjusted)
    ):
        print(f"Tables whose shuffled markers claim to add to the covariates: {sum(claims)} of {len(claims)}")
    if found := parallel(delayed(estimate_and_truth)(first + seed) for seed in range(args.planted)):
        estimate, low, high, truth = 100 * np.array(found).T
        print(f"Estimate less truth: {np.mean(estimate - truth):+.2f} points on average")
        covered = np.count_nonzero((low <= truth) & (truth <= high))
        print(f"Intervals that cover the truth: {covered} of {len(truth)}; too high: {np.sum(truth < low)}")
        print(f"Median width: {np.median(high - low):.1f} points")


if __name__ == "__main__":
    from benchmarks.honesty import main as importable_main  # Workers must be able to import the functions.

    importable_main()
