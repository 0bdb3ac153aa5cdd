"""Is `select` honest about survival and several targets? Run: python -m benchmarks.targets

"reference" compares the Cox fit and the concordance with scikit-survival's, if that is installed.
"""

import argparse

import numpy as np
from scipy.signal import lfilter

import featpick
from benchmarks.honesty import NOISE_KINDS, log_uniform
from featpick.models.hazards import CoxRegression
from featpick.validation.metrics import CONCORDANCE

KINDS = ("survival", "multilabel", "multioutput")
FRESH_ROWS = 4000


def outcome(rng, kind, signal, noise):
    """Make a target from a signal and a normal noise, each with a column for each of several targets."""
    if kind == "survival":
        times = np.exp(-signal[:, 0] - noise[:, 0])
        ends = np.exp(rng.normal(rng.uniform(-0.7, 1.5), size=len(times)))
        seen = np.minimum(times, ends)
        seen = np.ceil(4 * seen) if rng.random() < 0.4 else seen  # Many ties.
        return np.rec.fromarrays([times <= ends, seen], names=["event", "time"])
    cells = signal + noise
    if kind == "multilabel":
        cells = 1.0 * (cells > np.quantile(cells, rng.uniform(0.3, 0.8, cells.shape[1]), axis=0).diagonal())
    else:
        cells *= 10.0 ** rng.integers(-2, 4, cells.shape[1])
    return np.where(rng.random(cells.shape) < rng.choice([0, 0.2]), np.nan, cells)


def shared_noise(rng, n_rows, n_targets):
    return 0.8 * rng.normal(size=(n_rows, n_targets)) + 0.6 * rng.normal(size=(n_rows, 1))


def options_for(kind, seed):
    """Several targets take several times as long, so fewer of their tables get the default model and size."""
    if kind == "survival":
        return {"model": "auto" if seed % 5 == 0 else "linear", "n_jobs": 1}
    return {"model": "auto" if seed % 25 == 0 else "linear", "k": "auto" if seed % 7 == 0 else 4, "n_jobs": 1}


def claims_signal(kind, seed):
    rng, rows = np.random.default_rng([2, seed]), NOISE_KINDS[seed % len(NOISE_KINDS)]
    n_rows, n_columns, options = log_uniform(rng, 60, 500), log_uniform(rng, 5, 300), {}
    X, noise = rng.normal(size=(n_rows, n_columns)), shared_noise(rng, n_rows, rng.integers(2, 7))
    if rows == "grouped":
        groups = options["groups"] = rng.integers(max(20, n_rows // rng.integers(3, 12)), size=n_rows)
        X, noise = X[groups] + 0.2 * X, noise[groups] + 0.2 * noise
    if rows == "time-ordered":
        X, noise = (lfilter([0.6], [1, -0.8], cells, axis=0) for cells in (X, noise))
        options["time"] = np.arange(n_rows)
    y = outcome(rng, kind, 0 * noise, noise)
    return bool(featpick.select(X, y, **options_for(kind, seed), **options).signal)


def covers(kind, seed):
    """Whether the interval holds what the chosen columns score on fresh rows."""
    rng = np.random.default_rng([3, seed])
    n_rows, n_columns, n_targets = log_uniform(rng, 80, 600), log_uniform(rng, 8, 100), rng.integers(2, 7)
    X = rng.normal(size=(n_rows + FRESH_ROWS, n_columns)) + rng.uniform() * rng.normal(
        size=(n_rows + FRESH_ROWS, 1)
    )
    slopes = rng.normal(size=(rng.integers(2, 7), n_targets))
    signal = X[:, : len(slopes)] @ slopes
    y = outcome(
        rng, kind, rng.uniform(0.5, 1.5) * signal / signal.std(axis=0), shared_noise(rng, len(X), n_targets)
    )
    result = featpick.select(X[:n_rows], y[:n_rows], test=(X[n_rows:], y[n_rows:]), **options_for(kind, seed))
    low, high = result.score.interval
    return low <= result.test_score.selected <= high


def discoveries(n_tables):
    """Plant five of 60 correlated columns. Censoring is independent, or follows a sixth column."""
    for pull in (0, 1):
        false, power = [], []
        for seed in range(n_tables):
            rng = np.random.default_rng([4, seed])
            X = lfilter([0.87], [1, -0.5], rng.normal(size=(log_uniform(rng, 200, 2000), 60)), axis=1)
            planted = rng.permutation(60)[:6]
            times = rng.exponential(np.exp(-X[:, planted[:5]] @ rng.choice([-0.5, -0.3, 0.3, 0.5], 5)))
            ends = rng.exponential(1.5 * np.exp(pull * X[:, planted[5]]))
            found = featpick.discover(X, np.minimum(times, ends), event=times <= ends, n_jobs=1).discoveries
            is_true = [bool({f"x{j}" for j in planted[:5]} & set(each.columns)) for each in found]
            false.append(is_true.count(False) / max(1, len(found)))
            power.append(sum(is_true) / 5)
        censoring = "follows a column" if pull else "is independent"
        print(
            f"discover, where censoring {censoring}: {np.mean(false):.1%} false, power {np.mean(power):.2f}"
        )


def reference():
    try:
        from sksurv.linear_model import CoxPHSurvivalAnalysis
        from sksurv.metrics import concordance_index_censored
    except ImportError:
        print("scikit-survival is not installed, so nothing is compared with it.")
        return
    gaps = []
    for seed in range(30):
        rng, alpha = np.random.default_rng(seed), (0, 1, 10)[seed % 3]
        X = rng.normal(size=(log_uniform(rng, 80, 1000), 6))
        y = outcome(rng, "survival", X[:, :1] - X[:, 1:2], rng.normal(size=(len(X), 1)))
        ours, theirs = CoxRegression(alpha).fit(X, y), CoxPHSurvivalAnalysis(alpha, tol=1e-12).fit(X, y)
        risks = ours.predict(X).round(1 if seed % 2 else 6)
        expected = concordance_index_censored(y["event"], y["time"], risks)[0]
        found = CONCORDANCE.score(y, risks[:, None], np.ones(len(y)))
        gaps.append([np.abs(ours.coef_ - theirs.coef_).max(), abs(found - expected)])
    print(
        "Largest difference on 30 tables: coefficients {:.1e}, concordance {:.1e}".format(
            *np.max(gaps, axis=0)
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["reference", *KINDS, "discover"])
    parser.add_argument("--tables", type=int, default=100)
    args = parser.parse_args()
    for kind in args.parts:
        if kind == "reference":
            reference()
            continue
        if kind == "discover":
            discoveries(args.tables)
            continue
        for what, check in (("noise tables claim a signal", claims_signal), ("intervals cover", covers)):
            count = sum(check(kind, seed) for seed in range(args.tables))
            print(f"{kind}: {count} of {args.tables} {what}", flush=True)


if __name__ == "__main__":
    main()
