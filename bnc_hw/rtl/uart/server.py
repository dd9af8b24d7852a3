"""Answers a host's frames: it feeds samples to the core, and tells which model that holds."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.parts import Counter, select
from bnc_hw.rtl.reloadable.status import HASH_BITS, STATUS_BITS
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.streams import beat_signature
from bnc_hw.rtl.uart.frames import SYMBOLS
from bnc_hw.rtl.uart.protocol import IDENTIFY, IDENTITY, IMAGE, LAST_STEP, RESULT, SAMPLE, UNLOCK, identity


class Server(wiring.Component):
    """Handles one request at a time, and leaves a damaged one unanswered.

    Requests come on `i`, and answers leave on `o`. `beats`, `results` and `reset_core` go to the core.
    An answer starts once its request has ended intact and, for a sample, the core's result is valid.

    A sample goes to the core as it arrives, before its checksum is known, so no sample needs storing.
    If the frame then proves damaged, `reset_core` wipes it out. For a stream that ends the recording, and so
    does a request for the identity. A step that gives no result is answered with no payload.

    `load`, `model_status` and `model_hash` are a reloadable core's. An image goes to it as it arrives too, so
    a frame that ends early leaves an interrupted load.
    """

    def __init__(self, spec: CoreSpec) -> None:
        self._spec = spec
        super().__init__(
            {
                "i": In(SYMBOLS),
                "o": Out(beat_signature(1)),
                "beats": Out(beat_signature(spec.beat_bytes)),
                "results": In(beat_signature(spec.result_bytes)),
                "reset_core": Out(1, init=1),
                "load": Out(beat_signature(1)),
                "model_status": In(STATUS_BITS),
                "model_hash": In(HASH_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        symbol = self.i.payload
        is_sample, is_last, tag = Signal(), Signal(), Signal(8)
        is_stream = self._spec.model.windows is not None
        sample_kinds = (SAMPLE, LAST_STEP) if is_stream else (SAMPLE,)
        position = Counter(m, self._spec.sample_bytes, "position")
        self._gather_beats(m, position)
        reloadable = self._spec.reloadable
        is_image, asks_to_unlock, is_unlocked = Signal(), Signal(), Signal()
        image_position = self._pass_image(m)
        answering, has_result = Signal(), Signal()
        answered = self._answer(m, answering, is_sample, has_result, tag)
        m.d.comb += has_result.eq(is_sample & (is_last | self._ends_window(m, answered, is_last)))
        with m.If(position.advance):
            m.d.sync += self.beats.payload.last.eq(is_last & position.at_end)
        m.d.sync += self.reset_core.eq(0)

        def next_byte() -> Value:
            """Take a symbol, and say whether it is a byte. An end here means a frame that is too short."""
            m.d.comb += self.i.ready.eq(~self.beats.valid & ~self.load.valid)
            with m.If(self.i.valid & self.i.ready & symbol.end):
                m.next = "drop"
            return self.i.valid & self.i.ready & ~symbol.end

        with m.FSM():
            with m.State("kind"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += is_sample.eq(symbol.data.matches(*sample_kinds))
                m.d.sync += is_last.eq((symbol.data == LAST_STEP) & is_stream)
                with m.If(self.i.valid & ~symbol.end):
                    m.next = "skip"
                    starts_image = (symbol.data == IMAGE) & is_unlocked
                    if reloadable:
                        m.d.sync += [is_image.eq(starts_image), is_unlocked.eq(0)]
                        m.d.sync += asks_to_unlock.eq(symbol.data == UNLOCK)
                    with m.If(
                        symbol.data.matches(*sample_kinds, IDENTIFY, *[UNLOCK] * reloadable) | starts_image
                    ):
                        m.next = "tag"
            with m.State("tag"):
                m.d.sync += tag.eq(symbol.data)
                with m.If(next_byte()):
                    m.next = "crc high"
                    with m.If(is_sample):
                        m.next = "sample"
                    if reloadable:
                        with m.If(is_image):
                            m.next = "image"
            if reloadable:
                with m.State("image"):
                    m.d.comb += image_position.advance.eq(next_byte())
                    with m.If(image_position.advance & image_position.at_end):
                        m.next = "crc high"
            with m.State("sample"):
                m.d.comb += position.advance.eq(next_byte())
                with m.If(position.advance & position.at_end):
                    m.next = "crc high"
            with m.State("crc high"), m.If(next_byte()):
                m.next = "crc low"
            with m.State("crc low"), m.If(next_byte()):
                m.next = "end"
            with m.State("end"):
                with m.If(next_byte()):
                    m.next = "skip"
                with m.Elif(self.i.valid & self.i.ready & symbol.intact):
                    m.next = "answer"
            with m.State("answer"):
                m.d.comb += answering.eq(self.results.valid | ~has_result)
                with m.If(answered):
                    m.d.sync += [is_unlocked.eq(asks_to_unlock)] * reloadable
                    m.next = "kind"
                    with m.If(~is_sample & is_stream):
                        m.next = "drop"
            with m.State("skip"):
                next_byte()
            with m.State("drop"):
                m.d.comb += [position.restart.eq(1), image_position.restart.eq(1)]
                m.d.sync += self.reset_core.eq(1)
                m.next = "kind"
        return m

    def _pass_image(self, m: Module) -> Counter:
        """Each byte at which the counter advances goes to `load`."""
        position = Counter(m, len(self._spec.image) if self._spec.reloadable else 0, "image_position")
        if self._spec.reloadable:
            m.d.sync += self.load.valid.eq(position.advance | self.load.valid & ~self.load.ready)
            with m.If(position.advance):
                m.d.sync += self.load.payload.data.eq(self.i.payload.data)
                m.d.sync += self.load.payload.last.eq(position.at_end)
        return position

    def _ends_window(self, m: Module, answered: Value, is_last: Value) -> Value:
        """Whether the sample under way gives a result without TLAST. The core's ports do not tell in time."""
        framing = self._spec.model.layout.framing
        if framing is None or framing.clips:
            return Const(framing is None)
        steps_left = Signal(range(max(framing.window, framing.hop)), init=framing.window - 1)
        ends_window = Signal()
        m.d.sync += ends_window.eq(steps_left == 0)
        with m.If(self.reset_core | answered & is_last):
            m.d.sync += steps_left.eq(framing.window - 1)
        with m.Elif(answered):
            m.d.sync += steps_left.eq(Mux(ends_window, framing.hop - 1, steps_left - 1))
        return ends_window

    def _gather_beats(self, m: Module, position: Counter) -> None:
        """Each byte has a register of its own, so that synthesis drops the bits that the core ignores."""
        used = min(self._spec.beat_bytes, self._spec.sample_bytes)
        beat = Signal(data.ArrayLayout(8, used), reset_less=True)
        place = position
        if self._spec.beats > 1:
            place = Counter(m, used, "place")
            m.d.comb += place.advance.eq(position.advance)
            m.d.comb += place.restart.eq(position.restart | position.advance & position.at_end)
        m.d.comb += self.beats.payload.data.eq(beat)
        for index in range(used):
            # A short last beat leaves older bytes in its padding, and the first beat has set them all.
            with m.If(position.advance & (place.value == index)):
                m.d.sync += beat[index].eq(self.i.payload.data)
        with m.If(position.advance & (place.at_end | position.at_end)):
            m.d.sync += self.beats.valid.eq(1)
        with m.Elif(self.beats.ready):
            m.d.sync += self.beats.valid.eq(0)

    def _answer(self, m: Module, answering: Value, is_sample: Value, has_result: Value, tag: Value) -> Value:
        """Send an answer while `answering`, and say when it has gone. The core holds its result meanwhile."""
        result = self.results.payload.data
        for_sample = [Const(RESULT, 8), tag, *(result[low : low + 8] for low in range(0, len(result), 8))]
        for_identify = [Const(IDENTITY, 8), tag, *(Const(byte, 8) for byte in identity(self._spec))]
        if self._spec.reloadable:
            model_hash = [self.model_hash[low : low + 8] for low in reversed(range(0, HASH_BITS, 8))]
            for_identify[-1 - len(model_hash) :] = [self.model_status, *model_hash]
        index = Signal(range(max(len(for_sample), len(for_identify))))

        last_index = Mux(is_sample, Mux(has_result, len(for_sample) - 1, 1), len(for_identify) - 1)
        sent = self.o.valid & self.o.ready
        m.d.sync += [
            self.o.valid.eq(answering & ~sent),
            self.o.payload.data.eq(Mux(is_sample, select(index, for_sample), select(index, for_identify))),
            self.o.payload.last.eq(index == last_index),
        ]
        with m.If(sent):
            m.d.sync += index.eq(Mux(self.o.payload.last, 0, index + 1))
        m.d.comb += self.results.ready.eq(sent & self.o.payload.last)
        return self.results.ready
