"""What the tests of a core's folder share."""

import subprocess

import numpy as np

from bnc_hw.model import CategoryColumn, Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable

STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror", "-Wconversion", "-Wshadow")
RV32I = ("riscv64-unknown-elf-gcc", "-march=rv32i", "-mabi=ilp32", "-ffreestanding", "-std=c99")
AWKWARD_NAMES = (
    "input",
    "x.1",
    "x_1",
    "X 1",
    "温度",
    "*/",
    "/* synthesis translate_off */",
    "<script>",
    "=1+1",
    'say "hi"',
    "it's",
    "ends in \\",
    "??/",
    "a|b",
    "a\\|b",
    "two\nlines",
    "`code` *bold* _slanted_ ~~gone~~",
    "[link](http://example.com)",
    "&amp;",
    "{{ 7 * 7 }}",
    "%s%n",
    "é1",
    " padded ",
    "",
)


def run(*command, cwd, check=True, **options):
    """The exit code and all output. A missing program raises, so its test fails."""
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300, **options
    )
    assert done.returncode == 0 or not check, done.stdout
    return done


def run_icarus(folder, *files, standard="-g2005"):
    run("iverilog", standard, "-o", "bench.vvp", *files, cwd=folder)
    return run("vvp", "bench.vvp", cwd=folder, check=False)


def model_of(columns, classes=(0, 1)):
    """A model that reads its first column alone, for tests in which only the layout matters."""
    encoding = Encoding(Layout(tuple(columns), tuple(classes)), (Variable(0, (1, 2), (0, 1, 2)),))
    entries = np.random.default_rng(0).integers(8, size=(3, len(classes)))
    table = Table((0,), range(len(classes)), entries)
    return QuantizedNetwork(encoding, np.zeros(len(classes), int), (table,), bits=3, unit=0.5)


def awkward_model():
    columns = [NumericColumn(name=name) for name in AWKWARD_NAMES]
    return model_of([*columns, CategoryColumn(name="# <b>kind", categories=AWKWARD_NAMES)], AWKWARD_NAMES)
