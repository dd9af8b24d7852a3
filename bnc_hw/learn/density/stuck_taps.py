"""How sliding tables tell a stuck channel: it costs much at each position where it stands still."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnc_hw.errors import InputError
from bnc_hw.learn.density.fit import MAX_DROPOUTS
from bnc_hw.model import Encoding, QuantizedNetwork, Table, Trace, Variable
from bnc_hw.model.recordings import Recordings
from bnc_hw.stages.taps.model import Tap, Taps, TapTest

BANDS_TESTED = 3  # of a channel, at each position
# Shares of a window's positions at which a channel stands still:
STUCK_SHARE = 0.5  # the least that is always an alarm
NORMAL_SHARE = 0.25  # the most, over all channels, that leaves a normal window room for its own cost
RESTING_SHARE = 0.99  # a channel that gets there in normal windows too is still by nature


def with_stuck_tests(
    model: QuantizedNetwork, normal: NDArray[np.integer]
) -> tuple[QuantizedNetwork, int | None]:
    """With a table for each channel that moves in the `normal` windows, and the least cost of a stuck one.

    The model's last class has the cost, and its last stage before the tables is a stream's taps.
    """
    old = model.encoding.layout.made_by[-1]
    assert isinstance(old, Taps)
    taps, groups = _band_tests(old, len(model.layout.columns)) if old.lines else _step_tests(old)
    shares = np.array([_still_shares(replace(taps, tests=tests), normal) for tests in groups])
    moving = np.flatnonzero((shares >= RESTING_SHARE).mean(axis=1) <= MAX_DROPOUTS)
    if not len(moving):
        return model, None
    if np.mean(shares[moving].sum(axis=0) > NORMAL_SHARE) > MAX_DROPOUTS:
        name = model.layout.names[moving[shares[moving].mean(axis=1).argmax()]]
        raise InputError(
            f"channel {name!r} changes so seldom that sliding tables cannot tell when it is stuck, which "
            "must be an alarm. Give a longer --patch, or leave out --structure sliding, or --drop the channel"
        )

    highest = model.costs_of_codes(normal)[:, -1].max() / taps.positions
    cost = 1 << int(highest / (STUCK_SHARE - NORMAL_SHARE)).bit_length()  # a power of two is one bit to add
    tests, variables, tables = list(taps.tests), list(model.encoding.variables), list(model.tables)
    for group in (groups[channel] for channel in moving):
        entries = cost * (np.arange(1 << len(group)) == 0)[:, np.newaxis]
        read = range(len(variables), len(variables) + len(group))
        tables.append(Table(tuple(read), (len(model.classes) - 1,), entries))
        variables += [Variable(len(tests) + at, (1,), (0, 1)) for at in range(len(group))]
        tests += group
    taps = replace(taps, tests=tuple(tests))
    model = replace(
        model,
        encoding=Encoding(taps.output_layout(model.encoding.layout), tuple(variables)),
        tables=tuple(tables),
        stages=tuple(taps if stage is old else stage for stage in model.stages),
        bits=max(model.bits, cost.bit_length()),
    )
    return model, int(STUCK_SHARE * cost * taps.positions)


def _step_tests(taps: Taps) -> tuple[Taps, list[tuple[TapTest, ...]]]:
    """For each channel, tests that all fail only if some of its steps are equal: each is above the next.

    A quiet channel moves only in its low bits, so the taps gain each channel that they do not have whole.
    """
    steps = sorted({0, taps.span // 3, taps.span - 1})
    if len(steps) < 2:
        raise InputError("a patch of one step cannot tell a stuck channel: give --patch 2 or more")
    known = list(zip(taps.mix, taps.shifts, strict=True))
    whole = [(tuple(row), 0) for row in np.eye(len(taps.pixel), dtype=int).tolist()]
    channels = known + [each for each in whole if each not in known]
    mix, shifts = zip(*channels, strict=True)
    wider = replace(taps, mix=mix, shifts=shifts, bounds=())
    wider = replace(wider, bounds=(*taps.ranges, *wider.ranges[len(known) :]))
    return wider, [
        tuple(
            TapTest(Tap(0, a, channel), Tap(0, b, channel), 1)
            for a, b in zip(steps, np.roll(steps, 1).tolist(), strict=True)
        )
        for channel in map(channels.index, whole)
    ]


def _band_tests(taps: Taps, channels: int) -> tuple[Taps, list[tuple[TapTest, ...]]]:
    """Bands read a channel's changes, so a stuck one has no level in any. A patch has whole bands."""
    width = taps.patch[1]
    backs = [[width - 1 - at for at in range(channel, width, channels)] for channel in range(channels)]
    return taps, [
        tuple(TapTest(Tap(0, dx, 0), None, 1) for dx in own[:: -(-len(own) // BANDS_TESTED)]) for own in backs
    ]


def _still_shares(taps: Taps, windows: NDArray[np.integer]) -> NDArray[np.float64]:
    """Of each window's positions: those at which every test fails."""
    steps = Recordings(windows.reshape(-1, len(taps.columns)), np.full(len(windows), taps.framing.window))
    return 1 - taps.apply(Trace.of(steps)).values.any(axis=1).reshape(len(windows), -1).mean(axis=1)
