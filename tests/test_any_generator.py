"""`--generator`, end to end, on our trained generator in the official layout."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from s2hlib import InputError, Sketch2Human, metrics, weights
from s2hlib.cli import main
from s2hlib.data.people import People
from s2hlib.device import to_pictures
from s2hlib.experiments.bench import random_generator
from s2hlib.fitting import method
from s2hlib.fitting.search import Effort
from s2hlib.labels import Region
from s2hlib.samples import DRAWINGS
from s2hlib.stylegan import export, official
from s2hlib.stylegan.generator import Generator, GeneratorConfig
from s2hlib.widgets import explorer

TINY = GeneratorConfig((8, 8, 8, 8, 8), z_dim=8, w_dim=8)
SETTINGS = """samples=2 sketcher.steps=1 semantic-branch.steps=20 sketch-encoder.steps=1
sketch-encoder.samples=1 photo-encoder.steps=1 photo-encoder.samples=1 photo-encoder.photos=1
photo-encoder.first=2"""


def exported(generator, path):
    export.save(export.Persistent(generator), path)
    return path


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    generator = weights.Models().load(Generator, "generator")
    return exported(generator, tmp_path_factory.mktemp("official") / "ours.pkl")


@pytest.fixture
def hurried(monkeypatch, tmp_path):
    monkeypatch.setattr(method, "EFFORT", Effort(4, 5, 40, 12, 10))
    monkeypatch.setattr(method, "cache_folder", lambda: tmp_path)


@pytest.mark.parametrize("aspect", [1, 2])
def test_samples_are_the_checkpoints_own_pictures(aspect, tmp_path):
    path = exported(random_generator(replace(TINY, aspect=aspect)), tmp_path / "g.pkl")
    assert main(["sample", "-n=1", "--seed=3", f"--generator={path}", f"-o={tmp_path}"]) == 0
    generator = official.load(path)
    wanted = to_pictures(generator(generator.sample(1, 0.9, 3)).picture)[0]
    assert np.abs(np.asarray(Image.open(tmp_path / "seed-0003.png"), int) - wanted).max() <= 1


def test_an_unfitted_checkpoint_follows_the_sketch_and_the_photo(ours, model, photo, hurried):
    other = Sketch2Human.load(generator=ours)
    other.parser = model.parser
    latent, layout = other.latent, model.layout(DRAWINGS["dress"])
    drawn = layout.regions[::2, ::2]

    def fit(code):  # judged by the branch that was trained with this generator
        return metrics.silhouette_iou(model.latent.generator(code).regions[0].cpu().numpy(), drawn)

    assert fit(latent.geometry(layout)) > max(map(fit, latent.search.people.split(1))) + 0.03
    person = model.latent.generator(latent.appearance(model.prepare(photo)))
    red, _, blue = person.picture[0][:, person.regions[0] == Region.TROUSERS].mean(1)
    assert blue > red + 0.1
    with pytest.raises(InputError, match="s2h train fit"):
        latent.sketch_encoder  # noqa: B018


@pytest.mark.parametrize("aspect", [1, 2])
def test_generate_and_the_explorer_take_any_size(aspect, model, hurried, tmp_path, monkeypatch):
    monkeypatch.setattr(method, "EFFORT", Effort(2, 5, 10, 3, 2))
    path = exported(random_generator(replace(TINY, aspect=aspect)), tmp_path / "g.pkl")
    other = Sketch2Human.load(generator=path)
    other.parser = model.parser
    picture = other.generate(DRAWINGS["coat"])
    assert json.loads(picture.info["s2hlib"])["method"] == "latent"
    assert np.asarray(picture).std() > 5
    widget = explorer(other)
    widget.geometry.menu.value = "coat"
    assert not widget.message.value
    assert (len(widget.switches), widget.picture.size) == (10, (64 // aspect, 64))


def test_one_command_fits_a_folder_that_stands_alone(ours, photo, tiny_data, tmp_path, capsys):
    source, folder = tmp_path / "copy.pkl", tmp_path / "fitted"
    source.write_bytes(ours.read_bytes())
    command = ["train", "fit", f"--generator={source}", f"-o={folder}", "--preset=cpu"]
    assert main([*command, f"--data={tiny_data}", *(f"--set={s}" for s in SETTINGS.split())]) == 0
    for name in ("sketcher", "semantic-branch", "sketch-encoder", "photo-encoder"):
        record = weights.read_card(folder / f"{name}.safetensors")["training"][-1]
        assert record["command"] == "s2h train fit --preset cpu"

    exported(random_generator(TINY), source)
    assert main(command) == 1 and "another generator" in capsys.readouterr().err
    source.unlink()
    fitted, original = Sketch2Human.load(folder, "cpu").latent.generator, official.load(ours)
    ws = original.sample(1, seed=0)
    assert torch.equal(fitted(ws).picture, original(ws).picture)
    assert fitted(ws).regions.any()
    output = tmp_path / "out.png"
    arguments = ["generate", str(DRAWINGS["coat"]), f"--reference={photo}", f"-o={output}"]
    assert main([*arguments, f"--generator={folder}"]) == 0
    assert np.asarray(Image.open(output)).std() > 5

    (folder / "fitted.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="newer s2hlib"):
        Sketch2Human.load(generator=folder)


def test_bench_compares_equal_pictures(tmp_path):
    path, output = exported(random_generator(TINY), tmp_path / "g.pkl"), tmp_path / "bench.json"
    assert main(["bench", f"--generator={path}", "--repeats=1", f"-o={output}"]) == 0
    rows = json.loads(output.read_text())["seconds"]
    assert list(rows) == ["one picture", "batch of 4", "tuning step"]
    limit = 0.05 if torch.cuda.is_available() else 1e-4
    assert all(row["error"] < limit and row["ratio"] > 0 for row in rows.values())


def test_data_reads_label_maps_of_a_named_scheme(tmp_path):
    labels = np.zeros((64, 32), np.uint8)
    labels[4:12, 12:20], labels[12:34, 8:24], labels[34:60, 10:22] = 11, 4, 5
    for name, pixels in (("photos", np.dstack([9 * labels] * 3)), ("maps", labels)):
        (tmp_path / name).mkdir()
        Image.fromarray(pixels).save(tmp_path / name / "a.png")
    arguments = ["data", str(tmp_path / "photos"), f"--labels={tmp_path / 'maps'}"]
    assert main([*arguments, f"-o={tmp_path}"]) == 1
    assert main([*arguments, f"-o={tmp_path}", "--scheme=atr"]) == 0
    found = People.load(tmp_path, "bodies").regions.unique().tolist()
    assert found == [Region.BACKGROUND, Region.FACE, Region.TOP, Region.SKIRT]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sample --generator=page.pkl", "web page"),
        ("sample --generator=absent.pkl", "no such generator"),
        ("sample --generator=.", "not a folder from"),
        ("train fit", "go together"),
        ("train fit --generator=page.pkl", "web page"),
        ("train fit --generator=page.pkl --set=batch=2", "STAGE.SETTING"),
        ("train fit --generator=page.pkl --set=sketcher.speed=2", "not a setting"),
        ("train layout --preset=shhq", "no settings"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(command, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.pkl").write_text("<!DOCTYPE html>")
    assert main([*command.split(), "-o=out"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not (tmp_path / "out").exists()
