from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

from featpick import InputError, profile
from featpick.data.dataset import Dataset
from featpick.measures import mvs, spectrum
from featpick.measures.calibration import PAPER, medoid_partition, silhouette_width
from featpick.measures.profile import calibrate
from tests.measures import twins


def factor_table(rng, n_rows, n_columns):
    return rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, n_columns)) + rng.normal(
        size=(n_rows, n_columns)
    )


def test_mvs_and_partners_match_the_whole_matrix(rng):
    X = factor_table(rng, 30, 900)
    structure = mvs.correlation_structure(Dataset.of(X))
    whole = np.abs(np.corrcoef(X.T)) - np.eye(900)
    assert structure.mvs == pytest.approx(twins.mvs(twins.pairs(X)))
    assert (structure.partner == whole.argmax(axis=1)).all()
    assert structure.partner_strength == pytest.approx(whole.max(axis=1), abs=32 * 2**-24)


def test_a_correlation_on_an_edge_goes_up():
    a, b, c = np.array(list(product([0, 1], repeat=3))).T
    for unit in (1, 0.1, 3.7):
        assert profile(np.column_stack([a + b, a + c]) * unit).histogram[5] == 1


def test_single_precision_moves_no_pair_to_another_bin(rng):
    # Rows of 20 ones and 20 zeros correlate in steps of 0.1, so every pair lies on an edge.
    bits = rng.permuted(np.tile(np.arange(40) % 2, (600, 1)), axis=1)
    steps = np.abs(bits @ bits.T - 10)[np.triu_indices(600, 1)]
    structure = mvs.correlation_structure(Dataset.of(bits.T * rng.uniform(1, 9, 600)))
    assert structure.counts.tolist() == np.bincount(np.minimum(steps, 9), minlength=10).tolist()


@pytest.mark.parametrize(
    ("score", "group"),
    [
        (20, "strong_independent"),
        (72.5, "weak_independent"),
        (149, "weak_correlated"),
        (150, "strong_correlated"),
    ],
)
def test_the_papers_limits(score, group):
    assert PAPER.group(score) == group


def test_twins_hide_from_mvs_but_not_from_the_partners(rng):
    found = profile(np.tile(rng.normal(size=(500, 500)), 2))
    assert found.group == "strong_independent"
    assert (found.strongest_partner, found.duplicate_share) == pytest.approx((1, 0.5))
    assert found.duplicates == tuple((f"x{j}", f"x{j + 500}") for j in range(500))


