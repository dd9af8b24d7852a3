"""The header is compiled into a shared library, and called on the same rows as Python."""

import ctypes
import itertools
import math

import numpy as np
import pytest

from bnc_hw import Core, InputError
from bnc_hw.export.c_header import header_text, identifiers, takes_text
from bnc_hw.model import CategoryColumn, NumericColumn
from bnc_hw.model.columns import spelling
from tests.export.cases import AWKWARD_NAMES, STRICT, awkward_model, model_of, run
from tests.networks import probing_codes, random_quantized

COMPILERS = {
    "c99": (
        "gcc",
        "-std=c99",
        "-fsanitize=undefined,float-cast-overflow",
        "-fsanitize-undefined-trap-on-error",
    ),
    "c99 with fast maths": (
        "gcc",
        "-std=c99",
        "-O2",
        "-ffinite-math-only",
        "-fassociative-math",
        "-fno-signed-zeros",
        "-fno-trapping-math",
    ),
    "c++": ("g++", "-std=c++11", "-xc++"),
}
EXPORTS = """
#include "bnc.h"
#ifdef __cplusplus
extern "C" {
#endif
int pack(uint8_t *sample, const double *numbers, const char *const *texts) {
    return bnc_pack(sample, numbers, texts);
}
int pack_integers(uint8_t *sample, const bnc_integer *numbers, const char *const *texts) {
    return bnc_pack_integers(sample, numbers, texts);
}
unsigned integer_bytes(void) { return sizeof(bnc_integer); }
unsigned class_index(const uint8_t *result) { return bnc_class_index(result); }
const char *class_name(unsigned index) { return bnc_class_name(index); }
const char *column_name(unsigned index) { return bnc_column_name(index); }
unsigned cut_short(void) { return BNC_CUT_SHORT; }
#if BNC_SCORE_BYTES
uint64_t score(const uint8_t *result, unsigned index) { return bnc_score(result, index); }
#endif
#ifdef __cplusplus
}
#endif
"""
GUARD = b"\xa5" * 8


def compile_header(core, folder, compiler="c99"):
    (folder / "bnc.h").write_text(header_text(core.spec), encoding="ascii")
    (folder / "exports.c").write_text(EXPORTS)
    run(*COMPILERS[compiler], *STRICT, "-shared", "-fPIC", "-o", "header.so", "exports.c", cwd=folder)
    library = ctypes.CDLL(str(folder / "header.so"))
    library.class_name.restype = library.column_name.restype = ctypes.c_char_p
    return library


def pack_in_c(library, core, row):
    """The status and the bytes."""
    numbers, texts = (ctypes.c_double * len(row))(), (ctypes.c_char_p * len(row))()
    for index, (column, value) in enumerate(zip(core.model.layout.columns, row, strict=True)):
        if takes_text(column):
            texts[index] = None if value is None else spelling(value).encode()
        else:
            numbers[index] = math.nan if value is None else value
    size = core.spec.beats * core.spec.beat_bytes
    sample = ctypes.create_string_buffer(b"\xee" * size + GUARD, size + len(GUARD))
    status = library.pack(sample, numbers, texts)
    assert sample.raw[size:] == GUARD
    return status, sample.raw[:size]


def hard_values(column, rng):
    """Ties and their nearest neighbours, around zero, both ends of the range and at random."""
    codes = [0, column.min_code, column.max_code, *rng.integers(column.min_code, column.max_code, 4)]
    ties = np.add.outer(codes, np.arange(-2.5, 3, 0.5)).ravel() * 2.0**-column.fraction_bits
    extremes = np.array([0.0, 5e-324, 1e-6, 1e19, 1.7e308, math.inf])
    values = np.concatenate(
        [ties, np.nextafter(ties, math.inf), np.nextafter(ties, -math.inf), extremes, -extremes]
    )
    return [*values.tolist(), *[None] * column.nullable]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.filterwarnings("ignore:column .* has categories unknown")
