"""How surely each column bears on the target, by tests that are cheap enough for every cell of a table."""

import math

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.kernels.counting import label_entropies
from featpick.kernels.tails import log_chi2_tail
from featpick.stats.bins import quantile_bins, target_labels
from featpick.stats.conditional import Conditions, coded
from featpick.stats.information import Tables
from featpick.stats.variance import f_tests

N_BINS = 4

_ANCHORS = 6
_PLAUSIBLE = math.log(0.05)
# In thinly filled tables of three ways, G runs up to this much too high.
_THIN = 1.25


def dependence(tables: Tables, means: Floats) -> Floats:
    """Join a G test of each table with the log p-values of a test of ``means``, into one log p-value."""
    firsts, in_bin, in_label = tables.starts[:-1], tables.counts.sum(axis=1), tables[0].sum(axis=0)
    n, in_label = max(1, in_label.sum()), in_label[in_label > 0]
    freedom = np.maximum(np.add.reduceat(in_bin > 0, firsts, dtype=float) - 1, 0) * max(0, len(in_label) - 1)
    thinness = np.add.reduceat(n * (in_bin > 0) / np.maximum(in_bin, 1), firsts) - 1
    williams = 1 + thinness * ((n / in_label).sum() - 1) / (6 * n * np.maximum(freedom, 1))
    statistic = 2 * math.log(2) * n * label_entropies(tables.counts, tables.starts, False)[2] / williams
    counts = log_chi2_tail(statistic, freedom)
    # One far cell can move a mean, so that test counts only where the table agrees.
    return np.minimum(np.minimum(counts, np.where(counts < _PLAUSIBLE, means, 0)) + math.log(2), 0)


def evidence_alone(data: Dataset) -> Floats:
    """Return the log p-value of each column."""
    if data.target.is_several:
        return f_tests(data).log_p
    return dependence(Tables.count(quantile_bins(data, N_BINS), *target_labels(data)), f_tests(data).log_p)


def evidence(data: Dataset) -> Floats:
    """Return the log p-value of each column, alone or beside one of the strongest."""
    alone = evidence_alone(data)
    return np.minimum(alone, evidence_beside(data, np.argsort(alone, kind="stable"), N_BINS))


def evidence_beside(data: Dataset, order: Ints, n_bins: int) -> Floats:
    """Return the log p-value of each column once one of the first few in ``order`` is known."""
    columns, least = coded(data, n_bins, "quantile"), np.zeros(data.n_columns)
    usable = np.flatnonzero(columns.usable)
    for anchor in order[:_ANCHORS].tolist():
        test = Conditions(columns)
        freedom = test.add(anchor, None) * (columns.widths - 1.0)
        statistic = 2 * math.log(2) * data.n_rows * test.update(usable) / _THIN
        least = np.minimum(least, log_chi2_tail(statistic, freedom))
    return np.minimum(least + math.log(_ANCHORS), 0)


def count_discoveries(rising: Floats, rate: float) -> int:
    """Count the p-values that pass at a false discovery rate, by Benjamini and Hochberg's step-up rule.

    >>> count_discoveries(np.array([0.001, 0.02, 0.5, 0.9]), 0.05)
    2
    """
    passed = np.flatnonzero(rising * len(rising) <= rate * np.arange(1, len(rising) + 1))
    return int(passed[-1]) + 1 if len(passed) else 0
