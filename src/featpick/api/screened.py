"""One method behind the screening that its advice assumed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from featpick.api.steps import Options, Run
from featpick.data.column import as_array
from featpick.data.naming import outcomes_of
from featpick.data.outcomes import target_names
from featpick.data.sources import DenseSource
from featpick.data.space import put_first
from featpick.data.table import column_names, is_lazy, is_named_sparse
from featpick.errors import InputError
from featpick.findings import Finding
from featpick.prepare import Prepared
from featpick.selectors.base import ColumnSelector, Selector, count_to_keep


class Screened(ColumnSelector):
    """Screen the training rows, and run one method on the columns that pass.

    Parameters
    ----------
    selector : Selector
    k, keep, task, screen, independent, costs, max_cost
        As for `AutoSelector`, except that ``k=None`` is the method's own stop. No column of ``keep`` is
        given up to meet ``k``.
    barred : sequence of str
        The columns that the advice set aside. Screening alone would not do: in a shuffled sample of the
        rows, a row counter looks like any number.
    names : sequence of str
        The columns of the advised table. Where a table as wide has other names or none, ``keep`` and
        ``barred`` apply by position.
    roles : dict or None
        Which of ``groups``, ``time`` and ``sample_weight`` the advice was given, each with the name of its
        column, or None for an array. `fit` does not run without them.

    Attributes
    ----------
    order_, scores_ : ndarray of shape (n_features_in_,)
        Columns that were set aside come last, and score NaN.
    set_aside_ : dict of str to str
    target_ : str, tuple of str or None
        The name of the target's column, if it was given so.

    Examples
    --------
    >>> from featpick import FTest
    >>> y = np.arange(100) % 2
    >>> X = np.random.default_rng(0).normal(size=(100, 3)) + np.outer(y, [0, 1, 0])
    >>> selector = Screened(FTest(), k=1).fit(np.column_stack([X, y]), y)
    >>> selector.get_support(indices=True), selector.set_aside_
    (array([1]), {'x3': 'copy of the target'})
    """

    def __init__(
        self,
        selector: Selector,
        k: float | None = None,
        *,
        keep: Sequence[str | int] = (),
        task: str | None = None,
        screen: bool = True,
        independent: bool = False,
        barred: Sequence[str] = (),
        names: Sequence[str] = (),
        roles: Mapping[str, str | None] | None = None,
        costs: Any = None,
        max_cost: float | None = None,
    ) -> None:
        self.selector = selector
        self.k = k
        self.keep = keep
        self.task = task
        self.screen = screen
        self.independent = independent
        self.barred = barred
        self.names = names
        self.roles = roles
        self.costs = costs
        self.max_cost = max_cost

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        *,
        event: Any = None,
    ) -> Self:
        """Choose columns of ``X``. Each further argument is an array, or the name of a column of ``X``."""
        targets = target_names(y := outcomes_of(X, y, event))
        is_named = is_lazy(X) or nw.dependencies.is_into_dataframe(X) or is_named_sparse(X)
        own = [name for name in column_names(X) if name not in targets] if is_named else []
        renamed = self._renaming(X, own)
        keep = [renamed.get(str(column), column) for column in self.keep]
        wishes: dict[str, Any] = {"task": self.task, "screen": self.screen, "independent": self.independent}
        if self.costs is not None:
            costs = {renamed.get(name, name): price for name, price in self.costs.items()}
            # The columns without a price are those that the advice set aside.
            wishes |= {"costs": {"*": 0} | costs, "max_cost": self.max_cost}
        roles = {"groups": groups, "time": time, "sample_weight": sample_weight}
        with Run.start(
            Options(None, method=self.selector, keep=keep, n_jobs=self.selector.n_jobs, **wishes)
        ) as run:
            prepared = run.prepare(X, y, *(self._role(role, given, own) for role, given in roles.items()))
            prepared = _without(prepared, {renamed.get(name, name) for name in self.barred})
            problem, search = run.pose(prepared)
            data, space = prepared.data, prepared.space
            k = None if self.k is None else min(len(space), count_to_keep(self.k, data.n_columns))
            selection = replace(search, k=k and max(k, len(space.forced))).run(problem, run.clock)
        self.order_ = put_first(np.arange(data.n_columns), selection.order)
        self.scores_ = np.full(data.n_columns, np.nan)
        self.scores_[space.groups] = selection.scores
        self.set_aside_ = prepared.reasons
        self.target_ = y if isinstance(y, str) else targets or None
        self._record(prepared.features, data, np.array(selection.groups))
        return self

    def _role(self, role: str, given: Any, own: list[str]) -> Any:
        if given is not None or self.roles is None or role not in self.roles:
            return given
        if self.roles[role] not in own:
            raise InputError(f"The advice was given {role}, so pass {role}= to fit too.")
        return self.roles[role]

    def _renaming(self, X: Any, own: list[str]) -> dict[str, str]:
        """Return the new name of each advised column, or nothing if the old names still serve."""
        wanted, places = (
            {*map(str, self.keep), *self.barred, *map(str, self.costs or ())},
            {name: j for j, name in enumerate(self.names)},
        )
        # A table that holds only known columns has lost the others, and not renamed them.
        if not (wanted and places) or (own and (wanted.issubset(own) or places.keys() >= set(own))):
            return {}
        new = own or [f"x{j}" for j in range((X if hasattr(X, "shape") else as_array(X)).shape[-1])]
        if len(new) != len(places) or any(places.get(name, j) != j for j, name in enumerate(own)):
            raise InputError(
                f"The advice keeps or sets aside {min(wanted.difference(own))!r}, which cannot be found in "
                f"this table. Give it the same names, or the same {len(places):,} columns in the same order."
            )
        return dict(zip(places, new, strict=True))


def _without(prepared: Prepared, names: set[str]) -> Prepared:
    space = prepared.space
    found = [j for j in space.free.tolist() if prepared.data.names[j] in names]
    set_aside = dict.fromkeys(found, Finding("not_advised")) | prepared.set_aside
    return replace(prepared, space=space.narrowed(space.without(found)), set_aside=set_aside)


def outfitter(
    prepared: Prepared, screen: bool, independent: bool, **given: Any
) -> Callable[[Selector], ColumnSelector]:
    """Return what suits a method to this table and its roles: `Screened`, unless it can be taken as given."""
    data, table, set_aside = prepared.data, prepared.data.table, prepared.set_aside
    roles = {role: its if isinstance(its, str) else None for role, its in given.items() if its is not None}
    # Missing-value codes leave missing cells that are not a dense table's own, or cost the target some rows.
    recoded = not (table.complete or isinstance(table.source, DenseSource))
    prices: dict[str, Any] = {}
    if (space := prepared.space).costs is not None and math.isfinite(space.max_cost):
        costs = {data.names[j]: float(space.costs[j]) for j in space.groups.tolist()}
        prices = {"costs": costs, "max_cost": space.max_cost}
    if not (set_aside or space.forced or roles or prices or recoded or data.n_rows < table.source.shape[0]):
        return lambda plain: plain.set_params(task=data.task) if plain.method.uses_target else plain
    barred = tuple(data.names[j] for j in set_aside)
    keep = tuple(data.names[j] for j in prepared.space.forced)
    return partial(
        Screened,
        keep=keep,
        task=data.task,
        screen=screen,
        independent=independent,
        barred=barred,
        names=data.names,
        roles=roles,
        **prices,
    )
