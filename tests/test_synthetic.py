import json

import numpy as np
import pytest
from PIL import Image

from s2hlib import InputError
from s2hlib.labels import Region
from s2hlib.metrics import iou
from s2hlib.synthetic import Example, on_background, write_dataset


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize(("source", "height"), [("clothnet", 256), ("guided", 512)])
def test_labels_lie_over_the_pictures(model, tmp_path, source, height):
    Image.new("RGB", (30, 20), "#00ff00").save(green := tmp_path / "green.png")
    write_dataset(model, folder := tmp_path / "set", 1, source, backgrounds=[green])
    picture, labels = (
        np.array(Image.open(folder / k / "0000000.png")) for k in ("images", "labels")
    )
    assert labels.shape == picture.shape[:2] == (height, height // 2)
    assert iou(abs(picture - np.array([0, 255, 0])).max(2) > 70, labels > 0) > 0.95
    assert json.loads((folder / "dataset.json").read_text())["labels"][Region.SHOE] == "shoe"


def test_a_stopped_dataset_is_finished_by_the_same_call(model, tmp_path):
    write_dataset(model, tmp_path / "whole", 3)
    write_dataset(model, tmp_path / "stopped", 2)
    (tmp_path / "stopped/images/0000001.png").unlink()
    write_dataset(model, tmp_path / "stopped", 3)
    assert contents(tmp_path / "stopped") == (whole := contents(tmp_path / "whole"))
    assert len(set(whole.values())) == 7


def test_other_files_are_never_overwritten(model, tmp_path):
    write_dataset(model, tmp_path / "set", 1)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="other settings"):
        write_dataset(model, tmp_path / "set", 2, seed=1)
    with pytest.raises(InputError, match="holds other files"):
        write_dataset(model, tmp_path, 1)
    with pytest.raises(InputError, match="cannot write"):
        write_dataset(model, tmp_path / "set/dataset.json", 1)
    assert contents(tmp_path) == before


def test_a_background_leaves_no_white_halo():
    picture, regions = np.full((20, 20, 3), 255, np.uint8), np.zeros((20, 20), np.uint8)
    regions[4:16, 4:16], picture[4:16, 4:16], picture[5:15, 5:15] = Region.TOP, 150, 40
    assert on_background(Example(picture, regions), np.zeros_like(picture)).picture.max() < 50
