"""A dataset, the subsets that may be chosen from it, and the rules for evaluating them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import sample_rows
from featpick.data.space import Groups, SearchSpace
from featpick.stats.bins import MANY_LEVELS
from featpick.stats.design import Design, design, members_of
from featpick.validation.encoding import encoded
from featpick.validation.metrics import FEWEST_ROWS_A_CLASS, Metric
from featpick.validation.splits import Splitter

if TYPE_CHECKING:
    from featpick.stats.census import Census

_MOST_REBUILT_COLUMNS = 128


class Population(NamedTuple):
    """All the rows that a search may learn from, where its problem holds only a sample of them."""

    data: Dataset
    census: "Census | None" = None
    with_rest: bool = True
    """Whether the rows that the census counted, but did not load, may be used too."""


@dataclass(frozen=True, eq=False)
class Problem:
    """``data`` holds the columns of the space's feature groups, one group after the other."""

    data: Dataset
    space: SearchSpace
    starts: Ints
    """Where each group's columns start in ``data``."""
    metric: Metric
    splitter: Splitter
    fixed_targets: Floats | None
    """The `targets`, unless they are classes: a number for each, in all rows of a long table, is too much."""
    population: Population | None = None

    @classmethod
    def of(
        cls, data: Dataset, metric: Metric, splitter: Splitter, space: SearchSpace | None = None
    ) -> "Problem":
        """Without a ``space``, each column is a group, known by its position."""
        space = SearchSpace(np.arange(data.n_columns)) if space is None else space
        return cls(data, space, _starts(space.widths), metric, splitter, _targets(data, splitter.seed))

    @property
    def seed(self) -> int:
        return self.splitter.seed

    @cached_property
    def targets(self) -> Floats:
        """What is predicted, shape (n_outputs, n_rows): the target's matrix or, without one, the table."""
        return self.data.target.matrix() if self.fixed_targets is None else self.fixed_targets

    def positions(self, groups: Groups) -> Ints:
        """Return where these groups' columns are in ``data``."""
        return members_of(self.space.places(groups), self.starts)

    def groups_in(self, order: Ints) -> Ints:
        """Turn an order of positions into one of groups, each at the place of its first column."""
        if len(self.space) == self.data.n_columns:
            return self.space.groups[order]
        places = np.searchsorted(self.starts, order, side="right") - 1
        return self.space.groups[places[np.sort(np.unique(places, return_index=True)[1])]]

    def narrowed(self, groups: Groups) -> "Problem":
        starts = _starts(np.diff(self.starts)[self.space.places(groups)])
        data = self.data.take(columns=self.positions(groups))
        return replace(self, data=data, space=self.space.narrowed(groups), starts=starts)

    def on_rows(self, rows: Ints) -> "Problem":
        return replace(self, data=self.data.take(rows=rows), fixed_targets=self._fixed_in(rows))

    def _fixed_in(self, rows: Ints) -> Floats | None:
        return None if self.fixed_targets is None else self.fixed_targets[:, rows]

    def sampled(self, n_rows: int) -> "Problem":
        data = sample_rows(self.data, n_rows, self.seed)
        if data is self.data:
            return self
        return replace(
            self, data=data, fixed_targets=self._fixed_in(np.searchsorted(self.data.rows, data.rows))
        )

    def renewed(self, data: Dataset) -> "Problem":
        """Return the problem on other rows or another target, with nothing learned from the present ones."""
        return replace(self, data=data, fixed_targets=_targets(data, self.seed))

    def encoded(self, *, levels: bool = True) -> "Problem":
        """Return the problem with its columns as models see them. The groups stay the same."""
        data, widths = encoded(self.data, self.seed, most_levels=MANY_LEVELS if levels else np.inf)
        return self if data is self.data else replace(self, data=data, starts=_starts(widths)[self.starts])

    def parts(self) -> list[tuple["Problem", Ints]]:
        """Return a problem for each of several targets, with the rows that have it; or else this one."""
        if not self.data.target.is_several:
            return [(self, np.arange(self.data.n_rows))]
        return [
            (replace(self, metric=metric).renewed(self.data.with_target(part.target)), part.known)
            for part, metric in zip(self.data.target.parts(), self.metric.parts, strict=True)
        ]

    def restored(self) -> "Problem":
        """Return the problem with its target in the user's own units."""
        return self if self.data.target.original is None else self.renewed(self.data.restored())

    @cached_property
    def design(self) -> Design:
        """The standardised design columns, by place in the space. Scaling on all rows tells nothing of y."""
        whole = design(self.data)
        return Design(whole.matrix, whole.starts[self.starts])

    def design_rows(self, groups: Groups) -> Ints:
        """Return where these groups' design columns are."""
        return members_of(self.space.places(groups), self.design.starts)

    def design_of(self, groups: Groups) -> Floats:
        return self.design.matrix[self.design_rows(groups)]

    @cached_property
    def row_weights(self) -> Floats:
        return np.ones(self.data.n_rows) if self.data.weights is None else self.data.weights

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in a loss, with mean 1: the user's, balanced by class if the metric asks."""
        weights = self.row_weights
        if self.metric.balanced:
            # A class of one or two rows cannot be learned, and must not outweigh all the rest.
            shortage = np.maximum(1, FEWEST_ROWS_A_CLASS / np.bincount(self.data.y)[self.data.y]) ** 2
            weights = weights / np.bincount(self.data.y, weights)[self.data.y] / shortage
        return weights / weights.mean()

    @cached_property
    def effective_rows(self) -> float:
        """How many independent rows of equal weight the rows are worth."""
        weights, groups = self.weights, self.data.groups
        n_rows = float(weights.sum() ** 2 / (weights @ weights))
        if groups is None:
            return n_rows
        # Kish's design effect: rows of a group repeat each other only as far as their targets are alike.
        groups = np.unique(groups, return_inverse=True)[1]
        totals = np.bincount(groups, weights)
        centred = self.targets - (self.targets @ weights / weights.sum())[:, None]
        between = sum(np.square(np.bincount(groups, row * weights)) @ (1 / totals) for row in centred)
        share = between / max(np.square(centred).sum(axis=0) @ weights, 1e-12)
        by_chance = (len(totals) - 1) / len(weights)
        likeness = np.clip((share - by_chance) / (1 - by_chance), 0, 1)
        return float(n_rows / (1 + likeness * (totals @ totals / (weights @ weights) - 1)))

    @cached_property
    def null_loss(self) -> float:
        """The scale of losses: the squared error of predicting the mean, or the metric's own range."""
        if not self.metric.smooth:
            return abs(self.metric_extremes[0] - self.metric_extremes[1]) or 1.0
        centred = self.targets - (self.targets @ self.weights / self.data.n_rows)[:, None]
        return max(float(np.square(centred).sum(axis=0) @ self.weights / self.data.n_rows), 1e-12)

    @cached_property
    def null_score(self) -> float:
        """The metric of the best constant guess."""
        target = self.data.restored().target if self.metric.in_original_units else self.data.target
        guesses = [
            np.tile(guess, (self.data.n_rows, 1)) for guess in target.null_predictions(self.row_weights)
        ]
        return max(self.metric.score(target.observed, guess, self.row_weights) for guess in guesses)

    @cached_property
    def metric_extremes(self) -> tuple[float, float]:
        """The metric of perfect predictions, and of those that belong to other rows."""
        target = self.data.restored().target if self.metric.in_original_units else self.data.target
        y, perfect = target.observed, target.perfect_predictions()
        guessed = 0.99 * np.roll(perfect, len(y) // 2 + 1, axis=0) + 0.01 * perfect.mean(axis=0)
        best, chance = (self.metric.score(y, guess, self.row_weights) for guess in (perfect, guessed))
        return float(np.nan_to_num(best)), float(np.nan_to_num(chance))


def _starts(widths: Ints) -> Ints:
    return np.append(0, widths.cumsum())


def _targets(data: Dataset, seed: int) -> Floats | None:
    if data.supervised:
        return None if data.n_classes else data.target.matrix()
    # Every column counts the same, however many levels it has.
    whole = design(data)
    table = whole.matrix / np.sqrt(np.diff(whole.starts)[whole.owners, None] * data.n_columns)
    if len(table) > _MOST_REBUILT_COLUMNS:
        # Random mixtures of the columns have, in expectation, the same squared errors as the columns.
        mixtures = np.random.default_rng(seed).choice([-1.0, 1.0], (_MOST_REBUILT_COLUMNS, len(table)))
        return mixtures @ table / np.sqrt(_MOST_REBUILT_COLUMNS)
    return table
