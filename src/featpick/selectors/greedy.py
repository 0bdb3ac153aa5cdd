"""The greedy loop, and the criteria that plug into it."""

import math
from abc import ABC, abstractmethod

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.kernels.tails import log_chi2_tail
from featpick.selectors.base import Given, Ranking, best_first
from featpick.selectors.significance import LEVEL
from featpick.stats.conditional import Coded, Conditions
from featpick.stats.overlap import overlaps
from featpick.stats.variance import f_tests

_LEAST_CORRELATION = 1e-3
_NEAR_COPY = 0.9
_COPY = 1 - 1e-5
_ROWS_AHEAD = 16


class Criterion(ABC):
    """Scores the waiting columns, given the picks so far. The first pick is the most relevant column."""

    relevance: Floats
    usable: Mask

    @abstractmethod
    def after(self, picks: list[int], waiting: Ints) -> Floats:
        """Take in the newest pick and score ``waiting``. Only the highest score need be exact."""

    @abstractmethod
    def worthwhile(self, picks: list[int], waiting: Ints) -> Mask:
        """Take in the newest pick, if any, and say which of ``waiting`` have anything to add."""


def greedy(criterion: Criterion, k: int | None, given: Given = ()) -> Ranking:
    """Pick the given columns, then the best-scoring one until there are ``k``, or while any is worthwhile.

    The first column wins a tie.
    """
    picks: list[int] = []
    gains: list[float] = []
    waiting, forced = np.flatnonzero(criterion.usable), [j for j in given if criterion.usable[j]]
    while len(waiting) and len(picks) != k:
        scores = criterion.after(picks, waiting) if picks else criterion.relevance[waiting]
        if k is None:
            scores = np.where(criterion.worthwhile(picks, waiting), scores, -np.inf)
        if forced:
            best = int(waiting.searchsorted(forced.pop(0)))
        elif scores[best := int(scores.argmax())] == -np.inf:
            break
        picks.append(int(waiting[best]))
        gains.append(scores[best])
        waiting = np.concatenate([waiting[:best], waiting[best + 1 :]])
    order = best_first(np.where(criterion.usable, criterion.relevance, -1), picks=picks)
    return Ranking(order, criterion.relevance, len(picks), {"criterion": np.array(gains)})


class InformationCriterion(Criterion):
    """A criterion on binned columns. Its own stop rests on G tests."""

    def __init__(self, columns: Coded) -> None:
        self.columns = columns
        self.relevance, self.usable = columns.relevance, columns.usable
        self.terms = Conditions(columns, self._start())
        self.lazy = True
        self._alone, self._together, self._explained = np.zeros((3, len(self.usable)), bool)

    def _start(self) -> Floats | None:
        """Return what a minimum over the terms starts from, or None for their sum."""
        return None

    def worthwhile(self, picks: list[int], waiting: Ints) -> Mask:
        """Pass a column that matters alone and beside every pick, or only beside some pick."""
        self.lazy = False  # The best column may not be worthwhile, so the others' scores count too.
        columns, n_rows = self.columns, len(self.columns.labels)
        test = Conditions(columns)
        per_bin = test.add(picks[-1] if picks else None, None)
        freedom = per_bin * (columns.widths[waiting] - 1.0)
        statistic = 2 * math.log(2) * n_rows * test.update(waiting)[waiting]
        corrected = columns.crowded[waiting] | columns.crowded[picks[-1:]].any()
        # Williams' divisor holds back the statistic of a thinly filled table.
        statistic = (statistic + corrected * freedom) / (1 + freedom / (2 * n_rows))
        log_p = log_chi2_tail(statistic, freedom)
        found = log_p < math.log(LEVEL / (len(self.usable) * (len(picks) + 1) ** 2))
        (self._together if picks else self._alone)[waiting] |= found
        self._explained[waiting] |= log_p > math.log(LEVEL)
        return np.where(self._alone, ~self._explained, self._together)[waiting]

    def _least_terms(self, waiting: Ints) -> Floats:
        """A minimum only falls, so a column that is already behind need not be brought up to date.

        This makes `CMIM` 2.7 to 4.4 times as fast on the three large benchmark tables.
        """
        values = self.terms.values
        if not self.lazy:
            return self.terms.update(waiting)[waiting]
        leader = waiting[values[waiting].argmax(axis=0, keepdims=True)]
        floor = self.terms.update(leader, -math.inf)[leader[0]]
        return self.terms.update(waiting[values[waiting] >= floor], floor)[waiting]