def test_c_packs_the_same_bytes_as_python(compiler, tmp_path):
    rng = np.random.default_rng(0)
    values = {}
    for size in range(1, 7):
        for fraction_bits in (0, 3, 27, -5, 900, -900):
            for signed, nullable in ((False, False), (True, False), (False, True), (True, True)):
                column = NumericColumn(
                    name=f"x{len(values)}",
                    bytes=size,
                    signed=signed,
                    nullable=nullable,
                    fraction_bits=fraction_bits,
                )
                values[column] = hard_values(column, rng)
    for categories, strangers in [
        (("red", "green", "", "温度", "a\0b"), ["Red", "re", "reddish", "a"]),
        ((4, 6, -8, 0, 0.1, 1e-6, 1e22), [1, 2, 4.000001, -0.0, math.inf]),
        ((1, "one", 2.0, 2.5, True), [3, "two"]),
        ((2**53, 2**53 + 1), [2**53 + 2]),
        (tuple(f"c{index}" for index in range(260)), ["c260"]),
    ]:
        for nullable in (False, True):
            size = 1 + (len(categories) > 250)
            column = CategoryColumn(
                name=f"x{len(values)}", bytes=size, categories=categories, nullable=nullable
            )
            values[column] = [value for value in (*categories, *strangers, None) if value != "a\0b"]

    core = Core(model_of(values), arch="serial", beat_bytes=7)
    library = compile_header(core, tmp_path, compiler)
    rows = [[options[row % len(options)] for options in values.values()] for row in range(262)]
    assert max(map(len, values.values())) <= len(rows)
    assert [pack_in_c(library, core, row) for row in rows] == [(0, sample) for sample in core.pack(rows)]


@pytest.mark.filterwarnings("ignore:.*unknown to the model")
@pytest.mark.parametrize(
    ("sizes", "fractions", "integer"),
    [
        ((1, 2, 3), (0, 3, 62, 900, -1, -5), ctypes.c_int32),
        ((1, 4, 6), (0, 9, -9, -63, -900), ctypes.c_int64),
    ],
)
def test_integers_pack_the_same_bytes_as_python(sizes, fractions, integer, tmp_path):
    largest, values = 2 ** (8 * ctypes.sizeof(integer) - 1) - 1, {}
    for size, bits, signed, nullable in itertools.product(sizes, fractions, (False, True), (False, True)):
        name = f"x{len(values)}"
        column = NumericColumn(name=name, bytes=size, signed=signed, nullable=nullable, fraction_bits=bits)
        codes = np.add.outer([0, column.min_code, column.max_code], np.arange(-2.5, 3, 0.5)).ravel()
        near = {int(code * 2.0**-bits) + by for code in codes for by in (-1, 0, 1)}
        exact = [value for value in near if abs(value) <= min(largest, 2**53)]  # as Python's floats are
        values[column] = [*exact, largest, -largest, *[None] * nullable]
    values[CategoryColumn(name="numbers", categories=(4, 0.5, -8, 1e22))] = [4, 0, -8, 1, None]
    values[CategoryColumn(name="texts", categories=("red", "re"))] = ["re", "red", "r", "reds", None]
    core = Core(model_of(values), arch="serial", beat_bytes=7)
    library = compile_header(core, tmp_path)
    assert library.integer_bytes() == ctypes.sizeof(integer)

    rows = [[options[row % len(options)] for options in values.values()] for row in range(102)]
    assert max(map(len, values.values())) <= len(rows)
    for (*numbers, text), expected in zip(rows, core.pack(rows), strict=True):
        numbers = (integer * len(values))(*(-largest - 1 if each is None else each for each in numbers))
        texts = (ctypes.c_char_p * len(values))()
        texts[-1] = text and text.encode()
        sample = ctypes.create_string_buffer(b"\xee" * len(expected) + GUARD)
        assert library.pack_integers(sample, numbers, texts) == 0
        assert sample.raw[:-1] == expected + GUARD


def test_only_packing_doubles_needs_a_64_bit_double(tmp_path):
    (tmp_path / "bnc.h").write_text(header_text(Core(model_of([NumericColumn(name="a")])).spec))
    narrow = '#include <float.h>\n#undef DBL_MANT_DIG\n#define DBL_MANT_DIG 24\n#include "bnc.h"\n'
    for function, complaint in [("bnc_pack_integers", ""), ("bnc_pack", "needs_a_64_bit_double")]:
        (tmp_path / "use.c").write_text(f"{narrow}int use(uint8_t *to) {{ return {function}(to, 0, 0); }}\n")
        done = run("gcc", "-std=c99", "-c", "use.c", cwd=tmp_path, check=False)
        assert bool(done.returncode) == bool(complaint) and complaint in done.stdout


def test_a_gap_without_a_code_is_refused_as_in_python(tmp_path):
    core = Core(model_of([NumericColumn(name="a", nullable=True), NumericColumn(name="b")]))
    library = compile_header(core, tmp_path)
    assert pack_in_c(library, core, [None, 2.0]) == (0, b"\xff\x02")
    assert pack_in_c(library, core, [1.0, None])[0] == 2
    with pytest.raises(InputError, match="'b' has a missing value"):
        core.pack([[1.0, None]])


