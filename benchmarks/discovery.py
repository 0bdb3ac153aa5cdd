"""Does `discover` keep its false discovery rate? Run: python -m benchmarks.discovery [PART]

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


def outcome_of(X, y, true, **options):
    """Return the share of false sets, the power, whether the chains settled, and the processor's seconds."""
    started = time.process_time()
    found = featpick.discover(X, y, n_jobs=1, **options)
    seconds, names = time.process_time() - started, {f"x{j}" for j in true}
    right = [each.columns for each in found.discoveries if names.intersection(each.columns)]
    fdr = 1 - len(right) / len(found.discoveries) if found.discoveries else 0.0
    power = sum(1 / len(each) for each in right) / len(true)
    return {"fdr": fdr, "power": power, "settled": found.settled, "seconds": seconds}


def summarise(rows, *keys):
    table = pl.DataFrame(rows)
    figures = pl.col("fdr", "power", "settled").mean().round(3), pl.col("seconds").median().round(2)
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True, tbl_rows=-1
    ):
        for by in keys:
            print(table.group_by(by, maintain_order=True).agg(*figures), end="\n\n")
        print(table.select(*figures))


def shapes():
    cases = product(TABLES, ("curves", "interactions"), TARGETS)
    rows = [
        {"shape": case[1], "target": case[2]} | outcome_of(*planted(*case), screen=False) for case in cases
    ]
    summarise(rows, "shape", "target")


def designed(design, rng):
    """Return 600 rows of 60 columns of which six matter, with one complication."""
    X, noise, options, who = correlated(rng, 600, 60), rng.normal(size=600), {}, rng.integers(100, size=600)
    if design in ("groups", "undeclared groups"):
        X, noise = X + correlated(rng, 100, 60)[who], 0.7 * (noise + rng.normal(size=100)[who])
        options = {"groups": who} if design == "groups" else {}
    if design == "time":
        X, noise = (lfilter([1], [1, -0.9], each, axis=0) for each in (X, noise))
        options = {"time": np.arange(600)}
    true, X = np.arange(0, 60, 10), np.apply_along_axis(unit, 0, X)
    table, effects = pl.DataFrame(X, [f"x{j}" for j in range(60)]), [*X.T[true[:4]], *np.abs(X.T[true[4:]])]
    if design == "levels":
        codes = {j: rankdata(X[:, j]).astype(int) * rng.choice([3, 8, 30]) // 601 for j in range(0, 60, 5)}
        table = table.with_columns(pl.Series(f"x{j}", [f"v{c}" for c in own]) for j, own in codes.items())
        effects = [rng.normal(size=30)[codes[j]] for j in true]
    if design == "missing cells":
        table = pl.DataFrame(np.where(rng.random(X.shape) < 0.1, np.nan, X), table.columns)
    if design == "undeclared groups":
        table = table.with_columns(tag=pl.Series([f"s{each}" for each in who]))
    if design == "uneven noise":
        noise *= np.exp(0.6 * X[:, 0])
    return table, unit(sum(map(unit, effects))) + 0.8 * unit(noise), true, options


def designs():
    rows = []
    kinds = ("groups", "undeclared groups", "time", "levels", "missing cells", "uneven noise")
    for design, seed in product(kinds, range(30)):
        X, y, true, options = designed(design, np.random.default_rng(seed))
        rows.append({"design": design} | outcome_of(X, y > 0 if seed % 2 else y, true, **options))
    summarise(rows, "design")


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


def null_runs(make, n_runs):
    """The runs take turns at numbers, even classes, a rare class and three classes."""
    for seed in range(n_runs):
        X, y, options = make(np.random.default_rng(seed))
        if cuts := [(), (0.5,), (0.85,), (0.3, 0.7)][seed % 4]:
            y = np.digitize(y, np.quantile(y, cuts))
        yield featpick.discover(X, y, n_jobs=1, **options)


def nulls(n_runs=200, makers=NULLS):
    print("no true column  any discovery  any q <= 0.1      p <= 0.05")
    for make in makers:
        outcomes = [
            (
                bool(found.discoveries),
                (found.columns["q_value"] <= 0.1).any(),
                (found.columns["p_value"] <= 0.05).mean(),
            )
            for found in null_runs(make, n_runs)
        ]
        print(f"{make.__name__:14}", *(f"{share:14.1%}" for share in np.mean(outcomes, axis=0)), flush=True)


def ten_classes(signal, rng):
    return np.digitize(TARGETS["numbers"](signal, rng), np.linspace(-1.5, 1.5, 9))


def scale():
    featpick.discover(*independent(np.random.default_rng(0))[:2])  # Loads the kernels.
    targets = TARGETS | {"ten classes": ten_classes}
    for (n_rows, n_columns), target in product([(200, 20_000), (200_000, 100)], targets):
        rng = np.random.default_rng(0)
        X = correlated(rng, n_rows, n_columns)
        y = targets[target](unit(X[:, 0] + X[:, 20] + 2 * np.tanh(X[:, 40]) + X[:, 60] ** 2 / 2), rng)
        started = time.process_time()
        found = featpick.discover(X, y, n_jobs=1)
        print(
            f"{n_rows:,} x {n_columns:,}, {target}: {time.process_time() - started:.1f} s",
            repr(found),
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, designs, nulls, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    for name, part in parts.items():
        if chosen == name or (chosen is None and (part is not shapes or "FEATPICK_SHARED" in os.environ)):
            part()
