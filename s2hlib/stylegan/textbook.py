"""StyleGAN2's synthesis as its paper writes it: the tests' oracle, and `s2h bench`'s baseline."""

import math
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor

from s2hlib.stylegan.generator import Block, Generator
from s2hlib.stylegan.layers import StyledConv, ToImage


def styled_conv(layer: StyledConv, x: Tensor, w: Tensor) -> Tensor:
    """Each person gets a kernel of their own: modulate, demodulate, convolve, noise, activate."""
    kernels = layer.weight * layer.affine(w)[:, None, :, None, None]
    kernels = kernels / (kernels.square().sum((2, 3, 4), keepdim=True) + 1e-8).sqrt()
    pairs = zip(x.split(1), kernels.contiguous(), strict=True)
    if layer.up:
        x = torch.cat([F.conv_transpose2d(one, k.transpose(0, 1), stride=2) for one, k in pairs])
        x = blurred(x, (1, 1, 1, 1))
    else:
        x = torch.cat([F.conv2d(one, k, padding=1) for one, k in pairs])
    x = x + layer.noise_const * layer.noise_strength + layer.bias[:, None, None]
    return (F.leaky_relu(x, 0.2) * math.sqrt(2)).clamp(-layer.limit, layer.limit)


def to_image(layer: ToImage, x: Tensor, w: Tensor) -> Tensor:
    """The same with a 1×1 kernel, and no demodulation, noise or activation."""
    kernels = layer.weight * layer.affine(w)[:, None, :, None, None] / math.sqrt(x.shape[1])
    pairs = zip(x.split(1), kernels.contiguous(), strict=True)
    x = torch.cat([F.conv2d(one, k, layer.bias) for one, k in pairs])
    return x.clamp(-layer.limit, layer.limit)


def blurred(x: Tensor, padding: tuple[int, int, int, int]) -> Tensor:
    """Blur each channel with [1, 3, 3, 1], times 4 to make up for the inserted zeros."""
    taps = x.new_tensor([1, 3, 3, 1]) / 8
    blur = 4 * torch.outer(taps, taps).repeat(x.shape[1], 1, 1, 1)
    return F.conv2d(F.pad(x, padding), blur, groups=x.shape[1])


def upsample(x: Tensor) -> Tensor:
    """Put zeros between the pixels, and blur."""
    spread = x.new_zeros(*x.shape[:2], 2 * x.shape[2], 2 * x.shape[3])
    spread[..., ::2, ::2] = x
    return blurred(spread, (2, 1, 2, 1))


def synthesis(generator: Generator, ws: Tensor) -> Tensor:
    """The pictures (B, 3, H, W) of codes in W+, with constant noise."""
    first, *rest = cast(list[Block], list(generator.synthesis.values()))
    x = styled_conv(first.conv1, first.const.contiguous().expand(len(ws), -1, -1, -1), ws[:, 0])
    picture = to_image(first.torgb, x, ws[:, 1])
    for level, block in enumerate(rest, 1):
        x = styled_conv(block.conv0, x, ws[:, 2 * level - 1])
        x = styled_conv(block.conv1, x, ws[:, 2 * level])
        picture = upsample(picture) + to_image(block.torgb, x, ws[:, 2 * level + 1])
    return picture
