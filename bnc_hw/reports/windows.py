"""The report's lines on a stream model's front end."""

from bnc_hw.model import Model
from bnc_hw.model.describe_windows import describe_framing, describe_size, describe_statistics
from bnc_hw.reports import Report

_SHOWN = 8


def report_windows(report: Report, model: Model) -> None:
    if (windows := model.windows) is None:
        return
    framing, statistics = windows.framing, describe_statistics(windows)
    report.add("channels", ", ".join(model.layout.names), channels=model.layout.names)
    report.add("windows", describe_framing(framing), window=framing.window, hop=framing.hop)
    lines = [
        f"{describe_size(windows)}. With the most weight:",
        *(f"  {text}" for text in statistics[:_SHOWN]),
    ]
    report.add("features", "\n".join(lines), window_statistics=statistics)
