"""A sweep's figures as text, the same in the terminal and in the report."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from bnc_hw.learn.registry import LEARNERS

Record = Mapping[str, Any]

MAX_REASON_LENGTH = 120  # in a tooltip; the table of all points has the whole text
FAMILY_NAMES = {kind.family(): kind.TITLE or kind.family() for kind in LEARNERS}
FAMILY_NAMES |= {"mlp": "MLP", "cnn": "CNN"}
RESOURCE_NAMES = {"parameter_bits": "parameter bits", "operations": "operations"}
_COLUMNS = {
    "validation_accuracy": "validation",
    "accuracy": "test",
    "events_found": "found",
    "false_events_per_hour": "false/h",
    "event_delay_s": "delay (s)",
    "area": "area",
    "luts": "LUTs",
    "ffs": "FFs",
    "brams": "BRAMs",
    "fmax_mhz": "MHz",
    "latency_cycles": "latency",
    "interval_cycles": "interval",
    "source": "source",
}
_EVENT_COLUMNS = ("events_found", "false_events_per_hour", "event_delay_s")


def figure(record: Record, key: str) -> str:
    """An estimate starts with a tilde."""
    value = record.get(key)
    if value is None:
        return "-"
    if key.endswith("accuracy") or key == "events_found":
        return f"{value:.2%}"
    if key in _EVENT_COLUMNS:
        return f"{round(value, 2):,g}"
    if isinstance(value, str):
        return value
    estimated = record.get("source") == "estimated" and key in ("area", "luts", "ffs", "brams")
    return f"~{value:,}" if estimated else f"{value:,}"


def title(document: Mapping[str, Any]) -> str:
    """Arrays have no name, nor has the data of the first release's sweeps. Then the label stands in."""
    subject = document.get("data_name") or document["label"]
    text = f"against area on {document['device']}"
    return f"{subject}: accuracy {text}" if subject else f"Accuracy {text}"


def by_area(points: Sequence[Record]) -> list[Record]:
    return sorted(points, key=lambda point: (point["area"] is None, point["area"]))


def verdict(point: Record, pick: str | None) -> str:
    if point["status"] != "ok":
        return str(point["status"])
    return "pick" if point["id"] == pick else "front" if point["pareto"] else ""


def points_table(points: Sequence[Record], pick: str | None) -> list[list[str]]:
    """The headings, then a row for each point."""
    known = {key for key in _COLUMNS if any(point.get(key) is not None for point in points)}
    optional = ("fmax_mhz", "accuracy") if "false_events_per_hour" in known else ("fmax_mhz", *_EVENT_COLUMNS)
    keys = [key for key in _COLUMNS if key in known or key not in optional]
    rows = [[point["id"], *(figure(point, key) for key in keys), verdict(point, pick)] for point in points]
    return [["point", *(_COLUMNS[key] for key in keys), ""], *rows]


def comparison_table(comparison: Sequence[Record]) -> list[list[str]]:
    """The headings, then for each limit the test error of each family's best, and whose is lowest."""
    families = [family for family in FAMILY_NAMES if family in comparison[0]["best"]]
    table = [["test error within", *(FAMILY_NAMES[family] for family in families), "lowest"]]
    for row in comparison:
        errors = {family: 1 - row["best"][family]["accuracy"] for family in families if row["best"][family]}
        cells = [f"{errors[family]:.2%}" if family in errors else "-" for family in families]
        lowest = " and ".join(FAMILY_NAMES[f] for f, error in errors.items() if error == min(errors.values()))
        table.append([f"{row['limit']:,} {RESOURCE_NAMES[row['resource']]}", *cells, lowest])
    return table


def details(record: Record) -> str:
    """A mark's tooltip: its id, then every figure that any chart plots."""
    lines = ["{id}", "validation accuracy {validation_accuracy}", "test accuracy {accuracy}"]
    if record["accuracy"] is not None:
        lines[-1] += f" (error {1 - record['accuracy']:.2%})"
    if record.get("area") is not None:
        lines += [
            "area {area} ({source})",
            "{luts} LUTs, {ffs} flip-flops, {brams} block RAMs",
            "latency {latency_cycles} cycles, interval {interval_cycles}"
            + (", {fmax_mhz} MHz" if record["fmax_mhz"] else ""),
            "{parameters} parameters in {table_bits} table bits",
        ]
    lines.append("{parameter_bits} parameter bits, {operations} operations")
    if record.get("samples"):
        lines.append("{mismatches} mismatches in {samples} simulated results")
    if record.get("status", "ok") != "ok":
        lines.append("{status}: {reason}")
    texts = {key: figure(record, key) for key in record}
    texts["reason"] = textwrap.shorten(record.get("reason") or "", MAX_REASON_LENGTH, placeholder=" …")
    return "\n".join(lines).format_map(texts)
