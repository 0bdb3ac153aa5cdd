"""Budgets, stops and the cap on memory. The time is made up: it passes only when a test says so."""

import time
import tracemalloc
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

from featpick import AutoSelector, InputError, clock, compare, cutoff, select
from featpick.api.steps import Options, Run
from featpick.clock import Clock
from featpick.execution import run, workers
from featpick.models import linear, trees
from featpick.models.naive_bayes import NaiveBayes
from featpick.search.hurried import HURRIED
from featpick.validation.nested import OuterFolds
from tests.models.problems import planted, problem_of


@pytest.fixture
def now(monkeypatch):
    fake, is_overdue = SimpleNamespace(seconds=0.0, looks=0), Clock.is_overdue

    def counted(self):
        fake.looks += 1
        return is_overdue(self)

    monkeypatch.setattr(Clock, "is_overdue", counted)
    monkeypatch.setattr(cutoff, "_POLL_SECONDS", 1e-4)
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: fake.seconds))
    monkeypatch.setattr(clock, "_working_time", lambda: fake.seconds)
    return fake


def endless(now, each_step=lambda: None):
    """A model whose fit takes an hour, in steps of a tenth of a second."""

    def step():
        now.seconds += 0.1
        each_step()
        looks = now.looks
        while now.looks < looks + 2:  # The time stands still until the watching thread has seen it.
            time.sleep(1e-4)

    class Endless(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            for _ in range(36_000):
                step()
            raise AssertionError("The fit was not broken off.")

    return Endless()


def test_a_budget_holds_though_one_fit_would_outlast_it(rng, now):
    result = select(*planted(rng, 2), model=endless(now), time_budget=10, n_jobs=1)
    assert 5 < now.seconds < 15
    assert {"x0", "x1"} <= set(result.selected)
    assert (result.method, result.signal, result.score.selected) == ("f_test", None, None)
    assert {HURRIED, "The time budget cut the work short."} <= set(result.notes)


def test_the_selector_and_compare_keep_a_budget_too(rng, now):
    (X, y), options = planted(rng, 2), {"model": endless(now), "time_budget": 10, "k": 2, "n_jobs": 1}
    assert AutoSelector(**options).fit(X, y).get_support(indices=True).tolist() == [0, 1]
    assert now.seconds < 15
    now.seconds = 0
    entries = compare(X, y, methods=["f_test", "mrmr"], **options).entries
    assert now.seconds < 15
    assert [entry.failure for entry in entries] == ["There was no time left to run it."] * 2


def test_a_stop_is_answered_in_the_middle_of_a_fit(rng, now):
    stop = Event()
    result = select(*planted(rng, 2), model=endless(now, stop.set), stop=stop, n_jobs=1)
    assert now.seconds < 2
    assert "x0" in result.selected


def test_the_folds_that_were_scored_in_time_give_the_score(rng, now, monkeypatch):
    predict = linear.LinearModels.predict

    def slowly(*arguments):
        now.seconds += 3
        return predict(*arguments)

    monkeypatch.setattr(linear.LinearModels, "predict", slowly)
    result = select(*planted(rng, 2), model="linear", k=3, time_budget=10, n_jobs=1)
    assert now.seconds < 15
    assert (result.score.folds, result.signal, result.score.all_columns) == (2, True, None)
    assert result.split == "2 folds"


def test_the_cutoff_reaches_other_threads(now):
    done, timer = [], Clock.start(1)

    def task(_):
        done.append(0)
        now.seconds += 1

    with workers(2):
        assert timer.attempt(run, lambda _: run(task, range(100)), range(2)) is None
    assert len(done) <= 3


def test_an_interrupt_ends_the_work_of_other_threads():
    with pytest.raises(KeyboardInterrupt), Run.start(Options()) as started:
        share = started.clock.share(0.5)
        assert not share.is_overdue()
        raise KeyboardInterrupt
    assert share.is_overdue()


def test_too_many_classes_for_the_cap_are_refused(rng):
    X, y = rng.normal(size=(10_000, 3)), (np.arange(10_000) % 1000).astype(str)
    with pytest.raises(InputError, match=r"Choosing for 1,000 classes needs about .* the cap is 100 MiB"):
        select(X, y, memory="100MiB", screen=False)


def test_many_classes_are_chosen_for_within_the_cap(rng):
    y = np.arange(12_000) % 100
    X, selector = rng.normal(size=(12_000, 4)), AutoSelector(1, model="linear", memory="16MiB", n_jobs=2)
    X[:, 2] += y
    selector.fit(X[:300], y[:300].astype(str))  # Whatever is imported or compiled does not count.
    tracemalloc.start()
    try:
        assert selector.fit(X, y.astype(str)).get_support(indices=True).tolist() == [2]
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


def test_a_forest_grown_in_batches_is_the_same_forest(rng, monkeypatch):
    problem = problem_of(*planted(rng, 3, 120))
    split = problem.splitter.split(problem.data, 3)[0]
    whole = trees.ForestModels().predict(problem, [0, 1, 2], split)
    monkeypatch.setattr(trees, "_MOST_FOREST_BYTES", 150_000)
    assert trees.ForestModels().predict(problem, [0, 1, 2], split) == pytest.approx(whole)


def test_naive_bayes_gives_the_same_without_holding_every_likelihood(rng, monkeypatch):
    problem, candidates = problem_of(*planted(rng, 5)), np.arange(2, 8)
    held = NaiveBayes(problem).additions([0, 1], candidates)
    monkeypatch.setattr("featpick.models.naive_bayes._MOST_BYTES_HELD", 20_000)
    monkeypatch.setattr("featpick.models.naive_bayes._MOST_DENSE_CLASSES", 2)
    assert (proxy := NaiveBayes(problem)).additions([0, 1], candidates) == pytest.approx(held, rel=1e-4)
    assert "_each" not in vars(proxy)


def test_without_time_the_profile_takes_a_sample_of_the_columns(rng, monkeypatch):
    monkeypatch.setattr("featpick.api.select._FEWEST_PROFILED_COLUMNS", 5)
    (stop := Event()).set()
    result = select(*planted(rng, 2, 100, 30), model="linear", stop=stop)
    assert result.profile.n_features == 5
    assert "The profile rests on a sample of 5 columns." in result.notes
    assert "sample of 5 columns" in result.to_html()


def test_a_step_that_is_cut_off_does_not_lose_the_race_before_it(rng, now, monkeypatch):
    def overrun(*_):
        now.seconds += 100
        cutoff.checkpoint()

    monkeypatch.setattr("featpick.search.pipeline.choose_size", overrun)
    selector = AutoSelector(model="linear", time_budget=10, n_jobs=1).fit(*planted(rng, 2))
    assert now.seconds == 100
    assert HURRIED not in selector.notes_
    assert {0, 1, 2} < set(selector.get_support(indices=True))


def test_a_test_table_that_the_budget_did_not_reach_is_named(rng, now):
    X, y = planted(rng, 2)
    result = select(X, y, test=(X, y), model=endless(now), time_budget=10, n_jobs=1)
    assert result.test_score is None
    assert "The run ended before the test table was scored." in result.notes


def test_folds_that_were_cut_short_are_scored_at_the_delivered_size(rng, now, monkeypatch):
    repeat = OuterFolds.repeat

    def cut_to_one(self, search, clock):
        found = repeat(self, search, clock)
        clock.cut_short.set()
        return [replace(each, groups=each.groups[:1]) for each in found]

    table, options = planted(rng, 2), {"model": "linear", "time_budget": 10, "n_jobs": 1}
    whole = select(*table, **options).score.selected
    monkeypatch.setattr(OuterFolds, "repeat", cut_to_one)
    result = select(*table, **options)
    assert result.score.selected == pytest.approx(whole, abs=0.01)
    assert "expected to lose" not in result.to_html()
