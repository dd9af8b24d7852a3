"""From a sweep's results to the text of its report."""

import base64
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from bnc_hw.explore.baselines import family_of
from bnc_hw.explore.report import model_figures, wording
from bnc_hw.explore.report.charts import accuracy_chart, error_chart
from bnc_hw.model import QuantizedNetwork
from bnc_hw.stages.events.model import Events


def render_report(
    document: Mapping[str, Any],
    model: QuantizedNetwork | None,
    codes: NDArray[np.integer],
    targets: NDArray[np.integer],
    bounds: Mapping[str, Any] | None,
) -> str:
    """`document` is what sweep.json holds, `model` is the pick's, and the rows are the test rows."""
    points, pick = wording.by_area(document["points"]), document["pick"]
    view: dict[str, Any] = {
        "sweep": document,
        "title": wording.title(document),
        "rows": f"{model.layout.framing.result_name}s" if model else "rows",
        "points": points,
        "table": wording.points_table(points, pick),
        "front": [point for point in points if point["pareto"]],
        "pick": next((point for point in points if point["id"] == pick), None),
        "measured": document.get("evaluations", {}).get(pick),
        "charts": _accuracy_charts(document),
        "comparison": _comparison(document) if document["comparison"] else None,
        "bounds": bounds,
        "bounds_picture": base64.b64encode((bounds or {}).get("svg", "").encode()).decode(),
    }
    if model is not None:
        view["confusion"] = None if Events.of(model) else model_figures.confusion(model, codes, targets)
        model = model.from_tables  # which reads a stream's features, or the tests of sliding tables
        reads_tests = view["pick"]["table_inputs"] is not None
        view["reads"] = model_figures.fern_reads(model) if reads_tests else None
        view["tree"] = None if reads_tests else model_figures.tree(model)
        view["column_count"] = len(model.layout.columns)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = "{:.2%}".format
    templates.globals |= {"figure": wording.figure, "family_names": wording.FAMILY_NAMES}
    return templates.get_template("report.html").render(view)


def _accuracy_charts(document: Mapping[str, Any]) -> dict[str, Any]:
    points = [point for point in document["points"] if point["area"] is not None]
    titles = {
        "area": f"area, in LUTs (a block RAM counts as {document['bram_luts']})",
        "table_bits": "memory, in table bits",
        "latency_cycles": "latency, in cycles",
    }
    return {key: accuracy_chart(points, document["pick"], key, titles[key]) for key in titles if points}


def _comparison(document: Mapping[str, Any]) -> dict[str, Any]:
    models = {
        point["model"]: point for point in document["points"][::-1] if not point["searched"]
    }  # one each
    records = [each for each in (*models.values(), *document["baselines"]) if each["accuracy"] is not None]
    rows = document["rows"]["test"]
    return {
        "charts": [error_chart(records, key, title, rows) for key, title in wording.RESOURCE_NAMES.items()],
        "families": list(dict.fromkeys(map(family_of, records))),
        "table": wording.comparison_table(document["comparison"]),
    }
