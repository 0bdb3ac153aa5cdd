import shutil

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("install Chromium to test the report in a browser")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's report. The test fails if the page complains, runs a name, or asks for anything."""
    events, page, file = [], browser.new_page(), tmp_path / "report.html"
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(event))
    page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.url == file.as_uri() or events.append(request))

    def open_report(result):
        result.to_html(file)
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def cells(page, position):
    return page.locator(f".searchable tbody tr:visible td:nth-child({position})").all_inner_texts()


def test_every_report_fits_a_phone(visit, result):
    page = visit(result)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("figure svg").count() >= 1


def test_a_phone_shows_every_cell_of_the_kept_columns(visit, selection):
    page = visit(selection)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("#section-1 .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_sentences_and_code_get_the_width_of_a_phone(visit, selection):
    page = visit(selection.profile)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator(".prose td:last-child").first.bounding_box()["width"] > 300
    assert visit(selection).locator("pre").last.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_names_appear_as_typed(visit, selection, names):
    page = visit(selection)
    assert {*names, "<b>same</b>"} <= set(cells(page, 1))
    assert set(names) <= set(page.locator(".chosen li").all_inner_texts())
    assert set(names) <= set(page.locator("#chart-frequency text").all_text_contents())
    assert "predict <i>y</i>." in page.inner_text(".answer")


def test_sorting(visit, selection):
    page = visit(selection)
    page.get_by_role("button", name="Column").click()
    assert [name for name in cells(page, 1) if "noise" in name] == [f"noise {j}" for j in range(5, 12)]
    for descending in (False, True):
        page.get_by_role("button", name="Picked").click()
        *shares, blank = page.locator(".searchable td:last-child").all_inner_texts()
        numbers = [int(share.rstrip("%")) for share in shares]
        assert numbers == sorted(numbers, reverse=descending) and len(set(numbers)) > 1 and blank == ""


def test_search(visit, selection):
    page = visit(selection)
    for typed, found in {"[/B]": ["[/b] :smile:"], "set aside": ["<b>same</b>"], "nothing": []}.items():
        page.get_by_role("searchbox").fill(typed)
        assert cells(page, 1) == found
    page.get_by_role("searchbox").fill("")
    assert len(cells(page, 1)) == 13


def test_charts_follow_dark_mode_and_print_is_light_and_whole(visit, selection):
    page = visit(selection)
    ink = "getComputedStyle(document.body).color"
    label = "getComputedStyle(document.querySelector('#chart-frequency text')).fill"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(label) == page.evaluate(ink) != light
    page.emulate_media(media="print")
    assert page.evaluate(label) == light
    assert page.locator(".searchable .scroll").evaluate("box => box.scrollHeight <= box.clientHeight")
