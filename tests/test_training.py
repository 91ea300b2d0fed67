import json
import signal

import pytest
import torch
from safetensors.torch import save_file

from s2hlib import InputError, weights
from s2hlib.cli import main
from s2hlib.files import ASSETS
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.nets.unet import UNet
from s2hlib.stages import run
from s2hlib.stages.catalogue import start

TINY = {
    "sketcher": {"batch": "2"},
    "generator": {"photos": "2", "mannequins": "1", "judged": "1"},
    "mapping": {"batch": "4", "mannequins": "2"},
    "sketch-encoder": {"samples": "1", "layouts": "1", "painted": "1"},
    "layout": {"batch": "2", "mannequins": "2"},
    "renderer": {"photos": "1", "mannequins": "1", "judged": "1"},
    "head-generator": {"photos": "2"},
    "head-mapping": {"batch": "4"},
}


@pytest.mark.parametrize("stage", TINY)
def test_every_stage_trains_on_from_the_shipped_weights(stage, tiny_data, tmp_path):
    settings = [f"--set={key}={value}" for key, value in TINY[stage].items()]
    assert (
        main(["train", stage, f"--data={tiny_data}", f"-o={tmp_path}", "--steps=2", *settings]) == 0
    )
    assert {p.name for p in (tmp_path / stage).iterdir()} == {
        "checkpoint.pt",
        "samples.png",
        "losses.png",
    }
    written = list(tmp_path.glob("*.safetensors"))
    assert written
    for path in written:
        *earlier, last = weights.read_card(path)["training"]
        assert earlier == weights.read_card(ASSETS / "weights" / path.name)["training"]
        assert (last["command"], last["steps"]) == (f"s2h train {stage}", 2)


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA's sums are not bit-reproducible")
def test_a_killed_run_resumes_exactly(tiny_data, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "LOG_EVERY", 2)
    monkeypatch.setattr(run, "SAVE_EVERY", 0)

    def begin(folder):
        settings = {"photos": "2", "judged": "1", "narrowest": "16", "widest": "32"}
        return start("head-generator", tmp_path / folder, settings, tiny_data, fresh=True)

    whole, killed = begin("whole"), begin("killed")
    whole.train(5)
    draw = killed.stage.draw

    def fatal():
        if killed.step == 3:
            raise KeyboardInterrupt
        return draw()

    killed.stage.draw = fatal
    with pytest.raises(KeyboardInterrupt):
        killed.train(5)
    resumed = begin("killed")
    assert resumed.step == 2
    resumed.train(5)
    assert resumed.history == whole.history
    torch.testing.assert_close(
        resumed.average.state_dict(), whole.average.state_dict(), rtol=0, atol=0
    )


def test_a_run_that_is_asked_to_stop_saves_first(tiny_data, tmp_path):
    settings = {"photos": "2", "mannequins": "1", "taught": "1", "sharpness": "0", "judged": "1"}
    asked = start("generator", tmp_path, settings, tiny_data)
    draw = asked.stage.draw

    def interrupted():
        asked.stage.draw = draw
        signal.raise_signal(signal.SIGINT)
        return draw()

    asked.stage.draw = interrupted
    asked.train(100)
    assert weights.read_card(tmp_path / "generator.safetensors")["training"][-1]["steps"] == 1


@pytest.mark.parametrize(
    ("stage", "settings", "cause"),
    [
        ("painter", {}, "unknown stage"),
        ("layout", {"speed": "1"}, "not a setting"),
        ("layout", {"batch": "many"}, "expected a value like"),
        ("layout", {"batch": "-1"}, "expected a value like"),
        ("layout", {}, "run `s2h data` first"),
    ],
)
def test_bad_training_requests_name_their_cause(stage, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        start(stage, tmp_path, settings, tmp_path)


def test_wrong_weight_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds a Pix2PixHD"):
        weights.load(UNet, ASSETS / "weights" / "sketcher.safetensors")
    (tmp_path / "page").write_text("<html>")
    with pytest.raises(InputError, match="not an s2hlib weight file"):
        weights.load(Pix2PixHD, tmp_path / "page")
    save_file({}, tmp_path / "future", {"s2hlib": json.dumps({"version": weights.VERSION + 1})})
    with pytest.raises(InputError, match="newer s2hlib"):
        weights.load(Pix2PixHD, tmp_path / "future")


def test_the_shipped_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in (ASSETS / "weights").iterdir()) <= 30e6
