"""One headless Chromium with its network switched off, and one sweep, for all tests of the report."""

import json
import os
import shutil

import pytest
from selenium import webdriver

from bnc_hw import sweep
from tests.explore.report.pages import AXES, TEST_ROWS, Page, wide_table
from tests.explore.sweeps.conftest import run_steps_here

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1400,950 --hide-scrollbars"
)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "install Chromium and its driver (Debian: chromium, chromium-driver)"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in [*QUIET.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        yield browser


@pytest.fixture(scope="session")
def wide_sweep(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        run_steps_here(patch)
        folder = tmp_path_factory.mktemp("wide")
        return sweep(*wide_table(600, seed=1), folder, test=TEST_ROWS, axes=AXES, synth=False)


@pytest.fixture
def page(browser, wide_sweep, tmp_path):
    (step,) = (wide_sweep.folder / "steps").glob("bounds-*.json")
    bounds = {"structure": "chow-liu", "bins": 8, **json.loads(step.read_text(encoding="utf-8"))["outcome"]}
    yield Page(browser, wide_sweep, bounds, tmp_path)
    assert browser.get_log("browser") == []  # no script failed, and nothing was fetched
