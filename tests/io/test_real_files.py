import polars as pl
import pytest

from featpick.errors import InputError
from featpick.io import read_table


@pytest.mark.parametrize(
    ("name", "options", "shape", "n_missing", "n_text"),
    [
        ("azodyn.csv", {}, (188, 20), 0, 1),
        ("horse-colic.data", {}, (300, 28), 1605, 0),
        ("medical-train.arff", {}, (333, 1494), 0, 1494),
        ("cleveland-0_vs_4.dat", {}, (177, 14), 4, 1),
        ("heart_scale", {}, (270, 14), 0, 0),
        ("stock_portfolio.xlsx", {"sheet": "all period"}, (63, 19), 0, 0),
        ("rc_two_cats.txt", {"transpose": True}, (29, 41), 0, 3),
        ("air_quality.csv", {}, (9357, 15), 0, 1),
    ],
)
def test_shape_gaps_and_types(shared, name, options, shape, n_missing, n_text):
    frame = read_table(shared / "files" / name, **options)
    assert frame.shape == shape
    assert sum(frame.null_count().row(0)) == n_missing
    assert frame.dtypes.count(pl.String) == n_text
    for option in options:
        with pytest.raises(InputError, match=f"--{option}"):
            read_table(shared / "files" / name)


def test_churn(shared):
    frame = read_table(shared / "files" / "churn.csv")
    assert frame.shape == (5446, 35)
    assert frame.select("Total Charges", "Lat Long", "Signup").dtypes == [pl.Float64, pl.String, pl.Date]
