"""The Verilog that the proofs accept: the subset that we write, which every tool reads alike.

The proofs see what Yosys makes of a text. A simulator or another synthesizer can make something else of a
directive, a pragma, a delay, a race or an x. So whatever is not listed here is refused. Yosys checks the rest
of the syntax.
"""

import re
from collections.abc import Collection, Iterator
from typing import NoReturn

from bnc_hw.rtl.bus.adapters import ADAPTERS
from bnc_hw.rtl.keywords import VERILOG_KEYWORDS
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.time_limit import check_time

_CLOCKS = {"aclk", *(adapter.clock for adapter in ADAPTERS.values())}
_OPERATORS = {*"+-*&|^~!<>?:,", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "+:", "$signed"}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_IN_CONSTANTS = (*_OPERATORS, *"(){}")
# They choose cells and name interfaces, and leave the behaviour as it is.
_ATTRIBUTES = {
    *("keep", "preserve", "no_rw_check", "X_INTERFACE_INFO", "X_INTERFACE_PARAMETER"),
    *("rom_block", "rom_style", "romstyle", "syn_romstyle", "ram_style", "ramstyle", "syn_ramstyle"),
}

_NAME = re.compile(r"[A-Za-z_][\w$]*|\\[\w.$]+", re.ASCII)
_NUMBER = re.compile(r"\d{1,9}|[1-9]\d*'s?(?:b[01_]+|d[\d_]+|h[\da-fA-F_]+)", re.ASCII)
_STRING = re.compile(r'"[\w .,:]*"', re.ASCII)
_WAIVER = r"/\*\sverilator\slint_(?:save|restore|(?:off|on)\s\w+)\s\*/"
# A token is as long as any tool would take it to be, so that an unknown one is never read as two known ones.
_TOKEN = re.compile(
    rf"""(?P<waiver>{_WAIVER}|`ifdef[ ]BNC_HW_WAIVE_\w+\s+{_WAIVER}\s+`endif\b)
    |(?P<comment>//[^\r\n]*|/\*.*?\*/)
    |\d[\w.]*(?:'[\w?]*)?|[`$]?\w[\w$]*|\\\S+|"[^"\n]*"
    |\(\*|\*\)|[=!]=[=?]?|<<<?|>>>?|[<>]=|&&&?|\|\||\*\*|\+\+|--|\+:|\r(?!\n)|\S""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# Any other comment is prose. That includes a first line such as "synthesis: a serial core", which has the
# core's name, and a vendor's name with no directive after it.
_PRAGMA = re.compile(
    r"""/[/*][\s/*]*(?![\w$]+:\ (?:a|the)\ )(?:
    verilator|(?:synthesis|synopsys|synplify|pragma|rtl_synthesis)(?![a-z])
    |(?:altera|xilinx|lattice|exemplar|cadence|ambit)(?:_|\s+(?:\w+_|synthesis|attribute|template|keep|preserve))
    |(?:\w+\s+)?(?:translate|synthesis)[_\s]o(?:ff|n)\b|(?:\w+\s+)?(?:full|parallel)_case\b)""",
    re.VERBOSE | re.IGNORECASE,
)
# The first release's one module came from Yosys's writer, which lists the ports without their directions. It
# has these too. The proofs take an x for any value, and rest on no power-up value.
_FIRST_RELEASE_ATTRIBUTES = {"init", "full_case"}  # the second is on `?:`, where it means nothing
_UNDEFINED = re.compile(r"[1-9]\d*'[bdh][\da-fx]+", re.ASCII)
_REMEDY = (
    "Keep to wires, `assign`, and `<=` under `always @(posedge aclk)`, or write the file again with "
    "`bnc-hw generate`"
)
_KINDS = {"`": "the directive", "$": "the system task", "#": "the delay or parameter"}

_Names = dict[str, set[str]]  # a module's names, each with the keywords that declare it


def check_subset(verilog: str, file_name: str) -> None:
    """Raises `ProofFailed` at the first thing that is outside the subset."""
    _Reader(verilog, file_name).read()


class _Reader:
    def __init__(self, verilog: str, file_name: str) -> None:
        self._verilog, self._file_name, self._position = verilog, file_name, 0
        self._tokens = self._scan()
        self._token = next(self._tokens)
        self._modules: dict[str, _Names] = {}
        self._regs_on_ports: list[tuple[str, str, str, int]] = []  # the module, port, reg and position
        # Of the module that is being read:
        self._names: _Names = {}
        self._filled: set[tuple[str, int]] = set()
        self._is_first_release = False

    def _scan(self) -> Iterator[str]:
        for match in _TOKEN.finditer(self._verilog):
            self._position = match.start()
            if match.lastgroup is None:
                yield match[0]
            elif match.lastgroup == "comment" and _PRAGMA.match(match[0]):
                self._refuse(f"the pragma comment {match[0][:60]!r}", "Reword or delete it")
        yield ""

    def _refuse(self, what: str = "", remedy: str = _REMEDY) -> NoReturn:
        if not what and self._token:
            what = f"{_KINDS.get(self._token[0], 'this use of')} {self._token[:60]!r}"
        line = self._verilog.count("\n", 0, self._position) + 1
        raise ProofFailed(
            f"{self._file_name}, line {line}: {what or 'an unfinished module'} is outside the Verilog that "
            f"all tools are known to read alike. {remedy}"
        )

    def _next(self) -> str:
        token, self._token = self._token, next(self._tokens, "")
        return token

    def _skips(self, *tokens: str) -> bool:
        return self._token in tokens and bool(self._next())

    def _expect(self, *tokens: str) -> None:
        if not self._skips(*tokens):
            self._refuse()

    def _take(self, pattern: re.Pattern[str]) -> str:
        if not pattern.fullmatch(self._token) or self._token in VERILOG_KEYWORDS:
            self._refuse()
        return self._next()

    def read(self) -> None:
        while self._token:
            self._expect("module")
            self._names, self._filled = {}, set()
            self._modules[self._take(_NAME)] = self._names
            self._ports()
            while not self._skips("endmodule"):
                self._item()
        for module, port, reg, position in self._regs_on_ports:  # a module may follow its instance
            if "output" in self._modules.get(module, {}).get(port, ()):
                self._position = position
                self._refuse(f"the reg {reg!r} on an instance's output", "Declare it as a wire")

    def _ports(self) -> None:
        self._expect("(")
        keywords: set[str] = set()
        self._is_first_release = False
        while not self._skips(")"):
            self._attributes()
            if self._token in ("input", "output"):
                keywords = self._type()
            self._declare(keywords)
            self._skips(",")
        self._expect(";")
        self._is_first_release = not keywords

    def _item(self) -> None:
        check_time()
        self._attributes()
        if self._token in ("input", "output", "wire", "reg", "localparam"):
            keywords = self._type()
            self._declare(keywords)
            while self._skips(","):
                self._declare(keywords)
            self._expect(";")
        elif self._skips("assign"):
            self._assignment()
            while self._skips(","):
                self._assignment()
            self._expect(";")
        elif self._skips("always"):
            self._always()
        elif self._skips("initial"):
            self._memory_contents()
        else:
            self._instance()

    def _assignment(self) -> None:
        for target in self._expression({"="}):
            if "reg" in self._names[target]:
                self._refuse(f"`assign` to the reg {target!r}", "Declare it as a wire")
        self._expression({",", ";"}, keeps_end=True)

    def _attributes(self) -> None:
        while self._skips("(*"):
            while not self._skips("*)"):
                is_old = self._is_first_release and self._skips(*_FIRST_RELEASE_ATTRIBUTES)
                if not (is_old or self._skips(*_ATTRIBUTES)):
                    self._refuse(f"the attribute {self._token!r}")
                if self._skips("="):
                    self._take(_UNDEFINED if is_old else _STRING if self._token[:1] == '"' else _NUMBER)
                self._skips(",")

    def _type(self) -> set[str]:
        keywords = {self._next()}
        if self._token in ("wire", "reg"):
            keywords.add(self._next())
        self._skips("signed")
        self._range()
        return keywords

    def _range(self) -> None:
        if self._skips("["):
            self._expression({"]"})

    def _declare(self, keywords: set[str]) -> None:
        self._names.setdefault(self._take(_NAME), set()).update(keywords)
        self._range()
        if self._skips("="):
            if keywords == {"wire"}:
                self._expression({",", ";"}, keeps_end=True)
            else:
                self._take(_NUMBER)  # a power-up value, or a constant

    def _expression(self, ends: Collection[str], keeps_end: bool = False) -> list[str]:
        """Operators, numbers without x or z, and declared names, up to one of `ends` outside all brackets.

        Returns the names that are not in an index: on the left of an assignment, its targets.
        """
        names = []
        closing: list[str] = []
        while closing or self._token not in ends:
            token = self._token
            if token in _BRACKETS:
                closing.append(_BRACKETS[token])
            elif closing and token == closing[-1]:
                closing.pop()
            elif token == "=" and "<=" in ends:
                self._refuse("a blocking assignment in a clocked block")
            elif token in self._names:
                if "]" not in closing:
                    names.append(token)
            elif not (token in _OPERATORS or _NUMBER.fullmatch(token)):
                if _NAME.fullmatch(token) and token not in VERILOG_KEYWORDS:
                    self._refuse(f"the undeclared name {token!r}")
                self._refuse()
            self._next()
            if self._is_first_release and token in ("?", ":"):
                self._attributes()
                if _UNDEFINED.fullmatch(self._token):
                    self._next()
        if not keeps_end:
            self._next()
        return names

    def _always(self) -> None:
        """Which edges there are is left to `one_clock`."""
        self._expect("@")
        if not (self._skips("(") and self._skips("posedge", "negedge")):
            self._refuse("an `always` block without a clock edge")
        self._clock()
        while self._skips("or"):
            self._expect("posedge", "negedge")
            self._take(_NAME)
        self._expect(")")
        self._statement()

    def _clock(self) -> None:
        """Yosys sees through a wire that copies the clock. In a simulator, the copy races with the data."""
        is_input = "input" in self._names.get(self._token, ())
        if not (is_input and self._skips(*_CLOCKS)) or self._token not in (")", "or"):
            self._refuse("a clock other than the module's clock input")

    def _statement(self) -> None:
        while self._skips("if"):
            self._expect("(")
            self._expression({")"})
            self._statement()
            if not self._skips("else"):
                return
        if self._skips("begin"):
            while not self._skips("end"):
                self._statement()
        else:
            for target in self._expression({"<="}):
                if "reg" not in self._names[target]:
                    self._refuse(f"`<=` to the wire {target!r}", "Declare it as a reg")
            self._expression({";"})

    def _memory_contents(self) -> None:
        """Constants, and one for each word, since `initial` blocks run in any order."""
        if not self._skips("begin"):
            self._refuse("an `initial` statement that fills no memory")
        while not self._skips("end"):
            memory = self._take(_NAME)
            if not (self._skips("[") and self._token.isdecimal()):
                self._refuse("an `initial` statement that fills no memory")
            word = memory, int(self._take(_NUMBER))
            if word in self._filled:
                self._refuse(f"a second initial value for {memory}[{word[1]}]")
            self._filled.add(word)
            self._expect("]")
            self._expect("=")
            while not self._skips(";"):
                if not self._skips(*_IN_CONSTANTS):
                    self._take(_NUMBER)

    def _instance(self) -> None:
        module = self._take(_NAME)
        self._take(_NAME)
        self._expect("(")
        while not self._skips(")"):
            self._expect(".")
            port = self._take(_NAME)
            self._expect("(")
            if port in _CLOCKS:
                self._clock()
            for name in self._expression({")"}):
                if "reg" in self._names[name]:
                    self._regs_on_ports.append((module, port, name, self._position))
            self._skips(",")
        self._expect(";")
