import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from featpick import InputError, recommend
from featpick.advice.traits import DESCRIBED
from featpick.selectors.base import Selector
from featpick.selectors.registry import registry

CANCER = load_breast_cancer(return_X_y=True)


@pytest.mark.parametrize(
    ("table", "task"),
    [
        (CANCER, "classification"),
        (load_diabetes(return_X_y=True), "regression"),
        (CANCER[:1], "unsupervised"),
    ],
)
def test_every_suitable_method_is_ranked_once(table, task):
    advice = recommend(*table)
    suited = [
        key
        for key, selector in registry().items()
        if selector.method.uses_target == (task != "unsupervised") and key != "random_subset"
    ]
    assert advice.task == task
    assert sorted(entry.method for entry in advice.ranking) == suited
    assert advice.paper_rule.method in suited
    shortfalls = [entry.shortfall for entry in advice.ranking]
    assert shortfalls == sorted(shortfalls)
    for entry in advice.ranking:
        assert 0 <= entry.interval[0] <= entry.shortfall <= entry.interval[1]
        assert entry.seconds > 0
    assert not advice.unfamiliar
    assert advice.selector(k=3).fit_transform(*table).shape[1] == 3
    assert json.loads(json.dumps(advice.to_dict(), allow_nan=False)) == advice.to_dict()


def test_it_knows_a_table_again_and_quotes_its_figures():
    advice = recommend(*CANCER, model="linear")
    assert advice.similar[0].name == "wdbc"
    assert any(
        DESCRIBED[name].said(format(value, DESCRIBED[name].spec), advice.task, "5 best columns") in why
        for name, value in advice.traits.items()
        for why in advice.ranking[-1].reasons
    )


def test_only_a_sample_is_tried(rng, monkeypatch):
    seen, rank = [], Selector.rank
    monkeypatch.setattr(
        Selector, "rank", lambda self, data: seen.append(data.n_rows * data.n_columns) or rank(self, data)
    )
    recommend(rng.normal(size=(3000, 300)), np.arange(3000) % 2, screen=False)
    assert seen == [200_000] * 5


def test_the_first_entry_quotes_its_leaf_or_says_that_it_is_the_fixed_method():
    assert recommend(*CANCER, model="linear").ranking[0].reasons[-1].startswith("The rule of thumb")
    first = recommend(CANCER[0]).ranking[0]
    assert first.method == "reconstruction"
    assert "has been shown to beat always using this method" in first.reasons[1]


def test_methods_differ_less_when_most_of_the_table_is_kept():
    few, most = (recommend(*load_digits(return_X_y=True), k=k).ranking[-1].shortfall for k in (6, 48))
    assert most < few / 2
    assert "makes no difference" in recommend(*CANCER, k=30).notes[-1]


def test_redundancy_counts_against_single_column_rankings(rng):
    X = rng.normal(size=(800, 40))
    y = X[:, :6] @ np.linspace(1.5, 1, 6) + rng.normal(size=800) > 0
    repeated = X.copy()
    repeated[:, 6:] = X[:, :1] + 0.3 * X[:, 6:]

    def behind(table):
        ranking = recommend(table, y, model="linear").ranking
        return next(entry.shortfall for entry in ranking if entry.method == "f_test") - ranking[0].shortfall

    assert behind(repeated) > behind(X) + 1


def test_size_and_time_can_matter():
    plain = recommend(*CANCER, model="trees").ranking[0]
    hurried = recommend(*CANCER, model="trees", time_weight=1000).ranking
    assert hurried[0].seconds == min(entry.seconds for entry in hurried) < plain.seconds
    sizes = [recommend(*CANCER, size_weight=weight).ranking[0].k for weight in (0, 20)]
    assert (sizes, plain.k, recommend(*CANCER, k=0.5).selector().k) == ([10, 3], 5, 15)


def test_forecasts_grow_with_the_table():
    small, large = (
        {entry.method: entry.seconds for entry in recommend(X, y, screen=False).ranking}
        for X, y in (CANCER, (np.tile(CANCER[0], (20, 4)), np.tile(CANCER[1], 20)))
    )
    assert all(large[method] > 2 * small[method] for method in small)


