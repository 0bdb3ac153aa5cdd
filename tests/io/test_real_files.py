import polars as pl
import pytest

from featpick.errors import InputError
from featpick.io import load, read_table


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
        ("colon.mat", {}, (62, 2001), 0, 0),
        ("bankloan.sav", {}, (850, 12), 150, 2),
        ("brown-selected.tab", {}, (186, 81), 214, 2),
    ],
)
def test_shape_missing_cells_and_types(shared, name, options, shape, n_missing, n_text):
    frame = read_table(shared / "files" / name, **options)
    assert frame.shape == shape
    assert sum(frame.null_count().row(0)) == n_missing
    assert frame.dtypes.count(pl.String) == n_text
    for option in options:
        with pytest.raises(InputError, match=option):
            read_table(shared / "files" / name)


def test_a_series_matrix(shared):
    table = load(shared / "files" / "GSE51280_series_matrix.txt.gz")
    probes = table.frame.drop(table.annotations)
    assert (probes.shape, sum(probes.null_count().row(0))) == ((24, 123), 29)
    assert set(table.frame["clinicalbenefit"].drop_nulls()) == {0, 1}


def test_churn(shared):
    frame = read_table(shared / "files" / "churn.csv")
    assert frame.shape == (5446, 35)
    assert frame.select("Total Charges", "Lat Long", "Signup").dtypes == [pl.Float64, pl.String, pl.Date]
