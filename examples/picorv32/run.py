"""A PicoRV32 classifies rows through the C driver, loads a second model, and classifies them again.

apt install iverilog gcc-riscv64-unknown-elf
pip install pythondata-cpu-picorv32
python examples/picorv32/run.py [axi-lite | wishbone]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pythondata_cpu_picorv32
from sklearn.datasets import load_iris

from bnc_hw import BayesNetClassifier, Core

HERE = Path(__file__).resolve().parent
PICORV32 = Path(pythondata_cpu_picorv32.data_location) / "picorv32.v"
COMPILE = (
    "riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -std=c99 -O2 -Wall -Wextra -pedantic -Werror "
    "-ffreestanding -nostdlib -mno-relax -Wl,--section-start=.init=0,-n,--no-warn-rwx-segments"
)


def c_array(values):
    """An initializer, for an array of any number of dimensions."""
    return "{" + ", ".join(c_array(each) if np.ndim(each) else str(each) for each in values) + "}"


def run_firmware(firmware, folder, bus):
    """The words that this C file prints, in a system with the core `bnc` of this folder."""

    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, timeout=900)

    run(*COMPILE.split(), "-I.", HERE / "start.S", firmware, "-lgcc", "-o", "firmware.elf")
    run("riscv64-unknown-elf-objcopy", "-O", "verilog", "firmware.elf", "firmware.hex")
    defines = ["-DWISHBONE"] if bus == "wishbone" else []
    run("iverilog", *defines, "-s", "soc", "-o", "soc.vvp", HERE / "soc.v", PICORV32, "bnc.v")
    return [int(word) for word in re.findall(r"console (\S+)", run("vvp", "-n", "soc.vvp").stdout)]


def main(bus):
    centimetres, species = load_iris(return_X_y=True)
    X = np.rint(10 * centimetres).astype(int)  # the firmware has whole millimetres

    # The product ships with a model of a few rows. More rows later give other thresholds, and TAN's wiring.
    first = BayesNetClassifier(structure="naive", bins=2, bits=4).fit(X[::10], species[::10]).network_
    second = BayesNetClassifier(structure="tan", bins=4, bits=4, layout=first.layout).fit(X, species).network_
    room = Core(second, reloadable=True).spec.needs
    core = Core(first, reloadable=True, capacity=room, bus=bus)

    rows = X[3::12]
    with tempfile.TemporaryDirectory() as folder:
        core.write(folder)
        Path(folder, "data.h").write_text(
            f"#define ROWS {len(rows)}\n"
            f"static const bnc_integer rows[ROWS][BNC_NUM_COLUMNS] = {c_array(rows)};\n"
            f"static const uint8_t second_image[] = {c_array(core.updated(second).image)};\n"
        )
        printed = run_firmware(HERE / "firmware.c", folder, bus)
    if len(printed) != 2 * (1 + len(rows)):
        sys.exit(f"the firmware stopped early, after printing {printed}")

    for model, (model_hash, *classes) in zip((first, second), np.reshape(printed, (2, -1)), strict=True):
        digits, mismatches = f"{model_hash % 2**32:08x}", np.sum(classes != model.predict(rows))
        print(f"{bus}, model {digits}: classes {' '.join(map(str, classes))}; {mismatches} mismatches")
        if mismatches or not model.hash.startswith(digits):
            sys.exit(f"the core differs from the model {model.hash[:8]}")


if __name__ == "__main__":
    for bus in sys.argv[1:] or ["axi-lite", "wishbone"]:
        main(bus)