def test_a_leak_is_set_aside_before_measuring():
    frame = pl.DataFrame(CANCER[0]).with_columns(outcome=CANCER[1])
    advice = recommend(frame.with_columns(copy="outcome"), "outcome")
    assert list(advice.set_aside) == ["copy"]
    assert advice.ranking == recommend(frame, "outcome").ranking


@pytest.fixture
def untidy(rng):
    """Three columns that matter, noise, an identifier and a copy of the target."""
    X = rng.normal(size=(300, 8))
    y = X[:, :3].sum(axis=1) + 0.5 * rng.normal(size=300) > 0
    return pl.DataFrame(X, schema=list("abcdefgh")).with_columns(id=np.arange(300), copy=y), y


def test_a_clean_table_gets_the_method_itself():
    advice = recommend(*CANCER, model="trees", random_state=7)
    for entry in advice.ranking:
        selector = entry.selector(k=4)
        assert type(selector) is registry()[entry.method]
        assert (selector.k, selector.task, getattr(selector, "random_state", 7)) == (4, "classification", 7)
    assert advice.selector() is not advice.selector()


def test_no_entry_picks_what_was_set_aside(untidy):
    X, y = untidy
    advice = pickle.loads(pickle.dumps(recommend(X, y)))
    assert list(advice.set_aside) == ["id", "copy"]
    for entry in advice.ranking:
        selector = clone(entry.selector(k=3)).fit(X[:150], y[:150])
        assert selector.k == selector.support_.sum() == 3
        assert selector.order_[-2:].tolist() == [8, 9] and np.isnan(selector.scores_[-2:]).all()
    for table in (X, X.drop("id", "copy"), X.to_numpy()):
        assert advice.selector(k=3).fit(table, y).get_support(indices=True).tolist() == [0, 1, 2]
    assert advice.selector(k=10).fit_transform(X.with_columns(y=y), "y").columns == list("abcdefgh")


def test_the_counter_of_a_sorted_table_stays_out_of_a_shuffled_sample(untidy, rng):
    table = untidy[0].sort("copy").with_columns(id=np.arange(300))
    X, y, rows = table.drop("copy"), table["copy"], rng.permutation(300)[:100]
    selector = recommend(X, y).selector(k=3)
    for sample in (X[rows], X[rows].to_numpy()):
        assert selector.fit(sample, y[rows]).order_[-1] == 8


def test_the_selector_obeys_keep_exclude_and_roles(untidy):
    X, y = untidy
    advice = recommend(X.with_columns(again="b"), y, model="linear", keep="h", exclude=0, time="b")
    assert advice.selector(k=2).fit_transform(X.with_columns(again="b"), y).columns == ["c", "h"]
    assert recommend(X, y, keep=list("cdefgh")).ranking[0].k == 6


@pytest.mark.parametrize("coded", [["a"], ["b", "y"]])
def test_the_selector_takes_codes_for_gaps(untidy, coded):
    table = untidy[0].drop("id", "copy").with_columns(y=pl.col("a") + 0.1 * pl.col("b"))
    table = table.with_columns(
        pl.when(pl.col("h") > 1.5).then(-999).otherwise(name).alias(name) for name in coded
    )
    entry = next(entry for entry in recommend(table, "y").ranking if entry.method == "f_test")
    assert entry.selector(k=1).fit_transform(table.drop("y"), table["y"]).columns == ["a"]


def test_it_says_when_a_table_is_unlike_the_known(rng):
    advice = recommend(rng.normal(size=(1000, 8)), np.arange(1000) % 100, task="classification", screen=False)
    assert any(sentence.startswith("There are 100 classes") for sentence in advice.unfamiliar)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0], [2.0]], [0, 1]),
        (np.ones((30, 3)), [0, 1] * 15),
        ([[None, "a", 1e300], [None, "b", -1e300], [1.0, None, 0.0]] * 5, np.arange(15) / 3),
        (sparse.random_array((40, 300), density=0.02, rng=0), None),
    ],
)
def test_awkward_tables_get_finite_advice(X, y):
    json.dumps(recommend(X, y, screen=False).to_dict(), allow_nan=False)


