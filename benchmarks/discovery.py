"""Does `discover` keep its false discovery rate? Run: python -m benchmarks.discovery [shapes|nulls|scale]

The shapes need the reference tables in FEATPICK_SHARED: their columns are real, and the target is made from
a few of them, so that the truth is known. Power counts a true set as one over its size.
"""

import argparse
import os
import time
import zlib
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import expit, ndtri
from scipy.stats import rankdata

import featpick

TABLES = (
    "ada",
    "ames_housing",
    "christensen_methylation",
    "communities_crime",
    "movement_libras",
    "musk1",
    "optdigits",
    "osu_leaf",
    "plant_leaves_margin",
    "qsar_biodeg",
    "satellite",
    "semeion",
    "spambase",
    "yeast_gene_function",
)
N_TRUE = 8
# Each takes a column's standardised values, its ranks from 0 to 1, and its normal scores.
CURVES = (
    lambda x, u, z: np.log1p(x - x.min()),
    lambda x, u, z: np.exp(0.7 * z),
    lambda x, u, z: np.sin(2 * z + 0.8),
    lambda x, u, z: (z - 0.6) ** 2,
    lambda x, u, z: np.clip(x, -0.3, 0.8),
    lambda x, u, z: u > 0.7,
    lambda x, u, z: (u > 0.3) & (u < 0.8),
    lambda x, u, z: np.exp(-((z + 0.4) ** 2)),
    lambda x, u, z: u**3,
)
PAIRS = (
    lambda a, b: a * (b > 0),
    lambda a, b: np.maximum(a, b),
    lambda a, b: (a > 0) ^ (b > 0),
    lambda a, b: np.tanh(a) * b,
)
TARGETS = {
    "numbers": lambda signal, rng: signal + 0.8 * rng.normal(size=len(signal)),
    "heavy tails": lambda signal, rng: signal + 0.5 * rng.standard_t(2.5, len(signal)),
    "two classes": lambda signal, rng: rng.random(len(signal)) < expit(3 * signal - 1.5),
    "four classes": lambda signal, rng: np.digitize(
        signal + 0.5 * rng.normal(size=len(signal)), [-0.8, 0, 0.7]
    ),
}


def unit(values):
    values = np.asarray(values, float)
    return (values - values.mean()) / (values.std() or 1)


def real_columns(name, rng):
    table = pl.read_parquet(Path(os.environ["FEATPICK_SHARED"]) / f"corpus/data/{name}.parquet")
    table = table.drop("target").select(pl.selectors.numeric()).cast(pl.Float64).fill_nan(None)
    X = rng.permutation(table.fill_null(strategy="mean").to_numpy())[:1000]
    X = np.unique(X[:, (np.median(X, axis=0) != X).mean(axis=0) > 0.02], axis=1)
    return X[:, rng.permutation(X.shape[1])[:500]]


def planted(name, shape, target):
    """Return real columns, a target made from some of them, and which those are."""
    rng = np.random.default_rng(zlib.crc32(f"{name} {shape} {target}".encode()))
    X = real_columns(name, rng)
    true = rng.choice(X.shape[1], N_TRUE, replace=False)
    shares = rankdata(X[:, true], axis=0).T / (len(X) + 1)
    views = [(unit(x), u, unit(ndtri(u))) for x, u in zip(X.T[true], shares, strict=True)]
    n_pairs = 2 if shape == "interactions" else 0
    effects = [rng.choice(PAIRS)(views[2 * k][2], views[2 * k + 1][2]) for k in range(n_pairs)]
    for view in views[2 * n_pairs :]:
        curved = unit(rng.choice(CURVES)(*view))
        effects.append(curved if curved.any() else view[0])
    signal = unit(sum(unit(each) * rng.choice([-1, 1]) * rng.uniform(0.5, 1) for each in effects))
    return X, TARGETS[target](signal, rng), true


def shapes():
    rows = []
    for name, shape, target in product(TABLES, ("curves", "interactions"), TARGETS):
        X, y, true = planted(name, shape, target)
        started = time.process_time()
        found = featpick.discover(X, y, screen=False, n_jobs=1)
        seconds, names = time.process_time() - started, {f"x{j}" for j in true}
        right = [each.columns for each in found.discoveries if names.intersection(each.columns)]
        fdr = 1 - len(right) / len(found.discoveries) if found.discoveries else 0.0
        power = sum(1 / len(each) for each in right) / N_TRUE
        rows.append((shape, target, fdr, power, found.settled, seconds))
    table = pl.DataFrame(rows, ["shape", "target", "fdr", "power", "settled", "seconds"], orient="row")
    figures = pl.col("fdr", "power", "settled").mean().round(3), pl.col("seconds").median().round(2)
    for by in ("shape", "target"):
        print(table.group_by(by, maintain_order=True).agg(*figures))
    print(table.select(*figures))


