import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from featpick.data.dataset import Dataset
from featpick.kernels.forest import grow_trees
from featpick.models.trees import tree_sample
from tests.models.problems import planted


def grow(sample, draws, held_out):
    votes = np.zeros((len(draws), sample.n_outputs + 1))
    return votes, grow_trees(
        sample, np.arange(4), draws[None], held_out[None], np.array([4, 30, 3]), 0, votes
    )


@pytest.mark.parametrize("n_classes", [2, 3, 4, 7])
def test_a_tree_equals_scikit_learns_on_rows_that_it_did_not_see(rng, n_classes):
    data = Dataset.of(*planted(rng, n_classes, 3000, 4))
    sample, draws = tree_sample(data), rng.integers(3, size=3000, dtype=np.uint8)
    votes, _ = grow(sample, draws, draws == 0)
    plain = DecisionTreeClassifier(max_depth=3, min_samples_leaf=30)
    expected = plain.fit(sample.codes.T, data.y, sample_weight=draws).predict_proba(sample.codes.T)
    expected[draws > 0] = 0
    assert votes[:, :-1] == pytest.approx(expected)
    assert votes[:, -1] == pytest.approx(np.square(expected).sum(axis=1))


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_the_held_out_gain_of_the_drawn_rows_is_their_usual_gain(rng, n_classes):
    draws = rng.integers(3, size=500, dtype=np.uint8)
    sample = tree_sample(Dataset.of(*planted(rng, n_classes, 500, 4)), draws.astype(float))
    usual, held_out = grow(sample, draws, draws > 0)[1]
    assert usual.sum() > 0
    assert held_out == pytest.approx(usual)
