import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from featpick.errors import InputError
from featpick.kernels.covering import cover
from featpick.memory import capped
from featpick.selectors.distribution import Entropy, SkewnessFilter
from featpick.selectors.laplacian import LaplacianScore
from featpick.selectors.orthogonal import Reconstruction
from featpick.selectors.pfa import PFA
from featpick.selectors.similarity import FeatureSimilarity


def blocks(rng, sizes, n_rows=300, noise=0.15):
    """Return groups of noisy copies, some of them negated, and each column's group."""
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(n_rows, len(sizes)))[:, groups] + noise * rng.normal(size=(n_rows, len(groups)))
    return X * rng.choice([-3, 1], len(groups)), groups


@pytest.mark.parametrize("selector", [PFA, FeatureSimilarity, Reconstruction])
@pytest.mark.parametrize("sizes", [(4, 4), (4, 4, 4, 4, 4), (9, 6, 3), (150, 120, 100)])
@pytest.mark.parametrize("told", [True, False])
def test_keeps_one_column_of_each_group(rng, selector, sizes, told):
    X, groups = blocks(rng, sizes)
    kept = selector(k=len(sizes) if told else None).fit(X).support_
    assert sorted(groups[kept]) == list(range(len(sizes)))


@pytest.mark.parametrize("selector", [PFA, FeatureSimilarity, Reconstruction])
def test_a_nominal_column_and_its_respelling_are_one_group(rng, selector):
    levels, number = rng.integers(3, size=300), rng.normal(size=300)
    names = np.array(["z", "a", "m"])
    frame = pd.DataFrame({"a": levels.astype(str), "b": names[levels], "c": number, "d": 1 - number})
    assert selector(k=2).fit(frame).get_feature_names_out().tolist() == ["a", "c"]


@pytest.mark.parametrize("selector", [PFA, FeatureSimilarity, Reconstruction, LaplacianScore])
def test_the_order_of_the_columns_does_not_matter(rng, selector):
    X, _ = blocks(rng, (5, 4, 3, 2, 2, 1), noise=0.6)
    shuffle = rng.permutation(X.shape[1])
    for k in (3, 8):
        assert (selector(k=k).fit(X).support_[shuffle] == selector(k=k).fit(X[:, shuffle]).support_).all()


def plain_pfa(X, k):
    values, vectors = np.linalg.eigh(np.corrcoef(X.T))
    count = 1 + np.argmax(np.cumsum(values[::-1]) >= 0.9 * values.sum())
    rows = vectors[:, -count:]

    def apart(centres):
        return np.minimum(cdist(rows, centres), cdist(-rows, centres))

    centres = rows[[np.linalg.norm(rows * values[-count:], axis=1).argmax()]]
    while len(centres) < k:
        centres = np.vstack([centres, rows[apart(centres).min(axis=1).argmax()]])
    for _ in range(30):
        labels = apart(centres).argmin(axis=1)
        aligned = rows * np.sign((rows * centres[labels]).sum(axis=1))[:, None]
        centres = np.array([aligned[labels == label].mean(axis=0) for label in range(k)])
    own = apart(centres)[np.arange(len(rows)), labels]
    return labels, own


@pytest.mark.parametrize("shape", [(200, 30), (25, 80)])
def test_pfa_agrees_with_plain_k_means(rng, shape):
    X = rng.normal(size=(shape[0], 6)) @ rng.normal(size=(6, shape[1])) + rng.normal(size=shape)
    labels, distances = plain_pfa(X, 5)
    selector = PFA(k=5).fit(X)
    assert sorted(labels[selector.support_]) == list(range(5))
    for j in selector.get_support(indices=True):
        assert distances[j] == pytest.approx(distances[labels == labels[j]].min())
        assert selector.scores_[j] == np.count_nonzero(labels == labels[j])


def plain_cover(apart, columns, radius):
    """Mitra's loop as it is written: lower m until some column's m-th nearest is within the radius."""
    left, owners, m = list(columns), np.full(len(apart), -1), len(columns)
    while left:
        m = min(m, len(left) - 1)
        reaches = np.sort(apart[np.ix_(left, left)], axis=1)[:, m]
        if reaches.min() > radius:
            m -= 1
            continue
        kept = left[reaches.argmin()]
        owners[[j for j in left if apart[kept, j] <= radius]] = kept
        left = [j for j in left if owners[j] < 0]
    return owners


