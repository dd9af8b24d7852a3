"""Bayesian network files. Each format's reader gives the states that a text declares, and its nodes.

The readers are our own, because the libraries refuse or alter ordinary files. pgmpy 1.1 takes no `default`
row, no interval as a state and no free text in a property. pyAgrum 3.3 takes no state such as `<5`, and
rounds probabilities to 32 bits.
"""

import re
from pathlib import Path

from pandas.io.common import get_handle

from bnc_hw.errors import InputError
from bnc_hw.importers.network_files.bif import read_bif
from bnc_hw.importers.network_files.hugin import read_net
from bnc_hw.importers.network_files.xml_formats import read_xml
from bnc_hw.importers.nodes import Nodes, check_network
from bnc_hw.model import limits

_READERS = {
    ".bif": read_bif,
    ".xmlbif": read_xml,
    ".bifxml": read_xml,
    ".xml": read_xml,
    ".net": read_net,
    ".xdsl": read_xml,
}


def read_network(path: Path) -> Nodes:
    """The checked nodes of a file, which may be compressed."""
    suffix = next((suffix for suffix in map(str.lower, path.suffixes[:-3:-1]) if suffix in _READERS), None)
    if suffix is None:
        raise InputError(
            f"{path} is not named as a network file, whose name ends in one of {', '.join(_READERS)}"
        )
    try:
        text = _read_text(path)
        reader = read_xml if text.lstrip().startswith("<") else _READERS[suffix]  # Weka's .bif is XMLBIF
        states, nodes = reader(text)
        if not states:
            raise InputError(f"it declares no node. Is it a {suffix} file, saved as UTF-8?")
        for name, its_states in states.items():
            if damaged := [each for each in (name, *its_states) if "\N{REPLACEMENT CHARACTER}" in each]:
                raise InputError(f"the name {damaged[0]!a} is not in UTF-8: save the file as UTF-8")
        check_network(states, nodes)
    except InputError as error:
        raise InputError(f"cannot read {path} as a Bayesian network: {error}") from error
    return nodes


def _read_text(path: Path) -> str:
    """Bytes that are no UTF-8 are replaced. That does no harm in a comment, and names are checked."""
    try:
        with get_handle(path, "r", encoding="utf-8-sig", errors="replace", compression="infer") as handles:
            text = handles.handle.read(limits.NETWORK_FILE.most + 1)
    except Exception as error:  # each kind of archive has its own errors
        raise InputError(str(error)) from error
    limits.NETWORK_FILE.check_reached(len(text), "it")
    return re.sub(r"\r\n?", "\n", text)
