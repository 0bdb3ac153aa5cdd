"""The covariance matrices of the classes, and how much they differ (Box's M and the SDR)."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import chdtrc

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.shape import column_shape, standardised
from featpick.data.sparse import is_packed
from featpick.execution import run, spans
from featpick.measures.classes import class_views, each_class
from featpick.measures.figure import Figure, undefined
from featpick.phrases import counted
from featpick.stats.association import measurable
from featpick.stats.scaled import scaled_operator
from featpick.stats.sums import add_up

LEVEL = 0.05
# In units of the whole table's variance, a direction with less than this does not vary.
FLAT = 1e-10

_MOST_COLUMNS = 500
_MOST_COMPONENTS = 20
_FEWEST_CLASS_ROWS = 5
_MOST_EXACT_COLUMNS = 256
_SUBSPACE_PASSES = 3
# More would push the random accesses of a sparse product out of the processor's cache.
_DIRECTIONS_AT_ONCE = 8
_CHUNK_CELLS = 1 << 17
_THINNEST_CHUNK = 64


@dataclass(frozen=True, eq=False)
class Space:
    """The numeric columns, or leading principal components of them, in which every class varies fully."""

    classes: list[Dataset]
    columns: Ints
    factor: Floats
    """What gives each column unit variance over the whole table."""
    axes: Floats | None = None  # (n_components, n_columns)
    covariances: Floats | None = None  # (n_classes, n_dimensions, n_dimensions)

    @property
    def n_dimensions(self) -> int:
        return len(self.columns if self.axes is None else self.axes)

    @property
    def scope(self) -> str:
        """The end of a sentence that says where a figure was measured."""
        if self.axes is None:
            return ""
        leading = counted(len(self.axes), "leading principal component")
        return f" (on {leading}, as the full covariance is singular or too large)"

    def points(self, view: Dataset, rows: slice | Ints) -> Floats:
        """Return rows of a class as offsets from its mean, 0 where missing; shape (n_dimensions, n_rows)."""
        factors = column_shape(view).deviation[self.columns] * self.factor
        if self.axes is not None and is_packed(view):
            return self.axes @ scaled_operator(view, self.columns, rows, factors)
        block = standardised(view, self.columns, rows)
        block *= factors[:, None]
        return block if self.axes is None else self.axes @ block


def class_space(data: Dataset, random_state: int) -> Space | str:
    """Find where the classes' covariance matrices can be inverted, or say why they cannot."""
    columns = np.flatnonzero(measurable(data) & (data.n_levels <= 2))
    if len(columns) == 0:
        return "it needs a numeric column that varies over three rows or more"
    fewest = min(_FEWEST_CLASS_ROWS, len(columns) + 2)
    classes = [view for view in class_views(data) if view.n_rows >= fewest]
    if not classes:
        return f"it needs {fewest} rows{' in a class' if data.n_classes else ''}"
    space = Space(classes, columns, column_shape(data).factor[columns])
    smallest = min(view.n_rows for view in classes)
    if len(columns) <= min(_MOST_COLUMNS, smallest - 1):
        covariances = _covariances(space)
        if _invertible_lead(covariances) == len(columns):
            return replace(space, covariances=covariances)
    n_components = min(_MOST_COMPONENTS, len(columns), (smallest - 1) // 2)
    axes = _principal_axes(data, columns, n_components, np.random.default_rng(random_state))
    covariances = _covariances(replace(space, axes=axes))
    if lead := _invertible_lead(covariances):
        return replace(space, axes=axes[:lead], covariances=covariances[:, :lead, :lead])
    return "the rows of one class do not vary along the first principal component"


def homogeneity_figures(data: Dataset, space: Space | str) -> list[Figure]:
    """Test whether the classes share one covariance matrix. SDR = exp(M / (d (N - C)))."""
    keys = ("sdr", "box_m", "box_p")
    if not data.n_classes:
        return undefined("there are no classes to compare", *keys)
    if isinstance(space, str):
        return undefined(space, *keys)
    if len(space.classes) < 2:
        return undefined("only one class has enough rows for a covariance matrix", *keys)
    covariances, d, c = np.asarray(space.covariances), space.n_dimensions, len(space.classes)
    freedom = np.array([view.n_rows - 1 for view in space.classes])
    total = int(freedom.sum())
    pooled = np.tensordot(freedom / total, covariances, 1)
    gamma = 1 - (2 * d * d + 3 * d - 1) / (6 * (d + 1) * (c - 1)) * ((1 / freedom).sum() - 1 / total)
    m = max(0.0, float(gamma * freedom @ (np.linalg.slogdet(pooled)[1] - np.linalg.slogdet(covariances)[1])))
    expected = (c - 1) * d * (d + 1) // 2
    p = float(chdtrc(expected, m))
    verdict = "differ in spread or orientation" if p < LEVEL else "may well share one covariance matrix"
    left_out = len(np.unique(data.y)) - c
    aside = f", {counted(left_out, 'tiny class', 'tiny classes')} aside" if left_out else ""
    odds = "less than once in a million tables" if p < 1e-6 else f"with probability {p:.2g}"
    return [
        Figure("sdr", math.exp(m / (d * total)), f"The classes {verdict}{aside}{space.scope}."),
        Figure("box_m", m, f"Normal classes of equal covariance would give about {expected:,}."),
        Figure("box_p", p, f"Such classes would differ this much {odds}."),
    ]


def _chunks(n_rows: int, n_columns: int) -> list[slice]:
    return spans(n_rows, max(_THINNEST_CHUNK, _CHUNK_CELLS // n_columns))


def _covariances(space: Space) -> Floats:
    def covariance(view: Dataset) -> Floats:
        def scatter(rows: slice) -> Floats:
            points = space.points(view, rows)
            return points @ points.T

        at_once = space.axes is not None and is_packed(view)
        chunks = [slice(None)] if at_once else _chunks(view.n_rows, len(space.columns))
        return add_up(scatter, chunks) / (view.n_rows - 1)

    return np.array(each_class(covariance, space.classes))


def _invertible_lead(covariances: Floats) -> int:
    """Count the leading dimensions within which no matrix is singular."""
    lead = covariances.shape[1]
    for covariance in covariances:
        factor, failed_at = dpotrf(covariance)
        pivots = np.diag(factor)[: failed_at - 1 if failed_at else None] ** 2
        lead = min(lead, int(np.logical_and.accumulate(pivots > FLAT).sum()))
    return lead


def _principal_axes(data: Dataset, columns: Ints, n_components: int, rng: np.random.Generator) -> Floats:
    """Find leading axes of the standardised table; on a wide one, roughly, by subspace iteration.

    All rows take part: axes from a sample would stretch the sampled rows and make normal data look skewed.
    """

    operator = (
        scaled_operator(data, columns) if is_packed(data) and len(columns) > _MOST_EXACT_COLUMNS else None
    )

    def times_scatter(directions: Floats) -> Floats:
        if operator is not None:
            lots = spans(len(directions), _DIRECTIONS_AT_ONCE)
            return np.vstack(run(lambda some: directions[some] @ operator @ operator.T, lots))

        def term(rows: slice) -> Floats:
            block = standardised(data, columns, rows)
            return directions @ block @ block.T

        return add_up(term, _chunks(data.n_rows, len(columns)))

    if len(columns) <= _MOST_EXACT_COLUMNS:
        directions = np.eye(len(columns))
    else:
        directions = rng.standard_normal((min(n_components + 10, data.n_rows - 1), len(columns)))
        for _ in range(_SUBSPACE_PASSES):
            directions = np.linalg.qr(times_scatter(directions).T)[0].T
    rotation = np.linalg.eigh(times_scatter(directions) @ directions.T)[1]
    return rotation[:, ::-1][:, :n_components].T @ directions
