"""NAME.c of naive Bayes against the golden model on every test row, on the host and on rv32i.

It needs gcc, gcc-riscv64-unknown-elf, and the emulator Unicorn (pip install unicorn).
"""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import unicorn
from unicorn import riscv_const

from benchmarks.commands import bnc_hw, train_and_test
from benchmarks.tables import Figures, Table, mean, text
from bnc_hw import load
from bnc_hw.data import read_rows
from bnc_hw.export.c_header import header_text
from bnc_hw.export.c_model import model_text
from bnc_hw.stages.registry import core_spec

FLAGS = ("-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror")
HOST = ("gcc", *FLAGS, "-fsanitize=undefined", "-fno-sanitize-recover=all", "-shared", "-fPIC")
RV32I = ("riscv64-unknown-elf-gcc", *FLAGS, "-march=rv32i", "-mabi=ilp32", "-ffreestanding", "-nostdlib")
COUNTED_SAMPLES = 20  # counting instructions is slow, so only the first are counted
RETURN, CODE, STACK, DATA = 0x1000, 0x10000, 0x2000000, 0x2000000  # the stack grows down from the data

# For each result: its class index, then its sums.
CALLER = """#include "bnc.h"
uint32_t classify_all(const uint8_t *samples, const uint8_t *lasts, uint32_t count, uint64_t *out)
{
    uint32_t results = 0;
    for (; count > 0; count--, lasts++, samples += BNC_SAMPLE_BYTES) {
#ifdef BNC_NO_RESULT
        const int result = bnc_classify_sums(samples, *lasts, out + 1);
#else
        const int result = bnc_classify_sums(samples, out + 1);
#endif
        if (result < 0) continue;
        *out = (uint64_t)result;
        out += 1 + BNC_NUM_CLASSES;
        results++;
    }
    return results;
}
"""


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def on_host(folder: Path, samples: np.ndarray, lasts: np.ndarray, width: int) -> np.ndarray:
    run(folder, *HOST, "caller.c", "bnc.c", "-o", "host.so")
    out = np.zeros((len(samples), width), dtype=np.uint64)
    classify_all = ctypes.CDLL(str(folder / "host.so")).classify_all
    return out[: classify_all(samples.tobytes(), lasts.tobytes(), len(samples), out.ctypes)]


def on_rv32i(
    folder: Path, samples: np.ndarray, lasts: np.ndarray, width: int, blocks: list[int] | None = None
) -> np.ndarray:
    """`blocks` gets the number of instructions in each basic block that runs."""
    link = f"-Wl,-e,classify_all,-Ttext={CODE:#x},--no-warn-rwx-segments"
    run(folder, *RV32I, "-mno-relax", link, "caller.c", "bnc.c", "-lgcc", "-o", "rv32i.elf")
    run(folder, "riscv64-unknown-elf-objcopy", "-O", "binary", "rv32i.elf", "rv32i.bin")
    entry = re.findall(r"(\w+) T classify_all", run(folder, "riscv64-unknown-elf-nm", "rv32i.elf"))[0]
    inputs = samples.tobytes() + lasts.tobytes()
    out = DATA + len(inputs) + -len(inputs) % 8
    cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
    cpu.mem_map(0, (out + 8 * width * len(samples) | 0xFFF) + 1)
    cpu.mem_write(CODE, (folder / "rv32i.bin").read_bytes())
    cpu.mem_write(DATA, inputs)
    registers = {
        "A0": DATA,
        "A1": DATA + samples.size,
        "A2": len(samples),
        "A3": out,
        "SP": STACK,
        "RA": RETURN,
    }
    for name, value in registers.items():
        cpu.reg_write(getattr(riscv_const, f"UC_RISCV_REG_{name}"), value)
    if blocks is not None:
        cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda _cpu, _address, size, _user: blocks.append(size // 4))
    cpu.emu_start(int(entry, 16), RETURN)
    results = cpu.reg_read(riscv_const.UC_RISCV_REG_A0)
    return np.frombuffer(cpu.mem_read(out, 8 * width * results), dtype="<u8").reshape(results, width)


def figures_in(folder: Path, test_file: Path) -> Figures:
    model = load(folder / "model.json")
    spec = core_spec(model, arch="serial")
    for name, source in {"bnc.h": header_text(spec), "bnc.c": model_text(spec), "caller.c": CALLER}.items():
        (folder / name).write_text(source)
    X = read_rows(test_file, model.layout).X
    recordings, framing = model.layout.recordings(X), model.layout.framing
    samples = model.layout.pack(recordings.codes)
    lasts = framing.lasts(recordings.lengths)
    sums = model.sums(X)
    expected = np.column_stack([model.decision.results(sums), sums])

    for target in on_host, on_rv32i:
        np.testing.assert_array_equal(target(folder, samples, lasts, expected.shape[1]), expected)
    counted, blocks = COUNTED_SAMPLES, []
    on_rv32i(folder, samples[:counted], lasts[:counted], expected.shape[1], blocks)
    run(folder, *RV32I, "-c", "bnc.c")
    flash, data = map(int, run(folder, "riscv64-unknown-elf-size", "bnc.o").split()[6:8])
    return {"flash": flash + data, "instructions": sum(blocks) // counted}


def measure(data: Path, name: str, seed: int) -> Figures:
    training, _, test = train_and_test(data, name)
    with tempfile.TemporaryDirectory() as folder:
        bnc_hw(
            "train",
            training,
            "--structure",
            "naive",
            "--bits",
            4,
            "--seed",
            seed,
            "-o",
            f"{folder}/model.json",
        )
        return figures_in(Path(folder), test)


TABLE = Table(
    "area.md",
    ["letter", "adult", "mnist"],
    measure,
    {"Data": text("case"), "Flash, bytes": mean("flash"), "Instructions a row": mean("instructions")},
    seeds=[0],
)
