"""How good are the subsets for survival and for several targets? Run: python -m benchmarks.outcomes [PART...]

survival   A ridge Cox model is scored by Harrell's C in five folds, twice over if there are under 1,000 rows.
several    A ridge model for each target is scored in three folds, by the mean ROC AUC of labels or the mean
           R² of numbers. An R² below 0 counts as 0.

Every method keeps 4, 8 and 16 columns of the training rows. scikit-survival and abess join the peers if they
are installed.
"""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV, lasso_path
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, RepeatedStratifiedKFold
from sklearn.preprocessing import scale

import featpick
from benchmarks import contest, folders
from benchmarks.contest import OURS, SIZES, Contest, at_each_size, best_first
from featpick.models.hazards import CoxRegression

COX_PENALTY = 10
MOST_ROWS_FOR_ABESS_COX = 1000  # It takes minutes on a few thousand.


def by_importance(importance):
    """Make a peer of a function that gives each design column an importance."""
    return lambda Z, y, owners: at_each_size(best_first(importance(Z, y), owners))


def by_entry(path):
    """Rank by how long a column stays on a penalty path, and then by its last coefficient."""
    return np.count_nonzero(path, axis=1) + np.abs(path[:, -1]) / 100


def cox_score_test(Z, y):
    """The score statistic of a Cox model of each column alone, with Breslow's treatment of ties."""
    latest_first = np.argsort(-y["time"])
    Z, y = Z[latest_first], y[latest_first]
    n_at_risk = np.searchsorted(-y["time"], -y["time"][y["event"]], side="right")
    mean, square = (np.cumsum(Z**power, axis=0)[n_at_risk - 1] / n_at_risk[:, None] for power in (1, 2))
    return np.sum(Z[y["event"]] - mean, axis=0) ** 2 / np.sum(square - mean**2, axis=0)


def coxnet(l1_ratio, Z, y):
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    lowest = 0.3 if Z.shape[1] > len(Z) else 0.03
    return by_entry(
        CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, n_alphas=40, alpha_min_ratio=lowest).fit(Z, y).coef_
    )


def with_abess(Z, y, owners):
    import abess

    if y.dtype.names:
        rows = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS_FOR_ABESS_COX]
        model, Z, y = abess.CoxPHSurvivalAnalysis, Z[rows], np.column_stack([y["time"], y["event"]])[rows]
    else:
        model, y = abess.MultiTaskRegression, scale(y)
    varies = np.ptp(Z, axis=0) > 0
    Z, owners = Z[:, varies], owners[varies]
    fits = {size: model(support_size=min(size, len(owners)), thread=1).fit(Z, y) for size in SIZES}
    return {size: set(owners[fit.coef_.reshape(len(owners), -1).any(axis=1)]) for size, fit in fits.items()}


def tamed(y):
    """Standardise the targets, and limit their outliers as those of the columns are."""
    return scale(y).clip(-folders.MOST_DEVIATIONS, folders.MOST_DEVIATIONS)


def multitask_lasso(Z, y):
    return by_entry(np.abs(lasso_path(Z, tamed(y), eps=0.1, alphas=25, tol=1e-3)[1]).sum(axis=0))


def forest_importance(Z, y):
    forest = RandomForestRegressor(50, max_depth=10, min_samples_leaf=3, max_features=0.2, random_state=0)
    return forest.fit(Z, tamed(y)).feature_importances_


def concordance(Z, y, train, test):
    risks, y = CoxRegression(COX_PENALTY).fit(Z[train], y[train]).predict(Z[test]), y[test]
    is_earlier = y["event"][:, None] & (y["time"][:, None] < y["time"])
    return 0.5 + 0.5 * np.sign(risks[:, None] - risks)[is_earlier].mean()


def mean_of_targets(Z, y, train, test):
    predicted = RidgeCV(np.logspace(0, 4, 5), alpha_per_target=True).fit(Z[train], y[train]).predict(Z[test])
    if np.isin(y, (0, 1)).all():
        pairs = zip(y[test].T, predicted.T, strict=True)
        return np.mean([roc_auc_score(labels, own) for labels, own in pairs if np.ptp(labels)])
    return r2_score(y[test], predicted, multioutput="raw_values").clip(0).mean()


def against(peers, table):
    X, y = table.split(table.read())
    if table.task == "survival":
        splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=2 if len(y) < 1000 else 1, random_state=0)
        splits, metric = splitter.split(y, y["event"]), concordance
    else:
        splits, metric = KFold(3, shuffle=True, random_state=0).split(y), mean_of_targets

    def ours(train):
        selector = partial(featpick.AutoSelector, model="linear", knowledge=table.fair_knowledge(), n_jobs=1)
        known = X[train]
        return {k: selector(min(k, X.width)).fit(known, y[train]).get_support(indices=True) for k in SIZES}

    def method(peer, train):
        Z, owners = folders.standardised(X, train)
        return peer(Z[train], y[train], owners)

    def score(_, columns, train, test):
        return metric(folders.standardised(X[:, columns], train)[0], y, train, test)

    methods = [(OURS, ours), *((name, partial(method, peer)) for name, peer in peers.items())]
    return Contest(X.width, splits, methods, score)


def survival(options):
    peers, found = {"score test": by_importance(cox_score_test)}, contest.installed("sksurv", "abess")
    if "sksurv" in found:
        peers |= {
            "lasso": by_importance(partial(coxnet, 1.0)),
            "elastic net": by_importance(partial(coxnet, 0.5)),
        }
    hold(peers | dict.fromkeys(found - {"sksurv"}, with_abess), options)


def several(options):
    peers = {
        "mean correlation": by_importance(lambda Z, y: np.sum((Z.T @ tamed(y)) ** 2, axis=1)),
        "multi-task lasso": by_importance(multitask_lasso),
        "forest importance": by_importance(forest_importance),
    }
    hold(peers | dict.fromkeys(contest.installed("abess"), with_abess), options)


def hold(peers, options):
    contest.show_lead(contest.hold(partial(against, peers), folders.choose(options, [options.part]), options))


if __name__ == "__main__":
    parts = {"survival": survival, "several": several}
    contest.run_parts(parts, contest.parser(__doc__, parts, ["arena"]).parse_args())
