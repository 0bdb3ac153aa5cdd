"""What the advice looks at in a table: its shape, and landmarks from one small correlation matrix."""

import math
from typing import NamedTuple

import numpy as np

from featpick.advice.recipes import studied_sizes
from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.kernels.scaling import standardise
from featpick.stats.design import design
from featpick.stats.projection import Projection

# The meta-features were chosen on the corpus of the shipped knowledge, which must be rebuilt if they change.
_MOST_ROWS, _MOST_CELLS, _FEWEST_COLUMNS = 1000, 200_000, 200
_COMPARED_COLUMNS = 64
_RIDGE = 0.01


class MetaFeatures(NamedTuple):
    """A table's place among other tables. The leaders are the columns that are best one by one.

    Without a target, the table itself is what its columns explain.
    """

    rows: float
    columns: float
    classes: float
    balance: float
    """The entropy of the classes over its maximum."""
    nominal_share: float
    two_valued_share: float
    kurtosis: float
    """The geometric mean over the leaders; 3 for normal columns."""
    correlation: float
    """The mean |r| of pairs of columns."""
    overlap: float
    """The mean, over the leaders, of the strongest |r| with a better leader."""
    best: float
    """The share of the target's variance that the best column explains."""
    leaders: float
    """Explained by the leaders together, in a linear model."""
    search_gain: float
    """The share of the leaders' error that a forward search for as many columns removes, beyond chance."""
    naive_loss: float
    """What the leaders lose when they are summed as if independent."""
    bends: float
    """What the distance from the centre explains in the best such column, beyond its straight line."""
    concentration: float
    """The leaders' share of what the single columns explain."""


def measure_meta_features(data: Dataset) -> MetaFeatures:
    """Measure a fixed sample of at most 1,000 rows and 200,000 cells.

    >>> from sklearn.datasets import load_breast_cancer
    >>> found = measure_meta_features(Dataset.of(*load_breast_cancer(return_X_y=True)))
    >>> round(found.best, 2), round(found.overlap, 2)
    (0.63, 0.92)
    """
    view = sample_of(data)
    matrix = design(view).matrix
    varying = matrix.any(axis=1)
    matrix = matrix if varying.all() or not varying.any() else matrix[varying]
    n, k = view.n_rows, min(len(matrix), studied_sizes(data.n_columns)["usual"])
    spread = matrix[:: math.ceil(len(matrix) / _COMPARED_COLUMNS)]
    targets = _targets(view) if data.supervised else spread / math.sqrt(len(spread))
    slopes = matrix @ targets.T / n
    alone = np.square(slopes).sum(axis=1)
    best = np.argsort(-alone, kind="stable")[: max(_COMPARED_COLUMNS, 3 * k)]
    pool = matrix[best]
    gram = pool @ pool.T / n
    leaders = _explained(gram[:k, :k], slopes[best[:k]], k)
    searched = _explained(gram, slopes[best], k)
    # About what the search would gain on noise, going by the largest of so many chi-squared draws.
    luck = k * (1 + math.sqrt(2 * math.log(1 + len(matrix) / k) / max(1, len(targets) - 1))) ** 2 / (2 * n)
    fourth = np.square(np.square(pool[:k])).mean(axis=1)
    extreme = (pool == pool.min(axis=1, keepdims=True)) | (pool == pool.max(axis=1, keepdims=True))
    shares = np.bincount(data.y) / data.n_rows if data.n_classes else np.ones(1)
    shares = shares[shares > 0]
    return MetaFeatures(
        rows=data.n_rows,
        columns=data.n_columns,
        classes=len(shares),
        balance=float(-shares @ np.log(shares) / math.log(len(shares))) if len(shares) > 1 else 1.0,
        nominal_share=float(np.mean(data.n_levels > 0)),
        two_valued_share=float(extreme.all(axis=1).mean()),
        kurtosis=float(np.exp(np.log(np.maximum(fourth, 1)).mean())),
        correlation=float(
            np.abs(np.tril(spread @ spread.T, -1)).sum() / n / max(1, math.comb(len(spread), 2))
        ),
        overlap=float(np.abs(np.tril(gram[:k, :k], -1)).max(axis=1).sum() / max(1, k - 1)),
        best=float(alone.max()),
        leaders=max(0.0, 1 - (1 - leaders) * (n - 1) / max(1, n - 1 - k)),
        search_gain=(searched - leaders - luck * (1 - searched)) / max(1 - leaders, 0.05),
        naive_loss=max(0.0, leaders - _explained_naively(gram[:k, :k], slopes[best[:k]])),
        bends=_bends(pool, targets),
        concentration=float(
            alone[best[:k]].sum() / max(alone.sum() * data.n_columns / view.n_columns, 1e-12)
        ),
    )


def sample_of(data: Dataset) -> Dataset:
    n_rows = min(data.n_rows, _MOST_ROWS)
    n_columns = min(data.n_columns, max(_FEWEST_COLUMNS, _MOST_CELLS // n_rows))
    if (n_rows, n_columns) == (data.n_rows, data.n_columns):
        return data
    rng = np.random.default_rng(0)
    return data.take(
        np.sort(rng.choice(data.n_rows, n_rows, replace=False)),
        np.sort(rng.choice(data.n_columns, n_columns, replace=False)),
    )


def _targets(data: Dataset) -> Floats:
    """Return centred outputs whose variances sum to 1. Each class has the same weight."""
    contrasts = data.target.contrasts()
    standardise(contrasts, outputs := np.empty(contrasts.shape))
    return outputs / math.sqrt(len(outputs))


def _explained(gram: Floats, slopes: Floats, k: int) -> float:
    """Return the R² of a ridge regression on ``k`` design columns that forward selection picks."""
    gram = gram + _RIDGE * np.eye(len(gram))
    variances = gram.diagonal()[:, None].copy()
    projection = Projection(np.arange(len(gram) + 1), variances, slopes.T.copy(), lambda t: gram[t])
    for _ in range(k):
        projection.add(int(projection.gains.argmax()))
    return projection.explained


def _explained_naively(gram: Floats, slopes: Floats) -> float:
    """Return the R² of the sum of the design columns' own regression lines, at its best scale."""
    variances = (slopes * (gram @ slopes)).sum(axis=0)
    return float((np.square(np.square(slopes).sum(axis=0)) / np.maximum(variances, 1e-12)).sum())


def _bends(matrix: Floats, targets: Floats) -> float:
    bent = np.minimum(np.abs(matrix), 2)
    bent -= bent.mean(axis=1, keepdims=True)
    bent -= matrix * (bent * matrix).mean(axis=1, keepdims=True)
    # The floor keeps the rounding errors of a two-valued column from counting as a bend.
    squares = np.square(bent).sum(axis=1) + 1e-6
    return float((np.square(bent @ targets.T).sum(axis=1) / squares).max() / matrix.shape[1])
