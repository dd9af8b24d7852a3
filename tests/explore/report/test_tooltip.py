"""The charts' tooltip, by mouse, touch and keyboard."""

import pytest
from selenium.webdriver import Keys

from tests.explore.report.pages import LAPTOP, PHONE, REASON


def test_hovering_gives_every_figure_that_an_axis_plots(page):
    page.open("comparison", edit=lambda document: document["points"][0].update(area=54_321))
    point = page.document["points"][0]
    assert not page.tip
    page.point_at(*page.places("area")[point["id"]])
    assert page.tip[0] == point["id"]
    for figure in (
        "area ~54,321",
        f"validation accuracy {point['validation_accuracy']:.2%}",
        f"error {1 - point['accuracy']:.2%}",
        f"~{point['luts']:,} LUTs",
        f"{point['table_bits']:,} table bits",
        f"latency {point['latency_cycles']:,} cycles",
        f"{point['parameter_bits']:,} parameter bits, {point['operations']:,} operations",
    ):
        assert figure in "\n".join(page.tip)
    assert page.each("#chart-latency_cycles .lit", "e.dataset.id") == [point["id"]]
    page.point_at(5, 5)
    assert not page.tip
    page.point_at(*page.places("operations")["mlp-5"])
    assert page.tip[0] == "mlp-5"


def test_hovering_among_overlapping_marks_shows_the_nearest(page):
    def crowd(document):
        for point, area in zip(document["points"], [100, *range(1000, 1140, 20), 10_000], strict=True):
            point |= {"area": area, "validation_accuracy": 0.9}

    page.open(edit=crowd)
    places = page.places("area")
    first, second = (places[point["id"]][0] for point in page.document["points"][1:3])
    assert second - first < 5  # each mark's centre is under a neighbour
    for point_id, place in places.items():
        page.point_at(*place)
        assert page.tip[0] == point_id


@pytest.mark.parametrize(("kind", "width"), [("mouse", LAPTOP), ("touch", PHONE)])
def test_clicks_and_taps_step_through_the_points_in_one_place(page, kind, width):
    page.open(width=width)
    places = page.places("table_bits")  # a model's three cores have the same bits and accuracy
    x, y = places[page.document["pick"]]
    seen = set()
    for _ in range(3):
        page.point_at(x, y + 8, press=True, kind=kind)
        seen.add(page.tip[0])
        assert "of 3 points here" in page.tip[-1]
    assert seen == {point_id for point_id, place in places.items() if place == pytest.approx([x, y], abs=1)}
    page.point_at(5, 5, press=True, kind=kind)
    assert not page.tip


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_the_keys_reach_every_point_and_the_tooltip_hides_neither_itself_nor_its_mark(page, width):
    page.open("failed", width)
    page.press(Keys.TAB)
    assert page.tip[0] == page.document["pick"]
    tips = {}
    for key in [Keys.HOME, *[Keys.RIGHT] * 7]:
        page.press(key)
        tips[page.tip[0]] = page.tip
        (tip,), (mark,) = (page.each(selector, "box.toJSON()") for selector in ("#tip", ".mark:focus"))
        assert 0 <= tip["left"] < tip["right"] <= width and 0 <= tip["top"] < tip["bottom"] <= 769
        beside = tip["left"] > mark["right"] - 3 or tip["right"] < mark["left"] + 3
        assert beside or tip["top"] > mark["bottom"] - 3 or tip["bottom"] < mark["top"] + 3
    assert set(tips) == {point["id"] for point in page.document["points"] if point["area"]}
    (failed,) = (point["id"] for point in page.document["points"] if point["status"] == "failed")
    assert f"failed: {REASON.splitlines()[0]} …" in tips[failed]


@pytest.mark.parametrize("leave", ["escape", "scroll", "blur"])
def test_a_tooltip_opened_with_tab_closes(page, leave):
    page.open()
    page.press(Keys.TAB)
    assert page.tip
    if leave == "escape":
        page.press(Keys.ESCAPE)
    else:
        page.run({"scroll": "scrollBy(0, 2000)", "blur": "document.activeElement.blur()"}[leave])
    assert not page.tip
