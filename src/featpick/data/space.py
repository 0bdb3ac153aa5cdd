"""What a search may choose from, in the user's own column numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints

Groups = Sequence[int] | Ints
Subset = list[int]

_ROUNDING = 1 + 1e-12  # 0.1 and 0.2 fit a budget of 0.3.


class Shortlist(NamedTuple):
    """Every feature group of a large table, ordered by cheap tests on all rows. The first ``n_sure`` pass."""

    order: Ints
    n_sure: int


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """Feature groups, each of which is kept or dropped whole.

    A group is one column unless the user has tied several together. It is known by the number of its first
    column in the user's table, and keeps that number however far the space is narrowed.

    >>> space = SearchSpace(np.array([0, 2, 5]), tied={2: (2, 3)}, forced=(5,))
    >>> space.leading(np.array([2, 0, 5]), k=2), space.columns_of([5, 2])
    ([5, 2], array([5, 2, 3]))
    """

    groups: Ints
    tied: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    forced: tuple[int, ...] = ()
    """The groups that every subset holds."""
    shortlist: Shortlist | None = None
    costs: Floats | None = None
    """Each group's price, under the group's number."""
    max_cost: float = math.inf

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def free(self) -> Ints:
        return self.without(self.forced)

    @cached_property
    def columns(self) -> Ints:
        return self.columns_of(self.groups)

    @cached_property
    def widths(self) -> Ints:
        """The number of columns in each group."""
        if not self.tied:
            return np.ones(len(self), np.intp)
        return np.array([len(self.tied.get(group, (group,))) for group in self.groups.tolist()])

    def columns_of(self, groups: Groups) -> Ints:
        if not self.tied:
            return np.array(groups, np.intp)
        return np.array([j for group in groups for j in self.tied.get(int(group), (group,))], np.intp)

    def places(self, groups: Groups) -> Ints:
        """Return where these groups stand in ``self.groups``."""
        return self._places[np.asarray(groups, np.intp)]

    def narrowed(self, groups: Groups) -> "SearchSpace":
        return replace(self, groups=np.asarray(groups, np.intp))

    def without(self, groups: Groups) -> Ints:
        return np.delete(self.groups, self.places(groups))

    def zeros(self) -> Floats:
        """Return an array with room for a figure about each group, under the group's number."""
        return np.zeros(self.groups.max() + 1)

    def by_score(self, scores: Floats) -> Ints:
        """Order the groups by falling scores; the earlier group wins a tie."""
        return self.groups[np.argsort(-scores[self.groups], kind="stable")]

    def leading(self, order: Ints, k: int) -> Subset:
        """Return the forced groups, and as many of the first others in ``order`` as make ``k``."""
        first = order[:k].tolist()
        return [*self.forced, *(group for group in first if group not in self.forced)][
            : max(k, len(self.forced))
        ]

    def cost_of(self, groups: Groups) -> float:
        return 0.0 if self.costs is None else math.fsum(self.costs[np.asarray(groups, np.intp)])

    def affords(self, groups: Groups) -> bool:
        return self.cost_of(groups) <= self.max_cost * _ROUNDING

    def affordable_beside(self, groups: Groups) -> Ints:
        """Return the other groups that the budget allows, one at a time, beside these."""
        others = self.without(groups)
        if self.costs is None:
            return others
        return others[self.cost_of(groups) + self.costs[others] <= self.max_cost * _ROUNDING]

    @property
    def within_reach(self) -> Ints:
        """The groups that some subset within the budget holds."""
        return np.union1d(self.affordable_beside(self.forced), np.array(self.forced, np.intp))

    def bought(self, order: Ints, k: int) -> Subset:
        """Do as `leading`, but pass over each group that the rest of the budget does not cover."""
        if self.costs is None:
            return self.leading(order, k)
        subset, spent = list(self.forced), self.cost_of(self.forced)
        for group in order[~np.isin(order, self.forced)].tolist():
            if len(subset) < k and spent + self.costs[group] <= self.max_cost * _ROUNDING:
                subset.append(group)
                spent += self.costs[group]
        return subset

    @cached_property
    def _places(self) -> Ints:
        places = np.full(self.groups.max(initial=0) + 1, len(self))
        places[self.groups] = np.arange(len(self))
        return places


def put_first(order: Ints, first: Groups) -> Ints:
    """Return ``first``, and then the rest of ``order``."""
    return np.concatenate([np.asarray(first, np.intp), order[~np.isin(order, first)]])
