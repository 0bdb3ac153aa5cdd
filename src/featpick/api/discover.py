"""`discover`: the columns that matter, at a stated false discovery rate."""

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from featpick.api.result import FORMAT, as_json
from featpick.arrays import Ints
from featpick.data.dataset import Dataset
from featpick.data.naming import outcomes_of
from featpick.data.outcomes import column_labels
from featpick.data.sampling import as_seed
from featpick.data.survival import Survival
from featpick.discovery.association import associations, effect_unit
from featpick.discovery.search import find_sets
from featpick.errors import InputError, Option
from featpick.execution import workers
from featpick.memory import capped
from featpick.phrases import listed
from featpick.prepare import Prepared, prepare
from featpick.rendering import Renderable
from featpick.stats.heavy_tails import on_robust_scale


@dataclass(frozen=True)
class Discovery:
    """The claim that at least one of some columns matters, given all the columns outside the set.

    Attributes
    ----------
    columns : tuple of str
        The columns, the likeliest first.
    probability : float
        The posterior probability that the claim is true.
    """

    columns: tuple[str, ...]
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Discoveries(Renderable):
    """The answer of `discover`: the sets of columns that matter, and a test of each column alone.

    Attributes
    ----------
    discoveries : tuple of Discovery
        Disjoint sets of interchangeable columns, the surest first.
    columns : polars.DataFrame
        A row for each candidate column, in the table's order, with its ``name``. ``effect``, its 95% interval
        from ``low`` to ``high``, ``p_value`` and ``q_value`` are for the column alone, given the covariates.
        ``contrast`` says what the effect compares. ``probability`` is that the column matters given all the
        others, and ``discovery`` is the place of its set in ``discoveries``.
    fdr : float
        The false discovery rate that was asked for.
    effect_unit : str
        What the effects measure.
    settled : bool
        Whether the sampler's chains agree. If not, a note says so.
    covariates : tuple of str
        The columns that were adjusted for.
    rows : int
        The number of rows that were analysed.
    task : str
        The task that was given or inferred.
    target : str or None
        The name of the target.
    set_aside : dict of str to str
        The reason for each column that was no candidate.
    questions : tuple of str
        What only you can settle, such as whether a very strong column is a leak.
    notes : tuple of str
        How the table was treated, and what was assumed.
    data : Dataset
        The screened table, for the charts.

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import discover
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> found = discover(X[:, :3], 2 * X[:, 1] + X[:, 3])
    >>> found.columns.sort("q_value")["name"][0], found.discoveries[0].columns
    ('x1', ('x1',))
    """

    discoveries: tuple[Discovery, ...]
    columns: pl.DataFrame
    fdr: float
    effect_unit: str
    settled: bool
    covariates: tuple[str, ...]
    rows: int
    task: str
    target: str | None
    set_aside: dict[str, str]
    questions: tuple[str, ...]
    notes: tuple[str, ...]
    data: Dataset = field(kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "data"}
        return {"format": FORMAT} | as_json(plain | {"columns": self.columns.to_dicts()})

    def __repr__(self) -> str:
        return f"Discoveries({[found.columns for found in self.discoveries]!r}, fdr={self.fdr})"