@pytest.mark.parametrize("radius", [0, 3, 10, 40])
def test_cover_agrees_with_the_plain_loop(rng, radius):
    upper = np.triu(rng.integers(60, size=(70, 70)), 1)
    apart, columns = (upper + upper.T).astype(np.uint16), rng.permutation(70)[:60]
    assert cover(apart, columns, np.uint16(radius)).tolist() == plain_cover(apart, columns, radius).tolist()


@pytest.mark.parametrize("k", [None, 4, 11])
def test_similarity_keeps_unlike_columns_that_cover_the_rest(rng, k):
    X, _ = blocks(rng, (6, 5, 4, 3, 1, 1), noise=0.5)
    selector = FeatureSimilarity(k=k).fit(X)
    alike, heads = np.abs(np.corrcoef(X.T)), selector.scores_ > 0
    assert heads[selector.support_].all()
    assert np.triu(alike[np.ix_(heads, heads)], 1).max() < selector.threshold_ + 1e-4
    assert alike[heads].max(axis=0).min() > selector.threshold_ - 1e-4


def test_similarity_refuses_too_many_columns():
    with capped("1GiB"), pytest.raises(InputError, match=r"30,000 columns needs about 1\.7 GiB"):
        FeatureSimilarity().fit(np.zeros((3, 30_000)))


def plain_laplacian(X, count):
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    squares = cdist(Z, Z, "sqeuclidean")
    joined = np.zeros(squares.shape, bool)
    np.put_along_axis(joined, np.argsort(squares, axis=1)[:, 1 : count + 1], True, axis=1)
    joined |= joined.T
    weights = joined * np.exp(-squares / squares[joined].mean())
    degrees = np.diag(weights.sum(axis=1))
    centred = X - np.average(X, axis=0, weights=degrees.diagonal())
    return np.diag(centred.T @ (degrees - weights) @ centred) / np.diag(centred.T @ degrees @ centred)


@pytest.mark.parametrize(("shape", "count"), [((150, 8), 5), ((30, 200), 3), ((4, 3), 5)])
def test_laplacian_score_agrees_with_dense_matrices(rng, shape, count):
    X = rng.normal(size=shape) * rng.uniform(0.1, 10, shape[1])
    scores = LaplacianScore(n_neighbors=count).fit(X).scores_
    np.testing.assert_allclose(1 - scores, plain_laplacian(X, count), atol=1e-5)


@pytest.mark.parametrize("n_samples", [None, 200])
def test_laplacian_score_finds_the_columns_that_hold_clusters(rng, n_samples):
    X = rng.normal(size=(600, 20))
    X[:, [2, 11, 17]] += 8 * rng.integers(3, size=(600, 1))
    assert LaplacianScore(n_samples=n_samples).fit(X).get_support(indices=True).tolist() == [2, 11, 17]


def test_entropy_is_that_of_a_histogram(rng):
    X = rng.gamma([0.1, 1, 5, 50], size=(400, 4))
    selector = Entropy().fit(X)
    expected = [stats.entropy(np.histogram(column, 20)[0]) for column in X.T]
    np.testing.assert_allclose(selector.scores_, expected)
    assert selector.get_support(indices=True).tolist() == [2, 3]


def test_many_levels_do_not_lead_by_entropy(rng):
    frame = pd.DataFrame({"town": rng.integers(60, size=900).astype(str), "even": np.linspace(0, 1, 900)})
    selector = Entropy().fit(frame)
    assert selector.scores_[0] > selector.scores_[1]
    assert selector.order_.tolist() == [1, 0]


def test_skewness_filter_drops_the_lopsided_columns(rng):
    X = rng.normal(size=(1000, 4))
    X[0, 1], X[:, 2] = -200, rng.exponential(size=1000)
    selector = SkewnessFilter().fit(X)
    np.testing.assert_allclose(selector.skewness_, stats.moment(X, 3) / X.std(axis=0, ddof=1) ** 3)
    assert selector.get_support(indices=True).tolist() == [0, 2, 3]
    assert SkewnessFilter(threshold=1).fit(X).get_support(indices=True).tolist() == [0, 3]


def test_two_levels_are_as_skewed_in_words_as_in_numbers():
    rare = np.arange(500) < 9
    frame = pd.DataFrame({"number": rare.astype(float), "word": np.where(rare, "yes", "no")})
    first, second = SkewnessFilter().fit(frame).scores_
    assert first == pytest.approx(second)


def test_pfa_does_not_let_rounding_split_columns_that_are_equally_far_apart(rng):
    X = rng.normal(size=(200, 6))
    found = {tuple(PFA(2, variance=1.0).fit(X * rng.uniform(0.1, 9, 6)).scores_) for _ in range(20)}
    assert len(found) == 1
