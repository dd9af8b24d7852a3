"""What each step reports, gathered once for both readers: lines for people, and keys for programs."""

import json
from typing import Any


class Report(dict[str, Any]):
    """A result's JSON keys, as a dictionary. `str` gives the lines that the command prints."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, str]] = []

    def add(self, heading: str, text: str, /, **values: Any) -> None:
        self.lines.append((heading, text))
        self.update(values)

    def add_accuracy(self, heading: str, key: str, accuracy: float) -> None:
        self.add(heading, f"{accuracy:.2%}", **{key: accuracy})

    def lead_with(self, *headings: str) -> None:
        """Move these lines to the top, with a blank line between them and the details."""
        leading = [line for heading in headings for line in self.lines if line[0] == heading]
        self.lines = [*leading, ("", ""), *(line for line in self.lines if line[0] not in headings)]

    def __str__(self) -> str:
        width = max(len(heading) for heading, _ in self.lines) + 2
        indent = "\n" + " " * width
        lines = (heading.ljust(width) + text.replace("\n", indent) for heading, text in self.lines)
        return "\n".join(line.rstrip() for line in lines)

    def print(self, as_json: bool) -> None:
        print(json.dumps(self) if as_json else self, flush=True)
