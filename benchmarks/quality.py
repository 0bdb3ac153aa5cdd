"""How good are AutoSelector's subsets beside popular tools'? Run: python -m benchmarks.quality [PART...]

fixed       Every method keeps the root of the number of columns, held to 4..20. featpick runs twice: told
            the model, and blind, when one subset serves all three models.
auto        Each method chooses the size.
speed       One fit of featpick and of RFE on each table, one after the other.
raw         Nominal columns and missing values as they are, against the same table coded and filled.
regression, unlabelled
            Numeric targets, and none.
budget      Whether a time budget holds, on a generated table.

A table is cut to 1,500 rows and 1.5 million cells, and classes of fewer than 8 rows are left out. Methods
select on the training rows of five stratified folds. The score is the balanced accuracy, on the test rows, of
three scikit-learn models. Of each family of tables the widest is taken, if it has at least 15 columns and 60
rows and at most 16 classes. featpick's knowledge never includes the table's own family.
The peers "praznik ..." are featpick's criteria with praznik's bins, which make praznik's picks and need no R.
"""

import time
from functools import partial

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFE, SelectFromModel, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge, lars_path
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import featpick
from benchmarks import contest, folders
from benchmarks.contest import ALL_COLUMNS, OURS, Contest, best_first
from featpick.data.dataset import Dataset
from featpick.models.fitting import fit_and_predict
from featpick.validation.splits import Split

MODELS = ("naive_bayes", "linear", "trees")
MOST_ROWS, MOST_CELLS, SMALLEST_CLASS = 1500, 1_500_000, 8
BLIND = f"{OURS} blind"


def widest(tables):
    return folders.one_per_family(tables, lambda table: table.features)


def classification_tables(options):
    """They come in a fixed shuffled order, so that the first few are a fair sample."""

    def rule(tables):
        taken = widest(own for own in tables if own.features >= 15 and own.rows >= 60 and own.classes <= 16)
        return [taken[place] for place in np.random.default_rng(0).permutation(len(taken))]

    return folders.choose(options, ["classification"], rule)


def load(table):
    """Return a sample of the table as it is, the same as a complete matrix, and the target."""
    rng, frame = np.random.default_rng(0), table.read()
    frame = table.without_rare_classes(frame[rng.permutation(frame.height)[:MOST_ROWS]], SMALLEST_CLASS)
    X, y = table.split(frame)
    X = X[:, rng.permutation(X.width)[: MOST_CELLS // X.height].tolist()]
    return X, folders.as_matrix(X), y


def size_for(X):
    return int(np.clip(round(np.sqrt(X.shape[1])), 4, 20).clip(max=X.shape[1]))


def folds(y):
    return StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)


def classifier(model, n_classes):
    if model == "trees":
        return RandomForestClassifier(50, min_samples_leaf=2, class_weight="balanced", random_state=0)
    if model == "linear":
        return make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=300))
    even = np.full(n_classes, 1 / n_classes)
    return make_pipeline(StandardScaler(), GaussianNB(priors=even, var_smoothing=0.01))


def balanced_accuracy(X, y, model, columns, train, test):
    fitted = classifier(model, y.max() + 1).fit(X[np.ix_(train, columns)], y[train])
    return balanced_accuracy_score(y[test], fitted.predict(X[np.ix_(test, columns)]))


def auto_selector(table, X, y, k, **options):
    selector = featpick.AutoSelector(k, knowledge=table.fair_knowledge(), n_jobs=1, **options)
    return selector.fit(X, y).get_support(indices=True)


def forest(n_trees=100):
    return RandomForestClassifier(n_trees, random_state=0)


def eliminating(estimator, X, y, k):
    return RFE(estimator, n_features_to_select=k, step=0.2).fit(X, y).get_support(indices=True)


def as_praznik(criterion, X, y, k):
    return criterion(k, bins=10, binning="width", n_jobs=1).fit(X, y).get_support(indices=True)


def with_mrmrs(X, y, k):
    import mrmrs

    frame = pl.DataFrame(X, [str(j) for j in range(X.shape[1])], orient="row")
    return [int(pick.name) for pick in mrmrs.mrmr(frame, pl.Series(y), k, "classification")]


AT_FIXED_SIZE = {
    "F test": lambda X, y, k: best_first(f_classif(X, y)[0])[:k],
    "forest importance": lambda X, y, k: best_first(forest().fit(X, y).feature_importances_)[:k],
    "RFE forest": lambda X, y, k: eliminating(forest(50), X, y, k),
    "RFE logistic": lambda X, y, k: eliminating(LogisticRegression(max_iter=200), scale(X), y, k),
    "praznik CMIM": partial(as_praznik, featpick.CMIM),
    "praznik JMI": partial(as_praznik, featpick.JMI),
}
AT_FREE_SIZE = {
    ALL_COLUMNS: lambda X, y, k: range(X.shape[1]),
    "SelectFromModel forest": lambda X, y, k: SelectFromModel(forest()).fit(X, y).get_support(indices=True),
}


def against(peers, is_free, table):
    _, X, y = load(table)
    k = "auto" if is_free else size_for(X)
    ours = partial(auto_selector, table, scoring="balanced_accuracy", task="classification")

    def told(train):
        return {model: ours(X[train], y[train], k, model=model) for model in MODELS}

    def for_every_model(select):
        return lambda train: dict.fromkeys(MODELS, select(X[train], y[train], k))

    others = peers if is_free else {BLIND: ours} | peers
    methods = [(OURS, told), *((name, for_every_model(select)) for name, select in others.items())]
    return Contest(X.shape[1], folds(y), methods, partial(balanced_accuracy, X, y))


