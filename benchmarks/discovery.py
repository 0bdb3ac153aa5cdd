"""Does `discover` keep its false discovery rate? Run: python -m benchmarks.discovery [PART...]

peers    Ten of a real table's columns make a target, through lines or curves, as a number or as two classes.
         The peers are Benjamini-Hochberg on each column alone and, if it is installed, IPSS.
shapes   Eight of a real table's columns make a target, through many curves and interactions.
designs, nulls, scale
         Generated tables: with a complication, without any true column, and large ones.

The rate asked for is 10%. A set is false if it holds no true column, and power counts a true set as one over
its size. A real table is cut to 1,000 rows and 500 columns. One is taken of each of the first 16 families
that have a numeric, complete table of at least 250 rows and 50 columns that is not synthetic.
"""

import time
import zlib
from functools import partial
from itertools import product

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.signal import lfilter
from scipy.special import expit, ndtri
from scipy.stats import false_discovery_control, rankdata
from sklearn.feature_selection import f_regression

import featpick
from benchmarks import contest, folders

FDR, N_FAMILIES, MOST_ROWS, MOST_COLUMNS = 0.1, 16, 1000, 500
N_AGAINST_PEERS = 10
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


def real_tables(options):
    def suits(own):
        return own.features >= 50 and own.rows >= 250 and not (own.is_messy or own.is_synthetic)

    def rule(tables):
        return folders.one_per_family(filter(suits, tables))[:N_FAMILIES]

    return folders.choose(options, folders.SINGLE_TARGET, rule)


def generator_for(*words):
    return np.random.default_rng(zlib.crc32(" ".join(words).encode()))


def real_columns(table, rng, least_varied=0.0):
    """Return distinct numeric columns that leave their median in more than a share of the rows."""
    frame = table.read().drop(table.targets).select(cs.numeric()).cast(pl.Float64)
    X = rng.permutation(frame.fill_null(strategy="mean").to_numpy())[:MOST_ROWS]
    X = np.unique(X[:, share_varied(X) > least_varied], axis=1)
    return X[:, rng.permutation(X.shape[1])[:MOST_COLUMNS]]


def share_varied(X):
    return (np.median(X, axis=0) != X).mean(axis=0)


def planted_plainly(table, shape, task):
    """Return real columns, a target made from ten of them, and which those are."""
    rng = generator_for(table.name, shape, task)
    X = real_columns(table, rng)
    # A column that hardly varies could not be found, so it is seldom chosen.
    odds = share_varied(X).clip(max=0.1) ** 2
    true = rng.choice(X.shape[1], N_AGAINST_PEERS, replace=False, p=odds / odds.sum())
    effects = list(X.T[true])
    if shape == "curved":
        z = [unit(ndtri(rankdata(own) / (len(X) + 1))) for own in effects]
        effects = [*np.tanh(z[:3]), *np.greater(z[3:5], 0), *np.abs(np.subtract(z[5:8], 0.2)), z[8] * z[9]]
    slopes = rng.choice([-1, 1], len(effects)) * rng.uniform(0.5, 1, len(effects))
    y = unit(slopes @ np.array([unit(own) for own in effects]))
    y += rng.normal(0, 0.8 if task == "regression" else 0.4, len(X))
    return X, y if task == "regression" else 1 * (y > np.quantile(y, 0.6)), true


def planted(table, shape, target):
    """Return real columns, a target made from eight of them through assorted curves, and which those are."""
    rng = generator_for(table.name, shape, target)
    X = real_columns(table, rng, least_varied=0.02)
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


def error_and_power(sets, true):
    members = [column for own in sets for column in own]
    if len(set(members)) < len(members):
        raise ValueError("The discoveries overlap.")
    right = [own for own in sets if set(own) & set(true)]
    return {
        "fdr": 1 - len(right) / len(sets) if sets else 0.0,
        "power": sum(1 / len(own) for own in right) / len(true),
    }


def outcome_of(X, y, true, **options):
    """Return the share of false sets, the power, whether the chains settled, and the processor's seconds."""
    started = time.process_time()
    found = featpick.discover(X, y, fdr=FDR, n_jobs=1, **options)
    figures = {"settled": found.settled, "seconds": time.process_time() - started}
    return error_and_power([own.columns for own in found.discoveries], [f"x{j}" for j in true]) | figures


def outcome_of_peer(q_values, X, y, true):
    started = time.process_time()
    sets = [[j] for j, q in q_values(X, y).items() if q <= FDR]
    return error_and_power(sets, true) | {"settled": None, "seconds": time.process_time() - started}


def each_alone(X, y):
    return dict(enumerate(false_discovery_control(np.nan_to_num(f_regression(X, y)[1], nan=1))))


def with_ipss(selector, X, y):
    from ipss import ipss

    return ipss(X, y, selector=selector)["q_values"]


def summarise(rows, *groupings):
    figures = pl.col("fdr", "power", "settled").mean(), pl.median("seconds")
    for by in groupings:
        contest.show(rows.group_by(by, maintain_order=True).agg(figures) if by else rows.select(figures), 3)


def peers(options):
    rivals = {"each alone": each_alone}
    if contest.installed("ipss"):
        rivals |= {"IPSS lasso": partial(with_ipss, "l1"), "IPSS boosting": partial(with_ipss, "gb")}
    methods = {contest.OURS: partial(outcome_of, screen=False)}
    methods |= {name: partial(outcome_of_peer, q_values) for name, q_values in rivals.items()}

    def measure(table):
        for shape, task in product(("linear", "curved"), folders.SINGLE_TARGET):
            problem = planted_plainly(table, shape, task)
            for name, outcome in methods.items():
                if contest.is_wanted(name, options):
                    yield {"shape": shape, "task": task, "method": name} | outcome(*problem)

    if (rows := contest.for_each_table(measure, real_tables(options), options)).height:
        summarise(rows, ["shape", "method"], "method")


def shapes(options):
    def measure(table):
        for shape, target in product(("curves", "interactions"), TARGETS):
            yield {"shape": shape, "target": target} | outcome_of(
                *planted(table, shape, target), screen=False
            )

    if (rows := contest.for_each_table(measure, real_tables(options), options)).height:
        summarise(rows, "shape", "target", None)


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


def designs(_):
    rows = []
    kinds = ("groups", "undeclared groups", "time", "levels", "missing cells", "uneven noise")
    for design, seed in product(kinds, range(30)):
        X, y, true, options = designed(design, np.random.default_rng(seed))
        rows.append({"design": design} | outcome_of(X, y > 0 if seed % 2 else y, true, **options))
    summarise(pl.DataFrame(rows), "design", None)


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


def nulls(_, n_runs=200, makers=NULLS):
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


def scale(_):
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
    parts = {part.__name__: part for part in (designs, nulls, scale, peers, shapes)}
    contest.run_parts(parts, contest.parser(__doc__, parts).parse_args())
