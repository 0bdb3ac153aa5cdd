import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss, make_scorer
from sklearn.svm import LinearSVC

from featpick.data.dataset import Dataset
from featpick.errors import InputError
from featpick.models.fitting import fit_and_predict
from featpick.validation.intervals import HeldOut
from featpick.validation.metrics import Metric
from featpick.validation.splits import Split, Splitter


def metric_for(scoring, y):
    return Metric.of(scoring, Dataset.of(np.zeros((len(y), 1)), y))


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("roc_auc", lambda y, p, w: metrics.roc_auc_score(y, p[:, 1], sample_weight=w)),
        ("accuracy", lambda y, p, w: metrics.accuracy_score(y, p.argmax(1), sample_weight=w)),
        (
            "balanced_accuracy",
            lambda y, p, w: metrics.balanced_accuracy_score(y, p.argmax(1), sample_weight=w),
        ),
        ("f1", lambda y, p, w: metrics.f1_score(y, p.argmax(1), sample_weight=w)),
        ("neg_log_loss", lambda y, p, w: -metrics.log_loss(y, p, sample_weight=w)),
    ],
)
def test_class_metrics_equal_scikit_learns(rng, name, plain):
    y, weights, second = rng.integers(2, size=80), rng.random(80), rng.integers(1, 9, size=80) / 9
    predictions = np.column_stack([1 - second, second])
    metric = metric_for(name, np.array(["0", "1"])[y])
    assert metric.score(y, predictions, weights) == pytest.approx(plain(y, predictions, weights))


@pytest.mark.parametrize(
    ("labels", "asked", "positive"),
    [
        (["fraud", "ok"], None, "fraud"),
        (["ok", "zap"], None, "ok"),
        (["False", "True"], None, "True"),
        ([0, 1], None, 1),
        ([1, 2], None, 1),
        ([0, 1], 0, 0),
        ([0, 1], "0", 0),
        (["fraud", "ok"], "ok", "ok"),
    ],
)
@pytest.mark.parametrize("scoring", ["recall", metrics.make_scorer(metrics.recall_score)])
def test_the_positive_class_is_one_or_true_or_the_rarer(labels, asked, positive, scoring):
    y, predicted = np.array([0, 0, 1, 1, 1, 1]), np.array([0, 1, 1, 1, 1, 0])
    metric = Metric.of(scoring, Dataset.of(np.zeros((6, 1)), np.array(labels)[y]), asked)
    assert metric.score(y, np.eye(2)[predicted], np.ones(6)) == (0.5 if positive == labels[0] else 0.75)
    assert metric.positive == str(positive) or (callable(scoring) and positive == 1)


def test_a_positive_class_must_exist_and_is_named_only_where_it_matters():
    data = Dataset.of(np.zeros((4, 1)), ["ill", "well", "well", "well"])
    assert Metric.of("f1_macro", data).positive is Metric.of(None, data).positive is None
    with pytest.raises(InputError, match="Did you mean 'ill'"):
        Metric.of("f1", data, "il")


def test_r2_equals_scikit_learns(rng):
    y, guess, weights = rng.random((3, 50))
    expected = metrics.r2_score(y, guess, sample_weight=weights)
    assert metric_for(None, y).score(y, guess[:, None], weights) == pytest.approx(expected)


def test_a_scorer_sees_the_users_labels():
    scorer = metrics.make_scorer(metrics.recall_score, pos_label="ill")
    metric = metric_for(scorer, ["ill", "well", "ill", "well"])
    assert metric.score(np.array([0, 1, 0, 1]), np.eye(2)[[0, 1, 1, 1]], np.ones(4)) == 0.5


def test_defaults_suit_the_task(rng):
    targets = np.arange(60) < 3, np.arange(60) % 3, rng.random(60)
    assert [metric_for(None, y).name for y in targets] == ["roc_auc", "balanced_accuracy", "r2"]


@pytest.mark.parametrize(
    ("scoring", "cause"), [("acuracy", "Did you mean"), ("f1", "does not suit"), (3, "must be")]
)
def test_an_unusable_scoring_is_named(scoring, cause):
    with pytest.raises(InputError, match=cause):
        metric_for(scoring, np.arange(30) % 3)


def test_copies_within_a_group_do_not_narrow_the_interval(rng):
    y, guess = rng.normal(size=(2, 40))

    def error(copies):
        data = Dataset.of(np.zeros((40 * copies, 1)), y.repeat(copies), groups=np.arange(40).repeat(copies))
        held_out = HeldOut(data, Splitter().split(data, 5), Metric.of(None, data), 0)
        return held_out.error(held_out.resampled((y + guess).repeat(copies)[held_out.rows, None]))

    assert error(10) == pytest.approx(error(1))


def test_the_interval_widens_as_far_as_the_folds_subsets_differ(rng):
    data = Dataset.of(np.zeros((100, 1)), rng.normal(size=100))
    held_out = HeldOut(data, Splitter().split(data, 5), Metric.of(None, data), 0)
    widths = [np.ptp(held_out.interval(0.5, 0.01, stability)) for stability in (None, 1, 0.5, 0, -0.2)]
    assert widths / widths[0] == pytest.approx([1, 1, 1.25, 1.5, 1.5])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", [LinearSVC(), LogisticRegression()], ids=repr)
def test_a_scorer_of_margins_scores_as_in_scikit_learn(rng, n_classes, model):
    X = rng.normal(size=(120, 3))
    y = (X + rng.normal(size=X.shape) / 2)[:, :n_classes].argmax(axis=1)
    scorer = make_scorer(hinge_loss, greater_is_better=False, response_method="decision_function")
    data, split = Dataset.of(X, y), Split(np.arange(60), np.arange(60, 120))
    metric = Metric.of(scorer, data)
    found = metric.score(y[60:], fit_and_predict(model, data, split, metric=metric), np.ones(60))
    assert found == pytest.approx(scorer(model.fit(X[:60], y[:60]), X[60:], y[60:]))
