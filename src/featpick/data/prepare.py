"""From the user's table and wishes to the columns that may be chosen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import filterfalse
from numbers import Integral
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np

from featpick.arrays import Ints
from featpick.data import screening
from featpick.data.annotated import unpacked
from featpick.data.dataset import Dataset
from featpick.data.misread import refuse_if_misread
from featpick.data.table import column_names, is_lazy, is_named_sparse
from featpick.errors import InputError, unknown_name

if TYPE_CHECKING:
    from featpick.data.census import Census


@dataclass(frozen=True, eq=False)
class Prepared:
    """A screened table. Columns are given by their positions in the user's input."""

    data: Dataset
    """Every input column."""
    units: tuple[tuple[int, ...], ...]
    """What may be chosen: single columns, or sets that the user tied. Those that must be kept come first."""
    n_fixed: int
    set_aside: dict[int, screening.Finding]
    questions: tuple[screening.Question, ...]
    notes: tuple[str, ...]
    features: Any = None
    """The input without its target, as far as it is in memory."""
    census: "Census | None" = None
    """If the table was read in pieces; ``data`` is then its sample."""

    @property
    def n_rows(self) -> int:
        """The rows of the table, in memory or not."""
        return self.data.n_rows if self.census is None else self.census.n_rows

    @property
    def reasons(self) -> dict[str, str]:
        """Why each column was set aside, by its name."""
        return {self.data.names[j]: finding.reason for j, finding in self.set_aside.items()}

    def columns_of(self, units: Iterable[int]) -> Ints:
        return np.array([column for unit in units for column in self.units[unit]], np.intp)

    @property
    def candidates(self) -> Dataset:
        """The columns that may be chosen, unit by unit."""
        return self.data.take(columns=self.columns_of(range(len(self.units))))

    def require_candidates(self) -> None:
        if not self.units:
            reasons = [f"{name} ({reason})" for name, reason in self.reasons.items()]
            more = ", ..." if len(reasons) > 5 else "."
            raise InputError(f"No usable column is left. Set aside: {', '.join(reasons[:5])}{more}")


def split_target(X: Any, y: Any) -> tuple[Any, Any]:
    """If ``y`` is the name of a column, take that column out of the frame. A lazy frame is left as it is."""
    X, y = unpacked(X, y)
    if not isinstance(y, str) or is_lazy(X):
        return X, y
    target = _column(X, y)
    if is_named_sparse(X):
        return X.drop(y), target
    others = [j for j, name in enumerate(column_names(X)) if name != y]
    return nw.from_native(X, eager_only=True)[:, others].to_native(), target


def in_memory(X: Any, y: Any, task: str | None, seed: int, client: Any) -> tuple[Any, Any, "Census | None"]:
    """Return the features and the target. Of a lazy frame that is too large to load, they are a sample."""
    census = None
    if is_lazy(X):
        from featpick.data.census import bring_in

        X, census = bring_in(X, y, task, seed, client)
    return *split_target(X, y), census


