"""Network files as their editors write them, and what a damaged one is told."""

import subprocess
import sys

import numpy as np
import pytest

from bnc_hw import BncWarning, InputError, from_pgmpy
from bnc_hw.importers.network_files import read_network

BIF = """network plant {
}
variable pump {
  type discrete [ 2 ] { off, on };
}
variable flow {
  type discrete [ 3 ] { low, mid, high };
}
probability ( pump ) {
  table 0.25, 0.75;
}
probability ( flow | pump ) {
  (off) 0.7, 0.2, 0.1;
  (on) 0.1, 0.3, 0.6;
}
"""
XMLBIF = """<?xml version="1.0" encoding="US-ASCII"?>
<BIF VERSION="0.3"><NETWORK>
<VARIABLE><NAME>pump</NAME><OUTCOME>off</OUTCOME><OUTCOME>on</OUTCOME><PROPERTY>a note</PROPERTY></VARIABLE>
<VARIABLE><NAME>flow</NAME><OUTCOME>low</OUTCOME><OUTCOME>mid</OUTCOME><OUTCOME> high </OUTCOME></VARIABLE>
<DEFINITION><FOR>pump</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>flow</FOR><GIVEN>pump</GIVEN><TABLE>.7 .2 .1 <!-- off --> .1 .3 .6</TABLE></DEFINITION>
</NETWORK></BIF>"""
NET = """net { HR_Desc = "a node x { with data = (1); }"; }
discrete node pump { label = "100% duty"; states = ("off" "on"); }
node flow { states = ("low" "mid" "high"); }
potential (pump) { data = ( 0.25 0.75 ); experience = ( 4 ); }
potential (flow | pump) {
  data = (( 0.7 0.2 0.1 )     % pump=off
          ( 0.1 0.3 0.6 ));   % pump=on
}
"""
XDSL = """<smile id="n"><nodes>
<cpt id="pump"><state id="off"/><state id="on"/><probabilities>0.25
  0.75 </probabilities></cpt>
<cpt id="flow"><state id="low"/><state id="mid"/><state id="high"/>
  <parents>pump</parents><probabilities>0.7 0.2 0.1 0.1 0.3 0.6</probabilities></cpt>
</nodes></smile>"""
JAVA_BAYES = """network "variable speed" { property "url = http://x; (1) 2" ; }
variable "pump" { type discrete[2] { "off" "on" }; property position = (10, 20) ; } // 2 values
variable "flow" { type discrete[3] { "low" "mid" "high" }; }
probability ( "pump" ) { table 0.25 0.75 ; }
probability ( "flow" "pump" ) { /* low */ table 0.7 0.1 0.2 0.3 0.1 0.6 ; }"""
ROWS = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]

SAME_NETWORK = {
    "plain.bif": BIF,
    "windows.BIF": "\ufeff" + BIF.replace("\n", " \r\n"),
    "default-root.bif": BIF.replace("table", "default"),
    "default-row.bif": BIF.replace("(on)", "default"),
    "letter-case.bif": BIF.replace("flow | pump", "Flow | PUMP"),
    "no-semicolons.bif": BIF.replace("0.1;", "0.1").replace("0.6;", "0.6"),
    "java-bayes.bif": JAVA_BAYES,
    "weka.bif": XMLBIF,
    "pyagrum.bifxml": XMLBIF,
    "hugin.net": NET,
    "genie.xdsl": XDSL,
}


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAME_NETWORK)
def test_every_dialect_gives_the_same_network(saved, name):
    nodes = read_network(saved(name, SAME_NETWORK[name]))
    assert {name: (node.states, node.parents, node.table.tolist()) for name, node in nodes.items()} == {
        "pump": (("off", "on"), (), [0.25, 0.75]),
        "flow": (("low", "mid", "high"), ("pump",), ROWS),
    }


@pytest.mark.parametrize(
    "states",
    [
        ("(0,5]", "(5,9]"),
        ("(-Inf, 1e+03)", "[1e+03, Inf)"),
        ("[0_5)", "[5_9)"),
        ("<5", ">=5"),
        ('"a, b"', '"(c)"'),
        ("property damage", "table 1"),
        ('12"', '14"'),
        ("0", "1"),
    ],
    ids=" ".join,
)
def test_the_names_of_states(saved, states):
    first, second = states
    declarations = "".join(f"variable {n} {{ type discrete [2] {{ {first}, {second} }}; }}\n" for n in "Tt")
    text = f"""{declarations} variable y {{ type discrete [2] {{ no, yes }}; }}
        probability (T) {{ table 0.5, 0.5; }}
        probability (t | T) {{ ({second}) 0.4, 0.6; ({first}) 0.5, 0.5; }}
        probability (y | t, T) {{ ({second}, {first}) 0.2, 0.8; default 0.9, 0.1; }}"""
    network = from_pgmpy(saved("n.bif", text), "y")
    first, second = (state.strip('"') for state in states)
    assert network.layout.names == ["T", "t"]
    posteriors = network.predict_proba([[first, second], [second, first]])
    assert posteriors == pytest.approx(np.array([[0.2, 0.8], [0.9, 0.1]]))


def test_a_url_in_a_property_is_no_comment(saved):
    text = BIF.replace("network plant {", "network plant { property url = http://example.org/a; }", 1)
    text = text.replace("; }\n}\nvariable", "; } variable", 1)
    assert "org/a; } variable" in text
    assert read_network(saved("n.bif", text)).keys() == read_network(saved("m.bif", BIF)).keys()


