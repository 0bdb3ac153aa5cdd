"""How good are the subsets for boosted trees? Run: python -m benchmarks.boosted [PART...]

fixed   Every method keeps 4, 8 and 16 columns. The peers rank or eliminate by LightGBM's gain or SHAP values.
free    Each method chooses the size, featpick under several seeds.

It needs lightgbm. Methods select on two thirds of the rows, and LightGBM with its defaults is scored
on the rest: by ROC AUC for two classes, balanced accuracy for more, or R², which counts as 0 if it is lower.
Classes of fewer than 20 rows are left out. Of each family of tables the longest is taken, if it has at least
1,900 rows and 25 columns, and at most 8 classes and 3.5 million cells.
"""

from functools import partial

import numpy as np
import polars as pl
import polars.selectors as cs
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedShuffleSplit

import featpick
from benchmarks import contest, folders
from benchmarks.contest import ALL_COLUMNS, OURS, SIZES, Contest, at_each_size, best_first

SMALLEST_CLASS, MOST_EXPLAINED_ROWS = 20, 300
FREE = "free"


class Boosting:
    """A table, and LightGBM on any of its rows and columns."""

    def __init__(self, table):
        X, self.y = table.split(table.without_rare_classes(table.read(), SMALLEST_CLASS))
        self.table, self.columns = table, list(range(X.width))
        self.n_classes = self.y.max() + 1 if table.classes else 0
        self.X = X.with_columns(cs.numeric().cast(pl.Float64)).to_pandas()
        self.X = self.X.astype(dict.fromkeys(X.select(cs.string()).columns, "category"))

    def contest(self, methods):
        splitter = (StratifiedShuffleSplit if self.n_classes else ShuffleSplit)(
            1, test_size=1 / 3, random_state=0
        )
        return Contest(
            len(self.columns), splitter.split(self.y, self.y), methods, lambda _, *on: self.score(*on)
        )

    def cells(self, rows, columns):
        """LightGBM refuses some characters in names, so it gets none."""
        return self.X.iloc[rows, columns].set_axis(range(len(columns)), axis=1)

    def fit(self, columns, rows):
        import lightgbm

        options = {"importance_type": "gain", "n_jobs": 1, "random_state": 0, "verbose": -1}
        if self.n_classes:
            model = lightgbm.LGBMClassifier(
                class_weight="balanced" if self.n_classes > 2 else None, **options
            )
        else:
            model = lightgbm.LGBMRegressor(**options)
        return model.fit(self.cells(rows, columns), self.y[rows])

    def score(self, columns, train, test, model=None):
        model, X, y = model or self.fit(columns, train), self.cells(test, columns), self.y[test]
        if self.n_classes == 2:
            return roc_auc_score(y, model.predict_proba(X)[:, 1])
        return max(0, (balanced_accuracy_score if self.n_classes else r2_score)(y, model.predict(X)))

    def gain(self, columns, rows):
        return self.fit(columns, rows).feature_importances_

    def shap(self, columns, rows):
        """Return the mean absolute SHAP values on rows that the model has not seen."""
        is_held = np.random.default_rng(0).permutation(len(rows)) < min(MOST_EXPLAINED_ROWS, len(rows) // 5)
        values = self.fit(columns, rows[~is_held]).predict(
            self.cells(rows[is_held], columns), pred_contrib=True
        )
        # Each class has a value for each column, and one for the intercept.
        return np.abs(values).reshape(-1, len(columns) + 1)[:, :-1].mean(axis=0)

    def auto_selector(self, train, k, seed=0):
        options = {"task": self.table.task, "knowledge": self.table.fair_knowledge(), "random_state": seed}
        selector = featpick.AutoSelector(k, model="boosted_trees", n_jobs=1, **options)
        return selector.fit(self.X.iloc[train], self.y[train]).get_support(indices=True)

    def eliminate(self, importance, train):
        columns, subsets = self.columns, {}
        for size in sorted(SIZES, reverse=True):
            while len(columns) > size:
                columns = survivors(columns, importance(columns, train), size)
            subsets[size] = columns
        return subsets

    def path(self, rows):
        """Yield ever fewer columns, eliminated by gain, each time with their model."""
        columns = self.columns
        while columns:
            yield columns, (model := self.fit(columns, rows))
            columns = survivors(columns, model.feature_importances_)

    def eliminate_with_folds(self, train):
        """Keep the fewest columns that score within half a point of the best size, in three folds."""
        curves = [
            [self.score(columns, None, train[test], model) for columns, model in self.path(train[known])]
            for known, test in KFold(3, shuffle=True, random_state=0).split(train)
        ]
        curve = np.mean(curves, axis=0)
        subsets = [columns for columns, _ in self.path(train)]
        return {FREE: subsets[np.flatnonzero(curve >= curve.max() - 0.005)[-1]]}


def survivors(columns, importance, fewest=0):
    """A step drops half of the columns while there are over 100, and then a fifth."""
    n_left = len(columns) // 2 if len(columns) > 100 else 4 * len(columns) // 5
    return sorted(columns[place] for place in best_first(importance)[: max(n_left, fewest)])


def at_fixed_sizes(table):
    on = Boosting(table)
    methods = {
        OURS: lambda train: {k: on.auto_selector(train, min(k, len(on.columns))) for k in SIZES},
        "gain": lambda train: at_each_size(best_first(on.gain(on.columns, train))),
        "RFE gain": partial(on.eliminate, on.gain),
        "RFE SHAP": partial(on.eliminate, on.shap),
    }
    return on.contest(list(methods.items()))


def at_free_size(n_seeds, table):
    on = Boosting(table)

    def ours(seed, train):
        return {FREE: on.auto_selector(train, "auto", seed)}

    peers = [(ALL_COLUMNS, lambda _: {FREE: on.columns}), ("RFECV gain", on.eliminate_with_folds)]
    return on.contest([*((OURS, partial(ours, seed)) for seed in range(n_seeds)), *peers])


def long_tables(options):
    def suits(own):
        return (
            own.rows >= 1900 and own.features >= 25 and own.classes <= 8 and own.rows * own.features <= 3.5e6
        )

    def rule(tables):
        return folders.one_per_family(filter(suits, tables), lambda table: table.rows)

    return folders.choose(options, folders.SINGLE_TARGET, rule)


def fixed(options):
    contest.show_lead(contest.hold(at_fixed_sizes, long_tables(options), options))


def free(options):
    rows = contest.hold(partial(at_free_size, options.seeds), long_tables(options), options)
    contest.show_lead(rows, rival=ALL_COLUMNS)
    if rows.height and options.seeds > 1 and contest.is_wanted(OURS, options):
        ratios = rows.filter(method=OURS).group_by("table").agg(pl.max("kept") / pl.min("kept"))["kept"]
        print(f"The largest size over the smallest, as a geometric mean: {np.exp(ratios.log().mean()):.2f}")


if __name__ == "__main__":
    parts = {"fixed": fixed, "free": free}
    parser = contest.parser(__doc__, parts, ("corpus", "arena"))
    parser.add_argument("--seeds", type=int, default=3, help="featpick's seeds at free size")
    options = parser.parse_args()
    if len(contest.installed("lightgbm", "pandas", "pyarrow")) < 3:
        raise SystemExit("This benchmark needs lightgbm, pandas and pyarrow.")
    contest.run_parts(parts, options)
