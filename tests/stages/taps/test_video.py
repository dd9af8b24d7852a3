from pathlib import Path

import numpy as np
import pytest

from bnc_hw import Core
from bnc_hw.errors import BncWarning
from bnc_hw.export.folder import data_sheet_text
from bnc_hw.export.rendering import render
from bnc_hw.model.recordings import Framing
from bnc_hw.stages.taps.video import video_files
from tests.export.cases import model_of, run, run_icarus
from tests.stages.sliding import random_codes, random_sliding

BENCH = Path(__file__).with_name("video_bench.v")
AMD_ORDER = [1, 2, 0]  # green is lowest, then blue, then red


class Camera:
    """Beats, and the results that they must give."""

    def __init__(self, core, order):
        self.core, self.beats, self.results = core, [], []
        self.height, self.width = core.model.stages[0].image
        self.order, self.pixel_bits = order, 8 * core.spec.beat_bytes
        self.no_class = 256**core.spec.result_bytes - 1
        self.resets = False

    def send(self, lengths, *, tuser=True, last_tlast=True):
        """Lines of a new image. Gives what the golden model makes of the whole of it."""
        model, score_bytes = self.core.model, self.core.spec.score_bytes
        codes = random_codes(model, 1, seed=len(self.beats))
        pixels = model.layout.pack(codes).reshape(self.height * self.width, len(self.order), -1)[
            :, self.order
        ]
        ends = np.cumsum(lengths)[: None if last_tlast else -1] - 1
        for at in range(sum(lengths)):
            flags = 4 * self.resets + 2 * (tuser and at == 0) + (at in ends)
            data = int.from_bytes(pixels[at % len(pixels)].tobytes(), "little")
            self.beats.append(flags << self.pixel_bits | data)
            self.resets = False
        golden = model.run(codes)
        scores = [int(total) << 8 * (1 + at * score_bytes) for at, total in enumerate(golden.sums[0])]
        return int(golden.values[0]) + (sum(scores) if score_bytes else 0)

    def whole_frame(self):
        self.results.append(self.send([self.width] * self.height))

    def broken_frame(self, lengths, **marks):
        self.send(lengths, **marks)
        self.results.append(self.no_class)

    def every_fault(self):
        """Each is followed by a whole frame, and then all come in a row."""
        whole = [self.width] * self.height
        lines = [
            (row, length) for row in range(self.height) for length in (1, self.width - 1, self.width + 1)
        ]
        faults = [
            *(([*whole[:row], n, *whole[row + 1 :]], {}) for row, n in lines if n not in (0, self.width)),
            *((whole[:rows], {}) for rows in range(1, self.height)),
            *(([*whole[1:], n], {"last_tlast": False}) for n in range(1, self.width + 1)),
        ]
        self.send(whole, tuser=False)  # the camera is running already
        for lengths, marks in faults:
            self.broken_frame(lengths, **marks)
            self.whole_frame()
        self.broken_frame(whole, tuser=False)
        self.results += [self.send(whole * 2), self.no_class]
        for lengths, marks in faults:
            self.broken_frame(lengths, **marks)
        self.whole_frame()
        self.send(whole[1:])
        self.resets = True
        self.send(whole[:1], tuser=False)
        self.whole_frame()
        self.whole_frame()

    def play(self, folder, gaps=0, stalls=0, parameters=""):
        """Checks the results. Gives the cycles in which the pixels passed, and those of the results."""
        (folder / "beats.hex").write_text("".join(f"{beat:x}\n" for beat in self.beats))
        values = {"BEATS": len(self.beats), "GAPS": gaps, "STALLS": stalls}
        values |= {"PIXEL_BITS": self.pixel_bits, "RESULT_BITS": 8 * self.core.spec.result_bytes}
        options = [f"-DPARAMETERS={parameters} ", *(f"-Pvideo_bench.{k}={v}" for k, v in values.items())]
        printed = run_icarus(folder, *options, BENCH, "bnc_video.v", "bnc.v").stdout.splitlines()
        pixels, results = (
            [line.split()[1:] for line in printed if line.startswith(side)] for side in ("pixel", "result")
        )
        assert [ready for _, ready in pixels] == ["1"] * len(self.beats)
        assert [(int(data, 16), last) for _, data, last in results] == [(each, "1") for each in self.results]
        return [int(each[0]) for each in pixels], [int(each[0]) for each in results]


