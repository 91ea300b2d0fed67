import math

import pytest
import torch
import torch.nn.functional as F

from s2hlib.stylegan.generator import STYLEGAN_HUMAN, Generator, GeneratorConfig
from s2hlib.stylegan.layers import StyledConv, upsample
from s2hlib.stylegan.mixing import mix

TAPS = torch.tensor([1.0, 3.0, 3.0, 1.0])
BLUR = torch.outer(TAPS, TAPS) / 64
SMALL = GeneratorConfig((8, 8, 8), z_dim=8, w_dim=8)


def blurred(x, padding):
    return F.conv2d(F.pad(x, padding), 4 * BLUR.expand(x.shape[1], 1, 4, 4), groups=x.shape[1])


def textbook(layer, x, w):
    """The StyleGAN2 paper's layer, one sample at a time, with the official order of steps."""
    style = w @ layer.affine.weight.T / math.sqrt(len(w)) + layer.affine.bias
    kernel = layer.weight * style[None, :, None, None]
    kernel = kernel / (kernel.square().sum((1, 2, 3), keepdim=True) + 1e-8).sqrt()
    if layer.up:
        x = blurred(F.conv_transpose2d(x[None], kernel.transpose(0, 1), stride=2), (1, 1, 1, 1))
    else:
        x = F.conv2d(x[None], kernel, padding=1)
    x = x + layer.noise_const * layer.noise_strength + layer.bias[:, None, None]
    return (F.leaky_relu(x, 0.2) * math.sqrt(2)).clamp(-256, 256)[0]


@pytest.mark.parametrize("up", [False, True])
def test_the_fast_layer_equals_the_textbook_one(up):
    torch.manual_seed(0)
    layer = StyledConv(5, 7, 6, (16, 8) if up else (8, 4), up).requires_grad_(False)
    layer.bias.normal_()
    layer.noise_strength.fill_(0.3)
    x, w = torch.randn(3, 5, 8, 4), torch.randn(3, 6)
    wanted = torch.stack([textbook(layer, *pair) for pair in zip(x, w, strict=True)])
    torch.testing.assert_close(layer(x, w, "const"), wanted, atol=1e-5, rtol=1e-4)


def test_the_skip_is_zero_insertion_and_blur():
    x, spread = torch.randn(2, 3, 4, 2), torch.zeros(2, 3, 8, 4)
    spread[..., ::2, ::2] = x
    torch.testing.assert_close(upsample(x), blurred(spread, (2, 1, 2, 1)))


def test_the_full_size_preset_has_the_official_shapes():
    generator = Generator(STYLEGAN_HUMAN).requires_grad_(False)
    state, ws = generator.state_dict(), generator.sample(1, seed=0)
    assert state["synthesis.b4.const"].shape == (512, 4, 2)
    assert state["synthesis.b1024.conv1.noise_const"].shape == (1024, 512)
    assert state["mapping.fc7.weight"].shape == (512, 512)
    assert ws.shape == (1, 18, 512)
    assert generator(ws).picture.shape == (1, 3, 1024, 512)


def test_every_style_reaches_picture_and_parsing():
    generator = Generator(SMALL)
    ws = torch.randn(1, SMALL.styles, 8, requires_grad=True)
    for output in generator(ws):
        (gradient,) = torch.autograd.grad(output.square().sum(), ws, retain_graph=True)
        assert (gradient.abs().sum(2) > 0).all()


def test_full_truncation_gives_the_average():
    generator = Generator(SMALL)
    generator.mapping.w_avg.normal_()
    assert torch.equal(generator.sample(2, 0.0), generator.mapping.w_avg.expand(2, 6, 8))


def test_cut_k_takes_k_styles_from_the_geometry():
    mixed = mix(torch.ones(1, 18, 2), torch.zeros(1, 18, 2), 8)
    assert mixed[0, :, 0].tolist() == [1] * 8 + [0] * 10


@pytest.mark.parametrize("cut", range(SMALL.styles + 1))
def test_early_layers_can_be_kept_and_finished_with_other_styles(cut):
    generator, (geometry, appearance) = Generator(SMALL), torch.randn(2, 3, SMALL.styles, 8)
    kept = generator.begin(geometry, cut).pick(torch.tensor([2, 0]))
    mixed = mix(geometry, appearance, cut)[[2, 0]]
    later = mix(geometry.flip(0), appearance, min(cut, SMALL.styles - 1))[[2, 0]]
    later[:, -1] = mixed[:, -1]
    torch.testing.assert_close(generator.finish(kept, later), generator(mixed))
