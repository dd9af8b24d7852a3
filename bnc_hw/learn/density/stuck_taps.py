"""How sliding tables tell a stuck channel: it costs much at each position where it stands still."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.suspects import warn
from bnc_hw.errors import InputError
from bnc_hw.learn.density.fences import fence
from bnc_hw.learn.density.fit import MAX_DROPOUTS
from bnc_hw.model import Encoding, QuantizedNetwork, Table, Trace, Variable
from bnc_hw.model.recordings import Recordings
from bnc_hw.stages.taps.model import Tap, Taps, TapTest

STEPS_COMPARED = (3, 5, 8)  # the fewest that serve. Those of a quiet channel are often equal by chance
# Shares of a window's positions at which a channel stands still:
STUCK_SHARE = 0.5  # the least that is always an alarm
NORMAL_SHARE = 0.25  # the most, over all channels, that leaves a normal window room for its own cost
RESTING_SHARE = 0.99  # a channel that gets there in normal windows too is still by nature

Check = tuple[tuple[TapTest, ...], NDArray[np.bool_]]  # tests, and which of their addresses are a fault


def with_stuck_tests(
    model: QuantizedNetwork, normal: NDArray[np.integer]
) -> tuple[QuantizedNetwork, int | None]:
    """With a table for each channel, and the least cost of a stuck one.

    A channel that rests in `normal` windows is at fault only outside their range, as at a rail. The model's
    last class has the cost.
    """
    old = model.encoding.layout.made_by[-1]
    assert isinstance(old, Taps)
    if old.lines:
        raise InputError(
            "this model reads bands, which cannot show a stuck channel, and that must be an alarm: "
            "give --normal and --max-false-alarms to `train` or `compile`, which then use no bands"
        )
    taps, places = _with_whole_channels(old)
    still, shares = _still_tests(taps, places, normal, model.layout.names)
    checks: list[Check] = []
    for channel, resting in enumerate((shares >= RESTING_SHARE).mean(axis=1)):
        if resting <= MAX_DROPOUTS:
            checks.append((still[channel], np.arange(1 << len(still[channel])) == 0))
            continue
        name, codes = model.layout.names[channel], normal.reshape(-1, len(places))[:, channel]
        warn(
            f"channel {name!r} does not move in {resting:.2%} of the training windows. Those count as normal"
        )
        if edges := fence(channel, taps.pixel[channel], codes, is_close=False):
            tests = tuple(TapTest(Tap(0, 0, places[channel]), None, edge) for edge in edges.thresholds)
            passed = np.bitwise_count(np.arange(1 << len(tests)))
            checks.append((tests, np.array(edges.bins, dtype=bool)[passed]))
    if not checks:
        return model, None

    highest = model.costs_of_codes(normal)[:, -1].max() / taps.positions
    cost = 1 << int(highest / (STUCK_SHARE - NORMAL_SHARE)).bit_length()  # a power of two is one bit to add
    all_tests, variables, tables = list(taps.tests), list(model.encoding.variables), list(model.tables)
    for tests, is_fault in checks:
        read = range(len(variables), len(variables) + len(tests))
        tables.append(Table(tuple(read), (len(model.classes) - 1,), cost * is_fault[:, np.newaxis]))
        variables += [Variable(len(all_tests) + at, (1,), (0, 1)) for at in range(len(tests))]
        all_tests += tests
    taps = replace(taps, tests=tuple(all_tests))
    model = replace(
        model,
        encoding=Encoding(taps.output_layout(model.encoding.layout), tuple(variables)),
        tables=tuple(tables),
        stages=tuple(taps if stage is old else stage for stage in model.stages),
        bits=max(model.bits, cost.bit_length()),
    )
    return model, int(STUCK_SHARE * cost * taps.positions)


def _with_whole_channels(taps: Taps) -> tuple[Taps, list[int]]:
    """And where each is among the taps' channels. A quiet channel moves only in its low bits."""
    whole = [(tuple(row), 0) for row in np.eye(len(taps.pixel), dtype=int).tolist()]
    channels = [*zip(taps.mix, taps.shifts, strict=True), *whole]
    mix, shifts = zip(*channels, strict=True)
    wider = replace(taps, mix=mix, shifts=shifts, bounds=())
    wider = replace(wider, bounds=(*taps.ranges, *wider.ranges[len(taps.mix) :]))
    return wider, list(range(len(taps.mix), len(channels)))


def _still_tests(
    taps: Taps, places: list[int], normal: NDArray[np.integer], names: list[str]
) -> tuple[list[tuple[TapTest, ...]], NDArray[np.float64]]:
    """For each channel, tests that all fail only if some steps are equal, and how often in each window.

    Each test asks whether a step is above the next, in a ring.
    """
    if taps.span < 2:
        raise InputError("a patch of one step cannot tell a stuck channel: give --patch 2 or more")
    for count in STEPS_COMPARED:
        steps = np.unique(np.linspace(0, 1, count) ** 1.5 * (taps.span - 1) // 1).astype(int).tolist()
        pairs = list(zip(steps, [steps[-1], *steps[:-1]], strict=True))  # uneven, or one pitch would hide
        tests = [tuple(TapTest(Tap(0, a, at), Tap(0, b, at), 1) for a, b in pairs) for at in places]
        shares = np.array([_still_shares(replace(taps, tests=each), normal) for each in tests])
        moves = (shares >= RESTING_SHARE).mean(axis=1) <= MAX_DROPOUTS
        if np.mean(shares[moves].sum(axis=0) > NORMAL_SHARE) <= MAX_DROPOUTS:
            return tests, shares
    name = names[np.argmax(moves * shares.mean(axis=1))]
    raise InputError(
        f"channel {name!r} stands still for much of a normal window, as a slow signal or a short clip does. "
        "Sliding tables could not tell when it is stuck, which must be an alarm: leave out --structure "
        "sliding, or --drop the channel"
    )


def _still_shares(taps: Taps, windows: NDArray[np.integer]) -> NDArray[np.float64]:
    """Of each window's positions: those at which every test fails."""
    steps = Recordings(windows.reshape(-1, len(taps.columns)), np.full(len(windows), taps.framing.window))
    return 1 - taps.apply(Trace.of(steps)).values.any(axis=1).reshape(len(windows), -1).mean(axis=1)
