import tracemalloc

import numpy as np
import pandas as pd
import pytest

from featpick.data.dataset import Dataset
from featpick.selectors.orthogonal import OrthogonalForward, Reconstruction
from featpick.stats.design import design


def explained(predictors, target):
    target = target - target.mean(axis=0)
    predictors = predictors - predictors.mean(axis=0)
    fitted = predictors @ np.linalg.lstsq(predictors, target, rcond=1e-9)[0]
    return np.square(fitted).sum() / np.square(target).sum()


def plain_forward(X, target, k):
    picks, fits = [], [0.0]
    for _ in range(k):
        trials = [-1 if j in picks else explained(X[:, [*picks, j]], target) for j in range(X.shape[1])]
        picks.append(int(np.argmax(trials)))
        fits.append(max(trials))
    return picks, np.diff(fits)


def correlated(rng, n_rows, n_columns):
    shared = rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, n_columns))
    return shared + rng.normal(size=shared.shape)


@pytest.mark.parametrize("shape", [(150, 25), (30, 70)])
@pytest.mark.parametrize("task", ["regression", "two classes", "four classes", "table"])
def test_agrees_with_refitting_every_candidate(rng, shape, task):
    X = correlated(rng, *shape)
    y = target = X[:, :4].sum(axis=1) + rng.normal(size=len(X))
    if task == "table":
        target = X / X.std(axis=0)
    elif task != "regression":
        y = np.digitize(y, [0] if task == "two classes" else [-3, 0, 1])
        target = np.eye(4)[y]
    picks, gains = plain_forward(X, target, 18)
    selector = (Reconstruction if task == "table" else OrthogonalForward)(k=18).fit(X, y)
    assert selector.order_[:18].tolist() == picks
    np.testing.assert_allclose(selector.scores_[picks], gains, atol=1e-8)


@pytest.mark.parametrize("n_rows", [200, 24])
@pytest.mark.parametrize("selector", [OrthogonalForward, Reconstruction])
def test_a_nominal_column_enters_with_all_its_levels(rng, selector, n_rows):
    levels = rng.integers(4, size=(n_rows, 8))
    levels[:, 1] = np.minimum(levels[:, 0], 2)
    frame = pd.DataFrame(levels).astype(str).assign(number=rng.normal(size=n_rows) + levels[:, 0])
    data = Dataset.of(frame.rename(columns=str), np.sin(3 * levels[:, :3]).sum(axis=1) + rng.random(n_rows))
    standard, ranking = design(data), selector(k=5).rank(data)
    balanced = standard.matrix.T / np.sqrt(np.diff(standard.starts))[standard.owners]
    target = data.y if selector is OrthogonalForward else balanced
    fits = [explained(standard.matrix[standard.columns_of(ranking.kept[:n])].T, target) for n in range(1, 6)]
    np.testing.assert_allclose(np.cumsum(ranking.scores[ranking.kept]), fits, atol=1e-8)


def test_many_levels_earn_no_lead(rng):
    leads = 0
    for _ in range(40):
        frame = pd.DataFrame({"levels": rng.integers(25, size=200).astype(str), "number": rng.random(200)})
        leads += OrthogonalForward(k=1).fit(frame, rng.normal(size=200)).order_[0] == 0
    assert 12 <= leads <= 30


def test_many_levels_lead_when_they_explain_more(rng):
    levels, number = rng.integers(20, size=500), rng.normal(size=500)
    frame = pd.DataFrame({"number": number, "levels": levels.astype(str)})
    assert OrthogonalForward().fit(frame, 2 * np.sin(levels) + number).order_.tolist() == [1, 0]


def test_finds_a_column_that_only_cancels_noise_and_then_stops(rng):
    X, signal = rng.normal(size=(500, 40)), rng.normal(size=500)
    X[:, 7] = signal + X[:, 30]
    selector = OrthogonalForward().fit(X, signal + 0.3 * rng.normal(size=500))
    assert selector.get_support(indices=True).tolist() == [7, 30]


def test_more_picks_than_rows_still_orders_every_column(rng):
    X = rng.normal(size=(6, 20))
    for selector in (OrthogonalForward(k=15), Reconstruction(k=15)):
        selector.fit(X, rng.normal(size=6))
        assert sorted(selector.order_) == list(range(20))
        assert 0.9 < selector.explained_ <= 1 + 1e-9


def test_reconstruction_stops_at_the_variance_asked_for(rng):
    X = correlated(rng, 300, 30)
    selector = Reconstruction(variance=0.8).fit(X)
    reached = np.cumsum(selector.scores_[selector.order_[: selector.support_.sum()]])
    assert reached[-2] < 0.8 <= reached[-1]


def test_reconstruction_holds_no_matrix_of_all_columns(rng):
    X = rng.normal(size=(30, 6000))
    Reconstruction(k=2).fit(X[:, :50])
    tracemalloc.start()
    Reconstruction(k=10).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * X.nbytes


def test_a_sum_of_given_columns_adds_nothing(rng):
    X = rng.normal(size=(200, 5))
    X[:, 2] = X[:, 0] + X[:, 1]
    data = Dataset.of(X, 3 * X[:, 2] + X[:, 4] + 0.1 * rng.normal(size=200))
    ranking = OrthogonalForward(k=3).rank(data, [1, 0])
    assert ranking.kept.tolist() == [1, 0, 4]
    assert ranking.scores[2] == 0
