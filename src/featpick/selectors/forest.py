"""Selectors that ask a random forest."""

import math
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import bdtr

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.sampling import as_seed, sample_rows
from featpick.data.tasks import ANY_TARGET
from featpick.errors import InputError
from featpick.kernels.forest import Sample
from featpick.models.trees import draw_rows, grow_forest, tree_sample
from featpick.selectors.base import Given, Method, Ranking, Selector, best_first, check_count
from featpick.selectors.kinship import shuffle, without_copies
from featpick.stats.association import NEAR_DUPLICATE, association
from featpick.validation.splits import Split, Splitter, TooFewRows

_MOST_ROWS = 20_000
_DRAWN_SHARE = 0.632
_SURVIVING_SHARE = 0.6
_MOST_SURVIVORS = 200
_FEWEST_TREES = 4
_BORUTA_DEPTH = 7
_FEWEST_SHADOWS = 5
# The survivors are the luckiest of many columns, so a few shadows would be too easy to beat.
_ENOUGH_SHADOWS = 200


def _prepare(data: Dataset, rng: np.random.Generator) -> tuple[Dataset, Sample]:
    data = sample_rows(without_copies(data), _MOST_ROWS, int(rng.integers(1 << 31)))
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    if data.n_classes:
        weights = weights / np.bincount(data.y, weights)[data.y]
    return data, tree_sample(data, weights / weights.mean())