def discover(
    X: Any,
    y: Any,
    *,
    event: Any = None,
    fdr: float = 0.1,
    covariates: Any = (),
    groups: Any = None,
    time: Any = None,
    exclude: Any = (),
    task: str | None = None,
    independent: bool = False,
    screen: bool = True,
    memory: int | str | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Discoveries:
    """Find the columns that bear on the target given all the others, at a stated false discovery rate.

    Where the rows cannot tell similar columns apart, they are reported as one set. The rate rests on a
    Bayesian model, in which a few columns act through curves and through products of two. A discovery is not
    a cause.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        The table, as for `select`.
    y : array of shape (n_rows,) or str
        The target, or the name of its column. Several targets are refused.
    event : array of shape (n_rows,), str or None, default None
        For survival, whether the event happened at the time ``y``. A structured ``y`` serves too.
    fdr : float, default 0.1
        The share of the sets that may be expected to hold no column that matters.
    covariates : sequence of str or int, default ()
        Columns to adjust for, such as age or batch. They are in every model, and are never discovered.
    groups, time : array of shape (n_rows,), str or None, default None
        Each row's subject and its place in time, or the names of those columns.
    exclude : sequence of str or int, default ()
        Columns to leave out.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    independent : bool, default False
        Take the rows to be independent. By default, screening looks for subjects and for drift.
    screen : bool, default True
        Set aside identifiers, constants and leaks.
    memory : int, str or None, default None
        The cap on memory, as in `AutoSelector`.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core. The answer does not depend on it.
    random_state : int or None, default 0
        Seeds the sampler.

    Returns
    -------
    Discoveries
        The sets, and each column's effect, p-value and q-value.

    See Also
    --------
    select : Choose columns for prediction.

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import discover
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 20))
    >>> found = discover(X, X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=300))
    >>> sorted(each.columns for each in found.discoveries)
    [('x0',), ('x1',), ('x2',)]
    """
    if not isinstance(fdr, Real) or not 0 < float(fdr) < 1:
        raise InputError(Option("fdr"), f" must be a number between 0 and 1, such as 0.1, not {fdr!r}.")
    if y is None or task == "unsupervised":
        raise InputError("There is nothing to discover without a target.")
    y, seed = outcomes_of(X, y, event), as_seed(random_state)
    targets = column_labels(y)[0]
    if len(targets) > 1:
        raise InputError(f"discover takes one target at a time, but was given {listed(targets)}.")
    with workers(n_jobs), capped(memory):
        prepared = prepare(
            X,
            y,
            task=task,
            groups=groups,
            time=time,
            covariates=covariates,
            exclude=exclude,
            screen=screen,
            related="none" if independent else "any",
            seed=seed,
        )
        prepared.require_candidates()
        given, free = np.array(prepared.space.forced, np.intp), _candidates(prepared)
        if not len(free):
            raise InputError("Every usable column is a covariate, so there is nothing to discover.")
        candidates = on_robust_scale(prepared.data.take(columns=np.append(given, free)))
        given, free = np.split(np.arange(candidates.n_columns), [len(given)])
        found = find_sets(candidates, free, given, float(fdr), seed)
        columns = associations(candidates, free, given)
    p_values = columns["p_value"].fill_null(1).to_numpy()
    sets = sorted(found.sets, key=lambda each: (-round(each.probability, 2), p_values[each.members[0]]))
    names, places = (
        columns["name"].to_list(),
        {j: s for s, each in enumerate(sets) for j in each.members},
    )
    tested = set(names)
    return Discoveries(
        tuple(Discovery(tuple(names[j] for j in each.members), each.probability) for each in sets),
        columns.with_columns(
            pl.Series("probability", found.probabilities),
            pl.Series("discovery", [places.get(j) for j in range(len(names))], pl.Int64),
        ),
        float(fdr),
        effect_unit(candidates),
        found.settled,
        candidates.names[: len(given)],
        candidates.n_rows,
        candidates.task,
        next(iter(targets), None),
        {name: reason for name, reason in prepared.reasons.items() if name not in tested},
        tuple(question.text for question in prepared.questions),
        (*prepared.notes, *_notes(prepared, candidates), *found.notes),
        data=candidates,
    )


def _candidates(prepared: Prepared) -> Ints:
    """A copy stays: it may be the one that matters, so it belongs in its original's set."""
    free = set(prepared.space.free.tolist())
    copies = [j for j, finding in prepared.set_aside.items() if finding.facts.get("twin_column") in free]
    return np.array(sorted([*free, *copies]), np.intp)


def _notes(prepared: Prepared, data: Dataset) -> list[str]:
    notes = []
    if data.n_rows < prepared.n_rows:
        notes.append(f"The discoveries rest on a sample of {data.n_rows:,} rows.")
    if data.target.scale != "original":
        scale = "logarithm is" if data.target.scale == "log" else "ranks are"
        notes.append(f"The target has heavy tails, so its {scale} analysed.")
    if isinstance(data.target, Survival):
        notes.append(
            "Survival is analysed through Gehan's scores, so a positive effect means an earlier event. The "
            "sets assume that no column governs the censoring."
        )
    if data.groups is not None:
        notes.append(f"Sets and p-values allow for {len(np.unique(data.groups)):,} groups of related rows.")
    if data.time is not None:
        notes.append("Sets and p-values allow for the resemblance of rows that are near in time.")
    return notes
