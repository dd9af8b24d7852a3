"""The proofs of a parallel core."""

from collections.abc import Iterator
from functools import reduce

from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.handshake import prove_rules
from bnc_hw.tools.proofs.matching import prove_outcome
from bnc_hw.tools.proofs.results import Proof, ProofFailed
from bnc_hw.tools.proofs.samples import Offer, Outcome, Sample, input_ports, is_cut_short, output_ports
from bnc_hw.tools.proofs.stalls import OUTPUTS, Stalls
from bnc_hw.tools.proofs.symbolic.machine import Machine, State, States
from bnc_hw.tools.proofs.symbolic.terms import Term, Terms, Word, X

RULES = ("reset", "valid_holds", "data_holds", "none_lost", "none_made_up", "no_hang")
MAX_STATES_A_BEAT = 256  # a sound core has a few

Ending = tuple[dict[Net, Term], Offer]  # the registers as a sample's last beat comes, and that beat


def prove_parallel(spec: CoreSpec, design: Design, _max_states: int) -> Iterator[Proof]:
    terms = Terms()
    stalls = Stalls(design, terms)
    control = design.cone(design.port_nets(*OUTPUTS[:2]))
    result = design.cone(design.port_nets(*OUTPUTS[2:]), one_cycle=True)
    yield from prove_rules(spec, stalls, RULES, (control | result) & stalls.live)
    sample = Sample(spec, terms)
    yield from prove_outcome(spec, terms, _run_pipeline(spec, stalls, sample, _gather(spec, stalls, sample)))


def _gather(spec: CoreSpec, stalls: Stalls, sample: Sample) -> list[Ending]:
    """Every way in which a sample can end, after any gaps and any earlier samples."""
    design = stalls.design
    registers = stalls.others & design.registers_reading(design.port_nets("s_axis_tvalid"))
    ready = {"ready": design.port_nets("s_axis_tready")}
    machine = Machine(
        design, stalls.terms, registers, fixed=stalls.moving, forced=input_ports(design), watched=ready
    )
    states: States[int] = States(machine, stalls.control())
    endings: list[Ending] = []

    def follow(beat: int, state: State) -> Iterator[tuple[int, State]]:
        yield beat, machine.step(state, **Offer()._asdict())[0]
        state = state if beat else states.without_data(state)
        for offer in sample.offers(beat):
            following, seen = machine.step(state, **offer._asdict())
            if seen["ready"] != (1,):
                raise ProofFailed("s_axis_tready can be low while the core moves")
            if ends := offer.last != (0,):
                endings.append((machine.named(state), offer))
            yield 0 if ends else beat + 1, following

    start = 0, machine.state(stalls.after_reset(registers))
    if states.explore(start, follow, MAX_STATES_A_BEAT * spec.beats) is not None:
        raise ProofFailed("the input's registers do not follow the count of beats")
    return endings


def _run_pipeline(spec: CoreSpec, stalls: Stalls, sample: Sample, endings: list[Ending]) -> Outcome:
    """From a sample's last beat to its result. The pipeline is X before and after it."""
    design, terms = stalls.design, stalls.terms
    class_sums = {f"class{index}": nets for index, nets in design.probed_by_number("class_sum").items()}
    machine = Machine(
        design,
        terms,
        stalls.others,
        fixed=stalls.moving,
        forced=input_ports(design),
        watched=output_ports(design) | class_sums,
        entries=design.probed_wires("entries"),
    )

    def run(*, cut_short: bool) -> list[dict[str, Word]]:
        own = (ending for ending in endings if ending[1].cuts_short == cut_short)
        steps = [machine.step(machine.state(registers), **offer._asdict()) for registers, offer in own]
        state = reduce(terms.join, (state for state, _ in steps))
        cycles = [{name: reduce(terms.join, (seen[name] for _, seen in steps)) for name in steps[0][1]}]
        for _ in range(spec.latency_cycles):
            state, seen = machine.step(state)
            cycles.append(seen)
        return cycles

    if spec.beats > 1 and not is_cut_short(run(cut_short=True)[-1]):
        raise ProofFailed("the result of a sample that TLAST cuts short is not all ones", "matches_model")
    cycles = run(cut_short=False)
    if cycles[-1]["m_valid"] != (1,):
        raise ProofFailed("a sample's result is not valid after the latency")
    sums = [
        next((seen[name] for seen in cycles if X not in seen.get(name, (X,))), None)
        for name in map("class{}".format, range(len(spec.model.classes)))
    ]
    return Outcome(sample, cycles[-1]["m_data"], cycles[-1]["m_last"], sums)
