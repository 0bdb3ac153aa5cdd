"""Rows that belong together: subjects, copies and near twins."""

import numpy as np
import polars as pl
import pytest

from featpick.data.dataset import Dataset
from featpick.screening.repeats import group_repeated_rows
from tests.screening.screened import screen


def partition(labels):
    first = {}
    return [first.setdefault(label, len(first)) for label in np.asarray(labels).tolist()]


def visits(rng, noise, shuffled=True):
    """Five rows for each of 80 subjects: who, six measurements, and a label for each subject."""
    who = np.repeat(np.arange(80), 5)
    who = rng.permutation(who) if shuffled else who
    X = rng.normal(size=(80, 6))[who] + noise * rng.normal(size=(400, 6))
    return who, pl.DataFrame(X), rng.integers(2, size=80)[who]


@pytest.mark.parametrize("name", ["patient_id", "CustomerID", "Subject", "ID", "order_id"])
def test_a_name_tips_a_close_call(rng, name):
    who, X, y = visits(rng, noise=100)
    data = Dataset.of(X.with_columns(pl.Series(name, 37 * who)), y)
    found = screen(data)
    assert found.set_aside[6].kind == "subject"
    assert partition(found.data.groups) == partition(who)
    assert found.notes[0].startswith(f"Rows are split by {name}, which names 80 subjects; independent=True")
    assert screen(data, keep=[6]).data.groups is None


@pytest.mark.parametrize("shuffled", [True, False])
@pytest.mark.parametrize("text", [True, False])
def test_likeness_is_enough(rng, shuffled, text):
    who, X, y = visits(rng, 0.2, shuffled)
    X = X.with_columns(pl.Series("tag", who).cast(str if text else float))
    found = screen(Dataset.of(X if text else X.to_numpy(), y))
    assert found.set_aside.keys() == {6}
    assert partition(found.data.groups) == partition(who)


def test_likeness_that_the_target_does_not_share_flatters_no_score(rng):
    who, X, y = visits(rng, 0.8)
    X = X.with_columns(pl.Series("tag", who).cast(str))
    assert screen(Dataset.of(X, y)).set_aside.keys() == {6}
    found = screen(Dataset.of(X, rng.permutation(y)))
    assert (found.set_aside, found.data.groups, found.questions) == ({}, None, ())


def test_an_id_is_found_though_it_fixes_a_numeric_target(rng):
    who, X, _ = visits(rng, 0.5)
    found = screen(Dataset.of(X.with_columns(ref=pl.Series(who).cast(str)), rng.normal(size=80)[who]))
    assert partition(found.data.groups) == partition(who)


def test_patients_come_before_their_recordings(rng):
    who, X, y = visits(rng, 0.3, shuffled=False)
    recording = np.arange(400) * 2 // 5
    X = pl.DataFrame(X.to_numpy() + 0.5 * rng.normal(size=(160, 6))[recording])
    X = X.with_columns(take=pl.Series(recording).cast(str), case=pl.Series(who).cast(str))
    rows = rng.permutation(400)
    found = screen(Dataset.of(X[rows], y[rows]))
    assert found.set_aside.keys() == {6, 7} and partition(found.data.groups) == partition(who[rows])


