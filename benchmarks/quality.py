"""How good are AutoSelector's subsets? Run: python -m benchmarks.quality PART...

Needs the reference corpus in FEATPICK_SHARED. The prior never knows the family of the table in hand.
"""

import argparse
import os
import runpy
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFE, f_regression
from sklearn.linear_model import Ridge, lars_path
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import featpick
from featpick.advice.knowledge import Knowledge
from featpick.data.dataset import Dataset
from featpick.models.fitting import fit_and_predict
from featpick.validation.splits import Split

MOST_ROWS = 1500


def corpus():
    return Path(os.environ["FEATPICK_SHARED"]) / "corpus"


@cache
def index():
    return pl.read_csv(corpus() / "index.csv", infer_schema_length=None)


@cache
def protocol():
    """The functions of the fixed protocol under which the peers' scores were measured."""
    return runpy.run_path(str(corpus().parent / "quality.py"))


def chooser(name, **options):
    knowledge = Knowledge.shipped().without_family(index().filter(name=name)["family"].item())

    def choose(X, y, k):
        selector = featpick.AutoSelector(**{"k": k, "knowledge": knowledge, "n_jobs": 1} | options)
        return selector.fit(X, y).get_support(indices=True)

    return choose


def size_for(X):
    return int(np.clip(round(np.sqrt(X.shape[1])), 4, 20))


def one_per_family(*conditions):
    return sorted(index().filter(*conditions).sort("features", "name").unique("family", keep="last")["name"])


def load(name):
    """Return a table as it is, as the complete coded matrix that the peers need, and its target."""
    table = pl.read_parquet(corpus() / "data" / f"{name}.parquet")
    table = table[np.random.default_rng(0).permutation(table.height)[:MOST_ROWS]]
    if table["target"].dtype == pl.String:
        table = table.filter(pl.len().over("target") >= 8).with_columns(pl.col("target").rank("dense") - 1)
    frame = table.select(c.name for c in table.drop("target") if c.drop_nulls().n_unique() > 1)
    X = frame.with_columns(pl.col(pl.String).rank("dense")).cast(pl.Float64).to_numpy()
    return frame, np.where(np.isnan(X), np.nanmedian(X, axis=0), X), table["target"].to_numpy()


def protocol_rows(name, models, size, blind):
    options = {"model": "auto" if blind else models[0], "scoring": "balanced_accuracy"}
    choose = chooser(name, **options | ({"k": "auto"} if size == "auto" else {}))
    rows = protocol()["measure"](*protocol()["load"](corpus(), name), choose, models)
    return [{"name": name, "method": "featpick", **row} for row in rows]


def against_peers(parallel, size="fixed", blind=False):
    models, peers = list(protocol()["MODELS"]), pl.read_csv(corpus() / "peers.csv")
    batches = [models] if blind else [[model] for model in models]
    names = protocol()["eligible"](corpus())
    found = parallel(delayed(protocol_rows)(name, batch, size, blind) for name in names for batch in batches)
    protocol()["summarise"](pl.DataFrame([row for rows in found for row in rows]), peers, size, blind)


def speed(_):
    """One fit each on the first fold's training rows, one after the other, on one thread."""
    seconds = []
    for name in protocol()["eligible"](corpus()):
        X, y = protocol()["load"](corpus(), name)
        train = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))[0]
        X, y, k, choose = X[train], y[train], size_for(X), chooser(name, model="trees")
        if not seconds:
            choose(X, y, k)
        marks = [time.perf_counter()]
        choose(X, y, k)
        marks.append(time.perf_counter())
        RFE(RandomForestClassifier(50), n_features_to_select=k, step=0.2).fit(X, y)
        seconds.append(np.diff([*marks, time.perf_counter()]))
    ours, theirs = np.array(seconds).T
    print(f"Median seconds: AutoSelector {np.median(ours):.3f}, RFE {np.median(theirs):.3f}")
    print(f"Median ratio {np.median(ours / theirs):.2f}")


def raw_scores(name):
    frame, X, y = load(name)
    choose, rows = chooser(name, scoring="balanced_accuracy", task="classification"), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        for method, table in (("as it is", frame), ("coded", X)):
            kept = choose(table[train], y[train], size_for(X))
            data = Dataset.of(frame[:, kept.tolist()], y, task="classification")
            for model in ("linear", "trees"):
                found = fit_and_predict(protocol()["downstream"](model, 0), data, Split(train, test))
                rows.append((name, method, 100 * balanced_accuracy_score(data.y[test], found.argmax(axis=1))))
    return rows


