import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from featpick import profile
from featpick.measures.normality import normality_tests
from tests.measures import twins


def test_class_measures_match_the_twins(rng):
    y = rng.choice(3, 500, p=[0.5, 0.3, 0.2])
    X = rng.gamma(3, size=(500, 5)) @ rng.normal(size=(5, 5)) * (1 + y[:, None] / 8) + 1000 * y[:, None]
    found, classes = profile(X, y), [X[y == c] for c in range(3)]
    assert (found.box_m, found.sdr) == pytest.approx(twins.box(X, y), rel=1e-6)
    assert found.box_p == pytest.approx(stats.chi2.sf(found.box_m, 30))
    assert found.mean_correlation == pytest.approx(np.mean([twins.pairs(rows).mean() for rows in classes]))
    ours = found.henze_zirkler, found.mardia_skewness, found.mardia_kurtosis
    assert ours == pytest.approx(np.mean([twins.normality(rows) for rows in classes], axis=0), rel=1e-6)


def test_singular_classes_are_measured_on_components(rng):
    X, y = rng.normal(size=(30, 40)), np.arange(30) % 2
    scores = PCA(7, svd_solver="full").fit_transform(stats.zscore(X))
    figure = profile(X, y).figure("sdr")
    assert figure.value == pytest.approx(twins.box(scores, y)[1])
    assert "7 leading principal components" in figure.meaning


def test_a_redundant_column_leaves_sdr_as_it_was(rng):
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 4)) * (1 + y[:, None])
    assert profile(np.column_stack([X, X[:, 0] + X[:, 1]]), y).sdr == pytest.approx(twins.box(X, y)[1])


@pytest.mark.parametrize("shape", [(3, 60), (17, 20), (30, 150)])
def test_normal_data_is_seldom_rejected(rng, shape):
    assert np.mean([normality_tests(rng.normal(size=shape)).p_value < 0.05 for _ in range(200)]) < 0.1


def test_gaps_do_not_spoil_normality(rng):
    X = rng.normal(size=(3000, 6))
    X[rng.random(X.shape) < 0.15] = np.nan
    assert profile(X).normality == 1
    assert profile(np.exp(X)).normality == 0


def test_a_sampled_test_says_so(rng):
    figure = profile(rng.normal(size=(3000, 4))).figure("mardia_kurtosis")
    assert "1,000 random rows" in figure.sample
    assert abs(figure.value - 24) < 3 * figure.error < 2


def test_the_sparsity_ratio_follows_the_distribution(rng):
    n, d, y = 600, 4, np.arange(600) % 2
    noise = rng.normal(size=(n, d))
    mixed = noise + noise[:, :1]
    for X, needed in [
        (noise, 2 * d * 2 + 2),
        (mixed, d * d + 2 * d + 2),
        (mixed * (1 + y[:, None]), 2 * d * d + 2 * d + 2),
        (np.exp(noise), 2**d),
    ]:
        found = profile(X, y)
        assert (found.log_dsr, found.ds) == pytest.approx((np.log(n / needed), n ** (1 / d)))


def test_intrinsic_dimension_counts_the_informative_columns(rng):
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 20))
    X[:, :5] += 20 * y[:, None]
    found = profile(X, y)
    assert (found.intrinsic_dimension, found.idr, found.feature_noise) == (5, 0.25, 0.75)
    assert found.columns["su"][:5].to_list() == pytest.approx([1] * 5)


@pytest.mark.parametrize(
    ("rule", "linear", "interaction"),
    [
        (lambda a, b, c: a + b, 1, 0),
        (lambda a, b, c: np.abs(a), 0, 0),
        (lambda a, b, c: a * b, 0, 1),
        (lambda a, b, c: c + a * b, 0.5, 0.5),
    ],
)
def test_the_kind_of_signal(rng, rule, linear, interaction):
    X = rng.normal(size=(2000, 30))
    found = profile(X, rule(*X.T[-3:]) + 0.3 * rng.normal(size=2000))
    assert (found.linear_share, found.interaction_share) == pytest.approx((linear, interaction), abs=0.1)


def test_xor_is_all_interaction(rng):
    X = rng.integers(2, size=(400, 10))
    found = profile(X, X[:, 3] ^ X[:, 7])
    assert min(found.explained, found.interaction_share) > 0.9


@pytest.mark.parametrize("shape", [(60, 2000), (500, 40)])
def test_noise_shows_no_signal(rng, shape):
    for _ in range(4):
        assert profile(rng.normal(size=shape), rng.integers(2, size=shape[0])).linear_share is None
