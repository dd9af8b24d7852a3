"""From a total to its statistic: one shifter serves both scaled sums and logarithms."""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib.wiring import In, Out

from bnc_hw.rtl.block import Block, named
from bnc_hw.rtl.parts import registered
from bnc_hw.stages.front_end.circuit.parts import extended, read_rom, rom_ports
from bnc_hw.stages.front_end.circuit.plan import StreamPlan
from bnc_hw.stages.front_end.instructions import MANTISSA_BITS, STATISTIC_BITS


class Statistics(Block):
    """Scales a total to a statistic. It first shifts the total right by a count from the scales ROM.

    A sum then saturates. Any other total is shifted further, until five bits are left. Those bits and the
    count of shifts make its logarithm.

    Ports:
        address (in, a total's number): The total that is being read. A new one can come in every cycle.
        total (in, a total): Its value, one cycle after `address`.
        statistic (out, a statistic): The result, signed. The latency counts from `total`.
        scales_row (out, an address): The scale to fetch from the program RAM.
        scales_word (in, a scale): That scale, one cycle later.
    """

    name = "statistics"
    probes = {"front_end.statistic": "statistic", "front_end.scales_rom": "scales_rom"}

    def __init__(self, plan: StreamPlan) -> None:
        self._plan, self.latency = plan, plan.statistic_cycles
        address, total = plan.program.terms.fields["total"], plan.program.total_bits
        inputs = {"advance": In(1), "address": In(address), "total": In(total)}
        super().__init__(
            {**inputs, "statistic": Out(STATISTIC_BITS)} | rom_ports(plan.program, plan.program.scales)
        )

    def circuit(self) -> Module:
        m = Module()
        program = self._plan.program
        scale = read_rom(m, self, program.scales, self.address[: program.reduction_bits])
        held: dict[str, Value] = {
            "value": self.total,
            "exponent": scale["shift"],
            "is_sum": scale["is_sum"],
            "is_negative": self.total[-1],
            "overflows": Const(0),
            "is_past_shift": Const(0),
        }
        for bit in reversed(range(program.shift_bits)):
            held |= self._shift(m, bit, **held)
            if bit in self._plan.shifter_registers:
                held = {name: registered(m, value, f"{name}_by{2**bit}") for name, value in held.items()}

        value, negative = held["value"], held["is_negative"]
        scaled = Mux(held["overflows"], Cat((~negative).replicate(STATISTIC_BITS - 1), negative), value)
        logarithm = Cat(value[:MANTISSA_BITS], held["exponent"] + value[MANTISSA_BITS])
        m.d.sync += self.statistic.eq(Mux(held["is_sum"], scaled, logarithm))
        return m

    def _shift(self, m: Module, bit: int, **held: Value) -> dict[str, Value]:
        """Decide one bit of the exponent, which is the larger of the shift and what the value needs."""
        by, exponent = 2**bit, held["exponent"]
        kept = STATISTIC_BITS + by - 1  # the later shifts reach no further
        value = extended(held["value"], max(len(held["value"]), kept + by))
        # A logarithm's value has lost its higher bits to the earlier shifts.
        is_large = value[MANTISSA_BITS + by :][:by].any() & ~held["is_sum"]
        is_large = named(m, is_large, f"needs{by}")
        shifts = named(m, is_large | exponent[bit] & ~held["is_past_shift"], f"shifts{by}")
        unlike_sign = named(m, value ^ held["is_negative"].replicate(len(value)), f"unlike_sign{by}")
        lost = unlike_sign[kept + by - 1 :].any() | ~shifts & unlike_sign[kept - 1 :][:by].any()
        return {
            "value": named(m, Mux(shifts, value[by:][:kept], value[:kept]), f"shifted{by}"),
            "exponent": Cat(exponent[:bit], shifts, exponent[bit + 1 :]),
            "overflows": held["overflows"] | lost,
            "is_past_shift": held["is_past_shift"] | is_large & ~exponent[bit],
        }
