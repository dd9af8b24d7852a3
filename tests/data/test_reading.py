"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from bnc_hw import BncWarning, InputError
from bnc_hw.data import learn_layout, read_dataset, read_rows

pytestmark = pytest.mark.filterwarnings("error::bnc_hw.BncWarning", "error::DeprecationWarning:bnc_hw")

HEADER = "speed,count,colour,class\n"
BODY = "1.5,12,red,stop\n-2.25,,green,go\n0.125,56,,NA\n7.75,12,red,None\n3.5,99,None,go\n"
CLEAN = HEADER + BODY


def layout_of(dataset, **options):
    return learn_layout(dataset.X, dataset.y, label=dataset.label, **options)


def assert_clean(dataset):
    layout = layout_of(dataset)
    assert dataset.y.tolist() == ["stop", "go", "NA", "None", "go"]
    assert layout.columns[2].categories == ("None", "green", "red")
    assert layout.codes(dataset.X).T.tolist() == [
        [6144, -9216, 512, 31744, 14336],
        [12, 255, 56, 12, 99],
        [2, 1, 255, 2, 0],
    ]


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "blank rows": "\n" + CLEAN.replace("go\n", "go\n\n  \n,,,\n"),
    "title": "Bench run 4\n\n" + CLEAN,
    "padded title": "Bench run 4,,,\n,,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "question marks": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ", NA ,"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "savetxt": "# " + CLEAN,
    "comments": "# gain=2, rate=50, unit=g, board=3\n#a,b,c,d\n" + CLEAN,
    "savetxt below a comment": "# gain=2, rate=50, unit=g, board=3\n# " + CLEAN,
    "rows end in semicolons": CLEAN.replace("\n", ";\r\n"),
    "comma and tab": CLEAN.replace(",", ",\t"),
}


@pytest.mark.parametrize("kind", SAME)
def test_text_gives_the_clean_result(save, kind):
    layout = layout_of(read_dataset(save(CLEAN)))
    assert_clean(read_dataset(save(SAME[kind])))
    assert_clean(read_rows(save(SAME[kind]), layout))


