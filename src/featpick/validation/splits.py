"""Cutting rows into training and test parts, so that groups and time order hold."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_seed
from featpick.errors import InputError, InPython, Option

_CROSS_FITTING_FOLDS = 5


class TooFewRows(InputError):
    """No split leaves rows on both sides."""


class Split(NamedTuple):
    """Positions of rows in a dataset."""

    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Splitter:
    """One way of splitting that serves a dataset and every view of it, so it holds in inner splits too.

    Without a ``cv`` of the user's, folds are stratified, a group lies on one side, and with time the
    training rows end ``gap`` time steps before the test rows begin.
    """

    seed: int = 0
    gap: int = 0
    n_folds: int | None = None
    """Overrides the number of folds that each step would ask for."""
    cv: Any = None
    fixed: tuple[Split, ...] = ()
    """The user's own splits, as rows of the whole table."""
    most: int | None = None
    """More splits than this are thinned out."""
    times: Floats | None = None
    """With a gap, the whole table's time steps: a sample has fewer."""

    @property
    def is_users(self) -> bool:
        return self.cv is not None or bool(self.fixed)

    @classmethod
    def of(cls, cv: Any, data: Dataset, *, seed: int = 0, gap: int = 0) -> "Splitter":
        """Accept what scikit-learn takes as ``cv``: None, a number of folds, a splitter or pairs of rows."""
        if isinstance(gap, bool) or not isinstance(gap, Integral) or gap < 0:
            raise InputError(Option("gap"), f" must be a whole number of time steps, 0 or more, not {gap!r}.")
        if gap and data.time is None:
            raise InputError(Option("gap"), " needs a ", Option("time"), " to count its steps in.")
        ours = cls(seed, gap, times=np.unique(data.time) if gap and data.time is not None else None)
        if cv is None or (isinstance(cv, Integral) and int(cv) >= 2):
            return replace(ours, n_folds=None if cv is None else int(cv))
        if isinstance(cv, PredefinedSplit):
            cv = cv.split()
        elif hasattr(cv, "split") and not isinstance(cv, str):
            splitter = replace(ours, cv=_seeded(cv, seed))
            try:  # Later, on a part of the rows, a failure only means that they are too few.
                _given_splits(splitter, data)
            except TooFewRows as error:
                raise InputError(str(error)) from error
            return splitter
        try:
            rows = np.arange(data.table.source.shape[0])
            return replace(ours, fixed=tuple(Split(rows[train], rows[test]) for train, test in cv))
        except (TypeError, ValueError, IndexError) as error:
            raise InputError(
                Option("cv"),
                " must be a number of folds (2 or more)",
                InPython(", a splitter, or pairs of training and test rows"),
                ".",
            ) from error

    def split(self, data: Dataset, n_folds: int, n_repeats: int = 1) -> list[Split]:
        """Return the splits of ``data``; they are repeated only where repeats would differ."""
        offered = [split for split in _given_splits(self, data) if len(split.train) and len(split.test)]
        if self.most is not None and len(offered) > self.most:
            offered = _thinned(offered, self.most)
        given = _usable(offered, data, self)
        # Splits that ignore the groups or the time lose many of their training rows, and give way to ours.
        if _training_rows(given) > 0.75 * _training_rows(offered):
            return given
        n_folds, rng = self.n_folds or n_folds, np.random.default_rng(self.seed)
        n_folds = min(n_folds, self.most or n_folds)
        if data.time is None:
            folds = [_deal(data, n_folds, rng) for _ in range(n_repeats)]
            splits = [_holding_out(fold == f) for fold in folds for f in range(fold.max() + 1)]
        else:
            splits = _forward_splits(data, n_folds, rng)
        if splits := _usable(splits, data, self):
            return splits
        what = "time steps" if data.time is not None else "rows" if data.groups is None else "groups"
        raise TooFewRows(f"There are too few {what} to hold some out for testing.")


def cross_fitting(data: Dataset, seed: int, split: Split | None = None) -> list[Split]:
    """Return splits that test each row once, on rows that may teach about it.

    Given a ``split``, its training rows are divided so, and its test rows learn from all of those.
    """
    rows = np.arange(data.n_rows) if split is None else split.train
    training = data.take(rows=rows)
    if training.time is None:
        part = _deal(training, _CROSS_FITTING_FOLDS, np.random.default_rng(seed))
    else:
        part = np.searchsorted(np.sort(training.time), training.time) * 2 * _CROSS_FITTING_FOLDS // len(rows)
    teaches = np.not_equal if training.time is None else np.less
    parts = [Split(rows[teaches(part, own)], rows[part == own]) for own in np.unique(part)]
    return [each for each in parts if len(each.train)] + ([] if split is None else [split])