def _distinct(sample: Sample) -> tuple[Ints, Ints]:
    """Return the columns that vary and repeat no earlier one, and for every column the first of its twins.

    Twins would share one column's importance, and enough of them would each look useless.
    """
    codes, firsts = sample.codes, np.arange(len(sample.codes))
    words = np.ascontiguousarray(codes[:, : codes.shape[1] // 8 * 8]).view(np.uint64)
    prints = words @ np.cumprod(np.full(words.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    rising, seen = np.sort(prints), dict[tuple[bytes, int, bool], int]()
    for j in np.flatnonzero(np.isin(prints, rising[1:][rising[1:] == rising[:-1]])).tolist():
        firsts[j] = seen.setdefault((codes[j].tobytes(), sample.missing_codes[j], sample.nominal[j]), j)
    varies = (codes != codes[:, :1]).any(axis=1)
    return np.flatnonzero(varies & (firsts == np.arange(len(codes)))), firsts


def _near_copies(data: Dataset, given: Given) -> Ints:
    """Return the columns that nearly repeat a given one, and would share its importance."""
    originals, levels = np.array(given, np.intp), np.maximum(data.n_levels, 2)
    alike = association(data, originals, np.arange(data.n_columns)) >= NEAR_DUPLICATE
    # A town determines its country, but says more than the country does.
    return np.flatnonzero((alike & (levels <= levels[originals, None])).any(axis=0))


def _splits(data: Dataset, rng: np.random.Generator) -> list[Split]:
    """Return splits in which groups and time order hold; none if any rows may be held out."""
    if data.groups is not None or data.time is not None:
        with suppress(TooFewRows):
            return Splitter(int(rng.integers(1 << 31))).split(data, n_folds=3, n_repeats=8)
    return []


def _sides(splits: list[Split], shape: tuple[int, int], rng: np.random.Generator) -> tuple[Mask, Mask]:
    """Return the rows that each tree learns from, and those that it is tested on."""
    if not splits:
        held_out = rng.random(shape, np.float32) > _DRAWN_SHARE
        return ~held_out, held_out
    training, held_out = np.zeros((2, *shape), bool)
    for first, (train, test) in enumerate(splits):
        training[first :: len(splits), train] = held_out[first :: len(splits), test] = True
    return training, held_out


def _gains(
    sample: Sample, columns: Ints, sides: tuple[Mask, Mask], rng: np.random.Generator, depth: int = -1
) -> Floats:
    """Return each column's mean gain on the drawn rows and on the held-out ones, shape (2, n_columns)."""
    training, held_out = sides
    draws = draw_rows(sample.weights / _DRAWN_SHARE, len(training), rng) * training
    seed = int(rng.integers(1 << 31))
    gains = grow_forest(sample, columns, draws, held_out, seed, most_depth=depth, voting=False)[1]
    return gains / np.maximum([[draws.sum()], [np.count_nonzero(held_out)]], 1)


class ForestImportance(Selector):
    """Rank columns by how much their splits in a random forest reduce impurity on held-out rows.

    A column scores ``sum (impurity before - impurity after)`` over its splits, per held-out row. The usual
    importance is counted on the rows that chose the splits, so it favours columns with many values, noise
    included. On held-out rows, noise scores about 0.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the columns whose
        importance is above the mean, and above the size of the most negative one.
    n_trees : int, default 200
        The number of trees in a forest.
    recursive : bool, default False
        Drop the weakest 40% and grow a new forest, until ``k`` columns are left. This helps where many
        columns share or dilute the signal.
    random_state : int, Generator or None, default 0
        Seeds the trees.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The held-out importance in the first forest.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    impurity_importances_ : ndarray of shape (n_columns,)
        The usual importances in the first forest, which sum to 1.

    Notes
    -----
    Blind spots: near copies share their importance, and an interaction hides among many noise columns. Of
    columns with the same bins only the first is tried; the others score 0 and come last.

    The trees weigh the classes equally, and see 32 quantile bins of at most 20,000 rows. Where `select` is
    given groups or a time, whole groups or later periods are held out.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45(1).

    Li et al. (2019). A debiased MDI feature importance measure for random forests. NeurIPS.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import ForestImportance
    >>> ForestImportance(k=2).fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([2, 3])
    """

    method = Method(
        key="forest_importance",
        title="forest importance",
        summary="What a random forest's splits gain on held-out rows",
        cost="trees sqrt(d) N log N",
        paper="Breiman 2001; Li et al. 2019",
        tasks=ANY_TARGET,
        sees_interactions=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        n_trees: int = 200,
        recursive: bool = False,
        random_state: Any = 0,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.n_trees = n_trees
        self.recursive = recursive
        self.random_state = random_state

    def _rank(self, data: Dataset, k: int | None, given: Given = ()) -> Ranking:
        check_count("n_trees", self.n_trees)
        rng = np.random.default_rng(as_seed(self.random_state))
        data, sample = _prepare(data, rng)
        alive, gains = _distinct(sample)[0], np.zeros((2, data.n_columns))
        if given:
            alive = np.setdiff1d(alive, _near_copies(data, given)) if self.recursive else alive
            alive = np.union1d(alive, given)
        splits, samples = _splits(data, rng), [sample]
        if data.target.is_several:  # The outputs share the trees.
            samples = [sample._replace(values=output) for output in data.target.matrix()]
        shape = max(min(self.n_trees, _FEWEST_TREES), self.n_trees // len(samples)), data.n_rows

        def grow(columns: Ints) -> Floats:
            return np.mean([_gains(own, columns, _sides(splits, shape, rng), rng) for own in samples], axis=0)

        if len(alive):
            gains[:, alive] = grow(alive)
        usual, scores = gains
        others = np.delete(scores, list(given))  # A strong given column would lift the mean above them all.
        threshold = max(others.mean(), -others.min()) if len(others) else 0.0
        size = len(given) + int(np.count_nonzero(others > threshold))

        def by_gain(columns: Ints, *gains: Floats) -> Ints:
            return columns[best_first(*gains, picks=np.flatnonzero(np.isin(columns, given)))]

        ranked = by_gain(alive, scores[alive], usual[alive])
        n_alive, fewest = len(alive), k or size or 1
        while self.recursive and (n_alive := min(int(n_alive * _SURVIVING_SHARE), _MOST_SURVIVORS)) > fewest:
            alive = np.sort(ranked[:n_alive])
            ranked[:n_alive] = by_gain(alive, grow(alive)[1])
        details = {"impurity_importances": usual / (usual.sum() or 1)}
        return Ranking(best_first(scores, picks=ranked), scores, size, details)


class Boruta(Selector):
    """Keep every column that a random forest finds more useful than shuffled copies of the columns.

    Each round grows a shallow forest on the remaining columns and on as many shuffled ones, the shadows. A
    column scores a hit if ``importance > max(importance of the shadows)``. A binomial test confirms it, or
    rejects and removes it, once its hits are too many or too few for a fair coin.

    Parameters
    ----------
    k : int, float or None, default None
        The number of columns to keep or, as a float, their share. With None, it keeps the confirmed columns.
    n_trees : int, default 48
        The number of trees in a round. It grows beyond 400 columns, so that every column is tried often.
    max_rounds : int, default 50
        The most rounds to run.
    alpha : float, default 0.05
        The level of the tests, which is divided by the number of rounds so far.
    random_state : int, Generator or None, default 0
        Seeds the trees and the shuffles.
    task : {"classification", "regression"} or None, default None
        By default it is inferred from the target.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_columns,)
        The share of its rounds in which a column scored a hit.
    order_ : ndarray of shape (n_columns,)
        The index of every column, best first.
    tentative_ : ndarray of shape (n_columns,)
        Whether a column was still undecided at the end.

    Notes
    -----
    Blind spots: it keeps every exact copy, and on a short, wide table a few columns that fit the target by
    chance. Near copies share their importance, so of dozens it may confirm only some.

    Columns with the same bins are tested as one, and share the result. Where `select` is given groups or a
    time, the shuffle moves whole groups or shifts the series.

    References
    ----------
    Kursa and Rudnicki (2010). Feature selection with the Boruta package. Journal of Statistical Software
    36(11).

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import Boruta
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 8))
    >>> Boruta().fit(X, X[:, 2] + X[:, 5] > 0).get_support(indices=True)
    array([2, 5])
    """

    method = Method(
        key="boruta",
        title="Boruta",
        summary="Every column that beats shuffled copies in a forest",
        cost="rounds trees sqrt(d) N",
        paper="Kursa and Rudnicki 2010",
        sees_interactions=True,
    )

    def __init__(
        self,
        k: float | None = None,
        *,
        n_trees: int = 48,
        max_rounds: int = 50,
        alpha: float = 0.05,
        random_state: Any = 0,
        task: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(k, task=task, n_jobs=n_jobs)
        self.n_trees = n_trees
        self.max_rounds = max_rounds
        self.alpha = alpha
        self.random_state = random_state

    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        check_count("n_trees", self.n_trees)
        check_count("max_rounds", self.max_rounds)
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
        rng = np.random.default_rng(as_seed(self.random_state))
        data, sample = _prepare(data, rng)
        alive, firsts = _distinct(sample)
        n_trees = int(self.n_trees * max(1, tree_growth(len(alive))))
        fewest_shadows = min(len(alive), _ENOUGH_SHADOWS)
        hits, rounds, importance = np.zeros((3, data.n_columns))
        confirmed = np.zeros(data.n_columns, bool)
        for n in range(1, self.max_rounds + 1):
            if confirmed[alive].all():
                break
            n_shadows = max(len(alive), fewest_shadows, _FEWEST_SHADOWS)
            gains, threshold = _play_round(data, sample, alive, n_shadows, n_trees, rng)
            hits[alive] += gains > threshold
            importance[alive] += gains
            rounds[alive] = n
            confirmed[alive] |= bdtr(n - hits[alive], n, 0.5) < self.alpha / n
            alive = alive[confirmed[alive] | (bdtr(hits[alive], n, 0.5) >= self.alpha / n)]
        tentative = np.isin(np.arange(data.n_columns), alive) & ~confirmed
        scores, importance = hits / np.maximum(rounds, 1), importance / np.maximum(rounds, 1)
        order = best_first(confirmed[firsts].astype(float), rounds[firsts], importance[firsts])
        return Ranking(order, scores[firsts], int(confirmed[firsts].sum()), {"tentative": tentative[firsts]})


def tree_growth(n_columns: float) -> float:
    """Return by what factor Boruta's trees multiply on a wide table.

    A weak column must be tried often to beat the luckiest of thousands of shadows. The constants were set on
    tables from the generator of the selector benchmarks.
    """
    return min(n_columns / 400, math.sqrt(n_columns) / 3.5)


def _play_round(
    data: Dataset, sample: Sample, alive: Ints, n_shadows: int, n_trees: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Return the importances of the ``alive`` columns, and the highest among shuffled copies of them."""
    models = np.concatenate([alive, np.resize(alive, n_shadows)])
    codes = sample.codes[models]
    for start in range(len(alive), len(models), len(alive)):
        copies = codes[start : start + len(alive)]
        copies[:] = copies.take(shuffle(data, rng), axis=1)
    doubled = sample._replace(
        codes=codes, missing_codes=sample.missing_codes[models], nominal=sample.nominal[models]
    )
    sides = rng.random((n_trees, data.n_rows), np.float32) < _DRAWN_SHARE, np.empty((n_trees, 0), bool)
    gains = _gains(doubled, np.arange(len(models)), sides, rng, _BORUTA_DEPTH)[0]
    return gains[: len(alive)], gains[len(alive) :].max()
