"""Tuning: on a small random generator of another depth, and end to end on the shipped one."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from s2hlib import InputError, Sketch2Human, images, weights
from s2hlib.cli import main
from s2hlib.device import seeded
from s2hlib.samples import DRAWINGS, SWATCHES
from s2hlib.statistics import region_gram
from s2hlib.stylegan.generator import Generator, GeneratorConfig
from s2hlib.stylegan.mixing import Cuts, mix
from s2hlib.tuning.config import VARIANTS, TuningConfig
from s2hlib.tuning.optimise import tunable
from s2hlib.tuning.pairs import decoder_loss
from s2hlib.tuning.run import Tuning

CUTS, QUICK = Cuts(3, 4, 5), TuningConfig(steps=4, geometries=2)


@pytest.fixture(scope="module")
def reference(model):
    wear = {"top": SWATCHES["stripes"], "trousers": "navy"}
    return model.prepare(model.generate(DRAWINGS["trousers"], wear=wear, size=640))


@pytest.fixture(scope="module")
def small():
    """32×16, with 8 styles."""
    with seeded(0):
        generator = Generator(GeneratorConfig((8, 8, 8, 8), z_dim=4, w_dim=6)).requires_grad_(False)
    for name, parameter in generator.named_parameters():
        if name.endswith("noise_strength"):
            parameter.fill_(0.05)
    return generator


def begun(generator, reference, config):
    return Tuning(generator, CUTS, reference, generator.sample(1, seed=0), config)


def finished(generator, reference, config):
    tuning = begun(generator, reference, config)
    list(tuning.project())
    return tuning, list(tuning.tune(generator.sample(2, seed=1), tuning.teachers()))


def changed(first, second):
    return {name for name, tensor in first.items() if not torch.equal(tensor, second[name])}


def test_a_regions_gram_matrix_ignores_what_lies_outside():
    values = torch.tensor([[1.0, 3.0, 99.0], [2.0, 0.0, 99.0]]).view(1, 2, 1, 3)
    gram = region_gram(values, torch.tensor([1.0, 1.0, 0.0]).view(1, 1, 1, 3))
    assert gram.tolist() == [[5, 1], [1, 2]]


def test_a_tunable_copy_paints_the_same(small):
    code = small.sample(2, seed=0)
    torch.testing.assert_close(tunable(small, 2)(code).picture, small(code).picture)


@pytest.mark.parametrize("variant", VARIANTS)
def test_only_convolutions_above_the_cut_change_and_never_the_base(small, reference, variant):
    config = replace(VARIANTS[variant], steps=2, refine_steps=1, pivot_steps=1)
    before = {name: tensor.clone() for name, tensor in small.state_dict().items()}
    tuning, _ = finished(small, reference, config)
    assert not changed(before, small.state_dict())
    assert not any(parameter.requires_grad for parameter in small.parameters())
    layers = ["b16.conv1", "b32.conv0", "b32.conv1"]
    if variant == "full-layer":
        layers += ["b4.conv1", "b8.conv0", "b8.conv1", "b16.conv0"]
    parts = ("weight", "bias", "noise_const", "noise_strength")
    wanted = {f"synthesis.{layer}.{part}" for layer in layers for part in parts}
    assert changed(before, tuning.painter.generator.state_dict()) == wanted
    assert bool(tuning.painter.inlet.any()) == config.cloth


def test_the_cache_changes_nothing_but_the_time(small, reference):
    (_, cached), (_, plain) = (
        finished(small, reference, replace(QUICK, cached=choice)) for choice in (True, False)
    )
    torch.testing.assert_close(cached, plain, rtol=1e-3, atol=1e-4)


def test_each_term_of_equation_2_alone_reaches_a_kernel(model, reference):
    latent, tuning = model.latent, model.tuning(reference, QUICK).tuning
    geometry, teachers = latent.generator.sample(1, seed=0), tuning.teachers()
    kernel = tuning.painter.generator.synthesis["b64"].conv1.weight.requires_grad_()
    person = tuning.painter(mix(geometry, tuning.code, latent.cuts.output))
    terms = decoder_loss(person, teachers.lesson(geometry, QUICK), teachers.vgg, QUICK)
    assert list(terms) == ["style", "overlap", "content", "dice"]
    for term in terms.values():
        assert torch.autograd.grad(term, kernel, retain_graph=True)[0].abs().sum() > 0


def test_refinement_and_then_the_pivot_bring_the_photo_nearer(small, reference):
    config = TuningConfig(refine_steps=8, pivot_steps=8)
    errors = [float(terms["pixels"]) for terms in begun(small, reference, config).project()]
    assert errors[0] > errors[7] > errors[-1]


@pytest.fixture(scope="module")
def file(model, reference, tmp_path_factory):
    """A tuning that was interrupted after 3 of its 10 steps, and then run again."""
    path, config = tmp_path_factory.mktemp("tuned") / "look.safetensors", replace(QUICK, steps=10)

    def interrupt(done):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.tuning(reference, config).run(path, interrupt)
    assert model.tuned(path).record["step"] == 3
    steps = []
    tuned = model.tuning(reference, config).run(path, steps.append)
    assert steps == list(range(4, 11))
    pictures = (model.generate(DRAWINGS["dress"], tuned=source) for source in (tuned, path))
    assert np.array_equal(*pictures)
    return path


def test_the_stripes_reach_a_dress(model, reference, file):
    def contrast(**options):
        picture = model.generate(DRAWINGS["dress"], reference, "latent", size=256, **options)
        return np.asarray(picture)[110:140, 56:72].mean(2).std()

    assert contrast(tuned=file) > 2 * contrast()


def test_the_file_outlives_the_shipped_models(model, file, tmp_path):
    for name, network in {
        "generator": model.latent.generator,
        "sketch-encoder": model.latent.sketch_encoder,
        "layout": model.layout_network,
    }.items():
        weights.save(type(network)(network.config), tmp_path / f"{name}.safetensors", [])
    first, second = (
        each.generate(DRAWINGS["pencil-dress"], tuned=file)
        for each in (model, Sketch2Human.load(tmp_path))
    )
    assert np.array_equal(first, second)
    assert file.stem not in first.info["s2hlib"] and json.loads(first.info["s2hlib"])["tuned"]


def test_another_reference_is_noticed(model, reference, photo, file, caplog):
    model.generate(DRAWINGS["dress"], reference, tuned=file)
    assert not caplog.text
    model.generate(DRAWINGS["dress"], photo, tuned=file)
    assert "another photo" in caplog.text


def test_the_commands(photo, tmp_path, capsys):
    look, out = tmp_path / "look.safetensors", tmp_path / "out.png"
    assert main(["tune", str(photo), "-o", str(look), "--steps", "1", "--refine", "1"]) == 0
    assert "on the face" in capsys.readouterr().out
    assert images.read(tmp_path / "look-reconstruction.png").shape == (512, 512, 3)
    assert main(["generate", str(DRAWINGS["coat"]), "--tuned", str(look), "-o", str(out)]) == 0
    assert images.read(out).shape == images.read(DRAWINGS["coat"]).shape


def test_bad_input_is_refused_before_any_work(model, reference, file, tmp_path):
    other, cut = tmp_path / "generator.safetensors", tmp_path / "cut.safetensors"
    shutil.copy(model.models.path("generator"), other)
    cut.write_bytes(file.read_bytes()[:100_000])
    for cause, options in {
        "must end in": {"output": tmp_path / "look.png"},
        "would overwrite a Generator": {"output": other},
        "cannot write": {"output": other / "look.safetensors"},
        "unknown variant": {"variant": "magic"},
        "pivot -1": {"pivot": -1},
    }.items():
        with pytest.raises(InputError, match=cause):
            model.tune(reference, **options)
    for cause, options in {
        "holds a Generator": {"tuned": other},
        "cut.safetensors: not an": {"tuned": cut},
        "needs the latent": {"tuned": file, "method": "guided"},
    }.items():
        with pytest.raises(InputError, match=cause):
            model.generate(DRAWINGS["dress"], **options)