def test_what_is_no_duplicate(rng):
    town = rng.integers(12, size=120)
    frame = pd.DataFrame(
        {"town": town.astype(str), "land": (town // 4).astype(str), "x": rng.normal(size=120)}
    )
    frame["glimpse"] = frame.x.where(frame.index < 4)
    frame["code"] = "t" + frame.town
    assert profile(frame).duplicates == (("town", "code"),)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_chance_figures_are_what_noise_gives(rng, missing):
    X = rng.normal(size=(40, 400))
    X[rng.random(X.shape) < missing] = np.nan
    found = profile(X)
    assert found.chance_mvs == pytest.approx(found.mvs, rel=0.05)
    assert found.chance_partner == pytest.approx(found.strongest_partner, rel=0.06)


def test_sampled_pairs_are_within_their_error(rng, monkeypatch):
    X, y = factor_table(rng, 40, 1000), np.arange(40) % 2
    X[:, 900:] = X[:, :100]
    exact = profile(X, y)
    monkeypatch.setattr(mvs, "MOST_EXACT_COLUMNS", 500)
    sampled = profile(X, y)
    for key in ("mvs", "strongest_partner", "duplicate_share", "mean_correlation"):
        truth, estimate = exact.figure(key), sampled.figure(key)
        assert (truth.sample, truth.error) == (None, None)
        assert "200 random columns" in estimate.sample
        assert abs(estimate.value - truth.value) < 3 * estimate.error < truth.value


@pytest.mark.parametrize(("shape", "missing"), [((80, 12), 0), ((12, 700), 0), ((80, 12), 0.3)])
def test_k_index_matches_the_twin(rng, shape, missing):
    frame = pd.DataFrame(factor_table(rng, *shape)).mask(rng.random(shape) < missing)
    assert profile(frame.assign(constant=1)).k_index == pytest.approx(twins.k_index(frame.corr()))


def test_k_index_of_nominal_columns():
    crossed = pd.DataFrame(list(product("abc", "wxyz")) * 3)
    assert profile(crossed).k_index == pytest.approx(0, abs=1e-12)
    # Two directions, each twice: the eigenvalues are 2, 2, 0, 0.
    assert profile(crossed[[0]].assign(copy=crossed[0])).k_index == pytest.approx(2 / 3)


@pytest.mark.parametrize("shape", [(600, 300), (300, 600), (400, 5)])
def test_probed_k_index_is_within_its_error(rng, monkeypatch, shape):
    X = factor_table(rng, *shape)
    monkeypatch.setattr(spectrum, "MOST_EXACT_SIDE", 1)
    [figure] = spectrum.k_index_figures(Dataset.of(X), 0)
    assert abs(figure.value - twins.k_index(np.corrcoef(X.T))) < 4 * figure.error


def test_medoids_are_the_best_of_all_splits(rng):
    def cost(groups):
        return sum(min(np.abs(group - centre).sum() for centre in group) for group in groups)

    for n_groups in (2, 3, 4):
        values = np.sort(rng.lognormal(size=11))
        groups = medoid_partition(values, n_groups)
        best = min(cost(np.split(values, cuts)) for cuts in combinations(range(1, 11), n_groups - 1))
        assert cost(groups) == pytest.approx(best)
        labels = np.repeat(np.arange(n_groups), [len(group) for group in groups])
        assert silhouette_width(groups) == pytest.approx(silhouette_score(values[:, None], labels))


def test_calibration_finds_planted_groups(rng):
    tables = [rng.normal(size=(2000, 8)) + pull * rng.normal(size=(2000, 1)) for pull in [0, 1.7, 9] * 4]
    scale = calibrate(iter(tables))
    counts = np.histogram(np.concatenate([twins.pairs(table) for table in tables]), 10, (0, 1))[0]
    assert scale.weights == pytest.approx(np.log(counts.sum() / np.maximum(counts, 1)))
    groups = [profile(table, calibration=scale).group for table in tables[:3]]
    assert groups == ["group_1", "group_2", "group_3"]


def test_calibration_refuses_too_little(rng):
    tables = [factor_table(rng, 30, 5) for _ in range(4)]
    for too_few in ([], tables[:2], tables[:1] * 5):
        with pytest.raises(InputError, match="three tables"):
            calibrate(too_few)
    with pytest.raises(InputError, match="from 2 to 3 groups"):
        calibrate(tables, n_groups=4)


def test_the_error_of_a_single_probe_is_honest(monkeypatch):
    rng = np.random.default_rng(0)
    data = Dataset.of(rng.normal(size=(400, 200)) + 0.3 * rng.normal(size=(400, 1)))
    (exact,) = spectrum.k_index_figures(data, 0)
    monkeypatch.setattr(spectrum, "MOST_EXACT_SIDE", 100)
    monkeypatch.setattr(spectrum, "_PROBED_DIMENSIONS", 100)
    figures = [spectrum.k_index_figures(data, seed)[0] for seed in range(30)]
    assert figures[0].sample.startswith("1 random probe of")
    assert 0.5 < np.mean([((each.value - exact.value) / each.error) ** 2 for each in figures]) < 1.6


def test_k_index_of_many_levels_equals_that_of_their_orthonormal_bases(rng):
    frame = pd.DataFrame(rng.integers(9, size=(600, 40))).astype(str)
    indicators = (pd.get_dummies(frame[j], drop_first=True, dtype=float) for j in frame)
    bases = np.hstack([np.linalg.qr(each - each.mean())[0] for each in indicators])
    values, d = np.linalg.eigvalsh(bases.T @ bases), bases.shape[1]
    assert profile(frame).k_index == pytest.approx(np.abs(values - 1).sum() / (2 * (d - 1)), abs=1e-9)
