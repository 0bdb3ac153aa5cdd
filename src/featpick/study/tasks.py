"""The tasks that a study measures: each table as it is, and those that are derived from it."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from featpick.data.dataset import Dataset
from featpick.data.target import NoTarget
from featpick.errors import InputError
from featpick.prepare import prepare
from featpick.study.corpus import Source, sample
from featpick.study.derived import derive
from featpick.study.generated import Generated
from featpick.study.settings import Settings

# How often a derived task is scored at each of the studied sizes.
_SIZE_SHARES = {"half": 0.2, "usual": 0.5, "double": 0.15, "most": 0.15}


class DerivedTask(NamedTuple):
    variant: int
    data: Dataset
    size: str


def studied_tasks(source: Source, settings: Settings) -> list[Dataset]:
    """Return a table screened and cut to the caps: once with its target, and once without."""
    X, y = source.read(settings.most_rows, settings.seed)
    width = min(settings.most_columns, settings.most_cells // X.height)
    data = _screened(X[:, sample(X.width, width, settings.seed)], y, settings, source.task)
    return [data, without_target(data)]


def derived_tasks(source: Source | Generated, settings: Settings) -> Iterator[DerivedTask]:
    """Yield the tasks, less those that a draw has left without two classes or two columns."""
    tables: Any = (
        [(1, *source.draw(settings.seed))]
        if isinstance(source, Generated)
        else derive(studied_tasks(source, settings)[0], source.name, settings)
    )
    for variant, X, y in tables:
        rng = np.random.default_rng([variant, zlib.crc32(source.name.encode()), settings.seed])
        size = str(rng.choice(list(_SIZE_SHARES), p=list(_SIZE_SHARES.values())))
        is_numeric = "float" in str(getattr(y, "dtypes", getattr(y, "dtype", ""))).casefold()
        with suppress(InputError):
            yield DerivedTask(variant, _screened(X, y, settings, "regression" if is_numeric else None), size)


def _screened(X: Any, y: Any, settings: Settings, task: str | None) -> Dataset:
    prepared = prepare(X, y, task=task, related="none")
    prepared.require_candidates()
    data = with_common_classes(prepared.candidates, settings)
    if data.n_columns < 2:
        raise InputError("Only one column is usable, so there is nothing to choose.")
    return data


def with_common_classes(data: Dataset, settings: Settings) -> Dataset:
    if data.task != "classification":
        return data
    counts = np.bincount(data.y)
    kept = np.argsort(-counts, kind="stable")[: settings.most_classes]
    kept = np.sort(kept[counts[kept] >= settings.n_folds])
    if len(kept) < 2:
        raise InputError(f"Fewer than two classes have {settings.n_folds} rows.")
    data = data.take(rows=np.flatnonzero(np.isin(data.y, kept)))
    values, classes = (
        np.searchsorted(kept, data.y).astype(np.int32),
        tuple(data.target.classes[c] for c in kept),
    )
    return replace(data, target=replace(data.target, values=values, classes=classes))


def without_target(data: Dataset) -> Dataset:
    return replace(data.take(), target=NoTarget(np.zeros(data.n_rows)))