def test_other_formats_give_the_clean_result(save, tmp_path):
    frame = pd.read_csv(save(CLEAN), keep_default_na=False, na_values=[""])
    frame.to_excel(tmp_path / "rows.xlsx", index=False, startrow=2)
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_csv(tmp_path / "rows.tsv.xz", sep="\t", index=False)
    save(gzip.compress(CLEAN.encode()), "rows.csv.gz")
    attributes = ["speed real", "count real", "colour {red,green,None}", "class {stop,go,NA,None}"]
    declared = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    save(f"@relation r\n{declared}@data\n{BODY.replace(',,', ',?,')}", "rows.arff")
    layout = layout_of(read_dataset(save(CLEAN)))
    for suffix in ("xlsx", "parquet", "tsv.xz", "csv.gz", "arff"):
        assert_clean(read_dataset(tmp_path / f"rows.{suffix}"))
        assert_clean(read_rows(tmp_path / f"rows.{suffix}", layout))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "rows.npy", [[0.5, 2, 1], [1.5, 3, -1]])
    np.savez(tmp_path / "rows.npz", X=[[0.5, 2], [1.5, 3]], y=[1, -1])
    for name in ("rows.npy", "rows.npz"):
        dataset = read_dataset(tmp_path / name)
        assert dataset.X.to_dict("list") == {"x0": [0.5, 1.5], "x1": [2, 3]}
        assert repr(read_rows(tmp_path / name, layout_of(dataset)).y.tolist()) == "[1, -1]"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BODY, "row 1 looks like data.*--no-header"),
        ("error,1.5,x\n2,2.5,y\n3,3.5,x\n", "--no-header"),
        ("x,s,p\nx,y,e\nb,s,p\n", "--no-header"),
        (CLEAN.replace("56", "broken"), "'count'.*row 3 has 'broken'.*--categorical"),
        ("a\tclass\n1,234\tx\n2,500\ty\n", "'1,234'.*--decimal"),
        ("a;b;class\n1.234;0,5;x\n2.500;1,5;y\n", "row 2 has '1.234'.*--decimal"),
        (CLEAN.replace(",stop", ","), "row 2 has no label"),
        (CLEAN + "4.5,1", "row 7 has 2 cells"),
        (CLEAN + "4,5,1,red,go\n", "row 7 has 'go' in column 5"),
        (HEADER + BODY * 60 + "4,5,1,red,go\n", "row 302 has 5 cells"),
        (b"\xf0\x9c\r\n" + CLEAN.encode(), "row 1,.*line noise"),
        (CLEAN + "# restarted\n" + BODY, "row 7 is a comment"),
        ("a,b\n0.5,1,x\n1.5,2,y\n2.5,3,x\n", "row 2 looks like data"),
        (CLEAN.replace("red", "blé").encode("cp1252"), "not UTF-8.*--encoding"),
        (CLEAN.encode("utf-16"), "not UTF-8.*--encoding utf-16"),
        (CLEAN.replace(",", " "), "--delimiter"),
        (HEADER, "no rows"),
        ("", "empty"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_what_is_in_doubt_is_refused_by_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        layout_of(read_dataset(save(content)))


@pytest.mark.parametrize("suffix", ["csv.gz", "xlsx", "parquet", "npy", "arff"])
def test_a_damaged_file_is_an_input_error(save, suffix):
    with pytest.raises(InputError, match=f"rows.{suffix}"):
        read_dataset(save(gzip.compress(CLEAN.encode())[:40], f"rows.{suffix}"))


def test_options_settle_the_doubts(save):
    assert_clean(read_dataset(save(BODY), header_row=0))
    assert_clean(read_rows(save(BODY, "bare.csv"), layout_of(read_dataset(save(CLEAN))), header_row=0))
    assert_clean(read_dataset(save(CLEAN.encode("utf-16")), encoding="utf-16"))
    assert_clean(read_dataset(save(CLEAN.replace(",,", ",?,").replace(",", "  ")), delimiter=" "))
    grouped = save("a\tclass\n1,234\tx\n2,500\ty\n")
    assert read_dataset(grouped, decimal=".").X["a"].tolist() == [1234, 2500]
    assert read_dataset(grouped, decimal=",").X["a"].tolist() == [1.234, 2.5]
    doors = read_dataset(save("doors,class\n2,a\n3,b\n5more,a\n"))
    assert layout_of(doors, categorical="doors").columns[0].categories == ("2", "3", "5more")


def test_ids_are_never_silent(save):
    rows = "".join(f"{i},{i % 3},{'ab'[i % 2]}\n" for i in range(30))
    for name in ("ID", "sample_id", ""):
        with pytest.warns(BncWarning, match="left out.*--keep"):
            assert list(read_dataset(save(f"{name},a,class\n{rows}")).X) == ["a"]
    assert list(read_dataset(save(f"ID,a,class\n{rows}"), keep="id").X) == ["ID", "a"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (lambda row: f"{row % 9} V", "such as '0 V'.*in no order"),
        (lambda row: f"ax:{row % 9 - 4}", "such as 'ax:-4'.*in no order"),
        (lambda row: 7 - row % 2, "only looks the label up"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_a_doubtful_column_gets_a_warning(save, cell, message):
    path = save("a,class\n" + "".join(f"{cell(row)},{'xy'[row % 2]}\n" for row in range(60)))
    with pytest.warns(BncWarning, match=message):
        layout_of(read_dataset(path))


def test_what_would_spoil_a_column_is_refused_or_mended(save):
    def table(cell):
        return save("a,class\n" + "".join(f"{cell(row)},{'xy'[row % 2]}\n" for row in range(60)))

    with pytest.raises(InputError, match=r"60 values such as '0.0 V'.*--categorical a"):
        layout_of(read_dataset(table(lambda row: f"{row / 10} V")))
    with pytest.raises(InputError, match="quotation mark in row 5 makes one cell of several rows"):
        read_dataset(table(lambda row: '"red' if row in (3, 9) else "red"))
    codes = read_dataset(table(lambda row: ("0002", "02e0", "0130")[row % 3]))
    assert layout_of(codes).columns[0].categories == ("0002", "0130", "02e0")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "m/s,rpm,,\n" + BODY, "skipped row 2, which looks like units"),
        (HEADER + "".join(f'"{n}",{row}\n' for n, row in enumerate(BODY.split())), "left out.*'Unnamed: 0'"),
        (CLEAN.replace("count", "speed"), "later ones are called 'speed.1'"),
        (CLEAN.replace(",", ";").replace("speed", "speed, m/s").replace(".", ","), None),
    ],
    ids=["units", "R's row names", "repeated name", "comma in a name"],
)
def test_a_mended_header_is_told(save, content, message):
    with pytest.warns(BncWarning, match=message) if message else nullcontext():
        dataset = read_dataset(save(content))
        assert_clean(dataset)
        assert_clean(read_rows(save(content), layout_of(dataset)))


@pytest.mark.parametrize("first_row", ["true,false,-", "inf,inf,-", "5more,more,z", "?,?,z"])
def test_a_first_row_of_data_is_not_taken_for_units(save, first_row):
    assert len(read_dataset(save(f"a,b,class\n{first_row}\n1,2,x\n0,4,y\n1,3,y\n")).X) == 4


def test_cells_that_start_with_a_hash_are_no_comments(save):
    dataset = read_dataset(save("#rgb,n,class\n#ff0000,1,x\n#00ff00,2,y\n"))
    assert dataset.X["#rgb"].tolist() == ["#ff0000", "#00ff00"]


