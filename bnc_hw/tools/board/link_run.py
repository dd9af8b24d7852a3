"""Streaming rows to a board, and holding each answer against the golden model."""

import time
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from bnc_hw.errors import CheckError, InputError
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.uart.protocol import IDENTIFY, IDENTITY, RESULT, SAMPLE, VERSION, identity
from bnc_hw.tools.board.link import Link, NoAnswer, open_link

_LONGEST_IDENTITY = 256  # a later version may tell more


@dataclass(frozen=True)
class RunReport:
    """`fault` describes the first row whose answer is not the golden model's."""

    samples: int
    mismatches: int
    class_indices: NDArray[np.int64] = field(repr=False, compare=False)
    samples_per_second: float
    resent: int
    fault: str | None


def run_on_board(
    spec: CoreSpec, codes: NDArray[np.integer], port: str, *, baud: int, timeout: float
) -> RunReport:
    """Raises `CheckError` if the board holds another model, and `NoAnswer` if it falls silent."""
    if len(codes) == 0:
        raise InputError("there are no rows to send")
    samples = [sample.tobytes() for sample in spec.model.layout.pack(codes)]
    expected = [result.tobytes() for result in spec.expected_results(codes)]
    answers: dict[int, bytes] = {}
    with open_link(port, baud=baud, timeout=timeout, payload_bytes=spec.sample_bytes) as link:
        _check_identity(spec, link, port, baud)
        started = time.perf_counter()
        arriving = link.ask(SAMPLE, samples, answer_kind=RESULT, answer_bytes=spec.result_bytes)
        try:
            for index, answer in tqdm(arriving, total=len(samples), unit="row", leave=False, disable=None):
                answers[index] = answer
        except NoAnswer as error:
            wrong = sum(answer != expected[index] for index, answer in answers.items())
            raise NoAnswer(
                f"the board on {port} stopped answering after {len(answers):,} of {len(samples):,} rows, "
                f"{wrong:,} of them mismatched ({error}). Check its cable and its power"
            ) from error
        seconds = time.perf_counter() - started

    results = [answers[index] for index in range(len(samples))]
    bad = [index for index, result in enumerate(results) if result != expected[index]]
    return RunReport(
        samples=len(samples),
        mismatches=len(bad),
        class_indices=np.array([spec.result.class_index(result) for result in results]),
        samples_per_second=len(samples) / seconds,
        resent=link.resent,
        fault=_describe(spec, bad[0], results[bad[0]], expected[bad[0]]) if bad else None,
    )


def _check_identity(spec: CoreSpec, link: Link, port: str, baud: int) -> None:
    try:
        ((_, held),) = link.ask(IDENTIFY, [b""], answer_kind=IDENTITY, answer_bytes=_LONGEST_IDENTITY)
    except NoAnswer as error:
        heard = f"; it sent {link.bytes_heard:,} bytes that are none" * (link.bytes_heard > 0)
        raise NoAnswer(
            f"no board answers on {port} ({error}{heard}). "
            f"Check the port, and that the board holds a bitstream that was built for {baud} baud"
        ) from error
    wanted = identity(spec)
    if held[:1] != wanted[:1]:
        reason = f"does not speak version {VERSION} of the protocol"
    elif held[2:] != wanted[2:]:
        reason = f"holds another model: {held[2:].hex()[:16]}, where the folder has {spec.model.hash[:16]}"
    elif held[1] and wanted[1] and held != wanted:
        reason = f"gives scores of {held[1]} bytes, where the folder has {wanted[1]}"
    elif held != wanted:
        reason = f"holds this model {'without' if spec.scores else 'with'} --scores, unlike the folder"
    else:
        return
    raise CheckError(f"the board on {port} {reason}. Run `bnc-hw build`, and program the board again")


def _describe(spec: CoreSpec, index: int, result: bytes, expected: bytes) -> str:
    got, wanted = spec.result.class_index(result), spec.result.class_index(expected)
    if got == wanted:
        return f"data row {index + 1} has the right class, but the result {result.hex()} for {expected.hex()}"
    return f"data row {index + 1} gave class index {got}, where the golden model gives {wanted}"
