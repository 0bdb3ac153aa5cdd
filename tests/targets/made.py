"""Tables with a known answer."""

import numpy as np
import polars as pl


def features(rng, n_rows, n_columns=8):
    X = rng.normal(size=(n_rows, n_columns))
    return X, pl.DataFrame(X, schema=[f"x{j}" for j in range(n_columns)], orient="row")


def censored(rng, risk):
    times, ends = rng.exponential(np.exp(-risk)), rng.exponential(2, len(risk))
    return np.rec.fromarrays([times <= ends, np.minimum(times, ends)], names=["event", "time"])


def survival_table(rng, n_rows=240):
    """The risk rises with x1 and falls with x3."""
    X, table = features(rng, n_rows)
    y = censored(rng, X[:, 1] - X[:, 3])
    return table.with_columns(months=y["time"].copy(), died=y["event"].astype(int))


def several_table(rng, labels=False, n_rows=240):
    """The targets a and b, on very different scales, follow x1 and x3."""
    X, table = features(rng, n_rows)
    a, b = X[:, [1, 3]].T + 0.5 * rng.normal(size=(2, n_rows))
    if labels:
        return table.with_columns(
            a=a > 0, b=pl.Series(np.array(["low", "mid", "top"])[np.digitize(b, [-0.5, 0.5])])
        )
    return table.with_columns(a=1e6 * a, b=1e-3 * b)


def priced_table(rng, n_rows=400):
    """The dear ``scan`` and the cheap ``twin`` say nearly the same; ``blood`` adds to either."""
    _, table = features(rng, n_rows, 5)
    scan, blood = rng.normal(size=(2, n_rows))
    table = table.with_columns(scan=scan, twin=scan + 0.02 * rng.normal(size=n_rows), blood=blood)
    return table.with_columns(y=2 * scan + blood + 0.5 * rng.normal(size=n_rows))


PRICES = {"*": 3, "scan": 100, "twin": 5, "blood": 20}