def _seeded(cv: Any, seed: int) -> Any:
    """A splitter that shuffles must do so alike in every run and in every thread."""
    state = getattr(cv, "random_state", 0)
    if isinstance(state, Integral):
        return cv
    cv = deepcopy(cv)
    cv.random_state = seed if state is None else as_seed(cv.random_state)
    return cv


def _given_splits(splitter: Splitter, data: Dataset) -> list[Split]:
    if splitter.cv is not None:
        try:
            with warnings.catch_warnings():
                # A splitter that ignores groups says so; `_usable` keeps them apart all the same.
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                pairs = splitter.cv.split(data.rows[:, None], data.target.for_splitters, data.groups)
                return [Split(*pair) for pair in pairs]
        except ValueError as error:
            raise TooFewRows(f"cv cannot split {data.n_rows:,} rows: {error}") from error
    return [Split(*(np.flatnonzero(np.isin(data.rows, side)) for side in pair)) for pair in splitter.fixed]


def _thinned(splits: list[Split], most: int) -> list[Split]:
    """Return ``most`` splits in which no row is trained on that the user's would have kept away.

    Splits that test each row once, as in leaving one out, are merged. Repeats are simply dropped.
    """
    tested = np.concatenate([split.test for split in splits])
    if len(np.unique(tested)) < len(tested):
        return splits[:most]

    def merged(some: Sequence[Split]) -> Split:
        train = np.flatnonzero(np.bincount(np.concatenate([split.train for split in some])) == len(some))
        return Split(train, np.concatenate([split.test for split in some]))

    # Dealing mixes the classes of a sorted table, but only merging neighbours leaves a time series its past.
    dealt = [merged(splits[first::most]) for first in range(most)]
    ends = np.linspace(0, len(splits), most + 1).astype(int)
    return max(dealt, [merged(splits[start:stop]) for start, stop in pairwise(ends)], key=_training_rows)


def _training_rows(splits: list[Split]) -> int:
    return sum(len(split.train) for split in splits)


def _holding_out(test: Mask) -> Split:
    return Split(np.flatnonzero(~test), np.flatnonzero(test))


def _deal(data: Dataset, n_folds: int, rng: np.random.Generator) -> Ints:
    """Deal the groups, or else the rows, to the folds like cards, in order of their target."""
    stratum = data.target.strata(n_folds)
    group = np.arange(data.n_rows)
    if data.groups is not None:
        group = np.unique(data.groups, return_inverse=True)[1]
        # A group counts for its rarest class, which most needs spreading.
        rarest = np.full(group.max() + 1, data.n_rows)
        np.minimum.at(rarest, group, stratum)
        stratum = rarest
    fold = np.empty(len(stratum), np.intp)
    fold[np.argsort(stratum + rng.random(len(stratum)))] = np.arange(len(stratum)) % n_folds
    return fold[group]


def _forward_splits(data: Dataset, n_folds: int, rng: np.random.Generator) -> list[Split]:
    """Test on successive periods of the later two thirds, each after training on all that came before."""
    assert data.time is not None
    starts = np.quantile(data.time, np.linspace(1 / 3, 1, n_folds, endpoint=False), method="higher")
    period = np.searchsorted(np.unique(starts), data.time, side="right")
    splits = [
        Split(np.flatnonzero(period < p), np.flatnonzero(period == p)) for p in range(1, period.max() + 1)
    ]
    if data.groups is None:
        return splits
    # A group seen in both periods must take one side: it is tested in one split out of three.
    turn = _deal(data, 3, rng)
    return [
        Split(train, test[~np.isin(data.groups[test], data.groups[train]) | (turn[test] == p % 3)])
        for p, (train, test) in enumerate(splits)
    ]


def _usable(splits: list[Split], data: Dataset, splitter: Splitter) -> list[Split]:
    """Take out of each training part what would give away its test rows; drop splits left empty."""
    step: Array | None = data.time
    if splitter.times is not None and step is not None:
        step = splitter.times.searchsorted(step)
    usable = []
    for train, test in splits:
        train = train[~np.isin(train, test, kind="table")] if len(test) else train
        if len(test) and data.groups is not None:
            train = train[~np.isin(data.groups[train], data.groups[test], kind="table")]
        if len(test) and step is not None:
            train = train[step[train] < step[test].min() - splitter.gap]
        if len(train) >= 2 and len(test):
            usable.append(Split(np.sort(train), np.sort(test)))
    return usable
