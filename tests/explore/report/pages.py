"""The report in each of its forms, from edited copies of one sweep, and a browser to read it in."""

import numpy as np
import pandas as pd
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

from bnc_hw.explore.report import render_report
from bnc_hw.explore.sweeps.comparison import compare
from tests.explore.sweeps import samples

PHONE, LAPTOP = 390, 1366
FORMS = ("ferns", "tan", "failed", "no pick", "comparison")
COLUMNS = [*samples.COLUMNS, *(f"bearing_vibration_band_{n}" for n in range(31))]
LABELS = sorted([*samples.LABELS, *(f"outer race fault, stage {n}" for n in range(16))])
DATA_NAME = f"{samples.SCRIPT}.csv"
REASON = f"train: {samples.SCRIPT} {{0}}\n" + "/a_long_path_without_spaces" * 12
AXES = {
    "lanes": [1, 2],
    "structure": ["ferns", "chow-liu"],
    "ferns": {"tables": [1, 3], "table_inputs": 4, "shared_tables": False, "bits": 1},
    "chow-liu": {"bins": 2, "bits": 2},
}


def wide_table(n_rows, seed):
    """19 classes and 35 columns."""
    centres = np.random.default_rng(0).uniform(4, 12, (len(LABELS), len(COLUMNS)))
    rng = np.random.default_rng(seed)
    y = rng.integers(len(LABELS), size=n_rows)
    X = np.clip(np.rint(rng.normal(centres[y], 2.5)), 0, 15).astype(int)
    return pd.DataFrame(X, columns=COLUMNS), pd.Series(np.array(LABELS)[y], name=samples.LABEL)


TEST_ROWS = wide_table(300, seed=2)


def document_of(result, form):
    document = {**result.document, "data_name": DATA_NAME}
    points = document["points"] = [dict(point) for point in result.points]
    structure = "chow-liu" if form == "tan" else "ferns"
    pick = max((p for p in points if p["structure"] == structure), key=lambda p: p["validation_accuracy"])
    document["pick"] = pick["id"]
    pick["pareto"] = True
    others = [point for point in points if point is not pick]
    if form == "no pick":
        document["pick"] = None
        for point in points:
            point |= {"pareto": False, "status": "too large", "reason": "it does not fit 10 LUTs"}
    if form in ("failed", "no pick"):
        others[0] |= {"pareto": False, "status": "failed", "reason": REASON}
        others[1] |= dict.fromkeys(set(pick) - {"id", "structure", "arch"})  # it has no model
        others[1] |= {"pareto": False, "status": "timed out", "reason": "train: no answer in 1,800 s"}
    if form == "comparison":
        document["baselines"] = [
            {"id": f"{family}-{n}", "family": family, "parameter_bits": 150 * 4**n, "operations": cost * 3**n}
            | dict.fromkeys(("validation_accuracy", "accuracy"), 1 - 0.5**n)
            for family, cost in (("mlp", 10), ("cnn", 40))
            for n in range(1, 6)
        ]
        document["comparison"] = compare(points, document["baselines"])
    return document


class Page:
    """`document` is that of the report which is open."""

    def __init__(self, browser, result, bounds, folder):
        self.browser, self.result, self._bounds, self._folder = browser, result, bounds, folder

    def open(self, form="ferns", width=LAPTOP, theme="light", edit=lambda document: None):
        self.document = document_of(self.result, form)
        edit(self.document)
        self.model = self.result.core(self.document["pick"]).model if self.document["pick"] else None
        layout, (X, y) = self.result.core().model.layout, TEST_ROWS
        text = render_report(
            self.document, self.model, layout.codes(X), layout.class_indices(y), self._bounds
        )
        self.load(text, width, theme)

    def load(self, text, width=LAPTOP, theme="light"):
        """Each page gets a file of its own, with none of the sweep's beside it."""
        path = self._folder / f"{len(list(self._folder.iterdir()))}.html"
        path.write_text(text, encoding="utf-8")
        screen = {"width": width, "height": 768, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.browser.get(path.as_uri())
        self.point_at(0, 0)
        self.run("")

    def run(self, script):
        """Runs it, and waits for the events and the frame that follow."""
        wait = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.browser.execute_async_script(f"{script}; {wait}")

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="e.textContent"):
        """`expression` knows the element `e`, and its `box` on the screen."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            f".map(e => {{ const box = e.getBoundingClientRect(); return {expression} }})",
            selector,
        )

    def places(self, chart):
        """Scrolls to the chart, and gives the centre of each point's mark."""
        self.run(f"document.getElementById('chart-{chart}').scrollIntoView({{block: 'center'}})")
        centre = "[e.dataset.id, [box.x + box.width / 2, box.y + box.height / 2]]"
        return dict(self.each(f"#chart-{chart} .mark", centre))

    def point_at(self, x, y, *, press=False, kind="mouse"):
        actions = ActionBuilder(self.browser, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(round(x), round(y))
        if press:
            actions.pointer_action.pointer_down().pointer_up()
        actions.perform()

    def press(self, key):
        ActionChains(self.browser).send_keys(key).perform()
        self.run("")

    @property
    def tip(self):
        """The tooltip's lines; none if it is closed."""
        return self.each("#tip", "e.checkVisibility() ? e.textContent : ''")[0].splitlines()
