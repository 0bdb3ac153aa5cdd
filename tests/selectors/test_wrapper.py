import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale

from featpick import LinearForward
from tests.models.problems import planted


@pytest.mark.parametrize(
    ("evaluator", "model", "scoring", "n_classes"),
    [
        ("linear", Ridge(), "neg_mean_squared_error", 0),
        (Ridge(), Ridge(), "neg_mean_absolute_error", 0),
        (GaussianNB(), GaussianNB(), "neg_log_loss", 3),
    ],
)
def test_picks_equal_plain_forward_selection(rng, evaluator, model, scoring, n_classes):
    X, y = planted(rng, n_classes)
    X, options = scale(X), {"scoring": scoring, "cv": KFold(4)}
    plain = SequentialFeatureSelector(model, n_features_to_select=5, **options).fit(X, y)
    assert (LinearForward(5, evaluator=evaluator, **options).fit(X, y).support_ == plain.support_).all()


@pytest.mark.parametrize("evaluator", ["naive_bayes", "linear", "trees", "knn"])
def test_each_evaluator_finds_the_planted_columns_and_stops(rng, evaluator):
    selector = LinearForward(evaluator=evaluator).fit(*planted(rng, 2, 800, 12))
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]


def test_a_fixed_width_lets_the_next_column_in(rng):
    X, y = planted(rng, 0)
    X[:, 3] = X[:, 0] + 0.01 * rng.normal(size=len(X))
    X[:, 4] = X[:, 0] + 0.01 * rng.normal(size=len(X))
    assert not LinearForward(2, pool=3).fit(X, y).support_[1]
    assert LinearForward(2, pool=3, fixed_width=True).fit(X, y).support_[1]
    assert np.all(np.diff(LinearForward(3).fit(X, y).losses_) < 0)