class MRMRCriterion(InformationCriterion):
    """Minimum redundancy, maximum relevance: ``I(f; y) - mean I(f; s)``."""

    def after(self, picks: list[int], waiting: Ints) -> Floats:
        self.terms.add(given=None, outcome=picks[-1])
        return (self.relevance - self.terms.update(waiting) / len(picks))[waiting]


class JMICriterion(InformationCriterion):
    """Joint mutual information: ``sum I(f, s; y)``, each term being ``I(f; y | s) + I(s; y)``."""

    def after(self, picks: list[int], waiting: Ints) -> Floats:
        self.terms.add(given=picks[-1], outcome=None, bonus=self.relevance[picks[-1]])
        return self.terms.update(waiting)[waiting]


class JMIMCriterion(InformationCriterion):
    """Joint mutual information maximisation: ``min I(f, s; y)``."""

    def _start(self) -> Floats:
        return np.full(len(self.usable), np.inf)

    def after(self, picks: list[int], waiting: Ints) -> Floats:
        self.terms.add(given=picks[-1], outcome=None, bonus=self.relevance[picks[-1]])
        return self._least_terms(waiting)


class CMIMCriterion(InformationCriterion):
    """Conditional mutual information maximisation: ``min(I(f; y), min I(f; y | s))``."""

    def _start(self) -> Floats:
        return self.relevance

    def after(self, picks: list[int], waiting: Ints) -> Floats:
        self.terms.add(given=picks[-1], outcome=None)
        return self._least_terms(waiting)


class CorrelationMRMRCriterion(Criterion):
    """``F(f) / mean |r(f, s)|``, with the correlation ratio or Cramér's V where a column is nominal."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.tests = data, f_tests(data)
        self.relevance, self.usable = self.tests.statistic, self.tests.freedom > 0
        self._summed, self._closest = np.zeros((2, data.n_columns))
        self._rows: dict[int, Floats] = {}
        self._scores = self.relevance.copy()

    def after(self, picks: list[int], waiting: Ints) -> Floats:
        if picks[-1] not in self._rows:
            # One pass over the table serves many columns as cheaply as one, so the likely next picks join in.
            # That is 1.2 to 1.4 times as fast on the benchmark tables, except the tall one.
            likely = waiting[np.argsort(-self._scores[waiting])[: _ROWS_AHEAD + len(self._rows)]].tolist()
            batch = [picks[-1], *(j for j in likely if j not in self._rows)][:_ROWS_AHEAD]
            self._rows.update(zip(batch, overlaps(self.data, batch), strict=True))
        row = self._rows.pop(picks[-1])
        self._summed += np.maximum(row, _LEAST_CORRELATION)
        self._closest = np.maximum(self._closest, row)
        self._scores = self.relevance / (self._summed / len(picks))
        # The quotient of a strong column's exact copy would still beat every weaker column.
        self._scores[self._closest > _COPY] = 0
        scores = self._scores[waiting]
        # Identical columns must tie, whatever the rounding in their correlations.
        best = scores.argmax()
        twins = np.flatnonzero(self.relevance[waiting] == self.relevance[waiting[best]])
        scores[twins[scores[twins] > 0.999 * scores[best]]] = scores[best]
        return scores

    def worthwhile(self, picks: list[int], waiting: Ints) -> Mask:
        """Pass a column whose F test is significant, unless it is a near copy of a pick."""
        significant = self.tests.log_p[waiting] < math.log(LEVEL / len(self.usable))
        return significant & (self._closest[waiting] < _NEAR_COPY)
