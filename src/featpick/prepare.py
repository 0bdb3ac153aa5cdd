"""From the user's table and wishes to a screened dataset and its search space."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np

from featpick.arrays import Floats
from featpick.data.annotated import unpacked, with_covariates
from featpick.data.column import as_column
from featpick.data.costs import with_costs
from featpick.data.dataset import Dataset
from featpick.data.misread import refuse_if_misread
from featpick.data.naming import (
    as_list,
    named_column,
    outcomes_of,
    positions_of,
    refuse_target_in,
    split_target,
)
from featpick.data.outcomes import column_labels
from featpick.data.sampling import sample_rows
from featpick.data.space import SearchSpace
from featpick.data.table import is_lazy
from featpick.errors import InputError, Option
from featpick.findings import BY_ORDER, IDENTIFYING, NOTES, QUESTIONS, Finding
from featpick.screening import checks
from featpick.screening.outcomes import question_outcome
from featpick.screening.repeats import group_repeated_rows
from featpick.stats.association import association
from featpick.stats.survey import by_spelling, column
from featpick.stats.twins import SAME, have_same_order

if TYPE_CHECKING:
    from featpick.stats.census import Census

_ROWS_COMPARED, _MOST_COMPARED = 2000, 50


@dataclass(frozen=True, eq=False)
class Prepared:
    """A screened table. ``data`` has every input column, and its notes include those of screening."""

    data: Dataset
    space: SearchSpace
    set_aside: dict[int, Finding]
    questions: tuple[Finding, ...]
    features: Any = None
    """The input without its target, as far as it is in memory."""
    census: "Census | None" = None
    """If the table was read in pieces; ``data`` is then its sample."""
    covariates: tuple[int, ...] = ()
    """The forced groups that are only adjusted for."""
    covariate_names: tuple[str, ...] = ()
    """Their names in the user's table, where an annotation may have become several columns."""
    is_split_by_order: bool = False
    """Whether screening found the rows to be related through their order."""

    @property
    def notes(self) -> tuple[str, ...]:
        return self.data.notes

    @property
    def n_rows(self) -> int:
        """The rows of the table, in memory or not."""
        return self.data.n_rows if self.census is None else self.census.n_rows

    @property
    def reasons(self) -> dict[str, str]:
        """Why each column was set aside, by its name."""
        return {self.data.names[j]: str(finding.text) for j, finding in self.set_aside.items()}

    @property
    def companions(self) -> tuple[str, ...]:
        """The columns that are no features, but without which the smaller table is of little use."""
        kinds = (*IDENTIFYING, "groups", "time", "weights")
        return tuple(self.data.names[j] for j, finding in self.set_aside.items() if finding.kind in kinds)

    @property
    def candidates(self) -> Dataset:
        """The columns that may be chosen, group by group."""
        return self.data.take(columns=self.space.columns)

    def noting(self, note: str) -> "Prepared":
        return replace(self, data=replace(self.data, notes=(*self.notes, note)))

    def if_settled_otherwise(self, doubt: Finding) -> "Prepared":
        """Return the table as it would be with the other answer to a question about related rows."""
        data, space = replace(self.data, groups=None), self.space
        if (j := doubt.column) is None:
            data = replace(data, time=None)
        elif doubt.kind == "may_be_subjects":
            data = replace(data, groups=np.unique(column(data, j), return_inverse=True)[1])
            space = space.narrowed(np.setdiff1d(space.groups, [j]))
        else:
            space = space.narrowed(np.union1d(space.groups, [j]))
        other = replace(self, data=data, space=space)
        return replace(other, data=replace(data, groups=group_repeated_rows(other.candidates)[0].groups))

    def require_candidates(self) -> None:
        if not len(self.space):
            reasons = [f"{name} ({reason})" for name, reason in self.reasons.items()]
            more = ", ..." if len(reasons) > 5 else "."
            raise InputError(f"No usable column is left. Set aside: {', '.join(reasons[:5])}{more}")


def in_memory(X: Any, y: Any, task: str | None, seed: int, client: Any) -> tuple[Any, Any, "Census | None"]:
    """Return the features and the target. Of a lazy frame that is too large to load, they are a sample."""
    census, y = None, outcomes_of(X, y)
    if is_lazy(X):
        from featpick.stats.census import bring_in

        X, census = bring_in(X, y, task, seed, client)
    return *split_target(X, y), census


