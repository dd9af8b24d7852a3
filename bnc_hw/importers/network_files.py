"""Bayesian network files, read by pgmpy. Its readers miss some of what Hugin and GeNIe write; we add that."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from bnc_hw.data.files.sheets import open_text
from bnc_hw.errors import InputError, import_extra
from bnc_hw.model import limits


def read_network(path: Path) -> Any:
    """A checked pgmpy network from a file, which may be compressed."""
    suffix = next((suffix for suffix in map(str.lower, path.suffixes[:-3:-1]) if suffix in _READERS), None)
    if suffix is None:
        raise InputError(
            f"{path} is not named as a network file, whose name ends in one of {', '.join(_READERS)}"
        )
    readwrite = import_extra("pgmpy.readwrite", extra="pgmpy")
    try:
        with open_text(path) as file:
            text = file.read(limits.NETWORK_FILE.most + 1)
        limits.NETWORK_FILE.check_reached(len(text), "it")
        return checked_network(_READERS[suffix](readwrite, text.strip()).get_model())
    except Exception as error:  # pgmpy's parsers fail on a damaged file in many ways
        reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"cannot read {path} as a Bayesian network: {' '.join(reason.split())}") from error


def checked_network(network: Any) -> Any:
    models = import_extra("pgmpy.models", extra="pgmpy")
    if not isinstance(network, models.DiscreteBayesianNetwork):
        raise InputError(f"cannot import a {type(network).__name__}, only pgmpy's DiscreteBayesianNetwork")
    if not network.nodes:
        raise InputError("the network has no nodes")
    try:
        network.check_model()
    except ValueError as error:
        raise InputError(f"the network is incomplete or inconsistent: {error}") from error
    return network


def _bif(readwrite: Any, text: str) -> Any:
    if text.startswith("<"):  # Weka saves XMLBIF under this name
        return _xmlbif(readwrite, text)
    if re.search(r"[{;]\s*default\s", text):
        raise InputError("pgmpy cannot read `default` rows: write out every row of each table")
    # pgmpy finds the end of a block only where "\n" follows the brace at once.
    return readwrite.BIFReader(string="".join(f"{line.rstrip()}\n" for line in text.splitlines()))


def _xmlbif(readwrite: Any, text: str) -> Any:
    return readwrite.XMLBIFReader(string=text)


def _net(readwrite: Any, text: str) -> Any:
    """pgmpy stops at the % comments in Hugin's tables, and splits a state's name at a space or a comma."""

    def hidden(match: re.Match[str]) -> str:
        return "" if match[1] is None else f'"{quote(match[1], safe="")}"'

    reader = readwrite.NETReader(string=re.sub(r'"([^"]*)"|%.*', hidden, text))
    reader.variable_states = {
        node: [unquote(state) for state in states] for node, states in reader.variable_states.items()
    }
    return reader


def _xdsl(readwrite: Any, text: str) -> Any:
    """pgmpy skips every node that is no <cpt> without a word, and with it that node's evidence."""
    root = ElementTree.fromstring(text)
    for node in root.iterfind("nodes/*"):
        if node.tag == "deterministic":
            states = [state.get("id") for state in node.iterfind("state")]
            results = node.findtext("resultingstates", "").split()
            table = ElementTree.SubElement(node, "probabilities")
            table.text = " ".join(str(int(state == result)) for result in results for state in states)
            node.tag = "cpt"
        if node.tag != "cpt":
            raise InputError(
                f"node {node.get('id')!r} is of the kind <{node.tag}>: "
                "make it a general chance node, or delete it"
            )
        for part in node:
            part.text = part.text and " ".join(part.text.split())
    return readwrite.XDSLReader(string=ElementTree.tostring(root, encoding="unicode"))


_READERS = {".bif": _bif, ".xmlbif": _xmlbif, ".xml": _xmlbif, ".net": _net, ".xdsl": _xdsl}