def correlated(rng, n_rows, n_columns):
    return lfilter([1], [1, -0.7], rng.normal(size=(n_rows, n_columns)), axis=1)


def independent(rng):
    return correlated(rng, 300, 100), rng.normal(size=300), {}


def skewed(rng):
    counts = rng.poisson(0.05 * np.exp(correlated(rng, 300, 100)))
    return counts, rng.standard_t(2, 300), {}


def grouped(rng):
    n_groups = rng.choice([15, 30, 60])
    who = rng.integers(n_groups, size=300)
    X = correlated(rng, n_groups, 100)[who] + rng.uniform(0, 1, 100) * correlated(rng, 300, 100)
    return X, rng.normal(size=n_groups)[who] + rng.choice([0, 0.3, 1]) * rng.normal(size=300), {"groups": who}


def batched(rng):
    batch, shifts = rng.integers(6, size=300), rng.normal(size=(6, 101))
    table = pl.DataFrame(correlated(rng, 300, 100) + 2 * shifts[batch, 1:])
    table = table.with_columns(batch=pl.Series([f"b{each}" for each in batch]))
    return table, 1.5 * shifts[batch, 0] + rng.normal(size=300), {"covariates": ["batch"]}


def aged(rng):
    age = rng.uniform(-2, 2, 300)
    X = correlated(rng, 300, 100) + np.outer(age**2, rng.normal(size=100))
    return np.column_stack([age, X]), np.abs(2 * age) + rng.normal(size=300), {"covariates": [0]}


def drifting(rng):
    cells = lfilter([1], [1, -rng.choice([0.8, 0.95, 1])], rng.normal(size=(300, 101)), axis=0)
    cells += rng.choice([0, 1]) * rng.normal(size=cells.shape)
    return cells[:, 1:], cells[:, 0], {"time": np.arange(300)}


def many_levels(rng):
    sizes = rng.choice([3, 10, 60], 30)
    table = pl.DataFrame({f"n{j}": rng.integers(size, size=300).astype(str) for j, size in enumerate(sizes)})
    return table, rng.normal(size=300), {}


NULLS = (independent, skewed, grouped, batched, aged, drifting, many_levels)


def nulls(n_runs=200, makers=NULLS):
    """No column matters. The runs take turns at numbers, even classes, a rare class and three classes."""
    print("null          any discovery   any q <= 0.1   p <= 0.05")
    for make in makers:
        outcomes = []
        for seed in range(n_runs):
            X, y, options = make(np.random.default_rng(seed))
            if cuts := [(), (0.5,), (0.85,), (0.3, 0.7)][seed % 4]:
                y = np.digitize(y, np.quantile(y, cuts), right=True)
            if np.ptp(y) > 0:
                found = featpick.discover(X, y, n_jobs=1, **options)
                p, q = found.columns["p_value"], found.columns["q_value"]
                outcomes.append((bool(found.discoveries), (q <= 0.1).any(), (p <= 0.05).mean()))
        print(f"{make.__name__:12}", *(f"{share:14.1%}" for share in np.mean(outcomes, axis=0)), flush=True)


def scale():
    featpick.discover(*independent(np.random.default_rng(0))[:2])  # Loads the kernels.
    for (n_rows, n_columns), target in product([(200, 20_000), (200_000, 100)], TARGETS):
        rng = np.random.default_rng(0)
        X = correlated(rng, n_rows, n_columns)
        y = TARGETS[target](unit(X[:, 0] + X[:, 20] + 2 * np.tanh(X[:, 40]) + X[:, 60] ** 2 / 2), rng)
        started = time.process_time()
        found = featpick.discover(X, y, n_jobs=1)
        print(
            f"{n_rows:,} x {n_columns:,}, {target}: {time.process_time() - started:.1f} s",
            repr(found),
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, nulls, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    for name, part in parts.items():
        if chosen == name or (chosen is None and (part is not shapes or "FEATPICK_SHARED" in os.environ)):
            part()
