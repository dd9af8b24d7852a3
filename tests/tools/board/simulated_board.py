"""A board in Icarus: the UART design around a core's delivered Verilog, and a pseudo-terminal to it."""

import os
import select
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from amaranth.back import rtlil

from bnc_hw.rtl.uart.top import UartCore
from bnc_hw.tools.programs import run_program, run_yosys

BENCH = Path(__file__).with_name("uart_bench.v")
SETTLE = 0x100


def compile_board(core, folder, *, divisor=4):
    """The program for `SimulatedBoard`."""
    folder.mkdir(exist_ok=True)
    (folder / "core.v").write_text(core.verilog)
    (folder / "top.il").write_text(rtlil.convert(UartCore(core.spec, divisor), name="top"))
    run_yosys("read_rtlil top.il; proc -norom; flatten; pmuxtree; opt -purge; write_verilog top.v", folder)
    return compile_bench(core, folder, ["top.v", "core.v"], divisor=divisor)


def compile_bench(core, folder, sources, *, divisor):
    """`sources` hold the module `top`, with the ports clk, rst, rx and tx."""
    quiet = 20 * divisor + 2 * (core.spec.latency_cycles + core.spec.interval_cycles) + 50
    parameters = [f"-Pbench.DIVISOR={divisor}", f"-Pbench.QUIET_CYCLES={quiet}"]
    run_program(["iverilog", "-g2005", *parameters, "-o", "board.vvp", BENCH, *sources], folder)
    return folder / "board.vvp"


class SimulatedBoard:
    def __init__(self, program):
        self._process = subprocess.Popen(
            ["vvp", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def exchange(self, outgoing):
        """Send bytes without a gap, and return all that comes back. An X raises ValueError."""
        self._process.stdin.write("".join(f"{command:x}\n" for command in (*outgoing, SETTLE)))
        self._process.stdin.flush()
        return bytes(iter(lambda: int(self._process.stdout.readline(), 16), SETTLE))


class Wire:
    """Passes bytes on. `faults` replaces those at some positions, and after `cut_after` nothing passes."""

    def __init__(self, faults=(), cut_after=None):
        self._faults, self._cut_after = dict(faults), cut_after
        self.count = 0

    def __call__(self, chunk):
        passed = b""
        for byte in chunk:
            if self._cut_after is None or self.count < self._cut_after:
                passed += self._faults.get(self.count, intact)(byte)
            self.count += 1
        return passed


def intact(byte):
    return bytes([byte])


def dropped(byte):
    return b""


def corrupt(byte):
    return bytes([byte ^ 0x10])


def doubled(byte):
    return bytes([byte, byte])


@contextmanager
def pseudo_terminal(exchange):
    """The name of a new port. What is written there goes to `exchange`, whose answer comes back."""
    ours, theirs = os.openpty()
    closing, failures = threading.Event(), []

    def relay():
        try:
            while not closing.is_set():
                if select.select([ours], [], [], 0.02)[0]:
                    os.write(ours, exchange(os.read(ours, 4096)))
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        closing.set()
        thread.join()
        os.close(ours)
        os.close(theirs)
    assert not failures
