"""What models see of the columns that one number, or a few indicators, would not do justice to.

A nominal column of many levels becomes the mean target of each level, learned on other rows. Of several
classes or targets, only the mixtures are kept in which the levels differ. A number that was taken for a
missing-value code gets an indicator, so that nothing is lost if it was real.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.shape import column_shape
from featpick.stats.bins import MANY_LEVELS
from featpick.validation.splits import Split, cross_fitting

# A level with this share of the rows keeps an indicator too, so that it can take part in interactions.
_COMMON = 1 / 16
_STEPS_A_DEVIATION = 4


def encoded(
    data: Dataset, seed: int, split: Split | None = None, *, most_levels: float = MANY_LEVELS
) -> tuple[Dataset, Ints]:
    """Return the dataset as models see it, and how many columns each of its columns has become.

    No row is encoded by its own target. With a ``split``, only its training rows' targets are used.
    """
    many = np.flatnonzero(data.n_levels > most_levels).tolist() if data.supervised else []
    blocks = {j: np.vstack([data.block(np.array([j])), states]) for j, states in _states(data).items()}
    if many:
        lessons = [_Lesson.of(data, part) for part in cross_fitting(data, seed, split)]
        blocks |= {j: _level_means(data.block(np.array([j]))[0], lessons) for j in many}
    widths = np.ones(data.n_columns, np.intp)
    widths[list(blocks)] = [len(block) for block in blocks.values()]
    return (data.with_cells(blocks, as_numbers=True) if blocks else data), widths


def _states(data: Dataset) -> dict[int, Floats]:
    """Return indicators for each column's codes, and for the blanks of a tick box, which has nothing else."""
    if data.complete:
        return {}
    shape = column_shape(data)
    ticked = (
        (shape.deviation == 0) & (shape.n_known > 0) & (shape.n_known < data.n_rows) & (data.n_levels == 0)
    )
    states: dict[int, Floats] = {
        j: 1.0 * np.isnan(data.block(np.array([j]))) for j in np.flatnonzero(ticked).tolist()
    }
    if data.as_given is not None:
        for j in np.flatnonzero(np.isin(data.columns, list(data.codes))).tolist():
            cells = data.as_given.source.by_column(data.rows, data.columns[[j]])
            states[j] = 1.0 * (cells == np.array(data.codes[data.columns[j]])[:, None])
    return states


class _Lesson(NamedTuple):
    """What the training rows of one split teach about every column."""

    split: Split
    weights: Floats
    weighted: Floats
    """The centred outputs times the weights, shape (n_train, n_outputs)."""
    scatter: Floats

    @classmethod
    def of(cls, data: Dataset, split: Split) -> "_Lesson":
        y = data.y[split.train]
        outputs: Floats = y[None]
        if data.target.parts():  # Such a target's scores depend on the other rows.
            outputs = data.target.take(split.train).matrix()[:MANY_LEVELS]
        elif data.n_classes:  # Very many classes share columns, or the cost would grow with them.
            outputs = (
                y % MANY_LEVELS == np.arange(data.n_classes == 2, min(data.n_classes, MANY_LEVELS))[:, None]
            )
        weights = np.ones(len(y)) if data.weights is None else data.weights[split.train]
        centred = outputs - np.average(outputs, 1, weights)[:, None]
        weighted = np.ascontiguousarray((centred * weights).T)
        return cls(split, weights, weighted, centred @ weighted)


def _level_means(values: Floats, lessons: list[_Lesson]) -> Floats:
    """Encode each split's test rows by its training rows, shrinking the means by empirical Bayes."""
    _, level, counts = np.unique(np.nan_to_num(values, nan=-1), return_inverse=True, return_counts=True)
    tables, differences = [], []
    for (train, _), weights, weighted, scatter in lessons:
        members = (np.ones(len(train)), level[train], np.arange(len(train) + 1))
        sums = csc_array(members, shape=(len(counts), len(train))) @ weighted
        totals = np.bincount(level[train], weights, len(counts))
        differences.append(sums[totals > 0] / np.sqrt(totals[totals > 0, None]))
        explained = np.square(differences[-1]).sum() / max(scatter.trace(), 1e-300)
        by_chance = (len(differences[-1]) - 1) / len(train)
        between = np.clip((explained - by_chance) / (1 - by_chance), 0.01, 0.99)
        tables.append(sums / (totals + (1 - between) / between)[:, None])
    if tables and tables[0].shape[1] > 1:
        tables = [table @ own for table, own in zip(tables, _mixtures(differences, lessons), strict=True)]
    means = np.zeros((tables[0].shape[1] if tables else 1, len(values)))
    for table, lesson in zip(tables, lessons, strict=True):
        means[:, lesson.split.test] = table[level[lesson.split.test]].T
    # A tree could tell the splits apart by the last digits, and would learn their noise.
    step = np.maximum(means.std(axis=1, keepdims=True), 1e-300) / _STEPS_A_DEVIATION
    return np.vstack(
        [np.round(means / step), level == np.flatnonzero(counts >= _COMMON * len(values))[:, None]]
    )


def _mixtures(differences: list[Floats], lessons: list[_Lesson]) -> list[Floats]:
    """Return, for each split, the canonical variates in which the levels differ beyond chance; at least one.

    A column for every class would multiply the work of every model by the classes, mostly for noise.
    """
    last = lessons[-1]
    variances, axes = np.linalg.eigh(last.scatter / len(last.weights))
    varies = variances > 1e-9 * variances[-1]
    if not varies.any():
        return [axes[:, -1:]] * len(lessons)
    whitening = axes[:, varies] / np.sqrt(variances[varies])
    found = [np.linalg.eigh((own @ whitening).T @ (own @ whitening)) for own in differences]
    # Marchenko and Pastur's edge: about the largest eigenvalue that noise reaches.
    edge = (math.sqrt(len(differences[-1]) - 1) + math.sqrt(varies.sum())) ** 2
    n_kept = max(1, np.count_nonzero(found[-1].eigenvalues > edge))
    variates = [each.eigenvectors[:, ::-1][:, :n_kept] for each in found]
    # Each split finds its own, and is turned to match the last, so that a column means one thing in all rows.
    turns = (np.linalg.svd(own.T @ variates[-1]) for own in variates)
    return [whitening @ own @ turn.U @ turn.Vh for own, turn in zip(variates, turns, strict=True)]
