"""Rows that resemble their neighbours, and rows that are merely sorted."""

import itertools

import numpy as np
import polars as pl
import pytest

from featpick.data.dataset import Dataset
from featpick.validation.splits import Splitter
from tests.screening.screened import screen

N = 480


def screened(X, y, **roles):
    return screen(Dataset.of(X, y, **roles)).data


def runs(rng, each=12):
    who = np.arange(N) // each
    return who, rng.normal(size=(N, 10))[who] + 0.5 * rng.normal(size=(N, 10)), rng.integers(3, size=N)[who]


def n_cut(who, groups):
    """How many subjects lie in more than one group."""
    return len(set(zip(who.tolist(), groups.tolist(), strict=True))) - len(set(who.tolist()))


@pytest.mark.parametrize("each", [3, 12, 24])
def test_runs_are_cut_where_subjects_change(rng, each):
    who, X, y = runs(rng, each)
    data = screened(X, y)
    assert data.time is None and len(set(data.groups)) >= 15 and n_cut(who, data.groups) <= 1


def test_a_file_sorted_by_class_and_subject_has_every_class_in_every_fold(rng):
    who, X, y = runs(rng)
    rows = np.argsort(y, kind="stable")
    data = screened(X[rows], y[rows])
    assert n_cut(who[rows], data.groups) <= 1
    assert all(set(data.y[side]) == {0, 1, 2} for split in Splitter().split(data, 5) for side in split)


@pytest.mark.parametrize("label", ["text", "old index"])
def test_an_identifier_gives_the_order_of_a_shuffled_file(rng, label):
    who, X, y = runs(rng)
    tags = [f"{700 + k}-{row % 12}" for row, k in enumerate(who)] if label == "text" else np.arange(N)
    rows = rng.permutation(N)
    data = screened(pl.DataFrame(X).with_columns(pl.Series("Row", tags))[rows], y[rows])
    assert n_cut(who[rows], data.groups) <= 1


@pytest.mark.parametrize("clock", ["none", "date", "shuffled date", "year"])
def test_drifting_rows_are_tested_forward(rng, clock):
    X, y = rng.normal(size=(N, 6)).cumsum(axis=0), rng.normal(size=N).cumsum()
    table = pl.DataFrame(X)
    if clock.endswith("date"):
        table = table.with_columns(day=np.datetime64("2021-03-01") + np.arange(N))
    table = table.with_columns(year=1500.5 + np.arange(N)) if clock == "year" else table
    rows = rng.permutation(N) if clock == "shuffled date" else np.arange(N)
    np.testing.assert_array_equal(screened(table[rows], y[rows]).time.argsort(), rows.argsort())


def test_one_drifting_column_is_enough(rng):
    X = np.column_stack([rng.normal(size=N).cumsum(), rng.normal(size=(N, 9))])
    assert (
        screen(Dataset.of(X, rng.normal(size=N).cumsum()))
        .notes[0]
        .startswith("Rows that are near in the file")
    )


@pytest.mark.parametrize("key", ["classes", "target", "measurement", "category"])
def test_sorting_makes_no_dependence(key):
    for rng in map(np.random.default_rng, range(10)):
        kind, age = rng.integers(4, size=N), rng.integers(20, 80, N)
        X = rng.normal(size=(N, 6)) + np.outer(age / 10, rng.normal(size=6)) + rng.normal(size=(4, 6))[kind]
        y = X[:, 0] + X[:, 1] ** 2 + 0.1 * rng.normal(size=N)
        y = y > np.median(y) if key == "classes" else y
        rows = np.argsort({"measurement": age, "category": kind}.get(key, y), kind="stable")
        data = screened(pl.DataFrame(X).with_columns(age=age, kind=pl.Series(kind).cast(str))[rows], y[rows])
        assert data.groups is data.time is None


def test_a_full_factorial_design_is_not_dependent():
    X = np.array(list(itertools.product(range(3), range(4), range(2), range(5), range(4))))
    data = screened(X, X[:, 0] + X[:, 1] * X[:, 2] > 2)
    assert data.groups is data.time is None


def test_the_users_own_time_and_word_stand(rng):
    _, X, y = runs(rng)
    assert screened(X, y, time=rng.permutation(N)).groups is None
    for related in ("none", "subjects"):
        assert screen(Dataset.of(X, y), related=related).data.groups is None


def test_sorting_by_labels_within_each_class_makes_no_dependence():
    codes = np.array(list(itertools.product(range(6), repeat=4)))
    table = pl.DataFrame(np.array(list("abcdef"))[codes], schema=list("wxyz"))
    # The first class starts with later levels, so they do not first appear in their sorted order.
    y = np.where((codes[:, 0] > 0) | (codes[:, 1] > 3), (codes[:, 0] + codes[:, 1] + codes[:, 2] // 3) % 3, 2)
    rows = np.argsort(y, kind="stable")
    data = screened(table[rows], y[rows])
    assert data.groups is None and data.time is None
