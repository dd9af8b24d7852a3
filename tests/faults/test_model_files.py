"""A cut-off, edited or newer file of ours gets one clear line, and never a traceback."""

import copy
import json
from pathlib import Path

import pytest

from bnc_hw import Core, InputError, load
from bnc_hw.data import read_layout
from bnc_hw.model.layout import digest

DAMAGE = {
    "cut off": (lambda text: text[: len(text) // 2], "is cut off"),
    "empty": (lambda text: "", "is cut off"),
    "edited": (lambda text: text.replace('"high"', '"huge"'), "edited"),
    "newer": (lambda text: text.replace('"format_version": 1', '"format_version": 4'), "upgrade"),
    "other JSON": (lambda text: "[1, 2]", "no valid format_version"),
    "endless number": (lambda text: "9" * 5000, "is not a"),
    "endless nesting": (lambda text: "[" * 100_000, "is not a"),
}
COMMANDS = {
    "model.json": [
        "predict model.json rows.csv",
        "bounds model.json rows.csv",
        "quantize model.json --bits 2 -o q.json",
        "export-bif model.json -o model.bif",
    ],
    "q.json": ["generate q.json -o out"],
    "out/model.json": ["simulate out rows.csv", "synth out"],
    "out/core.json": ["simulate out rows.csv", "synth out"],
}


def test_every_command_names_the_damage(project):
    for name, commands in COMMANDS.items():
        whole = Path(name).read_text()
        for kind, (damage, message) in DAMAGE.items():
            Path(name).write_text(damage(whole))
            before = project.files()
            for command in commands:
                line = project.refusal(command)
                assert name in line and message in line, (kind, command)
            assert project.files() == before
        Path(name).write_text(whole)


def edits(document):
    """The document with each value in turn, at any depth, replaced by one of another kind."""

    def places(value):
        keys = value if isinstance(value, dict) else range(len(value))[:1] if isinstance(value, list) else ()
        for key in keys:
            yield value, key
            yield from places(value[key])

    document = copy.deepcopy(document)
    for owner, key in list(places(document)):
        kept = owner[key]
        for value in (None, "x", -1, 10**400, 0.5, [], [[1], 2], {}):
            owner[key] = value
            yield dict(document)
        owner[key] = kept


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("model.json", lambda: load("model.json").quantize(bits=2)),
        ("q.json", lambda: Core(load("q.json")).manifest),
        ("out/core.json", lambda: Core.open("out").manifest),
        ("out/core.json", lambda: read_layout("out/core.json").hash),
    ],
    ids=["float", "quantized", "manifest", "layout"],
)
def test_a_file_that_a_script_rewrote_works_or_is_refused(project, name, use):
    """Such a script also renews the checksum, so the checks behind it must hold on their own."""
    refused = 0
    for document in edits(json.loads(Path(name).read_text())):
        if "sha256" in document:
            document["sha256"] = digest(
                {k: v for k, v in document.items() if k not in ("provenance", "sha256")}
            )
        Path(name).write_text(json.dumps(document))
        try:
            use()
        except InputError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("value", [None, "x", [1], {"bound": 1}], ids=repr)
def test_an_edited_provenance_breaks_no_command(project, value):
    """No checksum covers it, as it changes no answer."""
    for name in ("model.json", "q.json"):
        document = json.loads(Path(name).read_text())
        document["provenance"] = dict.fromkeys(document["provenance"], value)
        Path(name).write_text(json.dumps(document))
    project.run("bounds q.json rows.csv")
    project.run("generate q.json -o out")
    project.run("quantize model.json --bits 2 -o q.json")
