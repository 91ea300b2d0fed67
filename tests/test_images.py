import numpy as np
import pytest
from PIL import Image

from s2hlib import InputError, images
from s2hlib.files import replacing

GREY = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)
RGB = np.dstack([GREY] * 3)


@pytest.mark.parametrize(
    "source",
    [GREY, RGB, RGB / 255, RGB.astype(int), GREY * np.uint16(257), Image.fromarray(GREY)],
    ids=["grey", "rgb", "float", "int", "16-bit", "pil"],
)
def test_arrays_and_images_read_alike(source):
    assert np.array_equal(images.read(source), RGB)


def test_16_bit_files_are_scaled_not_clipped(tmp_path):
    Image.fromarray(GREY * np.uint16(257)).save(tmp_path / "deep.png")
    assert np.array_equal(images.read(tmp_path / "deep.png"), RGB)


def test_transparency_becomes_white():
    clear = np.zeros((2, 2, 4), np.uint8)
    clear[0, 0, 3] = 255
    assert images.read(clear)[..., 0].tolist() == [[0, 255], [255, 255]]


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(images.read(tmp_path / "turned.png"), RGB)


@pytest.mark.parametrize("cut", [0, 10, 200])
def test_broken_files_are_named(tmp_path, cut):
    path = tmp_path / "broken.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(InputError, match="broken.png"):
        images.read(path)


@pytest.mark.parametrize("array", [np.zeros((3, 8, 8)), np.zeros(5), np.full((4, 4), -1.0)])
def test_arrays_that_are_no_picture_are_refused(array):
    with pytest.raises(InputError, match="the sketch"):
        images.read(array, "sketch")


def test_huge_files_are_refused(tmp_path):
    Image.new("1", (13000, 12000)).save(tmp_path / "huge.png")
    with pytest.raises(InputError, match="150 megapixels"):
        images.read(tmp_path / "huge.png")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="kept.txt"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "values",
    [GREY / np.float32(255), GREY.astype("f4"), GREY.astype("i4")],
    ids=["0 to 1", "float", "int"],
)
def test_deep_grey_is_read_in_any_usual_range(values, tmp_path):
    Image.fromarray(values).save(tmp_path / "deep.tif")
    assert np.array_equal(images.read(tmp_path / "deep.tif"), RGB)


def test_white_lines_on_nothing_do_not_vanish():
    clear = np.full((9, 9, 4), 255, np.uint8)
    clear[..., 3] = 255 * np.eye(9)
    assert np.array_equal(images.read(clear)[..., 0], 255 * np.eye(9))


def test_the_longest_name_can_be_written_and_a_longer_one_is_refused_first(tmp_path):
    images.save(Image.fromarray(RGB), longest := tmp_path / ("x" * 251 + ".png"))
    with pytest.raises(InputError, match="cannot write"):
        images.check_output(tmp_path / "new" / f"x{longest.name}", [])
    assert list(tmp_path.iterdir()) == [longest]
