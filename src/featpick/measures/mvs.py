"""The correlation structure of a table: the histogram of its pairs, its MVS, and each column's partner."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset, shared
from featpick.data.shape import column_shape
from featpick.kernels.correlation import N_BINS, first_of_component, tally
from featpick.measures.calibration import PAPER, Calibration
from featpick.stats.association import NEAR_DUPLICATE, Tile, measurable, walk_pairs

MOST_EXACT_COLUMNS = 20_000
FEWEST_ANCHORS = 200


@dataclass(frozen=True, eq=False)
class CorrelationStructure:
    """What one pass over the pairs of columns finds.

    Beyond `MOST_EXACT_COLUMNS`, a sample of columns, the ``anchors``, is paired with all the others. The
    partners of the anchors are then exact, and those of the other columns the best among the anchors.
    """

    counts: Ints
    """The measured pairs whose association is in [0, 0.1), ..., [0.9, 1]."""
    histogram: tuple[float, ...]
    """The same as shares; all 0 if there is no pair."""
    mvs: float | None
    """None if there is no pair."""
    group: str
    """The lowest group if there is no pair."""
    partner: Ints
    """Each column's strongest partner, or -1."""
    partner_strength: Floats
    duplicates: tuple[tuple[int, ...], ...]
    """The groups of columns that associations of at least `NEAR_DUPLICATE` connect."""
    anchors: Ints | None = None
    mvs_error: float | None = None
    """The standard error, if there are anchors."""


class _Findings(NamedTuple):
    left: Ints
    right: Ints
    counts: Ints
    strength: Floats
    partner: Ints
    links: Ints


def correlation_structure(
    data: Dataset, random_state: int = 0, calibration: Calibration = PAPER
) -> CorrelationStructure:
    """Measure the multivariate score of Goswami, Chakrabarti and Chakraborty (2016).

    MVS = sum_i W1_i 2^(i-1) D_i, where D_i is the share of pairs in the i-th tenth of association.

    >>> from sklearn.datasets import load_iris
    >>> structure = correlation_structure(Dataset.of(load_iris().data))
    >>> round(structure.mvs, 2), structure.group, structure.duplicates
    (995.52, 'strong_correlated', ((2, 3),))
    """
    # The cache tells calls apart by their arguments, so the defaults are filled in first.
    return _structure(data, random_state, calibration)


@shared
def _structure(data: Dataset, random_state: int, calibration: Calibration) -> CorrelationStructure:
    anchors = sample_anchors(data, random_state)
    counts = np.zeros((data.n_columns, N_BINS), np.int64)
    strength, partner = np.full(data.n_columns, -1.0), np.full(data.n_columns, -1)
    links: list[Ints] = [np.empty((2, 0), np.int64)]
    for found in walk_pairs(data, lambda tile: _summarise(data, tile), anchors):
        counts[found.left] += found.counts
        links.append(found.links)
        for columns, side in (
            (found.right, np.s_[len(found.left) :]),
            (found.left, np.s_[: len(found.left)]),
        ):
            better = found.strength[side] > strength[columns]
            strength[columns[better]] = found.strength[side][better]
            partner[columns[better]] = found.partner[side][better]
    total = counts.sum(axis=0)
    shares = total / max(1, total.sum())
    mvs = float(calibration.score(shares)) if total.any() else None
    error = None
    if anchors is not None and mvs is not None:
        error = ratio_error(calibration.score(counts[anchors]), counts[anchors].sum(axis=1))
    return CorrelationStructure(
        total,
        tuple(shares.tolist()),
        mvs,
        calibration.group(mvs or 0.0),
        partner,
        np.where(partner < 0, np.nan, strength),
        _groups(first_of_component(data.n_columns, *np.hstack(links))),
        anchors,
        error,
    )


def sample_anchors(data: Dataset, random_state: int, size: int | None = None) -> Ints | None:
    """Choose the columns to pair with all others, or None if every pair is affordable."""
    columns = np.flatnonzero(measurable(data))
    if len(columns) <= MOST_EXACT_COLUMNS:
        return None
    size = size or max(FEWEST_ANCHORS, MOST_EXACT_COLUMNS**2 // 2 // len(columns))
    return np.sort(np.random.default_rng(random_state).choice(columns, size, replace=False))


def ratio_error(numerators: Floats, denominators: Floats) -> float:
    """Return the standard error of ``numerators.sum() / denominators.sum()`` over sampled units."""
    total = denominators.sum()
    return math.sqrt(np.square(numerators - denominators * (numerators.sum() / total)).sum()) / float(total)


def _summarise(data: Dataset, tile: Tile) -> _Findings:
    height, width = tile.strength.shape
    counts = np.zeros((height, N_BINS), np.int16)
    strength, position = np.full(height + width, -1.0), np.zeros(height + width, np.int16)
    tally(tile.strength, counts, strength, position)
    counts[:, :-1] -= counts[:, 1:]
    partner = np.concatenate([tile.right[position[:height]], tile.left[position[height:]]], dtype=np.int32)
    links = _links(data, tile) if strength.max() >= NEAR_DUPLICATE else np.empty((2, 0), np.int64)
    return _Findings(tile.left, tile.right, counts, strength, partner, links)


def _links(data: Dataset, tile: Tile) -> Ints:
    """Return just enough edges to connect the tile's near-duplicates."""
    a, b = np.nonzero(tile.strength >= NEAR_DUPLICATE)
    left, right = tile.left[a], tile.right[b]
    known, levels = column_shape(data).n_known, data.n_levels
    # A few shared rows agree by chance, and a town determines its country without duplicating it.
    alike = 2 * tile.overlap[a, b] >= np.maximum(known[left], known[right])
    alike &= np.maximum(levels[left], 2) == np.maximum(levels[right], 2)
    columns = np.concatenate([tile.left, tile.right])
    first = columns[first_of_component(len(columns), a[alike], b[alike] + len(tile.left))]
    return np.array([columns, first])[:, columns != first]


def _groups(first: Ints) -> tuple[tuple[int, ...], ...]:
    groups: dict[int, list[int]] = {}
    for column in np.flatnonzero(first != np.arange(len(first))).tolist():
        groups.setdefault(int(first[column]), []).append(column)
    return tuple((head, *groups[head]) for head in sorted(groups))