def regression_scores(name):
    _, X, y = load(name)
    k, rows, choose = size_for(X), [], chooser(name, task="regression")
    forest = RandomForestRegressor(30, min_samples_leaf=2, max_features=1 / 3, random_state=0)
    for train, test in KFold(3, shuffle=True, random_state=0).split(X):
        known, wanted = scale(X[train]), y[train] - y[train].mean()
        path = lars_path(known, wanted, method="lasso", max_iter=10 * k)[2] != 0
        subsets = {
            "featpick": choose(X[train], y[train], k),
            "f_regression": np.argsort(-f_regression(known, wanted)[0])[:k],
            "lasso": np.argsort(np.where(path.any(axis=1), path.argmax(axis=1), np.inf), kind="stable")[:k],
            "forest importance": np.argsort(-forest.fit(known, wanted).feature_importances_)[:k],
        }
        for method, kept in subsets.items():
            for model in (make_pipeline(StandardScaler(), Ridge()), forest):
                predicted = model.fit(X[train][:, np.sort(kept)], y[train]).predict(X[test][:, np.sort(kept)])
                rows.append((name, method, 100 * r2_score(y[test], predicted)))
    return rows


def unlabelled_scores(name):
    X = load(name)[1]
    k, rows, choose, standard = size_for(X), [], chooser(name), scale(X)
    for train, test in KFold(3, shuffle=True, random_state=0).split(X):
        subsets = {
            "featpick": choose(X[train], None, k),
            "variance": np.argsort(-X[train].var(axis=0))[:k],
            "PFA": featpick.PFA(k).fit(X[train]).get_support(indices=True),
            "random": np.random.default_rng(len(rows)).permutation(X.shape[1])[:k],
        }
        for method, kept in subsets.items():
            rebuilt = Ridge().fit(standard[train][:, kept], standard[train]).predict(standard[test][:, kept])
            rows.append(
                (name, method, 100 * r2_score(standard[test], rebuilt, multioutput="variance_weighted"))
            )
    return rows


def contest(parallel, scores, names):
    """Print each method's mean score, and how far the first method leads it."""

    def quietly(name):
        with warnings.catch_warnings(action="ignore"):
            return scores(name)

    rows = [row for rows in parallel(delayed(quietly)(name) for name in names) for row in rows]
    table = pl.DataFrame(rows, ["name", "method", "score"], orient="row")
    table = table.pivot("method", index="name", values="score", aggregate_function="mean").drop("name")
    print(f"{len(names)} tables")
    for column in table:
        lead = (table[:, 0] - column).to_numpy()
        error = lead.std() / len(lead) ** 0.5
        print(f"{column.name:20}{column.mean():7.2f}  lead {lead.mean():.2f} ± {error:.2f}")


def raw(parallel):
    messy = (pl.col("nominal_features") > 0) | (pl.col("missing_cells") > 0)
    sized = pl.col("features").is_between(8, 1000) & (pl.col("rows") >= 60) & (pl.col("classes") <= 16)
    contest(parallel, raw_scores, one_per_family(pl.col("task") == "classification", messy, sized))


def regression(parallel):
    contest(
        parallel, regression_scores, one_per_family(pl.col("task") == "regression", pl.col("features") >= 8)
    )


def unlabelled(parallel):
    contest(
        parallel,
        unlabelled_scores,
        one_per_family(pl.col("features").is_between(15, 500), pl.col("rows") >= 60),
    )


def budget(_):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3000))
    y = X[:, :5].sum(axis=1) + rng.normal(size=3000) > 0
    featpick.select(X[:300, :2100], y[:300])  # Loads the compiled kernels.
    started = time.perf_counter()
    result = featpick.select(X, y, time_budget=10)
    print(f"A 10 s budget on 3,000 x 3,000: {time.perf_counter() - started:.1f} s, {result!r}", *result.notes)


PARTS = {
    "fixed": against_peers,
    "blind": lambda parallel: against_peers(parallel, blind=True),
    "auto": lambda parallel: against_peers(parallel, size="auto"),
} | {part.__name__: part for part in (speed, raw, regression, unlabelled, budget)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    for part in args.parts:
        print(f"\n## {part}", flush=True)
        PARTS[part](Parallel(args.jobs))


if __name__ == "__main__":
    from benchmarks.quality import main as importable_main  # Workers must be able to import the functions.

    importable_main()