def test_a_file_that_reads_both_ways_needs_its_delimiter(save):
    path = save("in|out,n,class\na|b,1,x\nb|a,2,y\n")
    with pytest.raises(InputError, match=r"reads both ways.*--delimiter"):
        read_dataset(path)
    assert list(read_dataset(path, delimiter=",").X) == ["in|out", "n"]
    assert list(read_dataset(path, delimiter="|").X) == ["in"]


def test_a_final_semicolon_is_no_part_of_a_number(save):
    dataset = read_dataset(save("x,1,0.5;\ny,2,-1.5;\nx,3,2;"), header_row=0, label="x0")
    assert dataset.X.to_dict("list") == {"x1": [1, 2, 3], "x2": [0.5, -1.5, 2]}


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        ("0004 04e0 0210 21e1", ("0004", "0210", "04e0", "21e1")),
        ("1.1 1.10 2", ("1.1", "1.10", "2")),
        ("10 2 1", (1, 2, 10)),
        ("10 2 2.0 ?", (2.0, 10.0)),
    ],
)
def test_stated_categories_stay_apart(save, cells, categories):
    path = save("code,class\n" + "".join(f"{cell},{'xy'[n % 2]}\n" for n, cell in enumerate(cells.split())))
    dataset = read_dataset(path, categorical="code")
    layout = layout_of(dataset, categorical="code")
    assert repr(layout.columns[0].categories) == repr(categories)
    assert (layout.codes(read_rows(path, layout).X) == layout.codes(dataset.X)).all()


def test_hexadecimal_cells_are_numbers_and_underscores_make_none(save):
    dataset = read_dataset(save("adc,pins,class\n0x1F,1_2,x\n0xff,2_1,y\n"))
    assert dataset.X["adc"].tolist() == [31, 255]
    assert layout_of(dataset).columns[1].categories == ("1_2", "2_1")


def test_a_label_in_the_first_column(save):
    path = save("class,a,b\nx,1,2\ny,3,4\n")
    assert read_dataset(path, label="Class").y.tolist() == ["x", "y"]
    with pytest.raises(InputError, match="--label class or --label b"):
        read_dataset(save("class,a,b\nx,1,2\ny,3,2\n"))


def test_a_no_break_space_is_a_space(save):
    dataset = read_dataset(save("top\xa0speed,class\n1,slow down\n2,slow\xa0down\n"))
    assert (list(dataset.X), dataset.y.tolist()) == (["top speed"], ["slow down"] * 2)


def test_text_that_is_named_as_a_workbook(save):
    with pytest.raises(InputError, match=r"no Excel workbook.*\.csv"):
        read_dataset(save(CLEAN, "rows.xls"))


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [
        ("-1 3 10", "10.0 -1", [10, -1]),
        ("1 2 other", "2 1", ["2", "1"]),
        ("007 010", "010", ["010"]),
        ("1.1 1.10", "1.10", ["1.10"]),
        ("true false", "TRUE", ["true"]),
        ("NA None nan", "nan NA", ["nan", "NA"]),
    ],
)
def test_training_and_test_labels_parse_alike(save, training, test, expected):
    def table(labels):
        return save("a,class\n" + "".join(f"5,{label}\n" for label in labels.split()))

    layout = layout_of(read_dataset(table(training)))
    assert sorted(map(str, layout.classes)) == sorted(training.split())
    assert repr(read_rows(table(test), layout).y.tolist()) == repr(expected)


def test_rows_for_a_model(save):
    layout = layout_of(read_dataset(save(CLEAN)))
    rows = read_rows(save("Colour,note,COUNT,Speed\nred,hello,7,0.5\n"), layout)
    assert rows.y is None
    assert rows.X.to_dict("records") == [{"speed": 0.5, "count": 7, "colour": "red"}]
    with pytest.warns(BncWarning, match="'colour' has categories unknown.*'blue'"):
        read_rows(save(HEADER + "1,1,blue,go\n"), layout)
    with pytest.warns(BncWarning, match="1 of 1 rows.*'gone'"):
        read_rows(save(HEADER + "1,1,red,gone\n"), layout)
    with pytest.warns(BncWarning, match="'colour' are empty in every row"):
        read_rows(save(HEADER + "1,1,,go\n" * 10), layout)
    with pytest.raises(InputError, match=r"row 3 has a missing value.*--nullable"):
        read_rows(save(HEADER + "\n,1,red,go\n"), layout)
    with pytest.raises(InputError, match="lacks the model's columns 'count'"):
        read_rows(save("speed,colour\n1,red\n"), layout)


def test_a_label_of_unknown_name_is_only_ever_the_one_spare_column(save):
    layout = learn_layout(pd.DataFrame({"a": [1, 2]}), ["yes", "no"])
    path = save("a,lung,smoke\n1,yes,no\n2,no,no\n")
    assert read_rows(path, layout).y is None
    assert read_rows(path, layout, drop="smoke").y.tolist() == ["yes", "no"]
    assert read_rows(path, layout, label="smoke").y.tolist() == ["no", "no"]
