import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html import unescape

import matplotlib
import numpy as np
import polars as pl
import pytest

import featpick
from featpick.findings import Caution
from featpick.report import terminal
from featpick.report.document import Line, Origin
from featpick.report.views import page_of, screen_of, selection_methods
from featpick.selectors.registry import registry


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_result_has_text_a_notebook_view_and_figures(result):
    text, view = str(result), result._repr_html_()
    assert "\x1b" not in text and len(text.splitlines()) > 3
    assert "<script" not in view and "<b>same" not in view and "tex2jax_ignore" in view
    figure = next(iter(result.charts().values()))
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_names_appear_as_typed_in_text_terminal_and_notebook(selection, names, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    monkeypatch.setenv("TERM", "xterm")
    terminal.show(screen_of(selection), screen := Terminal())
    assert "\x1b[1" in screen.getvalue()
    for shown in (screen.getvalue(), str(selection), unescape(selection._repr_html_())):
        assert all(name in shown for name in names)


def test_control_characters_are_shown_and_not_obeyed():
    assert terminal.to_text([Line("Kept", "a\x1b[2J\r\u202eb")]) == r"Kept       a\x1b[2J\r\u202eb"


def test_plain_text_is_not_wrapped_whatever_the_environment(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    assert terminal.to_text([Line("Kept", "a " * 99 + "z")]) == "Kept       " + "a " * 99 + "z"


def test_the_selection_report_opens_with_the_answer_and_has_every_chart(selection):
    page = page_of(selection)
    assert page.answer[0].startswith(f"Keep {len(selection.selected)} of 13 columns")
    assert f"{selection.score.selected:.3f}" in page.answer[1]
    assert "with all 12 usable columns" in page.answer[1]
    keys = [chart.key for chart in page.charts]
    kept = [f"column_{place + 1}" for place in range(min(4, len(selection.selected)))]
    assert keys == [*kept, "size", "frequency", "methods", "histogram", "mvs", "correlation_map"]


def test_what_to_check_comes_first_and_the_method_last(selection):
    told = replace(selection, questions=("A question?",), notes=("A remark.", Caution("A caution.")))
    parts = ["A caution.", "A question?", "größe", "on unseen rows", "led a race", "A remark."]
    for shown in (str(told), told._repr_html_(), told.to_html().partition("<body>")[2]):
        places = [shown.lower().index(part.lower()) for part in parts]
        assert places == sorted(places) and shown.count("A caution.") == 1 + ("Methods, for a paper" in shown)


def test_a_long_list_is_cut_with_a_pointer_that_suits_the_caller(selection):
    many = replace(selection, selected=[f"g{j}" for j in range(60)])
    assert screen_of(many)[0].text.endswith("g19 and 40 more. The result's .selected lists them all.")
    assert screen_of(many, Origin(command="featpick select"))[0].text.endswith("--json lists them all.")


def test_the_charts_show_the_figures_of_the_result(selection):
    figures = selection.charts()
    bars = figures["histogram"].axes[0].patches
    assert [bar.get_height() for bar in bars] == list(selection.profile.histogram)
    curve, choice = figures["size"].axes[0].lines
    assert list(curve.get_ydata()) == [point.score for point in selection.curve]
    assert choice.get_xdata()[0] == len(selection.selected)
    known, own = (dots.get_offsets() for dots in figures["mvs"].axes[0].collections)
    assert len(known) > 10 and own[0, 0] == selection.profile.mvs


def test_the_map_puts_like_columns_side_by_side(rng):
    X = np.tile(rng.normal(size=(150, 2)), 3) + 0.2 * rng.normal(size=(150, 6))
    result = featpick.select(X, X[:, 0] > 0, k=1, method="f_test", model="linear")
    strong = result.charts()["correlation_map"].axes[0].images[0].get_array() > 0.5
    assert (strong == np.kron(np.eye(2), np.ones((3, 3)))).all()


def test_the_same_result_gives_the_same_page(selection):
    assert selection.to_html() == selection.to_html()


def test_each_citation_has_its_reference(selection):
    race = tuple(replace(selection.race[0], method=key) for key in registry())
    references = selection_methods.section(replace(selection, race=race)).blocks[1]
    cited = {paper for method in registry().values() for paper in method.method.paper.split("; ") if paper}
    assert [paper for paper in cited if not any(text.startswith(paper) for text in references.texts)] == []


def test_one_column_and_a_constant_table_still_get_a_report(rng):
    x = rng.normal(size=(60, 1))
    assert "Keep 1 of 1 column to" in featpick.select(x, 2 * x[:, 0] + 1, model="linear").to_html()
    assert "Undefined because" in featpick.profile(np.ones((5, 3))).to_html()


@pytest.mark.parametrize("prefix", ["gene_", "<&>" * 100], ids=["short", "long"])
def test_20000_columns_are_summarised(selection, prefix):
    more = pl.DataFrame({"name": [f"{prefix}{j}" for j in range(20_000)]}).with_columns(
        type=pl.lit("numeric"), status=pl.lit("set_aside"), reason="copy of " + pl.col("name")
    )
    columns = pl.concat([selection.columns, more], how="diagonal")
    wide = replace(selection, columns=columns, questions=tuple(more["name"]), notes=tuple(more["name"]))
    page = wide.to_html()
    assert len(page.encode()) < 1_500_000 and "of 20,013 columns, the kept" in page
    assert len(str(replace(wide, notes=())).splitlines()) < 17


def test_the_methods_paragraph_owns_up_to_shortcuts(selection):
    cut = replace(selection, notes=("The time budget cut the work short.",))
    assert selection_methods.section(cut).blocks[0].endswith("The time budget cut the work short.")


def test_threads_draw_the_same_page_and_leave_matplotlib_as_it_was(frame):
    found = featpick.profile(frame[:, :6])
    page, before = found.to_html(), matplotlib.rcParams.copy()
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: found.to_html(), range(3))) == {page}
    assert matplotlib.rcParams["svg.hashsalt"] == before["svg.hashsalt"]