def test_hugin_counts_are_normalized(saved):
    with pytest.warns(BncWarning, match="rows of 'flow' do not sum to 1"):
        nodes = read_network(saved("n.net", NET.replace("0.7 0.2 0.1", "70 20 10")))
    assert nodes["flow"].table == pytest.approx(np.array(ROWS))


@pytest.mark.filterwarnings("ignore:the states of 'pump' are named")
@pytest.mark.parametrize(
    ("declaration", "states"),
    [
        ('("" ""); subtype = interval; state_values = (0 5 infinity)', ("0<=x<5", "5<=x<infinity")),
        ('("" ""); subtype = number; state_values = (1 2.5)', ("1", "2.5")),
        ("([0;1.5[ [1.5;3] )", ("[0;1.5[", "[1.5;3]")),
        ('("" ""); subtype = boolean', ("false", "true")),
        ('("very low" "5%, or more"); subtype = number; state_values = (1 2)', ("very low", "5%, or more")),
    ],
)
def test_hugin_states(saved, declaration, states):
    assert read_network(saved("n.net", NET.replace('("off" "on")', declaration)))["pump"].states == states


def test_a_deterministic_genie_node(saved):
    node = """<deterministic id="lamp"><state id="lit"/><state id="dark"/>
        <parents>pump</parents><resultingstates>dark lit</resultingstates></deterministic></nodes>"""
    assert read_network(saved("n.xdsl", XDSL.replace("</nodes>", node)))["lamp"].table.tolist() == [
        [0, 1],
        [1, 0],
    ]


def test_xdsl_has_genies_order_of_parents_and_pyagrums_files_are_refused(saved):
    node = """<cpt id="lamp"><state id="lit"/><state id="dark"/><parents>pump flow</parents>
        <probabilities>1 0  1 0  1 0  0 1  0 1  0 1</probabilities></cpt></nodes>
        <extensions><genie app="aGrUM 3.3.1"/></extensions>"""
    with pytest.raises(InputError, match=r"pyAgrum wrote this XDSL.*bifxml"):
        read_network(saved("n.xdsl", XDSL.replace("</nodes>", node)))
    dynamic = '</nodes><dynamic numslices="5"><cpt id="pump" order="1"/></dynamic>'
    with pytest.raises(InputError, match=r"dynamic network.*Unroll"):
        read_network(saved("n.xdsl", XDSL.replace("</nodes>", dynamic)))
    nodes = read_network(saved("n.xdsl", XDSL.replace("</nodes>", node.replace("aGrUM 3.3.1", "GeNIe 4"))))
    assert nodes["lamp"].table[..., 0].tolist() == [[1, 1, 1], [0, 0, 0]]


def test_another_encoding_matters_only_in_names(saved):
    assert list(read_network(saved("n.bif", "// Düse\n" + BIF, "cp1252"))) == ["pump", "flow"]
    with pytest.raises(InputError, match=r"name 'D.*se' is not in UTF-8: save"):
        read_network(saved("n.bif", BIF.replace("pump", "Düse"), "cp1252"))
    with pytest.raises(InputError, match="saved as UTF-8"):
        read_network(saved("n.bif", BIF, "utf-16"))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("plain.bif", "(on)", "(up)", "line 14: node 'pump' has no state 'up'"),
        ("plain.bif", "(on)", "(off)", r"line 12: the table of 'flow' has no numbers for \(on\)"),
        ("plain.bif", "0.3, 0.6", "0.9", "line 14: this row of 'flow' has 2 numbers, and needs 3"),
        ("plain.bif", "0.3", "O.3", "line 14: .* holds 'O.3'"),
        ("plain.bif", "0.3", "0.5", "of 'flow' given pump=on are 0.1, 0.5, 0.6"),
        ("plain.bif", "0.1, 0.3, 0.6", "NaN, NaN, NaN", "given pump=on are nan"),
        ("plain.bif", "0.25, 0.75", "-1, 2", "of 'pump' are -1.0, 2.0"),
        ("plain.bif", "| pump", "| valve", "line 12: .* node 'valve', which is not declared"),
        ("plain.bif", "mid", "low", "'flow' has more than one state named 'low'"),
        ("plain.bif", "( pump ) {\n  table", "( pump | flow ) { default", "form a cycle"),
        ("hugin.net", "potential (pump) { data = ( 0.25 0.75 );", "{", "no table for the node 'pump'"),
        ("hugin.net", "data = ( 0.25 0.75 )", "model_data = ( Binomial (1, 0.75) )", "'pump' has no `data`"),
        ("hugin.net", "discrete node", "continuous node", "'pump' is of the kind `continuous`"),
        ("pyagrum.bifxml", "</NAME>", "", "XML is damaged: mismatched tag: line 3"),
        ("genie.xdsl", "cpt", "noisymax", "'pump' is of the kind <noisymax>"),
    ],
)
def test_a_damaged_file_names_the_line_node_or_state(saved, name, old, new, message):
    with pytest.raises(InputError, match=f"cannot read .*{message}"):
        read_network(saved(name, SAME_NETWORK[name].replace(old, new)))


def test_files_need_no_pgmpy(saved):
    program = "import sys, bnc_hw; sys.modules['pgmpy'] = None; bnc_hw.from_pgmpy(sys.argv[1], 'flow')"
    subprocess.run([sys.executable, "-c", program, saved("n.bif", BIF)], check=True)
