"""A model's operating point in words, and as a picture of the trade-off that it was chosen from."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bnc_hw.model import QuantizedNetwork

TRADE_OFF_FILE = "trade-off.svg"

Reasons = Mapping[str, Any]

_AXES = {
    "false_alarms": ("mean recall of the other classes, on the rows not held out", "false alarms", "bias"),
    "unknown": ("", "known rows lost", "ceiling"),
    "reject": ("rows answered", "wrong answers, of those given", "least lead"),
}


def reasons_of(model: QuantizedNetwork) -> dict[str, Reasons]:
    """Why each rule has its threshold. Nothing if that was recorded for another model, or is damaged."""
    with suppress(KeyError, TypeError, ValueError):  # no checksum covers the provenance
        stored = model.provenance["operating_point"]
        found = {rule: stored[rule] for rule in _AXES if rule in stored}
        for rule, reasons in found.items():
            guarantee_lines(rule, reasons)
            _curve(reasons)
        return found if stored["model_hash"] == model.hash else {}
    return {}


def guarantee_lines(rule: str, reasons: Reasons, unit: str = "row") -> list[str]:
    """The guarantee or estimate, what it rests on, and for which rows. None of it is a user's text."""
    level, errors = f"At {100 * reasons['confidence']:g}% confidence", reasons["errors"]
    if is_estimate := reasons["holds_for_groups"] is False:
        level = "An estimate, and no guarantee"
    level += ":" if is_estimate else ","
    rows = f"{reasons['rows']:,} {'cross-validated' if reasons.get('folds') else 'held-out'}"
    if rule == "reject":
        lead = f"a lead of {reasons['threshold']:.15g} or more" if reasons["threshold"] else "no lead at all"
        if reasons["threshold"] % 1:
            lead += " (one over a later class counts a half more)"
        lines = [
            f"{level} at least {100 * (1 - reasons['allowed']):g}% of the answers are right.",
            f"That takes {lead}: of {rows} {unit}s, {reasons['gain']:.2%} got an answer, {1 - errors:.2%} of "
            "them right.",
        ]
    elif rule == "unknown":
        lines = [
            f"{level} at most {100 * reasons['allowed']:g}% of the known {unit}s are rejected as unknown.",
            f"That takes a ceiling of {reasons['threshold']:,}: of {rows} {unit}s, "
            f"{round(errors * reasons['rows']):,} were ({errors:.2%}).",
        ]
        if band := reasons.get("ceiling_band"):
            low, high = band
            lines.append(
                f"With any rounding error, that ceiling lies from {low:.2f} to {high:.2f} nats of the float "
                "network's -log p(x, class)."
            )
    else:
        thresholds = [] if reasons.get("is_monitor") else [f"a bias of {reasons['threshold']:.4g}"]
        thresholds += [f"a ceiling of {reasons['ceiling']:,}"] if "ceiling" in reasons else []
        lines = [
            f"{level} at most {100 * reasons['allowed']:g}% of the normal {unit}s raise an alarm.",
            f"That takes {' and '.join(thresholds)}: of {rows} normal {unit}s, "
            f"{round(errors * reasons['rows']):,} did ({errors:.2%}).",
        ]
        if reasons["gain"] is not None and not reasons.get("is_monitor"):
            lines.append(
                f"On the {unit}s not held out, the other classes' mean recall is {reasons['gain']:.1%}."
            )
    if reasons["holds_for_groups"]:
        lines.append(
            f"It is taken over {reasons['groups']:,} groups, recordings or blocks of rows, as the split has "
            "them, and holds for new ones of that kind."
        )
    elif is_estimate:
        if reasons.get("folds"):
            lines.append(
                f"Each of {reasons['groups']:,} groups was judged by a model that was trained without it, "
                f"in {reasons['folds']:d} folds."
            )
        lines.append("The groups or blocks are too few for a guarantee: new ones may do worse.")
    return lines


def trade_off_svg(model: QuantizedNetwork) -> str:
    """A panel for each rule of `reasons_of`."""
    from matplotlib.figure import Figure  # slow to import, and most cores have no rule
    from matplotlib.ticker import PercentFormatter

    from bnc_hw.pictures import picture_bytes

    rules = reasons_of(model)
    figure = Figure(figsize=(6.4, 3.8 * len(rules)), layout="constrained")
    for place, (rule, reasons) in enumerate(rules.items(), start=1):
        gain_name, error_name, threshold_name = _AXES[rule]
        axes = figure.add_subplot(len(rules), 1, place, ylabel=error_name)
        across, errors, limits = _curve(reasons)
        axes.plot(across, errors, "o-", markersize=3, label=f"on {reasons['rows']:,} held-out rows")
        limit_name = f"upper limit, at {100 * reasons['confidence']:g}% confidence"
        is_estimate = reasons["holds_for_groups"] is False
        axes.plot(across, limits, "--", label="with a margin (an estimate)" if is_estimate else limit_name)
        axes.axhline(reasons["allowed"], color="grey", linewidth=1, label="allowed")
        label = f"chosen: {threshold_name} {reasons['threshold']:.4g}"
        axes.plot(_across(reasons), reasons["errors"], "k*", markersize=12, label=label)
        axes.set_ylim(0, 1.15 * max(*errors, 2 * reasons["allowed"]))
        axes.set_xlabel(threshold_name if reasons["gain"] is None else gain_name)
        for axis in [axes.yaxis] if reasons["gain"] is None else [axes.xaxis, axes.yaxis]:
            axis.set_major_formatter(PercentFormatter(1))
        axes.legend(fontsize=9)
    return picture_bytes(figure, "svg").decode()


def _across(point: Reasons) -> float:
    """Without rows that show a gain, the picture has the threshold in its place."""
    return float(point["threshold" if point["gain"] is None else "gain"])


def _curve(reasons: Reasons) -> tuple[list[float], list[float], list[float]]:
    points = [(_across(each), float(each["errors"]), float(each["limit"])) for each in reasons["curve"]]
    across, errors, limits = map(list, zip(*points, strict=True))
    return across, errors, limits
