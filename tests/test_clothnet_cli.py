import json

import numpy as np
import pytest
from PIL import Image

from s2hlib import ClothNet
from s2hlib.cli import main
from s2hlib.clothnet.body import Body
from s2hlib.clothnet.labels import PART_COLOURS
from s2hlib.experiments import clothnet


def test_sample_follows_pose_body_and_colours(tmp_path):
    options = ["--pose=standing", "--body=left-arm=60", "--colour=shoe=red", "--also=regions"]
    assert main(["sample", "--model=clothnet", "-n1", "--seed=3", f"-o={tmp_path}", *options]) == 0
    person = ClothNet.load().sample(3, Body(left_arm=60), {"shoe": "red"})
    written = np.array(Image.open(tmp_path / "seed-0003.png"))
    assert abs(written - np.array(person.picture, float)).mean() < 1
    regions = tmp_path / "seed-0003-regions.png"
    assert main(["generate", str(regions), f"-o={tmp_path / 'dressed.png'}"]) == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pose=walking"], "--pose needs --model clothnet"),
        (["--model=clothnet", "--body=wings=1"], "not a body parameter"),
        (["--model=clothnet", "--body=weight=9"], "weight 9.0: must be"),
        (["--model=clothnet", "--colour=top=reddish"], "not a colour"),
        (["--model=clothnet", "-n0"], "count 0"),
    ],
)
def test_bad_requests_write_nothing(options, cause, tmp_path, capsys):
    assert main(["sample", f"-o={tmp_path}", *options]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_pose_file_is_never_overwritten(tmp_path, capsys):
    Image.fromarray(PART_COLOURS[Body().draw()]).save(pose := tmp_path / "seed-0000.png")
    assert main(["sample", "--model=clothnet", f"--pose={pose}", f"-o={tmp_path}"]) == 1
    assert "would overwrite" in capsys.readouterr().err


def test_dataset_dresses_people_from_references(photo, tmp_path):
    command = ["dataset", "-n1", f"-o={tmp_path}", f"--references={photo.parent}"]
    assert main(command) == 1
    assert main([*command, "--source=guided"]) == 0
    picture = np.array(Image.open(tmp_path / "images/0000000.png"))
    assert (abs(picture - np.array([0xB0, 0x28, 0x28])).max(2) < 40).mean() > 0.02


def test_evaluate_writes_an_experiment_down(tmp_path, monkeypatch):
    monkeypatch.setattr(clothnet, "evaluate", lambda _, name, split, sheets: {name: split})
    assert main(["evaluate", "clothnet-transfer", f"-o={tmp_path}"]) == 0
    figures = json.loads((tmp_path / "clothnet-transfer.json").read_text())
    assert figures["clothnet-transfer"] == "test"
