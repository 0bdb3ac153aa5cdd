"""What the report of `discover` shows."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import featpick
from featpick.data.dataset import Dataset
from featpick.report.charts import to_figure
from featpick.report.views.discovery_charts import against_target

HOSTILE = "<script>$x^{$\x1b[31m"


def test_the_report_shows_sets_effects_and_relations(rng):
    x = rng.normal(size=(3, 300))
    table = pl.DataFrame({HOSTILE: x[0], "kind": np.where(x[1] > 0, HOSTILE, "plain"), "noise": x[2]})
    found = featpick.discover(
        table, np.where(x[0] + 2 * (x[1] > 0) + rng.normal(size=300) > 2, HOSTILE, "no")
    )
    page, charts = found.to_html(), found.charts()
    assert list(charts) == ["effects", "column_1", "column_2"]
    drawn = charts["effects"].axes[0].collections[1].get_offsets()[:, 0]
    assert sorted(drawn) == pytest.approx(sorted(found.columns["effect"][:2]))
    assert "&lt;script&gt;$x^{$" in page
    assert "<script>$" not in page + found._repr_html_()
    assert "\x1b" not in page + str(found)


def test_a_report_of_nothing_says_so(rng):
    found = featpick.discover(rng.normal(size=(100, 5)), rng.normal(size=100))
    assert "no discovery among 5 columns" in found.to_html()
    assert found.charts() == {}


def test_linked_columns_without_a_discovery_are_not_called_nothing(rng):
    factor = rng.normal(size=150)
    X = factor[:, None] + rng.normal(size=(150, 5))
    found = replace(featpick.discover(X, factor + rng.normal(size=150)), discoveries=())
    assert "Some columns go with the target" in str(found) and "no column matters" not in str(found)


def test_a_column_is_charted_by_the_means_of_the_target():
    data = Dataset.of([[1], [1], [2], [2], [None]], [1.5, 2.5, 4.5, 5.5, 9.5])
    axes = to_figure(against_target(data, 0, "key", "price")).axes[0]
    assert axes.lines[0].get_ydata().tolist() == [2, 5, 9.5]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "2", "(missing)"]
    assert axes.get_ylabel() == "Mean of price"
