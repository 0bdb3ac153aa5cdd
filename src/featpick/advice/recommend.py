"""`recommend`: rank the methods for a table without running any."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import SIZES, USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures, measure_meta_features
from featpick.advice.paper import paper_rule
from featpick.advice.reasons import reasons, unfamiliar
from featpick.advice.recipes import BASELINE, Recipe, studied_sizes
from featpick.advice.recommendation import Advice, Recommendation, SimilarTable
from featpick.advice.runtime import Job, Workload, machine_pace
from featpick.advice.screened import outfitter
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_seed, as_unweighted
from featpick.errors import InputError
from featpick.execution import workers
from featpick.memory import capped
from featpick.models.blend import kind_of
from featpick.screening.prepare import prepare
from featpick.selectors.base import ColumnSelector, count_to_keep

METRICS = {"classification": "balanced_accuracy", "regression": "r2", "unsupervised": "reconstruction_r2"}

_N_SIMILAR = 5


def recommend(
    X: Any,
    y: Any = None,
    *,
    model: Any = "auto",
    k: float | None = None,
    size_weight: float | None = None,
    time_weight: float = 0.0,
    task: str | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    keep: Any = (),
    exclude: Any = (),
    screen: bool = True,
    independent: bool = False,
    memory: int | str | None = None,
    knowledge: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Recommendation:
    """Rank the methods by how they did on tables like this one. None of them is run.

    The order is by expected shortfall + ``size_weight`` log2(k) + ``time_weight`` log10(seconds). A
    shortfall is in points (hundredths) of balanced accuracy, of R², or of the table's variance rebuilt.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
    y : array, series, the name of a column, or None
    model : {"auto", "naive_bayes", "linear", "trees", "knn"} or estimator
        The model that will use the columns. "auto", or an estimator, weighs linear and tree models alike.
    k : int, float or None
        The columns to keep, or their share. By default about the root of their number.
    size_weight : float or None
        The points that you would give to halve the number of columns. Each method then takes the best of
        three sizes: the default, half that and double.
    time_weight : float
        The points that you would give for a tenfold speed.
    knowledge : path, Knowledge or None
        By default the file in ``FEATPICK_KNOWLEDGE``, or what is shipped.

    The other parameters are those of `select`.

    Returns
    -------
    Recommendation

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> advice = recommend(X, y, model="linear")
    >>> advice.paper_rule.method, advice.selector(k=3).fit_transform(X, y).shape
    ('cfs', (178, 3))
    """
    k = None if str(k) == "auto" else k
    _check_weights(k, size_weight, time_weight)
    given, seed = Knowledge.of(knowledge), as_seed(random_state)
    with workers(n_jobs), capped(memory):
        wishes = {"task": task, "keep": keep, "exclude": exclude, "screen": screen, "seed": seed}
        wishes["related"] = "none" if independent else "any"
        prepared = prepare(X, y, groups=groups, time=time, weights=sample_weight, **wishes)
        prepared.require_candidates()
        data = as_unweighted(prepared.candidates)
        kind, used = kind_of(model, data.task), given.covering(data.task)
        known, traits, rule = used.tasks[data.task], measure_meta_features(data), paper_rule(data, seed)
        count = None if k is None else min(data.n_columns, count_to_keep(k, prepared.data.n_columns))
        sizes = _sizes(data.n_columns, count, size_weight)
        sizes = {size: max(n_kept, prepared.n_fixed) for size, n_kept in sizes.items()}
        outfit = outfitter(prepared, screen, groups=groups, time=time, sample_weight=sample_weight)
        entries = _entries(used, data, traits, kind, sizes, lambda recipe: outfit(recipe.build(seed)))
        similar, strange = _similar(known, traits, kind), unfamiliar(known, traits, data.task)

    def cost(entry: Advice) -> float:
        return (
            entry.shortfall
            + (size_weight or 0) * math.log2(entry.k)
            + time_weight * math.log10(entry.seconds)
        )

    best_of_each: dict[str, Advice] = {}
    for entry in sorted(entries, key=cost):
        best_of_each.setdefault(entry.method, entry)
    borrowed = (
        [] if used is given else [f"Your study had too few {data.task} tables, so the shipped one advises."]
    )
    return Recommendation(
        tuple(best_of_each.values()),
        rule,
        similar,
        strange,
        data.task,
        model if isinstance(model, str) else type(model).__name__,
        METRICS[data.task],
        prepared.n_rows,
        prepared.data.n_columns,
        len(known.names),
        traits._asdict(),
        prepared.reasons,
        tuple(question.text for question in prepared.questions),
        (*prepared.notes, *borrowed),
    )


def _check_weights(k: Any, size_weight: Any, time_weight: Any) -> None:
    for name, weight in {"size_weight": size_weight or 0, "time_weight": time_weight}.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise InputError(f"{name} must be a number of points, 0 or more, not {weight!r}.")
    if k is not None and size_weight is not None:
        raise InputError("size_weight chooses the number of columns, so it cannot go with k.")


def _sizes(n_columns: int, k: int | None, size_weight: float | None) -> dict[str, int]:
    """Return the studied sizes to forecast from, each with the number of columns that it stands for."""
    sizes = studied_sizes(n_columns)
    if k is not None:
        return {min(("usual", "half", "double"), key=lambda size: abs(math.log(sizes[size] / k))): k}
    return {"usual": sizes["usual"]} if size_weight is None else sizes


def _entries(
    knowledge: Knowledge,
    data: Dataset,
    traits: MetaFeatures,
    kind: str,
    sizes: dict[str, int],
    build: Callable[[Recipe], ColumnSelector],
) -> list[Advice]:
    known = knowledge.tasks[data.task]
    places = [SIZES.index(size) for size in sizes]
    expected, (low, high) = known.forecast(traits, kind, places)
    why, slowness = reasons(known, traits, kind, data.task), machine_pace() / knowledge.pace
    entries = []
    for s, k in enumerate(sizes.values()):
        job = Job.of(Workload.of(data, k), traits)
        for r, recipe in enumerate(map(Recipe.named, known.recipes)):
            if recipe.name != BASELINE:
                time = max(1e-5, slowness * knowledge.tariffs[recipe.name].seconds(job))
                figures = k, float(expected[s, r]), (float(low[s, r]), float(high[s, r])), time
                method, options = recipe.method, recipe.options
                entries.append(Advice(method.key, method.title, options, *figures, why[r], build(recipe)))
    return entries


def _similar(known: MetaDataset, traits: MetaFeatures, kind: str) -> tuple[SimilarTable, ...]:
    distances, results = known.distances(traits), known.results(kind)[:, USUAL]
    by_family: dict[str, SimilarTable] = {}
    for i in np.argsort(distances, kind="stable"):
        its, best = (
            MetaFeatures(*known.traits[i]),
            Recipe.named(known.recipes[results[i].argmin()]).method.key,
        )
        table = SimilarTable(known.names[i], int(its.rows), int(its.columns), float(distances[i]), best)
        by_family.setdefault(known.families[i], table)
        if len(by_family) == _N_SIMILAR:
            break
    return tuple(by_family.values())
