import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association

from featpick import CMIM, JMI, JMIM, MRMR, FTest, InputError
from featpick.data.dataset import Dataset
from featpick.kernels.counting import chance_information
from featpick.stats.bins import quantile_bins
from featpick.stats.conditional import Conditions, coded
from featpick.stats.overlap import overlaps
from tests.plain_information import conditional_information, information

GREEDY = [MRMR, JMI, JMIM, CMIM]


def joint_information(f, s, y):
    return information(list(zip(f, s, strict=True)), y)


CRITERIA = {
    MRMR: lambda f, picks, y: information(f, y) - np.mean([information(f, s) for s in picks]),
    JMI: lambda f, picks, y: sum(joint_information(f, s, y) for s in picks),
    JMIM: lambda f, picks, y: min(joint_information(f, s, y) for s in picks),
    CMIM: lambda f, picks, y: min(information(f, y), *(conditional_information(f, y, s) for s in picks)),
}


def planted(rng, n_rows, n_columns):
    """Columns 0 to 2 matter, and 3 to 5 are their noisy copies."""
    X = rng.normal(size=(n_rows, n_columns))
    X[:, 3:6] = X[:, :3] + 0.3 * X[:, 3:6]
    return X, np.digitize(X[:, :3] @ [1, 0.9, 0.8], [-0.7, 0.7])


def plain_greedy(first, criterion, k):
    picks, values = [int(np.argmax(first))], [max(first)]
    while len(picks) < k:
        scores = [-np.inf if j in picks else criterion(j, picks) for j in range(len(first))]
        picks.append(int(np.argmax(scores)))
        values.append(max(scores))
    return picks, values


@pytest.mark.parametrize("selector", GREEDY)
@pytest.mark.parametrize(("n_rows", "gaps"), [(151, 0), (151, 0.1), (2101, 0.1)])
def test_picks_equal_the_plain_loop(rng, selector, n_rows, gaps):
    X, y = planted(rng, n_rows, 10)
    X[rng.random(X.shape) < gaps] = np.nan
    codes, labels = quantile_bins(Dataset.of(X), 4).codes.tolist(), y.tolist()
    relevance = [information(f, labels) for f in codes]
    picks, values = plain_greedy(
        relevance, lambda j, picks: CRITERIA[selector](codes[j], [codes[s] for s in picks], labels), 6
    )
    fitted = selector(6, bins=4).fit(X, y)
    assert fitted.order_[:6].tolist() == picks
    assert fitted.criterion_ == pytest.approx(values)
    assert fitted.scores_ == pytest.approx(relevance)


@pytest.mark.parametrize("shape", [(100, 60), (3000, 12)])
def test_the_correlation_form_equals_the_plain_loop(rng, shape):
    X, y = planted(rng, *shape)
    f, r = FTest().fit(X, y).scores_, np.maximum(np.abs(np.corrcoef(X.T)), 1e-3)
    picks, values = plain_greedy(f, lambda j, picks: f[j] / r[j, picks].mean(), 12)
    fitted = MRMR(12, form="correlation").fit(X + 1e6, y)
    assert fitted.order_[:12].tolist() == picks
    assert fitted.criterion_ == pytest.approx(values, rel=1e-4)


def test_nominal_overlaps_are_the_correlation_ratio_and_cramers_v(rng):
    a = rng.integers(3, size=200)
    frame = pd.DataFrame({"a": a.astype(str), "b": (a + rng.integers(3, size=200)).astype(str)})
    frame["x"] = a + rng.normal(size=200)
    ratio = frame.groupby("a").x.transform("mean").std() / frame.x.std()
    expected = [1, association(pd.crosstab(frame.a, frame.b)), ratio]
    assert overlaps(Dataset.of(frame, a), [0])[0] == pytest.approx(expected)


@pytest.mark.parametrize("selector", [*(method() for method in GREEDY), MRMR(form="correlation")], ids=repr)
def test_the_own_stop_keeps_one_column_for_each_cause(rng, selector):
    X, y = planted(rng, 600, 60)
    X[:, 3:6] = X[:, :3]
    assert selector.fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("selector", [JMI(2), JMIM(2), JMI()], ids=repr)
def test_joint_criteria_find_the_silent_partner_of_a_pick(rng, selector):
    bits = rng.random((600, 8)) < np.r_[0.5, 0.5, 0.25, [0.5] * 5]
    assert selector.fit(bits, bits[:, 2] ^ bits[:, 5]).get_support(indices=True).tolist() == [2, 5]


@pytest.mark.parametrize("selector", GREEDY)
def test_many_levels_pay_for_their_chance_gain(rng, selector):
    y = rng.integers(2, size=300)
    frame = pd.DataFrame(rng.integers(30, size=(300, 4)).astype(str), columns=list("abcd"))
    frame["strong"], frame["weak"] = rng.normal(size=(2, 300)) + np.outer([1.5, 0.8], y)
    assert selector(2).fit(frame, y).order_[:2].tolist() == [4, 5]


@pytest.mark.parametrize("n_rows", [150, 3000])
def test_the_chance_gain_is_that_of_shuffled_labels(rng, n_rows):
    levels, given, y = rng.integers([[12], [2], [3]], size=(3, n_rows))
    y = np.where(rng.random(n_rows) < 0.6, levels % 3, y)
    terms = Conditions(
        coded(Dataset.of(pd.DataFrame({"a": levels.astype(str), "b": given}), y), 3, "quantile")
    )
    terms.add(given=1, outcome=None)
    chance = sum(
        np.mean(given == g)
        * chance_information(np.bincount(levels[given == g]), np.bincount(y[given == g])).sum()
        for g in (0, 1)
    )
    paid = conditional_information(levels, y, given) - terms.update(np.array([0]))[0]
    assert paid == pytest.approx(chance, rel=1e-9 if n_rows == 150 else 0.03)


@pytest.mark.parametrize("options", [{"bins": 1}, {"bins": 256}, {"binning": "mdl"}, {"form": "ratio"}])
def test_bad_options_are_named(rng, options):
    with pytest.raises(InputError, match=next(iter(options))):
        MRMR(**options).fit(*planted(rng, 50, 6))


@pytest.mark.parametrize(
    "selector", [MRMR(8, bins=4), MRMR(8, bins=9), JMI(8, bins=4), JMI(bins=3)], ids=repr
)
@pytest.mark.parametrize("n_rows", [31, 640, 701])
def test_counting_bits_equals_counting_rows(rng, monkeypatch, selector, n_rows):
    X, y = planted(rng, n_rows, 37)
    frame = pd.DataFrame(np.where(rng.random(X.shape) < 0.05, np.nan, X)).add_prefix("x")
    frame["crowded"] = (y + 3 * rng.integers(4, size=n_rows)).astype(str)
    found = []
    for fewest in 0, np.inf:
        monkeypatch.setattr("featpick.stats.conditional._FEWEST_PACKED_COUNTS", fewest)
        selector.fit(frame, y)
        found.append([each.tolist() for each in (selector.order_, selector.scores_, selector.criterion_)])
    assert found[0] == found[1]
