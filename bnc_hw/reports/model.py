"""The report's lines on a model: how it was trained or searched for, and its widths."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from bnc_hw.data.names import listed
from bnc_hw.model import Model, QuantizedNetwork
from bnc_hw.operating_point.point import score_meaning
from bnc_hw.reports import Report
from bnc_hw.reports.stages import report_input

if TYPE_CHECKING:
    from bnc_hw.explore import BudgetResult
    from bnc_hw.explore.budget.forecast import SearchForecast

_REASONS = (
    "max_loss", "confidence", "bound", "note", "validation_rows", "loss_bound", "lost_rows", "certified",
    "picks",
)  # fmt: skip
_SETTING_WORDS = {"stiffness": "smoothness penalty", "steps": "training updates"}  # keys keep their names
_REASONS_AT_TIMES = ("validation_groups", "holds_for_groups", "weighted_loss", "won_rows")


def report_model(report: Report, model: Model) -> None:
    """What was trained, with which settings, and how large it is."""
    layout = model.layout
    classes = f"{len(layout.classes):,} classes: {listed(layout.classes)}"
    name = "none" if layout.label is None else repr(layout.label)
    report.add("label", f"{name}, {classes}", label=layout.label, classes=list(layout.classes))
    if path := model.provenance.get("path"):
        report.add("path", str(path), path=path)
    report_input(report, model)
    facts = {key: model.provenance[key] for key in ("structure", "objective") if key in model.provenance}
    if facts:
        report.add("model", ", ".join(facts.values()), **facts)
    if settings := model.provenance.get("hyperparameters"):
        text = ", ".join(
            f"{_SETTING_WORDS.get(name, name.replace('_', ' '))} {value}" for name, value in settings.items()
        )
        if settings.get("steps") == 0 and facts.get("objective") != "likelihood":
            text += " (the plain counts: training did no better)"
        report.add("settings", text, hyperparameters=settings)
    size = f"{len(model.tables):,} tables, {model.parameters:,} parameters"
    report.add("size", size, tables=len(model.tables), parameters=model.parameters)


def report_search(report: Report, result: "BudgetResult") -> None:
    report.add("search", f"{len(result.tried)} models tried; the pick is {result.description}")
    text, keywords = f"{result.validation_accuracy:.2%}", result.core.model.provenance["training"]
    if "confidence" in keywords:
        text += f", which is {score_meaning(keywords)}"
    report.add("validation accuracy", text, validation_accuracy=result.validation_accuracy)
    report["accuracy_bound"] = result.accuracy_bound
    if result.accuracy_bound is not None:
        text = f"{result.accuracy_bound:.2%} at the given confidence, from rows that the search never saw"
        report.add("accuracy bound", text)
    report.update(estimated_luts=result.estimated_luts, tried=list(result.tried))


def report_forecast(report: Report, forecast: "SearchForecast", model: QuantizedNetwork) -> None:
    reasons = model.provenance["widths"]
    text = (
        f"an estimate: --max-luts {forecast.max_luts} may reach {forecast.validation_accuracy:.1%} "
        f"on the validation {model.layout.framing.result_name}s"
    )
    if "trained_on" not in reasons:
        text += f", where this core has {1 - reasons['error']:.1%}"
    report.add("with a budget", text, search_estimate=asdict(forecast))


def report_widths(report: Report, model: QuantizedNetwork) -> None:
    """The model's widths and, if a bound chose them, which one, and what the others would have picked."""
    split = {key: model.provenance[key] for key in ("int_bits", "frac_bits") if key in model.provenance}
    parts = " ({int_bits} integer, {frac_bits} fraction)".format(**split) if split else ""
    text = f"{_bits(model.bits)} each{parts}, {model.table_bits:,} in all"
    if float_tables := model.provenance.get("float_tables"):
        widths = [int(top).bit_length() for table in model.tables for top in table.entries.max(axis=0)]
        text = (
            f"up to {_bits(model.bits)}{parts}, {sum(widths) / len(widths):.1f} on average\n"
            f"fine-tuned at those widths, in {len(model.tables):,} of {float_tables:,} tables"
        )
    report.add("entries", text, bits=model.bits, **split, table_bits=model.table_bits)
    exact = max(model.max_exact_sums).bit_length()
    text = f"{_bits(exact)}, exact"
    if model.max_sum.bit_length() < exact:
        text = f"{_bits(model.max_sum.bit_length())}, saturating (exact sums take {exact})"
    if model.max_score != model.max_sum:
        text += f" at one position, and {_bits(model.max_score.bit_length())} over all"
    report.add("sums", text, sum_bits=model.sum_bits)

    if reasons := model.provenance.get("widths"):
        promise = _promise(reasons, f"{model.layout.framing.result_name}s")
        report.add("chosen by", promise, **{key: reasons[key] for key in _REASONS})
        shown = {reasons["bound"], "measured"} if reasons["note"] else {reasons["bound"]}
        others = [name for name in reasons["picks"] if name not in shown]
        if others:
            report.add(
                "other bounds", "\n".join(_other_pick(name, reasons["picks"][name]) for name in others)
            )
        report.update({key: reasons[key] for key in _REASONS_AT_TIMES if key in reasons})


def _promise(reasons: Mapping[str, Any], rows: str) -> str:
    rise, level = f"{100 * max(reasons['loss_bound'], 0):.2f} points", f"{100 * reasons['confidence']:g}%"
    claim = {
        "measured": f"the measured bound: at {level} confidence, the error rises by at most {rise}",
        "probabilistic": f"the probabilistic bound, an estimate: at the {level} level, a rise of {rise}",
        "worst": f"the worst-case bound: on the validation {rows}, the error rises by at most {rise}",
    }[reasons["bound"]]
    if is_estimate := reasons["bound"] == "measured" and reasons.get("holds_for_groups") is False:
        claim = f"the measured loss, an estimate and no bound: the error rises by at most {rise}"
    lost = f"{reasons['lost_rows']:,} of {reasons['validation_rows']:,} validation {rows}"
    lines = [claim, f"the budget is {100 * reasons['max_loss']:.2f} points; {lost} went from right to wrong"]
    if "won_rows" in reasons:
        lines[-1] += f", and {reasons['won_rows']:,} from wrong to right"
    if "weighted_loss" in reasons:
        lines.append(f"the weighted error rose by {100 * max(reasons['weighted_loss'], 0):.2f} points")
    if is_estimate:
        lines.append(f"a bound takes more groups or blocks of {rows} than {reasons['validation_groups']:,}")
    if reasons["note"]:
        lines.append(f"there are too few validation {rows} for the measured bound")
        lines[-1] += ", so the model was trained on them too" if "trained_on" in reasons else ""
    return "\n".join(lines)


def _other_pick(name: str, pick: Mapping[str, Any] | None) -> str:
    if pick is None:
        return f"{name}: no width meets the budget"
    sums = "exact sums" if pick["sum_bits"] is None else f"sums of {pick['sum_bits']}"
    return f"{name}: entries of {_bits(pick['bits'])}, {sums}"


def _bits(count: int) -> str:
    return "1 bit" if count == 1 else f"{count} bits"
