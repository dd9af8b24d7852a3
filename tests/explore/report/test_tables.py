"""The tables, and the pick's confusion matrix and structure."""

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait
from sklearn.metrics import confusion_matrix

from bnc_hw.explore.report import model_figures
from tests.explore.report.pages import COLUMNS, LABELS, LAPTOP, PHONE, TEST_ROWS
from tests.explore.sweeps.samples import LABEL


def columns_read(model):
    variables = {variable for table in model.tables for variable in table.variables}
    return {COLUMNS[model.encoding.variables[variable].column] for variable in variables}


@pytest.mark.parametrize(("form", "names"), [("ferns", "thead th"), ("tan", ".name")])
def test_a_laptop_shows_every_class_and_every_column_that_the_pick_reads(page, form, names):
    page.open(form, LAPTOP)
    X, y = TEST_ROWS
    assert page.each("#confusion tbody th") == LABELS
    counts = confusion_matrix(y, page.model.predict(X), labels=LABELS)
    assert page.each("#confusion tbody td", "Number(e.textContent)") == counts.ravel().tolist()
    assert set(page.each(f"#structure {names}")) - {LABEL} == columns_read(page.model)
    assert len(columns_read(page.model)) > 30
    assert not any(page.each(".scroll", "e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"))
    assert not any(page.each(".more", "e.checkVisibility()"))


def test_a_grid_that_is_too_large_keeps_its_columns_and_says_what_it_leaves_out(page, monkeypatch):
    monkeypatch.setattr(model_figures, "MAX_CLASSES", 5)
    monkeypatch.setattr(model_figures, "MAX_CELLS", 4 * len(COLUMNS))
    page.open()
    assert set(page.each("#structure thead th")) == columns_read(page.model)
    assert "The 15 rows with the fewest tests are left out" in page.find("body").text
    assert "5 classes with the most errors are shown, and 14 are left out" in page.find("body").text


def test_row_names_stay_in_view_and_leave_room_for_the_figures(page):
    page.open("comparison", PHONE)
    page.run("document.querySelector('details').open = true")
    before = page.each("tbody th", "box.left")
    page.run("for (const view of document.querySelectorAll('.scroll')) view.scrollLeft = 10000")
    assert all(page.each(".scroll:has(table)", "e.scrollLeft"))
    assert page.each("tbody th", "box.left") == pytest.approx(before, abs=1)
    assert max(page.each("tbody th", "box.right")) < PHONE / 2


def test_whatever_is_out_of_view_has_a_sign_and_can_be_scrolled_to(page):
    page.open(width=PHONE)
    overflowing = page.each(".scroll", "e.checkVisibility() && e.scrollWidth > e.clientWidth")
    assert page.each(".more", "e.checkVisibility()") == overflowing
    hidden = sum(
        page.each("#structure thead th", "box.right > e.closest('.scroll').getBoundingClientRect().right + 1")
    )
    back, forward = (page.find(f".scroller:has(#structure) button:nth-child({n})") for n in (1, 2))
    assert (back.text, forward.text) == ("", f"{hidden} more columns →")
    forward.click()
    page.run("")
    assert back.text.endswith("more columns")
    assert int(forward.text.split()[0]) < hidden

    view = page.find(".scroll:has(#structure)")
    scrolled = view.get_property("scrollLeft")
    page.press(Keys.TAB + Keys.RIGHT)
    WebDriverWait(page.browser, 20, poll_frequency=0.05).until(
        lambda _: view.get_property("scrollLeft") > scrolled
    )
