"""Labelled ranges beside a recording, as Audacity exports them: start and end in seconds, and a label."""

import re
from pathlib import Path

import pandas as pd

from bnc_hw.data.files.delimiters import find_delimiter, split_lines
from bnc_hw.data.files.sheets import open_text
from bnc_hw.data.files.sources import bare_name
from bnc_hw.data.names import listed, tidy
from bnc_hw.errors import InputError

# Three numbers are a step of data, unless they are written just as Audacity writes a range.
_RANGE = re.compile(r"\d[\d.,]*([\t;,]) *\d[\d.,]*\1(?![-+\d.,;eE\s]*$).*|(\d+[.,]\d{6}\t){2}\d+")


def ranges_file(recording: Path) -> Path | None:
    """take1.labels.csv or take1.txt for take1.wav. Any other text in take1.txt is no concern of ours."""
    table, text = (recording.with_name(bare_name(recording) + end) for end in (".labels.csv", ".txt"))
    if table.is_file():
        return table
    if text == recording or not text.is_file():
        return None
    with open_text(text, errors="replace") as lines:
        return text if _RANGE.fullmatch(lines.readline(1000).strip("\r\n")) else None


def read_ranges(path: Path, encoding: str | None) -> pd.DataFrame:
    """The columns start, end and label, in order of time. A first row of words is a header."""
    try:
        with open_text(path, encoding) as text:
            lines = list(text)
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding or 'UTF-8'} text: name its --encoding") from error
    ranges = []
    for number, row in enumerate(split_lines(lines, find_delimiter(lines)), start=1):
        if not any(row) or row[0] == "\\":  # below a range, Audacity may give its frequencies
            continue
        if number == 1 and not re.search(r"\d", row[0]):
            continue
        try:
            start, end = (float(cell.replace(",", ".")) for cell in row[:2])
        except ValueError:
            start, end = 0, -1
        if not (0 <= start <= end and len(row) > 2 and tidy(row[2])):
            raise InputError(
                f"row {number} of {path} needs a start and an end in seconds, and a label, not {listed(row)}"
            )
        ranges.append((start, end, tidy(row[2])))
    return pd.DataFrame(sorted(ranges), columns=["start", "end", "label"])