def test_an_estimator_is_advised_as_its_kind_of_model():
    assert recommend(*CANCER, model=GaussianNB()).ranking == recommend(*CANCER, model="naive_bayes").ranking
    assert recommend(*CANCER, model=SVC()).ranking == recommend(*CANCER).ranking


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "tres"}, "Did you mean 'trees'"),
        ({"k": 0}, "k must be"),
        ({"time_weight": -1}, "time_weight must be"),
        ({"size_weight": "much"}, "size_weight must be"),
        ({"size_weight": 1, "k": 3}, "cannot go with k"),
        ({"knowledge": 3}, "knowledge must be"),
        ({"knowledge": "no such file.json"}, "cannot be read"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        recommend(*CANCER, **options)


@pytest.fixture
def subjects(rng):
    """Two columns bear on the target; the next ten only tell who the subject is."""
    who, X = np.repeat(np.arange(40), 15), rng.normal(size=(600, 12))
    X[:, 2:] = rng.normal(size=(40, 10))[who] + 0.01 * X[:, 2:]
    return pl.DataFrame(X, schema=list("abcdefghijkl")), 1.5 * rng.normal(size=40)[who] + X[:, :2].sum(1), who


def entry_of(advice, method):
    return next(entry for entry in advice.ranking if entry.method == method)


def test_the_selector_holds_out_whole_groups(subjects):
    X, y, who = subjects
    by_array = entry_of(recommend(X, y, groups=who), "forest_importance").selector(2)
    assert by_array.fit_transform(X, y, groups=who).columns == ["a", "b"]
    named = X.with_columns(who=who)
    by_name = entry_of(recommend(named, y, groups="who"), "forest_importance").selector(2)
    assert by_name.fit_transform(named, y).columns == ["a", "b"]
    with pytest.raises(InputError, match="pass groups="):
        by_name.fit(X, y)


@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
def test_the_selector_does_not_run_without_an_array_that_the_advice_had(subjects, role):
    X, y, who = subjects
    with pytest.raises(InputError, match=f"pass {role}="):
        recommend(X, y, **{role: who + 1}).selector(2).fit(X, y)


def test_the_selector_obeys_row_weights(rng):
    X, few = rng.normal(size=(400, 4)), np.arange(400) < 100
    y, weights = np.where(few, X[:, 0], X[:, 1]), np.where(few, 30, 1)
    selector = entry_of(recommend(X, y, sample_weight=weights), "f_test").selector(1)
    assert selector.fit(X, y, sample_weight=weights).order_[0] == 0


def test_renamed_columns_are_found_by_position_or_refused(rng):
    X = rng.normal(size=(300, 4))
    y, frame = X[:, 0] + 3 * X[:, 3] > 0, pl.DataFrame(X, schema=list("abcd"))
    for advised in (X, frame):
        selector = recommend(advised, y, keep=[2], exclude=[3]).selector(2)
        for table in (X, frame, frame.rename(str.upper), frame.lazy(), X.tolist()):
            assert selector.fit(table, y).get_support(indices=True).tolist() == [0, 2]
    assert selector.fit(frame[:, ::-1], y).get_feature_names_out().tolist() == ["c", "a"]
    for table in (X[:, 1:], frame.rename(str.upper)[:, 1:], frame[:, ::-1].rename({"d": "D"})):
        with pytest.raises(InputError, match="cannot be found"):
            selector.fit(table, y)


def test_the_table_may_still_hold_a_named_target(untidy):
    table = untidy[0].with_columns(y=untidy[1])
    assert recommend(table, "y").selector(3).fit(table, "y").transform(table).columns == list("abc")


def test_several_sizes_at_once_are_refused():
    with pytest.raises(InputError, match="k must be"):
        recommend(*CANCER, k=np.array([1, 2]))
