"""ARFF, arrays and WAV, and the formats that are only named."""

import wave

import numpy as np
import pytest
from scipy.io import savemat, wavfile

from bnc_hw import BncWarning, InputError
from bnc_hw.data import learn_layout, read_dataset, read_rows

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning")

ARFF = """% Pumps
@relation pumps
@attribute 'flow rate' numeric
@attribute valve {shut,'half open'}
@attribute state {ok,worn}
@data
1.5,shut,ok
?,'half open',worn
0,?,ok
"""


@pytest.mark.parametrize(
    "text",
    [
        ARFF,
        ARFF.replace("'", '"'),
        ARFF.replace(",", " , ").replace("{", "{ ").replace("}", " }"),
        ARFF.replace("state {", "state{").replace("@attribute ", "@ATTRIBUTE\t"),
        ARFF.replace("{shut,'half open'}", "{' shut', 'half open'}").replace("numeric", "integer"),
        ARFF.replace("{shut,'half open'}", "string"),
        ARFF.replace("'half open'", "half open"),
        ARFF.replace("ok\n", "ok, % checked\n\n"),
        ARFF.replace("ok\n", "ok,{1}\n"),
        ARFF.replace("ok\n", "ok%checked, twice\n"),
        ARFF.replace("{shut,'half open'}", "{shut 'half open'}").replace("{ok,worn}", "{ok,worn} {2}"),
        ARFF.replace("1.5,shut,ok", "1.5\tshut\tok").replace("?,'half open',worn", "? 'half open' worn"),
        ARFF.replace("1.5,shut,ok", "{0 1.5}").replace("?,'half open',worn", "{0 ?, 1 'half open', 2 worn}"),
    ],
)
def test_arff_as_weka_reads_it(save, text):
    dataset = read_dataset(save(text, "pumps.arff"))
    assert dataset.X.astype(object).where(dataset.X.notna(), None).to_dict("list") == {
        "flow rate": [1.5, None, 0],
        "valve": ["shut", "half open", None],
    }
    assert dataset.y.tolist() == ["ok", "worn", "ok"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,shut,ok,worn", "row 10 has 4 cells"),
        ("2,shut", "row 10 has 2 cells"),
        ("2,ok,shut", "row 10 has 'ok' in column 'valve'"),
        ("{3 1}", "row 10 fills attribute 3"),
    ],
)
def test_a_faulty_arff_row_is_named(save, row, message):
    with pytest.raises(InputError, match=message):
        read_dataset(save(ARFF + row, "pumps.arff"))


def test_arff_weights_are_refused_for_training(save):
    with pytest.raises(InputError, match="row 10 has a weight"):
        read_dataset(save(ARFF + "2,shut,ok, {8}", "pumps.arff"))


X = np.array([[0.5, 2], [1.5, 3], [2.5, 7]])


@pytest.mark.parametrize(
    "arrays",
    [{"X": X, "Y": [1, 0, 1]}, {"x": X, "labels": [[1], [0], [1]]}, {"X": X, "y": np.eye(2)[[1, 0, 1]]}],
)
@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_arrays_give_their_labels(tmp_path, arrays, suffix):
    path = tmp_path / f"rows.{suffix}"
    np.savez(path, **arrays) if suffix == "npz" else savemat(path, arrays)
    dataset = read_dataset(path)
    assert (dataset.X.to_numpy().tolist(), dataset.y.tolist()) == (X.tolist(), [1, 0, 1])


def test_a_matlab_struct_gives_its_fields(tmp_path):
    savemat(tmp_path / "rows.mat", {"pumps": {"X": X, "y": [1, 0, 1]}})
    dataset = read_dataset(tmp_path / "rows.mat")
    assert (dataset.X.to_numpy().tolist(), dataset.y.tolist()) == (X.tolist(), [1, 0, 1])


def test_a_matlab_cell_array_of_labels(tmp_path):
    savemat(tmp_path / "rows.mat", {"X": X, "y": np.array(["on", "off", "on"], dtype=object)})
    assert read_dataset(tmp_path / "rows.mat").y.tolist() == ["on", "off", "on"]


