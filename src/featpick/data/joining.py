"""A second table with the same columns, put below a dataset so that one model can serve both."""

from dataclasses import replace
from typing import Any

import numpy as np

from featpick.arrays import Floats, Mask
from featpick.data.column import ColumnType
from featpick.data.dataset import Dataset, as_weights
from featpick.data.outcome_columns import Outcomes
from featpick.data.outcomes import as_any_target, as_outcomes
from featpick.data.several import Several
from featpick.data.sources import DenseSource, Excerpt
from featpick.data.survival import Survival
from featpick.data.table import Table, as_table
from featpick.data.target import Target, as_vector
from featpick.errors import InputError, Option, near_misses
from featpick.phrases import listed


def with_test_rows(data: Dataset, X: Any, y: Any, weights: Any = None) -> Dataset:
    """Return the dataset's rows and then the test table's, which are numbered on from the first table's.

    Columns are matched by name, or else by position. Test rows without a target are left out.
    """
    own, other = data.as_given or data.table, as_table(X)
    n_own, n_other = own.source.shape[0], other.source.shape[0]
    target, has_target = _with_test_target(data.target, as_outcomes(y), n_other)
    if len(rows := np.flatnonzero(has_target)) < 2:
        raise InputError("The test table has fewer than two rows with a target.")
    if data.weights is not None:
        later = np.ones(n_other) if weights is None else as_weights(weights, n_other)
        weights = np.append(data.weights, later[rows])
    places = matching_columns(data, other)
    cells = other.source.by_column(rows, np.array(places))
    levels: dict[int, tuple[Any, ...]] = {}
    for j, (mine, theirs) in enumerate(zip(data.columns.tolist(), places, strict=True)):
        known = list(own.levels.get(mine, ()))
        cells[j] = _recoded(cells[j], other.levels.get(theirs, ()), known, data.names[j])
        levels |= {j: tuple(known)} if known else {}
    cells = np.hstack([own.source.by_column(data.rows, data.columns), cells])
    rows, columns = np.concatenate([data.rows, n_own + rows]), np.arange(data.n_columns)
    source = Excerpt(DenseSource(cells.T), rows, columns, (n_own + n_other, len(columns)), False)
    types: dict[int, ColumnType] = {j: kind for j, kind in enumerate(data.types) if kind != "numeric"}
    table = Table(source, not np.isnan(cells).any(), 0, data.names, types, levels)
    joined = Dataset(table, rows, columns, target, weights=weights)
    codes = {j: data.codes[origin] for j, origin in enumerate(data.columns.tolist()) if origin in data.codes}
    return joined.without_codes(codes) if codes else joined


def matching_columns(data: Dataset, other: Table) -> list[int]:
    """Return where the dataset's columns are in another table."""
    if data.table.given_names is None or other.given_names is None:
        if (width := other.source.shape[1]) != (wanted := data.table.source.shape[1]):
            raise InputError(f"The test table has {width:,} columns, and the first has {wanted:,}.")
        return data.columns.tolist()
    place = {name: j for j, name in enumerate(other.names)}
    if absent := [name for name in data.names if name not in place]:
        hint = near_misses(absent[0], place.keys() - set(data.table.names))
        raise InputError(f"The test table lacks {listed([*map(repr, absent)])}. {hint}".strip())
    return [place[name] for name in data.names]


def _recoded(values: Floats, levels: tuple[Any, ...], known: list[Any], name: str) -> Floats:
    """Number the cells as the first table does. Its ``known`` levels gain those that are new."""
    if not (levels or known):
        return values
    distinct, inverse = np.unique(values[~np.isnan(values)], return_inverse=True)
    labels = [levels[int(code)] for code in distinct] if levels else distinct.tolist()
    if known:
        place = {_key(label): code for code, label in reversed(list(enumerate(known)))}
        place |= {label: code for code, label in enumerate(known)}
        known += [label for label in labels if label not in place and _key(label) not in place]
        numbers = [place.get(label, place.get(_key(label), -1)) for label in labels]
        fresh = iter(range(len(known) - numbers.count(-1), len(known)))
        numbers = [next(fresh) if number < 0 else number for number in numbers]
    elif words := [label for label in labels if isinstance(_key(label), str)]:
        raise InputError(f"{name} holds numbers or dates, but in the test table it holds {words[0]!r}.")
    else:
        numbers = list(map(_key, labels))
    recoded = values.copy()
    recoded[~np.isnan(values)] = np.array(numbers, np.float64)[inverse]
    return recoded


def _key(label: Any) -> Any:
    """One table may hold as numbers what the other holds as text."""
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label)


def _with_test_target(target: Target, y: Any, n_rows: int) -> tuple[Target, Mask]:
    """Return the target of both tables, and which test rows have one."""
    if isinstance(target, Survival):
        if not (isinstance(y, Outcomes) and y.is_censored):
            raise InputError(
                "The test table needs a time and an event: pass a table that holds both columns, or (X, y) "
                "with a structured array."
            )
        other, known = as_any_target(y, n_rows, target.task)
        assert isinstance(other, Survival)
        return target.followed_by(other), known
    if isinstance(target, Several):
        columns = y.columns if isinstance(y, Outcomes) else {}
        if len(columns) != len(target.names):
            raise InputError(f"The test table needs the same targets as the first: {listed(target.names)}.")
        ordered = map(columns.get, target.names) if set(columns) == set(target.names) else columns.values()
        pairs = zip(target.parts(), ordered, strict=True)
        table = np.column_stack([_target_values(part.target, cells, n_rows) for part, cells in pairs])
        known = np.asarray(np.isfinite(table).any(axis=1))
        return target.with_rows(np.where(np.isfinite(table), table, np.nan)[known]), known
    if target.supervised and isinstance(y, Outcomes):
        raise InputError("The test table's target must be a single column, as the first table's is.")
    values = _target_values(target, y, n_rows) if target.supervised else np.zeros(n_rows)
    return _extended(target, values[np.isfinite(values)]), np.isfinite(values)


def _target_values(target: Target, y: Any, n_rows: int) -> Floats:
    if y is None:
        raise InputError(
            "The test table needs a target: pass (X, y), or a table that holds the target's column."
        )
    column, classes = as_vector(y, "the test table's target", n_rows), list(target.classes)
    values = _recoded(column.values, column.levels, classes, "The target")
    if len(classes) > len(target.classes):
        problem = f"The test table has the class {classes[-1]!r}, which the first table lacks."
        if any(isinstance(label, str) for label in classes):
            raise InputError(problem)
        raise InputError(problem, " If the target is a quantity, pass ", Option("task", "regression"), ".")
    return values


def _extended(target: Target, values: Floats) -> Target:
    if target.original is None:
        return replace(target, values=np.append(target.values, values.astype(target.values.dtype)))
    scaled = np.interp(values, np.sort(target.original), np.sort(target.values))
    if target.scale == "log":
        scaled = np.log(np.where(values > 0, values, target.original.min()))
    return replace(
        target, values=np.append(target.values, scaled), original=np.append(target.original, values)
    )
