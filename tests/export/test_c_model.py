"""NAME.c is built with the undefined-behaviour sanitizer, and held against the golden model's sums."""

import ctypes

import numpy as np
import pytest

from bnc_hw.export.c_header import header_text
from bnc_hw.export.c_model import model_text
from bnc_hw.model import Encoding, Layout, NumericColumn, QuantizedNetwork, Table, Variable
from bnc_hw.rtl.responses import responses
from bnc_hw.stages.decision.model import Decision, leads
from bnc_hw.stages.front_end.model import FrontEnd
from bnc_hw.stages.registry import core_spec
from tests.export.cases import RV32I, STRICT, model_of, run
from tests.front_ends import SHAPES, random_recordings, random_stream_model
from tests.networks import STRUCTURES, probing_codes, random_quantized

SANITIZED = ("gcc", "-std=c99", "-O1", "-fsanitize=undefined,bounds-strict", "-fno-sanitize-recover=all")


def write_sources(model, folder, name="bnc"):
    spec = core_spec(model, name=name, arch="serial")
    (folder / f"{name}.h").write_text(header_text(spec), encoding="ascii")
    (folder / f"{name}.c").write_text(model_text(spec), encoding="ascii")
    return spec


def build(model, folder):
    spec = write_sources(model, folder)
    run(*SANITIZED, *STRICT, "-shared", "-fPIC", "-o", "bnc.so", "bnc.c", cwd=folder)
    return spec, ctypes.CDLL(str(folder / "bnc.so"))


def check_table_model(model, folder):
    _, library = build(model, folder)
    codes, sums = probing_codes(model), (ctypes.c_uint64 * len(model.classes))()
    bins = model.encoding.bins_of_codes(codes)
    found = [
        (library.bnc_classify(sample), library.bnc_classify_sums(sample, sums), list(sums))
        for sample in map(bytes, model.layout.pack(codes))
    ]
    results = model.decide(bins).tolist()
    assert found == list(zip(results, results, model.sums_of_bins(bins).tolist(), strict=True))
    return results


@pytest.mark.parametrize(
    ("structure", "options"),
    [
        *((structure, {}) for structure in STRUCTURES),
        ("ferns", {"bits": 1, "classes": 2}),
        ("tan", {"bits": 2, "classes": 300}),
        ("naive", {"bits": 7, "sum_bits": 8}),
        ("mixed", {"bits": 11, "classes": 1, "columns": 1}),
        ("mixed", {"bits": 32}),
    ],
)
def test_it_gives_the_golden_sums_and_class(structure, options, tmp_path):
    check_table_model(random_quantized(3, structure=structure, **options), tmp_path)


def test_wide_columns_and_plain_tests(tmp_path):
    columns = [NumericColumn(name=f"x{size}", bytes=size, signed=size != 5) for size in (4, 5, 6)]
    cuts = [
        (index, code) for index, each in enumerate(columns) for code in (each.min_code + 1, 7, each.max_code)
    ]
    encoding = Encoding(Layout(columns, (0, 1)), [Variable(index, (code,), (0, 1)) for index, code in cuts])
    table = Table(range(9), (1,), np.random.default_rng(0).integers(256, size=(512, 1)))
    check_table_model(QuantizedNetwork(encoding, [128, 0], [table], bits=8, unit=1), tmp_path)


def test_a_model_of_priors_alone(tmp_path):
    encoding = Encoding(Layout([NumericColumn(name="x")], "abc"), ())
    assert set(check_table_model(QuantizedNetwork(encoding, [2, 1, 1], (), bits=2, unit=1), tmp_path)) == {1}


@pytest.mark.parametrize(("min_lead", "sum_bits"), [(1, None), (2.5, 4), (2**40, None)])
def test_the_reject_rule(min_lead, sum_bits, tmp_path):
    model = random_quantized(2, structure="naive", sum_bits=sum_bits).with_stages(Decision(min_lead))
    found = leads(model.sums_of_bins(model.encoding.bins_of_codes(probing_codes(model))))
    assert min_lead > model.max_sum or {int(min_lead) - 1, int(min_lead)} <= set(found)
    assert model.reject_index in check_table_model(model, tmp_path)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_stream_gives_results_at_the_steps_that_the_core_does(shape, tmp_path):
    model = random_stream_model(len(shape), **SHAPES[shape])
    spec, library = build(model, tmp_path)
    recordings, sums = (
        random_recordings(FrontEnd.of(model), count=40),
        (ctypes.c_uint64 * len(model.classes))(),
    )
    steps = list(
        zip(
            map(bytes, model.layout.pack(recordings.codes)),
            model.layout.framing.lasts(recordings.lengths),
            strict=True,
        )
    )
    due = responses(spec, recordings.codes, model.layout.framing.lasts(recordings.lengths))
    expected = np.full(len(steps), -1)
    expected[due.samples[due.is_answer]] = model.decide(model.bins(recordings))

    plain = [(library.bnc_classify_last if last else library.bnc_classify)(step) for step, last in steps]
    assert plain == expected.tolist()
    found = [list(sums) for step, last in steps if library.bnc_classify_sums(step, int(last), sums) >= 0]
    assert found == model.sums(recordings).tolist()


@pytest.mark.parametrize("model", [random_quantized(0), random_stream_model(0)], ids=["table", "stream"])
def test_it_builds_for_rv32i_with_no_library_and_no_floating_point(model, tmp_path):
    write_sources(model, tmp_path)
    (tmp_path / "main.c").write_text("""#include "bnc.h"
        int start(const bnc_integer *numbers) {
            uint8_t sample[BNC_PACKED_BYTES];
            return bnc_pack_integers(sample, numbers, NULL) ? -1 : bnc_classify(sample);
        }\n""")
    run(*RV32I, *STRICT, "-O2", "-nostdlib", "-Wl,-e,start", "main.c", "bnc.c", "-lgcc", cwd=tmp_path)
    symbols = run("riscv64-unknown-elf-nm", "a.out", cwd=tmp_path).stdout
    assert "bnc_classify" in symbols and "df" not in symbols  # as in __muldf3


def test_two_cores_named_as_c_keywords_serve_one_cpp_program(tmp_path):
    model = model_of([NumericColumn(name="x")])
    for name in ("double", "goto"):
        write_sources(model, tmp_path, name)
    (tmp_path / "main.cpp").write_text("""#include "double.h"\n#include "goto.h"
        int main() { const uint8_t row[] = {1}; return 10 + double_classify(row) + goto_classify(row); }
    """)
    run("gcc", *STRICT, "main.cpp", "double.c", "goto.c", cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path, check=False).returncode == 10 + 2 * model.predict([[1]])[0]