def test_arrays_in_doubt_are_named(tmp_path):
    np.savez(tmp_path / "rows.npz", X=X, truth=[1, 0, 1])
    with pytest.warns(BncWarning, match="left out the arrays 'truth'.*name it y"):
        with pytest.raises(InputError, match=r"labels could be 'truth'.*--label x1"):
            read_dataset(tmp_path / "rows.npz")
        assert read_dataset(tmp_path / "rows.npz", label="x1").label == "x1"
    np.savez(tmp_path / "rows.npz", X=X, y=[[1, 0], [1, 1], [0, 1]])
    with pytest.raises(InputError, match="row 2 is not one-hot"):
        read_dataset(tmp_path / "rows.npz")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.json", '[{"a": 1, "class": "x"}, {"a": 2, "class": "y"}]', "JSON.*CSV"),
        ("rows.json", '{\n  "a": [1, 2],\n  "class": ["x", "y"]\n}\n', "JSON.*CSV"),
        ("rows.log", '{"a": 1, "class": "x"}\n{"a": 2, "class": "y"}\n', "JSON.*CSV"),
        ("net.bif", "variable a {\n  type discrete [ 2 ] { yes, no };\n}\n", "network.*import"),
        ("net.xdsl", '<?xml version="1.0"?>\n<smile version="1.0">\n', "network.*import"),
        ("model.json", '{\n"format_version": 1,\n"kind": "float"\n}\n', "quantize.*generate"),
        ("rows.t", "1 2:0.5 7:1\n0 1:3\n", "LibSVM.*CSV"),
        ("rows.h5", b"\x89HDF\r\n", r"\.h5 files.*CSV"),
        ("rows.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM".ljust(400), "-v7"),
        ("rows.wav", b"ID3 and more", "PCM WAV"),
    ],
    ids=lambda value: repr(value[:10]),
)
def test_other_formats_are_named(save, name, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(save(content, name))


def write_wav(path, steps, *, size=2, rate=8000):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(steps[0]), size, rate, 0, "NONE", ""))
        counts = [count + 128 * (size == 1) for step in steps for count in step]
        file.writeframes(b"".join(count.to_bytes(size, "little", signed=size > 1) for count in counts))


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_wav_files_give_signed_counts_and_their_rate(tmp_path, size):
    top = 2 ** (8 * size - 1)
    write_wav(tmp_path / "hum.wav", [[-top, 1], [0, top - 1]], size=size)
    write_wav(tmp_path / "click.WAV", [[-1, 5]], size=size)
    dataset = read_dataset(tmp_path, label_from_file=True)
    assert dataset.X.to_dict("list") == {"ch0": [-1, -top, 0], "ch1": [5, 1, top - 1]}
    assert (dataset.y.tolist(), dataset.rate) == (["click", "hum", "hum"], 8000)
    rows = read_rows(tmp_path / "hum.wav", learn_layout(dataset.X, dataset.y))
    assert (len(rows.X), rows.y, rows.rate) == (2, None, 8000)


def test_wav_files_in_doubt(tmp_path):
    write_wav(tmp_path / "click.wav", [[1], [2], [3]])
    with pytest.raises(InputError, match=r"WAV files hold no labels.*--label-from-file"):
        read_dataset(tmp_path / "click.wav")
    write_wav(tmp_path / "hum.wav", [[1]], rate=16000)
    with pytest.raises(InputError, match=r"hum.wav: it is 16-bit audio at 16,000 Hz.*click.wav.*8,000 Hz"):
        read_dataset(tmp_path, label_from_file=True)
    wavfile.write(tmp_path / "hum.wav", 8000, np.float32([0.5, -1, 1]))
    (tmp_path / "click.wav").write_bytes((tmp_path / "click.wav").read_bytes()[:-2])
    with pytest.warns(BncWarning, match="as 16-bit counts"), pytest.warns(BncWarning, match="shorter than"):
        assert read_dataset(tmp_path, label_from_file=True).X["ch0"].tolist() == [1, 2, 16384, -32768, 32767]


def test_a_table_under_a_line_that_resembles_a_model_is_read(save):
    file = save('{"format_version": 2, "rate_hz": 100}\na,b,class\n1,2,x\n3,4,y\n', "rows.csv")
    with pytest.warns(BncWarning, match="took row 2 as the header"):
        assert read_dataset(file).y.tolist() == ["x", "y"]


def test_a_table_with_a_cell_that_resembles_a_network_is_read(save):
    assert read_dataset(save("a,b,class\n<smile > ok,2,x\nno,4,y\n", "rows.csv")).y.tolist() == ["x", "y"]