def prepare(
    X: Any,
    y: Any = None,
    *,
    event: Any = None,
    task: str | None = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    keep: Any = (),
    covariates: Any = (),
    exclude: Any = (),
    together: Any = (),
    costs: Any = None,
    max_cost: Any = None,
    screen: bool = True,
    related: checks.Related = "any",
    seed: int = 0,
    client: Any = None,
) -> Prepared:
    """Convert and screen. ``groups``, ``time`` or ``weights`` may name a column, which is set aside."""
    y = outcomes_of(X, y, event)
    refuse_target_in(y, groups=groups, time=time, sample_weight=weights)
    refuse_target_in(y, keep=as_list(keep), covariates=as_list(covariates), exclude=as_list(exclude))
    _, y, groups, time, weights = unpacked(X, y, groups, time, weights)
    asked, labels = as_list(covariates), column_labels(y)
    X, covariates = with_covariates(X, asked)
    roles = {"groups": groups, "time": time, "weights": weights}
    X, y, census = in_memory(X, y, task, seed, client)
    if census is not None and not all(isinstance(given, str | None) for given in roles.values()):
        raise InputError(
            "This table is read in pieces, so give groups, time and weights as names of its columns."
        )
    named = {role: given for role, given in roles.items() if isinstance(given, str)}
    data = Dataset.of(
        X, y, task=task, **roles | {role: named_column(X, name) for role, name in named.items()}
    )
    if census is not None:
        data = census.describing(data)
    adjusted, excluded = positions_of(covariates, data), positions_of(exclude, data)
    kept = [*positions_of(keep, data), *adjusted]
    if both := [j for j in kept if j in excluded]:
        raise InputError(f"{data.names[both[0]]!r} cannot be both kept and excluded.")
    barred = dict.fromkeys(excluded, Finding("excluded"))
    barred |= {j: Finding(role) for role, name in named.items() if (j := data.names.index(name)) not in kept}

    set_aside: dict[int, Finding] = {}
    if screen:
        data, set_aside, findings = checks.screen(data, kept, barred, related, _row_labels(X))
        findings += question_outcome(data, *labels)
    else:
        data, findings = group_repeated_rows(data)
    if census is not None:
        rare = [
            j
            for j in np.flatnonzero(census.varies).tolist()
            if j in set_aside and set_aside[j].kind in ("constant", "empty")
        ]
        set_aside |= dict.fromkeys(rare, Finding("constant_in_sample"))
    set_aside = (_twins_of(excluded, data, kept) if screen else {}) | set_aside | barred
    refuse_if_misread(data.names, {j: finding.kind for j, finding in set_aside.items()})

    if costs is not None:  # A copy may be the cheaper of the two.
        copies = [
            j
            for j, own in set_aside.items()
            if own.kind == "copy" and own.facts["twin_column"] not in set_aside
        ]
        set_aside = {j: own for j, own in set_aside.items() if j not in copies}
    sets = _tied_sets(together, data)
    space = with_costs(_search_space(data, sets, kept, set_aside), data, costs, max_cost, sets, adjusted)
    set_aside = {j: set_aside[j] for j in sorted(set_aside.keys() - set(space.columns.tolist()))}
    adjusting = tuple(group for group in space.forced if np.isin(space.columns_of([group]), adjusted).any())
    names = [data.names[j] for j in space.columns_of(adjusting)] if covariates == asked else asked
    questions = tuple(each for each in findings if each.kind in QUESTIONS and each.column not in barred)
    notes = (*data.notes, *(each.text for each in findings if each.kind in NOTES))
    by_order = any(each.kind in BY_ORDER for each in findings)
    return Prepared(
        replace(data, notes=notes), space, set_aside, questions, X, census, adjusting, tuple(names), by_order
    )


def _twins_of(excluded: list[int], data: Dataset, kept: list[int]) -> dict[int, Finding]:
    """An excluded column must not come back in other units, or with fewer digits."""
    numbers = [j for j in excluded if not data.n_levels[j]][:_MOST_COMPARED]
    others = np.setdiff1d(np.flatnonzero(data.n_levels == 0), [*excluded, *kept]) if numbers else np.arange(0)
    if not len(others):
        return {}
    pairs = np.argwhere(association(sample_rows(data, _ROWS_COMPARED, 0), np.array(numbers), others) > SAME)
    found = [(numbers[row], int(others[place])) for row, place in pairs]
    return {
        twin: Finding("copy", twin, {"twin": data.names[j], "twin_column": j})
        for j, twin in found
        if have_same_order(data.block(np.array([j, twin])))
    }


def _row_labels(X: Any) -> Floats | None:
    """Return a pandas frame's index, or its first level. It may name subjects, or give the time."""
    if not nw.dependencies.is_pandas_dataframe(X) or (X.index.dtype.kind in "iu" and X.index.is_unique):
        return None  # Whoever shuffled numbered rows has said that their order is of no account.
    labels = as_column(X.index.get_level_values(0).to_series())
    return None if np.isnan(labels.values).any() else by_spelling(labels.values, labels.levels)


def _tied_sets(together: Any, data: Dataset) -> list[list[int]]:
    sets = []
    for names in () if together is None else together:
        if isinstance(names, Integral) or (
            isinstance(names, str) and ("*" not in names or isinstance(together, str))
        ):
            raise InputError(Option("together"), f" takes lists of columns, such as [[{names!r}, ...]].")
        sets.append(sorted(set(positions_of(names, data))))
    return sets


def _search_space(
    data: Dataset, sets: list[list[int]], kept: list[int], set_aside: dict[int, Finding]
) -> SearchSpace:
    """A tied constant or copy stays with its set; a leak does not, nor a barred column's copy."""
    harmless = ("constant", "constant_in_sample", "empty", "copy")
    tied: dict[int, tuple[int, ...]] = {}
    group_of: dict[int, int] = {}
    for columns in sets:
        if repeated := [j for j in columns if j in group_of]:
            raise InputError(f"{data.names[repeated[0]]!r} is tied to two sets of columns.")
        if any(j not in set_aside for j in columns):
            found = {j: set_aside[j] for j in columns if j in set_aside}
            gone = [
                j
                for j, own in found.items()
                if own.kind not in harmless or own.facts.get("twin_column") in set_aside
            ]
            members = tuple(j for j in columns if j not in gone)
            tied[members[0]] = members
            group_of |= dict.fromkeys(members, members[0])
    single = np.delete(np.arange(data.n_columns), [*set_aside, *group_of])
    forced = sorted({group_of.get(j, j) for j in kept})
    return SearchSpace(np.union1d(single, list(tied)).astype(np.intp), tied, tuple(forced))
