"""Are related rows found when nobody declares them? Run: python -m benchmarks.dependence"""

import argparse
from collections import Counter

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from scipy.signal import lfilter

import featpick
from benchmarks.honesty import as_target, log_uniform

NAMES = ("patient_id", "PatientNumber", "mrn", "x17", "animal", "tag", "Kunde", "ref")


def with_subjects(rng):
    n_subjects, n_columns = log_uniform(rng, 20, 200), log_uniform(rng, 4, 40)
    each = log_uniform(rng, 2, 2000 // n_subjects)
    sizes = rng.choice([np.full(n_subjects, each), 1 + rng.poisson(each - 1, n_subjects)])
    who = np.repeat(np.arange(n_subjects), sizes)
    X = rng.normal(size=(n_subjects, n_columns))[who]
    X += rng.uniform(0.2, 1.5) * rng.normal(size=X.shape)
    latent = rng.normal(size=n_subjects)[who] + rng.choice([0, 0, 0.5]) * rng.normal(size=len(who))
    y, table = as_target(rng, latent, rng.choice([0, 2, 2, 3])), pl.DataFrame(X)
    layout = rng.choice(["runs", "sorted by target", "number", "large number", "text"])
    if layout in ("runs", "sorted by target"):
        rows = np.argsort(y, kind="stable") if layout != "runs" and y.dtype.kind == "i" else slice(None)
        return table[rows], y[rows]
    ids = rng.choice(10**6, n_subjects, replace=False)[who] if layout == "large number" else who + 1
    column = pl.Series(rng.choice(NAMES), [f"S{number}" for number in ids] if layout == "text" else ids)
    rows = rng.permutation(len(y)) if rng.random() < 0.7 else slice(None)
    return table.with_columns(column)[rows], y[rows]


def with_drift(rng):
    n_rows, n_columns = log_uniform(rng, 100, 2000), log_uniform(rng, 3, 40)
    cells = lfilter(
        [1], [1, -rng.choice([0.8, 0.95, 0.99, 1, 1])], rng.normal(size=(n_rows, n_columns + 1)), axis=0
    )
    cells += rng.choice([0, 0, 0.3, 1]) * cells.std(axis=0) * rng.normal(size=cells.shape)
    y, table = as_target(rng, cells[:, -1], rng.choice([0, 0, 2, 3])), pl.DataFrame(cells[:, :-1])
    dates = rng.choice(["none", "sorted", "shuffled"])
    if dates != "none":
        table = table.with_columns(day=np.datetime64("2020-01-01") + np.arange(n_rows))
    rows = rng.permutation(n_rows) if dates == "shuffled" else slice(None)
    return table[rows], y[rows]


def independent(rng, signal=0.0):
    n_rows, n_columns = log_uniform(rng, 60, 2000), log_uniform(rng, 4, 60)
    X = rng.normal(size=(n_rows, n_columns)) + rng.uniform(0, 1.5) * rng.normal(size=(n_rows, 1))
    latent = X[:, 0] + rng.choice([0, 1]) * X[:, 1] ** 2 + rng.choice([0, 3]) * (X[:, 2] > 0)
    latent = signal * latent / latent.std() + rng.normal(size=n_rows)
    table = pl.DataFrame(X).with_columns(
        age=(45 + 10 * X[:, 0]).round(),
        town=pl.Series(rng.integers(30, size=n_rows)).cast(str),
        flag=X[:, 2] > 0,
    )
    return table, as_target(rng, latent, rng.choice([0, 2, 2, 3]))


def claims_signal(seed):
    make = (with_subjects, with_drift, independent)[seed % 3]
    return (
        make.__name__,
        seed,
        bool(featpick.select(*make(np.random.default_rng([0, seed])), n_jobs=1).signal),
    )


def is_split_otherwise(seed):
    rng = np.random.default_rng([1, seed])
    table, y = independent(rng, signal=rng.choice([0.5, 1, 3, 10]))
    rows = np.argsort(y, kind="stable") if seed % 2 else slice(None)
    notes = featpick.recommend(table[rows], y[rows], n_jobs=1).notes
    return any("independent=True" in note for note in notes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=300, help="tables without a signal")
    parser.add_argument("--planted", type=int, default=200, help="tables of independent rows with a signal")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    parallel, first = Parallel(args.jobs), args.first_seed
    changed = parallel(delayed(is_split_otherwise)(first + seed) for seed in range(args.planted))
    print(f"Tables of independent rows that are split as related: {sum(changed)} of {len(changed)}")
    claims = parallel(delayed(claims_signal)(first + seed) for seed in range(args.noise))
    false = [(kind, seed) for kind, seed, claimed in claims if claimed]
    print(
        f"Noise tables that claim a signal: {len(false)} of {len(claims)}",
        dict(Counter(kind for kind, _ in false)),
    )
    print("Their seeds:", *(seed for _, seed in false))


if __name__ == "__main__":
    from benchmarks.dependence import main as importable_main  # Workers must be able to import the functions.

    importable_main()