def prepare(
    X: Any,
    y: Any = None,
    *,
    task: str | None = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    keep: Any = (),
    exclude: Any = (),
    together: Any = (),
    screen: bool = True,
    seed: int = 0,
    client: Any = None,
) -> Prepared:
    """Convert and screen. ``groups``, ``time`` or ``weights`` may name a column, which is set aside."""
    X, y, groups, time, weights = unpacked(X, y, groups, time, weights)
    roles = {"names the groups": groups, "gives the time": time, "gives the row weights": weights}
    X, y, census = in_memory(X, y, task, seed, client)
    if census is not None and not all(isinstance(given, str | None) for given in roles.values()):
        raise InputError(
            "This table is read in pieces, so give groups, time and weights as names of its columns."
        )
    groups, time, weights = (
        _column(X, given) if isinstance(given, str) else given for given in roles.values()
    )
    data = Dataset.of(X, y, task=task, groups=groups, time=time, weights=weights)
    if census is not None:
        data = census.describing(data)
    kept = _positions(keep, data)
    barred = dict.fromkeys(_positions(exclude, data), "excluded on request")
    if both := [j for j in kept if j in barred]:
        raise InputError(f"{data.names[both[0]]!r} cannot be both kept and excluded.")
    named = {data.names.index(name): role for role, name in roles.items() if isinstance(name, str)}
    barred |= {j: role for j, role in named.items() if j not in kept}

    questions: tuple[screening.Question, ...] = ()
    notes, set_aside = data.notes, {}
    if screen:
        data, coded = screening.without_coded_targets(data)
        found = screening.screen(data, kept)
        data, notes = found.data, (*notes, *coded, *found.notes)
        questions = tuple(question for question in found.questions if question.column not in barred)
        set_aside = _with_heirs(found.set_aside, barred.keys() - named.keys())
    else:
        data, repeats = screening.group_repeated_rows(data)
        notes += repeats
    if census is not None:
        varies = census.varies
        rare = [j for j, finding in set_aside.items() if finding.kind == "constant" and varies[j]]
        set_aside |= dict.fromkeys(rare, screening.Finding("constant", "constant in the sample"))
    set_aside |= {j: screening.Finding("excluded", reason) for j, reason in barred.items()}
    refuse_if_misread(data.names, {j: finding.kind for j, finding in set_aside.items()})

    units = _tie(together, data, set_aside)
    is_free = set(kept).isdisjoint
    fixed, free = list(filterfalse(is_free, units)), filter(is_free, units)
    set_aside = {j: set_aside[j] for j in sorted(set_aside.keys() - {j for unit in units for j in unit})}
    return Prepared(
        replace(data, notes=notes), (*fixed, *free), len(fixed), set_aside, questions, notes, X, census
    )


def _with_heirs(set_aside: dict[int, screening.Finding], excluded: set[int]) -> dict[int, screening.Finding]:
    """Let the first copy of an excluded column take its place."""
    heirs = {finding.twin: j for j, finding in sorted(set_aside.items(), reverse=True) if j not in excluded}
    return {
        j: found for j, found in set_aside.items() if found.twin not in excluded or heirs.get(found.twin) != j
    }


def _column(X: Any, name: str) -> Any:
    if not (nw.dependencies.is_into_dataframe(X) or is_named_sparse(X)):
        raise InputError(f"{name!r} can name a column only if X is a data frame.")
    if name not in (names := column_names(X)):
        raise unknown_name("column", name, names)
    if is_named_sparse(X):
        return X.select([name]).to_series()
    return nw.from_native(X, eager_only=True)[:, names.index(name)].to_native()


def _positions(columns: Any, data: Dataset) -> list[int]:
    """Look up column names or positions; a single one may stand alone. A number is a name if it can be."""
    listed = [columns] if isinstance(columns, str | Integral) else [] if columns is None else list(columns)
    named = {name: j for j, name in enumerate(data.names)} if listed else {}
    positions = []
    for column in listed:
        if str(column) in named:
            positions.append(named[str(column)])
        elif isinstance(column, str | tuple):  # A tuple names a column of a MultiIndex.
            raise unknown_name("column", str(column), data.names)
        elif (
            isinstance(column, Integral)
            and not isinstance(column, bool)
            and abs(2 * int(column) + 1) < 2 * data.n_columns
        ):
            positions.append(int(column) % data.n_columns)
        else:
            raise InputError(
                f"{column!r} is neither the name nor the position of one of {data.n_columns:,} columns."
            )
    return positions


def _tie(together: Any, data: Dataset, set_aside: dict[int, screening.Finding]) -> list[tuple[int, ...]]:
    """Return the units in table order. A tied constant or copy stays with its set; a leak does not."""
    unit_of: dict[int, tuple[int, ...]] = {}
    for names in () if together is None else together:
        if isinstance(names, str | Integral):
            raise InputError(f"together takes lists of columns, such as [[{names!r}, ...]].")
        tied = sorted(set(_positions(names, data)))
        if repeated := [j for j in tied if j in unit_of]:
            raise InputError(f"{data.names[repeated[0]]!r} is tied to two sets of columns.")
        unit = tuple(j for j in tied if j not in set_aside or set_aside[j].kind in ("constant", "copy"))
        if any(j not in set_aside for j in unit):
            unit_of |= dict.fromkeys(unit, unit)
    return list(dict.fromkeys(unit_of.get(j, (j,)) for j in range(data.n_columns) if j not in set_aside))
