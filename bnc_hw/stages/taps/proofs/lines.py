"""Shows what the delay lines hold, by running them on variables until their state repeats."""

from collections.abc import Hashable
from typing import NamedTuple

from bnc_hw.stages.taps.model import Taps
from bnc_hw.tools.proofs.design import Design, Net
from bnc_hw.tools.proofs.parts import Part, Seen, joined_probe
from bnc_hw.tools.proofs.results import ProofFailed
from bnc_hw.tools.proofs.stalls import Stalls
from bnc_hw.tools.proofs.symbolic.terms import Term, Word, X

_PROBLEM = "the delay lines do not give each tap from a fixed number of pixels back"


class Source(NamedTuple):
    """A bit of what a channel's register held, `delay` shifts ago."""

    delay: int
    channel: str
    bit: int


def channel_wires(design: Design) -> dict[str, list[Net]]:
    return {f"channel{index}": nets for index, nets in design.probed_by_number("newest_channel").items()}


def reach(golden: Taps) -> int:
    """The delay of a patch's first pixel."""
    return (golden.patch[0] - 1) * golden.frame[1] + golden.patch[1] - 1


def tap_sources(golden: Taps, stalls: Stalls) -> list[Source]:
    """What each bit of the probe `taps` is, once its pixel has come after a reset."""
    design, terms = stalls.design, stalls.terms
    channels = channel_wires(design)
    forced = channels | {"shift": design.probed_bit("pixel_shift")}
    part = Part(stalls, forced, {"taps": joined_probe(design, "taps")})
    pixels: list[Seen] = []
    taps: list[Word] = []
    origins: dict[Term, Source] = {}  # with the pixel's number in place of a delay

    def any_pixel() -> Seen:
        return {name: terms.variables(len(nets)) for name, nets in channels.items()}

    def aged(term: Term) -> Hashable:
        """The same for a state, and for that which follows with all pixels moved on."""
        if term in terms.contents:
            return tuple(tuple(map(aged, word)) for word in terms.contents[term])
        return (len(pixels) - origins[term].delay, *origins[term][1:]) if term in origins else term

    _check_holding(part, design, any_pixel())
    state, before = part.after_reset(), None
    period = golden.frame[1] if golden.patch[0] > 1 else 1  # a line in RAM has an address that goes round
    for _ in range(reach(golden) // period + 4):
        now = tuple(map(aged, state))
        for _ in range(period):
            pixel = any_pixel()
            for name, word in pixel.items():
                origins |= {term: Source(len(pixels), name, bit) for bit, term in enumerate(word)}
            state, seen = part.step(state, shift=(1,), **pixel)
            pixels.append(pixel)
            taps.append(seen["taps"])
        if now == before:  # so this period stands for all later ones
            break
        before = now
    else:
        raise ProofFailed(_PROBLEM)

    if not origins.keys() >= set(taps[-period]):
        raise ProofFailed(_PROBLEM)
    sources = [
        origins[term]._replace(delay=len(taps) - period - origins[term].delay) for term in taps[-period]
    ]
    for place, (delay, channel, bit) in enumerate(sources):
        if any(own[place] != pixel[channel][bit] for own, pixel in zip(taps[delay:], pixels, strict=False)):
            raise ProofFailed(_PROBLEM)
    return sources


def _check_holding(part: Part, design: Design, pixel: Seen) -> None:
    state = part.terms.variables(len(part.registers))
    (held, seen), (_, shifting) = (part.step(state, shift=(shift,), **pixel) for shift in (0, 1))
    for net, before, after in zip(part.registers, state, held, strict=True):
        if before != after:
            raise ProofFailed(f"{design.name_of(net)} can change without a pixel")
    if X in seen["taps"] or seen["taps"] != shifting["taps"]:
        raise ProofFailed(_PROBLEM)
