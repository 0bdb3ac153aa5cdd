"""The ways of giving a target that has more than one column, and the `Target` that comes of each."""

import re
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from featpick.arrays import Mask
from featpick.data.column import Column, as_array, is_frame, is_series
from featpick.data.outcome_columns import Outcomes
from featpick.data.several import SeveralLabels, SeveralNumbers, as_several
from featpick.data.survival import Survival, as_survival
from featpick.data.table import column_names, is_sparse
from featpick.data.target import Target, as_target, as_vector
from featpick.errors import InputError, Option

_SECONDS_A_DAY = 86_400
_OF_EACH = {kind.task: kind.studied_as for kind in (SeveralLabels, SeveralNumbers)}


def as_outcomes(y: Any, event: Any = None) -> Any:
    """Return `Outcomes` if the target has more than one column, and otherwise ``y`` as it is."""
    if event is not None:
        if y is None or isinstance(as_outcomes(y), Outcomes):
            raise InputError(Option("event"), " needs one ", Option("y"), ": the time to the event.")
        names = _name(y, "time"), _name(event, "event")
        if names[0] == names[1] and isinstance(event, str):
            raise InputError(f"{event!r} cannot be both the time and the event.")
        return Outcomes(
            dict(zip(names if names[0] != names[1] else ("time", "event"), (y, event), strict=True)), True
        )
    if y is None or isinstance(y, str | Outcomes) or is_series(y):
        return y
    if is_frame(y):
        frame, own = nw.from_native(y, eager_only=True), column_names(y)
        return Outcomes({name: frame[:, j].to_native() for j, name in enumerate(own)}) if len(own) > 1 else y
    cells = y.toarray() if is_sparse(y) else as_array(y)
    if cells.dtype.names:
        return _of_records(cells)
    if cells.ndim == 2 and cells.shape[1] > 1:
        return Outcomes({f"y{j}": column for j, column in enumerate(cells.T)})
    return y


def target_names(y: Any) -> tuple[str, ...]:
    """Return the columns of the table that the target names."""
    columns = y.columns.values() if isinstance(y, Outcomes) else [y]
    return tuple(each for each in columns if isinstance(each, str))


def column_labels(y: Any) -> tuple[tuple[str, ...], str | None]:
    """Return what the targets are called, as far as that is known, and what the event is called."""
    if not isinstance(y, Outcomes):
        return tuple(filter(None, [_name(y, "")])), None
    names = tuple(y.columns)
    return (names[:1], names[1]) if y.is_censored else (names, None)


def by_name(y: Any) -> Any:
    """Return what finds the same target in another table."""
    if isinstance(y, Outcomes):
        return Outcomes({name: name for name in y.columns}, y.is_censored)
    return _name(y, "") or None


def as_any_target(y: Any, n_rows: int, task: str | None) -> tuple[Target, Mask]:
    """Return the target, of whichever kind, of the rows that have one, and which rows those are."""
    if task == "unsupervised" or not isinstance(y := as_outcomes(y), Outcomes):
        if task == Survival.task:
            raise InputError("Survival needs a time as the target, and ", Option("event", ...), ".")
        if task in _OF_EACH:
            raise InputError(f"A {task} task needs several targets.")
        return as_target(y, n_rows, task)
    if not y.is_censored and task != Survival.task:
        return as_several(y.columns, n_rows, _OF_EACH.get(task or "", task))
    if not y.is_censored:
        raise InputError("Survival needs one time as the target, and ", Option("event", ...), ".")
    if task not in (None, Survival.task):
        raise InputError(f"A time with an event is a survival task, not {task}.")
    time, event = y.columns.values()
    times = as_vector(time, "the time to the event", n_rows)
    if re.search("timedelta|duration", str(getattr(time, "dtype", getattr(time, "type", ""))).casefold()):
        times = Column(times.values / _SECONDS_A_DAY)
    return as_survival(times, as_vector(event, "the event", n_rows))


def _name(cells: Any, otherwise: str) -> str:
    name = cells if isinstance(cells, str) else getattr(cells, "name", None)
    return otherwise if name in (None, "") else str(name)


def _of_records(records: np.ndarray) -> Outcomes:
    fields = sorted(records.dtype.names or (), key=lambda name: records.dtype[name].kind == "b")
    if [records.dtype[name].kind == "b" for name in fields] != [False, True]:
        raise InputError(
            "A structured target must have two fields: a boolean that says whether the event happened, and "
            f"the time. This one is {records.dtype}."
        )
    return Outcomes({name: records[name] for name in fields}, is_censored=True)
