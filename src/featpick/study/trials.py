"""The experiments of the two papers, on one table each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from featpick.advice.recipes import studied_sizes
from featpick.arrays import Ints
from featpick.data.dataset import Dataset
from featpick.data.shape import VERY_SKEWED, column_shape
from featpick.measures.columns import symmetrical_uncertainty
from featpick.measures.mvs import correlation_structure
from featpick.measures.profile import profile_of
from featpick.measures.spectrum import k_index_figures
from featpick.models.estimator import Estimator
from featpick.models.naive_bayes import NaiveBayes
from featpick.selectors.base import count_to_keep
from featpick.selectors.registry import lookup
from featpick.selectors.voting import Voting
from featpick.stats.design import design
from featpick.study.corpus import Source, sample
from featpick.study.scores import Evaluator, Row
from featpick.study.settings import Settings
from featpick.study.tasks import without_target
from featpick.study.timings import timed
from featpick.validation.guard import foreign_code
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Splitter

CHARACTERISTICS = ("n_features", "n_rows", "log_dsr", "mean_correlation", "normality", "sdr", "feature_noise")
SELECTORS = ("relieff", "info_gain", "gain_ratio", "linear_forward", "voting")
LOW_SU = 0.1

_PAPER_RUNS = 25
_MOST_CLUSTERED_COLUMNS = 100


def goswami_trial(source: Source, settings: Settings) -> Iterator[Row]:
    """Yield the first paper's measurements, each row marked with its ``kind``. Nothing is screened."""
    whole, named = source.dataset(), source.goswami_name is not None
    if whole.task != "classification":
        return
    structure = correlation_structure(whole, settings.seed)
    yield {
        "kind": "structure",
        "goswami_name": source.goswami_name,
        "columns": whole.n_columns,
        "counts": structure.counts.tolist(),
        "mvs": structure.mvs,
        "group": structure.group,
        "k_index": k_index_figures(whole, settings.seed)[0].value if named else None,
    }
    yield from _skewness(whole)
    data = _capped(whole, settings, all_columns=named)
    yield from _naive_bayes(data, settings, _PAPER_RUNS // settings.n_folds if named else 1)
    if named or data.n_columns <= _MOST_CLUSTERED_COLUMNS:
        yield from _clustering(data, settings.seed)


def _capped(data: Dataset, settings: Settings, all_columns: bool = False) -> Dataset:
    rows = sample(data.n_rows, settings.most_rows, settings.seed)
    width = data.n_columns if all_columns else min(settings.most_columns, settings.most_cells // len(rows))
    return data.take(rows, sample(data.n_columns, width, settings.seed))


def _skewness(data: Dataset) -> Iterator[Row]:
    shape, su = column_shape(data), symmetrical_uncertainty(data)
    skewed, mild = np.abs(shape.skewness) >= VERY_SKEWED, np.abs(shape.skewness) < VERY_SKEWED
    if not skewed.any():
        return
    yield {
        "kind": "skewness",
        "n_skewed": int(skewed.sum()),
        "skewed_low_su": float(np.mean(su[skewed] <= LOW_SU)),
        "others_low_su": float(np.mean(su[mild] <= LOW_SU)) if mild.any() else None,
        "best_is_skewed": bool(skewed[np.nan_to_num(su).argmax()]),
    }
    worst = np.argsort(-np.nan_to_num(np.abs(shape.skewness)), kind="stable")[: min(20, skewed.sum())]
    for j in worst:
        figures = {"skewness": shape.skewness[j], "entropy": shape.entropy[j], "su": su[j]}
        yield {"kind": "column", "column": data.names[j], **figures}


def _naive_bayes(data: Dataset, settings: Settings, n_repeats: int) -> Iterator[Row]:
    problem = Problem.of(data, Metric.of("accuracy", data), Splitter(settings.seed))
    splits = problem.splitter.split(data, settings.n_folds, n_repeats)
    subsets, seconds = zip(*(_paper_subsets(data.take(rows=split.train)) for split in splits), strict=True)
    evaluator = Evaluator(NaiveBayes(problem, splits))
    for method in subsets[0]:
        chosen = [by_method[method] for by_method in subsets]
        yield {
            "kind": "bayes",
            "method": method,
            "score": evaluator(chosen)[0],
            "k": float(np.mean([len(subset) for subset in chosen])),
            "seconds": float(np.median([each[method] for each in seconds])) if method in seconds[0] else None,
        }


def _paper_subsets(data: Dataset) -> tuple[dict[str, Ints], dict[str, float]]:
    cfs, cfs_seconds = timed(lookup("cfs")(), data)
    gains, gain_seconds = timed(lookup("info_gain")(), data)
    order, columns = gains.order, np.arange(data.n_columns)
    subsets = {"all": columns, "cfs": cfs.kept, "top_as_cfs": order[: cfs.size]}
    subsets |= {f"top_{share}": order[: count_to_keep(share / 100, len(order))] for share in (25, 50, 75)}
    subsets["cfs_then_rank"] = order[np.isin(order, cfs.kept)][: count_to_keep(0.5, cfs.size)]
    subsets["top_as_cfs_then_rank"] = order[: len(subsets["cfs_then_rank"])]
    mild = np.sort(lookup("skewness_filter")().rank(data).kept)
    subsets["mild"] = mild
    subsets["mild_top_25"] = order[np.isin(order, mild)][: len(subsets["top_25"])]
    subsets["mild_cfs"] = cfs.kept
    if len(mild) < len(columns):
        subsets["mild_cfs"] = mild[lookup("cfs")().rank(data.take(columns=mild)).kept]
    return subsets, {"cfs": cfs_seconds, "top_25": gain_seconds}


def _clustering(data: Dataset, seed: int) -> Iterator[Row]:
    """The purity of k-means, with a cluster for each class, on each method's half of the columns."""
    from sklearn.cluster import KMeans

    unlabelled, standardised = without_target(data), design(data)
    for method in ("entropy", "pfa", "feature_similarity"):
        kept = lookup(method)(0.5).rank(unlabelled).kept
        with foreign_code(), threadpool_limits(1, "openmp"):
            means = KMeans(len(np.unique(data.y)), n_init=5, random_state=seed)
            clusters = means.fit_predict(standardised.matrix[standardised.columns_of(kept)].T)
        pure = sum(np.bincount(data.y[clusters == cluster]).max() for cluster in np.unique(clusters))
        yield {"kind": "clustering", "method": method, "score": 100 * pure / data.n_rows}


def oreski_trial(source: Source, settings: Settings) -> Iterator[Row]:
    """Yield a two-class table's characteristics beside each selector's accuracy under each classifier."""
    whole = source.dataset()
    if whole.n_classes != 2:
        return
    data = _capped(whole, settings)
    profile = profile_of(data, random_state=settings.seed)
    characteristics = {key: getattr(profile, key) for key in CHARACTERISTICS}
    problem = Problem.of(data, Metric.of("accuracy", data), Splitter(settings.seed))
    splits, k = problem.splitter.split(data, settings.n_folds), studied_sizes(data.n_columns)["usual"]
    evaluators = {
        name: Evaluator(Estimator(problem, splits, model=model)) for name, model in _classifiers().items()
    }
    for method in SELECTORS:
        selector = Voting(k, voters=SELECTORS[:-1]) if method == "voting" else lookup(method)(k)
        rankings, seconds = zip(
            *(timed(selector, data.take(rows=split.train)) for split in splits), strict=True
        )
        for model, evaluator in evaluators.items():
            score = evaluator([ranking.kept for ranking in rankings])[0]
            cell = {"method": method, "model": model, "score": score, "seconds": float(np.median(seconds))}
            yield characteristics | cell


def _classifiers() -> dict[str, Any]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    network = MLPClassifier((8,), alpha=1, solver="lbfgs", max_iter=50, random_state=0)
    discriminant = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01)
    return {
        "neural network": make_pipeline(StandardScaler(), network),
        "discriminant analysis": make_pipeline(StandardScaler(), discriminant),
        "decision tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
    }
