import copy
import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import save_file

from s2hlib import InputError, weights
from s2hlib.cli import main
from s2hlib.data import people
from s2hlib.files import ASSETS
from s2hlib.nets.pix2pixhd import Pix2PixHD
from s2hlib.nets.unet import UNet
from s2hlib.stages import presets, run
from s2hlib.stages.catalogue import STAGES, start
from s2hlib.stylegan.generator import STYLEGAN_HUMAN
from s2hlib.training import Phase, fit

TINY = {
    "sketcher": {"batch": "2"},
    "generator": {"photos": "2", "mannequins": "1", "judged": "1", "taught": "1", "window": "0.25"},
    "mapping": {"batch": "4", "mannequins": "2"},
    "sketch-encoder": {"samples": "1", "layouts": "1", "painted": "1"},
    "layout": {"batch": "2", "mannequins": "2"},
    "renderer": {"photos": "1", "mannequins": "1", "judged": "1", "window": "0.25"},
    "reader": {"batch": "2", "drawings": "3"},
    "retoucher": {"batch": "2"},
    "head-generator": {"photos": "2", "judged": "1", "window": "0.25"},
    "head-polish": {"photos": "2"},
    "head-mapping": {"batch": "4"},
}
NARROW = TINY["head-generator"] | {"narrowest": "8", "widest": "8"}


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
        return start("head-generator", tmp_path / folder, NARROW, tiny_data, fresh=True)

    whole, killed = begin("whole"), begin("killed")
    whole.train(4)
    draw = killed.stage.draw

    def fatal():
        if killed.step == 3:
            raise KeyboardInterrupt
        return draw()

    killed.stage.draw = fatal
    with pytest.raises(KeyboardInterrupt):
        killed.train(4)
    resumed = begin("killed")
    assert resumed.step == 2
    resumed.train(4)
    assert resumed.history == whole.history
    torch.testing.assert_close(
        resumed.average.state_dict(), whole.average.state_dict(), rtol=0, atol=0
    )


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA's sums are not bit-reproducible")
def test_two_processes_take_the_steps_of_one(tiny_data, tmp_path):
    """This stage has two phases, batch normalisation and spectral normalisation."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = (
        f"torch.distributed.run --nproc-per-node=2 --master-addr=127.0.0.1 --master-port={port}"
    )
    command = [sys.executable, "-m", *launch.split(), "-m", "s2hlib", "train", "head-generator"]
    command += [f"--data={tiny_data}", f"--output={tmp_path / 'two'}", "--steps=2", "--fresh"]
    command += [f"--set={key}={value}" for key, value in NARROW.items()]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    environment = os.environ | loopback | {"OMP_NUM_THREADS": "1"}
    subprocess.run(command, env=environment, check=True, timeout=600)

    def begin(folder):
        return start("head-generator", tmp_path / folder, NARROW, tiny_data, fresh=True)

    threads, one = torch.get_num_threads(), begin("one")
    torch.set_num_threads(1)
    one.train(2, accumulate=2)
    torch.set_num_threads(threads)
    two = begin("two")
    assert two.step == 2
    assert two.history[-1] == pytest.approx(one.history[-1], abs=1e-6)
    for part in ("products", "helpers"):
        states = (getattr(each.stage, part).state_dict() for each in (one, two))
        floats = ({k: v for k, v in state.items() if v.is_floating_point()} for state in states)
        torch.testing.assert_close(*floats, rtol=0, atol=1e-6)


def test_accumulated_batches_differ_and_are_averaged():
    weight, drawn = torch.zeros((), requires_grad=True), []

    def draw():
        drawn.append(torch.randn(()))
        return {"x": drawn[-1]}

    phase = Phase(torch.optim.SGD([weight], 1.0), lambda batch: {"loss": weight * batch["x"]})
    list(fit([phase], draw, [0], accumulate=3))
    assert len(torch.stack(drawn).unique()) == 3
    torch.testing.assert_close(weight.detach(), -torch.stack(drawn).mean())


def test_a_larger_generator_trains_from_a_pack_that_stays_packed(tiny_data, tmp_path, monkeypatch):
    monkeypatch.setattr(people, "LARGE", 0)
    settings = {"doublings": "1", "narrowest": "4", "widest": "8", "photos": "1", "mannequins": "0"}
    settings |= {"sharpness": "0", "window": "0.125"}
    larger = start("generator", tmp_path, settings, tiny_data, fresh=True)
    assert isinstance(larger.stage.people.pictures, people.Packed)
    larger.train(1)
    assert larger.average["generator"].config.size == (512, 256)


@pytest.mark.parametrize("preset", ["shhq", "deepfashion"])
def test_presets_name_real_settings_and_the_official_size(preset):
    for name, plan in presets.PRESETS[preset].items():
        if name in STAGES:
            STAGES[name].Config(**plan.settings)
    size = STAGES["generator"].Config(**presets.plan(preset, "generator").settings)
    channels = [min(size.narrowest << i, size.widest) for i in range(7 + size.doublings)]
    assert tuple(channels[::-1]) == STYLEGAN_HUMAN.channels


def test_polishing_leaves_the_codes_and_the_early_layers_alone(tiny_data, tmp_path):
    polish = start("polish", tmp_path, {"photos": "1", "mannequins": "0"}, tiny_data)
    before = copy.deepcopy(polish.stage.products.state_dict())
    polish.train(1)
    after = polish.stage.products.state_dict()
    changed = {key for key in before if not torch.equal(before[key], after[key])}
    assert "generator.synthesis.b256.conv1.weight" in changed
    early = ("image-encoder", "mapping", ".b4.", ".b8.", ".b16.conv", "noise")
    assert not [key for key in changed if any(part in key for part in early)]


def test_a_run_that_is_asked_to_stop_saves_first(tiny_data, tmp_path):
    asked = start("layout", tmp_path, TINY["layout"], tiny_data)
    draw = asked.stage.draw

    def interrupted():
        asked.stage.draw = draw
        signal.raise_signal(signal.SIGINT)
        return draw()

    asked.stage.draw = interrupted
    asked.train(100)
    assert weights.read_card(tmp_path / "layout.safetensors")["training"][-1]["steps"] == 1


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
