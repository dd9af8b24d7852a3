"""Streaming rows to a board, and holding each answer against the golden model."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from bnc_hw.errors import CheckError
from bnc_hw.export.manifest import checked_image
from bnc_hw.model.recordings import Recordings
from bnc_hw.model.windows import Windows
from bnc_hw.rtl.reloadable.status import ModelStatus
from bnc_hw.rtl.responses import check_any_answer, codes_and_lasts, responses
from bnc_hw.rtl.spec import CoreSpec, Samples
from bnc_hw.rtl.uart.protocol import (
    IDENTIFY,
    IDENTITY,
    IMAGE,
    LAST_STEP,
    RELOADABLE_IDENTITY_BYTES,
    RESULT,
    SAMPLE,
    UNLOCK,
    VERSION,
    identity,
)
from bnc_hw.tools.board.link import MAX_TRIES, Link, NoAnswer, open_link

_LONGEST_IDENTITY = 256  # a later version may tell more
_STATUS = 10  # its place in a reloadable core's identity, after which comes the model's hash


@dataclass(frozen=True)
class RunReport:
    """`fault` describes the first row whose answer is not the golden model's.

    For a stream, `samples` and `class_indices` are of windows, and the rate is of steps.
    """

    samples: int
    mismatches: int
    class_indices: NDArray[np.int64] = field(repr=False, compare=False)
    samples_per_second: float
    resent: int
    fault: str | None


def run_on_board(
    spec: CoreSpec, samples: Samples, port: str, *, baud: int, timeout: float, load: bool = False
) -> RunReport:
    """Raises `CheckError` if the board holds another model, and `NoAnswer` if it falls silent.

    With `load`, a reloadable core is first given the spec's image.
    """
    image = checked_image(spec) if load else b""
    check_any_answer(spec, samples, "send")
    codes, lasts = codes_and_lasts(samples)
    due, payloads = responses(spec, codes, lasts), [row.tobytes() for row in spec.model.layout.pack(codes)]
    expected = [b""] * len(payloads)
    for index, result in zip(due.samples, due.results, strict=True):
        expected[index] = result.tobytes()
    answers: dict[int, bytes] = {}
    with open_link(
        port, baud=baud, timeout=timeout, payload_bytes=max(spec.sample_bytes, len(image))
    ) as link:
        held = _check_core(spec, link, port, baud)
        if spec.reloadable:
            _check_model(spec, _load(link, image, port) if load else held, port)
        started = time.perf_counter()
        if isinstance(samples, Recordings):
            arriving = _ask_recordings(spec, link, samples, payloads)
        else:
            arriving = link.ask(SAMPLE, payloads, answer_kind=RESULT, answer_bytes=spec.result_bytes)
        try:
            for index, answer in tqdm(arriving, total=len(payloads), unit="row", leave=False, disable=None):
                answers[index] = answer
        except NoAnswer as error:
            wrong = sum(answer != expected[index] for index, answer in answers.items())
            raise NoAnswer(
                f"the board on {port} stopped answering after {len(answers):,} of {len(payloads):,} rows, "
                f"{wrong:,} of them mismatched ({error}). Check its cable and its power"
            ) from error
        seconds = time.perf_counter() - started

    bad = [index for index, result in enumerate(expected) if answers[index] != result]
    indices = [spec.result.class_index(answers[index]) for index in due.samples[due.is_answer]]
    return RunReport(
        samples=len(indices),
        mismatches=len(bad),
        class_indices=np.array(indices, dtype=np.int64),
        samples_per_second=len(payloads) / seconds,
        resent=link.resent,
        fault=_describe(spec, bad[0], answers[bad[0]], expected[bad[0]]) if bad else None,
    )


def _ask_recordings(
    spec: CoreSpec, link: Link, recordings: Recordings, steps: list[bytes]
) -> Iterator[tuple[int, bytes]]:
    """Each step's answer, in order. A lost step spoils the history, so the steps before it go again."""
    assert spec.model.windows
    ask = partial(link.ask, answer_kind=RESULT, answer_bytes=spec.result_bytes, resend=False)
    for first, length in zip(recordings.firsts.tolist(), recordings.lengths.tolist(), strict=True):
        recording, answered, tries = steps[first : first + length], 0, 0
        while answered < length:
            at = _replay_from(spec.model.windows, answered)
            for kind, stop in (SAMPLE, length - 1), (LAST_STEP, length):
                for _, answer in ask(kind, recording[at:stop]):
                    if at == answered:
                        yield first + at, answer
                        answered, tries = answered + 1, 0
                    at += 1
                if at < stop:
                    if (tries := tries + 1) == MAX_TRIES:
                        raise NoAnswer(f"a step was lost in {MAX_TRIES} tries")
                    _identity_of(link)  # which resets the core
                    break


