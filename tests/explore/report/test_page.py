"""The report as a whole, in each of its forms."""

import json
from pathlib import Path

import numpy as np
import pytest

from bnc_hw.explore.report import render_report
from tests.explore.report.pages import DATA_NAME, FORMS, LAPTOP, PHONE, REASON
from tests.explore.sweeps.samples import LABEL

FIRST_RELEASE = Path(__file__).parents[2] / "fixtures/format_1/sweep/sweep.json"
TEXT = "text, p, th, dt, .legend span, .chart span, .tree b"


def test_the_sweeps_own_file_is_whole(page):
    page.load((page.result.folder / "report.html").read_text(encoding="utf-8"))
    assert page.result.pick["id"] in page.find("#pick").text
    assert "only estimated" in page.find("#pick").text
    assert page.each("#bounds", "e.naturalWidth")[0] > 0


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_readable_and_keeps_the_users_text_as_text(page, form, width):
    page.open(form, width)
    page.run("document.querySelector('details').open = true")
    assert page.each("html", "e.scrollWidth") == [width]
    drawn_size = "parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)"
    assert min(page.each(TEXT, drawn_size)) >= 12
    assert all(shown >= 1 for shown in page.each("#bounds", "box.width / e.naturalWidth"))
    assert page.browser.title == page.find("h1").text == f"{DATA_NAME}: accuracy against area on xc7"
    assert page.each("#label") == [LABEL]
    assert len(page.each("script, img:not(#bounds)")) == 1


def test_a_sweep_of_the_first_release_has_no_name_and_still_gives_a_report(page):
    document = json.loads(FIRST_RELEASE.read_text(encoding="utf-8")) | {"pick": None}
    page.load(render_report(document, None, None, None, None))
    assert page.browser.title == f"{document['label']}: accuracy against area on {document['device']}"
    page.load(render_report(document | {"label": None}, None, None, None, None))
    assert page.browser.title == f"Accuracy against area on {document['device']}"


def test_a_sweep_with_no_pick_gives_the_reasons(page):
    page.open("no pick", PHONE)
    assert "There is no pick" in page.find("#pick").text
    assert REASON in page.each(".reason")
    assert page.each(".reason", "e.checkVisibility() && e.scrollWidth <= box.width + 1") == [True] * 9
    assert max(page.each(".reason", "box.right")) <= PHONE


def test_a_sweep_in_which_nothing_was_trained_has_no_charts(page):
    def keep_the_untrained(document):
        document["points"] = [point for point in document["points"] if point["area"] is None]

    page.open("no pick", edit=keep_the_untrained)
    assert page.each(".chart") == []
    assert page.find(".reason").text == "train: no answer in 1,800 s"


def luminance(colour):
    """As WCAG 2 defines it, of a colour such as rgb(1, 2, 3)."""
    channels = np.array(colour.removeprefix("rgb(").removesuffix(")").split(","), dtype=float) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_marks_and_text_have_the_contrast_that_wcag_asks_for(page, theme):
    page.open("comparison", theme=theme)
    background = luminance(page.each("html", "getComputedStyle(e).backgroundColor")[0])
    assert (background < 0.05) == (theme == "dark")

    def least_contrast(selector, style):
        colours = set(page.each(selector, f"getComputedStyle(e).{style}"))
        pairs = [(luminance(colour) + 0.05, background + 0.05) for colour in colours]
        return min(max(pair) / min(pair) for pair in pairs)

    assert least_contrast(".shape", "stroke") >= 3
    assert set(page.each(".mark, .shape", "getComputedStyle(e).opacity")) == {"1"}
    assert least_contrast(TEXT, "color") >= 4.5
    assert least_contrast("text", "fill") >= 4.5
