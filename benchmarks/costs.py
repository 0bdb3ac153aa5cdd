"""How good is the subset within a budget? Run: python -m benchmarks.costs

Prices are log-normal, and the budget is a third of their sum.
"""

import time
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

import featpick
from benchmarks import folders
from featpick.validation.metrics import area_under_roc

MOST_ROWS, N_TABLES, N_DRAWS = 1500, 10, 3


def tables(options, narrow):
    """Yield one table of each of ten families, taken at even steps through the alphabet."""
    fewest, most = (8, 12) if narrow else (20, 120)

    def suits(own):
        return (
            own.rows >= 500 and own.classes <= 6 and fewest <= own.features <= most and not own.is_synthetic
        )

    def rule(tables):
        taken = folders.one_per_family(filter(suits, tables))
        places = np.linspace(0, len(taken) - 1, min(N_TABLES, len(taken))).astype(int)
        return [taken[place] for place in places]

    for table in folders.choose(options, folders.SINGLE_TARGET, rule):
        if narrow and table.features > most:
            print(f"{table.name} has too many columns for an exhaustive search.")
            continue
        frame, (target,) = table.read().to_pandas(), table.targets
        frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0)
        if table.classes:
            frame = frame[frame[target].map(frame[target].value_counts()) >= 15]
        y = frame.pop(target)
        yield (
            table.name,
            frame,
            pd.factorize(y)[0] if table.classes else y.to_numpy(float),
            bool(table.classes),
        )


class Judge:
    """Scores subsets of a table in points: ROC AUC for two classes, balanced accuracy for more, or R²."""

    def __init__(self, X, y, is_classes, kind):
        blocks = [own if own.dtype.kind in "iuf" else pd.get_dummies(own) for _, own in X.items()]
        blocks = [np.asarray(block, float).reshape(len(X), -1) for block in blocks]
        cells = np.hstack(blocks)
        self.cells = np.nan_to_num((cells - np.nanmean(cells, 0)) / np.nanstd(cells, 0)).clip(-8, 8)
        self.owners = np.repeat(np.arange(X.shape[1]), [block.shape[1] for block in blocks])
        self.y, self.is_classes, self.kind = y, is_classes, kind

    def splits(self, rows, n_folds):
        splitter = (StratifiedKFold if self.is_classes else KFold)(n_folds, shuffle=True, random_state=0)
        return [(rows[train], rows[test]) for train, test in splitter.split(rows, self.y[rows])]

    def fit(self, cells, y, kind):
        if kind == "linear":
            model = LogisticRegression(class_weight="balanced") if self.is_classes else Ridge()
        elif self.is_classes:
            model = RandomForestClassifier(60, min_samples_leaf=2, class_weight="balanced", random_state=0)
        else:
            model = RandomForestRegressor(60, min_samples_leaf=2, max_features=1 / 3, random_state=0)
        return model.fit(cells, y)

    def score(self, subset, train, test):
        cells, y = self.cells[:, np.isin(self.owners, subset)], self.y[test]
        model = self.fit(cells[train], self.y[train], self.kind)
        if not self.is_classes:
            return 100 * max(0, r2_score(y, model.predict(cells[test])))
        if len(model.classes_) == 2:
            return 100 * area_under_roc(y == 1, model.predict_proba(cells[test])[:, 1], np.ones(len(y)))
        return 100 * balanced_accuracy_score(y, model.predict(cells[test]))

    def exhaustive(self, prices, budget, train):
        """Return the affordable subset with the best score in five folds of the training rows."""
        subsets = (own for k in range(1, len(prices)) for own in combinations(range(len(prices)), k))
        affordable, splits = (
            [own for own in subsets if prices[list(own)].sum() <= budget],
            self.splits(train, 5),
        )
        return max(affordable, key=lambda own: sum(self.score(own, *split) for split in splits))

    def by_importance(self, prices, budget, train, kind):
        """Buy columns by a model's importance for their price, passing over those that do not fit."""
        model = self.fit(self.cells[train], self.y[train], kind)
        own = (
            np.abs(np.atleast_2d(model.coef_)).mean(axis=0)
            if kind == "linear"
            else model.feature_importances_
        )
        subset = []
        for j in np.argsort(-np.bincount(self.owners, own) / prices):
            subset += [j] * bool(prices[[*subset, j]].sum() <= budget)
        return subset


def measure(name, X, y, is_classes, kind, narrow, share):
    judge, task = Judge(X, y, is_classes, kind), "classification" if is_classes else "regression"
    for draw, (train, test) in enumerate(judge.splits(np.arange(len(y)), N_DRAWS)):
        prices = np.random.default_rng([draw, len(name), X.shape[1]]).lognormal(size=X.shape[1])
        budget, started = share * prices.sum(), time.process_time()
        options = {
            "costs": dict(zip(X, prices, strict=True)),
            "max_cost": budget,
            "model": kind,
            "task": task,
        }
        selector = featpick.AutoSelector(screen=False, n_jobs=1, **options).fit(X.iloc[train], y[train])
        seconds, subsets = time.process_time() - started, {"featpick": selector.get_support(indices=True)}
        assert prices[subsets["featpick"]].sum() <= budget
        if narrow:
            subsets["exhaustive"] = judge.exhaustive(prices, budget, train)
        else:
            subsets["all columns"] = range(len(prices))
            subsets["forest per price"] = judge.by_importance(prices, budget, train, "trees")
            subsets["slope per price"] = judge.by_importance(prices, budget, train, "linear")
        scores = {method: judge.score(subset, train, test) for method, subset in subsets.items()}
        yield {"table": name, "seconds": seconds} | scores


def main():
    parser = folders.parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["narrow", "wide", "wide_trees"])
    parser.add_argument("--share", type=float, default=1 / 3, help="the budget, as a share of all prices")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in args.parts:
        narrow, kind = part == "narrow", "trees" if part.endswith("trees") else "linear"
        with threadpool_limits(1), config_context(assume_finite=False, skip_parameter_validation=True):
            rows = [
                row for table in tables(args, narrow) for row in measure(*table, kind, narrow, args.share)
            ]
        if not rows:
            continue
        means = pd.DataFrame(rows).groupby("table").mean()
        means.loc["mean"] = means.mean()
        print(f"\n{part}\n{means.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
