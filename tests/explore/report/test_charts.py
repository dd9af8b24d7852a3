"""The charts' geometry."""

from itertools import pairwise

import numpy as np
import pytest

from bnc_hw.explore.report.charts import accuracy_chart
from tests.explore.report.pages import LAPTOP, PHONE


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_each_chart_places_every_point_and_marks_the_front(page, width):
    page.open(width=width)
    points = page.document["points"]
    for key in ("area", "table_bits", "latency_cycles"):
        places = page.places(key)
        x, y = np.array([places[point["id"]] for point in points]).T
        assert np.corrcoef(x, [np.log(point[key]) for point in points])[0, 1] > 0.9999
        assert np.corrcoef(y, [point["validation_accuracy"] for point in points])[0, 1] < -0.9999
        marked = page.each(f"#chart-{key} .front", "e.dataset.id")
        assert sorted(marked) == sorted(point["id"] for point in points if point["pareto"])


@pytest.mark.parametrize("largest", [1_100, 2_500, 6_500, 500_000, 10**8])
def test_an_axis_has_labels_that_stay_apart_on_a_phone(page, largest):
    def spread(document):
        for point, area in zip(document["points"], np.geomspace(1000, largest, 9), strict=True):
            point["area"] = round(area)

    page.open(width=PHONE, edit=spread)
    labels = [span for span in page.each("#chart-area .x-tick", "box.width && [box.left, box.right]") if span]
    assert len(labels) >= 3
    assert all(left[1] + 3 < right[0] for left, right in pairwise(labels))


@pytest.mark.parametrize("latencies", [(13, 13), (13, 17), (21, 29), (10, 40), (9, 5000)])
def test_an_axis_can_be_read_however_short(wide_sweep, latencies):
    points = [{**wide_sweep.pick, "id": str(cycles), "latency_cycles": cycles} for cycles in latencies]
    chart = accuracy_chart(points, None, "latency_cycles", "")
    assert 3 <= len({tick.label for tick in chart.x_ticks}) <= 12


def test_accuracy_has_no_tick_above_100_percent(wide_sweep):
    chart = accuracy_chart([{**wide_sweep.pick, "validation_accuracy": 1.0}], None, "area", "")
    assert chart.y_ticks[-1].label == "100%"
