"""`recommend`: rank the methods for a table from what a study has learned."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

from featpick.advice.adviser import Adviser
from featpick.advice.knowledge import Knowledge
from featpick.advice.paper import paper_rule
from featpick.advice.ranking import best_of_each, forecasts, similar_tables, sizes_to_forecast
from featpick.advice.reasons import own_rule, unfamiliar
from featpick.advice.recipes import METRICS
from featpick.advice.recommendation import Recommendation
from featpick.advice.traits import measure_traits
from featpick.api.screened import outfitter
from featpick.api.steps import Options, Run
from featpick.data.naming import outcomes_of
from featpick.data.sampling import as_unweighted
from featpick.errors import InputError, Option
from featpick.findings import Caution
from featpick.models.registry import family_of, resembling
from featpick.search.costs import size_for_budget

_ALL_KEPT = Caution("Every usable column is kept, so the method makes no difference.")
_ON_COSTS = (
    "No single method weighs prices: an advised selector only passes over the columns that would break the "
    "budget. AutoSelector and select do weigh them."
)


def recommend(
    X: Any,
    y: Any = None,
    *,
    event: Any = None,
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
    costs: Any = None,
    max_cost: float | None = None,
    screen: bool = True,
    independent: bool = False,
    memory: int | str | None = None,
    knowledge: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Recommendation:
    """Rank the methods by how they did on tables like this one.

    It measures the table and tries five quick methods on a sample. The order is by
    ``shortfall + size_weight * log2(k) + time_weight * log10(seconds)``. The shortfall is the expected
    regret, in points (hundredths) of the task's metric.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        The table, as for `select`.
    y : array, str, list of str or None, default None
        The target, or the name of its column, as for `select`.
    event : array of shape (n_rows,), str or None, default None
        For survival, whether the event happened at the time ``y``.
    model : str or estimator, default "auto"
        The model that will use the columns: "linear", "boosted_trees", "trees", "naive_bayes" or "knn".
        "auto", or an estimator of no known kind, weighs linear and tree models alike.
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. By default it is about the square root of
        their number.
    size_weight : float or None, default None
        The points that you would give to halve the number of columns. Each method is then ranked at the best
        of several sizes. It cannot go with ``k``.
    time_weight : float, default 0.0
        The points that you would give for a method that is ten times as fast.
    task : {"classification", "regression", "unsupervised"} or None, default None
        By default it is inferred from the target.
    groups, time, sample_weight : array of shape (n_rows,), str or None, default None
        Each row's subject, place in time and weight, as for `select`.
    keep, exclude : sequence of str or int, default ()
        Columns that must be kept, and columns that must not.
    costs : mapping or None, default None
        The price of each column, as in `AutoSelector`.
    max_cost : float or None, default None
        The budget. The advice is for as many columns as it buys at their mean price.
    screen : bool, default True
        Set aside constants, copies, identifiers and leaks before the table is measured.
    independent : bool, default False
        Take the rows to be independent. By default screening looks for related rows.
    memory : int, str or None, default None
        The cap on memory, as in `AutoSelector`.
    knowledge : path, Knowledge or None, default None
        What a study has learned about the methods, as in `AutoSelector`.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.
    random_state : int or None, default 0
        Seeds the screening and the advised selectors.

    Returns
    -------
    Recommendation
        The methods, the most promising first, and the answer of the paper's rule.

    See Also
    --------
    compare : Run the methods, and score them on this table.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Oreski, Oreski and Klicek (2017). Effects of dataset characteristics on the performance of feature
    selection techniques. Applied Soft Computing.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featpick import recommend
    >>> X, y = load_wine(return_X_y=True)
    >>> advice = recommend(X, y, model="linear")
    >>> advice.paper_rule.method, advice.selector(k=3).fit_transform(X, y).shape
    ('cfs', (178, 3))
    """
    _check_weights(k, size_weight, time_weight)
    given = Knowledge.of(knowledge)
    wishes = {"task": task, "keep": keep, "exclude": exclude, "screen": screen, "independent": independent}
    wishes |= {"costs": costs, "max_cost": max_cost}
    with Run.start(Options(k, memory=memory, n_jobs=n_jobs, random_state=random_state, **wishes)) as run:
        prepared = run.prepare(X, outcomes_of(X, y, event), groups, time, sample_weight)
        prepared.require_candidates()
        data = as_unweighted(prepared.candidates)
        family, used = family_of(model, data), given.covering(data.task)
        kind = (resembling(family, data) or family).key
        traits, rule = measure_traits(data), paper_rule(data, run.seed)
        size = run.size(prepared) or (None if max_cost is None else size_for_budget(prepared.space))
        sizes = sizes_to_forecast(data.n_columns, size, size_weight)
        sizes = {size: max(n_kept, len(prepared.space.forced)) for size, n_kept in sizes.items()}
        outfit = outfitter(
            prepared, screen, independent, groups=groups, time=time, sample_weight=sample_weight
        )
        entries = forecasts(used, data, traits, kind, sizes, lambda recipe: outfit(recipe.build(run.seed)))
        first, *others = best_of_each(entries, size_weight or 0, time_weight)
        adviser = Adviser.of(used.tasks[data.task])
        point = adviser.point(traits, first.k)
        if adviser.beats_fixed(kind):
            first = replace(
                first, reasons=(*first.reasons, own_rule(adviser, point, kind, data.task, first.method))
            )
        similar, unlike = similar_tables(adviser, point, kind), unfamiliar(adviser, point, data.task)
    borrowed = (
        [] if used is given else [f"Your study had too few {data.task} tables, so the shipped one advises."]
    )
    return Recommendation(
        (first, *others),
        rule,
        similar,
        unlike,
        data.task,
        model if isinstance(model, str) else type(model).__name__,
        METRICS[data.task] or "reconstruction_r2",
        prepared.n_rows,
        prepared.data.n_columns,
        len(adviser.known.names),
        traits,
        prepared.reasons,
        tuple(question.text for question in prepared.questions),
        (
            *prepared.notes,
            *borrowed,
            *[_ON_COSTS] * (costs is not None),
            *[_ALL_KEPT] * (first.k >= data.n_columns),
        ),
    )


def _check_weights(k: Any, size_weight: Any, time_weight: Any) -> None:
    for name, weight in {"size_weight": size_weight or 0, "time_weight": time_weight}.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise InputError(Option(name), f" must be a number of points, 0 or more, not {weight!r}.")
    if k is not None and str(k) != "auto" and size_weight is not None:
        raise InputError(
            Option("size_weight"), " chooses the number of columns, so it cannot go with ", Option("k"), "."
        )
