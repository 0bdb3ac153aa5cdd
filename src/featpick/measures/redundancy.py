"""What the correlation structure means, and what chance alone would have given."""

import math

import numpy as np
from scipy.special import betainc, betaincinv

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.shape import column_shape
from featpick.kernels.correlation import FEWEST_ROWS, N_BINS
from featpick.measures.calibration import Calibration
from featpick.measures.figure import Figure, percent, undefined
from featpick.measures.mvs import CorrelationStructure
from featpick.phrases import counted
from featpick.stats.association import NEAR_DUPLICATE, measurable

_GROUP_MEANINGS = {
    "strong_independent": "Most pairs of columns have little in common",
    "weak_independent": "Some pairs of columns overlap, but most do not",
    "weak_correlated": "Many pairs of columns overlap",
    "strong_correlated": "A large share of the pairs of columns overlap strongly",
}
_TYPICAL_COLUMNS = 16


def why_no_pairs(data: Dataset) -> str:
    """Finish the sentence "Undefined because ..." for a table in which no pair can be measured."""
    if data.n_columns == 1:
        return "there is only one column"
    if data.n_rows < FEWEST_ROWS:
        return f"a correlation needs {FEWEST_ROWS} rows"
    if measurable(data).sum() < 2:
        return "fewer than two columns vary, identifiers aside"
    return f"no two columns vary together on {FEWEST_ROWS} rows"


def anchor_sample(n_anchors: int) -> str:
    return f"{n_anchors:,} random columns, each paired with all the others"


def redundancy_figures(data: Dataset, structure: CorrelationStructure, scale: Calibration) -> list[Figure]:
    """Put the correlation structure into words."""
    if structure.mvs is None:
        keys = ("mvs", "chance_mvs", "strongest_partner", "chance_partner", "duplicate_share")
        lowest = Figure("group", structure.group, "With no pair to measure, nothing is redundant.")
        return [lowest, *undefined(why_no_pairs(data), *keys)]
    anchors = structure.anchors
    sample = None if anchors is None else anchor_sample(len(anchors))
    strong = percent(sum(structure.histogram[N_BINS // 2 :]))
    overlaps = _typical_overlaps(data)
    chance = float(scale.score(chance_histogram(overlaps)))
    meaning = _GROUP_MEANINGS.get(structure.group, "The higher the group, the more the columns overlap")
    if scale.group(chance) == structure.group != scale.groups[0]:
        meaning += ", but on so few rows chance alone reaches this group"
    return [
        Figure(
            "mvs",
            structure.mvs,
            f"An association of 0.5 or more is found in {strong} of the pairs of columns.",
            sample,
            structure.mvs_error,
        ),
        Figure("group", structure.group, f"{meaning}."),
        Figure(
            "chance_mvs",
            chance,
            f"Unrelated normal columns would score this on as many rows; the table scores "
            f"{structure.mvs / chance:,.1f} times as much."
            if chance
            else "Unrelated normal columns would score nothing on as many rows.",
        ),
        *_partner_figures(structure, float(np.median(overlaps)), sample),
    ]


def chance_histogram(n_rows: Floats) -> Floats:
    """Return the shares of |r| in the ten bins for independent normal pairs of these lengths.

    On n rows, r^2 follows the beta distribution with parameters 1/2 and (n - 2)/2.

    >>> chance_histogram(np.array([4.0])).round(6)
    array([0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1])
    """
    edges = np.linspace(0, 1, N_BINS + 1)
    return np.diff(betainc(0.5, (n_rows[:, None] - 2) / 2, edges**2).mean(axis=0))


def _typical_overlaps(data: Dataset) -> Floats:
    """Return the rows that pairs would share if each column's missing values fell at random."""
    known = np.sort(column_shape(data).n_known[measurable(data)])
    typical = np.array([part.mean() for part in np.array_split(known, min(len(known), _TYPICAL_COLUMNS))])
    overlaps = np.outer(typical, typical / data.n_rows)[np.triu_indices(len(typical), 1)]
    return np.maximum(overlaps, FEWEST_ROWS)


def _partner_figures(structure: CorrelationStructure, n_rows: float, sample: str | None) -> list[Figure]:
    paired, d = structure.partner >= 0, len(structure.partner)
    measured = (
        np.flatnonzero(paired) if structure.anchors is None else structure.anchors[paired[structure.anchors]]
    )
    strengths = structure.partner_strength[measured]
    # The median of the largest of d - 1 chance correlations.
    chance = math.sqrt(betaincinv(0.5, (n_rows - 2) / 2, 0.5 ** (1 / (paired.sum() - 1))))
    spare = np.zeros(d)
    for group in structure.duplicates:
        spare[list(group)] = 1 - 1 / len(group)
    share = float(spare[measured].mean() * paired.mean())

    def error(values: Floats) -> float | None:
        return None if sample is None else float(values.std() / math.sqrt(len(values)))

    duplicates = (
        f"Of the columns, {percent(share)} repeat an earlier one at {NEAR_DUPLICATE} or more "
        f"({counted(len(structure.duplicates), 'group')} found)."
        if structure.duplicates
        else f"No column was found to repeat another at {NEAR_DUPLICATE} or more."
    )
    mean = float(strengths.mean())
    return [
        Figure(
            "strongest_partner",
            mean,
            f"A column's closest partner explains {percent(float(np.square(strengths).mean()))} of it on "
            "average; unlike MVS, this does not fade as the table widens.",
            sample,
            error(strengths),
        ),
        Figure(
            "chance_partner",
            chance,
            "Among as many unrelated normal columns, half would find a partner this strong; "
            f"here {percent(float((strengths > chance).mean()))} do.",
        ),
        Figure("duplicate_share", share, duplicates, sample, error(spare[measured])),
    ]
