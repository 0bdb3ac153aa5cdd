"""What models see of the columns that one number, or a few indicators, would not do justice to.

A nominal column of many levels becomes the mean target of each level, learned on other rows. A number that
was taken for a missing-value code gets an indicator, so that nothing is lost if it was real.
"""

import numpy as np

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
        parts = cross_fitting(data, seed, split)
        blocks |= {j: _level_means(data, data.block(np.array([j]))[0], parts) for j in many}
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


def _level_means(data: Dataset, values: Floats, parts: list[Split]) -> Floats:
    """Encode each part's test rows by its training rows, shrinking the means by empirical Bayes."""
    _, level, counts = np.unique(np.nan_to_num(values, nan=-1), return_inverse=True, return_counts=True)
    targets: Floats = data.target.matrix()[:MANY_LEVELS] if data.target.is_several else data.y[None]
    if data.n_classes:  # Very many classes share columns, or the cost would grow with them.
        outputs = np.arange(data.n_classes == 2, min(data.n_classes, MANY_LEVELS))
        targets = 1.0 * (data.y % MANY_LEVELS == outputs[:, None])
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    means = np.zeros(targets.shape)
    for train, test in parts:
        own, taught = weights[train], targets[:, train]
        if data.target.parts():  # Such a target's scores depend on the other rows.
            taught = data.target.take(train).matrix()[:MANY_LEVELS]
        centred = taught - np.average(taught, 1, own)[:, None]
        totals = np.bincount(level[train], own, len(counts))
        sums = np.array([np.bincount(level[train], row * own, len(counts)) for row in centred])
        seen = totals > 0
        explained = (sums[:, seen] ** 2 / totals[seen]).sum() / max((centred**2 @ own).sum(), 1e-300)
        by_chance = (seen.sum() - 1) / len(train)
        between = np.clip((explained - by_chance) / (1 - by_chance), 0.01, 0.99)
        means[:, test] = (sums / (totals + (1 - between) / between))[:, level[test]]
    # A tree could tell the parts apart by the last digits, and would learn their noise.
    step = np.maximum(means.std(axis=1, keepdims=True), 1e-300) / _STEPS_A_DEVIATION
    return np.vstack(
        [np.round(means / step), level == np.flatnonzero(counts >= _COMMON * data.n_rows)[:, None]]
    )
