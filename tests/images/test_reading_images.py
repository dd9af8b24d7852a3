import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from bnc_hw.data import read_rows
from bnc_hw.data.splitting.copies import row_hashes
from bnc_hw.errors import BncWarning, InputError
from bnc_hw.learn.loading import load_rows
from bnc_hw.learn.row_options import RowOptions
from bnc_hw.model import Layout
from tests.strokes import strokes


def loaded(data, **options):
    return load_rows(data, RowOptions.of(options, data[0] if isinstance(data, tuple) else data))


def save_pictures(folder, images, labels):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / label / f"{number}.png")
    return folder


def test_every_source_gives_the_same_rows(tmp_path):
    X, y = strokes(30)
    X, y = X[np.argsort(y, kind="stable")], np.sort(y)
    np.savez(tmp_path / "a.npz", X=X, y=y)
    np.savez_compressed(tmp_path / "b.npz", X=X[..., None], y=y)
    pd.DataFrame(X.reshape(30, -1)).add_prefix("p").assign(label=y).to_csv(tmp_path / "a.csv", index=False)
    sources = [
        loaded((X, y), image=(8, 10)),
        loaded((X[..., None], y)),
        loaded(tmp_path / "a.npz", image="8x10"),
        loaded(tmp_path / "b.npz"),
        loaded(tmp_path / "a.csv", image="8x10"),
        loaded(save_pictures(tmp_path / "pictures", X, y)),
    ]
    for rows in sources:
        assert rows.layout.framing.shape == (8, 10, 1)
        assert np.array_equal(rows.codes, X.reshape(30, -1))
        assert rows.layout.labels(rows.targets).tolist() == y.tolist()
        assert Layout.from_json(rows.layout.to_json()) == rows.layout


def test_no_pixel_is_left_out_and_all_have_one_format():
    X, y = strokes(300)
    X = X.astype(int)
    X[:, 0, 0], X[:, 0, 1], X[:, 0, 2] = np.arange(300), np.unique(y, return_inverse=True)[1], -1
    layout = loaded((X, y), image="8x10").layout
    assert len(layout.columns) == 80
    assert {(column.bytes, column.signed) for column in layout.columns} == {(2, True)}


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((8, 10), {"image": "10x8"}, r"an array \(images, 10, 8\)"),
        ((80,), {"image": "80"}, "height x width"),
        ((80,), {"image": "4000x4000"}, "limit is 2,048"),
        ((3, 12, 12), {}, "channels first"),
        ((80,), {"image": "8x10", "window": 4}, "give one"),
        ((80,), {"image": "8x10", "nullable": ["x0"]}, "does not apply to pixels"),
    ],
)
def test_refusals(shape, options, message):
    with pytest.raises(InputError, match=message):
        loaded((np.zeros((6, *shape)), [0, 1] * 3), **options)


def test_an_image_may_have_more_columns_than_a_table():
    X, y = strokes(9, size=(120, 160))
    X[1] = X[0]
    X[2] = X[0]
    X[2, -1, -1] += 1
    hashes = row_hashes(loaded((X, y), image="120x160").codes)
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 8


def test_a_folder_may_bring_its_own_test_pictures(tmp_path):
    save_pictures(tmp_path / "train", *strokes(12))
    save_pictures(tmp_path / "test", *strokes(6, 1))
    rows = loaded(tmp_path)
    assert (len(rows), len(rows.test.rows.y)) == (12, 6)


def test_a_table_of_colour_pixels_names_its_channels():
    X = pd.DataFrame(np.zeros((6, 12))).add_prefix("p")
    with pytest.raises(InputError, match="give --image 2x2x3"):
        loaded((X, [0, 1] * 3), image="2x2")


def test_another_scale_and_missing_pixels_are_refused():
    X, y = strokes(30)
    layout = loaded((X, y), image="8x10").layout
    with pytest.raises(InputError, match="round away"):
        layout.recordings(np.where(X > 40, X / 255, 0))
    with pytest.raises(InputError, match="saturate"):
        loaded((X / 255, y), image="8x10").layout.recordings(X)
    with pytest.raises(InputError, match="pixels are negative"):
        layout.recordings(X.astype(int) - 128)
    with pytest.raises(InputError, match="image 1 has a missing pixel"):
        layout.recordings(np.where(X == 200, np.nan, X))


def test_mixed_sizes_are_scaled_only_to_a_given_size(tmp_path):
    folder = save_pictures(tmp_path, *strokes(12))
    Image.new("L", (20, 16), 77).save(folder / "slant" / "99.jpg")
    with pytest.raises(InputError, match=r"differ in size.*--image 8x10"):
        loaded(folder)
    with pytest.warns(BncWarning, match="1 of 13 pictures.*scaled to 8x10"):
        assert (loaded(folder, image="8x10").codes[-1] == 77).all()


def test_a_given_size_keeps_the_colours_and_cannot_swap_the_sides(tmp_path):
    X, y = strokes(12)
    folder = save_pictures(tmp_path, np.stack([X, X // 2, X // 3], axis=-1), y)
    assert loaded(folder, image="8x10").layout.framing.shape == (8, 10, 3)
    with pytest.raises(InputError, match="train with --image 8x10"):
        loaded(folder, image="10x8")


def test_dark_pictures_keep_their_depth(tmp_path):
    X, y = strokes(12)
    folder = save_pictures(tmp_path, X.astype(np.uint16), y)
    assert len(read_rows(folder, loaded(folder).layout).X) == 12


def test_mixed_modes_read_as_a_viewer_shows_them(tmp_path):
    X, y = strokes(12)
    folder = save_pictures(tmp_path, X, y)
    Image.new("RGB", (10, 8), (9, 8, 7)).quantize().save(folder / "slant" / "97.png")
    Image.new("RGBA", (10, 8), (0, 0, 0, 0)).save(folder / "slant" / "98.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # a quarter turn clockwise
    Image.fromarray(np.rot90(X[0])).save(folder / "slant" / "99.png", exif=exif)
    palette, clear, turned = loaded(folder).codes[-3:].reshape(3, 8, 10, 3)
    assert (palette == (9, 8, 7)).all()
    assert (clear == 255).all()
    assert (turned == X[0, ..., None]).all()


def test_depths_do_not_mix_and_a_damaged_file_is_named(tmp_path):
    X, y = strokes(12)
    shallow = save_pictures(tmp_path / "shallow", X, y)
    deep = loaded(save_pictures(tmp_path / "deep", X.astype(np.uint16) * 200, y))
    assert deep.codes.max() == 40_000
    with pytest.raises(InputError, match="8 bits a pixel, and the model takes 16"):
        read_rows(shallow, deep.layout)
    with pytest.raises(InputError, match="one depth"):
        read_rows(tmp_path, deep.layout)
    (shallow / "down" / "bad.png").write_text("no picture")
    with pytest.raises(InputError, match=r"bad\.png cannot be read"):
        loaded(shallow)


def test_numbered_files_are_not_taken_for_labels(tmp_path, caplog):
    X, _ = strokes(6)
    layout = loaded((X, [0, 1, 2] * 2), image="8x10").layout
    with caplog.at_level("INFO", "bnc_hw"):
        assert read_rows(save_pictures(tmp_path, X, ["new"] * 6), layout).y is None
    assert "labelled" not in caplog.text
