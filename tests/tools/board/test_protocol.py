"""The board's side of the protocol, byte by byte, around the delivered Verilog of both architectures."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from bnc_hw import Core, InputError
from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.uart.line import Receiver, baud_divisor
from bnc_hw.rtl.uart.protocol import BUFFER_BYTES, END, ESCAPE, IDENTIFY, IDENTITY, RESULT, SAMPLE, Frame
from tests.networks import probing_codes, random_quantized
from tests.tools.board.simulated_board import SimulatedBoard, Wire, compile_board, corrupt, doubled, dropped


def conversation(core, tags):
    """For each tag, a request and the answer that it must get."""
    codes = probing_codes(core.model)[: len(tags)]
    rows = zip(tags, core.model.layout.pack(codes), core.spec.expected_results(codes), strict=True)
    return [
        (Frame(SAMPLE, tag, sample.tobytes()).encode(), Frame(RESULT, tag, result.tobytes()).encode())
        for tag, sample, result in rows
    ]


def converse(core, folder, tags, **options):
    requests, answers = (b"".join(frames) for frames in zip(*conversation(core, tags), strict=True))
    with SimulatedBoard(compile_board(core, folder, **options)) as board:
        assert board.exchange(requests) == answers
    return len(requests), len(answers)


def test_the_frames_that_the_docs_show():
    assert Frame(IDENTIFY, 0).encode().hex(" ") == "c0 49 00 aa 5b c0"
    assert Frame(SAMPLE, 1, b"\xc0\x07").encode().hex(" ") == "c0 53 01 db dc 07 3b a4 c0"
    for payload in (b"", b"\xdb\xdc", b"\xdb\xdd\xc0\xdb"):
        assert Frame.decode(Frame(SAMPLE, END, payload).encode()[1:-1]) == Frame(SAMPLE, END, payload)


@pytest.mark.parametrize(
    ("arch", "beat_bytes", "divisor"),
    [
        ("parallel", None, 4),
        ("parallel", 4, 5),
        ("serial", None, 4),
        ("serial", 4, 7),
        ("serial", 40, 4),
    ],
)
def test_every_core_answers_as_the_golden_model(tmp_path, arch, beat_bytes, divisor):
    model = random_quantized(2, structure="tan", columns=5)
    assert model.layout.sample_bytes % 4, "the last beat should have padding"
    core = Core(model, name="unit", arch=arch, beat_bytes=beat_bytes, scores=True)
    converse(core, tmp_path, [0, END, ESCAPE, 255, 1, 2], divisor=divisor)


def test_a_full_buffer_of_one_byte_samples_waits_for_long_answers(tmp_path):
    encoding = Encoding(Layout((NumericColumn(name="x"),), tuple(range(8))), (Variable(0, (128,), (0, 1)),))
    entries = np.tile([[END, ESCAPE], [ESCAPE, END]], 4)
    model = QuantizedNetwork(encoding, [0] * 8, (Table((0,), range(8), entries),), bits=8, unit=1.0)
    sent, heard = converse(Core(model, scores=True), tmp_path, range(71))
    assert BUFFER_BYTES - 16 < sent <= BUFFER_BYTES < heard / 2


def test_every_single_fault_costs_one_answer_at_most_and_makes_none_wrong(tmp_path):
    core = Core(random_quantized(2, structure="tan", columns=3), arch="serial", scores=True)
    (struck, struck_answer), (following, answer) = conversation(core, [END, 1])
    faults = dropped, corrupt, doubled, lambda byte: bytes([END, byte]), lambda byte: bytes([ESCAPE, byte])
    with SimulatedBoard(compile_board(core, tmp_path)) as board:
        for fault in faults:
            for position in range(len(struck)):
                heard = board.exchange(Wire({position: fault})(struck) + following)
                # A second delimiter or escape beside the first changes nothing.
                may_be_harmless = bool({END, ESCAPE} & set(struck[max(0, position - 1) : position + 1]))
                assert heard == answer or (may_be_harmless and heard == struck_answer + answer)

        # These have a right checksum, but are no requests.
        size = core.spec.sample_bytes
        for kind, length in (SAMPLE, size - 1), (SAMPLE, size + 1), (IDENTIFY, 1), (RESULT, size), (0, 0):
            assert board.exchange(Frame(kind, 3, bytes(length)).encode() + following) == answer
        identity = bytes([1, 1]) + bytes.fromhex(core.model.hash)
        assert board.exchange(Frame(IDENTIFY, 9).encode()) == Frame(IDENTITY, 9, identity).encode()


@pytest.mark.parametrize(("divisor", "rate"), [(4, 0.98), (4, 1.02), (5, 0.98), (13, 0.97), (13, 1.03)])
def test_the_receiver_bears_a_rate_that_is_off_a_glitch_and_a_missing_stop_bit(divisor, rate):
    sent = np.random.default_rng(0).integers(256, size=12).tolist()
    bits = np.array([bit for byte in sent for bit in (0, *(byte >> place & 1 for place in range(8)), 1)])
    frames = bits[np.arange(0, len(bits), rate / divisor).astype(int)].tolist()
    idle = [1] * 12 * divisor
    receiver, heard = Receiver(divisor), []

    async def bench(ctx):
        for level in [0, *idle, *[0] * (10 * divisor - 1), *idle, *frames, *idle]:
            ctx.set(receiver.rx, level)
            await ctx.tick()
            if ctx.get(receiver.o.valid):
                heard.append(ctx.get(receiver.o.payload))

    simulator = Simulator(receiver)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert heard == sent


def test_a_rate_that_the_clock_cannot_make_is_refused():
    assert (baud_divisor(12e6, 115_200), baud_divisor(12e6, 3_000_000)) == (104, 4)
    with pytest.raises(InputError, match="--baud 2400000"):
        baud_divisor(12e6, 2_500_000)
    with pytest.raises(InputError, match="--baud 3000000"):
        baud_divisor(12e6, 6_000_000)