@pytest.mark.filterwarnings("ignore:.*unknown to the model")
def test_states_that_spell_numbers_pack_from_either_array(tmp_path):
    states = [("0", "1"), ("2.50", "-1", "TRUE"), ("unused",)]
    core = Core(model_of([CategoryColumn(name=f"x{n}", categories=each) for n, each in enumerate(states)]))
    library, sample = compile_header(core, tmp_path), ctypes.create_string_buffer(3)
    for row, codes in [([0, 1], [0, 2]), ([1, 2.5], [1, 0]), ([7, math.nan], [2, 3])]:
        assert library.pack(sample, (ctypes.c_double * 3)(*row), None) == 0
        assert list(sample.raw[:2]) == list(core.pack([[*row, None]])[0][:2]) == codes
    assert pack_in_c(library, core, ["1", "-1", "unused"]) == (0, bytes([1, 1, 0]))


def test_a_null_array_that_a_column_needs_is_refused(tmp_path):
    columns = [CategoryColumn(name="a", categories=(4, 6)), CategoryColumn(name="b", categories=("0", "1+"))]
    library, sample = compile_header(Core(model_of(columns)), tmp_path), ctypes.create_string_buffer(2)
    assert library.pack(sample, None, (ctypes.c_char_p * 2)(b"4", b"0")) == 1
    assert library.pack(sample, (ctypes.c_double * 2)(4, 0), None) == 2


@pytest.mark.filterwarnings("ignore:for 300 classes")
def test_results_are_read_as_the_golden_model_means_them(tmp_path):
    model = random_quantized(0, structure="naive", classes=300, bits=20)
    core = Core(model, scores=True)
    library = compile_header(core, tmp_path)
    library.score.restype = ctypes.c_uint64
    codes = probing_codes(model)
    sums = model.sums_of_bins(model.encoding.bins_of_codes(codes))
    results = [result.tobytes() for result in core.spec.expected_results(codes)]
    assert [library.class_index(result) for result in results] == sums.argmin(axis=1).tolist()
    assert [library.score(results[0], index) for index in range(300)] == sums[0].tolist()
    assert library.class_index(b"\x2b\x01") == 299
    assert library.class_index(core.spec.result.cut_short) == library.cut_short()
    assert (library.class_name(299), library.class_name(library.cut_short())) == (b"299", None)


@pytest.mark.parametrize("compiler", ["c99", "c++"])
def test_awkward_names_stay_text(compiler, tmp_path):
    core = Core(awkward_model())
    library = compile_header(core, tmp_path, compiler)
    for index, name in enumerate(AWKWARD_NAMES):
        assert library.class_name(index) == library.column_name(index) == name.encode()
        assert pack_in_c(library, core, [0] * len(AWKWARD_NAMES) + [name])[1][-1] == index


def test_names_that_would_clash_all_carry_their_index():
    assert identifiers(["x.1", "x_1", "sepal length (cm)", "温度", -1, 1, 2.0]) == [
        *("X_1_AT_0", "X_1_AT_1", "SEPAL_LENGTH_CM", "AT_3", "MINUS_1", "1", "2")
    ]
    assert len(set(identifiers(["a", "A", "a at 0", "a at 1 at 3", "?", "at 4"]))) == 6


@pytest.mark.parametrize("compiler", ["c99", "c++"])
def test_two_cores_headers_serve_one_program_of_two_files(compiler, tmp_path):
    models = {
        "left": model_of([NumericColumn(name="x", fraction_bits=1)], ["bytes", "names"]),
        "right": model_of([NumericColumn(name="y"), NumericColumn(name="x", bytes=2)], [-1, 3]),
    }
    for name, model in models.items():
        (tmp_path / f"{name}.h").write_text(header_text(Core(model, name=name).spec))
    includes = '#include "left.h"\n#include "right.h"\n#include "left.h"\n'
    (tmp_path / "idle.c").write_text(includes)
    (tmp_path / "main.c").write_text(f"""{includes}#include <stdio.h>
        int main(void) {{
            double row[RIGHT_NUM_COLUMNS] = {{3, 0}};
            uint8_t a[LEFT_PACKED_BYTES], b[RIGHT_PACKED_BYTES];
            row[RIGHT_COLUMN_X] = 258;
            if (left_pack(a, row, NULL) || right_pack(b, row, NULL)) return 1;
            printf("%d %d %d %d ", a[0], b[0], b[1], b[2]);
            printf("%s %s", left_class_name(LEFT_LABEL_BYTES), right_class_name(RIGHT_LABEL_MINUS_1));
            return 0;
        }}
    """)
    run(*COMPILERS[compiler], *STRICT, "-o", "main", "main.c", "idle.c", cwd=tmp_path)
    assert run(tmp_path / "main", cwd=tmp_path).stdout == "6 3 2 1 bytes -1"
