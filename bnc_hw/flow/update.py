"""`update`: a new model for a reloadable core, in a folder with the very same Verilog."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bnc_hw.core import Core
from bnc_hw.data.labelled import labelled_rows
from bnc_hw.errors import BncWarning, InputError, flag
from bnc_hw.explore.budget.capacity_search import fit_capacity
from bnc_hw.export.facts import area_of, stored_facts
from bnc_hw.export.folder import check_folder
from bnc_hw.export.operating_point import reasons_of
from bnc_hw.flow.accuracy import report_folds, report_overlap, report_test
from bnc_hw.flow.options import CompileOptions
from bnc_hw.flow.rows import read
from bnc_hw.flow.streams import read_stream
from bnc_hw.folders import carrying_edits, claim
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.learn.windows.allowance import Allowance
from bnc_hw.model import Layout, Network, QuantizedNetwork, load
from bnc_hw.model.decision import Decision
from bnc_hw.operating_point import POINT_OPTIONS
from bnc_hw.reports import Report
from bnc_hw.reports.accuracy import report_on_rows, trained_split, with_trained_group
from bnc_hw.reports.hardware import report_core, report_simulation
from bnc_hw.reports.model import report_model, report_widths
from bnc_hw.reports.operating_point import report_operating_point
from bnc_hw.tools.simulation import stimulus
from bnc_hw.tools.simulation.simulate import simulate

logger = logging.getLogger(__name__)

MADE_UP_ROWS = 500  # check a given model that comes without test rows
_LEADING_LINES = ("hardware accuracy", "accuracy", "earlier model", "measured on", "image", "simulation")


class _UpdateOptions(CompileOptions):
    """`core` has the options of the core that exists."""

    @property
    def searching(self) -> bool:
        return True

    def allowance(self, layout: Layout) -> Allowance:
        return Allowance.of_capacity(layout, self.core["capacity"])


def update(core: str | Path, source: Any, output: str | Path, *, test: Any = None, **options: Any) -> Report:
    """Give the reloadable core in the folder `core` a new model, as `bnc-hw update` does.

    `source` is labelled rows as `compile` takes them, or a quantized model or its file. The keywords are the
    command's flags. The result has the keys of `--json`.
    """
    earlier, folder = Core.open(core), Path(output)
    if not earlier.spec.reloadable:
        raise InputError(f"the core in {core} holds one model for good: build one with --reloadable")
    options = {name: value for name, value in options.items() if value is not None}
    model = _given_model(source)
    given = _checked(options, earlier, trains=model is None)

    with claim(folder):
        check_folder(folder, earlier.spec.name)
        report = Report()
        if model is None:
            updated = _trained(report, earlier, source, test, given)
        else:
            updated = _taken(report, earlier, model, test, given)
        report.add("image", f"{folder / earlier.spec.name}.bin, {len(updated.image):,} bytes")
        report["model_hash"] = updated.model.hash
        # The Verilog is the same, and so is its area.
        area = area_of(stored_facts(Path(core), earlier.model, earlier.verilog))
        with carrying_edits(Path(core), folder, [earlier.spec.name + suffix for suffix in (".v", ".xdc")]):
            updated.write(folder, facts={**area, **report})
    report.add("written", str(folder))
    report.lead_with(*_LEADING_LINES)
    return report


def _given_model(source: Any) -> Any:
    """None if the source is rows."""
    if isinstance(source, Network | QuantizedNetwork):
        return source
    sources = source if isinstance(source, list) else [source]
    models = [path for path in sources if isinstance(path, str | Path) and Path(path).suffix == ".json"]
    if models and len(sources) > 1:
        raise InputError(
            f"{models[0]} is a model, and there are other sources: give one model, or data alone"
        )
    return load(models[0]) if models else None


def _checked(options: Mapping[str, Any], earlier: Core, *, trains: bool) -> CompileOptions:
    inherited = _inherited(earlier.model, options) if trains else {}
    given = _UpdateOptions.of({**inherited, **options, "layout": earlier.model.layout})
    taken = {*given.reading, *given.simulation}
    if trains:
        taken |= {*given.training, *POINT_OPTIONS, "confidence", "seed", "groups", "ordered"} - {"holdout"}
    if idle := [name for name in options if name not in taken]:
        reason = "the core is built" if trains else "the model is trained, and the core built"
        raise InputError(f"{flag(idle[0], options[idle[0]])} cannot apply, as {reason}: leave it out")
    # A stream's default tables would tie the search's hands.
    asked = {name: value for name, value in given.training.items() if name in inherited | dict(options)}
    return replace(given, training=asked, core=earlier.spec.options)


def _inherited(earlier: QuantizedNetwork, options: Mapping[str, Any]) -> dict[str, Any]:
    """What the earlier model was asked for, so that new rows do not silently drop it."""
    split, training = trained_split(earlier), earlier.provenance.get("training")
    found = {"class_weight": training.get("class_weight") if isinstance(training, dict) else None}
    if not {"group", "groups", "ordered"} & set(options):
        found |= {"group": split.get("group"), "ordered": split.get("ordered")}
    if not set(POINT_OPTIONS) & set(options):
        reasons, decision = reasons_of(earlier), earlier.decision
        found["reject_for_accuracy"] = decision.for_accuracy
        if "false_alarms" in reasons and decision.normal is not None:
            found |= {
                "normal": earlier.classes[decision.normal],
                "max_false_alarms": reasons["false_alarms"]["allowed"],
            }
        found["confidence"] = next((each["confidence"] for each in reasons.values()), None)
    found = {name: value for name, value in found.items() if value not in (None, False) or name == "normal"}
    if new := [name for name in found if name not in options]:
        logger.info("As for the earlier model: %s", ", ".join(f"{flag(name)} {found[name]}" for name in new))
    return found


def _trained(report: Report, earlier: Core, data: Any, test: Any, given: CompileOptions) -> Core:
    is_stream = given.framing is not None
    rows = (read_stream if is_stream else read)(data, test, given)
    of_rows: dict[str, Any] = {
        "layout": rows.layout,
        "class_weight": given.training.get("class_weight"),
        "groups": rows.splitter,
    }
    training = TrainingRows.of(rows.training.X, rows.training.y, seed=given.seed, **of_rows)
    pick = fit_capacity(earlier.spec, training, given.training, given.point)
    report.add(
        "search", f"{len(pick.tried)} models tried; the pick is {pick.description}", tried=list(pick.tried)
    )
    report["validation_accuracy"] = pick.validation_accuracy
    report.update(seed=given.seed, training_data_hash=rows.data_hash)
    core = _updated(report, earlier, pick.model)

    simulated = core.simulate(rows.test.X, **given.simulation)
    if rows.folds:
        report_folds(report, rows, core.model, given)
    else:
        report_overlap(report, rows, core.model)
        report_test(report, rows, None, core.model, simulated.class_indices)
        _report_earlier(report, earlier.model, rows.test)
    report_simulation(report, simulated, is_stream=is_stream)
    return core


def _taken(report: Report, earlier: Core, model: QuantizedNetwork, test: Any, given: CompileOptions) -> Core:
    core = _updated(report, earlier, model)
    is_stream = model.windows is not None
    if test is None:
        if given.reading:
            raise InputError(f"{flag(next(iter(given.reading)))} is for reading --test: give that too")
        codes = stimulus.made_up_samples(core.spec, MADE_UP_ROWS, np.random.default_rng(0))
        report_simulation(
            report, simulate(core.spec, core.verilog, codes, **given.simulation), is_stream=is_stream
        )
        report.add("measured on", "made-up rows alone. Give --test for an accuracy")
        return core
    rows = labelled_rows(test, model.layout, **with_trained_group(model, given.reading))
    simulated = core.simulate(rows.X, **given.simulation)
    report_on_rows(report, "hardware accuracy", model, rows, "as given", decisions=simulated.class_indices)
    _report_earlier(report, earlier.model, rows)
    report_simulation(report, simulated, is_stream=is_stream)
    return core


def _updated(report: Report, earlier: Core, model: QuantizedNetwork) -> Core:
    core = earlier.updated(model)
    if earlier.model.decision != Decision() and model.decision == Decision():
        message = "the earlier model has a decision rule, and the new one has none: it answers every sample"
        warnings.warn(message, BncWarning, stacklevel=2)
    report_model(report, model)
    report_widths(report, model)
    report_operating_point(report, model)
    report_core(report, core)
    return core


def _report_earlier(report: Report, model: QuantizedNetwork, rows: Any) -> None:
    accuracy = model.accuracy(rows.X, rows.y)
    report.add(
        "earlier model", f"{accuracy:.2%} on the same rows, which it may have seen", earlier_accuracy=accuracy
    )