def test_the_users_groups_stay(rng):
    who, X, y = visits(rng, 0.2)
    found = screen(Dataset.of(X.with_columns(patient_id=who), y, groups=who // 8))
    assert found.set_aside.keys() == {6}
    np.testing.assert_array_equal(found.data.groups, who // 8)


def test_a_subjects_own_measurements_are_kept(rng):
    who, X, y = visits(rng, 0.1, shuffled=False)
    X = X.with_columns(height=rng.integers(150, 200, 80)[who], pay=rng.integers(10**5, size=80)[who], tag=who)
    assert screen(Dataset.of(X.to_numpy(), y)).set_aside.keys() == {8}


def test_a_measurement_that_drives_all_others_is_no_subject(rng):
    age = np.sort(rng.integers(20, 70, 400))
    X = np.column_stack([age, age[:, None] + rng.normal(size=(400, 6))])
    found = screen(Dataset.of(X, age + 20 * rng.normal(size=400) > 45))
    assert (found.set_aside, found.data.groups) == ({}, None)


def test_names_that_only_sound_like_subjects(rng):
    _, X, y = visits(rng, 100)
    X = X.with_columns(
        patient=rng.geometric(0.4, 400), plan_id=rng.integers(4, size=400), user_age=rng.integers(18, 70, 400)
    )
    assert screen(Dataset.of(X.with_columns(id=rng.geometric(0.6, 400)), y)).set_aside == {}


MEASURED = {
    "percent": lambda rng: rng.integers(100, size=400),
    "bell": lambda rng: rng.normal(50, 12, 400).round(),
    "few": lambda rng: rng.integers(1, 13, 400),
    "nearly unique": lambda rng: rng.lognormal(8, 1, 400).round(),
    "sorted": lambda rng: np.sort(rng.integers(5, 60, 400)),
    "designed": lambda rng: np.repeat(np.arange(1, 41), 10),
}


@pytest.mark.parametrize("name", ["user", "employee"])
@pytest.mark.parametrize("case", MEASURED)
@pytest.mark.parametrize("effect", ["classes", "numbers", "bend"])
def test_a_measurement_under_a_persons_name_is_kept(name, case, effect):
    for rng in map(np.random.default_rng, range(5)):
        x, noise = MEASURED[case](rng), rng.normal(size=400)
        z = (x - x.mean()) / x.std()
        y = {"classes": z + noise > 0, "numbers": z + noise / 2, "bend": z**2 + noise}[effect]
        found = screen(Dataset.of(visits(rng, 100)[1].with_columns(pl.Series(name, x)), y))
        assert (found.set_aside, found.data.groups) == ({}, None)


@pytest.mark.parametrize("shuffled", [True, False])
@pytest.mark.parametrize("labels", ["own", "numbered by class", "own rate", "unrelated", "none"])
def test_numbered_people_are_still_subjects(rng, shuffled, labels):
    who, X, y = visits(rng, 100, shuffled)
    y = {
        "own": y,
        "numbered by class": who < 30,
        "own rate": rng.normal(size=80)[who] + rng.normal(size=400),
        "unrelated": rng.permutation(y),
        "none": None,
    }[labels]
    assert partition(screen(Dataset.of(X.with_columns(user=who), y)).data.groups) == partition(who)


def test_near_twins_are_questioned(rng):
    for noise, n_questions in ((0.05, 1), (100, 0)):
        _, X, y = visits(rng, noise)
        assert sum("near twin" in q.text for q in screen(Dataset.of(X, y)).questions) == n_questions


@pytest.mark.parametrize("kind", ["numbers", "bits", "mixed", "gaps"])
def test_oversampled_rows_share_a_group(rng, kind):
    numbers, bits = rng.normal(size=(300, 2)), rng.integers(2, size=(300, 40))
    X = {
        "numbers": numbers,
        "bits": bits,
        "mixed": np.column_stack([bits[:, :2], numbers[:, 0]]),
        "gaps": np.where(rng.random((300, 40)) < 0.2, np.nan, bits),
    }[kind]
    rows = rng.permutation(np.append(np.arange(300), rng.integers(30, size=240)))
    data, notes = group_repeated_rows(Dataset.of(X[rows]))
    assert partition(data.groups) == partition(rows)
    assert [note.text for note in notes] == [
        "240 rows repeat another row, so copies stay on one side of every split."
    ]


def test_identifiers_do_not_hide_copies(rng):
    rows = np.append(np.arange(300), rng.integers(30, size=240))
    X = pl.DataFrame(rng.normal(size=(300, 4))).with_columns(tag=pl.row_index().cast(str))[rows]
    found = screen(Dataset.of(X.with_row_index(), rows < 30))
    assert found.set_aside.keys() == {0, 5}
    assert partition(found.data.groups) == partition(rows)


@pytest.mark.parametrize(("n_columns", "n_levels"), [(1, 300), (2, 40), (3, 4), (5, 5), (10, 2), (14, 2)])
def test_chance_repeats_are_left_alone(rng, n_columns, n_levels):
    X = rng.integers(n_levels, size=(1000, n_columns))
    for table in (X, np.eye(n_levels)[X].reshape(1000, -1), rng.random((1000, 30)) < 0.05):
        data = Dataset.of(table)
        assert group_repeated_rows(data) == (data, [])


def test_copies_join_the_users_groups(rng):
    X, groups = rng.normal(size=(100, 3)), np.arange(100) // 5
    X[5:10] = X[:5]
    data, _ = group_repeated_rows(Dataset.of(X, groups=groups))
    assert partition(data.groups) == partition(np.maximum(groups, 1))


def test_copies_never_melt_the_groups_into_one(rng):
    X, groups = rng.normal(size=(100, 3)), np.arange(100) // 5
    X[::5] = X[0]
    data, notes = group_repeated_rows(Dataset.of(X, groups=groups))
    np.testing.assert_array_equal(data.groups, groups)
    assert "cannot be kept together" in notes[0].text


def test_people_come_before_things_and_categories_stay(rng):
    who, X, y = visits(rng, 100)
    X = X.with_columns(item_id=rng.integers(50, size=400), user_id=who, genre_id=rng.integers(20, size=400))
    found = screen(Dataset.of(X, y))
    assert (found.set_aside.keys(), [q.column for q in found.questions]) == ({7}, [])
    assert partition(found.data.groups) == partition(who)


def test_a_few_returning_patients_are_kept_together(rng):
    _, X, y = visits(rng, 100)
    who = np.arange(400) % 390
    assert partition(screen(Dataset.of(X.with_columns(patient_id=who), y)).data.groups) == partition(who)