def fixed(options):
    peers = AT_FIXED_SIZE | dict.fromkeys(contest.installed("mrmrs"), with_mrmrs)
    rows = contest.hold(partial(against, peers, False), classification_tables(options), options)
    contest.show_lead(rows, by_case=True)
    contest.show_lead(rows, BLIND)


def auto(options):
    rows = contest.hold(partial(against, AT_FREE_SIZE, True), classification_tables(options), options)
    contest.show_lead(rows, rival=ALL_COLUMNS)


def speed(options):
    def measure(table):
        _, X, y = load(table)
        train = next(folds(y))[0]
        fits = {OURS: partial(auto_selector, table, model="trees"), "RFE": AT_FIXED_SIZE["RFE forest"]}
        fits[OURS](X[train][:100], y[train][:100], 2)  # Loads the compiled kernels.
        seconds = {}
        for name, fit in fits.items():
            started = time.process_time()
            fit(X[train], y[train], size_for(X))
            seconds[name] = time.process_time() - started
        yield seconds | {"ratio": seconds[OURS] / seconds["RFE"]}

    if tables := classification_tables(options):
        print("Medians of the processor's seconds:")
        contest.show(contest.for_each_table(measure, tables, options).drop("table").median(), 3)


def raw_contest(table):
    frame, X, y = load(table)

    def method(cells):
        choose = partial(auto_selector, table, k=size_for(X), scoring="balanced_accuracy", task=table.task)
        return lambda train: dict.fromkeys(("linear", "trees"), choose(cells[train], y[train]))

    def score(model, columns, train, test):
        data = Dataset.of(frame[:, columns], y, task=table.task)
        found = fit_and_predict(classifier(model, table.classes), data, Split(train, test))
        return balanced_accuracy_score(data.y[test], found.argmax(axis=1))

    return Contest(X.shape[1], folds(y), [(OURS, method(frame)), (f"{OURS} coded", method(X))], score)


def raw(options):
    def suits(own):
        return own.is_messy and 8 <= own.features <= 1000 and own.rows >= 60 and own.classes <= 16

    tables = folders.choose(options, ["classification"], lambda tables: widest(filter(suits, tables)))
    contest.hold(raw_contest, tables, options)


def lasso_order(X, y, k):
    is_in = lars_path(X, y, method="lasso", max_iter=10 * k)[2] != 0
    return np.argsort(np.where(is_in.any(axis=1), is_in.argmax(axis=1), np.inf), kind="stable")


def regression_contest(table):
    _, X, y = load(table)
    k, trees = size_for(X), RandomForestRegressor(30, min_samples_leaf=2, max_features=1 / 3, random_state=0)
    models = {"ridge": make_pipeline(StandardScaler(), Ridge()), "forest": trees}
    selects = {
        OURS: lambda X, y: auto_selector(table, X, y, k, task="regression"),
        "f_regression": lambda X, y: best_first(f_regression(X, y)[0])[:k],
        "lasso": lambda X, y: lasso_order(scale(X), y - y.mean(), k)[:k],
        "forest importance": lambda X, y: best_first(trees.fit(X, y).feature_importances_)[:k],
    }

    def method(select):
        return lambda train: dict.fromkeys(models, select(X[train], y[train]))

    def score(model, columns, train, test):
        fitted = models[model].fit(X[np.ix_(train, columns)], y[train])
        return r2_score(y[test], fitted.predict(X[np.ix_(test, columns)]))

    methods = [(name, method(select)) for name, select in selects.items()]
    return Contest(X.shape[1], KFold(3, shuffle=True, random_state=0).split(X), methods, score)


def regression(options):
    tables = folders.choose(
        options, ["regression"], lambda tables: widest(t for t in tables if t.features >= 8)
    )
    contest.hold(regression_contest, tables, options)


def unlabelled_contest(table):
    X = load(table)[1]
    k, Z, rng = size_for(X), scale(X), np.random.default_rng(0)
    selects = {
        OURS: lambda X: auto_selector(table, X, None, k),
        "variance": lambda X: best_first(X.var(axis=0))[:k],
        "PFA": lambda X: featpick.PFA(k).fit(X).get_support(indices=True),
        "random": lambda X: rng.permutation(X.shape[1])[:k],
    }

    def method(select):
        return lambda train: {"reconstruction": select(X[train])}

    def score(_, columns, train, test):
        rebuilt = Ridge().fit(Z[np.ix_(train, columns)], Z[train]).predict(Z[np.ix_(test, columns)])
        return r2_score(Z[test], rebuilt, multioutput="variance_weighted")

    methods = [(name, method(select)) for name, select in selects.items()]
    return Contest(X.shape[1], KFold(3, shuffle=True, random_state=0).split(X), methods, score)


def unlabelled(options):
    def rule(tables):
        return widest(own for own in tables if 15 <= own.features <= 500 and own.rows >= 60)

    contest.hold(unlabelled_contest, folders.choose(options, folders.SINGLE_TARGET, rule), options)


def budget(_):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3000))
    y = X[:, :5].sum(axis=1) + rng.normal(size=3000) > 0
    featpick.select(X[:300, :2100], y[:300])  # Loads the compiled kernels.
    started = time.perf_counter()
    result = featpick.select(X, y, time_budget=10)
    print(f"A 10 s budget on 3,000 x 3,000: {time.perf_counter() - started:.1f} s, {result!r}", *result.notes)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fixed, auto, speed, raw, regression, unlabelled, budget)}
    contest.run_parts(parts, contest.parser(__doc__, parts).parse_args())
