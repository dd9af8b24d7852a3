"""The tables, and the pick's confusion matrix and structure."""

import re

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


@pytest.mark.parametrize("table", ["structure", "front"])
def test_the_buttons_scroll_by_whole_columns_to_either_end_and_keep_the_focus(page, table):
    page.open(width=PHONE)
    for number, end in ((2, "the end"), (1, "the start")):
        button = page.find(f".scroller:has(#{table}) button:nth-child({number})")
        seen = set()
        for _ in range(12):
            button.send_keys(Keys.ENTER)
            page.run("")
            corner, *boxes = page.each(f"#{table} thead tr > *", "[box.left, box.right]")
            assert min(abs(left - corner[1]) for left, _ in boxes) < 1.5
            seen.add(round(boxes[0][0]))
            if button.text == end:
                break
        assert button.text == end and len(seen) > 1
        assert page.browser.switch_to.active_element == button


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_the_headings_of_a_long_table_stay_in_view(page, width):
    page.open(width=width)
    page.run("document.querySelectorAll('#confusion tbody tr')[5].scrollIntoView()")
    on_top = "e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))"
    assert page.each("#confusion thead th", on_top)[0]
    page.run("scrollTo(0, 0)")
    assert page.each("#confusion thead", "box.top") == page.each("#confusion", "box.top")


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_every_table_prints_whole(page, width):
    page.open("failed", width)
    # This listener comes after the page's own, and so sees what goes on the paper.
    facts = "[e.checkVisibility(), getComputedStyle(e.parentNode).overflowX, e.getBoundingClientRect().width]"
    tables = f"[...document.querySelectorAll('table')].map(e => {facts})"
    page.run(f"addEventListener('beforeprint', () => window.printed = {tables})")
    page.browser.print_page()
    shown, overflows, widths = zip(*page.browser.execute_script("return window.printed"), strict=True)
    assert all(shown) and set(overflows) == {"visible"} and max(widths) < 682
    assert page.each("details", "e.open") == [False]
    assert set(page.each("table", "e.style.zoom")) == {""}


def test_each_claim_says_which_accuracy_it_is_about(page):
    page.open("comparison")
    text = " ".join(" ".join(page.each("p, dt")).split())
    assert set(re.findall(r"(\w+) accura", text)) == {"test", "validation"}