def _replay_from(windows: Windows, step: int) -> int:
    """The latest start of a recording after which the results from `step` on are as they were."""
    window, hop = windows.framing.window, windows.framing.hop
    return 0 if windows.framing.clips else max(0, step - window + 1 - windows.reach) // hop * hop


def _identity_of(link: Link) -> bytes:
    ((_, held),) = link.ask(IDENTIFY, [b""], answer_kind=IDENTITY, answer_bytes=_LONGEST_IDENTITY)
    return held


def _check_core(spec: CoreSpec, link: Link, port: str, baud: int) -> bytes:
    """The board's identity, if its bitstream is that of the spec."""
    try:
        held = _identity_of(link)
    except NoAnswer as error:
        heard = f"; it sent {link.bytes_heard:,} bytes that are none" * (link.bytes_heard > 0)
        raise NoAnswer(
            f"no board answers on {port} ({error}{heard}). "
            f"Check the port, and that the board holds a bitstream that was built for {baud} baud"
        ) from error
    is_reloadable, whole = len(held) == RELOADABLE_IDENTITY_BYTES, held
    wanted = identity(spec)
    if is_reloadable and spec.reloadable:
        held, wanted = held[:_STATUS], wanted[:_STATUS]
    if held[:1] != wanted[:1]:
        reason = f"does not speak version {VERSION} of the protocol"
    elif is_reloadable != spec.reloadable:
        reason = f"holds a core that is {'' if is_reloadable else 'not '}reloadable, unlike the folder's"
    elif is_reloadable and held[2:] != wanted[2:]:
        reason = f"holds a core of another capacity or layout: {held[2:].hex()}, not {spec.core_hash}"
    elif held[2:] != wanted[2:]:
        reason = f"holds another model: {held[2:].hex()[:16]}, where the folder has {spec.model.hash[:16]}"
    elif held[1] and wanted[1] and held != wanted:
        reason = f"gives scores of {held[1]} bytes, where the folder has {wanted[1]}"
    elif held != wanted:
        reason = f"holds this model {'without' if spec.scores else 'with'} --scores, unlike the folder"
    else:
        return whole
    raise CheckError(f"the board on {port} {reason}. Run `bnc-hw build`, and program the board again")


def _load(link: Link, image: bytes, port: str) -> bytes:
    """The board's identity after it has taken the image. A damaged frame is not answered, and goes again."""
    ask = partial(link.ask, answer_kind=IDENTITY, answer_bytes=RELOADABLE_IDENTITY_BYTES)
    try:
        for _ in range(MAX_TRIES):
            list(ask(UNLOCK, [b""]))
            for _, held in ask(IMAGE, [image], resend=False):
                return held
        raise NoAnswer(f"the image was damaged on its way in {MAX_TRIES} tries")
    except NoAnswer as error:
        raise NoAnswer(
            f"the load on {port} failed ({error}). The core may give no class until a load succeeds: "
            "check the cable, or build for a lower --baud"
        ) from error


def _check_model(spec: CoreSpec, held: bytes, port: str) -> None:
    status, model_hash = held[_STATUS], held[_STATUS + 1 :].hex()
    if status != ModelStatus.READY:
        meaning = next((each.meaning for each in ModelStatus if each == status), f"status {status}")
        reason = f"holds no model ({meaning})"
    elif not spec.model.hash.startswith(model_hash):
        reason = f"holds another model: {model_hash}, where the folder has {spec.model.hash[:16]}"
    else:
        return
    raise CheckError(f"the board on {port} {reason}. `bnc-hw run --load` loads the folder's")


def _describe(spec: CoreSpec, index: int, result: bytes, expected: bytes) -> str:
    if len(result) != len(expected):
        return f"data row {index + 1} gave {len(result)} bytes of result, where {len(expected)} are due"
    got, wanted = spec.result.class_index(result), spec.result.class_index(expected)
    if got == wanted:
        return f"data row {index + 1} has the right class, but the result {result.hex()} for {expected.hex()}"
    return f"data row {index + 1} gave class index {got}, where the golden model gives {wanted}"
