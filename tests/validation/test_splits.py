from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    TimeSeriesSplit,
)

from featpick.data.dataset import Dataset
from featpick.data.sampling import as_unweighted, sample_rows
from featpick.errors import InputError
from featpick.validation.splits import Splitter


def dataset(rng, n=120, **options):
    return Dataset.of(rng.normal(size=(n, 2)), np.arange(n) % 10 == 0, **options)


def test_every_row_is_tested_once_and_rare_classes_are_spread(rng):
    data = dataset(rng, 100)
    splits = Splitter().split(data, 5)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(100))
    assert [data.y[split.test].sum() for split in splits] == [2] * 5
    assert all(sorted([*split.train, *split.test]) == list(range(100)) for split in splits)


@pytest.mark.parametrize("cv", [None, 4, KFold(3, shuffle=True, random_state=0), GroupKFold(3)])
def test_no_group_sits_on_both_sides_whatever_the_cv(rng, cv):
    data = dataset(rng, groups=rng.integers(20, size=120))
    for train, test in Splitter.of(cv, data).split(data, 5, 2):
        assert not set(data.groups[train]) & set(data.groups[test])
        assert len(train) > 50


@pytest.mark.parametrize("cv", [None, KFold(3, shuffle=True, random_state=0), TimeSeriesSplit(3)])
@pytest.mark.parametrize("grouped", [False, True])
def test_training_rows_end_a_gap_before_the_test_rows(rng, cv, grouped):
    groups = rng.integers(20, size=120) if grouped else None
    data = dataset(rng, time=np.arange(120) // 3, groups=groups)
    splits = Splitter.of(cv, data, gap=2).split(data, 4)
    assert len(splits) >= 3
    for train, test in splits:
        assert data.time[train].max() + 2 < data.time[test].min()
        assert not grouped or not set(data.groups[train]) & set(data.groups[test])


def test_given_splits_hold_inside_a_view(rng):
    data, fold = dataset(rng), np.arange(120) % 4
    splitter = Splitter.of(PredefinedSplit(fold), data)
    inner = data.take(rows=splitter.split(data, 5)[0].train)
    assert [set(fold[inner.rows[test]]) for _, test in splitter.split(inner, 5)] == [{1}, {2}, {3}]


@pytest.mark.parametrize("cv", [1, "five", [([0], [999])], 2.5])
def test_a_bad_cv_is_named(rng, cv):
    with pytest.raises(InputError, match="cv must be"):
        Splitter.of(cv, dataset(rng))


def test_one_group_cannot_be_split(rng):
    with pytest.raises(InputError, match="too few groups"):
        Splitter().split(dataset(rng, groups=np.zeros(120)), 5)


def test_a_sample_keeps_a_rare_class_and_its_true_share(rng):
    data = Dataset.of(rng.normal(size=(20_000, 1)), np.arange(20_000) < 40)
    sample = sample_rows(data, 1000, 0)
    assert sample.y.sum() == 40
    assert np.average(sample.y, weights=sample.weights) == pytest.approx(0.002)


def test_weights_become_repeats(rng):
    data = dataset(rng, 100, weights=np.repeat([3, 1], 50))
    assert np.count_nonzero(as_unweighted(data).rows < 50) == 75


@pytest.mark.parametrize(
    ("cv", "least_trained"),
    [(LeaveOneOut(), 108), (40, 108), (RepeatedKFold(random_state=0), 96), (TimeSeriesSplit(30), 30)],
)
def test_many_splits_are_thinned_without_training_on_what_they_kept_away(rng, cv, least_trained):
    data = dataset(rng)
    splitter = Splitter.of(cv, data)
    given, thinned = splitter.split(data, 5), replace(splitter, most=10).split(data, 5)
    assert len(thinned) == 10
    assert {row for _, test in thinned for row in test} == {row for _, test in given for row in test}
    assert min(len(train) for train, _ in thinned) == least_trained
    if not isinstance(cv, int):
        for train, test in thinned:
            assert all(any(row in own and {*train} <= {*allowed} for allowed, own in given) for row in test)
