"""Situations in which a plausible implementation gives a wrong answer without a word."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from featpick import CFS, AutoSelector, InputError, compare, select
from featpick.data.dataset import Dataset
from featpick.validation.metrics import Metric
from tests.models.problems import planted

QUICK = {"k": 3, "model": "linear"}


@pytest.mark.parametrize("change", [lambda X: X * 1e-9, lambda X: X + 1e9, lambda X: X * 1e39])
def test_the_score_does_not_depend_on_units(rng, change):
    X, y = planted(rng, 2, 150, 3)
    plain, changed = (select(table, y, model="trees", method="f_test", k=3).score for table in (X, change(X)))
    assert changed.selected == pytest.approx(plain.selected, abs=0.01)


@pytest.mark.parametrize("model", ["auto", "linear"])
def test_one_wild_cell_does_not_condemn_the_best_column(rng, model):
    X, y = planted(rng, 0)
    X[0, 0] = 100
    result = select(X, y, k=3, model=model)
    assert "x0" in result.selected


@pytest.mark.parametrize(
    ("n_classes", "n_rows", "rows_a_step", "widths"), [(0, 150, 25, (0.03, 1)), (2, 3000, 1, (0, 0.08))]
)
def test_intervals_in_time_order_have_a_sensible_width(rng, n_classes, n_rows, rows_a_step, widths):
    low, high = select(
        *planted(rng, n_classes, n_rows), time=np.arange(n_rows) // rows_a_step, **QUICK
    ).score.interval
    assert widths[0] < high - low < widths[1]


def test_two_groups_are_not_taken_for_no_signal(rng):
    result = select(*planted(rng, 2), groups=np.arange(240) % 2, **QUICK)
    assert result.signal is not False
    assert "x0" in result.selected


def test_a_few_groups_do_not_count_against_a_nominal_column(rng):
    level = rng.integers(6, size=400)
    frame = pl.DataFrame(rng.normal(size=(400, 5))).with_columns(level=level.astype(str))
    y = level % 2 ^ (rng.random(400) < 0.1)
    assert AutoSelector(1, model="linear").fit(frame, y, groups=rng.integers(5, size=400)).support_[5]


def test_unrelated_columns_without_a_target_claim_no_signal(rng):
    assert select(rng.normal(size=(150, 8))).signal is not True


def test_threads_agree_under_metadata_routing(rng):
    (X, y), weights = planted(rng, 2, 150, 5), rng.random(150) ** 3
    model = DecisionTreeClassifier(max_depth=3, random_state=0)
    with config_context(enable_metadata_routing=True):
        one, two = (AutoSelector(model=model, n_jobs=n).fit(X, y, sample_weight=weights) for n in (1, 2))
    assert one.curve_ == two.curve_


def test_a_score_of_probabilities_gets_an_unbalanced_model():
    data = Dataset.of(np.eye(20), np.arange(20) < 4)
    assert [Metric.of(name, data).balanced for name in ("neg_log_loss", "f1_weighted", "f1")] == [
        False,
        False,
        True,
    ]


def test_f1_is_that_of_the_label_one():
    y, guess = np.array([1, 1, 2, 2, 2, 2]), np.array([1, 2, 2, 2, 2, 2])
    metric = Metric.of("f1", Dataset.of(np.eye(6), y))
    assert metric.score(y - 1, np.eye(2)[guess - 1], np.ones(6)) == f1_score(y, guess)


def test_class_weights_may_name_the_labels(rng):
    X, y = planted(rng, 2, n_columns=4)
    model = LogisticRegression(class_weight={"no": 1, "yes": 5})
    assert AutoSelector(1, model=model).fit(X, np.array(["no", "yes"])[y]).support_[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cv": GroupKFold(3)}, "cv cannot split"),
        ({"scoring": "r2", "task": "classification"}, "for regression"),
        (
            {
                "model": make_pipeline(
                    make_column_transformer(("passthrough", make_column_selector())), LogisticRegression()
                )
            },
            "an array",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused(rng, options, cause):
    with pytest.raises(InputError, match=cause):
        AutoSelector(2, **options).fit(*planted(rng, 2))


def test_test_rows_are_never_trained_on(rng):
    rows = np.arange(150)
    result = select(
        rng.normal(size=(150, 3)), rows % 2, cv=[(rows, rows[:20]), (rows, rows[20:40])], model="trees", k=2
    )
    assert result.signal is False


def test_a_generator_of_splits_serves_twice_and_pickles(rng):
    X, y = planted(rng, 2)
    selector = AutoSelector(model="linear", cv=TimeSeriesSplit(3).split(X))
    curve = selector.fit(X, y).curve_
    assert pickle.loads(pickle.dumps(selector)).fit(X, y).curve_ == curve


@pytest.mark.parametrize("excluded", [0, 4, 5])
def test_the_copies_of_an_excluded_column_stay_out(rng, excluded):
    X, y = planted(rng, 0)
    X[:, 4] = X[:, 5] = X[:, 0]
    assert list(AutoSelector(exclude=[excluded], **QUICK).fit(X, y).set_aside_) == ["x0", "x4", "x5"]


def test_fit_transform_takes_the_target_by_name(rng):
    X, y = planted(rng, 0)
    assert AutoSelector(**QUICK).fit_transform(pl.DataFrame(X).with_columns(y=y), "y").shape == (240, 3)


def test_compare_takes_a_single_selector(rng):
    assert [entry.method for entry in compare(*planted(rng, 2), methods=CFS(), **QUICK).entries] == ["cfs"]
