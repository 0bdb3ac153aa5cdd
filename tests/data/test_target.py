import numpy as np
import pandas as pd
import polars as pl
import pytest

from featpick import InputError
from featpick.data.target import as_target


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (list("abab"), "classification"),
        ([True, False, True], "classification"),
        ([0.5, 1.5, 0.5], "classification"),
        (list(range(20)) * 2, "classification"),
        (list(range(21)) * 2, "regression"),
        ([1, 2, 3, 4], "regression"),
        ([0.5, 1.5, 2.5] * 9, "regression"),
    ],
)
def test_the_task_is_inferred_with_a_reason(y, task):
    target, _ = as_target(y, len(y), None)
    assert target.task == task
    assert target.reason.startswith("the target")


@pytest.mark.parametrize("wrap", [list, pd.Series, pd.DataFrame, pl.Series, lambda y: np.array(y)[:, None]])
def test_classes_are_sorted_and_gaps_left_out(wrap):
    target, known = as_target(wrap(["no", None, "maybe", "no"]), 4, None)
    assert (target.classes, target.values.tolist()) == (("maybe", "no"), [1, 0, 1])
    assert known.tolist() == [True, False, True, True]


def test_a_given_task_wins():
    target, _ = as_target([1, 2, 1, 2], 4, "regression")
    assert (target.task, target.values.tolist()) == ("regression", [1, 2, 1, 2])


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        ([1, 2], None, "3 rows but the target has 2"),
        ("price", None, "one value for each row"),
        (np.eye(3), None, "single column"),
        ([None] * 3, None, "missing in every row"),
        (["a", "a", None], None, "'a' in every row"),
        (list("abc"), None, "identifier"),
        (list("aba"), "regression", "needs numbers"),
        (None, "regression", "needs a target"),
        ([0, 1, 0], "regresion", "Did you mean 'regression'"),
    ],
)
def test_an_unusable_target_is_named(y, task, message):
    with pytest.raises(InputError, match=message):
        as_target(y, 3, task)
