"""More tasks from one table: other targets, fewer rows and columns, added noise, copies and interactions."""

import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtri
from scipy.stats import rankdata

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.outcomes import as_outcomes
from featpick.study.settings import Settings

# Small tasks teach nearly as much as large ones, at a small part of the cost.
_FEWEST_ROWS, _MOST_ROWS, _FEWEST_COLUMNS, _MOST_CELLS = 80, 1500, 6, 100_000
_MOST_COLUMNS, _MOST_CLASSES, _MOST_TARGETS = 600, 8, 4
_NUMERIC = 12  # distinct values
# The corpus has few tables for regression and fewer for the last three, so these get more than their share.
_KINDS = ("own", "number", "own", "number", "own", "classes", "own", "number", "own")
_RARE_KINDS = ("survival", "multilabel", "multioutput")
_NOISE, _COPIES, _INTERACTION = 0.25, 0.15, 0.06  # the chance of each


def derive(data: Dataset, name: str, settings: Settings) -> Iterator[tuple[int, pl.DataFrame, Any]]:
    """Yield the number, the features and the target of each task that the table can give."""
    for variant in range(1, settings.n_derived + 1):
        rng = np.random.default_rng([settings.seed, zlib.crc32(name.encode()), variant])
        kind = (*_KINDS, rng.choice(_RARE_KINDS))[(variant - 1) % (len(_KINDS) + 1)]
        part = _sampled(data, rng)
        cells = part.block()
        y, used = _target(kind, part, cells, rng)
        cells, nominal = np.delete(cells, used, axis=0), np.delete(part.n_levels > 0, used)
        if y is not None and len(cells) >= 2:
            yield variant, as_frame(*_disturbed(cells, nominal, rng)), y


def as_frame(cells: Floats, nominal: Mask) -> pl.DataFrame:
    """Return columns, shape (n_columns, n_rows), as a frame in which the nominal ones are text."""
    frame = pl.from_numpy(cells, [f"x{j}" for j in range(len(cells))], orient="col").fill_nan(None)
    return frame.with_columns(
        pl.format("level {}", pl.col(name).cast(pl.Int64)).alias(name)
        for name in np.array(frame.columns)[nominal]
    )


def log_uniform(low: float, high: float, rng: np.random.Generator) -> int:
    return round(math.exp(rng.uniform(math.log(min(low, high)), math.log(high))))


def _sampled(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw sizes up to twice the table's, so that many tasks keep all its rows or all its columns."""
    n_rows = min(data.n_rows, _MOST_ROWS, log_uniform(_FEWEST_ROWS, 2 * min(data.n_rows, _MOST_ROWS), rng))
    widest = min(data.n_columns, _MOST_COLUMNS, _MOST_CELLS // n_rows)
    n_columns = min(widest, log_uniform(max(2 * _FEWEST_COLUMNS, widest / 8), 2 * widest, rng))
    rows, columns = rng.permutation(data.n_rows)[:n_rows], rng.permutation(data.n_columns)[:n_columns]
    return data.take(np.sort(rows), np.sort(columns))


def _target(kind: str, data: Dataset, cells: Floats, rng: np.random.Generator) -> tuple[Any, Ints]:
    """Return a target of this kind, or None if the table has none, and the columns that went into it."""
    none = np.zeros(0, np.intp)
    if kind == "own" and not data.target.studied_as:
        return (_labels(_few_classes(data.y, rng)) if data.n_classes else pl.Series(data.y)), none
    distinct = np.array([len(np.unique(column)) for column in cells])
    complete = np.isfinite(cells).all(axis=1)
    numeric = complete & (data.n_levels == 0) & (distinct >= _NUMERIC)
    usable = numeric if kind in ("number", "survival", "multioutput") else complete & (distinct > 1)
    n_used = int(rng.integers(2, _MOST_TARGETS + 1)) if kind.startswith("multi") else 1
    used = rng.permutation(np.flatnonzero(usable))[:n_used]
    if len(used) < n_used:
        return (None, none) if kind == "own" else _target("own", data, cells, rng)
    if kind == "survival":
        return _survival(cells[used[0]], rng), used
    if kind in ("number", "multioutput"):
        columns = [pl.Series(f"y{j}", cells[j]) for j in used]
    else:
        n_classes = 2 if kind == "multilabel" else int(rng.integers(2, 5))
        columns = [_labels(_cut(cells[j], n_classes)).alias(f"y{j}") for j in used]
    return (columns[0] if n_used == 1 else pl.DataFrame(columns)), used


def _few_classes(classes: Ints, rng: np.random.Generator) -> Ints:
    """Merge the classes at random into a few. Each costs boosting a tree, and merged ones bend the signal."""
    n_classes = classes.max() + 1
    return classes if n_classes <= _MOST_CLASSES else rng.permutation(n_classes)[classes] % rng.integers(2, 9)


def _cut(values: Floats, n_classes: int) -> Ints:
    return np.ceil(rankdata(values) / len(values) * n_classes).astype(np.intp)


def _labels(classes: Ints) -> pl.Series:
    return "class " + pl.Series(classes).cast(pl.String)


def _survival(values: Floats, rng: np.random.Generator) -> Any:
    """Let a column be the logarithm of a hazard, and censor at random."""
    risk = rng.uniform(0.7, 2) * ndtri(rankdata(values) / (len(values) + 1))
    times, ends = rng.exponential(np.exp(-risk)), rng.exponential(rng.uniform(0.5, 4), len(values))
    return as_outcomes(np.minimum(times, ends), event=times <= ends)


def _disturbed(cells: Floats, nominal: Mask, rng: np.random.Generator) -> tuple[Floats, Mask]:
    """Add shuffled columns, noisy copies, or a sign that hides a column's signal in an interaction."""
    n_rows, blocks = cells.shape[1], [(cells, nominal)]
    room = max(_FEWEST_COLUMNS, min(4 * len(cells), _MOST_CELLS // n_rows - len(cells)))
    numbers = np.flatnonzero(~nominal & np.isfinite(cells).all(axis=1))
    if len(cells) < _FEWEST_COLUMNS or rng.random() < _NOISE:
        copied = rng.integers(len(cells), size=log_uniform(4, room, rng))
        blocks.append((rng.permuted(cells[copied], axis=1), nominal[copied]))
    if len(numbers) and rng.random() < _COPIES:
        copies = cells[rng.choice(numbers, log_uniform(2, room / 2, rng))]
        noise = rng.uniform(0.1, 0.7) * copies.std(axis=1, keepdims=True) * rng.normal(size=copies.shape)
        blocks.append((copies + noise, np.zeros(len(copies), bool)))
    if len(numbers) and rng.random() < _INTERACTION:
        sign, hidden = rng.choice([-1.0, 1.0], n_rows), rng.choice(numbers, (len(numbers) + 1) // 2, False)
        cells[hidden] = (cells[hidden] - np.median(cells[hidden], axis=1, keepdims=True)) * sign
        blocks.append((sign[None], np.zeros(1, bool)))
    cells, nominal = (np.concatenate(each) for each in zip(*blocks, strict=True))
    order = rng.permutation(len(cells))
    return cells[order], nominal[order]
