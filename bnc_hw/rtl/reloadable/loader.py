"""Takes an image byte by byte, writes it into the memories, and says whether the model is whole."""

from enum import IntEnum

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, delayed, named
from bnc_hw.rtl.parts import registered, select
from bnc_hw.rtl.reloadable.plan import ReloadablePlan
from bnc_hw.rtl.reloadable.ram import write_signature
from bnc_hw.rtl.reloadable.status import HASH_BITS, STATUS_BITS, ModelStatus, short_hash
from bnc_hw.rtl.streams import beat_signature


class Verdict(IntEnum):
    """The status as its register holds it: XOR NO_MODEL, so that zero stands for that.

    Some tools drop initial values, and with them the first model's settings.
    """

    NO_MODEL = 0
    READY = ModelStatus.READY ^ ModelStatus.NO_MODEL
    LOADING = ModelStatus.LOADING ^ ModelStatus.NO_MODEL
    WRONG_CORE = ModelStatus.WRONG_CORE ^ ModelStatus.NO_MODEL
    CORRUPT = ModelStatus.CORRUPT ^ ModelStatus.NO_MODEL
    INTERRUPTED = ModelStatus.INTERRUPTED ^ ModelStatus.NO_MODEL


class Loader(Block):
    """Writes an image into the settings and the memories, and checks its core hash, length and CRC-32.

    A reset keeps the model and the status, but interrupts a load. `verdict` is the status in a code whose
    zero is NO_MODEL, for a power-up with all registers at zero.

    Ports:
        i (in, stream of bytes): An image, at one byte in two cycles at most. `i_last` ends it.
        computing (in, 1): No image begins while this is high and the model is whole.
        status (out, 3): It leaves 0 on the edge that takes the first byte, before anything is written. The
            verdict stands three cycles after the last byte, when `i_ready` is high again.
        has_model (out, 1): High while the status is 0.
        settings (out, a field for each register): What the image has set.
        * (out, a write port): Writes a word of the memory of that name, in the cycle after its last byte.
    """

    name = "loader"
    latency = 3

    def __init__(self, plan: ReloadablePlan, first_settings: int) -> None:
        self._plan, self._first_settings = plan, first_settings
        writes = {name: write_signature(each.words, each.word_bits) for name, each in plan.memories.items()}
        ports = {"i": In(beat_signature(1)), "computing": In(1), "status": Out(STATUS_BITS)}
        outputs = {"has_model": 1, "settings": plan.settings, **writes}
        super().__init__(ports | {name: Out(each) for name, each in outputs.items()})

    def circuit(self) -> Module:
        m = Module()
        plan = self._plan
        taken = named(m, self.i.valid & self.i.ready, "taken")
        has_byte = delayed(m, taken, 1, "has_byte")
        ends_image = named(m, has_byte & registered(m, self.i.payload.last, "is_last"), "ends_image")
        judging = delayed(m, ends_image, 1, "judging")
        is_free = Signal()
        m.d.sync += is_free.eq(~taken & ~ends_image)
        m.d.comb += self.i.ready.eq(is_free & ~(self.computing & self.has_model))

        word = Signal(8 * max(section.word_bytes for section in plan.sections), reset_less=True)
        with m.If(taken):
            m.d.sync += word.eq(Cat(word[8:], self.i.payload.data))
        byte = word[-8:]
        within, address, ends_word = self._follow(m, has_byte, judging)

        for name, memory in plan.memories.items():
            write = getattr(self, name)
            m.d.comb += [
                write.enable.eq(has_byte & ends_word & within[name]),
                write.address.eq(address),
                write.data.eq(word[-8 * memory.word_bytes :]),
            ]
        settings = Signal(
            8 * plan.sections[1].words, name="stored", init=self._first_settings, reset_less=True
        )
        with m.If(named(m, has_byte & within["settings"], "shifts_settings")):
            m.d.sync += settings.eq(Cat(settings[8:], byte))
        m.d.comb += self.settings.eq(settings)

        own_hash = short_hash(plan.core_hash).to_bytes(HASH_BITS // 8, "little")
        expected = named(m, select(address, [Const(each, 8) for each in own_hash]), "expected")
        is_foreign = Signal()
        with m.If(judging):
            m.d.sync += is_foreign.eq(0)
        with m.Elif(has_byte & within["core_hash"] & (byte != expected)):
            m.d.sync += is_foreign.eq(1)

        crc = CRC32_ISO_HDLC(8).create()
        m.submodules.crc = ResetInserter(judging)(crc)
        m.d.comb += [crc.data.eq(byte), crc.valid.eq(has_byte)]
        is_intact = named(m, within["end"] & crc.match_detected, "is_intact")
        self._keep_status(m, taken, judging, is_foreign, is_intact)
        return m

    def _follow(self, m: Module, has_byte: Value, restart: Value) -> tuple[dict[str, Value], Value, Value]:
        """Where the byte belongs: a flag for each section, its word's address, and whether it ends that."""
        sections = self._plan.sections
        # One bit is high. The top one marks the image's end, and a byte too many shifts it out.
        section = Signal(len(sections) + 1, init=1)
        address = Signal(range(max(each.words for each in sections)))
        place = Signal(range(max(each.word_bytes for each in sections)))

        def unfinished(count: Value, lengths: list[int]) -> Value:
            """A count from zero first has all the ones of its last value when it is that value."""
            ends = (Cat(count[bit] for bit in range(len(count)) if n - 1 >> bit & 1).all() for n in lengths)
            return Cat(section[index] & ~at_end for index, at_end in enumerate(ends)).any()

        # These are worked out in the cycle between two bytes.
        ends_word = registered(m, ~unfinished(place, [each.word_bytes for each in sections]), "ends_word")
        in_last_word = registered(m, ~unfinished(address, [each.words for each in sections]), "in_last_word")
        with m.If(restart):
            m.d.sync += [section.eq(1), address.eq(0), place.eq(0)]
        with m.Elif(has_byte & ~ends_word):
            m.d.sync += place.eq(place + 1)
        with m.Elif(has_byte & ~in_last_word):
            m.d.sync += [address.eq(address + 1), place.eq(0)]
        with m.Elif(has_byte):
            m.d.sync += [section.eq(Cat(0, section)), address.eq(0), place.eq(0)]
        names = [*(each.name for each in sections), "end"]
        return dict(zip(names, section, strict=True)), address, ends_word

    def _keep_status(
        self, m: Module, taken: Value, judging: Value, is_foreign: Value, is_intact: Value
    ) -> None:
        """A reset clears `in_image` alone, which is how an interrupted load shows."""
        verdict = Signal(Verdict, init=Verdict.READY, reset_less=True)
        in_image = Signal()
        if_own = Mux(is_intact, Verdict.READY, Verdict.CORRUPT)
        with m.If(taken):
            m.d.sync += [verdict.eq(Verdict.LOADING), in_image.eq(1)]
        with m.Elif(judging):
            m.d.sync += [verdict.eq(Mux(is_foreign, Verdict.WRONG_CORE, if_own)), in_image.eq(0)]
        with m.Elif(~in_image & (verdict == Verdict.LOADING)):
            m.d.sync += verdict.eq(Verdict.INTERRUPTED)
        m.d.comb += [
            self.status.eq(verdict ^ int(ModelStatus.NO_MODEL)),
            self.has_model.eq(verdict == Verdict.READY),
        ]
