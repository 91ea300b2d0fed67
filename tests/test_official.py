"""The loader, on pickles in the official layout that are written from our own classes."""

import io
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn

from s2hlib import InputError
from s2hlib.stylegan import export, official, pickles, textbook
from s2hlib.stylegan.generator import Generator, GeneratorConfig

SMALL = GeneratorConfig((8, 6, 4), 2, 5, 7, 2, 0.01, parsed=0)


def random_generator(config=SMALL):
    generator = Generator(config).requires_grad_(False)
    for name, tensor in generator.state_dict().items():
        if name.endswith(("bias", "noise_strength", "w_avg")):
            tensor.add_(0.3 * torch.randn_like(tensor))
    return generator


@pytest.fixture
def path(tmp_path):
    return tmp_path / "network.pkl"


def refusal(path):
    with pytest.raises(InputError) as caught:
        official.load(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message.removeprefix(str(path))


@pytest.mark.parametrize("config", [SMALL, replace(SMALL, aspect=1, limit=None, mapping_layers=8)])
def test_sizes_and_pictures_come_from_the_file(config, path):
    generator = random_generator(config)
    export.save(export.Persistent(generator), path)
    before = torch.get_rng_state()
    loaded = official.load(path)
    assert torch.equal(before, torch.get_rng_state())
    assert loaded.config == config
    wanted = textbook.synthesis(generator, generator.sample(2, 0.7, seed=1))
    torch.testing.assert_close(loaded(loaded.sample(2, 0.7, seed=1)).picture, wanted)


def test_half_precision_tensors_are_run_in_full_precision(path):
    generator = random_generator().half()
    export.save(export.Persistent(generator), path)
    loaded = official.load(path)
    torch.testing.assert_close(loaded.state_dict(), generator.float().state_dict(), rtol=0, atol=0)


def test_embedded_source_code_does_not_run(path, tmp_path):
    source = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    export.save(export.Persistent(random_generator(), source), path)
    assert source.encode() in path.read_bytes()
    official.load(path)
    assert not (tmp_path / "ran").exists()


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("nested", [False, True])
def test_a_call_in_a_pickle_is_refused_even_inside_a_tensor(nested, path, tmp_path):
    payload, inner = Call(Path.touch, tmp_path / "ran"), io.BytesIO()
    if nested:
        torch.save(payload, inner, _use_new_zipfile_serialization=False)
        payload = Call(torch.storage._load_from_bytes, inner.getvalue())
    path.write_bytes(pickle.dumps({"G_ema": payload}))
    assert ("damaged" if nested else "nothing was run") in refusal(path)
    assert not (tmp_path / "ran").exists()
    pickle.loads(path.read_bytes())  # the ordinary way does run it
    assert (tmp_path / "ran").exists()


def test_a_pickle_cannot_alter_the_stand_ins(path):
    path.write_bytes(b"\x80\x03cdnnlib.util\nEasyDict\nN}X\x01\x00\x00\x00xK\x01s\x86b.")
    assert pickles.read(path).x == 1
    assert not hasattr(pickles.Settings, "x")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><title>Virus scan warning</title>", "web page"),
        (b"\x80\x03(cdnnlib.tflib.network\nNetwork\n)\x81t.", "TensorFlow"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b"PK\x03\x04", "archive"),
        (b"\x89PNG", "not a pickle"),
        (pickle.dumps([1, 2]), "no generator"),
        (pickle.dumps({"G_ema": 3}), "not a StyleGAN2 generator"),
    ],
)
def test_each_wrong_file_has_its_own_message(contents, cause, path):
    path.write_bytes(contents)
    assert cause in refusal(path)


def test_missing_and_cut_off_files(path):
    assert "No such file" in refusal(path)
    export.save(export.Persistent(random_generator()), path)
    whole = path.read_bytes()
    for length in [*range(1, len(whole), 997), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert "cut off" in refusal(path), length


@pytest.mark.parametrize(
    ("module", "name", "value", "cause"),
    [
        ("synthesis", "input", nn.Identity(), "StyleGAN3"),
        ("mapping", "embed", nn.Identity(), "class labels"),
        ("synthesis.b8", "skip", nn.Conv2d(1, 1, 1), "has 'synthesis.b8.skip.bias'"),
        ("synthesis.b8.conv0", "noise_strength", None, "lacks synthesis.b8.conv0.noise_strength"),
        ("synthesis.b8.torgb", "bias", nn.Parameter(torch.ones(1)), "should have [3]"),
        ("mapping", "w_avg", torch.full((7,), torch.nan), "not all finite"),
        ("synthesis.b16.conv1", "limit", 1.0, "different limits"),
    ],
)
def test_loading_is_strict(module, name, value, cause, path):
    generator = random_generator()
    setattr(generator.get_submodule(module), name, value)
    export.save(export.Persistent(generator), path)
    assert cause in refusal(path)
