"""XMLBIF, as Weka and pyAgrum write it, and GeNIe's XDSL."""

from xml.etree.ElementTree import Element, ParseError, fromstring

from bnc_hw.errors import InputError
from bnc_hw.importers.nodes import Nodes, States, parse_node


def read_xml(text: str) -> tuple[States, Nodes]:
    try:
        root = fromstring(text.strip())
    except ParseError as error:
        raise InputError(f"its XML is damaged: {error}") from error
    if (network := root.find("NETWORK")) is not None:
        return _xmlbif(network)
    if (nodes := root.find("nodes")) is not None:
        _refuse_pyagrums_order(root)
        if root.find("dynamic/*") is not None:
            raise InputError(
                "it is a dynamic network, whose tables for later time steps would be lost. "
                "Unroll it in GeNIe, and import that"
            )
        return _xdsl(nodes)
    raise InputError(f"<{root.tag}> holds neither XMLBIF's <NETWORK> nor XDSL's <nodes>")


def _texts(element: Element, tag: str) -> list[str]:
    return [(each.text or "").strip() for each in element.iterfind(tag)]


def _xmlbif(network: Element) -> tuple[States, Nodes]:
    states = {
        variable.findtext("NAME", "").strip(): _texts(variable, "OUTCOME")
        for variable in network.iterfind("VARIABLE")
    }
    nodes = {}
    for definition in network.iterfind("DEFINITION"):
        name = definition.findtext("FOR", "").strip()
        nodes[name] = parse_node(name, _texts(definition, "GIVEN"), states, definition.findtext("TABLE", ""))
    return states, nodes


def _refuse_pyagrums_order(root: Element) -> None:
    """In GeNIe's tables the last parent changes fastest. In those of pyAgrum 3.3 the first one does."""
    from_pyagrum = any(each.get("app", "").startswith("aGrUM") for each in root.iterfind("extensions/genie"))
    if from_pyagrum and any(len(parents.split()) > 1 for parents in _texts(root, "nodes/*/parents")):
        raise InputError(
            "pyAgrum wrote this XDSL file, and may have ordered its tables differently from GeNIe. Nodes "
            "with several parents would then be wrong: save the network as .bifxml, and import that"
        )


def _xdsl(elements: Element) -> tuple[States, Nodes]:
    states = {
        element.get("id", ""): [state.get("id", "") for state in element.iterfind("state")]
        for element in elements
    }
    nodes = {}
    for element in elements:
        name = element.get("id", "")
        if element.tag == "cpt":
            numbers = element.findtext("probabilities", "")
        elif element.tag == "deterministic":
            results = element.findtext("resultingstates", "").split()
            numbers = " ".join(str(int(state == result)) for result in results for state in states[name])
        else:
            raise InputError(
                f"node {name!r} is of the kind <{element.tag}>: make it a general chance node, or delete it"
            )
        nodes[name] = parse_node(name, element.findtext("parents", "").split(), states, numbers)
    return states, nodes
