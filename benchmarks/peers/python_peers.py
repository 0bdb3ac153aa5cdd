"""Times the peers that are written in Python; workers.py describes the requests and answers.

It runs in the peers' own environments. Each job imports its library and converts the table, then returns
the call that is timed.
"""

import os
import sys
import time
from functools import lru_cache

import numpy as np

N_THREADS = int(os.environ["OMP_NUM_THREADS"])


def fcbf(X, y, k):
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
    from Orange.preprocess.score import FCBF

    target = DiscreteVariable("class", [str(c) for c in range(y.max() + 1)])
    table = Table.from_numpy(Domain([ContinuousVariable(f"x{j}") for j in range(X.shape[1])], target), X, y)
    return lambda: np.argsort(-FCBF()(table))[:k]


def f_test(X, y, k):
    from sklearn.feature_selection import SelectKBest

    return lambda: SelectKBest(k=k).fit(X, y).get_support(indices=True)


def mrmr_correlation(X, y, k):
    import mrmrs
    import polars as pl

    frame, target = pl.DataFrame(X, [str(j) for j in range(X.shape[1])], orient="row"), pl.Series(y)
    return lambda: [int(pick.name) for pick in mrmrs.mrmr(frame, target, k, "classification")]


def relieff(X, y, k):
    from fast_select import ReliefF

    return lambda: ReliefF(k, n_neighbors=10, backend="cpu").fit(X, y).top_features_


def multisurf(X, y, k):
    from fast_select import MultiSURF

    return lambda: MultiSURF(k, backend="cpu").fit(X, y).top_features_


def laplacian(X, y, k):
    from skfeature.function.similarity_based.lap_score import lap_score

    X = X.copy()  # It scales the rows in place.
    return lambda: lap_score(X, mode="index")[:k]


def boruta(X, y, k):
    from bankai_boruta import BankaiBoruta

    return lambda: np.flatnonzero(BankaiBoruta(random_state=0).fit(X, y).support_)


def forward(X, y, k):
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.naive_bayes import GaussianNB

    search = SequentialFeatureSelector(GaussianNB(), n_features_to_select=k, cv=5, n_jobs=N_THREADS)
    return lambda: search.fit(X, y).get_support(indices=True)


@lru_cache(maxsize=1)
def prepare(job, n_rows, n_columns, k, path):
    cells = np.fromfile(path, "<f8").reshape(int(n_columns) + 1, int(n_rows))
    return globals()[job](np.ascontiguousarray(cells[:-1].T), cells[-1].astype(np.int64), int(k))


if __name__ == "__main__":
    for line in sys.stdin:
        call = prepare(*line.rstrip("\n").split(" ", 4))
        print("ready", flush=True)
        start = time.perf_counter()
        picks = call()
        print("done", time.perf_counter() - start, *picks, flush=True)
