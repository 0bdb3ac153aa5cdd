"""Screening of files as people saved them."""

import pytest

import featpick
from featpick.data.dataset import Dataset
from tests.screening.screened import screen


def screened(shared, file, target=None):
    table = featpick.read_table(shared / "files" / file)
    found = screen(Dataset.of(table.drop(target), table[target]) if target else Dataset.of(table))
    return found, {found.data.names[j]: finding.kind for j, finding in found.set_aside.items()}


def test_churn(shared):
    found, kinds = screened(shared, "churn.csv", "Churn Value")
    assert kinds == {
        "Row": "row_counter",
        "CustomerID": "identifier",
        **dict.fromkeys(["Count", "Country", "State"], "constant"),
        "Churn Label": "leak",
        "Churn Reason": "one_class",
    }
    assert [found.data.names[question.column] for question in found.questions] == ["Churn Score"]


@pytest.mark.parametrize("name", ["Row", "Unnamed: 0", "index"])
@pytest.mark.parametrize("n", [150, 500, 1500])
def test_shuffled_samples_of_churn(shared, name, n):
    table = featpick.read_table(shared / "files" / "churn.csv").rename({"Row": name})
    for seed in range(3):
        sample = table.sample(n, shuffle=True, seed=seed)
        found = screen(Dataset.of(sample.drop("Churn Value"), sample["Churn Value"]))
        assert found.set_aside[sample.columns.index(name)].kind == "row_counter"


def test_air_quality(shared):
    found, _ = screened(shared, "air_quality.csv")
    assert list(found.missing_codes.values()) == [(-200,)] * 13


def test_horse_colic(shared):
    found, kinds = screened(shared, "horse-colic.data", "column_24")
    assert kinds == {"column_3": "identifier"}
    assert [found.data.names[question.column] for question in found.questions] == ["column_25"]
