from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from s2hlib.stylegan import convolution, doubling, strips, textbook, winograd
from s2hlib.stylegan.generator import STYLEGAN_HUMAN, Generator, GeneratorConfig
from s2hlib.stylegan.layers import StyledConv, upsample
from s2hlib.stylegan.mixing import Cuts, cuts_for, mix

SMALL = GeneratorConfig((8, 8, 8), z_dim=8, w_dim=8)


def assert_alike(got, wanted):
    assert got.shape == wanted.shape
    assert (got - wanted).abs().max() <= 1e-4 * wanted.abs().max()


def assert_alike_with_gradients(got, wanted, inputs):
    slope = torch.randn(wanted.shape)
    assert_alike(got, wanted)
    for pair in zip(*(torch.autograd.grad(y, inputs, slope) for y in (got, wanted)), strict=True):
        assert_alike(*pair)


@pytest.mark.parametrize("up", [False, True])
@pytest.mark.parametrize(("batch", "height"), [(1, 4), (1, 32), (3, 4), (3, 32)])
def test_the_fast_layer_equals_the_textbook_one(up, batch, height, monkeypatch):
    for module in (convolution, doubling, winograd):
        monkeypatch.setattr(module, "STRIP", 5000)
    torch.manual_seed(0)
    layer = StyledConv(32, 7, 6, (height << up, height // 2 << up), up, limit=1.5)
    layer.bias.data.normal_()
    layer.noise_strength.data.fill_(0.3)
    x = torch.randn(batch, 32, height, height // 2, requires_grad=True)
    w = torch.randn(batch, 6, requires_grad=True)
    inputs = [x, w, layer.noise_const.requires_grad_(), *layer.parameters()]
    wanted = textbook.styled_conv(layer, x, w)
    assert wanted.max() == 1.5
    assert_alike_with_gradients(layer(x, w, "const"), wanted, inputs)


@pytest.mark.parametrize("shape", [(5, 32, 40, 16), (1, 33, 88, 64), (2, 32, 8, 516)])
def test_winograd_equals_the_direct_convolution_across_strips(shape, monkeypatch):
    monkeypatch.setattr(winograd, "STRIP", 2 * 32 * 40 * 16)
    inputs = [torch.randn(s, requires_grad=True) for s in (shape, (5, shape[1], 3, 3))]
    fast = convolution.convolve(*inputs, up=False)
    assert "InStrips" in fast.grad_fn.name()
    assert_alike_with_gradients(fast, F.conv2d(*inputs, padding=1), inputs)


@pytest.mark.parametrize("shape", [(2, 40, 2, 1), (5, 3, 20, 10), (2, 3, 51, 30)])
def test_doubling_equals_a_transposed_convolution_and_a_blur(shape, monkeypatch):
    monkeypatch.setattr(doubling, "STRIP", 1200)
    x, kernel = (torch.randn(s, requires_grad=True) for s in (shape, (9, shape[1], 3, 3)))
    wanted = textbook.blurred(F.conv_transpose2d(x, kernel.transpose(0, 1), stride=2), (1, 1, 1, 1))
    assert_alike_with_gradients(convolution.convolve(x, kernel, up=True), wanted, [x, kernel])


@pytest.mark.parametrize("up", [False, True])
@pytest.mark.parametrize("learned", [0, 1])
def test_either_gradient_can_be_had_alone(up, learned):
    inputs = [torch.randn(1, 32, 32, 16), torch.randn(5, 32, 3, 3)]
    inputs[learned].requires_grad_()
    wanted = doubling.doubled(*inputs) if up else F.conv2d(*inputs, padding=1)
    assert_alike_with_gradients(convolution.convolve(*inputs, up), wanted, [inputs[learned]])


def test_memory_is_reused_only_once_every_view_of_it_is_gone():
    first = strips.empty(300, 400)
    address, corner = first.data_ptr(), first[:1].detach()
    del first
    second = strips.empty(300, 400)
    assert second.data_ptr() != address
    del corner
    assert strips.empty(400, 299).data_ptr() == address


@pytest.mark.parametrize("learning", [False, True])
def test_the_skip_is_zero_insertion_and_blur(learning):
    x = torch.randn(2, 3, 4, 2, requires_grad=learning)
    torch.testing.assert_close(upsample(x), textbook.upsample(x))


@pytest.mark.parametrize("parsed", [None, 0, 3])
def test_a_batch_of_large_pictures_equals_the_textbook(parsed):
    generator = Generator(replace(SMALL, channels=(4,) * 8, parsed=parsed)).requires_grad_(False)
    ws = torch.randn(2, 16, 8)
    person = generator(ws)
    assert_alike(person.picture, textbook.synthesis(generator, ws))
    assert person.logits.shape == (2, 18, 512, 256)
    assert person.regions.any() == (parsed != 0)
    assert_alike(person.logits[1:], generator(ws[1:]).logits)


def test_half_precision_survives_large_styles_and_weights():
    layer = StyledConv(64, 8, 4, (4, 2), up=False).requires_grad_(False)
    layer.weight.mul_(30)
    x, w = 200 * torch.randn(2, 64, 4, 2), 50 * torch.randn(2, 4)
    with torch.autocast("cpu", torch.float16):
        half = layer(x.half(), w, "const")
    assert half.dtype == torch.float16
    torch.testing.assert_close(half.float(), layer(x, w, "const"), atol=2, rtol=0)


def test_full_size_generators_use_the_papers_cuts():
    assert cuts_for(18) == cuts_for(16) == Cuts(6, 8, 10)
    assert cuts_for(14) == Cuts(5, 6, 7)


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


@pytest.mark.parametrize("cut", range(SMALL.styles))
def test_early_layers_can_be_kept_and_finished_with_other_styles(cut):
    generator, (geometry, appearance) = Generator(SMALL), torch.randn(2, 3, SMALL.styles, 8)
    kept = generator.begin(geometry, cut).pick(torch.tensor([2, 0]))
    mixed = mix(geometry, appearance, cut)[[2, 0]]
    later = mix(torch.zeros(2, 6, 8), mixed, cut)  # the early styles are not read again
    torch.testing.assert_close(generator.finish(kept, later), generator(mixed))


def test_synthesis_and_its_gradients_stay_on_the_generators_device():
    """The meta device refuses stray CPU tensors as a GPU does, and every machine has it."""
    generator = Generator(replace(SMALL, channels=(32,) * 5, parsed=3)).to("meta")
    person = generator(generator.sample(2, seed=0), "random")
    (person.picture.sum() + person.logits.sum()).backward()
    assert generator.synthesis["b4"].const.grad.is_meta
