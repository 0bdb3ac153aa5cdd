import polars as pl
import pytest

import featpick
from featpick.data.naming import outcomes_of

TABLE = pl.DataFrame({"a": [1.5, 2.5, 3.5], "b": [0, 1, 1], "c": [3, 1, 2]})


@pytest.mark.parametrize("table", [TABLE, TABLE.lazy()], ids=["eager", "lazy"])
def test_a_target_that_is_listed_twice_is_named(table):
    with pytest.raises(featpick.InputError, match="names 'b' more than once"):
        featpick.select(table, ["a", "b", "c", "b"])


def test_a_label_for_each_row_may_be_the_name_of_a_column():
    assert outcomes_of(TABLE, ["a", "b", "a"]) == ["a", "b", "a"]


@pytest.mark.parametrize("option", ["time", "groups", "sample_weight", "keep", "covariates", "exclude"])
@pytest.mark.parametrize("target", [{"y": "a"}, {"y": ["a", "c"]}, {"y": "a", "event": "b"}], ids=str)
def test_no_other_option_may_name_the_target(option, target):
    with pytest.raises(featpick.InputError, match=f"'a' is the target, so {option} cannot") as refusal:
        featpick.select(TABLE, **target, **{option: "a"})
    assert ("event=" in str(refusal.value)) == (option == "time")
