"""The VHDL package, the data sheet's templates and map, and the driver as text."""

import json
import re

import pytest

from bnc_hw import BncWarning, Core, InputError
from bnc_hw.export.c_header import header_text
from bnc_hw.export.folder import data_sheet_text
from bnc_hw.export.processors import driver_text, processor_files
from bnc_hw.rtl.bus.wrapper import ports_of
from tests.export.cases import RV32I, STRICT, run, run_icarus
from tests.front_ends import random_stream_model
from tests.networks import random_quantized

MODEL = random_quantized(1, structure="naive")


@pytest.fixture(scope="module", params=["axi-lite", "wishbone"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    Core(MODEL, arch="serial", beat_bytes=2, bus=request.param).write(folder)
    return folder


def code_in(sheet, language):
    return re.search(rf"```{language}\n(.*?)```", sheet, re.DOTALL)[1]


@pytest.mark.parametrize(
    ("name", "bus"),
    [
        *[("bnc", None), ("bnc", "axi-lite"), ("Signal", "wishbone"), ("entity", None)],
        *[("two__bars", None), ("ends_", "axi-lite"), ("std_logic", None), ("work", None)],
    ],
)
def test_ghdl_analyses_the_package_and_the_template(name, bus, tmp_path):
    spec = Core(MODEL, name=name, bus=bus, reloadable=name == "bnc").spec
    sheet = data_sheet_text(spec, {})
    (tmp_path / "package.vhd").write_text(processor_files(spec)[f"{name}_pkg.vhd"])
    signals = "".join(
        f"signal {port.name} : std_logic{f'_vector({port.bits - 1} downto 0)' * (port.bits > 1)};\n"
        for port in ports_of(spec)[spec.top_name]
    )
    (tmp_path / "user.vhd").write_text(f"""
        library ieee; use ieee.std_logic_1164.all; {re.search("`(use work.*?)`", sheet)[1]}
        entity user is end;
        architecture rtl of user is {signals} begin {code_in(sheet, "vhdl")} end;
    """)
    for standard in ("93", "08"):
        run("ghdl", "-a", f"--std={standard}", "package.vhd", "user.vhd", cwd=tmp_path)


def test_the_verilog_template_and_the_wrapper_pass_lint(folder, tmp_path):
    ports = ports_of(Core.open(folder).spec)["bnc_bus"]
    header = ", ".join(f"{port.direction}put [{port.bits - 1}:0] {port.name}" for port in ports)
    template = code_in((folder / "datasheet.md").read_text(), "verilog")
    (tmp_path / "user.v").write_text(f"module user ({header});\n{template}endmodule\n")
    waiver = ("-Wfuture-PROCASSINIT", "-DBNC_HW_WAIVE_PROCASSINIT")
    run("verilator", "--lint-only", "-Wall", *waiver, "user.v", folder / "bnc.v", cwd=tmp_path)
    assert f"get_ports {ports[0].name}]" in (folder / "bnc.xdc").read_text()


def test_the_core_and_its_bench_are_as_without_a_bus(folder, tmp_path):
    plain = Core(MODEL, arch="serial", beat_bytes=2).verilog
    assert plain[plain.index("\nmodule bnc ") : plain.rindex("endmodule")] in (folder / "bnc.v").read_text()
    assert "PASS" in run_icarus(tmp_path, folder / "bnc.v", folder / "bnc_tb.v").stdout
    assert json.loads((folder / "core.json").read_text())["bus"] == Core.open(folder).spec.bus
    assert "bus" not in Core(MODEL).manifest


def test_the_data_sheet_and_the_driver_have_the_same_map(folder):
    in_sheet = re.findall(r"^\| (0x\w+) \| `(\w+)`", (folder / "datasheet.md").read_text(), re.MULTILINE)
    in_driver = re.findall(r"#define BNC_REG_(\w+) (0x\w\w)u ", (folder / "bnc_bus.h").read_text())
    assert len(in_sheet) == 11 and in_sheet == [pair[::-1] for pair in in_driver]


def test_area_and_its_estimate_are_of_core_and_wrapper():
    whole, alone = Core(MODEL, bus="axi-lite"), Core(MODEL)
    measured = whole.synthesize(device="ice40up5k", place_and_route=False)
    assert measured.ffs > alone.spec.estimate_area().ffs + 64
    assert measured.ffs == pytest.approx(whole.spec.estimate_area().ffs, rel=0.2)


@pytest.mark.parametrize("compiler", [("gcc", "-std=c99"), ("g++", "-std=c++11", "-xc++")])
def test_drivers_of_every_kind_share_a_program_without_warnings(compiler, tmp_path):
    cores = [
        Core(MODEL, name="fixed", bus="wishbone"),
        Core(MODEL, name="register", bus="axi-lite", reloadable=True, scores=True),
        Core(random_stream_model(0), name="stream", bus="wishbone"),
        Core(random_stream_model(0, window=4, hop=4, clips=True), name="clips", bus="wishbone"),
    ]
    for spec in (core.spec for core in cores):
        (tmp_path / f"{spec.name}.h").write_text(header_text(spec))
        (tmp_path / f"{spec.name}_bus.h").write_text(driver_text(spec))
    (tmp_path / "user.c").write_text("".join(f'#include "{core.spec.name}_bus.h"\n' for core in cores))
    run(*compiler, *STRICT, "-c", "user.c", cwd=tmp_path)


@pytest.mark.parametrize(("isa", "pattern"), [("rv32ia", "(a+f){3}"), ("rv32i", "a+")])
def test_a_fence_follows_every_access_but_on_a_small_risc_v(folder, isa, pattern, tmp_path):
    call = "int get(struct bnc_bus *bus, const uint8_t *sample) { return bnc_bus_classify(bus, sample); }"
    (tmp_path / "user.c").write_text(f'#include "bnc_bus.h"\n{call}\n')
    mark = '__asm__ __volatile__("#access")'
    accesses = [f"-DBNC_BUS_WRITE{kind}(address,data)={mark}" for kind in ("", "_BYTE")]
    accesses.append(f"-DBNC_BUS_READ(address)=({{{mark}; *(volatile uint32_t *)(address);}})")
    assembly = run(
        *RV32I, f"-march={isa}", *accesses, f"-I{folder}", "-S", "-o-", "user.c", cwd=tmp_path
    ).stdout
    events = "".join(word[0] for word in re.findall(r"(?<=#)access|fence iorw", assembly))
    assert re.fullmatch(pattern, events)  # a read, a write, and either of the queue's writes


def test_the_reject_index_of_a_later_core_is_no_class_to_this_firmware(folder, tmp_path):
    (tmp_path / "user.c").write_text("""
        #include "bnc_bus.h"
        int main(void) {
            static uint32_t registers[64];
            struct bnc_bus bus = {0};
            bus.base = (uintptr_t)registers;
            registers[BNC_REG_STATUS / 4] = BNC_STATUS_RESULT;
            registers[BNC_REG_RESULT / 4] = BNC_NUM_CLASSES - 1;
            if (bnc_bus_receive(&bus) != BNC_NUM_CLASSES - 1) return 1;
            registers[BNC_REG_RESULT / 4] = BNC_NUM_CLASSES;
            return bnc_bus_receive(&bus) != BNC_BUS_NO_CLASS;
        }
    """)
    run("gcc", f"-I{folder}", "-o", "user", "user.c", cwd=tmp_path)
    assert run("./user", cwd=tmp_path, check=False).returncode == 0


def test_a_c_file_of_the_users_stays(serial_core, tmp_path):
    (tmp_path / "lean.c").write_text("int main(void);\n")
    with pytest.warns(BncWarning, match=r"lean\.c is not from bnc_hw"):
        serial_core.write(tmp_path)
    assert (tmp_path / "lean.c").read_text() == "int main(void);\n"


def test_an_unknown_bus_is_refused():
    with pytest.raises(InputError, match="bus must be one of axi-lite, wishbone, not 'apb'"):
        Core(MODEL, bus="apb")


def test_commands_that_are_written_by_hand_keep_the_driver_in_step(folder, tmp_path):
    (tmp_path / "user.c").write_text("""
        #include "bnc_bus.h"
        int main(void) {
            static uint32_t registers[64] = {0};
            static const uint8_t sample[BNC_PACKED_BYTES] = {0};
            struct bnc_bus bus = {0};
            bus.base = (uintptr_t)registers;
            registers[BNC_REG_STATUS / 4] = BNC_STATUS_RESULT;
            bnc_bus_write(&bus, BNC_REG_COMMAND, BNC_COMMAND_NEXT_RESULT); /* of a sample sent by hand */
            registers[BNC_REG_STATUS / 4] = BNC_STATUS_READY;
            bnc_bus_send(&bus, sample, 0);
            bnc_bus_write(&bus, BNC_REG_COMMAND, BNC_COMMAND_NEXT_RESULT); /* too early: it takes nothing */
            registers[BNC_REG_STATUS / 4] |= BNC_STATUS_RESULT;
            if (bnc_bus_classify(&bus, sample) != BNC_BUS_TIMEOUT) return 1;
            bnc_bus_write(&bus, BNC_REG_COMMAND, BNC_COMMAND_NEXT_RESULT);
            if (bnc_bus_classify(&bus, sample) != 0) return 2;
            bnc_bus_send(&bus, sample, 0);
            bnc_bus_write(&bus, BNC_REG_COMMAND, BNC_COMMAND_RESET);
            return bnc_bus_classify(&bus, sample);
        }
    """)
    run("gcc", f"-I{folder}", "user.c", "-o", "user", cwd=tmp_path)
    run("./user", cwd=tmp_path)
