"""cocotbext-axi's master drives a reloadable core through its registers. test_axi_lite.py starts this."""

import itertools
import json
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

# From the data sheet, and not from the package: firmware has these numbers built in.
ID, MODEL_HASH, STATUS, INTERRUPTS, COMMAND, RESULT = 0x00, 0x10, 0x18, 0x1C, 0x20, 0x40
SAMPLE, SAMPLE_LAST, LOAD, LOAD_LAST = 0x24, 0x28, 0x2C, 0x30
READY, HAS_RESULT, REFUSED, RESULT_LAST = 1, 2, 4, 8
NEXT_RESULT, CLEAR_REFUSED, RESET = 1, 2, 4
UNMAPPED = [0x34, 0x38, 0x3C, 0x44, 0x80, 0x98, 0xA4, 0xFC]
LIMIT = {"timeout_time": 20, "timeout_unit": "ms"}


class Driver:
    def __init__(self, dut, *, stalls):
        self.dut, self.random = dut, random.Random(0)
        self.case = json.loads(Path("case.json").read_text())
        cocotb.start_soon(Clock(dut.aclk, 10, "ns", impl="gpi").start(start_high=False))
        bus = AxiLiteBus.from_prefix(dut, "s_axi")
        self.master = AxiLiteMaster(bus, dut.aclk, dut.aresetn, reset_active_level=False)
        writes, reads = self.master.write_if, self.master.read_if
        channels = writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel
        for channel in channels if stalls else ():
            channel.set_pause_generator(self.random.random() < 0.5 for _ in itertools.count())

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 2)

    async def wait_for(self, bit):
        while not (status := await self.master.read_dword(STATUS)) & bit:
            pass
        return status

    async def queue(self, data, address, last_address, *, whole_words=False):
        """In pieces of any size, at any lane."""
        while data:
            lane = 0 if whole_words else self.random.randrange(4)
            size = 4 if whole_words else self.random.randint(1, 4 - lane)
            piece, data = data[:size], data[size:]
            await self.wait_for(READY)
            assert (
                await self.master.write((address if data else last_address) + lane, piece)
            ).resp == AxiResp.OKAY

    async def take_result(self):
        status = await self.wait_for(HAS_RESULT)
        result = (await self.master.read(RESULT, 4)).data
        await self.master.write_dword(COMMAND, NEXT_RESULT)
        return result.hex(), bool(status & RESULT_LAST)

    async def check_rows(self, model, count=None):
        """`model` is None if the core must give no class."""
        for row, sample in enumerate(self.case["samples"][:count]):
            last = self.random.random() < 0.5
            await self.queue(bytes.fromhex(sample), SAMPLE, SAMPLE_LAST if last else SAMPLE)
            assert await self.take_result() == (self.case[model]["results"][row] if model else "ff" * 4, last)

    async def model_status(self):
        await self.wait_for(READY)
        await ClockCycles(self.dut.aclk, 4)
        return await self.master.read_dword(STATUS) >> 4

    async def load(self, model, **options):
        await self.queue(bytes.fromhex(self.case[model]["image"]), LOAD, LOAD_LAST, **options)
        assert await self.model_status() == 0
        assert await self.master.read_dword(MODEL_HASH) == int(self.case[model]["hash"][:8], 16)

    async def disturb(self):
        """Accesses that must change nothing, among all the others."""
        while True:
            address = self.random.choice(UNMAPPED)
            assert (await self.master.read(address, 4)).resp == AxiResp.SLVERR
            address = self.random.choice([*UNMAPPED, ID, STATUS, RESULT])
            assert (await self.master.write(address, self.random.randbytes(4))).resp == AxiResp.SLVERR
            assert (await self.master.read(ID + 1, 2)).data == b"CN"


async def check_responses_hold(dut):
    """A response that waits must not change. The master looks at it only when it takes it."""
    channels = {"b": ["bresp"], "r": ["rdata", "rresp"]}
    waiting = {}
    while True:
        await RisingEdge(dut.aclk)
        for channel, payload in channels.items():
            valid, ready, *values = (
                getattr(dut, f"s_axi_{pin}").value for pin in (f"{channel}valid", f"{channel}ready", *payload)
            )
            assert channel not in waiting or (valid == 1 and values == waiting.pop(channel))
            if valid == 1 and ready == 0:
                waiting[channel] = values


@cocotb.test(**LIMIT)
async def rows_and_a_load_under_stalls_strobes_and_unmapped_addresses(dut):
    driver = Driver(dut, stalls=True)
    await driver.reset()
    cocotb.start_soon(check_responses_hold(dut))
    cocotb.start_soon(driver.disturb())
    await driver.check_rows("first")
    await driver.load("second")
    await driver.check_rows("second")
    assert await driver.master.read_dword(STATUS) == READY | REFUSED


@cocotb.test(**LIMIT)
async def a_flood_of_writes_is_refused_and_the_reset_command_recovers(dut):
    driver = Driver(dut, stalls=False)
    await driver.reset()
    await driver.master.write_dword(INTERRUPTS, HAS_RESULT)
    assert dut.irq.value == 0
    responses = [(await driver.master.write(SAMPLE, bytes(4))).resp for _ in range(100)]
    assert responses[0] == AxiResp.OKAY and set(responses[-10:]) == {AxiResp.SLVERR}
    assert dut.irq.value == 1
    await driver.master.write_dword(COMMAND, RESET | CLEAR_REFUSED)
    assert await driver.master.read_dword(STATUS) == READY and dut.irq.value == 0
    await driver.check_rows("second", 2)


@cocotb.test(**LIMIT)
async def bad_loads_give_no_class_until_a_good_one(dut):
    driver = Driver(dut, stalls=False)
    await driver.reset()
    image = bytes.fromhex(driver.case["second"]["image"])
    faults = [
        (image[:12], LOAD_LAST, 3),
        (image[:-1] + bytes([image[-1] ^ 1]), LOAD_LAST, 3),
        (image[:20], LOAD, 4),
    ]
    for data, last_address, status in faults:
        await driver.queue(data, LOAD, last_address, whole_words=True)
        if last_address == LOAD:
            await driver.reset()
        assert await driver.model_status() == status
        await driver.check_rows(None, 1)
    await driver.load("first", whole_words=True)
    await driver.check_rows("first", 2)
