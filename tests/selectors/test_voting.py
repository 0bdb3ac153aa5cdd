import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge

from featpick import CMIM, FTest, InfoGain, InputError, RandomSubset, Voting

X, y = load_wine(return_X_y=True)


def test_scores_are_weighted_reciprocal_places():
    orders = [voter.fit(X, y).order_.tolist() for voter in (FTest(), CMIM(4))]
    expected = [0.25 / (5 + orders[0].index(j)) + 0.75 / (5 + orders[1].index(j)) for j in range(13)]
    assert Voting(4, voters=["f_test", CMIM()], weights=[1, 3]).fit(X, y).scores_ == pytest.approx(expected)


def test_the_median_voter_decides_the_size():
    assert Voting(voters=[FTest(2), InfoGain(9), CMIM(5)]).fit(X, y).support_.sum() == 5


def test_the_voters_are_left_as_they_were():
    voter = FTest()
    Voting(3, voters=[voter]).fit(X, y)
    assert vars(voter) == vars(FTest())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"voters": []}, "one or more"),
        ({"voters": "cmim"}, "list"),
        ({"voters": ["cmin"]}, "Did you mean 'cmim'"),
        ({"voters": [Ridge()]}, "featpick selector"),
        ({"voters": ["cmim"], "weights": [1, 2]}, "weights"),
        ({"voters": ["cmim"], "weights": [0]}, "weights"),
    ],
)
def test_bad_voters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Voting(**options).fit(X, y)


def test_a_random_subset_depends_on_the_seed_alone():
    masks = np.array([RandomSubset(4, random_state=seed).fit(X).support_ for seed in range(200)])
    np.testing.assert_array_equal(RandomSubset(4, random_state=7).fit(-X, y).support_, masks[7])
    assert masks.mean(axis=0) == pytest.approx(np.full(13, 4 / 13), abs=0.1)
