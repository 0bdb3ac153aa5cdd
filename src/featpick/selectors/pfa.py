"""Principal feature analysis: one column for each cluster of loadings."""

import numpy as np
from scipy.sparse import csr_array

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.execution import run, spans
from featpick.selectors.base import ANY_TASK, Given, Method, Ranking, Selector, best_first
from featpick.selectors.design_columns import balanced_design, check_share, first_best, varying
from featpick.stats.design import design

_MOST_ROUNDS = 30
_PRODUCTS_A_TASK = 1 << 17
_ROUNDING = 1e-10


def _loadings(data: Dataset, variance: float) -> tuple[Floats, Floats]:
    """Return each column's row of the leading eigenvectors, and the eigenvalues."""
    matrix, starts = balanced_design(data), design(data).starts
    wide = len(matrix) > data.n_rows
    values, vectors = np.linalg.eigh(matrix.T @ matrix if wide else matrix @ matrix.T)
    values, vectors = values[::-1], vectors[:, ::-1]
    count = 1 + np.argmax(np.cumsum(values) >= (variance - _ROUNDING) * values.sum())
    values, vectors = values[:count], vectors[:, :count]
    if wide:
        vectors = matrix @ (vectors / np.sqrt(values))
    loadings = vectors[starts[:-1]]
    for j in np.flatnonzero(np.diff(starts) > 1).tolist():
        _, lengths, axes = np.linalg.svd(vectors[starts[j] : starts[j + 1]], full_matrices=False)
        loadings[j] = np.linalg.norm(lengths) * axes[0]
    return loadings, values


class _Axes:
    """Points for which ``v`` and ``-v`` are the same."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.squares = np.einsum("jq,jq->j", points, points)

    def seeds(self, count: int, first: int) -> list[int]:
        """Go on from ``first`` to whichever point is farthest from all before it, while they differ."""
        seeds, distances = [first], np.full(len(self.points), np.inf)
        while len(seeds) < count:
            products = np.abs(self.points @ self.points[seeds[-1]])
            distances = np.minimum(distances, self.squares + self.squares[seeds[-1]] - 2 * products)
            if distances.max() <= _ROUNDING:
                break
            seeds.append(first_best(distances))
        return seeds

    def assign(self, centres: Floats) -> Ints:
        halves = np.einsum("cq,cq->c", centres, centres) / 2

        def nearest(span: slice) -> Ints:
            closeness = np.abs(self.points[span] @ centres.T) - halves
            # With every component kept, all points are equally far apart, and rounding must not decide.
            return (closeness >= closeness.max(axis=1, keepdims=True) - _ROUNDING).argmax(axis=1)

        return np.concatenate(
            run(nearest, spans(len(self.points), max(256, _PRODUCTS_A_TASK // len(centres))))
        )

    def cluster(self, seeds: list[int]) -> tuple[Ints, Floats]:
        """Run k-means; return each point's cluster and its squared distance from the centre."""
        centres, everyone = self.points[seeds], np.arange(len(self.points))
        labels = self.assign(centres)
        for _ in range(_MOST_ROUNDS):
            before = centres
            signs = np.copysign(1, np.einsum("jq,jq->j", self.points, centres[labels]))
            shares = signs / np.bincount(labels)[labels]
            centres = csr_array((shares, (labels, everyone)), (len(seeds), len(labels))) @ self.points
            moved = self.assign(centres)
            if np.array_equal(centres, before) or len(np.unique(moved)) < len(seeds):
                break
            labels = moved
        own = centres[labels]
        products = np.abs(np.einsum("jq,jq->j", self.points, own))
        return labels, self.squares + np.einsum("jq,jq->j", own, own) - 2 * products


class PFA(Selector):
    """Principal feature analysis: cluster the columns by their loadings, and keep one from each cluster.

    A column's loadings are its row ``v`` of the leading eigenvectors of the correlation matrix. k-means forms
    ``k`` clusters by the distance ``min(|v - centre|, |v + centre|)``. The column nearest each centre is
    kept, the larger clusters first.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, there is one cluster for each
        component.
    variance : float, default 0.9
        The share of the table's variance that the components must hold.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        How many columns a kept column stands for, itself included; 0 for the others.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    n_components_ : int
        The number of principal components that were used.

    Notes
    -----
    Blind spots: it sees only linear relations, and a column of independent noise is a cluster of its own.

    These choices are featpick's. A row and its negative count as one point, so that ``x`` and ``-x`` stay
    together; absolute values would also join unrelated columns whose loadings are ``(a, a)`` and ``(a, -a)``.
    k-means starts from rows that are far apart, so it needs no seed. A nominal column is the main axis of its
    levels' loadings. Missing values are set to the column's mean.

    References
    ----------
    Lu et al. (2007). Feature selection using principal feature analysis. ACM Multimedia.

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import PFA
    >>> a, b = np.random.default_rng(0).normal(size=(2, 100))
    >>> PFA().fit(np.column_stack([a, -a, b, 2 * a, b])).scores_
    array([3., 0., 2., 0., 0.])
    """

    method = Method(
        key="pfa",
        title="principal feature analysis",
        summary="One column for each cluster of principal-component loadings",
        cost="d min(d, N) (N + k)",
        paper="Lu et al. 2007",
        tasks=ANY_TASK,
        uses_target=False,
        sees_redundancy=True,
    )

    def __init__(self, k: float | None = None, *, variance: float = 0.9, n_jobs: int | None = None) -> None:
        super().__init__(k, n_jobs=n_jobs)
        self.variance = variance

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        check_share("variance", self.variance)
        usable, scores = np.flatnonzero(varying(data)), np.zeros(data.n_columns)
        if not len(usable):
            return Ranking(best_first(scores), scores, 0, {"n_components": 0})
        loadings, values = _loadings(data, self.variance)
        axes = _Axes(loadings[usable])
        # How much of the table goes with each column. It settles ties whatever the columns' order.
        reach = np.round(np.square(axes.points) @ np.square(values / values[0]), 10)
        labels, distances = axes.cluster(axes.seeds(k or len(values), int(reach.argmax())))
        sizes, distances = np.bincount(labels)[labels].astype(np.float64), distances.round(10)
        # A given column represents its cluster, however far it is from the centre.
        central_first = best_first(-distances, reach, picks=np.flatnonzero(np.isin(usable, given)))
        picks = np.sort(central_first[np.unique(labels[central_first], return_index=True)[1]])
        picks = picks[best_first(sizes[picks], reach[picks])]
        scores[usable[picks]] = sizes[picks]
        order = best_first(scores, picks=usable[best_first(distances, picks=picks)])
        return Ranking(order, scores, len(picks), {"n_components": len(values)})