def image_core(frame=(3, 4), patch=(2, 2), channels=1, size=1, **options):
    model, _ = random_sliding(1, frame, patch, channels=channels, size=size, shift=8 * size - 4)
    return Core(model, **options)


def write_verilog(core, folder):
    """A whole folder takes much longer."""
    for name, text in {"bnc.v": core.verilog, **video_files(core.spec, core.model.stages[0])}.items():
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (((4, 5), (2, 3), 3), {"scores": True}),
        (((2, 4), (2, 4), 3, 2), {"scores": True, "ram_tables": 1}),
        (((1, 4), (1, 2), 2), {"scores": True}),
        (((3, 1), (2, 1)), {}),
    ],
    ids=["colour", "one position", "one line", "one column"],
)
def test_whole_frames_get_their_class_and_broken_ones_none(shape, options, tmp_path):
    core = image_core(*shape, **options)
    write_verilog(core, tmp_path)
    channels = len(core.model.stages[0].pixel)
    camera = Camera(core, AMD_ORDER if channels == 3 else range(channels))
    camera.every_fault()
    assert len(set(camera.results)) > 2

    pixels, results = camera.play(tmp_path)
    assert np.count_nonzero(np.diff(pixels) > 1) == 1  # the bench's own pause for the reset
    assert results[-1] - pixels[-1] == core.spec.latency_cycles + 1
    camera.play(tmp_path, gaps=50, stalls=50)
    pixels, _ = camera.play(tmp_path, stalls=90)
    assert np.count_nonzero(np.diff(pixels) > 1) > 1

    every_warning = "-Wall", "-Wfuture-PROCASSINIT", "-DBNC_HW_WAIVE_PROCASSINIT"
    run(
        "verilator",
        "--lint-only",
        *every_warning,
        "--top-module",
        "bnc_video",
        "bnc_video.v",
        "bnc.v",
        cwd=tmp_path,
    )


def test_parameters_set_the_order_of_the_colours(tmp_path):
    core = image_core(channels=3, scores=True)
    write_verilog(core, tmp_path)
    camera = Camera(core, [2, 1, 0])
    for _ in range(5):
        camera.whole_frame()
    camera.play(tmp_path, parameters="#(.RED_AT(2),.GREEN_AT(1),.BLUE_AT(0))")
    with pytest.raises(AssertionError):
        camera.play(tmp_path)


def test_only_a_core_that_takes_whole_pixels_has_the_module():
    stream, _ = random_sliding(2, (1, 8), (1, 3), framing=Framing(8, 8))
    cores = {"whole": image_core(), "parts": image_core(channels=3, beat_bytes=1), "stream": Core(stream)}
    for name, core in cores.items():
        sheet, fusesoc = data_sheet_text(core.spec, {}), render("fusesoc.core", core.spec)
        for place in video_files(core.spec, core.model.stages[0]), sheet, fusesoc:
            assert ("bnc_video.v" in place) == (name == "whole")
        assert ("with `--beat-bytes 3`" in sheet) == (name == "parts")


@pytest.mark.filterwarnings("error")
def test_the_module_follows_the_rules_of_the_folder(tmp_path):
    path, mine, core = tmp_path / "bnc_video.v", "module bnc_video; endmodule\n", image_core()
    path.write_text(mine)
    for _ in ("no core yet", "an earlier core"):
        with pytest.warns(BncWarning, match="bnc_video.v is not from bnc_hw"):
            core.write(tmp_path)
        assert path.read_text() == mine

    path.unlink()
    core.write(tmp_path)
    path.write_text(edited := path.read_text() + "// mine\n")
    with pytest.warns(BncWarning, match="bnc_video.v was edited"):
        core.write(tmp_path)
    assert (tmp_path / "bnc_video.v.edited").read_text() == edited

    with pytest.warns(BncWarning, match="made for the earlier core: bnc_video.v"):
        Core(model_of(core.model.layout.columns[:1])).write(tmp_path)
